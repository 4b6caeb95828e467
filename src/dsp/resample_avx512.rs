//! The 8-tap kernel for AVX-512. It makes sixteen frames from one load of samples, and reads no taps from memory:
//! the filter's 32 coarse phases stay in registers, and it works out the fine ones as the table's builder does.

use super::resample::Run;
use super::sinc::Coarse;
use bytemuck::cast;
use std::arch::x86_64::*;
use std::array::from_fn;

fearless_simd::kernel!(
    /// The step must be at most 1.5, so that sixteen frames need no more than 32 samples.
    pub(super) fn resample(avx512: Avx512, run: Run<'_>, coarse: &Coarse, out: &mut [f32]) {
        let step = run.step.bits();
        let lanes: [u64; 16] = from_fn(|lane| lane as u64 * step);
        let fractions: __m512i = cast(lanes.map(|position| position as u32));
        // A lane holds two taps' samples at a time, so it has two 16-bit indices.
        let starts: __m512i = cast(lanes.map(|position| (position >> 32) as u32 * 0x1_0001 + 0x1_0000));
        let high_halves: __m512i = cast::<[u8; 64], _>(from_fn(|byte| (byte & 12 | 2 | byte & 1) as u8));
        let (taps, slopes): ([[__m512i; 2]; 4], [[__m512i; 2]; 4]) = (cast(coarse.taps), cast(coarse.slopes));
        let gain = _mm512_set1_ps(run.gain);

        let mut position = u64::from(run.fraction);
        for out in out.as_chunks_mut::<16>().0 {
            let window = &run.window[(position >> 32) as usize..];
            let samples: __m512i = match window.first_chunk::<32>() {
                Some(&samples) => cast(samples),
                None => {
                    let mut padded = [0; 32];
                    padded[..window.len()].copy_from_slice(window);
                    cast(padded)
                }
            };
            let fraction = _mm512_add_epi32(fractions, _mm512_set1_epi32(position as i32));
            let carried = _mm512_cmplt_epu32_mask(fraction, fractions);
            let mut indices = _mm512_mask_add_epi32(starts, carried, starts, _mm512_set1_epi16(1));
            let phase = _mm512_srli_epi32::<27>(fraction);
            let fine = _mm512_slli_epi16::<4>(_mm512_shuffle_epi8(fraction, high_halves));
            let fine = _mm512_and_si512(fine, _mm512_set1_epi16(0x7C00));

            let mut sum = _mm512_setzero_si512();
            for pair in 0..4 {
                let tap = _mm512_permutex2var_epi32(taps[pair][0], phase, taps[pair][1]);
                let slope = _mm512_permutex2var_epi32(slopes[pair][0], phase, slopes[pair][1]);
                let tap = _mm512_add_epi16(tap, _mm512_mulhrs_epi16(slope, fine));
                sum = _mm512_add_epi32(sum, _mm512_madd_epi16(_mm512_permutexvar_epi16(indices, samples), tap));
                indices = _mm512_add_epi16(indices, _mm512_set1_epi16(2));
            }
            *out = cast(_mm512_mul_ps(_mm512_cvtepi32_ps(sum), gain));
            position += 16 * step;
        }
    }
);
