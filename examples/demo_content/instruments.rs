//! Pitched instruments. A `note` is a MIDI number: 62 is the D above middle C.

use crate::models::modes;
use crate::random::Random;
use crate::signal::{Signal, ease, strike, swell};
use std::f64::consts::{PI, TAU};

pub fn hertz(note: u8) -> f64 {
    440.0 * ((f64::from(note) - 69.0) / 12.0).exp2()
}

/// A slightly stiff string, plucked by a fingertip at 0.28 of its length. High partials die first.
pub fn harp(note: u8) -> Signal {
    let (pitch, decay) = (hertz(note), 0.65 * (220.0 / hertz(note)).powf(0.4));
    modes((1..=14).map(f64::from).map(|n| {
        let partial = pitch * n * (1.0 + 4e-5 * n * n).sqrt();
        (partial, decay / n.powf(0.75), (0.28 * PI * n).sin() / n.powf(1.15) * (-partial / 5000.0).exp())
    }))
    .shape(|t| ease(t / 0.003))
}

/// A steel bar over a resonator. The second mode, a hair sharp of the first, makes it shimmer.
pub fn celesta(note: u8, decay: f64) -> Signal {
    let bar = [(1.0, 1.0, 1.0), (1.002, 0.9, 0.25), (2.0, 0.5, 0.14), (4.0, 0.18, 0.1), (6.27, 0.05, 0.04)];
    modes(bar.map(|(ratio, share, amplitude)| (ratio * hertz(note), share * decay, amplitude)))
        .shape(|t| ease(t / 0.002))
}

/// A wooden flute. It scoops up to the note with a puff of breath, and its vibrato arrives late.
pub fn flute(random: &mut Random, note: u8, held: f64) -> Signal {
    let (seconds, speed) = (held + 0.1, random.between(4.7, 5.3));
    let vibrato = |t: f64| ease((t - 0.22) / 0.5) * (TAU * speed * t).sin();
    let envelope = |t| swell(0.06, 0.17, seconds)(t) * (1.0 - 0.25 * t / seconds) * (1.0 + 0.1 * vibrato(t));
    let pitch = |t| hertz(note) * (1.0 + 0.004 * vibrato(t) - 0.008 * (-t / 0.03).exp());
    let tone = Signal::oscillator(seconds, pitch, |phase, t| {
        let overtones = 0.26 * (2.0 * phase).sin() + 0.11 * (3.0 * phase).sin() + 0.025 * (4.0 * phase).sin();
        phase.sin() + envelope(t) * overtones
    });
    let breath = random.noise(seconds).resonate(|_| 2.0 * hertz(note), 3.0).low_pass(4000.0);
    Signal::layers([(1.0, tone), (0.12, breath.shape(|t| 0.35 + strike(0.02, 0.06)(t)))]).shape(envelope)
}

/// One player of a muted string section, a few cents from the others.
pub fn strings(random: &mut Random, note: u8, seconds: f64) -> Signal {
    let (pitch, drift) = (hertz(note) * random.between(0.9975, 1.0025), random.wander(seconds, 1.5));
    let saw = |phase: f64, _| (1..=7).map(f64::from).map(|n| (n * phase).sin() / n).sum();
    Signal::oscillator(seconds, |t| pitch * (1.0 + 0.0015 * drift(t)), saw).low_pass(1000.0).shape(swell(
        0.25 * seconds,
        0.25 * seconds,
        seconds,
    ))
}

/// A round plucked bass, with enough harmonics to carry on small speakers.
pub fn bass(note: u8, seconds: f64) -> Signal {
    let string = [(1.0, 1.3, 1.0), (2.0, 0.9, 0.5), (3.0, 0.5, 0.2), (4.0, 0.3, 0.08)];
    modes(string.map(|(n, decay, amplitude)| (n * hertz(note), decay, amplitude)))
        .lasting(seconds)
        .shape(|t| ease(t / 0.012))
}
