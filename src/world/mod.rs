//! Where things are: actors, players, ambients, zones, walls and volumes. Imports `voices` and what lies below it.

mod actors;
mod ambients;
mod index;
mod reverb;
mod shape;
mod volumes;
mod walls;
mod zones;

pub use actors::{ActorFilter, ActorOptions, Actors, Journey};
pub use ambients::{Ambient, AmbientChoice, AmbientOptions, Ambients};
pub use reverb::{ReverbChoice, ReverbOptions, Rooms, TapOptions};
pub use shape::{BoxOptions, PolygonOptions, Shape, SphereOptions};
pub use volumes::{Crossing, VolumeOptions, Volumes};
pub use walls::{WallOptions, Walls};
pub use zones::{ZoneOptions, Zones};
