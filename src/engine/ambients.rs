//! Giving voices to the ambients that a listener is near, and taking them away again.

use super::Engine;
use crate::base::{ActorId, Frame, Gain, Pitch, RATE, Reason, Result, Seconds, required, to_seconds};
use crate::voices::{Falloff, Launch, PlayOptions};
use crate::world::{Ambient, AmbientChoice, AmbientOptions};
use glam::DVec3;

/// An ambient keeps its voice a little beyond its reach, so that a listener on the edge does not restart it.
const LINGER: f64 = 1.05;
/// An ambient that the cache refused asks again after this long.
const RETRY: Frame = RATE as Frame / 2;

impl Engine {
    /// Checks an ambient. A missing sound is reported now, however far away it is.
    pub(super) fn new_ambient(&mut self, choice: &AmbientChoice) -> Result<Option<Ambient>> {
        let Some(options) = choice.0.clone() else { return Ok(None) };
        let play = PlayOptions { bus: options.bus.clone(), ..options.play_options() };
        let Launch { sound, bus, .. } = self.prepare(required(options.sound.as_ref(), "ambient.sound")?, &play)?;
        // A patch may yet be defined: later in this body, or by the bodies that a load is about to run.
        let may_be_patch = self.patches.has_rules_for(sound)
            || self.declared.restoring
            || self.io.cache.sound_name(sound).contains(':');
        let missing = (!may_be_patch)
            .then(|| self.io.cache.missing(sound))
            .flatten()
            .map(|error| self.io.trace.error_here(error));
        let (reach, voice) = (self.reach(&options), missing.map(|()| (Default::default(), Frame::MAX)));
        Ok(Some(Ambient { options, sound, bus, since: (self.world_time, 0.0), reach, voice, anchor: DVec3::ZERO }))
    }

    fn reach(&self, options: &AmbientOptions) -> f64 {
        Falloff::new(&options.play_options())
            .reach(options.volume.map_or(1.0, Gain::get), self.settings.units_per_meter)
    }

    /// With no `change`, it only follows the actor's new position. With the same sound, the loop goes on in place.
    pub(super) fn set_ambient(&mut self, id: ActorId, change: Option<Option<Ambient>>) {
        let Some(actor) = self.actors.get_mut(id) else { return };
        let (anchor, Some(new)) = (actor.motion.position, change) else {
            return self.ambients.moved(id, actor.motion.position);
        };
        actor.has_ambient = new.is_some();
        let (mut new, seconds) = (new.map(|new| Ambient { anchor, ..new }), self.ambient_seconds(id));
        if let Some(old) = self.ambients.remove(id) {
            let mut voice = old.voice;
            if let Some(new) = new.as_mut().filter(|new| (new.sound, new.bus) == (old.sound, old.bus)) {
                (new.voice, new.since.1) = (voice.take(), seconds);
                let options = new.options.play_options();
                let voice = new.voice.filter(|_| new.options != old.options).unwrap_or_default().0;
                self.voices.each(voice, |voice| voice.retune(&options));
            }
            if let Some((voice, _)) = voice {
                self.voices.end(&mut self.io, voice, Reason::Stopped);
            }
        }
        if let Some(new) = new {
            self.ambients.insert(id, new);
        }
    }

    /// How far an ambient would have played by now, loops included.
    pub(super) fn ambient_seconds(&self, id: ActorId) -> f64 {
        self.ambients.get(id).map_or(0.0, |Ambient { since: (frame, seconds), options, .. }| {
            seconds + to_seconds(self.world_time - frame) * options.pitch.map_or(1.0, Pitch::get)
        })
    }

    /// Has one actor's ambient go on from where another's is, if they are the same sound.
    pub(super) fn continue_ambient(&mut self, from: ActorId, to: ActorId) {
        let (sound, since) =
            (self.ambients.get(from).map(|old| old.sound), (self.world_time, self.ambient_seconds(from)));
        if let Some(new) = self.ambients.get_mut(to).filter(|new| Some(new.sound) == sound) {
            new.since = since;
        }
    }

    /// Lets the ambients that gave up on a missing or bad file ask again.
    pub(super) fn retry_ambients(&mut self) {
        for id in self.ambients.ids() {
            self.ambients
                .get_mut(id)
                .and_then(|ambient| ambient.voice.take_if(|(_, retry_at)| *retry_at == Frame::MAX));
        }
    }

    /// Works out each reach again, after the size of a metre has changed.
    pub(super) fn measure_ambients(&mut self) {
        for id in self.ambients.ids() {
            let Some(ambient) = self.ambients.remove(id) else { continue };
            self.ambients.insert(id, Ambient { reach: self.reach(&ambient.options), ..ambient });
        }
    }

    pub(super) fn tend_ambients(&mut self) {
        if self.ambients.is_empty() {
            return;
        }
        let players = self.heard.player.into_iter().chain(self.relays.players());
        let ears: Vec<_> = players.filter_map(|id| Some(self.actors.listener(id)?.motion.position)).collect();
        let now = self.io.trace.now;

        let mut voiced = std::mem::take(&mut self.ambients.voiced);
        voiced.retain(|&id| {
            let (Some(ambient), Some(actor)) = (self.ambients.get_mut(id), self.actors.get(id)) else { return false };
            let Some((voice, retry_at)) = &mut ambient.voice else { return false };
            if matches!(self.voices.reason(*voice), Some(Reason::NotFound | Reason::Failed)) {
                *retry_at = Frame::MAX;
                return false;
            }
            let near = ears.iter().any(|ear| ear.distance(actor.motion.position) < ambient.reach * LINGER);
            if !near || (now >= *retry_at && self.voices.get(*voice).is_none()) {
                self.voices.end(&mut self.io, *voice, Reason::OutOfRange);
                ambient.voice = None;
            }
            ambient.voice.is_some()
        });

        let unvoiced = |&(id, ear): &(ActorId, DVec3)| {
            let within = |ambient: &Ambient| self.position(id).is_some_and(|at| at.0.distance(ear) < ambient.reach);
            self.ambients.get(id).is_some_and(|ambient| ambient.voice.is_none() && within(ambient))
        };
        let near = ears.iter().flat_map(|&ear| self.ambients.near(ear).map(move |id| (id, ear)));
        let mut arrived: Vec<_> = near.filter(unvoiced).map(|(id, _)| id).collect();
        arrived.sort_unstable();
        arrived.dedup();
        for id in arrived {
            let start = Some(Seconds::nearest(self.ambient_seconds(id)));
            let (Some(ambient), Some(actor)) = (self.ambients.get_mut(id), self.actors.get(id)) else { continue };
            let (motion, since) = (Some(actor.motion), Some(now));
            let launch =
                Launch { actor: Some(id), motion, since, ..Launch::new(actor.owner, ambient.sound, ambient.bus) };
            let options = PlayOptions { start, ..ambient.options.play_options() };
            let voice = self.start(launch.clone(), &options, None);
            self.offer(voice, launch, &options);
            if let Some(ambient) = self.ambients.get_mut(id) {
                ambient.voice = Some((voice, now + RETRY));
            }
            voiced.push(id);
        }
        self.ambients.voiced = voiced;
    }
}
