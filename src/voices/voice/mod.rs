//! One voice, and what the engine can ask of it. `tick` holds its work in each tick.

mod audibility;
mod fades;
mod playhead;
mod ramp;
mod tick;
mod track;
mod transport;

pub use fades::Stop;
pub use tick::overload_warning;

use super::occlusion::Path;
use super::{Control, Falloff, Launch, Motion, Occlusion, PlayOptions, TickContext, Trim, VoiceChange};
use crate::base::{ActorId, Frame, Gain, Number, Pitch, Reason, Seconds, Status, Vector, VoiceId};
use crate::base::{decibels, gain_of, to_seconds};
use crate::cache::{Cache, LoadType, SoundId};
use crate::lifecycle::Owner;
use crate::mixer::{BusId, TrackParams};
use audibility::Audibility;
use fades::Fades;
use playhead::Playhead;
use ramp::Ramp;
use track::TrackHandle;
use transport::Transport;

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
    /// The play of a patch that it is part of, if there are several parts.
    pub group: Option<VoiceId>,
    pub path: Path,
    /// Its gain in this tick, before its fades and its panning.
    pub level: f32,

    falloff: Falloff,
    priority: f32,
    /// As a linear gain, or 0 if it takes no part in HDR.
    loudness: f32,
    trim: Option<Box<Trim>>,
    volume: Ramp,
    pitch: Ramp,

    transport: Transport,
    playhead: Playhead,
    fades: Fades,
    track: TrackHandle,
    audibility: Audibility,
    /// Why it was virtual when it was last driven, as the trace has it.
    traced_reason: Option<Reason>,
    /// For this tick. The gains leave out its fades.
    params: TrackParams,
    /// The share of its volume that distance leaves. None outside its radius, or with no listener.
    distance_gain: Option<f32>,
    warned_of_overload: bool,
}

impl Voice {
    pub(super) fn new(id: VoiceId, serial: u64, launch: Launch, options: &PlayOptions, now: Frame) -> Self {
        let Launch { owner, sound, bus, actor, motion, only_for, music, .. } = launch;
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
            path: Path::default(),
            level: 0.0,
            falloff: Falloff::new(options),
            priority: options.priority.map_or(0.0, Number::get) as f32,
            loudness: options.loudness.map_or(0.0, |db| gain_of(db.get() as f32)),
            volume: Ramp::steady(options.volume.map_or(1.0, |volume| volume.get() as f32)),
            pitch: Ramp::steady(options.pitch.map_or(1.0, |pitch| pitch.get() as f32)),
            transport: Transport::new(now + options.delay.map_or(0, Seconds::frames), launch.deadline, launch.held),
            playhead: Playhead::new(&launch, options.start),
            trim: launch.trim,
            fades: Fades::new(options.fade_in.map_or(0, Seconds::frames)),
            track: TrackHandle::default(),
            audibility: Audibility::Audible,
            traced_reason: None,
            params: TrackParams::default(),
            distance_gain: Some(0.0),
            warned_of_overload: false,
        }
    }

    /// Asks for its sound for the first time. An error is the reason that the voice must end.
    pub(super) fn load(&mut self, context: &mut TickContext) -> Result<(), Reason> {
        self.playhead.fetch(context, self.sound, self.music, self.looping, self.pitch.to)?;
        if self.playhead.format().is_none() {
            self.playhead.blame(context.trace.culprit());
        }
        Ok(())
    }

    /// Gives up its track and its hold on the sound's memory.
    pub(super) fn drop_sound(&mut self, context: &mut TickContext) {
        self.track.detach(&mut context.link);
        self.playhead.drop_samples(&mut context.cache);
    }

    /// Returns false if there is nothing to fade or wait for, so that the voice must end at once.
    pub(super) fn schedule_stop(&mut self, stop: Stop, now: Frame) -> bool {
        let at_once = self.is_frozen() || (stop.at <= now && (stop.fade == 0 || !self.has_started()));
        if !at_once {
            self.fades.stop(stop, now);
        }
        !at_once
    }

    pub fn status(&self) -> Status {
        match self.audibility {
            _ if self.is_frozen() => Status::Paused,
            _ if !self.has_started() => Status::Pending,
            Audibility::Audible => Status::Playing,
            _ => Status::Virtual,
        }
    }

    pub(super) fn virtual_reason(&self) -> Option<Reason> {
        self.audibility.reason()
    }

    pub(super) fn was_heard(&self) -> bool {
        self.track.was_ever_attached()
    }

    /// It started out of the listener's range, or is meant for another player.
    pub fn is_out_of_range(&self) -> bool {
        self.virtual_reason() == Some(Reason::OutOfRange)
    }

    /// Whether it plays from the disk or from what is resident.
    pub fn load_type(&self) -> Option<LoadType> {
        self.playhead.load_type()
    }

    pub fn duration(&self) -> Option<f64> {
        self.playhead.duration()
    }

    /// Seconds into the sound.
    pub fn position(&self) -> f64 {
        self.playhead.position()
    }

    pub fn has_started(&self) -> bool {
        self.transport.has_started()
    }

    pub fn is_stopping(&self) -> bool {
        self.fades.is_stopping()
    }

    /// Whether it is paused, by itself or with its bus.
    pub fn is_frozen(&self) -> bool {
        self.transport.is_paused()
    }

    /// Whether it has started, or will in the tick from `now` if its sound is there.
    pub fn is_due(&self, now: Frame) -> bool {
        self.transport.is_due(now)
    }

    /// Whether it could start on any frame from now. A virtual loop needs no stream for that.
    #[inline]
    pub fn is_ready(&self, cache: &mut Cache) -> bool {
        self.playhead.is_ready(cache, self.params.step).unwrap_or(self.looping && self.virtual_reason().is_some())
    }

    /// The peak level that it is being mixed at, before its buses.
    pub fn sounding_level(&self, context: &mut TickContext) -> f32 {
        if !self.track.is_attached() {
            return 0.0;
        }
        self.playhead.peaks(&mut context.cache).map_or(0.0, |(now, _)| now * self.level)
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.transport.set_paused(paused);
    }

    /// `own` maps a parameter's number to the voice's new value for it, or to None to keep the old.
    pub fn set_params(&mut self, own: impl Fn(usize) -> Option<f64>) {
        for blend in self.trim.iter_mut().flat_map(|trim| &mut trim.blends) {
            if let Control::Parameter(number, value) = &mut blend.control {
                *value = own(*number).or(*value);
            }
        }
    }

    /// Whether a blend of its patch follows the parameter of that number.
    pub fn blends_on(&self, parameter: usize) -> bool {
        let mut blends = self.trim.iter().flat_map(|trim| &trim.blends);
        blends.any(|blend| matches!(blend.control, Control::Parameter(number, _) if number == parameter))
    }

    /// Takes the volume, pitch, position, reach, priority and loudness of `options`.
    pub fn retune(&mut self, options: &PlayOptions) {
        self.change(&options.as_change(), 0);
        self.falloff = Falloff::new(options);
        self.priority = options.priority.map_or(0.0, Number::get) as f32;
        self.loudness = options.loudness.map_or(0.0, |db| gain_of(db.get() as f32));
    }

    pub fn change(&mut self, change: &VoiceChange, now: Frame) {
        let fade = change.fade.map_or(0, Seconds::frames);
        for (ramp, to) in
            [(&mut self.volume, change.volume.map(Gain::get)), (&mut self.pitch, change.pitch.map(Pitch::get))]
        {
            if let Some(to) = to {
                ramp.head_for(to as f32, now, fade);
            }
        }
        if let Some(motion) = self.motion.as_mut().filter(|_| self.actor.is_none()) {
            motion.position = change.position.map_or(motion.position, |position| position.0);
            motion.velocity = change.velocity.map_or(motion.velocity, |velocity| velocity.0);
        }
    }

    /// The old position fades out as the new one fades in. A stream stands still until the new one is decoded.
    pub fn seek(&mut self, context: &mut TickContext, seconds: Seconds) {
        self.playhead.seek(&mut context.cache, seconds);
        if self.playhead.format().is_some() {
            self.track.detach(&mut context.link);
            self.seeks += u32::from(self.has_started());
            self.transport.seek();
        }
    }

    /// Moves to the new version of its file, at the same position. A resident one-shot that has started finishes as it was.
    pub(super) fn renew(&mut self, context: &mut TickContext) {
        let is_resident = self.load_type().is_some() && !self.playhead.is_streamed();
        // A voice that will never be heard fetches nothing, and only keeps time.
        let needs_file = !self.audibility.is_permanent() && (self.looping || !self.has_started() || !is_resident);
        if self.playhead.format().is_some() && needs_file {
            let position = Seconds::nearest(self.position());
            self.seek(context, position);
            self.playhead.reset(position);
        }
    }

    /// Lets a held voice start at `frame`, with an equal-power fade in of `fade` frames if that is not 0.
    pub fn release(&mut self, frame: Frame, fade: Frame) {
        self.transport.release(frame);
        if fade > 0 {
            self.fades.equal_power_in(fade);
        }
    }

    /// The first frame, from `now` on, at which it is a whole number of `beats` seconds into its section, or at the
    /// section's end. With no `beats`, only the end counts.
    pub fn next_boundary(&self, now: Frame, beats: Option<f64>) -> Frame {
        now.max(self.transport.start_at()) + self.playhead.frames_to_boundary(beats, self.pitch.to).unwrap_or(0)
    }

    /// Options that would play it again from where it is.
    pub fn options(&self, now: Frame) -> PlayOptions {
        let shaped = self.falloff.shaped.as_deref().cloned().unwrap_or_default();
        let facing = self.motion.map(|motion| Vector(motion.forward));
        let waiting = self.transport.start_at().saturating_sub(now);
        PlayOptions {
            volume: Some(Gain::nearest(self.volume.to.into())),
            pitch: Some(Pitch::nearest(self.pitch.to.into())),
            radius: self.falloff.radius,
            looping: Some(self.looping),
            delay: (waiting > 0).then(|| Seconds::nearest(to_seconds(waiting))),
            position: self.motion.filter(|_| self.actor.is_none()).map(|motion| Vector(motion.position)),
            priority: Some(Number::nearest(self.priority.into())),
            loudness: (self.loudness > 0.0).then(|| Number::nearest(decibels(self.loudness).clamp(0.0, 250.0).into())),
            start: Some(Seconds::nearest(self.position())),
            rolloff: shaped.0,
            min_distance: self.falloff.min_distance,
            cone: shaped.1.map(|cone| super::Cone { direction: cone.direction.or(facing), ..cone }),
            ..PlayOptions::default()
        }
    }

    /// Its volume, pitch and place as they will be at `frame`, with its fades and its patch worked in.
    pub fn state_at(&self, frame: Frame, ears: glam::DVec3, parameters: &[f64]) -> VoiceChange {
        let distance = self.motion.map_or(0.0, |motion| motion.position.distance(ears));
        let (gain, pitch) = self.trim.as_ref().map_or((1.0, 1.0), |trim| trim.at(distance, parameters));
        VoiceChange {
            volume: Some(Gain::nearest(f64::from(self.volume.at(frame) * self.fades.gain(frame)) * gain)),
            pitch: Some(Pitch::nearest(f64::from(self.pitch.at(frame)) * pitch)),
            fade: None,
            params: None,
            position: self.motion.map(|motion| Vector(motion.position)),
            velocity: self.motion.map(|motion| Vector(motion.velocity)),
        }
    }

    /// Whether a listener at `position` is inside its radius.
    pub fn reaches(&self, position: glam::DVec3, units_per_meter: f64) -> bool {
        let reach = self.falloff.reach(self.volume.to.into(), units_per_meter);
        self.motion.is_none_or(|motion| motion.position.distance(position) < reach)
    }

    /// Whether it is a 3D voice that may yet be heard.
    pub fn needs_path(&self) -> bool {
        self.motion.is_some() && !self.audibility.is_permanent() && !self.is_frozen()
    }

    /// A voice that is not sounding takes the new occlusion at once.
    pub fn set_path(&mut self, goal: Occlusion, room: Option<u8>, traced_at: Option<Frame>) {
        self.path.set(goal, room, traced_at, self.track.is_attached());
    }
}
