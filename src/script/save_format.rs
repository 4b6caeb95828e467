//! The scripts' part of a save. These names are a stored format: a change needs a new version and a migration.

use super::Data;
use crate::base::{Frame, Sealed, Seconds};
use crate::engine::{Save, SavedOwner};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The version of the save format that is written.
pub const SAVE_VERSION: u32 = 1;

pub const FORMAT: Sealed = Sealed { kind: "save", version: SAVE_VERSION };

#[derive(Serialize, Deserialize)]
pub struct SavedTimer {
    pub owner: SavedOwner,
    pub event: Arc<str>,
    pub left: Seconds,
    pub period: Option<Seconds>,
}

#[derive(Serialize, Deserialize)]
pub struct Game {
    pub world: Save,
    /// Its name and mode.
    pub level: Option<(String, String)>,
    /// It was loaded before the main script ran.
    pub level_first: bool,
    pub states: Vec<(String, Data<usize>)>,
    pub timers: Vec<SavedTimer>,
    /// The named timers that bodies declared, by script, whether they have fired or not.
    pub declared_timers: Vec<(usize, Arc<str>)>,
    /// The table of each of the world's volumes.
    pub volume_states: Vec<Data<usize>>,
    /// `game.time()`, in frames.
    pub time: Frame,
}
