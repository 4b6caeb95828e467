//! Sounds that a script loads by name. Each load is one reference, counted by path and type.

use super::SoundId;
use super::residency::{FileId, Form, PartId, Phase, Residency};
use super::streams::Streams;
use crate::base::{AssetId, Group, Result, ensure, words};
use crate::loader::Lane;
use slotmap::SlotMap;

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
    pub sound: SoundId,
    pub part: PartId,
    /// Tells one load from another. It is 0 if the sound was loaded already.
    pub request: u64,
    /// It asked for its stream to be kept ready.
    primed: bool,
}

impl Asset {
    pub fn group(&self) -> Group {
        if self.part.form == Form::Head { Group::Partial } else { Group::Hint }
    }
}

#[derive(Default)]
pub struct Assets {
    assets: SlotMap<AssetId, Asset>,
    last_request: u64,
}

impl Assets {
    pub fn get(&self, id: AssetId) -> Option<&Asset> {
        self.assets.get(id)
    }

    pub fn load(&mut self, residency: &mut Residency, sound: SoundId, file: FileId, kind: LoadType) -> AssetId {
        let part = if kind == LoadType::Stream { PartId::head(file) } else { PartId::sounds(file) };
        let read = kind == LoadType::Stream && residency.files()[file].catalog().is_some();
        let loaded = read || matches!(residency.files()[part].phase, Phase::Held { .. });
        self.last_request += u64::from(!loaded);
        let asset = Asset { sound, part, request: if loaded { 0 } else { self.last_request }, primed: false };
        residency.reference(part, asset.group(), 1, false);
        residency.read_header(file, Lane::Stream);
        self.assets.insert(asset)
    }

    /// When a sound loses its last reference, its voices stop.
    pub fn unload(&mut self, residency: &mut Residency, streams: &mut Streams, id: AssetId) {
        let Some(asset) = self.assets.remove(id) else { return };
        residency.reference(asset.part, asset.group(), -1, true);
        if asset.part.form == Form::Head && residency.files()[asset.part].total_refs() == 0 {
            residency.stop_streams_of(asset.part.file);
        }
        if asset.primed && !self.assets.values().any(|other| other.primed && other.sound == asset.sound) {
            streams.unprime(asset.sound);
            residency.forget_stream_refusal(asset.part.file);
        }
    }

    pub fn prime(&mut self, streams: &mut Streams, id: AssetId, looping: bool) -> Result<()> {
        let Some(asset) = self.assets.get_mut(id) else { return Ok(()) };
        ensure!(asset.part.form == Form::Head, "only a stream can be primed; load it with type = \"stream\"");
        asset.primed = true;
        streams.prime(asset.sound, looping);
        Ok(())
    }
}
