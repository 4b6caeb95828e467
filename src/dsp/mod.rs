//! Signal processing with no policy in it. Imports `base`. All of Hark's `unsafe` is in here.

pub mod ima;
mod limiter;
mod ramp;
mod resample;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod resample_avx2;
mod sinc;
mod taps;

pub use limiter::Limiter;
pub use ramp::{add_ramped, fan_out};
pub use resample::{LANES, prefetch, resample};
pub use sinc::{Filter, Filters};
pub use taps::{Tap, TapReverb, TapSettings};

use crate::base::TICK;

/// One tick of stereo, a channel at a time.
#[derive(Clone)]
#[repr(align(64))]
pub struct Block(pub [[f32; TICK]; 2]);

impl Block {
    pub const SILENT: Self = Self([[0.0; TICK]; 2]);

    pub fn peak(&self) -> f32 {
        // The bits of positive floats sort as the floats do, and an integer maximum vectorises.
        f32::from_bits(self.0.as_flattened().iter().map(|sample| sample.abs().to_bits() as i32).fold(0, i32::max) as u32)
    }
}
