//! The cache, its hints and its assets, on behalf of whoever is acting.

use super::Engine;
use super::declared::Thing;
use crate::base::{AssetId, AssetPath, Author, CacheState, Event, Group, Reason, Result, fold, options};
use crate::cache::{Entry, LoadType, Report, Request, RequestStatus, Stats};

options! {
    /// How to give up a reference.
    UnloadOptions {
        /// What is left with no references leaves memory at once, and its voices stop.
        now: bool,
    }
}

impl Engine {
    /// Takes a reference to a hint, and starts to load its files.
    pub fn load_hint(&mut self, name: &str) -> Request {
        let restored = self.adopt_hint(name);
        let Some(request) = self.io.cache.load_hint(self.acting, name) else {
            let warning = self.io.cache.unknown_hint(name);
            self.io.trace.warn_here(warning);
            return Request::UNKNOWN;
        };
        if restored {
            self.io.cache.unload_hint(self.acting, name, false);
            self.declared.mark_restored(Thing::Hint(request));
        }
        if self.declared.opening {
            self.declare(&*fold(name), Thing::Hint(request));
        }
        if self.io.trace.recorder.is_some() {
            let (hint, refs, place) = (fold(name), self.hint_refs(name), (self.io.trace.locate)());
            self.io.trace.record(|| Event::HintLoad { hint: &hint, refs, place });
        }
        request
    }

    /// Gives up a reference to a hint. False if the caller holds none: it cannot unload what it did not load.
    pub fn unload_hint(&mut self, name: &str, options: &UnloadOptions) -> bool {
        if self.is_staging() {
            let (held, name, options) =
                (self.io.cache.holds_hint(self.acting, name), name.to_string(), options.clone());
            self.later(move |engine| _ = engine.unload_hint(&name, &options));
            return held;
        }
        let now = options.now == Some(true);
        if let Some(request) = self.io.cache.hint(name) {
            self.note_removal(Thing::Hint(request));
        }
        let held = self.io.cache.unload_hint(self.acting, name, now);
        self.stop_unloaded();
        if held && self.io.trace.recorder.is_some() {
            let (hint, refs) = (fold(name), self.hint_refs(name));
            self.io.trace.record(|| Event::HintUnload { hint: &hint, refs });
        } else if !held && (!now || self.hint_refs(name) > 0) {
            self.io.trace.warn_here(format!("hint '{name}' was not unloaded, because this script does not hold it"));
        }
        held
    }

    /// How many references the hint has, from all owners.
    pub fn hint_refs(&mut self, name: &str) -> u32 {
        self.io.cache.hint_refs(name)
    }

    /// Whether the preload file or a script defines the hint.
    pub fn has_hint(&self, name: &str) -> bool {
        self.io.cache.has_hint(name)
    }

    /// Defines a hint, over any of that name in the preload file.
    pub fn define_hint(&mut self, name: &str, files: Vec<AssetPath>) {
        self.io.cache.define_hint(
            Author { owner: self.acting, ranks: &self.ranks },
            name,
            files,
            (self.io.trace.locate)(),
        );
    }

    /// Whether a request's files are still loading, and if not how that went.
    pub fn request_status(&self, request: Request) -> RequestStatus {
        self.io.cache.request_status(request)
    }

    /// Takes a reference to one file in `group`. A hint's name stands for that hint.
    pub fn cache_file(&mut self, path: &AssetPath, group: Group) -> Result<Request> {
        if self.io.cache.vfs.get(path.as_str()).is_none() {
            if self.has_hint(path.as_str()) {
                return Ok(self.load_hint(path.as_str()));
            }
            self.io.cache.warn_missing(path, (self.io.trace.locate)());
        }
        self.io.cache.cache_file(self.acting, path, group)
    }

    /// Gives up a reference from [`Engine::cache_file`]. False if the file stays because others hold it.
    pub fn remove_cached(&mut self, path: &AssetPath, options: &UnloadOptions) -> bool {
        if self.io.cache.vfs.get(path.as_str()).is_none() && self.has_hint(path.as_str()) {
            return self.unload_hint(path.as_str(), options);
        }
        if self.is_staging() {
            let (path, options) = (path.clone(), options.clone());
            self.later(move |engine| _ = engine.remove_cached(&path, &options));
            return true;
        }
        let removed = self.io.cache.remove_file(self.acting, path, options.now == Some(true));
        self.stop_unloaded();
        removed
    }

    /// Drops every reference of a group, or of all groups, whoever holds it.
    pub fn clear_cache(&mut self, group: Option<Group>) {
        self.later(move |engine| {
            engine.io.cache.clear(group);
            engine.stop_unloaded();
        });
    }

    /// Caches the globals of a stage.
    pub fn cache_stage(&mut self, stage: u32) -> Request {
        self.io.cache.load_stage(stage).unwrap_or_else(|| {
            self.io.trace.warn_here(format!("the preload file has no globals of stage {stage} for this platform"));
            Request::UNKNOWN
        })
    }

    /// Caches a level's files, by its name or its path, without running its script.
    pub fn cache_level(&mut self, level: &AssetPath) -> Request {
        if !self.io.cache.lists_level(level) {
            self.io.trace.warn_here(format!("the preload file has no level '{level}' for this platform"));
            return Request::UNKNOWN;
        }
        self.io.cache.load_level(self.acting, level)
    }

    /// None for a file that was never asked for.
    pub fn cache_entry(&self, path: &AssetPath) -> Option<Entry> {
        self.io.cache.entry(path)
    }

    /// The budget and its use.
    pub fn cache_stats(&self) -> Stats {
        self.io.cache.stats()
    }

    /// The cache report at level 11, 12 or 13.
    pub fn cache_info(&self, level: u32) -> Result<Report> {
        let mut report = self.io.cache.info(level)?;
        report.projects.splice(..0, self.patch_tree(level));
        Ok(report)
    }

    /// Takes a reference to a sound, and starts to load it.
    pub fn load_sound(&mut self, name: &str, kind: LoadType) -> Result<AssetId> {
        let sound = self.io.cache.sound_id(name)?;
        if let Some(error) = self.io.cache.missing(sound) {
            self.io.trace.warn_here(error.to_string());
        }
        Ok(self.io.cache.load_asset(self.acting, sound, kind))
    }

    /// When a sound's last reference goes, its voices stop.
    pub fn unload_sound(&mut self, asset: AssetId) {
        self.later(move |engine| {
            engine.io.cache.unload_asset(asset);
            engine.stop_unloaded();
        });
    }

    /// Keeps a stream's start decoded, so that it starts on its frame.
    pub fn prime(&mut self, asset: AssetId, looping: bool) -> Result<()> {
        self.io.cache.prime_asset(asset, looping)
    }

    /// Where an asset stands in the cache. It is `Uncached` once this reference is unloaded.
    pub fn asset_state(&self, asset: AssetId) -> CacheState {
        self.io.cache.asset_state(asset)
    }

    /// As [`Engine::request_status`], for an asset and its priming.
    pub fn asset_status(&self, asset: AssetId) -> RequestStatus {
        self.io.cache.asset_status(asset)
    }

    /// A number for this load, or 0 if the sound was loaded already.
    pub fn asset_request(&self, asset: AssetId) -> u64 {
        self.io.cache.asset_request(asset)
    }

    /// Ends the voices of files that have just been unloaded.
    pub(super) fn stop_unloaded(&mut self) {
        for (file, kind) in self.io.cache.take_unloaded() {
            self.voices.end_all(&mut self.io, Reason::Unloaded, |voice, cache| {
                let playing_as = voice.load_type().unwrap_or(if voice.music { LoadType::Stream } else { kind });
                cache.file_of(voice.sound) == file && playing_as == kind && !(voice.music && kind == LoadType::Stream)
            });
        }
    }
}
