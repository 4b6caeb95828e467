//! The six-tap reverb: taps of one delay line are summed, low-passed and fed back.

use super::Block;
use super::reverb::{SILENCE, flush, smoothing};
use crate::base::{Frame, Gain, Result, Seconds, TICK, ensure};

const MAX_TAPS: usize = 6;
const MAX_DELAY: f64 = 4.0;
/// Feedback is lowered until one trip round the loop has at most this gain, so that any setting dies away.
const MAX_LOOP_GAIN: f64 = 0.95;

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
        let smoothing = cutoff.map_or(Ok(1.0), smoothing)?;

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

    fn line_length(&self) -> usize {
        (self.taps.iter().map(|tap| tap.0).max().unwrap_or(0) + 1).next_power_of_two()
    }

    /// How long it can sound after its input ends.
    pub fn tail(&self) -> Frame {
        self.tail
    }
}

pub struct TapReverb {
    settings: TapSettings,
    /// For each channel, a ring whose length is a power of two, and the low-pass filter's state.
    lines: Vec<(Box<[f32]>, f32)>,
    at: usize,
}

impl TapReverb {
    pub fn new(settings: TapSettings, channels: usize) -> Self {
        let lines = (0..channels).map(|_| (vec![0.0; settings.line_length()].into(), 0.0)).collect();
        Self { settings, lines, at: 0 }
    }

    pub fn bytes_a_channel(&self) -> usize {
        self.settings.line_length() * size_of::<f32>()
    }

    /// Adds the echoes of `input` to `out`.
    pub fn process(&mut self, input: &Block, out: &mut Block) {
        let TapSettings { taps, feedback, smoothing, .. } = &self.settings;
        for (((line, smoothed), input), out) in self.lines.iter_mut().zip(input.planes()).zip(out.planes_mut()) {
            let mask = line.len() - 1;
            for (frame, (input, out)) in input.iter().zip(out).enumerate() {
                let at = self.at.wrapping_add(frame);
                let sum: f32 = taps.iter().map(|&(delay, gain)| gain * line[at.wrapping_sub(delay) & mask]).sum();
                *smoothed = flush(smoothing * sum + (1.0 - smoothing) * *smoothed);
                line[at & mask] = input + feedback * *smoothed;
                *out += *smoothed;
            }
        }
        self.at = self.at.wrapping_add(TICK);
    }
}
