//! Playing sounds, and controlling their voices.

use super::Engine;
use super::declared::Thing;
use crate::base::{ActorId, Reason, Result, Seconds, Status, VoiceId, ensure};
use crate::cache::SoundId;
use crate::voices::{Launch, Motion, PlayOptions, Stop, VoiceChange};

impl Engine {
    /// Plays a sound: in 2D, or at `options.position`. An error means a bad argument. A sound that cannot be played
    /// still gives a voice, which says why.
    pub fn play(&mut self, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare(name, options)?;
        Ok(self.launch(launch, self.local, options))
    }

    /// Plays a sound that follows `actor`.
    pub fn play_on(&mut self, actor: ActorId, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare_on(actor, name, options)?;
        Ok(self.launch(launch, actor, options))
    }

    /// Plays a sound that only `player` hears.
    pub fn hear(&mut self, player: ActorId, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        self.check_player(player)?;
        let launch = Launch { only_for: Some(player), ..self.prepare(name, options)? };
        Ok(self.launch(launch, player, options))
    }

    pub(super) fn prepare(&mut self, name: &str, options: &PlayOptions) -> Result<Launch> {
        options.check()?;
        let bus = self.buses.find(options.bus.as_deref())?;
        let sound: SoundId = self.io.cache.sound_id(name)?;
        let default_patience = (options.looping != Some(true)).then(|| Seconds::nearest(self.settings.play_deadline));
        Ok(Launch {
            motion: options.position.map(|position| Motion { position: position.0, ..Motion::default() }),
            patience: options.deadline.or(default_patience).map(Seconds::frames),
            ..Launch::new(self.acting, sound, bus)
        })
    }

    pub(super) fn prepare_on(&mut self, actor: ActorId, name: &str, options: &PlayOptions) -> Result<Launch> {
        ensure!(options.position.is_none(), "an actor's sound follows the actor, so it takes no 'position'");
        let motion = self.actors.get(actor).map(|actor| actor.motion);
        Ok(Launch { actor: Some(actor), motion, ..self.prepare(name, options)? })
    }

    /// `holder` is the actor whose slot it takes.
    pub(super) fn launch(&mut self, launch: Launch, holder: ActorId, options: &PlayOptions) -> VoiceId {
        let key = options
            .id
            .clone()
            .filter(|_| options.looping == Some(true) || self.patches.contains(launch.sound))
            .map(|id| (self.acting.script, id));
        if let Some(voice) = key.as_ref().and_then(|key| self.same_loop(key, &launch)) {
            return voice;
        }
        let slot = options.slot.map_or(0, |slot| slot.index());
        let occupant = self.actors.get(holder).map(|actor| actor.slots[slot]);
        let busy = occupant.filter(|&id| self.voices.get(id).is_some_and(|voice| !voice.is_stopping()));
        let refusal = match (occupant, busy) {
            (None, _) => Some(Reason::Stopped),
            (_, Some(_)) if options.no_override == Some(true) => Some(Reason::SlotBusy),
            _ => None,
        };
        let id = self.start(launch, options, refusal);
        if (slot == 0 && key.is_none()) || self.voices.get(id).is_none() {
            return id;
        }
        self.actors.get_mut(holder).filter(|_| slot > 0).into_iter().for_each(|actor| actor.slots[slot] = id);
        let earlier = key.and_then(|key| {
            self.declare(&*key.1, Thing::Loop(id));
            self.loops.insert(key, id)
        });
        let stop = Stop::new(Reason::Replaced, self.io.trace.now + options.delay.map_or(0, Seconds::frames), 0);
        busy.into_iter().chain(earlier).for_each(|old| self.voices.stop(&mut self.io, old, stop));
        id
    }

    /// The loop that already plays this under this id.
    fn same_loop(&mut self, key: &(u32, String), launch: &Launch) -> Option<VoiceId> {
        let id = *self.loops.get(key)?;
        let voice = self.voices.get(id)?;
        let sound = self.voices.patch_of(id).map_or(voice.sound, |played| played.0);
        if (sound, voice.actor) != (launch.sound, launch.actor) || voice.is_stopping() {
            return None;
        }
        self.declare(&*key.1, Thing::Loop(id));
        Some(id)
    }

    /// Stops a voice over `fade` seconds, or within a tick.
    pub fn stop(&mut self, voice: VoiceId, fade: Seconds) {
        let stop = Stop::new(Reason::Stopped, self.io.trace.now, fade.frames());
        self.voices.stop(&mut self.io, voice, stop);
    }

    pub fn pause(&mut self, voice: VoiceId) {
        self.voices.each(voice, |voice| voice.set_paused(true));
    }

    pub fn resume(&mut self, voice: VoiceId) {
        self.voices.each(voice, |voice| voice.set_paused(false));
    }

    pub fn seek(&mut self, voice: VoiceId, to: Seconds) {
        self.voices.each(voice, |voice| voice.seek(&mut self.io, to));
    }

    pub fn change(&mut self, voice: VoiceId, change: &VoiceChange) {
        self.voices.each(voice, |voice| voice.change(change, self.io.trace.now));
        change.params.iter().for_each(|params| self.set_voice_params(voice, params));
    }

    pub fn status(&self, voice: VoiceId) -> Status {
        self.voices.status(voice)
    }

    /// Why a voice is unheard or has ended.
    pub fn reason(&self, voice: VoiceId) -> Option<Reason> {
        self.voices.reason(voice)
    }

    /// Seconds into the sound.
    pub fn tell(&self, voice: VoiceId) -> f64 {
        self.voices.times(voice).0
    }

    /// The sound's length in seconds at pitch 1, once it has loaded.
    pub fn duration(&self, voice: VoiceId) -> Option<f64> {
        self.voices.times(voice).1
    }
}
