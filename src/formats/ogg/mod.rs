//! Ogg files that hold Vorbis, Opus or FLAC. A file is a chain of links, most often of one, each with its own headers.

mod link;
mod opus;
mod packets;
mod pages;

pub(super) use packets::open;

use super::parts::{self, SoundPart};
use super::scanner::{Scanner, is_plausible, numbering_rises};
use super::{Codec, SoundInfo};
use crate::base::{Result, ensure};
use link::{ChainLink, LinkCodec};
use pages::{HEADER_BYTES, PageHeader, Pages};
use std::ops::Range;

/// How far from a file's end its last page is looked for: nearby, and then as far as the longest page reaches.
const TAIL_BYTES: [u64; 2] = [8 << 10, 64 << 10];

pub(super) fn read(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<SoundInfo> {
    let is_small = file.hold_if_small(&range)?;
    let first = ChainLink::open(file, range.clone())?;
    let stated = if is_small { None } else { stated_frames(file, &first)? };
    let mut parts = Vec::new();
    if let Some(frames) = stated {
        parts.push(part(&first, frames, true));
    } else {
        for data in links(file, range, warning)? {
            match ChainLink::open(file, data) {
                Ok(link) => parts.push(count(file, link)?),
                Err(error) => *warning = Some(format!("one of its links is left out: {error}")),
            }
        }
    }
    let sound = parts::join(parts, warning)?;
    Ok(SoundInfo { loop_range: first.comments.loop_range(sound.rate, sound.frames, warning), ..sound })
}

fn part(link: &ChainLink, frames: u64, has_true_stamps: bool) -> SoundPart {
    let (name, rate, channels, channel_mask) = match &link.codec {
        LinkCodec::Vorbis(headers) => ("vorbis", headers.rate, headers.channels, 0),
        LinkCodec::Opus(head) => ("opus", opus::RATE, head.channels, 0),
        LinkCodec::Flac(info) => ("flac", info.rate(), info.channels(), link.comments.channel_mask),
    };
    let plain = SoundInfo::plain(Codec::Ogg { name, has_true_stamps }, rate, channels);
    SoundPart { sound: SoundInfo { frames, data: link.data.clone(), ..plain }, channel_mask }
}

/// A decoder reads the headers a second time.
fn check_unchanged(link: &ChainLink, sound: &SoundInfo) -> Result<()> {
    let channels = part(link, 0, true).sound.channels;
    ensure!(channels == sound.channels, "it has {channels} channels where its header said {}", sound.channels);
    Ok(())
}

/// The length that the last page gives, if the file looks like one whole link with one stream.
fn stated_frames(file: &mut Scanner, link: &ChainLink) -> Result<Option<u64>> {
    let (data, mut pages) = (link.data.clone(), Pages::default());
    for tail in TAIL_BYTES {
        let mut at = data.end.saturating_sub(tail).max(data.start);
        while pages.page.data.end != data.end && pages.read_page(file, at..data.end)? {
            at = pages.page.data.end;
        }
    }
    let last = pages.page.header;
    let is_whole = pages.page.data.end == data.end && last.serial == link.serial && link.pages.damaged == 0;
    let Some(granule) = last.granule.filter(|&granule| is_whole && granule > link.origin) else { return Ok(None) };
    let frames = (granule - link.origin) as u64;

    // Files that were made by one program often have the same serial number, so that alone does not tell.
    let numbers = |header: PageHeader| match header.granule {
        _ if header.serial != link.serial => Some([u64::MAX; 2]),
        granule => Some([header.sequence.into(), granule?.max(0) as u64]),
    };
    let packets = link.first.cursor.packet.offset()..data.end;
    let is_one_link =
        numbering_rises(packets, (pages.page.data.start, [last.sequence.into(), granule as u64]), |offset| {
            file.find(offset..data.end, HEADER_BYTES, |bytes| numbers(PageHeader::parse(bytes)?))
        })?;
    Ok((is_one_link && is_plausible(frames, part(link, 0, true).sound.channels, &data)).then_some(frames))
}

/// Goes over every page. A link starts with the first pages of all its streams.
fn links(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<Vec<Range<u64>>> {
    let (mut links, mut pages) = (Vec::<Range<u64>>::new(), Pages::default());
    let (mut at, mut was_start) = (range.start, false);
    while pages.read_page(file, at..range.end)? {
        let is_start = pages.page.header.starts_a_stream();
        at = pages.page.data.end;
        match links.last_mut() {
            Some(link) if was_start || !is_start => link.end = at,
            _ => {
                parts::check_room(links.len())?;
                links.push(pages.page.data.clone());
            }
        }
        was_start = is_start;
    }
    if pages.damaged > 0 {
        *warning = Some(format!("it is damaged or cut short: {} of its pages are left out", pages.damaged));
    }
    Ok(links)
}

/// Counts the frames of every packet. The last timestamp tells only how many of its own page's frames are padding.
fn count(file: &mut Scanner, mut link: ChainLink) -> Result<SoundPart> {
    let (mut mark, mut has_true_stamps) = (link.first, true);
    // How far the count is ahead of the timestamps.
    let (mut ahead, mut padding) = (0, 0);
    while link.step(file, &mut mark)? {
        padding = 0;
        let Some(stamp) = link.stamp().filter(|_| mark.frame > link.first.frame) else { continue };
        let ahead_before = std::mem::replace(&mut ahead, mark.frame - stamp);
        if link.pages.page.header.ends_a_stream() {
            padding = (ahead - ahead_before).max(0);
        } else {
            has_true_stamps &= ahead == 0;
        }
    }
    Ok(part(&link, (mark.frame - padding).max(0) as u64, has_true_stamps))
}
