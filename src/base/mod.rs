//! What every layer shares: time, checked values, names, errors, settings, sample data and the trace.
//! Imports nothing from the rest of Hark.

mod atomic_file;
mod charge;
mod envelope;
mod error;
mod ids;
mod layout;
mod names;
mod options;
mod outcome;
mod parallel;
mod sample;
mod section;
mod settings;
mod stored_format;
mod text;
mod time;
mod timeline;
mod trace;
mod units;

pub use atomic_file::AtomicFile;
pub use charge::{Charge, Ledger};
pub use envelope::Envelope;
pub use error::{Error, ErrorKind, Place, Result};
pub(crate) use error::{bail, ensure};
pub use ids::{ActorId, AssetId, MixId, StreamId, TaskId, VoiceId, VolumeId, WallId, ZoneId};
pub use layout::{Layout, Speaker};
pub(crate) use names::words;
pub use names::{AssetPath, Word, did_you_mean, fold, nearest, suggest};
pub(crate) use options::options;
pub use options::{Classes, Field, FromValue, OptionTable, check_range, required};
pub use outcome::{CacheState, Group, Reason, Status};
pub use parallel::{STACK, in_parallel};
pub use sample::{ImaLayout, MAX_CHANNELS, Piece, Quantiser, Sample, SampleData};
pub use section::Section;
pub use settings::{DiskModel, Setting, SettingValue, Settings};
pub use stored_format::StoredFormat;
pub use text::{byte_size, column_width, decode_text, line_at, lua_string, printable};
pub use time::{Frame, RATE, TICK, TICK_FRAMES, to_seconds};
pub use timeline::{Cursor, LoopRange, Step, Timeline};
pub use trace::{Event, Record, Trace, console};
pub use units::{Distance, Gain, Number, Pitch, Seconds, Slot, Vector, decibels, gain_of};

pub type Map<K, V> = foldhash::HashMap<K, V>;
pub(crate) use trace::ConsoleText;
