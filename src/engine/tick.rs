//! The engine's part of a tick, in order, and the end of a run.

use super::{Engine, Ray};
use crate::base::{ActorId, Error, Event, Frame, Reason, Status, VoiceId, Word};
use crate::music::{AddressedCue, Deck};
use crate::voices::{self, Scene, TickContext, Voice};
use crate::world::Crossing;

/// What scripts hear about at the start of a tick.
pub(crate) enum Notice {
    Voice(voices::VoiceNotice),
    Subtitle { text: std::sync::Arc<str>, speaker: Option<ActorId>, voice: VoiceId },
}

impl Engine {
    /// Takes in finished loads.
    fn pump(&mut self) {
        let (context, voices) = (&mut self.playback.context, &mut self.playback.voices);
        context.cache.pump(&mut context.trace);
        for file in std::mem::take(&mut context.cache.renewed) {
            voices.renew(context, file);
            self.ambients.retry_failed();
        }
    }

    /// What comes before the scripts in a tick. Returns what they should hear about.
    pub(crate) fn begin_tick(&mut self) -> Vec<Notice> {
        let context = &mut self.playback.context;
        context.trace.blamed = None;
        context.link.collect(&mut context.trace);
        self.router.report_overloads(&self.world.buses, context);
        self.playback.voices.retire(context);
        context.cache.advance();
        self.pump();
        let mut notices = self.dialog.take_subtitles();
        for notice in std::mem::take(&mut self.playback.voices.notices) {
            if let voices::VoiceNotice::Ended(voice, _) = notice {
                self.expire_loop_of(voice);
            }
            notices.push(Notice::Voice(notice));
        }
        notices
    }

    /// Finds who has entered, left or stayed in each volume since the last call.
    pub(crate) fn sweep_volumes(&mut self) {
        let objects = &mut self.world.objects;
        objects.volumes.kind_mut().sweep(&mut objects.actors, &objects.zones);
        for (volume, actor, crossing) in objects.volumes.unreported().filter(|report| report.2 != Crossing::Stay) {
            self.playback.context.trace.record(|| Event::Trigger {
                volume: objects.volumes.get(volume).and_then(|volume| volume.options.name.as_deref()),
                actor: objects.actors.get(actor).and_then(|actor| actor.name.as_deref()),
                crossing: crossing.as_str(),
            });
        }
    }

    /// What comes after the scripts: music, ambients and dialog get their voices. Returns the tick's music cues.
    pub(crate) fn gather_voices(&mut self) -> Vec<AddressedCue> {
        let cues = self.world.music.requests.take_cues();
        if !self.playback.is_silenced() {
            let edited = self.world.patches.take_edited();
            if !edited.is_empty() {
                self.deck.restart_if_playing(&edited, &self.playback.voices, &mut self.playback.context);
                self.restart_edited_loops(&edited);
                self.ambients.restart(&mut self.playback, |sound| self.world.patches.reaches_any(sound, &edited));
            }
            self.perform_music(&cues);
            self.ambients.tend(&mut self.world, &mut self.playback, self.network.players());
        }
        self.pump();
        self.dialog.tend(&self.world.objects.actors, &mut self.playback);
        self.world.objects.walls.kind_mut().advance();
        cues
    }

    /// The rays that are due in this tick. `scripted` says that a script has a ray cast.
    pub(crate) fn plan_rays(&mut self, scripted: bool) -> Vec<Ray> {
        self.paths.plan(&self.world, &mut self.playback, scripted)
    }

    /// The voices are worked out, and the mixer is told.
    pub(crate) fn end_tick(&mut self, rays: &[Ray], cues: &[AddressedCue]) {
        self.router.follow(&mut self.world, &mut self.playback);
        self.paths.cast(rays, &self.world, &mut self.playback);
        let scene = Scene {
            listener: self.playback.heard.listener(&self.world.objects.actors),
            motion_of: |id| self.world.objects.actors.get(id).map(|actor| actor.motion),
            limit: self.world.settings.voices as usize,
            units_per_meter: self.world.settings.units_per_meter,
            buses: self.router.states(),
            parameters: self.world.patches.parameters.amounts(),
        };
        self.playback.voices.choose(&mut self.playback.context, &scene);
        self.pump();
        self.start_music();
        self.network.relay(&self.world, &self.playback, &self.dialog, cues);
        self.playback.voices.drive(&mut self.playback.context);
        self.dialog.announce(&mut self.playback);
        self.paths.listen(&self.world, &mut self.playback);
        self.playback.context.end_tick();
        if !self.is_paused() {
            self.world.objects.actors.kind_mut().advance();
        }
    }

    /// Whether a one-shot is under way, an actor may yet reach a trigger, or a script has yet to hear of something.
    pub(crate) fn is_busy(&self) -> bool {
        let ends_by_itself = |voice: &Voice| !voice.looping || voice.is_stopping();
        let objects = &self.world.objects;
        self.dialog.has_subtitles()
            || (objects.volumes.len() > 0 && objects.actors.has_journeys() && !self.is_paused())
            || self.playback.voices.live().iter().any(|voice| ends_by_itself(voice) && voice.status() != Status::Paused)
    }

    /// The frame at which the reverbs' tails would be over if nothing more sounded.
    pub(crate) fn tails_end(&self) -> Frame {
        self.paths.tails_end(self.router.tail(&self.world.buses))
    }

    /// Fades out everything, for the end of a run.
    pub(crate) fn silence(&mut self) {
        self.playback.silence();
        self.deck = Deck::default();
        self.playback.end_voices(Reason::Stopped, |_| true);
    }

    /// Gives the reports that are due at the end of a run.
    pub(crate) fn finish(&mut self) {
        self.show_cache_info(true);
        let TickContext { trace, .. } = &mut self.playback.context;
        let heard = &self.playback.heard;
        if !heard.has_ever_joined() && self.world.objects.actors.find_player(heard.name()).is_none() {
            trace.error(&Error::new(format!("no player called '{}' was ever added", heard.name())));
        }
    }
}
