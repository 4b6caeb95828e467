//! Named buses. Each option of a bus comes from the highest layer that gives it: the game's, or a mod's.

use crate::base::{Gain, Layout, Map, Result, bail, ensure, fold, options, suggest};
use crate::dsp::{Chain, EffectOptions};
use crate::lifecycle::{Author, Definitions, Owner, Restoring, SavedLayers, Saving, Tally};
use crate::mixer::{BusId, MAX_BUSES};
use std::collections::BTreeSet;

/// The buses that exist from the start, in the order of their numbers.
pub const FIRST_BUSES: [&str; 4] = ["master", "music", "effects", "dialog"];
const EFFECTS: BusId = BusId(2);
/// The game may have this many buses, and all mods together as many again.
const MAX_A_SIDE: usize = MAX_BUSES / 2;
/// The mixer's buffers for one bus.
const BUS_BYTES: u64 = 32 << 10;
/// What a bus, and each of its effects, costs the mixer in a tick, in steps of a script's budget.
const BUS_STEPS: u64 = 50;
const EFFECT_STEPS: u64 = 400;

options! {
    /// A bus's place in the tree, its volume and its effects.
    BusOptions {
        /// The bus that it feeds. The default is `master`.
        parent: String,
        /// Linear; 1 is normal.
        volume: Gain,
        /// Filters, echoes and compressors, in order. They replace those that it had.
        effects: Vec<EffectOptions>,
    }
}

options! {
    /// What a pause of the game leaves playing.
    PauseOptions {
        /// These buses, and those under them, play on.
        except: Vec<String>,
    }
}

pub type SavedBuses = SavedLayers<String, BusOptions>;

/// A bus with all its layers worked in.
#[derive(Clone)]
pub struct Bus {
    pub name: String,
    pub parent: BusId,
    pub volume: Gain,
    pub effects: Vec<EffectOptions>,
    /// No layer is left of it. It has lost its name, and keeps its number until its last voice ends.
    pub is_retired: bool,
}

#[derive(Clone)]
pub struct Buses {
    layout: Layout,
    layers: Definitions<String, BusOptions>,
    /// By number.
    buses: Vec<Option<Bus>>,
    numbers: Map<String, BusId>,
    /// Those that the game itself has set, which a load does not take away.
    made_by_game: BTreeSet<String>,
    /// While the game is paused: the buses that play on.
    pause: Option<Vec<BusId>>,
    upkeep: Tally,
    revision: u64,
}

impl Buses {
    pub fn new(layout: Layout) -> Self {
        let mut buses = Self {
            layout,
            layers: Definitions::default(),
            buses: Vec::new(),
            numbers: Map::default(),
            made_by_game: BTreeSet::new(),
            pause: None,
            upkeep: Tally::default(),
            revision: 1,
        };
        FIRST_BUSES.into_iter().for_each(|name| _ = buses.number(name));
        buses
    }

    /// None is the default bus.
    #[inline]
    pub fn find(&self, name: Option<&str>) -> Result<BusId> {
        let Some(name) = name else { return Ok(EFFECTS) };
        match self.named(name) {
            Some(id) => Ok(id),
            None => bail!("unknown bus '{name}'{}", suggest(name, self.numbers.keys().map(String::as_str))),
        }
    }

    pub fn named(&self, name: &str) -> Option<BusId> {
        self.numbers.get(&*fold(name)).copied()
    }

    /// For a name that was checked when it was given. The default bus stands in for one that has gone since.
    pub fn find_or_default(&self, name: Option<&str>) -> BusId {
        name.and_then(|name| self.named(name)).unwrap_or(EFFECTS)
    }

    pub fn get(&self, id: BusId) -> Option<&Bus> {
        self.buses.get(id.index())?.as_ref()
    }

    pub fn name(&self, id: BusId) -> &str {
        self.get(id).map_or("", |bus| &bus.name)
    }

    /// Every number that a bus has had.
    pub fn ids(&self) -> impl Iterator<Item = BusId> + use<> {
        (0..self.buses.len()).map(|index| BusId(index as u16))
    }

    /// The buses that scripts can name.
    pub fn iter(&self) -> impl Iterator<Item = (BusId, &Bus)> {
        self.ids().filter_map(|id| Some((id, self.get(id).filter(|bus| !bus.is_retired)?)))
    }

    /// The bus, and each above it up to the master.
    pub fn path(&self, id: BusId) -> impl Iterator<Item = BusId> {
        let parent = |&id: &BusId| (id != BusId::MASTER).then(|| self.get(id).map_or(BusId::MASTER, |bus| bus.parent));
        std::iter::successors(Some(id), parent)
    }

    /// Whether `id` is `other` or under it.
    pub fn feeds(&self, id: BusId, other: BusId) -> bool {
        self.path(id).any(|above| above == other)
    }

    /// Goes up with each change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Makes a bus, or changes what `options` gives in the layer of the author's mod, or in the game's.
    pub fn set(&mut self, name: &str, author: Author, options: &BusOptions) -> Result<()> {
        let (folded, owner) = (fold(name), author.owner.lasting());
        if let Some(parent) = &options.parent {
            let parent = self.find(Some(parent))?;
            ensure!(!self.would_loop(&folded, parent, owner), "bus '{name}' would feed itself");
            ensure!(
                folded != FIRST_BUSES[1] || parent == BusId::MASTER,
                "the music bus feeds the master, to bypass reverb"
            );
        }
        let mut own = self.layers.layer_of(&*folded, owner).cloned().unwrap_or_default();
        own.overlay(options);
        let bytes = BUS_BYTES + Chain::bytes(own.effects.as_deref().unwrap_or_default(), self.layout)?;
        let is_new = self.named(name).is_none();
        if is_new && author.owner != Owner::GAME {
            let on_this_side = self.iter().filter(|(_, bus)| self.is_mods_alone(&bus.name) == owner.is_mod()).count();
            ensure!(on_this_side < MAX_A_SIDE, "there can be {MAX_A_SIDE} buses at most");
        }
        self.number(&folded)?;
        self.layers.put(folded.to_string(), Author { owner, ..author }, own, bytes);
        if author.owner == Owner::GAME {
            self.made_by_game.insert(folded.to_string());
        }
        if is_new || options.parent.is_some() || options.effects.is_some() {
            self.resolve_all();
        } else {
            self.resolve(&folded);
        }
        Ok(())
    }

    fn is_mods_alone(&self, name: &str) -> bool {
        self.layers.layers(name).next().is_some_and(|(owner, _)| owner.is_mod()) && !FIRST_BUSES.contains(&name)
    }

    /// Whether `parent` is under the bus called `name`. The game is held only to the tree that it made itself.
    fn would_loop(&self, name: &str, parent: BusId, owner: Owner) -> bool {
        let above = |bus: &String| {
            let mut layers = self.layers.layers(bus).rev().filter(|(other, _)| owner.is_mod() || !other.is_mod());
            layers.find_map(|(_, layer)| Some(fold(layer.parent.as_ref()?).into_owned()))
        };
        let mut path = std::iter::successors(Some(self.name(parent).to_string()), above).take(MAX_BUSES);
        name == FIRST_BUSES[0] || path.any(|bus| bus == name)
    }

    /// The number of the bus with this folded name, which is made if there is none.
    fn number(&mut self, name: &str) -> Result<BusId> {
        if let Some(&id) = self.numbers.get(name) {
            return Ok(id);
        }
        let retired = self.buses.iter().position(|bus| bus.as_ref().is_some_and(|bus| bus.name == name));
        let index = retired.or_else(|| self.buses.iter().position(Option::is_none)).unwrap_or(self.buses.len());
        ensure!(index < MAX_BUSES, "there can be {MAX_BUSES} buses at most");
        self.buses.resize(self.buses.len().max(index + 1), None);
        let bus =
            Bus { name: name.into(), parent: BusId::MASTER, volume: Gain::ONE, effects: Vec::new(), is_retired: false };
        self.buses[index] = Some(bus);
        self.numbers.insert(name.into(), BusId(index as u16));
        Ok(BusId(index as u16))
    }

    /// Works a bus's layers into it. A parent that has gone, or that would close a loop, gives way to the master.
    fn resolve(&mut self, name: &str) {
        let id = self.numbers[name];
        let mut options = BusOptions::default();
        self.layers.layers(name).for_each(|(_, layer)| options.overlay(layer));
        let parent = options.parent.and_then(|parent| self.named(&parent));
        let parent = parent.filter(|&parent| id != BusId::MUSIC && !self.feeds(parent, id)).unwrap_or(BusId::MASTER);
        if let Some(bus) = &mut self.buses[id.index()] {
            bus.parent = parent;
            bus.volume = options.volume.unwrap_or(Gain::ONE);
            bus.effects = options.effects.unwrap_or_default();
        }
        self.revision += 1;
    }

    fn resolve_all(&mut self) {
        let mut names = Vec::new();
        for bus in self.buses.iter_mut().flatten() {
            let is_kept = FIRST_BUSES.contains(&&*bus.name) || self.layers.get(&bus.name).is_some();
            if is_kept {
                bus.parent = BusId::MASTER;
                names.push(bus.name.clone());
            } else {
                bus.is_retired = true;
                self.numbers.remove(&bus.name);
            }
        }
        names.sort_unstable();
        names.iter().for_each(|name| self.resolve(name));
        self.upkeep = Tally::default();
        for (owner, layer) in names.iter().flat_map(|name| self.layers.layers(name)) {
            self.upkeep.add(owner, BUS_STEPS + EFFECT_STEPS * layer.effects.as_ref().map_or(0, Vec::len) as u64);
        }
    }

    /// Frees the number of each retired bus that is not `in_use`.
    pub fn free_retired(&mut self, in_use: impl Fn(&Self, BusId) -> bool) {
        for id in self.ids() {
            if self.get(id).is_some_and(|bus| bus.is_retired) && !in_use(self, id) {
                self.buses[id.index()] = None;
                self.buses
                    .iter_mut()
                    .flatten()
                    .filter(|bus| bus.parent == id)
                    .for_each(|bus| bus.parent = BusId::MASTER);
                self.revision += 1;
            }
        }
    }

    /// None resumes.
    pub fn set_pause(&mut self, options: Option<&PauseOptions>) -> Result<()> {
        let playing =
            |options: &PauseOptions| options.except.iter().flatten().map(|name| self.find(Some(name))).collect();
        self.pause = options.map(playing).transpose()?;
        self.revision += 1;
        Ok(())
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_some()
    }

    /// Whether a pause of the game holds the bus's voices.
    pub fn is_held(&self, id: BusId) -> bool {
        self.pause.as_ref().is_some_and(|playing| !playing.iter().any(|&other| self.feeds(id, other)))
    }

    /// Every bus, each after its parent.
    pub fn describe(&self) -> Vec<(String, BusOptions)> {
        let mut buses: Vec<_> = self.iter().collect();
        buses.sort_by_key(|&(id, _)| self.path(id).count());
        let describe = |(id, bus): (BusId, &Bus)| {
            let parent = (id != BusId::MASTER).then(|| self.name(bus.parent).into());
            (bus.name.clone(), BusOptions { parent, volume: Some(bus.volume), effects: Some(bus.effects.clone()) })
        };
        buses.into_iter().map(describe).collect()
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.layers.bytes_of(account)
    }

    pub fn upkeep_of(&self, account: u32) -> u64 {
        self.upkeep.of(account)
    }

    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        if !self.layers.release(doomed).is_empty() {
            self.resolve_all();
        }
    }

    pub fn save(&self, saving: &Saving) -> SavedBuses {
        self.layers.save(saving, Clone::clone)
    }

    pub fn restore(&mut self, saved: &SavedBuses, restoring: &Restoring) -> Result<()> {
        let old = std::mem::take(&mut self.layers);
        let games_own = self.made_by_game.iter().filter_map(|name| Some((name, old.layer_of(name, Owner::RUN)?)));
        let mut layers: Vec<_> = games_own.map(|(name, options)| (name.clone(), restoring.run(), options)).collect();
        for (name, owner, options) in saved {
            layers.extend(restoring.author(*owner)?.map(|author| (fold(name).into(), author, options)));
        }
        for (name, author, options) in layers {
            let bytes = BUS_BYTES + Chain::bytes(options.effects.as_deref().unwrap_or_default(), self.layout)?;
            self.number(&name)?;
            self.layers.put(name, author, options.clone(), bytes);
        }
        self.pause = None;
        self.resolve_all();
        Ok(())
    }
}
