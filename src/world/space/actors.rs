//! Actors, and the players among them.

use super::AmbientChoice;
use super::ambients::Ambients;
use crate::base::{ActorId, Frame, Map, Number, Result, Slot, TICK_FRAMES, Vector, VoiceId};
use crate::base::{ensure, fold, options, to_seconds};
use crate::lifecycle::{Kind, Origin, Owner, Restoring, SavedHandle, Saving, Upkeep, json_size};
use crate::voices::{Listener, Motion};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::BTreeMap;

/// The name of the player who exists from the start.
pub const LOCAL_PLAYER: &str = "local";
const MAX_ACTORS: usize = 1 << 21;

options! {
    /// An actor's properties.
    ActorOptions {
        /// No two actors share a name. Spawning one that exists changes and gives that actor.
        name: String,
        /// What kind of thing it is.
        class: String,
        /// Words to find it by.
        tags: Vec<String>,
        /// Setting it ends a `move_to`. An actor with no velocity is teleported, past any triggers on the way.
        position: Vector,
        /// World units a second. It shifts the pitch of sounds, but does not move the actor.
        velocity: Vector,
        /// The way that it faces. The default is +Y.
        forward: Vector,
        /// The default is +Z.
        up: Vector,
        /// A loop that comes from it for as long as it exists, or `false` for none.
        ambient: AmbientChoice,
    }
}

options! {
    /// Which actors to list.
    ActorFilter {
        /// Only actors of this class.
        class: String,
        /// Only actors with this tag.
        tag: String,
    }
}

/// A `move_to` under way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Journey {
    pub to: Vector,
    pub frames_left: Frame,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ActorProgress {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    journey: Option<Journey>,
    /// How far its ambient has played.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ambient_at: Option<Number>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_player: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    camera: Option<SavedHandle>,
}

#[derive(Clone)]
pub struct Actor {
    pub motion: Motion,
    pub up: DVec3,
    pub name: Option<String>,
    pub class: Option<String>,
    pub tags: Vec<String>,
    pub slots: [VoiceId; Slot::COUNT],
    maker: Owner,
    /// The memory of its ambient, or 0 if it has none.
    ambient_bytes: u32,
    /// Where it was at the volumes' last sweep, if it has moved or changed since.
    moved_from: Option<DVec3>,
}

impl Actor {
    pub fn fits(&self, class: &Option<String>, tag: &Option<String>) -> bool {
        let same = |a: &str, b: &str| fold(a) == fold(b);
        class.as_ref().is_none_or(|class| self.class.as_ref().is_some_and(|own| same(own, class)))
            && tag.as_ref().is_none_or(|tag| self.tags.iter().any(|own| same(own, tag)))
    }

    #[inline]
    fn note_move(&mut self, id: ActorId, moved_since_sweep: &mut Option<Vec<ActorId>>) {
        if let (Some(moved), None) = (moved_since_sweep, self.moved_from) {
            self.moved_from = Some(self.motion.position);
            moved.push(id);
        }
    }
}

#[derive(Clone, Default)]
pub struct Actors {
    actors: SlotMap<ActorId, Actor>,
    names: Map<String, ActorId>,
    journeys: BTreeMap<ActorId, Journey>,
    /// Each player, and the actor that it listens from if not from itself.
    players: Vec<(ActorId, Option<ActorId>)>,
    ambients: Ambients,
    /// Those that have moved, changed or gone. None while there are no volumes to sweep.
    moved_since_sweep: Option<Vec<ActorId>>,
    /// Those that have gone since scripts last heard.
    destroyed: Vec<ActorId>,
    upkeep: Upkeep,
}

/// One that is of unit length already stays exactly as it is, so that a save and a load change no bit of it.
fn unit(Vector(vector): Vector) -> Option<DVec3> {
    if (vector.length_squared() - 1.0).abs() < 1e-14 { Some(vector) } else { vector.try_normalize() }
}

impl Actors {
    #[inline]
    pub fn place(&mut self, id: ActorId, position: Option<Vector>, velocity: Option<Vector>) {
        let Some(actor) = self.actors.get_mut(id) else { return };
        actor.note_move(id, &mut self.moved_since_sweep);
        let motion = &mut actor.motion;
        if position.is_some() && !self.journeys.is_empty() && self.journeys.remove(&id).is_some() {
            motion.velocity = DVec3::ZERO;
        }
        motion.position = position.map_or(motion.position, |position| position.0);
        motion.velocity = velocity.map_or(motion.velocity, |velocity| velocity.0);
        if actor.ambient_bytes > 0 {
            self.ambients.moved(id, motion.position);
        }
    }

    pub fn set_out(&mut self, id: ActorId, journey: Journey) {
        let Some(Actor { motion, .. }) = self.actors.get_mut(id) else { return };
        if journey.frames_left == 0 {
            return self.place(id, Some(journey.to), None);
        }
        motion.velocity = (journey.to.0 - motion.position) / to_seconds(journey.frames_left);
        self.journeys.insert(id, journey);
    }

    pub fn journey(&self, id: ActorId) -> Option<Journey> {
        self.journeys.get(&id).copied()
    }

    pub fn has_journeys(&self) -> bool {
        !self.journeys.is_empty()
    }

    /// Moves the ambients, and each actor that is on a journey, on by a tick.
    pub fn advance(&mut self) {
        self.ambients.clock += TICK_FRAMES;
        self.journeys.retain(|&id, journey| {
            let Some(actor) = self.actors.get_mut(id) else { return false };
            actor.note_move(id, &mut self.moved_since_sweep);
            let Actor { motion, ambient_bytes, maker, .. } = actor;
            journey.frames_left = journey.frames_left.saturating_sub(TICK_FRAMES);
            motion.position = journey.to.0 - motion.velocity * to_seconds(journey.frames_left);
            if *ambient_bytes > 0 {
                self.ambients.moved(id, motion.position);
            }
            self.upkeep.note(*maker, if *ambient_bytes > 0 { 20 } else { 1 });
            if journey.frames_left == 0 {
                motion.velocity = DVec3::ZERO;
            }
            journey.frames_left > 0
        });
    }

    #[inline]
    pub fn get(&self, id: ActorId) -> Option<&Actor> {
        self.actors.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ActorId, &Actor)> {
        self.actors.iter()
    }

    pub fn find(&self, name: &str) -> Option<ActorId> {
        self.names.get(&*fold(name)).copied()
    }

    pub fn occupy_slot(&mut self, id: ActorId, slot: Slot, voice: VoiceId) {
        if let Some(actor) = self.actors.get_mut(id) {
            actor.slots[slot.index()] = voice;
        }
    }

    pub fn ambients(&self) -> &Ambients {
        &self.ambients
    }

    pub fn set_units_per_meter(&mut self, units_per_meter: f64) {
        self.ambients.set_units_per_meter(units_per_meter);
    }

    /// Counts work that the tick has done for an actor.
    pub fn note_upkeep(&self, actor: &Actor, steps: u64) {
        self.upkeep.note(actor.maker, steps);
    }

    /// Gives each actor that has moved, changed or gone since the last call, with where it came from. Unless `watched`,
    /// the next call has none.
    pub fn take_moved(&mut self, watched: bool) -> Vec<(ActorId, Option<DVec3>)> {
        let moved = std::mem::replace(&mut self.moved_since_sweep, watched.then(Vec::new)).unwrap_or_default();
        moved.into_iter().map(|id| (id, self.actors.get_mut(id).and_then(|actor| actor.moved_from.take()))).collect()
    }

    pub fn destroyed_mut(&mut self) -> &mut Vec<ActorId> {
        &mut self.destroyed
    }

    pub fn is_player(&self, id: ActorId) -> bool {
        self.players.iter().any(|player| player.0 == id)
    }

    pub fn find_player(&self, name: &str) -> Option<ActorId> {
        self.find(name).filter(|&id| self.is_player(id))
    }

    /// Makes an actor a player, whose ears are at `camera` if there is one.
    pub fn give_ears(&mut self, id: ActorId, camera: Option<ActorId>) {
        match self.players.iter_mut().find(|player| player.0 == id) {
            Some(player) => player.1 = camera,
            None => self.players.push((id, camera)),
        }
    }

    /// A player whose camera is gone listens from itself again.
    pub fn listener(&self, player: ActorId) -> Option<Listener> {
        let camera = self.players.iter().find(|entry| entry.0 == player)?.1;
        let ears = camera.and_then(|camera| self.get(camera)).or_else(|| self.get(player))?;
        let right = ears.motion.forward.cross(ears.up).try_normalize().unwrap_or(DVec3::X);
        Some(Listener { player, motion: ears.motion, right })
    }
}

impl Kind for Actors {
    type Id = ActorId;
    type Options = ActorOptions;
    type Progress = ActorProgress;
    const NAME: &str = "Actor";
    const KEEPS_HANDLES: bool = true;

    fn add(&mut self, options: &ActorOptions, origin: Origin) -> Result<ActorId> {
        ensure!(self.actors.len() < MAX_ACTORS, "there can be {MAX_ACTORS} actors at most");
        let id = self.actors.insert(Actor {
            motion: Motion::default(),
            up: DVec3::Z,
            name: None,
            class: None,
            tags: Vec::new(),
            slots: Default::default(),
            maker: origin.owner,
            ambient_bytes: 0,
            moved_from: None,
        });
        self.change(id, options).map(|()| id).inspect_err(|_| _ = self.actors.remove(id))
    }

    fn options(&self, id: ActorId) -> ActorOptions {
        let actor = &self.actors[id];
        ActorOptions {
            name: actor.name.clone(),
            class: actor.class.clone(),
            tags: Some(actor.tags.clone()),
            position: Some(Vector(actor.motion.position)),
            velocity: Some(Vector(actor.motion.velocity)),
            forward: Some(Vector(actor.motion.forward)),
            up: Some(Vector(actor.up)),
            ambient: self.ambients.get(id).map(|ambient| AmbientChoice(Some(Box::new((*ambient.options).clone())))),
        }
    }

    fn change(&mut self, id: ActorId, options: &ActorOptions) -> Result<()> {
        let [forward, up] = [options.forward, options.up].map(|given| given.map(unit));
        ensure!(forward != Some(None) && up != Some(None), "'forward' and 'up' cannot be {{0, 0, 0}}");
        let ambient = options.ambient.as_ref().map(|choice| choice.0.as_deref());
        ambient.flatten().map(|ambient| ambient.check()).transpose()?;
        let actor = &mut self.actors[id];
        if let Some(name) = &options.name {
            let taken = self.names.get(&*fold(name)).is_some_and(|&other| other != id);
            ensure!(!taken, "another actor is called '{name}'");
            actor.name.replace(name.clone()).map(|old| self.names.remove(&*fold(&old)));
            self.names.insert(fold(name).into(), id);
        }
        if options.class.is_some() {
            actor.class.clone_from(&options.class);
        }
        if let Some(tags) = &options.tags {
            actor.tags.clone_from(tags);
        }
        actor.motion.forward = forward.flatten().unwrap_or(actor.motion.forward);
        actor.up = up.flatten().unwrap_or(actor.up);
        if let Some(ambient) = ambient {
            let size = |ambient| size_of_val(ambient) as u64 + 160 + 2 * json_size(ambient);
            actor.ambient_bytes = ambient.map_or(0, size) as u32;
            self.ambients.set(id, ambient, options.position.map_or(actor.motion.position, |position| position.0));
        }
        let own_velocity = if self.journeys.contains_key(&id) { DVec3::ZERO } else { actor.motion.velocity };
        let travels = options.velocity.map_or(own_velocity, |velocity| velocity.0) != DVec3::ZERO;
        self.place(id, options.position, options.velocity);
        if let Some(position) = options.position.filter(|_| !travels)
            && let Some(from) = &mut self.actors[id].moved_from
        {
            *from = position.0;
        }
        Ok(())
    }

    /// A journey goes on unless the position or the velocity changes.
    fn replace(&mut self, id: ActorId, options: &ActorOptions) -> Result<()> {
        let Motion { position, velocity, .. } = self.actors[id].motion;
        let mut change = options.clone();
        if (options.position, options.velocity) == (Some(Vector(position)), Some(Vector(velocity))) {
            change.position = None;
        }
        change.tags.get_or_insert_default();
        change.ambient.get_or_insert(AmbientChoice(None));
        self.change(id, &change)?;
        let actor = &mut self.actors[id];
        actor.class.clone_from(&options.class);
        actor.name.take_if(|_| options.name.is_none()).map(|old| self.names.remove(&*fold(&old)));
        Ok(())
    }

    fn remove(&mut self, id: ActorId) {
        let Some(mut actor) = self.actors.remove(id) else { return };
        actor.name.as_deref().map(|name| self.names.remove(&*fold(name)));
        actor.note_move(id, &mut self.moved_since_sweep);
        self.journeys.remove(&id);
        self.players.retain(|player| player.0 != id);
        self.ambients.remove(id);
        self.destroyed.push(id);
    }

    #[inline]
    fn weigh(&self, id: ActorId) -> u64 {
        let Actor { name, class, tags, ambient_bytes, .. } = &self.actors[id];
        let texts = name.iter().chain(name).chain(class).chain(tags).map(|text| 32 + text.len());
        (size_of::<Actor>() + texts.sum::<usize>()) as u64 + u64::from(*ambient_bytes)
    }

    fn name(options: &ActorOptions) -> Option<&str> {
        options.name.as_deref()
    }

    fn namesake(&self, options: &ActorOptions, _: Owner) -> Option<ActorId> {
        self.find(options.name.as_deref()?)
    }

    /// An ambient of the same sound goes on from where it was.
    fn inherit(&mut self, old: ActorId, new: ActorId) {
        let sound = |id| self.ambients.get(id).map(|ambient| &ambient.options.sound);
        if sound(old) == sound(new) {
            self.ambients.set_seconds(new, self.ambients.seconds(old));
        }
    }

    fn progress(&self, id: ActorId, saving: &Saving) -> ActorProgress {
        let player = self.players.iter().find(|player| player.0 == id);
        ActorProgress {
            journey: self.journey(id),
            ambient_at: self.ambients.get(id).map(|_| Number::nearest(self.ambients.seconds(id))),
            is_player: player.is_some(),
            camera: player.and_then(|player| saving.handle_of::<Self>(player.1?)),
        }
    }

    fn resume(&mut self, id: ActorId, progress: &ActorProgress, restoring: &Restoring) -> Result<()> {
        self.journeys.remove(&id);
        self.journeys.extend(progress.journey.map(|journey| (id, journey)));
        self.ambients.set_seconds(id, progress.ambient_at.map_or(0.0, Number::get));
        self.players.retain(|player| player.0 != id);
        if progress.is_player {
            self.give_ears(id, restoring.id::<Self>(progress.camera.as_ref())?);
        }
        Ok(())
    }

    fn upkeep(&self) -> Option<&Upkeep> {
        Some(&self.upkeep)
    }
}
