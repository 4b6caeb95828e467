//! Where a voice is in its sound. The tick and the mixer both use this arithmetic, so they agree to the frame.

use super::RATE;

/// A loop, in source frames.  `end` is above `start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopRange {
    /// Its first frame.
    pub start: u64,
    /// The frame after its last.
    pub end: u64,
}

impl LoopRange {
    /// An end past the sound's end means the sound's end. An empty range is no loop.
    pub fn within(start: u64, end: u64, frames: u64) -> Option<Self> {
        let end = end.min(frames);
        (start < end).then_some(Self { start, end })
    }
}

/// A sound as it is played: with its loop unrolled without end, or once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    pub frames: u64,
    pub looped: Option<LoopRange>,
}

impl Timeline {
    /// The source frame at unrolled frame `at`, and how many follow it without a jump. None past the end.
    #[inline]
    pub fn locate(&self, at: u64) -> Option<(u64, u64)> {
        match self.looped {
            Some(LoopRange { start, end }) => {
                let frame = if at < end { at } else { start + (at - start) % (end - start) };
                Some((frame, end - frame))
            }
            None => (at < self.frames).then(|| (at, self.frames - at)),
        }
    }

    /// The unrolled frame at which playing stops.
    #[inline]
    pub fn end(&self) -> u64 {
        if self.looped.is_some() { u64::MAX } else { self.frames }
    }
}

/// Source frames per output frame, with 32 fraction bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(u64);

impl Step {
    pub const ONE: Self = Self(1 << 32);
    /// 192 kHz at pitch 8 and the full Doppler shift.
    pub const MAX: usize = 64;

    #[inline]
    pub fn new(source_rate: u32, pitch: f64) -> Self {
        let ratio = f64::from(source_rate) * pitch / f64::from(RATE);
        // Rounding up keeps a sound from lasting a frame longer than its exact length.
        let scaled = (ratio * Self::ONE.0 as f64).clamp(1.0, (Self::MAX << 32) as f64);
        // Adding 2^52 rounds to the nearest whole number and leaves it in the low bits.
        const WHOLE: f64 = (1u64 << 52) as f64;
        let nearest = scaled + WHOLE;
        Self(nearest.to_bits() - WHOLE.to_bits() + u64::from(nearest - WHOLE < scaled))
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }
}

/// A position on a timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub frame: u64,
    pub fraction: u32,
}

impl Cursor {
    #[inline]
    pub fn after(self, step: Step, output_frames: usize) -> Self {
        let moved = u64::from(self.fraction) + step.0 * output_frames as u64;
        Self { frame: self.frame + (moved >> 32), fraction: moved as u32 }
    }

    /// How many of the next `at_most` output frames fall before unrolled frame `end`.
    #[inline]
    pub fn frames_before(self, end: u64, step: Step, at_most: usize) -> usize {
        if self.after(step, at_most).frame < end {
            at_most
        } else if self.frame >= end {
            0
        } else {
            (((end - self.frame) << 32) - u64::from(self.fraction)).div_ceil(step.0) as usize
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_repeats_after_its_intro() {
        let timeline = Timeline { frames: 6, looped: LoopRange::within(2, 5, 6) };
        let frames: Vec<_> = (0..10).map(|at| timeline.locate(at).unwrap().0).collect();
        assert_eq!(frames, [0, 1, 2, 3, 4, 2, 3, 4, 2, 3]);
    }

    #[test]
    fn a_second_at_any_rate_lasts_48000_frames() {
        for rate in [8000, 11_025, 13_337, 22_050, 44_100, 48_000, 192_000] {
            assert_eq!(Cursor::default().frames_before(rate.into(), Step::new(rate, 1.0), 50_000), 48_000, "{rate}");
        }
    }
}
