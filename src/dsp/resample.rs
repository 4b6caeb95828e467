//! The resampling kernel: for each output frame, a dot product of 16-bit samples and 16-bit taps.

use super::Filter;
use crate::base::Step;
use fearless_simd::{Level, Simd, dispatch, f32x4, i16x8, i32x4, prelude::*};

/// The widest kernel makes this many frames at a time.
pub const LANES: usize = 16;

/// One channel's share of a run.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub filter: &'a Filter,
    pub window: &'a [i16],
    pub fraction: u32,
    pub step: Step,
    /// Includes [`Filter::GAIN`].
    pub gain: f32,
}

/// Fills `out`, whose length is a multiple of [`LANES`]. `window` starts at the first tap of the first frame and is
/// as long as [`Filter::window`] says. `scale` is the level of one 16-bit step.
#[inline]
pub fn resample(level: Level, filter: &Filter, window: &[i16], fraction: u32, step: Step, scale: f32, out: &mut [f32]) {
    if step == Step::ONE && fraction == 0 {
        return dispatch!(level, _simd => widen(&window[filter.reach()..], scale, out));
    }
    let run = Run { filter, window, fraction, step, gain: scale * Filter::GAIN };
    #[cfg(target_arch = "x86_64")]
    if let Some((avx512, coarse)) = level.as_avx512().zip(filter.coarse.as_deref()) {
        return super::resample_avx512::resample(avx512, run, coarse, out);
    } else if let Some(avx2) = level.as_avx2() {
        return super::resample_avx2::resample(avx2, run, out);
    }
    dispatch!(level, simd => portable(simd, run, out));
}

/// Asks the processor to start fetching `samples`.
#[inline]
pub fn prefetch(samples: &[i16]) {
    #[cfg(target_arch = "x86_64")]
    super::resample_avx2::prefetch(samples);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = samples;
}

#[inline(always)]
fn widen(samples: &[i16], scale: f32, out: &mut [f32]) {
    out.iter_mut().zip(samples).for_each(|(out, &sample)| *out = f32::from(sample) * scale);
}

/// For SSE and NEON.
#[inline(always)]
fn portable<S: Simd>(simd: S, run: Run, out: &mut [f32]) {
    match run.filter.width_bits {
        0 => portable_rows(simd, run, 0, out),
        bits => portable_rows(simd, run, bits, out),
    }
}

#[inline(always)]
fn portable_rows<S: Simd>(simd: S, run: Run, width_bits: u32, out: &mut [f32]) {
    let mut position = u64::from(run.fraction);
    for out in out.as_chunks_mut::<4>().0 {
        let mut sums = [i32x4::splat(simd, 0); 4];
        for sum in &mut sums {
            let samples = run.window[(position >> 32) as usize..][..8 << width_bits].as_chunks::<8>().0;
            for (samples, taps) in samples.iter().zip(&run.filter.rows.0[Filter::row(position, width_bits)..]) {
                *sum +=
                    simd.pairwise_dot_product_i16x8(i16x8::from_slice(simd, samples), i16x8::from_slice(simd, taps));
            }
            position += run.step.bits();
        }
        let totals = add_pairs(simd, add_pairs(simd, sums[0], sums[1]), add_pairs(simd, sums[2], sums[3]));
        let frames: f32x4<S> = simd.cvt_f32_i32x4(totals) * run.gain;
        *out = frames.into();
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
            let position = u64::from(run.fraction) + run.step.bits() * index as u64;
            let taps = &run.filter.rows.0.as_flattened()[8 * Filter::row(position, run.filter.width_bits)..];
            let products = run.window[(position >> 32) as usize..].iter().zip(&taps[..run.filter.taps()]);
            products.map(|(&sample, &tap)| i64::from(sample) * i64::from(tap)).sum::<i64>() as f32 * run.gain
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
            let run = Run { filter, window: &window, fraction, step, gain: 0.25 * Filter::GAIN };
            let mut out = [f32::NAN; 48];
            for level in [Level::new(), Level::baseline()] {
                resample(level, filter, &window, fraction, step, 0.25, &mut out);
                prop_assert_eq!(&out[..], plain(run, 48));
                #[cfg(target_arch = "x86_64")]
                if let Some(avx2) = level.as_avx2() {
                    out.fill(f32::NAN);
                    crate::dsp::resample_avx2::resample(avx2, run, &mut out);
                    prop_assert_eq!(&out[..], plain(run, 48));
                }
                out.fill(f32::NAN);
                dispatch!(level, simd => portable(simd, run, &mut out));
                prop_assert_eq!(&out[..], plain(run, 48));
            }
        }
    }
}
