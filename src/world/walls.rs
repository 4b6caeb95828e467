//! Walls, which sound passes through dulled.

use super::index::Index;
use super::{BoxOptions, PolygonOptions, Shape, SphereOptions};
use crate::base::{Number, Owner, Result, WallId, check_range, ensure, gain_of, options};
use crate::dsp::OPEN_HERTZ;
use crate::voices::Occlusion;
use glam::DVec3;
use slotmap::SlotMap;

options! {
    /// A wall's shape, and what it does to the sounds behind it.
    WallOptions {
        /// Its shape, as a box.
        cuboid as "box": BoxOptions,
        /// Its shape, as a sphere.
        sphere: SphereOptions,
        /// Its shape, as a floor plan between two heights.
        polygon: PolygonOptions,
        /// What it takes off a sound, from -120 to 0. The default is -12.
        db: Number,
        /// What passes is dull from this many hertz. The default is 800.
        cutoff: Number,
        /// An open wall lets everything through, as a door does.
        open: bool,
    }
}

pub struct Wall {
    pub owner: Owner,
    pub options: WallOptions,
    pub shape: Shape,
    occlusion: Occlusion,
}

#[derive(Default)]
pub struct Walls {
    walls: SlotMap<WallId, Wall>,
    index: Index<WallId>,
    /// Goes up with each change.
    pub revision: u64,
}

impl Walls {
    pub fn add(&mut self, owner: Owner, options: WallOptions) -> Result<WallId> {
        let shape = Shape::new(&options.cuboid, &options.sphere, &options.polygon)?;
        let gain = options.db.map_or(Occlusion::WALL.gain, |db| gain_of(db.get() as f32));
        let cutoff = options.cutoff.map_or(Occlusion::WALL.cutoff, |hertz| hertz.get() as f32);
        check_range("db", options.db, -120.0, 0.0)?;
        ensure!((10.0..=OPEN_HERTZ).contains(&cutoff), "cutoff is from 10 to {OPEN_HERTZ} Hz");
        let bounds = shape.bounds();
        let id = self.walls.insert(Wall { owner, options, shape, occlusion: Occlusion { gain, cutoff } });
        self.index.insert(id, bounds);
        self.revision += 1;
        Ok(id)
    }

    pub fn remove(&mut self, id: WallId) {
        self.revision += 1;
        if let Some(wall) = self.walls.remove(id) {
            self.index.remove(id, wall.shape.bounds());
        }
    }

    pub fn remove_all(&mut self, doomed: impl Fn(Owner) -> bool) {
        let doomed: Vec<_> = self.iter().filter(|(_, wall)| doomed(wall.owner)).map(|(id, _)| id).collect();
        doomed.into_iter().for_each(|id| self.remove(id));
    }

    pub fn set_open(&mut self, id: WallId, open: bool) {
        self.revision += 1;
        if let Some(wall) = self.walls.get_mut(id) {
            wall.options.open = Some(open);
        }
    }

    pub fn contains(&self, id: WallId) -> bool {
        self.walls.contains_key(id)
    }

    pub fn get_mut(&mut self, id: WallId) -> Option<&mut Wall> {
        self.walls.get_mut(id)
    }

    pub fn is_empty(&self) -> bool {
        self.walls.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (WallId, &Wall)> {
        self.walls.iter()
    }

    /// What the walls leave of a sound at `source`. Three rays go to it, to its middle and `width` to each side, so
    /// that a pillar or a corner obstructs it only in part.
    pub fn between(&self, ears: DVec3, source: DVec3, width: f64) -> Occlusion {
        let side = (source - ears).cross(DVec3::Z).try_normalize().unwrap_or(DVec3::X) * width;
        let mut blocking = self.crossed(ears, source).peekable();
        if blocking.peek().is_none() {
            return Occlusion::CLEAR;
        }
        blocking.fold(Occlusion::CLEAR, |all, wall| {
            let sides =
                [source + side, source - side].into_iter().filter(|&end| wall.shape.is_crossed(ears, end)).count();
            all.and(if sides == 2 {
                wall.occlusion
            } else {
                Occlusion::CLEAR.toward(wall.occlusion, (1 + sides) as f32 / 3.0)
            })
        })
    }

    fn crossed(&self, from: DVec3, to: DVec3) -> impl Iterator<Item = &Wall> {
        let near = self.index.along(from, to).map(|id| &self.walls[id]);
        near.filter(move |wall| wall.options.open != Some(true) && wall.shape.is_crossed(from, to))
    }
}
