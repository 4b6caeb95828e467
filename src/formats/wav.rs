//! The chunks of a WAV file: RIFF, its big-endian twin RIFX, and RF64.

use super::fields::{Fields, c_string};
use super::{Codec, Marker, SoundInfo, blocks::Geometry};
use crate::base::{LoopRange, Map, Result, bail, ensure};
use crate::vfs::Reader;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::iter::from_fn;

/// Enough of a chunk for every field that is read from it.
const CHUNK_HEAD: u64 = 64;
/// The limit for a chunk of cue points or of their labels.
const MAX_CUE_BYTES: u64 = 1 << 20;
/// A label is cut to this, because any number of cue points may each get a copy of it.
const MAX_LABEL_BYTES: usize = 255;
const MAX_CHUNKS: usize = 65_536;

pub fn read(reader: &mut dyn Reader, length: u64, warning: &mut Option<String>) -> Result<SoundInfo> {
    let mut reader = BufReader::with_capacity(1024, reader);
    let mut riff = [0; 12];
    reader.read_exact(&mut riff)?;
    ensure!(&riff[8..] == b"WAVE", "it is a RIFF file, but not a WAV");
    let big_endian = riff[3] == b'X';

    let (mut sound, mut data, mut long_size, mut stated_frames, mut looped) = (None, None, None, None, None);
    let (mut cues, mut labels) = (Vec::new(), Map::default());
    // The RIFF size is often wrong, so chunks are read to the file's end.
    let mut at = 12;
    for _ in 0..MAX_CHUNKS {
        if at + 8 > length {
            break;
        }
        let mut chunk = Vec::new();
        reader.seek(SeekFrom::Start(at))?;
        reader.by_ref().take(8 + CHUNK_HEAD).read_to_end(&mut chunk)?;
        let mut size = u64::from(Fields::ordered(&chunk, big_endian).skip(4)?.u32()?);
        at += 8;
        if chunk.starts_with(b"cue ") || (chunk.starts_with(b"LIST") && chunk[8..].starts_with(b"adtl")) {
            reader.by_ref().take(size.min(MAX_CUE_BYTES).saturating_sub(CHUNK_HEAD)).read_to_end(&mut chunk)?;
        }
        let mut body = Fields::ordered(&chunk[8..chunk.len().min(8 + size as usize)], big_endian);
        match &chunk[..4] {
            b"fmt " => sound = Some(format(&mut body, big_endian)?),
            b"ds64" => long_size = Some(body.skip(8)?.u64()?),
            b"fact" => stated_frames = body.u32().ok().filter(|&frames| frames > 0),
            b"smpl" => looped = first_loop(&mut body).ok().flatten(),
            b"cue " if cues.is_empty() && body.u32().is_ok() => cues.extend(from_fn(|| cue(&mut body).ok())),
            b"LIST" if body.bytes(4) == Ok(b"adtl") => labels.extend(from_fn(|| label(&mut body).ok()).flatten()),
            b"data" if data.is_none() => {
                size = long_size.unwrap_or(size);
                // A program that writes to a pipe cannot go back to fill in the size.
                if matches!(size, 0x7FFF_F000..=0x7FFF_FFFF | 0xFFFF_FFFF) && size > length - at {
                    size = length - at;
                } else if size > length - at {
                    *warning = Some(format!("it is cut short: {} of {size} bytes of sound are there", length - at));
                    size = length - at;
                }
                data = Some(at..at + size);
            }
            _ => {}
        }
        at += size + size % 2;
    }

    let Some(mut sound) = sound else { bail!("it has no 'fmt ' chunk") };
    let Some(data) = data else { bail!("it has no 'data' chunk") };
    sound.data = data;
    sound.check()?;
    let geometry = Geometry::of(&sound)?;
    sound.frames = geometry.frames_in(sound.bytes());
    ensure!(sound.frames > 0 || warning.is_none(), "it is cut short before its first frame");
    // `fact` tells how much of the last compressed block is padding. Some writers get it wholly wrong.
    let last_block = sound.frames.saturating_sub(geometry.frames as u64 - 1)..sound.frames;
    sound.frames = stated_frames.map(u64::from).filter(|frames| last_block.contains(frames)).unwrap_or(sound.frames);
    sound.loop_range = looped.and_then(|(start, end)| LoopRange::within(start, end, sound.frames));
    cues.sort_by_key(|&(_, frame)| frame);
    let name = |id: u32| labels.get(&id).cloned().unwrap_or_else(|| id.to_string());
    sound.markers = cues.into_iter().map(|(id, frame)| Marker { frame, name: name(id) }).collect();
    Ok(sound)
}

fn format(fields: &mut Fields, big_endian: bool) -> Result<SoundInfo> {
    let (mut tag, channels, rate) = (fields.u16()?, fields.u16()?, fields.u32()?);
    let (block_bytes, bits) = (fields.skip(4)?.u16()?, fields.u16()?);
    if tag == 0xFFFE {
        // The extensible form keeps the real tag at the start of a GUID.
        tag = fields.skip(8)?.u32()? as u16;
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
        _ => bail!("its codec (format tag {tag:#06x}) is not one that Hark reads; save it as PCM"),
    };
    Ok(SoundInfo::plain(codec, rate, channels.into()))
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
