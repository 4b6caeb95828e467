//! The one API over everything below it, with no Lua in it. Scripts and games call the same methods.
//!
//! A call, in `calls`, changes the [`World`] on behalf of whoever is acting. In each tick the parts in `playback` have
//! the voices and the mixer follow that world.

mod calls;
mod network;
mod overview;
mod playback;
mod reruns;
mod saves;
mod tick;

pub use calls::{NowPlaying, UnloadOptions};
pub use network::{Message, MusicCue};
pub use overview::{Counts, Mark, VoiceView};
pub use playback::RayCast;
pub(crate) use playback::{Ray, Verdict};
pub(crate) use saves::SavedEngine;
pub(crate) use tick::Notice;

use crate::base::{ActorId, Frame, Result, Settings, Trace, to_seconds};
use crate::cache::Cache;
use crate::lifecycle::{Caller, Owner};
use crate::mixer::MixerLink;
use crate::music::Deck;
use crate::voices::TickContext;
use crate::world::{LOCAL_PLAYER, World};
use network::Network;
use playback::{AmbientVoices, BusRouter, Dialog, Paths, Playback};
use reruns::Pending;

/// Sound, the world and the cache, as scripts have them. Get it from [`Runtime::engine`](crate::Runtime::engine).
///
/// An id whose thing is gone is harmless. What a game makes through it outlasts levels, scripts and loads, and is not
/// saved.
pub struct Engine {
    pub(crate) world: World,
    pub(crate) caller: Caller,
    pub(crate) playback: Playback,
    ambients: AmbientVoices,
    dialog: Dialog,
    deck: Deck,
    router: BusRouter,
    paths: Paths,
    network: Network,
    pending: Pending,
    local: ActorId,
    /// Where the run may write files. None for a run that writes none.
    pub(crate) output_folder: Option<std::path::PathBuf>,
}

impl Engine {
    /// `player` is the one whose ears are used.
    pub(crate) fn new(settings: Settings, context: TickContext, player: &str, seed: u64) -> Result<Self> {
        let mut engine = Self {
            world: World::new(settings, seed),
            caller: Caller::default(),
            playback: Playback::new(context, player),
            ambients: AmbientVoices::default(),
            dialog: Dialog::default(),
            deck: Deck::default(),
            router: BusRouter::default(),
            paths: Paths::default(),
            network: Network::default(),
            pending: Pending::default(),
            local: ActorId::default(),
            output_folder: None,
        };
        engine.local = engine.act_for(Owner::RUN, |engine| engine.add_player(LOCAL_PLAYER))?;
        engine.hold_stage(1);
        let TickContext { cache, trace, .. } = &mut engine.playback.context;
        cache.finish_loads(trace);
        Ok(engine)
    }

    /// Seconds since the start, at the tick that is running or comes next.
    pub fn now(&self) -> f64 {
        to_seconds(self.frame())
    }

    /// How many script errors, missing sounds and bad files there have been.
    pub fn errors(&self) -> u64 {
        self.playback.context.trace.errors()
    }

    /// As [`Engine::now`], in frames.
    #[inline]
    pub(crate) fn frame(&self) -> Frame {
        self.playback.context.now()
    }

    /// Frames of play, which a load puts back.
    pub(crate) fn game_time(&self) -> Frame {
        self.frame().saturating_add_signed(self.world.time_lead)
    }

    #[inline]
    pub(crate) fn cache(&self) -> &Cache {
        &self.playback.context.cache
    }

    #[inline]
    pub(crate) fn cache_mut(&mut self) -> &mut Cache {
        &mut self.playback.context.cache
    }

    #[inline]
    pub(crate) fn trace(&mut self) -> &mut Trace {
        &mut self.playback.context.trace
    }

    pub(crate) fn link(&self) -> &MixerLink {
        &self.playback.context.link
    }

    pub(crate) fn act_for<T>(&mut self, owner: Owner, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.caller.act_for(owner);
        let result = work(self);
        self.caller.act_for(before);
        result
    }

    /// Whether the caller is a body that runs again, and had set `target` to `value` by this point the first time.
    #[inline]
    pub(crate) fn repeats(&mut self, target: &impl serde::Serialize, value: &impl serde::Serialize) -> bool {
        self.world.objects.bodies.repeats(&self.caller, target, value)
    }
}
