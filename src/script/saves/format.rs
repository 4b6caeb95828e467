//! The scripts' part of a save. These names are a stored format: a change needs a new version and a migration.

use super::version_1;
use crate::base::{AssetPath, Result, StoredFormat, ensure};
use crate::engine::SavedEngine;
use crate::lifecycle::{SavedBody, SavedHandle};
use crate::script::Data;
use crate::script::scripts::Uses;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The version of the save format that is written.
pub const SAVE_VERSION: u32 = 2;
const FORMAT: StoredFormat = StoredFormat { kind: "save", version: SAVE_VERSION };

#[derive(Serialize, Deserialize)]
pub struct SavedGame {
    /// Owners are referred to by their place here. The empty name is the run, and a mod's prefix is that mod.
    pub scripts: Vec<SavedScript>,
    pub level: Option<SavedLevel>,
    /// The digest of each script, and of each file that a body read.
    pub sources: BTreeMap<String, u64>,
    /// The state of each script's random stream, whether the script is running or not.
    pub random: BTreeMap<String, u64>,
    pub volume_states: Vec<(SavedHandle, Data<SavedHandle>)>,
    pub engine: SavedEngine,
}

#[derive(Serialize, Deserialize)]
pub struct SavedScript {
    pub name: String,
    /// None for the run, for a mod, and for a script that is not running.
    pub state: Option<Data<SavedHandle>>,
    /// None in a save of version 1.
    pub run: Option<SavedRun>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedRun {
    pub body: SavedBody,
    pub uses: Uses,
    pub random_at_start: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedLevel {
    pub name: String,
    pub mode: String,
    /// It was loaded before the main script ran.
    pub is_first: bool,
}

impl SavedGame {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.write(self)
    }

    /// Checks all of it, so that nothing can fail once the running game has been given up.
    pub fn from_bytes(bytes: &[u8]) -> Result<Box<Self>> {
        let game: Box<Self> = FORMAT.read(bytes, |version, json| match version {
            1 => serde_json::from_str(&version_1::migrate(json)?),
            _ => serde_json::from_str(json),
        })?;
        game.check().map_err(|error| error.about("the save is damaged"))?;
        Ok(game)
    }

    fn check(&self) -> Result<()> {
        let names = || self.scripts.iter().map(|script| &*script.name);
        ensure!(BTreeSet::from_iter(names()).len() == self.scripts.len(), "it has a script twice");
        let handles = self.engine.check(names())?;
        self.level.iter().try_for_each(|level| AssetPath::new(&level.name).map(drop))?;
        for SavedScript { name, state, .. } in &self.scripts {
            let is_script = !name.is_empty() && !name.ends_with('/');
            ensure!(
                state.as_ref().is_none_or(|state| is_script && matches!(state, Data::Table(_))),
                "the state of {name} is not a table"
            );
        }
        let states = self
            .scripts
            .iter()
            .filter_map(|script| script.state.as_ref())
            .chain(self.volume_states.iter().map(|state| &state.1));
        states.into_iter().try_for_each(|state| state.check(&|handle| handles.object(handle).map(drop)))?;
        self.volume_states.iter().try_for_each(|(volume, _)| handles.object(volume).map(drop))
    }
}
