//! The world in a save. These names are a stored format: a change needs a new version and a migration.

use super::{Actors, SavedBuses, SpeltReverb, World};
use crate::base::{Gain, Result, ensure};
use crate::lifecycle::{Restoring, SavedHandle, SavedLayers, SavedOwner, Saving};
use crate::music::{LevelMusic, MusicRequest, Tune};
use crate::voices::{HdrOptions, Param};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct SavedWorld {
    /// By the name of their kind.
    objects: BTreeMap<String, Box<RawValue>>,
    buses: SavedBuses,
    hdr: SavedLayers<(), HdrOptions>,
    params: SavedLayers<String, Option<Param>>,
    level_reverbs: SavedLayers<(), SpeltReverb>,
    level_music: SavedLayers<(), LevelMusic>,
    music_requests: Vec<MusicRequest<SavedOwner, SavedHandle>>,
    fired_music: SavedLayers<String, ()>,
    music_layers: SavedLayers<String, Gain>,
}

impl World {
    /// Gives `saving` the objects' handles too. A tune that has `finished` is saved as silence.
    pub fn save(&self, saving: &mut Saving, finished: Option<&Tune>) -> Result<SavedWorld> {
        self.objects.stores().for_each(|store| store.name_objects(saving));
        let objects = self.objects.stores().map(|store| Ok((store.kind_name().into(), store.save(saving)?)));
        let save_request = |request: &MusicRequest| {
            Some(MusicRequest {
                owner: saving.owner(request.owner)?,
                player: request.player.map_or(Some(None), |player| saving.handle_of::<Actors>(player).map(Some))?,
                tune: request.tune.clone().filter(|tune| Some(tune) != finished),
                borrowed: request.borrowed.clone(),
            })
        };
        Ok(SavedWorld {
            objects: objects.collect::<Result<_>>()?,
            buses: self.buses.save(saving),
            hdr: self.hdr.save(saving, Clone::clone),
            params: self.patches.parameters.save(saving),
            level_reverbs: self.reverbs.save_level(saving),
            level_music: self.music.level.save(saving, Clone::clone),
            music_requests: self.music.requests.all().iter().filter_map(save_request).collect(),
            fired_music: self.music.fired.save(saving, |_| ()),
            music_layers: self.music.layer_volumes.save(saving, Clone::clone),
        })
    }

    /// Puts the saved objects and values in place of its own. Definitions are not saved, and stay as they are.
    pub fn restore(&mut self, saved: &SavedWorld, restoring: &mut Restoring) -> Result<()> {
        for kind in saved.objects.keys() {
            ensure!(
                self.objects.stores().any(|store| store.kind_name() == kind),
                "it has objects of an unknown kind, '{kind}'"
            );
        }
        for store in self.objects.stores_mut() {
            store.restore(saved.objects.get(store.kind_name()).map(|objects| &**objects), restoring)?;
        }
        self.objects.bodies.number_from(restoring.last_serial());
        self.objects.mix_layers.kind_mut().drop_released();

        self.buses.restore(&saved.buses, restoring)?;
        self.hdr.restore(&saved.hdr, restoring, HdrOptions::checked)?;
        self.patches.parameters.restore(&saved.params, restoring)?;
        self.reverbs.restore_level(&saved.level_reverbs, restoring)?;
        self.music.level.restore(&saved.level_music, restoring, |level| Ok(level.clone()))?;
        self.music.fired.restore(&saved.fired_music, restoring, |_| Ok(()))?;
        self.music.layer_volumes.restore(&saved.music_layers, restoring, |&volume| Ok(volume))?;
        let mut requests = Vec::new();
        for MusicRequest { owner, player: saved_player, tune, borrowed } in saved.music_requests.iter().cloned() {
            let player = restoring.id::<Actors>(saved_player.as_ref())?;
            if let Some(author) = restoring.author(owner)?.filter(|_| player.is_some() == saved_player.is_some()) {
                requests.push(MusicRequest { owner: author.owner, player, tune, borrowed });
            }
        }
        self.music.requests.restore(requests);
        Ok(())
    }
}
