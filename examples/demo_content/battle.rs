//! Explosions and the tank.

use crate::master::Clip;
use crate::models::{bubbles, burst, crunch, knock, roar, shock, thump};
use crate::output::Samples;
use crate::random::Random;
use crate::signal::{Signal, strike};
use crate::weapons::report;

const ENGINE_LAP: f64 = 2.0;

/// The debris layers start with the blast, and swell once its crack is over.
pub fn explosions() -> Samples {
    vec![
        ("blast", Clip::once(blast(), 24_000)),
        ("dirt", Clip::once(dirt(), 24_000)),
        ("metal", Clip::once(metal(), 32_000)),
        ("water", Clip::once(water(), 32_000)),
    ]
}

pub fn tank() -> Samples {
    vec![
        ("idle", Clip::looped([engine(&mut Random(80), 10, 900.0)], 22_050)),
        ("drive", Clip::looped([drive()], 22_050)),
        ("cannon", Clip::once(cannon(), 24_000)),
    ]
}

fn blast() -> Signal {
    let random = &mut Random(70);
    Signal::layers([
        (0.9, shock(0.006)),
        (0.6, burst(random, 500.0, 6000.0, 0.0005, 0.035)),
        (0.6, thump(42.0, 0.2)),
        (1.0, roar(random, 3000.0, 220.0, 0.36)),
        (0.4, burst(random, 35.0, 120.0, 0.08, 0.5)),
        (0.2, crunch(random, 700.0, (300.0, 3000.0), strike(0.02, 0.3))),
    ])
    .saturate(3.0)
    .lasting(2.0)
}

fn dirt() -> Signal {
    let random = &mut Random(71);
    let fall = strike(0.3, 0.35);
    let mut events = vec![
        (0.0, 0.45, burst(random, 250.0, 2200.0, 0.03, 0.13)),
        (0.0, 0.6, crunch(random, 2600.0, (700.0, 6000.0), fall)),
    ];
    for at in random.times(1.3, 55.0, fall) {
        let hertz = random.hertz(250.0, 1100.0);
        events.push((at, fall(at).sqrt() * random.between(0.2, 0.8), burst(random, 70.0, hertz, 0.002, 0.014)));
    }
    Signal::sequence(events).lasting(1.5)
}

fn metal() -> Signal {
    let random = &mut Random(72);
    let mut events = vec![
        (0.0, 0.8, knock(random, 210.0, 0.25)),
        (0.012, 0.7, knock(random, 530.0, 0.18)),
        (0.0, 0.5, crunch(random, 2500.0, (1200.0, 8000.0), strike(0.01, 0.1))),
    ];
    for at in random.times(1.1, 34.0, strike(0.25, 0.5)) {
        let (hertz, peak) = (random.hertz(450.0, 2400.0), random.between(0.2, 0.8) * (1.0 - 0.7 * at));
        let shard = knock(random, hertz, 0.02 + 35.0 / hertz);
        events.extend([(at, peak, shard.clone()), (at + random.between(0.06, 0.15), 0.4 * peak, shard)]);
    }
    Signal::sequence(events).lasting(1.5)
}

fn water() -> Signal {
    let random = &mut Random(73);
    let fall = strike(0.4, 0.35);
    let (drops, gulps) = (random.times(1.5, 2500.0, fall), random.times(1.2, 130.0, strike(0.05, 0.35)));
    Signal::sequence([
        (0.0, 0.8, burst(random, 600.0, 6000.0, 0.025, 0.14)),
        (0.15, 0.35, burst(random, 900.0, 5000.0, 0.25, 0.22)),
        (0.0, 0.9, bubbles(random, &drops, 0.6, 4.0).shape(|t| fall(t).sqrt())),
        (0.0, 0.7, bubbles(random, &gulps, 5.0, 20.0)),
    ])
    .lasting(1.5)
}

/// A diesel of six unequal cylinders, all of which fire `cycles` times a lap. `bright` is the exhaust's cutoff.
fn engine(random: &mut Random, cycles: u32, bright: f64) -> Signal {
    let cylinders = [1.0, 0.7, 0.9, 0.6, 0.95, 0.75];
    let mut events = Vec::new();
    for (firing, strength) in (0..6 * cycles).zip(cylinders.into_iter().cycle()) {
        let at = (f64::from(firing) + random.between(0.0, 0.07)) * ENGINE_LAP / f64::from(6 * cycles);
        let peak = strength * random.between(0.85, 1.0);
        events.extend([
            (at, peak, thump(58.0, 0.014)),
            (at, 0.7 * peak, burst(random, 110.0, bright, 0.001, 0.011)),
            (at + 0.006, 0.13 * peak, knock(random, 950.0, 0.004)),
        ]);
    }
    Signal::sequence(events).wrap(ENGINE_LAP).saturate(1.6)
}

/// The engine under load, the links of two tracks out of step, and the whine of the gears.
fn drive() -> Signal {
    let random = &mut Random(81);
    let links = [(17, 380.0), (19, 520.0)].into_iter().flat_map(|(count, hertz)| {
        (0..count).map(move |link| (f64::from(link) * ENGINE_LAP / f64::from(count), hertz))
    });
    let tracks =
        Signal::sequence(links.map(|(at, hertz)| {
            (at + random.between(0.0, 0.012), random.between(0.4, 1.0), knock(random, hertz, 0.022))
        }));
    // The wander averages zero, so the whine makes a whole number of turns in a lap.
    let load = random.wander(ENGINE_LAP, 2.0);
    let whine = Signal::oscillator(ENGINE_LAP, |t| 620.0 + 9.0 * load(t), |phase, _| (phase + phase.sin()).sin());
    let ground = random.noise(ENGINE_LAP).circular(|noise| noise.band(40.0, 260.0));
    Signal::layers([(1.0, engine(random, 21, 1500.0)), (0.6, tracks.wrap(ENGINE_LAP)), (0.025, whine), (0.35, ground)])
}

fn cannon() -> Signal {
    let random = &mut Random(82);
    Signal::sequence([
        (0.0, 1.0, report(random, 4.0)),
        (0.0, 0.4, thump(40.0, 0.16)),
        (0.03, 0.35, roar(random, 900.0, 140.0, 0.4)),
        (0.3, 0.12, knock(random, 240.0, 0.07)),
    ])
    .saturate(1.3)
    .lasting(1.6)
}
