use crate::base::{Frame, TICK_FRAMES, Trace};
use crate::cache::Cache;
use crate::mixer::MixerLink;

/// What voices work with in a tick: the clock, the cache, the line to the mixer and the trace.
pub struct TickContext {
    pub cache: Cache,
    pub link: MixerLink,
    pub trace: Trace,
    now: Frame,
}

impl TickContext {
    pub fn new(cache: Cache, link: MixerLink, trace: Trace) -> Self {
        Self { cache, link, trace, now: 0 }
    }

    /// The frame at which the running tick starts, or else the next one.
    #[inline]
    pub fn now(&self) -> Frame {
        self.now
    }

    /// Sends the tick's commands to the mixer, and moves the clock on.
    pub fn end_tick(&mut self) {
        self.link.flush(self.now);
        self.now += TICK_FRAMES;
        self.trace.set_time(self.now);
    }
}
