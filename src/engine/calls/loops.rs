//! Keeping the world's [`Loops`] and their voices in line with each other.

use crate::base::{Reason, Result, Seconds, VoiceId, to_seconds};
use crate::cache::SoundId;
use crate::engine::Engine;
use crate::engine::playback::retunable;
use crate::lifecycle::{Declared, Kind};
use crate::voices::{Launch, PlayOptions, VoiceChange};
use crate::world::{LoopId, LoopOptions, Loops};
use serde::Serialize;

impl Engine {
    fn loop_options(&self, launch: &Launch, options: &PlayOptions) -> LoopOptions {
        LoopOptions {
            sound: self.cache().sound_name(launch.sound).into(),
            play: options.clone(),
            actor: launch.actor,
            only_for: launch.only_for,
            starts_at: self.frame() + options.delay.map_or(0, Seconds::frames),
            ..LoopOptions::default()
        }
    }

    /// Gives the loop that has this `id` if it plays the same sound, and otherwise starts one in its place.
    pub(super) fn play_named_loop(&mut self, launch: Launch, options: &PlayOptions) -> Result<VoiceId> {
        let (owner, wanted) = (self.caller.owner(), self.loop_options(&launch, options));
        let unchanged = self.repeats(&("loop", &options.id), &(&wanted.sound, options));
        let edited = !unchanged && self.caller.is_opening() && self.world.objects.bodies.is_rerunning(owner);
        let loops = &self.world.objects.loops;
        if let Some(voice) = loops.namesake(&wanted, owner).and_then(|id| loops.voice(id)) {
            self.expire_loop_of(voice);
        }
        let (id, declared) = self.world.objects.declare::<Loops>(&self.caller, &wanted)?;
        let loops = &self.world.objects.loops;
        let Some(old_voice) = loops.voice(id) else {
            if declared == Declared::StandIn {
                return Ok(VoiceId::default());
            }
            let voice = self.start_in_slot(launch, options);
            self.attach_voice(id, voice);
            return Ok(voice);
        };

        let old = loops.get(id);
        let same_actor = old.actor == wanted.actor;
        if unchanged && (same_actor || self.is_replaying() || loops.owner(id) != Some(owner)) {
            return Ok(old_voice);
        }
        if same_actor
            && old.sound == wanted.sound
            && (!edited || retunable(&self.world, launch.sound, &old.play, options))
        {
            if edited {
                let (sound, options) = (launch.sound, options.clone());
                let play = PlayOptions { start: old.play.start, delay: None, fade_in: None, ..wanted.play };
                self.world.objects.loops.replace(id, &LoopOptions { play, ..old.clone() })?;
                self.now_or_on_commit(move |engine| engine.playback.retune(&engine.world, old_voice, sound, &options));
            }
            return Ok(old_voice);
        }

        let voice = self.start_in_slot(launch, options);
        if self.playback.voices.get(voice).is_none() {
            return Ok(voice);
        }
        self.world.objects.loops.kind_mut().set_voice(id, None);
        self.replace_voice(old_voice, options);
        let id = if declared == Declared::Namesake && self.world.objects.remove::<Loops>(&self.caller, id)? {
            self.declare::<Loops>(&wanted)?
        } else {
            self.world.objects.loops.replace(id, &wanted).map(|()| id)?
        };
        self.attach_voice(id, voice);
        Ok(voice)
    }

    /// From here on the voice ends when its loop is removed, and not when the run of a body that started it does.
    fn attach_voice(&mut self, id: LoopId, voice: VoiceId) {
        self.playback.voices.each(voice, |voice| voice.owner = voice.owner.handlers());
        self.world.objects.loops.kind_mut().set_voice(id, Some(voice));
    }

    /// If the voice is a loop with no `id`, remembers how it was played.
    pub(super) fn track_loop(&mut self, id: VoiceId, sound: SoundId, options: &PlayOptions) -> Result<Option<LoopId>> {
        let Some(voice) = self.playback.voices.get(id).filter(|voice| voice.looping) else { return Ok(None) };
        let launch =
            Launch { actor: voice.actor, only_for: voice.only_for, ..Launch::new(voice.owner, sound, voice.bus) };
        let played = self.loop_options(&launch, &PlayOptions { id: None, ..options.clone() });
        let objects = &mut self.world.objects;
        let tracked = objects.loops.add(self.caller.author_for(launch.owner), &mut objects.bodies, &played)?;
        self.attach_voice(tracked, id);
        Ok(Some(tracked))
    }

    /// Remembers what was `asked` of a loop that an interceptor has changed into what is `played`.
    pub(crate) fn note_intercepted(
        &mut self,
        voice: VoiceId,
        asked: (&str, &PlayOptions),
        played: (&str, &PlayOptions),
    ) -> Result<()> {
        let sound = self.cache_mut().sound_id(played.0)?;
        let known = self.world.objects.loops.of_voice(voice);
        let Some(id) = known.map_or_else(|| self.track_loop(voice, sound, played.1), |id| Ok(Some(id)))? else {
            return Ok(());
        };
        let mut options = self.world.objects.loops.options(id);
        if options.asked.is_some() && self.is_replaying() {
            return Ok(());
        }
        options.sound = self.cache().sound_name(sound).into();
        options.play = PlayOptions { start: options.play.start, ..played.1.clone() };
        options.asked = Some(Box::new((asked.0.into(), asked.1.clone())));
        self.world.objects.loops.replace(id, &options)
    }

    /// The voice plays what was asked for.
    pub(super) fn note_not_intercepted(&mut self, voice: VoiceId) {
        let loops = &mut self.world.objects.loops;
        if let Some(id) = loops.of_voice(voice) {
            let _ = loops.replace(id, &loops.get(id).as_asked());
        }
    }

    /// Notes a change to a voice in its loop, if it has one. Returns false if a body is only repeating that change.
    #[inline]
    pub(super) fn update_loop(
        &mut self,
        voice: VoiceId,
        aspect: &str,
        value: &impl Serialize,
        update: impl FnOnce(&mut LoopOptions),
    ) -> bool {
        let Some(id) = self.world.objects.loops.of_voice(voice) else { return true };
        let is_named = self.world.objects.loops.get(id).play.id.is_some();
        if is_named && self.world.objects.repeats::<Loops>(&self.caller, id, aspect, value) {
            return false;
        }
        self.world.objects.loops.edit(id, |loops| update(loops.get_mut(id)));
        true
    }

    /// Removes the loop of a voice that has ended, or begun to stop, without being told to by a script.
    pub(in crate::engine) fn expire_loop_of(&mut self, voice: VoiceId) {
        if let Some(id) = self.world.objects.loops.of_voice(voice).filter(|_| !self.is_under_way(voice)) {
            self.world.objects.loops.kind_mut().set_voice(id, None);
            self.world.objects.loops.expire(id, false);
        }
    }

    pub(in crate::engine) fn expire_ended_loops(&mut self) {
        for id in self.world.objects.loops.ids() {
            let loops = &self.world.objects.loops;
            let Some(voice) = loops.voice(id) else { continue };
            // The voice itself would end later in this tick.
            if loops.get(id).actor.is_some_and(|actor| self.position(actor).is_none()) && !loops.get(id).is_one_shot {
                self.playback.end_if_looping(voice);
            }
            self.expire_loop_of(voice);
        }
    }

    /// Brings each loop's options to what would start it again from where it is.
    pub(in crate::engine) fn note_progress_of_loops(&mut self) {
        self.world.objects.loops.ids().into_iter().for_each(|id| self.note_progress(id));
    }

    fn note_progress(&mut self, id: LoopId) {
        let (now, loops) = (self.frame(), self.world.objects.loops.kind_mut());
        let voice = loops.voice(id).and_then(|voice| self.playback.voices.get(voice));
        let options = loops.get_mut(id);
        options.play.bus.take_if(|bus| self.world.buses.named(bus).is_none());
        let Some(voice) = voice else { return };
        options.is_one_shot = !voice.looping;
        options.play.start = Some(Seconds::nearest(voice.position()));
        options.play.delay = (options.starts_at > now).then(|| Seconds::nearest(to_seconds(options.starts_at - now)));
        options.play.fade_in.take_if(|_| voice.has_started());
    }

    /// Gives each loop that a load has restored a handle, so that `state` can hold it before the loop has started.
    pub(in crate::engine) fn reserve_restored_loops(&mut self) {
        for id in self.world.objects.loops.ids() {
            if self.world.objects.loops.voice(id).is_none() {
                let voice = self.playback.voices.reserve();
                self.world.objects.loops.kind_mut().set_voice(id, Some(voice));
                let LoopOptions { actor, only_for, play, .. } = self.world.objects.loops.get(id);
                if let Some(slot) = play.slot.filter(|slot| slot.index() > 0) {
                    let holder = self.slot_holder(*actor, *only_for);
                    self.world.objects.actors.kind_mut().occupy_slot(holder, slot, voice);
                }
            }
        }
    }

    /// A loop whose patch is not defined waits for as long as a body is still in its opening.
    pub(in crate::engine) fn start_restored_loops(&mut self) {
        let may_wait = self.world.objects.bodies.any_rerunning();
        for id in self.world.objects.loops.ids() {
            if self.world.objects.loops.voice(id).is_some_and(|voice| self.playback.voices.is_reserved(voice)) {
                self.restart_loop(id, may_wait);
            }
        }
    }

    /// Starts the loops that play one of the `edited` patches or replaced sounds again, from where they are.
    pub(in crate::engine) fn restart_edited_loops(&mut self, edited: &[SoundId]) {
        self.restart_loops(|engine, played| {
            engine
                .cache_mut()
                .sound_id(&played.sound)
                .is_ok_and(|sound| engine.world.patches.reaches_any(sound, edited))
        });
    }

    /// After an interceptor has gone: the loops and ambients that it may have changed start again as they were asked for.
    pub(crate) fn restart_intercepted(&mut self) {
        self.restart_loops(|_, played| played.asked.is_some());
        self.ambients.restart(&mut self.playback, |_| true);
    }

    fn restart_loops(&mut self, chosen: impl Fn(&mut Self, &LoopOptions) -> bool) {
        for id in self.world.objects.loops.ids() {
            let loops = &self.world.objects.loops;
            let voice = loops.voice(id).and_then(|voice| self.playback.voices.get(voice));
            if voice.is_some_and(|voice| voice.looping && !voice.is_stopping()) && chosen(self, &loops.options(id)) {
                self.note_progress(id);
                self.restart_loop(id, false);
            }
        }
    }

    /// Plays a loop anew from its options, under the handle that it has. One whose sound has gone ends, unless it `may_wait`.
    fn restart_loop(&mut self, id: LoopId, may_wait: bool) {
        let loops = &self.world.objects.loops;
        let (Some(handle), Some(owner)) = (loops.voice(id), loops.owner(id)) else { return };
        let was_intercepted = loops.get(id).asked.is_some();
        let LoopOptions { sound, mut play, velocity, paused, actor, only_for, .. } = loops.get(id).as_asked();
        play.bus.take_if(|bus| self.world.buses.named(bus).is_none());
        let prepared = self.act_for(owner.handlers(), |engine| engine.prepare(actor, &sound, &play));
        let playable =
            prepared.and_then(|launch| self.playback.lacks(&self.world, launch.sound).map_or(Ok(launch), Err));
        let launch = match playable {
            Ok(launch) => launch,
            Err(_) if may_wait => return,
            Err(error) => {
                self.trace().warn(&error.about("a loop cannot go on"));
                return self.playback.end(handle, Reason::NotFound);
            }
        };
        // With `since` it passes its patch's scope and limit, as an ambient does.
        let since = self.world.patches.has_rules_for(launch.sound).then(|| self.frame());
        let launch = Launch { only_for, since, ..launch };
        let refusal = self.position(self.slot_holder(actor, only_for)).is_none().then_some(Reason::Stopped);
        let successor = self.playback.start(&mut self.world, launch.clone(), &play, refusal);
        self.playback.voices.supersede(&mut self.playback.context, handle, successor);
        self.playback.change(&self.world, handle, &VoiceChange { velocity, ..Default::default() });
        self.playback.voices.each(handle, |voice| voice.set_paused(paused));
        self.world.objects.loops.kind_mut().get_mut(id).starts_at =
            self.frame() + play.delay.map_or(0, Seconds::frames);
        match (was_intercepted, self.playback.is_intercepted()) {
            (true, true) => self.playback.offer(handle, launch, &play),
            (true, false) => self.note_not_intercepted(handle),
            (false, _) => {}
        }
    }
}
