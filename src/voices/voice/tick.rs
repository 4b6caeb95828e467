//! A voice's work in one tick, in the order that it is done.

use super::playhead::SoundFormat;
use super::{Audibility, Voice};
use crate::base::{ActorId, Error, ErrorKind, Event, Frame, Reason, Step, TICK, TICK_FRAMES};
use crate::cache::Cache;
use crate::dsp::{Gains, OVERLOAD, pan};
use crate::mixer::{Start, TrackParams};
use crate::voices::{BusState, HapticCue, Motion, Scene, TickContext, VoiceNotice};

/// The range of pitch, with the Doppler shift. Patches and snapshots cannot take a voice outside it.
const LOWEST_PITCH: f64 = 0.05;
const HIGHEST_PITCH: f64 = 16.0;
/// A virtual loop must be this much louder than a playing voice to take its place, so that the two do not flicker.
const HYSTERESIS: f32 = 1.1;

pub fn overload_warning(source: &str) -> Error {
    Error::new(format!("{source} is over 24 dB too loud, and is held at full scale; lower its gain"))
}

impl Voice {
    /// An error is the reason that the voice must end.
    #[inline]
    pub fn update_gain_and_pitch(
        &mut self,
        context: &mut TickContext,
        scene: &Scene<impl Fn(ActorId) -> Option<Motion>>,
    ) -> Result<(), Reason> {
        let (now, bus) = (context.now(), &scene.buses[self.bus.index()]);
        self.transport.set_bus_paused(bus.held);
        // A voice that will never be heard only keeps time, at the pitch that it had.
        if self.audibility.is_permanent() {
            return Ok(());
        }
        if let Some(actor) = self.actor {
            match ((scene.motion_of)(actor), &mut self.motion) {
                (Some(motion), place) => *place = Some(motion),
                // A loop stops with its actor. A one-shot finishes where the actor last was.
                (None, _) if self.looping => return Err(Reason::Stopped),
                (None, place) => {
                    place.iter_mut().for_each(|motion| motion.velocity = glam::DVec3::ZERO);
                    self.actor = None;
                }
            }
        }
        if self.load_type().is_none() {
            let is_renewing = self.has_started() && self.playhead.format().is_none();
            self.playhead.fetch(context, self.sound, self.music, self.looping, self.pitch.to)?;
            self.seeks += u32::from(is_renewing && self.playhead.format().is_some());
        }
        let Some(format) = self.playhead.format() else { return Ok(()) };

        let (volume, mut pitch) = (self.volume.at(now + TICK_FRAMES), f64::from(self.pitch.at(now + TICK_FRAMES / 2)));
        let listener =
            scene.listener.as_ref().filter(|listener| self.only_for.is_none_or(|player| player == listener.player));
        let (mut gain, mut distance) = (volume, 0.0);
        let (in_range, spread) = match (listener, &self.motion) {
            (None, _) => (false, Gains::default()),
            (Some(_), None) => (true, [1.0; _]),
            (Some(listener), Some(motion)) => {
                let heard = self.falloff.hear(motion, volume.into(), listener, scene.units_per_meter);
                gain = heard.gain;
                distance = heard.distance;
                pitch *= heard.doppler;
                (!heard.beyond, pan(context.link.layout(), heard.right, heard.ahead))
            }
        };
        self.distance_gain = in_range.then_some(if volume > 0.0 { gain / volume } else { 1.0 });
        let (trim_gain, trim_pitch) = self.trim.as_ref().map_or((1.0, 1.0), |trim| trim.at(distance, scene.parameters));
        let (path_gain, low_pass) = self.path.advance();
        self.level = gain * trim_gain as f32 * bus.gain * path_gain;
        self.params = TrackParams {
            gains: spread.map(|gain| gain * self.level),
            step: Step::new(format.rate, (pitch * trim_pitch * bus.pitch).clamp(LOWEST_PITCH, HIGHEST_PITCH)),
            cut: None,
            low_pass,
            send: if bus.reverberates { self.path.room() } else { None },
        };
        self.audibility = if self.distance_gain.is_none_or(|gain| gain == 0.0) || trim_gain == 0.0 {
            Audibility::Virtual(Reason::OutOfRange)
        } else if self.load_type().is_none() {
            Audibility::Virtual(Reason::NotCached)
        } else {
            Audibility::Audible
        };
        Ok(())
    }

    /// Keeps it out of the mix for this tick.
    pub fn virtualize(&mut self, reason: Reason) {
        if !self.audibility.is_permanent() {
            self.audibility = Audibility::Virtual(reason);
        }
    }

    pub fn has_loudness(&self) -> bool {
        self.loudness > 0.0
    }

    pub fn is_streamed(&self) -> bool {
        self.playhead.is_streamed()
    }

    /// Its loudness at the listener, as a linear gain. None if it is virtual or takes no part in HDR.
    pub fn hdr_loudness(&self) -> Option<f32> {
        (self.has_loudness() && self.audibility == Audibility::Audible).then_some(self.loudness * self.level)
    }

    /// Where its sound's envelope and its fades stand at the end of the tick from `now`, each from 0 to 1.
    pub fn envelope_and_fade(&mut self, cache: &mut Cache, now: Frame) -> (f32, f32) {
        let fade =
            if self.has_started() { self.fades.gain(now + TICK_FRAMES) } else { f32::from(!self.fades.has_fade_in()) };
        (self.playhead.relative_level(cache).unwrap_or(0.0), fade)
    }

    pub fn set_level(&mut self, level: f32) {
        self.params.gains = self.params.gains.map(|gain| gain * (level / self.level));
        self.level = level;
    }

    /// Holds a voice at full scale if its gains would take it past [`OVERLOAD`].
    pub fn contain_overload(&mut self, context: &mut TickContext, buses: &[BusState]) {
        let onward = buses[self.bus.index()].volume.clamp(1e-5, 1.0);
        // A stream that has yet to open is taken to reach full scale.
        let peak = self.playhead.peaks(&mut context.cache).map(|(_, highest)| highest);
        let heard_peak = peak.unwrap_or(1.0) * self.level * onward;
        if self.level > 1.0 && self.audibility == Audibility::Audible && heard_peak > OVERLOAD {
            self.params.gains = self.params.gains.map(|gain| gain / heard_peak);
            self.level /= heard_peak;
            if peak.is_some() && !std::mem::replace(&mut self.warned_of_overload, true) {
                context.trace.warn(&overload_warning(&format!("'{}'", context.cache.sound_name(self.sound))));
            }
        }
    }

    /// The priority and the level with which it competes at the voice limit. None if it needs no track in this tick.
    #[inline]
    pub fn rank(&self, buses: &[BusState], now: Frame) -> Option<(f32, f32)> {
        let is_due = self.playhead.format().is_some() && (self.music || self.is_due(now));
        (self.audibility == Audibility::Audible && !self.is_frozen() && is_due).then(|| {
            let handicap = if self.traced_reason == Some(Reason::VoiceLimit) { HYSTERESIS } else { 1.0 };
            let priority = if self.music { f32::INFINITY } else { self.priority };
            (priority, self.level * buses[self.bus.index()].volume / handicap)
        })
    }

    /// Opens its stream when it is about to be heard, and closes it when it has not been for a while.
    pub fn update_stream(&mut self, cache: &mut Cache) -> Result<(), Reason> {
        // A one-shot waits for its stream even out of range, so that its timing does not depend on the listener.
        if self.audibility != Audibility::Audible && (self.transport.is_running() || self.looping) {
            self.playhead.idle_stream(cache, self.audibility.is_permanent());
            return Ok(());
        }
        match self.playhead.want_stream(cache, self.sound, self.pitch.to, self.music) {
            // Music and loops keep asking.
            Err(Reason::NoRoom) if self.looping || self.music => self.virtualize(Reason::NoRoom),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Tells the mixer about this tick, and moves on. Returns why and when the voice ends, if that is inside the tick.
    #[inline]
    pub fn drive(&mut self, context: &mut TickContext, notices: &mut Vec<VoiceNotice>) -> Option<(Reason, Frame)> {
        let now = context.now();
        if self.is_frozen() {
            self.track.detach(&mut context.link);
            self.volume.pause_for_tick(now);
            self.pitch.pause_for_tick(now);
            self.fades.pause_for_tick(now);
            self.transport.pause_for_tick();
            return None;
        }
        let stopped = self.fades.end_in_tick(now);
        let ready =
            (self.transport.is_running() && self.audibility.is_permanent()) || self.is_ready(&mut context.cache);
        if !ready && self.playhead.has_failed(&mut context.cache) {
            self.track.detach(&mut context.link);
            return Some((Reason::Failed, now));
        }
        let (mut offset, is_first_tick) = (0, !self.has_started());
        if !self.transport.is_running() {
            if !self.is_due(now) {
                return stopped;
            } else if !ready {
                return stopped.or(self.transport.has_missed_deadline(now).then_some((Reason::TooLate, now)));
            }
            offset = self.transport.start_at().saturating_sub(now) as usize;
            self.transport.run();
            if is_first_tick {
                self.start(context, now + offset as Frame, notices);
            }
        }

        if let Audibility::Virtual(reason) = self.audibility
            && reason != Reason::OutOfRange
            && !self.looping
            && !self.music
        {
            self.audibility = Audibility::PermanentlyVirtual(reason);
        }
        match self.audibility {
            Audibility::Audible if ready => self.update_track(context, offset, is_first_tick),
            Audibility::Audible => self.underrun(context),
            _ => self.track.detach(&mut context.link),
        }
        if self.virtual_reason() != self.traced_reason {
            self.traced_reason = self.virtual_reason();
            let (voice, sound) = (self.serial, context.cache.sound_name(self.sound));
            if let Some(reason) = self.traced_reason {
                context.trace.record(|| Event::VoiceVirtual { voice, sound, reason });
            }
        }

        let passed = |marker: &str| notices.push(VoiceNotice::Marker(self.group.unwrap_or(self.id), marker.into()));
        let left = self.playhead.advance(&context.cache, self.sound, self.params.step, TICK - offset, passed);
        let finished = left.map(|left| (Reason::Finished, now + (offset + left) as Frame));
        finished.filter(|finish| stopped.is_none_or(|stop| finish.1 <= stop.1)).or(stopped)
    }

    /// Gives up its track with no fade, because it ends inside the tick just driven.
    pub fn release_track(&mut self, context: &mut TickContext) {
        self.track.release(&mut context.link);
    }

    /// Starts its fade in, and its shakes and rumbles. Those are felt even if the sound is culled, but not out of range.
    fn start(&mut self, context: &mut TickContext, frame: Frame, notices: &mut Vec<VoiceNotice>) {
        self.fades.start(frame);
        let Some(gain) = self.distance_gain else {
            if !self.looping && !self.music {
                self.audibility = Audibility::PermanentlyVirtual(Reason::OutOfRange);
            }
            return;
        };
        for cue in self.trim.iter_mut().flat_map(|trim| std::mem::take(&mut trim.haptic_cues)) {
            context.trace.record(|| match cue {
                HapticCue::Shake(_) => Event::Shake { voice: self.serial, frame },
                HapticCue::Rumble(_) => Event::Rumble { voice: self.serial, frame },
            });
            notices.push(VoiceNotice::Haptic(self.group.unwrap_or(self.id), cue, gain.into(), frame));
        }
    }

    /// Its stream is behind. It keeps time, and is heard again when the disk catches up.
    fn underrun(&mut self, context: &mut TickContext) {
        if self.track.is_attached() {
            let sound = context.cache.sound_name(self.sound);
            context.trace.record(|| Event::Underrun { voice: self.serial, sound });
            let message = format!("'{sound}' has gaps: the disk cannot keep up with the streams");
            context.trace.warn(&Error::of(ErrorKind::Underrun, message));
        }
        self.virtualize(self.traced_reason.unwrap_or(Reason::TooLate));
        self.track.detach(&mut context.link);
    }

    /// Sends this tick's parameters to its track, or starts a track `offset` frames into the tick.
    #[inline]
    fn update_track(&mut self, context: &mut TickContext, offset: usize, is_first_tick: bool) {
        let now = context.now();
        let scaled = |gain: f32| self.params.gains.map(|part| part * gain);
        let params = TrackParams {
            gains: scaled(self.fades.gain(now + TICK_FRAMES)),
            cut: self.fades.cut_in_tick(now),
            ..self.params
        };
        let source = self.playhead.take_source(&mut context.cache, !self.track.is_attached());
        if self.track.is_attached() {
            return self.track.update(&mut context.link, params, source);
        }

        // From its very start a sound has its full gain at once. From anywhere else it fades in, or it would click.
        let frame = now + offset as Frame;
        let rising = self.volume.at(frame) / self.volume.at(now + TICK_FRAMES).max(f32::MIN_POSITIVE);
        let from = if is_first_tick && self.playhead.is_at_start() {
            scaled(self.fades.gain(frame) * rising.min(1e6))
        } else {
            Gains::default()
        };
        let Some(&SoundFormat { timeline, channels, .. }) = self.playhead.format() else { return };
        let (source, cursor, point) = (source.unwrap_or_default(), self.playhead.cursor(), self.motion.is_some());
        let start = Start { source, timeline, cursor, offset, from, params, bus: self.bus, channels, point };
        self.track.attach(&mut context.link, start);
        let sound = context.cache.sound_name(self.sound);
        context.trace.record(|| Event::VoiceStart { voice: self.serial, sound, frame });
    }
}
