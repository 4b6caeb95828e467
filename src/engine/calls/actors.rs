//! Actors and players.

use crate::base::{ActorId, Result, Seconds, Vector, ensure, fold};
use crate::engine::Engine;
use crate::lifecycle::{Declared, Kind, Owner, SourceChange};
use crate::world::{ActorFilter, ActorOptions, Actors, AmbientChoice, Journey};
use glam::DVec3;

impl Engine {
    /// Makes an actor. If one of that name exists, it is changed and given instead.
    pub fn spawn(&mut self, options: &ActorOptions) -> Result<ActorId> {
        self.check_ambient(options)?;
        let Some(name) = &options.name else { return self.declare::<Actors>(options) };
        // An edit of anything but its position leaves a named actor where it has gone since.
        let stays = self.repeats(&("position of", fold(name)), &options.position);
        let was_a_mods =
            self.find_actor(name).and_then(|id| self.world.objects.actors.owner(id)).is_some_and(Owner::is_mod);
        let (id, declared) = self.world.objects.declare::<Actors>(&self.caller, options)?;
        let change = || ActorOptions { position: options.position.filter(|_| !stays), ..options.clone() };
        match declared {
            Declared::Made | Declared::Adopted | Declared::StandIn => {}
            Declared::Namesake => {
                if !self.world.objects.repeats::<Actors>(&self.caller, id, "options", options) {
                    self.world.objects.actors.change(&self.caller, id, &change())?;
                }
            }
            Declared::TakenOver if was_a_mods && !self.caller.owner().is_mod() => {
                let [position, velocity, forward, up] =
                    [DVec3::ZERO, DVec3::ZERO, DVec3::Y, DVec3::Z].map(|axis| Some(Vector(axis)));
                let mut fresh = ActorOptions { position, velocity, forward, up, ..Default::default() };
                fresh.overlay(options);
                self.world.objects.actors.replace(id, &fresh)?;
            }
            Declared::TakenOver => {
                let mut change = change();
                if self.world.objects.bodies.change(self.caller.owner()) == Some(SourceChange::Edited) {
                    change.tags.get_or_insert_default();
                    change.ambient.get_or_insert(AmbientChoice(None));
                }
                self.world.objects.actors.change(&self.caller, id, &change)?;
            }
        }
        Ok(id)
    }

    /// A missing sound is reported now, however far away the ambient is.
    #[inline]
    fn check_ambient(&mut self, options: &ActorOptions) -> Result<()> {
        let Some(AmbientChoice(Some(ambient))) = &options.ambient else { return Ok(()) };
        ambient.check()?;
        self.world.buses.find(ambient.bus.as_deref())?;
        let name = ambient.sound.as_deref().unwrap_or_default();
        let sound = self.cache_mut().sound_id(name)?;
        // A patch may yet be defined, later in this body.
        if !name.contains(':')
            && let Some(error) = self.playback.lacks(&self.world, sound)
        {
            self.trace().error_here(error);
            self.ambients.note_reported(sound);
        }
        Ok(())
    }

    /// Changes what `options` gives. On an error nothing changes.
    pub fn set_actor(&mut self, actor: ActorId, options: &ActorOptions) -> Result<()> {
        ensure!(options.name.is_none() || actor != self.local, "the local player cannot be renamed");
        self.check_ambient(options)?;
        if self.world.objects.repeats::<Actors>(&self.caller, actor, "options", options) {
            return Ok(());
        }
        if options.position.is_some() {
            self.end_foreign_journey(actor);
        }
        self.world.objects.actors.change(&self.caller, actor, options)
    }

    /// A mod that moves the game's actor cuts its journey short. It is put at its goal first, so that it is there once the
    /// mod has gone. Returns whether the caller is such a mod.
    #[inline]
    fn end_foreign_journey(&mut self, actor: ActorId) -> bool {
        let actors = &mut self.world.objects.actors;
        let is_foreign =
            self.caller.owner().is_mod() && actors.owner(actor).is_some_and(|owner| self.caller.is_foreign_to(owner));
        if is_foreign && let Some(journey) = actors.journey(actor) {
            actors.kind_mut().place(actor, Some(journey.to), None);
        }
        is_foreign
    }

    /// Moves an actor, through any triggers on the way. This is the call for a game to make each frame.
    #[inline]
    pub fn place(&mut self, actor: ActorId, position: Vector, velocity: Vector) {
        let actors = &mut self.world.objects.actors;
        actors.kind_mut().place(actor, Some(position), Some(velocity));
        actors.forget_overrides(actor, &["position", "velocity"]);
    }

    /// Moves an actor in a straight line, with the velocity to match.
    pub fn move_to(&mut self, actor: ActorId, to: Vector, time: Seconds) {
        if self.world.objects.repeats::<Actors>(&self.caller, actor, "journey", &(to, time)) {
            return;
        }
        let here =
            ActorOptions { position: self.position(actor), velocity: Some(Vector::default()), ..Default::default() };
        if self.end_foreign_journey(actor) {
            // A position and a velocity pass every check.
            let _ = self.world.objects.actors.change(&self.caller, actor, &here);
        } else {
            self.world.objects.actors.forget_overrides(actor, &["position", "velocity"]);
        }
        self.world.objects.actors.kind_mut().set_out(actor, Journey { to, frames_left: time.frames() });
    }

    /// All that is known of an actor. None if it is gone.
    pub fn actor(&self, id: ActorId) -> Option<ActorOptions> {
        let actors = &self.world.objects.actors;
        actors.get(id).map(|_| actors.options(id))
    }

    /// Where an actor is. None if it is gone.
    pub fn position(&self, actor: ActorId) -> Option<Vector> {
        self.world.objects.actors.get(actor).map(|actor| Vector(actor.motion.position))
    }

    /// The actor of that name, in any letter case.
    pub fn find_actor(&self, name: &str) -> Option<ActorId> {
        self.world.objects.actors.find(name)
    }

    /// In the order that they were spawned.
    pub fn actors(&self, filter: &ActorFilter) -> Vec<ActorId> {
        let actors = &self.world.objects.actors;
        actors.in_order(actors.iter().filter(|(_, actor)| actor.fits(&filter.class, &filter.tag)).map(|(id, _)| id))
    }

    /// Its loops stop, and its one-shots finish where it was.
    pub fn destroy(&mut self, actor: ActorId) -> Result<()> {
        ensure!(actor != self.local, "the local player cannot be destroyed");
        let was_player = self.world.objects.actors.is_player(actor);
        if self.world.objects.remove::<Actors>(&self.caller, actor)? && was_player {
            self.world.music.requests.edit(|request| request.player != Some(actor));
        }
        Ok(())
    }

    /// The player called `local`, who exists from the start.
    pub fn local_player(&self) -> ActorId {
        self.local
    }

    /// The player of that name, in any letter case.
    pub fn find_player(&self, name: &str) -> Option<ActorId> {
        self.world.objects.actors.find_player(name)
    }

    /// Adds a player, who stays from level to level. An actor of that name becomes the player.
    pub fn add_player(&mut self, name: &str) -> Result<ActorId> {
        let was_added = self.repeats(&("player", fold(name)), &());
        let (objects, caller) = (&mut self.world.objects, &self.caller);
        let author = if caller.owner() == Owner::GAME { caller.author() } else { caller.lasting_author() };
        let options = ActorOptions { name: Some(name.into()), class: Some("player".into()), ..Default::default() };
        let id = match objects.actors.find(name) {
            Some(id) if objects.actors.is_player(id) => return Ok(id),
            Some(id) => caller.require_control_of(objects.actors.owner(id).unwrap_or(Owner::RUN)).map(|()| id)?,
            // A handler has destroyed it since.
            None if was_added => objects.actors.add_stand_in(author, &mut objects.bodies, &options)?,
            None => objects.actors.add(author, &mut objects.bodies, &options)?,
        };
        objects.actors.kind_mut().give_ears(id, None);
        Ok(id)
    }

    /// Puts a player's ears at `camera`, or back on the player.
    pub fn listen_from(&mut self, player: ActorId, camera: Option<ActorId>) -> Result<()> {
        self.check_player(player)?;
        let objects = &mut self.world.objects;
        let Some(owner) = objects.actors.owner(player) else { return Ok(()) };
        self.caller.require_control_of(owner)?;
        let serial = camera.and_then(|camera| objects.actors.serial(camera));
        if !objects.repeats::<Actors>(&self.caller, player, "camera", &serial) {
            objects.actors.kind_mut().give_ears(player, camera);
        }
        Ok(())
    }

    /// A player who is gone is harmless. An actor who is no player is a mistake.
    pub(super) fn check_player(&self, id: ActorId) -> Result<()> {
        let actors = &self.world.objects.actors;
        ensure!(actors.get(id).is_none() || actors.is_player(id), "this actor is not a player");
        Ok(())
    }
}
