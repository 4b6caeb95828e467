//! Looking at a file's bytes by their offsets, through a buffer.

use crate::base::{Result, ensure};
use crate::vfs::ReadSeek;
use std::io::{Read, SeekFrom};
use std::ops::Range;

/// The least that is read at a time.
const READ_BYTES: usize = 4096;
/// A file up to this size has all its packets counted. A larger one is trusted if [`numbering_rises`].
pub const COUNTED_BYTES: u64 = 128 << 10;
/// Room is made for as many samples as a header says, so one that says more than this for each byte is checked.
const TRUSTED_SAMPLES: u64 = 32;

/// Moving forward never reads a byte twice, which matters in a deflated pak.
pub struct Scanner {
    reader: Box<dyn ReadSeek>,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    start: u64,
}

impl Scanner {
    pub fn new(reader: Box<dyn ReadSeek>) -> Self {
        Self { reader, buffer: Vec::new(), start: 0 }
    }

    /// The file itself, at `offset`.
    pub fn reader_at(&mut self, offset: u64) -> Result<&mut dyn ReadSeek> {
        self.reader.seek(SeekFrom::Start(offset))?;
        Ok(&mut self.reader)
    }

    /// The first `count` bytes of `range`, or all of a shorter one. Nothing past the range is read.
    pub fn peek(&mut self, range: Range<u64>, count: usize) -> Result<&[u8]> {
        let available = usize::try_from(range.end.saturating_sub(range.start)).unwrap_or(usize::MAX);
        let count = count.min(available);
        if count == 0 {
            return Ok(&[]);
        }
        if range.start < self.start || range.start + count as u64 > self.start + self.buffer.len() as u64 {
            self.refill(range.start, count, available)?;
        }
        Ok(&self.buffer[(range.start - self.start) as usize..][..count])
    }

    fn refill(&mut self, at: u64, needed: usize, available: usize) -> Result<()> {
        let passed = at.checked_sub(self.start).map_or(usize::MAX, |passed| passed as usize);
        self.buffer.drain(..passed.min(self.buffer.len()));
        self.start = at;
        let held = self.buffer.len();
        let wanted = needed.max(held + READ_BYTES).min(available) - held;
        self.buffer.reserve(wanted);
        self.reader.seek(SeekFrom::Start(at + held as u64))?;
        self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        ensure!(self.buffer.len() >= needed, "the file is cut short");
        Ok(())
    }

    /// The first offset in `range` for which `parse` gives something, from the `count` bytes that start there.
    pub fn find<T>(
        &mut self,
        range: Range<u64>,
        count: usize,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<(u64, T)>> {
        const STRIDE: usize = 1024;
        for start in range.clone().step_by(STRIDE) {
            let bytes = self.peek(start..range.end, STRIDE + count)?;
            let found = (0..bytes.len().min(STRIDE)).find_map(|at| Some((start + at as u64, parse(&bytes[at..])?)));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Holds all of a small file, so that going over it again costs no more reads.
    pub fn hold_if_small(&mut self, range: &Range<u64>) -> Result<bool> {
        let small = range.end - range.start <= COUNTED_BYTES;
        if small {
            self.peek(range.clone(), usize::MAX)?;
        }
        Ok(small)
    }
}

/// Whether a header's length can be believed without counting the packets.
pub fn is_plausible(frames: u64, channels: usize, data: &Range<u64>) -> bool {
    frames.saturating_mul(channels as u64) / TRUSTED_SAMPLES <= data.end - data.start
}

/// Tells one recording from several that were joined, without reading them: the numbers on packets start again at a
/// join. `packet_after` gives the offset and the numbers of the first packet after an offset. Each offset is half as far
/// again as the last, so the one after a join is less far into its recording than the one before was into the first.
pub fn numbering_rises<const N: usize>(
    range: Range<u64>,
    last: (u64, [u64; N]),
    mut packet_after: impl FnMut(u64) -> Result<Option<(u64, [u64; N])>>,
) -> Result<bool> {
    let (mut distance, mut packets) = (READ_BYTES as u64, Vec::new());
    while range.start + distance < range.end {
        packets.extend(packet_after(range.start + distance)?);
        distance += distance / 2;
    }
    packets.push(last);
    packets.dedup();
    Ok(packets.is_sorted_by(|(_, earlier), (_, later)| earlier.iter().zip(later).all(|(a, b)| a < b)))
}
