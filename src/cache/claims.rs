//! What scripts ask of the cache: claims on sets and assets, and how those stand.

use super::residency::{FileId, Form, HeaderState, PartId};
use super::sets::{Set, SetKey};
use super::{Cache, LoadType, Request, RequestStatus, SoundId};
use crate::base::{AssetId, AssetPath, CacheState, Group, Map, Reason, Result, bail};

/// One reference that keeps files in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Claim {
    Set(Request),
    Asset(AssetId),
}

impl Cache {
    pub fn claim(&mut self, set: Request) {
        self.sets.count(&mut self.residency, set, 1, false);
    }

    pub fn load_asset(&mut self, sound: SoundId, kind: LoadType) -> AssetId {
        self.assets.load(&mut self.residency, sound, self.sounds[sound].file, kind)
    }

    /// Keeps a stream's first piece decoded from now on, so that it starts on its frame.
    pub fn prime_asset(&mut self, id: AssetId, looping: bool) -> Result<()> {
        self.assets.prime(&mut self.streams, id, looping)
    }

    /// With `now`, what is left with no references leaves memory at once. An asset's sound always does.
    pub fn give_up(&mut self, claim: Claim, now: bool) {
        match claim {
            Claim::Set(set) => self.sets.count(&mut self.residency, set, -1, now),
            Claim::Asset(asset) => self.assets.unload(&mut self.residency, &mut self.streams, asset),
        }
    }

    pub fn group_of(&self, claim: Claim) -> Option<Group> {
        match claim {
            Claim::Set(set) => self.sets.get(set).map(Set::group),
            Claim::Asset(asset) => self.assets.get(asset).map(|asset| asset.group()),
        }
    }

    pub fn status_of_claim(&self, claim: Claim) -> RequestStatus {
        match claim {
            Claim::Set(set) => self.request_status(set),
            Claim::Asset(asset) => self.asset_status(asset),
        }
    }

    pub fn request_status(&self, request: Request) -> RequestStatus {
        match self.sets.get(request) {
            None => RequestStatus::Failed(Reason::NotFound, Vec::new()),
            Some(Set { refs: 0, .. }) => RequestStatus::Failed(Reason::Unloaded, Vec::new()),
            Some(set) => RequestStatus::of_parts(&self.residency, &set.parts),
        }
    }

    /// Tells one load from another. It is 0 if the sound was loaded already.
    pub fn asset_request(&self, id: AssetId) -> u64 {
        self.assets.get(id).map_or(0, |asset| asset.request)
    }

    pub fn asset_state(&self, id: AssetId) -> CacheState {
        let Some(asset) = self.assets.get(id) else { return CacheState::Uncached };
        match (&self.files()[asset.part.file].header, self.residency.state(asset.part)) {
            (HeaderState::Unread | HeaderState::Reading, _) => CacheState::Loading,
            (HeaderState::Read(catalog), _) if self.sounds[asset.sound].missing_from(catalog).is_some() => {
                CacheState::NotFound
            }
            (HeaderState::Read(_), _) if self.sound_info(asset.sound).is_some_and(|info| info.fault().is_some()) => {
                CacheState::Failed
            }
            // A stream needs only its header. A cached head only makes it start sooner.
            (HeaderState::Read(_), _) if asset.part.form == Form::Head && self.residency.settings().enabled => {
                self.streams.state(&self.residency, asset.sound, &self.sounds[asset.sound])
            }
            (_, state) => state,
        }
    }

    pub fn asset_status(&self, id: AssetId) -> RequestStatus {
        let reason = match self.asset_state(id) {
            CacheState::Loading => return RequestStatus::Loading,
            CacheState::Cached | CacheState::Removable | CacheState::Virtual => return RequestStatus::Loaded,
            CacheState::Uncached => Reason::Unloaded,
            CacheState::NotFound => Reason::NotFound,
            CacheState::NoRoom => Reason::NoRoom,
            CacheState::Failed => Reason::Failed,
        };
        match self.assets.get(id).map(|asset| RequestStatus::of_parts(&self.residency, &[asset.part])) {
            Some(RequestStatus::Failed(_, failures)) => RequestStatus::Failed(reason, failures),
            _ => RequestStatus::Failed(reason, Vec::new()),
        }
    }

    /// Takes those of a set's files out of memory that nothing holds or plays.
    pub fn evict_idle(&mut self, set: Request) {
        self.sets.parts(set).iter().for_each(|&id| self.residency.remove_if_idle(id));
    }

    /// The set of one file in `group`.
    pub fn file_set(&mut self, path: &AssetPath, group: Group) -> Result<Request> {
        if group == Group::Demand {
            bail!("'demand' is for files that nobody asked to cache; use global, level, hint, partial or music");
        }
        let file = self.residency.file_id(path, &self.vfs)?;
        Ok(self.set_for(SetKey::File(file, group)))
    }

    /// The existing sets of one file, with the shortest-lived group first.
    pub fn file_sets(&self, path: &AssetPath) -> Vec<Request> {
        let Some(file) = self.files().find(path) else { return Vec::new() };
        let groups = [Group::Music, Group::Partial, Group::Hint, Group::Level, Group::Global];
        groups.into_iter().filter_map(|group| self.sets.find(&SetKey::File(file, group))).collect()
    }

    /// Returns whether the file is known and nothing holds it. If so, `evict` takes it out of memory unless it is playing.
    pub fn remove_unheld(&mut self, path: &AssetPath, evict: bool) -> bool {
        let Some(file) = self.files().find(path) else { return false };
        let parts = PartId::all_of(file);
        let unheld = parts.iter().all(|&id| self.files()[id].total_refs() == 0);
        if unheld && evict {
            parts.into_iter().for_each(|id| self.residency.remove_if_idle(id));
        }
        unheld
    }

    /// Takes the parts that have no references out of memory, of one group or of all.
    pub fn clear_unreferenced(&mut self, group: Option<Group>) {
        self.residency.clear_unreferenced(group);
    }

    /// Until [`Cache::finish_level_change`], level banks that lose their references stay, in case the next level wants
    /// them too.
    pub fn begin_level_change(&mut self) {
        self.residency.begin_level_change();
    }

    pub fn finish_level_change(&mut self) {
        self.residency.finish_level_change();
    }

    /// Claims each bank of a set by itself, so that it stays in memory whatever becomes of the set.
    pub fn claim_banks_of(&mut self, set: Request) -> Vec<Claim> {
        let banks = Vec::from_iter(self.sets.parts(set).iter().copied().filter(|part| part.form == Form::Sounds));
        let claim = |part: PartId| {
            let own = self.set_for(SetKey::File(part.file, Group::Hint));
            self.claim(own);
            Claim::Set(own)
        };
        banks.into_iter().map(claim).collect()
    }

    /// The bytes that only `claims`, each with its count, and the voices `playing` these files keep in memory.
    pub fn bytes_held_only_by(&self, claims: &Map<Claim, u32>, playing: impl IntoIterator<Item = FileId>) -> u64 {
        let mut holds = Map::<PartId, (u32, u32)>::default();
        for (&claim, &count) in claims {
            let parts = match claim {
                Claim::Set(set) => self.sets.parts(set),
                Claim::Asset(asset) => {
                    self.assets.get(asset).map_or(&[][..], |asset| std::slice::from_ref(&asset.part))
                }
            };
            parts.iter().for_each(|&id| holds.entry(id).or_default().0 += count);
        }
        playing.into_iter().for_each(|file| holds.entry(PartId::sounds(file)).or_default().1 += 1);
        let is_own = |(id, (refs, pins)): &(PartId, (u32, u32))| {
            self.files()[*id].total_refs() <= *refs && (*refs > 0 || self.files()[id.file].pins <= *pins)
        };
        holds.into_iter().filter(is_own).map(|(id, _)| self.files()[id].bytes()).sum()
    }
}
