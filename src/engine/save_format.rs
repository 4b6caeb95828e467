//! The engine's part of a save. These names are a stored format: a change needs a new version and a migration.

use super::BusOptions;
use super::declared::Key;
use super::snapshots::MixLayer;
use crate::base::{Gain, Seconds, Section};
use crate::music::{Change, LevelMusic, Tune};
use crate::voices::{HdrOptions, Params, PlayOptions};
use crate::world::{ActorOptions, Journey, ReverbChoice, VolumeOptions, WallOptions, ZoneOptions};
use serde::{Deserialize, Serialize};

/// A place in [`Save::scripts`], and whether it is that script's body.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SavedOwner(pub usize, pub bool);

/// Actors are referred to by their place in `actors`.
#[derive(Default, Serialize, Deserialize)]
pub struct Save {
    /// The first is empty, and stands for the game.
    pub scripts: Vec<String>,
    pub actors: Vec<SavedActor>,
    /// Each player, and the actor that it listens from.
    pub players: Vec<(usize, Option<usize>)>,
    pub zones: Vec<(SavedOwner, Option<Key>, ZoneOptions)>,
    pub level_reverbs: Vec<(SavedOwner, ReverbChoice)>,
    pub loops: Vec<SavedLoop>,
    pub hints: Vec<(SavedOwner, String, u32)>,
    pub buses: Vec<(String, BusOptions)>,
    pub music: SavedMusic,
    pub walls: Vec<(SavedOwner, Option<Key>, WallOptions)>,
    /// Pushed snapshots and ducks, each with how far it has faded in.
    pub mix: Vec<(SavedOwner, Option<Key>, MixLayer, Gain)>,
    pub volumes: Vec<SavedVolume>,
    pub hdr: HdrOptions,
    pub params: Params,
    /// What a body declared and was then destroyed, by script.
    pub gone: Vec<(usize, Key)>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedActor {
    pub owner: SavedOwner,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    pub options: ActorOptions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub journey: Option<Journey>,
    /// How far its ambient has played.
    pub ambient_at: Seconds,
}

#[derive(Serialize, Deserialize)]
pub struct SavedVolume {
    pub owner: SavedOwner,
    pub key: Key,
    pub options: VolumeOptions,
    pub enabled: bool,
    pub inside: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedLoop {
    pub owner: SavedOwner,
    pub sound: String,
    pub actor: Option<usize>,
    pub only_for: Option<usize>,
    pub options: PlayOptions,
    pub paused: bool,
    /// A patch can be played only once the bodies have defined it.
    pub patch: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SavedMusic {
    pub level: Option<(SavedOwner, LevelMusic)>,
    /// For one player, or for everyone.
    pub wanted: Vec<(Option<usize>, SavedOwner, Option<Tune>)>,
    /// The player whose ears were used, and the changes that put its song back in place with what was to follow.
    pub heard: (String, Vec<Change>),
    pub left_off: Vec<(String, Section, Seconds)>,
    pub layers: Vec<(String, Gain)>,
    pub fired: Vec<(usize, String)>,
}
