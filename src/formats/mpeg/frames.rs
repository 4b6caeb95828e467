//! Finding MPEG audio frames among tags, padding and rubbish.

use crate::base::Result;
use crate::formats::scanner::Scanner;
use crate::formats::tags;
use std::ops::Range;

/// Kilobits a second, by bit-rate index from 1: MPEG-1's three layers, then Layer I and the others of later versions.
const BIT_RATES: [[u32; 14]; 5] = [
    [32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448],
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
    [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
    [32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256],
    [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
];
/// Rubbish often looks like one header, so a frame in an unexpected place needs this many more after it.
const CONFIRMING_FRAMES: usize = 3;
/// The zeros that may come between those.
const MAX_PADDING: usize = 32;
/// The longest frame at a free bit rate: 640 kbit/s at 8 kHz, with its byte of padding.
const MAX_FREE_FRAME_BYTES: usize = 5761;

/// What all the MPEG frames of one recording have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MpegForm {
    pub(in crate::formats) layer: u8,
    pub(super) rate: u32,
    pub(super) channels: usize,
}

impl MpegForm {
    pub(super) fn is_version_1(self) -> bool {
        self.rate >= 32_000
    }

    /// The frames of sound in each MPEG frame.
    pub(super) fn frames(self) -> u64 {
        match self.layer {
            1 => 384,
            3 if !self.is_version_1() => 576,
            _ => 1152,
        }
    }

    /// The bytes of a Layer III frame's header and side information.
    pub(super) fn head_bytes(self) -> usize {
        4 + [[9, 17], [17, 32]][usize::from(self.is_version_1())][self.channels - 1]
    }
}

pub struct MpegFrame {
    pub form: MpegForm,
    pub data: Range<u64>,
}

/// The form and the length of the frame that starts with `bytes`, if one does.
fn parse_header(bytes: &[u8]) -> Option<(MpegForm, u64)> {
    let header = u32::from_be_bytes(*bytes.first_chunk()?);
    let field = |shift: u32, mask: u32| (header >> shift & mask) as usize;
    if header >> 21 != 0x7FF || field(17, 3) == 0 {
        return None;
    }
    let rate = [44_100, 48_000, 32_000].get(field(10, 3))? / [Some(4), None, Some(2), Some(1)][field(19, 3)]?;
    let layer = 4 - field(17, 3);
    let form = MpegForm { layer: layer as u8, rate, channels: if field(6, 3) == 3 { 1 } else { 2 } };
    let table = if form.is_version_1() { layer - 1 } else { 2 + layer.min(2) };
    let kilobits = BIT_RATES[table].get(field(12, 15).checked_sub(1)?)?;
    let slot_bytes = if layer == 1 { 4 } else { 1 };
    let slots = form.frames() / slot_bytes * u64::from(kilobits * 125) / u64::from(rate) + field(9, 1) as u64;
    Some((form, slots * slot_bytes))
}

/// Whether `range` starts with frames at a free bit rate. Their headers give no length, so more are searched for.
pub fn has_free_bit_rate(file: &mut Scanner, range: Range<u64>) -> Result<bool> {
    let free_form = |bytes: &[u8]| match *bytes {
        // With the first bit rate in place of none, it is an ordinary header.
        [sync, kind, rates @ ..0x10, mode, ..] => parse_header(&[sync, kind, rates | 0x10, mode]).map(|(form, _)| form),
        _ => None,
    };
    // Quiet PCM is full of what look like Layer I headers.
    let Some(form) = free_form(file.peek(range.clone(), 4)?).filter(|form| form.layer > 1) else { return Ok(false) };
    let bytes = file.peek(range, CONFIRMING_FRAMES * MAX_FREE_FRAME_BYTES + 4)?;
    Ok(bytes.windows(4).filter(|bytes| free_form(bytes) == Some(form)).count() > CONFIRMING_FRAMES)
}

/// How much a frame has to prove.
#[derive(Clone, Copy)]
pub enum Expected {
    /// Nothing has come before it.
    Nothing,
    /// One of this form is taken on trust if it comes next.
    Next(MpegForm),
    /// In a bank, frames are padded apart by an amount that varies with the version of FMOD. The first is taken.
    Padded(Option<MpegForm>),
}

/// The first whole frame in `range`.
pub fn next_frame(file: &mut Scanner, range: Range<u64>, mut expected: Expected) -> Result<Option<MpegFrame>> {
    let mut at = range.start;
    while at + 4 <= range.end {
        let bytes = file.peek(at..range.end, tags::HEAD_BYTES)?;
        let (header, tag, is_padding) = (parse_header(bytes), tags::length(bytes), bytes[0] == 0);
        if let Some((form, length)) = header.filter(|(_, length)| at + length <= range.end) {
            let taken = match expected {
                Expected::Padded(known) => known.is_none_or(|known| known == form),
                Expected::Next(known) if known == form => true,
                _ => is_confirmed(file, at..range.end, form)?,
            };
            if taken {
                return Ok(Some(MpegFrame { form, data: at..at + length }));
            }
        }
        match (expected, tag) {
            (Expected::Padded(_), _) => at += 1,
            (_, Some(length)) => at += length,
            _ if is_padding => at += 1,
            _ => {
                expected = Expected::Nothing;
                at += 1;
            }
        }
    }
    Ok(None)
}

/// Whether the frame that starts `range` is followed by more of its form, or by the range's end.
fn is_confirmed(file: &mut Scanner, range: Range<u64>, form: MpegForm) -> Result<bool> {
    let mut passed = 0;
    for found in 0..=CONFIRMING_FRAMES {
        let rest = file.peek(range.clone(), passed + MAX_PADDING + 4)?.get(passed..).unwrap_or_default();
        let padding = rest.iter().take(MAX_PADDING).take_while(|&&byte| byte == 0).count();
        match parse_header(&rest[padding..]) {
            Some((next, length)) if next == form => passed += padding + length as usize,
            _ => return Ok(padding == rest.len() || (found > 1 && tags::length(rest).is_some())),
        }
    }
    Ok(true)
}
