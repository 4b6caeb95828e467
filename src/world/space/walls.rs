//! Walls, which sound passes through dulled.

use super::index::Index;
use super::{BoxOptions, PolygonOptions, Shape, SphereOptions};
use crate::base::{Number, Result, Seconds, TICK_FRAMES, WallId, check_range, ensure, gain_of, options, to_seconds};
use crate::dsp::OPEN_HERTZ;
use crate::lifecycle::{Kind, Origin, Owner, Upkeep};
use crate::voices::Occlusion;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;

/// How much of a wall is clear.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Openness {
    /// All of it, or none.
    Whole(bool),
    /// A share from 0 to 1.
    Share(Number),
}

impl From<bool> for Openness {
    fn from(open: bool) -> Self {
        Self::Whole(open)
    }
}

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
        /// The share of it that is clear, from 0 to 1, or true or false. That share of a sound's power passes as it is.
        open: Openness,
        /// For `world.find`. A wall replaces any other of its name, and a mod's covers the game's until it goes.
        name: String,
    }
}

options! {
    /// What to change in a wall.
    WallChange {
        /// What it takes off a sound, from -120 to 0.
        db: Number,
        /// What passes is dull from this many hertz.
        cutoff: Number,
        /// The share of it that is clear, from 0 to 1, or true or false.
        open: Openness,
        /// Seconds to take over the change.
        fade: Seconds,
    }
}

/// A wall's options, and how long it takes to get to them.
#[derive(Clone, Serialize, Deserialize)]
pub struct WallSetting {
    #[serde(flatten)]
    pub options: WallOptions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fade: Option<Seconds>,
}

impl From<&WallChange> for WallSetting {
    fn from(&WallChange { db, cutoff, open, fade }: &WallChange) -> Self {
        Self { options: WallOptions { db, cutoff, open, ..Default::default() }, fade }
    }
}

/// What a wall does, in the units that fade evenly: decibels, the logarithm of its cutoff, and its clear share.
type Acoustics = DVec3;

fn acoustics(options: &WallOptions) -> Result<Acoustics> {
    check_range("db", options.db, -120.0, 0.0)?;
    let cutoff = options.cutoff.map_or(Occlusion::WALL.cutoff.into(), Number::get);
    ensure!((10.0..=OPEN_HERTZ.into()).contains(&cutoff), "cutoff is from 10 to {OPEN_HERTZ} Hz");
    let open = match options.open {
        Some(Openness::Share(share)) => check_range("open", Some(share), 0.0, 1.0).map(|()| share.get())?,
        open => f64::from(open == Some(Openness::Whole(true))),
    };
    let db = options.db.map_or(20.0 * f64::from(Occlusion::WALL.gain).log10(), Number::get);
    Ok(DVec3::new(db, cutoff.ln(), open))
}

/// The power through the clear share adds to that through the rest. The sound is as bright as the clear part's share of it.
fn occlusion(acoustics: Acoustics) -> Occlusion {
    let solid = Occlusion { gain: gain_of(acoustics.x as f32), cutoff: acoustics.y.exp() as f32 };
    let open = acoustics.z as f32;
    let power = open + (1.0 - open) * solid.gain * solid.gain;
    Occlusion { gain: power.sqrt(), ..solid.toward(Occlusion::CLEAR, open / power) }
}

#[derive(Clone)]
pub struct Wall {
    pub setting: WallSetting,
    pub shape: Shape,
    maker: Owner,
    covered: bool,
    now: Acoustics,
    goal: Acoustics,
    seconds_left: f64,
    occlusion: Occlusion,
}

#[derive(Clone, Default)]
pub struct Walls {
    walls: SlotMap<WallId, Wall>,
    index: Index<WallId>,
    fading: Vec<WallId>,
    upkeep: Upkeep,
}

impl Walls {
    pub fn iter(&self) -> impl Iterator<Item = &Wall> {
        self.walls.values()
    }

    /// Moves each fade on by a tick.
    pub fn advance(&mut self) {
        self.fading.retain(|&id| {
            let Some(wall) = self.walls.get_mut(id) else { return false };
            self.upkeep.note(wall.maker, 5);
            let step = to_seconds(TICK_FRAMES);
            wall.now =
                if wall.seconds_left > step { wall.now.lerp(wall.goal, step / wall.seconds_left) } else { wall.goal };
            wall.seconds_left = (wall.seconds_left - step).max(0.0);
            wall.occlusion = occlusion(wall.now);
            wall.seconds_left > 0.0
        });
    }

    /// What the walls leave of a sound at `source`. Three rays go to it, to its middle and `width` to each side, so
    /// that a pillar or a corner obstructs it only in part.
    pub fn between(&self, ears: DVec3, source: DVec3, width: f64) -> Occlusion {
        let side = (source - ears).cross(DVec3::Z).try_normalize().unwrap_or(DVec3::X) * width;
        let blocks = |wall: &&Wall| {
            self.upkeep.note(wall.maker, 3 * wall.shape.test_cost());
            !wall.covered && wall.now.z < 1.0 && wall.shape.is_crossed(ears, source)
        };
        let blocking = self.index.along(ears, source).map(|id| &self.walls[id]).filter(blocks);
        blocking.fold(Occlusion::CLEAR, |all, wall| {
            let sides =
                [source + side, source - side].into_iter().filter(|&end| wall.shape.is_crossed(ears, end)).count();
            let share = (1 + sides) as f32 / 3.0;
            all.and(if sides == 2 { wall.occlusion } else { Occlusion::CLEAR.toward(wall.occlusion, share) })
        })
    }
}

impl Kind for Walls {
    type Id = WallId;
    type Options = WallSetting;
    type Progress = ();
    const NAME: &str = "Wall";
    const RELAYED: bool = true;
    const LAYERED_NAMES: bool = true;

    fn add(&mut self, setting: &WallSetting, origin: Origin) -> Result<WallId> {
        let shape = Shape::new(&setting.options.cuboid, &setting.options.sphere, &setting.options.polygon)?;
        let (bounds, goal) = (shape.bounds(), acoustics(&setting.options)?);
        let id = self.walls.insert(Wall {
            setting: setting.clone(),
            shape,
            maker: origin.owner,
            covered: false,
            now: goal,
            goal,
            seconds_left: 0.0,
            occlusion: occlusion(goal),
        });
        self.index.insert(id, bounds);
        Ok(id)
    }

    fn options(&self, id: WallId) -> WallSetting {
        self.walls[id].setting.clone()
    }

    /// Its shape and its name stay.
    fn replace(&mut self, id: WallId, WallSetting { options, fade }: &WallSetting) -> Result<()> {
        let wall = &mut self.walls[id];
        wall.goal = acoustics(options)?;
        let own = &mut wall.setting.options;
        (own.db, own.cutoff, own.open) = (options.db, options.cutoff, options.open);
        wall.setting.fade = *fade;
        if wall.seconds_left == 0.0 {
            self.fading.push(id);
        }
        // Even a change with no fade waits for the tick, which comes before the next ray.
        wall.seconds_left = fade.map_or(0.0, Seconds::get).max(f64::MIN_POSITIVE);
        Ok(())
    }

    fn change(&mut self, id: WallId, change: &WallSetting) -> Result<()> {
        let WallOptions { db, cutoff, open, .. } = self.walls[id].setting.options;
        let mut options = WallOptions { db, cutoff, open, ..Default::default() };
        options.overlay(&change.options);
        self.replace(id, &WallSetting { options, fade: change.fade })
    }

    fn remove(&mut self, id: WallId) {
        self.index.remove(id, self.walls[id].shape.bounds());
        self.walls.remove(id);
    }

    fn weigh(&self, id: WallId) -> u64 {
        let wall = &self.walls[id];
        2 * size_of::<Wall>() as u64 + wall.shape.bytes() + 2 * Self::name(&wall.setting).map_or(0, str::len) as u64
    }

    fn name(setting: &WallSetting) -> Option<&str> {
        setting.options.name.as_deref()
    }

    fn set_covered(&mut self, id: WallId, covered: bool) {
        self.walls[id].covered = covered;
    }

    fn upkeep(&self) -> Option<&Upkeep> {
        Some(&self.upkeep)
    }
}
