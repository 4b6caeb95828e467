//! The parts that have voices and the mixer follow the world. Each keeps its own state, and none is saved or rolled back.

mod ambients;
mod dialog;
mod heard;
mod paths;
mod rooms;
mod router;

pub use ambients::AmbientVoices;
pub use dialog::Dialog;
pub use paths::{Paths, Ray, RayCast};
pub use router::BusRouter;

use crate::base::{Error, ErrorKind, Reason, Result, Seconds, VoiceId, suggest};
use crate::cache::{LoadType, SoundId};
use crate::lifecycle::Owner;
use crate::patches::{Evaluation, Leaf, Play};
use crate::voices::{Blend, Launch, Motion, Param, Params, PlayOptions, TickContext, Voice, VoiceChange, Voices};
use crate::world::World;
use heard::HeardPlayer;

/// A play that no script made, such as the game's own or an ambient's. Scripts may still change or veto it before it is
/// mixed.
pub struct PendingIntercept {
    pub voice: VoiceId,
    pub launch: Launch,
    pub options: PlayOptions,
}

/// What the interceptors make of a play.
pub enum Verdict {
    Keep,
    Veto,
    /// Another sound, or other options.
    Change(String, Box<PlayOptions>),
}

/// Turns plays into voices.
pub struct Playback {
    pub context: TickContext,
    pub voices: Voices,
    pub heard: HeardPlayer,
    /// None while no script intercepts plays.
    intercepts: Option<Vec<PendingIntercept>>,
    /// The run is over.
    silenced: bool,
}

impl Playback {
    pub fn new(context: TickContext, player: &str) -> Self {
        Self { context, voices: Voices::default(), heard: HeardPlayer::new(player), intercepts: None, silenced: false }
    }

    /// Checks a play. An error means a bad argument.
    #[inline]
    pub fn prepare(&mut self, world: &World, owner: Owner, name: &str, options: &PlayOptions) -> Result<Launch> {
        options.check()?;
        let bus = world.buses.find(options.bus.as_deref())?;
        let default_deadline = (options.looping != Some(true)).then(|| Seconds::nearest(world.settings.play_deadline));
        Ok(Launch {
            motion: options.position.map(|position| Motion { position: position.0, ..Motion::default() }),
            deadline: options.deadline.or(default_deadline).map(Seconds::frames),
            ..Launch::new(owner, self.context.cache.sound_id(name)?, bus)
        })
    }

    /// Makes the voice of a file, or of a patch. With a `refusal` it ends at once for that reason.
    #[inline]
    pub fn start(
        &mut self,
        world: &mut World,
        launch: Launch,
        options: &PlayOptions,
        refusal: Option<Reason>,
    ) -> VoiceId {
        if refusal.is_none() && world.patches.has_rules_for(launch.sound) {
            return self.start_patch(world, launch, options);
        }
        let refusal = refusal.or_else(|| self.refuse_unknown_patch(world, launch.sound));
        self.voices.launch(&mut self.context, launch, options, refusal)
    }

    fn start_patch(&mut self, world: &mut World, launch: Launch, options: &PlayOptions) -> VoiceId {
        let position = launch.motion.map(|motion| motion.position);
        let ears = || self.heard.listener(&world.objects.actors).map(|listener| listener.motion.position);
        let zone = || world.objects.zones.name_at(position.or_else(ears)?).filter(|name| !name.is_empty());
        let play = Play {
            options,
            position,
            now: self.context.now(),
            only_for: launch.only_for,
            ambient: launch.since.is_some(),
            units_per_meter: world.settings.units_per_meter,
            zone: &zone,
        };
        let outcome = world.patches.evaluate(launch.sound, &play, &self.voices);
        let outcome = outcome.unwrap_or_else(|error| Evaluation { problem: Some(error), ..Evaluation::default() });
        if let Some(problem) = &outcome.problem {
            let name = self.context.cache.sound_name(launch.sound);
            self.context.trace.error_here(problem.clone().about(format_args!("patch '{name}'")));
        }
        if outcome.leaves.is_empty() {
            let reason = if outcome.problem.is_some() { Reason::Failed } else { Reason::ScopedOut };
            return self.voices.launch(&mut self.context, launch, options, Some(reason));
        }
        let members = outcome.leaves.into_iter().map(|Leaf { sound, options, trim }| {
            let default_deadline = launch.deadline.filter(|_| options.looping != Some(true));
            let member = Launch {
                sound,
                bus: options.bus.as_deref().and_then(|name| world.buses.named(name)).unwrap_or(launch.bus),
                deadline: options.deadline.map(Seconds::frames).or(default_deadline),
                trim: Some(Box::new(trim)),
                asked: Some(launch.sound),
                ..launch.clone()
            };
            self.voices.launch(&mut self.context, member, &options, None)
        });
        let members = members.collect();
        let id = self.voices.group(members);
        world.patches.count(&outcome.gated, id);
        id
    }

    /// A name with a colon in it that is no file was meant as a patch's.
    #[inline]
    fn refuse_unknown_patch(&mut self, world: &World, sound: SoundId) -> Option<Reason> {
        let (cache, name) = (&self.context.cache, self.context.cache.sound_name(sound));
        if !name.contains(':') || name.contains('#') || cache.missing(sound).is_none() {
            return None;
        }
        let advice = suggest(name, world.patches.names().map(|id| cache.sound_name(id)));
        self.context
            .trace
            .error_here(Error::of(ErrorKind::NotFound, format!("no patch or file is called '{name}'{advice}")));
        Some(Reason::NotFound)
    }

    /// The error for a sound that is known to be no file, sample or patch.
    pub fn lacks(&self, world: &World, sound: SoundId) -> Option<Error> {
        if world.patches.has_rules_for(sound) { None } else { self.context.cache.missing(sound) }
    }

    pub fn change(&mut self, world: &World, id: VoiceId, change: &VoiceChange) {
        self.voices.each(id, |voice| voice.change(change, self.context.now()));
        if let Some(params) = &change.params {
            self.set_params(world, id, params);
        }
    }

    /// Sets a patch voice's own values of parameters that it blends on.
    fn set_params(&mut self, world: &World, id: VoiceId, params: &Params) {
        let parameters = &world.patches.parameters;
        self.voices.each(id, |voice| voice.set_params(|number| parameters.own(number, Some(params))?.amount()));
        for (name, value) in params {
            if let (Param::Word(word), Some(number)) = (value, parameters.find(name)) {
                let mut blended = false;
                self.voices.each(id, |voice| blended |= voice.blends_on(number));
                if blended {
                    self.context.trace.error_here(Blend::refuse(name, word));
                }
            }
        }
    }

    /// Gives a loop of `sound` new options in place. They must be [`retunable`].
    pub fn retune(&mut self, world: &World, id: VoiceId, sound: SoundId, options: &PlayOptions) {
        if !world.patches.has_rules_for(sound) {
            self.voices.each(id, |voice| voice.retune(options));
        }
        self.change(world, id, &options.as_change());
    }

    pub fn end(&mut self, voice: VoiceId, reason: Reason) {
        self.voices.end(&mut self.context, voice, reason);
    }

    pub fn end_if_looping(&mut self, id: VoiceId) {
        if self.voices.get(id).is_some_and(|voice| voice.looping) {
            self.end(id, Reason::Stopped);
        }
    }

    pub fn end_voices(&mut self, reason: Reason, doomed: impl Fn(&Voice) -> bool) {
        self.voices.end_all(&mut self.context, reason, |voice, _| doomed(voice));
    }

    /// Ends the voices of the files that `unloader` has just unloaded. A mod ends only its own.
    pub fn end_unloaded(&mut self, unloader: Owner) {
        for (file, kind) in self.context.cache.take_unloaded() {
            self.voices.end_all(&mut self.context, Reason::Unloaded, |voice, cache| {
                let playing_as = voice.load_type().unwrap_or(if voice.music { LoadType::Stream } else { kind });
                let is_spared = (voice.music && kind == LoadType::Stream)
                    || (unloader.is_mod() && voice.owner.mod_number != unloader.mod_number);
                cache.file_of(voice.sound) == file && playing_as == kind && !is_spared
            });
        }
    }

    #[inline]
    pub fn is_intercepted(&self) -> bool {
        self.intercepts.is_some()
    }

    pub fn set_intercepted(&mut self, intercepted: bool) {
        self.intercepts = intercepted.then(|| self.intercepts.take().unwrap_or_default());
    }

    /// Has the interceptors see a play that no script made.
    pub fn offer(&mut self, voice: VoiceId, launch: Launch, options: &PlayOptions) {
        if let Some(pending) = self.intercepts.as_mut().filter(|_| self.voices.get(voice).is_some()) {
            pending.push(PendingIntercept { voice, launch, options: options.clone() });
        }
    }

    pub fn take_intercepts(&mut self) -> Vec<PendingIntercept> {
        self.intercepts.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn silence(&mut self) {
        self.silenced = true;
    }

    pub fn is_silenced(&self) -> bool {
        self.silenced
    }
}

/// Whether a loop of `sound` can go from `old` to `new` options without starting again. A patch's own options are worked
/// into its voices, so those take only a new volume, pitch, position and parameters.
pub fn retunable(world: &World, sound: SoundId, old: &PlayOptions, new: &PlayOptions) -> bool {
    let fixed = |options: &PlayOptions| {
        let mut shared = PlayOptions::default();
        options.fill(&mut shared);
        PlayOptions { start: None, fade_in: None, deadline: None, ..shared }
    };
    let bus = |options: &PlayOptions| world.buses.find_or_default(options.bus.as_deref());
    let same_space = old.position.is_some() == new.position.is_some();
    same_space && if world.patches.has_rules_for(sound) { fixed(old) == fixed(new) } else { bus(old) == bus(new) }
}
