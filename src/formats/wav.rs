//! The chunks of a WAV file: RIFF, its big-endian twin RIFX, and RF64.

use super::fields::{Fields, c_string};
use super::parts::{self, SoundPart};
use super::scanner::Scanner;
use super::{Codec, Marker, SoundInfo, blocks::Geometry, mpeg, tags, unread};
use crate::base::{LoopRange, Map, Result, bail, ensure};
use std::iter::from_fn;
use std::ops::Range;

/// Enough of a chunk for every field that is read from it.
const CHUNK_HEAD: usize = 64;
/// The limit for a chunk of cue points or of their labels.
pub const MAX_CUE_BYTES: usize = 1 << 20;
/// A label is cut to this, because any number of cue points may each get a copy of it.
const MAX_LABEL_BYTES: usize = 255;
pub const MAX_CHUNKS: usize = 65_536;

/// What the `fmt ` chunk says.
enum WavFormat {
    /// PCM or ADPCM, with no frames or data yet.
    Blocks(SoundPart),
    /// MPEG frames, which give their own form.
    Mpeg,
}

pub fn read(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<SoundInfo> {
    let big_endian = file.peek(range.clone(), 4)? == b"RIFX";
    let (mut form, mut data, mut long_size, mut stated_frames, mut looped) = (None, None, None, None, None);
    let (mut cues, mut labels) = (Vec::new(), Map::default());
    // The RIFF size is often wrong, so chunks are read to the file's end.
    let mut at = range.start + 12;
    for _ in 0..MAX_CHUNKS {
        let head = file.peek(at..range.end, 12)?;
        let mut fields = Fields::ordered(head, big_endian);
        let (Some(&id), Ok(size)) = (head.first_chunk::<4>(), fields.skip(4).and_then(Fields::u32)) else { break };
        let is_list_of_cues = &id == b"cue " || (&id == b"LIST" && fields.bytes(4) == Ok(b"adtl"));
        let mut size = u64::from(size);
        at += 8;
        let wanted = if is_list_of_cues { MAX_CUE_BYTES } else { CHUNK_HEAD };
        let mut body = Fields::ordered(file.peek(at..range.end.min(at + size), wanted)?, big_endian);
        match &id {
            b"fmt " => form = Some(format(&mut body, big_endian)?),
            b"ds64" => long_size = Some(body.skip(8)?.u64()?),
            b"fact" => stated_frames = body.u32().ok().filter(|&frames| frames > 0),
            b"smpl" => looped = first_loop(&mut body).ok().flatten(),
            b"cue " if cues.is_empty() && body.u32().is_ok() => cues.extend(from_fn(|| cue(&mut body).ok())),
            b"LIST" if body.bytes(4) == Ok(b"adtl") => labels.extend(from_fn(|| label(&mut body).ok()).flatten()),
            b"data" if data.is_none() => {
                size = data_bytes(file, at..range.end, long_size.unwrap_or(size), big_endian, warning)?;
                data = Some(at..at + size);
            }
            _ => {}
        }
        at += size + size % 2;
    }

    let Some(form) = form else { bail!("it has no 'fmt ' chunk") };
    let Some(data) = data else { bail!("it has no 'data' chunk") };
    let mut sound = match form {
        WavFormat::Mpeg => mpeg::read(file, data, warning)?,
        WavFormat::Blocks(mut part) => {
            part.sound.data = data;
            part.sound.frames = count_frames(&part.sound, stated_frames)?;
            if part.sound.frames == 0 {
                ensure!(warning.is_none(), "it is cut short before its first frame");
                return Ok(part.sound);
            }
            parts::join(vec![part], warning)?
        }
    };
    sound.loop_range = looped.and_then(|(start, end)| LoopRange::within(start, end, sound.frames));
    cues.sort_by_key(|&(_, frame)| frame);
    let name = |id: u32| labels.get(&id).cloned().unwrap_or_else(|| id.to_string());
    sound.markers = cues.into_iter().map(|(id, frame)| Marker { frame, name: name(id) }).collect();
    Ok(sound)
}

/// The length of the sound, which starts `rest` and is said to have `stated` bytes.
fn data_bytes(
    file: &mut Scanner,
    rest: Range<u64>,
    stated: u64,
    big_endian: bool,
    warning: &mut Option<String>,
) -> Result<u64> {
    let left = rest.end - rest.start;
    // A program that writes to a pipe, or that never closes its file, leaves a size of 0 or of about 2 or 4 GiB.
    let is_unset = match stated {
        0 => !starts_a_chunk(file.peek(rest.clone(), 8)?, left, big_endian),
        0x7FFF_F000..=0x7FFF_FFFF | 0xFFFF_FFFF | u64::MAX => stated > left,
        _ => false,
    };
    if is_unset {
        return Ok(tags::without_trailing(file, rest.clone())?.end - rest.start);
    } else if stated > left {
        *warning = Some(format!("it is cut short: {left} of {stated} bytes of sound are there"));
    }
    Ok(stated.min(left))
}

fn starts_a_chunk(bytes: &[u8], left: u64, big_endian: bool) -> bool {
    let mut fields = Fields::ordered(bytes, big_endian);
    fields.bytes(4).is_ok_and(|id| id.iter().all(|byte| byte.is_ascii_alphanumeric() || b" _".contains(byte)))
        && fields.u32().is_ok_and(|size| u64::from(size) + 8 <= left)
}

/// `stated` comes from the `fact` chunk, and tells how much of the last compressed block is padding. Some writers get
/// it wholly wrong.
fn count_frames(sound: &SoundInfo, stated: Option<u32>) -> Result<u64> {
    sound.check()?;
    let geometry = Geometry::of(sound)?;
    let frames = geometry.frames_in(sound.bytes());
    let last_block = frames.saturating_sub(geometry.frames as u64 - 1)..frames;
    Ok(stated.map(u64::from).filter(|stated| last_block.contains(stated)).unwrap_or(frames))
}

fn format(fields: &mut Fields, big_endian: bool) -> Result<WavFormat> {
    let (mut tag, channels, rate) = (fields.u16()?, fields.u16()?, fields.u32()?);
    let (block_bytes, bits) = (fields.skip(4)?.u16()?, fields.u16()?);
    let mut channel_mask = 0;
    if tag == 0xFFFE {
        channel_mask = fields.skip(4)?.u32()?;
        // The extensible form keeps the real tag at the start of a GUID, in a field of 32 bits. In a RIFX file, SoX
        // swaps only the tag's own two bytes, which leaves it in the other half.
        let halves = [fields.u16()?, fields.u16()?];
        tag = halves.into_iter().find(|&half| half != 0).unwrap_or(0);
    }
    // A sample can sit in a wider container than its bits need, filled from the top.
    let bytes = block_bytes.checked_div(channels).unwrap_or(0).max(bits.div_ceil(8));
    let codec = match (tag, bytes) {
        (1, 1..=4) => Codec::Int { bytes: bytes as u8, big_endian, unsigned: bytes == 1 },
        (3, 4 | 8) => Codec::Float { bytes: bytes as u8, big_endian },
        (1 | 3, _) => bail!("its samples have {bits} bits in {bytes} bytes, which is not a WAV form"),
        (2, _) => Codec::MsAdpcm { block_bytes },
        (6, _) => Codec::ALaw,
        (7, _) => Codec::MuLaw,
        (0x11, _) if bits == 4 => Codec::WavIma { block_bytes },
        (0x50 | 0x55, _) => return Ok(WavFormat::Mpeg),
        _ => return Err(unread::refusal(&unread::wav_codec(tag))),
    };
    Ok(WavFormat::Blocks(SoundPart { sound: SoundInfo::plain(codec, rate, channels.into()), channel_mask }))
}

/// The chunk gives the loop's last frame; this gives the one after it.
fn first_loop(fields: &mut Fields) -> Result<Option<(u64, u64)>> {
    if fields.skip(28)?.u32()? == 0 {
        return Ok(None);
    }
    Ok(Some((fields.skip(12)?.u32()?.into(), u64::from(fields.u32()?) + 1)))
}

/// A cue point's number and its frame.
fn cue(fields: &mut Fields) -> Result<(u32, u64)> {
    Ok((fields.u32()?, fields.skip(16)?.u32()?.into()))
}

/// A cue point's number and its label, if the next entry of the list is a label.
fn label(fields: &mut Fields) -> Result<Option<(u32, String)>> {
    let (kind, size, id) = (fields.bytes(4)?, fields.u32()? as usize, fields.u32()?);
    let text = fields.bytes(size.saturating_sub(4))?;
    // The last entry may lack its padding.
    let _ = fields.skip(size % 2);
    Ok((kind == b"labl").then(|| (id, c_string(&text[..text.len().min(MAX_LABEL_BYTES)]))))
}
