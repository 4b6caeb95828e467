//! Volumes that report who enters and leaves them. Only actors that have moved or changed are looked at.

use super::actors::Actor;
use super::index::{Bounds, Index, clip};
use super::{Actors, BoxOptions, PolygonOptions, Shape, SphereOptions, Zones};
use crate::base::{ActorId, Map, Result, VolumeId, bail, ensure, options, suggest, words};
use crate::lifecycle::{Kind, Origin, Owner, Restoring, SavedHandle, Saving, Store, Upkeep, json_size};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::{SecondaryMap, SlotMap};
use std::collections::BTreeSet;

/// Up to this many new volumes are each compared with every actor. For more, each actor asks the index.
const FEW: usize = 16;

/// How many more steps like its last an actor is expected to take.
const LOOK_AHEAD: f64 = 24.0;

options! {
    VolumeOptions {
        /// It keeps its state through any edit of the script. One with no name keeps it unless both what it says and
        /// its line change.
        name: String,
        /// Its shape, as a box.
        cuboid as "box": BoxOptions,
        /// Its shape, as a sphere.
        sphere: SphereOptions,
        /// Its shape, as a floor plan between two heights.
        polygon: PolygonOptions,
        /// Its shape is that of the zone of this name.
        zone: String,
        /// Only actors of this class count.
        class: String,
        /// Only actors with this tag count.
        tag: String,
        /// The default is true. Nobody is inside a volume that is not enabled.
        enabled: bool,
        /// Also reports `stay`, in each tick, for each actor inside.
        stay: bool,
    }
}

words! {
    Crossing as "crossing" {
        Enter = "enter",
        Leave = "leave",
        Stay = "stay",
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct VolumeProgress {
    enabled: bool,
    inside: Vec<SavedHandle>,
}

#[derive(Clone)]
pub struct Volume {
    pub options: VolumeOptions,
    pub inside: BTreeSet<ActorId>,
    /// None while it is restored and not yet declared again, or its zone is gone.
    pub shape: Option<Shape>,
    origin: Origin,
    enabled: bool,
    /// A script has given it a function to report to.
    declared: bool,
}

impl Volume {
    fn admits(&self, actor: &Actor) -> Option<&Shape> {
        self.shape.as_ref().filter(|_| self.enabled && actor.fits(&self.options.class, &self.options.tag))
    }
}

#[derive(Clone, Default)]
pub struct Volumes {
    volumes: SlotMap<VolumeId, Volume>,
    index: Index<VolumeId>,
    /// The volumes that each actor is in.
    within: Map<ActorId, Vec<VolumeId>>,
    /// For actors on the move: a box around the coming ticks of their path, and the volumes that touch it.
    near: SecondaryMap<ActorId, (Bounds, Vec<(VolumeId, Bounds)>)>,
    /// Those that are new or changed since the last sweep.
    changed: Vec<VolumeId>,
    /// Those with `stay` that have someone inside, by their order.
    staying: BTreeSet<(u64, VolumeId)>,
    zones_seen: u64,
    /// The last sweep's crossings that no script has heard of yet, the next last. A save is as if they had not happened.
    unreported: Vec<(VolumeId, ActorId, Crossing)>,
    /// Those that have gone, until the scripts have dropped their functions.
    removed: Vec<VolumeId>,
    upkeep: Upkeep,
}

impl VolumeOptions {
    pub fn shape(&self, zones: &Store<Zones>) -> Result<Shape> {
        let Some(name) = &self.zone else { return Shape::new(&self.cuboid, &self.sphere, &self.polygon) };
        ensure!(self.cuboid.is_none() && self.sphere.is_none() && self.polygon.is_none(), "give a 'zone' or a shape");
        let known = zones.iter().filter_map(|zone| zone.name());
        match zones.uncovered(name).and_then(|id| zones.get(id)) {
            Some(zone) => Ok(zone.shape.clone()),
            None => bail!("there is no zone '{name}'{}", suggest(name, known)),
        }
    }
}

impl Volumes {
    /// Has a volume that a script has declared begin to report.
    pub fn activate(&mut self, id: VolumeId, zones: &Store<Zones>) {
        self.volumes[id].declared = true;
        self.reshape(id, self.volumes[id].options.shape(zones).ok());
    }

    fn reshape(&mut self, id: VolumeId, shape: Option<Shape>) {
        let own = &mut self.volumes[id].shape;
        if *own != shape {
            if let Some(old) = &own {
                self.index.remove(id, old.bounds());
            }
            if let Some(new) = &shape {
                self.index.insert(id, new.bounds());
            }
            *own = shape;
            self.near.clear();
            self.changed.push(id);
        }
    }

    pub fn enable(&mut self, id: VolumeId, enabled: bool) {
        if self.volumes.get_mut(id).is_some_and(|volume| std::mem::replace(&mut volume.enabled, enabled) != enabled) {
            self.changed.push(id);
        }
    }

    /// Puts an actor inside, or outside, with no report.
    fn set_inside(&mut self, id: VolumeId, actor: ActorId, inside: bool) {
        let (volume, within) = (&mut self.volumes[id], self.within.entry(actor).or_default());
        within.retain(|&other| other != id);
        within.extend(inside.then_some(id));
        if within.is_empty() {
            self.within.remove(&actor);
        }
        _ = if inside { volume.inside.insert(actor) } else { volume.inside.remove(&actor) };
        match volume.options.stay == Some(true) && !volume.inside.is_empty() {
            true => self.staying.insert((volume.origin.serial, id)),
            false => self.staying.remove(&(volume.origin.serial, id)),
        };
    }

    pub fn get(&self, id: VolumeId) -> Option<&Volume> {
        self.volumes.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (VolumeId, &Volume)> {
        self.volumes.iter()
    }

    /// The last sweep's crossings, in order, as far as they have yet to be reported.
    pub fn unreported(&self) -> impl Iterator<Item = (VolumeId, ActorId, Crossing)> {
        self.unreported.iter().rev().copied()
    }

    pub fn next_crossing(&mut self) -> Option<(VolumeId, ActorId, Crossing)> {
        self.unreported.pop()
    }

    pub fn take_removed(&mut self) -> Vec<VolumeId> {
        std::mem::take(&mut self.removed)
    }

    /// Finds what has happened since the last sweep: each actor's crossings in the order of its path, and then the stays.
    pub fn sweep(&mut self, actors: &mut Store<Actors>, zones: &Store<Zones>) {
        if std::mem::replace(&mut self.zones_seen, zones.revision()) != zones.revision() {
            let following = self.iter().filter(|(_, volume)| volume.declared && volume.options.zone.is_some());
            let shapes: Vec<_> = following.map(|(id, volume)| (id, volume.options.shape(zones).ok())).collect();
            shapes.into_iter().for_each(|(id, shape)| self.reshape(id, shape));
        }
        let mut moved = actors.kind_mut().take_moved(!self.volumes.is_empty());
        moved.extend(actors.in_order(self.affected(actors)).into_iter().map(|actor| (actor, None)));
        let (mut reports, mut found) = (Vec::new(), Vec::new());
        for (actor, from) in moved {
            let mover = actors.get(actor);
            if let Some(mover) = mover {
                self.look_ahead(actor, from.unwrap_or(mover.motion.position), mover.motion.position);
            }
            self.cross(actor, mover, from, &mut found);
            found.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, id, crossing) in found.drain(..) {
                self.set_inside(id, actor, crossing == Crossing::Enter);
                reports.push((id, actor, crossing));
            }
        }
        for &(_, id) in self.staying.iter().filter(|(_, id)| self.volumes[*id].declared) {
            let inside = actors.in_order(self.volumes[id].inside.iter().copied());
            reports.extend(inside.into_iter().map(|actor| (id, actor, Crossing::Stay)));
        }
        reports.reverse();
        self.unreported = reports;
    }

    /// Makes sure that `near` covers an actor's step.
    fn look_ahead(&mut self, actor: ActorId, from: DVec3, to: DVec3) {
        let covers = |(low, high): &Bounds| low.cmple(from.min(to)).all() && high.cmpge(from.max(to)).all();
        if !self.near.get(actor).is_some_and(|near| covers(&near.0)) {
            let (ahead, margin) = (to + (to - from) * LOOK_AHEAD, from.distance(to));
            let bounds = (from.min(ahead) - margin, from.max(ahead) + margin);
            let mut volumes = self.near.remove(actor).map(|near| near.1).unwrap_or_default();
            volumes.splice(.., self.index.touching_with_bounds(bounds));
            self.near.insert(actor, (bounds, volumes));
        }
    }

    /// The actors that the changed volumes may have taken in or let go.
    fn affected(&mut self, actors: &Actors) -> Vec<ActorId> {
        let changed = std::mem::take(&mut self.changed);
        let changed: Vec<_> = changed.into_iter().filter_map(|id| self.volumes.get(id)).collect();
        let mut affected: Vec<_> = changed.iter().flat_map(|volume| volume.inside.iter().copied()).collect();
        let shapes: Vec<_> = changed.iter().filter_map(|volume| volume.shape.as_ref()).collect();
        let near =
            |actor: &Actor| shapes.len() > FEW || shapes.iter().any(|shape| shape.contains(actor.motion.position));
        if !shapes.is_empty() {
            affected.extend(actors.iter().filter(|(_, actor)| near(actor)).map(|(id, _)| id));
        }
        affected
    }

    /// Adds an actor's crossings to `found`, each with how far along its path that is.
    fn cross(
        &self,
        id: ActorId,
        actor: Option<&Actor>,
        from: Option<DVec3>,
        found: &mut Vec<(f64, VolumeId, Crossing)>,
    ) {
        let within = self.within.get(&id).map_or(&[][..], Vec::as_slice);
        let Some(actor) = actor else { return found.extend(within.iter().map(|&id| (0.0, id, Crossing::Leave))) };
        let (to, from) = (actor.motion.position, from.unwrap_or(actor.motion.position));
        let span = |shape: &Shape| clip(shape.bounds(), from, to).map(|(a, b)| (from.distance(a), from.distance(b)));
        for &id in within.iter().filter(|&&id| self.volumes[id].declared) {
            let shape = self.volumes[id].admits(actor);
            if !shape.is_some_and(|shape| shape.contains(to)) {
                found.push((shape.and_then(span).map_or(0.0, |span| span.1), id, Crossing::Leave));
            }
        }
        let first = found.len();
        // The bounds rule most out, and spare the wait for each volume's own memory.
        let passed = |(low, high): &Bounds| low.cmple(from.max(to)).all() && high.cmpge(from.min(to)).all();
        for &(id, _) in self.near[id].1.iter().filter(|(id, bounds)| passed(bounds) && !within.contains(id)) {
            let volume = &self.volumes[id];
            self.upkeep.note(volume.origin.owner, volume.shape.as_ref().map_or(1, Shape::test_cost));
            let Some(shape) = volume.admits(actor) else { continue };
            let arrives = shape.contains(to);
            if arrives || (from != to && !shape.contains(from) && shape.is_crossed(from, to)) {
                let (enters, leaves) = span(shape).unwrap_or_default();
                found.push((enters, id, Crossing::Enter));
                found.extend((!arrives).then_some((leaves, id, Crossing::Leave)));
            }
        }
        found[first..].sort_by_key(|crossing| self.volumes[crossing.1].origin.serial);
    }
}

impl Kind for Volumes {
    type Id = VolumeId;
    type Options = VolumeOptions;
    type Progress = VolumeProgress;
    const NAME: &str = "Volume";

    /// It reports nothing until [`Volumes::activate`].
    fn add(&mut self, options: &VolumeOptions, origin: Origin) -> Result<VolumeId> {
        let (options, enabled) = (options.clone(), options.enabled != Some(false));
        Ok(self.volumes.insert(Volume {
            options,
            inside: BTreeSet::new(),
            shape: None,
            origin,
            enabled,
            declared: false,
        }))
    }

    fn options(&self, id: VolumeId) -> VolumeOptions {
        self.volumes[id].options.clone()
    }

    fn remove(&mut self, id: VolumeId) {
        self.volumes[id].inside.clone().into_iter().for_each(|actor| self.set_inside(id, actor, false));
        self.reshape(id, None);
        self.volumes.remove(id);
        self.removed.push(id);
    }

    fn weigh(&self, id: VolumeId) -> u64 {
        2 * size_of::<Volume>() as u64 + 8 * json_size(&self.volumes[id].options)
    }

    fn name(options: &VolumeOptions) -> Option<&str> {
        options.name.as_deref()
    }

    fn inherit(&mut self, old: VolumeId, new: VolumeId) {
        let Some([from, to]) = self.volumes.get_disjoint_mut([old, new]) else { return };
        if from.options.enabled == to.options.enabled {
            to.enabled = from.enabled;
        }
        from.inside.clone().into_iter().for_each(|actor| self.set_inside(new, actor, true));
    }

    /// Only a body can give a volume its function again.
    fn is_saved(&self, _: VolumeId, owner: Owner) -> bool {
        owner.body != 0
    }

    fn progress(&self, id: VolumeId, saving: &Saving) -> VolumeProgress {
        let mut inside = self.volumes[id].inside.clone();
        for &(_, actor, crossing) in self.unreported.iter().filter(|report| report.0 == id) {
            match crossing {
                Crossing::Enter => _ = inside.remove(&actor),
                Crossing::Leave => _ = inside.insert(actor),
                Crossing::Stay => {}
            }
        }
        let mut inside: Vec<_> = inside.into_iter().filter_map(|actor| saving.handle_of::<Actors>(actor)).collect();
        inside.sort_unstable();
        VolumeProgress { enabled: self.volumes[id].enabled, inside }
    }

    fn resume(&mut self, id: VolumeId, progress: &VolumeProgress, restoring: &Restoring) -> Result<()> {
        self.volumes[id].enabled = progress.enabled;
        for handle in &progress.inside {
            restoring.id::<Actors>(Some(handle))?.into_iter().for_each(|actor| self.set_inside(id, actor, true));
        }
        Ok(())
    }

    fn upkeep(&self) -> Option<&Upkeep> {
        Some(&self.upkeep)
    }
}
