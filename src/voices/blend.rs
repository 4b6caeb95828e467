//! What a patch adds to a voice: layers that fade with a parameter, and what the player feels.

use crate::base::{Error, Gain, Number, Seconds, options};
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

/// What a blend follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Distance,
    /// A parameter's number, and the voice's own value for it if it has one.
    Parameter(usize, Option<f64>),
}

#[derive(Clone, Debug)]
pub struct Blend {
    pub control: Control,
    /// It fades in from the first to the second, and out from the third to the fourth, at equal power.
    pub range: [f64; 4],
    pub pitch_curve: Option<Arc<[(Number, Gain)]>>,
}

impl Blend {
    /// The error for a word that is given to the parameter `name`.
    pub fn refuse(name: &str, word: &str) -> Error {
        Error::new(format!("a blend follows '{name}', so that needs a number, not the word '{word}'"))
    }

    /// The gain and the pitch.
    pub fn at(&self, distance: f64, parameters: &[f64]) -> (f64, f64) {
        let value = match self.control {
            Control::Distance => distance,
            Control::Parameter(number, own) => own.or(parameters.get(number).copied()).unwrap_or(0.0),
        };
        let [rise, full, fall, gone] = self.range;
        let share = match value {
            _ if value < rise || value > gone => 0.0,
            _ if value < full => (value - rise) / (full - rise),
            _ if value > fall => (gone - value) / (gone - fall),
            _ => 1.0,
        };
        let gain = if share == 1.0 { 1.0 } else { (share * FRAC_PI_2).sin() };
        (gain, self.pitch_curve.as_ref().map_or(1.0, |curve| super::spatial::along(curve, value)))
    }
}

options! {
    /// A camera shake that starts with a sound.
    #[derive(Copy)]
    Shake {
        /// Strength sideways.
        x: Number,
        /// Strength back and forth.
        y: Number,
        /// Strength up and down.
        z: Number,
        /// How long it lasts.
        seconds: Seconds,
    }
}

options! {
    /// A pad's rumble that starts with a sound.
    #[derive(Copy)]
    Rumble {
        /// Strength of the heavy motor.
        low: Number,
        /// Strength of the light motor.
        high: Number,
        /// How long it lasts.
        seconds: Seconds,
    }
}

#[derive(Clone, Copy, Debug)]
pub enum HapticCue {
    Shake(Shake),
    Rumble(Rumble),
}

impl HapticCue {
    /// The event's name, and its values with the strengths scaled by `gain`.
    pub fn values(self, gain: f64) -> (&'static str, Vec<(&'static str, f64)>) {
        let (name, strengths, seconds) = match self {
            Self::Shake(Shake { x, y, z, seconds }) => ("shake", vec![("x", x), ("y", y), ("z", z)], seconds),
            Self::Rumble(Rumble { low, high, seconds }) => ("rumble", vec![("low", low), ("high", high)], seconds),
        };
        let strengths = strengths.into_iter().map(|(key, strength)| (key, gain * strength.map_or(0.0, Number::get)));
        (name, strengths.chain([("seconds", seconds.map_or(0.0, Seconds::get))]).collect())
    }
}

/// How one voice of a patch differs from the play that made it.
#[derive(Clone, Debug)]
pub struct Trim {
    pub volume: f64,
    pub pitch: f64,
    pub blends: Vec<Blend>,
    pub haptic_cues: Vec<HapticCue>,
}

impl Trim {
    /// The gain and the pitch.
    pub fn at(&self, distance: f64, parameters: &[f64]) -> (f64, f64) {
        let blends = self.blends.iter().map(|blend| blend.at(distance, parameters));
        blends.fold((self.volume, self.pitch), |all, one| (all.0 * one.0, all.1 * one.1))
    }
}
