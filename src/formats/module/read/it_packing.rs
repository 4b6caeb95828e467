//! Impulse Tracker's packed samples: blocks of differences, whose width in bits changes as they go.

use super::pcm::Pcm;
use crate::base::{Result, ensure};
use crate::formats::fields::Fields;

/// What a block unpacks to.
const BLOCK_BYTES: usize = 0x8000;
/// Twelve minutes at 44.1 kHz.
const MAX_FRAMES: usize = 1 << 25;

/// With `pcm.delta`, the values are differences of differences. A sample ends where its data does.
pub fn unpack(data: &[u8], frames: usize, pcm: Pcm) -> Result<Vec<Box<[i16]>>> {
    ensure!(frames <= MAX_FRAMES, "a packed sample has {frames} frames, over the limit of {MAX_FRAMES}");
    let mut fields = Fields::new(data);
    let mut planes = vec![Vec::new(); 1 + usize::from(pcm.stereo)];
    for plane in &mut planes {
        while plane.len() < frames {
            let Ok(block) = fields.u16().and_then(|bytes| fields.bytes(bytes.into())) else { break };
            let end = frames.min(plane.len() + (BLOCK_BYTES >> u8::from(pcm.wide)));
            if unpack_block(BitReader { data: block, at: 0 }, pcm, plane, end).is_none() {
                break;
            }
        }
    }
    let frames = planes.iter().map(Vec::len).min().unwrap_or(0);
    Ok(planes.iter().map(|plane| plane[..frames].into()).collect())
}

/// Fills `out` to the length `end`. None if the block is damaged.
fn unpack_block(mut bits: BitReader, pcm: Pcm, out: &mut Vec<i16>, end: usize) -> Option<()> {
    let depth: u32 = if pcm.wide { 16 } else { 8 };
    let (mut width, mut once, mut twice) = (depth + 1, 0i16, 0i16);
    while out.len() < end {
        let (value, top) = (bits.take(width)?, 1 << (width - 1));
        // A code never names the width in use, so the codes above it stand for one more.
        let other = |code: u32| code + u32::from(code >= width);
        // Each range of widths has its own way to announce the next width.
        let change = match width {
            ..=6 if value == top => Some(other(bits.take(depth.ilog2())? + 1)),
            ..=6 => None,
            _ if width <= depth => value.checked_sub(top - depth / 2).filter(|&n| n < depth).map(|n| other(n + 1)),
            _ => (value & top != 0).then_some((value + 1) & 255),
        };
        if let Some(change) = change {
            width = Some(change).filter(|width| (1..=depth + 1).contains(width))?;
            continue;
        }
        let spare = 32 - width.min(depth);
        once = once.wrapping_add((((value << spare) as i32 >> spare) << (16 - depth)) as i16);
        twice = twice.wrapping_add(once);
        out.push(if pcm.delta { twice } else { once });
    }
    Some(())
}

/// The lowest bit of each byte comes first.
struct BitReader<'a> {
    data: &'a [u8],
    at: usize,
}

impl BitReader<'_> {
    fn take(&mut self, count: u32) -> Option<u32> {
        let (start, end) = (self.at, self.at + count as usize);
        let bytes = self.data.get(start / 8..end.div_ceil(8))?;
        self.at = end;
        Some(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)) >> (start % 8) & ((1 << count) - 1))
    }
}
