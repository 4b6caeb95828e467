//! Who is acting, and what goes when an owner does.

use super::Engine;
use crate::base::{Owner, Reason};

impl Engine {
    /// The number of the script called `name`. It is the same for the whole run.
    pub(crate) fn script_number(&mut self, name: &str, rank: u32) -> u32 {
        let known = self.scripts.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.scripts.push(name.into());
            self.ranks.push(rank);
            self.scripts.len() - 1
        }) as u32
    }

    pub(crate) fn script_names(&self) -> &[String] {
        &self.scripts
    }

    pub(super) fn act_as<T>(&mut self, owner: Owner, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.acting, owner);
        let result = work(self);
        self.acting = before;
        result
    }

    /// Removes all that `owner` has.
    pub(crate) fn release(&mut self, owner: Owner) {
        self.declared.release(owner);
        self.voices.end_all(&mut self.io, Reason::Stopped, |voice, _| owner.covers(voice.owner));
        for id in self.actors.all(&Default::default()) {
            if self.actors.get(id).is_some_and(|actor| owner.covers(actor.owner)) {
                self.remove_actor(id);
            }
        }
        self.zones.release(owner);
        self.presets.release(owner);
        self.walls.remove_all(|other| owner.covers(other));
        self.volumes.remove_all(|other| owner.covers(other));
        self.patches.release(owner);
        self.snapshots.release(owner);
        self.music.release(owner);
        self.uncover_music();
        self.io.cache.release_owner(owner);
        self.stop_unloaded();
    }
}
