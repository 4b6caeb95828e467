//! Small physical models that the effects are built from.

use crate::random::Random;
use crate::signal::{RATE, Signal, frames, strike};
use realfft::num_complex::Complex64;
use std::f64::consts::TAU;

/// After this many time constants a decay is down by 70 dB.
const DECAYS: f64 = 8.0;

/// A struck object. Each mode is a frequency, a time constant and an amplitude.
pub fn modes(modes: impl IntoIterator<Item = (f64, f64, f64)>) -> Signal {
    let mut sum = Vec::new();
    for (hertz, decay, amplitude) in modes.into_iter().filter(|mode| mode.0 < RATE / 4.0) {
        let length = frames(DECAYS * decay);
        sum.resize(sum.len().max(length), 0.0);
        let turn = Complex64::new(-1.0 / (decay * RATE), TAU * hertz / RATE).exp();
        let mut phasor = Complex64::from(amplitude);
        for sample in &mut sum[..length] {
            *sample += phasor.im;
            phasor *= turn;
        }
    }
    Signal(sum)
}

pub fn burst(random: &mut Random, low: f64, high: f64, attack: f64, decay: f64) -> Signal {
    random.noise(attack + DECAYS * decay).band(low, high).shape(strike(attack, decay))
}

/// The low body of an impact: a sine that falls to `hertz`.
pub fn thump(hertz: f64, decay: f64) -> Signal {
    let pitch = |t: f64| hertz * (1.0 + 1.2 * (-2.5 * t / decay).exp());
    Signal::oscillator(DECAYS * decay, pitch, |phase, _| phase.sin()).shape(strike(0.002, decay))
}

/// An irregular object whose lowest mode is `hertz`. Stone rings for a few milliseconds, and steel for longer.
pub fn knock(random: &mut Random, hertz: f64, decay: f64) -> Signal {
    let ring = modes((0..10).map(|index| {
        let ratio = if index == 0 { 1.0 } else { random.hertz(1.2, 6.0) };
        (hertz * ratio, decay / ratio.sqrt(), random.between(-1.0, 1.0) / ratio.sqrt())
    }));
    Signal::layers([(1.0, ring), (0.7, burst(random, hertz, (8.0 * hertz).min(14_000.0), 0.0002, decay.min(0.003)))])
}

/// Crunch: a tiny fracture at each of `times`, each with a pitch of its own between `low` and `high`.
pub fn grains(random: &mut Random, times: &[f64], low: f64, high: f64) -> Signal {
    Signal::sequence(times.iter().map(|&at| {
        let hertz = random.hertz(low, high);
        (at, random.strength(), modes([(hertz, random.between(0.5, 2.0) / hertz, random.between(-1.0, 1.0))]))
    }))
}

/// Grains that thin out and weaken together, following `envelope`.
pub fn crunch(
    random: &mut Random,
    per_second: f64,
    (low, high): (f64, f64),
    envelope: impl Fn(f64) -> f64 + Copy,
) -> Signal {
    let times = random.times(2.0, per_second, envelope);
    grains(random, &times, low, high).shape(|t| envelope(t).sqrt())
}

/// A bubble rings at Minnaert's frequency, and goes sharp by `rise` in each time constant as it nears the surface.
pub fn bubble(millimetres: f64, rise: f64) -> Signal {
    let hertz = 3260.0 / millimetres;
    // Thermal and radiation losses.
    let decay = 1.0 / (0.043 * hertz + 0.0014 * hertz.powf(1.5));
    Signal::oscillator(DECAYS * decay, |t| hertz * (1.0 + rise * t / decay), |phase, _| phase.sin())
        .shape(strike(0.7 / hertz, decay))
}

/// A bubble at each of `times`, with radii between `small` and `large` millimetres. Large ones are rarer and louder.
pub fn bubbles(random: &mut Random, times: &[f64], small: f64, large: f64) -> Signal {
    Signal::sequence(times.iter().map(|&at| {
        let radius = small * (large / small).powf(random.between(0.0, 1.0).powf(1.5));
        (at, random.strength() * radius.powf(0.6), bubble(radius, random.between(0.02, 0.14)))
    }))
}

/// Friedlander's blast wave: a sudden pressure that lasts `seconds`, then a shallower suction.
pub fn shock(seconds: f64) -> Signal {
    Signal::from_fn(12.0 * seconds, |t| (1.0 - t / seconds) * (-t / seconds).exp())
}

/// The turbulence after a blast, which darkens from `bright` to `dark` as it dies.
pub fn roar(random: &mut Random, bright: f64, dark: f64, decay: f64) -> Signal {
    let (seconds, billow) = (DECAYS * decay, random.wander(DECAYS * decay, 18.0));
    let cutoff = |t: f64| dark + (bright - dark) * (-2.0 * t / decay).exp();
    let noise = random.noise(seconds).sweep_low_pass(cutoff).high_pass(40.0);
    // A narrower band holds less power, which the square root gives back.
    noise.shape(|t| strike(0.003, decay)(t) * (0.5 * billow(t)).exp() / cutoff(t).sqrt())
}
