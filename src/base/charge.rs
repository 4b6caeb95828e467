//! Counting the bytes really held. Memory carries its charge with it, so the count falls when the memory is freed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Ledger {
    used: AtomicU64,
    /// The part of `used` that has not been retired.
    kept: AtomicU64,
}

impl Ledger {
    pub fn charge(self: &Arc<Self>, bytes: u64) -> Arc<Charge> {
        self.used.fetch_add(bytes, Relaxed);
        self.kept.fetch_add(bytes, Relaxed);
        Arc::new(Charge { bytes, retired: AtomicBool::new(false), ledger: self.clone() })
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// The bytes that will be in use once the mixer and the workers have dropped all that is retired.
    pub fn kept(&self) -> u64 {
        self.kept.load(Relaxed)
    }
}

#[derive(Debug)]
pub struct Charge {
    bytes: u64,
    retired: AtomicBool,
    ledger: Arc<Ledger>,
}

impl Charge {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Marks the memory as on its way out, though a fading voice may hold it a little longer.
    pub fn retire(&self) {
        if !self.retired.swap(true, Relaxed) {
            self.ledger.kept.fetch_sub(self.bytes, Relaxed);
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.retire();
        self.ledger.used.fetch_sub(self.bytes, Relaxed);
    }
}
