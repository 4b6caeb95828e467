//! Finding where FLAC frames start and end. A frame does not give its length: it ends where its checksum comes out
//! right and another header follows.

use crate::base::{Result, ensure};
use crate::formats::fields::Fields;
use crate::formats::packet_decoder::PacketDecoder;
use crate::formats::scanner::Scanner;
use std::ops::Range;
use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known::CODEC_ID_FLAC};
use symphonia::core::io::Monitor;

/// The longest that a frame's header can be.
pub const HEADER_BYTES: usize = 16;

/// A FLAC file's STREAMINFO block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlacInfo([u8; 34]);

impl FlacInfo {
    /// From a file's first bytes: the marker, and then a block of the right kind and size.
    pub(in crate::formats) fn read(bytes: &[u8]) -> Result<Self> {
        ensure!(starts_a_file(bytes), "its first block is not FLAC's STREAMINFO");
        let mut info = [0; 34];
        info.copy_from_slice(Fields::new(bytes).skip(8)?.bytes(34)?);
        Ok(Self(info))
    }

    fn field(&self, bytes: Range<usize>) -> u64 {
        self.0[bytes].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    pub(in crate::formats) fn rate(&self) -> u32 {
        (self.field(10..13) >> 4) as u32
    }

    pub(in crate::formats) fn channels(&self) -> usize {
        usize::from(self.0[12] >> 1 & 7) + 1
    }

    /// 0 if the encoder did not know.
    pub(super) fn frames(&self) -> u64 {
        self.field(13..18) & 0xF_FFFF_FFFF
    }

    /// What the longest block takes uncompressed, at 33 bits a sample and with its headers.
    pub(super) fn max_frame_bytes(&self) -> u64 {
        (self.field(2..4) * 33 / 8 + 64) * self.channels() as u64
    }

    /// The same, or less if the encoder noted its largest frame.
    pub(super) fn likely_max_frame_bytes(&self) -> u64 {
        match self.field(7..10) {
            0 => self.max_frame_bytes(),
            noted => noted.min(self.max_frame_bytes()),
        }
    }

    pub(in crate::formats) fn decoder(&self) -> Result<PacketDecoder> {
        let mut parameters = AudioCodecParameters::new();
        PacketDecoder::new(parameters.for_codec(CODEC_ID_FLAC).with_extra_data(self.0.into()), self.channels())
    }
}

pub fn starts_a_file(bytes: &[u8]) -> bool {
    matches!(bytes, [b'f', b'L', b'a', b'C', 0 | 0x80, 0, 0, 34, ..])
}

#[derive(Clone, Copy)]
pub struct FlacHeader {
    /// The frames of sound that it holds.
    pub frames: u64,
    /// Where those start in the recording. None in the old files whose numbers could count either blocks or frames.
    pub position: Option<u64>,
}

impl FlacHeader {
    /// The header that starts with `bytes`, if one does and it suits `info`.
    #[inline]
    pub fn parse(bytes: &[u8], info: &FlacInfo) -> Option<Self> {
        if matches!(bytes, [0xFF, 0xF8 | 0xF9, ..]) { Self::parse_fields(bytes, info) } else { None }
    }

    fn parse_fields(bytes: &[u8], info: &FlacInfo) -> Option<Self> {
        let [_, sync, sizes, layout, lead] = *bytes.first_chunk()?;
        let channels = [1, 2, 3, 4, 5, 6, 7, 8, 2, 2, 2].get(usize::from(layout >> 4))?;
        // The number is coded as UTF-8 is, in up to seven bytes.
        let ones = lead.leading_ones();
        if *channels != info.channels() || layout & 1 != 0 || matches!(ones, 1 | 8) {
            return None;
        }
        let mut fields = Fields::ordered(&bytes[5..], true);
        let rest = fields.bytes(ones.saturating_sub(1) as usize).ok()?;
        let number =
            rest.iter().fold(u64::from(lead & (0x7F >> ones)), |number, byte| number << 6 | u64::from(byte & 63));
        let (frames, size_bytes) = match sizes >> 4 {
            0 => return None,
            1 => (192, 0),
            code @ 2..=5 => (144 << code, 0),
            6 => (u64::from(fields.u8().ok()?) + 1, 1),
            7 => (u64::from(fields.u16().ok()?) + 1, 2),
            code => (1 << code, 0),
        };
        let rate_bytes = match sizes & 15 {
            12 => 1,
            13 | 14 => 2,
            15 => return None,
            _ => 0,
        };
        let mut checksum = Crc8Ccitt::new(0);
        checksum.process_buf_bytes(bytes.get(..6 + rest.len() + size_bytes + rate_bytes)?);
        let (shortest, longest) = (info.field(0..2), info.field(2..4));
        let position = if sync & 1 != 0 { Some(number) } else { (shortest == longest).then_some(number * longest) };
        (checksum.crc() == 0 && frames <= longest).then_some(Self { frames, position })
    }

    pub fn is_followed_by(self, next: Self) -> bool {
        self.position.map(|position| position + self.frames) == next.position
    }
}

/// Where the frame that starts `range` ends, and the next frame's header. With no such header, the frame is a last one
/// or a damaged one, and ends at the place given or before it.
pub fn frame_end(file: &mut Scanner, range: Range<u64>, info: &FlacInfo) -> Result<(u64, Option<FlacHeader>)> {
    const STRIDE: usize = 2048;
    let limit = info.max_frame_bytes().min(range.end - range.start) as usize;
    let (mut checksum, mut summed) = (Crc16Ansi::new(0), 0);
    for start in (1..limit).step_by(STRIDE) {
        let bytes = file.peek(range.clone(), start + STRIDE + HEADER_BYTES)?;
        for at in (start..limit.min(start + STRIDE)).filter(|&at| bytes[at] == 0xFF) {
            let Some(header) = FlacHeader::parse(&bytes[at..], info) else { continue };
            checksum.process_buf_bytes(&bytes[summed..at]);
            summed = at;
            if checksum.crc() == 0 {
                return Ok((range.start + at as u64, Some(header)));
            }
        }
    }
    Ok((range.start + limit as u64, None))
}

/// The shortest start of `bytes` whose checksum is right and which decodes, for a frame that no other follows.
pub fn whole_frame_bytes(bytes: &[u8], decoder: &mut PacketDecoder) -> Option<usize> {
    const MAX_TRIES: usize = 8;
    let mut checksum = Crc16Ansi::new(0);
    let ends = (1..=bytes.len()).filter(|&end| {
        checksum.process_byte(bytes[end - 1]);
        checksum.crc() == 0
    });
    ends.take(MAX_TRIES).find(|&end| decoder.decode(&bytes[..end], 0, &mut Vec::new()).is_ok())
}
