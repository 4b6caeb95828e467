//! Impulse Tracker's resonant low-pass filter, of two poles.

use crate::base::RATE;
use std::f32::consts::TAU;

#[derive(Clone, Default)]
pub struct ResonantFilter {
    /// For the input and the last two outputs. None until the filter is first closed.
    weights: Option<[f32; 3]>,
    history: [[f32; 2]; 2],
}

impl ResonantFilter {
    /// Both run from 0 to 127. Fully open and without resonance, it is left as it was.
    pub fn tune(&mut self, cutoff: f32, resonance: u8) {
        if cutoff >= 127.0 && resonance == 0 {
            return;
        }
        let hertz = 110.0 * (0.25 + cutoff / 24.0).exp2();
        let damping = 10f32.powf(-f32::from(resonance) * 24.0 / (128.0 * 20.0));
        let frames = RATE as f32 / (TAU * hertz);
        let (drag, mass) = (damping * (frames + 1.0) - 1.0, frames * frames);
        self.weights = Some([1.0, drag + 2.0 * mass, -mass].map(|weight| weight / (1.0 + drag + mass)));
    }

    pub fn apply(&mut self, left: &mut [f32], right: &mut [f32]) {
        let (Some([now, last, older]), [mut a, mut b]) = (self.weights, self.history) else { return };
        for (left, right) in left.iter_mut().zip(right) {
            // The offset keeps silence from decaying into denormals. The limit holds a swept resonance.
            let side =
                |side: usize, input: f32| (now * input + 1e-9 + older * b[side] + last * a[side]).clamp(-65e3, 65e3);
            (a, b) = ([side(0, *left), side(1, *right)], a);
            [*left, *right] = a;
        }
        self.history = [a, b];
    }
}
