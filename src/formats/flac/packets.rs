//! Decoding the frames of a FLAC file.

use super::frames::{FlacHeader, FlacInfo, HEADER_BYTES, frame_end, whole_frame_bytes};
use super::next_header;
use crate::base::{Result, bail, ensure};
use crate::formats::SoundInfo;
use crate::formats::counted::{Counted, PacketSource, SeekPoint, bisect};
use crate::formats::packet_decoder::PacketDecoder;
use crate::formats::scanner::Scanner;
use crate::vfs::ReadSeek;
use std::ops::Range;

/// A look-up gives up on a place where so many things in a row only look like headers.
const MAX_FALSE_HEADERS: usize = 8;

pub struct FlacPackets {
    file: Scanner,
    data: Range<u64>,
    info: FlacInfo,
    /// The first frame's position. A file that was cut from a longer one starts above 0.
    origin: Option<u64>,
    decoder: PacketDecoder,
    /// The frame that was read last.
    frame: Range<u64>,
}

pub fn open(reader: Box<dyn ReadSeek>, sound: &SoundInfo, info: FlacInfo) -> Result<Counted<FlacPackets>> {
    let (mut file, data) = (Scanner::new(reader), sound.data.clone());
    let origin = FlacHeader::parse(file.peek(data.clone(), HEADER_BYTES)?, &info).and_then(|first| first.position);
    let first = SeekPoint { cursor: data.start, frame: 0 };
    let packets = FlacPackets { file, data, info, origin, decoder: info.decoder()?, frame: 0..0 };
    Ok(Counted::new(packets, first, sound.channels))
}

impl FlacPackets {
    /// The start of the first frame after `offset` that another follows.
    fn mark_after(&mut self, mut offset: u64, origin: u64) -> Result<Option<SeekPoint<u64>>> {
        for _ in 0..MAX_FALSE_HEADERS {
            let Some((at, header)) = next_header(&mut self.file, offset..self.data.end, &self.info)? else { break };
            if frame_end(&mut self.file, at..self.data.end, &self.info)?.1.is_some() {
                return Ok(header
                    .position
                    .map(|position| SeekPoint { cursor: at, frame: position as i64 - origin as i64 }));
            }
            offset = at + 1;
        }
        Ok(None)
    }
}

impl PacketSource for FlacPackets {
    type Cursor = u64;

    fn step(&mut self, mark: &mut SeekPoint<u64>) -> Result<bool> {
        let rest = mark.cursor..self.data.end;
        if rest.is_empty() {
            return Ok(false);
        }
        let header = FlacHeader::parse(self.file.peek(rest.clone(), HEADER_BYTES)?, &self.info);
        let Some(header) = header else { bail!("it is damaged at byte {}", rest.start) };
        let (end, next) = frame_end(&mut self.file, rest.clone(), &self.info)?;
        self.frame = rest.start..end;
        let is_sound = next.is_some()
            || whole_frame_bytes(self.file.peek(self.frame.clone(), usize::MAX)?, &mut self.decoder).is_some();
        ensure!(is_sound, "it is damaged at byte {}", rest.start);
        mark.cursor = end;
        mark.frame += header.frames as i64;
        Ok(true)
    }

    fn decode(&mut self, out: &mut Vec<f32>) -> Result<()> {
        self.decoder.decode(self.file.peek(self.frame.clone(), usize::MAX)?, 0, out)
    }

    /// Each frame stands alone.
    fn reset(&mut self) {}

    fn pre_roll(&self) -> u64 {
        0
    }

    fn look_up(&mut self, frame: i64) -> Result<Option<SeekPoint<u64>>> {
        let Some(origin) = self.origin else { return Ok(None) };
        bisect(self.data.clone(), frame, |offset| self.mark_after(offset, origin))
    }
}
