//! Decodes a sound along its timeline, a piece at a time. A loop's seam falls inside a piece like any other frame.

use crate::base::{Charge, Error, Piece, Quantiser, Result, Timeline};
use crate::formats::{Decoder, SoundInfo};
use crate::loader::{Disk, FileHandle, Memory};
use std::sync::Arc;

const OVERLAP: usize = 2 * Piece::MARGIN;

pub struct StreamDecoder {
    handle: FileHandle,
    sound: SoundInfo,
    pub(super) timeline: Timeline,
    pub(super) charge: Arc<Charge>,
    decoder: Option<Decoder>,
    /// Where the next piece starts.
    next: u64,
    /// The frames on both sides of `next`, if the last piece ended there.
    overlap: Vec<f32>,
    has_warned: bool,
}

impl StreamDecoder {
    pub fn new(handle: FileHandle, sound: &SoundInfo, timeline: Timeline, charge: Arc<Charge>) -> Self {
        Self {
            handle,
            sound: sound.clone(),
            timeline,
            charge,
            decoder: None,
            next: 0,
            overlap: Vec::new(),
            has_warned: false,
        }
    }

    /// Half a second, which outlasts three seeks of a DVD.
    pub fn piece_frames(sound: &SoundInfo) -> u64 {
        u64::from(sound.rate) / 2
    }

    /// A warning about the samples that have been decoded. It is given once.
    pub fn take_warning(&mut self) -> Option<Error> {
        let flaw = self.decoder.as_ref()?.flaw()?;
        (!std::mem::replace(&mut self.has_warned, true)).then(|| flaw.warning(&self.sound))
    }

    /// Catches up with a voice that started further on, or that ran ahead of a slow disk.
    pub(super) fn skip_to(&mut self, at: u64) {
        if at > self.next {
            self.next = at;
            self.overlap.clear();
        }
    }

    /// Decodes a piece of `at_most` frames at most. It reads from `memory` what it can, and the rest from `disk`.
    pub fn next_piece(&mut self, at_most: u64, memory: Option<Memory>, disk: Option<&Disk>) -> Result<Piece> {
        self.handle.clone().with(memory, disk, || self.decode(at_most.min(Self::piece_frames(&self.sound))))
    }

    fn decode(&mut self, frames: u64) -> Result<Piece> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            none => none.insert(Decoder::new(self.handle.reader(), &self.sound)?),
        };
        let (channels, margin) = (self.sound.channels, Piece::MARGIN as u64);
        let (start, end) = (self.next, (self.next + frames).min(self.timeline.end().max(self.next)));
        let mut at = start + margin;
        if self.overlap.is_empty() {
            at = start.saturating_sub(margin);
            self.overlap.resize(margin.saturating_sub(start) as usize * channels, 0.0);
        }
        let mut quantiser = Quantiser::new((end - start) as usize + OVERLAP, channels);
        quantiser.push(&self.overlap);
        while let Some((frame, run)) = self.timeline.locate(at).filter(|_| at < end + margin) {
            let samples = decoder.read(frame, run.min(end + margin - at))?;
            quantiser.push(samples);
            at += (samples.len() / channels) as u64;
            self.overlap.extend(&samples[samples.len().saturating_sub(OVERLAP * channels)..]);
            self.overlap.drain(..self.overlap.len().saturating_sub(OVERLAP * channels));
        }
        if at < end + margin {
            self.overlap.clear();
        }
        self.next = end;
        Ok(Piece { sample: Arc::new(quantiser.finish(self.charge.clone())), start, end })
    }
}
