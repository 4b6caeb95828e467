//! Where things are: actors, players, ambients, zones, walls and volumes.

mod actors;
mod ambients;
mod index;
mod reverb;
mod shape;
mod volumes;
mod walls;
mod zones;

pub use actors::{ActorFilter, ActorOptions, Actors, Journey, LOCAL_PLAYER};
pub use ambients::{AmbientChoice, AmbientOptions};
pub use reverb::{ReverbChoice, ReverbOptions, Reverbs, SpeltReverb, TapOptions};
pub use shape::{BoxOptions, PolygonOptions, Shape, SphereOptions};
pub use volumes::{Crossing, Volume, VolumeOptions, Volumes};
pub use walls::{Openness, WallChange, WallOptions, WallSetting, Walls};
pub use zones::{ZoneOptions, ZoneSetting, Zones};
