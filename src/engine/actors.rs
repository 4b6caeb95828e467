//! Actors and players.

use super::Engine;
use super::declared::{Setter, Thing};
use crate::base::{ActorId, Owner, Reason, Result, Seconds, Vector, ensure};
use crate::world::{ActorFilter, ActorOptions, AmbientChoice, Journey};

impl Engine {
    /// Makes an actor. If one of that name exists, it is changed and given instead.
    pub fn spawn(&mut self, options: &ActorOptions) -> Result<ActorId> {
        let ambient = options.ambient.as_ref().map(|choice| self.new_ambient(choice)).transpose()?;
        if let Some(id) = self.restored(options, |thing| if let Thing::Actor(id) = thing { Some(id) } else { None }) {
            self.stays_put(id, options);
            return Ok(id);
        }
        let Some(id) = options.name.as_deref().and_then(|name| self.actors.find(name)) else {
            let id = self.actors.spawn(self.acting, options)?;
            self.on_failure(move |engine| engine.actors.unname(id));
            self.stays_put(id, options);
            self.declare(options, Thing::Actor(id));
            self.set_ambient(id, ambient);
            return Ok(id);
        };
        // A declaration that has changed since a save, or in anything but its position, leaves the actor where it is.
        let stays = self.stays_put(id, options) || (self.declared.is_restored(Thing::Actor(id)) && !self.is_staging());
        let mut changes = ActorOptions { position: options.position.filter(|_| !stays), ..options.clone() };
        let was_ours = |(owner, ..): &(Owner, _, _)| owner.script == self.acting.script && *owner != self.acting;
        let edited =
            self.is_staging() && id != self.local && self.declared.keys.get(&Thing::Actor(id)).is_some_and(was_ours);
        if edited {
            changes.tags.get_or_insert_default();
            changes.ambient.get_or_insert(AmbientChoice(None));
        }
        self.change_actor(id, &changes)?;
        self.keep(Thing::Actor(id));
        self.declare(options, Thing::Actor(id));
        Ok(id)
    }

    /// Whether a reloaded body puts a named actor where its last version did.
    fn stays_put(&mut self, id: ActorId, options: &ActorOptions) -> bool {
        options.name.is_some() && self.repeats(Setter::Place(id), &options.position)
    }

    /// Changes what `options` gives. On an error nothing changes.
    pub fn set_actor(&mut self, actor: ActorId, options: &ActorOptions) -> Result<()> {
        ensure!(options.name.is_none() || actor != self.local, "the local player cannot be renamed");
        if self.repeats(Setter::Thing(Thing::Actor(actor)), options) {
            Ok(())
        } else {
            self.change_actor(actor, options)
        }
    }

    fn change_actor(&mut self, actor: ActorId, options: &ActorOptions) -> Result<()> {
        let ambient = options.ambient.as_ref().map(|choice| self.new_ambient(choice)).transpose()?;
        self.remember_actor(actor);
        self.actors.set(actor, options)?;
        self.later(move |engine| engine.set_ambient(actor, ambient));
        Ok(())
    }

    /// Moves an actor, through any triggers on the way. This is the call for a game to make each frame.
    #[inline]
    pub fn place(&mut self, actor: ActorId, position: Vector, velocity: Vector) {
        self.actors.place(actor, Some(position), Some(velocity));
        self.ambients.moved(actor, position.0);
    }

    /// Moves an actor in a straight line, with the velocity to match.
    pub fn move_to(&mut self, actor: ActorId, to: Vector, time: Seconds) {
        self.remember_actor(actor);
        self.actors.set_out(actor, Journey { to, frames_left: time.frames() });
        self.set_ambient(actor, None);
    }

    /// All that is known of an actor. None if it is gone.
    pub fn actor(&self, id: ActorId) -> Option<ActorOptions> {
        let actor = self.actors.get(id)?;
        Some(ActorOptions {
            name: actor.name.clone(),
            class: actor.class.clone(),
            tags: Some(actor.tags.clone()),
            position: Some(Vector(actor.motion.position)),
            velocity: Some(Vector(actor.motion.velocity)),
            forward: Some(Vector(actor.motion.forward)),
            up: Some(Vector(actor.up)),
            ambient: self.ambients.get(id).map(|ambient| AmbientChoice(Some(ambient.options.clone()))),
        })
    }

    /// Where an actor is. None if it is gone.
    pub fn position(&self, actor: ActorId) -> Option<Vector> {
        self.actors.get(actor).map(|actor| Vector(actor.motion.position))
    }

    /// The actor of that name, in any letter case.
    pub fn find_actor(&self, name: &str) -> Option<ActorId> {
        self.actors.find(name)
    }

    /// In the order that they were spawned.
    pub fn actors(&self, filter: &ActorFilter) -> Vec<ActorId> {
        self.actors.all(filter)
    }

    /// Its loops stop, and its one-shots finish where it was.
    pub fn destroy(&mut self, actor: ActorId) -> Result<()> {
        ensure!(actor != self.local, "the local player cannot be destroyed");
        self.remember_actor(actor);
        self.actors.unname(actor);
        self.remove(Thing::Actor(actor));
        Ok(())
    }

    pub(super) fn remove_actor(&mut self, id: ActorId) {
        self.destroyed.extend(self.actors.remove(id).map(|_| id));
        self.music.wanted.remove(&Some(id));
        self.declared.forget(Thing::Actor(id));
        if let Some((voice, _)) = self.ambients.remove(id).and_then(|ambient| ambient.voice) {
            self.voices.end(&mut self.io, voice, Reason::Stopped);
        }
    }

    /// The player called `local`, who exists from the start.
    pub fn local_player(&self) -> ActorId {
        self.local
    }

    /// The player of that name, in any letter case.
    pub fn find_player(&self, name: &str) -> Option<ActorId> {
        self.actors.find(name).filter(|&id| self.actors.is_player(id))
    }

    /// Adds a player, who stays from level to level. An actor of that name becomes the player.
    pub fn add_player(&mut self, name: &str) -> Result<ActorId> {
        let options = ActorOptions { name: Some(name.into()), class: Some("player".into()), ..Default::default() };
        let known = self.actors.find(name);
        let id = known.map_or_else(|| self.actors.spawn(Owner::RUN, &options), Ok)?;
        if !self.actors.is_player(id) {
            self.actors.give_ears(id, None);
            self.on_failure(
                move |engine| if known.is_none() { engine.remove_actor(id) } else { engine.actors.take_ears(id) },
            );
        }
        Ok(id)
    }

    /// Puts a player's ears at `camera`, or back on the player.
    pub fn listen_from(&mut self, player: ActorId, camera: Option<ActorId>) -> Result<()> {
        self.check_player(player)?;
        if self.actors.is_player(player) && !self.repeats(Setter::Thing(Thing::Actor(player)), &camera) {
            self.later(move |engine| engine.actors.give_ears(player, camera));
        }
        Ok(())
    }

    /// A player who is gone is harmless. An actor who is no player is a mistake.
    pub(super) fn check_player(&self, id: ActorId) -> Result<()> {
        ensure!(self.actors.get(id).is_none() || self.actors.is_player(id), "this actor is not a player");
        Ok(())
    }
}
