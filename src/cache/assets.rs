//! Sounds that a script loads by name. Each load is one reference, counted by path and type.

use super::entry::{Form, Header, PartId, Phase};
use super::{Cache, RequestStatus, SoundId};
use crate::base::{AssetId, CacheState, Group, Reason, Result, ensure, words};
use crate::loader::Lane;

words! {
    /// How a sound is held.
    LoadType as "type" {
        /// Wholly in memory.
        Resident = "resident",
        /// Read from the disk as it plays.
        Stream = "stream",
    }
}

#[derive(Clone, Copy)]
pub struct Asset {
    sound: SoundId,
    part: PartId,
    request: u64,
    /// It asked for its stream to be kept ready.
    primed: bool,
}

impl Asset {
    pub fn group(&self) -> Group {
        if self.part.form == Form::Head { Group::Partial } else { Group::Hint }
    }
}

impl Cache {
    pub fn load_asset(&mut self, sound: SoundId, kind: LoadType) -> AssetId {
        let form = if kind == LoadType::Stream { Form::Head } else { Form::Sounds };
        let part = PartId { file: self.sound(sound).file, form };
        let read = kind == LoadType::Stream && matches!(self.file(part.file).header, Header::Read(_));
        let loaded = read || matches!(self.part(part).phase, Phase::Held { .. });
        self.last_request += u64::from(!loaded);
        let asset = Asset { sound, part, request: if loaded { 0 } else { self.last_request }, primed: false };
        self.reference(part, asset.group(), 1, false);
        self.read_header(part.file, Lane::Stream);
        self.assets.insert(asset)
    }

    /// At no references, its voices stop.
    pub fn unload_asset(&mut self, id: AssetId) {
        let Some(asset) = self.assets.remove(id) else { return };
        self.reference(asset.part, asset.group(), -1, true);
        if asset.part.form == Form::Head && self.part(asset.part).total_refs() == 0 {
            self.unloaded.push((asset.part.file, LoadType::Stream));
        }
        if asset.primed && !self.assets.values().any(|other| other.primed && other.sound == asset.sound) {
            self.unprime(asset.sound);
        }
    }

    pub fn asset_group(&self, id: AssetId) -> Option<Group> {
        self.assets.get(id).map(Asset::group)
    }

    pub(super) fn asset_part(&self, id: AssetId) -> Option<PartId> {
        self.assets.get(id).map(|asset| asset.part)
    }

    /// Tells one load from another. It is 0 if the sound was loaded already.
    pub fn asset_request(&self, id: AssetId) -> u64 {
        self.assets.get(id).map_or(0, |asset| asset.request)
    }

    /// Keeps a stream's first piece decoded from now on, so that it starts on its frame.
    pub fn prime_asset(&mut self, id: AssetId, looping: bool) -> Result<()> {
        let Some(asset) = self.assets.get_mut(id) else { return Ok(()) };
        ensure!(asset.part.form == Form::Head, "only a stream can be primed; load it with type = \"stream\"");
        asset.primed = true;
        self.primed.entry(asset.sound).or_insert((looping, None));
        Ok(())
    }

    pub fn asset_state(&self, id: AssetId) -> CacheState {
        let Some(asset) = self.assets.get(id) else { return CacheState::Uncached };
        match (&self.file(asset.part.file).header, self.state(asset.part)) {
            (Header::Unread | Header::Reading, _) => CacheState::Loading,
            (Header::Read(catalog), _) if self.sound(asset.sound).is_lacking_in(catalog) => CacheState::NotFound,
            (Header::Read(_), _) if self.sound_info(asset.sound).is_some_and(|info| info.fault().is_some()) => {
                CacheState::Failed
            }
            // A stream needs only its header. Its head is a help.
            (Header::Read(_), _) if asset.part.form == Form::Head && self.settings.enabled => self.priming(asset.sound),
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
        match self.assets.get(id).map(|asset| self.status_of(&[asset.part])) {
            Some(RequestStatus::Failed(_, failures)) => RequestStatus::Failed(reason, failures),
            _ => RequestStatus::Failed(reason, Vec::new()),
        }
    }
}
