//! A bank's Vorbis samples: bare packets, each after its 16-bit length.

use super::vorbis_setups;
use crate::base::Result;
use crate::formats::SoundInfo;
use crate::formats::counted::{Counted, PacketSource, SeekPoint};
use crate::formats::scanner::Scanner;
use crate::formats::speakers::stored_order;
use crate::formats::vorbis::{PRE_ROLL, VorbisDecoder, VorbisHeaders};
use crate::vfs::ReadSeek;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct BankCursor {
    offset: u64,
    /// The block before, which the next overlaps.
    previous_block: u32,
}

pub struct BankVorbis {
    file: Scanner,
    end: u64,
    headers: VorbisHeaders,
    decoder: VorbisDecoder,
    /// The packet that was read last.
    packet: Range<u64>,
}

pub fn open_vorbis(reader: Box<dyn ReadSeek>, sound: &SoundInfo, setup_crc: u32) -> Result<Counted<BankVorbis>> {
    let headers = VorbisHeaders::from_setup(sound.rate, sound.channels, vorbis_setups::setup(setup_crc)?)?;
    // FMOD encodes the channels in the order of a WAV file, not in that of an Ogg file.
    let decoder = VorbisDecoder::new(&headers, stored_order(sound.channels))?;
    let packets = BankVorbis { file: Scanner::new(reader), end: sound.data.end, headers, decoder, packet: 0..0 };
    let cursor = BankCursor { offset: sound.data.start, previous_block: 0 };
    Ok(Counted::new(packets, SeekPoint { cursor, frame: 0 }, sound.channels))
}

impl PacketSource for BankVorbis {
    type Cursor = BankCursor;

    fn step(&mut self, SeekPoint { cursor, frame }: &mut SeekPoint<BankCursor>) -> Result<bool> {
        let &[low, high] = self.file.peek(cursor.offset..self.end, 2)? else { return Ok(false) };
        let length = u16::from_le_bytes([low, high]);
        self.packet = cursor.offset + 2..cursor.offset + 2 + u64::from(length);
        if matches!(length, 0 | 0xFFFF) || self.packet.end > self.end {
            return Ok(false);
        }
        let rest = self.file.peek(self.packet.start..self.end, length.into())?;
        *frame += self.headers.frames(rest, &mut cursor.previous_block) as i64;
        cursor.offset = self.packet.end;
        Ok(true)
    }

    fn decode(&mut self, out: &mut Vec<f32>) -> Result<()> {
        self.decoder.decode(&self.headers, self.file.peek(self.packet.clone(), usize::MAX)?, out)
    }

    fn reset(&mut self) {
        self.decoder.reset();
    }

    fn pre_roll(&self) -> u64 {
        PRE_ROLL
    }
}
