//! The low-pass filter of walls and snapshots: two one-pole filters in a row, which can be retuned freely and opened
//! all the way.

use super::reverb::flush;
use crate::base::RATE;
use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

/// A cutoff that takes nothing off.
pub const OPEN_HERTZ: f32 = 24_000.0;
/// Added to each pole's input, to keep silence out of the denormal numbers.
const OFFSET: f32 = 1e-20;
/// Each step of a group depends on the step before, so this many groups are interleaved to hide the latency.
const BATCH: usize = 5;

/// The share of its last output that each pole keeps. 0 passes everything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LowPass(f32);

impl LowPass {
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
    pub fn process(self, level: Level, signal: &mut [f32], state: &mut [f32; 2]) {
        if self.0 == 0.0 {
            *state = signal.last().map_or(*state, |&last| [last; 2]);
        } else {
            dispatch!(level, simd => self.filter(simd, signal, state));
        }
    }

    /// Sixteen frames at a time. Four doubling steps give each the decayed sum of those before it in its group, so only
    /// one multiplication a group waits for the group before.
    #[inline(always)]
    fn filter<S: Simd>(self, simd: S, signal: &mut [f32], state: &mut [f32; 2]) {
        let (kept, mut power) = (f64::from(self.0), 1.0);
        let powers: [f32; 16] = std::array::from_fn(|_| {
            power *= kept;
            // Their products with quiet samples would be denormal numbers.
            if power < 1e-9 { 0.0 } else { power as f32 }
        });
        let (taken, decays) = (1.0 - self.0, f32x16::from_slice(simd, &powers));
        for pole in state.iter_mut() {
            let last = &mut { *pole };
            let (batches, rest) = signal.as_chunks_mut::<{ 16 * BATCH }>();
            for batch in batches {
                let batch = batch.as_chunks_mut::<16>().0;
                let mut groups = [decays; BATCH];
                for (frames, group) in groups.iter_mut().zip(&*batch) {
                    *frames = f32x16::from_slice(simd, group).mul_add(taken, OFFSET);
                }
                gather::<S, 1>(&mut groups, &powers);
                gather::<S, 2>(&mut groups, &powers);
                gather::<S, 4>(&mut groups, &powers);
                gather::<S, 8>(&mut groups, &powers);
                for (frames, group) in groups.into_iter().zip(batch) {
                    *group = decays.mul_add(*last, frames).into();
                    *last = *last * powers[15] + frames[15];
                }
            }
            for sample in rest {
                *last = self.0 * *last + taken * *sample;
                *sample = *last;
            }
            *pole = flush(*last);
        }
    }
}

/// Adds to each frame what is left of the one `BACK` before it.
#[inline(always)]
fn gather<S: Simd, const BACK: usize>(groups: &mut [f32x16<S>], powers: &[f32; 16]) {
    for frames in groups {
        *frames = frames.shift_elements_right::<BACK>(0.0).mul_add(powers[BACK - 1], *frames);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_two_poles_run_a_frame_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<_> = (0..2000).map(|_| random.f32() - 0.3).collect();
        for (level, hertz) in [Level::new(), Level::baseline()]
            .into_iter()
            .flat_map(|level| [10.0, 800.0, 23_900.0].map(|hertz| (level, hertz)))
        {
            let (low_pass, mut signal, mut state) = (LowPass::at(hertz), noise.clone(), [0.0; 2]);
            signal.chunks_mut(477).for_each(|run| low_pass.process(level, run, &mut state));
            let (kept, mut poles) = (f64::from(low_pass.0), [0.0; 2]);
            for (&input, &output) in noise.iter().zip(&signal) {
                poles[0] += (1.0 - kept) * (f64::from(input) - poles[0]);
                poles[1] += (1.0 - kept) * (poles[0] - poles[1]);
                assert!((poles[1] - f64::from(output)).abs() < 2e-6, "{hertz} Hz: {output}, not {}", poles[1]);
            }
        }
    }
}
