//! What is in memory, and why. Imports `base`, `vfs`, `formats`, `loader` and `stream`.
//!
//! A file can be held in three [`Form`]s, each a [`Part`] of its own. Scripts hold references to parts through
//! *sets*: a stage, a level, a hint or a single file. Voices hold pins. After any change, [`Cache::settle`] brings a
//! part in line with its counts.

mod assets;
mod budget;
mod entry;
mod hints;
mod loading;
mod preloads;
mod renewal;
mod report;
mod sets;
mod streams;
mod supply;
mod texts;

pub use assets::LoadType;
pub use entry::{Entry, FileId, Stats};
pub use preloads::is_same_level;
pub use report::{Loaded, Report};
pub use sets::{Claim, Failure, Request, RequestStatus};
pub use supply::{SoundId, Supply};

use crate::base::{AssetId, AssetPath, Error, Event, Ledger, Map, Result, Settings, StreamId, Trace, ensure};
use crate::formats::preloads::{Item, Preloads};
use crate::loader::Loader;
use crate::vfs::Vfs;
use entry::{Form, Header, Part, PartId, Record};
use slotmap::SlotMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// How many different files, or sounds, a run may ask for.
const MAX_NAMES: usize = 1 << 20;

pub enum Done {
    Header(FileId, Result<crate::formats::Catalog>),
    Content(PartId, u64, Result<entry::Content>),
    Text(AssetPath, Result<String>),
    Renewal(FileId, u64, Result<renewal::Renewal>),
    Piece(StreamId, Box<crate::stream::Reel>, Result<crate::base::Piece>),
}

pub struct Cache {
    pub vfs: Vfs,
    settings: Settings,
    pub loader: Loader<Done>,
    ledger: Arc<Ledger>,
    peak: u64,

    files: Vec<Record>,
    file_ids: Map<AssetPath, FileId>,
    sounds: Vec<supply::Sound>,
    /// By the name as it was written.
    sound_ids: Map<Box<str>, SoundId>,

    pub preloads: Preloads,
    /// Hints that scripts define, over those of the preload file.
    pub defined: Map<String, Vec<Item>>,
    sets: Vec<sets::Set>,
    set_ids: Map<sets::Key, Request>,
    /// By the name as it was written.
    hint_ids: Map<Box<str>, Request>,
    /// The memory of the names of all files, sounds and sets so far, which is never freed.
    name_bytes: u64,
    assets: SlotMap<AssetId, assets::Asset>,
    last_request: u64,

    streams: SlotMap<StreamId, streams::Open>,
    /// Each sound that is kept ready to start, whether it will loop, and its stream once that is open.
    primed: BTreeMap<SoundId, (bool, Option<StreamId>)>,

    /// Subtitles. None while one is being read.
    texts: Map<AssetPath, Option<Arc<str>>>,

    /// While this is above 0, no level bank leaves and none starts to load.
    level_changes: u32,
    /// Counts uses and loads, to put them in order.
    clock: u64,
    evictable: budget::Evictable,
    promises: budget::Promises,
    /// Parts that wait for room, or for memory that is on its way out.
    queued: BTreeSet<(crate::base::Group, PartId)>,
    /// The room that could be had, and the memory in use, when the queue was last tried.
    tried_with: Option<[u64; 4]>,

    /// Files whose voices must stop, and whether that means their streams or their samples.
    unloaded: Vec<(FileId, LoadType)>,
    /// Files whose voices must take up their new content.
    pub renewed: Vec<FileId>,
    changed: Vec<PartId>,
    stalled: bool,
    errors: Vec<Error>,
    warnings: Vec<Error>,
}

impl Cache {
    pub fn new(vfs: Vfs, settings: &Settings, loader: Loader<Done>) -> Self {
        let mut cache = Self {
            vfs,
            settings: settings.clone(),
            loader,
            ledger: Arc::default(),
            peak: 0,
            files: Vec::new(),
            file_ids: Map::default(),
            sounds: Vec::new(),
            sound_ids: Map::default(),
            preloads: Preloads::default(),
            defined: Map::default(),
            name_bytes: 0,
            renewed: Vec::new(),
            sets: Vec::new(),
            set_ids: Map::default(),
            hint_ids: Map::default(),
            assets: SlotMap::default(),
            last_request: 0,
            streams: SlotMap::default(),
            primed: BTreeMap::new(),
            texts: Map::default(),
            level_changes: 0,
            clock: 0,
            evictable: budget::Evictable::default(),
            promises: budget::Promises::default(),
            queued: BTreeSet::new(),
            tried_with: None,
            unloaded: Vec::new(),
            changed: Vec::new(),
            stalled: false,
            errors: Vec::new(),
            warnings: Vec::new(),
        };
        cache.read_preloads();
        cache
    }

    /// Acts on whichever settings have changed.
    pub fn configure(&mut self, settings: &Settings) {
        let old = std::mem::replace(&mut self.settings, settings.clone());
        self.loader.set_model(settings.disk);
        if (&old.preloads_file, &old.platform) != (&settings.preloads_file, &settings.platform) {
            self.read_preloads();
        } else if (&old.language, &old.fallback_language) != (&settings.language, &settings.fallback_language) {
            self.resolve_sets();
        }
        let switches = |settings: &Settings| (settings.enabled, settings.cache_music, settings.cache_heads);
        if switches(&old) != switches(settings) {
            self.unprime_all();
            (0..self.files.len() as u32).map(FileId).flat_map(PartId::all_of).for_each(|part| self.settle(part));
        }
        if settings.budget() < old.budget() {
            self.shrink();
        }
    }

    /// Lets a tick's worth of disk time pass.
    pub fn advance(&mut self) {
        self.loader.advance();
        self.promises.advance();
        if !std::mem::replace(&mut self.stalled, self.loader.is_stalled()) && self.stalled {
            self.warnings.push(Error::new("the disk has stalled; what is in memory plays on"));
        }
    }

    /// Takes in the loads that have finished, starts those that now fit, and reports.
    pub fn pump(&mut self, trace: &mut Trace) {
        self.work(Loader::poll, trace);
    }

    /// Waits for every load. It takes no time on the clock, so it is for before the first tick.
    pub fn finish_loads(&mut self, trace: &mut Trace) {
        self.work(Loader::wait, trace);
    }

    fn work(&mut self, next: fn(&mut Loader<Done>) -> Option<Done>, trace: &mut Trace) {
        loop {
            self.retry();
            self.prime_streams();
            self.report(trace);
            match next(&mut self.loader) {
                Some(Done::Header(file, catalog)) => self.take_header(file, catalog),
                Some(Done::Content(part, ticket, content)) => self.take_content(part, ticket, content),
                Some(Done::Piece(stream, reel, piece)) => self.take_piece(stream, reel, piece),
                Some(Done::Text(path, text)) => self.take_text(path, text),
                Some(Done::Renewal(file, ticket, renewal)) => self.take_renewal(file, ticket, renewal),
                None => break,
            }
        }
    }

    fn report(&mut self, trace: &mut Trace) {
        self.errors.drain(..).for_each(|error| trace.error(&error));
        self.warnings.drain(..).for_each(|warning| trace.warn(&warning));
        while let Some(id) = self.changed.pop() {
            self.part_mut(id).noted = false;
            let Entry { state, group, bytes, .. } = self.entry_of(id);
            if self.part_mut(id).traced.replace(state) != Some(state) {
                trace.record(|| Event::Cache { file: self.file(id.file).path.as_str(), state, group, bytes });
            }
        }
    }

    fn file_id(&mut self, path: &AssetPath) -> Result<FileId> {
        if let Some(&id) = self.file_ids.get(path) {
            return Ok(id);
        }
        ensure!(self.files.len() < MAX_NAMES, "a run may ask for {MAX_NAMES} different files at most");
        let id = FileId(self.files.len() as u32);
        let header = if self.vfs.get(path.as_str()).is_some() { Header::Unread } else { Header::Missing };
        self.files.push(Record {
            path: path.clone(),
            header,
            parts: Default::default(),
            requests: 0,
            pins: 0,
            stream_needs: None,
            renewal: 0,
        });
        self.file_ids.insert(path.clone(), id);
        self.name_bytes += (size_of::<Record>() + path.as_str().len()) as u64;
        Ok(id)
    }

    /// How many files have been asked for.
    pub fn file_count(&self) -> u64 {
        self.files.len() as u64
    }

    pub fn name_bytes(&self) -> u64 {
        self.name_bytes
    }

    fn file(&self, id: FileId) -> &Record {
        &self.files[id.0 as usize]
    }

    fn file_mut(&mut self, id: FileId) -> &mut Record {
        &mut self.files[id.0 as usize]
    }

    fn part(&self, id: PartId) -> &Part {
        &self.file(id.file).parts[id.form as usize]
    }

    fn part_mut(&mut self, id: PartId) -> &mut Part {
        &mut self.file_mut(id.file).parts[id.form as usize]
    }

    fn tick_clock(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Whether the settings let `form` be in memory.
    fn allows(&self, form: Form) -> bool {
        self.settings.enabled
            && match form {
                Form::Sounds => true,
                Form::Head => self.settings.cache_heads,
                Form::Whole => self.settings.cache_music,
            }
    }
}
