//! Vorbis packets, from an Ogg file or a bank, through lewton.

mod setup;

use super::catalog::check_form;
use super::fields::Fields;
use crate::base::{Error, Result};
use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use setup::{VorbisMode, damaged, width};

/// Each packet overlaps the one before, and the longest block is this long.
pub const PRE_ROLL: u64 = 8192;

/// All that it takes to tell a packet's length, and to make a decoder.
pub struct VorbisHeaders {
    pub rate: u32,
    pub channels: usize,
    /// Short and long.
    blocks: [u32; 2],
    modes: Vec<VorbisMode>,
    setup: Vec<u8>,
}

/// The window of one packet.
#[derive(Clone, Copy)]
struct Window {
    block: u32,
    /// The frames past its middle that the next block will not overlap, because that is a short one.
    overhang: usize,
}

impl VorbisHeaders {
    pub fn read(identification: &[u8], setup: Vec<u8>) -> Result<Self> {
        let mut fields = Fields::new(identification);
        let (channels, rate) = (fields.skip(11)?.u8()?.into(), fields.u32()?);
        let exponents = fields.skip(12)?.u8()?;
        check_form(rate, channels)?;
        Self::new(
            rate,
            channels,
            [1 << (exponents & 15), 1 << (exponents >> 4)],
            setup::modes(&setup, channels)?,
            setup,
        )
    }

    /// A bank has no identification header, so the block sizes are those that the setup was made for.
    pub fn from_setup(rate: u32, channels: usize, setup: Vec<u8>) -> Result<Self> {
        let modes = setup::modes(&setup, channels)?;
        let block = |is_long| modes.iter().find(|mode| mode.is_long == is_long).and_then(|mode| mode.floor_block);
        let short = block(false).ok_or_else(damaged)?;
        Self::new(rate, channels, [short, block(true).unwrap_or(short)], modes, setup)
    }

    fn new(rate: u32, channels: usize, blocks: [u32; 2], modes: Vec<VorbisMode>, setup: Vec<u8>) -> Result<Self> {
        if ![64, blocks[0], blocks[1], 8192].is_sorted() {
            return Err(damaged());
        }
        Ok(Self { rate, channels, blocks, modes, setup })
    }

    /// A packet starts with a zero bit, its mode, and in a long block a bit each for the blocks before and after.
    fn window(&self, packet: &[u8]) -> Option<Window> {
        let bits = u32::from(*packet.first()?) | u32::from(packet.get(1).copied().unwrap_or(0)) << 8;
        let mode_bits = width(self.modes.len() as u32 - 1);
        let mode = self.modes.get((bits >> 1 & ((1 << mode_bits) - 1)) as usize)?;
        let block = self.blocks[usize::from(mode.is_long)];
        let next_is_long = bits >> (mode_bits + 2) & 1 != 0;
        let overhang = if next_is_long { 0 } else { (block - self.blocks[0]) as usize / 4 };
        (bits & 1 == 0).then_some(Window { block, overhang })
    }

    /// A packet gives the frames from the middle of the block before to the middle of its own. `previous_block` is 0
    /// before the first packet, which gives none.
    pub fn frames(&self, packet: &[u8], previous_block: &mut u32) -> u64 {
        match self.window(packet).map(|window| (std::mem::replace(previous_block, window.block), window.block)) {
            Some((previous @ 1.., block)) => u64::from(previous + block) / 4,
            _ => 0,
        }
    }
}

pub struct VorbisDecoder {
    identification: IdentHeader,
    setup: SetupHeader,
    /// For each channel that is played, the one that is stored.
    order: &'static [usize],
    overlap: PreviousWindowRight,
    previous_block: u32,
    /// lewton gives a packet's overhang at once, but an Ogg file counts it with the next packet. It waits here.
    overhang: Vec<f32>,
}

impl VorbisDecoder {
    pub fn new(headers: &VorbisHeaders, order: &'static [usize]) -> Result<Self> {
        let (channels, [short, long]) = (headers.channels as u8, headers.blocks.map(|block| block.ilog2() as u8));
        let (version, rate, bit_rates, framing) = ([0; 4], headers.rate.to_le_bytes(), [0; 12], 1);
        let packet = [&b"\x01vorbis"[..], &version, &[channels], &rate, &bit_rates, &[long << 4 | short, framing]];
        Ok(Self {
            identification: read_header_ident(&packet.concat()).map_err(|_| damaged())?,
            setup: read_header_setup(&headers.setup, channels, (short, long)).map_err(|_| damaged())?,
            order,
            overlap: PreviousWindowRight::new(),
            previous_block: 0,
            overhang: Vec::new(),
        })
    }

    pub fn reset(&mut self) {
        self.overlap = PreviousWindowRight::new();
        self.previous_block = 0;
        self.overhang.clear();
    }

    /// Puts as many frames in the empty `out` as [`VorbisHeaders::frames`] counts.
    pub fn decode(&mut self, headers: &VorbisHeaders, packet: &[u8], out: &mut Vec<f32>) -> Result<()> {
        let Some(window) = headers.window(packet) else { return Ok(()) };
        let is_first = self.overlap.is_empty();
        let mut planes = self.planes(packet)?;
        if is_first && window.overhang > 0 {
            // lewton gives nothing of a first packet. A second time it does, and what overlaps is dropped below.
            planes = self.planes(packet)?;
        }
        let channels = self.order.len();
        out.append(&mut self.overhang);
        let start = out.len();
        out.resize(start + planes[0].len() * channels, 0.0);
        for (channel, &stored) in self.order.iter().enumerate() {
            let frames = out[start..].chunks_exact_mut(channels);
            frames.zip(&planes[stored]).for_each(|(frame, &sample)| frame[channel] = sample);
        }
        self.overhang.extend(out.drain(out.len().saturating_sub(window.overhang * channels)..));
        out.resize(headers.frames(packet, &mut self.previous_block) as usize * channels, 0.0);
        Ok(())
    }

    fn planes(&mut self, packet: &[u8]) -> Result<Vec<Vec<f32>>> {
        read_audio_packet_generic(&self.identification, &self.setup, packet, &mut self.overlap)
            .map_err(|_| Error::new("one of its Vorbis packets is damaged"))
    }
}
