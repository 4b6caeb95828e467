//! Changes to a voice that is playing.

use super::{Params, PlayOptions};
use crate::base::{Gain, Pitch, Seconds, Vector, options};

options! {
    /// What to change in a voice.
    VoiceChange {
        /// Linear; 1 is normal.
        volume: Gain,
        /// From 0.1 to 8.
        pitch: Pitch,
        /// Seconds to take over the change of volume and pitch.
        fade: Seconds,
        /// Moves a 3D sound that has no actor.
        position: Vector,
        /// The velocity of such a sound, for its Doppler shift.
        velocity: Vector,
        /// For a patch: new values of its own for parameters that it blends on.
        params: Params,
    }
}

impl PlayOptions {
    /// Overwrites the options that `change` sets.
    pub(crate) fn apply(&mut self, change: &VoiceChange) {
        self.volume = change.volume.or(self.volume);
        self.pitch = change.pitch.or(self.pitch);
        self.position = self.position.map(|position| change.position.unwrap_or(position));
        if let Some(params) = &change.params {
            self.params.get_or_insert_default().extend(params.clone());
        }
    }

    /// The change that gives a voice these options' volume, pitch, position and parameters.
    pub(crate) fn as_change(&self) -> VoiceChange {
        let (volume, pitch) = (self.volume.or(Some(Gain::ONE)), self.pitch.or(Some(Pitch::ONE)));
        VoiceChange { volume, pitch, position: self.position, params: self.params.clone(), ..Default::default() }
    }
}
