//! The audio stream of one link of an Ogg file: its headers, and the frames that its packets hold.

use super::opus::{self, OpusHead};
use super::pages::{PacketCursor, Pages};
use crate::base::{Result, bail, ensure};
use crate::formats::comments::Comments;
use crate::formats::counted::SeekPoint;
use crate::formats::flac::{FlacHeader, FlacInfo};
use crate::formats::scanner::Scanner;
use crate::formats::unread;
use crate::formats::vorbis::VorbisHeaders;
use std::ops::Range;

pub enum LinkCodec {
    Vorbis(VorbisHeaders),
    Opus(OpusHead),
    Flac(FlacInfo),
}

#[derive(Clone, Copy)]
pub struct LinkCursor {
    pub packet: PacketCursor,
    /// The Vorbis block before, which the next overlaps.
    previous_block: u32,
}

impl LinkCursor {
    pub fn at(packet: PacketCursor) -> Self {
        Self { packet, previous_block: 0 }
    }
}

pub struct ChainLink {
    pub data: Range<u64>,
    pub serial: u32,
    pub codec: LinkCodec,
    pub comments: Comments,
    pub pages: Pages,
    /// Before the first packet of sound.
    pub first: SeekPoint<LinkCursor>,
    /// The granule of frame 0.
    pub origin: i64,
}

impl ChainLink {
    pub fn open(file: &mut Scanner, data: Range<u64>) -> Result<Self> {
        let mut pages = Pages::default();
        let mut cursor = PacketCursor::at(find_audio(file, &mut pages, data.clone())?);
        let serial = pages.page.header.serial;
        let mut next_header = || -> Result<Vec<u8>> {
            ensure!(pages.read_packet(file, &mut cursor, data.end, serial)?, "it is cut short before its first frame");
            Ok(std::mem::take(&mut pages.packet))
        };
        let (head, comments) = (next_header()?, next_header()?);
        let (codec, comments_start) = if head.starts_with(b"OpusHead") {
            (LinkCodec::Opus(OpusHead::read(&head)?), 8)
        } else if head.starts_with(b"\x7FFLAC") {
            (LinkCodec::Flac(FlacInfo::read(head.get(9..).unwrap_or_default())?), 4)
        } else {
            (LinkCodec::Vorbis(VorbisHeaders::read(&head, next_header()?)?), 7)
        };
        let comments = Comments::read(comments.get(comments_start..).unwrap_or_default());
        let first = SeekPoint { cursor: LinkCursor::at(cursor), frame: 0 };
        let mut link = Self { data, serial, codec, comments, pages, first, origin: 0 };
        link.find_origin(file)?;
        Ok(link)
    }

    /// The first granule tells where the first packet starts. A stream that was cut from a longer one starts above 0,
    /// or below 0 by the frames that are to be left out.
    ///
    /// If that page is also the last, a low granule may trim an encoder's padding from the end instead. Padding only
    /// fills up the last packet, and FLAC has none, so anything more is a lead-in.
    fn find_origin(&mut self, file: &mut Scanner) -> Result<()> {
        let (mut mark, mut packet_start, mut start) = (self.first, 0, 0);
        while self.step(file, &mut mark)? {
            if let Some(granule) = self.pages.granule.filter(|_| mark.frame > 0) {
                let may_be_padded = self.pages.page.header.ends_a_stream() && !matches!(self.codec, LinkCodec::Flac(_));
                let is_padded = may_be_padded && (packet_start..mark.frame).contains(&granule);
                start = if is_padded { 0 } else { granule - mark.frame };
                break;
            }
            packet_start = mark.frame;
        }
        let lead_in = if let LinkCodec::Opus(head) = &self.codec { head.lead_in } else { 0 };
        self.origin = start.max(0) + i64::from(lead_in);
        self.first.frame = start - self.origin;
        Ok(())
    }

    /// Reads the packet at `mark`, and moves `mark` past it. False at the end.
    pub fn step(&mut self, file: &mut Scanner, mark: &mut SeekPoint<LinkCursor>) -> Result<bool> {
        let found = self.pages.read_packet(file, &mut mark.cursor.packet, self.data.end, self.serial)?;
        let packet = &self.pages.packet;
        mark.frame += match &self.codec {
            _ if !found => 0,
            LinkCodec::Vorbis(headers) => headers.frames(packet, &mut mark.cursor.previous_block),
            LinkCodec::Opus(_) => opus::frames(packet),
            LinkCodec::Flac(info) => FlacHeader::parse(packet, info).map_or(0, |header| header.frames),
        } as i64;
        Ok(found)
    }

    /// The frame at which the file says that the packet that was read last ends. Only a page's last packet has one.
    pub fn stamp(&self) -> Option<i64> {
        self.pages.granule.map(|granule| granule - self.origin)
    }
}

/// Reads the first pages of the link's streams until one is audio, and gives its offset.
fn find_audio(file: &mut Scanner, pages: &mut Pages, mut range: Range<u64>) -> Result<u64> {
    while pages.read_page(file, range.clone())? && pages.page.header.starts_a_stream() {
        let page = &pages.page;
        if [&b"\x01vorbis"[..], b"OpusHead", b"\x7FFLAC"].iter().any(|magic| page.body.starts_with(magic)) {
            return Ok(page.data.start);
        } else if page.body.starts_with(b"Speex") {
            return Err(unread::refusal("Speex"));
        }
        range.start = page.data.end;
    }
    bail!("it is an Ogg file that does not start with a Vorbis, Opus or FLAC header")
}
