//! Small arms: shots, and the handling of the pistol.

use crate::master::Clip;
use crate::models::{burst, crunch, knock, modes, roar, shock, thump};
use crate::output::Samples;
use crate::random::Random;
use crate::signal::{Signal, swell};

pub fn pistol() -> Samples {
    vec![
        ("fire_1", Clip::once(pistol_shot(50), 32_000)),
        ("fire_2", Clip::once(pistol_shot(51), 32_000)),
        ("shell", Clip::once(shell(), 32_000)),
    ]
}

pub fn handling() -> Samples {
    vec![("pickup", Clip::once(pickup(), 44_100)), ("reload", Clip::once(reload(), 44_100))]
}

pub fn rifles() -> Samples {
    vec![
        ("rifle_near_1", Clip::once(rifle_near(60), 32_000)),
        ("rifle_near_2", Clip::once(rifle_near(61), 32_000)),
        ("rifle_far_1", Clip::once(rifle_far(62), 22_050)),
        ("rifle_far_2", Clip::once(rifle_far(63), 22_050)),
    ]
}

/// The crack, the gas and the punch, driven together as they would overload an ear. A pistol's `size` is 1.
pub fn report(random: &mut Random, size: f64) -> Signal {
    let size = size * random.between(0.92, 1.08);
    Signal::layers([
        (1.0, shock(0.0007 * size)),
        (0.8, burst(random, 1500.0, 9000.0, 0.0002, 0.007 * size)),
        (1.0, burst(random, 300.0 / size.sqrt(), 2200.0 / size.sqrt(), 0.0005, 0.022 * size)),
        (0.55, thump(105.0 / size.sqrt(), 0.025 * size)),
        (0.25, roar(random, 5000.0, 900.0 / size.sqrt(), 0.08 * size)),
    ])
    .saturate(4.0)
}

fn pistol_shot(seed: u64) -> Signal {
    let random = &mut Random(seed);
    Signal::sequence([
        (0.0, 1.0, report(random, 1.0)),
        (0.028, 0.2, knock(random, 1900.0, 0.012)),
        (0.07, 0.22, knock(random, 1300.0, 0.016)),
    ])
    .lasting(0.5)
}

fn rifle_near(seed: u64) -> Signal {
    let random = &mut Random(seed);
    Signal::sequence([
        (0.0, 0.9, shock(0.0002)),
        (0.003, 1.0, report(random, 1.5)),
        (0.055, 0.18, knock(random, 950.0, 0.02)),
    ])
    .lasting(0.75)
}

/// Air takes the top off, and the ground between scatters what is left into a roll.
fn rifle_far(seed: u64) -> Signal {
    let random = &mut Random(seed);
    Signal::sequence([
        (0.0, 1.0, report(random, 0.9).band(130.0, 1300.0)),
        (0.02, 0.42, roar(random, 1200.0, 380.0, 0.26)),
        (random.between(0.16, 0.27), 0.2, burst(random, 120.0, 650.0, 0.015, 0.06)),
    ])
    .low_pass(2200.0)
    .lasting(1.1)
}

/// A brass tube's modes come in close pairs, which beat. Each bounce excites them differently.
fn shell() -> Signal {
    let random = &mut Random(52);
    let tube = [(3620.0, 0.05), (3668.0, 0.045), (5930.0, 0.035), (6010.0, 0.03), (9140.0, 0.02), (11_800.0, 0.012)];
    let bounces = [(0.0, 1.0), (0.15, 0.65), (0.255, 0.5), (0.325, 0.3), (0.372, 0.2), (0.403, 0.12), (0.425, 0.07)];
    Signal::sequence(bounces.map(|(at, peak)| {
        let ring = modes(tube.map(|(hertz, decay)| (hertz, decay, random.between(0.2, 1.0))));
        (at, peak, Signal::layers([(1.0, ring), (0.7, knock(random, 1800.0, 0.002))]))
    }))
    .lasting(0.58)
}

/// A steel part meets its stop and chatters once, and the frame answers below it.
fn clack(random: &mut Random, hertz: f64) -> Signal {
    Signal::sequence([
        (0.0, 0.6, knock(random, 1.5 * hertz, 0.006)),
        (0.007, 1.0, knock(random, hertz, 0.016)),
        (0.007, 0.6, knock(random, 0.22 * hertz, 0.012)),
    ])
}

fn scrape(random: &mut Random, seconds: f64, from: f64, to: f64) -> Signal {
    let envelope = swell(0.6 * seconds, 0.3 * seconds, seconds);
    let hiss = random.noise(seconds).resonate(|t| from + (to - from) * t / seconds, 4.0).shape(envelope);
    Signal::layers([(1.0, hiss.low_pass(7000.0)), (0.8, crunch(random, 1500.0, (1500.0, 6500.0), envelope))])
}

fn pickup() -> Signal {
    let random = &mut Random(53);
    Signal::sequence([
        (0.0, 0.3, knock(random, 1100.0, 0.008)),
        (0.0, 0.25, scrape(random, 0.14, 1400.0, 2400.0)),
        (0.05, 0.13, burst(random, 400.0, 2800.0, 0.09, 0.05)),
        (0.17, 0.5, burst(random, 110.0, 700.0, 0.003, 0.02)),
        (0.18, 0.6, clack(random, 1050.0)),
        (0.32, 1.0, clack(random, 1600.0)),
    ])
    .lasting(0.5)
}

/// The magazine drops out, another is slapped home, and the slide is racked.
fn reload() -> Signal {
    let random = &mut Random(54);
    Signal::sequence([
        (0.0, 0.5, clack(random, 2000.0)),
        (0.03, 0.17, scrape(random, 0.16, 2600.0, 1500.0)),
        (0.2, 0.05, burst(random, 400.0, 2800.0, 0.1, 0.05)),
        (0.4, 0.2, scrape(random, 0.13, 1400.0, 2500.0)),
        (0.52, 0.85, clack(random, 950.0)),
        (0.525, 0.35, thump(130.0, 0.014)),
        (0.76, 0.28, scrape(random, 0.1, 1900.0, 3400.0)),
        (0.85, 0.6, clack(random, 1700.0)),
        (0.96, 0.25, scrape(random, 0.05, 3400.0, 2200.0)),
        (1.0, 1.0, clack(random, 1250.0)),
        (1.005, 0.3, thump(150.0, 0.012)),
    ])
    .lasting(1.2)
}
