//! The vector decoder for FSB's IMA blocks, with one block in each lane.

use super::ima::{FSB_BLOCK_FRAMES as FRAMES, LAST_STEP, STEP_CHANGES, STEPS, TOGETHER};
use fearless_simd::{Level, Simd, dispatch, i8x16, prelude::*, u8x16, u8x64, u16x16, u16x32};

/// The low bytes of the steps, and the high ones.
const STEP_BYTES: [[u8; 128]; 2] = {
    let (mut bytes, mut index) = ([[0; 128]; 2], 0);
    while index < STEPS.len() {
        [bytes[0][index], bytes[1][index]] = (STEPS[index] as u16).to_le_bytes();
        index += 1;
    }
    bytes
};
/// Samples are unsigned while they add up, so that a change of up to 16 bits saturates as it should.
const BIAS: u16 = 0x8000;

/// One channel's first sample, first step and codes, for each block.
#[derive(Default)]
pub struct BlockLanes {
    pub samples: [i16; TOGETHER],
    pub steps: [u8; TOGETHER],
    pub codes: [[u8; FRAMES / 2]; TOGETHER],
}

impl BlockLanes {
    pub fn decode(&self, level: Level, out: &mut [[i16; FRAMES]; TOGETHER]) {
        dispatch!(level, simd => self.kernel(simd, out));
    }

    #[inline(always)]
    fn kernel<S: Simd>(&self, simd: S, out: &mut [[i16; FRAMES]; TOGETHER]) {
        let mut pairs = self.codes;
        transpose::<S, u8x64<S>>(simd, TOGETHER, pairs.as_flattened_mut(), &mut [0; TOGETHER * FRAMES / 2]);
        let pairs = pairs.as_flattened().as_chunks::<TOGETHER>().0;

        // The steps depend on the codes alone.
        let (mut codes, mut indices) = ([[0; TOGETHER]; FRAMES], [[0; TOGETHER]; FRAMES]);
        let changes = i8x16::from_fn(simd, |code| STEP_CHANGES[code & 7] as i8);
        let mut index: i8x16<S> = u8x16::from_slice(simd, &self.steps).bitcast();
        for (pair, frame) in pairs.iter().zip((0..FRAMES).step_by(2)) {
            let pair = u8x16::from_slice(simd, pair);
            for (frame, code) in [(frame, pair & 15), (frame + 1, pair >> 4)] {
                (codes[frame], indices[frame]) = (code.into(), index.bitcast::<u8x16<S>>().into());
                index = (index + changes.swizzle_dyn_within_blocks(code)).max(0).min(LAST_STEP as i8);
            }
        }
        let steps: &mut [[u16; TOGETHER]] = bytemuck::cast_slice_mut(out);
        for (steps, indices) in steps.as_chunks_mut::<4>().0.iter_mut().zip(indices.as_flattened().as_chunks::<64>().0)
        {
            let indices = u8x64::from_slice(simd, indices);
            let (low, high) = (look_up(&STEP_BYTES[0], indices), look_up(&STEP_BYTES[1], indices));
            let (first, second) = if cfg!(target_endian = "big") { high.interleave(low) } else { low.interleave(high) };
            *steps = bytemuck::cast([<[u8; 64]>::from(first), second.into()]);
        }

        let mut sample = u16x16::from_fn(simd, |block| self.samples[block] as u16 ^ BIAS);
        let none = u16x16::splat(simd, 0);
        for (slot, code) in steps.iter_mut().zip(&codes) {
            let (step, code) = (u16x16::from_slice(simd, slot), u16x16::from_fn(simd, |block| code[block].into()));
            *slot = (sample ^ BIAS).into();
            let mut size = step >> 3;
            for (bit, part) in [(1, step >> 2), (2, step >> 1), (4, step)] {
                size += (code & bit).simd_eq(none).select(none, part);
            }
            sample = code.simd_lt(8).select(sample.saturating_add(size), sample.saturating_sub(size));
        }

        transpose::<S, u16x32<S>>(simd, FRAMES, steps.as_flattened_mut(), &mut [0; TOGETHER * FRAMES]);
    }
}

/// `rows` is a power of 4.
#[inline(always)]
fn transpose<S: Simd, V: SimdBase<S>>(simd: S, rows: usize, table: &mut [V::Element], spare: &mut [V::Element]) {
    for _ in 0..rows.ilog(4) {
        weave::<S, V>(simd, table, spare);
        weave::<S, V>(simd, spare, table);
    }
}

#[inline(always)]
fn look_up<S: Simd>(table: &[u8; 128], indices: u8x64<S>) -> u8x64<S> {
    u8x64::from_slice(indices.simd, &table[..64])
        .concat_swizzle_dyn(u8x64::from_slice(indices.simd, &table[64..]), indices)
}

/// Interleaves the two halves of `from`. Doing so n times transposes 2^n rows.
#[inline(always)]
fn weave<S: Simd, V: SimdBase<S>>(simd: S, from: &[V::Element], to: &mut [V::Element]) {
    let (first, second) = from.split_at(from.len() / 2);
    for ((to, first), second) in
        to.chunks_exact_mut(2 * V::LEN).zip(first.chunks_exact(V::LEN)).zip(second.chunks_exact(V::LEN))
    {
        let (low, high) = V::from_slice(simd, first).interleave(V::from_slice(simd, second));
        low.store_slice(&mut to[..V::LEN]);
        high.store_slice(&mut to[V::LEN..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::ImaLayout;
    use crate::dsp::ima::ImaChannel;

    #[test]
    fn it_equals_the_plain_decoder_on_any_codes() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            // Some masks keep the steps small, and others drive the samples into their limits.
            let mask = [0xFF, 0xBB, 0x77, 0xB7][round % 4];
            let blocks = BlockLanes {
                samples: std::array::from_fn(|_| random.i16(..)),
                steps: std::array::from_fn(|_| random.u8(..=LAST_STEP as u8)),
                codes: std::array::from_fn(|_| std::array::from_fn(|_| random.u8(..) & mask)),
            };
            let mut expected = [[0; FRAMES]; TOGETHER];
            for (index, out) in expected.iter_mut().enumerate() {
                let block = [&blocks.samples[index].to_le_bytes()[..], &[blocks.steps[index], 0], &blocks.codes[index]];
                ImaChannel { layout: ImaLayout::Words, channel: 0, channels: 1 }.decode(&block.concat(), out);
            }
            for level in [Level::new(), Level::baseline()] {
                let mut out = [[0; FRAMES]; TOGETHER];
                blocks.decode(level, &mut out);
                assert_eq!(out, expected);
            }
        }
    }
}
