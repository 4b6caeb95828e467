//! The interface's chime and the guide's voice.

use crate::instruments::{celesta, hertz};
use crate::models::burst;
use crate::random::Random;
use crate::signal::{Signal, ease, swell};
use std::f64::consts::TAU;

/// A start, a length, the notes that it glides from and to, and the first two formants of its vowel.
type Syllable = (f64, f64, [u8; 2], [f64; 2]);

/// Stressed at the start, and falling at the end.
pub const ENGLISH: &[Syllable] = &[
    (0.06, 0.24, [69, 74], [500.0, 2100.0]),
    (0.33, 0.1, [71, 69], [600.0, 1300.0]),
    (0.47, 0.14, [74, 78], [650.0, 1800.0]),
    (0.63, 0.25, [78, 74], [600.0, 1700.0]),
];

/// Quick and even, and rising at the end.
pub const FRENCH: &[Syllable] = &[
    (0.06, 0.09, [66, 66], [380.0, 1800.0]),
    (0.17, 0.13, [71, 69], [520.0, 950.0]),
    (0.33, 0.09, [66, 67], [750.0, 1400.0]),
    (0.44, 0.09, [69, 69], [450.0, 1500.0]),
    (0.55, 0.09, [64, 66], [400.0, 900.0]),
    (0.67, 0.23, [69, 76], [700.0, 1200.0]),
];

pub fn chime() -> Signal {
    Signal::sequence([(0.0, 0.75, celesta(81, 0.12)), (0.09, 1.0, celesta(86, 0.15))]).lasting(0.7)
}

/// Sung syllables through a small radio, between two puffs of squelch.
pub fn robot(phrase: &[Syllable]) -> Signal {
    let random = &mut Random(100);
    let squelch = [0.0, 0.92].map(|at| (at, 0.1, burst(random, 1200.0, 3500.0, 0.004, 0.012)));
    let voice = phrase.iter().map(|&(at, seconds, notes, vowel)| (at, 1.0, sing(seconds, notes.map(hertz), vowel)));
    Signal::sequence(voice.chain(squelch)).saturate(1.2).band(300.0, 3400.0).lasting(1.04)
}

fn sing(seconds: f64, [from, to]: [f64; 2], vowel: [f64; 2]) -> Signal {
    let pitch = |t: f64| (from + (to - from) * ease(1.6 * t / seconds)) * (1.0 + 0.018 * (TAU * 17.0 * t).sin());
    let buzz = Signal::oscillator(seconds, pitch, |phase, _| (phase + 2.2 * phase.sin()).sin());
    // The formants open as a mouth does.
    let [low, high] = vowel.map(|hertz| buzz.clone().resonate(|t| hertz * (0.65 + 0.35 * ease(t / 0.05)), 3.5));
    Signal::layers([(1.0, low), (0.6, high)]).shape(swell(0.012, 0.04, seconds))
}
