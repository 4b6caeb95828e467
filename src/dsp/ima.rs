//! IMA ADPCM: four bits a sample, in blocks that each start afresh.

use super::ima_blocks::BlockLanes;
use crate::base::ImaLayout;

/// An FSB block has 64 frames: its header's, and 63 of its 64 codes. A WAV block uses every code.
pub const FSB_BLOCK_FRAMES: usize = 64;
pub const FSB_BLOCK_BYTES: usize = 36;
/// Each sample depends on the one before, so a vector works on this many blocks at once.
pub const TOGETHER: usize = 16;

#[rustfmt::skip]
pub const STEPS: [i32; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107,
    118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963,
    1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894,
    6484, 7132, 7845, 8630, 9493, 10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794,
    32767,
];
pub(super) const LAST_STEP: i32 = STEPS.len() as i32 - 1;
pub(super) const STEP_CHANGES: [i32; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

/// For each step and code: the change in the sample above the low 8 bits, and the next step in them.
static MOVES: [[i32; 16]; 128] = {
    let mut moves = [[0; 16]; 128];
    let mut entry = 0;
    while entry < STEPS.len() * 16 {
        let (index, code) = (entry / 16, entry as i32 % 16);
        let step = STEPS[index];
        let size = (step >> 3) + (code & 1) * (step >> 2) + (code >> 1 & 1) * (step >> 1) + (code >> 2 & 1) * step;
        let next = index as i32 + STEP_CHANGES[code as usize & 7];
        let next = if next < 0 {
            0
        } else if next > LAST_STEP {
            LAST_STEP
        } else {
            next
        };
        moves[index][code as usize] = (if code & 8 == 0 { size } else { -size }) << 8 | next;
        entry += 1;
    }
    moves
};

#[derive(Clone, Copy)]
struct ImaState {
    sample: i16,
    step: u8,
}

impl ImaState {
    #[inline(always)]
    fn after(self, code: u8) -> Self {
        let entry = MOVES[usize::from(self.step & 127)][usize::from(code & 15)];
        Self { sample: (i32::from(self.sample) + (entry >> 8)).clamp(-32_768, 32_767) as i16, step: entry as u8 }
    }
}

/// Where one channel's bytes lie in a block.
#[derive(Clone, Copy)]
pub struct ImaChannel {
    pub layout: ImaLayout,
    pub channel: usize,
    pub channels: usize,
}

impl ImaChannel {
    /// The offsets of the first sample and of its step.
    #[inline(always)]
    fn header(self) -> (usize, usize) {
        match self.layout {
            ImaLayout::Words => (4 * self.channel, 4 * self.channel + 2),
            ImaLayout::HalfWords => (2 * self.channel, 2 * (self.channels + self.channel)),
        }
    }

    /// The offset of the channel's byte `index`, which holds two codes, the earlier in its low half.
    #[inline(always)]
    fn codes(self, index: usize) -> usize {
        let bits = if self.layout == ImaLayout::Words { 2 } else { 1 };
        4 * self.channels + (((index >> bits) * self.channels + self.channel) << bits) + (index & ((1 << bits) - 1))
    }

    #[inline(always)]
    fn first(self, block: &[u8]) -> ImaState {
        let (sample, step) = self.header();
        ImaState {
            sample: i16::from_le_bytes([block[sample], block[sample + 1]]),
            step: block[step].min(LAST_STEP as u8),
        }
    }

    /// Decodes up to [`TOGETHER`] FSB blocks side by side.
    pub fn decode_together(self, blocks: &[u8], out: &mut [[i16; FSB_BLOCK_FRAMES]; TOGETHER]) {
        let mut gathered = BlockLanes::default();
        for (index, block) in blocks.chunks_exact(FSB_BLOCK_BYTES * self.channels).take(TOGETHER).enumerate() {
            ImaState { sample: gathered.samples[index], step: gathered.steps[index] } = self.first(block);
            let codes = &mut gathered.codes[index];
            match (self.channels, self.layout) {
                (1, _) => codes.copy_from_slice(&block[4..]),
                (_, ImaLayout::Words) => self.gather::<4>(block, codes),
                (_, ImaLayout::HalfWords) => self.gather::<2>(block, codes),
            }
        }
        gathered.decode(fearless_simd::Level::new(), out);
    }

    #[inline(always)]
    fn gather<const BYTES: usize>(self, block: &[u8], codes: &mut [u8]) {
        for (index, codes) in codes.as_chunks_mut::<BYTES>().0.iter_mut().enumerate() {
            codes.copy_from_slice(&block[self.codes(BYTES * index)..][..BYTES]);
        }
    }

    /// Decodes the first `out.len()` frames of `block`.
    pub fn decode(self, block: &[u8], out: &mut [i16]) {
        let Some((first, rest)) = out.split_first_mut() else { return };
        let mut state = self.first(block);
        *first = state.sample;
        for (index, pair) in rest.chunks_mut(2).enumerate() {
            let codes = block[self.codes(index)];
            for (out, code) in pair.iter_mut().zip([codes, codes >> 4]) {
                state = state.after(code);
                *out = state.sample;
            }
        }
    }

    /// Encodes up to 64 frames into a zeroed FSB block. It tries several first steps, so that an attack is not dulled.
    pub fn encode(self, samples: &[i16], block: &mut [u8]) {
        let Some((&first, rest)) = samples.split_first() else { return };
        let change = |(a, b): (&i16, &i16)| (i32::from(*a) - i32::from(*b)).abs();
        let typical = samples.iter().zip(rest).take(4).map(change).max().unwrap_or(0);
        let guess = STEPS.partition_point(|&step| step < typical) as i32;
        let tries = [-12, -6, 0, 12].map(|offset| (guess + offset).clamp(0, LAST_STEP) as u8);
        let tries = tries.map(|step| (choose_codes(ImaState { sample: first, step }, rest), step));
        let Some(((_, codes), step)) = tries.into_iter().min() else { return };

        let (sample_at, step_at) = self.header();
        block[sample_at..][..2].copy_from_slice(&first.to_le_bytes());
        block[step_at] = step;
        for (index, pair) in codes.chunks(2).enumerate() {
            block[self.codes(index)] = pair[0] | pair[1] << 4;
        }
    }
}

/// The nearest code for each sample in turn, and their squared error.
fn choose_codes(mut state: ImaState, samples: &[i16]) -> (u64, [u8; FSB_BLOCK_FRAMES]) {
    let (mut error, mut codes) = (0, [0; FSB_BLOCK_FRAMES]);
    for (&sample, code) in samples.iter().zip(&mut codes) {
        let change = i32::from(sample) - i32::from(state.sample);
        let size = (4 * change.abs() / STEPS[usize::from(state.step)]).min(7) as u8;
        *code = size | u8::from(change < 0) << 3;
        state = state.after(*code);
        error += u64::from(state.sample.abs_diff(sample)).pow(2);
    }
    (error, codes)
}
