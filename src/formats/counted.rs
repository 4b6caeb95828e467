//! Codecs whose packets differ in size, so that a frame is found by counting the packets before it.

use super::decoder::Packets;
use crate::base::Result;
use std::ops::Range;

/// A place between two packets.
#[derive(Clone, Copy)]
pub struct SeekPoint<Cursor> {
    /// What the source needs to go on from here.
    pub cursor: Cursor,
    /// Negative in an encoder's lead-in, which is not played.
    pub frame: i64,
}

pub trait PacketSource: Send {
    type Cursor: Copy + Send;

    /// Reads the packet at `mark` without decoding it, and moves `mark` past it. False at the end.
    fn step(&mut self, mark: &mut SeekPoint<Self::Cursor>) -> Result<bool>;
    /// Decodes the packet that was read last into the empty `out`.
    fn decode(&mut self, out: &mut Vec<f32>) -> Result<()>;
    /// Forgets the packets that have been decoded.
    fn reset(&mut self);
    /// How many frames must be decoded after a reset before they are right.
    fn pre_roll(&self) -> u64;
    /// A mark at `frame` or a little before it, if the file's own numbering can give one.
    fn look_up(&mut self, _frame: i64) -> Result<Option<SeekPoint<Self::Cursor>>> {
        Ok(None)
    }
}

pub struct Counted<Source: PacketSource> {
    source: Source,
    channels: usize,
    first: SeekPoint<Source::Cursor>,
    at: SeekPoint<Source::Cursor>,
    /// Where the last seek went, which is where a loop will go again.
    last_seek: SeekPoint<Source::Cursor>,
}

impl<Source: PacketSource> Counted<Source> {
    pub fn new(source: Source, first: SeekPoint<Source::Cursor>, channels: usize) -> Self {
        Self { source, channels, first, at: first, last_seek: first }
    }
}

impl<Source: PacketSource> Packets for Counted<Source> {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        if !self.source.step(&mut self.at)? {
            return Ok(None);
        }
        self.source.decode(out)?;
        let end = self.at.frame.max(0) as u64;
        let lead_in = (out.len() as u64).saturating_sub(end.saturating_mul(self.channels as u64));
        out.drain(..lead_in as usize);
        Ok(Some(end))
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        let target = frame as i64 - self.source.pre_roll() as i64;
        let known = [self.at, self.last_seek].into_iter().filter(|mark| mark.frame < target);
        let mut mark = known.max_by_key(|mark| mark.frame).unwrap_or(self.first);
        // Counting a few packets is quicker than a search.
        if target.saturating_sub(mark.frame) > 1 << 16 {
            mark = self.source.look_up(target - 1)?.unwrap_or(mark);
        }
        let mut ahead = mark;
        while self.source.step(&mut ahead)? && ahead.frame < target {
            mark = ahead;
        }
        self.at = mark;
        self.last_seek = mark;
        self.source.reset();
        Ok(())
    }
}

/// Halves `bytes` to find a mark at `frame` or a little before it. `mark_after` gives the first mark after an offset.
pub fn bisect<Cursor>(
    mut bytes: Range<u64>,
    frame: i64,
    mut mark_after: impl FnMut(u64) -> Result<Option<SeekPoint<Cursor>>>,
) -> Result<Option<SeekPoint<Cursor>>> {
    const NEAR_BYTES: u64 = 16 << 10;
    let mut found = None;
    while bytes.end - bytes.start > NEAR_BYTES {
        let middle = bytes.start.midpoint(bytes.end);
        match mark_after(middle)? {
            Some(mark) if (0..=frame).contains(&mark.frame) => {
                found = Some(mark);
                bytes.start = middle;
            }
            _ => bytes.end = middle,
        }
    }
    Ok(found)
}
