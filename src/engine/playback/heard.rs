use crate::base::ActorId;
use crate::voices::Listener;
use crate::world::Actors;

/// The player whose ears are used.
pub struct HeardPlayer {
    name: String,
    /// None while there is no player of that name.
    player: Option<ActorId>,
    ever_joined: bool,
}

impl HeardPlayer {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), player: None, ever_joined: false }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn player(&self) -> Option<ActorId> {
        self.player
    }

    pub fn has_ever_joined(&self) -> bool {
        self.ever_joined
    }

    #[inline]
    pub fn listener(&self, actors: &Actors) -> Option<Listener> {
        actors.listener(self.player?)
    }

    /// Looks for a player of its name if it has none. Returns whether that changed who is heard.
    pub fn follow(&mut self, actors: &Actors) -> bool {
        if self.player.is_some_and(|player| actors.get(player).is_some()) {
            return false;
        }
        let found = actors.find_player(&self.name);
        self.ever_joined |= found.is_some();
        std::mem::replace(&mut self.player, found) != found
    }
}
