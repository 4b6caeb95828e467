//! From signals to finished clips: clean ends, the file's rate and the level.

use crate::signal::{Signal, swell};
use crate::spectrum::resample;
use ebur128::{EbuR128, Mode};
use hark::LoopRange;

const PEAK_DECIBELS: f64 = -3.0;
const LOWEST_HERTZ: f64 = 28.0;
/// Silence before a one-shot, so that its fade-in does not blunt its attack.
const LEAD_SECONDS: f64 = 0.001;
/// How much earlier a loop may begin in order to begin near zero.
const SLACK_SECONDS: f64 = 0.004;

pub struct Clip {
    pub rate: u32,
    pub channels: usize,
    /// Interleaved.
    pub samples: Vec<f32>,
    looped: bool,
}

impl Clip {
    pub fn once(signal: Signal, rate: u32) -> Self {
        Self::once_in([signal], rate)
    }

    pub fn once_in<const CHANNELS: usize>(channels: [Signal; CHANNELS], rate: u32) -> Self {
        let planes = channels.map(|signal| {
            let frames = (signal.seconds() * f64::from(rate)).round() as usize;
            let mut signal = signal.high_pass(LOWEST_HERTZ);
            let lead = crate::signal::frames(LEAD_SECONDS);
            signal.0.rotate_right(lead);
            signal.0[..lead].fill(0.0);
            let fade = swell(LEAD_SECONDS, 0.02, (frames - 1) as f64 / f64::from(rate));
            let faded = |(frame, sample)| sample * fade(frame as f64 / f64::from(rate));
            resample(&signal, frames).into_iter().enumerate().map(faded).collect()
        });
        Self::interleave(&planes, rate, false)
    }

    /// Each channel is exactly one lap.
    pub fn looped<const CHANNELS: usize>(channels: [Signal; CHANNELS], rate: u32) -> Self {
        let frames = (channels[0].seconds() * f64::from(rate)).round() as usize;
        let mut planes = channels.map(|lap| resample(&lap.circular(|laps| laps.high_pass(LOWEST_HERTZ)), frames));
        let step = |back: &usize| planes.iter().map(|plane| plane[frames - back].abs()).sum::<f64>();
        let slack = (SLACK_SECONDS * f64::from(rate)) as usize;
        let back = (1..slack).min_by(|a, b| step(a).total_cmp(&step(b))).unwrap_or(0);
        planes.iter_mut().for_each(|plane| plane.rotate_right(back));
        Self::interleave(&planes, rate, true)
    }

    pub fn at_loudness(self, lufs: f64) -> anyhow::Result<Self> {
        let mut meter = EbuR128::new(self.channels as u32, self.rate, Mode::I)?;
        meter.add_frames_f32(&self.samples)?;
        Ok(self.amplify(lufs - meter.loudness_global()?))
    }

    pub fn frames(&self) -> u64 {
        (self.samples.len() / self.channels) as u64
    }

    pub fn loop_range(&self) -> Option<LoopRange> {
        self.looped.then(|| LoopRange { start: 0, end: self.frames() })
    }

    fn interleave(planes: &[Vec<f64>], rate: u32, looped: bool) -> Self {
        let samples: Vec<_> =
            (0..planes[0].len()).flat_map(|frame| planes.iter().map(move |plane| plane[frame] as f32)).collect();
        let peak = samples.iter().fold(0.0, |peak, sample| f64::from(sample.abs()).max(peak));
        Self { rate, channels: planes.len(), samples, looped }.amplify(PEAK_DECIBELS - 20.0 * peak.log10())
    }

    fn amplify(mut self, decibels: f64) -> Self {
        let gain = 10f64.powf(decibels / 20.0) as f32;
        self.samples.iter_mut().for_each(|sample| *sample *= gain);
        self
    }
}
