//! Each bus's peak level, for another thread to show.

use super::buses::{BusId, Buses, MAX_BUSES};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

pub struct Meters {
    /// Nothing is measured until a meter is first read.
    read: AtomicBool,
    /// Each is a float's bits, which rise with it.
    peaks: [AtomicU32; MAX_BUSES],
}

impl Default for Meters {
    fn default() -> Self {
        Self { read: AtomicBool::new(false), peaks: [const { AtomicU32::new(0) }; _] }
    }
}

impl Meters {
    #[inline]
    pub fn measure(&self, buses: &Buses) {
        for (index, peak) in self.peaks.iter().enumerate().take(if self.read.load(Relaxed) { MAX_BUSES } else { 0 }) {
            buses
                .output(BusId(index as u8))
                .map(|(block, [_, gain])| peak.fetch_max((block.peak() * gain).to_bits(), Relaxed));
        }
    }

    /// The peak since the last call.
    pub fn take(&self, bus: BusId) -> f32 {
        self.read.store(true, Relaxed);
        f32::from_bits(self.peaks[bus.index()].swap(0, Relaxed))
    }
}
