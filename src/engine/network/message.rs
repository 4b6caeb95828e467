//! What a server tells a client in network play.

use crate::base::Vector;
use crate::music::Cue;
use crate::voices::{HdrOptions, PlayOptions, VoiceChange};
use crate::world::{BusOptions, ReverbChoice};
use serde::{Deserialize, Serialize};

/// One change in what a remote player hears. Send these in order, in any format that describes itself, such as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// The player's ears have moved or turned.
    Listener {
        /// Where they are.
        position: Vector,
        /// World units a second.
        velocity: Vector,
        /// The way that they face.
        forward: Vector,
        /// The way that is up.
        up: Vector,
    },
    /// A bus is made or changed.
    Bus {
        /// The bus's name.
        name: String,
        /// All of its options.
        options: BusOptions,
    },
    /// The HDR window's options have changed.
    Hdr(HdrOptions),
    /// An object that clients have a copy of comes, changes or goes: a wall, a snapshot or a duck.
    Object {
        /// What kind of object it is.
        kind: String,
        /// The server's number for it.
        id: u64,
        /// None when it goes.
        options: Option<serde_json::Value>,
    },
    /// The reverb at the listener has changed.
    Reverb(Option<ReverbChoice>),
    /// A sound starts.
    Play {
        /// The server's number for the voice.
        voice: u64,
        /// Its file, sample or patch.
        sound: String,
        /// How to play it.
        options: Box<PlayOptions>,
    },
    /// A voice line, which the client plays in its own language.
    Say {
        /// The server's number for the voice.
        voice: u64,
        /// Its path under `localization/LANGUAGE/`.
        line: String,
        /// How to play it.
        options: Box<PlayOptions>,
    },
    /// A voice's volume, pitch, place or parameters have changed.
    Change {
        /// The server's number for the voice.
        voice: u64,
        /// The new values.
        change: VoiceChange,
    },
    /// A voice is held, or goes on.
    Pause {
        /// The server's number for the voice.
        voice: u64,
        /// Whether it is now held.
        paused: bool,
    },
    /// A voice stops.
    Stop {
        /// The server's number for the voice.
        voice: u64,
    },
    /// A change of song, a stinger or a layer.
    Music(MusicCue),
}

/// What [`Message::Music`] carries. Only Hark reads what is inside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MusicCue(pub(super) Cue);
