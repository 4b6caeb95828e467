//! The resampling kernel for AVX2: two frames to a register, and one transposing add for eight.

use super::{Filter, resample::Run};
use fearless_simd::Avx2;
use std::arch::x86_64::*;

pub(super) fn resample(_: Avx2, run: Run, out: &mut [f32]) {
    assert!(run.window.len() >= run.filter.window(run.fraction, run.step, out.len()));
    // SAFETY: the token shows that the processor has these features, and the window's length is checked above.
    unsafe {
        match run.filter.width_bits {
            0 => rows::<true>(run, out),
            _ => rows::<false>(run, out),
        }
    }
}

/// # Safety
/// `run.window` must be as long as [`Filter::window`] says for `out`.
#[target_feature(enable = "avx2,bmi1,bmi2")]
unsafe fn rows<const SHORT: bool>(run: Run, out: &mut [f32]) {
    let width_bits = if SHORT { 0 } else { run.filter.width_bits };
    let (window, rows) = (run.window.as_ptr(), run.filter.rows.0.as_ptr());
    let step = run.step.bits();
    let gain = _mm256_set1_ps(run.gain);
    // The low half of each register makes frames 0 to 3, and the high half frames 4 to 7.
    let mut low = u64::from(run.fraction);
    for out in out.as_chunks_mut::<8>().0 {
        let mut sums = [_mm256_setzero_si256(); 4];
        for sum in &mut sums {
            let high = low + 4 * step;
            for row in 0..1 << width_bits {
                // SAFETY: the last frame's last tap is the window's last sample, by the caller's promise. A
                // phase's first row is a multiple of its width below the number of rows, so all its rows exist.
                let (samples, taps) = unsafe {
                    let samples = |position: u64| window.add((position >> 32) as usize + 8 * row).cast();
                    let taps = |position: u64| rows.add(Filter::row(position, width_bits) + row).cast();
                    (_mm256_loadu2_m128i(samples(high), samples(low)), _mm256_loadu2_m128i(taps(high), taps(low)))
                };
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(samples, taps));
            }
            low += step;
        }
        low += 4 * step;
        let totals = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
        *out = bytemuck::cast(_mm256_mul_ps(_mm256_cvtepi32_ps(totals), gain));
    }
}

#[inline]
pub(super) fn prefetch(samples: &[i16]) {
    for line in samples.chunks(32) {
        // SAFETY: SSE is part of x86-64, and a prefetch reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line.as_ptr().cast()) }
    }
}
