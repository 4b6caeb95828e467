//! The 8-tap kernel for AVX-512. It makes sixteen frames at a time, and reads no taps from memory: the filter's 16
//! coarse phases stay in registers, and it works out the fine ones as the table's builder does.

use super::Run;
use super::ramp::Sink;
use super::resample::FRACTION_BITS;
use super::sinc::Coarse;
use bytemuck::cast;
use fearless_simd::{Avx512, i32x16, prelude::*};
use std::arch::x86_64::*;
use std::array::from_fn;

/// The step must be at most 1.5, so that a pair of taps needs no more than 32 samples for sixteen frames.
/// There are from 1 to 31 `groups`.
#[inline(always)]
pub(super) fn resample<S: Simd>(
    simd: S,
    avx512: Avx512,
    run: Run,
    coarse: &Coarse,
    groups: usize,
    mut sink: impl Sink<S>,
) {
    assert!(run.window.len() >= run.filter.window(run.fraction, run.step, 16 * groups));
    // A narrow position has 5 bits of frame, 4 of coarse phase, 6 of fine phase, and the rest of the fraction.
    let (mut position, step) = run.course();
    let [start, stride] = [position, step].map(|wide| (wide >> (32 - FRACTION_BITS)) as u32);
    let lanes: __m512i = cast::<[u32; 16], _>(from_fn(|lane| lane as u32 * stride));
    let firsts: [u32; 32] =
        from_fn(|group| start.wrapping_add((16 * group as u32).wrapping_mul(stride)) % (1 << FRACTION_BITS));
    let (taps, slopes): ([__m512i; 4], [__m512i; 4]) = (cast(coarse.taps), cast(coarse.slopes));

    // One group is a long chain of steps, so each turn also locates the next group, and hands on the one before.
    let (mut next, mut sum) = (Places::of(avx512, firsts[0], lanes), cast([0; 16]));
    for group in 0..groups {
        run.prefetch(group);
        // SAFETY: the token shows that the processor has these instructions. The window has `WIDEST_LOAD` samples from
        // the last group's start, as checked above.
        unsafe {
            let window = run.window.as_ptr().add((position >> 32) as usize);
            let mut pairs = [(sum, sum); 4];
            for (index, pair) in pairs.iter_mut().enumerate() {
                let change = _mm512_mulhrs_epi16(_mm512_permutexvar_epi32(next.phase, slopes[index]), next.fine);
                let samples = _mm512_permutexvar_epi16(next.indices, _mm512_loadu_si512(window.add(2 * index).cast()));
                *pair = (samples, _mm512_add_epi16(_mm512_permutexvar_epi32(next.phase, taps[index]), change));
            }
            (next, position) = (Places::of(avx512, firsts[(group + 1) % 32], lanes), position + 16 * step);
            if group > 0 {
                sink.put(group - 1, simd.cvt_f32_i32x16(i32x16::load_array(simd, cast(sum))));
            }
            sum = _mm512_madd_epi16(pairs[0].0, pairs[0].1);
            for &(samples, taps) in &pairs[1..] {
                // No sum can overflow. The compiler splits the wrapping form of this in two.
                sum = _mm512_dpwssds_epi32(sum, samples, taps);
            }
        }
    }
    sink.put(groups - 1, simd.cvt_f32_i32x16(i32x16::load_array(simd, cast(sum))));
}

/// Where a group's frames lie. A lane works on two taps at a time, and a permute ignores the high bits of its indices.
struct Places {
    indices: __m512i,
    phase: __m512i,
    /// In Q15.
    fine: __m512i,
}

impl Places {
    #[inline(always)]
    fn of(_: Avx512, first: u32, lanes: __m512i) -> Self {
        // SAFETY: the token shows that the processor has these instructions, and none of them touches memory.
        unsafe {
            let positions = _mm512_add_epi32(_mm512_set1_epi32(first as i32), lanes);
            // Each half of a lane gets the frame as its low byte, and the fine phase as its high one.
            let picked = _mm512_multishift_epi64_epi8(cast([[27u8, 16, 27, 16, 59, 48, 59, 48]; 8]), positions);
            Self {
                indices: _mm512_add_epi16(picked, _mm512_set1_epi32(1 << 16)),
                phase: _mm512_srli_epi32::<23>(positions),
                fine: _mm512_and_si512(picked, _mm512_set1_epi16(0x7E00)),
            }
        }
    }
}
