//! Which speaker each channel of a file is for. Hark plays channels by their count, so any other set of speakers is
//! presented as the smallest standard one that holds it.

use crate::base::{MAX_CHANNELS, Speaker};
use std::f32::consts::FRAC_1_SQRT_2;

/// By their bits in a WAV file's channel mask, from the lowest. From the seventh on, a speaker that Hark does not have
/// is played by the nearest: those beside the centre, and the seven overhead.
const BY_BIT: [Speaker; 18] = {
    use Speaker::*;
    [
        Left, Right, Centre, Lfe, RearLeft, RearRight, Left, Right, RearCentre, SideLeft, SideRight, Centre, Left,
        Centre, Right, RearLeft, RearCentre, RearRight,
    ]
};

/// The channel mask of the standard layout.
pub fn standard_mask(channels: usize) -> u32 {
    let bits = Speaker::of_file(channels).iter().filter_map(|speaker| BY_BIT.iter().position(|own| own == speaker));
    bits.map(|bit| 1 << bit).sum()
}

/// A mask that does not name a speaker for each channel is ignored, and so is that of a mono file.
pub fn of_mask(mask: u32, channels: usize) -> Vec<Speaker> {
    let named = BY_BIT.into_iter().enumerate().filter(|(bit, _)| mask >> bit & 1 != 0);
    let named: Vec<_> = named.map(|(_, speaker)| speaker).take(channels).collect();
    if channels > 1 && named.len() == channels { named } else { Speaker::of_file(channels).into() }
}

/// For each channel in WAV order, its place in the order of Ogg Vorbis and Opus.
pub fn ogg_order(channels: usize) -> &'static [usize] {
    match channels {
        3 => &[0, 2, 1],
        5 => &[0, 2, 1, 3, 4],
        6 => &[0, 2, 1, 5, 3, 4],
        7 => &[0, 2, 1, 6, 5, 3, 4],
        8 => &[0, 2, 1, 7, 5, 6, 3, 4],
        _ => stored_order(channels),
    }
}

pub fn stored_order(channels: usize) -> &'static [usize] {
    &[0, 1, 2, 3, 4, 5, 6, 7][..channels]
}

/// One stored channel's share of one played channel.
#[derive(Clone, Copy, PartialEq)]
pub struct ChannelShare {
    pub from: usize,
    pub to: usize,
    pub gain: f32,
}

/// The fewest channels whose standard layout gives each of `speakers` a channel of its own, or else 7.1.
pub fn channels_for(speakers: &[Speaker]) -> usize {
    let holds_all = |&channels: &usize| speakers.iter().all(|&speaker| place(speaker, speakers, channels).is_some());
    (1..MAX_CHANNELS).find(holds_all).unwrap_or(MAX_CHANNELS)
}

/// How `speakers` reach the standard layout of `channels`, which [`channels_for`] gave for them or for more.
pub fn routes(speakers: &[Speaker], channels: usize) -> Vec<ChannelShare> {
    let mut routes = Vec::new();
    for (from, &speaker) in speakers.iter().enumerate() {
        match place(speaker, speakers, channels) {
            Some(to) => routes.push(ChannelShare { from, to, gain: 1.0 }),
            // Only 7.1 is chosen while it lacks a speaker, the rear centre.
            None => routes.extend([4, 5].map(|to| ChannelShare { from, to, gain: FRAC_1_SQRT_2 })),
        }
    }
    routes
}

/// A file with one pair of surround channels may call it the rear or the side pair.
fn place(speaker: Speaker, among: &[Speaker], channels: usize) -> Option<usize> {
    use Speaker::*;
    let position = |speaker| Speaker::of_file(channels).iter().position(|&own| own == speaker);
    let twin = match speaker {
        SideLeft => RearLeft,
        SideRight => RearRight,
        RearLeft => SideLeft,
        RearRight => SideRight,
        other => other,
    };
    position(speaker).or(if among.contains(&twin) { None } else { position(twin) })
}
