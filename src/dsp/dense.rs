//! The dense reverb: a diffuser, then a feedback delay network of eight lines.
//!
//! No delay in the network is shorter than [`CHUNK`] frames, so each step works on that many frames at once and
//! vectorises along time. For the same reason the damping filters are short FIRs with no feedback of their own.

use super::reverb::{SILENCE, flush};
use super::{Block, Reverb};
use crate::base::{Frame, Layout, RATE, Result, Speaker, TICK, ensure};
use fearless_simd::{Level, dispatch};
use std::f64::consts::TAU;

const LINES: usize = 8;
const CHUNK: usize = 96;
/// The damping filter's outer taps lie this far from its centre. Its deepest cut is then at 12 kHz.
const SPREAD: usize = 2;
/// At full damping the highs die this many times faster, and the lows last a third longer than the middle.
const MAX_DAMPING: f64 = 20.0;
/// Each line's length as a share of the time that sound takes to cross the room. No two have a simple ratio.
const LENGTHS: [f64; LINES] = [0.53, 0.611, 0.709, 0.827, 0.941, 1.087, 1.249, 1.433];
/// Even a closet gets this many frames, or its few resonances would ring like metal.
const SHORTEST_CROSSING: f64 = 900.0;
/// All-pass delays in frames, which smear a click before it enters the network.
const DIFFUSERS: [usize; 4] = [107, 173, 281, 431];
const DIFFUSION: f32 = 0.62;
/// Mixed signs keep the input from lining up with one row of the feedback matrix.
const SIGNS: [f32; LINES] = [1.0, 1.0, -1.0, 1.0, -1.0, 1.0, 1.0, 1.0];

/// The row of the matrix that each channel hears. The first two rows are the most alike, so they come last.
const OUTPUT_ROWS: [usize; LINES] = [3, 6, 5, 4, 7, 2, 1, 0];

type Chunk = [f32; CHUNK];

/// The dense reverb's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DenseSettings {
    /// Seconds to fall by 60 dB at 1 kHz: 0.1 to 30.
    pub decay: f64,
    /// How much sooner the highs die: 0 to 1.
    pub damping: f64,
    /// Seconds before the reverberation starts: 0 to 1.
    pub pre_delay: f64,
    /// Metres across the room: 1 to 200.
    pub size: f64,
    /// The reverberation's level against a steady dry sound: 0 to 4.
    pub wet: f64,
}

impl Default for DenseSettings {
    fn default() -> Self {
        Self { decay: 1.5, damping: 0.4, pre_delay: 0.01, size: 15.0, wet: 0.35 }
    }
}

impl DenseSettings {
    pub(crate) fn checked(self) -> Result<Reverb> {
        for (name, value, low, high) in [
            ("decay", self.decay, 0.1, 30.0),
            ("damping", self.damping, 0.0, 1.0),
            ("pre_delay", self.pre_delay, 0.0, 1.0),
            ("size", self.size, 1.0, 200.0),
            ("wet", self.wet, 0.0, 4.0),
        ] {
            ensure!((low..=high).contains(&value), "a reverb's {name} is from {low} to {high}, not {value}");
        }
        Ok(Reverb::Dense(self))
    }

    pub(super) fn tail(&self) -> Frame {
        let decay = self.decay * (1.0 + self.damping / 2.0) * SILENCE.log10() / -3.0;
        ((self.pre_delay + decay + 0.1) * f64::from(RATE) + 2.0 * self.crossing()) as Frame
    }

    /// In frames. A room too large for its decay would give a few echoes and no tail.
    fn crossing(&self) -> f64 {
        ((self.size / 343.0).min(self.decay / 16.0) * f64::from(RATE)).max(SHORTEST_CROSSING)
    }
}

/// A ring that repeats its start after its end, so that any chunk of it is one slice.
struct DelayLine {
    ring: Box<[f32]>,
    length: usize,
    at: usize,
    delay: usize,
}

impl DelayLine {
    const OVERLAP: usize = 2 * CHUNK;

    fn new(delay: usize) -> Self {
        let length = (delay + Self::OVERLAP).next_multiple_of(CHUNK);
        Self { ring: vec![0.0; length + Self::OVERLAP].into(), length, at: 0, delay }
    }

    /// The chunk that starts with the input of `delay + earlier` frames ago.
    #[inline(always)]
    fn read(&self, earlier: usize) -> &[f32] {
        let start = self.at + self.length - self.delay - earlier;
        &self.ring[if start < self.length { start } else { start - self.length }..][..Self::OVERLAP]
    }

    #[inline(always)]
    fn write(&mut self, chunk: &Chunk) {
        self.ring[self.at..][..CHUNK].copy_from_slice(chunk);
        if self.at < Self::OVERLAP {
            self.ring[self.length + self.at..][..CHUNK].copy_from_slice(chunk);
        }
        self.at = if self.at + CHUNK == self.length { 0 } else { self.at + CHUNK };
    }
}

pub struct DenseReverb {
    pre_delay: DelayLine,
    diffusers: [DelayLine; DIFFUSERS.len()],
    /// Each line, and its damping filter's centre and outer taps, which include its decay.
    lines: [(DelayLine, f32, f32); LINES],
    /// For each channel, its gain into the network and out of it.
    gains: Vec<(f32, f32)>,
}

impl DenseReverb {
    pub fn new(settings: &DenseSettings, layout: Layout) -> Self {
        let lengths = LENGTHS.map(|share| (share * settings.crossing()) as usize | 1);
        let kept = |length: usize| 10f64.powf(-3.0 * length as f64 / (settings.decay * f64::from(RATE)));
        let lines = lengths.map(|length| {
            let highs = kept(length).powf(MAX_DAMPING * settings.damping.powf(2.5));
            let outer = (1.0 - highs) / 4.0;
            // The decay time holds at 1 kHz, so the filter's loss there is made good.
            let response = 1.0 - 2.0 * outer * (1.0 - (TAU * 1000.0 * SPREAD as f64 / f64::from(RATE)).cos());
            let gain = kept(length) / response / (LINES as f64).sqrt();
            (DelayLine::new(length), (gain * (1.0 - 2.0 * outer)) as f32, (gain * outer) as f32)
        });
        // Each trip keeps this share of the power, so a steady input builds up to a known level.
        let power = lengths.iter().map(|&length| kept(length).powi(2)).sum::<f64>() / LINES as f64;
        let speakers = layout.mixed().iter().filter(|&&speaker| speaker != Speaker::Lfe).count() as f64;
        let out = settings.wet * ((1.0 - power) / power / speakers).sqrt();
        let input = if layout == Layout::Mono { 1.0 } else { std::f32::consts::FRAC_1_SQRT_2 };
        let gains = layout.mixed().iter().map(|&s| if s == Speaker::Lfe { (0.0, 0.0) } else { (input, out as f32) });
        let pre_delay = DelayLine::new(CHUNK + (settings.pre_delay * f64::from(RATE)) as usize);
        Self { pre_delay, diffusers: DIFFUSERS.map(DelayLine::new), lines, gains: gains.collect() }
    }

    pub fn process(&mut self, level: Level, input: &Block, out: &mut Block) {
        dispatch!(level, _simd => {
            for start in (0..TICK).step_by(CHUNK) {
                self.chunk(input, out, start);
            }
        });
    }

    #[inline(always)]
    fn chunk(&mut self, input: &Block, out: &mut Block, start: usize) {
        let mut mono = [0.0; CHUNK];
        for (plane, (gain, _)) in input.planes().iter().zip(&self.gains) {
            mono.iter_mut().zip(&plane[start..][..CHUNK]).for_each(|(sum, sample)| *sum += gain * sample);
        }
        // Written before it is read, so this line's delay counts one chunk more than it gives.
        self.pre_delay.write(&mono);
        mono.copy_from_slice(&self.pre_delay.read(0)[..CHUNK]);
        for line in &mut self.diffusers {
            let (delayed, mut stored) = (line.read(0), [0.0; CHUNK]);
            for frame in 0..CHUNK {
                stored[frame] = flush(mono[frame] + DIFFUSION * delayed[frame]);
                mono[frame] = delayed[frame] - DIFFUSION * stored[frame];
            }
            line.write(&stored);
        }

        let mut signals = [[0.0; CHUNK]; LINES];
        for (signal, (line, centre, outer)) in signals.iter_mut().zip(&self.lines) {
            let delayed = line.read(SPREAD);
            for frame in 0..CHUNK {
                signal[frame] =
                    centre * delayed[frame + SPREAD] + outer * (delayed[frame] + delayed[frame + 2 * SPREAD]);
            }
        }
        // A Hadamard matrix. Its rows are at right angles, so each channel hears a different tail.
        for bit in [1, 2, 4] {
            for group in signals.chunks_exact_mut(2 * bit) {
                let (lows, highs) = group.split_at_mut(bit);
                for (low, high) in lows.as_flattened_mut().iter_mut().zip(highs.as_flattened_mut()) {
                    (*low, *high) = (*low + *high, *low - *high);
                }
            }
        }
        for ((plane, (_, gain)), row) in out.planes_mut().iter_mut().zip(&self.gains).zip(OUTPUT_ROWS) {
            plane[start..][..CHUNK].iter_mut().zip(&signals[row]).for_each(|(out, sample)| *out += gain * sample);
        }
        for (((line, ..), signal), sign) in self.lines.iter_mut().zip(&mut signals).zip(SIGNS) {
            signal.iter_mut().zip(&mono).for_each(|(sample, input)| *sample = flush(*sample + sign * input));
            line.write(signal);
        }
    }
}
