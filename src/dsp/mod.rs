//! Signal processing with no policy in it. Imports `base`. All of Hark's `unsafe` is in here.

mod block;
mod dense;
pub mod ima;
mod limiter;
mod matrix;
mod pan;
mod ramp;
mod resample;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod resample_avx2;
#[cfg(target_arch = "x86_64")]
mod resample_avx512;
mod reverb;
mod sinc;
mod taps;

pub use block::Block;
pub use dense::DenseSettings;
pub use limiter::Limiter;
pub use matrix::MatrixEncoder;
pub use pan::{Gains, Routing, pan};
pub use ramp::fan_out;
pub use resample::{LANES, prefetch, resample};
pub use reverb::{Reverb, ReverbUnit};
pub use sinc::{Filter, Filters};
pub use taps::{Tap, TapSettings};
