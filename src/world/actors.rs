//! Actors, and the players among them.

use super::AmbientChoice;
use crate::base::{ActorId, Frame, Map, Owner, Result, Slot, TICK_FRAMES, Tally, Vector, VoiceId};
use crate::base::{ensure, fold, options, to_seconds};
use crate::voices::{Listener, Motion};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::BTreeMap;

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

pub struct Actor {
    pub motion: Motion,
    pub up: DVec3,
    pub owner: Owner,
    /// Counts the actors spawned, to list them in order.
    pub order: u64,
    pub name: Option<String>,
    pub class: Option<String>,
    pub tags: Vec<String>,
    pub slots: [VoiceId; Slot::COUNT],
    pub has_ambient: bool,
    /// Where its way since the volumes last looked begins, if it has moved or changed.
    stirred_from: Option<DVec3>,
}

impl Actor {
    pub fn fits(&self, class: &Option<String>, tag: &Option<String>) -> bool {
        let same = |a: &str, b: &str| fold(a) == fold(b);
        class.as_ref().is_none_or(|class| self.class.as_ref().is_some_and(|own| same(own, class)))
            && tag.as_ref().is_none_or(|tag| self.tags.iter().any(|own| same(own, tag)))
    }

    #[inline]
    fn stir(&mut self, id: ActorId, stirred: &mut Option<Vec<ActorId>>) {
        if let (Some(stirred), None) = (stirred, self.stirred_from) {
            self.stirred_from = Some(self.motion.position);
            stirred.push(id);
        }
    }
}

#[derive(Default)]
pub struct Actors {
    actors: SlotMap<ActorId, Actor>,
    names: Map<String, ActorId>,
    journeys: BTreeMap<ActorId, Journey>,
    /// Each player, and the actor that it listens from if not from itself.
    players: Vec<(ActorId, Option<ActorId>)>,
    spawned: u64,
    pub tally: Tally,
    /// Those that have moved, changed or gone since the volumes last looked. None while there are no volumes.
    stirred: Option<Vec<ActorId>>,
}

impl Actors {
    pub fn spawn(&mut self, owner: Owner, options: &ActorOptions) -> Result<ActorId> {
        ensure!(self.actors.len() < MAX_ACTORS, "there can be {MAX_ACTORS} actors at most");
        self.spawned += 1;
        let actor = Actor {
            motion: Motion::default(),
            up: DVec3::Z,
            owner,
            order: self.spawned,
            name: None,
            class: None,
            tags: Vec::new(),
            slots: Default::default(),
            has_ambient: false,
            stirred_from: None,
        };
        let id = self.actors.insert(actor);
        self.tally.add(owner, 1);
        self.set(id, options).map(|()| id).inspect_err(|_| drop(self.remove(id)))
    }

    /// Sets all but the ambient. On an error nothing changes.
    pub fn set(&mut self, id: ActorId, options: &ActorOptions) -> Result<()> {
        let [forward, up] = [options.forward, options.up].map(|given| given.map(|vector| vector.0.try_normalize()));
        ensure!(forward != Some(None) && up != Some(None), "'forward' and 'up' cannot be {{0, 0, 0}}");
        let Some(actor) = self.actors.get_mut(id) else { return Ok(()) };
        if let Some(name) = &options.name {
            let taken = self.names.get(&*fold(name)).is_some_and(|&other| other != id);
            ensure!(!taken, "another actor is called '{name}'");
            actor.name.replace(name.clone()).map(|old| self.names.remove(&*fold(&old)));
            self.names.insert(fold(name).into(), id);
        }
        actor.class = options.class.clone().or(actor.class.take());
        if let Some(tags) = &options.tags {
            actor.tags.clone_from(tags);
        }
        actor.motion.forward = forward.flatten().unwrap_or(actor.motion.forward);
        actor.up = up.flatten().unwrap_or(actor.up);
        let own = if self.journeys.contains_key(&id) { DVec3::ZERO } else { actor.motion.velocity };
        let travels = options.velocity.map_or(own, |velocity| velocity.0) != DVec3::ZERO;
        self.place(id, options.position, options.velocity);
        if let Some(position) = options.position.filter(|_| !travels)
            && let Some(from) = &mut self.actors[id].stirred_from
        {
            *from = position.0;
        }
        Ok(())
    }

    #[inline]
    pub fn place(&mut self, id: ActorId, position: Option<Vector>, velocity: Option<Vector>) {
        let Some(actor) = self.actors.get_mut(id) else { return };
        actor.stir(id, &mut self.stirred);
        let motion = &mut actor.motion;
        if position.is_some() && !self.journeys.is_empty() && self.journeys.remove(&id).is_some() {
            motion.velocity = DVec3::ZERO;
        }
        motion.position = position.map_or(motion.position, |position| position.0);
        motion.velocity = velocity.map_or(motion.velocity, |velocity| velocity.0);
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

    /// Moves each actor that is on a journey by a tick, and tells `moved` of those that have an ambient.
    pub fn advance(&mut self, mut moved: impl FnMut(ActorId, DVec3)) {
        self.journeys.retain(|&id, journey| {
            let Some(actor) = self.actors.get_mut(id) else { return false };
            actor.stir(id, &mut self.stirred);
            let Actor { motion, has_ambient, .. } = actor;
            journey.frames_left = journey.frames_left.saturating_sub(TICK_FRAMES);
            let rest = motion.velocity * to_seconds(journey.frames_left);
            motion.position = journey.to.0 - rest;
            if *has_ambient {
                moved(id, motion.position);
            }
            motion.velocity = if journey.frames_left == 0 { DVec3::ZERO } else { motion.velocity };
            journey.frames_left > 0
        });
    }

    pub fn remove(&mut self, id: ActorId) -> Option<Actor> {
        self.unname(id);
        let mut actor = self.actors.remove(id)?;
        self.tally.add(actor.owner, -1);
        actor.stir(id, &mut self.stirred);
        self.journeys.remove(&id);
        self.take_ears(id);
        Some(actor)
    }

    #[inline]
    pub fn get(&self, id: ActorId) -> Option<&Actor> {
        self.actors.get(id)
    }

    #[inline]
    pub fn get_mut(&mut self, id: ActorId) -> Option<&mut Actor> {
        self.actors.get_mut(id)
    }

    /// Frees its name for another actor.
    pub fn unname(&mut self, id: ActorId) {
        self.actors.get_mut(id).and_then(|actor| self.names.remove(&*fold(&actor.name.take()?)));
    }

    /// Gives each actor that has moved, changed or gone since the last call, with where it came from. Unless `watched`,
    /// the next call has none.
    pub fn take_stirred(&mut self, watched: bool) -> Vec<(ActorId, Option<DVec3>)> {
        let stirred = std::mem::replace(&mut self.stirred, watched.then(Vec::new)).unwrap_or_default();
        stirred
            .into_iter()
            .map(|id| (id, self.actors.get_mut(id).and_then(|actor| actor.stirred_from.take())))
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ActorId, &Actor)> {
        self.actors.iter()
    }

    pub fn has_journeys(&self) -> bool {
        !self.journeys.is_empty()
    }

    pub fn count(&self) -> usize {
        self.actors.len()
    }

    /// Clears what [`Actors::set`] would leave as it is, for an actor that is being restored.
    pub fn reset(&mut self, id: ActorId, owner: Owner) {
        if let Some(actor) = self.actors.get_mut(id) {
            self.tally.add(std::mem::replace(&mut actor.owner, owner), -1);
            self.tally.add(owner, 1);
            actor.class = None;
        }
        self.take_ears(id);
    }

    pub fn find(&self, name: &str) -> Option<ActorId> {
        self.names.get(&*fold(name)).copied()
    }

    /// In the order that they were spawned.
    pub fn all(&self, filter: &ActorFilter) -> Vec<ActorId> {
        let mut found: Vec<_> = self
            .actors
            .iter()
            .filter(|(_, actor)| actor.fits(&filter.class, &filter.tag))
            .map(|(id, a)| (a.order, id))
            .collect();
        found.sort_unstable();
        found.into_iter().map(|(_, id)| id).collect()
    }

    pub fn players(&self) -> &[(ActorId, Option<ActorId>)] {
        &self.players
    }

    pub fn is_player(&self, id: ActorId) -> bool {
        self.players.iter().any(|player| player.0 == id)
    }

    /// Gives an actor ears, at `camera` if there is one.
    pub fn give_ears(&mut self, id: ActorId, camera: Option<ActorId>) {
        match self.players.iter_mut().find(|player| player.0 == id) {
            Some(player) => player.1 = camera,
            None => self.players.push((id, camera)),
        }
    }

    pub fn take_ears(&mut self, id: ActorId) {
        self.players.retain(|player| player.0 != id);
    }

    /// A player whose camera is gone listens from itself again.
    pub fn listener(&self, player: ActorId) -> Option<Listener> {
        let camera = self.players.iter().find(|entry| entry.0 == player)?.1;
        let ears = camera.and_then(|camera| self.get(camera)).or_else(|| self.get(player))?;
        let right = ears.motion.forward.cross(ears.up).try_normalize().unwrap_or(DVec3::X);
        Some(Listener { player, motion: ears.motion, right })
    }
}
