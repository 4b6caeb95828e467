//! The resampling kernel: for each output frame, a dot product of 16-bit samples and 16-bit taps.

use super::ramp::{RampSink, Sink, StoreSink};
use super::{Feed, Filter, LANES};
use crate::base::{Cursor, Step};
use fearless_simd::{Level, Simd, dispatch, f32x16, i16x8, i32x4, i32x16, prelude::*};

/// Within a run, positions have only these bits of a fraction, so that one fits a 32-bit lane with its frame.
pub(super) const FRACTION_BITS: u32 = 27;
const KEPT: u64 = u64::MAX << (32 - FRACTION_BITS);

/// The input for one channel of a *run*: a stretch of output that is resampled from one window, at one step.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub filter: &'a Filter,
    /// It starts at the first tap of the first frame, and is as long as [`Filter::window`] says.
    pub window: &'a [i16],
    pub fraction: u32,
    pub step: Step,
    /// The level of one 16-bit step.
    pub scale: f32,
    /// The samples of a later run, which are prefetched during this one.
    pub upcoming: &'a [i16],
}

/// Each length is a multiple of [`LANES`].
pub enum Output<'a> {
    Signal(&'a mut [f32]),
    One(Feed<'a>),
    Two(Feed<'a>, Feed<'a>),
}

/// The kernels' position, `frames` into a run from `cursor`. A later run that starts there gives the same samples.
#[inline]
pub fn cursor_after(cursor: Cursor, step: Step, frames: usize) -> Cursor {
    let moved = (u64::from(cursor.fraction) & KEPT) + (step.bits() & KEPT) * frames as u64;
    Cursor { frame: cursor.frame + (moved >> 32), fraction: moved as u32 }
}

impl Run<'_> {
    /// The first position and the step, with 32 fraction bits.
    #[inline(always)]
    pub(super) fn course(&self) -> (u64, u64) {
        (u64::from(self.fraction) & KEPT, self.step.bits() & KEPT)
    }

    /// Prefetches one cache line for each group, which spreads the wait for memory over the run.
    #[inline(always)]
    pub(super) fn prefetch(&self, group: usize) {
        #[cfg(target_arch = "x86_64")]
        self.upcoming.get(32 * group).into_iter().for_each(super::resample_avx2::prefetch);
        #[cfg(not(target_arch = "x86_64"))]
        let _ = (self.upcoming, group);
    }

    #[inline(always)]
    fn is_plain(&self) -> bool {
        self.step == Step::ONE && self.fraction == 0
    }
}

#[inline]
pub fn resample(level: Level, run: Run, output: Output) {
    let gain = if run.is_plain() { run.scale } else { run.scale * Filter::GAIN };
    match output {
        Output::Signal(out) => dispatch!(level, simd => kernel(simd, run, out.len(), StoreSink(out, gain))),
        Output::One(feed) => {
            dispatch!(level, simd => kernel(simd, run, feed.out.len(), RampSink::new(simd, feed, gain)))
        }
        Output::Two(a, b) => {
            dispatch!(level, simd => kernel(simd, run, a.out.len(), (RampSink::new(simd, a, gain), RampSink::new(simd, b, gain))))
        }
    }
}

#[inline(always)]
fn kernel<S: Simd>(simd: S, run: Run, frames: usize, mut sink: impl Sink<S>) {
    let groups = frames / LANES;
    if run.is_plain() {
        for (group, samples) in run.window[run.filter.reach()..][..frames].as_chunks::<LANES>().0.iter().enumerate() {
            run.prefetch(group);
            sink.put(group, f32x16::from_fn(simd, |lane| samples[lane].into()));
        }
        return;
    }
    #[cfg(target_arch = "x86_64")]
    if let Some((avx512, coarse)) = simd.level().as_avx512().zip(run.filter.coarse.as_deref()) {
        return super::resample_avx512::resample(simd, avx512, run, coarse, groups, sink);
    }
    // The 8-tap filter gets code of its own, with no loop over rows.
    match run.filter.width_bits {
        0 => from_rows(simd, run, 0, groups, sink),
        bits => from_rows(simd, run, bits, groups, sink),
    }
}

/// Reads each frame's taps from the filter's table. What follows the AVX2 kernel is for SSE and NEON.
#[inline(always)]
fn from_rows<S: Simd>(simd: S, run: Run, width_bits: u32, groups: usize, mut sink: impl Sink<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return super::resample_avx2::resample(simd, avx2, run, width_bits, groups, sink);
    }
    let (mut position, step) = run.course();
    for group in 0..groups {
        run.prefetch(group);
        let mut totals = [[0; 4]; LANES / 4];
        for totals in &mut totals {
            let mut sums = [i32x4::splat(simd, 0); 4];
            for sum in &mut sums {
                let samples = run.window[(position >> 32) as usize..][..8 << width_bits].as_chunks::<8>().0;
                for (samples, taps) in samples.iter().zip(&run.filter.rows.0[Filter::row(position, width_bits)..]) {
                    *sum += simd
                        .pairwise_dot_product_i16x8(i16x8::from_slice(simd, samples), i16x8::from_slice(simd, taps));
                }
                position += step;
            }
            *totals = add_pairs(simd, add_pairs(simd, sums[0], sums[1]), add_pairs(simd, sums[2], sums[3])).into();
        }
        sink.put(group, simd.cvt_f32_i32x16(i32x16::from_slice(simd, totals.as_flattened())));
    }
}

#[inline(always)]
fn add_pairs<S: Simd>(simd: S, a: i32x4<S>, b: i32x4<S>) -> i32x4<S> {
    simd.unzip_low_i32x4(a, b) + simd.unzip_high_i32x4(a, b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::Filters;
    use proptest::prelude::*;

    fn plain(run: Run, frames: usize) -> Vec<f32> {
        let frame = |index: usize| {
            let position = (u64::from(run.fraction) & !31) + (run.step.bits() & !31) * index as u64;
            let taps = &run.filter.rows.0.as_flattened()[8 * Filter::row(position, run.filter.width_bits)..];
            let products = run.window[(position >> 32) as usize..].iter().zip(&taps[..run.filter.taps()]);
            products.map(|(&sample, &tap)| i64::from(sample) * i64::from(tap)).sum::<i64>() as f32
                * Filter::GAIN
                * run.scale
        };
        (0..frames).map(frame).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_path_equals_the_plain_reference(
            pitch in prop_oneof![Just(1.0), 0.01..1.3, 1.0..64.0],
            fraction in prop_oneof![Just(0), any::<u32>()],
            noise in prop::collection::vec(prop_oneof![Just(i16::MIN), Just(i16::MAX), any::<i16>()], 97),
        ) {
            let step = Step::new(48_000, pitch);
            let filter = Filters::get().for_step(step);
            let window: Vec<_> = noise.iter().copied().cycle().take(filter.window(fraction, step, 48)).collect();
            let run = Run { filter, window: &window, fraction, step, scale: 0.25, upcoming: &window };
            let expected = plain(run, 48);
            let mut levels = vec![Level::new(), Level::baseline()];
            #[cfg(target_arch = "x86_64")]
            levels.extend([Level::new().as_avx2().map(Level::Avx2), Level::new().as_sse4_2().map(Level::Sse4_2)].into_iter().flatten());
            for level in levels {
                let (mut signal, [mut one, mut left, mut right]) = ([f32::NAN; 48], [[0.0; 48]; 3]);
                let feed = |out, gain| Feed { out, from: gain, to: gain };
                resample(level, run, Output::Signal(&mut signal));
                resample(level, run, Output::One(feed(&mut one, 1.0)));
                resample(level, run, Output::Two(feed(&mut left, 1.0), feed(&mut right, -1.0)));
                for out in [signal, one, left, right.map(|sample| -sample)] {
                    prop_assert_eq!(&out[..], &expected);
                }
            }
        }
    }
}
