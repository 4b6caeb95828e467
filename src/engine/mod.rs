//! The one API over everything below it, with no Lua in it. Scripts and games call the same methods.
//!
//! What a call makes belongs to the owner that is acting: the running script, or else the run itself.

mod actors;
mod ambients;
mod buses;
mod caching;
mod client;
mod declared;
mod dialog;
mod ending;
mod message;
mod music;
mod offers;
mod overview;
mod owners;
mod patch_play;
mod patches;
mod paths;
mod playing;
mod relay;
mod restore;
mod save;
mod save_check;
mod save_format;
mod settings;
mod snapshots;
mod staging;
mod tick;
mod volumes;
mod zones;

pub(crate) use buses::FIRST_BUSES;
pub use buses::{BusOptions, PauseOptions};
pub use caching::UnloadOptions;
pub(crate) use declared::Setter;
pub use message::{Message, MusicCue};
pub use music::NowPlaying;
pub(crate) use offers::Verdict;
pub use overview::{Counts, Mark, VoiceView};
pub(crate) use paths::Ray;
pub use paths::RayCast;
pub(crate) use save_format::{Save, SavedOwner};
pub use snapshots::{DuckOptions, MixLayer, SnapshotBus, SnapshotOptions};
pub(crate) use tick::Notice;

use crate::base::{ActorId, Definitions, Frame, Map, Owner, Result, Settings, Trace, VoiceId, ZoneId, to_seconds};
use crate::cache::Cache;
use crate::mixer::Link;
use crate::music::{Cue, Deck, Music};
use crate::patches::Patches;
use crate::voices::{Io, Listener, Voices};
use crate::world::{ActorOptions, Actors, Ambients, ReverbChoice, Rooms, Volumes, Walls, Zones};
use std::path::PathBuf;

/// The name of the player who exists from the start.
pub(crate) const LOCAL_PLAYER: &str = "local";

/// The player whose ears are used.
struct Heard {
    name: String,
    /// None while there is no player of that name.
    player: Option<ActorId>,
    ever_joined: bool,
}

/// Sound, the world and the cache, as scripts have them. Get it from [`Runtime::engine`](crate::Runtime::engine).
///
/// An id whose thing is gone is harmless. What a game makes through it outlasts levels and scripts.
pub struct Engine {
    pub(crate) io: Io,
    pub(crate) acting: Owner,
    pub(crate) root: PathBuf,
    /// It writes no file.
    pub(crate) isolated: bool,
    settings: Settings,
    /// The name of each script, by its number.
    scripts: Vec<String>,
    /// Each script's place in the load order.
    pub(crate) ranks: Vec<u32>,

    pub(crate) voices: Voices,
    /// By script and `id`.
    loops: Map<(u32, String), VoiceId>,
    buses: buses::Buses,
    patches: Patches,
    snapshots: snapshots::Snapshots,
    dialog: dialog::Dialog,
    notices: Vec<Notice>,
    /// None while no script intercepts plays.
    pub(crate) offers: Option<Vec<offers::Offer>>,

    pub(crate) actors: Actors,
    /// The actors that have gone since scripts last heard.
    pub(crate) destroyed: Vec<ActorId>,
    local: ActorId,
    heard: Heard,
    /// The run is over.
    silenced: bool,
    ambients: Ambients,
    zones: Zones,
    pub(crate) presets: Definitions<String, ReverbChoice>,
    zone: Option<ZoneId>,
    rooms: Rooms,
    walls: Walls,
    pub(crate) volumes: Volumes,
    ray_cast: Option<RayCast>,
    /// There were walls, zones or a ray cast in the last tick.
    paths_matter: bool,
    /// The frame at which the mixer last had a track.
    sounded_at: Frame,
    /// The clock, less the time spent in `game.pause`.
    world_time: Frame,

    music: Music,
    deck: Deck,
    /// This tick's, each for one player or for all.
    cues: Vec<(Option<ActorId>, Cue)>,
    relays: relay::Relays,
    mirror: client::Mirror,
    declared: declared::Declared,
    staging: Option<Box<staging::Staging>>,
}

impl Engine {
    pub(crate) fn new(
        root: PathBuf,
        settings: Settings,
        cache: Cache,
        link: Link,
        trace: Trace,
        player: &str,
        seed: u64,
    ) -> Result<Self> {
        let mut actors = Actors::default();
        let named =
            ActorOptions { name: Some(LOCAL_PLAYER.into()), class: Some("player".into()), ..Default::default() };
        let local = actors.spawn(Owner::RUN, &named)?;
        actors.give_ears(local, None);
        let mut io = Io { cache, link, trace };
        let buses = buses::Buses::new(&mut io.link)?;
        io.cache.load_stage(1);
        io.cache.finish_loads(&mut io.trace);
        Ok(Self {
            io,
            acting: Owner::RUN,
            root,
            isolated: false,
            settings,
            scripts: vec![String::new()],
            ranks: vec![0],
            presets: Definitions::default(),
            offers: None,
            destroyed: Vec::new(),
            volumes: Volumes::default(),
            staging: None,
            voices: Voices::default(),
            loops: Map::default(),
            buses,
            patches: Patches::new(seed),
            snapshots: Default::default(),
            walls: Walls::default(),
            ray_cast: None,
            paths_matter: false,
            sounded_at: 0,
            cues: Vec::new(),
            dialog: Default::default(),
            notices: Vec::new(),
            actors,
            local,
            heard: Heard { name: player.into(), player: None, ever_joined: false },
            silenced: false,
            ambients: Ambients::default(),
            zones: Zones::default(),
            zone: None,
            rooms: Rooms::default(),
            world_time: 0,
            music: Music::default(),
            deck: Deck::default(),
            relays: Default::default(),
            mirror: Default::default(),
            declared: Default::default(),
        })
    }

    #[inline]
    fn ears(&self) -> Option<Listener> {
        self.actors.listener(self.heard.player?)
    }

    /// Seconds since the start, at the tick that is running or comes next.
    pub fn now(&self) -> f64 {
        to_seconds(self.io.trace.now)
    }

    /// How many script errors, missing sounds and bad files there have been.
    pub fn errors(&self) -> u64 {
        self.io.trace.errors()
    }
}
