//! Sounds that are decoded as they play, in constant memory. Imports `base`, `formats` and `loader`.
//!
//! A stream holds two pieces: the one that is playing and the next. When playing moves on to the second, the
//! [`StreamDecoder`] goes to a worker to decode a third, which then takes the place of the first.

mod decoder;

pub use decoder::StreamDecoder;

use crate::base::{Charge, Piece, Timeline};
use crate::formats::{Codec, SoundInfo};
use std::sync::Arc;

/// An allowance for a decoder's own tables and buffers.
const DECODER_BYTES: u64 = 128 << 10;

pub struct Stream {
    /// None while a worker has it.
    decoder: Option<Box<StreamDecoder>>,
    pieces: [Option<Piece>; 2],
    timeline: Timeline,
    /// Where the voice was when the decoder was last lent, and how far it had got by the time that came back.
    lent_at: Option<u64>,
    lag: u64,
    /// The pieces have changed since the mixer was given them.
    pub fresh: bool,
    charge: Arc<Charge>,
}

impl Stream {
    /// The most memory that a stream of `sound` holds.
    pub fn bytes(sound: &SoundInfo, timeline: Timeline) -> u64 {
        let frames = (3 * StreamDecoder::piece_frames(sound)).min(timeline.end()) + 6 * Piece::MARGIN as u64;
        let song = if let Codec::Module(section) = sound.codec { section.decoder_bytes.into() } else { 0 };
        2 * frames * sound.channels as u64 + DECODER_BYTES + song
    }

    pub fn new(decoder: StreamDecoder) -> Self {
        let (timeline, charge) = (decoder.timeline, decoder.charge.clone());
        Self {
            decoder: Some(Box::new(decoder)),
            pieces: [None, None],
            timeline,
            lent_at: None,
            lag: 0,
            fresh: false,
            charge,
        }
    }

    /// The decoder, if a voice at unrolled frame `at` leaves room for another piece.
    pub fn lend_decoder(&mut self, at: u64) -> Option<Box<StreamDecoder>> {
        if let Some(lent_at) = self.lent_at.take_if(|_| self.decoder.is_some()) {
            self.lag = at.saturating_sub(lent_at);
        }
        let (full, end) = match &self.pieces {
            [Some(_), Some(second)] => (at < second.start, second.end),
            [_, last] => (false, last.as_ref().map_or(0, |last| last.end)),
        };
        let mut decoder = self.decoder.take_if(|_| !full && end < self.timeline.end())?;
        // A stream that has run dry aims at where the voice will be, or every piece would come too late.
        decoder.skip_to(if at > end { (at + self.lag).min(self.timeline.end().saturating_sub(1)).max(at) } else { at });
        self.lent_at = Some(at);
        decoder.timeline = self.timeline;
        Some(decoder)
    }

    pub fn deliver(&mut self, decoder: Box<StreamDecoder>, piece: Piece) {
        self.decoder = Some(decoder);
        self.pieces = [self.pieces[1].take(), Some(piece)];
        self.fresh = true;
    }

    /// Whether every frame from `from` to `to`, or to the sound's end, is decoded.
    pub fn covers(&self, from: u64, to: u64) -> bool {
        let pieces = self.pieces.iter().flatten();
        let reached =
            pieces.fold(from, |at, piece| if (piece.start..piece.end).contains(&at) { piece.end } else { at });
        reached >= to.min(self.timeline.end())
    }

    pub fn piece_at(&self, frame: u64) -> Option<&Piece> {
        self.pieces.iter().flatten().find(|piece| (piece.start..piece.end).contains(&frame))
    }

    pub fn pieces(&self) -> [Option<Piece>; 2] {
        self.pieces.clone()
    }

    /// Changes how the sound loops, unless what is decoded so far would then be wrong.
    pub fn retime(&mut self, timeline: Timeline) -> bool {
        let straight = |timeline: Timeline| timeline.locate(0).map_or(0, |(_, run)| run);
        let decoded = self.pieces[1].as_ref().filter(|_| self.decoder.is_some()).map(|last| last.end);
        let agreed = straight(timeline).min(straight(self.timeline)).saturating_sub(Piece::MARGIN as u64);
        let possible = timeline == self.timeline || decoded.is_some_and(|decoded| decoded <= agreed);
        if possible {
            self.timeline = timeline;
        }
        possible
    }

    pub fn charged(&self) -> u64 {
        self.charge.bytes()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.charge.retire();
    }
}
