//! Frames from anywhere in a sound, whatever its codec.

use super::{Codec, SoundInfo, blocks::Blocks, flac, fsb, mpeg, ogg, parts::PartPackets};
use crate::base::{Error, Result, bail, ensure};
use crate::vfs::ReadSeek;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A lossy codec may give this many frames fewer than its header says. They are silent.
const SHORTFALL: u64 = 2304;
/// A jump forward of less than this is decoded through, since a seek would decode as much.
const NEAR: u64 = 8192;
/// Float files can hold anything. A sample is wild if it is this many times full scale (24 dB), and as many times
/// the sound's usual peak. One such sample would hold the limiter down, and take the 16 bits of all the others.
const HEADROOM: f32 = 16.0;

/// Something wrong with a sound's samples, which shows only when they are decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleFlaw {
    /// The sound as a whole is far over full scale. It is played as it is.
    TooLoud,
    /// Some samples were not finite, or far louder than the rest. They are silent.
    Wild,
}

impl SampleFlaw {
    /// The warning about `sound`, without its file's name.
    pub fn warning(self, sound: &SoundInfo) -> Error {
        sound.blame(Error::new(match self {
            Self::TooLoud => "it is over 24 dB above full scale, and will push the rest of the mix down",
            Self::Wild => "some of its samples are not finite, or over 24 dB above full scale; they are silenced",
        }))
    }
}

/// A codec's stream of packets.
pub(super) trait Packets: Send {
    /// Puts the next packet's interleaved frames in the empty `out`. Gives the frame after them, or None at the end.
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>>;
    /// Goes far enough before `frame` that decoding is exact from `frame` on.
    fn seek(&mut self, frame: u64) -> Result<()>;
    /// The level that all but one in a hundred of the samples stay under, where that may be above full scale.
    fn usual_peak(&mut self) -> Result<f32> {
        Ok(1.0)
    }
    /// What decoders inside this one have found.
    fn flaw(&self) -> Option<SampleFlaw> {
        None
    }
}

/// Gives the frames of one sound, from any place in it.
pub struct Decoder {
    packets: Box<dyn Packets>,
    channels: usize,
    frames: u64,
    /// Past `frames` only for a module, which plays on.
    readable: u64,
    buffer: Vec<f32>,
    /// The frame after those in `buffer`.
    end: u64,
    /// The loudest sample that is let through. It is worked out when one first passes [`HEADROOM`].
    ceiling: Option<f32>,
    flaw: Option<SampleFlaw>,
}

impl Decoder {
    /// `reader` is the whole file.
    pub fn new(reader: Box<dyn ReadSeek>, sound: &SoundInfo) -> Result<Self> {
        let packets = guarded(|| -> Result<Box<dyn Packets>> {
            Ok(match &sound.codec {
                Codec::Ogg { has_true_stamps, .. } => Box::new(ogg::open(reader, sound, *has_true_stamps)?),
                Codec::Flac(info) => Box::new(flac::open(reader, sound, *info)?),
                Codec::Mpeg { .. } | Codec::FsbMpeg => Box::new(mpeg::open(reader, sound)?),
                Codec::FsbVorbis { setup_crc } => Box::new(fsb::open_vorbis(reader, sound, *setup_crc)?),
                Codec::Parts(parts) => Box::new(PartPackets::new(reader, sound, parts.clone())),
                #[cfg(feature = "tracker")]
                Codec::Module(section) => Box::new(super::module::Player::new(reader, sound.bytes(), *section)?),
                #[cfg(not(feature = "tracker"))]
                Codec::Module(_) => return Err(crate::base::Error::missing_feature("a tracker module", "tracker")),
                Codec::Unreadable(cause) => bail!("{cause}"),
                _ => Box::new(Blocks::new(reader, sound)?),
            })
        })?;
        Ok(Self {
            packets,
            channels: sound.channels,
            frames: sound.frames,
            readable: sound.readable_frames(),
            buffer: Vec::new(),
            end: 0,
            ceiling: None,
            flaw: None,
        })
    }

    /// Interleaved frames from `at`, which is on the sound's timeline: at least one, and `at_most` at most.
    pub fn read(&mut self, at: u64, at_most: u64) -> Result<&[f32]> {
        ensure!(at < self.readable, "there is no frame {at}: it has {}", self.readable);
        if !(self.start()..self.end).contains(&at) {
            guarded(|| self.fill(at))?;
        }
        let (skip, count) = ((at - self.start()) as usize, at_most.min(self.end.min(self.readable) - at) as usize);
        Ok(&self.buffer[skip * self.channels..][..count * self.channels])
    }

    /// Gives the whole sound, or one pass of a module, to `sink`, a run at a time.
    pub fn for_each(&mut self, mut sink: impl FnMut(&[f32]) -> Result<()>) -> Result<()> {
        let (mut at, channels) = (0, self.channels);
        while at < self.frames {
            let samples = self.read(at, self.frames - at)?;
            at += (samples.len() / channels) as u64;
            sink(samples)?;
        }
        Ok(())
    }

    /// The worst that has been found in the frames decoded so far.
    pub fn flaw(&self) -> Option<SampleFlaw> {
        self.packets.flaw().or(self.flaw)
    }

    fn start(&self) -> u64 {
        self.end.saturating_sub((self.buffer.len() / self.channels) as u64)
    }

    fn fill(&mut self, at: u64) -> Result<()> {
        if !(self.end..self.end + NEAR).contains(&at) {
            self.packets.seek(at)?;
        }
        loop {
            self.buffer.clear();
            let Some(end) = self.packets.next(&mut self.buffer)? else {
                ensure!(
                    self.frames - at <= SHORTFALL,
                    "it is damaged or cut short: it ends at frame {at} of {}",
                    self.frames
                );
                self.buffer.resize((self.frames - at) as usize * self.channels, 0.0);
                self.end = self.frames;
                return Ok(());
            };
            self.end = end;
            if end > at {
                break;
            }
        }
        ensure!(self.start() <= at, "it is damaged: frames {at} to {} are missing", self.start());
        // As integers, magnitudes keep their order and NaN is the greatest. That maximum vectorises.
        if self.buffer.iter().fold(0, |peak, sample| peak.max(sample.abs().to_bits())) > HEADROOM.to_bits() {
            self.silence_wild_samples()?;
        }
        Ok(())
    }

    fn silence_wild_samples(&mut self) -> Result<()> {
        let ceiling = match self.ceiling {
            Some(ceiling) => ceiling,
            None => *self.ceiling.insert(HEADROOM * self.packets.usual_peak()?.max(1.0)),
        };
        self.flaw.get_or_insert(SampleFlaw::TooLoud);
        for sample in self.buffer.iter_mut().filter(|sample| sample.is_nan() || sample.abs() > ceiling) {
            *sample = 0.0;
            self.flaw = Some(SampleFlaw::Wild);
        }
        Ok(())
    }
}

/// A panic inside a decoding library fails that one sound.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| bail!("it is damaged in a way that broke its decoder"))
}
