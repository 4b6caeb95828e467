use crate::base::{Frame, TICK_FRAMES};

/// A value that moves in a straight line between two frames.
#[derive(Clone, Copy)]
pub struct Ramp {
    from: f32,
    pub to: f32,
    start: Frame,
    pub end: Frame,
}

impl Ramp {
    pub fn steady(value: f32) -> Self {
        Self::new(value, value, 0, 0)
    }

    pub fn new(from: f32, to: f32, start: Frame, frames: Frame) -> Self {
        Self { from, to, start, end: start + frames }
    }

    #[inline]
    pub fn at(&self, frame: Frame) -> f32 {
        if frame >= self.end {
            return self.to;
        }
        let done = frame.saturating_sub(self.start) as f32 / (self.end - self.start).max(1) as f32;
        self.from + (self.to - self.from) * done
    }

    /// Heads for `to` from where it is at `start`.
    pub fn head_for(&mut self, to: f32, start: Frame, frames: Frame) {
        *self = Self::new(self.at(start), to, start, frames);
    }

    pub fn pause_for_tick(&mut self, now: Frame) {
        if self.end > now {
            self.start += TICK_FRAMES;
            self.end += TICK_FRAMES;
        }
    }
}
