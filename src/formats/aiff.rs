//! The chunks of an AIFF or AIFF-C file. Their numbers are big-endian.

use super::blocks::Geometry;
use super::fields::{Fields, c_string};
use super::parts::{self, SoundPart};
use super::scanner::Scanner;
use super::wav::{MAX_CHUNKS, MAX_CUE_BYTES};
use super::{Codec, Marker, SoundInfo, tags, unread};
use crate::base::{LoopRange, Result, bail, ensure};
use std::iter::from_fn;
use std::ops::Range;

/// Enough of a chunk for every field that is read from it.
const CHUNK_HEAD: usize = 32;

pub fn read(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<SoundInfo> {
    let is_compressed = file.peek(range.clone(), 12)?.ends_with(b"AIFC");
    let (mut sound, mut data, mut looped, mut channel_mask, mut markers) = (None, None, None, 0, Vec::new());
    let mut at = range.start + 12;
    for _ in 0..MAX_CHUNKS {
        let Some(&[id @ .., a, b, c, d]) = file.peek(at..range.end, 8)?.first_chunk::<8>() else { break };
        let mut body = at + 8..at + 8 + u64::from(u32::from_be_bytes([a, b, c, d]));
        if &id == b"SSND" && body.is_empty() {
            // A program that writes to a pipe cannot go back to fill in the size.
            body.end = tags::without_trailing(file, body.start..range.end)?.end;
        }
        let wanted = if &id == b"MARK" { MAX_CUE_BYTES } else { CHUNK_HEAD };
        let mut fields = Fields::ordered(file.peek(body.start..body.end.min(range.end), wanted)?, true);
        match &id {
            b"COMM" => sound = Some(format(&mut fields, is_compressed)?),
            b"SSND" if data.is_none() => {
                data = Some(body.start + 8 + u64::from(fields.u32()?)..body.end.min(range.end))
            }
            b"MARK" if markers.is_empty() && fields.u16().is_ok() => {
                markers.extend(from_fn(|| marker(&mut fields).ok()))
            }
            b"INST" => looped = sustain_loop(&mut fields).ok().flatten(),
            b"CHAN" => channel_mask = mask(&mut fields).unwrap_or(0),
            _ => {}
        }
        at = body.end + (body.end - body.start) % 2;
    }

    let Some(mut sound) = sound else { bail!("it has no 'COMM' chunk") };
    let Some(data) = data else { bail!("it has no 'SSND' chunk") };
    ensure!(data.start <= data.end, "it is cut short before its first frame");
    sound.data = data;
    sound.check()?;
    let (stated, present) = (sound.frames, Geometry::of(&sound)?.frames_in(sound.bytes()));
    // Apple's ADPCM states its blocks, not its frames.
    sound.frames = if stated == 0 || sound.codec == Codec::AppleIma { present } else { stated.min(present) };
    if present < stated {
        *warning = Some(format!("it is cut short: {present} of {stated} frames are there"));
    }
    let mut sound = parts::join(vec![SoundPart { sound, channel_mask }], warning)?;
    let frame_of = |id| markers.iter().find(|(own, _)| *own == id).map(|(_, marker)| marker.frame);
    sound.loop_range =
        looped.and_then(|(start, end)| LoopRange::within(frame_of(start)?, frame_of(end)?, sound.frames));
    sound.markers = markers.into_iter().map(|(_, marker)| marker).collect();
    sound.markers.sort_by_key(|marker| marker.frame);
    Ok(sound)
}

fn format(fields: &mut Fields, is_compressed: bool) -> Result<SoundInfo> {
    let (channels, frames, bits) = (fields.u16()?, fields.u32()?, fields.u16()?);
    // The rate is an 80-bit float, whose 64-bit mantissa has its leading one written out.
    let (exponent, mantissa) = (i32::from(fields.u16()?), fields.u64()?);
    let rate = (mantissa as f64 * 2f64.powi(exponent - 16_383 - 63)).round() as u32;
    let kind = if is_compressed { fields.bytes(4)?.to_ascii_lowercase() } else { b"none".into() };
    let integers = |bytes: u16, big_endian| Codec::Int { bytes: bytes as u8, big_endian, unsigned: false };
    let codec = match (&kind[..], bits.div_ceil(8)) {
        (b"none" | b"twos", bytes @ 1..=4) => integers(bytes, true),
        (b"sowt", bytes @ 1..=4) => integers(bytes, false),
        (b"none" | b"twos" | b"sowt", _) => bail!("its samples have {bits} bits, which is not an AIFF form"),
        (b"in24", _) => integers(3, true),
        (b"in32", _) => integers(4, true),
        (b"raw ", _) => Codec::Int { bytes: 1, big_endian: true, unsigned: true },
        (b"fl32", _) => Codec::Float { bytes: 4, big_endian: true },
        (b"fl64", _) => Codec::Float { bytes: 8, big_endian: true },
        (b"ulaw", _) => Codec::MuLaw,
        (b"alaw", _) => Codec::ALaw,
        (b"ima4", _) => Codec::AppleIma,
        _ => return Err(unread::refusal(&format!("the codec '{}' in an AIFF-C file", kind.escape_ascii()))),
    };
    Ok(SoundInfo { frames: frames.into(), ..SoundInfo::plain(codec, rate, channels.into()) })
}

/// A marker and its number. Its name follows its length, and is padded to make the two even.
fn marker(fields: &mut Fields) -> Result<(u16, Marker)> {
    let (id, frame, length) = (fields.u16()?, fields.u32()?.into(), usize::from(fields.u8()?));
    let name = c_string(fields.bytes(length)?);
    let _ = fields.skip(1 - length % 2);
    Ok((id, Marker { frame, name: if name.is_empty() { id.to_string() } else { name } }))
}

/// The numbers of the markers at its two ends.
fn sustain_loop(fields: &mut Fields) -> Result<Option<(u16, u16)>> {
    let (play_mode, start, end) = (fields.skip(8)?.u16()?, fields.u16()?, fields.u16()?);
    Ok((play_mode != 0).then_some((start, end)))
}

/// Core Audio's channel layout as a WAV file's mask, for the layouts that are in that order and are not the standard.
fn mask(fields: &mut Fields) -> Result<u32> {
    let (layout, bitmap) = (fields.u32()? >> 16, fields.u32()?);
    Ok(match layout {
        1 => bitmap,
        115 => 0x107,
        131 => 0x103,
        133 => 0xB,
        134 => 0x10B,
        135 => 0x3B,
        136 => 0xF,
        137 => 0x10F,
        _ => 0,
    })
}
