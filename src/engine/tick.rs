//! The engine's part of a tick, in order.

use super::{Engine, Ray};
use crate::base::{ActorId, Event, TICK_FRAMES, VoiceId};
use crate::mixer::Overload;
use crate::voices::{self, Scene};

/// What scripts hear about at the start of a tick.
pub(crate) enum Notice {
    Voice(voices::Notice),
    Subtitle { text: std::sync::Arc<str>, speaker: Option<ActorId>, voice: VoiceId },
}

impl Engine {
    /// Takes in finished loads.
    fn pump(&mut self) {
        self.io.cache.pump(&mut self.io.trace);
        for file in std::mem::take(&mut self.io.cache.renewed) {
            self.voices.renew(&mut self.io, file);
            self.retry_ambients();
        }
    }

    /// What comes before the scripts in a tick. Gives what they should hear about.
    pub(crate) fn begin_tick(&mut self) -> Vec<Notice> {
        self.io.trace.blamed = None;
        self.io.link.collect(&mut self.io.trace);
        for overload in self.io.link.meters.take_overloads() {
            let source = match overload {
                Overload::Bus(id) => format!("bus '{}'", self.buses.name(id)),
                Overload::Reverb => "a reverb with taps".into(),
            };
            self.io.trace.warn(&voices::overload_warning(&source));
        }
        self.voices.retire(&mut self.io);
        self.io.cache.advance();
        self.pump();
        if self.loops.len() > 2 * self.voices.live().len() {
            self.loops.retain(|_, voice| self.voices.get(*voice).is_some());
        }
        self.notices.extend(self.voices.notices.drain(..).map(Notice::Voice));
        std::mem::take(&mut self.notices)
    }

    /// What comes after the scripts: music, ambients and dialog get their voices.
    pub(crate) fn gather_voices(&mut self) {
        let cues = self.music.take_cues();
        if !self.silenced {
            self.perform(&cues);
            if !self.patches.edited.is_empty() {
                self.replay_edited_patches();
            }
            self.tend_ambients();
        }
        self.cues = cues;
        self.pump();
        self.tend_dialog();
    }

    /// The voices are worked out, and the mixer is told.
    pub(crate) fn end_tick(&mut self, rays: &[Ray]) {
        let (now, cues) = (self.io.trace.now, std::mem::take(&mut self.cues));
        self.cast_rays(rays);
        self.tend_snapshots();
        let listener = self.ears();
        let scene = Scene {
            listener,
            motion_of: |id| self.actors.get(id).map(|actor| actor.motion),
            limit: self.settings.voices as usize,
            units_per_meter: self.settings.units_per_meter,
            buses: &self.buses.states,
            parameters: &self.patches.parameters.amounts,
        };
        self.voices.choose(&mut self.io, &scene);
        self.pump();
        if let Some(failed) = self.deck.start(&mut self.voices, &mut self.io) {
            let wanting = self.music.wanted.values_mut().filter(|(_, tune)| tune.as_ref() == Some(&failed));
            wanting.for_each(|(_, tune)| *tune = self.deck.tune().cloned());
        }
        self.relay(&cues);
        self.voices.drive(&mut self.io);
        self.announce_dialog();

        let zone = listener.and_then(|listener| self.zones.at(listener.motion.position));
        if std::mem::replace(&mut self.zone, zone) != zone {
            let name =
                zone.and_then(|zone| self.zones.get(zone)).map(|zone| zone.options.name.as_deref().unwrap_or(""));
            self.io.trace.record(|| Event::Zone { zone: name });
        }
        let reverb = self.zones.reverb(zone).map(|(_, reverb)| reverb);
        let sounding = self.io.link.tracks_in_use() > 0;
        self.sounded_at = if sounding { now } else { self.sounded_at };
        self.rooms.listen(&mut self.io.link, reverb, now, sounding);

        self.io.link.flush(now);
        self.io.trace.now += TICK_FRAMES;
        if self.buses.pause.is_none() {
            self.world_time += TICK_FRAMES;
            self.actors.advance(|id, position| self.ambients.moved(id, position));
        }
    }
}
