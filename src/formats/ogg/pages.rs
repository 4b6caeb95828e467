//! The pages of an Ogg file, and the packets that lie across them, as RFC 3533 has them.

use crate::base::{Result, ensure};
use crate::formats::scanner::Scanner;
use std::ops::Range;
use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

pub const HEADER_BYTES: usize = 27;
/// A longer packet is cut to this. Only comments that hold pictures come near it.
const MAX_PACKET_BYTES: usize = 16 << 20;
/// Each page with a wrong checksum may have cost 64 KiB to find out.
const MAX_DAMAGED_PAGES: u32 = 1024;

#[derive(Clone, Copy, Default)]
pub struct PageHeader {
    flags: u8,
    /// The count of frames at the end of the last packet that ends on this page. None if no packet does.
    pub granule: Option<i64>,
    /// Which stream it belongs to.
    pub serial: u32,
    pub sequence: u32,
    segments: usize,
}

impl PageHeader {
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let [flags, fields @ .., segments] = *bytes.strip_prefix(b"OggS\0")?.first_chunk::<22>()?;
        let (granule, words) = (i64::from_le_bytes(*fields.first_chunk()?), fields.as_chunks().0);
        let (serial, sequence) = (u32::from_le_bytes(words[2]), u32::from_le_bytes(words[3]));
        // The bounds keep every later sum from overflowing.
        let granule = (granule != -1).then_some(granule.clamp(-1 << 60, 1 << 60));
        Some(Self { flags, granule, serial, sequence, segments: segments.into() })
    }

    fn continues_a_packet(self) -> bool {
        self.flags & 1 != 0
    }

    pub fn starts_a_stream(self) -> bool {
        self.flags & 2 != 0
    }

    pub fn ends_a_stream(self) -> bool {
        self.flags & 4 != 0
    }
}

#[derive(Default)]
pub struct Page {
    pub header: PageHeader,
    pub data: Range<u64>,
    /// The length of each segment. One under 255 ends a packet.
    lacing: Vec<u8>,
    pub body: Vec<u8>,
}

/// Where a packet starts.
#[derive(Clone, Copy)]
pub struct PacketCursor {
    /// Its page is the first at this offset or after it.
    page: u64,
    segment: usize,
}

impl PacketCursor {
    pub fn at(offset: u64) -> Self {
        Self { page: offset, segment: 0 }
    }

    pub fn offset(self) -> u64 {
        self.page
    }
}

#[derive(Default)]
pub struct Pages {
    /// The page and the packet that were read last.
    pub page: Page,
    pub packet: Vec<u8>,
    /// The granule of that page, if no later packet ends on it.
    pub granule: Option<i64>,
    /// How many pages have been skipped for their checksums.
    pub damaged: u32,
}

impl Pages {
    /// Reads the first whole page in `range`. False if there is none.
    pub fn read_page(&mut self, file: &mut Scanner, mut range: Range<u64>) -> Result<bool> {
        if self.page.data.start == range.start && !self.page.data.is_empty() && self.page.data.end <= range.end {
            return Ok(true);
        }
        while let Some((start, header)) = file.find(range.clone(), HEADER_BYTES, PageHeader::parse)? {
            let body_start = HEADER_BYTES + header.segments;
            let lacing = &file.peek(start..range.end, body_start)?[HEADER_BYTES..];
            let length = body_start + lacing.iter().map(|&length| usize::from(length)).sum::<usize>();
            let bytes = file.peek(start..range.end, length)?;
            if bytes.len() == length && has_right_checksum(bytes) {
                let (lacing, body) = (bytes[HEADER_BYTES..body_start].into(), bytes[body_start..].into());
                self.page = Page { header, data: start..start + length as u64, lacing, body };
                return Ok(true);
            }
            self.damaged += 1;
            ensure!(self.damaged <= MAX_DAMAGED_PAGES, "over {MAX_DAMAGED_PAGES} of its Ogg pages are damaged");
            range.start = start + 1;
        }
        Ok(false)
    }

    /// Reads the next whole packet of the stream `serial`, and moves `cursor` past it. False if none comes before `end`.
    pub fn read_packet(
        &mut self,
        file: &mut Scanner,
        cursor: &mut PacketCursor,
        end: u64,
        serial: u32,
    ) -> Result<bool> {
        // The page on which the start of the packet was left unfinished.
        let mut unfinished: Option<u32> = None;
        while self.read_page(file, cursor.page..end)? {
            let Page { header, data, lacing, body } = &self.page;
            if header.serial != serial || cursor.segment >= lacing.len() {
                *cursor = PacketCursor::at(data.end);
                continue;
            }
            let goes_on = cursor.segment == 0 && header.continues_a_packet();
            let lacks_start = goes_on && unfinished.is_none_or(|before| before.wrapping_add(1) != header.sequence);
            if !goes_on {
                self.packet.clear();
            }
            let ends = |length: &u8| *length < 255;
            let after = lacing[cursor.segment..].iter().position(ends).map(|last| cursor.segment + last + 1);
            let offset = |segment: usize| lacing[..segment].iter().map(|&length| usize::from(length)).sum::<usize>();
            if !lacks_start && self.packet.len() < MAX_PACKET_BYTES {
                self.packet.extend(&body[offset(cursor.segment)..offset(after.unwrap_or(lacing.len()))]);
            }
            *cursor = PacketCursor { page: data.start, segment: after.unwrap_or(lacing.len()) };
            match after {
                _ if lacks_start => unfinished = None,
                None => unfinished = Some(header.sequence),
                Some(after) => {
                    self.granule = if lacing[after..].iter().any(ends) { None } else { header.granule };
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// The checksum is of the whole page, with zeros in its own place.
fn has_right_checksum(page: &[u8]) -> bool {
    let mut checksum = Crc32::new(0);
    [&page[..22], &[0; 4], &page[26..]].into_iter().for_each(|bytes| checksum.process_buf_bytes(bytes));
    checksum.crc().to_le_bytes() == page[22..26]
}
