//! Network play on a client: doing what the server's messages say.

use super::{Engine, Message, MusicCue};
use crate::base::{Map, MixId, Owner, Result, Seconds, VoiceId, WallId};
use crate::music::Cue;
use crate::world::ActorOptions;

/// What stands here for each of the server's numbers.
#[derive(Default)]
pub struct Mirror {
    voices: Map<u64, VoiceId>,
    layers: Map<u64, MixId>,
    walls: Map<u64, WallId>,
}

impl Engine {
    /// On a client: does what the server says, for the local player.
    pub fn apply(&mut self, message: &Message) -> Result<()> {
        let known = |voice: &u64| self.mirror.voices.get(voice).copied().unwrap_or_default();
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
                if let Some(old) = self.mirror.layers.remove(id) {
                    self.release_mix(old);
                }
                if let Some(layer) = layer {
                    let ours = self.add_layer(Owner::RUN, layer.clone())?;
                    self.mirror.layers.insert(*id, ours);
                }
            }
            Message::Wall { id, options } => {
                if let Some(old) = self.mirror.walls.remove(id) {
                    self.walls.remove(old);
                }
                if let Some(options) = options {
                    self.mirror.walls.insert(*id, self.walls.add(Owner::RUN, (**options).clone())?);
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
        if self.mirror.voices.len() > 2 * self.voices.live().len() {
            self.mirror.voices.retain(|_, id| self.voices.get(*id).is_some());
        }
        self.mirror.voices.insert(theirs, ours);
    }
}
