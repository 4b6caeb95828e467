use super::{Result, ensure};

/// Output frames per second.
pub const RATE: u32 = 48_000;
/// Frames per tick.
pub const TICK: usize = 480;
pub const TICK_FRAMES: Frame = TICK as Frame;

/// A moment on the one clock, or a span of it, in output frames.
pub type Frame = u64;

pub fn to_seconds(frames: Frame) -> f64 {
    frames as f64 / f64::from(RATE)
}

/// A span of time, from 0 to a year.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Seconds(f64);

impl Seconds {
    pub const ZERO: Self = Self(0.0);
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;

    pub fn new(seconds: f64) -> Result<Self> {
        ensure!((0.0..=Self::YEAR).contains(&seconds), "expected seconds, from 0 to a year, got {seconds}");
        Ok(Self(seconds))
    }

    pub fn get(self) -> f64 {
        self.0
    }

    /// The nearest whole number of frames.
    pub fn frames(self) -> Frame {
        (self.0 * f64::from(RATE)).round() as Frame
    }
}
