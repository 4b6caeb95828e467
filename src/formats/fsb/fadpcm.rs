//! FMOD's own ADPCM. A block is of one channel, and the channels' blocks take turns. Its header has four bits of
//! predictor and four of scale for each of eight groups, and the two samples before it. A group is 32 samples of four bits.

use crate::base::Sample;

pub const BLOCK_BYTES: usize = 140;
pub const BLOCK_FRAMES: usize = 256;
const GROUP_FRAMES: usize = 32;
/// The weights of the last sample and of the one before it, in 64ths.
const PREDICTORS: [(i32, i32); 7] = [(0, 0), (60, 0), (122, -60), (115, -52), (98, -55), (0, 0), (0, 0)];

/// Adds the frames of whole blocks to `out`.
pub fn decode(bytes: &[u8], channels: usize, out: &mut Vec<f32>) {
    for blocks in bytes.chunks_exact(BLOCK_BYTES * channels) {
        let start = out.len();
        out.resize(start + BLOCK_FRAMES * channels, 0.0);
        for (channel, block) in blocks.as_chunks().0.iter().enumerate() {
            decode_block(block, out[start + channel..].iter_mut().step_by(channels));
        }
    }
}

fn decode_block<'a>(block: &[u8; BLOCK_BYTES], out: impl Iterator<Item = &'a mut f32>) {
    let nibble = |offset: usize, index: usize| block[offset + index / 2] >> (index % 2 * 4) & 15;
    let [mut last, mut before] = [8, 10].map(|at| i32::from(i16::from_le_bytes([block[at], block[at + 1]])));
    for (frame, out) in out.enumerate() {
        let group = frame / GROUP_FRAMES;
        let weights = PREDICTORS[usize::from(nibble(0, group)) % PREDICTORS.len()];
        let difference = i32::from((nibble(12, frame) << 4) as i8 >> 4) << nibble(4, group);
        let sample = (difference + ((weights.0 * last + weights.1 * before) >> 6)).clamp(-32_768, 32_767);
        before = std::mem::replace(&mut last, sample);
        *out = sample as f32 * Sample::FULL_SCALE;
    }
}
