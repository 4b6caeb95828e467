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
