//! Snapshots and ducks: layers over the buses that fade in and out.

use super::Buses;
use crate::base::{
    MixId, Number, Pitch, Result, Seconds, TICK_FRAMES, check_range, ensure, options, required, to_seconds,
};
use crate::dsp::OPEN_HERTZ;
use crate::lifecycle::{Identity, Kind, Origin, Owner, Restoring, Saving, Upkeep, json_size};
use crate::mixer::BusId;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::BTreeMap;

/// For the game, and for each mod. Those that are fading out count too.
const MAX_LAYERS: usize = 1024;
/// The seconds within which a removed mod's layers have faded out.
const LAST_FADE: f64 = 1.0;

options! {
    /// What a snapshot does to one bus.
    #[derive(Copy)]
    SnapshotBus {
        /// Decibels up or down, from -120 to 60.
        db: Number,
        /// Multiplies the pitch of its voices.
        pitch: Pitch,
        /// A low-pass filter, from 10 to 24,000 Hz.
        cutoff: Number,
    }
}

options! {
    /// A change to several buses, which fades in and out as one.
    SnapshotOptions {
        /// What it does to each bus, and so to those under it.
        buses: BTreeMap<String, SnapshotBus>,
        /// Where two set the same thing the higher wins, and of equals the last pushed. The default is 0.
        priority: Number,
        /// Seconds to fade in, and out. The default is 0.
        fade: Seconds,
    }
}

options! {
    /// Which bus turns which down, and how.
    DuckOptions {
        /// The bus that is turned down.
        bus: String,
        /// The bus whose sound turns it down.
        by: String,
        /// How far, from -120 to 0. The default is -12.
        db: Number,
        /// The peak level, in dBFS, from which a voice counts. The default is -50.
        threshold: Number,
        /// Seconds to go down. The default is 0.05.
        attack: Seconds,
        /// Seconds to come back. The default is 0.5.
        release: Seconds,
    }
}

/// A snapshot or a duck.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MixLayer {
    Snapshot(SnapshotOptions),
    Duck(DuckOptions),
}

impl MixLayer {
    /// Checks its ranges, and gives the names of its buses.
    pub fn bus_names(&self) -> Result<Vec<&String>> {
        match self {
            Self::Snapshot(options) => {
                let buses = required(options.buses.as_ref(), "buses")?;
                for bus in buses.values() {
                    check_range("db", bus.db, -120.0, 60.0)?;
                    check_range("cutoff", bus.cutoff, 10.0, OPEN_HERTZ.into())?;
                }
                Ok(buses.keys().collect())
            }
            Self::Duck(options) => {
                check_range("db", options.db, -120.0, 0.0)?;
                Ok(vec![required(options.bus.as_ref(), "bus")?, required(options.by.as_ref(), "by")?])
            }
        }
    }

    pub fn check(&self, buses: &Buses) -> Result<()> {
        self.bus_names()?.into_iter().try_for_each(|name| buses.find(Some(name)).map(drop))
    }

    fn priority(&self) -> f64 {
        if let Self::Snapshot(options) = self { options.priority.map_or(0.0, Number::get) } else { 0.0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MixLayerOptions {
    pub effect: MixLayer,
    /// The folded name of the snapshot that was pushed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A mod had defined that snapshot, so it is looked up again when a mod goes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
}

#[derive(Clone)]
struct FadingLayer {
    options: MixLayerOptions,
    origin: Origin,
    /// How far it has faded in, from 0 to 1.
    weight: f64,
    /// It has been removed, and stays only to fade out.
    released: bool,
    longest_fade: f64,
}

/// What all layers do to one bus. Pitch and cutoff are logarithms, so that they fade evenly.
#[derive(Clone, Copy)]
pub struct BusModulation {
    pub db: f64,
    pub pitch: f64,
    pub cutoff: f64,
    pub duck_db: f64,
}

impl Default for BusModulation {
    fn default() -> Self {
        Self { db: 0.0, pitch: 0.0, cutoff: f64::from(OPEN_HERTZ).ln(), duck_db: 0.0 }
    }
}

#[derive(Clone, Default)]
pub struct MixLayers {
    layers: SlotMap<MixId, FadingLayer>,
    /// By rising priority, and of equals as they were pushed.
    order: Vec<MixId>,
    upkeep: Upkeep,
}

impl MixLayers {
    pub fn get(&self, id: MixId) -> &MixLayerOptions {
        &self.layers[id].options
    }

    /// With those that are fading out.
    pub fn count(&self) -> usize {
        self.layers.len()
    }

    pub fn drop_released(&mut self) {
        self.retain(|layer| !layer.released);
    }

    fn retain(&mut self, keep: impl Fn(&FadingLayer) -> bool) {
        self.layers.retain(|_, layer| keep(layer));
        self.order.retain(|&id| self.layers.contains_key(id));
    }

    /// Has the layers of a mod that is removed fade out soon, however long their own fades are.
    pub fn hurry(&mut self, removed_mod: Owner) {
        let own = self.layers.values_mut().filter(|layer| layer.origin.owner.mod_number == removed_mod.mod_number);
        own.for_each(|layer| layer.longest_fade = LAST_FADE);
    }

    fn place_in_order(&mut self, id: MixId) {
        let rank = |id: MixId| (self.layers[id].options.effect.priority(), self.layers[id].origin.serial);
        self.order.retain(|&other| other != id);
        let place = self.order.partition_point(|&other| rank(other) <= rank(id));
        self.order.insert(place, id);
    }

    /// Moves each fade on by a tick, and gives what the layers do to each bus by itself. `loudest` gives the peak level
    /// of the voices on a bus and under it, in dBFS.
    pub fn advance(&mut self, buses: &Buses, mut loudest: impl FnMut(BusId) -> f64) -> Vec<BusModulation> {
        let mut modulations = vec![BusModulation::default(); buses.ids().count()];
        for &id in &self.order {
            let FadingLayer { options, origin, weight, released, longest_fade } = &mut self.layers[id];
            let mut fade = |on: bool, seconds: f64| {
                let step = to_seconds(TICK_FRAMES) / seconds.min(*longest_fade);
                *weight = f64::from(on).clamp(*weight - step, *weight + step);
                *weight
            };
            match &options.effect {
                MixLayer::Snapshot(options) => {
                    let weight = fade(!*released, options.fade.map_or(0.0, Seconds::get));
                    let approach =
                        |value: &mut f64, goal: Option<f64>| *value += weight * (goal.unwrap_or(*value) - *value);
                    for (name, set) in options.buses.iter().flatten() {
                        self.upkeep.note(origin.owner, 5);
                        let Some(bus) = buses.named(name).map(|bus| &mut modulations[bus.index()]) else { continue };
                        approach(&mut bus.db, set.db.map(Number::get));
                        approach(&mut bus.pitch, set.pitch.map(|pitch| pitch.get().ln()));
                        approach(&mut bus.cutoff, set.cutoff.map(|hertz| hertz.get().ln()));
                    }
                }
                MixLayer::Duck(options) => {
                    let [bus, by] = [&options.bus, &options.by].map(|name| buses.named(name.as_deref()?));
                    let on =
                        !*released && by.is_some_and(|by| loudest(by) > options.threshold.map_or(-50.0, Number::get));
                    let seconds = match on {
                        true => options.attack.map_or(0.05, Seconds::get),
                        false => options.release.map_or(0.5, Seconds::get),
                    };
                    let db = fade(on, seconds) * options.db.map_or(-12.0, Number::get);
                    if let Some(bus) = bus.map(|bus| &mut modulations[bus.index()]) {
                        bus.duck_db = bus.duck_db.min(db);
                    }
                }
            }
        }
        self.retain(|layer| !layer.released || layer.weight > 0.0);
        modulations
    }
}

impl Kind for MixLayers {
    type Id = MixId;
    type Options = MixLayerOptions;
    /// How far it has faded in.
    type Progress = f64;
    const NAME: &str = "Mix";
    const RELAYED: bool = true;

    fn add(&mut self, options: &MixLayerOptions, origin: Origin) -> Result<MixId> {
        options.effect.bus_names()?;
        let same_side = self.layers.values().filter(|layer| layer.origin.owner.mod_number == origin.owner.mod_number);
        ensure!(same_side.count() < MAX_LAYERS, "there can be {MAX_LAYERS} snapshots and ducks at once at most");
        let layer =
            FadingLayer { options: options.clone(), origin, weight: 0.0, released: false, longest_fade: f64::MAX };
        let id = self.layers.insert(layer);
        self.place_in_order(id);
        Ok(id)
    }

    fn options(&self, id: MixId) -> MixLayerOptions {
        self.get(id).clone()
    }

    fn replace(&mut self, id: MixId, options: &MixLayerOptions) -> Result<()> {
        options.effect.bus_names()?;
        self.layers[id].options.clone_from(options);
        self.place_in_order(id);
        Ok(())
    }

    fn remove(&mut self, id: MixId) {
        self.layers[id].released = true;
        if self.layers[id].weight == 0.0 {
            self.retain(|layer| !layer.released || layer.weight > 0.0);
        }
    }

    fn weigh(&self, id: MixId) -> u64 {
        size_of::<FadingLayer>() as u64 + 8 * json_size(self.get(id))
    }

    fn identity(options: &MixLayerOptions) -> Option<Identity> {
        Some(Identity::new(&options.effect, None))
    }

    fn progress(&self, id: MixId, _: &Saving) -> f64 {
        self.layers[id].weight
    }

    fn resume(&mut self, id: MixId, weight: &f64, _: &Restoring) -> Result<()> {
        self.layers[id].weight = weight.clamp(0.0, 1.0);
        Ok(())
    }

    fn upkeep(&self) -> Option<&Upkeep> {
        Some(&self.upkeep)
    }
}
