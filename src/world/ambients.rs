//! Ambient loops. One has a voice only while a listener is near, so a level can have any number.

use super::index::{Bounds, Index};
use crate::base::{ActorId, Distance, Frame, Gain, Pitch, VoiceId, options};
use crate::cache::SoundId;
use crate::mixer::BusId;
use crate::voices::{Cone, PlayOptions, Rolloff};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SecondaryMap;

/// An ambient's bounds are this much wider than its reach, so that small moves leave the index as it is.
const SLACK: f64 = 0.25;

options! {
    /// A loop that comes from an actor.
    AmbientOptions {
        /// What it plays.
        sound: String,
        /// Where it falls silent.
        radius: Distance,
        /// Linear; 1 is normal.
        volume: Gain,
        /// From 0.1 to 8.
        pitch: Pitch,
        /// The default is `effects`.
        bus: String,
        /// As for `sound.play`.
        rolloff: Rolloff,
        /// As for `sound.play`.
        min_distance: Distance,
        /// As for `sound.play`.
        cone: Cone,
    }
}

impl AmbientOptions {
    pub(crate) fn play_options(&self) -> PlayOptions {
        let Self { radius, volume, pitch, min_distance, cone, .. } = *self;
        let (looping, rolloff) = (Some(true), self.rolloff.clone());
        PlayOptions { radius, volume, pitch, min_distance, cone, looping, rolloff, ..PlayOptions::default() }
    }
}

/// An ambient, or none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AmbientChoice(pub Option<Box<AmbientOptions>>);

pub struct Ambient {
    pub options: Box<AmbientOptions>,
    pub sound: SoundId,
    pub bus: BusId,
    /// It counts as having played since this frame, from this many seconds in.
    pub since: (Frame, f64),
    pub reach: f64,
    /// Its voice, and the frame at which it may try again if that voice has ended.
    pub voice: Option<(VoiceId, Frame)>,
    /// Where it was when it was put in the index.
    pub anchor: DVec3,
}

impl Ambient {
    fn bounds(&self) -> Bounds {
        (self.anchor - self.reach * (1.0 + SLACK), self.anchor + self.reach * (1.0 + SLACK))
    }
}

#[derive(Default)]
pub struct Ambients {
    ambients: SecondaryMap<ActorId, Ambient>,
    index: Index<ActorId>,
    /// Those that have a voice.
    pub voiced: Vec<ActorId>,
}

impl Ambients {
    pub fn insert(&mut self, id: ActorId, ambient: Ambient) {
        self.index.insert(id, ambient.bounds());
        self.ambients.insert(id, ambient);
    }

    pub fn remove(&mut self, id: ActorId) -> Option<Ambient> {
        let ambient = self.ambients.remove(id)?;
        self.index.remove(id, ambient.bounds());
        Some(ambient)
    }

    #[inline]
    pub fn moved(&mut self, id: ActorId, position: DVec3) {
        if self.get(id).is_some_and(|ambient| (position - ambient.anchor).abs().max_element() > ambient.reach * SLACK)
            && let Some(ambient) = self.remove(id)
        {
            self.insert(id, Ambient { anchor: position, ..ambient });
        }
    }

    pub fn get(&self, id: ActorId) -> Option<&Ambient> {
        self.ambients.get(id)
    }

    pub fn get_mut(&mut self, id: ActorId) -> Option<&mut Ambient> {
        self.ambients.get_mut(id)
    }

    pub fn is_empty(&self) -> bool {
        self.ambients.is_empty()
    }

    pub fn ids(&self) -> Vec<ActorId> {
        self.ambients.keys().collect()
    }

    /// Every ambient that reaches `point`, and some that nearly do.
    pub fn near(&self, point: DVec3) -> impl Iterator<Item = ActorId> {
        self.index.touching((point, point))
    }
}
