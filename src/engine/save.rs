//! Saving the world, and bringing it back.

use super::declared::{Declared, Thing};
use super::save_format::{Save, SavedActor, SavedLoop, SavedMusic, SavedOwner};
use super::{Engine, LOCAL_PLAYER, buses::Buses};
use crate::base::{
    ActorId, AssetPath, Gain, Map, Owner, Reason, Result, Seconds, Slot, VoiceId, ensure, fold, required,
};
use crate::music::{Change, Cue, Deck, Transition};
use crate::voices::{Launch, PlayOptions, VoiceChange};
use crate::world::{ActorOptions, Actors, AmbientChoice, Walls, Zones};
use foldhash::HashSet;

/// A save cannot hold more references to one hint than this.
const MAX_REFS: u32 = 1 << 24;

/// What the numbers in a save stand for in this run.
pub struct Restored {
    /// Each script's body.
    bodies: Vec<Owner>,
    pub actors: Vec<ActorId>,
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
        let key = |thing| self.declared.keys.get(&thing).map(|&(_, key)| key);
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
            hdr: self.voices.hdr.options(),
            params: self.patches.parameters.all(),
            gone: gone.map(|(owner, key, _)| (owner.script as usize, *key)).collect(),
        };
        (save, numbers)
    }

    fn save_loop(&self, id: VoiceId, number: impl Fn(Option<ActorId>) -> Option<usize>) -> Option<SavedLoop> {
        let voice = self.voices.get(id).filter(|voice| voice.looping && !voice.is_stopping())?;
        let holder = self.actors.get(voice.actor.or(voice.only_for).unwrap_or(self.local))?;
        let slot = holder.slots.iter().position(|&other| other == id).and_then(|slot| Slot::new(slot as i64).ok());
        let (patch, now) = (self.voices.patch_of(id), voice.options(self.io.trace.now));
        let options = match patch {
            Some((_, played)) => PlayOptions {
                slot,
                volume: now.volume,
                pitch: now.pitch,
                position: now.position,
                delay: None,
                ..played.clone()
            },
            None => PlayOptions { slot, bus: Some(self.buses.name(voice.bus).into()), ..now },
        };
        Some(SavedLoop {
            owner: voice.owner.into(),
            sound: self.io.cache.sound_name(patch.map_or(voice.sound, |played| played.0)).into(),
            actor: number(voice.actor),
            only_for: number(voice.only_for),
            options,
            paused: voice.is_paused(),
            patch: patch.is_some(),
        })
    }

    fn save_music(&self, number: impl Fn(Option<ActorId>) -> Option<usize>) -> SavedMusic {
        let heard = self.heard.1.and_then(|player| self.music.current(player));
        let over = self.heard.1.is_some_and(|player| self.current_music(player).is_none());
        let wanted = self.music.wanted.iter().map(|(&player, (owner, tune))| {
            (number(player), (*owner).into(), tune.clone().filter(|tune| !over || Some(tune) != heard))
        });
        SavedMusic {
            level: self.music.level.clone().map(|(owner, level)| (owner.into(), level)),
            wanted: wanted.collect(),
            heard: (
                self.heard.0.clone(),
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
            self.patches.release(script);
            self.snapshots.release(script);
            self.io.cache.release_owner(script);
        }
        self.io.cache.drop_hints();
        self.zones.clear();
        self.walls.remove_all(|_| true);
        self.snapshots.clear();
        self.declared = Declared::default();
        self.declared.restoring = true;
        self.restore_mix(save)?;

        let mut restored = Restored { bodies, actors: Vec::new() };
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
            self.ambients.get_mut(id).into_iter().for_each(|ambient| ambient.since.1 = ambient_at.get());
            journey.iter().for_each(|&journey| self.actors.set_out(id, journey));
            self.declared.mark_restored(Thing::Actor(id));
            restored.actors.push(id);
            key.iter().for_each(|&key| self.declared.restore(owner, key, Thing::Actor(id)));
        }
        save.players.iter().for_each(|&(player, _)| self.actors.give_ears(restored.actors[player], None));
        for (owner, key, options) in &save.zones {
            let (owner, id) = (restored.owner(*owner), self.zones.add(restored.owner(*owner), options.clone())?);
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
        let acting = std::mem::replace(&mut self.acting, launch.owner);
        let voice = self.launch(launch, actor.or(only_for).unwrap_or(self.local), &saved.options);
        self.acting = acting;
        self.declared.mark_restored(Thing::Loop(voice));
        let PlayOptions { volume, pitch, position, params, .. } = saved.options.clone();
        self.change(voice, &VoiceChange { volume, pitch, position, params, ..Default::default() });
        self.voices.each(voice, |voice| voice.set_paused(saved.paused));
        Ok(())
    }

    fn restore_mix(&mut self, save: &Save) -> Result<()> {
        self.set_hdr(&save.hdr)?;
        self.patches.parameters.replace_all(&save.params)?;
        save.buses.iter().try_for_each(|(name, options)| self.set_bus(name, options))
    }

    /// Puts back what the bodies have just overwritten, and takes away what they made that was gone by the save.
    pub(crate) fn finish_restoring(&mut self, save: &Save, restored: &Restored) -> Result<()> {
        let script = |number: usize| restored.owner(SavedOwner(number, false)).script;
        let gone: HashSet<_> =
            save.gone.iter().flat_map(|&(number, key)| key.map(|digest| (script(number), digest))).collect();
        for (owner, key, thing) in self.declared.opened_with.clone() {
            match thing {
                _ if self.declared.is_restored(thing)
                    || !key.iter().any(|&digest| gone.contains(&(owner.script, digest))) => {}
                Thing::Actor(id) => self.destroy(id)?,
                Thing::Zone(id) => self.remove_zone(id),
                Thing::Wall(id) => self.remove_wall(id),
                Thing::Mix(id) => self.release_mix(id),
                Thing::Loop(id) => self.voices.end(&mut self.io, id, Reason::Stopped),
                Thing::Hint(request) => _ = self.io.cache.unclaim(owner, request, false),
            }
        }
        // A body may also have moved a player, or changed an actor that it does not declare.
        for (&id, saved) in restored.actors.iter().zip(&save.actors) {
            let key = self.declared.keys.get(&Thing::Actor(id)).map(|&(_, key)| key);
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
            self.zones.set_level(restored.owner(*owner), Some(choice.clone()))?;
        }
        self.restore_mix(save)?;

        save.loops.iter().try_for_each(|saved| self.restore_loop(saved, restored))?;
        self.declared.restoring = false;

        let SavedMusic { level, wanted, heard, left_off, layers, fired } = &save.music;
        self.music.take_cues();
        self.music.level = level.clone().map(|(owner, level)| (restored.owner(owner), level));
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

impl Save {
    /// Builds all of it in a world of its own, so that nothing can fail once the running game has been given up.
    pub(crate) fn check(&self) -> Result<()> {
        let music = &self.music;
        let owners = self.actors.iter().map(|actor| actor.owner).chain(self.loops.iter().map(|saved| saved.owner));
        let owners =
            owners.chain(self.zones.iter().map(|zone| zone.0)).chain(self.level_reverbs.iter().map(|level| level.0));
        let owners = owners.chain(self.hints.iter().map(|hint| hint.0)).chain(music.level.iter().map(|level| level.0));
        let owners = owners.chain(self.walls.iter().map(|wall| wall.0)).chain(self.mix.iter().map(|layer| layer.0));
        let owners = owners.chain(music.wanted.iter().map(|wanted| wanted.1)).map(|owner| owner.0);
        let mut scripts =
            owners.chain(self.gone.iter().map(|gone| gone.0)).chain(music.fired.iter().map(|fired| fired.0));
        ensure!(scripts.all(|script| script < self.scripts.len()), "it refers to a script that it does not hold");
        let pairs = self.players.iter().map(|&(player, camera)| [Some(player), camera]);
        let numbers = pairs.chain(self.loops.iter().map(|saved| [saved.actor, saved.only_for])).flatten();
        let mut numbers = numbers.chain(music.wanted.iter().map(|wanted| wanted.0)).flatten();
        ensure!(numbers.all(|number| number < self.actors.len()), "it refers to an actor that it does not hold");
        let is_local =
            |actor: &SavedActor| actor.options.name.as_deref().is_some_and(|name| fold(name) == LOCAL_PLAYER);
        ensure!(self.actors.iter().any(is_local), "it has no local player");
        ensure!(self.hints.iter().all(|hint| hint.2 <= MAX_REFS), "it has more than {MAX_REFS} references to a hint");

        let (mut link, _) = crate::mixer::connect(crate::base::Layout::Mono);
        let (mut buses, mut actors, mut zones) = (Buses::new(&mut link)?, Actors::default(), Zones::default());
        self.buses.iter().try_for_each(|(name, options)| buses.set(&mut link, name, options))?;
        let playable = |sound: &str, bus: Option<&str>, options: &PlayOptions| {
            AssetPath::new(sound).and(buses.find(bus)).and(options.check())
        };
        for actor in &self.actors {
            actors.spawn(Owner::RUN, &actor.options)?;
            if let Some(AmbientChoice(Some(ambient))) = &actor.options.ambient {
                playable(required(ambient.sound.as_ref(), "sound")?, ambient.bus.as_deref(), &ambient.play_options())?;
            }
        }
        self.loops.iter().try_for_each(|saved| playable(&saved.sound, saved.options.bus.as_deref(), &saved.options))?;
        self.zones.iter().try_for_each(|zone| zones.add(Owner::RUN, zone.2.clone()).map(drop))?;
        self.walls.iter().try_for_each(|wall| Walls::default().add(Owner::RUN, wall.2.clone()).map(drop))?;
        ensure!(self.mix.len() <= super::snapshots::MAX_LAYERS, "it has too many snapshots");
        self.mix.iter().try_for_each(|layer| layer.2.buses(&buses).map(drop))?;
        crate::voices::Voices::default().hdr.set(&self.hdr)?;
        self.level_reverbs.iter().try_for_each(|level| level.1.resolve().map(drop))
    }
}
