use crate::base::Frame;
use crate::dsp::{LowPass, OPEN_HERTZ};

/// The share of a change of occlusion that is made in one tick. Most of a change takes 0.15 s.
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

/// The path from a 3D voice to the listener.
#[derive(Clone, Copy)]
pub struct Path {
    now: Occlusion,
    goal: Occlusion,
    low_pass: LowPass,
    /// The mixer's room for the voice's zone, if the listener is in another zone.
    room: Option<u8>,
    /// Its walls and its room have been looked up.
    pub known: bool,
    /// When it was last checked within the budget of `rays`.
    pub traced_at: Option<Frame>,
}

impl Default for Path {
    fn default() -> Self {
        Self {
            now: Occlusion::CLEAR,
            goal: Occlusion::CLEAR,
            low_pass: LowPass::default(),
            room: None,
            known: false,
            traced_at: None,
        }
    }
}

impl Path {
    /// A voice that is `sounding` glides to the new occlusion.
    pub(super) fn set(&mut self, goal: Occlusion, room: Option<u8>, traced_at: Option<Frame>, sounding: bool) {
        *self = Self { goal, room, known: true, traced_at, ..*self };
        if !sounding && self.now != goal {
            self.now = goal;
            self.low_pass = LowPass::at(goal.cutoff);
        }
    }

    /// Glides for a tick, and returns the gain and the filter reached.
    #[inline]
    pub(super) fn advance(&mut self) -> (f32, LowPass) {
        if self.now != self.goal {
            let close = (self.now.gain - self.goal.gain).abs() < 1e-3
                && (self.now.cutoff / self.goal.cutoff - 1.0).abs() < 1e-2;
            self.now = if close { self.goal } else { self.now.toward(self.goal, SMOOTHING) };
            self.low_pass = LowPass::at(self.now.cutoff);
        }
        (self.now.gain, self.low_pass)
    }

    pub(super) fn room(&self) -> Option<u8> {
        self.room
    }
}
