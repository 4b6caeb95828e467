//! Values that are checked once, for Lua and Rust alike.

use super::{Error, Frame, RATE, Result, bail, ensure, suggest};
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Keeps squared distances finite.
const WORLD_LIMIT: f64 = 1e12;

macro_rules! checked {
    ($(#[$doc:meta])* $name:ident, $range:expr, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(try_from = "f64")]
        pub struct $name(f64);

        impl TryFrom<f64> for $name {
            type Error = Error;

            fn try_from(value: f64) -> Result<Self> {
                Self::new(value)
            }
        }

        impl $name {
            /// The value 1.
            pub const ONE: Self = Self(1.0);

            /// A value outside the range, or NaN, is an error.
            pub fn new(value: f64) -> Result<Self> {
                ensure!($range.contains(&value), "expected {}, got {value}", $expected);
                Ok(Self(value))
            }

            /// The nearest valid value to one that Hark has worked out itself.
            #[allow(dead_code)]
            pub(crate) fn nearest(value: f64) -> Self {
                Self(value.max(*$range.start()).min(*$range.end()))
            }

            /// The plain number.
            pub fn get(self) -> f64 {
                self.0
            }
        }
    };
}

checked!(
    /// A linear volume from 0 to 1,000, where 1 leaves a sound as it is.
    Gain, 0.0..=1000.0, "a volume from 0 to 1000"
);
checked!(
    /// A playback speed from 0.1 to 8, where 1 is normal.
    Pitch, 0.1..=8.0, "a pitch from 0.1 to 8"
);
checked!(
    /// A length in world units, above 0.
    Distance, f64::MIN_POSITIVE..=WORLD_LIMIT, "a distance above 0 and up to 1e12"
);

checked!(
    /// A number with no unit of its own, from -1e12 to 1e12.
    Number, -WORLD_LIMIT..=WORLD_LIMIT, "a number from -1e12 to 1e12"
);
checked!(
    /// A span of time, from 0 to a year.
    Seconds, 0.0..=31_536_000.0, "seconds, from 0 to a year"
);

impl Seconds {
    /// No time.
    pub const ZERO: Self = Self(0.0);

    /// The nearest whole number of frames.
    pub fn frames(self) -> Frame {
        (self.0 * f64::from(RATE)).round() as Frame
    }
}

/// A position, velocity or direction: X right, Y forward, Z up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 3]", into = "[f64; 3]")]
pub struct Vector(pub(crate) DVec3);

impl TryFrom<[f64; 3]> for Vector {
    type Error = Error;

    fn try_from([x, y, z]: [f64; 3]) -> Result<Self> {
        Self::new(x, y, z)
    }
}

impl From<Vector> for [f64; 3] {
    fn from(vector: Vector) -> Self {
        vector.0.to_array()
    }
}

impl Vector {
    /// A coordinate beyond 1e12 either way, or NaN, is an error.
    pub fn new(x: f64, y: f64, z: f64) -> Result<Self> {
        ensure!(
            x.abs() <= WORLD_LIMIT && y.abs() <= WORLD_LIMIT && z.abs() <= WORLD_LIMIT,
            "expected coordinates from -1e12 to 1e12, got {{{x}, {y}, {z}}}"
        );
        Ok(Self(DVec3::new(x, y, z)))
    }
}

/// One of an actor's eight slots. A sound replaces the one in its slot, except in slot 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Slot(u8);

impl TryFrom<i64> for Slot {
    type Error = Error;

    fn try_from(number: i64) -> Result<Self> {
        Self::new(number)
    }
}

impl Slot {
    pub(crate) const COUNT: usize = 8;
    /// The names of slots 0 to 6.
    pub const NAMES: [&str; 7] = ["none", "misc", "pain", "interact", "ambient", "talk", "interface"];

    /// The slot of that number, from 0 to 7.
    pub fn new(number: i64) -> Result<Self> {
        ensure!((0..Self::COUNT as i64).contains(&number), "expected a slot from 0 to 7, got {number}");
        Ok(Self(number as u8))
    }

    /// The slot with one of the [names](Self::NAMES), in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        match Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)) {
            Some(number) => Ok(Self(number as u8)),
            None => bail!("unknown slot '{name}'{}", suggest(name, Self::NAMES)),
        }
    }

    /// Its number.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A linear gain in decibels.
pub fn decibels(gain: f32) -> f32 {
    20.0 * gain.log10()
}

pub fn gain_of(decibels: f32) -> f32 {
    (decibels * (std::f32::consts::LN_10 / 20.0)).exp()
}
