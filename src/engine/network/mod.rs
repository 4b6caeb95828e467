//! Network play: a server tells each client what its player should hear, and the client's engine does so.

mod client;
mod message;
mod relay;

pub use message::{Message, MusicCue};

use super::Engine;
use super::playback::{Dialog, Playback};
use crate::base::{ActorId, Result, ensure};
use crate::music::AddressedCue;
use crate::world::World;
use relay::Relay;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Network {
    /// On a server, for each remote player.
    relays: BTreeMap<ActorId, Relay>,
    mirror: client::Mirror,
}

impl Network {
    pub fn players(&self) -> impl Iterator<Item = ActorId> {
        self.relays.keys().copied()
    }

    /// Gathers a tick's messages. A player who is gone loses the relay.
    pub fn relay(&mut self, world: &World, playback: &Playback, dialog: &Dialog, cues: &[AddressedCue]) {
        self.relays.retain(|_, relay| relay.gather(world, playback, dialog, cues));
    }

    pub fn resend_music(&mut self, world: &World) {
        self.relays.values_mut().for_each(|relay| relay.send_current_music(world));
    }
}

impl Engine {
    /// Starts to gather messages for a remote player. Take them with [`Engine::take_messages`].
    pub fn start_relay(&mut self, player: ActorId) -> Result<()> {
        ensure!(self.world.objects.actors.is_player(player), "this actor is not a player");
        self.network.relays.insert(player, Relay::new(player, &self.world));
        Ok(())
    }

    /// The messages for `player` since the last call. They gather until they are taken, or the player is destroyed.
    pub fn take_messages(&mut self, player: ActorId) -> Vec<Message> {
        self.network.relays.get_mut(&player).map(Relay::take_messages).unwrap_or_default()
    }
}
