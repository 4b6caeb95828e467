//! Network play: what a remote player should hear, as messages that the runtime on that player's machine applies.

use super::{BusOptions, Engine, MixLayer};
use crate::base::{ActorId, Map, MixId, Owner, Reason, Result, Seconds, TICK_FRAMES, Vector, VoiceId, WallId, ensure};
use crate::music::{self, Cue, Transition};
use crate::voices::{HdrOptions, PlayOptions, VoiceChange};
use crate::world::{ActorOptions, ReverbChoice, WallOptions};
use serde::{Deserialize, Serialize};
use slotmap::Key;
use std::collections::BTreeMap;

/// One change in what a remote player hears. Send these in order, in any format that describes itself, such as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// The player's ears have moved or turned.
    Listener {
        /// Where they are.
        position: Vector,
        /// World units a second.
        velocity: Vector,
        /// The way that they face.
        forward: Vector,
        /// The way that is up.
        up: Vector,
    },
    /// A bus is made or changed.
    Bus {
        /// The bus's name.
        name: String,
        /// All of its options.
        options: BusOptions,
    },
    /// The HDR window's options have changed.
    Hdr(HdrOptions),
    /// A snapshot or a duck comes, or goes.
    Mix {
        /// The server's number for it.
        id: u64,
        /// None when it goes.
        layer: Option<MixLayer>,
    },
    /// A wall comes, opens, closes or goes.
    Wall {
        /// The server's number for it.
        id: u64,
        /// None when it goes.
        options: Option<Box<WallOptions>>,
    },
    /// The reverb at the listener has changed.
    Reverb(Option<ReverbChoice>),
    /// A sound starts.
    Play {
        /// The server's number for the voice.
        voice: u64,
        /// Its file, sample or patch.
        sound: String,
        /// How to play it.
        options: Box<PlayOptions>,
    },
    /// A voice line, which the client plays in its own language.
    Say {
        /// The server's number for the voice.
        voice: u64,
        /// Its path under `localization/LANGUAGE/`.
        line: String,
        /// How to play it.
        options: Box<PlayOptions>,
    },
    /// A voice's volume, pitch, place or parameters have changed.
    Change {
        /// The server's number for the voice.
        voice: u64,
        /// The new values.
        change: VoiceChange,
    },
    /// A voice is held, or goes on.
    Pause {
        /// The server's number for the voice.
        voice: u64,
        /// Whether it is now held.
        paused: bool,
    },
    /// A voice stops.
    Stop {
        /// The server's number for the voice.
        voice: u64,
    },
    /// A change of song, a stinger or a layer.
    Music(MusicCue),
}

/// What [`Message::Music`] carries. Only Hark reads what is inside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MusicCue(pub(super) Cue);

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
pub struct Relays {
    relays: BTreeMap<ActorId, Relay>,
    /// On a client: the voice for each of the server's.
    applied: Map<u64, VoiceId>,
    layers: Map<u64, MixId>,
    walls: Map<u64, WallId>,
}

impl Relays {
    pub fn players(&self) -> impl Iterator<Item = ActorId> {
        self.relays.keys().copied()
    }
}

impl Engine {
    /// Starts to gather messages for a remote player. Take them with [`Engine::take_messages`].
    pub fn start_relay(&mut self, player: ActorId) -> Result<()> {
        ensure!(self.actors.is_player(player), "this actor is not a player");
        let tune = self.music.current(player).cloned();
        let outbox =
            vec![Message::Music(MusicCue(Cue::Change(Box::new(music::Change::to(tune, Transition::Instant)))))];
        self.relays.relays.insert(player, Relay { outbox, ..Relay::default() });
        Ok(())
    }

    /// The messages for `player` since the last call. They gather until they are taken, or the player is destroyed.
    pub fn take_messages(&mut self, player: ActorId) -> Vec<Message> {
        self.relays.relays.get_mut(&player).map(|relay| std::mem::take(&mut relay.outbox)).unwrap_or_default()
    }

    pub(super) fn relay(&mut self, cues: &[(Option<ActorId>, Cue)]) {
        let mut relays = std::mem::take(&mut self.relays.relays);
        relays.retain(|&player, relay| self.relay_to(player, relay, cues).is_some());
        self.relays.relays = relays;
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

    /// On a client: does what the server says, for the local player.
    pub fn apply(&mut self, message: &Message) -> Result<()> {
        let known = |voice: &u64| self.relays.applied.get(voice).copied().unwrap_or_default();
        match message {
            Message::Play { voice, sound, options } => {
                self.play(sound, options).map(|id| self.note_applied(*voice, id))?
            }
            Message::Say { voice, line, options } => {
                self.say_alone(line, options).map(|id| self.note_applied(*voice, id))?
            }
            Message::Change { voice, change } => self.change(known(voice), change),
            Message::Pause { voice, paused: true } => self.pause(known(voice)),
            Message::Pause { voice, paused: false } => self.resume(known(voice)),
            Message::Stop { voice } => self.stop(known(voice), Seconds::ZERO),
            Message::Bus { name, options } => self.set_bus(name, options)?,
            Message::Hdr(options) => self.set_hdr(options)?,
            Message::Mix { id, layer } => {
                if let Some(old) = self.relays.layers.remove(id) {
                    self.release_mix(old);
                }
                if let Some(layer) = layer {
                    let ours = self.add_layer(Owner::RUN, layer.clone())?;
                    self.relays.layers.insert(*id, ours);
                }
            }
            Message::Wall { id, options } => {
                if let Some(old) = self.relays.walls.remove(id) {
                    self.walls.remove(old);
                }
                if let Some(options) = options {
                    self.relays.walls.insert(*id, self.walls.add(Owner::RUN, (**options).clone())?);
                }
            }
            Message::Reverb(reverb) => self.set_level_reverb(reverb.clone())?,
            Message::Music(MusicCue(Cue::Change(change))) => self.music.change(Owner::RUN, None, (**change).clone()),
            Message::Music(MusicCue(cue)) => self.music.cue(None, cue.clone()),
            &Message::Listener { position, velocity, forward, up } => {
                let [position, velocity, forward, up] = [position, velocity, forward, up].map(Some);
                self.set_actor(self.local, &ActorOptions { position, velocity, forward, up, ..Default::default() })?;
            }
        }
        Ok(())
    }

    fn note_applied(&mut self, theirs: u64, ours: VoiceId) {
        if self.relays.applied.len() > 2 * self.voices.live().len() {
            self.relays.applied.retain(|_, id| self.voices.get(*id).is_some());
        }
        self.relays.applied.insert(theirs, ours);
    }
}
