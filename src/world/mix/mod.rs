//! The mix as scripts have set it: the tree of buses, and the snapshots and ducks that lie over it.

mod buses;
mod layers;

pub use buses::{BusOptions, Buses, FIRST_BUSES, PauseOptions, SavedBuses};
pub use layers::{BusModulation, DuckOptions, MixLayer, MixLayerOptions, MixLayers, SnapshotBus, SnapshotOptions};
