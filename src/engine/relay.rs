//! Network play on the server: what each remote player should hear, as messages.

use super::{Engine, Message, MusicCue};
use crate::base::{ActorId, MixId, Reason, Result, TICK_FRAMES, Vector, VoiceId, WallId, ensure};
use crate::music::{self, Cue, Transition};
use crate::voices::{HdrOptions, PlayOptions, VoiceChange};
use crate::world::ReverbChoice;
use slotmap::Key;
use std::collections::BTreeMap;

/// What a client knows of a voice.
struct Sent {
    id: VoiceId,
    /// None for a one-shot that started out of its range.
    state: Option<VoiceChange>,
    paused: bool,
    seeks: u32,
}

#[derive(Default)]
struct Relay {
    outbox: Vec<Message>,
    /// By the voice's serial number.
    voices: BTreeMap<u64, Sent>,
    listener: Option<Message>,
    reverb: Option<ReverbChoice>,
    buses: u64,
    hdr: Option<HdrOptions>,
    layers: Vec<MixId>,
    /// Whether each is open, as of `walls_revision`.
    walls: BTreeMap<WallId, Option<bool>>,
    walls_revision: u64,
}

#[derive(Default)]
pub struct Relays(BTreeMap<ActorId, Relay>);

impl Relays {
    pub fn players(&self) -> impl Iterator<Item = ActorId> {
        self.0.keys().copied()
    }
}

impl Engine {
    /// Starts to gather messages for a remote player. Take them with [`Engine::take_messages`].
    pub fn start_relay(&mut self, player: ActorId) -> Result<()> {
        ensure!(self.actors.is_player(player), "this actor is not a player");
        let tune = self.music.current(player).cloned();
        let outbox =
            vec![Message::Music(MusicCue(Cue::Change(Box::new(music::Change::to(tune, Transition::Instant)))))];
        self.relays.0.insert(player, Relay { outbox, ..Relay::default() });
        Ok(())
    }

    /// The messages for `player` since the last call. They gather until they are taken, or the player is destroyed.
    pub fn take_messages(&mut self, player: ActorId) -> Vec<Message> {
        self.relays.0.get_mut(&player).map(|relay| std::mem::take(&mut relay.outbox)).unwrap_or_default()
    }

    pub(super) fn relay(&mut self, cues: &[(Option<ActorId>, Cue)]) {
        let mut relays = std::mem::take(&mut self.relays.0);
        relays.retain(|&player, relay| self.relay_to(player, relay, cues).is_some());
        self.relays.0 = relays;
    }

    /// None if the player is gone.
    fn relay_to(&self, player: ActorId, relay: &mut Relay, cues: &[(Option<ActorId>, Cue)]) -> Option<()> {
        let listener = self.actors.listener(player)?;
        let ears = listener.motion;
        let [position, velocity, forward, up] =
            [ears.position, ears.velocity, ears.forward, listener.right.cross(ears.forward)].map(Vector);
        let pose = Message::Listener { position, velocity, forward, up };
        if relay.listener.replace(pose.clone()).as_ref() != Some(&pose) {
            relay.outbox.push(pose);
        }
        if std::mem::replace(&mut relay.buses, self.buses.revision) != self.buses.revision {
            relay
                .outbox
                .extend(self.buses.describe().into_iter().map(|(name, options)| Message::Bus { name, options }));
        }
        self.relay_mix(relay);
        self.relay_walls(relay);
        let reverb = self.zones.reverb(self.zones.at(ears.position)).map(|(choice, _)| choice);
        if relay.reverb.as_ref() != reverb {
            relay.reverb = reverb.cloned();
            relay.outbox.push(Message::Reverb(reverb.cloned()));
        }
        let own = cues.iter().filter(|(only, _)| only.is_none_or(|only| only == player));
        relay.outbox.extend(own.map(|(_, cue)| Message::Music(MusicCue(cue.clone()))));

        let now = self.io.trace.now;
        let reaches = |voice: &crate::voices::Voice| voice.reaches(ears.position, self.settings.units_per_meter);
        relay.voices.retain(|&voice, sent| {
            let live = self.voices.get(sent.id);
            let stays = live.is_some_and(|live| {
                sent.state.is_none() || (live.seeks == sent.seeks && (!live.looping || reaches(live)))
            });
            // A one-shot that has finished here may still be sounding there.
            if !stays && sent.state.is_some() && self.voices.reason(sent.id) != Some(Reason::Finished) {
                relay.outbox.push(Message::Stop { voice });
            }
            stays
        });
        for live in self
            .voices
            .live()
            .iter()
            .filter(|live| !live.music && live.is_due(now) && live.only_for.is_none_or(|only| only == player))
        {
            let (voice, state) =
                (live.serial, live.state_at(now + TICK_FRAMES, ears.position, &self.patches.parameters.amounts));
            if !relay.voices.contains_key(&voice) {
                let heard = reaches(live) && (live.looping || !live.has_started() || live.seeks > 0);
                if heard {
                    let bus = Some(self.buses.name(live.bus).into());
                    let options =
                        Box::new(PlayOptions { bus, id: None, position: state.position, ..live.options(now) });
                    relay.outbox.push(match self.dialog.line_of(live.id) {
                        Some(line) => Message::Say { voice, line: line.into(), options },
                        None => Message::Play { voice, sound: self.io.cache.sound_name(live.sound).into(), options },
                    });
                } else if live.looping {
                    continue;
                }
                relay.voices.insert(
                    voice,
                    Sent { id: live.id, state: heard.then(VoiceChange::default), paused: false, seeks: live.seeks },
                );
            }
            let Some(Sent { state: Some(sent), paused, .. }) = relay.voices.get_mut(&voice) else { continue };
            if std::mem::replace(sent, state.clone()) != state {
                relay.outbox.push(Message::Change { voice, change: state });
            }
            if std::mem::replace(paused, live.is_frozen()) != *paused {
                relay.outbox.push(Message::Pause { voice, paused: *paused });
            }
        }
        Some(())
    }

    fn relay_mix(&self, relay: &mut Relay) {
        let hdr = self.voices.hdr.options();
        if relay.hdr.replace(hdr) != Some(hdr) {
            relay.outbox.push(Message::Hdr(hdr));
        }
        let layers = &self.snapshots.layers;
        let held: Vec<_> = self.snapshots.order.iter().copied().filter(|&id| !layers[id].released).collect();
        if held != relay.layers {
            let gone = relay.layers.iter().filter(|id| !held.contains(id)).map(|id| (id, None));
            let new =
                held.iter().filter(|id| !relay.layers.contains(id)).map(|id| (id, Some(layers[*id].effect.clone())));
            relay.outbox.extend(gone.chain(new).map(|(id, layer)| Message::Mix { id: id.data().as_ffi(), layer }));
            relay.layers = held;
        }
    }

    fn relay_walls(&self, relay: &mut Relay) {
        if std::mem::replace(&mut relay.walls_revision, self.walls.revision) == self.walls.revision {
            return;
        }
        let mut send = |id: WallId, options| relay.outbox.push(Message::Wall { id: id.data().as_ffi(), options });
        relay.walls.extract_if(.., |&id, _| !self.walls.contains(id)).for_each(|(id, _)| send(id, None));
        for (id, wall) in self.walls.iter() {
            if relay.walls.insert(id, wall.options.open) != Some(wall.options.open) {
                send(id, Some(Box::new(wall.options.clone())));
            }
        }
    }
}
