//! The mixer, as the device and the pacer share it. Neither ever waits for the other.

use crate::base::{Frame, Layout};
use crate::mixer::Mixer;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct SharedMixer {
    /// It is only ever tried, and it is held only while mixing.
    mixer: Mutex<Mixer>,
    pub layout: Layout,
    taken_by_device: AtomicU64,
    unsteady: AtomicBool,
    closed: AtomicBool,
}

impl SharedMixer {
    pub fn new(mixer: Mixer) -> Self {
        let layout = mixer.layout();
        Self { mixer: mixer.into(), layout, taken_by_device: 0.into(), unsteady: false.into(), closed: false.into() }
    }

    /// Overwrites `out`, which is whole frames, with the mix. That is silence if the other side is mixing just now.
    pub fn fill(&self, out: &mut [f32]) {
        match self.mixer.try_lock() {
            Ok(mut mixer) if !self.is_closed() => mixer.fill(out),
            _ => out.fill(0.0),
        }
    }

    /// As [`SharedMixer::fill`], and tells the pacer that the device is playing.
    pub fn fill_for_device(&self, out: &mut [f32]) {
        self.fill(out);
        self.taken_by_device.fetch_add((out.len() / self.layout.channels()) as Frame, Relaxed);
    }

    pub fn taken_by_device(&self) -> Frame {
        self.taken_by_device.load(Relaxed)
    }

    /// Whether the pacer is keeping time, or was a moment ago.
    pub fn is_unsteady(&self) -> bool {
        self.unsteady.load(Relaxed)
    }

    pub fn set_unsteady(&self, unsteady: bool) {
        self.unsteady.store(unsteady, Relaxed);
    }

    pub fn close(&self) {
        self.closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }
}
