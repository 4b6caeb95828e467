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

#[derive(Clone, Default)]
pub struct Comments {
    loop_start: Option<String>,
    loop_end: Option<String>,
    loop_length: Option<String>,
    /// As in a WAV file. 0 if there is none.
    pub channel_mask: u32,
}

impl Comments {
    /// A block that is cut short gives the comments before the cut.
    pub fn read(block: &[u8]) -> Self {
        let (mut fields, mut comments) = (Fields::new(block), Self::default());
        let count = text(&mut fields).and_then(|_vendor| fields.u32()).unwrap_or(0);
        for comment in (0..count).map_while(|_| text(&mut fields).ok()) {
            if comment.len() <= MAX_COMMENT_BYTES
                && let Some((name, value)) = String::from_utf8_lossy(comment).split_once('=')
            {
                comments.add(&name.replace(['_', '-', ' '], "").to_ascii_uppercase(), value.trim());
            }
        }
        comments
    }

    /// The first comment of each meaning counts.
    fn add(&mut self, name: &str, value: &str) {
        let keep = |slot: &mut Option<String>, value: &str| _ = slot.get_or_insert_with(|| value.trim().into());
        match value.split_once(',') {
            _ if value.is_empty() => {}
            _ if START.contains(&name) => keep(&mut self.loop_start, value),
            _ if END.contains(&name) => keep(&mut self.loop_end, value),
            _ if LENGTH.contains(&name) => keep(&mut self.loop_length, value),
            Some((start, end)) if BOTH.contains(&name) => {
                keep(&mut self.loop_start, start);
                keep(&mut self.loop_end, end);
            }
            _ if name == CHANNEL_MASK => {
                self.channel_mask = value.get(2..).and_then(|hex| u32::from_str_radix(hex, 16).ok()).unwrap_or(0);
            }
            _ => {}
        }
    }

    /// Loop tags that cannot be used give a warning.
    pub fn loop_range(&self, rate: u32, frames: u64, warning: &mut Option<String>) -> Option<LoopRange> {
        let mut points = [None; 3];
        for (point, value) in points.iter_mut().zip([&self.loop_start, &self.loop_end, &self.loop_length]) {
            let Some(value) = value else { continue };
            *point = frame_of(value, rate);
            if point.is_none() {
                *warning = Some(format!("its loop tag '{value}' is neither frames nor a time such as 1:02.5"));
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
            *warning = Some(format!("its loop tags give {start}..{end}, which holds none of its {frames} frames"));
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
