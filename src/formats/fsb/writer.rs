//! Writing FSB5 banks.

use super::v5::*;
use crate::base::{AtomicFile, LoopRange, Result, ensure, fold, words};
use crate::dsp::ima::{FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES, ImaChannel};
use crate::formats::catalog::{check_form, check_loop};
use crate::formats::{Codec, SoundInfo};
use foldhash::HashSet;
use std::io::Write;
use std::path::Path;

words! {
    /// How a written bank holds its samples.
    BankCodec as "codec" {
        /// 16-bit samples.
        Pcm = "pcm",
        /// IMA ADPCM, 28% of that size.
        Ima = "ima",
    }
}

impl BankCodec {
    /// What `sound` takes in a bank.
    pub fn bytes(self, sound: &SoundInfo) -> u64 {
        let channel = match self {
            Self::Pcm => 2 * sound.frames,
            Self::Ima => sound.frames.div_ceil(FSB_BLOCK_FRAMES as u64) * FSB_BLOCK_BYTES as u64,
        };
        (channel * sound.channels as u64).next_multiple_of(ALIGNMENT)
    }
}

/// Builds an FSB5 bank in memory.
pub struct BankWriter {
    codec: BankCodec,
    names: Vec<String>,
    folded_names: HashSet<String>,
    table: Vec<u8>,
    data: Vec<u8>,
}

impl BankWriter {
    /// A bank with no samples yet.
    pub fn new(codec: BankCodec) -> Self {
        Self { codec, names: Vec::new(), folded_names: HashSet::default(), table: Vec::new(), data: Vec::new() }
    }

    /// Adds `sound` under its name. `samples` are its interleaved frames. An error leaves the bank as it was.
    pub fn add(&mut self, sound: &SoundInfo, samples: &[i16]) -> Result<()> {
        let SoundInfo { name, rate, channels, frames, .. } = sound;
        check_form(*rate, *channels)?;
        ensure!(name.len() <= MAX_NAME, "a sample's name has {MAX_NAME} bytes at most");
        ensure!((1..1 << 30).contains(frames), "a sample has at least one frame, and fewer than 2^30");
        check_loop(sound.loop_range, *frames)?;
        let (expected, given) = (frames * *channels as u64, samples.len() as u64);
        ensure!(given == expected, "its frames hold {expected} samples, but {given} were given");
        ensure!(self.data.len() as u64 + self.codec.bytes(sound) <= u32::MAX.into(), "a bank holds 4 GiB at most");
        ensure!(self.folded_names.insert(fold(name).into()), "the bank already has a sample called '{name}'");
        self.names.push(name.clone());

        let rate_index = RATES.iter().position(|known| known == rate);
        let channels_index = CHANNELS.iter().position(|known| known == channels);
        let points = |LoopRange { start, end }| [start as u32, end as u32 - 1].map(u32::to_le_bytes).concat();
        let chunks = [
            channels_index.is_none().then(|| (CHUNK_CHANNELS, vec![*channels as u8])),
            rate_index.is_none().then(|| (CHUNK_RATE, rate.to_le_bytes().to_vec())),
            sound.loop_range.map(|range| (CHUNK_LOOP, points(range))),
        ];
        let chunks: Vec<_> = chunks.into_iter().flatten().collect();
        let format = rate_index.unwrap_or(0) << 1 | channels_index.unwrap_or(0) << 5 | usize::from(!chunks.is_empty());
        self.table.extend((format as u64 | (self.data.len() as u64 / ALIGNMENT) << 7 | frames << 34).to_le_bytes());
        for (index, (kind, body)) in chunks.iter().enumerate() {
            self.table
                .extend((u32::from(index + 1 < chunks.len()) | (body.len() as u32) << 1 | kind << 25).to_le_bytes());
            self.table.extend(body);
        }

        match (self.codec, super::ima(*channels)) {
            (BankCodec::Ima, Codec::FsbIma(layout)) => {
                for frames in samples.chunks(FSB_BLOCK_FRAMES * channels) {
                    let start = self.data.len();
                    self.data.resize(start + FSB_BLOCK_BYTES * channels, 0);
                    for channel in 0..*channels {
                        let plane: Vec<_> = frames.iter().skip(channel).step_by(*channels).copied().collect();
                        ImaChannel { layout, channel, channels: *channels }.encode(&plane, &mut self.data[start..]);
                    }
                }
            }
            _ => self.data.extend(samples.iter().flat_map(|sample| sample.to_le_bytes())),
        }
        self.data.resize(self.data.len().next_multiple_of(ALIGNMENT as usize), 0);
        Ok(())
    }

    /// Writes the bank and gives its size.
    pub fn save(self, path: &Path) -> Result<u64> {
        let (mut names, mut text) = (Vec::new(), Vec::new());
        for name in &self.names {
            names.extend(((4 * self.names.len() + text.len()) as u32).to_le_bytes());
            text.extend(name.bytes().chain([0]));
        }
        names.extend(text);
        let before_names = HEADER_BYTES + self.table.len();
        names.resize((before_names + names.len()).next_multiple_of(ALIGNMENT as usize) - before_names, 0);

        let codec = if self.codec == BankCodec::Ima { CODEC_IMA } else { CODEC_PCM16 };
        let sizes = [self.names.len(), self.table.len(), names.len(), self.data.len()].map(|size| size as u32);
        let revision = 1;
        let mut header = b"FSB5".to_vec();
        header.extend([revision].into_iter().chain(sizes).chain([codec]).flat_map(u32::to_le_bytes));
        header.resize(HEADER_BYTES, 0);

        let mut file = AtomicFile::create(path)?;
        let parts = [header, self.table, names, self.data];
        parts.iter().try_for_each(|part| file.write_all(part)).map_err(|error| file.failure(error))?;
        file.commit()?;
        Ok(parts.iter().map(|part| part.len() as u64).sum())
    }
}
