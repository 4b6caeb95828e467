//! Measuring rendered sound.

use std::f64::consts::TAU;
use std::ops::Range;
use std::path::Path;

#[derive(Clone, PartialEq)]
pub struct Sound {
    pub samples: Vec<f32>,
    pub channels: usize,
}

impl Sound {
    pub fn render(offline: &mut hark::Offline, seconds: f64) -> Self {
        let channels = offline.layout().channels();
        let mut samples = vec![f32::NAN; frames(seconds) * channels];
        offline.render(&mut samples);
        Self { samples, channels }
    }

    /// Reads a float WAV with a reader that is not Hark's.
    pub fn read(path: &Path) -> Self {
        let reader = hound::WavReader::open(path).unwrap();
        assert_eq!(reader.spec().sample_rate, 48_000);
        Self { channels: reader.spec().channels.into(), samples: reader.into_samples().map(Result::unwrap).collect() }
    }

    pub fn channel(&self, channel: usize) -> Vec<f32> {
        self.samples.iter().skip(channel).step_by(self.channels).copied().collect()
    }

    pub fn left(&self) -> Vec<f32> {
        self.channel(0)
    }

    pub fn part(&self, channel: usize, seconds: Range<f64>) -> Vec<f32> {
        self.channel(channel)[frames(seconds.start)..frames(seconds.end)].to_vec()
    }

    /// Each channel's sample at a time.
    pub fn at(&self, seconds: f64) -> Vec<f64> {
        self.samples[frames(seconds) * self.channels..][..self.channels].iter().map(|&sample| sample.into()).collect()
    }

    /// The gain that `dc.wav` has at a time, over all channels.
    pub fn gain(&self, seconds: f64) -> f64 {
        self.at(seconds).iter().map(|sample| sample * sample).sum::<f64>().sqrt() / 0.5
    }

    /// The frames from the first that is not silent to the last.
    pub fn extent(&self) -> Range<usize> {
        let sounds = |frame: &[f32]| frame.iter().any(|&sample| sample.abs() > 1e-7);
        let frames = || self.samples.chunks(self.channels);
        frames().position(sounds).unwrap_or(0)..frames().rposition(sounds).map_or(0, |last| last + 1)
    }
}

pub fn frames(seconds: f64) -> usize {
    (seconds * 48_000.0).round() as usize
}

pub fn rms(samples: &[f32]) -> f64 {
    (samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
}

pub fn decibels(ratio: f64) -> f64 {
    20.0 * ratio.log10()
}

/// The largest step between neighbours, which is what a click is.
pub fn largest_step(samples: &[f32]) -> f32 {
    samples.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// The amplitude and phase at one frequency. `samples` should hold a whole number of its cycles.
pub fn partial(samples: &[f32], hertz: f64) -> (f64, f64) {
    let (sine, cosine) = samples.iter().enumerate().fold((0.0, 0.0), |(sine, cosine), (frame, &sample)| {
        let (s, c) = (TAU * hertz * frame as f64 / 48_000.0).sin_cos();
        (sine + s * f64::from(sample), cosine + c * f64::from(sample))
    });
    (2.0 * sine.hypot(cosine) / samples.len() as f64, cosine.atan2(sine))
}

/// A tone against all else that is there, in decibels.
pub fn sinad(samples: &[f32], hertz: f64) -> f64 {
    let (amplitude, phase) = partial(samples, hertz);
    let ideal = |frame: usize| amplitude * (TAU * hertz * frame as f64 / 48_000.0 + phase).sin();
    let rest: Vec<_> =
        samples.iter().enumerate().map(|(frame, &sample)| (f64::from(sample) - ideal(frame)) as f32).collect();
    decibels(amplitude / 2f64.sqrt() / rms(&rest))
}

/// A tone's frequency, from its first and last rising zero crossings.
pub fn frequency(samples: &[f32]) -> f64 {
    let rising = samples.windows(2).enumerate().filter(|(_, pair)| pair[0] < 0.0 && pair[1] >= 0.0);
    let times: Vec<_> = rising.map(|(frame, pair)| frame as f64 + f64::from(pair[0] / (pair[0] - pair[1]))).collect();
    (times.len() - 1) as f64 * 48_000.0 / (times[times.len() - 1] - times[0])
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "'{part}' is not in: {text}");
}
