//! Snapshots and ducks: layers over the buses that fade in and out.

use super::Engine;
use super::declared::{Setter, Thing};
use crate::base::{
    Author, Definitions, MixId, Number, Owner, Pitch, Result, Seconds, TICK_FRAMES, bail, check_range, ensure, fold,
    gain_of, options, required, suggest, to_seconds,
};
use crate::dsp::{Muffle, OPEN_HERTZ};
use crate::mixer::BusId;
use crate::voices::{BusState, HdrOptions};
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;
use std::collections::BTreeMap;

pub const MAX_LAYERS: usize = 1024;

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
    /// A snapshot that was pushed.
    Snapshot(SnapshotOptions),
    /// One bus that turns another down.
    Duck(DuckOptions),
}

pub struct Layer {
    pub owner: Owner,
    pub effect: MixLayer,
    /// A snapshot's buses in the order of its table, or a duck's `bus` and `by`.
    buses: Vec<BusId>,
    /// From 0 to 1.
    pub weight: f64,
    pub released: bool,
}

#[derive(Default)]
pub struct Snapshots {
    defined: Definitions<String, SnapshotOptions>,
    pub layers: SlotMap<MixId, Layer>,
    /// By rising priority.
    pub order: Vec<MixId>,
    /// The buses' states were worked out with layers, so they must be again.
    dirty: bool,
}

/// What all layers do to one bus. Pitch and cutoff are logarithms, so that they fade evenly.
#[derive(Clone, Copy)]
struct Bend {
    db: f64,
    pitch: f64,
    cutoff: f64,
    duck_db: f64,
}

impl MixLayer {
    pub(super) fn buses(&self, buses: &super::buses::Buses) -> Result<Vec<BusId>> {
        match self {
            Self::Snapshot(options) => {
                let find = |(name, bus): (&String, &SnapshotBus)| {
                    check_range("db", bus.db, -120.0, 60.0)
                        .and(check_range("cutoff", bus.cutoff, 10.0, OPEN_HERTZ.into()))
                        .and(buses.find(Some(name)))
                };
                required(options.buses.as_ref(), "buses")?.iter().map(find).collect()
            }
            Self::Duck(options) => {
                let [bus, by] = [(&options.bus, "bus"), (&options.by, "by")]
                    .map(|(name, key)| buses.find(Some(required(name.as_ref(), key)?)));
                check_range("db", options.db, -120.0, 0.0).and(Ok(vec![bus?, by?]))
            }
        }
    }

    fn priority(&self) -> f64 {
        if let Self::Snapshot(options) = self { options.priority.map_or(0.0, Number::get) } else { 0.0 }
    }
}

impl Snapshots {
    pub fn release(&mut self, owner: Owner) {
        self.defined.release(owner);
        self.layers.values_mut().for_each(|layer| layer.released |= owner.covers(layer.owner));
    }

    pub fn clear(&mut self) {
        self.layers.clear();
        self.order.clear();
    }
}

impl Engine {
    /// Names a snapshot, for [`Engine::push_snapshot`].
    pub fn define_snapshot(&mut self, name: &str, options: SnapshotOptions) -> Result<()> {
        MixLayer::Snapshot(options.clone()).buses(&self.buses)?;
        self.snapshots.defined.put(fold(name).into(), Author { owner: self.acting, ranks: &self.ranks }, options);
        Ok(())
    }

    /// Fades a snapshot in, until [`Engine::release_mix`].
    pub fn push_snapshot(&mut self, name: &str) -> Result<MixId> {
        let defined = &self.snapshots.defined;
        match defined.get(&*fold(name)) {
            Some(options) => self.declare_layer(MixLayer::Snapshot(options.clone())),
            None => bail!("unknown snapshot '{name}'{}", suggest(name, defined.names().map(String::as_str))),
        }
    }

    /// Turns one bus down whenever another sounds, until [`Engine::release_mix`].
    pub fn duck(&mut self, options: DuckOptions) -> Result<MixId> {
        self.declare_layer(MixLayer::Duck(options))
    }

    fn declare_layer(&mut self, effect: MixLayer) -> Result<MixId> {
        if let Some(id) = self.restored(&effect, |thing| if let Thing::Mix(id) = thing { Some(id) } else { None }) {
            return Ok(id);
        }
        let id = self.add_layer(self.acting, effect.clone())?;
        self.declare(&effect, Thing::Mix(id));
        Ok(id)
    }

    pub(super) fn add_layer(&mut self, owner: Owner, effect: MixLayer) -> Result<MixId> {
        let Snapshots { layers, order, .. } = &mut self.snapshots;
        ensure!(layers.len() < MAX_LAYERS, "there can be {MAX_LAYERS} snapshots and ducks at once at most");
        let (buses, priority) = (effect.buses(&self.buses)?, effect.priority());
        let id = layers.insert(Layer { owner, effect, buses, weight: 0.0, released: false });
        order.insert(order.partition_point(|&other| layers[other].effect.priority() <= priority), id);
        Ok(id)
    }

    /// Fades a snapshot or a duck out.
    pub fn release_mix(&mut self, id: MixId) {
        self.remove(Thing::Mix(id));
    }

    /// Changes what is given of the HDR window, and leaves the rest.
    pub fn set_hdr(&mut self, options: &HdrOptions) -> Result<()> {
        if self.repeats(Setter::Named("hdr", String::new()), options) { Ok(()) } else { self.voices.hdr.set(options) }
    }

    /// The HDR window's top and bottom, in decibels.
    pub fn hdr_window(&self) -> (f64, f64) {
        self.voices.hdr.window()
    }

    /// Moves each layer's fade by a tick, and works out what they all do to each bus.
    pub(super) fn tend_snapshots(&mut self) {
        let Snapshots { layers, order, dirty, .. } = &mut self.snapshots;
        if !std::mem::replace(dirty, !order.is_empty()) && order.is_empty() {
            return;
        }
        let open = f64::from(OPEN_HERTZ).ln();
        let mut own = vec![Bend { db: 0.0, pitch: 0.0, cutoff: open, duck_db: 0.0 }; self.buses.states.len()];
        for &id in order.iter() {
            let Layer { effect, buses, weight, released, .. } = &mut layers[id];
            let mut fade = |on: bool, seconds: f64| {
                let step = to_seconds(TICK_FRAMES) / seconds;
                *weight = f64::from(on).clamp(*weight - step, *weight + step);
                *weight
            };
            match effect {
                MixLayer::Snapshot(options) => {
                    let weight = fade(!*released, options.fade.map_or(0.0, Seconds::get));
                    for (bus, set) in buses.iter().zip(options.buses.iter().flat_map(BTreeMap::values)) {
                        let approach =
                            |value: &mut f64, goal: Option<f64>| *value += weight * (goal.unwrap_or(*value) - *value);
                        let Bend { db, pitch, cutoff, .. } = &mut own[bus.index()];
                        approach(db, set.db.map(Number::get));
                        approach(pitch, set.pitch.map(|pitch| pitch.get().ln()));
                        approach(cutoff, set.cutoff.map(|hertz| hertz.get().ln()));
                    }
                }
                MixLayer::Duck(options) => {
                    let threshold = gain_of(options.threshold.map_or(-50.0, Number::get) as f32);
                    let mut under = self.voices.live().iter().filter(|voice| self.buses.feeds(voice.bus, buses[1]));
                    let on = !*released && under.any(|voice| voice.sounding_level(&mut self.io) > threshold);
                    let seconds = if on {
                        options.attack.map_or(0.05, Seconds::get)
                    } else {
                        options.release.map_or(0.5, Seconds::get)
                    };
                    let duck = &mut own[buses[0].index()].duck_db;
                    *duck = duck.min(fade(on, seconds) * options.db.map_or(-12.0, Number::get));
                }
            }
        }
        layers.retain(|_, layer| !layer.released || layer.weight > 0.0);
        order.retain(|&id| layers.contains_key(id));

        for id in self.buses.ids() {
            let above = self.buses.chain(id).map(|above| own[above.index()]);
            let (db, pitch) = above.fold((0.0, 0.0), |(db, pitch), bend| (db + bend.db, pitch + bend.pitch));
            let state = &mut self.buses.states[id.index()];
            *state = BusState { gain: gain_of(db.min(60.0) as f32), pitch: pitch.exp(), ..*state };
            let Bend { cutoff, duck_db, .. } = own[id.index()];
            let muffle = if cutoff < open { Muffle::at(cutoff.exp() as f32) } else { Muffle::default() };
            self.buses.bend(&mut self.io.link, id, gain_of(duck_db as f32), muffle);
        }
    }
}
