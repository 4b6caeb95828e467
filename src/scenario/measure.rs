//! Measuring a stretch of sound.

use crate::base::{Error, RATE, Result};
use rustfft::{FftPlannerScalar, num_complex::Complex};
use std::cell::RefCell;
use std::f64::consts::{FRAC_PI_4, TAU};

/// A click is a kink this many times the size of those around it, and no smaller than `LEAST_CLICK`.
const CLICK_RATIO: f64 = 10.0;
const LEAST_CLICK: f64 = 0.002;
/// Frames on each side of a kink: those that belong to it, and those that it is compared with.
const CLICK_WIDTH: usize = 6;
const CLICK_CONTEXT: usize = 240;

pub struct Clip {
    /// Interleaved.
    pub samples: Vec<f32>,
    pub channels: usize,
}

/// The power in each bin of a Hann-windowed signal, padded to `length`. The bins add up to its mean square.
pub fn spectrum(signal: &[f64], length: usize) -> Vec<f64> {
    thread_local! {
        // The vector planners take far longer to compile.
        static PLANNER: RefCell<FftPlannerScalar<f64>> = RefCell::new(FftPlannerScalar::new());
    }
    let window = |index: usize| 0.5 - 0.5 * (TAU * (index as f64 + 0.5) / signal.len() as f64).cos();
    let mut bins = vec![Complex::default(); length];
    bins.iter_mut().zip(signal.iter().enumerate()).for_each(|(bin, (index, sample))| bin.re = sample * window(index));
    PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(length)).process(&mut bins);
    bins.iter()
        .take(length / 2 + 1)
        .map(|bin| bin.norm_sqr() * 2.0 / (0.375 * (length * signal.len()) as f64))
        .collect()
}

fn power(signal: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = signal.len().max(1);
    signal.map(|sample| sample * sample).sum::<f64>() / count as f64
}

impl Clip {
    pub fn channel(&self, channel: usize) -> Vec<f64> {
        self.samples.iter().skip(channel).step_by(self.channels).map(|&sample| sample.into()).collect()
    }

    /// The RMS over all channels, in dBFS.
    pub fn level(&self) -> f64 {
        10.0 * power(self.samples.iter().map(|&sample| sample.into())).log10()
    }

    pub fn peak(&self) -> f64 {
        crate::base::decibels(self.samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))).into()
    }

    pub fn lufs(&self) -> Result<f64> {
        crate::base::ensure!(
            self.samples.len() / self.channels >= RATE as usize * 2 / 5,
            "loudness is measured over 0.4 s or more"
        );
        let mut meter = crate::report::loudness_meter(self.channels)?;
        meter.add_frames_f32(&self.samples).and_then(|()| meter.loudness_global()).map_err(Error::new)
    }

    /// From -1 at the left to 1 at the right. None for silence.
    pub fn pan(&self) -> Option<f64> {
        // The centre and the LFE have no side.
        let sided = |channel: &usize| self.channels <= 4 || !(2..4).contains(channel);
        let side = |first: usize| {
            (first % self.channels..self.channels)
                .step_by(2)
                .filter(sided)
                .map(|channel| power(self.channel(channel).into_iter()))
                .sum::<f64>()
                .sqrt()
        };
        let (left, right) = (side(0), side(1));
        (left + right > 0.0).then(|| right.atan2(left) / FRAC_PI_4 - 1.0)
    }

    /// The strongest frequency, in hertz. None for silence.
    pub fn pitch(&self) -> Option<f64> {
        let length = (2 * self.samples.len() / self.channels).next_power_of_two();
        let spectra = (0..self.channels).map(|channel| spectrum(&self.channel(channel), length));
        let bins = spectra.reduce(|sum, other| sum.iter().zip(other).map(|(a, b)| a + b).collect())?;
        let best = (1..bins.len() - 1).max_by(|&a, &b| bins[a].total_cmp(&bins[b])).filter(|&best| bins[best] > 0.0)?;
        let [before, at, after] = [best - 1, best, best + 1].map(|bin| bins[bin].max(f64::MIN_POSITIVE).ln());
        let offset = (0.5 * (before - after) / (before - 2.0 * at + after)).clamp(-0.5, 0.5);
        Some((best as f64 + offset) * f64::from(RATE) / length as f64)
    }

    /// The times of lone kinks in the waveform. An attack is no click, since it is rough for a while after.
    pub fn clicks(&self) -> Vec<f64> {
        let mut frames = Vec::new();
        for signal in (0..self.channels).map(|channel| self.channel(channel)) {
            let kinks: Vec<_> = signal.windows(3).map(|three| three[0] - 2.0 * three[1] + three[2]).collect();
            let mut sums = vec![0.0];
            kinks.iter().for_each(|kink| sums.push(sums[sums.len() - 1] + kink * kink));
            let rough = |from: usize, to: usize| {
                let (from, to) = (from.min(kinks.len()), to.min(kinks.len()));
                ((sums[to] - sums[from]).max(0.0) / (to - from).max(1) as f64).sqrt()
            };
            let stands_out = |&(at, kink): &(usize, &f64)| {
                let before = || rough(at.saturating_sub(CLICK_CONTEXT), at.saturating_sub(CLICK_WIDTH));
                kink.abs() > LEAST_CLICK
                    && kink.abs() > CLICK_RATIO * before().max(rough(at + CLICK_WIDTH, at + CLICK_CONTEXT))
            };
            frames.extend(kinks.iter().enumerate().filter(stands_out).map(|(at, _)| at + 2));
        }
        frames.sort_unstable();
        frames.dedup_by(|later, first| *later - *first < CLICK_CONTEXT);
        frames.into_iter().map(|frame| frame as f64 / f64::from(RATE)).collect()
    }
}
