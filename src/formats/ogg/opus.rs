//! Opus in an Ogg file, as RFC 7845 has it, through ropus.

use crate::base::{Error, Result, Sample, ensure, gain_of};
use crate::formats::catalog::check_form;
use crate::formats::fields::Fields;
use crate::formats::speakers::{ogg_order, stored_order};
use ropus::OpusMSDecoder;
use ropus::opus::decoder::opus_packet_get_nb_samples;

/// Opus counts its frames at this rate, whatever the source's was.
pub const RATE: u32 = 48_000;
/// A decoder never quite forgets how it started. After half a second the difference is a step or two of 16 bits.
pub const PRE_ROLL: u64 = 24_000;

pub struct OpusHead {
    pub channels: usize,
    pub lead_in: u16,
    gain: f32,
    streams: u8,
    stereo_streams: u8,
    /// For each channel in WAV order, the one of the streams' channels that it plays.
    mapping: Vec<u8>,
}

impl OpusHead {
    pub fn read(packet: &[u8]) -> Result<Self> {
        let mut fields = Fields::new(packet);
        let (channels, lead_in) = (usize::from(fields.skip(9)?.u8()?), fields.u16()?);
        let (gain, family) = (fields.skip(4)?.u16()? as i16, fields.u8()?);
        check_form(RATE, channels)?;
        ensure!(matches!(family, 0 | 1 | 255), "it holds ambisonic Opus, which Hark does not read; save it as stereo");
        let (streams, stereo_streams, stored) = match family {
            0 => (1, channels as u8 - 1, Fields::new(&[0, 1]).bytes(channels)?),
            _ => (fields.u8()?, fields.u8()?, fields.bytes(channels)?),
        };
        ensure!(usize::from(streams) <= channels, "it has {streams} Opus streams for {channels} channels");
        let order = if family == 1 { ogg_order(channels) } else { stored_order(channels) };
        let mapping = order.iter().map(|&channel| stored[channel]).collect();
        let gain = gain_of(f32::from(gain) / 256.0);
        Ok(Self { channels, lead_in, gain, streams, stereo_streams, mapping })
    }
}

/// 0 for a packet that is empty or damaged.
pub fn frames(packet: &[u8]) -> u64 {
    if packet.is_empty() {
        0
    } else {
        opus_packet_get_nb_samples(packet, RATE as i32).map_or(0, |frames| frames as u64)
    }
}

pub struct OpusDecoder {
    inner: OpusMSDecoder,
    channels: usize,
    scale: f32,
    samples: Vec<i16>,
}

impl OpusDecoder {
    pub fn new(head: &OpusHead) -> Result<Self> {
        let (streams, stereo_streams) = (head.streams.into(), head.stereo_streams.into());
        let inner = OpusMSDecoder::new(RATE as i32, head.channels as i32, streams, stereo_streams, &head.mapping)
            .map_err(|_| Error::new("its Opus header is damaged"))?;
        Ok(Self { inner, channels: head.channels, scale: head.gain * Sample::FULL_SCALE, samples: Vec::new() })
    }

    pub fn reset(&mut self) {
        self.inner.reset();
    }

    pub fn decode(&mut self, packet: &[u8], out: &mut Vec<f32>) -> Result<()> {
        let frames = frames(packet) as usize;
        if frames > 0 {
            self.samples.resize(frames * self.channels, 0);
            self.inner
                .decode(Some(packet), packet.len() as i32, &mut self.samples, frames as i32, false)
                .map_err(|_| Error::new("one of its Opus packets is damaged"))?;
            out.extend(self.samples.iter().map(|&sample| f32::from(sample) * self.scale));
        }
        Ok(())
    }
}
