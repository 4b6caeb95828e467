//! FLAC files. A file that was cut or joined without being encoded again has a header that no longer fits it.

mod frames;
mod packets;

pub(super) use frames::FlacHeader;
pub use frames::FlacInfo;
pub(super) use packets::open;

use super::comments::Comments;
use super::fields::Fields;
use super::parts::{self, SoundPart};
use super::scanner::{Scanner, is_plausible, numbering_rises};
use super::{Codec, SoundInfo};
use crate::base::{Result, ensure};
use frames::{HEADER_BYTES, frame_end, starts_a_file, whole_frame_bytes};
use std::ops::Range;

const BLOCK_COMMENTS: u32 = 4;
const MAX_BLOCKS: usize = 4096;

struct Metadata {
    info: FlacInfo,
    comments: Comments,
    /// Where the first frame should be.
    end: u64,
}

impl Metadata {
    fn read(file: &mut Scanner, range: Range<u64>) -> Result<Self> {
        let info = FlacInfo::read(file.peek(range.clone(), 42)?)?;
        let (mut comments, mut at) = (Comments::default(), range.start + 4);
        for _ in 0..MAX_BLOCKS {
            // One bit for "the last block", seven for its kind and 24 for its size.
            let header = Fields::ordered(file.peek(at..range.end, 4)?, true).u32()?;
            let body = at + 4..at + 4 + u64::from(header & 0xFF_FFFF);
            ensure!(body.end <= range.end, "it is cut short before its first frame");
            at = body.end;
            if header >> 24 & 0x7F == BLOCK_COMMENTS {
                comments = Comments::read(file.peek(body, usize::MAX)?);
            }
            if header >> 31 != 0 {
                break;
            }
        }
        Ok(Self { info, comments, end: at })
    }

    fn part(&self, frames: u64, data: Range<u64>) -> SoundPart {
        let plain = SoundInfo::plain(Codec::Flac(self.info), self.info.rate(), self.info.channels());
        SoundPart { sound: SoundInfo { frames, data, ..plain }, channel_mask: self.comments.channel_mask }
    }
}

pub(super) fn read(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<SoundInfo> {
    let is_small = file.hold_if_small(&range)?;
    let metadata = Metadata::read(file, range.clone())?;
    let (data, comments) = (metadata.end..range.end, metadata.comments.clone());
    let parts = if !is_small && is_as_stated(file, data.clone(), &metadata.info)? {
        vec![metadata.part(metadata.info.frames(), data)]
    } else {
        count_parts(file, data, metadata, warning)?
    };
    let sound = parts::join(parts, warning)?;
    Ok(SoundInfo { loop_range: comments.loop_range(sound.rate, sound.frames, warning), ..sound })
}

fn next_header(file: &mut Scanner, range: Range<u64>, info: &FlacInfo) -> Result<Option<(u64, FlacHeader)>> {
    file.find(range, HEADER_BYTES, |bytes| FlacHeader::parse(bytes, info))
}

/// Whether `data` is one recording that runs from frame 0 to the end that `info` gives.
fn is_as_stated(file: &mut Scanner, data: Range<u64>, info: &FlacInfo) -> Result<bool> {
    let first = FlacHeader::parse(file.peek(data.clone(), HEADER_BYTES)?, info);
    if first.and_then(|first| first.position) != Some(0) || !is_plausible(info.frames(), info.channels(), &data) {
        return Ok(false);
    }
    let rises = numbering_rises(data.clone(), (data.end, [info.frames()]), |offset| {
        Ok(next_header(file, offset..data.end, info)?.map(|(at, header)| (at, [header.position.unwrap_or(u64::MAX)])))
    })?;
    let tail = data.end.saturating_sub(info.likely_max_frame_bytes()).max(data.start)..data.end;
    let is_last = |header: &FlacHeader| header.position.is_some_and(|start| start + header.frames == info.frames());
    let last = file.find(tail, HEADER_BYTES, |bytes| FlacHeader::parse(bytes, info).filter(is_last))?;
    let Some((start, _)) = last else { return Ok(false) };
    let bytes = file.peek(start..data.end, usize::MAX)?;
    Ok(rises && whole_frame_bytes(bytes, &mut info.decoder()?) == Some(bytes.len()))
}

/// Goes over every frame. A new part starts at another file's header, and wherever the numbering jumps.
fn count_parts(
    file: &mut Scanner,
    data: Range<u64>,
    mut metadata: Metadata,
    warning: &mut Option<String>,
) -> Result<Vec<SoundPart>> {
    let (mut parts, mut at, mut stated) = (Vec::new(), data.start, metadata.info.frames());
    let mut tries = 0;
    loop {
        let info = metadata.info;
        let frame_or_file =
            |bytes: &[u8]| if starts_a_file(bytes) { Some(None) } else { FlacHeader::parse(bytes, &info).map(Some) };
        let Some((start, header)) = file.find(at..data.end, HEADER_BYTES, frame_or_file)? else { break };
        parts::check_room(tries / 2)?;
        tries += 1;
        if let Some(header) = header {
            let (frames, end) = count_run(file, start..data.end, header, &info)?;
            parts.push(metadata.part(frames, start..end));
            at = end.max(start + 1);
        } else {
            metadata = Metadata::read(file, start..data.end)?;
            stated += metadata.info.frames();
            at = metadata.end;
        }
    }
    let present: u64 = parts.iter().map(|part| part.sound.frames).sum();
    if present < stated {
        *warning = Some(format!("it is cut short: {present} of {stated} frames are there"));
    }
    Ok(parts)
}

/// The frames of sound in the FLAC frames that follow on from `header`, at the start of `range`, and where they end.
fn count_run(file: &mut Scanner, range: Range<u64>, mut header: FlacHeader, info: &FlacInfo) -> Result<(u64, u64)> {
    let (mut frames, mut at) = (0, range.start);
    loop {
        let (end, next) = frame_end(file, at..range.end, info)?;
        let Some(next) = next else {
            let whole = whole_frame_bytes(file.peek(at..end, usize::MAX)?, &mut info.decoder()?);
            return Ok(whole.map_or((frames, at), |bytes| (frames + header.frames, at + bytes as u64)));
        };
        frames += header.frames;
        if !header.is_followed_by(next) {
            return Ok((frames, end));
        }
        at = end;
        header = next;
    }
}
