//! Frames from anywhere in a sound, whatever its codec.

use super::{Codec, SoundInfo, blocks::Blocks, container::Container, fsb, module::Player};
use crate::base::{Result, bail, ensure};
use crate::vfs::Reader;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A lossy codec may give this many frames fewer than its header says. They are silent.
pub(super) const SHORTFALL: u64 = 2304;
/// A jump forward of less than this is decoded through, since a seek would decode as much.
pub(super) const PRE_ROLL: u64 = 8192;
/// Float files can hold anything. This keeps every later sum finite.
const LOUDEST: f32 = 1e9;

/// A codec's stream of packets.
pub(super) trait Packets: Send {
    /// Puts the next packet's interleaved frames in the empty `out`. Gives the frame after them, or None at the end.
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>>;
    /// Goes far enough before `frame` that decoding is exact from `frame` on.
    fn seek(&mut self, frame: u64) -> Result<()>;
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
}

impl Decoder {
    /// `reader` is the whole file.
    pub fn new(reader: Box<dyn Reader>, sound: &SoundInfo) -> Result<Self> {
        let packets = guarded(|| -> Result<Box<dyn Packets>> {
            Ok(match sound.codec {
                Codec::Container(_) => Box::new(Container::new(reader, sound)?),
                Codec::FsbMpeg | Codec::FsbVorbis { .. } => Box::new(fsb::Framed::new(reader, sound)?),
                Codec::Module(section) => Box::new(Player::new(reader, sound.bytes(), section)?),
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

    fn start(&self) -> u64 {
        self.end.saturating_sub((self.buffer.len() / self.channels) as u64)
    }

    fn fill(&mut self, at: u64) -> Result<()> {
        if !(self.end..self.end + PRE_ROLL).contains(&at) {
            self.packets.seek(at)?;
        }
        loop {
            self.buffer.clear();
            let Some(end) = self.packets.next(&mut self.buffer)? else {
                ensure!(self.frames - at <= SHORTFALL, "it is cut short at frame {at} of {}", self.frames);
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
        for sample in &mut self.buffer {
            *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-LOUDEST, LOUDEST) };
        }
        Ok(())
    }
}

/// A panic inside a decoding library fails that one sound.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| bail!("it is damaged in a way that broke its decoder"))
}
