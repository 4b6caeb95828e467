//! One channel of sound in the making, and what shapes it. Times are in seconds and frequencies in hertz.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

/// At least twice the rate of any file, which leaves room for the harmonics of saturation and FM.
pub const RATE: f64 = 88_200.0;

pub fn frames(seconds: f64) -> usize {
    (seconds * RATE).round() as usize
}

/// Rises smoothly from 0 to 1 as `x` does.
pub fn ease(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

/// An envelope that rises for `attack`, then falls by a factor of e in each `decay`.
pub fn strike(attack: f64, decay: f64) -> impl Fn(f64) -> f64 + Copy {
    move |t| ease(t / attack) * (-(t - attack).max(0.0) / decay).exp()
}

/// An envelope that rises, holds and is back at zero at `seconds`.
pub fn swell(attack: f64, release: f64, seconds: f64) -> impl Fn(f64) -> f64 + Copy {
    move |t| ease(t / attack) * ease((seconds - t) / release)
}

#[derive(Clone, Default)]
pub struct Signal(pub Vec<f64>);

impl Signal {
    pub fn from_fn(seconds: f64, mut sample: impl FnMut(f64) -> f64) -> Self {
        Self((0..frames(seconds)).map(|frame| sample(frame as f64 / RATE)).collect())
    }

    /// `wave` takes the phase and the time.
    pub fn oscillator(seconds: f64, hertz: impl Fn(f64) -> f64, wave: impl Fn(f64, f64) -> f64) -> Self {
        let mut phase = 0.0;
        Self::from_fn(seconds, |t| {
            phase += TAU * hertz(t) / RATE;
            wave(phase, t)
        })
    }

    /// The sum of `layers`, each brought to its own peak.
    pub fn layers(layers: impl IntoIterator<Item = (f64, Self)>) -> Self {
        Self::sequence(layers.into_iter().map(|(peak, layer)| (0.0, peak, layer)))
    }

    /// The sum of `events`, each with its start and its peak.
    pub fn sequence(events: impl IntoIterator<Item = (f64, f64, Self)>) -> Self {
        let mut sum = Self::default();
        for (at, peak, event) in events {
            let (start, gain) = (frames(at), peak / event.peak());
            sum.0.resize(sum.0.len().max(start + event.0.len()), 0.0);
            sum.0[start..].iter_mut().zip(event.0).for_each(|(sum, sample)| *sum += gain * sample);
        }
        sum
    }

    pub fn seconds(&self) -> f64 {
        self.0.len() as f64 / RATE
    }

    /// Never zero, so that it can divide.
    pub fn peak(&self) -> f64 {
        self.0.iter().fold(1e-12, |peak, sample| sample.abs().max(peak))
    }

    pub fn shape(self, envelope: impl Fn(f64) -> f64) -> Self {
        self.map(|sample, t| sample * envelope(t))
    }

    /// Cuts or pads it to `seconds`, fading out over the last fifth.
    pub fn lasting(mut self, seconds: f64) -> Self {
        self.0.resize(frames(seconds), 0.0);
        self.shape(|t| ease((seconds - t) / (0.2 * seconds)))
    }

    /// Makes a loop by adding whatever sounds after `seconds` onto the start.
    pub fn wrap(self, seconds: f64) -> Self {
        let mut looped = vec![0.0; frames(seconds)];
        for lap in self.0.chunks(looped.len()) {
            looped.iter_mut().zip(lap).for_each(|(sum, sample)| *sum += sample);
        }
        Self(looped)
    }

    /// Filters a loop. A first lap brings the filter to the state that it has at the seam.
    pub fn circular(self, filter: impl FnOnce(Self) -> Self) -> Self {
        Self(filter(Self(self.0.repeat(2))).0.split_off(self.0.len()))
    }

    /// Soft clipping: `drive` is how far the peak goes into the curve.
    pub fn saturate(self, drive: f64) -> Self {
        let gain = drive / self.peak();
        self.map(|sample, _| (gain * sample).tanh())
    }

    pub fn low_pass(self, hertz: f64) -> Self {
        self.sweep_low_pass(|_| hertz)
    }

    pub fn sweep_low_pass(self, hertz: impl Fn(f64) -> f64) -> Self {
        self.filter(hertz, FRAC_1_SQRT_2, |[low, _, _]| low)
    }

    pub fn high_pass(self, hertz: f64) -> Self {
        self.filter(|_| hertz, FRAC_1_SQRT_2, |[_, _, high]| high)
    }

    pub fn band(self, low: f64, high: f64) -> Self {
        self.high_pass(low).low_pass(high)
    }

    pub fn resonate(self, hertz: impl Fn(f64) -> f64, q: f64) -> Self {
        self.filter(hertz, q, |[_, band, _]| band / q)
    }

    /// A trapezoidal state-variable filter, which stays stable while its frequency moves.
    fn filter(self, hertz: impl Fn(f64) -> f64, q: f64, output: impl Fn([f64; 3]) -> f64) -> Self {
        let (mut first, mut second) = (0.0, 0.0);
        self.map(|sample, t| {
            let g = (PI * hertz(t) / RATE).tan();
            let high = (sample - (g + 1.0 / q) * first - second) / (1.0 + g * (g + 1.0 / q));
            let band = g * high + first;
            let low = g * band + second;
            (first, second) = (g * high + band, g * band + low);
            output([low, band, high])
        })
    }

    fn map(mut self, mut change: impl FnMut(f64, f64) -> f64) -> Self {
        for (frame, sample) in self.0.iter_mut().enumerate() {
            *sample = change(*sample, frame as f64 / RATE);
        }
        self
    }
}
