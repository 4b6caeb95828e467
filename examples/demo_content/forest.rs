//! The river, the wind and the birds.

use crate::master::Clip;
use crate::models::{bubbles, grains};
use crate::output::Samples;
use crate::random::Random;
use crate::signal::{Signal, swell};
use std::f64::consts::{PI, TAU};

const LAP: f64 = 4.8;

pub fn bank() -> Samples {
    vec![
        ("river", Clip::looped([river()], 22_050)),
        ("wind", Clip::looped([wind(31, 0.0), wind(32, 0.35)], 22_050)),
        ("bird_1", Clip::once(whistler(), 24_000)),
        ("bird_2", Clip::once(triller(), 24_000)),
        ("bird_3", Clip::once(warbler(), 24_000)),
    ]
}

fn river() -> Signal {
    let random = &mut Random(30);
    // Spray, babble and gurgle. Each comes in clusters, as water does when it folds over a stone.
    let [spray, babble, gurgle] =
        [(5000.0, 0.45, 1.6), (1500.0, 1.3, 5.0), (130.0, 4.0, 11.0)].map(|(per_second, small, large)| {
            let eddies = random.wander(LAP, 7.0);
            let times = random.times(LAP, per_second, |t| 0.5 + 0.45 * eddies(t));
            bubbles(random, &times, small, large).wrap(LAP)
        });
    let flow = random.wander(LAP, 3.0);
    let rush = random.noise(LAP).circular(|noise| noise.band(180.0, 1500.0)).shape(|t| 1.0 + 0.2 * flow(t));
    Signal::layers([(0.4, spray), (1.0, babble), (0.55, gurgle), (0.25, rush)]).saturate(1.0)
}

/// One side. The same gusts reach the two sides `lag` seconds apart, and so cross the listener.
fn wind(seed: u64, lag: f64) -> Signal {
    let random = &mut Random(seed);
    let gusts = Random(33).wander(LAP, 0.6);
    // The gusts are shallow, since a deep one would mark each lap.
    let gust = |t: f64| (0.3 * gusts(t - lag)).exp();
    let flutter = random.wander(LAP, 9.0);
    let air = random.noise(LAP).circular(|noise| noise.resonate(|t| 380.0 * gust(t), 1.1).band(90.0, 1400.0));
    let hush = random.noise(LAP).circular(|noise| noise.band(1100.0, 3500.0));
    let times = random.times(LAP, 6000.0, |t| 0.5 * gust(t) + 0.3 * flutter(t));
    let leaves = grains(random, &times, 1800.0, 7500.0).wrap(LAP);
    Signal::layers([(1.0, air), (0.16, hush.shape(gust)), (0.24, leaves.shape(gust))]).shape(gust)
}

/// A nearly pure whistle. `pitch` takes the share of the syllable that has passed.
fn syllable(seconds: f64, pitch: impl Fn(f64) -> f64) -> Signal {
    let wave = |phase: f64, _| phase.sin() + 0.04 * (2.0 * phase).sin() + 0.01 * (3.0 * phase).sin();
    Signal::oscillator(seconds, |t| pitch(t / seconds), wave).shape(swell(0.25 * seconds, 0.45 * seconds, seconds))
}

/// Two notes, high then low, three times over.
fn whistler() -> Signal {
    let calls = [(0.0, 0.7, 1.0), (0.3, 1.0, 1.01), (0.61, 0.85, 0.99)].into_iter().flat_map(|(at, peak, tune)| {
        let high = syllable(0.08, |x| tune * (4100.0 + 500.0 * (PI * x).sin() - 400.0 * x));
        let low = syllable(0.14, |x| tune * (2950.0 + 700.0 * (-12.0 * x).exp() + 25.0 * (7.0 * TAU * x).sin()));
        [(at, 0.7 * peak, high), (at + 0.105, peak, low)]
    });
    Signal::sequence(calls).lasting(0.95)
}

/// A falling trill that quickens, then a flourish.
fn triller() -> Signal {
    let trill = (0..9).map(f64::from).map(|n| {
        let chirp = syllable(0.042, |x| 4700.0 - 130.0 * n - 1500.0 * x.powf(0.7));
        (0.078 * n - 0.0018 * n * n, 0.35 + 0.07 * n, chirp)
    });
    let flourish = syllable(0.15, |x| 2500.0 + 1700.0 * (PI * x.powf(1.3)).sin());
    Signal::sequence(trill.chain([(0.57, 1.0, flourish)])).lasting(0.8)
}

/// A low, fluting phrase that ends on a question.
fn warbler() -> Signal {
    Signal::sequence([
        (0.0, 0.7, syllable(0.16, |x| 1700.0 + 450.0 * x * x)),
        (0.19, 1.0, syllable(0.11, |x| 2550.0 - 350.0 * x)),
        (0.33, 0.85, syllable(0.22, |x| 1950.0 + 190.0 * (6.0 * TAU * x).sin())),
        (0.62, 0.75, syllable(0.17, |x| 2100.0 + 1000.0 * x * x + 45.0 * (11.0 * TAU * x).sin())),
    ])
    .lasting(0.9)
}
