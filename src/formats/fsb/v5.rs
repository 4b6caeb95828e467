//! The headers of FSB5. A sample's header is 64 bits, from the lowest: 1 for "a chunk follows", 4 for the rate,
//! 2 for the channels, 27 for the offset in units of 32 bytes, and 30 for the frames. A chunk's header is 32 bits:
//! 1 for "another follows", 24 for its size, and 7 for its type.

use super::{ima, inclusive_loop, read_table, unsupported};
use crate::base::{Result, ensure};
use crate::formats::fields::{Fields, c_string};
use crate::formats::{Codec, SoundInfo};
use crate::vfs::ReadSeek;
use std::io::SeekFrom;
use std::ops::Range;

pub const HEADER_BYTES: usize = 60;
pub const ALIGNMENT: u64 = 32;
pub const RATES: [u32; 11] = [4000, 8000, 11_000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000];
pub const CHANNELS: [usize; 4] = [1, 2, 6, 8];

pub const CODEC_PCM16: u32 = 2;
pub const CODEC_IMA: u32 = 7;

pub const CHUNK_CHANNELS: u32 = 1;
pub const CHUNK_RATE: u32 = 2;
pub const CHUNK_LOOP: u32 = 3;
const CHUNK_VORBIS: u32 = 11;
/// It multiplies the channels.
const CHUNK_LAYERS: u32 = 14;

pub const MAX_NAME: usize = 255;

/// `reader` is at the start of `bank`.
pub fn read(reader: &mut dyn ReadSeek, bank: Range<u64>) -> Result<Vec<SoundInfo>> {
    let mut header = [0; HEADER_BYTES];
    reader.read_exact(&mut header)?;
    let mut fields = Fields::new(&header);
    let (revision, count) = (fields.skip(4)?.u32()?, fields.u32()?);
    let (table_bytes, name_bytes, data_bytes) = (fields.u32()?, fields.u32()?, fields.u32()?);
    let (codec, flags) = (fields.u32()?, fields.skip(4)?.u32()?);
    ensure!(revision <= 1, "its FSB5 header is of revision {revision}; Hark reads 0 and 1");
    let big_endian = revision == 1 && flags & 1 != 0;

    let table_start =
        reader.seek(SeekFrom::Start(bank.start + HEADER_BYTES as u64 + if revision == 0 { 4 } else { 0 }))?;
    let tables = read_table(reader, bank.end - bank.start, count, u64::from(table_bytes) + u64::from(name_bytes))?;
    let data_start = table_start + tables.len() as u64;
    let (table, names) = tables.split_at(table_bytes as usize);
    let (mut table, mut name_offsets) = (Fields::new(table), Fields::new(names));

    let mut sounds = Vec::<SoundInfo>::new();
    for _ in 0..count {
        let bits = table.u64()?;
        let mut rate = RATES.get((bits >> 1 & 15) as usize).copied().unwrap_or(0);
        let mut channels = CHANNELS[(bits >> 5 & 3) as usize];
        let (mut loop_range, mut setup_crc, mut layers, mut more) = (None, 0, 1, bits & 1 != 0);
        while more {
            let chunk = table.u32()?;
            more = chunk & 1 != 0;
            let mut body = Fields::new(table.bytes((chunk >> 1 & 0xFF_FFFF) as usize)?);
            match chunk >> 25 {
                CHUNK_CHANNELS => channels = body.u8()?.into(),
                CHUNK_RATE => rate = body.u32()?,
                CHUNK_LOOP => loop_range = inclusive_loop(body.u32()?, body.u32()?),
                CHUNK_VORBIS => setup_crc = body.u32()?,
                CHUNK_LAYERS => layers = body.u32()?,
                _ => {}
            }
        }
        let channels = channels.saturating_mul(layers.max(1) as usize);
        let codec = match codec {
            1..=4 => Codec::Int { bytes: codec as u8, big_endian, unsigned: codec == 1 },
            5 => Codec::Float { bytes: 4, big_endian },
            CODEC_IMA => ima(channels),
            11 => Codec::FsbMpeg,
            15 => Codec::FsbVorbis { setup_crc },
            16 => Codec::Fadpcm,
            other => unsupported(&other_codec(other)),
        };
        let name = if names.is_empty() { &[] } else { names.get(name_offsets.u32()? as usize..).unwrap_or_default() };
        let name = c_string(&name[..name.len().min(MAX_NAME)]);
        let data = data_start + (bits >> 7 & 0x7FF_FFFF) * ALIGNMENT..data_start + u64::from(data_bytes);
        if let Some(previous) = sounds.last_mut() {
            previous.data.end = data.start;
        }
        sounds.push(SoundInfo {
            name,
            frames: bits >> 34,
            loop_range,
            data,
            ..SoundInfo::plain(codec, rate, channels)
        });
    }
    Ok(sounds)
}

fn other_codec(number: u32) -> String {
    match number {
        6 => "GCADPCM (GameCube ADPCM)",
        8 => "VAG (PlayStation ADPCM)",
        9 => "HEVAG (PlayStation Vita ADPCM)",
        10 => "XMA (Xbox 360)",
        12 => "CELT",
        13 => "ATRAC9 (PlayStation)",
        14 => "xWMA (Xbox)",
        17 => "Opus",
        _ => return format!("number {number}"),
    }
    .into()
}
