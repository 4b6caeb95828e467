//! The cave's air, its drips and its stone.

use crate::master::Clip;
use crate::models::{bubble, burst, crunch, knock, modes, thump};
use crate::output::Samples;
use crate::random::Random;
use crate::signal::{Signal, frames, strike, swell};
use crate::spectrum::convolve;

pub fn bank() -> Samples {
    vec![
        ("air", Clip::looped([air()], 22_050)),
        ("drip_1", Clip::once(drip(41, 3.4, 0.11), 44_100)),
        ("drip_2", Clip::once(drip(42, 2.3, 0.075), 44_100)),
        ("drip_3", Clip::once(drip(43, 4.8, 0.14), 44_100)),
        ("rocks", Clip::once(rocks(), 32_000)),
        ("door", Clip::once(door(), 32_000)),
    ]
}

/// A draught across the modes of a passage. They lie on D and A, so that the music stays in tune with them.
fn air() -> Signal {
    const LAP: f64 = 3.0;
    let random = &mut Random(40);
    let passage = [(73.4, 5.0, 0.8), (146.8, 12.0, 0.9), (220.0, 16.0, 0.65), (293.7, 20.0, 0.35), (440.0, 22.0, 0.16)];
    let hollow =
        passage.map(|(hertz, q, peak)| (peak, random.noise(LAP).circular(|noise| noise.resonate(|_| hertz, q))));
    let breath = random.noise(LAP).circular(|noise| noise.band(150.0, 800.0));
    Signal::layers(hollow.into_iter().chain([(0.22, breath)])).circular(|air| air.low_pass(1600.0))
}

/// The tick of the drop, the bubble that its crater traps, and a smaller one as the rebound falls back.
fn drip(seed: u64, millimetres: f64, rebound: f64) -> Signal {
    let random = &mut Random(seed);
    Signal::sequence([
        (0.0, 0.16, burst(random, 2000.0, 8000.0, 0.0003, 0.0015)),
        (0.008, 1.0, bubble(millimetres, 0.16)),
        (rebound, 0.2, bubble(0.62 * millimetres, 0.12)),
    ])
    .lasting(0.22)
}

fn rocks() -> Signal {
    let random = &mut Random(44);
    let mut events = vec![
        (0.0, 0.4, burst(random, 45.0, 220.0, 0.12, 0.25)),
        (0.0, 0.25, crunch(random, 1300.0, (900.0, 6500.0), strike(0.2, 0.3))),
        (0.16, 0.6, thump(65.0, 0.04)),
        (0.41, 0.45, thump(78.0, 0.03)),
    ];
    // The large stones fall first. Every bounce is sooner and softer than the last, and on another face.
    for order in (0..16).map(|stone| f64::from(stone) / 16.0) {
        let hertz = 190.0 * 7f64.powf(order) * random.between(0.8, 1.25);
        let (mut at, mut gap) = (0.75 * order * random.between(0.6, 1.0), random.between(0.12, 0.24));
        let mut peak = (1.0 - 0.7 * order) * random.between(0.5, 1.0);
        for _ in 0..4 {
            events.push((at, peak, knock(random, hertz, 0.002 + 2.0 / hertz)));
            (at, gap, peak) = (at + gap, gap * random.between(0.55, 0.85), peak * random.between(0.4, 0.7));
        }
    }
    Signal::sequence(events).lasting(1.3)
}

/// The slab sticks and slips, each slip rings its modes, and it ends against a stop.
fn door() -> Signal {
    const SLIDE: f64 = 1.25;
    let random = &mut Random(45);
    let effort = random.wander(SLIDE, 7.0);
    let speed = |t| swell(0.2, 0.1, SLIDE)(t) * (0.75 + 0.25 * effort(t));
    let (mut slips, mut at) = (Signal(vec![0.0; frames(SLIDE) + 1]), 0.0);
    while at < SLIDE {
        slips.0[frames(at)] = speed(at) * random.between(0.3, 1.0);
        at += random.between(0.5, 1.5) / (25.0 + 45.0 * speed(at));
    }
    let slab = modes((0..40).map(|_| {
        let hertz = random.hertz(60.0, 1300.0);
        (hertz, 0.004 + 2.5 / hertz, random.between(-1.0, 1.0))
    }));
    let grit = convolve(&slips, &burst(random, 500.0, 3000.0, 0.001, 0.006));
    Signal::sequence([
        (0.0, 0.4, knock(random, 150.0, 0.018)),
        (0.0, 0.7, convolve(&slips, &slab)),
        (0.0, 0.2, grit),
        (0.0, 0.3, crunch(random, 3500.0, (400.0, 4000.0), speed)),
        (0.0, 0.4, random.noise(SLIDE).band(40.0, 140.0).shape(speed)),
        (1.2, 0.7, thump(52.0, 0.07)),
        (1.2, 0.8, knock(random, 115.0, 0.035)),
        (1.22, 0.12, crunch(random, 500.0, (1200.0, 6000.0), strike(0.02, 0.1))),
    ])
    .saturate(1.2)
    .lasting(1.6)
}
