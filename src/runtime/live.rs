//! The live driver: a thread that keeps the ticks just ahead of the mixer.

use super::lead::Lead;
use super::{LiveConsole, Runtime};
use crate::base::{Frame, Result, STACK, Seconds, TICK_FRAMES};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How often the thread looks at the mixer's clock. The audio thread makes no system call to wake it.
const POLL: Duration = Duration::from_millis(1);

/// A [`Runtime`] that is running on its own thread. Dropping it fades everything out.
pub struct Live {
    shared: Arc<(Mutex<Runtime>, AtomicBool)>,
    mixed: Arc<AtomicU64>,
    thread: Option<JoinHandle<()>>,
}

impl Live {
    pub(super) fn start(mut runtime: Runtime) -> Result<Self> {
        let buffer = Seconds::nearest(runtime.engine().settings().device_buffer).frames();
        // A device starts by filling its whole buffer.
        while tick_if_due(&mut runtime, |_| buffer + TICK_FRAMES) {}
        let mut lead = Lead::new(buffer);
        let mixed = runtime.engine().link().clock.clone();
        let shared = Arc::new((Mutex::new(runtime), AtomicBool::new(false)));
        let theirs = shared.clone();
        let thread = thread::Builder::new().name("hark-tick".into()).stack_size(STACK).spawn(move || {
            while !theirs.1.load(Relaxed) {
                let ticked = tick_if_due(&mut lock(&theirs.0), |mixed| lead.at(mixed));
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

/// `lead` gives how many frames past the mixer's clock the ticks should cover.
fn tick_if_due(runtime: &mut Runtime, lead: impl FnOnce(Frame) -> Frame) -> bool {
    let engine = runtime.engine();
    let mixed = engine.link().mixed();
    let due = engine.frame() < mixed + lead(mixed) && engine.link().has_room();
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
        LiveConsole::flush();
    }
}
