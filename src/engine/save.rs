//! Saving the world.

use super::Engine;
use super::declared::Thing;
use super::save_format::{Save, SavedActor, SavedLoop, SavedMusic, SavedOwner, SavedVolume};
use crate::base::{ActorId, Gain, Map, Owner, Seconds, Slot, VoiceId, VolumeId};
use crate::voices::PlayOptions;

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
}
