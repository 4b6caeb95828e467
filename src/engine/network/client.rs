//! The client's side: doing what the server's messages say.

use super::{Message, MusicCue};
use crate::base::{Map, Result, Seconds, VoiceId, bail};
use crate::engine::Engine;
use crate::lifecycle::{ObjectId, Owner};
use crate::music::{Cue, MusicRequest};
use crate::world::ActorOptions;

/// What stands here for each of the server's numbers.
#[derive(Default)]
pub struct Mirror {
    voices: Map<u64, VoiceId>,
    objects: Map<(&'static str, u64), ObjectId>,
}

impl Engine {
    /// On a client: does what the server says, for the local player.
    pub fn apply(&mut self, message: &Message) -> Result<()> {
        let known = |voice: &u64| self.network.mirror.voices.get(voice).copied().unwrap_or_default();
        match message {
            Message::Play { voice, sound, options } => {
                self.play(sound, options).map(|id| self.mirror_voice(*voice, id))?
            }
            Message::Say { voice, line, options } => {
                self.add_line(None, line, options, false).map(|id| self.mirror_voice(*voice, id))?
            }
            Message::Change { voice, change } => self.change(known(voice), change),
            Message::Pause { voice, paused: true } => self.pause(known(voice)),
            Message::Pause { voice, paused: false } => self.resume(known(voice)),
            Message::Stop { voice } => self.stop(known(voice), Seconds::ZERO),
            Message::Bus { name, options } => self.set_bus(name, options)?,
            Message::Hdr(options) => self.set_hdr(options)?,
            Message::Object { kind, id, options } => self.mirror_object(kind, *id, options.as_ref())?,
            Message::Reverb(reverb) => self.set_level_reverb(reverb.clone())?,
            Message::Music(MusicCue(Cue::Change(change))) => {
                let request =
                    MusicRequest { owner: Owner::RUN, player: None, tune: change.tune.clone(), borrowed: None };
                self.world.music.requests.request(request, (**change).clone());
            }
            Message::Music(MusicCue(cue)) => self.world.music.requests.cue(Owner::RUN, None, cue.clone()),
            &Message::Listener { position, velocity, forward, up } => {
                let [position, velocity, forward, up] = [position, velocity, forward, up].map(Some);
                self.set_actor(self.local, &ActorOptions { position, velocity, forward, up, ..Default::default() })?;
            }
        }
        Ok(())
    }

    fn mirror_voice(&mut self, theirs: u64, ours: VoiceId) {
        let (mirrored, voices) = (&mut self.network.mirror.voices, &self.playback.voices);
        if mirrored.len() > 2 * voices.live().len() {
            mirrored.retain(|_, id| voices.get(*id).is_some());
        }
        mirrored.insert(theirs, ours);
    }

    fn mirror_object(&mut self, kind: &str, number: u64, options: Option<&serde_json::Value>) -> Result<()> {
        let (mut stores, bodies) = self.world.objects.stores_and_bodies();
        let Some(store) = stores.find(|store| store.kind_name() == kind) else {
            bail!("unknown kind of object '{kind}'")
        };
        let (copies, key) = (&mut self.network.mirror.objects, (store.kind_name(), number));
        match store.mirror(self.caller.author(), bodies, copies.get(&key).copied(), options)? {
            Some(copy) => copies.insert(key, copy),
            None => copies.remove(&key),
        };
        Ok(())
    }
}
