//! Sounds that every project has, to stand in for those that it lacks: `hark/silence.wav`, and `hark/tone/HERTZ.wav`
//! from 100 to 4,000 Hz. Each lasts a second, and loops with no click.

use super::File;
use std::f64::consts::TAU;
use std::sync::OnceLock;

const RATE: u32 = 24_000;
/// Frames of fade at each end.
const FADE: u32 = 240;

/// By hertz. Silence is at 0.
static MADE: [OnceLock<File>; 4001] = [const { OnceLock::new() }; _];

pub fn get(path: &str) -> Option<&'static File> {
    let tone = || path.strip_prefix("hark/tone/")?.strip_suffix(".wav")?.parse().ok().filter(|&hertz| hertz >= 100);
    let hertz: usize = if path == "hark/silence.wav" { 0 } else { tone()? };
    Some(MADE.get(hertz)?.get_or_init(|| {
        let sample = |frame: u32| {
            let fade = f64::from(frame.min(RATE - frame).min(FADE)) / f64::from(FADE);
            ((TAU * hertz as f64 * f64::from(frame) / f64::from(RATE)).sin() * fade * 8192.0) as i16
        };
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        // One channel of 16-bit PCM.
        let format = words(&[16, 1 | 1 << 16, RATE, 2 * RATE, 2 | 16 << 16]);
        let header = [b"RIFF", &*words(&[36 + 2 * RATE]), b"WAVEfmt ", &format, b"data", &words(&[2 * RATE])].concat();
        File::memory(path, header.into_iter().chain((0..RATE).flat_map(|frame| sample(frame).to_le_bytes())).collect())
    }))
}
