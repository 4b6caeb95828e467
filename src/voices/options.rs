//! The options of a play.

use crate::base::{Gain, Number, Pitch, Result, Seconds, Slot, Vector, ensure, fold, options, words};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Each voice has a copy of its curve.
const MAX_CURVE_POINTS: usize = 256;

/// Declares a table with the options that plays, patches and ambients share, after those of its own. A new option of a
/// sound goes in the list here. Saves hold digests of these tables, so it goes at the end.
macro_rules! sound_options {
    ($(#[$meta:meta])* $name:ident<$volume:ty, $pitch:ty> { $($own:tt)+ }) => {
        $crate::voices::sound_options! {
            @declare $(#[$meta])* $name<$volume, $pitch> { $($own)+ }
            /// The default is `effects`.
            bus: String,
            /// How gain falls with distance: a word, or a curve of `{distance, gain}` points.
            rolloff: $crate::voices::Rolloff,
            /// Within this distance it has its full volume. For `inverse` the default is a metre.
            min_distance: $crate::base::Distance,
            /// Makes it louder in the direction that it faces.
            cone: $crate::voices::Cone,
            /// How loud it is in the world, in decibels from 0 to 250. Only a voice that has one takes part in HDR.
            loudness: $crate::base::Number,
            /// At the voice limit a higher priority wins, however quiet it is. The default is 0.
            priority: $crate::base::Number,
            /// Seconds to rise from silence.
            fade_in: $crate::base::Seconds,
            /// Seconds into the sound to start from.
            start: $crate::base::Seconds,
            /// Seconds that it may wait for its file before it ends with `too_late`. For a one-shot the default is the
            /// setting `play_deadline`; a loop waits as long as it takes.
            deadline: $crate::base::Seconds,
        }
    };
    (
        @declare $(#[$meta:meta])* $name:ident<$volume:ty, $pitch:ty> { $($own:tt)+ }
        $($(#[doc = $help:literal])+ $field:ident: $type:ty,)+
    ) => {
        $crate::base::options! {
            $(#[$meta])* $name {
                $($own)+
                /// Where a 3D sound falls silent. Without it, gain is volume - distance / 78 m.
                radius: $crate::base::Distance,
                /// Linear; 1 is normal.
                volume: $volume,
                /// From 0.1 to 8; 1 is normal.
                pitch: $pitch,
                $($(#[doc = $help])+ $field: $type,)+
            }
        }

        impl $name {
            /// Gives `play` each shared option that it lacks, but for the volume and the pitch.
            pub(crate) fn fill(&self, play: &mut $crate::voices::PlayOptions) {
                play.radius = play.radius.or(self.radius);
                $(if play.$field.is_none() {
                    play.$field.clone_from(&self.$field);
                })+
            }
        }
    };
}

pub(crate) use sound_options;

sound_options! {
    /// How to play a sound.
    PlayOptions<Gain, Pitch> {
        /// The actor's slot, 0 to 7 or a name. The default, 0, never interrupts.
        slot: Slot,
        /// Gives up with `slot_busy` if the slot is in use.
        no_override: bool,
        /// Repeats between the file's loop points, or else the whole file.
        looping as "loop": bool,
        /// Seconds before it starts, exact to the frame.
        delay: Seconds,
        /// Makes it a 3D sound at a fixed place.
        position: Vector,
        /// Names a loop. Playing it again gives the same voice, and saves keep it.
        id: String,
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

    pub(crate) fn word_bytes(&self) -> usize {
        if let Self::Word(word) = self { word.len() } else { 0 }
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
            ensure!(points.len() <= MAX_CURVE_POINTS, "a rolloff curve has {MAX_CURVE_POINTS} points at most");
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
