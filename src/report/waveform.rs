//! A run's sound, as the page needs it: to play, to draw, and its loudness.

use crate::base::{Error, ImaLayout, RATE, Result, TICK};
use crate::dsp::ima::{FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES, ImaChannel, STEPS};
use base64::prelude::{BASE64_STANDARD, Engine};
use ebur128::{Channel, EbuR128, Mode};
use serde_json::{Value, json};

/// Up to this many seconds are kept as 16-bit PCM. More become IMA ADPCM, at 28% of the size.
const LOSSLESS: usize = 60;
/// No more than this many seconds can be played.
const LONGEST: usize = 20 * 60;

/// A meter of momentary and integrated loudness, for Hark's speaker layouts.
pub fn loudness_meter(channels: usize) -> Result<EbuR128> {
    let mut meter = EbuR128::new(channels as u32, RATE, Mode::I).map_err(Error::new)?;
    // The meter knows six channels by itself. In 7.1 it is the side pair that counts as surround, with its extra weight.
    if channels == 8 {
        for (channel, place) in (4..).zip([Channel::Mp135, Channel::Mm135, Channel::Mp090, Channel::Mm090]) {
            meter.set_channel(channel, place).map_err(Error::new)?;
        }
    }
    Ok(meter)
}

pub struct Waveform {
    channels: usize,
    meter: EbuR128,
    /// Left and right.
    planes: [Vec<i16>; 2],
    pub frames: usize,
    /// For each tick, in thousandths of full scale.
    peaks: Vec<u16>,
    /// Momentary LUFS, for each tenth of a second.
    loudness: Vec<f32>,
}

impl Waveform {
    pub fn new(channels: usize) -> Result<Self> {
        let (planes, peaks, loudness) = Default::default();
        Ok(Self { channels, meter: loudness_meter(channels)?, planes, frames: 0, peaks, loudness })
    }

    pub fn add(&mut self, samples: &[f32]) {
        // It fails only for a count of samples that is not whole frames.
        let _ = self.meter.add_frames_f32(samples);
        for frame in samples.chunks_exact(self.channels) {
            self.peaks.extend(self.frames.is_multiple_of(TICK).then_some(0));
            let (peak, last) = (frame.iter().fold(0f32, |peak, sample| peak.max(sample.abs())), self.peaks.len() - 1);
            self.peaks[last] = self.peaks[last].max((peak * 1000.0).ceil() as u16);
            // Beyond four channels, the third and fourth are the centre and the LFE.
            let (centre, sides) =
                if self.channels > 4 { (frame[2], &frame[4..]) } else { (0.0, frame.get(2..).unwrap_or(&[])) };
            for (side, plane) in self.planes.iter_mut().enumerate().filter(|_| self.frames < LONGEST * RATE as usize) {
                let rest = centre + sides.iter().skip(side).step_by(2).sum::<f32>();
                let downmixed = frame[side % self.channels] + rest * std::f32::consts::FRAC_1_SQRT_2;
                plane.push((downmixed * 32_767.0).round() as i16);
            }
            self.frames += 1;
        }
        while self.loudness.len() < self.frames / (10 * TICK) {
            self.loudness
                .push((self.meter.loudness_momentary().unwrap_or(-70.0).max(-70.0) * 10.0).round() as f32 / 10.0);
        }
    }

    pub fn figures(&self) -> Value {
        let frames = self.planes[0].len();
        let codec = if frames <= LOSSLESS * RATE as usize { "pcm" } else { "ima" };
        json!({ "codec": codec, "frames": frames, "steps": &STEPS[..], "peaks": self.peaks, "loudness": self.loudness, "lufs": self.meter.loudness_global().ok() })
    }

    /// The left channel and then the right, in base 64.
    pub fn encoded(&self) -> String {
        let encode = |plane: &[i16]| -> Vec<u8> {
            if plane.len() <= LOSSLESS * RATE as usize {
                return plane.iter().flat_map(|sample| sample.to_le_bytes()).collect();
            }
            let mut blocks = vec![0; plane.len().div_ceil(FSB_BLOCK_FRAMES) * FSB_BLOCK_BYTES];
            let lane = ImaChannel { layout: ImaLayout::Words, channel: 0, channels: 1 };
            plane
                .chunks(FSB_BLOCK_FRAMES)
                .zip(blocks.chunks_mut(FSB_BLOCK_BYTES))
                .for_each(|(frames, block)| lane.encode(frames, block));
            blocks
        };
        BASE64_STANDARD.encode(crate::base::in_parallel(&self.planes, |plane| encode(plane)).concat())
    }
}
