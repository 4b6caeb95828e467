//! The score of the theme and of the sting, and the room that they are played in.

use crate::instruments::{bass, celesta, flute, harp, strings};
use crate::master::Clip;
use crate::random::Random;
use crate::signal::{Signal, frames, strike};
use crate::spectrum::convolve;
use anyhow::Result;
use std::f64::consts::FRAC_PI_4;

const BEAT: f64 = 60.0 / 96.0;
const BAR: f64 = 4.0 * BEAT;
const LUFS: f64 = -20.0;

/// For each bar: the bass, the harp's notes from the lowest up, and the strings.
const HARMONY: [(u8, [u8; 5], [u8; 3]); 8] = [
    (38, [50, 57, 62, 64, 66], [57, 62, 66]), // D add 9
    (37, [52, 57, 59, 64, 69], [57, 61, 64]), // A add 9 over C sharp
    (35, [47, 54, 59, 62, 66], [57, 62, 66]), // B minor 7
    (43, [50, 55, 59, 62, 66], [55, 59, 62]), // G major 7
    (40, [52, 55, 59, 62, 67], [55, 59, 64]), // E minor 7
    (42, [50, 57, 62, 66, 69], [57, 62, 66]), // D over F sharp
    (43, [50, 55, 59, 62, 69], [59, 62, 67]), // G add 9
    (45, [52, 57, 62, 64, 69], [57, 62, 64]), // A sus 4
];

/// The harp's quavers, as places in the bar's chord. Odd and even bars alternate.
const FIGURES: [[usize; 8]; 2] = [[0, 1, 2, 3, 4, 2, 3, 1], [0, 1, 2, 4, 3, 2, 1, 2]];

/// For each bar, the flute's notes and their beats. What is left of a bar is a breath.
const MELODY: [&[(u8, f64)]; 8] = [
    &[(69, 1.0), (74, 0.5), (76, 0.5), (78, 2.0)],
    &[(76, 1.5), (78, 0.5), (76, 1.0), (69, 0.7)],
    &[(71, 1.0), (74, 0.5), (76, 0.5), (78, 1.0), (81, 1.0)],
    &[(78, 1.5), (76, 0.5), (74, 1.5)],
    &[(79, 1.5), (78, 0.5), (76, 1.0), (74, 1.0)],
    &[(78, 1.0), (81, 1.0), (74, 1.6)],
    &[(71, 1.0), (74, 1.0), (79, 1.0), (78, 1.0)],
    &[(76, 2.5)],
];

/// The celesta answers where the flute breathes: the beat from the start, and the note.
const ANSWERS: [(f64, u8); 8] =
    [(14.5, 83), (15.0, 86), (15.5, 83), (23.0, 86), (23.5, 81), (30.0, 88), (30.5, 86), (31.0, 81)];

pub fn theme() -> Result<Clip> {
    let random = &mut Random(90);
    let mut stage = Stage::default();
    for (bar, ((root, chord, held), tune)) in HARMONY.into_iter().zip(MELODY).enumerate() {
        let start = bar as f64 * BAR;
        stage.play(start, 0.3, 0.0, bass(root, BAR + 0.1));
        for (quaver, place) in FIGURES[bar % 2].into_iter().enumerate() {
            let at = start + quaver as f64 * BEAT / 2.0 + random.between(0.0, 0.008);
            let touch = if quaver % 2 == 0 { 0.34 } else { 0.26 } * random.between(0.88, 1.1);
            stage.play(at, touch, -0.6 + 0.2 * place as f64, harp(chord[place]).lasting(2.0));
        }
        for (note, pan) in held.into_iter().flat_map(|note| [(note, -0.8), (note, 0.8)]) {
            // The strings lead the bar so that their slow attack lands on it. Bar one's lead wraps round the loop.
            stage.play((start - 0.35).rem_euclid(8.0 * BAR), 0.055, pan, strings(random, note, BAR + 0.8));
        }
        let mut at = start;
        for &(note, beats) in tune {
            stage.play(at, 0.23 + 0.004 * f64::from(note - 69), 0.2, flute(random, note, beats * BEAT));
            at += beats * BEAT;
        }
    }
    for (beat, note) in ANSWERS {
        stage.play(beat * BEAT, 0.1, 0.55, celesta(note, 0.45));
    }
    Clip::looped(stage.in_room().map(|side| side.wrap(8.0 * BAR)), 44_100).at_loudness(LUFS)
}

/// It keeps to D, E, F sharp and A and leaves out the bass, so that it can enter over any bar of the theme.
pub fn discovery() -> Result<Clip> {
    let random = &mut Random(91);
    let mut stage = Stage::default();
    for (step, note) in (0..).map(f64::from).zip([62, 69, 74, 76, 78, 81, 86, 88]) {
        stage.play(step * BEAT / 8.0, 0.22 + 0.01 * step, -0.6 + 0.16 * step, harp(note));
    }
    for (beat, note, peak, pan) in
        [(1.0, 86, 0.3, -0.2), (1.0, 78, 0.2, 0.3), (1.5, 88, 0.14, 0.5), (2.0, 93, 0.1, -0.5)]
    {
        stage.play(beat * BEAT, peak, pan, celesta(note, 0.5));
    }
    for (note, pan) in [(62, -0.7), (69, 0.7), (74, -0.4), (76, 0.4)] {
        stage.play(0.0, 0.07, pan, strings(random, note, 1.9));
    }
    Clip::once_in(stage.in_room().map(|side| side.lasting(2.5)), 32_000).at_loudness(LUFS)
}

/// The notes that reach the left and the right.
#[derive(Default)]
struct Stage([Vec<(f64, f64, Signal)>; 2]);

impl Stage {
    /// `pan` is from -1 on the left to 1 on the right.
    fn play(&mut self, at: f64, peak: f64, pan: f64, note: Signal) {
        let (right, left) = (FRAC_PI_4 * (pan + 1.0)).sin_cos();
        self.0[0].push((at, peak * left, note.clone()));
        self.0[1].push((at, peak * right, note));
    }

    /// Each side is heard through its own tail of darkening noise, 9 dB below the direct sound.
    fn in_room(self) -> [Signal; 2] {
        let random = &mut Random(92);
        self.0.map(|notes| {
            let tail = random.noise(2.0).sweep_low_pass(|t| 1800.0 + 4000.0 * (-3.0 * t).exp()).high_pass(220.0);
            // Uniform noise has a power of 1/3, and this envelope's square sums to half its time constant.
            let gain = 0.35 / (frames(0.25 / 2.0) as f64 / 3.0).sqrt();
            let mut response = tail.shape(|t| gain * strike(0.015, 0.25)(t - 0.018));
            response.0[0] = 1.0;
            convolve(&Signal::sequence(notes), &response)
        })
    }
}
