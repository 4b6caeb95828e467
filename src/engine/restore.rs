//! Bringing a saved world back.

use super::declared::{Declared, Thing};
use super::save_format::{Save, SavedActor, SavedLoop, SavedMusic, SavedOwner, SavedVolume};
use super::{BusOptions, Engine};
use crate::base::{ActorId, Author, Owner, Reason, Result, VolumeId};
use crate::music::{Change, Cue, Deck, Transition};
use crate::voices::{HdrOptions, Launch, Params};
use crate::world::{ActorOptions, AmbientChoice};
use foldhash::HashSet;

/// What the numbers in a save stand for in this run.
pub struct Restored {
    /// Each script's body.
    bodies: Vec<Owner>,
    pub actors: Vec<ActorId>,
    pub volumes: Vec<VolumeId>,
}

impl Restored {
    pub fn owner(&self, SavedOwner(script, body): SavedOwner) -> Owner {
        if body { self.bodies[script] } else { self.bodies[script].handlers() }
    }
}

impl Engine {
    /// Puts the saved world in place of this one. `bodies` are the owners that the saved scripts' bodies now have.
    /// Run those bodies next, and then call [`Engine::finish_restoring`]. The save must have passed its check.
    pub(crate) fn restore(&mut self, save: &Save, bodies: Vec<Owner>) -> Result<Restored> {
        self.voices.end_all(&mut self.io, Reason::Stopped, |_, _| true);
        self.resume_game();
        let named: HashSet<_> =
            save.actors.iter().filter_map(|actor| self.actors.find(actor.options.name.as_ref()?)).collect();
        self.actors
            .all(&Default::default())
            .into_iter()
            .filter(|id| !named.contains(id))
            .for_each(|id| self.remove_actor(id));
        for script in (1..self.scripts.len() as u32).map(|script| Owner { script, body: 0 }) {
            self.music.release(script);
            self.presets.release(script);
            self.patches.release(script);
            self.snapshots.release(script);
            self.io.cache.release_owner(script);
        }
        self.io.cache.drop_hints();
        self.zones.clear();
        self.walls.remove_all(|_| true);
        self.snapshots.clear();
        self.volumes.remove_all(|_| true);
        self.declared = Declared::default();
        self.declared.restoring = true;
        self.restore_mix(&save.buses, &save.hdr, &save.params)?;

        let mut restored = Restored { bodies, actors: Vec::new(), volumes: Vec::new() };
        for SavedActor { owner, key, options, journey, ambient_at } in &save.actors {
            let owner = restored.owner(*owner);
            let id = options
                .name
                .as_ref()
                .and_then(|name| self.actors.find(name))
                .map_or_else(|| self.actors.spawn(owner, options), Ok)?;
            self.set_ambient(id, Some(None));
            self.actors.reset(id, owner);
            self.set_actor(id, &ActorOptions { name: None, ..options.clone() })?;
            if let Some(ambient) = self.ambients.get_mut(id) {
                ambient.since.1 = ambient_at.get();
            }
            journey.iter().for_each(|&journey| self.actors.set_out(id, journey));
            self.declared.mark_restored(Thing::Actor(id));
            restored.actors.push(id);
            key.iter().for_each(|&key| self.declared.restore(owner, key, Thing::Actor(id)));
        }
        save.players.iter().for_each(|&(player, _)| self.actors.give_ears(restored.actors[player], None));
        for (owner, key, options) in &save.zones {
            let owner = restored.owner(*owner);
            let (id, _) = self.zones.add(Author { owner, ranks: &self.ranks }, options.clone())?;
            key.iter().for_each(|&key| self.declared.restore(owner, key, Thing::Zone(id)));
        }
        for (owner, key, options) in &save.walls {
            let (owner, id) = (restored.owner(*owner), self.walls.add(restored.owner(*owner), options.clone())?);
            key.iter().for_each(|&key| self.declared.restore(owner, key, Thing::Wall(id)));
        }
        for (owner, key, effect, weight) in &save.mix {
            let (owner, id) = (restored.owner(*owner), self.add_layer(restored.owner(*owner), effect.clone())?);
            self.snapshots.layers[id].weight = weight.get().min(1.0);
            key.iter().for_each(|&key| self.declared.restore(owner, key, Thing::Mix(id)));
        }
        for SavedVolume { owner, key, options, enabled, inside } in &save.volumes {
            let (owner, id) = (restored.owner(*owner), self.volumes.add(restored.owner(*owner), options.clone()));
            self.volumes.enable(id, *enabled);
            inside.iter().for_each(|&actor| self.volumes.set_inside(id, restored.actors[actor], true));
            self.declared.restore(owner, *key, Thing::Volume(id));
            restored.volumes.push(id);
        }
        self.declared.first_come_first_adopted();
        for (owner, name, count) in &save.hints {
            let owner = restored.owner(*owner);
            self.io.cache.restore_hint(owner, name, *count);
            self.declared.hints_owed.extend((owner.body != 0).then(|| ((owner.script, name.clone()), *count)));
        }
        save.loops.iter().filter(|saved| !saved.patch).try_for_each(|saved| self.restore_loop(saved, &restored))?;
        Ok(restored)
    }

    /// A loop that is playing already is brought in line with the saved one.
    fn restore_loop(&mut self, saved: &SavedLoop, restored: &Restored) -> Result<()> {
        let [actor, only_for] =
            [saved.actor, saved.only_for].map(|number| number.map(|number| restored.actors[number]));
        let launch = Launch {
            owner: restored.owner(saved.owner),
            actor,
            only_for,
            ..self.prepare(&saved.sound, &saved.options)?
        };
        let holder = actor.or(only_for).unwrap_or(self.local);
        let by_body = saved.options.id.clone().and_then(|id| self.loops.get(&(launch.owner.script, id)).copied());
        let voice = self.act_as(launch.owner, |engine| engine.launch(launch.clone(), holder, &saved.options));
        // A body has just started it from its beginning.
        if saved.patch && by_body == Some(voice) {
            self.replay_patch(voice, launch, &saved.options);
        }
        self.declared.mark_restored(Thing::Loop(voice));
        self.change(voice, &saved.options.as_change());
        self.voices.each(voice, |voice| voice.set_paused(saved.paused));
        Ok(())
    }

    pub(super) fn restore_mix(
        &mut self,
        buses: &[(String, BusOptions)],
        hdr: &HdrOptions,
        params: &Params,
    ) -> Result<()> {
        self.voices.hdr.set(hdr)?;
        self.patches.parameters.replace_all(params)?;
        buses.iter().try_for_each(|(name, options)| self.buses.set(&mut self.io.link, name, options))
    }

    /// Puts back what the bodies have just overwritten, and takes away what they made that was gone by the save.
    pub(crate) fn finish_restoring(&mut self, save: &Save, restored: &Restored) -> Result<()> {
        let script = |number: usize| restored.owner(SavedOwner(number, false)).script;
        let gone: HashSet<_> =
            save.gone.iter().flat_map(|&(number, key)| key.map(|digest| (script(number), digest))).collect();
        for (owner, key, thing) in self.declared.opened_with.clone() {
            if !self.declared.is_restored(thing) && key.iter().any(|&digest| gone.contains(&(owner.script, digest))) {
                self.remove_again(owner, thing);
            }
        }
        // A body may also have moved a player, or changed an actor that it does not declare.
        for (&id, saved) in restored.actors.iter().zip(&save.actors) {
            let key = self.declared.keys.get(&Thing::Actor(id)).map(|&(_, key, _)| key);
            if key == saved.key || self.declared.is_adopted(Thing::Actor(id)) {
                let ambient = saved.options.ambient.clone().or(Some(AmbientChoice(None)));
                self.set_actor(id, &ActorOptions { name: None, ambient, ..saved.options.clone() })?;
                saved.journey.iter().for_each(|&journey| self.actors.set_out(id, journey));
            }
        }
        for &(player, camera) in &save.players {
            self.listen_from(restored.actors[player], camera.map(|camera| restored.actors[camera]))?;
        }
        for (owner, choice) in &save.level_reverbs {
            self.zones.set_level(Author { owner: restored.owner(*owner), ranks: &self.ranks }, Some(choice.clone()))?;
        }
        self.restore_mix(&save.buses, &save.hdr, &save.params)?;

        save.loops.iter().try_for_each(|saved| self.restore_loop(saved, restored))?;
        self.declared.restoring = false;
        // Nobody has travelled here from where they were before the load, or been destroyed by it.
        self.actors.take_stirred(false);
        self.destroyed.clear();

        let SavedMusic { level, wanted, heard, left_off, layers, fired } = &save.music;
        self.music.take_cues();
        if let Some((owner, level)) = level.clone() {
            self.music.level.put(Author { owner: restored.owner(owner), ranks: &self.ranks }, level);
        }
        self.music.fired = fired.iter().map(|(number, event)| (script(*number), event.clone())).collect();
        self.deck = Deck::default();
        self.deck.left_off = left_off.iter().cloned().map(|(song, section, at)| ((song, section), at)).collect();
        self.deck.layers = layers.iter().cloned().collect();
        self.music.change(Owner::RUN, None, Change::to(None, Transition::Instant));
        for (player, owner, tune) in wanted {
            let change = Change::to(tune.clone(), Transition::Instant);
            self.music.change(restored.owner(*owner), player.map(|player| restored.actors[player]), change);
        }
        if let Some(player) = self.find_player(&heard.0) {
            heard.1.iter().for_each(|change| self.music.cue(Some(player), Cue::Change(Box::new(change.clone()))));
        }
        Ok(())
    }
}
