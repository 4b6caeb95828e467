//! Vorbis comments, which are the tags of Ogg and FLAC files: loop points and the speakers of the channels.

use super::fields::Fields;
use crate::base::{LoopRange, Result};

const START: [&str; 5] = ["LOOPSTART", "LOOPBEGIN", "LOOPPOINT", "XIPHCUELOOPSTART", "UM3.STREAM.LOOPPOINT.START"];
const END: [&str; 2] = ["LOOPEND", "XIPHCUELOOPEND"];
const LENGTH: [&str; 1] = ["LOOPLENGTH"];
/// These hold the start, a comma and the end.
const BOTH: [&str; 2] = ["LOOPPOINTS", "LOOPDEFS"];
const CHANNEL_MASK: &str = "WAVEFORMATEXTENSIBLECHANNELMASK";
/// A longer comment, such as a picture, is none of those.
const MAX_COMMENT_BYTES: usize = 128;

/// A start, an end or a length, as the file has it.
#[derive(Clone)]
struct LoopTag {
    /// The whole comment, with its name.
    comment: String,
    value: String,
}

#[derive(Clone, Default)]
pub struct Comments {
    loop_start: Option<LoopTag>,
    loop_end: Option<LoopTag>,
    loop_length: Option<LoopTag>,
    /// As in a WAV file. 0 if there is none.
    pub channel_mask: u32,
}

impl Comments {
    /// A block that is cut short gives the comments before the cut.
    pub fn read(block: &[u8]) -> Self {
        let (mut fields, mut comments) = (Fields::new(block), Self::default());
        let count = text(&mut fields).and_then(|_vendor| fields.u32()).unwrap_or(0);
        for comment in (0..count).map_while(|_| text(&mut fields).ok()) {
            if comment.len() <= MAX_COMMENT_BYTES {
                comments.add(&String::from_utf8_lossy(comment));
            }
        }
        comments
    }

    /// The first comment that gives a value for each meaning counts.
    fn add(&mut self, comment: &str) {
        let Some((name, value)) = comment.split_once('=') else { return };
        let keep = |slot: &mut Option<LoopTag>, value: &str| {
            if slot.is_none() && !value.trim().is_empty() {
                *slot = Some(LoopTag { comment: comment.trim().into(), value: value.trim().into() });
            }
        };
        match &*name.replace(['_', '-', ' '], "").to_ascii_uppercase() {
            name if START.contains(&name) => keep(&mut self.loop_start, value),
            name if END.contains(&name) => keep(&mut self.loop_end, value),
            name if LENGTH.contains(&name) => keep(&mut self.loop_length, value),
            name if BOTH.contains(&name) => {
                let (start, end) = value.split_once(',').unwrap_or((value, ""));
                keep(&mut self.loop_start, start);
                keep(&mut self.loop_end, end);
            }
            CHANNEL_MASK if !value.trim().is_empty() => {
                let hex = value.trim().get(2..);
                self.channel_mask = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).unwrap_or(0);
            }
            _ => {}
        }
    }

    /// Loop tags that cannot be used give a warning.
    pub fn loop_range(&self, rate: u32, frames: u64, warning: &mut Option<String>) -> Option<LoopRange> {
        let (tags, mut points) = ([&self.loop_start, &self.loop_end, &self.loop_length], [None; 3]);
        for (point, tag) in points.iter_mut().zip(tags) {
            let Some(LoopTag { comment, value }) = tag else { continue };
            *point = frame_of(value, rate);
            if point.is_none() {
                *warning =
                    Some(format!("in its loop tag '{comment}', '{value}' is neither frames nor a time such as 1:02.5"));
                return None;
            }
        }
        if points == [None; 3] {
            return None;
        }
        // Some editors write 0 for an end or a length that is not set.
        let [start, end, length] = points.map(|point| point.filter(|&frame| frame > 0));
        let start = start.unwrap_or(0);
        let end = length.map(|length| start.saturating_add(length)).or(end).unwrap_or(frames);
        let range = LoopRange::within(start, end, frames);
        if range.is_none() {
            let mut comments = Vec::from_iter(tags.into_iter().flatten().map(|tag| &*tag.comment));
            comments.dedup();
            let comments = comments.join("' and '");
            *warning =
                Some(format!("its loop of {start}..{end}, from '{comments}', holds none of its {frames} frames"));
        }
        range
    }
}

fn text<'a>(fields: &mut Fields<'a>) -> Result<&'a [u8]> {
    let length = fields.u32()?;
    fields.bytes(length as usize)
}

/// A whole number counts frames. Anything with a colon or a point is `[[hours:]minutes:]seconds`.
fn frame_of(value: &str, rate: u32) -> Option<u64> {
    if !value.contains([':', '.']) {
        return value.parse().ok();
    }
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    let seconds = value.splitn(3, ':').try_fold(0.0, |sum, text| Some(60.0 * sum + number(text)?))?;
    Some((seconds * f64::from(rate)).round() as u64)
}
