//! References. A stage, a level, a hint and a single file are all *sets* of parts, which an owner can claim.
//! Each claim counts once on each part, so a bank that two hints share is held once and referenced twice.

use super::entry::{FileId, Form, Header, PartId, Phase};
use super::{Cache, LoadType};
use crate::base::{AssetPath, CacheState, Group, Owner, Reason, Result, bail};
use serde::Serialize;

/// A request to load a hint, a stage, a level's files or one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request(pub(crate) u32);

impl Request {
    /// The request for a hint that does not exist.
    pub const UNKNOWN: Self = Self(u32::MAX);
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
        self.set_ids.insert(key, set);
        set
    }

    pub(super) fn claim(&mut self, owner: Owner, set: Request) -> Request {
        let claims = self.claims.entry((owner.script, set)).or_default();
        match claims.iter_mut().find(|claim| claim.0 == owner) {
            Some(claim) => claim.1 += 1,
            None => claims.push((owner, 1)),
        }
        self.count(owner, set, 1, false);
        set
    }

    /// Makes sure that `owner`'s script has a claim.
    pub(super) fn claim_once(&mut self, owner: Owner, set: Request) -> Request {
        let lasts = |(holder, _): &(Owner, u32)| holder.covers(owner) || owner.covers(*holder);
        if self.claims.get(&(owner.script, set)).is_some_and(|claims| claims.iter().any(lasts)) {
            set
        } else {
            self.claim(owner, set)
        }
    }

    /// Whether `owner`'s script has a claim.
    pub fn is_claimed(&self, owner: Owner, set: Request) -> bool {
        self.claims.get(&(owner.script, set)).is_some_and(|claims| !claims.is_empty())
    }

    /// Drops every reference to a hint.
    pub fn drop_hints(&mut self) {
        self.drop_claims(false, |_, set| matches!(set.key, Key::Hint(_)));
    }

    /// Gives up one of `owner`'s claims, or else another of its script's. False if the script has none.
    pub fn unclaim(&mut self, owner: Owner, set: Request, now: bool) -> bool {
        let Some(claims) = self.claims.get_mut(&(owner.script, set)) else { return false };
        let Some(claim) = claims.iter_mut().max_by_key(|claim| claim.0 == owner) else { return false };
        claim.1 -= 1;
        claims.retain(|claim| claim.1 > 0);
        self.count(owner, set, -1, now);
        true
    }

    /// Every claim and how often it is held, in a fixed order.
    pub(super) fn all_claims(&self) -> Vec<(Owner, Request, u32)> {
        let claims = self.claims.iter().flat_map(|(&(_, set), claims)| claims.iter().map(move |c| (c.0, set, c.1)));
        let mut claims: Vec<_> = claims.collect();
        claims.sort_unstable();
        claims
    }

    fn count(&mut self, owner: Owner, set: Request, change: i32, now: bool) {
        self.tally.add(owner, change);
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

    /// Drops every claim that `doomed` picks.
    pub(super) fn drop_claims(&mut self, now: bool, doomed: impl Fn(Owner, &Set) -> bool) {
        for (owner, set, count) in self.all_claims() {
            if doomed(owner, &self.sets[set.0 as usize]) {
                self.claims.entry((owner.script, set)).or_default().retain(|claim| claim.0 != owner);
                self.count(owner, set, -(count as i32), now);
            }
        }
        self.claims.retain(|_, claims| !claims.is_empty());
    }

    /// Caches one file in `group`.
    pub fn cache_file(&mut self, owner: Owner, path: &AssetPath, group: Group) -> Result<Request> {
        if group == Group::Demand {
            bail!("'demand' is for files that nobody asked to cache; use global, level, hint, partial or music");
        }
        let file = self.file_id(path)?;
        let set = self.set_for(Key::File(file, group));
        Ok(self.claim(owner, set))
    }

    /// Gives up one of `owner`'s references from [`Cache::cache_file`], or else evicts a file that nobody holds.
    /// False if others hold it.
    pub fn remove_file(&mut self, owner: Owner, path: &AssetPath, now: bool) -> bool {
        let Some(&file) = self.file_ids.get(path) else { return false };
        let groups = [Group::Music, Group::Partial, Group::Hint, Group::Level, Group::Global];
        for set in groups.map(|group| self.set_ids.get(&Key::File(file, group)).copied()).into_iter().flatten() {
            if self.unclaim(owner, set, now) {
                return true;
            }
        }
        let parts = PartId::all_of(file);
        let unheld = parts.iter().all(|&id| self.part(id).total_refs() == 0);
        parts.into_iter().filter(|_| unheld && now).for_each(|id| self.remove_if_idle(id));
        unheld
    }

    /// Drops every reference of `group`, or of all groups, and what that leaves unreferenced.
    pub fn clear(&mut self, group: Option<Group>) {
        let chosen = |other: Group| group.is_none_or(|group| group == other);
        self.drop_claims(true, |_, set| chosen(set.group()));
        self.drop_assets(|asset| chosen(asset.group()));
        for id in self.asked_parts().collect::<Vec<_>>() {
            if self.part(id).total_refs() == 0 && chosen(self.part(id).group(id.form)) {
                self.remove_now(id);
            }
        }
    }

    /// Drops what `owner` holds. Its globals pass to the run, since they are meant to last.
    pub fn release_owner(&mut self, owner: Owner) {
        for (holder, set, _) in self.all_claims() {
            if owner.covers(holder) && self.sets[set.0 as usize].group() == Group::Global {
                self.claim_once(Owner::RUN, set);
            }
        }
        self.drop_claims(false, |holder, _| owner.covers(holder));
        self.drop_assets(|asset| owner.covers(asset.owner));
        self.undefine_hints(owner);
    }

    /// Gives `keeper` a reference to each file that `owner` has one to, and `owner`'s assets.
    pub fn keep_files(&mut self, owner: Owner, keeper: Owner) {
        for (_, set, _) in self.all_claims().into_iter().filter(|claim| claim.0 == owner) {
            for part in self.sets[set.0 as usize].parts.clone().into_iter().filter(|part| part.form == Form::Sounds) {
                let set = self.set_for(Key::File(part.file, Group::Hint));
                self.claim_once(keeper, set);
            }
        }
        for asset in self.assets.values_mut().filter(|asset| asset.owner == owner) {
            self.tally.add(std::mem::replace(&mut asset.owner, keeper), -1);
            self.tally.add(keeper, 1);
        }
    }

    /// Whether anything that `owner` holds is still loading.
    pub fn is_loading_for(&self, owner: Owner) -> bool {
        let sets =
            self.all_claims().into_iter().filter(|claim| claim.0 == owner).map(|claim| self.request_status(claim.1));
        let assets = self.assets.iter().filter(|(_, asset)| asset.owner == owner).map(|(id, _)| self.asset_status(id));
        sets.chain(assets).any(|status| status == RequestStatus::Loading)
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
