use super::Voice;
use crate::base::Frame;
use crate::dsp::{Muffle, OPEN_HERTZ};

/// The share of the way to a new value that is covered in a tick. Most of a change takes 0.15 s.
const SMOOTHING: f32 = 0.15;

/// What the walls between a sound and the listener leave of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occlusion {
    pub gain: f32,
    pub cutoff: f32,
}

impl Occlusion {
    pub const CLEAR: Self = Self { gain: 1.0, cutoff: OPEN_HERTZ };
    /// A wall that says nothing else: 12 dB down, and dull from 800 Hz.
    pub const WALL: Self = Self { gain: 0.25, cutoff: 800.0 };

    /// Through both.
    pub fn and(self, other: Self) -> Self {
        Self { gain: self.gain * other.gain, cutoff: self.cutoff.min(other.cutoff) }
    }

    /// `share` of the way to `other`, with the cutoff moving evenly in pitch.
    pub fn toward(self, other: Self, share: f32) -> Self {
        let cutoff = self.cutoff * (other.cutoff / self.cutoff).powf(share);
        Self { gain: self.gain + (other.gain - self.gain) * share, cutoff }
    }
}

/// The way from a 3D voice to the listener.
#[derive(Clone, Copy)]
pub struct Path {
    pub(super) now: Occlusion,
    goal: Occlusion,
    pub(super) muffle: Muffle,
    /// The mixer's room for the zone that it is in, if the listener is in another.
    pub(super) room: Option<u8>,
    /// Its walls and its room have been looked up.
    pub known: bool,
    /// When it last had its turn of the rays.
    pub traced_at: Option<Frame>,
}

impl Default for Path {
    fn default() -> Self {
        Self {
            now: Occlusion::CLEAR,
            goal: Occlusion::CLEAR,
            muffle: Muffle::default(),
            room: None,
            known: false,
            traced_at: None,
        }
    }
}

impl Path {
    #[inline]
    pub(super) fn smooth(&mut self) {
        if self.now != self.goal {
            let close = (self.now.gain - self.goal.gain).abs() < 1e-3
                && (self.now.cutoff / self.goal.cutoff - 1.0).abs() < 1e-2;
            self.now = if close { self.goal } else { self.now.toward(self.goal, SMOOTHING) };
            self.muffle = Muffle::at(self.now.cutoff);
        }
    }
}

impl Voice {
    /// A voice that is not sounding takes the new value at once.
    pub fn set_path(&mut self, goal: Occlusion, room: Option<u8>, traced_at: Option<Frame>) {
        self.path = Path { goal, room, known: true, traced_at, ..self.path };
        if self.track.is_none() && self.path.now != goal {
            (self.path.now, self.path.muffle) = (goal, Muffle::at(goal.cutoff));
        }
    }

    /// Whether it is a 3D voice that may yet be heard.
    pub fn needs_path(&self) -> bool {
        self.motion.is_some() && self.barred.is_none() && !self.frozen
    }
}
