//! Decoding one link of an Ogg file.

use super::link::{ChainLink, LinkCodec, LinkCursor};
use super::opus::{self, OpusDecoder};
use super::pages::PacketCursor;
use crate::base::Result;
use crate::formats::SoundInfo;
use crate::formats::counted::{Counted, PacketSource, SeekPoint, bisect};
use crate::formats::flac::FlacHeader;
use crate::formats::packet_decoder::PacketDecoder;
use crate::formats::scanner::Scanner;
use crate::formats::speakers::ogg_order;
use crate::formats::vorbis::{self, VorbisDecoder};
use crate::vfs::ReadSeek;

enum LinkDecoder {
    Vorbis(Box<VorbisDecoder>),
    Opus(Box<OpusDecoder>),
    Flac(PacketDecoder),
}

pub struct OggPackets {
    file: Scanner,
    link: ChainLink,
    decoder: LinkDecoder,
    /// Real files have timestamps that jump. Once one has, seeks count packets. A loop's start has been played through
    /// before it is sought, so it is found exactly.
    has_true_stamps: bool,
}

pub fn open(reader: Box<dyn ReadSeek>, sound: &SoundInfo, has_true_stamps: bool) -> Result<Counted<OggPackets>> {
    let mut file = Scanner::new(reader);
    let link = ChainLink::open(&mut file, sound.data.clone())?;
    super::check_unchanged(&link, sound)?;
    let decoder = match &link.codec {
        LinkCodec::Vorbis(headers) => {
            LinkDecoder::Vorbis(VorbisDecoder::new(headers, ogg_order(sound.channels))?.into())
        }
        LinkCodec::Opus(head) => LinkDecoder::Opus(OpusDecoder::new(head)?.into()),
        LinkCodec::Flac(info) => LinkDecoder::Flac(info.decoder()?),
    };
    let first = link.first;
    Ok(Counted::new(OggPackets { file, link, decoder, has_true_stamps }, first, sound.channels))
}

impl OggPackets {
    /// The end of the first packet after `offset` that has a timestamp.
    fn mark_after(&mut self, offset: u64) -> Result<Option<SeekPoint<LinkCursor>>> {
        let mut mark = SeekPoint { cursor: LinkCursor::at(PacketCursor::at(offset)), frame: 0 };
        while self.link.step(&mut self.file, &mut mark)? {
            if let Some(frame) = self.link.stamp() {
                return Ok(Some(SeekPoint { frame, ..mark }));
            }
        }
        Ok(None)
    }
}

impl PacketSource for OggPackets {
    type Cursor = LinkCursor;

    fn step(&mut self, mark: &mut SeekPoint<LinkCursor>) -> Result<bool> {
        let found = self.link.step(&mut self.file, mark)?;
        if found && !self.link.pages.page.header.ends_a_stream() {
            self.has_true_stamps &= self.link.stamp().is_none_or(|stamp| stamp == mark.frame);
        }
        Ok(found)
    }

    fn decode(&mut self, out: &mut Vec<f32>) -> Result<()> {
        let packet = &self.link.pages.packet;
        match (&mut self.decoder, &self.link.codec) {
            (LinkDecoder::Vorbis(decoder), LinkCodec::Vorbis(headers)) => decoder.decode(headers, packet, out),
            (LinkDecoder::Opus(decoder), _) => decoder.decode(packet, out),
            (LinkDecoder::Flac(decoder), LinkCodec::Flac(info)) if FlacHeader::parse(packet, info).is_some() => {
                decoder.decode(packet, 0, out)
            }
            // FLAC's other blocks of metadata come as packets too.
            _ => Ok(()),
        }
    }

    fn reset(&mut self) {
        match &mut self.decoder {
            LinkDecoder::Vorbis(decoder) => decoder.reset(),
            LinkDecoder::Opus(decoder) => decoder.reset(),
            LinkDecoder::Flac(_) => {}
        }
        self.link.pages.damaged = 0;
    }

    fn pre_roll(&self) -> u64 {
        match self.decoder {
            LinkDecoder::Vorbis(_) => vorbis::PRE_ROLL,
            LinkDecoder::Opus(_) => opus::PRE_ROLL,
            LinkDecoder::Flac(_) => 0,
        }
    }

    fn look_up(&mut self, frame: i64) -> Result<Option<SeekPoint<LinkCursor>>> {
        if !self.has_true_stamps {
            return Ok(None);
        }
        bisect(self.link.first.cursor.packet.offset()..self.link.data.end, frame, |offset| self.mark_after(offset))
    }
}
