//! The one API over everything below it, with no Lua in it. Scripts and games call the same methods.
//!
//! What a call makes belongs to the owner that is acting: the running script, or else the run itself.

mod ambients;
mod buses;
mod caching;
mod declared;
mod dialog;
mod music;
mod offers;
mod overview;
mod patches;
mod paths;
mod playing;
mod relay;
mod save;
mod save_check;
mod save_format;
mod snapshots;
mod staging;
mod volumes;
mod world;

pub use buses::{BusOptions, PauseOptions};
pub use caching::UnloadOptions;
pub(crate) use declared::Setter;
pub use music::NowPlaying;
pub(crate) use offers::Verdict;
pub use overview::{Mark, VoiceView};
pub(crate) use paths::Ray;
pub use paths::RayCast;
pub use relay::Message;
pub(crate) use save_format::{Save, SavedOwner};
pub use snapshots::{DuckOptions, MixLayer, SnapshotBus, SnapshotOptions};

use crate::base::{
    ActorId, AtomicFile, Definitions, Error, Event, Frame, Map, Owner, Reason, Result, SettingValue, Settings,
    TICK_FRAMES,
};
use crate::base::{Trace, VoiceId, ZoneId, ensure, to_seconds};
use crate::cache::{Cache, LoadType};
use crate::mixer::Link;
use crate::music::{Cue, Deck, Music};
use crate::patches::Patches;
use crate::voices::{self, Io, Scene, Voices};
use crate::world::{ActorOptions, Actors, Ambients, ReverbChoice, Rooms, Volumes, Walls, Zones};
use std::path::PathBuf;

/// The name of the player who exists from the start.
pub const LOCAL_PLAYER: &str = "local";

/// What scripts hear about at the start of a tick.
pub(crate) enum Notice {
    Voice(voices::Notice),
    Subtitle { text: std::sync::Arc<str>, speaker: Option<ActorId>, voice: VoiceId },
}

/// How many of each thing there are, for finding leaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    /// Heard or not.
    pub voices: usize,
    /// Those that are being mixed.
    pub heard: usize,
    /// The mixer's, including those that are fading out.
    pub tracks: usize,
    pub actors: usize,
    pub zones: usize,
    pub walls: usize,
    pub volumes: usize,
    /// Pushed snapshots, and ducks.
    pub mix_layers: usize,
    /// References to stages, levels, hints, files and sounds.
    pub references: usize,
}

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
    /// The name of the player whose ears are used, and that player once it exists.
    heard: (String, Option<ActorId>),
    heard_anyone: bool,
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
        let (voices, loops, dialog, notices, ambients, zones, rooms, music, deck, relays, declared) =
            Default::default();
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
            voices,
            loops,
            buses,
            patches: Patches::new(seed),
            snapshots: Default::default(),
            walls: Walls::default(),
            ray_cast: None,
            paths_matter: false,
            sounded_at: 0,
            cues: Vec::new(),
            dialog,
            notices,
            actors,
            local,
            heard: (player.into(), None),
            heard_anyone: false,
            silenced: false,
            ambients,
            zones,
            zone: None,
            rooms,
            world_time: 0,
            music,
            deck,
            relays,
            declared,
        })
    }

    /// Seconds since the start, at the tick that is running or comes next.
    pub fn now(&self) -> f64 {
        to_seconds(self.io.trace.now)
    }

    /// How many script errors, missing sounds and bad files there have been.
    pub fn errors(&self) -> u64 {
        self.io.trace.errors()
    }

    pub fn counts(&self) -> Counts {
        let (voices, tracks) = (self.voices.live().len(), self.io.link.tracks_in_use());
        let heard = self.voices.live().iter().filter(|voice| voice.status() == crate::base::Status::Playing).count();
        Counts {
            voices,
            heard,
            tracks,
            actors: self.actors.count(),
            zones: self.zones.iter().count(),
            walls: self.walls.iter().count(),
            volumes: self.volumes.count(),
            mix_layers: self.snapshots.layers.len(),
            references: self.io.cache.tally.total(),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes a setting, with immediate effect.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let mut settings = self.settings.clone();
        settings.set(name, value)?;
        let fixed = |settings: &Settings| (settings.output, settings.device_buffer);
        ensure!(
            fixed(&settings) == fixed(&self.settings),
            "{name} is read at the start; put it in hark.toml or use --set"
        );
        let (name, value) = (Settings::find(name)?.name, settings.get(name)?);
        if !self.repeats(Setter::Named("setting", name.into()), &value) {
            let old = std::mem::replace(&mut self.settings, settings);
            self.later(move |engine| engine.apply_setting(name, value, &old));
        }
        Ok(())
    }

    fn apply_setting(&mut self, name: &str, value: SettingValue, old: &Settings) {
        self.io.trace.record(|| Event::Setting { name, value: value.clone() });
        if old.enabled && !self.settings.enabled {
            self.voices.let_go(&mut self.io);
        }
        self.io.cache.configure(&self.settings);
        if old.units_per_meter != self.settings.units_per_meter {
            self.measure_ambients();
        }
        if old.cd_music != self.settings.cd_music {
            self.cue_heard_music();
        }
        if name.starts_with("s_SoundInfo") && value != SettingValue::Number(0.0) {
            self.show_cache_info(name == "s_SoundInfo");
        }
    }

    /// Prints the cache report and writes its log file, as the settings ask.
    pub(crate) fn show_cache_info(&mut self, print: bool) {
        let Settings { sound_info, info_log, .. } = &self.settings;
        if *sound_info == 0 && info_log.is_empty() {
            return;
        }
        let text = self.cache_info(if *sound_info == 0 { 13 } else { *sound_info }).map(|report| report.to_string());
        let text = text.unwrap_or_default();
        if print && *sound_info != 0 {
            self.io.trace.say(Event::CacheInfo { text: &text });
        }
        if !info_log.is_empty()
            && !self.isolated
            && let Err(error) = AtomicFile::save(&self.root.join(info_log), text.as_bytes())
        {
            self.io.trace.error(&error);
        }
    }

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

    /// Ends the voices of files that have just been unloaded.
    fn stop_unloaded(&mut self) {
        for (file, kind) in self.io.cache.take_unloaded() {
            self.voices.end_all(&mut self.io, Reason::Unloaded, |voice, cache| {
                let playing_as = voice.load_type().unwrap_or(if voice.music { LoadType::Stream } else { kind });
                cache.file_of(voice.sound) == file && playing_as == kind && !(voice.music && kind == LoadType::Stream)
            });
        }
    }

    /// Takes in finished loads.
    fn pump(&mut self) {
        self.io.cache.pump(&mut self.io.trace);
        for file in std::mem::take(&mut self.io.cache.renewed) {
            self.voices.renew(&mut self.io, file);
            self.retry_ambients();
        }
    }

    /// What comes before the scripts in a tick. Gives what they should hear about.
    pub(crate) fn begin_tick(&mut self) -> Vec<Notice> {
        self.io.link.collect(&mut self.io.trace);
        self.voices.retire(&mut self.io);
        self.io.cache.advance();
        self.pump();
        if self.loops.len() > 2 * self.voices.live().len() {
            self.loops.retain(|_, voice| self.voices.get(*voice).is_some());
        }
        self.notices.extend(self.voices.notices.drain(..).map(Notice::Voice));
        std::mem::take(&mut self.notices)
    }

    /// What comes after the scripts: music, ambients and dialog get their voices.
    pub(crate) fn gather_voices(&mut self) {
        let cues = self.music.take_cues();
        if !self.silenced {
            self.perform(&cues);
            self.tend_ambients();
        }
        self.cues = cues;
        self.pump();
        self.tend_dialog();
    }

    /// The voices are worked out, and the mixer is told.
    pub(crate) fn end_tick(&mut self, rays: &[Ray]) {
        let (now, cues) = (self.io.trace.now, std::mem::take(&mut self.cues));
        self.cast_rays(rays);
        self.tend_snapshots();
        let listener = self.heard.1.and_then(|player| self.actors.listener(player));
        let scene = Scene {
            listener,
            motion_of: |id| self.actors.get(id).map(|actor| actor.motion),
            limit: self.settings.voices as usize,
            units_per_meter: self.settings.units_per_meter,
            buses: &self.buses.states,
            parameters: &self.patches.parameters.amounts,
        };
        self.voices.choose(&mut self.io, &scene);
        self.pump();
        if let Some(failed) = self.deck.start(&mut self.voices, &mut self.io) {
            let wanting = self.music.wanted.values_mut().filter(|(_, tune)| tune.as_ref() == Some(&failed));
            wanting.for_each(|(_, tune)| *tune = self.deck.tune().cloned());
        }
        self.relay(&cues);
        self.voices.drive(&mut self.io);
        self.announce_dialog();

        let zone = listener.and_then(|listener| self.zones.at(listener.motion.position));
        if std::mem::replace(&mut self.zone, zone) != zone {
            let name =
                zone.and_then(|zone| self.zones.get(zone)).map(|zone| zone.options.name.as_deref().unwrap_or(""));
            self.io.trace.record(|| Event::Zone { zone: name });
        }
        let reverb = self.zones.reverb(zone).map(|(_, reverb)| reverb);
        let sounding = self.io.link.tracks_in_use() > 0;
        self.sounded_at = if sounding { now } else { self.sounded_at };
        self.rooms.listen(&mut self.io.link, reverb, now, sounding);

        self.io.link.flush(now);
        self.io.trace.now += TICK_FRAMES;
        if self.buses.pause.is_none() {
            self.world_time += TICK_FRAMES;
            self.actors.advance(|id, position| self.ambients.moved(id, position));
        }
    }

    /// Whether a one-shot is under way, an actor may yet reach a trigger, or a script has yet to hear of something.
    pub(crate) fn is_busy(&self) -> bool {
        let ends_by_itself = |voice: &voices::Voice| !voice.looping || voice.is_stopping();
        !self.notices.is_empty()
            || (self.volumes.count() > 0 && self.actors.has_journeys() && !self.is_paused())
            || self
                .voices
                .live()
                .iter()
                .any(|voice| ends_by_itself(voice) && voice.status() != crate::base::Status::Paused)
    }

    /// The frame at which the reverbs' tails would be over if nothing more sounded.
    pub(crate) fn tails_end(&self) -> Frame {
        // A reverb rings on after the effects that feed it.
        let effects = self.buses.tail();
        self.rooms.quiet_at().max(if effects > 0 { self.sounded_at } else { 0 }) + effects
    }

    /// Fades out everything, for the end of a run.
    pub(crate) fn silence(&mut self) {
        self.silenced = true;
        self.deck = Deck::default();
        self.voices.end_all(&mut self.io, Reason::Stopped, |_, _| true);
    }

    /// Whether a track sounded for the last time in the tick just sent.
    pub(crate) fn is_fading(&self) -> bool {
        self.io.link.is_fading()
    }

    /// Gives the reports that are due at the end of a run.
    pub(crate) fn finish(&mut self) {
        self.show_cache_info(true);
        if !self.heard_anyone && self.find_player(&self.heard.0).is_none() {
            self.io.trace.error(&Error::new(format!("no player called '{}' was ever added", self.heard.0)));
        }
    }
}
