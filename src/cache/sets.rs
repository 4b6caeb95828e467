//! References. A stage, a level, a hint and a single file are all *sets* of parts, which can be claimed.
//! Each claim counts once on each part, so a bank that two hints share is held once and referenced twice.

use super::entry::{FileId, Form, Header, PartId, Phase};
use super::{Cache, LoadType};
use crate::base::{AssetId, AssetPath, CacheState, Group, Map, Reason, Result, bail};
use serde::Serialize;

/// A request to load a hint, a stage, a level's files or one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request(pub(crate) u32);

impl Request {
    /// The request for a hint that does not exist.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

/// One reference that keeps files in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Claim {
    Set(Request),
    Asset(AssetId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Stage(u32),
    Level(AssetPath),
    Hint(String),
    File(FileId, Group),
}

pub struct Set {
    pub key: Key,
    pub parts: Vec<PartId>,
    pub refs: u32,
}

impl Set {
    pub fn group(&self) -> Group {
        match self.key {
            Key::Stage(_) => Group::Global,
            Key::Level(_) => Group::Level,
            Key::Hint(_) => Group::Hint,
            Key::File(_, group) => group,
        }
    }
}

/// A file of a request that did not come in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// Its path in the content.
    pub file: AssetPath,
    /// Why it did not come in.
    pub reason: Reason,
    /// For `no_room`, the bytes that did not fit.
    pub needed: Option<u64>,
}

/// How far a [`Request`] has got.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestStatus {
    /// Some of its files are on their way.
    Loading,
    /// All of its files are in.
    Loaded,
    /// The first reason, and each file that failed.
    Failed(Reason, Vec<Failure>),
}

impl Cache {
    pub(super) fn set_for(&mut self, key: Key) -> Request {
        if let Some(&set) = self.set_ids.get(&key) {
            return set;
        }
        let (set, parts) = (Request(self.sets.len() as u32), self.resolve(&key));
        self.sets.push(Set { key: key.clone(), parts, refs: 0 });
        self.name_bytes += 256 + if let Key::Hint(name) = &key { 2 * name.len() as u64 } else { 0 };
        self.set_ids.insert(key, set);
        set
    }

    pub fn claim(&mut self, set: Request) {
        self.count(set, 1, false);
    }

    /// With `now`, what is left with no references leaves memory at once. An asset's sound always does.
    pub fn give_up(&mut self, claim: Claim, now: bool) {
        match claim {
            Claim::Set(set) => self.count(set, -1, now),
            Claim::Asset(asset) => self.unload_asset(asset),
        }
    }

    pub fn group_of(&self, claim: Claim) -> Option<Group> {
        match claim {
            Claim::Set(set) => self.sets.get(set.0 as usize).map(Set::group),
            Claim::Asset(asset) => self.asset_group(asset),
        }
    }

    pub fn status_of_claim(&self, claim: Claim) -> RequestStatus {
        match claim {
            Claim::Set(set) => self.request_status(set),
            Claim::Asset(asset) => self.asset_status(asset),
        }
    }

    /// How many claims a set has.
    pub fn claims_on(&self, set: Request) -> u32 {
        self.sets[set.0 as usize].refs
    }

    fn count(&mut self, set: Request, change: i32, now: bool) {
        let set = set.0 as usize;
        let group = self.sets[set].group();
        self.sets[set].refs = self.sets[set].refs.saturating_add_signed(change);
        for index in 0..self.sets[set].parts.len() {
            self.reference(self.sets[set].parts[index], group, change, now);
        }
    }

    /// Adds `change` references to a part. With `now`, it goes at once if none are left, and its voices with it.
    pub(super) fn reference(&mut self, id: PartId, group: Group, change: i32, now: bool) {
        let time = self.tick_clock();
        let part = self.part_mut(id);
        let refs = &mut part.refs[(group as usize).min(2)];
        *refs = refs.saturating_add_signed(change);
        (part.last_group, part.last_used) = (Some(group), time);
        if now && part.total_refs() == 0 {
            self.remove_now(id);
        }
        self.settle(id);
    }

    fn remove_now(&mut self, id: PartId) {
        if id.form == Form::Sounds && self.is_pinned(id) && !matches!(self.part(id).phase, Phase::Absent) {
            self.unloaded.push((id.file, LoadType::Resident));
        }
        self.discard(id);
    }

    /// Takes a part out of memory if nothing holds it or plays it.
    pub(super) fn remove_if_idle(&mut self, id: PartId) {
        if self.part(id).total_refs() == 0 && !self.is_pinned(id) {
            self.discard(id);
        }
    }

    /// Takes those of a set's files out of memory that nothing holds or plays.
    pub fn evict_idle(&mut self, set: Request) {
        self.sets[set.0 as usize].parts.clone().into_iter().for_each(|id| self.remove_if_idle(id));
    }

    /// The set of one file in `group`.
    pub fn file_set(&mut self, path: &AssetPath, group: Group) -> Result<Request> {
        if group == Group::Demand {
            bail!("'demand' is for files that nobody asked to cache; use global, level, hint, partial or music");
        }
        let file = self.file_id(path)?;
        Ok(self.set_for(Key::File(file, group)))
    }

    /// The sets that there are of one file, the least lasting first.
    pub fn file_sets(&self, path: &AssetPath) -> Vec<Request> {
        let Some(&file) = self.file_ids.get(path) else { return Vec::new() };
        let groups = [Group::Music, Group::Partial, Group::Hint, Group::Level, Group::Global];
        groups.into_iter().filter_map(|group| self.set_ids.get(&Key::File(file, group)).copied()).collect()
    }

    /// Returns whether the file is known and nothing holds it. If so, `evict` takes it out of memory unless it is playing.
    pub fn remove_unheld(&mut self, path: &AssetPath, evict: bool) -> bool {
        let Some(&file) = self.file_ids.get(path) else { return false };
        let parts = PartId::all_of(file);
        let unheld = parts.iter().all(|&id| self.part(id).total_refs() == 0);
        if unheld && evict {
            parts.into_iter().for_each(|id| self.remove_if_idle(id));
        }
        unheld
    }

    /// Takes what has no references out of memory, of one group or of all.
    pub fn clear_unreferenced(&mut self, group: Option<Group>) {
        for id in self.asked_parts().collect::<Vec<_>>() {
            if self.part(id).total_refs() == 0 && group.is_none_or(|group| group == self.part(id).group(id.form)) {
                self.remove_now(id);
            }
        }
    }

    /// Claims each bank of a set by itself, so that it stays in memory whatever becomes of the set.
    pub fn claim_banks_of(&mut self, set: Request) -> Vec<Claim> {
        let banks = self.sets[set.0 as usize].parts.clone().into_iter().filter(|part| part.form == Form::Sounds);
        let claim = |part: PartId| {
            let own = self.set_for(Key::File(part.file, Group::Hint));
            self.claim(own);
            Claim::Set(own)
        };
        banks.map(claim).collect()
    }

    /// The bytes that would be free to go without these claims, each with how often it is held, and these voices' files.
    pub fn bytes_held_only_by(&self, claims: &Map<Claim, u32>, playing: impl IntoIterator<Item = FileId>) -> u64 {
        let mut holds = Map::<PartId, (u32, u32)>::default();
        for (&claim, &count) in claims {
            let parts = match claim {
                Claim::Set(set) => self.sets[set.0 as usize].parts.clone(),
                Claim::Asset(asset) => self.asset_part(asset).into_iter().collect(),
            };
            parts.into_iter().for_each(|id| holds.entry(id).or_default().0 += count);
        }
        playing.into_iter().for_each(|file| holds.entry(PartId { file, form: Form::Sounds }).or_default().1 += 1);
        let is_own = |(id, (refs, pins)): &(PartId, (u32, u32))| {
            self.part(*id).total_refs() <= *refs && (*refs > 0 || self.file(id.file).pins <= *pins)
        };
        holds.into_iter().filter(is_own).map(|(id, _)| self.part(id).bytes()).sum()
    }

    pub fn request_status(&self, request: Request) -> RequestStatus {
        match self.sets.get(request.0 as usize) {
            None => RequestStatus::Failed(Reason::NotFound, Vec::new()),
            Some(Set { refs: 0, .. }) => RequestStatus::Failed(Reason::Unloaded, Vec::new()),
            Some(set) => self.status_of(&set.parts),
        }
    }

    pub(super) fn status_of(&self, parts: &[PartId]) -> RequestStatus {
        let mut failures = Vec::new();
        for &id in parts {
            let reason = match self.state(id) {
                CacheState::Loading => return RequestStatus::Loading,
                _ if matches!(self.file(id.file).header, Header::Reading) => return RequestStatus::Loading,
                CacheState::NotFound => Reason::NotFound,
                CacheState::NoRoom => Reason::NoRoom,
                CacheState::Failed => Reason::Failed,
                _ => continue,
            };
            let entry = self.entry_of(id);
            failures.push(Failure { file: entry.file, reason, needed: entry.needed });
        }
        match failures.first() {
            Some(first) => RequestStatus::Failed(first.reason, failures),
            None => RequestStatus::Loaded,
        }
    }
}
