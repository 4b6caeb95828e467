//! The live driver: a thread that keeps the ticks a fixed distance ahead of the mixer.

use super::Runtime;
use crate::base::{Result, Seconds, TICK_FRAMES};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How often the thread looks at the mixer's clock. The audio thread makes no system call to wake it.
const POLL: Duration = Duration::from_millis(2);

/// A [`Runtime`] that is running on its own thread. Dropping it fades everything out.
pub struct Live {
    shared: Arc<(Mutex<Runtime>, AtomicBool)>,
    mixed: Arc<AtomicU64>,
    thread: Option<JoinHandle<()>>,
}

impl Live {
    pub(super) fn start(mut runtime: Runtime) -> Result<Self> {
        while tick_if_due(&mut runtime) {}
        let mixed = runtime.engine().io.link.clock.clone();
        let shared = Arc::new((Mutex::new(runtime), AtomicBool::new(false)));
        let theirs = shared.clone();
        let thread = thread::Builder::new().name("hark-tick".into()).stack_size(8 << 20).spawn(move || {
            while !theirs.1.load(Relaxed) {
                let ticked = tick_if_due(&mut lock(&theirs.0));
                if ticked { thread::yield_now() } else { thread::sleep(POLL) }
            }
        })?;
        Ok(Self { shared, mixed, thread: Some(thread) })
    }

    /// The runtime, between two ticks. All that is done with it reaches the mixer together. No tick runs while it is
    /// held, so do not keep it for longer than a few milliseconds.
    pub fn lock(&self) -> MutexGuard<'_, Runtime> {
        lock(&self.shared.0)
    }

    /// Seconds of sound that have been pulled from the mixer.
    pub fn played(&self) -> f64 {
        crate::base::to_seconds(self.mixed.load(Relaxed))
    }
}

fn lock(runtime: &Mutex<Runtime>) -> MutexGuard<'_, Runtime> {
    runtime.lock().unwrap_or_else(PoisonError::into_inner)
}

fn tick_if_due(runtime: &mut Runtime) -> bool {
    let engine = runtime.engine();
    let look_ahead = Seconds::nearest(engine.settings().device_buffer).frames() + TICK_FRAMES;
    let due = engine.io.trace.now <= engine.io.link.mixed() + look_ahead && engine.io.link.has_room();
    drop(engine);
    if due {
        runtime.tick();
    }
    due
}

impl Drop for Live {
    fn drop(&mut self) {
        self.shared.1.store(true, Relaxed);
        self.thread.take().map(JoinHandle::join);
        let mut runtime = self.lock();
        runtime.quit();
        runtime.tick();
    }
}
