//! The offline driver: a tick, then its samples, as fast as they are asked for.

use super::Runtime;
use crate::base::{Frame, Layout, TICK_FRAMES};
use crate::mixer::Mixer;
use std::ops::{Deref, DerefMut};

/// A [`Runtime`] on a virtual clock. The same project, seed and build give the same samples and trace every time.
pub struct Offline {
    runtime: Runtime,
    pub(crate) mixer: Mixer,
    /// No tick runs from this frame on.
    end: Frame,
    /// Once nothing is left to do: the frame at which the last tail is over.
    idle_until: Option<Frame>,
    quit_at: Option<Frame>,
}

impl Offline {
    pub(super) fn new(runtime: Runtime, mixer: Mixer) -> Self {
        Self { runtime, mixer, end: Frame::MAX, idle_until: None, quit_at: None }
    }

    /// The speakers that the samples are for.
    pub fn layout(&self) -> Layout {
        self.mixer.layout()
    }

    /// Overwrites `out` with the next interleaved samples, and runs the ticks that they need.
    /// The limiter looks ahead, so that can be one tick more than the samples cover.
    pub fn render(&mut self, mut out: &mut [f32]) {
        while !out.is_empty() {
            let (now, later) = out.split_at_mut(self.prepare().min(out.len()));
            self.mixer.fill(now);
            out = later;
        }
    }

    /// Runs the next tick, unless its samples are mixed already, and gives how many samples are ready.
    pub fn prepare(&mut self) -> usize {
        if self.mixer.buffered() == 0 {
            // In a replay, a tick that was late is late again.
            let turn = |runtime: &Runtime| {
                let engine = &runtime.host.state().engine;
                engine.link().turn_of(engine.frame())
            };
            while self.runtime.next_tick() < self.end && turn(&self.runtime) <= self.mixer.clock() {
                self.tick(self.runtime.next_tick());
            }
            self.mixer.mix();
        }
        self.mixer.buffered()
    }

    fn tick(&mut self, now: Frame) {
        self.runtime.tick();
        let (has_tasks, has_quit) = (self.runtime.host.has_tasks(), self.runtime.has_quit());
        let engine = self.runtime.engine();
        self.quit_at = self.quit_at.or(has_quit.then_some(now));
        self.idle_until = match self.idle_until {
            _ if has_tasks || engine.is_busy() => None,
            // A voice that has just been stopped fades over this tick.
            None => Some(engine.tails_end().max(now + if engine.link().is_fading() { TICK_FRAMES } else { 0 })),
            known => known,
        };
    }

    /// Runs a tick, and gives its samples.
    pub(crate) fn step<'a>(&mut self, samples: &'a mut Vec<f32>) -> &'a [f32] {
        samples.resize(self.prepare(), 0.0);
        self.mixer.fill(samples);
        samples
    }

    /// Runs no tick that starts at `frame` or later.
    pub fn stop_at(&mut self, frame: Frame) {
        self.end = frame;
    }

    /// The frame at which the run is over, once that is known: at `quit()`, or else when tasks, one-shots and
    /// reverb tails are. Loops and music do not keep a run going.
    pub fn ends_at(&self) -> Option<Frame> {
        self.quit_at.or(self.idle_until)
    }
}

impl Deref for Offline {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl DerefMut for Offline {
    fn deref_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}
