//! The server's side: what one remote player should hear, as messages.

use super::{Message, MusicCue};
use crate::base::{ActorId, Reason, TICK_FRAMES, Vector, VoiceId};
use crate::engine::playback::{Dialog, Playback};
use crate::lifecycle::SentObjects;
use crate::music::{AddressedCue, Change, Cue, Transition};
use crate::voices::{HdrOptions, Listener, PlayOptions, Voice, VoiceChange};
use crate::world::{ReverbChoice, World};
use glam::DVec3;
use std::collections::BTreeMap;

/// What a client knows of a voice.
struct SentVoice {
    id: VoiceId,
    /// None for a one-shot that started out of its range.
    state: Option<VoiceChange>,
    paused: bool,
    seeks: u32,
}

#[derive(Default)]
pub struct Relay {
    player: ActorId,
    outbox: Vec<Message>,
    /// By the voice's serial number.
    voices: BTreeMap<u64, SentVoice>,
    objects: BTreeMap<&'static str, SentObjects>,
    pose: Option<Message>,
    reverb: Option<ReverbChoice>,
    buses_revision: u64,
    hdr: Option<HdrOptions>,
}

impl Relay {
    pub fn new(player: ActorId, world: &World) -> Self {
        let mut relay = Self { player, ..Self::default() };
        relay.send_current_music(world);
        relay
    }

    pub fn take_messages(&mut self) -> Vec<Message> {
        std::mem::take(&mut self.outbox)
    }

    pub fn send_current_music(&mut self, world: &World) {
        let change = Change::to(world.music.requests.current(self.player).cloned(), Transition::Instant);
        self.outbox.push(Message::Music(MusicCue(Cue::Change(Box::new(change)))));
    }

    /// Returns false if the player is gone.
    pub fn gather(&mut self, world: &World, playback: &Playback, dialog: &Dialog, cues: &[AddressedCue]) -> bool {
        let Some(listener) = world.objects.actors.listener(self.player) else { return false };
        self.send_surroundings(world, &listener);
        let own = cues.iter().filter(|cue| cue.is_for(self.player));
        self.outbox.extend(own.map(|cue| Message::Music(MusicCue(cue.cue.clone()))));
        self.send_voices(world, playback, dialog, listener.motion.position);
        true
    }

    fn send_surroundings(&mut self, world: &World, Listener { motion, right, .. }: &Listener) {
        let [position, velocity, forward, up] =
            [motion.position, motion.velocity, motion.forward, right.cross(motion.forward)].map(Vector);
        let pose = Message::Listener { position, velocity, forward, up };
        if self.pose.replace(pose.clone()).as_ref() != Some(&pose) {
            self.outbox.push(pose);
        }
        if std::mem::replace(&mut self.buses_revision, world.buses.revision()) != world.buses.revision() {
            self.outbox
                .extend(world.buses.describe().into_iter().map(|(name, options)| Message::Bus { name, options }));
        }
        let hdr = world.hdr_options();
        if self.hdr.replace(hdr) != Some(hdr) {
            self.outbox.push(Message::Hdr(hdr));
        }
        for store in world.objects.stores() {
            let (kind, sent) = (store.kind_name(), self.objects.entry(store.kind_name()).or_default());
            self.outbox.extend(store.relay(sent).into_iter().map(|(id, options)| Message::Object {
                kind: kind.into(),
                id,
                options,
            }));
        }
        let zones = &world.objects.zones;
        let reverb = world.reverbs.of(zones.at(motion.position).and_then(|id| zones.get(id))).map(|(choice, _)| choice);
        if self.reverb.as_ref() != reverb {
            self.reverb = reverb.cloned();
            self.outbox.push(Message::Reverb(reverb.cloned()));
        }
    }

    fn send_voices(&mut self, world: &World, playback: &Playback, dialog: &Dialog, ears: DVec3) {
        let (now, voices) = (playback.context.now(), &playback.voices);
        let reaches = |voice: &Voice| voice.reaches(ears, world.settings.units_per_meter);
        self.voices.retain(|&voice, sent| {
            let goes_on =
                |live: &Voice| sent.state.is_none() || (live.seeks == sent.seeks && (!live.looping || reaches(live)));
            let stays = voices.get(sent.id).is_some_and(goes_on);
            // A one-shot that has finished here may still be sounding there.
            if !stays && sent.state.is_some() && voices.reason(sent.id) != Some(Reason::Finished) {
                self.outbox.push(Message::Stop { voice });
            }
            stays
        });
        let is_for_player =
            |live: &&Voice| !live.music && live.is_due(now) && live.only_for.is_none_or(|only| only == self.player);
        for live in voices.live().iter().filter(is_for_player) {
            let (voice, state) =
                (live.serial, live.state_at(now + TICK_FRAMES, ears, world.patches.parameters.amounts()));
            if !self.voices.contains_key(&voice) {
                let heard = reaches(live) && (live.looping || !live.has_started() || live.seeks > 0);
                if heard {
                    let bus = world.buses.get(live.bus).filter(|bus| !bus.is_retired).map(|bus| bus.name.clone());
                    let options = Box::new(PlayOptions { bus, position: state.position, ..live.options(now) });
                    self.outbox.push(match dialog.line_of(live.id) {
                        Some(line) => Message::Say { voice, line: line.into(), options },
                        None => Message::Play {
                            voice,
                            sound: playback.context.cache.sound_name(live.sound).into(),
                            options,
                        },
                    });
                } else if live.looping {
                    continue;
                }
                let sent = SentVoice {
                    id: live.id,
                    state: heard.then(VoiceChange::default),
                    paused: false,
                    seeks: live.seeks,
                };
                self.voices.insert(voice, sent);
            }
            let Some(SentVoice { state: Some(sent), paused, .. }) = self.voices.get_mut(&voice) else { continue };
            if std::mem::replace(sent, state.clone()) != state {
                self.outbox.push(Message::Change { voice, change: state });
            }
            if std::mem::replace(paused, live.is_frozen()) != *paused {
                self.outbox.push(Message::Pause { voice, paused: *paused });
            }
        }
    }
}
