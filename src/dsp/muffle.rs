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
        // Each pole is 1.5 dB down there. The last factor takes the filter smoothly to nothing at the top.
        let (power, turn) = (
            std::f64::consts::FRAC_1_SQRT_2,
            std::f64::consts::TAU * f64::from(hertz.min(OPEN_HERTZ)) / f64::from(RATE),
        );
        let middle = (1.0 - power * turn.cos()) / (1.0 - power);
        Self((middle - (middle * middle - 1.0).sqrt()) as f32 * (1.0 - (hertz / OPEN_HERTZ).powi(4)).max(0.0))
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
