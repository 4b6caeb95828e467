//! The tags that programs put before, after and between the frames of a sound: ID3, APE and Lyrics3. They are skipped.

use super::scanner::Scanner;
use crate::base::Result;
use std::ops::Range;

/// Enough bytes for [`length`].
pub const HEAD_BYTES: usize = 32;
/// At each end of a file.
const MAX_TAGS: usize = 64;
const ID3V1_BYTES: usize = 128;
/// The block of longer titles that may come before an ID3v1 tag.
const ID3V1_EXTENSION_BYTES: usize = 227;
const LYRICS3_V1_BYTES: usize = 5120;

const APE_HAS_HEADER: u32 = 1 << 31;
const APE_IS_HEADER: u32 = 1 << 29;

/// The length of the tag that starts with `bytes`, if one does.
pub fn length(bytes: &[u8]) -> Option<u64> {
    match bytes {
        [b'I', b'D', b'3', rest @ ..] => id3v2_length(rest),
        [b'T', b'A', b'G', ..] => Some(ID3V1_BYTES as u64),
        _ => ape(bytes).filter(|(_, flags)| flags & APE_IS_HEADER != 0).map(|(size, _)| size + 32),
    }
}

/// From what follows the three letters of its header or its footer. The size has seven bits in each byte.
fn id3v2_length(fields: &[u8]) -> Option<u64> {
    let [2..=4, _, flags, size @ ..] = *fields.first_chunk::<7>()? else { return None };
    let size = size.iter().try_fold(0, |size, &byte| (byte < 0x80).then_some(size << 7 | u64::from(byte)))?;
    Some(size + if flags & 0x10 == 0 { 10 } else { 20 })
}

/// The size without the header, and the flags, from an APE tag's header or footer.
fn ape(bytes: &[u8]) -> Option<(u64, u32)> {
    let words = bytes.strip_prefix(b"APETAGEX")?.first_chunk::<16>()?.as_chunks().0;
    Some((u32::from_le_bytes(words[1]).into(), u32::from_le_bytes(words[3])))
}

/// Where the sound in `range` starts: after its tags, and the zeros that pad them.
pub fn skip_leading(file: &mut Scanner, range: Range<u64>) -> Result<u64> {
    // An MP4 file starts with up to three zeros.
    let is_padded = file.peek(range.clone(), 4)? == [0; 4];
    let mut at = if is_padded { skip_zeros(file, range.clone())? } else { range.start };
    for _ in 0..MAX_TAGS {
        let Some(length) = length(file.peek(at..range.end, HEAD_BYTES)?) else { break };
        at = skip_zeros(file, at + length..range.end)?;
    }
    Ok(at)
}

fn skip_zeros(file: &mut Scanner, range: Range<u64>) -> Result<u64> {
    Ok(file.find(range.clone(), 1, |bytes| (bytes[0] != 0).then_some(()))?.map_or(range.end, |(at, ())| at))
}

/// `range` without the tags at its end.
pub fn without_trailing(file: &mut Scanner, mut range: Range<u64>) -> Result<Range<u64>> {
    for _ in 0..MAX_TAGS {
        let tail = range.end.saturating_sub(LYRICS3_V1_BYTES as u64).max(range.start)..range.end;
        match trailing_length(file.peek(tail, usize::MAX)?) {
            Some(length) if (1..=range.end - range.start).contains(&length) => range.end -= length,
            _ => break,
        }
    }
    Ok(range)
}

/// The length of the tag that ends where `tail` does.
fn trailing_length(tail: &[u8]) -> Option<u64> {
    let last = |count: usize| tail.len().checked_sub(count).map_or(&[][..], |start| &tail[start..]);
    if let Some((size, flags)) = ape(last(32)) {
        Some(size + if flags & APE_HAS_HEADER == 0 { 0 } else { 32 })
    } else if let Some(footer) = last(10).strip_prefix(b"3DI") {
        id3v2_length(footer)
    } else if let Some(digits) = last(15).strip_suffix(b"LYRICS200") {
        Some(str::from_utf8(digits).ok()?.parse::<u64>().ok()? + 15)
    } else if tail.ends_with(b"LYRICSEND") {
        Some((tail.len() - tail.windows(11).rposition(|bytes| bytes == b"LYRICSBEGIN")?) as u64)
    } else if last(ID3V1_BYTES).starts_with(b"TAG") {
        let extended = ID3V1_EXTENSION_BYTES + ID3V1_BYTES;
        Some(if last(extended).starts_with(b"TAG+") { extended } else { ID3V1_BYTES } as u64)
    } else {
        None
    }
}
