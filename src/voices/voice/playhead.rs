//! A voice's samples, as the cache supplies them, and its position in them.

use crate::base::to_seconds;
use crate::base::{Cursor, Error, Frame, LoopRange, Place, Reason, Sample, Seconds, Step, StreamId, TICK, Timeline};
use crate::cache::{Cache, LoadType, SoundId, Supply};
use crate::formats::SoundInfo;
use crate::mixer::Source;
use crate::voices::{Launch, TickContext};
use std::sync::Arc;

/// A stream stays open for this many ticks after its voice was last heard.
const STREAM_GRACE: u32 = 50;
/// However short a loop is, its markers fire no more than this often in a tick.
const MAX_MARKERS: usize = 64;

/// What the sound's header says.
#[derive(Clone, Copy)]
pub struct SoundFormat {
    pub timeline: Timeline,
    pub rate: u32,
    pub channels: usize,
    frames: u64,
    has_markers: bool,
}

enum Samples {
    None,
    Resident(Arc<Sample>),
    /// The stream is open only while the voice is heard, or soon will be.
    Streamed(LoadType, Option<StreamId>),
}

/// What is needed once the header is read. It is boxed because few voices have any of it.
#[derive(Default)]
struct Deferred {
    /// The script line to blame if the sound turns out not to exist.
    asked_at: Option<Place>,
    since: Option<Frame>,
    region: Option<(Seconds, Option<Seconds>)>,
    seek: Option<Seconds>,
}

pub struct Playhead {
    samples: Samples,
    format: Option<SoundFormat>,
    cursor: Cursor,
    unwanted_ticks: u32,
    /// The highest peak that it has met. A stream's is known only piece by piece.
    highest_peak: f32,
    deferred: Option<Box<Deferred>>,
}

impl Playhead {
    pub fn new(&Launch { since, region, .. }: &Launch, seek: Option<Seconds>) -> Self {
        let is_deferred = seek.is_some() || since.is_some() || region.is_some();
        let deferred = is_deferred.then(|| Box::new(Deferred { since, region, seek, asked_at: None }));
        let cursor = Cursor::default();
        Self { samples: Samples::None, format: None, cursor, unwanted_ticks: 0, highest_peak: 0.0, deferred }
    }

    pub fn format(&self) -> Option<&SoundFormat> {
        self.format.as_ref()
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    pub fn load_type(&self) -> Option<LoadType> {
        match self.samples {
            Samples::None => None,
            Samples::Resident(_) => Some(LoadType::Resident),
            Samples::Streamed(kind, _) => Some(kind),
        }
    }

    pub fn is_streamed(&self) -> bool {
        matches!(self.samples, Samples::Streamed(..))
    }

    fn stream(&self) -> Option<StreamId> {
        if let Samples::Streamed(_, stream) = self.samples { stream } else { None }
    }

    fn region(&self) -> Option<(Seconds, Option<Seconds>)> {
        self.deferred.as_ref()?.region
    }

    /// Whether it is on its sound's first frame. A region counts as a start wherever it lies.
    pub fn is_at_start(&self) -> bool {
        self.cursor.frame == 0 || self.region().is_some()
    }

    pub fn duration(&self) -> Option<f64> {
        self.format.map(|format| format.frames as f64 / f64::from(format.rate))
    }

    pub fn position(&self) -> f64 {
        let Some(SoundFormat { timeline, rate, .. }) = self.format else {
            return self.deferred.as_ref().and_then(|deferred| deferred.seek).map_or(0.0, Seconds::get);
        };
        timeline.locate(self.cursor.frame).map_or(timeline.frames, |(frame, _)| frame) as f64 / f64::from(rate)
    }

    pub fn blame(&mut self, place: Option<Place>) {
        self.deferred.get_or_insert_default().asked_at = place;
    }

    /// Asks the cache for the samples. An error is the reason that the voice must end.
    pub fn fetch(
        &mut self,
        context: &mut TickContext,
        sound: SoundId,
        music: bool,
        looping: bool,
        pitch: f32,
    ) -> Result<(), Reason> {
        self.samples = match context.cache.supply(sound, music) {
            Supply::Wait => return Ok(()),
            Supply::Sample(sample) => Samples::Resident(sample),
            Supply::Stream(kind) => Samples::Streamed(kind, None),
            Supply::Virtual => Samples::None,
            Supply::Refused(reason) => return Err(reason),
            Supply::Missing(error) => {
                let asked_at = self.deferred.as_mut().and_then(|deferred| deferred.asked_at.take());
                context.trace.error(&error.at(asked_at.or_else(|| context.trace.culprit())));
                return Err(Reason::NotFound);
            }
        };
        let (None, Some(info)) = (&self.format, context.cache.sound_info(sound)) else { return Ok(()) };
        self.set_format(info, looping, pitch, context.now()).map_err(|start| {
            let (name, start) = (context.cache.sound_name(sound), start.get());
            let length = info.frames as f64 / f64::from(info.rate);
            let message = format!("'{name}' lasts {length:.2} s, and has nothing in its section at {start} s");
            context.trace.error(&Error::new(message));
            Reason::Failed
        })
    }

    /// Takes in the header, and moves to where the voice starts. An error is the start of a region past the end.
    fn set_format(&mut self, info: &SoundInfo, looping: bool, pitch: f32, now: Frame) -> Result<(), Seconds> {
        let &SoundInfo { rate, channels, frames, .. } = info;
        let frame = |seconds: f64| (seconds * f64::from(rate)).round() as u64;
        let mut timeline = info.timeline(looping);
        if let Some((start, end)) = self.region() {
            let end = end.map_or(frames, |end| frame(end.get()));
            let region = LoopRange::within(frame(start.get()), end, frames).ok_or(start)?;
            timeline = Timeline { frames: region.end, looped: looping.then_some(region) };
            self.cursor.frame = frame(start.get());
        }
        self.format = Some(SoundFormat { timeline, rate, channels, frames, has_markers: !info.markers.is_empty() });
        if let Some(deferred) = &mut self.deferred {
            if let Some(seconds) = deferred.seek.take() {
                self.cursor = Cursor { frame: frame(seconds.get()), fraction: 0 };
            }
            self.cursor.frame += deferred.since.map_or(0, |since| frame(to_seconds(now - since) * f64::from(pitch)));
        }
        Ok(())
    }

    /// Before the header is read, the position is kept for later.
    pub fn seek(&mut self, cache: &mut Cache, seconds: Seconds) {
        let Some(format) = self.format else { return self.deferred.get_or_insert_default().seek = Some(seconds) };
        self.cursor = Cursor { frame: (seconds.get() * f64::from(format.rate)).round() as u64, fraction: 0 };
        self.close_stream(cache);
    }

    /// Forgets the sound, so that the next fetch takes up its new version at `position`.
    pub fn reset(&mut self, position: Seconds) {
        self.samples = Samples::None;
        self.format = None;
        let deferred = self.deferred.get_or_insert_default();
        deferred.seek = Some(position);
        deferred.since = None;
    }

    /// Gives up its hold on the sound's memory.
    pub fn drop_samples(&mut self, cache: &mut Cache) {
        self.close_stream(cache);
        self.samples = Samples::None;
    }

    fn close_stream(&mut self, cache: &mut Cache) {
        if let Samples::Streamed(_, stream) = &mut self.samples
            && let Some(stream) = stream.take()
        {
            cache.close_stream(stream);
        }
    }

    /// Opens the stream if need be, and keeps it filled.
    pub fn want_stream(&mut self, cache: &mut Cache, sound: SoundId, pitch: f32, music: bool) -> Result<(), Reason> {
        let (Samples::Streamed(_, stream), Some(format)) = (&mut self.samples, &self.format) else { return Ok(()) };
        self.unwanted_ticks = 0;
        match *stream {
            None => *stream = cache.open_stream(sound, format.timeline, self.cursor.frame, pitch.into(), music)?,
            Some(id) => cache.feed_stream(id, self.cursor.frame),
        }
        Ok(())
    }

    /// Keeps an unheard stream filled for a while, unless it is unheard `for_good`, and then closes it.
    pub fn idle_stream(&mut self, cache: &mut Cache, for_good: bool) {
        let Some(id) = self.stream() else { return };
        self.unwanted_ticks += 1;
        if for_good || self.unwanted_ticks > STREAM_GRACE {
            self.close_stream(cache);
        } else {
            cache.feed_stream(id, self.cursor.frame);
        }
    }

    /// Whether the coming tick can be played at `step`. None for a stream that is not open.
    #[inline]
    pub fn is_ready(&self, cache: &mut Cache, step: Step) -> Option<bool> {
        Some(match self.samples {
            Samples::None => self.format.is_some(),
            Samples::Resident(_) => true,
            Samples::Streamed(_, id) => {
                // The second tick leaves the mixer something to fade out with if the disk falls behind.
                let needed = self.cursor.after(step, 2 * TICK).frame + 1;
                cache.stream(id?).is_some_and(|(stream, _)| stream.covers(self.cursor.frame, needed))
            }
        })
    }

    pub fn has_failed(&self, cache: &mut Cache) -> bool {
        self.stream().is_some_and(|id| cache.stream(id).is_none_or(|(_, failed)| failed))
    }

    /// What the mixer must be given: all that a `new_track` needs, or else a stream's pieces if they have changed.
    #[inline]
    pub fn take_source(&self, cache: &mut Cache, new_track: bool) -> Option<Source> {
        if let Samples::Resident(sample) = &self.samples {
            return new_track.then(|| Source::Sample(sample.clone()));
        }
        let (stream, _) = cache.stream(self.stream()?)?;
        (std::mem::take(&mut stream.fresh) || new_track).then(|| Source::Pieces(stream.pieces()))
    }

    /// Moves on by `frames` of output, and reports each marker passed. If the sound ends, returns after how many frames.
    #[inline]
    pub fn advance(
        &mut self,
        cache: &Cache,
        sound: SoundId,
        step: Step,
        frames: usize,
        passed: impl FnMut(&str),
    ) -> Option<usize> {
        let (from, format) = (self.cursor, self.format.as_ref()?);
        self.cursor = from.after(step, frames);
        if format.has_markers
            && let Some(info) = cache.sound_info(sound)
        {
            markers_between(info, format.timeline, from.frame, self.cursor.frame, passed);
        }
        let end = format.timeline.end();
        (self.cursor.frame >= end).then(|| from.frames_before(end, step, TICK))
    }

    /// The output frames until a whole number of `beats` seconds into the region, or until its end if that is sooner.
    pub fn frames_to_boundary(&self, beats: Option<f64>, pitch: f32) -> Option<Frame> {
        let SoundFormat { timeline, rate, frames, .. } = self.format?;
        let (frame, left) = timeline.locate(self.cursor.frame)?;
        let origin = self.region().map_or(0.0, |(start, _)| (start.get() * f64::from(rate)).round());
        let next = |period: f64| ((frame as f64 - origin - 0.5) / period).ceil() * period + origin - frame as f64;
        let wrapped = timeline.looped.is_some_and(|range| frame == range.start && self.cursor.frame >= range.end);
        // A module loops by itself, so its timeline has no end in it.
        let end = if wrapped {
            0
        } else if left > frames {
            frames - frame % frames.max(1)
        } else {
            left
        };
        let ahead = beats.map_or(end, |beat| (next(beat * f64::from(rate)).round() as u64).min(end));
        let target = (u128::from(ahead) << 32).saturating_sub(self.cursor.fraction.into());
        Some(target.div_ceil(Step::new(rate, pitch.into()).bits().into()) as Frame)
    }

    /// The peak level about now, where full scale is 1, and that of the whole sample or the stream's current piece.
    pub fn peaks(&self, cache: &mut Cache) -> Option<(f32, f32)> {
        let (sample, frame) = if let Samples::Resident(sample) = &self.samples {
            (sample, self.format?.timeline.locate(self.cursor.frame)?.0)
        } else {
            let piece = cache.stream(self.stream()?)?.0.piece_at(self.cursor.frame)?;
            (&piece.sample, self.cursor.frame - piece.start)
        };
        Some((sample.envelope.at(frame as usize) * sample.scale, sample.envelope.peak() * sample.scale))
    }

    /// The sound's level now, as a share of its highest.
    pub fn relative_level(&mut self, cache: &mut Cache) -> Option<f32> {
        let (now, highest) = self.peaks(cache)?;
        self.highest_peak = self.highest_peak.max(highest);
        // A sound that is silent throughout has no envelope to follow.
        Some(if self.highest_peak == 0.0 { 1.0 } else { now / self.highest_peak })
    }
}

/// Reports the markers between two frames of the unrolled timeline.
fn markers_between(info: &SoundInfo, timeline: Timeline, mut from: u64, to: u64, mut passed: impl FnMut(&str)) {
    let mut allowed = MAX_MARKERS;
    while from < to
        && let Some((frame, run)) = timeline.locate(from)
    {
        let run = run.min(to - from);
        // A marker may stand just after a sound's last frame.
        let end = frame + run + u64::from(from + run == timeline.end());
        let ahead = &info.markers[info.markers.partition_point(|marker| marker.frame < frame)..];
        for marker in ahead.iter().take_while(|marker| marker.frame < end).take(allowed) {
            passed(&marker.name);
            allowed -= 1;
        }
        from += run;
    }
}
