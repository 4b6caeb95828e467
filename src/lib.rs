//! Hark is a game-audio runtime that is scripted in Lua.
//!
#![doc = include_str!("../docs/rust.md")]
#![deny(unsafe_code)]

mod base;
mod cache;
mod check;
mod device;
mod dsp;
mod engine;
pub mod formats;
mod import;
mod loader;
mod mixer;
mod music;
mod patches;
mod report;
mod runtime;
mod scenario;
mod script;
mod stream;
pub mod vfs;
mod voices;
mod world;

pub use base::{
    ActorId, AssetId, AssetPath, AtomicFile, CacheState, Distance, Error, Event, Frame, Gain, Group, Layout,
};
pub use base::{LoopRange, Number, Pitch, Place, RATE, Reason, Record, Result, Seconds, SettingValue, Settings, Slot};
pub use base::{MixId, WallId};
pub use base::{Status, TICK, Vector, VoiceId, Word, ZoneId, byte_size, console, printable};
pub use base::{decibels, gain_of, lua_string};
pub use cache::Loaded;
pub use cache::{Entry, Failure, LoadType, Report, Request, RequestStatus, Stats};
pub use check::{Checked, Finding, LevelBudget, Severity, check};
pub use device::{DeviceEvent, Speakers};
pub use dsp::DenseSettings;
pub use dsp::{EffectKind, EffectOptions};
pub use engine::{BusOptions, Counts, Engine, LOCAL_PLAYER, Message, NowPlaying, PauseOptions, UnloadOptions};
pub use engine::{DuckOptions, MixLayer, RayCast, SnapshotBus, SnapshotOptions};
pub use engine::{Mark, VoiceView};
pub use import::{Imported, import};
pub use mixer::Mixer;
pub use music::{At, LayerChoice, LayerOptions, LevelMusic, MusicEvent, Section, SectionChoice, SectionOptions};
pub use music::{SongOptions, StingerOptions, Transition};
pub use patches::{Case, PatchChoice, PatchOptions, ScopeOptions, Spread};
pub use report::{Reporter, loudness_meter};
pub use runtime::{Builder, EngineGuard, Live, Offline, Runtime};
pub use runtime::{RECORDING_VERSION, Recording};
pub use scenario::{Outcome, Scenarios, junit};
pub use script::{Data, EDIT_REFUSED, SAVE_VERSION, ScriptCounts, reference};
pub use voices::{Cone, PlayOptions, Rolloff, RolloffKind, VoiceChange};
pub use voices::{HdrOptions, HdrPreset, Param, Params, Rumble, Shake};
pub use world::WallOptions;
pub use world::{ActorFilter, ActorOptions, AmbientChoice, AmbientOptions, BoxOptions, PolygonOptions, ReverbChoice};
pub use world::{ReverbOptions, SphereOptions, TapOptions, ZoneOptions};
