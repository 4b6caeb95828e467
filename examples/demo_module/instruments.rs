//! The instruments, made of sines and noise. Each loop holds whole cycles of every partial, so it has no seam.

use super::it::Instrument;
use std::f64::consts::TAU;

pub const PAD: u8 = 1;
pub const BELL: u8 = 2;
pub const FLUTE: u8 = 3;
pub const DRIP: u8 = 4;
pub const BASS: u8 = 5;
pub const HORN: u8 = 6;
pub const PLUCK: u8 = 7;
pub const KICK: u8 = 8;
pub const SNARE: u8 = 9;
pub const HAT: u8 = 10;
pub const TOM: u8 = 11;

const MIDDLE_C_HERTZ: f64 = 261.6256;
const DRUM_RATE: u32 = 32_000;

/// In the order of their numbers.
pub fn all() -> Vec<Instrument> {
    let (mut snare_noise, mut hat_noise) = (noise(0.3), noise(0.95));
    vec![
        Instrument {
            envelope: &[(0, 0), (20, 34), (60, 64), (100, 30), (170, 0)],
            sustain: Some(2),
            ..chorus("pad", |harmonic| harmonic.powf(-1.7))
        },
        Instrument {
            envelope: &[(0, 64), (10, 42), (30, 22), (70, 8), (150, 0)],
            ..struck(
                "bell",
                64,
                160,
                &[(1.0, 1.0, 1.0), (2.0, 0.4, 0.2), (3.0, 0.16, 0.0), (4.0, 0.2, 0.0), (6.27, 0.08, 0.0)],
            )
        },
        Instrument {
            envelope: &[(0, 0), (7, 64), (30, 50), (44, 14), (70, 0)],
            sustain: Some(2),
            vibrato: [26, 9, 40],
            ..struck("flute", 64, 40, &[(1.0, 1.0, 1.0), (2.0, 0.4, 0.22), (3.0, 0.2, 0.1), (4.0, 0.06, 0.03)])
        },
        drum("drip", 0.12, |t| (TAU * (900.0 * t + 5000.0 * t * t)).sin() * (-38.0 * t).exp()),
        Instrument {
            envelope: &[(0, 64), (6, 48), (9, 0)],
            sustain: Some(1),
            ..struck("bass", 256, 16, &saw(18, 2.0))
        },
        Instrument {
            envelope: &[(0, 12), (2, 64), (14, 50), (22, 0)],
            sustain: Some(2),
            vibrato: [28, 8, 60],
            ..chorus("horn", |harmonic| 1.0 / harmonic / (1.0 + (harmonic / 7.0).powi(2)))
        },
        Instrument { envelope: &[(0, 64), (4, 30), (10, 10), (20, 0)], ..struck("pluck", 64, 40, &saw(10, 3.0)) },
        drum("kick", 0.26, |t| thump(t, 50.0, 120.0, 35.0) * (-11.0 * t).exp()),
        drum("snare", 0.22, |t| {
            0.7 * thump(t, 175.0, 90.0, 60.0) * (-30.0 * t).exp() + snare_noise() * (-17.0 * t).exp()
        }),
        drum("hat", 0.08, |t| hat_noise() * (-55.0 * t).exp()),
        drum("tom", 0.3, |t| (thump(t, 110.0, 70.0, 22.0) + 0.3 * thump(t, 176.0, 90.0, 30.0)) * (-10.0 * t).exp()),
    ]
}

/// Three voices, seven cents apart, whose beating is one loop long.
fn chorus(name: &'static str, level: fn(f64) -> f64) -> Instrument {
    const FRAMES: usize = 256 * 64;
    let value = |frame: usize| {
        let partial = |harmonic: f64, cycles: f64, weight: f64| {
            // Scattered phases keep the partials from all swelling at once.
            let phase = 0.618 * harmonic * harmonic * cycles;
            weight * level(harmonic) * (TAU * (harmonic * cycles * frame as f64 / FRAMES as f64 + phase)).sin()
        };
        (1..=12).map(f64::from).map(|n| partial(n, 255.0, 0.3) + partial(n, 256.0, 1.0) + partial(n, 257.0, 0.22)).sum()
    };
    pitched(name, 64, (0..FRAMES).map(value).collect(), 0)
}

/// A tone of `period` frames a cycle, which settles over `cycles` and then loops one. Each partial has a ratio, a
/// first level and a settled level, which is 0 unless the ratio is whole.
fn struck(name: &'static str, period: usize, cycles: usize, partials: &[(f64, f64, f64)]) -> Instrument {
    let value = |frame: usize| {
        let cycle = frame as f64 / period as f64;
        let fresh = (1.0 - cycle / cycles as f64).max(0.0).powi(3);
        let partial = |&(ratio, first, settled): &(f64, f64, f64)| {
            (settled + (first - settled) * fresh) * (TAU * ratio * cycle).sin()
        };
        partials.iter().map(partial).sum::<f64>() * (frame as f64 / 32.0).min(1.0)
    };
    pitched(name, period, (0..period * (cycles + 1)).map(value).collect(), period * cycles)
}

/// A sawtooth that darkens as a plucked string does.
fn saw(harmonics: u8, darkness: f64) -> Vec<(f64, f64, f64)> {
    (1..=harmonics).map(f64::from).map(|n| (n, 1.0 / n, n.powf(-darkness))).collect()
}

fn pitched(name: &'static str, period: usize, wave: Vec<f64>, loop_start: usize) -> Instrument {
    let rate = (MIDDLE_C_HERTZ * period as f64).round() as u32;
    Instrument { name, wave, rate, loop_start: Some(loop_start), ..Instrument::default() }
}

/// `sound` takes seconds. It is faded in over half a millisecond, and out over its last third.
fn drum(name: &'static str, seconds: f64, mut sound: impl FnMut(f64) -> f64) -> Instrument {
    let times = (0..(seconds * f64::from(DRUM_RATE)) as u32).map(|frame| f64::from(frame) / f64::from(DRUM_RATE));
    let wave = times.map(|t| sound(t) * (2000.0 * t).min(3.0 * (1.0 - t / seconds)).min(1.0)).collect();
    Instrument { name, wave, rate: DRUM_RATE, ..Instrument::default() }
}

/// A sine that starts `drop` above `hertz` and falls to it.
fn thump(t: f64, hertz: f64, drop: f64, speed: f64) -> f64 {
    (TAU * (hertz * t + drop * (1.0 - (-speed * t).exp()) / speed)).sin()
}

/// White noise, thinned by taking off a share of the value before.
fn noise(thinness: f64) -> impl FnMut() -> f64 {
    let (mut state, mut last) = (1u32, 0.0);
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let value = f64::from(state as i32) / f64::from(i32::MAX);
        value - thinness * std::mem::replace(&mut last, value)
    }
}
