//! Playing sounds and voice lines, and controlling their voices.

use crate::base::{ActorId, AssetPath, Number, Reason, Result, Seconds, Status, VoiceId, ensure, required};
use crate::engine::Engine;
use crate::engine::playback::{PendingIntercept, Verdict};
use crate::lifecycle::Owner;
use crate::voices::{Launch, PlayOptions, Stop, VoiceChange};
use crate::world::Loops;

const MAX_QUEUED_LINES: usize = 1024;

impl Engine {
    /// Plays a sound: in 2D, or at `options.position`. An error means a bad argument. A sound that cannot be played
    /// still gives a voice, which says why.
    pub fn play(&mut self, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare(None, name, options)?;
        self.launch(launch, options)
    }

    /// Plays a sound that follows `actor`.
    pub fn play_on(&mut self, actor: ActorId, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare(Some(actor), name, options)?;
        self.launch(launch, options)
    }

    /// Plays a sound that only `player` hears.
    pub fn hear(&mut self, player: ActorId, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        self.check_player(player)?;
        let launch = Launch { only_for: Some(player), ..self.prepare(None, name, options)? };
        self.launch(launch, options)
    }

    /// Plays a voice line in the current language, once `speaker` has finished its earlier lines.
    pub fn say(&mut self, speaker: Option<ActorId>, line: &str, options: &PlayOptions) -> Result<VoiceId> {
        let waiting = self.dialog.lines_of(speaker);
        ensure!(waiting < MAX_QUEUED_LINES, "a speaker can have {MAX_QUEUED_LINES} lines waiting at most");
        ensure!(
            options.slot.is_none() && options.looping != Some(true),
            "lines are queued, so they take no 'slot' or 'loop'"
        );
        self.add_line(speaker, line, options, true)
    }

    /// Unless it `waits`, the line's turn has already been decided, by a server.
    pub(in crate::engine) fn add_line(
        &mut self,
        speaker: Option<ActorId>,
        line: &str,
        options: &PlayOptions,
        waits: bool,
    ) -> Result<VoiceId> {
        let name = AssetPath::new(line)?;
        let path = required(self.cache().voice_line(name.as_str()), "line")?;
        let delay = options.delay.map_or(0, Seconds::frames);
        let (bus, priority) = (options.bus.clone().or(Some("dialog".into())), options.priority.or(Some(Number::ONE)));
        let options = PlayOptions { bus, priority, delay: None, ..options.clone() };
        let launch = Launch { held: true, ..self.prepare(speaker, path.as_str(), &options)? };
        self.cache_mut().subtitle(name.as_str());
        let voice = self.start_in_slot(launch, &options);
        self.dialog.add(speaker, voice, name, delay, waits);
        Ok(voice)
    }

    #[inline]
    pub(super) fn prepare(&mut self, actor: Option<ActorId>, name: &str, options: &PlayOptions) -> Result<Launch> {
        let launch = self.playback.prepare(&self.world, self.caller.owner(), name, options)?;
        let Some(id) = actor else { return Ok(launch) };
        ensure!(options.position.is_none(), "an actor's sound follows the actor, so it takes no 'position'");
        Ok(Launch { actor, motion: self.world.objects.actors.get(id).map(|actor| actor.motion), ..launch })
    }

    #[inline]
    fn launch(&mut self, launch: Launch, options: &PlayOptions) -> Result<VoiceId> {
        let has_rules = self.world.patches.has_rules_for(launch.sound);
        if options.id.is_some() && (options.looping == Some(true) || self.world.patches.contains(launch.sound)) {
            return self.play_named_loop(launch, options);
        }
        let sound = launch.sound;
        let voice = self.start_in_slot(launch, options);
        if has_rules {
            self.track_loop(voice, sound, options)?;
        }
        Ok(voice)
    }

    /// The actor whose slot a play takes.
    pub(super) fn slot_holder(&self, actor: Option<ActorId>, only_for: Option<ActorId>) -> ActorId {
        actor.or(only_for).unwrap_or(self.local)
    }

    #[inline]
    pub(super) fn start_in_slot(&mut self, launch: Launch, options: &PlayOptions) -> VoiceId {
        let (holder, slot) =
            (self.slot_holder(launch.actor, launch.only_for), options.slot.filter(|slot| slot.index() > 0));
        let actor = self.world.objects.actors.get(holder);
        let occupant =
            actor.zip(slot).map(|(actor, slot)| actor.slots[slot.index()]).filter(|&voice| self.is_under_way(voice));
        let refusal = match (actor, occupant) {
            (None, _) => Some(Reason::Stopped),
            (_, Some(voice)) if options.no_override == Some(true) || self.must_spare(voice) => Some(Reason::SlotBusy),
            _ => None,
        };
        let offered =
            (self.playback.is_intercepted() && launch.owner == Owner::GAME && !launch.held).then(|| launch.clone());
        let voice = self.playback.start(&mut self.world, launch, options, refusal);
        if let Some(launch) = offered {
            self.playback.offer(voice, launch, options);
        }
        if let Some(slot) = slot.filter(|_| self.playback.voices.get(voice).is_some()) {
            self.world.objects.actors.kind_mut().occupy_slot(holder, slot, voice);
            occupant.into_iter().for_each(|old| self.replace_voice(old, options));
        }
        voice
    }

    /// Whether a voice has neither ended nor begun to stop.
    pub(super) fn is_under_way(&self, voice: VoiceId) -> bool {
        let voices = &self.playback.voices;
        voices.get(voice).map_or_else(|| voices.is_reserved(voice), |voice| !voice.is_stopping())
    }

    /// Whether the caller may not put an end to a voice: it is a restored loop, or a loop that is foreign to a mod.
    fn must_spare(&self, voice: VoiceId) -> bool {
        self.require_control(voice).is_err() || (self.is_replaying() && self.playback.voices.is_reserved(voice))
    }

    /// Stops `old` as a play with these options starts.
    pub(super) fn replace_voice(&mut self, old: VoiceId, options: &PlayOptions) {
        let stop = Stop::new(Reason::Replaced, self.frame() + options.delay.map_or(0, Seconds::frames), 0);
        self.now_or_on_commit(move |engine| engine.playback.voices.stop(&mut engine.playback.context, old, stop));
    }

    /// Fails if a mod is acting on another's loop or music. A one-shot is soon over, so any script may control it.
    pub(crate) fn require_control(&self, id: VoiceId) -> Result<()> {
        let loops = &self.world.objects.loops;
        let lasting =
            self.playback.voices.get(id).filter(|voice| voice.looping || voice.music).map(|voice| voice.owner);
        let owner = lasting.or_else(|| loops.owner(loops.of_voice(id)?));
        owner.map_or(Ok(()), |owner| self.caller.require_control_of(owner))
    }

    /// Gives a voice that has ended with `vetoed`.
    pub(crate) fn veto(&mut self, name: &str, options: &PlayOptions) -> Result<VoiceId> {
        let launch = self.prepare(None, name, options)?;
        Ok(self.playback.start(&mut self.world, launch, options, Some(Reason::Vetoed)))
    }

    pub(crate) fn settle_intercept(&mut self, pending: PendingIntercept, verdict: Verdict) -> Result<()> {
        let PendingIntercept { voice, launch, options: asked } = pending;
        match verdict {
            Verdict::Change(name, options) if self.playback.voices.get(voice).is_some() => {
                let (asked_sound, is_ambient) =
                    (launch.sound, launch.since.is_some() && self.world.objects.loops.of_voice(voice).is_none());
                let Launch { sound, bus, motion, .. } = self.prepare(None, &name, &options)?;
                let bus = if options.bus.is_some() { bus } else { launch.bus };
                let motion = launch.motion.filter(|_| launch.actor.is_some()).or(motion);
                let successor =
                    self.playback.start(&mut self.world, Launch { sound, bus, motion, ..launch }, &options, None);
                self.playback.voices.supersede(&mut self.playback.context, voice, successor);
                if !is_ambient {
                    let asked_name = self.cache().sound_name(asked_sound).to_string();
                    self.note_intercepted(voice, (&asked_name, &asked), (&name, &options))?;
                }
            }
            Verdict::Veto => self.playback.end(voice, Reason::Vetoed),
            _ => self.note_not_intercepted(voice),
        }
        Ok(())
    }

    /// Stops a voice over `fade` seconds, or within a tick.
    pub fn stop(&mut self, voice: VoiceId, fade: Seconds) {
        if let Some(id) = self.world.objects.loops.of_voice(voice) {
            if self.world.objects.remove::<Loops>(&self.caller, id) != Ok(true) {
                return;
            }
            // The voice fades out below, in place of ending at once.
            self.world.objects.loops.kind_mut().take_stopped();
        }
        let stop = Stop::new(Reason::Stopped, self.frame(), fade.frames());
        self.now_or_on_commit(move |engine| engine.playback.voices.stop(&mut engine.playback.context, voice, stop));
    }

    /// Holds a voice where it is.
    pub fn pause(&mut self, voice: VoiceId) {
        self.set_paused(voice, true);
    }

    /// Goes on after [`Engine::pause`].
    pub fn resume(&mut self, voice: VoiceId) {
        self.set_paused(voice, false);
    }

    fn set_paused(&mut self, voice: VoiceId, paused: bool) {
        if self.update_loop(voice, "pause", &paused, |played| played.paused = paused) {
            self.now_or_on_commit(move |engine| engine.playback.voices.each(voice, |voice| voice.set_paused(paused)));
        }
    }

    /// Goes to a time in the sound.
    pub fn seek(&mut self, voice: VoiceId, to: Seconds) {
        if self.update_loop(voice, "seek", &to, |played| played.play.start = Some(to)) {
            self.now_or_on_commit(move |engine| {
                engine.playback.voices.each(voice, |voice| voice.seek(&mut engine.playback.context, to));
            });
        }
    }

    /// Fails if `change` would move a voice that has no place of its own.
    pub(crate) fn check_change(&self, voice: VoiceId, change: &VoiceChange) -> Result<()> {
        if let Some(voice) = self.playback.voices.get(voice)
            && (change.position.is_some() || change.velocity.is_some())
        {
            ensure!(voice.motion.is_some(), "it is a 2D sound; play it with a 'position' to move it");
            ensure!(voice.actor.is_none(), "it follows its actor, so move the actor");
        }
        Ok(())
    }

    /// Changes a voice, with no click.
    pub fn change(&mut self, voice: VoiceId, change: &VoiceChange) {
        if self.update_loop(voice, "change", change, |played| played.apply(change)) {
            let change = change.clone();
            self.now_or_on_commit(move |engine| engine.playback.change(&engine.world, voice, &change));
        }
    }

    /// What a voice is doing.
    pub fn status(&self, voice: VoiceId) -> Status {
        self.playback.voices.status(voice)
    }

    /// Why a voice is unheard or has ended.
    pub fn reason(&self, voice: VoiceId) -> Option<Reason> {
        self.playback.voices.reason(voice)
    }

    /// Seconds into the sound.
    pub fn tell(&self, voice: VoiceId) -> f64 {
        self.playback.voices.times(voice).0
    }

    /// The sound's length in seconds at pitch 1, once it has loaded.
    pub fn duration(&self, voice: VoiceId) -> Option<f64> {
        self.playback.voices.times(voice).1
    }
}
