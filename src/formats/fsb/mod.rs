//! FMOD sound banks. Versions 3, 4 and 5 are read, also from inside a Studio bank, and version 5 is written.

pub(super) mod fadpcm;
mod studio;
mod v3_v4;
mod v5;
mod vorbis;
mod vorbis_setups;
mod writer;

pub(super) use studio::read_studio;
pub(super) use vorbis::open_vorbis;
pub use writer::{BankCodec, BankWriter};

use super::{Codec, SoundInfo, blocks::Geometry};
use crate::base::{ImaLayout, LoopRange, Result, bail, ensure};
use crate::vfs::ReadSeek;

const MAX_SAMPLES: u32 = 1 << 20;
const MAX_HEADER_BYTES: u64 = 64 << 20;

/// `version` is the digit after `FSB`.
pub(super) fn read(reader: &mut dyn ReadSeek, length: u64, version: u8) -> Result<Vec<SoundInfo>> {
    let sounds = match version {
        b'3' | b'4' => v3_v4::read(reader, length, version == b'4')?,
        b'5' => v5::read(reader, 0..length)?,
        _ => bail!("it is an FSB{} bank; Hark reads FSB3, FSB4 and FSB5", version.escape_ascii()),
    };
    Ok(set_aside_unreadable(sounds, length))
}

/// A sample that cannot be read keeps its name and its number, and fails alone.
fn set_aside_unreadable(mut sounds: Vec<SoundInfo>, length: u64) -> Vec<SoundInfo> {
    for (index, sound) in sounds.iter_mut().enumerate() {
        if let Err(error) = check(sound, length) {
            let error = if sound.name.is_empty() { error.about(format_args!("sample {index}")) } else { error };
            *sound = SoundInfo { name: std::mem::take(&mut sound.name), ..SoundInfo::unreadable(&error) };
        }
    }
    sounds
}

fn check(sound: &mut SoundInfo, length: u64) -> Result<()> {
    if let Codec::Unreadable(cause) = &sound.codec {
        bail!("{cause}");
    }
    sound.check()?;
    ensure!(sound.data.start <= sound.data.end, "its data starts after the next sample's");
    ensure!(sound.data.end <= length, "the bank is cut short: its data ends at byte {} of {length}", sound.data.end);
    match sound.codec {
        Codec::FsbMpeg => ensure!(sound.channels <= 2, "Hark reads MPEG samples of one or two channels only"),
        Codec::FsbVorbis { setup_crc } => vorbis_setups::check(setup_crc)?,
        _ => sound.frames = sound.frames.min(Geometry::of(sound)?.frames_in(sound.bytes())),
    }
    sound.loop_range = sound.loop_range.and_then(|range| LoopRange::within(range.start, range.end, sound.frames));
    Ok(())
}

/// Reads the table of `count` sample headers, once its size is known to be sane.
fn read_table(reader: &mut dyn ReadSeek, length: u64, count: u32, bytes: u64) -> Result<Vec<u8>> {
    ensure!(bytes <= length, "the bank is cut short inside its header");
    ensure!(bytes <= MAX_HEADER_BYTES, "its header has {bytes} bytes, over the limit of {MAX_HEADER_BYTES}");
    ensure!(count <= MAX_SAMPLES, "it has {count} samples, over the limit of {MAX_SAMPLES}");
    let mut table = vec![0; bytes as usize];
    reader.read_exact(&mut table)?;
    Ok(table)
}

fn ima(channels: usize) -> Codec {
    Codec::FsbIma(if channels > 2 { ImaLayout::HalfWords } else { ImaLayout::Words })
}

/// A bank gives a loop's last frame.
fn inclusive_loop(start: u32, last: u32) -> Option<LoopRange> {
    (last > 0).then(|| LoopRange { start: start.into(), end: u64::from(last) + 1 })
}

fn unsupported(codec: &str) -> Codec {
    let advice = "build the bank as PCM, IMA, FADPCM, MPEG or Vorbis";
    Codec::Unreadable(format!("its codec is {codec}, which Hark does not read; {advice}").into())
}
