//! Notes, periods and rates. A period falls as pitch rises. It counts quarters of an Amiga period, or with linear
//! slides 64ths of a semitone, so a slide of one unit means the same in both.

use crate::formats::module::song::{Format, MIDDLE_C, Song};
use std::f32::consts::TAU;

/// ProTracker's three octaves, from the C below [`MIDDLE_C`]. They are not quite equal-tempered.
const AMIGA_PERIODS: [u16; 36] = [
    856, 808, 762, 720, 678, 640, 604, 570, 538, 508, 480, 453, 428, 404, 381, 360, 339, 320, 302, 285, 269, 254, 240,
    226, 214, 202, 190, 180, 170, 160, 151, 143, 135, 127, 120, 113,
];
const OCTAVE: f32 = 768.0;

/// A rate times its period.
fn clock(song: &Song) -> f32 {
    if song.format == Format::Mod { 4.0 * 3_546_895.0 } else { 8363.0 * 1712.0 }
}

/// The period of `note`, on a sample that plays middle C at `rate`.
pub fn period(song: &Song, note: u8, rate: f32) -> f32 {
    let octaves = (f32::from(note) - f32::from(MIDDLE_C)) / 12.0;
    if song.rules.linear {
        return -OCTAVE * (octaves + rate.log2());
    }
    let listed = note.checked_sub(MIDDLE_C - 12).and_then(|index| AMIGA_PERIODS.get(usize::from(index)));
    let ratio = match (song.format, listed) {
        (Format::It | Format::Xm, _) => (-octaves).exp2(),
        (Format::Mod, Some(&period)) => f32::from(period) / 428.0,
        _ => f32::from(AMIGA_PERIODS[usize::from(note % 12)]) / 856.0 * (-octaves.floor()).exp2(),
    };
    let period = clock(song) / rate * ratio;
    if matches!(song.format, Format::S3m | Format::Stm) { (period + 0.01).floor() } else { period }
}

pub fn limit(song: &Song, period: f32) -> f32 {
    match (song.rules.linear, song.rules.amiga_limits) {
        (true, _) => period.clamp(-24.0 * OCTAVE, 0.0),
        (_, true) if song.format == Format::Mod => period.clamp(4.0 * 108.0, 4.0 * 907.0),
        (_, true) => period.clamp(4.0 * 113.0, 4.0 * 856.0),
        _ => period.clamp(1.0, 1e6),
    }
}

/// Frames a second.
pub fn rate(song: &Song, period: f32) -> f32 {
    if song.rules.linear { (-period / OCTAVE).exp2() } else { clock(song) / period.max(1.0) }
}

/// A modulator's wave from -1 to 1, in 256 steps: a sine, a falling ramp, a square or noise.
pub fn wave(shape: u8, phase: u8) -> f32 {
    match shape & 3 {
        0 => (f32::from(phase) * TAU / 256.0).sin(),
        1 => 1.0 - f32::from(phase) / 128.0,
        2 if phase < 128 => 1.0,
        2 => -1.0,
        _ => f32::from((u32::from(phase).pow(3).wrapping_mul(0x9E37_79B9) >> 24) as i8) / 128.0,
    }
}
