//! Playing patches, and keeping their voices in line with edits and parameters.

use super::Engine;
use crate::base::{Error, Reason, VoiceId, suggest};
use crate::cache::SoundId;
use crate::patches::{Leaf, Outcome, Play};
use crate::voices::{Blend, Launch, Param, Params, PlayOptions};

impl Engine {
    /// Makes the voice of a file, or of a patch.
    #[inline]
    pub(super) fn start(&mut self, launch: Launch, options: &PlayOptions, refusal: Option<Reason>) -> VoiceId {
        if refusal.is_some() || !self.patches.has_rules_for(launch.sound) {
            let refusal = refusal.or_else(|| self.refuse_unknown_patch(launch.sound));
            return self.voices.launch(&mut self.io, launch, options, refusal);
        }
        let position = launch.motion.map(|motion| motion.position);
        let ears = || self.actors.listener(self.heard.player?).map(|listener| listener.motion.position);
        let zone = || self.zones.get(self.zones.at(position.or_else(ears)?)?)?.options.name.as_deref();
        let play = Play {
            options,
            position,
            now: self.io.trace.now,
            only_for: launch.only_for,
            ambient: launch.since.is_some(),
            units_per_meter: self.settings.units_per_meter,
            zone: &zone,
        };
        let outcome = self.patches.evaluate(launch.sound, &play, &self.voices);
        let outcome = outcome.unwrap_or_else(|error| Outcome { problem: Some(error), ..Outcome::default() });
        if let Some(problem) = &outcome.problem {
            let problem = problem.clone().about(format_args!("patch '{}'", self.io.cache.sound_name(launch.sound)));
            self.io.trace.error_here(problem);
        }
        if outcome.leaves.is_empty() {
            let reason = if outcome.problem.is_some() { Reason::Failed } else { Reason::ScopedOut };
            return self.voices.launch(&mut self.io, launch, options, Some(reason));
        }
        let members = outcome.leaves.into_iter().map(|Leaf { sound, bus, options, trim }| {
            let patience = launch.patience.filter(|_| options.looping != Some(true) || options.deadline.is_some());
            let member = Launch {
                sound,
                bus: bus.unwrap_or(launch.bus),
                patience,
                trim: Some(Box::new(trim)),
                asked: Some(launch.sound),
                ..launch.clone()
            };
            self.voices.launch(&mut self.io, member, &options, None)
        });
        let members = members.collect();
        let lasting = options.id.is_some().then(|| Box::new((launch.sound, options.clone())));
        let id = self.voices.group(members, lasting);
        self.patches.count(&outcome.gated, id);
        id
    }

    /// A name with a colon in it that is no file was meant as a patch's.
    #[inline]
    fn refuse_unknown_patch(&mut self, sound: SoundId) -> Option<Reason> {
        let (cache, name) = (&self.io.cache, self.io.cache.sound_name(sound));
        if !name.contains(':') || name.contains('#') || cache.missing(sound).is_none() {
            return None;
        }
        let advice = suggest(name, self.patch_names());
        let error = Error::new(format!("no patch or file is called '{name}'{advice}"));
        self.io.trace.error_here(error);
        Some(Reason::NotFound)
    }

    /// Sets a patch voice's own values of parameters that it blends on.
    pub(super) fn set_voice_params(&mut self, id: VoiceId, params: &Params) {
        let parameters = &self.patches.parameters;
        self.voices.each(id, |voice| voice.set_params(|number| parameters.own(number, Some(params))?.amount()));
        for (name, value) in params {
            if let (Param::Word(word), Some(number)) = (value, parameters.find(name)) {
                let mut blended = false;
                self.voices.each(id, |voice| blended |= voice.blends_on(number));
                if blended {
                    self.io.trace.error_here(Blend::refuse(name, word));
                }
            }
        }
        if let Some((_, options)) = self.voices.patch_of_mut(id) {
            options.params.get_or_insert_default().extend(params.clone());
        }
    }

    /// Starts the ambients and named loops of edited patches again, from where they are.
    pub(super) fn replay_edited_patches(&mut self) {
        let edited = std::mem::take(&mut self.patches.edited);
        let is_stale = |engine: &Self, sound| engine.patches.reached([sound]).iter().any(|name| edited.contains(name));
        for id in self.ambients.voiced.clone() {
            let stale = self.ambients.get(id).is_some_and(|ambient| is_stale(self, ambient.sound));
            let voice = self.ambients.get_mut(id).and_then(|ambient| ambient.voice.take_if(|_| stale));
            if let Some((voice, _)) = voice {
                self.voices.end(&mut self.io, voice, Reason::Replaced);
            }
        }
        let mut loops: Vec<_> = self.loops.values().copied().collect();
        loops.sort_unstable();
        for id in loops {
            let stale = self.voices.patch_of(id).is_some_and(|played| is_stale(self, played.0));
            let Some((voice, (sound, options))) = self.voices.loop_as_played(id, self.io.trace.now).filter(|_| stale)
            else {
                continue;
            };
            let paused = voice.is_paused();
            let bus = self.buses.find(options.bus.as_deref()).unwrap_or(voice.bus);
            let launch = Launch {
                actor: voice.actor,
                motion: voice.motion,
                only_for: voice.only_for,
                ..Launch::new(voice.owner, sound, bus)
            };
            self.replay_patch(id, launch, &options);
            self.voices.each(id, |voice| voice.set_paused(paused));
        }
    }

    /// Plays a patch's loop anew, under the handle that it has.
    pub(super) fn replay_patch(&mut self, id: VoiceId, launch: Launch, options: &PlayOptions) {
        // With `since` it passes the patch's scope and limit, as an ambient does.
        let successor = self.start(Launch { since: Some(self.io.trace.now), ..launch }, options, None);
        self.voices.supersede(&mut self.io, id, successor);
    }
}
