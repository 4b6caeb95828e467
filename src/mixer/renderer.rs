//! Turning one channel of a track into sound on a bus.

use super::buses::MixerBuses;
use super::source::Windows;
use super::track::Track;
use super::{Cut, Source};
use crate::base::{Cursor, Layout, MAX_CHANNELS, Piece, Sample, TICK, Timeline};
use crate::dsp::{Block, Feed, Filters, LANES, LowPass, Output, Routing, Run, add, cursor_after, resample};
use fearless_simd::Level;

/// A run may end with a group of lanes that is only partly used.
#[repr(align(64))]
struct Signal([f32; TICK + LANES]);

/// A sample, and the frames of a track's timeline that it supplies.
struct SampleSpan<'a> {
    sample: &'a Sample,
    timeline: Timeline,
    /// Where the sample's own timeline starts on the track's.
    origin: i64,
    start: u64,
    end: u64,
}

/// The filters and scratch buffers that all tracks are rendered with.
pub struct TrackRenderer {
    pub level: Level,
    /// Nothing is rendered, and tracks only move on.
    pub time_only: bool,
    filters: &'static Filters,
    windows: Windows,
    signal: Box<Signal>,
    /// For each channel count from 1, the routing of a 2D sound and of a 3D sound.
    routings: Vec<[Routing; 2]>,
}

impl TrackRenderer {
    pub fn new(layout: Layout) -> Self {
        Self {
            level: Level::new(),
            time_only: false,
            filters: Filters::get(),
            windows: Windows::default(),
            signal: Box::new(Signal([0.0; _])),
            routings: (1..=MAX_CHANNELS).map(|count| [Routing::bed(layout, count), Routing::point(count)]).collect(),
        }
    }

    /// Resamples a whole tick straight into its bus, as most can be. False if that takes more than one run, or more than
    /// two speakers hear it.
    #[inline]
    pub fn render_into(&mut self, track: &Track, channel: usize, upcoming: &[i16], buses: &mut MixerBuses) -> bool {
        let Some(part) = (0..2)
            .filter_map(|index| SampleSpan::of(track, index))
            .find(|part| part.frames_from(track, 0, TICK) == TICK)
        else {
            return false;
        };
        let mut feeds = feeds(&self.routings, track, channel, 0, buses.input(track.bus), [1.0; 2]);
        let feeds = [feeds.next(), feeds.next(), { feeds }.next()];
        let output = match feeds {
            [Some((_, only)), None, _] => Output::One(only),
            [Some((0, Feed { from, to, .. })), Some((1, ref right)), None] if (from, to) == (right.from, right.to) => {
                Output::One(Feed { out: buses.middle(track.bus), from, to })
            }
            [Some((_, first)), Some((_, second)), None] => Output::Two(first, second),
            _ => return false,
        };
        let run = part.run(self.filters, &mut self.windows, track, channel, track.cursor, TICK);
        resample(self.level, Run { upcoming, ..run }, output);
        true
    }

    /// Resamples `frames` frames into the renderer's own signal.
    pub fn render(&mut self, track: &Track, channel: usize, frames: usize, upcoming: &[i16]) {
        let mut done = 0;
        for part in (0..2).filter_map(|index| SampleSpan::of(track, index)) {
            let count = part.frames_from(track, done, frames - done);
            if count > 0 {
                let out = &mut self.signal.0[done..][..count.next_multiple_of(LANES)];
                let run = part.run(
                    self.filters,
                    &mut self.windows,
                    track,
                    channel,
                    cursor_after(track.cursor, track.params.step, done),
                    out.len(),
                );
                resample(self.level, Run { upcoming, ..run }, Output::Signal(out));
                done += count;
            }
        }
        self.signal.0[done..frames].fill(0.0);
    }

    pub fn cut(&mut self, Cut { at, fade }: Cut, offset: usize) {
        for (sample, frame) in self.signal.0.iter_mut().zip(offset..TICK) {
            *sample *= ((f32::from(at) - frame as f32) / f32::from(fade + 1)).clamp(0.0, 1.0);
        }
    }

    /// A filter that `was_bypassed` has no state, and starts from the signal's first sample.
    pub fn low_pass(&mut self, low_pass: LowPass, frames: usize, state: &mut [f32; 2], was_bypassed: bool) {
        *state = if was_bypassed { [self.signal.0[0]; 2] } else { *state };
        low_pass.process(self.level, &mut self.signal.0[..frames], state);
    }

    /// Adds the signal to the speakers that hear it.
    pub fn spread(&self, track: &Track, channel: usize, offset: usize, block: &mut Block, scale: [f32; 2]) {
        for (_, feed) in feeds(&self.routings, track, channel, offset, block, scale) {
            add(self.level, &self.signal.0[..TICK - offset], feed);
        }
    }
}

/// The speakers that hear a channel. `scale` is a further gain, at the tick's start and at its end.
#[inline(always)]
fn feeds<'a>(
    routings: &[[Routing; 2]],
    track: &Track,
    channel: usize,
    offset: usize,
    block: &'a mut Block,
    scale: [f32; 2],
) -> impl Iterator<Item = (usize, Feed<'a>)> {
    let routing = &routings[track.channels - 1][usize::from(track.point)].0[channel];
    let speakers = block.planes_mut().iter_mut().zip(routing).zip(track.gains.iter().zip(&track.params.gains));
    let feeds = speakers.map(move |((plane, share), (from, to))| Feed {
        out: &mut plane[offset..],
        from: share * from * scale[0],
        to: share * to * scale[1],
    });
    feeds.enumerate().filter(|(_, feed)| feed.from != 0.0 || feed.to != 0.0)
}

impl<'a> SampleSpan<'a> {
    /// A resident sound has one span, and a stream up to two.
    #[inline(always)]
    fn of(track: &'a Track, index: usize) -> Option<Self> {
        match &track.source {
            Source::Sample(sample) if index == 0 => {
                Some(Self { sample, timeline: track.timeline, origin: 0, start: 0, end: track.timeline.end() })
            }
            Source::Pieces(pieces) => pieces[index].as_ref().map(|&Piece { ref sample, start, end }| {
                let timeline = Timeline { frames: sample.frames as u64, looped: None };
                Self { sample, timeline, origin: start as i64 - Piece::MARGIN as i64, start, end }
            }),
            _ => None,
        }
    }

    /// How many output frames it supplies after the tick's first `done`, up to `at_most`.
    #[inline(always)]
    fn frames_from(&self, track: &Track, done: usize, at_most: usize) -> usize {
        let cursor = track.cursor.after(track.params.step, done);
        if cursor.frame < self.start { 0 } else { cursor.frames_before(self.end, track.params.step, at_most) }
    }

    #[inline(always)]
    fn run(
        &self,
        filters: &'a Filters,
        windows: &'a mut Windows,
        track: &Track,
        channel: usize,
        cursor: Cursor,
        frames: usize,
    ) -> Run<'a> {
        let (step, fraction) = (track.params.step, cursor.fraction);
        let filter = filters.for_step(step);
        let first = cursor.frame as i64 - filter.reach() as i64 - self.origin;
        let window = windows.get(self.sample, &self.timeline, channel, first, filter.window(fraction, step, frames));
        Run { filter, window, fraction, step, scale: self.sample.scale, upcoming: &[] }
    }
}
