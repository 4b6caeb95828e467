//! Tracker modules: MOD, STM, S3M, XM and IT, bare or inside an Unreal package. Imports `base` and `vfs`.
//!
//! `read` turns every format into one [`song::Song`]. The [`sequencer`] steps through its rows, which is all that
//! [`sections`] needs to measure it, and `play` adds the channels and voices that make it sound.

mod command;
mod package;
#[cfg(feature = "tracker")]
mod play;
mod read;
#[cfg(feature = "tracker")]
mod sections;
#[cfg(feature = "tracker")]
mod sequencer;
mod song;

pub use package::{EmbeddedFile, Package};
#[cfg(feature = "tracker")]
pub(super) use play::Player;
pub(super) use read::{HEAD_BYTES, recognises};

use super::{Codec, SoundInfo};
use crate::base::{RATE, Result};
use crate::vfs::ReadSeek;

/// Where the timeline of a looping module ends: after three thousand years, and exact as a float.
pub(super) const ENDLESS: u64 = 1 << 52;

/// What it takes to play a module from one of its orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleSection {
    /// Such as "it".
    pub format: &'static str,
    /// The order that it starts at.
    pub order: u8,
    /// The order from which playing first comes to this one. The rows between set its tempo, volumes and pans.
    lead: u8,
    /// The most that its decoder holds: the song, the voices, and the file while it is parsed.
    pub(crate) decoder_bytes: u32,
}

impl ModuleSection {
    /// Whether no earlier order leads to it, so that it starts one of the module's separate songs.
    pub fn starts_a_song(&self) -> bool {
        self.lead == self.order
    }
}

#[cfg(not(feature = "tracker"))]
pub(super) fn read(_: &mut dyn ReadSeek, _: u64) -> Result<Vec<SoundInfo>> {
    Err(crate::base::Error::missing_feature("a tracker module", "tracker"))
}

/// One sound for each order.
#[cfg(feature = "tracker")]
pub(super) fn read(reader: &mut dyn ReadSeek, bytes: u64) -> Result<Vec<SoundInfo>> {
    let song = read::song(reader, bytes)?;
    let decoder_bytes = (song.bytes + play::BYTES + bytes as usize) as u32;
    let sounds = sections::measure(&song)?.into_iter().zip(0..=u8::MAX).map(|(pass, order)| {
        let section = ModuleSection { format: song.format.name(), order, lead: pass.lead as u8, decoder_bytes };
        let plain = SoundInfo::plain(Codec::Module(section), RATE, 2);
        SoundInfo { frames: pass.frames, data: 0..bytes, tempo: Some(pass.tempo), ..plain }
    });
    Ok(sounds.collect())
}
