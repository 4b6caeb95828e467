//! Seeded chance. SplitMix64 is written out so that no library upgrade can change the sounds.

use crate::signal::Signal;
use std::f64::consts::TAU;

pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        low + (high - low) * (bits ^ bits >> 31) as f64 / u64::MAX as f64
    }

    /// Every octave is as likely as any other.
    pub fn hertz(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// From 0 to 1, mostly small, as the sizes of natural events are.
    pub fn strength(&mut self) -> f64 {
        self.between(0.0, 1.0).powi(4)
    }

    pub fn noise(&mut self, seconds: f64) -> Signal {
        Signal::from_fn(seconds, |_| self.between(-1.0, 1.0))
    }

    /// Poisson times. `density` is the share, from 0 to 1, of `per_second` that occurs at each time.
    pub fn times(&mut self, seconds: f64, per_second: f64, density: impl Fn(f64) -> f64) -> Vec<f64> {
        let candidates: Vec<_> = (0..(seconds * per_second) as usize).map(|_| self.between(0.0, seconds)).collect();
        candidates.into_iter().filter(|&at| self.between(0.0, 1.0) < density(at)).collect()
    }

    /// A smooth curve, mostly within ±1, that repeats after `period` seconds and has nothing faster than `hertz`.
    pub fn wander(&mut self, period: f64, hertz: f64) -> impl Fn(f64) -> f64 + use<> {
        let phases: Vec<_> = (0..(period * hertz).ceil() as usize).map(|_| self.between(0.0, TAU)).collect();
        move |t| {
            let waves = phases.iter().zip(1..).map(|(phase, n)| (TAU * f64::from(n) * t / period + phase).sin());
            waves.sum::<f64>() / (2.0 * phases.len() as f64).sqrt()
        }
    }
}
