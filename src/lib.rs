//! Hark is a game-audio runtime that is scripted in Lua.
//!
#![doc = include_str!("../docs/rust.md")]
#![deny(unsafe_code)]
#![warn(missing_docs, unnameable_types)]
// The lower layers have items that only the optional parts use. A build with all of those finds what nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod base;
mod cache;
#[cfg(feature = "tools")]
mod check;
mod device;
mod dsp;
mod engine;
pub mod formats;
#[cfg(feature = "tools")]
mod import;
mod lifecycle;
mod loader;
mod mixer;
mod music;
mod patches;
#[cfg(feature = "tools")]
mod report;
mod runtime;
#[cfg(feature = "tools")]
mod scenario;
mod script;
mod stream;
pub mod vfs;
mod voices;
mod world;

pub use base::{ActorId, AssetId, MixId, VoiceId, WallId, ZoneId};
pub use base::{AssetPath, Distance, Gain, Number, Pitch, Seconds, Section, Slot, Vector, Word};
pub use base::{CacheState, Error, ErrorKind, Event, Group, Place, Reason, Record, Result, Status, console};
pub use base::{DiskModel, Setting, SettingValue, Settings};
pub use base::{Frame, Layout, LoopRange, RATE, TICK, decibels};
pub use cache::{Entry, Failure, LoadType, Loaded, Report, Request, RequestStatus, Stats};
#[cfg(feature = "tools")]
pub use check::{Checked, Finding, LevelBudget, Severity, check};
pub use device::{DeviceEvent, OutputDevice, Speakers};
pub use dsp::{DenseSettings, EffectKind, EffectOptions};
pub use engine::{Counts, Engine, Mark, Message, MusicCue, NowPlaying, RayCast, UnloadOptions, VoiceView};
#[cfg(feature = "tools")]
pub use import::{Imported, import};
pub use mixer::Mixer;
pub use music::{At, LayerChoice, LayerOptions, LevelMusic, MusicEvent, SectionChoice, SectionOptions};
pub use music::{SongOptions, StingerOptions, Transition};
pub use patches::{Case, PatchChoice, PatchOptions, ScopeOptions, Spread};
#[cfg(feature = "tools")]
pub use report::Reporter;
pub use runtime::{Builder, EngineGuard, Live, LiveConsole, Offline, RECORDING_VERSION, Recording, Runtime};
#[cfg(feature = "tools")]
pub use scenario::{Outcome, Scenarios, junit};
pub use script::{Data, SAVE_VERSION, ScriptCounts, reference};
pub use voices::{Cone, PlayOptions, Rolloff, RolloffKind, VoiceChange};
pub use voices::{HdrOptions, HdrPreset, Param, Params, Rumble, Shake};
pub use world::{ActorFilter, ActorOptions, AmbientChoice, AmbientOptions, BoxOptions, PolygonOptions, ReverbChoice};
pub use world::{BusOptions, DuckOptions, PauseOptions, SnapshotBus, SnapshotOptions};
pub use world::{Openness, ReverbOptions, SphereOptions, TapOptions, WallChange, WallOptions, ZoneOptions};

// The program shares these with the library. They are not for games.
#[doc(hidden)]
pub use base::{AtomicFile, byte_size, column_width, lua_string, printable};
#[doc(hidden)]
#[cfg(feature = "cli")]
pub use {
    report::loudness_meter,
    runtime::{FolderChange, FolderWatch},
};
