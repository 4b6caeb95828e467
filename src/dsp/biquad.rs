//! Second-order filters, from Robert Bristow-Johnson's formulas.

use super::Block;
use super::reverb::flush;
use crate::base::{MAX_CHANNELS, RATE};
use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    LowPass,
    HighPass,
    BandPass,
    LowShelf,
    HighShelf,
    Peak,
}

#[derive(Clone)]
pub struct Biquad {
    forward: [f64; 3],
    back: [f64; 2],
    /// For each channel, the last two inputs and outputs. This form takes a change of tuning without a jump.
    history: [[f64; 4]; MAX_CHANNELS],
}

impl Biquad {
    pub fn new(response: Response, hertz: f64, q: f64, db: f64) -> Self {
        let (sin, cos) = (TAU * hertz / f64::from(RATE)).sin_cos();
        let (alpha, a) = (sin / (2.0 * q), 10f64.powf(db / 40.0));
        let poles = [1.0 + alpha, -2.0 * cos, 1.0 - alpha];
        let shelf = |side: f64| {
            let (plus, minus, width, cos) = (a + 1.0, a - 1.0, 2.0 * a.sqrt() * alpha, side * cos);
            let zeros = [plus - minus * cos + width, 2.0 * side * (minus - plus * cos), plus - minus * cos - width];
            (
                zeros.map(|zero| a * zero),
                [plus + minus * cos + width, -2.0 * side * (minus + plus * cos), plus + minus * cos - width],
            )
        };
        let (zeros, poles) = match response {
            Response::LowPass => ([0.5, 1.0, 0.5].map(|part| part * (1.0 - cos)), poles),
            Response::HighPass => ([0.5, -1.0, 0.5].map(|part| part * (1.0 + cos)), poles),
            Response::BandPass => ([alpha, 0.0, -alpha], poles),
            Response::LowShelf => shelf(1.0),
            Response::HighShelf => shelf(-1.0),
            Response::Peak => {
                ([1.0 + alpha * a, -2.0 * cos, 1.0 - alpha * a], [1.0 + alpha / a, -2.0 * cos, 1.0 - alpha / a])
            }
        };
        Self {
            forward: zeros.map(|zero| zero / poles[0]),
            back: [poles[1] / poles[0], poles[2] / poles[0]],
            history: Default::default(),
        }
    }

    pub fn process(&mut self, block: &mut Block) {
        let ([b0, b1, b2], [a1, a2]) = (self.forward, self.back);
        for (plane, history) in block.planes_mut().iter_mut().zip(&mut self.history) {
            let [mut x1, mut x2, mut y1, mut y2] = *history;
            for sample in plane {
                let x = f64::from(*sample);
                let y = b0 * x + b1 * x1 + b2 * x2 - a2 * y2 - a1 * y1;
                (x2, x1, y2, y1, *sample) = (x1, x, y1, y, flush(y as f32));
            }
            *history = if y1.abs() + y2.abs() < 1e-15 { [x1, x2, 0.0, 0.0] } else { [x1, x2, y1, y2] };
        }
    }
}
