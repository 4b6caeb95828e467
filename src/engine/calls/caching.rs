//! The cache, its hints and its assets.

use crate::base::{AssetId, AssetPath, CacheState, Event, Group, Map, Result, fold, options};
use crate::cache::{Claim, Entry, LoadType, Report, Request, RequestStatus, Stats};
use crate::engine::Engine;
use crate::formats::preloads::{Item, ItemKind};
use crate::lifecycle::{Declared, Owner};
use crate::world::{ReferenceId, ReferenceOptions, References};

options! {
    /// How to give up a reference.
    UnloadOptions {
        /// What is left with no references leaves memory at once, and its voices stop.
        now: bool,
    }
}

impl Engine {
    /// Gives `owner` a reference for a claim that has just been made.
    fn hold(&mut self, owner: Owner, claim: Claim) {
        let (objects, options) = (&mut self.world.objects, ReferenceOptions { hint: None, claim: Some(claim) });
        // Adding a reference cannot fail.
        let _ = objects.references.add(self.caller.author_for(owner), &mut objects.bodies, &options);
        self.pending.note_claim(claim);
    }

    /// Makes sure that `owner` has a reference to a set for as long as it lasts.
    fn hold_once(&mut self, owner: Owner, set: Request) -> Request {
        let references = &self.world.objects.references;
        let holder = references.find(owner, Claim::Set(set)).and_then(|id| references.owner(id));
        if !holder.is_some_and(|holder| holder.covers(owner) || owner.covers(holder)) {
            self.cache_mut().claim(set);
            self.hold(owner, Claim::Set(set));
        }
        set
    }

    /// Returns whether the caller's script had a reference to the set.
    fn give_up(&mut self, set: Request, options: &UnloadOptions) -> bool {
        let Some(id) = self.world.objects.references.find(self.caller.owner(), Claim::Set(set)) else { return false };
        // It is the caller's own.
        let _ = self.remove::<References>(id);
        self.follow_removals(options.now == Some(true));
        true
    }

    fn references_where(&self, chosen: impl Fn(Owner, Option<Group>) -> bool) -> Vec<(ReferenceId, Claim)> {
        let references = &self.world.objects.references;
        let claims = references.iter().filter_map(|(id, options)| Some((id, options.claim?)));
        let mut found: Vec<_> = claims
            .filter(|&(id, claim)| {
                references.owner(id).is_some_and(|owner| chosen(owner, self.cache().group_of(claim)))
            })
            .collect();
        found.sort_unstable_by_key(|&(id, claim)| (references.owner(id), claim));
        found
    }

    /// Drops every reference of a group, or of all groups, whoever holds it.
    fn drop_references(&mut self, group: Option<Group>, now: bool) {
        for (id, _) in self.references_where(|_, own| group.is_none() || own == group) {
            self.world.objects.references.expire(id, false);
        }
        self.follow_removals(now);
    }

    /// A global reference outlasts its script: the run takes it on, or the script's mod.
    pub(in crate::engine) fn pass_on_globals(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        for (id, claim) in self.references_where(|owner, group| doomed(owner) && group == Some(Group::Global)) {
            if let (Some(owner), Claim::Set(set)) = (self.world.objects.references.owner(id), claim) {
                self.hold_once(owner.lasting(), set);
            }
        }
    }

    /// Takes a reference to a hint, and starts to load its files.
    pub fn load_hint(&mut self, name: &str) -> Request {
        let Some(set) = self.cache_mut().hint(name) else {
            let warning = self.cache().unknown_hint(name);
            self.trace().warn_here(warning);
            return Request::UNKNOWN;
        };
        let options = ReferenceOptions { hint: Some(fold(name).into()), claim: Some(Claim::Set(set)) };
        if let Ok((_, Declared::Made | Declared::StandIn)) =
            self.world.objects.declare::<References>(&self.caller, &options)
        {
            self.cache_mut().claim(set);
            self.pending.note_claim(Claim::Set(set));
        } else {
            self.pending.note_adopted(set);
        }
        if self.trace().recorder.is_some() {
            let (hint, refs, place) = (fold(name), self.hint_refs(name), (self.trace().locate)());
            self.trace().record(|| Event::HintLoad { hint: &hint, refs, place });
        }
        set
    }

    /// Gives up a reference to a hint. False if the caller holds none: it cannot unload what it did not load.
    pub fn unload_hint(&mut self, name: &str, options: &UnloadOptions) -> bool {
        let (set, now) = (self.cache_mut().hint(name), options.now == Some(true));
        let held = set.is_some_and(|set| self.give_up(set, options));
        if held && self.trace().recorder.is_some() {
            let hint = fold(name).into_owned();
            self.now_or_on_commit(move |engine| {
                let refs = engine.hint_refs(&hint);
                engine.trace().record(|| Event::HintUnload { hint: &hint, refs });
            });
        } else if !held {
            if let Some(set) = set.filter(|_| now) {
                self.now_or_on_commit(move |engine| engine.cache_mut().evict_idle(set));
            }
            if !self.is_replaying() && (!now || self.hint_refs(name) > 0) {
                self.trace().warn_here(format!("hint '{name}' was not unloaded, because this script does not hold it"));
            }
        }
        held
    }

    /// How many references the hint has, from all owners.
    pub fn hint_refs(&mut self, name: &str) -> u32 {
        self.cache_mut().hint(name).map_or(0, |set| self.world.objects.references.count(Claim::Set(set)))
    }

    /// The folded name of the hint of each reference.
    pub(crate) fn held_hints(&self) -> impl Iterator<Item = &str> {
        self.world.objects.references.iter().filter_map(|(_, options)| options.hint.as_deref())
    }

    /// Whether the preload file or a script defines the hint.
    pub fn has_hint(&self, name: &str) -> bool {
        self.cache().has_hint(name)
    }

    /// Defines a hint, over any of that name in the preload file.
    pub fn define_hint(&mut self, name: &str, files: Vec<AssetPath>) {
        let (name, place) = (fold(name).into_owned(), (self.trace().locate)());
        let bytes = name.len() + files.iter().map(|path| 2 * size_of::<Item>() + path.as_str().len()).sum::<usize>();
        let items = files.into_iter().map(|path| Item { kind: ItemKind::File, path, place: place.clone() });
        self.world.hints.put(name.clone(), self.caller.author(), items.collect(), bytes as u64);
        self.pending.note_defined_hint(&name);
        self.update_hints(&[name]);
    }

    /// Gives the cache the definitions that now count for these hints.
    pub(in crate::engine) fn update_hints(&mut self, names: &[String]) {
        for name in names {
            self.playback.context.cache.define_hint(name, self.world.hints.get(name).cloned());
        }
    }

    /// Whether a request's files are still loading, and if not how that went.
    pub fn request_status(&self, request: Request) -> RequestStatus {
        self.cache().request_status(request)
    }

    /// Takes a reference to one file in `group`. A hint's name stands for that hint.
    pub fn cache_file(&mut self, path: &AssetPath, group: Group) -> Result<Request> {
        if self.cache().vfs.get(path.as_str()).is_none() {
            if self.has_hint(path.as_str()) {
                return Ok(self.load_hint(path.as_str()));
            }
            let place = (self.trace().locate)();
            self.cache_mut().warn_missing(path, place);
        }
        let set = self.cache_mut().file_set(path, group)?;
        self.cache_mut().claim(set);
        self.hold(self.caller.owner(), Claim::Set(set));
        Ok(set)
    }

    /// Gives up a reference from [`Engine::cache_file`]. False if the file stays because others hold it.
    pub fn remove_cached(&mut self, path: &AssetPath, options: &UnloadOptions) -> bool {
        if self.cache().vfs.get(path.as_str()).is_none() && self.has_hint(path.as_str()) {
            return self.unload_hint(path.as_str(), options);
        }
        if self.cache().file_sets(path).into_iter().any(|set| self.give_up(set, options)) {
            return true;
        }
        if options.now == Some(true) {
            let path = path.clone();
            self.now_or_on_commit(move |engine| _ = engine.cache_mut().remove_unheld(&path, true));
        }
        self.cache_mut().remove_unheld(path, false)
    }

    /// Drops every reference of a group, or of all groups, whoever holds it.
    pub fn clear_cache(&mut self, group: Option<Group>) {
        if self.is_replaying() {
            return;
        }
        self.drop_references(group, true);
        self.now_or_on_commit(move |engine| {
            engine.cache_mut().clear_unreferenced(group);
            engine.playback.end_unloaded(Owner::GAME);
        });
    }

    /// Caches the globals of a stage.
    pub fn cache_stage(&mut self, stage: u32) -> Request {
        if !self.cache().preloads.stages.contains_key(&stage) {
            self.trace().warn_here(format!("the preload file has no globals of stage {stage} for this platform"));
            return Request::UNKNOWN;
        }
        self.hold_stage(stage)
    }

    /// A stage stays until it is cleared, however often it is asked for.
    pub(in crate::engine) fn hold_stage(&mut self, stage: u32) -> Request {
        let set = self.cache_mut().stage_set(stage);
        self.hold_once(self.caller.owner().lasting(), set)
    }

    /// Caches a level's files, by its name or its path, without running its script.
    pub fn cache_level(&mut self, level: &AssetPath) -> Request {
        if !self.cache().lists_level(level) {
            self.trace().warn_here(format!("the preload file has no level '{level}' for this platform"));
            return Request::UNKNOWN;
        }
        self.hold_level(self.caller.owner(), level)
    }

    /// Caches a level's files for `owner`, until the next change of level.
    pub(crate) fn hold_level(&mut self, owner: Owner, level: &AssetPath) -> Request {
        let set = self.cache_mut().level_set(level);
        self.hold_once(owner, set)
    }

    /// Drops every level reference. The banks stay until `Cache::finish_level_change`, in case the next level wants them.
    pub(crate) fn begin_level_change(&mut self) {
        self.cache_mut().begin_level_change();
        self.drop_references(Some(Group::Level), false);
    }

    /// None for a file that was never asked for.
    pub fn cache_entry(&self, path: &AssetPath) -> Option<Entry> {
        self.cache().entry(path)
    }

    /// The budget and its use.
    pub fn cache_stats(&self) -> Stats {
        self.cache().stats()
    }

    /// The cache report at level 11, 12 or 13.
    pub fn cache_info(&self, level: u32) -> Result<Report> {
        let mut report = self.cache().info(level)?;
        report.projects.splice(..0, self.patch_tree(level));
        Ok(report)
    }

    /// The bytes of the cache that are held only for one account's references and voices.
    pub(crate) fn cached_bytes_of(&self, account: u32) -> u64 {
        let mut claims = Map::default();
        if self.world.objects.references.count_of(account) > 0 {
            for (_, claim) in self.references_where(|owner, _| owner.account() == account) {
                *claims.entry(claim).or_default() += 1;
            }
        }
        let voices = self.playback.voices.live().iter().filter(|voice| voice.owner.account() == account);
        self.cache().bytes_held_only_by(&claims, voices.map(|voice| self.cache().file_of(voice.sound)))
    }

    /// Takes a reference to a sound, and starts to load it.
    pub fn load_sound(&mut self, name: &str, kind: LoadType) -> Result<AssetId> {
        let sound = self.cache_mut().sound_id(name)?;
        if let Some(error) = self.cache().missing(sound) {
            let warning = crate::base::Error::of(error.kind, error).at(self.trace().culprit());
            self.trace().warn(&warning);
        }
        let asset = self.cache_mut().load_asset(sound, kind);
        self.hold(self.caller.owner(), Claim::Asset(asset));
        Ok(asset)
    }

    /// When a sound's last reference goes, its voices stop.
    pub fn unload_sound(&mut self, asset: AssetId) {
        // Only a mod can be refused.
        let _ = self.unload_asset(asset);
    }

    pub(crate) fn unload_asset(&mut self, asset: AssetId) -> Result<()> {
        if let Some(id) = self.world.objects.references.holder_of(Claim::Asset(asset)) {
            self.remove::<References>(id)?;
            self.follow_removals(true);
        }
        Ok(())
    }

    /// Keeps a stream's start decoded, so that it starts on its frame.
    pub fn prime(&mut self, asset: AssetId, looping: bool) -> Result<()> {
        let references = &self.world.objects.references;
        let holder = references.holder_of(Claim::Asset(asset)).and_then(|id| references.owner(id));
        holder.map_or(Ok(()), |holder| self.caller.require_control_of(holder))?;
        self.cache_mut().prime_asset(asset, looping)
    }

    /// Where an asset stands in the cache. It is `Uncached` once this reference is unloaded.
    pub fn asset_state(&self, asset: AssetId) -> CacheState {
        self.cache().asset_state(asset)
    }

    /// As [`Engine::request_status`], for an asset and its priming.
    pub fn asset_status(&self, asset: AssetId) -> RequestStatus {
        self.cache().asset_status(asset)
    }

    /// A number for this load, or 0 if the sound was loaded already.
    pub fn asset_request(&self, asset: AssetId) -> u64 {
        self.cache().asset_request(asset)
    }
}
