//! The calls that scripts and games make, by area. Each acts for the engine's `caller`.

mod actors;
mod caching;
mod loops;
mod mix;
mod music;
mod patches;
mod playing;
mod settings;
mod space;

pub use caching::UnloadOptions;
pub(super) use music::MUSIC;
pub use music::NowPlaying;

use super::Engine;
use crate::base::Result;
use crate::lifecycle::Kind;
use crate::world::{HasStore, Objects};

impl Engine {
    /// Makes an object of any kind, unless an earlier run of the calling body has.
    pub(crate) fn declare<K: Kind>(&mut self, options: &K::Options) -> Result<K::Id>
    where
        Objects: HasStore<K>,
    {
        Ok(self.world.objects.declare::<K>(&self.caller, options)?.0)
    }

    /// Changes what `options` gives in an object of any kind.
    pub(crate) fn alter<K: Kind>(&mut self, id: K::Id, options: &K::Options) -> Result<()>
    where
        Objects: HasStore<K>,
    {
        self.world.objects.change::<K>(&self.caller, id, options)
    }

    /// Removes an object of any kind. It fails only if a mod did not make it.
    pub(crate) fn remove<K: Kind>(&mut self, id: K::Id) -> Result<()>
    where
        Objects: HasStore<K>,
    {
        self.world.objects.remove::<K>(&self.caller, id).map(drop)
    }

    /// Whether the caller is the opening of an unchanged body in a load, whose calls the save has the effects of.
    fn is_replaying(&self) -> bool {
        self.world.objects.bodies.is_replaying(&self.caller)
    }

    /// The caller, as the owner of what a save keeps whoever set it, such as the music.
    fn saved_owner(&self) -> crate::lifecycle::Owner {
        use crate::lifecycle::Owner;
        if self.caller.owner() == Owner::GAME { Owner::RUN } else { self.caller.owner() }
    }
}
