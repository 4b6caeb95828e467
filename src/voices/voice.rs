//! One voice's state, and how it gets its sound from the cache.

use super::control::Stop;
use super::occlusion::Path;
use super::ramp::Ramp;
use super::spatial::{Falloff, Motion};
use super::{PlayOptions, TickContext, Trim};
use crate::base::{ActorId, Cursor, Error, Frame, LoopRange, Number, Place, Reason, Sample, Seconds, Status};
use crate::base::{StreamId, Timeline, VoiceId, gain_of, to_seconds};
use crate::cache::{Cache, LoadType, SoundId, Supply};
use crate::lifecycle::Owner;
use crate::mixer::{Aim, BusId, Link, TrackId};
use std::sync::Arc;

/// What the engine decides about a new voice, beside its options.
#[derive(Clone)]
pub struct Launch {
    pub owner: Owner,
    pub sound: SoundId,
    pub bus: BusId,
    /// The actor that it follows.
    pub actor: Option<ActorId>,
    /// Where it is. None for a 2D sound.
    pub motion: Option<Motion>,
    /// The one player who hears it.
    pub only_for: Option<ActorId>,
    /// Music is streamed, and is never stolen.
    pub music: bool,
    /// It does not start until [`Voice::release`].
    pub held: bool,
    /// Frames that it may wait for its file.
    pub patience: Option<Frame>,
    /// A loop that counts as having played since this frame.
    pub since: Option<Frame>,
    /// Plays only these seconds of the sound, or from the first to its end.
    pub region: Option<(Seconds, Option<Seconds>)>,
    pub trim: Option<Box<Trim>>,
    /// The patch, or the replaced sound, that led to it.
    pub asked: Option<SoundId>,
}

impl Launch {
    /// A 2D sound that starts as soon as it can.
    pub fn new(owner: Owner, sound: SoundId, bus: BusId) -> Self {
        Self {
            owner,
            sound,
            bus,
            actor: None,
            motion: None,
            only_for: None,
            music: false,
            held: false,
            patience: None,
            since: None,
            region: None,
            trim: None,
            asked: None,
        }
    }
}

/// What the sound's header says.
#[derive(Clone, Copy)]
pub struct Shape {
    pub timeline: Timeline,
    pub rate: u32,
    pub channels: usize,
    pub frames: u64,
    pub has_markers: bool,
}

pub enum Feed {
    None,
    Sample(Arc<Sample>),
    /// It is open only while the voice is heard, or soon will be.
    Stream(LoadType, Option<StreamId>),
}

/// What few voices have.
#[derive(Default)]
pub struct Extra {
    pub place: Option<Box<Place>>,
    pub since: Option<Frame>,
    pub region: Option<(Seconds, Option<Seconds>)>,
    /// Seconds to go to once the sound's rate is known.
    pub seek: Option<Seconds>,
    /// It has been named for its overload.
    pub overloaded: bool,
}

pub struct Voice {
    pub id: VoiceId,
    /// Its number in the trace.
    pub serial: u64,
    pub owner: Owner,
    pub sound: SoundId,
    pub bus: BusId,
    pub actor: Option<ActorId>,
    pub motion: Option<Motion>,
    pub only_for: Option<ActorId>,
    pub music: bool,
    pub looping: bool,
    /// How often it has been moved to another place in its sound.
    pub seeks: u32,
    pub(super) falloff: Falloff,
    pub(super) priority: f32,
    /// The play of a patch that it is part of, if there are several parts.
    pub group: Option<VoiceId>,
    pub(super) trim: Option<Box<Trim>>,
    /// As a linear gain, or 0 if it takes no part in HDR.
    pub(super) loudness: f32,
    /// The highest peak of its sound that it has met.
    pub(super) loudest: f32,
    pub path: Path,

    pub(super) volume: Ramp,
    pub(super) pitch: Ramp,
    pub(super) fade_in: Frame,
    /// Fades in and out move this from 0 to 1 and back.
    pub(super) envelope: Ramp,
    pub(super) equal_power: bool,
    pub(super) stop: Option<Stop>,

    pub(super) shape: Option<Shape>,
    pub(super) feed: Feed,
    pub(super) cursor: Cursor,
    pub(super) start_at: Frame,
    pub(super) patience: Option<Frame>,
    pub(super) held: bool,
    /// Its cursor moves.
    pub(super) running: bool,
    /// It has run at some time.
    pub(super) started: bool,
    pub(super) paused: bool,
    /// By its own pause or by the game's.
    pub(super) frozen: bool,

    /// For this tick: its gains before the envelope, and its step.
    pub(super) aim: Aim,
    pub level: f32,
    /// The share of its volume that distance leaves.
    pub(super) nearness: f32,
    pub(super) beyond: bool,
    pub(super) unheard: Option<Reason>,
    /// A one-shot that was missed stays unheard, so that no sound comes in late.
    pub(super) barred: Option<Reason>,
    /// The reason last given in the trace.
    pub(super) traced: Option<Reason>,
    pub(super) unheard_ticks: u32,
    pub(super) heard: bool,
    /// Its track, and what that was last told.
    pub(super) track: Option<(TrackId, Aim)>,
    pub(super) extra: Option<Box<Extra>>,
}

impl Voice {
    pub(super) fn new(id: VoiceId, serial: u64, launch: Launch, options: &PlayOptions, now: Frame) -> Self {
        let Launch { owner, sound, bus, actor, motion, only_for, music, held, patience, since, region, trim, .. } =
            launch;
        let rare = options.start.is_some() || since.is_some() || region.is_some();
        let extra = rare.then(|| Extra { since, region, seek: options.start, ..Extra::default() });
        Self {
            id,
            serial,
            owner,
            sound,
            bus,
            actor,
            motion,
            only_for,
            music,
            looping: options.looping == Some(true),
            seeks: 0,
            group: None,
            trim,
            loudness: options.loudness.map_or(0.0, |db| gain_of(db.get() as f32)),
            loudest: 0.0,
            path: Path::default(),
            falloff: Falloff::new(options),
            priority: options.priority.map_or(0.0, Number::get) as f32,
            volume: Ramp::steady(options.volume.map_or(1.0, |volume| volume.get() as f32)),
            pitch: Ramp::steady(options.pitch.map_or(1.0, |pitch| pitch.get() as f32)),
            fade_in: options.fade_in.map_or(0, Seconds::frames),
            envelope: Ramp::steady(1.0),
            equal_power: false,
            stop: None,
            shape: None,
            feed: Feed::None,
            cursor: Cursor::default(),
            start_at: now + options.delay.map_or(0, Seconds::frames),
            patience,
            held,
            running: false,
            started: false,
            paused: false,
            frozen: false,
            aim: Aim::default(),
            level: 0.0,
            nearness: 0.0,
            beyond: false,
            unheard: None,
            barred: None,
            traced: None,
            unheard_ticks: 0,
            heard: false,
            track: None,
            extra: extra.map(Box::new),
        }
    }

    pub(super) fn extra_mut(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    /// Asks the cache for its sound. An error is the reason that the voice must end.
    pub(super) fn fetch(&mut self, context: &mut TickContext) -> Result<(), Reason> {
        self.feed = match context.cache.supply(self.sound, self.music) {
            Supply::Wait => return Ok(()),
            Supply::Sample(sample) => Feed::Sample(sample),
            Supply::Stream(kind) => Feed::Stream(kind, None),
            Supply::Virtual => Feed::None,
            Supply::Refused(reason) => return Err(reason),
            Supply::Missing(error) => {
                let asked_at = self.extra.as_mut().and_then(|extra| extra.place.take()).map(|place| *place);
                context.trace.error(&error.at(asked_at.or_else(|| context.trace.culprit())));
                return Err(Reason::NotFound);
            }
        };
        if let Some(info) = context.cache.sound_info(self.sound).filter(|_| self.shape.is_none()) {
            let mut timeline = info.timeline(self.looping);
            if let Some((start, end)) = self.extra.as_ref().and_then(|extra| extra.region) {
                let frame = |seconds: Seconds| (seconds.get() * f64::from(info.rate)).round() as u64;
                let region = LoopRange::within(frame(start), end.map_or(info.frames, frame), info.frames);
                let Some(region) = region else {
                    let (name, length) =
                        (context.cache.sound_name(self.sound), info.frames as f64 / f64::from(info.rate));
                    context.trace.error(&Error::new(format!(
                        "'{name}' lasts {length:.2} s, and has nothing in its section at {} s",
                        start.get()
                    )));
                    return Err(Reason::Failed);
                };
                timeline = Timeline { frames: region.end, looped: self.looping.then_some(region) };
                self.cursor.frame = frame(start);
            }
            let rate = info.rate;
            let has_markers = !info.markers.is_empty();
            self.shape = Some(Shape { timeline, rate, channels: info.channels, frames: info.frames, has_markers });
            if let Some(seconds) = self.extra.as_mut().and_then(|extra| extra.seek.take()) {
                self.seek(context, seconds);
            }
            if let Some(since) = self.extra.as_ref().and_then(|extra| extra.since) {
                let seconds = to_seconds(context.now() - since) * f64::from(self.pitch.to);
                self.cursor.frame += (seconds * f64::from(rate)).round() as u64;
            }
        }
        Ok(())
    }

    /// Fades out its track over the coming tick.
    pub(super) fn detach(&mut self, link: &mut Link) {
        if let Some((track, aim)) = self.track.take() {
            link.aim(track, Aim { gains: Default::default(), ..aim });
            link.release(track);
        }
    }

    pub(super) fn close_stream(&mut self, cache: &mut Cache) {
        if let Feed::Stream(_, stream) = &mut self.feed
            && let Some(stream) = stream.take()
        {
            cache.close_stream(stream);
        }
    }

    /// Gives up its hold on the sound's memory.
    pub(super) fn let_go(&mut self, cache: &mut Cache) {
        self.close_stream(cache);
        self.feed = Feed::None;
    }

    pub fn status(&self) -> Status {
        if self.paused || self.frozen {
            Status::Paused
        } else if !self.started {
            Status::Pending
        } else if self.unheard.is_some() {
            Status::Virtual
        } else {
            Status::Playing
        }
    }

    /// Whether it plays from the disk or from what is resident.
    pub fn load_type(&self) -> Option<LoadType> {
        match self.feed {
            Feed::None => None,
            Feed::Sample(_) => Some(LoadType::Resident),
            Feed::Stream(kind, _) => Some(kind),
        }
    }

    pub fn duration(&self) -> Option<f64> {
        self.shape.map(|shape| shape.frames as f64 / f64::from(shape.rate))
    }

    /// Seconds into the sound.
    pub fn position(&self) -> f64 {
        let Some(Shape { timeline, rate, .. }) = self.shape else {
            return self.extra.as_ref().and_then(|extra| extra.seek).map_or(0.0, Seconds::get);
        };
        timeline.locate(self.cursor.frame).map_or(timeline.frames, |(frame, _)| frame) as f64 / f64::from(rate)
    }
}
