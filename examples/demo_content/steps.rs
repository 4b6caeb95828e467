//! Footsteps. The heel lands, then the ball of the foot, and the sole scuffs as it rolls.

use crate::master::Clip;
use crate::models::{burst, crunch, knock, thump};
use crate::output::Samples;
use crate::random::Random;
use crate::signal::{Signal, strike};

pub fn bank() -> Samples {
    let grass = ["grass_1", "grass_2", "grass_3", "grass_4"].into_iter().zip((10..).map(grass));
    let stone = ["stone_1", "stone_2", "stone_3", "stone_4"].into_iter().zip((20..).map(stone));
    grass.chain(stone).map(|(name, step)| (name, Clip::once(step, 44_100))).collect()
}

fn grass(seed: u64) -> Signal {
    let random = &mut Random(seed);
    let (ball, tone) = (random.between(0.075, 0.11), random.between(0.85, 1.15));
    let weight = move |t| strike(0.012, 0.035)(t).max(0.8 * strike(0.025, 0.05)(t - ball));
    Signal::sequence([
        (0.0, 0.45, burst(random, 60.0, 240.0 * tone, 0.006, 0.025)),
        (0.0, 0.25, thump(68.0 * tone, 0.02)),
        (ball, 0.25, burst(random, 80.0, 380.0 * tone, 0.012, 0.025)),
        (0.0, 0.7, crunch(random, 7000.0, (1400.0 * tone, 8000.0), weight)),
        (0.0, 0.4, crunch(random, 900.0, (450.0, 2000.0 * tone), weight)),
        (0.0, 0.16, random.noise(0.36).band(1800.0, 6000.0 * tone).shape(weight)),
    ])
    .low_pass(9000.0)
    .lasting(0.36)
}

fn stone(seed: u64) -> Signal {
    let random = &mut Random(seed);
    let (ball, tone) = (random.between(0.06, 0.09), random.between(0.88, 1.12));
    Signal::sequence([
        (0.0, 0.9, knock(random, 420.0 * tone, 0.006).low_pass(5500.0)),
        (0.0, 0.5, thump(95.0 * tone, 0.013)),
        (0.0, 0.5, burst(random, 140.0, 900.0, 0.001, 0.014)),
        (0.003, 0.35, crunch(random, 1800.0, (2000.0, 8000.0), strike(0.003, 0.02))),
        (ball, 0.45, knock(random, 640.0 * tone, 0.004).low_pass(5000.0)),
        (ball, 0.25, burst(random, 150.0, 1100.0, 0.002, 0.012)),
        (ball, 0.3, crunch(random, 1400.0, (1800.0, 7500.0), strike(0.015, 0.035))),
        (ball, 0.11, burst(random, 900.0, 3800.0, 0.025, 0.03)),
    ])
    .saturate(1.5)
    .lasting(0.28)
}
