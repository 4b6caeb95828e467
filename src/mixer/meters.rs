//! Each bus's peak level, and what has overloaded, for another thread to show.

use super::buses::{BusId, MAX_BUSES, MixerBuses};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

/// What an [`OverloadGuard`](crate::dsp::OverloadGuard) has had to hold down.
#[derive(Clone, Copy)]
pub enum Overload {
    Bus(BusId),
    Reverb,
}

pub struct Meters {
    /// Nothing is measured until a meter is first read.
    read: AtomicBool,
    /// Each peak is stored as its bits, which sort as positive floats do.
    peaks: [AtomicU32; MAX_BUSES],
    /// One for each bus, and the last for the reverbs.
    overloads: [AtomicBool; MAX_BUSES + 1],
    any_overload: AtomicBool,
}

impl Default for Meters {
    fn default() -> Self {
        Self {
            read: AtomicBool::new(false),
            peaks: [const { AtomicU32::new(0) }; _],
            overloads: [const { AtomicBool::new(false) }; _],
            any_overload: AtomicBool::new(false),
        }
    }
}

impl Meters {
    #[inline]
    pub fn measure(&self, buses: &MixerBuses) {
        for (index, peak) in self.peaks.iter().enumerate().take(if self.read.load(Relaxed) { MAX_BUSES } else { 0 }) {
            buses
                .output(BusId(index as u16))
                .map(|(block, [_, gain])| peak.fetch_max((block.peak() * gain).to_bits(), Relaxed));
        }
    }

    pub fn note_overload(&self, source: Overload) {
        let index = if let Overload::Bus(id) = source { id.index() } else { MAX_BUSES };
        self.overloads[index].store(true, Relaxed);
        self.any_overload.store(true, Release);
    }

    /// The buses and reverbs that have begun to overload since the last call.
    pub fn take_overloads(&self) -> impl Iterator<Item = Overload> {
        let count =
            if self.any_overload.load(Relaxed) && self.any_overload.swap(false, Acquire) { MAX_BUSES + 1 } else { 0 };
        let noted = (0..count).filter(|&index| self.overloads[index].swap(false, Relaxed));
        noted.map(|index| if index < MAX_BUSES { Overload::Bus(BusId(index as u16)) } else { Overload::Reverb })
    }

    /// The peak since the last call.
    pub fn take(&self, bus: BusId) -> f32 {
        self.read.store(true, Relaxed);
        f32::from_bits(self.peaks[bus.index()].swap(0, Relaxed))
    }
}
