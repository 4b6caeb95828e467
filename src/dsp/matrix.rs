//! The Dolby Surround matrix: the rear channel goes into left and right a quarter cycle early and a quarter late.

use super::Block;
use crate::base::TICK;
use std::f32::consts::{FRAC_1_SQRT_2, PI};

const DELAY: usize = MatrixEncoder::DELAY;

pub struct MatrixEncoder {
    /// A Hilbert transformer's taps at 1, 3, 5... frames from its centre. It is flat from about 100 Hz.
    taps: Vec<f32>,
    /// Left, right and rear, with the history that the filter needs.
    lines: [Vec<f32>; 3],
}

impl Default for MatrixEncoder {
    fn default() -> Self {
        let hamming = |offset: f32| 0.54 + 0.46 * (PI * offset / DELAY as f32).cos();
        let tap = |offset: usize| FRAC_1_SQRT_2 * hamming(offset as f32) * 2.0 / (PI * offset as f32);
        Self { taps: (1..=DELAY).step_by(2).map(tap).collect(), lines: [(); 3].map(|()| vec![0.0; 2 * DELAY + TICK]) }
    }
}

impl MatrixEncoder {
    pub const DELAY: usize = 383;

    /// Turns left, right and rear into Lt, Rt and silence, [`Self::DELAY`] frames later.
    pub fn process(&mut self, block: &mut Block) {
        for (line, plane) in self.lines.iter_mut().zip(block.planes()) {
            line.copy_within(TICK.., 0);
            line[2 * DELAY..].copy_from_slice(plane);
        }
        let mut shifted = [0.0; TICK];
        let rear = &self.lines[2];
        if rear.iter().any(|&sample| sample != 0.0) {
            for (tap, offset) in self.taps.iter().zip((1..).step_by(2)) {
                let pairs = rear[DELAY - offset..].iter().zip(&rear[DELAY + offset..]);
                shifted.iter_mut().zip(pairs).for_each(|(out, (early, late))| *out += tap * (early - late));
            }
        }
        for ((plane, line), sign) in block.planes_mut().iter_mut().zip(&self.lines).zip([1.0, -1.0]) {
            *plane = std::array::from_fn(|frame| line[DELAY + frame] + sign * shifted[frame]);
        }
        block.planes_mut()[2].fill(0.0);
    }
}
