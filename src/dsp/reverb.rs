//! The two kinds of reverb behind one interface, and their presets.

use super::dense::DenseReverb;
use super::taps::TapReverb;
use super::{Block, DenseSettings, TapSettings};
use crate::base::{Frame, Layout, RATE, Result, bail, ensure, suggest};
use fearless_simd::Level;
use std::f64::consts::TAU;

/// A tail counts as over at -80 dB.
pub(super) const SILENCE: f64 = 1e-4;

/// A reverb's checked settings.
#[derive(Clone, Debug, PartialEq)]
pub enum Reverb {
    Taps(TapSettings),
    Dense(DenseSettings),
}

impl DenseSettings {
    /// Name, then decay, damping, pre-delay, size and wet.
    pub const PRESETS: &[(&str, [f64; 5])] = &[
        ("closet", [0.2, 0.6, 0.001, 2.0, 0.3]),
        ("room", [0.45, 0.5, 0.004, 5.0, 0.3]),
        ("bathroom", [1.2, 0.15, 0.002, 3.0, 0.5]),
        ("corridor", [1.5, 0.35, 0.008, 8.0, 0.4]),
        ("hall", [2.0, 0.45, 0.02, 22.0, 0.35]),
        ("cathedral", [5.5, 0.55, 0.04, 45.0, 0.5]),
        ("cave", [3.0, 0.4, 0.025, 18.0, 0.55]),
        ("tunnel", [2.6, 0.3, 0.012, 10.0, 0.55]),
        ("sewer", [2.2, 0.7, 0.008, 6.0, 0.65]),
        ("hangar", [4.2, 0.35, 0.035, 55.0, 0.4]),
        ("arena", [3.4, 0.55, 0.06, 70.0, 0.3]),
        ("forest", [1.1, 0.7, 0.03, 25.0, 0.14]),
        ("canyon", [2.8, 0.65, 0.18, 90.0, 0.2]),
        ("underwater", [1.7, 0.95, 0.005, 7.0, 0.8]),
    ];

    /// Ignores letter case. The error names the nearest preset.
    pub fn preset(name: &str) -> Result<Self> {
        match Self::PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(name)) {
            Some(&(_, [decay, damping, pre_delay, size, wet])) => Ok(Self { decay, damping, pre_delay, size, wet }),
            None => bail!("unknown reverb '{name}'{}", suggest(name, Self::PRESETS.iter().map(|preset| preset.0))),
        }
    }
}

impl Reverb {
    /// How long it can sound after its input ends.
    pub fn tail(&self) -> Frame {
        match self {
            Self::Taps(settings) => settings.tail(),
            Self::Dense(settings) => settings.tail(),
        }
    }
}

/// A reverb that is ready to run.
pub enum ReverbUnit {
    Taps(TapReverb),
    Dense(Box<DenseReverb>),
}

impl ReverbUnit {
    pub fn new(reverb: &Reverb, layout: Layout) -> Self {
        match reverb {
            Reverb::Taps(settings) => Self::Taps(TapReverb::new(settings.clone(), layout.mixed().len())),
            Reverb::Dense(settings) => Self::Dense(Box::new(DenseReverb::new(settings, layout))),
        }
    }

    /// Adds the reverberation of `input` to `out`.
    pub fn process(&mut self, level: Level, input: &Block, out: &mut Block) {
        match self {
            Self::Taps(reverb) => reverb.process(input, out),
            Self::Dense(reverb) => reverb.process(level, input, out),
        }
    }
}

/// The coefficient of a one-pole low-pass filter. 1 would pass everything.
pub(super) fn smoothing(hertz: f64) -> Result<f64> {
    ensure!((10.0..=f64::from(RATE)).contains(&hertz), "a cutoff is from 10 to {RATE} Hz, not {hertz}");
    Ok(1.0 - (-TAU * hertz / f64::from(RATE)).exp())
}

/// Keeps a dying signal out of the denormal numbers, which are slow.
#[inline(always)]
pub(super) fn flush(sample: f32) -> f32 {
    if sample.abs() < 1e-15 { 0.0 } else { sample }
}
