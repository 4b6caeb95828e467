//! Reverb zones.

use super::index::Index;
use super::{BoxOptions, PolygonOptions, ReverbChoice, Shape, SphereOptions};
use crate::base::{Number, Result, ZoneId, options};
use crate::dsp::Reverb;
use crate::lifecycle::{Identity, Kind, Origin, Upkeep};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;

options! {
    /// A zone's shape and its reverb.
    ZoneOptions {
        /// A zone replaces any other of its name. A mod's covers the game's until it goes.
        name: String,
        /// Its shape, as a box.
        cuboid as "box": BoxOptions,
        /// Its shape, as a sphere.
        sphere: SphereOptions,
        /// Its shape, as a floor plan between two heights.
        polygon: PolygonOptions,
        /// Where zones overlap the highest wins, and of equals the last added. The default is 0.
        priority: Number,
        /// A preset's name, `"none"`, or settings. Without it the zone has the level's reverb.
        reverb: ReverbChoice,
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ZoneSetting {
    /// A preset that a script defined is spelt out, so that saves and clients need no definition.
    #[serde(flatten)]
    pub options: ZoneOptions,
    /// The name of that preset, if a mod defined it. It is looked up again when a mod goes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<String>,
}

#[derive(Clone)]
pub struct Zone {
    pub setting: ZoneSetting,
    pub shape: Shape,
    reverb: Option<Reverb>,
    origin: Origin,
    covered: bool,
}

impl Zone {
    pub fn name(&self) -> Option<&str> {
        self.setting.options.name.as_deref()
    }

    /// None if it has the level's reverb.
    pub(super) fn own_reverb(&self) -> Option<(&ReverbChoice, &Option<Reverb>)> {
        Some((self.setting.options.reverb.as_ref()?, &self.reverb))
    }
}

#[derive(Clone, Default)]
pub struct Zones {
    zones: SlotMap<ZoneId, Zone>,
    index: Index<ZoneId>,
    revision: u64,
    upkeep: Upkeep,
}

impl Zones {
    pub fn get(&self, id: ZoneId) -> Option<&Zone> {
        self.zones.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Zone> {
        self.zones.values()
    }

    /// Goes up when a zone comes or goes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The zone that counts at `point`.
    pub fn at(&self, point: DVec3) -> Option<ZoneId> {
        let contains = |&id: &ZoneId| {
            let zone = &self.zones[id];
            self.upkeep.note(zone.origin.owner, zone.shape.test_cost());
            !zone.covered && zone.shape.contains(point)
        };
        let rank = |id: ZoneId| {
            (self.zones[id].setting.options.priority.map_or(0.0, Number::get), self.zones[id].origin.serial)
        };
        let inside = self.index.touching((point, point)).filter(contains);
        inside.max_by(|&a, &b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal))
    }

    /// The name of the zone that counts at `point`. It is empty for a zone with no name.
    pub fn name_at(&self, point: DVec3) -> Option<&str> {
        Some(self.zones[self.at(point)?].name().unwrap_or(""))
    }
}

fn resolve_reverb(setting: &ZoneSetting) -> Result<Option<Reverb>> {
    Ok(setting.options.reverb.as_ref().map(ReverbChoice::resolve).transpose()?.flatten())
}

impl Kind for Zones {
    type Id = ZoneId;
    type Options = ZoneSetting;
    type Progress = ();
    const NAME: &str = "Zone";
    const LAYERED_NAMES: bool = true;

    fn add(&mut self, setting: &ZoneSetting, origin: Origin) -> Result<ZoneId> {
        let shape = Shape::new(&setting.options.cuboid, &setting.options.sphere, &setting.options.polygon)?;
        let zone = Zone { setting: setting.clone(), shape, reverb: resolve_reverb(setting)?, origin, covered: false };
        let id = self.zones.insert(zone);
        self.index.insert(id, self.zones[id].shape.bounds());
        self.revision += 1;
        Ok(id)
    }

    fn options(&self, id: ZoneId) -> ZoneSetting {
        self.zones[id].setting.clone()
    }

    /// Only its reverb changes.
    fn replace(&mut self, id: ZoneId, setting: &ZoneSetting) -> Result<()> {
        let zone = &mut self.zones[id];
        zone.reverb = resolve_reverb(setting)?;
        zone.setting.options.reverb.clone_from(&setting.options.reverb);
        zone.setting.borrowed.clone_from(&setting.borrowed);
        Ok(())
    }

    fn remove(&mut self, id: ZoneId) {
        self.index.remove(id, self.zones[id].shape.bounds());
        self.zones.remove(id);
        self.revision += 1;
    }

    fn weigh(&self, id: ZoneId) -> u64 {
        let zone = &self.zones[id];
        2 * size_of::<Zone>() as u64 + zone.shape.bytes() + 2 * zone.name().map_or(0, str::len) as u64
    }

    fn name(setting: &ZoneSetting) -> Option<&str> {
        setting.options.name.as_deref()
    }

    fn identity(setting: &ZoneSetting) -> Option<Identity> {
        Some(Identity::new(&setting.options, Self::name(setting)))
    }

    fn set_covered(&mut self, id: ZoneId, covered: bool) {
        self.zones[id].covered = covered;
    }

    fn upkeep(&self) -> Option<&Upkeep> {
        Some(&self.upkeep)
    }
}
