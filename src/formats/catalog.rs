//! What a sound file holds, from its headers alone.

use super::recognise::{self, Listing};
use super::{Bank, Codec, decoder::guarded, module, scanner::Scanner};
use crate::base::{
    Error, LoopRange, MAX_CHANNELS, Map, RATE, Result, Timeline, bail, byte_size, ensure, fold, suggest, words,
};
use crate::vfs::{ReadSeek, Stamp};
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
        /// AIFF or AIFF-C.
        Aiff = "aiff",
        /// Vorbis, Opus or FLAC in an Ogg file.
        Ogg = "ogg",
        /// FLAC.
        Flac = "flac",
        /// MPEG Layer I, II or III.
        Mpeg = "mpeg",
        /// An FMOD bank.
        Fsb = "fsb",
        /// An FMOD Studio bank. Its samples are read, and its events are not.
        Studio = "bank",
        /// An Unreal package of sounds.
        Package = "uax",
        /// A tracker module, bare or in an Unreal package.
        Module = "module",
    }
}

impl FileKind {
    /// Whether it holds any number of named samples.
    pub fn is_bank(self) -> bool {
        matches!(self, Self::Fsb | Self::Studio | Self::Package)
    }
}

/// A file's sound, a bank's sample or a module's section.
#[derive(Clone, Debug, PartialEq)]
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

/// A WAV file's cue point, or an AIFF file's marker.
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

    /// Stands in a bank for a sample that cannot be read, so that the others keep their numbers.
    pub(super) fn unreadable(cause: &Error) -> Self {
        Self::plain(Codec::Unreadable(cause.message.as_str().into()), RATE, 1)
    }

    /// Why it cannot be read, if its bank's headers show that it cannot.
    pub fn fault(&self) -> Option<Error> {
        let Codec::Unreadable(cause) = &self.codec else { return None };
        Some(self.blame(Error::new(cause)))
    }

    /// Puts a sample's name in an error that is about it.
    pub(crate) fn blame(&self, error: Error) -> Error {
        if self.name.is_empty() { error } else { error.about(format_args!("sample '{}'", self.name)) }
    }

    /// The sound as its file has it: without the silent channels that make a standard layout of its speakers.
    pub fn as_stored(&self) -> &Self {
        match &self.codec {
            Codec::Parts(parts) if parts.len() == 1 => &parts[0].sound,
            _ => self,
        }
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
    pub fn read(reader: Box<dyn ReadSeek>, bytes: u64) -> Result<Self> {
        ensure!(bytes > 0, "the file is empty");
        ensure!(bytes <= MAX_FILE_BYTES, "it is larger than the limit of {}", byte_size(MAX_FILE_BYTES));
        guarded(|| Self::parse(reader, bytes))
    }

    fn parse(reader: Box<dyn ReadSeek>, bytes: u64) -> Result<Self> {
        let Listing { kind, version, sounds, aliases, warning } = recognise::read(&mut Scanner::new(reader), bytes)?;
        sounds.iter().try_for_each(SoundInfo::check)?;
        if let Some(first @ SoundInfo { codec: Codec::Unreadable(cause), .. }) = sounds.first()
            && sounds.iter().all(|sound| matches!(sound.codec, Codec::Unreadable(_)))
        {
            let is_shared = sounds.iter().all(|sound| sound.codec == first.codec);
            return Err(if is_shared { Error::new(cause) } else { first.blame(Error::new(cause)) });
        }

        // The last entry for a name counts: a sound's own name wins over an alias, and the first sound over later ones.
        let named = sounds.iter().enumerate().filter(|(_, sound)| !sound.name.is_empty());
        let names = named.map(|(index, sound)| (&sound.name, index));
        let names = names.chain(aliases.iter().map(|(alias, index)| (alias, *index)));
        let by_name = names.rev().map(|(name, index)| (fold(name).into(), index)).collect();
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
        let events = if self.kind == FileKind::Studio { "; Hark reads a bank's samples, not its events" } else { "" };
        ensure!(count > 0, "the bank has no samples{events}");
        let Some(selector) = selector else {
            ensure!(count == 1, "the bank has {count} samples; add '#{}' to play one", names().next().unwrap_or("0"));
            return Ok(0);
        };
        match self.by_name.get(selector).copied().or(selector.parse().ok().filter(|&index| index < count)) {
            Some(index) => Ok(index),
            None if selector.parse::<usize>().is_ok() => {
                bail!("there is no sample {selector}: it has {count}, numbered from 0")
            }
            None => bail!("there is no sample '{selector}' among its {count}{events}{}", suggest(selector, names())),
        }
    }
}
