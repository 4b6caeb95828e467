//! All that scripts make, define and set, as plain data. Imports `music` and what lies below it.
//!
//! Nothing here makes a sound, or touches the cache or the mixer: the engine has those follow the [`World`]. So a clone
//! of it is a checkpoint, and a save is checked by restoring it into a spare one.

mod loops;
mod mix;
mod references;
mod save;
mod space;
mod timers;

pub use loops::{LoopId, LoopOptions, Loops};
pub use mix::*;
pub use references::{ReferenceId, ReferenceOptions, References};
pub use save::SavedWorld;
pub use space::*;
pub use timers::{TimerId, TimerOptions, Timers};

use crate::base::{Result, Settings};
use crate::formats::preloads::Item;
use crate::lifecycle::{AnyStore, Bodies, Caller, Declared, Definitions, Kind, Owner, Store};
use crate::music::Music;
use crate::patches::Patches;
use crate::voices::HdrOptions;

/// The world's store for the kind `K`.
pub trait HasStore<K: Kind> {
    fn store_and_bodies(&mut self) -> (&mut Store<K>, &mut Bodies);
}

macro_rules! kinds {
    ($($field:ident: $kind:ty,)+) => {
        #[derive(Clone, Default)]
        pub struct Objects {
            $(pub $field: Store<$kind>,)+
            pub bodies: Bodies,
        }

        impl Objects {
            pub fn stores(&self) -> impl Iterator<Item = &dyn AnyStore> {
                [$(&self.$field as &dyn AnyStore),+].into_iter()
            }

            pub fn stores_and_bodies(&mut self) -> (impl Iterator<Item = &mut dyn AnyStore>, &mut Bodies) {
                ([$(&mut self.$field as &mut dyn AnyStore),+].into_iter(), &mut self.bodies)
            }
        }

        $(impl HasStore<$kind> for Objects {
            #[inline]
            fn store_and_bodies(&mut self) -> (&mut Store<$kind>, &mut Bodies) {
                (&mut self.$field, &mut self.bodies)
            }
        })+
    };
}

// Every kind of object. A kind comes after those that its objects refer to.
kinds! {
    actors: Actors,
    zones: Zones,
    walls: Walls,
    volumes: Volumes,
    mix_layers: MixLayers,
    loops: Loops,
    references: References,
    timers: Timers,
}

impl Objects {
    pub fn stores_mut(&mut self) -> impl Iterator<Item = &mut dyn AnyStore> {
        self.stores_and_bodies().0
    }

    pub fn declare<K: Kind>(&mut self, caller: &Caller, options: &K::Options) -> Result<(K::Id, Declared)>
    where
        Self: HasStore<K>,
    {
        let (store, bodies) = self.store_and_bodies();
        store.declare(caller, bodies, options)
    }

    /// Whether an earlier run of the calling body had set `aspect` of this object to `value`.
    #[inline]
    pub fn repeats<K: Kind>(&mut self, caller: &Caller, id: K::Id, aspect: &str, value: &impl serde::Serialize) -> bool
    where
        Self: HasStore<K>,
    {
        let (store, bodies) = self.store_and_bodies();
        caller.is_opening() && bodies.repeats(caller, &(store.serial(id), aspect), value)
    }

    /// Changes what `options` gives, unless that only repeats what an earlier run of the calling body did.
    #[inline]
    pub fn change<K: Kind>(&mut self, caller: &Caller, id: K::Id, options: &K::Options) -> Result<()>
    where
        Self: HasStore<K>,
    {
        if self.repeats(caller, id, "options", options) {
            Ok(())
        } else {
            self.store_and_bodies().0.change(caller, id, options)
        }
    }

    /// Returns whether it removed the object.
    pub fn remove<K: Kind>(&mut self, caller: &Caller, id: K::Id) -> Result<bool>
    where
        Self: HasStore<K>,
    {
        let (store, bodies) = self.store_and_bodies();
        store.remove(caller, bodies, id)
    }
}

#[derive(Clone)]
pub struct World {
    pub settings: Settings,
    pub objects: Objects,
    pub buses: Buses,
    pub hdr: Definitions<(), HdrOptions>,
    pub snapshots: Definitions<String, SnapshotOptions>,
    pub reverbs: Reverbs,
    pub patches: Patches,
    pub music: Music,
    /// The hints that scripts define, over those of the preload file.
    pub hints: Definitions<String, Vec<Item>>,
    /// How many frames `game.time()` is ahead of the clock.
    pub time_lead: i64,
}

impl World {
    pub fn new(settings: Settings, seed: u64) -> Self {
        let mut objects = Objects::default();
        objects.actors.kind_mut().set_units_per_meter(settings.units_per_meter);
        Self {
            objects,
            buses: Buses::new(settings.output),
            hdr: Definitions::default(),
            snapshots: Definitions::default(),
            reverbs: Reverbs::default(),
            patches: Patches::new(seed),
            music: Music::default(),
            hints: Definitions::default(),
            time_lead: 0,
            settings,
        }
    }

    /// The options of the HDR window, each from the highest layer that gives it.
    pub fn hdr_options(&self) -> HdrOptions {
        let mut options = HdrOptions::initial();
        self.hdr.layers(&()).for_each(|(_, layer)| options.overlay(layer));
        options
    }

    /// The memory of all that an account has made here.
    pub fn bytes_of(&self, account: u32) -> u64 {
        self.objects.stores().map(|store| store.bytes_of(account)).sum::<u64>()
            + self.objects.bodies.bytes_of(account)
            + self.buses.bytes_of(account)
            + self.snapshots.bytes_of(account)
            + self.reverbs.bytes_of(account)
            + self.patches.bytes_of(account)
            + self.music.bytes_of(account)
            + self.hints.bytes_of(account)
    }

    /// The steps that a mod's objects and effects have cost since the last tick.
    pub fn take_upkeep(&self, account: u32) -> u64 {
        self.objects.stores().map(|store| store.take_upkeep(account)).sum::<u64>() + self.buses.upkeep_of(account)
    }

    /// Removes all that the `doomed` owners have. Returns the names of the hints whose definitions have changed.
    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) -> Vec<String> {
        self.objects.stores_mut().for_each(|store| store.release(doomed));
        self.release_definitions(doomed)
    }

    /// As [`World::release`], for all but the objects.
    pub fn release_definitions(&mut self, doomed: &dyn Fn(Owner) -> bool) -> Vec<String> {
        self.objects.bodies.release(doomed);
        self.buses.release(doomed);
        self.hdr.release(doomed);
        self.snapshots.release(doomed);
        self.reverbs.release(doomed);
        self.patches.release(doomed);
        self.music.release(doomed);
        self.hints.release(doomed)
    }
}
