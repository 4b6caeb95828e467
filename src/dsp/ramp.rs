//! Adding one signal to others at gains that move in a straight line.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

/// Adds `source` to each of `outs`. Each gain leaves `from` before the first frame and reaches `to` on the last.
#[inline]
pub fn fan_out<const N: usize>(level: Level, source: &[f32], outs: [&mut [f32]; N], from: [f32; N], to: [f32; N]) {
    dispatch!(level, simd => kernel(simd, source, outs, from, to));
}

#[inline(always)]
fn kernel<S: Simd, const N: usize>(simd: S, source: &[f32], outs: [&mut [f32]; N], from: [f32; N], to: [f32; N]) {
    let slopes: [f32; N] = std::array::from_fn(|out| (to[out] - from[out]) / source.len() as f32);
    let (chunks, rest) = source.as_chunks::<16>();
    let outs = outs.map(|out| out[..source.len()].as_chunks_mut::<16>());
    let mut frames = f32x16::from_slice(simd, &std::array::from_fn::<_, 16, _>(|lane| lane as f32 + 1.0));
    for (index, chunk) in chunks.iter().enumerate() {
        let samples = f32x16::from_slice(simd, chunk);
        for out in 0..N {
            let gains = frames.mul_add(slopes[out], from[out]);
            let target = &mut outs[out].0[index];
            *target = samples.mul_add(gains, f32x16::from_slice(simd, target)).into();
        }
        frames += 16.0;
    }
    for (index, sample) in rest.iter().enumerate() {
        for out in 0..N {
            outs[out].1[index] += sample * (from[out] + slopes[out] * (16 * chunks.len() + index + 1) as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gains_move_in_a_line_at_any_length() {
        for level in [Level::new(), Level::baseline()] {
            for frames in [1, 15, 16, 37] {
                let (mut left, mut right) = (vec![1.0; frames], vec![0.0; frames]);
                fan_out(level, &vec![2.0; frames], [&mut left, &mut right], [0.0, 0.5], [frames as f32, 0.5]);
                assert_eq!(left, (1..=frames).map(|frame| 1.0 + 2.0 * frame as f32).collect::<Vec<_>>());
                assert_eq!(right, vec![1.0; frames]);
            }
        }
    }
}
