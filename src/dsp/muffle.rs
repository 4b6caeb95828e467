//! The low-pass filter of walls and snapshots: two one-pole filters in a row, which can be retuned freely and opened
//! all the way.

use super::reverb::flush;
use crate::base::RATE;

/// A cutoff that takes nothing off.
pub const OPEN_HERTZ: f32 = 24_000.0;

/// The share of its last output that each pole keeps. 0 passes everything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Muffle(f32);

impl Muffle {
    /// It is 3 dB down at `hertz`, for cutoffs well under [`OPEN_HERTZ`].
    pub fn at(hertz: f32) -> Self {
        // Two poles in a row are 3 dB down at 0.644 of the frequency at which each is.
        let kept = |hertz: f32| (-std::f32::consts::TAU * hertz / 0.644 / RATE as f32).exp();
        Self((kept(hertz) - kept(OPEN_HERTZ)).max(0.0))
    }

    /// `state` is each pole's last output.
    #[inline]
    pub fn process(self, signal: &mut [f32], state: &mut [f32; 2]) {
        if self.0 == 0.0 {
            *state = signal.last().map_or(*state, |&last| [last; 2]);
            return;
        }
        let (kept, taken, [mut first, mut second]) = (self.0, 1.0 - self.0, *state);
        for sample in signal {
            // The tiny offset keeps silence out of the denormal numbers.
            first = kept * first + (taken * *sample + 1e-20);
            second = kept * second + taken * first;
            *sample = second;
        }
        *state = [flush(first), flush(second)];
    }
}
