//! Playing sounds, and controlling their voices.

use super::Engine;
use super::declared::{Setter, Thing};
use crate::base::{ActorId, Owner, Reason, Result, Seconds, Status, VoiceId, ensure};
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
        let edited = key.as_ref().is_some_and(|key| {
            let said = (self.io.cache.sound_name(launch.sound).to_string(), options);
            !self.repeats(Setter::Named("loop", key.1.clone()), &said) && self.is_staging()
        });
        if let Some(voice) = key.as_ref().and_then(|key| self.same_loop(key, &launch)) {
            if edited {
                self.retune(voice, options.clone());
            }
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
        let offered = (self.offers.is_some() && launch.owner == Owner::RUN && !launch.held).then(|| launch.clone());
        let id = self.start(launch, options, refusal);
        if let Some(launch) = offered {
            self.offer(id, launch, options);
        }
        if (slot == 0 && key.is_none()) || self.voices.get(id).is_none() {
            return id;
        }
        let earlier = key.clone().and_then(|key| {
            self.declare(&*key.1, Thing::Loop(id));
            self.loops.insert(key, id)
        });
        if edited {
            self.keep(Thing::Loop(id));
        }
        let occupy = move |engine: &mut Self, voice| {
            if let Some(actor) = engine.actors.get_mut(holder).filter(|_| slot > 0) {
                actor.slots[slot] = voice;
            }
        };
        occupy(self, id);
        self.on_failure(move |engine| {
            occupy(engine, occupant.unwrap_or_default());
            engine.loops.extend(key.zip(earlier));
        });
        let stop = Stop::new(Reason::Replaced, self.io.trace.now + options.delay.map_or(0, Seconds::frames), 0);
        self.later(move |engine| {
            busy.into_iter().chain(earlier).for_each(|old| engine.voices.stop(&mut engine.io, old, stop))
        });
        id
    }

    /// Brings a loop in line with its edited declaration.
    fn retune(&mut self, id: VoiceId, options: PlayOptions) {
        self.later(move |engine| {
            if engine.voices.patch_of(id).is_none() {
                engine.voices.each(id, |voice| voice.retune(&options));
            }
            engine.change(id, &options.as_change());
        });
    }

    /// The loop that already plays this under this id.
    fn same_loop(&mut self, key: &(u32, String), launch: &Launch) -> Option<VoiceId> {
        let id = *self.loops.get(key)?;
        let voice = self.voices.get(id)?;
        let sound = self.voices.patch_of(id).map_or(voice.sound, |played| played.0);
        let rerouted = self.is_staging() && !self.patches.contains(sound) && voice.bus != launch.bus;
        if (sound, voice.actor) != (launch.sound, launch.actor) || voice.is_stopping() || rerouted {
            return None;
        }
        self.keep(Thing::Loop(id));
        self.declare(&*key.1, Thing::Loop(id));
        Some(id)
    }

    /// Stops a voice over `fade` seconds, or within a tick.
    pub fn stop(&mut self, voice: VoiceId, fade: Seconds) {
        let stop = Stop::new(Reason::Stopped, self.io.trace.now, fade.frames());
        self.later(move |engine| {
            engine.note_removal(Thing::Loop(voice));
            engine.voices.stop(&mut engine.io, voice, stop);
        });
    }

    /// Holds a voice where it is.
    pub fn pause(&mut self, voice: VoiceId) {
        self.later(move |engine| engine.voices.each(voice, |voice| voice.set_paused(true)));
    }

    /// Goes on after [`Engine::pause`].
    pub fn resume(&mut self, voice: VoiceId) {
        self.later(move |engine| engine.voices.each(voice, |voice| voice.set_paused(false)));
    }

    /// Goes to a time in the sound.
    pub fn seek(&mut self, voice: VoiceId, to: Seconds) {
        if !self.repeats(Setter::Thing(Thing::Loop(voice)), &to) {
            self.later(move |engine| engine.voices.each(voice, |voice| voice.seek(&mut engine.io, to)));
        }
    }

    /// Fails if `change` would move a voice that has no place of its own.
    pub(crate) fn check_change(&self, voice: VoiceId, change: &VoiceChange) -> Result<()> {
        if let Some(voice) = self.voices.get(voice).filter(|_| change.position.is_some() || change.velocity.is_some()) {
            ensure!(voice.motion.is_some(), "it is a 2D sound; play it with a 'position' to move it");
            ensure!(voice.actor.is_none(), "it follows its actor, so move the actor");
        }
        Ok(())
    }

    /// Changes a voice, with no click.
    pub fn change(&mut self, voice: VoiceId, change: &VoiceChange) {
        if !self.repeats(Setter::Thing(Thing::Loop(voice)), change) {
            let change = change.clone();
            self.later(move |engine| {
                engine.voices.each(voice, |voice| voice.change(&change, engine.io.trace.now));
                if let Some(params) = &change.params {
                    engine.set_voice_params(voice, params);
                }
            });
        }
    }

    /// What a voice is doing.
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
