//! The six-tap reverb: taps of one delay line are summed, low-passed and fed back.

use super::Block;
use crate::base::{Frame, Gain, RATE, Result, Seconds, TICK, ensure};
use std::f64::consts::TAU;

const MAX_TAPS: usize = 6;
const MAX_DELAY: f64 = 4.0;
/// Feedback is lowered until one trip round the loop has at most this gain, so that any setting dies away.
const MAX_LOOP_GAIN: f64 = 0.95;
/// A tail counts as over at -80 dB.
const SILENCE: f64 = 1e-4;

/// One echo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tap {
    pub delay: Seconds,
    pub gain: Gain,
}

/// A six-tap reverb's checked settings.
#[derive(Clone, Debug, PartialEq)]
pub struct TapSettings {
    taps: Vec<(usize, f32)>,
    feedback: f32,
    /// The low-pass filter's coefficient; 1 passes everything.
    smoothing: f32,
    tail: Frame,
}

impl TapSettings {
    /// `cutoff` is in hertz.
    pub fn new(taps: &[Tap], feedback: Option<Gain>, cutoff: Option<f64>) -> Result<Self> {
        ensure!((1..=MAX_TAPS).contains(&taps.len()), "a reverb has 1 to {MAX_TAPS} taps, not {}", taps.len());
        for Tap { delay, .. } in taps {
            let fits = delay.frames() > 0 && delay.get() <= MAX_DELAY;
            ensure!(fits, "a tap's delay is above 0 and at most {MAX_DELAY} seconds, not {}", delay.get());
        }
        let hertz = cutoff.unwrap_or(f64::from(RATE));
        ensure!((10.0..=f64::from(RATE)).contains(&hertz), "a cutoff is from 10 to {RATE} Hz, not {hertz}");
        let smoothing = cutoff.map_or(1.0, |hertz| 1.0 - (-TAU * hertz / f64::from(RATE)).exp());

        let total: f64 = taps.iter().map(|tap| tap.gain.get()).sum();
        let feedback = feedback.map_or(0.0, Gain::get).min(MAX_LOOP_GAIN / total);
        let trips = (SILENCE.ln() / (feedback * total).ln()).ceil() + 1.0;
        let longest = taps.iter().map(|tap| tap.delay.frames()).max().unwrap_or(0);
        let ring = (SILENCE.ln() / (1.0 - smoothing).ln()).ceil();
        Ok(Self {
            taps: taps.iter().map(|tap| (tap.delay.frames() as usize, tap.gain.get() as f32)).collect(),
            feedback: feedback as f32,
            smoothing: smoothing as f32,
            tail: (trips * (longest as f64 + ring)) as Frame,
        })
    }

    /// How long it can sound after its input ends.
    pub fn tail(&self) -> Frame {
        self.tail
    }
}

pub struct TapReverb {
    settings: TapSettings,
    /// Stereo frames; its length is a power of two.
    line: Box<[[f32; 2]]>,
    at: usize,
    smoothed: [f32; 2],
}

impl TapReverb {
    pub fn new(settings: TapSettings) -> Self {
        let longest = settings.taps.iter().map(|tap| tap.0).max().unwrap_or(0);
        Self { settings, line: vec![[0.0; 2]; (longest + 1).next_power_of_two()].into(), at: 0, smoothed: [0.0; 2] }
    }

    pub fn tail(&self) -> Frame {
        self.settings.tail
    }

    /// Adds the echoes of `input` to `out`.
    pub fn process(&mut self, input: &Block, out: &mut Block) {
        let TapSettings { taps, feedback, smoothing, .. } = &self.settings;
        let mask = self.line.len() - 1;
        for frame in 0..TICK {
            let mut sum = [0.0; 2];
            for &(delay, gain) in taps {
                let echo = self.line[self.at.wrapping_sub(delay) & mask];
                sum = [sum[0] + gain * echo[0], sum[1] + gain * echo[1]];
            }
            for (channel, sum) in sum.into_iter().enumerate() {
                let wet = smoothing * sum + (1.0 - smoothing) * self.smoothed[channel];
                // Denormal numbers are slow.
                let wet = if wet.abs() < 1e-15 { 0.0 } else { wet };
                self.smoothed[channel] = wet;
                self.line[self.at][channel] = input.0[channel][frame] + feedback * wet;
                out.0[channel][frame] += wet;
            }
            self.at = (self.at + 1) & mask;
        }
    }
}
