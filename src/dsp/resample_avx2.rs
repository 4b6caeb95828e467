//! The resampling kernel for AVX2: two frames to a register, and one transposing add for eight.

use super::ramp::Sink;
use super::{Filter, LANES, Run};
use fearless_simd::{Avx2, f32x16, prelude::*};
use std::arch::x86_64::*;

#[inline(always)]
pub(super) fn resample<S: Simd>(simd: S, _: Avx2, run: Run, width_bits: u32, groups: usize, mut sink: impl Sink<S>) {
    assert!(run.window.len() >= run.filter.window(run.fraction, run.step, LANES * groups));
    assert_eq!(width_bits, run.filter.width_bits);
    let (window, rows) = (run.window.as_ptr(), run.filter.rows.0.as_ptr());
    // The low half of each register makes frames 0 to 3, and the high half frames 4 to 7.
    let (mut low, step) = run.course();
    for group in 0..groups {
        run.prefetch(group);
        let mut halves = [[0.0f32; 8]; 2];
        for half in &mut halves {
            // SAFETY: the token shows that the processor has these instructions. The last frame's last tap is inside the
            // window, as checked above. A phase's first row is a multiple of its width below the number of rows, so all
            // its rows exist.
            unsafe {
                let mut sums = [_mm256_setzero_si256(); 4];
                for sum in &mut sums {
                    let high = low + 4 * step;
                    for row in 0..1 << width_bits {
                        let samples = |position: u64| window.add((position >> 32) as usize + 8 * row).cast();
                        let taps = |position: u64| rows.add(Filter::row(position, width_bits) + row).cast();
                        let (samples, taps) = (
                            _mm256_loadu2_m128i(samples(high), samples(low)),
                            _mm256_loadu2_m128i(taps(high), taps(low)),
                        );
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(samples, taps));
                    }
                    low += step;
                }
                low += 4 * step;
                let totals =
                    _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
                *half = bytemuck::cast(_mm256_cvtepi32_ps(totals));
            }
        }
        sink.put(group, f32x16::load_array(simd, bytemuck::cast(halves)));
    }
}

#[inline(always)]
pub(super) fn prefetch(sample: &i16) {
    // SAFETY: SSE is part of x86-64, and a prefetch reads nothing.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(sample).cast()) }
}
