//! The tracks, and mixing one tick of each into its bus.

use super::buses::MixerBuses;
use super::renderer::TrackRenderer;
use super::rooms::Rooms;
use super::{BusId, Source, Start, TrackId, TrackParams};
use crate::base::{Cursor, Frame, MAX_CHANNELS, Piece, RATE, SampleData, TICK, Timeline};
use crate::dsp::{Gains, LowPass};

use std::mem::{swap, take};

/// A stream that starts later than this does not catch up all the way. It keeps the cursor's arithmetic in range.
const MAX_CATCH_UP: Frame = 60 * RATE as Frame;

/// While a track is mixed, the samples of the one this far after it are fetched.
const PREFETCH_AHEAD: usize = 2;

#[derive(Clone, Default)]
pub struct Track {
    pub source: Source,
    pub params: TrackParams,
    pub gains: Gains,
    send: Option<u8>,
    filter_state: [[f32; 2]; MAX_CHANNELS],
    /// Its filter passed everything in the last tick, and so has no state.
    was_bypassed: bool,
    pub timeline: Timeline,
    pub cursor: Cursor,
    offset: usize,
    pub bus: BusId,
    pub channels: usize,
    pub point: bool,
    /// It is in `Pool::sounding`.
    listed: bool,
}

#[derive(Default)]
pub struct Pool {
    tracks: Vec<Track>,
    /// In the order that they started, so that sums do not depend on which tracks happened to be free.
    sounding: Vec<TrackId>,
    released: bool,
}

impl Pool {
    pub fn with_tracks(count: usize) -> Self {
        Self { tracks: vec![Track::default(); count], sounding: Vec::with_capacity(count), released: false }
    }

    /// Moves the tracks into the storage of `larger`, and leaves the old storage there for the tick to free.
    pub fn move_into(&mut self, larger: &mut Self) {
        self.tracks.iter_mut().zip(&mut larger.tracks).for_each(|(old, new)| swap(old, new));
        larger.sounding.extend_from_slice(&self.sounding);
        larger.released = self.released;
        swap(self, larger);
    }

    #[inline]
    pub fn track(&mut self, id: TrackId) -> &mut Track {
        &mut self.tracks[id.0 as usize]
    }

    /// A late sample plays from its start, to keep its attack. A late stream skips ahead, to stay with its buffers.
    pub fn start(&mut self, id: TrackId, start: &mut Start, lateness: Frame) {
        if self.track(id).listed {
            self.sweep();
        }
        let Start { timeline, mut cursor, mut offset, from: gains, params, bus, channels, point, .. } = *start;
        if lateness > 0 && matches!(start.source, Source::Pieces(_)) {
            cursor = cursor.after(params.step, lateness.min(MAX_CATCH_UP) as usize - take(&mut offset));
        }
        let source = take(&mut start.source);
        *self.track(id) = Track {
            source,
            params,
            gains,
            send: params.send,
            filter_state: Default::default(),
            was_bypassed: false,
            timeline,
            cursor,
            offset,
            bus,
            channels,
            point,
            listed: true,
        };
        self.sounding.push(id);
    }

    pub fn release(&mut self, id: TrackId) -> Option<Source> {
        self.released = true;
        let track = self.track(id);
        (track.is_silent() || track.cursor.frame >= track.timeline.end()).then(|| take(&mut track.source))
    }

    /// Takes the released tracks off the list.
    fn sweep(&mut self) {
        self.released = false;
        self.sounding.retain(|id| {
            let track = &mut self.tracks[id.0 as usize];
            track.listed = !matches!(track.source, Source::Silence);
            track.listed
        });
    }

    pub fn mix(&mut self, renderer: &mut TrackRenderer, buses: &mut MixerBuses, rooms: &mut Rooms) {
        if self.released {
            self.sweep();
        }
        for (index, id) in self.sounding.iter().enumerate() {
            let next = self.sounding.get(index + PREFETCH_AHEAD).map_or(usize::MAX, |next| next.0 as usize);
            match self.tracks.get_disjoint_mut([id.0 as usize, next]) {
                Ok([track, next]) => track.mix(renderer, buses, rooms, next.upcoming()),
                Err(_) => self.tracks[id.0 as usize].mix(renderer, buses, rooms, &[]),
            }
        }
    }
}

impl Track {
    #[inline]
    fn is_silent(&self) -> bool {
        self.gains.iter().chain(&self.params.gains).fold(0, |bits, gain| bits | gain.to_bits()) == 0
    }

    /// A track that moves to another room fades out of the old one as it fades into the new.
    fn send_to_rooms(&self, renderer: &TrackRenderer, rooms: &mut Rooms, channel: usize, offset: usize) {
        let (old, new) = (self.send, self.params.send);
        for slot in old.into_iter().chain(new.filter(|_| new != old)) {
            let gains = [old, new].map(|send| f32::from(send == Some(slot)));
            if let Some(block) = rooms.input(slot, self.bus) {
                renderer.spread(self, channel, offset, block, gains);
            }
        }
    }

    /// Roughly the samples that its next tick reads, to prefetch. Empty unless they are plain 16-bit samples.
    #[inline]
    fn upcoming(&self) -> &[i16] {
        let Source::Sample(sample) = &self.source else { return &[] };
        let SampleData::Planar(samples) = &sample.data else { return &[] };
        let ahead = samples.get(self.cursor.frame as usize..).unwrap_or_default();
        &ahead[..ahead.len().min(Cursor::default().after(self.params.step, TICK).frame as usize + 64)]
    }

    #[inline]
    fn mix(&mut self, renderer: &mut TrackRenderer, buses: &mut MixerBuses, rooms: &mut Rooms, upcoming: &[i16]) {
        let offset = take(&mut self.offset);
        let (frames, open) = (TICK - offset, self.params.low_pass == LowPass::default());
        if !self.is_silent() && !renderer.time_only {
            let sends = self.send.or(self.params.send).is_some();
            let untouched = open && !sends && self.params.cut.is_none() && offset == 0;
            for channel in 0..self.channels {
                if untouched && renderer.render_into(self, channel, upcoming, buses) {
                    continue;
                }
                renderer.render(self, channel, frames, upcoming);
                self.params.cut.iter().for_each(|&cut| renderer.cut(cut, offset));
                renderer.low_pass(self.params.low_pass, frames, &mut self.filter_state[channel], self.was_bypassed);
                renderer.spread(self, channel, offset, buses.input(self.bus), [1.0; 2]);
                if sends {
                    self.send_to_rooms(renderer, rooms, channel, offset);
                }
            }
        }
        self.was_bypassed = open;
        if self.params.cut.take().is_some_and(|cut| usize::from(cut.at) <= TICK) {
            self.params.gains = Gains::default();
        }
        (self.gains, self.send) = (self.params.gains, self.params.send);
        self.cursor = self.cursor.after(self.params.step, frames);
        // Winding a loop back saves a division each tick. The margin keeps the filter's history inside the loop.
        if let (Source::Sample(_), Some(range)) = (&self.source, self.timeline.looped)
            && self.cursor.frame >= range.end + Piece::MARGIN as u64
        {
            let base = range.start + Piece::MARGIN as u64;
            self.cursor.frame = base + (self.cursor.frame - base) % (range.end - range.start);
        }
    }
}
