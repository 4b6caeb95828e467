//! Writing WAV files.

use super::catalog::{check_form, check_loop};
use super::speakers::standard_mask;
use crate::base::{AtomicFile, LoopRange, Result, ensure, words};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

words! {
    /// The size of a written sample. 32 is floating point.
    Bits as "sample size" {
        /// 16-bit integers.
        Int16 = "16",
        /// 24-bit integers.
        Int24 = "24",
        /// 32-bit floats.
        Float32 = "32",
    }
}

impl Bits {
    fn bytes(self) -> u32 {
        self as u32 + 2
    }
}

/// Writes a `smpl` chunk for a loop. Mono and stereo get the plain form of the header, which every reader takes, and
/// more channels get the extensible form, which names their speakers.
pub struct WavWriter {
    file: AtomicFile,
    name: String,
    rate: u32,
    channels: u32,
    bits: Bits,
    written: u64,
    encoded: Vec<u8>,
}

impl WavWriter {
    /// The most sound that a WAV file's 32-bit sizes allow, in bytes.
    const MAX_BYTES: u64 = u32::MAX as u64 - 256;

    /// Starts a file, which takes its name only when it is finished.
    pub fn create(path: &Path, rate: u32, channels: usize, bits: Bits) -> Result<Self> {
        check_form(rate, channels).map_err(|error| error.in_file(path.display()))?;
        let (file, name) = (AtomicFile::create(path)?, path.display().to_string());
        let mut writer = Self { file, name, rate, channels: channels as u32, bits, written: 0, encoded: Vec::new() };
        writer.write_header(0).map_err(|error| writer.file.failure(error))?;
        Ok(writer)
    }

    /// Refuses a length that cannot fit.
    pub fn check_room(&self, frames: u64) -> Result<()> {
        let fits = frames.saturating_mul((self.channels * self.bits.bytes()).into()) <= Self::MAX_BYTES - self.written;
        ensure!(fits, "{}: a WAV file holds 4 GiB at most", self.name);
        Ok(())
    }

    /// Takes whole interleaved frames.
    pub fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.check_room(samples.len() as u64 / u64::from(self.channels))?;
        let integer = |sample: f32, full: f32| ((sample * full).round().clamp(-full, full - 1.0) as i32).to_le_bytes();
        self.encoded.clear();
        for &sample in samples {
            match self.bits {
                Bits::Int16 => self.encoded.extend(&integer(sample, 32_768.0)[..2]),
                Bits::Int24 => self.encoded.extend(&integer(sample, 8_388_608.0)[..3]),
                Bits::Float32 => self.encoded.extend(sample.to_le_bytes()),
            }
        }
        self.written += self.encoded.len() as u64;
        self.file.write_all(&self.encoded).map_err(|error| self.file.failure(error))
    }

    /// Completes the file, with these loop points.
    pub fn finish(mut self, looped: Option<LoopRange>) -> Result<()> {
        // An end past the file's is a common way to say its end, so only the chunk's 32 bits limit it.
        check_loop(looped, u32::MAX.into()).map_err(|error| error.in_file(&self.name))?;
        let mut tail = vec![0; self.written as usize % 2];
        if let Some(LoopRange { start, end }) = looped {
            // Maker, product, nanoseconds a frame, MIDI note and its fraction, two SMPTE fields, one loop, no extra.
            let sampler = [0, 0, 1_000_000_000 / self.rate, 60, 0, 0, 0, 1, 0];
            let forward_loop = [0, 0, start as u32, end as u32 - 1, 0, 0];
            tail.extend(chunk(b"smpl", &[&sampler[..], &forward_loop].concat()));
        }
        let written = self.file.write_all(&tail).and_then(|()| self.write_header(tail.len() as u32));
        written.map_err(|error| self.file.failure(error))?;
        self.file.commit()
    }

    fn write_header(&mut self, tail: u32) -> std::io::Result<()> {
        let (frame_bytes, size) = (self.channels * self.bits.bytes(), self.written as u32);
        let tag = if self.bits == Bits::Float32 { 3 } else { 1 };
        let sizes = frame_bytes | (8 * self.bits.bytes()) << 16;
        let plain = |tag: u32| [tag | self.channels << 16, self.rate, self.rate * frame_bytes, sizes];
        let mut chunks = if self.channels <= 2 {
            chunk(b"fmt ", &plain(tag))
        } else {
            // The size of the extension and the bits in use, the speakers, and a GUID that starts with the real tag.
            let extension = [22 | (8 * self.bits.bytes()) << 16, standard_mask(self.channels as usize)];
            let guid = [tag, 0x0010_0000, 0xAA00_0080, 0x719B_3800];
            chunk(b"fmt ", &[&plain(0xFFFE)[..], &extension, &guid].concat())
        };
        chunks.extend(b"data".iter().chain(&size.to_le_bytes()));
        let riff_size = 4 + chunks.len() as u32 + size + tail;
        self.file.seek(SeekFrom::Start(0))?;
        self.file.write_all(&[b"RIFF", &riff_size.to_le_bytes(), b"WAVE", &chunks[..]].concat())
    }
}

fn chunk(id: &[u8; 4], words: &[u32]) -> Vec<u8> {
    let words = [4 * words.len() as u32].into_iter().chain(words.iter().copied());
    id.iter().copied().chain(words.flat_map(u32::to_le_bytes)).collect()
}
