//! FMOD Studio's `.bank` files: a RIFF file of events, followed by FSB5 banks. Only those banks' samples are read.

use super::{MAX_SAMPLES, v5};
use crate::base::{Result, bail, ensure};
use crate::formats::SoundInfo;
use crate::formats::fields::Fields;
use crate::formats::scanner::Scanner;
use std::ops::Range;

const MAX_CHUNKS: usize = 1 << 20;
const MAX_BANKS: u64 = 4096;
/// Up to this version of the format, the list of banks has only their offsets, and not their sizes.
const LAST_VERSION_WITHOUT_SIZES: u32 = 0x28;

pub fn read_studio(file: &mut Scanner, length: u64) -> Result<Vec<SoundInfo>> {
    let version = Fields::new(file.peek(0..length, 24)?).skip(20)?.u32()?;
    let Some(list) = find_bank_list(file, length)? else { return Ok(Vec::new()) };
    let entry_bytes = if version <= LAST_VERSION_WITHOUT_SIZES { 4 } else { 8 };
    let entries = list.start + 4..list.end;
    let count = entries.end.saturating_sub(entries.start) / entry_bytes as u64;
    ensure!(count <= MAX_BANKS, "it has {count} FSB banks, over the limit of {MAX_BANKS}");
    let entries = file.peek(entries, usize::MAX)?.chunks_exact(entry_bytes);
    let mut starts = entries.map(|entry| Fields::new(entry).u32().map(u64::from)).collect::<Result<Vec<_>>>()?;
    ensure!(starts.is_sorted(), "its list of FSB banks is damaged");
    starts.push(length);

    let mut sounds = Vec::new();
    for pair in starts.windows(2) {
        let bank = pair[0]..pair[1].min(length);
        match file.peek(bank.clone(), 4)? {
            b"FSB5" => {}
            [_, _, _, _] => {
                bail!("its samples are not a plain FSB5 bank; they may be encrypted, so build it without a key")
            }
            _ => bail!("the bank is cut short before its samples"),
        }
        sounds.extend(v5::read(file.reader_at(bank.start)?, bank)?);
        ensure!(sounds.len() <= MAX_SAMPLES as usize, "it has more samples than the limit of {MAX_SAMPLES}");
    }
    Ok(super::set_aside_unreadable(sounds, length))
}

/// The body of the `SNDH` chunk, which lies in the project's list.
fn find_bank_list(file: &mut Scanner, length: u64) -> Result<Option<Range<u64>>> {
    let mut at = 12;
    for _ in 0..MAX_CHUNKS {
        let head = file.peek(at..length, 16)?;
        if head.len() < 8 {
            ensure!(at <= length, "the bank is cut short inside its header");
            return Ok(None);
        }
        let (size, inside) = (Fields::new(head).skip(4)?.u32()?, &head[8..]);
        let body = at + 8..at + 8 + u64::from(size);
        at = match &head[..4] {
            b"SNDH" => return Ok(Some(body.start..body.end.min(length))),
            b"LIST" if inside == b"PROJBNKI" || inside.ends_with(b"SNDH") => body.start + 4,
            b"LIST" if inside.starts_with(b"PROJ") => {
                bail!("it holds FMOD Designer's events, which Hark does not read; play the samples of its .fsb banks")
            }
            _ => body.end,
        };
    }
    bail!("it has more chunks than the limit of {MAX_CHUNKS}")
}
