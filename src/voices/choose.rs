//! How loud each voice is this tick, and which of them get the mixer.

use super::voice::Feed;
use super::{BusState, Motion, Scene, TickContext, Voice, Voices};
use crate::base::{ActorId, Error, Frame, Reason, Step, TICK_FRAMES};
use crate::dsp::{Gains, OVERLOAD, pan};
use crate::mixer::Aim;

/// The range of pitch, with the Doppler shift. Patches and snapshots cannot take a voice outside it.
const LOWEST_PITCH: f64 = 0.05;
const HIGHEST_PITCH: f64 = 16.0;

/// A virtual loop must be this much louder than a playing voice to take its place, so that the two do not flicker.
const COMEBACK: f32 = 1.1;
/// A stream stays open for this many ticks after its voice was last heard.
const STREAM_GRACE: u32 = 50;

pub fn overload_warning(source: &str) -> Error {
    Error::new(format!("{source} is over 24 dB too loud, and is held at full scale; lower its gain"))
}

pub struct Contender {
    priority: f32,
    level: f32,
    serial: u64,
    index: usize,
}

impl Voices {
    pub fn choose(&mut self, context: &mut TickContext, scene: &Scene<impl Fn(ActorId) -> Option<Motion>>) {
        let now = context.now();
        let mut doomed = Vec::new();
        let (mut streams, mut loud, mut amplified) = (false, false, false);
        for voice in &mut self.live {
            if let Err(reason) = voice.weigh(context, scene, now) {
                doomed.push((voice.id, reason));
            }
            streams |= matches!(voice.feed, Feed::Stream(..));
            loud |= voice.loudness > 0.0;
            amplified |= voice.level > 1.0;
        }
        doomed.drain(..).for_each(|(id, reason)| self.end(context, id, reason));
        self.apply_hdr(context, loud);
        if amplified {
            self.live.iter_mut().for_each(|voice| voice.contain_overload(context, scene.buses));
        }
        if self.live.len() > scene.limit {
            self.cull(scene.limit, scene.buses, now);
        }
        if streams {
            doomed.extend(self.live.iter_mut().filter_map(|voice| Some((voice.id, voice.tend_stream(context).err()?))));
            doomed.into_iter().for_each(|(id, reason)| self.end(context, id, reason));
        }
    }

    /// Music first, then by priority, then by level. Of two equal voices the newer wins.
    fn cull(&mut self, limit: usize, buses: &[BusState], now: Frame) {
        let due = |voice: &Voice| voice.shape.is_some() && (voice.music || voice.is_due(now));
        let wanting =
            self.live.iter().enumerate().filter(|(_, voice)| voice.unheard.is_none() && !voice.frozen && due(voice));
        self.contenders.clear();
        self.contenders.extend(wanting.map(|(index, voice)| Contender {
            priority: if voice.music { f32::INFINITY } else { voice.priority },
            level: voice.level * buses[voice.bus.index()].volume
                / if voice.traced == Some(Reason::VoiceLimit) { COMEBACK } else { 1.0 },
            serial: voice.serial,
            index,
        }));
        if self.contenders.len() > limit {
            self.contenders.select_nth_unstable_by(limit, |a, b| {
                b.priority.total_cmp(&a.priority).then(b.level.total_cmp(&a.level)).then(b.serial.cmp(&a.serial))
            });
            for loser in self.contenders[limit..].iter().filter(|loser| loser.priority.is_finite()) {
                self.live[loser.index].unheard = Some(Reason::VoiceLimit);
            }
        }
    }
}

impl Voice {
    /// Works out its gains and step. An error is the reason that it must end.
    #[inline]
    fn weigh(
        &mut self,
        context: &mut TickContext,
        scene: &Scene<impl Fn(ActorId) -> Option<Motion>>,
        now: Frame,
    ) -> Result<(), Reason> {
        let bus = &scene.buses[self.bus.index()];
        self.frozen = self.paused || bus.held;
        // One that will never be heard only keeps time, at the pace that it had.
        if self.barred.is_some() {
            self.unheard = self.barred;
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
        if matches!(self.feed, Feed::None) {
            self.fetch(context)?;
        }
        let Some(shape) = &self.shape else { return Ok(()) };

        let (volume, mut pitch) = (self.volume.at(now + TICK_FRAMES), f64::from(self.pitch.at(now + TICK_FRAMES / 2)));
        let listener =
            scene.listener.as_ref().filter(|listener| self.only_for.is_none_or(|player| player == listener.player));
        let (mut gain, mut distance) = (volume, 0.0);
        let spread;
        (self.beyond, spread) = match (listener, &self.motion) {
            (None, _) => (true, Gains::default()),
            (Some(_), None) => (false, [1.0; _]),
            (Some(listener), Some(motion)) => {
                let heard = self.falloff.hear(motion, volume.into(), listener, scene.units_per_meter);
                (gain, distance, pitch) = (heard.gain, heard.distance, pitch * heard.doppler);
                (heard.beyond, pan(context.link.layout(), heard.right, heard.ahead))
            }
        };
        self.nearness = if volume > 0.0 { gain / volume } else { 1.0 };
        let trim = self.trim.as_ref().map_or((1.0, 1.0), |trim| trim.at(distance, scene.parameters));
        self.path.smooth();
        self.level = gain * trim.0 as f32 * bus.gain * self.path.now.gain;
        self.aim = Aim {
            gains: spread.map(|gain| gain * self.level),
            step: Step::new(shape.rate, (pitch * trim.1 * bus.pitch).clamp(LOWEST_PITCH, HIGHEST_PITCH)),
            cut: None,
            muffle: self.path.muffle,
            send: self.path.room.filter(|_| bus.reverberates),
        };
        self.unheard = if self.beyond || self.nearness == 0.0 || trim.0 == 0.0 {
            Some(Reason::OutOfRange)
        } else {
            matches!(self.feed, Feed::None).then_some(Reason::NotCached)
        };
        Ok(())
    }

    /// Holds a voice at full scale if its gains would take it past [`OVERLOAD`].
    fn contain_overload(&mut self, context: &mut TickContext, buses: &[BusState]) {
        let onward = buses[self.bus.index()].volume.clamp(1e-5, 1.0);
        // A stream that has yet to open is taken to reach full scale.
        let peak = self.peaks(context).map(|(_, loudest)| loudest);
        let heard_peak = peak.unwrap_or(1.0) * self.level * onward;
        if self.level > 1.0 && self.unheard.is_none() && heard_peak > OVERLOAD {
            self.aim.gains = self.aim.gains.map(|gain| gain / heard_peak);
            self.level /= heard_peak;
            if peak.is_some() && !std::mem::replace(&mut self.extra_mut().overloaded, true) {
                context.trace.warn(&overload_warning(&format!("'{}'", context.cache.sound_name(self.sound))));
            }
        }
    }

    /// Opens its stream when it is about to be heard, and closes it when it has not been for a while.
    fn tend_stream(&mut self, context: &mut TickContext) -> Result<(), Reason> {
        let (Feed::Stream(_, stream), Some(shape)) = (&mut self.feed, &self.shape) else { return Ok(()) };
        // A one-shot waits for its stream even out of range, so that its timing does not depend on the listener.
        let wanted = self.unheard.is_none() || !(self.running || self.looping);
        self.unheard_ticks = if wanted { 0 } else { self.unheard_ticks.saturating_add(1) };
        match *stream {
            None if wanted => {
                let pitch = self.pitch.to.into();
                match context.cache.open_stream(self.sound, shape.timeline, self.cursor.frame, pitch, self.music) {
                    // Music and loops keep asking.
                    Err(Reason::NoRoom) if self.looping || self.music => self.unheard = Some(Reason::NoRoom),
                    opened => *stream = opened?,
                }
            }
            Some(_) if !wanted && (self.barred.is_some() || self.unheard_ticks > STREAM_GRACE) => {
                self.close_stream(&mut context.cache)
            }
            Some(id) => context.cache.feed_stream(id, self.cursor.frame),
            None => {}
        }
        Ok(())
    }
}
