//! A bank's MPEG and Vorbis samples: bare packets, with no container around them.

use super::vorbis_setups::{self, LONG_BLOCK, SHORT_BLOCK};
use crate::base::{Result, bail};
use crate::formats::decoder::{PRE_ROLL, Packets};
use crate::formats::packet_decoder::PacketDecoder;
use crate::formats::{Codec, SoundInfo};
use crate::vfs::Reader;
use std::io::{BufReader, Read, Seek, SeekFrom};
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP2, CODEC_ID_MP3, CODEC_ID_VORBIS};

/// Kilobits a second, by bit-rate index from 1: MPEG-1 Layer II, MPEG-1 Layer III, and both for later versions.
const BIT_RATES: [[usize; 14]; 3] = [
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
    [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
    [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
];

/// Where a packet starts, and what must be known to go on from there.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u64,
    frame: u64,
    /// The Vorbis block before, which this one overlaps.
    previous_block: u64,
}

pub struct Framed {
    reader: BufReader<Box<dyn Reader>>,
    sound: SoundInfo,
    /// MPEG's is made when the first frame shows its layer.
    decoder: Option<PacketDecoder>,
    at: Mark,
    /// Where the last seek went, which is where a loop will go again.
    last_seek: Mark,
    packet: Vec<u8>,
}

impl Framed {
    pub fn new(reader: Box<dyn Reader>, sound: &SoundInfo) -> Result<Self> {
        let mut decoder = None;
        if let Codec::FsbVorbis { setup_crc } = sound.codec {
            let mut parameters = PacketDecoder::parameters(CODEC_ID_VORBIS, sound);
            parameters.with_extra_data(vorbis_setups::headers(setup_crc, sound)?.into());
            decoder = Some(PacketDecoder::new(&parameters, sound)?);
        }
        let (reader, start) = (BufReader::new(reader), Mark::default());
        let mut framed = Self { reader, sound: sound.clone(), decoder, at: start, last_seek: start, packet: vec![] };
        framed.go_to(start)?;
        Ok(framed)
    }

    fn go_to(&mut self, mark: Mark) -> Result<()> {
        self.reader.seek(SeekFrom::Start(self.sound.data.start + mark.offset))?;
        self.at = mark;
        Ok(())
    }

    /// Adds `count` bytes to the packet. False if the sample ends first.
    fn take(&mut self, count: usize) -> Result<bool> {
        if self.at.offset + count as u64 > self.sound.bytes() {
            return Ok(false);
        }
        let start = self.packet.len();
        self.packet.resize(start + count, 0);
        self.reader.read_exact(&mut self.packet[start..])?;
        self.at.offset += count as u64;
        Ok(true)
    }

    /// Reads the next packet and gives its length in frames.
    fn advance(&mut self) -> Result<Option<u64>> {
        self.packet.clear();
        let frames = if self.sound.codec == Codec::FsbMpeg { self.mpeg_frame()? } else { self.vorbis_packet()? };
        self.at.frame += frames.unwrap_or(0);
        Ok(frames)
    }

    /// Each packet follows its 16-bit length.
    fn vorbis_packet(&mut self) -> Result<Option<u64>> {
        if !self.take(2)? {
            return Ok(None);
        }
        let length = u16::from_le_bytes([self.packet[0], self.packet[1]]);
        self.packet.clear();
        if matches!(length, 0 | 0xFFFF) || !self.take(length.into())? {
            return Ok(None);
        }
        // FMOD's setups have two modes, short and long, and the second bit of a packet picks one.
        let block = if self.packet[0] & 2 == 0 { SHORT_BLOCK } else { LONG_BLOCK };
        let previous = std::mem::replace(&mut self.at.previous_block, block);
        Ok(Some(if previous == 0 { 0 } else { (previous + block) / 4 }))
    }

    /// Frames are padded apart, by an amount that varies with the version of FMOD.
    fn mpeg_frame(&mut self) -> Result<Option<u64>> {
        while self.take(4 - self.packet.len())? {
            let header = u32::from_be_bytes([self.packet[0], self.packet[1], self.packet[2], self.packet[3]]);
            let Some((bytes, frames)) = mpeg_frame_size(header) else {
                self.packet.remove(0);
                continue;
            };
            if self.decoder.is_none() {
                let codec = if header >> 17 & 3 == 1 { CODEC_ID_MP3 } else { CODEC_ID_MP2 };
                self.decoder = Some(PacketDecoder::new(&PacketDecoder::parameters(codec, &self.sound), &self.sound)?);
            }
            return Ok(self.take(bytes - 4)?.then_some(frames as u64));
        }
        Ok(None)
    }
}

impl Packets for Framed {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        match (self.advance()?, &mut self.decoder) {
            (Some(frames), Some(decoder)) => decoder.decode_bytes(&self.packet, frames as usize, out)?,
            (None, Some(_)) => return Ok(None),
            (_, None) => bail!("its MPEG data has no frames"),
        }
        Ok(Some(self.at.frame))
    }

    /// Walks the packets without decoding them.
    fn seek(&mut self, frame: u64) -> Result<()> {
        let target = frame.saturating_sub(PRE_ROLL);
        let usable = [self.at, self.last_seek].into_iter().filter(|mark| mark.frame < target);
        let mut mark = usable.max_by_key(|mark| mark.frame).unwrap_or_default();
        self.go_to(mark)?;
        while self.advance()?.is_some() && self.at.frame < target {
            mark = self.at;
        }
        self.last_seek = mark;
        self.decoder.iter_mut().for_each(PacketDecoder::reset);
        self.go_to(mark)
    }
}

/// The bytes and the frames of sound in a Layer II or III frame, if `header` starts one.
fn mpeg_frame_size(header: u32) -> Option<(usize, usize)> {
    let field = |shift: u32, mask: u32| (header >> shift & mask) as usize;
    let (version, layer) = (field(19, 3), field(17, 3));
    if header >> 21 != 0x7FF || !matches!(layer, 1 | 2) {
        return None;
    }
    let rate = [44_100, 48_000, 32_000].get(field(10, 3))? / [Some(4), None, Some(2), Some(1)][version]?;
    let (table, frames) = match (version, layer) {
        (3, 2) => (0, 1152),
        (3, _) => (1, 1152),
        (_, 2) => (2, 1152),
        _ => (2, 576),
    };
    let kilobits = BIT_RATES[table].get(field(12, 15).checked_sub(1)?)?;
    Some((frames * kilobits * 125 / rate + field(9, 1), frames))
}
