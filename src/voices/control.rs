//! Changing a voice that is under way.

use super::voice::{Feed, Shape};
use super::{Control, Params, PlayOptions, TickContext, Voice, Voices};
use crate::base::{Cursor, Frame, Gain, Number, Pitch, Reason, Seconds, Step, TICK, Vector, VoiceId};
use crate::base::{decibels, options, to_seconds};
use crate::cache::Cache;

options! {
    /// What to change in a voice.
    VoiceChange {
        /// Linear; 1 is normal.
        volume: Gain,
        /// From 0.1 to 8.
        pitch: Pitch,
        /// Seconds to take over the change of volume and pitch.
        fade: Seconds,
        /// Moves a 3D sound that has no actor.
        position: Vector,
        /// The velocity of such a sound, for its Doppler shift.
        velocity: Vector,
        /// For a patch: new values of its own for parameters that it blends on.
        params: Params,
    }
}

impl PlayOptions {
    /// Takes what `change` gives.
    pub(crate) fn apply(&mut self, change: &VoiceChange) {
        self.volume = change.volume.or(self.volume);
        self.pitch = change.pitch.or(self.pitch);
        self.position = self.position.map(|position| change.position.unwrap_or(position));
        if let Some(params) = &change.params {
            self.params.get_or_insert_default().extend(params.clone());
        }
    }

    /// The change that gives a voice these options' volume, pitch, position and parameters.
    pub(crate) fn as_change(&self) -> VoiceChange {
        let (volume, pitch) = (self.volume.or(Some(Gain::ONE)), self.pitch.or(Some(Pitch::ONE)));
        VoiceChange { volume, pitch, position: self.position, params: self.params.clone(), ..Default::default() }
    }
}

/// When and how a voice stops.
#[derive(Clone, Copy)]
pub struct Stop {
    pub reason: Reason,
    /// The frame at which its fade begins.
    pub at: Frame,
    pub fade: Frame,
    /// With no fade: it runs into another sound at `at`, so it is not even smoothed.
    pub joined: bool,
    pub equal_power: bool,
}

impl Stop {
    pub fn new(reason: Reason, at: Frame, fade: Frame) -> Self {
        Self { reason, at, fade, joined: false, equal_power: false }
    }

    pub(super) fn end(&self) -> Frame {
        self.at + self.fade
    }
}

impl Voices {
    /// Of two stops, the one that is over sooner counts.
    pub fn stop(&mut self, context: &mut TickContext, id: VoiceId, stop: Stop) {
        self.members(id).for_each(|id| self.stop_one(context, id, stop));
    }

    fn stop_one(&mut self, context: &mut TickContext, id: VoiceId, stop: Stop) {
        let Some(voice) = self.get_mut(id) else { return };
        if voice.frozen || voice.paused || (stop.at <= context.now() && (stop.fade == 0 || !voice.started)) {
            self.end(context, id, stop.reason);
        } else if voice.stop.is_none_or(|earlier| stop.end() < earlier.end()) {
            if voice.stop.is_some() {
                voice.envelope = super::ramp::Ramp::steady(voice.fade(context.now()));
            }
            voice.stop = Some(stop);
        }
    }

    /// Makes every voice let go of its sound, as the cache is about to.
    pub fn let_go(&mut self, context: &mut TickContext) {
        for voice in &mut self.live {
            voice.detach(&mut context.link);
            voice.let_go(&mut context.cache);
        }
    }
}

impl Voice {
    /// The gain of its fades at `frame`.
    #[inline]
    pub(super) fn fade(&self, frame: Frame) -> f32 {
        let curve =
            |share: f32, equal_power| if equal_power { (share * std::f32::consts::FRAC_PI_2).sin() } else { share };
        let out = self.stop.filter(|stop| stop.fade > 0).map_or(1.0, |stop| {
            curve((stop.end().saturating_sub(frame) as f32 / stop.fade as f32).min(1.0), stop.equal_power)
        });
        out * curve(self.envelope.at(frame), self.equal_power && frame < self.envelope.end)
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.is_some()
    }

    pub fn set_paused(&mut self, paused: bool) {
        (self.paused, self.frozen) = (paused, paused);
    }

    /// `own` gives its new value for a parameter, by number, if it has one.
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

    pub fn is_frozen(&self) -> bool {
        self.frozen
    }

    /// Whether it has started, or will in the tick from `now` if its sound is there.
    pub fn is_due(&self, now: Frame) -> bool {
        !self.held && self.start_at < now + TICK as Frame
    }

    /// Takes the volume, pitch, position, reach, priority and loudness of `options`.
    pub fn retune(&mut self, options: &PlayOptions) {
        self.change(&options.as_change(), 0);
        self.falloff = super::Falloff::new(options);
        self.priority = options.priority.map_or(0.0, Number::get) as f32;
        self.loudness = options.loudness.map_or(0.0, |db| crate::base::gain_of(db.get() as f32));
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

    /// The old place fades out as the new one fades in. A stream stands still until the new place is decoded.
    pub fn seek(&mut self, context: &mut TickContext, seconds: Seconds) {
        let Some(shape) = self.shape else { return self.extra_mut().seek = Some(seconds) };
        self.cursor = Cursor { frame: (seconds.get() * f64::from(shape.rate)).round() as u64, fraction: 0 };
        self.detach(&mut context.link);
        self.close_stream(&mut context.cache);
        self.seeks += u32::from(self.started);
        self.running = false;
    }

    /// Its file has changed. A loop or a stream goes on in the new one from where it is, and the rest finish as they were.
    pub fn renew(&mut self, context: &mut TickContext) {
        if self.shape.is_some() && (self.looping || !self.started || !matches!(self.feed, Feed::Sample(_))) {
            let position = Seconds::nearest(self.position());
            self.seek(context, position);
            let extra = self.extra_mut();
            (extra.seek, extra.since) = (Some(position), None);
            (self.shape, self.feed) = (None, Feed::None);
        }
    }

    /// Lets a held voice start at `frame`, with an equal-power fade in of `fade` frames if that is not 0.
    pub fn release(&mut self, frame: Frame, fade: Frame) {
        (self.held, self.start_at) = (false, self.start_at.max(frame));
        if fade > 0 {
            (self.fade_in, self.equal_power) = (fade, true);
        }
    }

    pub fn has_started(&self) -> bool {
        self.started
    }

    /// Whether it could start on any frame from now.
    pub fn is_ready(&self, cache: &mut Cache) -> bool {
        match self.feed {
            Feed::None => self.shape.is_some(),
            Feed::Sample(_) => true,
            Feed::Stream(_, None) => self.looping && self.unheard.is_some(),
            Feed::Stream(_, Some(id)) => {
                // The second tick leaves the mixer something to fade out with if the disk falls behind.
                let needed = self.cursor.after(self.aim.step, 2 * TICK).frame + 1;
                cache.stream(id).is_some_and(|(stream, _)| stream.covers(self.cursor.frame, needed))
            }
        }
    }

    /// The first frame, from `now` on, at which it is a whole number of `beats` seconds into its section, or at the
    /// section's end. With no `beats`, only the end counts.
    pub fn next_boundary(&self, now: Frame, beats: Option<f64>) -> Frame {
        let from = now.max(self.start_at);
        let Some(Shape { timeline, rate, frames, .. }) = self.shape else { return from };
        let Some((frame, left)) = timeline.locate(self.cursor.frame) else { return from };
        let region = self.extra.as_ref().and_then(|extra| extra.region);
        let origin = region.map_or(0.0, |(start, _)| (start.get() * f64::from(rate)).round());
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
        let step = Step::new(rate, self.pitch.to.into());
        let target = (u128::from(ahead) << 32).saturating_sub(self.cursor.fraction.into());
        from + target.div_ceil(step.bits().into()) as Frame
    }

    /// Options that would play it again from where it is.
    pub fn options(&self, now: Frame) -> PlayOptions {
        let shaped = self.falloff.shaped.as_deref().cloned().unwrap_or_default();
        let facing = self.motion.map(|motion| Vector(motion.forward));
        let waiting = self.start_at.saturating_sub(now);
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
            volume: Some(Gain::nearest(f64::from(self.volume.at(frame) * self.fade(frame)) * gain)),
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

    /// It started out of the listener's range, or is meant for another player.
    pub fn is_out_of_range(&self) -> bool {
        self.unheard == Some(Reason::OutOfRange)
    }
}
