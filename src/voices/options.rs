use crate::base::{Distance, Gain, Number, Pitch, Result, Seconds, Slot, Vector, ensure, fold, options, words};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

options! {
    /// How to play a sound.
    PlayOptions {
        /// The actor's slot, 0 to 7 or a name. The default, 0, never interrupts.
        slot: Slot,
        /// Linear; 1 is normal.
        volume: Gain,
        /// From 0.1 to 8; 1 is normal.
        pitch: Pitch,
        /// Where a 3D sound falls silent. Without it, gain is volume - distance / 78 m.
        radius: Distance,
        /// Gives up with `slot_busy` if the slot is in use.
        no_override: bool,
        /// Repeats between the file's loop points, or else the whole file.
        looping as "loop": bool,
        /// Seconds before it starts, exact to the frame.
        delay: Seconds,
        /// Seconds to rise from silence.
        fade_in: Seconds,
        /// Makes it a 3D sound at a fixed place.
        position: Vector,
        /// The default is `effects`.
        bus: String,
        /// At the voice limit a higher priority wins, however quiet it is. The default is 0.
        priority: Number,
        /// Names a loop. Playing it again gives the same voice, and saves keep it.
        id: String,
        /// Seconds into the sound to start from.
        start: Seconds,
        /// Seconds that it may wait for its file before it ends with `too_late`. For a one-shot the default is the
        /// setting `play_deadline`; a loop waits as long as it takes.
        deadline: Seconds,
        /// How gain falls with distance: a word, or a curve of `{distance, gain}` points.
        rolloff: Rolloff,
        /// Within this distance it has its full volume. For `inverse` the default is a metre.
        min_distance: Distance,
        /// Makes it louder in the direction that it faces.
        cone: Cone,
        /// How loud it is in the world, in decibels from 0 to 250. Only a voice that has one takes part in HDR.
        loudness: Number,
        /// For a patch: its own values of parameters.
        params: Params,
    }
}

options! {
    /// Makes a sound louder in the direction that it faces.
    #[derive(Copy)]
    Cone {
        /// The full width, in degrees, of the cone in which it has its full volume. The default is 90.
        inner: Number,
        /// The width outside which it has `outer_volume`. The default is twice `inner`.
        outer: Number,
        /// The default is 0.
        outer_volume: Gain,
        /// The default is the actor's `forward`, or else +Y.
        direction: Vector,
    }
}

words! {
    /// A formula for gain against distance.
    RolloffKind as "rolloff" {
        /// A straight line, down to nothing at the radius.
        Linear = "linear",
        /// `min_distance` over the distance.
        Inverse = "inverse",
    }
}

/// How gain falls with distance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Rolloff {
    /// By a formula.
    Kind(RolloffKind),
    /// Gains at rising distances, joined by straight lines. The last distance is the radius.
    Curve(Vec<(Number, Gain)>),
}

/// A parameter's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Param {
    /// A number, which a blend can follow.
    Amount(Number),
    /// A word, which a switch can choose by.
    Word(String),
}

/// Parameters by name.
pub type Params = BTreeMap<String, Param>;

impl Param {
    pub(crate) fn amount(&self) -> Option<f64> {
        if let Self::Amount(amount) = self { Some(amount.get()) } else { None }
    }

    /// What a switch compares.
    pub(crate) fn word(&self) -> Cow<'_, str> {
        match self {
            Self::Amount(amount) => amount.get().to_string().into(),
            Self::Word(word) => fold(word),
        }
    }
}

impl Cone {
    /// The full widths in degrees.
    pub(super) fn widths(&self) -> (f64, f64) {
        let inner = self.inner.map_or(self.outer.map_or(90.0, |outer| outer.get().min(90.0)), Number::get);
        (inner, self.outer.map_or((2.0 * inner).min(360.0), Number::get))
    }
}

impl PlayOptions {
    /// Checks what one option's type cannot.
    pub fn check(&self) -> Result<()> {
        ensure!(self.loudness.is_none_or(|db| (0.0..=250.0).contains(&db.get())), "loudness is from 0 to 250 dB");
        if let (Some(near), Some(far)) = (self.min_distance, self.radius) {
            ensure!(near < far, "min_distance ({}) must be under radius ({})", near.get(), far.get());
        }
        if let Some(Rolloff::Curve(points)) = &self.rolloff {
            let rising =
                points.is_sorted_by(|a, b| a.0 < b.0) && points.first().is_some_and(|point| point.0.get() >= 0.0);
            ensure!(
                rising && points.len() > 1,
                "a rolloff curve has two or more points, at rising distances from 0 up"
            );
        }
        if let Some((inner, outer)) = self.cone.as_ref().map(Cone::widths) {
            ensure!(0.0 <= inner && inner <= outer && outer <= 360.0, "a cone needs 0 <= inner <= outer <= 360");
        }
        Ok(())
    }
}
