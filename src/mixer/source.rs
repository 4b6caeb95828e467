//! Gives the resampler a plain run of 16-bit samples, whatever form the sound has and wherever its loop falls.

use crate::base::{Piece, Sample, SampleData, Step, TICK, Timeline};
use crate::dsp::{LANES, copy_frames};

pub struct Windows(Box<[i16]>);

impl Default for Windows {
    fn default() -> Self {
        Self(vec![0; (TICK + LANES) * Step::MAX + 2 * Piece::MARGIN].into())
    }
}

impl Windows {
    /// `length` samples of `channel`, from unrolled frame `first`. There is silence before the start and after the end.
    #[inline]
    pub fn get<'a>(
        &'a mut self,
        sample: &'a Sample,
        line: &Timeline,
        channel: usize,
        first: i64,
        length: usize,
    ) -> &'a [i16] {
        if let SampleData::Planar(samples) = &sample.data
            && let Some((frame, run)) = u64::try_from(first).ok().and_then(|first| line.locate(first))
            && run >= length as u64
        {
            return &samples[channel * sample.frames + frame as usize..][..length];
        }
        gather(sample, line, channel, first, &mut self.0[..length]);
        &self.0[..length]
    }
}

fn gather(sample: &Sample, timeline: &Timeline, channel: usize, first: i64, out: &mut [i16]) {
    let (before, mut out) = out.split_at_mut(out.len().min((-first).max(0) as usize));
    before.fill(0);
    let mut at = first.max(0) as u64;
    while let Some((frame, run)) = timeline.locate(at).filter(|_| !out.is_empty()) {
        let (now, later) = out.split_at_mut(run.min(out.len() as u64) as usize);
        copy_frames(sample, channel, frame as usize, now);
        at += now.len() as u64;
        out = later;
    }
    out.fill(0);
}
