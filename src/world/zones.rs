//! Reverb zones.

use super::index::Index;
use super::{BoxOptions, PolygonOptions, ReverbChoice, Shape, SphereOptions};
use crate::base::{Author, Map, Number, Owner, Result, Stack, ZoneId, fold, options};
use crate::dsp::Reverb;
use glam::DVec3;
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

pub struct Zone {
    pub owner: Owner,
    pub options: ZoneOptions,
    /// Counts the zones added, to settle equal priorities.
    pub order: u64,
    pub shape: Shape,
    reverb: Option<Reverb>,
    /// Its script's place in the load order.
    rank: u32,
    /// Another has its name.
    covered: bool,
}

#[derive(Default)]
pub struct Zones {
    zones: SlotMap<ZoneId, Zone>,
    /// The zones of each name. The last is the one that counts.
    names: Map<String, Vec<ZoneId>>,
    index: Index<ZoneId>,
    added: u64,
    /// The reverb outside every zone.
    level: Stack<(ReverbChoice, Option<Reverb>)>,
    /// Goes up with each change.
    pub revision: u64,
}

impl Zones {
    /// Also gives the zone of its name from the same mod, or from the game, which the caller then removes.
    pub fn add(&mut self, Author { owner, ranks }: Author, options: ZoneOptions) -> Result<(ZoneId, Option<ZoneId>)> {
        let shape = Shape::new(&options.cuboid, &options.sphere, &options.polygon)?;
        let reverb = options.reverb.as_ref().map(ReverbChoice::resolve).transpose()?.flatten();
        let (bounds, rank) = (shape.bounds(), ranks[owner.script as usize]);
        let name = options.name.as_deref().map(|name| fold(name).into());
        (self.added, self.revision) = (self.added + 1, self.revision + 1);
        let id = self.zones.insert(Zone { owner, options, order: self.added, shape, reverb, rank, covered: false });
        self.index.insert(id, bounds);
        let Some(namesakes) = name.map(|name| self.names.entry(name).or_default()) else { return Ok((id, None)) };
        let place = namesakes.partition_point(|&other| self.zones[other].rank <= rank);
        let replaced = namesakes[..place].last().copied().filter(|&other| self.zones[other].rank == rank);
        namesakes.insert(place, id);
        namesakes
            .iter()
            .rev()
            .skip(1)
            .take(1)
            .chain((place + 1 < namesakes.len()).then_some(&id))
            .for_each(|&other| self.zones[other].covered = true);
        Ok((id, replaced))
    }

    pub fn remove(&mut self, id: ZoneId) -> Option<Zone> {
        let zone = self.zones.remove(id)?;
        self.revision += 1;
        self.index.remove(id, zone.shape.bounds());
        if let Some(name) = zone.options.name.as_deref().map(fold)
            && let Some(namesakes) = self.names.get_mut(&*name)
        {
            namesakes.retain(|&other| other != id);
            match namesakes.last() {
                Some(&top) => self.zones[top].covered = false,
                None => drop(self.names.remove(&*name)),
            }
        }
        Some(zone)
    }

    pub fn set_level(&mut self, author: Author, choice: Option<ReverbChoice>) -> Result<()> {
        let choice = choice.unwrap_or_else(|| ReverbChoice::Preset("none".into()));
        let reverb = choice.resolve()?;
        self.level.put(author, (choice, reverb));
        Ok(())
    }

    pub fn levels(&self) -> impl Iterator<Item = (Owner, &ReverbChoice)> {
        self.level.layers().iter().map(|(owner, (choice, _))| (*owner, choice))
    }

    pub fn get_mut(&mut self, id: ZoneId) -> Option<&mut Zone> {
        self.zones.get_mut(id)
    }

    pub fn release(&mut self, owner: Owner) {
        let owned: Vec<_> = self.iter().filter(|(_, zone)| owner.covers(zone.owner)).map(|(id, _)| id).collect();
        owned.into_iter().for_each(|id| drop(self.remove(id)));
        self.level.release(owner);
    }

    /// Removes every zone. Old handles stay harmless.
    pub fn clear(&mut self) {
        self.zones.clear();
        (self.names, self.index, self.level) = Default::default();
    }

    pub fn is_empty(&self) -> bool {
        self.zones.is_empty()
    }

    pub fn find(&self, name: &str) -> Option<ZoneId> {
        self.names.get(&*fold(name))?.last().copied()
    }

    pub fn get(&self, id: ZoneId) -> Option<&Zone> {
        self.zones.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ZoneId, &Zone)> {
        self.zones.iter()
    }

    pub fn at(&self, point: DVec3) -> Option<ZoneId> {
        let rank = |id: &ZoneId| (self.zones[*id].options.priority.map_or(0.0, Number::get), self.zones[*id].order);
        let inside = self
            .index
            .touching((point, point))
            .filter(|&id| !self.zones[id].covered && self.zones[id].shape.contains(point));
        inside.max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal))
    }

    /// The reverb in a zone, or outside them all.
    pub fn reverb(&self, zone: Option<ZoneId>) -> Option<(&ReverbChoice, &Reverb)> {
        let own =
            zone.and_then(|id| self.zones.get(id)).and_then(|zone| Some((zone.options.reverb.as_ref()?, &zone.reverb)));
        let (choice, reverb) = own.or_else(|| self.level.top().map(|(choice, reverb)| (choice, reverb)))?;
        Some((choice, reverb.as_ref()?))
    }
}
