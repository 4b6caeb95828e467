//! What is in memory, and why. Imports `base`, `vfs`, `formats`, `loader` and `stream`.
//!
//! A file can be held in three *forms*, each a *part* of its own. [`Residency`] loads and evicts parts, by their counts
//! and the budget. Scripts hold references to parts through [`Sets`] and [`Assets`], and voices hold pins. [`Cache`]
//! joins these to the content: `claims` and `preloads` are its calls for scripts, and `supply` those for voices.

mod assets;
mod claims;
mod entry;
mod preloads;
mod renewal;
mod report;
mod residency;
mod sets;
mod sounds;
mod streams;
mod subtitles;
mod supply;

pub use assets::LoadType;
pub use claims::Claim;
pub use entry::{Entry, Failure, RequestStatus, Stats};
pub use preloads::is_same_level;
pub use report::{Loaded, Report};
pub use residency::FileId;
pub use sets::Request;
pub use sounds::SoundId;
pub use supply::Supply;

use crate::base::{AssetPath, Map, Piece, Result, Settings, StreamId, Trace};
use crate::formats::Catalog;
use crate::formats::preloads::{Item, Preloads};
use crate::loader::Loader;
use crate::stream::StreamDecoder;
use crate::vfs::Vfs;
use assets::Assets;
use residency::{FileTable, PartContent, PartId, Residency};
use sets::Sets;
use sounds::SoundTable;
use std::sync::Arc;
use streams::Streams;
use subtitles::Subtitles;

/// How many different files, or sounds, a run may ask for.
const MAX_NAMES: usize = 1 << 20;

/// The result of a job of the loader. A number is the ticket that tells a current job from an outdated one.
pub enum Done {
    Header(FileId, Result<Catalog>),
    Content(PartId, u64, Result<PartContent>),
    Text(AssetPath, Result<String>),
    Renewal(FileId, u64, Result<renewal::Renewal>),
    Piece(StreamId, Box<StreamDecoder>, Result<Piece>),
}

pub struct Cache {
    /// After a change to it, call [`Cache::refresh`].
    pub vfs: Vfs,
    pub preloads: Preloads,
    /// Hints that scripts define, over those of the preload file.
    pub defined: Map<String, Vec<Item>>,
    /// Files whose voices must take up their new content.
    pub renewed: Vec<FileId>,
    residency: Residency,
    sounds: SoundTable,
    sets: Sets,
    assets: Assets,
    streams: Streams,
    subtitles: Subtitles,
}

impl Cache {
    pub fn new(vfs: Vfs, settings: &Settings, loader: Loader<Done>) -> Self {
        let mut cache = Self {
            vfs,
            preloads: Preloads::default(),
            defined: Map::default(),
            renewed: Vec::new(),
            residency: Residency::new(settings, loader),
            sounds: SoundTable::default(),
            sets: Sets::default(),
            assets: Assets::default(),
            streams: Streams::default(),
            subtitles: Subtitles::default(),
        };
        cache.read_preloads();
        cache
    }

    /// Acts on whichever settings have changed.
    pub fn configure(&mut self, settings: &Settings) {
        let old = self.residency.replace_settings(settings);
        if (&old.preloads_file, &old.platform) != (&settings.preloads_file, &settings.platform) {
            self.read_preloads();
        } else if (&old.language, &old.fallback_language) != (&settings.language, &settings.fallback_language) {
            self.resolve_sets();
        }
        let switches = |settings: &Settings| (settings.enabled, settings.cache_music, settings.cache_heads);
        if switches(&old) != switches(settings) {
            self.streams.close_primed();
            self.files().ids().flat_map(PartId::all_of).for_each(|part| self.residency.settle(part));
        }
        if settings.budget() < old.budget() {
            self.residency.shrink(|| self.streams.close_primed());
        }
    }

    /// Lets a tick's worth of disk time pass.
    pub fn advance(&mut self) {
        self.residency.advance();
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
            if self.residency.budget().is_exceeded() {
                self.residency.squeeze(|| self.streams.close_primed());
            }
            self.residency.retry();
            self.streams.open_primed(&mut self.residency, &self.sounds);
            self.residency.report(trace);
            let Some(done) = next(&mut self.residency.loader) else { break };
            self.take(done);
        }
    }

    fn take(&mut self, done: Done) {
        match done {
            Done::Header(file, catalog) => self.residency.take_header(file, catalog),
            Done::Content(part, ticket, content) => {
                if self.residency.take_content(part, ticket, content) {
                    self.renew(part.file);
                }
            }
            Done::Piece(stream, decoder, piece) => {
                if let Some(changed) = self.streams.take_piece(&mut self.residency, stream, decoder, piece) {
                    self.renew(changed);
                }
            }
            Done::Text(path, text) => {
                let text = text.map_err(|error| self.residency.problems.errors.push(error));
                self.subtitles.insert(path, &text.unwrap_or_default());
            }
            Done::Renewal(file, ticket, renewal) => self.take_renewal(file, ticket, renewal),
        }
    }

    /// The subtitle of a voice line, in the current language or else the fallback. It is empty if the line has none.
    /// None means that it is being read.
    pub fn subtitle(&mut self, line: &str) -> Option<Arc<str>> {
        self.subtitles.get(line, &self.vfs, &mut self.residency)
    }

    /// None for a file that was never asked for. Of a file held in several forms, the fullest is shown.
    pub fn entry(&self, path: &AssetPath) -> Option<Entry> {
        Entry::of_file(&self.residency, path)
    }

    pub fn stats(&self) -> Stats {
        Stats::new(&self.residency, self.streams.bytes())
    }

    /// The report at level 11, 12 or 13, filtered by `s_FileCacheManagerDebugFilter`.
    pub fn info(&self, level: u32) -> Result<Report> {
        Report::new(&self.residency, self.stats(), level)
    }

    /// The most bytes that have been in use at once.
    pub fn peak(&self) -> u64 {
        self.residency.budget().peak()
    }

    /// How many files have been asked for.
    pub fn file_count(&self) -> u64 {
        self.files().ids().len() as u64
    }

    /// The memory of the names of all files, sounds and sets so far, which is never freed.
    pub fn name_bytes(&self) -> u64 {
        self.files().bytes() + self.sounds.bytes() + self.sets.bytes()
    }

    pub fn loader(&self) -> &Loader<Done> {
        &self.residency.loader
    }

    fn files(&self) -> &FileTable {
        self.residency.files()
    }
}
