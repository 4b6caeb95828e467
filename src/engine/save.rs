//! Saving the world, and bringing it back.

use super::declared::{Declared, Thing};
use super::save_format::{Save, SavedActor, SavedLoop, SavedMusic, SavedOwner, SavedVolume};
use super::{BusOptions, Engine};
use crate::base::{ActorId, Author, Gain, Map, Owner, Reason, Result, Seconds, Slot, VoiceId, VolumeId};
use crate::music::{Change, Cue, Deck, Transition};
use crate::voices::{HdrOptions, Launch, Params, PlayOptions};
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

impl From<Owner> for SavedOwner {
    fn from(owner: Owner) -> Self {
        Self(owner.script as usize, owner.body != 0)
    }
}

impl Engine {
    /// The world as it stands, and each actor's number in it.
    pub(crate) fn save(&self) -> (Save, Map<ActorId, usize>) {
        let ids = self.actors.all(&Default::default());
        let numbers: Map<_, _> = ids.iter().enumerate().map(|(number, &id)| (id, number)).collect();
        let number = |id: Option<ActorId>| numbers.get(&id?).copied();
        let key = |thing| self.declared.keys.get(&thing).map(|&(_, key, _)| key);
        let actors = ids.iter().filter_map(|&id| {
            let (owner, options, journey) =
                (self.actors.get(id)?.owner.into(), self.actor(id)?, self.actors.journey(id));
            Some(SavedActor {
                owner,
                key: key(Thing::Actor(id)),
                options,
                journey,
                ambient_at: Seconds::nearest(self.ambient_seconds(id)),
            })
        });
        let mut zones: Vec<_> = self.zones.iter().collect();
        zones.sort_by_key(|(_, zone)| zone.order);
        let mut loops: Vec<_> = self.loops.iter().collect();
        loops.sort();
        let loops = loops.into_iter().filter_map(|(_, &id)| self.save_loop(id, number));
        let layers = self
            .snapshots
            .order
            .iter()
            .map(|&id| (id, &self.snapshots.layers[id]))
            .filter(|(_, layer)| !layer.released);
        let gone = self.declared.opened_with.iter().filter(|(owner, _, thing)| !self.exists(*owner, *thing));
        let save = Save {
            scripts: self.scripts.clone(),
            actors: actors.collect(),
            players: self
                .actors
                .players()
                .iter()
                .filter_map(|&(id, camera)| Some((number(Some(id))?, number(camera))))
                .collect(),
            zones: zones
                .into_iter()
                .map(|(id, zone)| (zone.owner.into(), key(Thing::Zone(id)), zone.options.clone()))
                .collect(),
            level_reverbs: self.zones.levels().map(|(owner, choice)| (owner.into(), choice.clone())).collect(),
            loops: loops.collect(),
            hints: self
                .io
                .cache
                .hint_claims()
                .into_iter()
                .map(|(owner, name, count)| (owner.into(), name, count))
                .collect(),
            buses: self.buses.describe(),
            music: self.save_music(number),
            walls: self
                .walls
                .iter()
                .map(|(id, wall)| (wall.owner.into(), key(Thing::Wall(id)), wall.options.clone()))
                .collect(),
            mix: layers
                .map(|(id, layer)| {
                    (layer.owner.into(), key(Thing::Mix(id)), layer.effect.clone(), Gain::nearest(layer.weight))
                })
                .collect(),
            volumes: self
                .saved_volumes()
                .into_iter()
                .filter_map(|id| {
                    let volume = self.volumes.get(id)?;
                    let inside = volume.inside.iter().filter_map(|&actor| number(Some(actor))).collect();
                    Some(SavedVolume {
                        owner: volume.owner.into(),
                        key: key(Thing::Volume(id))?,
                        options: volume.options.clone(),
                        enabled: volume.enabled,
                        inside,
                    })
                })
                .collect(),
            hdr: self.voices.hdr.options(),
            params: self.patches.parameters.all(),
            gone: gone.map(|(owner, key, _)| (owner.script as usize, *key)).collect(),
        };
        (save, numbers)
    }

    /// The volumes that a save holds, in its order. Only a body can give one its function again.
    pub(crate) fn saved_volumes(&self) -> Vec<VolumeId> {
        let mut ids: Vec<_> =
            self.volumes.iter().filter(|(id, _)| self.declared.keys.contains_key(&Thing::Volume(*id))).collect();
        ids.sort_by_key(|(_, volume)| volume.order);
        ids.into_iter().map(|(id, _)| id).collect()
    }

    fn save_loop(&self, id: VoiceId, number: impl Fn(Option<ActorId>) -> Option<usize>) -> Option<SavedLoop> {
        let (voice, (sound, options)) = self.voices.loop_as_played(id, self.io.trace.now)?;
        let holder = self.actors.get(voice.actor.or(voice.only_for).unwrap_or(self.local))?;
        let slot = holder.slots.iter().position(|&other| other == id).and_then(|slot| Slot::new(slot as i64).ok());
        let patch = self.voices.patch_of(id).is_some();
        let bus = if patch { options.bus } else { Some(self.buses.name(voice.bus).into()) };
        Some(SavedLoop {
            owner: voice.owner.into(),
            sound: self.io.cache.sound_name(sound).into(),
            actor: number(voice.actor),
            only_for: number(voice.only_for),
            options: PlayOptions { slot, bus, ..options },
            paused: voice.is_paused(),
            patch,
        })
    }

    fn save_music(&self, number: impl Fn(Option<ActorId>) -> Option<usize>) -> SavedMusic {
        let heard = self.heard.player.and_then(|player| self.music.current(player));
        let over = self.heard.player.is_some_and(|player| self.current_music(player).is_none());
        let wanted = self.music.wanted.iter().map(|(&player, (owner, tune))| {
            (number(player), (*owner).into(), tune.clone().filter(|tune| !over || Some(tune) != heard))
        });
        SavedMusic {
            level: self.music.level.layers().last().cloned().map(|(owner, level)| (owner.into(), level)),
            wanted: wanted.collect(),
            heard: (
                self.heard.name.clone(),
                if self.music.has_cues() { Vec::new() } else { self.deck.plan(&self.voices) },
            ),
            left_off: self.deck.left_off.clone().into_iter().map(|((song, section), at)| (song, section, at)).collect(),
            layers: self.deck.layers.clone().into_iter().collect(),
            fired: self.music.fired.iter().map(|(script, event)| (*script as usize, event.clone())).collect(),
        }
    }

    fn exists(&self, owner: Owner, thing: Thing) -> bool {
        match thing {
            Thing::Actor(id) => self.actors.get(id).is_some(),
            Thing::Zone(id) => self.zones.get(id).is_some(),
            Thing::Loop(id) => self.voices.get(id).is_some_and(|voice| !voice.is_stopping()),
            Thing::Wall(id) => self.walls.contains(id),
            Thing::Volume(id) => self.volumes.get(id).is_some(),
            Thing::Mix(id) => self.snapshots.layers.get(id).is_some_and(|layer| !layer.released),
            Thing::Hint(request) => self.io.cache.is_claimed(owner, request),
        }
    }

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
