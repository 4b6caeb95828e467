//! MPEG audio, Layers I to III: as a file, inside a WAV file, and in a bank.

mod frames;
mod packets;

pub use frames::MpegForm;
pub(super) use packets::open;

use super::fields::Fields;
use super::parts::{self, SoundPart};
use super::scanner::{Scanner, is_plausible};
use super::{Codec, SoundInfo, unread};
use crate::base::Result;
use frames::{Expected, MpegFrame, has_free_bit_rate, next_frame};
use std::ops::Range;

/// How far into a file its first frames are looked for. One that was cut from another starts inside a frame.
const MAX_LEADING_BYTES: u64 = 64 << 10;
/// The frames by which every Layer III decoder is late.
const DECODER_DELAY: u64 = 529;

/// What an encoder says of its recording, in a first frame that holds no sound: the Xing, Info or VBRI header.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// The MPEG frames after this one.
    count: Option<u64>,
    /// Of all the MPEG frames, with this one.
    bytes: Option<u64>,
    /// The frames of sound to leave out at each end.
    lead_in: u64,
    lead_out: u64,
}

impl Summary {
    fn read(frame: &[u8], form: MpegForm) -> Option<Self> {
        if form.layer != 3 {
            return None;
        }
        if let Some(vbri) = frame.get(36..).and_then(|rest| rest.strip_prefix(b"VBRI")) {
            let mut fields = Fields::ordered(vbri, true);
            let (bytes, count) = (fields.skip(6).ok()?.u32().ok()?, fields.u32().ok()?);
            return Some(Self { count: Some(count.into()), bytes: Some(bytes.into()), ..Self::default() });
        }
        let mut fields = Fields::ordered(frame.get(form.head_bytes()..)?, true);
        if !matches!(fields.bytes(4).ok()?, b"Xing" | b"Info") {
            return None;
        }
        let flags = fields.u32().ok()?;
        let mut optional = |bit: u32, size| if flags & bit == 0 { None } else { fields.bytes(size).ok() };
        let number = |bytes: &[u8]| Fields::ordered(bytes, true).u32().ok().filter(|&number| number > 0).map(u64::from);
        let (count, bytes) = (optional(1, 4).and_then(number), optional(2, 4).and_then(number));
        let (_seek_table, _quality) = (optional(4, 100), optional(8, 4));
        let mut summary = Self { count, bytes, ..Self::default() };
        // LAME's extension ends these bytes with twelve bits each of delay and padding.
        if let Ok(extension @ [.., high, middle, low]) = fields.bytes(24)
            && matches!(&extension[..4], b"LAME" | b"Lavf" | b"Lavc")
        {
            let both = u64::from_be_bytes([0, 0, 0, 0, 0, *high, *middle, *low]);
            summary.lead_in = (both >> 12) + DECODER_DELAY;
            summary.lead_out = (both & 0xFFF).saturating_sub(DECODER_DELAY);
        }
        Some(summary)
    }
}

/// The MPEG frames of one run of an encoder.
struct EncoderRun {
    form: MpegForm,
    summary: Summary,
    data: Range<u64>,
    count: u64,
}

impl EncoderRun {
    /// A run with no frames yet. It starts with `frame`, or after it if that holds its summary.
    fn new(frame: &MpegFrame, summary: Option<Summary>) -> Self {
        let start = if summary.is_some() { frame.data.end } else { frame.data.start };
        Self { form: frame.form, summary: summary.unwrap_or_default(), data: start..start, count: 0 }
    }

    fn into_part(self) -> SoundPart {
        let Summary { count, lead_in, lead_out, .. } = self.summary;
        // The padding is at the end that the encoder wrote, which a file that was cut or added to does not have.
        let lead_out = if count == Some(self.count) { lead_out } else { 0 };
        let frames = (self.count * self.form.frames()).saturating_sub(lead_in + lead_out);
        let codec = Codec::Mpeg { form: self.form, lead_in: lead_in as u16 };
        let plain = SoundInfo::plain(codec, self.form.rate, self.form.channels);
        SoundPart { sound: SoundInfo { frames, data: self.data, ..plain }, channel_mask: 0 }
    }
}

fn check_bit_rate(file: &mut Scanner, range: Range<u64>) -> Result<()> {
    if has_free_bit_rate(file, range)? { Err(unread::refusal("MPEG at a free bit rate")) } else { Ok(()) }
}

/// Where the first frame in `range` is, if one is near its start.
pub(super) fn find_start(file: &mut Scanner, range: Range<u64>) -> Result<Option<u64>> {
    check_bit_rate(file, range.clone())?;
    let near = range.start..range.end.min(range.start + 2 * MAX_LEADING_BYTES);
    let Some(MpegFrame { data, .. }) = next_frame(file, near.clone(), Expected::Nothing)? else { return Ok(None) };
    // Rubbish that happens to end with the file is confirmed by nothing else.
    let is_alone = data.start > range.start && near.end - data.end < data.end - data.start;
    Ok((data.start - range.start < MAX_LEADING_BYTES && !is_alone).then_some(data.start))
}

/// Counts the frames in `range`, unless a summary accounts for all its bytes.
pub(super) fn read(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<SoundInfo> {
    check_bit_rate(file, range.clone())?;
    let (mut runs, mut at, mut expected) = (Vec::<EncoderRun>::new(), range.start, Expected::Nothing);
    while let Some(frame) = next_frame(file, at..range.end, expected)? {
        let bytes = file.peek(frame.data.clone(), usize::MAX)?;
        let summary = Summary::read(bytes, frame.form);
        let stands_alone = !borrows_bits(bytes, frame.form);
        let continues =
            |run: &EncoderRun| run.form == frame.form && !(run.summary.count == Some(run.count) && stands_alone);
        if summary.is_some() || !runs.last().is_some_and(continues) {
            parts::check_room(runs.len())?;
            runs.push(EncoderRun::new(&frame, summary));
        }
        let Some(run) = runs.last_mut() else { break };
        match summary {
            Some(Summary { count: Some(count), bytes: Some(bytes), .. })
                if frame.data.start + bytes == range.end
                    && is_plausible(count * frame.form.frames(), frame.form.channels, &(0..bytes)) =>
            {
                run.count = count;
                run.data.end = range.end;
                break;
            }
            Some(_) => {}
            None => {
                run.count += 1;
                run.data.end = frame.data.end;
            }
        }
        at = frame.data.end;
        expected = Expected::Next(frame.form);
    }
    for EncoderRun { summary, count, .. } in &runs {
        // Some encoders count the summary's own frame.
        if let Some(stated) = summary.count.filter(|&stated| stated > count + 1) {
            *warning = Some(format!("it is cut short: {count} of {stated} MPEG frames are there"));
        }
    }
    parts::join(runs.into_iter().map(EncoderRun::into_part).collect(), warning)
}

/// Whether a Layer III frame's data starts in the frames before it, which that of an encoder's first cannot.
fn borrows_bits(frame: &[u8], form: MpegForm) -> bool {
    let side_information = &frame[if frame[1] & 1 == 0 { 6 } else { 4 }..];
    side_information[0] != 0 || (form.is_version_1() && side_information[1] & 0x80 != 0)
}
