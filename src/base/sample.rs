//! Sound in the forms that the mixer plays. It never changes once it is shared.

use super::{Charge, Envelope};
use fearless_simd::{Level, dispatch};
use std::sync::Arc;

pub const MAX_CHANNELS: usize = 8;

/// How the channels of an IMA ADPCM block are woven together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImaLayout {
    /// Each channel's header, then four bytes of each in turn: WAV, and FSB up to stereo.
    Words,
    /// All first samples, all step indices, then two bytes of each channel in turn: FSB beyond stereo.
    HalfWords,
}

#[derive(Debug)]
pub enum SampleData {
    /// One channel after another.
    Planar(Box<[i16]>),
    /// Interleaved, and signed.
    Bytes(Box<[u8]>),
    /// Whole FSB blocks: 36 bytes a channel for 64 frames.
    Ima(Box<[u8]>, ImaLayout),
}

#[derive(Debug)]
pub struct Sample {
    pub data: SampleData,
    pub frames: usize,
    pub channels: usize,
    /// The level of one 16-bit step. It lets quiet files keep their detail and float files exceed full scale.
    pub scale: f32,
    pub envelope: Envelope,
    /// It ends when the sample is freed.
    pub _charge: Arc<Charge>,
}

impl Sample {
    pub const FULL_SCALE: f32 = 1.0 / 32_768.0;

    pub fn bytes(&self) -> u64 {
        match &self.data {
            SampleData::Planar(samples) => 2 * samples.len() as u64,
            SampleData::Bytes(bytes) | SampleData::Ima(bytes, _) => bytes.len() as u64,
        }
    }

    pub fn copy(&self, charge: Arc<Charge>) -> Self {
        let data = match &self.data {
            SampleData::Planar(samples) => SampleData::Planar(samples.clone()),
            SampleData::Bytes(bytes) => SampleData::Bytes(bytes.clone()),
            SampleData::Ima(bytes, layout) => SampleData::Ima(bytes.clone(), *layout),
        };
        Self { data, _charge: charge, envelope: self.envelope.clone(), ..*self }
    }
}

/// A stretch of a stream, from `start` to `end` on its timeline. Its sample reaches [`Piece::MARGIN`] frames
/// further each way, so the resampler never needs two pieces for one frame.
#[derive(Clone, Debug)]
pub struct Piece {
    pub sample: Arc<Sample>,
    pub start: u64,
    pub end: u64,
}

impl Piece {
    /// Half the longest filter.
    pub const MARGIN: usize = 256;
}

/// Turns decoded floats into 16 bits and a scale, without keeping the floats.
///
/// Each run is stored at the finest power-of-two scale that holds it, and all are brought to the coarsest at the
/// end. A source of 16 bits or fewer comes through exactly.
pub struct Quantiser {
    data: Box<[i16]>,
    channels: usize,
    /// Where each run ends, and its scale as a power of two.
    runs: Vec<(usize, i32)>,
}

#[inline(always)]
fn quantise(plane: &mut [i16], samples: &[f32], (channel, channels): (usize, usize), factor: f32) {
    for (out, frame) in plane.iter_mut().zip(samples.chunks_exact(channels)) {
        // Adding 1.5 x 2^23 rounds to the nearest integer and leaves it in the low bits.
        *out = (frame[channel] * factor + 12_582_912.0).to_bits() as i16;
    }
}

impl Quantiser {
    const FINEST: i32 = -40;

    pub fn new(frames: usize, channels: usize) -> Self {
        Self { data: vec![0; frames * channels].into(), channels, runs: Vec::new() }
    }

    /// Takes the next frames, interleaved and finite.
    pub fn push(&mut self, samples: &[f32]) {
        dispatch!(Level::new(), _simd => self.quantise_run(samples));
    }

    #[inline(always)]
    fn quantise_run(&mut self, samples: &[f32]) {
        // As signed integers the highest float sorts last, and as unsigned ones the lowest. Those maxima vectorise.
        let extremes =
            |(high, low): (i32, u32), sample: &f32| (high.max(sample.to_bits() as i32), low.max(sample.to_bits()));
        let (high, low) = samples.iter().fold((0, (-0f32).to_bits()), extremes);
        let least_scale = (f32::from_bits(high as u32) / 32_767.0).max(-f32::from_bits(low) * Sample::FULL_SCALE).abs();
        let exponent = (f64::from(least_scale).log2().ceil() as i32).max(Self::FINEST);
        let factor = 2f32.powi(-exponent);
        let start = self.runs.last().map_or(0, |run| run.0);
        let frames = self.data.len() / self.channels;
        for channel in 0..self.channels {
            let plane = &mut self.data[channel * frames..][start..frames];
            // A stride that is a constant vectorises.
            match self.channels {
                1 => quantise(plane, samples, (0, 1), factor),
                2 if channel == 0 => quantise(plane, samples, (0, 2), factor),
                2 => quantise(plane, samples, (1, 2), factor),
                channels => quantise(plane, samples, (channel, channels), factor),
            }
        }
        self.runs.push((start + samples.len() / self.channels, exponent));
    }

    /// Frames that were never pushed are silent.
    pub fn finish(mut self, charge: Arc<Charge>) -> Sample {
        let frames = self.data.len() / self.channels;
        let coarsest = self.runs.iter().map(|run| run.1).max().unwrap_or(Self::FINEST);
        let mut start = 0;
        for (end, exponent) in self.runs {
            let shift = (coarsest - exponent).min(17);
            for channel in (0..self.channels).filter(|_| shift > 0) {
                for sample in &mut self.data[channel * frames..][start..end] {
                    *sample = ((i32::from(*sample) + (1 << (shift - 1))) >> shift) as i16;
                }
            }
            start = end;
        }
        let envelope = Envelope::measure(frames, |start| {
            let stretches = self.data.chunks(frames).map(|plane| &plane[start..frames.min(start + Envelope::STRETCH)]);
            stretches.map(Envelope::peak_of).fold(0, u16::max)
        });
        let data = SampleData::Planar(self.data);
        Sample { data, frames, channels: self.channels, scale: 2f32.powi(coarsest), envelope, _charge: charge }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Ledger;

    fn through(runs: &[&[f32]]) -> Vec<f32> {
        let mut quantiser = Quantiser::new(runs.iter().map(|run| run.len()).sum(), 1);
        runs.iter().for_each(|run| quantiser.push(run));
        let sample = quantiser.finish(Arc::<Ledger>::default().charge(0));
        let SampleData::Planar(data) = &sample.data else { unreachable!() };
        data.iter().map(|&value| f32::from(value) * sample.scale).collect()
    }

    #[test]
    fn every_16_bit_value_survives() {
        let all: Vec<f32> = (i16::MIN..=i16::MAX).map(|value| f32::from(value) / 32_768.0).collect();
        assert_eq!(through(&all.chunks(100).collect::<Vec<_>>()), all);
    }

    #[test]
    fn loud_and_quiet_floats_keep_their_level() {
        assert_eq!(through(&[&[0.0, 1.0], &[-4096.0, 8192.0]]), [0.0, 1.0, -4096.0, 8192.0]);
        assert!((through(&[&[1e-6]])[0] / 1e-6 - 1.0).abs() < 1e-4);
    }
}
