//! Ambient loops. One has a voice only while a listener is near, so a level can have any number.

use super::index::{Bounds, Index};
use crate::base::{ActorId, AssetPath, Frame, Gain, Pitch, Result, required, to_seconds};
use crate::voices::{Falloff, Params, PlayOptions, sound_options};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use slotmap::SecondaryMap;
use std::sync::Arc;

/// An ambient's bounds are this much wider than its reach, so that small moves leave the index as it is.
const SLACK: f64 = 0.25;

sound_options! {
    /// A loop that comes from an actor.
    AmbientOptions<Gain, Pitch> {
        /// What it plays.
        sound: String,
        /// For a patch: its own values of parameters.
        params: Params,
    }
}

impl AmbientOptions {
    pub(crate) fn play_options(&self) -> PlayOptions {
        let (volume, pitch, params) = (self.volume, self.pitch, self.params.clone());
        let mut play = PlayOptions { volume, pitch, params, looping: Some(true), ..PlayOptions::default() };
        self.fill(&mut play);
        play
    }

    pub(crate) fn check(&self) -> Result<()> {
        AssetPath::new(required(self.sound.as_ref(), "ambient.sound")?)?;
        self.play_options().check()
    }
}

/// An ambient, or none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AmbientChoice(pub Option<Box<AmbientOptions>>);

#[derive(Clone)]
pub struct Ambient {
    /// A change gives it a new allocation, by which its voice tells that it must follow.
    pub options: Arc<AmbientOptions>,
    /// The distance from which it cannot be heard.
    pub reach: f64,
    /// It had played for `seconds` at frame `since` of the ambients' clock.
    since: Frame,
    seconds: f64,
    /// Where it was when it was put in the index.
    anchor: DVec3,
}

impl Ambient {
    fn bounds(&self) -> Bounds {
        (self.anchor - self.reach * (1.0 + SLACK), self.anchor + self.reach * (1.0 + SLACK))
    }
}

#[derive(Clone, Default)]
pub struct Ambients {
    ambients: SecondaryMap<ActorId, Ambient>,
    index: Index<ActorId>,
    units_per_meter: f64,
    /// It stands still while the game is paused.
    pub(super) clock: Frame,
}

impl Ambients {
    /// With the same sound as before, the loop goes on from where it is.
    pub(super) fn set(&mut self, id: ActorId, options: Option<&AmbientOptions>, anchor: DVec3) {
        if self.get(id).map(|old| &*old.options) == options {
            return self.moved(id, anchor);
        }
        let seconds = self.seconds(id);
        let old = self.remove(id);
        let Some(options) = options else { return };
        let goes_on = old.is_some_and(|old| old.options.sound == options.sound);
        let seconds = if goes_on { seconds } else { options.start.map_or(0.0, |start| start.get()) };
        let (reach, since) = (self.reach(options), self.clock);
        self.insert(id, Ambient { options: Arc::new(options.clone()), reach, since, seconds, anchor });
    }

    fn reach(&self, options: &AmbientOptions) -> f64 {
        Falloff::new(&options.play_options()).reach(options.volume.map_or(1.0, Gain::get), self.units_per_meter)
    }

    pub(super) fn set_units_per_meter(&mut self, units_per_meter: f64) {
        self.units_per_meter = units_per_meter;
        for id in self.ambients.keys().collect::<Vec<_>>() {
            let Some(ambient) = self.remove(id) else { continue };
            self.insert(id, Ambient { reach: self.reach(&ambient.options), ..ambient });
        }
    }

    fn insert(&mut self, id: ActorId, ambient: Ambient) {
        self.index.insert(id, ambient.bounds());
        self.ambients.insert(id, ambient);
    }

    pub(super) fn remove(&mut self, id: ActorId) -> Option<Ambient> {
        let ambient = self.ambients.remove(id)?;
        self.index.remove(id, ambient.bounds());
        Some(ambient)
    }

    #[inline]
    pub(super) fn moved(&mut self, id: ActorId, position: DVec3) {
        if self.get(id).is_some_and(|ambient| (position - ambient.anchor).abs().max_element() > ambient.reach * SLACK)
            && let Some(ambient) = self.remove(id)
        {
            self.insert(id, Ambient { anchor: position, ..ambient });
        }
    }

    /// How far an ambient would have played by now, loops included.
    pub fn seconds(&self, id: ActorId) -> f64 {
        self.get(id).map_or(0.0, |Ambient { since, seconds, options, .. }| {
            seconds + to_seconds(self.clock - since) * options.pitch.map_or(1.0, Pitch::get)
        })
    }

    pub(super) fn set_seconds(&mut self, id: ActorId, seconds: f64) {
        if let Some(ambient) = self.ambients.get_mut(id) {
            ambient.since = self.clock;
            ambient.seconds = seconds;
        }
    }

    #[inline]
    pub fn get(&self, id: ActorId) -> Option<&Ambient> {
        self.ambients.get(id)
    }

    pub fn is_empty(&self) -> bool {
        self.ambients.is_empty()
    }

    /// Every ambient that reaches `point`, and some that nearly do.
    pub fn near(&self, point: DVec3) -> impl Iterator<Item = ActorId> {
        self.index.touching((point, point))
    }
}
