use crate::base::{Distance, Gain, Number, Pitch, Seconds, options};

use crate::voices::{Rumble, Shake, sound_options};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A number, or the two ends of a range to pick from at each play.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread<T>(pub T, pub T);

/// A part of a patch: its options, or just a sound's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchChoice(pub Box<PatchOptions>);

options! {
    /// When a repeat of a patch is held back.
    ScopeOptions {
        /// Seconds for which a play holds back its like. The default is 5.
        time: Seconds,
        /// How near they must be to count as alike. The default is 30 metres.
        distance: Distance,
        /// Decibels by which a repeat must be louder to play all the same. The default is 1.
        louder: Number,
        /// The parameters that give a play its character. The default is those that the patch switches on, and the
        /// play's own that are words.
        by: Vec<String>,
    }
}

sound_options! {
    /// It has exactly one of `sound`, `layers`, `random`, `sequence` and `cases`.
    PatchOptions<Spread<Gain>, Spread<Pitch>> {
        /// A file, a bank's sample or another patch.
        sound: String,
        /// Plays all of these.
        layers: Vec<PatchChoice>,
        /// Plays one of these, and never the same twice running.
        random: Vec<PatchChoice>,
        /// Plays the next of these each time.
        sequence: Vec<PatchChoice>,
        /// The parameter that picks one of `cases`.
        switch: String,
        /// What to play for each value. The key `default` is for any other.
        cases: BTreeMap<Case, PatchChoice>,
        /// `distance`, or the parameter, that fades `layers` in and out by their `range`.
        blend: String,
        /// In a blend: `{a, b, c, d}` fades in from a to b and out from c to d. `{a, b}` only fades in.
        range: Vec<Number>,
        /// In a blend: `{value, pitch}` points, joined by straight lines.
        pitch_curve: Vec<(Number, Gain)>,
        /// Adds to the play's delay. For this, `volume` and `pitch`, `{low, high}` picks anew at each play, and those two
        /// multiply. For the options that a play has too, the play's own wins, and then the innermost part's.
        delay: Spread<Seconds>,
        /// As for `sound.play`.
        looping as "loop": bool,
        /// Emits `shake` when this part starts.
        shake: Shake,
        /// Emits `rumble` when this part starts.
        rumble: Rumble,
        /// At the top only: drops repeats that are neither louder nor different.
        scope: ScopeOptions,
        /// At the top only: beyond this many at once, a play ends `scoped_out`.
        limit: u32,
        /// At the top only: a play within these seconds of the last ends `scoped_out`.
        cooldown: Seconds,
    }
}

/// A key of `cases`: a word or a number, as folded text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Case(pub String);

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
