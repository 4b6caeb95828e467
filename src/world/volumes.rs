//! Volumes that report who enters and leaves them. Only actors that have stirred are looked at.

use super::actors::Actor;
use super::index::{Bounds, Index, clip};
use super::{Actors, BoxOptions, PolygonOptions, Shape, SphereOptions, Zones};
use crate::base::{ActorId, Map, Owner, Result, VolumeId, bail, ensure, options, suggest, words};
use glam::DVec3;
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

pub struct Volume {
    pub owner: Owner,
    pub options: VolumeOptions,
    /// Counts the volumes added, to put them in order.
    pub order: u64,
    pub enabled: bool,
    pub inside: BTreeSet<ActorId>,
    /// None while it is restored and not yet declared again, or its zone is gone.
    pub shape: Option<Shape>,
    declared: bool,
}

impl Volume {
    fn admits(&self, actor: &Actor) -> Option<&Shape> {
        self.shape.as_ref().filter(|_| self.enabled && actor.fits(&self.options.class, &self.options.tag))
    }
}

#[derive(Default)]
pub struct Volumes {
    volumes: SlotMap<VolumeId, Volume>,
    index: Index<VolumeId>,
    /// The volumes that each actor is in.
    within: Map<ActorId, Vec<VolumeId>>,
    /// For actors on the move: a box around the coming ticks of their way, and the volumes that touch it.
    near: SecondaryMap<ActorId, (Bounds, Vec<(VolumeId, Bounds)>)>,
    /// Those that are new or changed since the last sweep.
    changed: Vec<VolumeId>,
    /// Those with `stay` that have someone inside, by their order.
    staying: BTreeSet<(u64, VolumeId)>,
    added: u64,
    zones_seen: u64,
}

impl VolumeOptions {
    pub fn shape(&self, zones: &Zones) -> Result<Shape> {
        let Some(name) = &self.zone else { return Shape::new(&self.cuboid, &self.sphere, &self.polygon) };
        ensure!(self.cuboid.is_none() && self.sphere.is_none() && self.polygon.is_none(), "give a 'zone' or a shape");
        let known = zones.iter().filter_map(|(_, zone)| zone.options.name.as_deref());
        match zones.find(name).and_then(|id| zones.get(id)) {
            Some(zone) => Ok(zone.shape.clone()),
            None => bail!("there is no zone '{name}'{}", suggest(name, known)),
        }
    }
}

impl Volumes {
    /// It reports nothing until [`Volumes::declare`].
    pub fn add(&mut self, owner: Owner, options: VolumeOptions) -> VolumeId {
        self.added += 1;
        let (enabled, inside) = (options.enabled != Some(false), BTreeSet::new());
        self.volumes.insert(Volume { owner, options, order: self.added, enabled, inside, shape: None, declared: false })
    }

    pub fn declare(&mut self, id: VolumeId, options: &VolumeOptions, shape: Shape) {
        let volume = &mut self.volumes[id];
        (volume.options, volume.declared) = (options.clone(), true);
        self.reshape(id, Some(shape));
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
    pub fn set_inside(&mut self, id: VolumeId, actor: ActorId, inside: bool) {
        let (volume, within) = (&mut self.volumes[id], self.within.entry(actor).or_default());
        within.retain(|&other| other != id);
        within.extend(inside.then_some(id));
        if within.is_empty() {
            self.within.remove(&actor);
        }
        _ = if inside { volume.inside.insert(actor) } else { volume.inside.remove(&actor) };
        match volume.options.stay == Some(true) && !volume.inside.is_empty() {
            true => self.staying.insert((volume.order, id)),
            false => self.staying.remove(&(volume.order, id)),
        };
    }

    /// Makes `new` go on from where `old` is.
    pub fn hand_over(&mut self, old: VolumeId, new: VolumeId) {
        let Some([from, to]) = self.volumes.get_disjoint_mut([old, new]) else { return };
        to.enabled = if from.options.enabled == to.options.enabled { from.enabled } else { to.enabled };
        from.inside.clone().into_iter().for_each(|actor| self.set_inside(new, actor, true));
    }

    pub fn remove(&mut self, id: VolumeId) {
        let Some(volume) = self.volumes.get(id) else { return };
        volume.inside.clone().into_iter().for_each(|actor| self.set_inside(id, actor, false));
        self.reshape(id, None);
        self.volumes.remove(id);
    }

    pub fn remove_all(&mut self, doomed: impl Fn(Owner) -> bool) {
        let doomed: Vec<_> = self.iter().filter(|(_, volume)| doomed(volume.owner)).map(|(id, _)| id).collect();
        doomed.into_iter().for_each(|id| self.remove(id));
    }

    pub fn get(&self, id: VolumeId) -> Option<&Volume> {
        self.volumes.get(id)
    }

    pub fn get_mut(&mut self, id: VolumeId) -> Option<&mut Volume> {
        self.volumes.get_mut(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (VolumeId, &Volume)> {
        self.volumes.iter()
    }

    pub fn count(&self) -> usize {
        self.volumes.len()
    }

    /// What has happened since the last sweep: each actor's crossings in the order of its way, and then the stays.
    pub fn sweep(&mut self, actors: &mut Actors, zones: &Zones) -> Vec<(VolumeId, ActorId, Crossing)> {
        if std::mem::replace(&mut self.zones_seen, zones.revision) != zones.revision {
            let following = self.iter().filter(|(_, volume)| volume.declared && volume.options.zone.is_some());
            let shapes: Vec<_> = following.map(|(id, volume)| (id, volume.options.shape(zones).ok())).collect();
            shapes.into_iter().for_each(|(id, shape)| self.reshape(id, shape));
        }
        let mut stirred = actors.take_stirred(!self.volumes.is_empty());
        stirred.extend(self.affected(actors).into_iter().map(|actor| (actor, None)));
        let (mut reports, mut found) = (Vec::new(), Vec::new());
        for (actor, from) in stirred {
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
            reports.extend(self.volumes[id].inside.iter().map(|&actor| (id, actor, Crossing::Stay)));
        }
        reports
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

    /// Adds an actor's crossings to `found`, each with how far along its way that is.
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
            let Some(shape) = self.volumes[id].admits(actor) else { continue };
            let arrives = shape.contains(to);
            if arrives || (from != to && !shape.contains(from) && shape.is_crossed(from, to)) {
                let (enters, leaves) = span(shape).unwrap_or_default();
                found.push((enters, id, Crossing::Enter));
                found.extend((!arrives).then_some((leaves, id, Crossing::Leave)));
            }
        }
        found[first..].sort_by_key(|crossing| self.volumes[crossing.1].order);
    }
}
