//! The tracks, and mixing one tick of each into its bus.

use super::buses::Buses;
use super::rooms::Rooms;
use super::source::Windows;
use super::{Aim, BusId, Cut, Source, Start, TrackId};
use crate::base::{Cursor, Frame, Layout, MAX_CHANNELS, Piece, RATE, Sample, SampleData, Step, TICK, Timeline};
use crate::dsp::{Block, Filters, Gains, LANES, Routing, fan_out, prefetch, resample};
use fearless_simd::Level;
use std::mem::{swap, take};

/// A stream that starts later than this does not catch up all the way. It keeps the cursor's arithmetic in range.
const MAX_CATCH_UP: Frame = 60 * RATE as Frame;

#[derive(Clone, Default)]
pub struct Track {
    pub source: Source,
    pub aim: Aim,
    gains: Gains,
    send: Option<u8>,
    muffled: [[f32; 2]; MAX_CHANNELS],
    timeline: Timeline,
    cursor: Cursor,
    offset: usize,
    bus: BusId,
    channels: usize,
    point: bool,
    /// It is in the pool's list.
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

    /// Takes over the room of `larger`, and leaves its own there.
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
        let Start { timeline, mut cursor, mut offset, from: gains, aim, bus, channels, point, .. } = *start;
        if lateness > 0 && matches!(start.source, Source::Pieces(_)) {
            cursor = cursor.after(aim.step, lateness.min(MAX_CATCH_UP) as usize - take(&mut offset));
        }
        let source = take(&mut start.source);
        *self.track(id) = Track {
            source,
            aim,
            gains,
            send: aim.send,
            muffled: Default::default(),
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

    pub fn mix(&mut self, desk: &mut Desk, buses: &mut Buses, rooms: &mut Rooms) {
        if self.released {
            self.sweep();
        }
        for (index, id) in self.sounding.iter().enumerate() {
            if let Some(next) = self.sounding.get(index + 1) {
                self.tracks[next.0 as usize].prefetch();
            }
            self.tracks[id.0 as usize].mix(desk, buses, rooms);
        }
    }
}

impl Track {
    #[inline]
    fn is_silent(&self) -> bool {
        self.gains.iter().chain(&self.aim.gains).fold(0, |bits, gain| bits | gain.to_bits()) == 0
    }

    /// A track that moves to another room fades out of the old one as it fades into the new.
    fn send_to_rooms(&self, desk: &Desk, rooms: &mut Rooms, channel: usize, offset: usize) {
        let (old, new) = (self.send, self.aim.send);
        for slot in old.into_iter().chain(new.filter(|_| new != old)) {
            let gains = [old, new].map(|send| f32::from(send == Some(slot)));
            rooms.input(slot, self.bus).into_iter().for_each(|block| desk.spread(self, channel, offset, block, gains));
        }
    }

    #[inline]
    fn prefetch(&self) {
        if let Source::Sample(sample) = &self.source
            && let SampleData::Planar(samples) = &sample.data
            && let Some(ahead) = samples.get(self.cursor.frame as usize..)
        {
            let needed = Cursor::default().after(self.aim.step.min(Step::ONE), TICK).frame as usize + 32;
            prefetch(&ahead[..needed.min(ahead.len())]);
        }
    }

    #[inline]
    fn mix(&mut self, desk: &mut Desk, buses: &mut Buses, rooms: &mut Rooms) {
        let offset = take(&mut self.offset);
        let frames = TICK - offset;
        if !self.is_silent() && !desk.deaf {
            let block = buses.input(self.bus);
            for channel in 0..self.channels {
                desk.render(self, channel, frames);
                self.aim.cut.iter().for_each(|&cut| desk.cut(cut, offset));
                self.aim.muffle.process(&mut desk.signal.0[..frames], &mut self.muffled[channel]);
                desk.spread(self, channel, offset, block, [1.0; 2]);
                if self.send.or(self.aim.send).is_some() {
                    self.send_to_rooms(desk, rooms, channel, offset);
                }
            }
        }
        if self.aim.cut.take().is_some_and(|cut| usize::from(cut.at) <= TICK) {
            self.aim.gains = Gains::default();
        }
        (self.gains, self.send) = (self.aim.gains, self.aim.send);
        self.cursor = self.cursor.after(self.aim.step, frames);
        // Winding a loop back saves a division each tick. The margin keeps the filter's history inside the loop.
        if let (Source::Sample(_), Some(range)) = (&self.source, self.timeline.looped)
            && self.cursor.frame >= range.end + Piece::MARGIN as u64
        {
            let base = range.start + Piece::MARGIN as u64;
            self.cursor.frame = base + (self.cursor.frame - base) % (range.end - range.start);
        }
    }
}

/// A run may end with a group of lanes that is only partly used.
#[repr(align(64))]
struct Signal([f32; TICK + LANES]);

/// What mixing a track needs besides the track.
pub struct Desk {
    pub level: Level,
    pub deaf: bool,
    filters: &'static Filters,
    windows: Windows,
    signal: Box<Signal>,
    /// By channel count from 1: as a bed, and as a point.
    routings: Vec<[Routing; 2]>,
}

impl Desk {
    pub fn new(layout: Layout) -> Self {
        Self {
            level: Level::new(),
            deaf: false,
            filters: Filters::get(),
            windows: Windows::default(),
            signal: Box::new(Signal([0.0; _])),
            routings: (1..=MAX_CHANNELS).map(|count| [Routing::bed(layout, count), Routing::point(count)]).collect(),
        }
    }

    /// Resamples `frames` frames of one channel into `signal`.
    #[inline]
    fn render(&mut self, track: &Track, channel: usize, frames: usize) {
        let (step, mut cursor, mut done) = (track.aim.step, track.cursor, 0);
        let filter = self.filters.for_step(step);
        // `origin` is where the sample's own timeline starts on the track's.
        let mut run = |sample: &Sample, timeline: &Timeline, origin: i64, start: u64, end: u64| {
            let count = if cursor.frame < start { 0 } else { cursor.frames_before(end, step, frames - done) };
            if count > 0 {
                let out = &mut self.signal.0[done..][..count.next_multiple_of(LANES)];
                let first = cursor.frame as i64 - filter.reach() as i64 - origin;
                let length = filter.window(cursor.fraction, step, out.len());
                let window = self.windows.get(sample, timeline, channel, first, length);
                resample(self.level, filter, window, cursor.fraction, step, sample.scale, out);
                (cursor, done) = (cursor.after(step, count), done + count);
            }
        };
        match &track.source {
            Source::Silence => {}
            Source::Sample(sample) => run(sample, &track.timeline, 0, 0, track.timeline.end()),
            Source::Pieces(pieces) => {
                for Piece { sample, start, end } in pieces.iter().flatten() {
                    let timeline = Timeline { frames: sample.frames as u64, looped: None };
                    run(sample, &timeline, *start as i64 - Piece::MARGIN as i64, *start, *end);
                }
            }
        }
        self.signal.0[done..frames].fill(0.0);
    }

    fn cut(&mut self, Cut { at, fade }: Cut, offset: usize) {
        for (sample, frame) in self.signal.0.iter_mut().zip(offset..TICK) {
            *sample *= ((f32::from(at) - frame as f32) / f32::from(fade + 1)).clamp(0.0, 1.0);
        }
    }

    /// Adds `signal` to the speakers that hear it, two at a time.
    #[inline]
    fn spread(&self, track: &Track, channel: usize, offset: usize, block: &mut Block, scale: [f32; 2]) {
        let routing = &self.routings[track.channels - 1][usize::from(track.point)].0[channel];
        let signal = &self.signal.0[..TICK - offset];
        let mut waiting = None;
        for (speaker, plane) in block.planes_mut().iter_mut().enumerate() {
            let (from, to) = (
                routing[speaker] * track.gains[speaker] * scale[0],
                routing[speaker] * track.aim.gains[speaker] * scale[1],
            );
            if from != 0.0 || to != 0.0 {
                let out = &mut plane[offset..];
                match waiting.take() {
                    None => waiting = Some((out, from, to)),
                    Some(first) => fan_out(self.level, signal, [first.0, out], [first.1, from], [first.2, to]),
                }
            }
        }
        if let Some((out, from, to)) = waiting {
            fan_out(self.level, signal, [out], [from], [to]);
        }
    }
}
