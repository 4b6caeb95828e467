//! What a sound file holds, from its headers alone.

use super::{Bank, MODULE_EXTENSIONS, SOUND_EXTENSIONS, Section, container, decoder::guarded, fsb, module, wav};
use crate::base::{
    ImaLayout, LoopRange, MAX_CHANNELS, Map, Result, Timeline, bail, byte_size, ensure, fold, suggest, words,
};
use crate::vfs::{Reader, Stamp};
use std::io::{Read, Seek};
use std::ops::{Range, RangeInclusive};

const RATES: RangeInclusive<u32> = 100..=384_000;
/// About a day at 48 kHz.
const MAX_FRAMES: u64 = u32::MAX as u64;
const MAX_FILE_BYTES: u64 = 16 << 30;

words! {
    /// The format of a sound file.
    FileKind as "kind" {
        /// RIFF, RIFX or RF64.
        Wav = "wav",
        /// Ogg Vorbis.
        Ogg = "ogg",
        /// FLAC.
        Flac = "flac",
        /// MPEG Layer I, II or III.
        Mpeg = "mpeg",
        /// An FMOD bank.
        Fsb = "fsb",
        /// A tracker module, bare or in an Unreal package.
        Module = "module",
    }
}

/// How a sound's bytes become frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// Integer PCM.
    Int {
        /// The size of a sample, from 1 to 4.
        bytes: u8,
        /// The high byte comes first.
        big_endian: bool,
        /// Silence is half way up the range.
        unsigned: bool,
    },
    /// Floating-point PCM.
    Float {
        /// The size of a sample, 4 or 8.
        bytes: u8,
        /// The high byte comes first.
        big_endian: bool,
    },
    /// G.711 mu-law.
    MuLaw,
    /// G.711 A-law.
    ALaw,
    /// Microsoft ADPCM.
    MsAdpcm {
        /// The size of a block of all channels.
        block_bytes: u16,
    },
    /// A WAV file's IMA ADPCM.
    WavIma {
        /// The size of a block of all channels.
        block_bytes: u16,
    },
    /// A bank's IMA ADPCM, in blocks of 64 frames.
    FsbIma(ImaLayout),
    /// A bank's MPEG frames.
    FsbMpeg,
    /// A bank's Vorbis packets.
    FsbVorbis {
        /// Names the setup header that the bank leaves out.
        setup_crc: u32,
    },
    /// The whole file, which symphonia reads. It holds the codec's name.
    Container(&'static str),
    /// The whole file, played from one of its orders.
    Module(Section),
}

impl Codec {
    /// Its short name, such as `pcm16` or `vorbis`.
    pub fn name(self) -> String {
        match self {
            Self::Int { bytes, .. } => format!("pcm{}", 8 * bytes),
            Self::Float { bytes, .. } => format!("float{}", 8 * bytes),
            Self::MuLaw => "mulaw".into(),
            Self::ALaw => "alaw".into(),
            Self::MsAdpcm { .. } => "msadpcm".into(),
            Self::WavIma { .. } | Self::FsbIma(_) => "ima".into(),
            Self::FsbMpeg => "mpeg".into(),
            Self::FsbVorbis { .. } => "vorbis".into(),
            Self::Container(name) => name.into(),
            Self::Module(section) => section.format.into(),
        }
    }
}

/// A file's sound, a bank's sample or a module's section.
#[derive(Clone, Debug)]
pub struct SoundInfo {
    /// Empty outside a bank, and in a bank without names.
    pub name: String,
    /// How it is coded.
    pub codec: Codec,
    /// Frames a second.
    pub rate: u32,
    /// From 1 to 8.
    pub channels: usize,
    /// For a module, one pass: until the song ends or would repeat.
    pub frames: u64,
    /// The file's loop points.
    pub loop_range: Option<LoopRange>,
    /// Where its bytes lie in the file.
    pub data: Range<u64>,
    /// In the order of their frames.
    pub markers: Vec<Marker>,
    /// Beats a minute at the start of a module's section, at four rows a beat.
    pub tempo: Option<f64>,
}

/// A WAV file's cue point.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Marker {
    /// Where it is in the sound.
    pub frame: u64,
    /// Its label, or else its number.
    pub name: String,
}

impl SoundInfo {
    /// A sound of this form, with no name, frames or marks yet.
    pub(super) fn plain(codec: Codec, rate: u32, channels: usize) -> Self {
        let (name, markers) = (String::new(), Vec::new());
        Self { name, codec, rate, channels, frames: 0, loop_range: None, data: 0..0, markers, tempo: None }
    }

    /// A sound that loops uses the file's loop points, or else the whole file. A module makes its own jumps, so
    /// its timeline runs straight on.
    pub(crate) fn timeline(&self, looping: bool) -> Timeline {
        let frames = if looping { self.readable_frames() } else { self.frames };
        let looped = self.loop_range.or(LoopRange::within(0, frames, frames)).filter(|_| looping);
        Timeline { frames, looped }
    }

    /// How far a decoder can read.
    pub(super) fn readable_frames(&self) -> u64 {
        if matches!(self.codec, Codec::Module(_)) { module::ENDLESS } else { self.frames }
    }

    /// What it takes in the file.
    pub fn bytes(&self) -> u64 {
        self.data.end - self.data.start
    }

    pub(super) fn check(&self) -> Result<()> {
        check_form(self.rate, self.channels)?;
        ensure!(self.frames <= MAX_FRAMES, "it has {} frames, over the limit of {MAX_FRAMES}", self.frames);
        Ok(())
    }
}

/// Refuses a rate or a count of channels that Hark does not play.
pub(super) fn check_form(rate: u32, channels: usize) -> Result<()> {
    ensure!(RATES.contains(&rate), "its rate is {rate} Hz, outside {} to {}", RATES.start(), RATES.end());
    ensure!((1..=MAX_CHANNELS).contains(&channels), "it has {channels} channels, outside 1 to {MAX_CHANNELS}");
    Ok(())
}

/// Refuses a loop that a writer could not store as its first and last frames.
pub(super) fn check_loop(looped: Option<LoopRange>, frames: u64) -> Result<()> {
    if let Some(LoopRange { start, end }) = looped {
        ensure!(start < end && end <= frames, "its loop, {start}..{end}, is empty or past its end");
    }
    Ok(())
}

/// What a sound file holds.
#[derive(Debug)]
pub struct Catalog {
    /// Its format.
    pub kind: FileKind,
    /// A bank's version.
    pub version: Option<u8>,
    /// Its one sound, a bank's samples or a module's sections.
    pub sounds: Vec<SoundInfo>,
    /// The file's length.
    pub bytes: u64,
    /// What its sounds take in memory.
    pub held_bytes: u64,
    /// A flaw that did not stop the reading.
    pub warning: Option<String>,
    /// The version of the file that this is true of.
    pub(crate) stamp: Option<Stamp>,
    by_name: Map<Box<str>, usize>,
}

impl Catalog {
    /// Tells the format from the file's first bytes, whatever its name.
    pub fn read(reader: Box<dyn Reader>, bytes: u64) -> Result<Self> {
        ensure!(bytes > 0, "the file is empty");
        ensure!(bytes <= MAX_FILE_BYTES, "it is larger than the limit of {}", byte_size(MAX_FILE_BYTES));
        guarded(|| Self::parse(reader, bytes))
    }

    fn parse(mut reader: Box<dyn Reader>, bytes: u64) -> Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(module::HEAD_BYTES).read_to_end(&mut head)?;
        reader.rewind()?;
        let (mut version, mut warning) = (None, None);
        let (kind, sounds) = match head[..head.len().min(4)] {
            [b'F', b'S', b'B', digit] => {
                version = Some(digit.wrapping_sub(b'0'));
                (FileKind::Fsb, fsb::read(&mut reader, bytes, digit)?)
            }
            [b'R', b'I', b'F', b'F' | b'X'] | [b'R', b'F', b'6', b'4'] => {
                (FileKind::Wav, vec![wav::read(&mut reader, bytes, &mut warning)?])
            }
            // A module may start with an empty title, which would pass for the padding before an MPEG frame.
            _ if module::recognises(&head, bytes) => (FileKind::Module, module::read(&mut reader, bytes)?),
            [b'O', b'g', b'g', b'S'] | [b'f', b'L', b'a', b'C'] | [b'I', b'D', b'3', _] | [0xFF | 0, _, _, _] => {
                container::read(reader, bytes).map(|(kind, sound)| (kind, vec![sound]))?
            }
            _ => bail!(
                "it is not a sound file that Hark reads ({})",
                [SOUND_EXTENSIONS, MODULE_EXTENSIONS].concat().join(", ")
            ),
        };
        sounds.iter().try_for_each(SoundInfo::check)?;

        // Old banks keep the source file's ending in a name. A whole name wins over one without its ending.
        let named = || sounds.iter().enumerate().rev().filter(|(_, sound)| !sound.name.is_empty());
        let stems = named().filter_map(|(index, sound)| Some((sound.name.rsplit_once('.')?.0, index)));
        let names = stems.chain(named().map(|(index, sound)| (&*sound.name, index)));
        let by_name = names.map(|(name, index)| (fold(name).into(), index)).collect();
        let mut catalog = Self { kind, version, sounds, bytes, held_bytes: 0, warning, stamp: None, by_name };
        catalog.held_bytes = Bank::bytes(&catalog);
        Ok(catalog)
    }

    /// Whether a file that nobody has cached is better streamed than loaded.
    pub(crate) fn is_streamed(&self, limit: u64) -> bool {
        self.kind == FileKind::Module || self.held_bytes > limit
    }

    /// The index of the sound that the folded `selector` names: by name, or by number from 0. A module's sounds are its
    /// orders, and it starts at the first unless told otherwise.
    pub fn find(&self, selector: Option<&str>) -> Result<usize> {
        let names = || self.sounds.iter().map(|sound| &*sound.name).filter(|name| !name.is_empty());
        let count = self.sounds.len();
        if self.kind == FileKind::Module {
            let (selector, last) = (selector.unwrap_or("0"), count - 1);
            let Some(order) = selector.parse().ok().filter(|&order| order < count) else {
                bail!("there is no section '{selector}': the module has {count}, numbered 0 to {last}")
            };
            return Ok(order);
        }
        let Some(selector) = selector else {
            ensure!(count == 1, "the bank has {count} samples; add '#{}' to play one", names().next().unwrap_or("0"));
            return Ok(0);
        };
        match self.by_name.get(selector).copied().or(selector.parse().ok().filter(|&index| index < count)) {
            Some(index) => Ok(index),
            None if selector.parse::<usize>().is_ok() => {
                bail!("there is no sample {selector}: it has {count}, numbered from 0")
            }
            None => bail!("there is no sample '{selector}' among its {count}{}", suggest(selector, names())),
        }
    }
}
