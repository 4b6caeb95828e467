//! Signal processing with no policy in it. Imports `base`.

mod biquad;
mod block;
mod dense;
mod effects;
mod frames;
pub mod ima;
mod ima_blocks;
mod limiter;
mod low_pass;
mod matrix;
mod overload;
mod pan;
mod ramp;
mod resample;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod resample_avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod resample_avx512;
mod reverb;
mod sinc;
mod taps;

pub use block::Block;
pub use dense::DenseSettings;
pub use effects::{Chain, EffectKind, EffectOptions};
pub use frames::copy_frames;
pub use limiter::Limiter;
pub use low_pass::{LowPass, OPEN_HERTZ};
pub use matrix::MatrixEncoder;
pub use overload::{OVERLOAD, OverloadGuard};
pub use pan::{Gains, Routing, pan};
pub use ramp::{Feed, LANES, add};
pub use resample::{Output, Run, cursor_after, resample};
pub use reverb::{Reverb, ReverbUnit};
pub use sinc::{Filter, Filters};
pub use taps::{Tap, TapSettings};
