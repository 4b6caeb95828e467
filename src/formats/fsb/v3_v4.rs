//! The headers of FSB3 and FSB4, where each sample has its own codec.

use super::{ima, inclusive_loop, read_table, unsupported};
use crate::base::{ImaLayout, Result};
use crate::formats::fields::{Fields, c_string};
use crate::formats::{Codec, SoundInfo};
use crate::vfs::ReadSeek;

/// Samples after the first have only a length and a size.
const BANK_SHORT_HEADERS: u32 = 0x2;
const BANK_BIG_ENDIAN: u32 = 0x8;
/// After the first, each sample's data starts at a multiple of 32 bytes.
const BANK_ALIGNED: u32 = 0x40;

const EIGHT_BITS: u32 = 0x8;
const UNSIGNED: u32 = 0x80;
const MPEG: u32 = 0x200;
/// The sample has no data of its own, and plays that of the one before.
const DUPLICATE: u32 = 0x8000;
const FLOAT: u32 = 0x20_0000;
const IMA: u32 = 0x40_0000;
const MULTICHANNEL: u32 = 0x400_0000;
const OTHER_CODECS: [(u32, &str); 4] = [
    (0x80_0000, "VAG (PlayStation ADPCM)"),
    (0x100_0000, "XMA (Xbox 360)"),
    (0x200_0000, "GCADPCM (GameCube ADPCM)"),
    (0x800_0000, "CELT"),
];

pub fn read(reader: &mut dyn ReadSeek, length: u64, v4: bool) -> Result<Vec<SoundInfo>> {
    let mut header = vec![0; if v4 { 48 } else { 24 }];
    reader.read_exact(&mut header)?;
    let mut fields = Fields::new(&header);
    let (count, table_bytes, flags) = (fields.skip(4)?.u32()?, fields.u32()?.into(), fields.skip(8)?.u32()?);
    // The flag for encryption, 0x4, can be read only once a bank has been decrypted, so it tells nothing.
    let table = read_table(reader, length, count, table_bytes)?;
    let mut table = Fields::new(&table);

    let mut sounds = Vec::<SoundInfo>::new();
    let mut at = header.len() as u64 + table_bytes;
    for _ in 0..count {
        let (mut sound, duplicate) = match sounds.first().filter(|_| flags & BANK_SHORT_HEADERS != 0) {
            Some(first) => {
                let (frames, data) = (table.u32()?.into(), 0..table.u32()?.into());
                (SoundInfo { name: String::new(), frames, data, loop_range: None, ..first.clone() }, false)
            }
            None => sample_header(&mut table, flags)?,
        };
        if let Some(previous) = sounds.last().filter(|_| duplicate) {
            (sound.data, sound.codec) = (previous.data.clone(), previous.codec.clone());
        } else {
            let start = if flags & BANK_ALIGNED != 0 && !sounds.is_empty() { at.next_multiple_of(32) } else { at };
            at = start + sound.bytes();
            sound.data = start..at;
        }
        sounds.push(sound);
    }
    Ok(sounds)
}

/// The sample with its data at offset 0, and whether it is a duplicate.
fn sample_header(table: &mut Fields, flags: u32) -> Result<(SoundInfo, bool)> {
    let size = usize::from(table.u16()?);
    let mut fields = Fields::new(table.bytes(size.saturating_sub(2))?);
    let (name, frames, data) = (c_string(fields.bytes(30)?), fields.u32()?.into(), 0..fields.u32()?.into());
    let (loop_range, mode, rate) = (inclusive_loop(fields.u32()?, fields.u32()?), fields.u32()?, fields.u32()?);
    let channels = fields.skip(6)?.u16()?.into();
    let (has, big_endian) = (|bit: u32| mode & bit != 0, flags & BANK_BIG_ENDIAN != 0);
    let codec = if let Some((_, codec)) = OTHER_CODECS.iter().find(|(bit, _)| has(*bit)) {
        unsupported(codec)
    } else if has(MPEG) {
        Codec::FsbMpeg
    } else if has(IMA) && has(MULTICHANNEL) {
        Codec::FsbIma(ImaLayout::HalfWords)
    } else if has(IMA) {
        ima(channels)
    } else if has(FLOAT) {
        Codec::Float { bytes: 4, big_endian }
    } else if has(EIGHT_BITS) {
        Codec::Int { bytes: 1, big_endian, unsigned: has(UNSIGNED) }
    } else {
        Codec::Int { bytes: 2, big_endian, unsigned: false }
    };
    Ok((SoundInfo { name, frames, loop_range, data, ..SoundInfo::plain(codec, rate, channels) }, has(DUPLICATE)))
}
