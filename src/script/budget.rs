//! Stops a script that runs on without waiting. Counting steps keeps runs repeatable, and a clock backs that up for
//! loops whose single steps are slow.

use super::{Shared, diagnose};
use crate::base::Error;
use cpu_time::ThreadTime;
use mlua::{Lua, VmState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The clock allows this much for each step of the budget, and never less than `LEAST_TIME`.
const TIME_PER_STEP: Duration = Duration::from_nanos(250);
const LEAST_TIME: Duration = Duration::from_secs(5);
const STEPS_BETWEEN_CLOCKS: u64 = 64;

/// Counts only the time in which this thread ran, so that a stopped or starved process blames no script.
#[derive(Default)]
struct Stopwatch {
    started: Option<Instant>,
    /// Reading the thread's own time takes a system call, so that begins only once a script has run for a while.
    running: Option<Duration>,
}

impl Stopwatch {
    fn has_passed(&mut self, allowed: Duration) -> bool {
        let elapsed = self.started.get_or_insert_with(Instant::now).elapsed();
        if elapsed < Duration::from_millis(20) {
            return false;
        }
        let thread_time = || ThreadTime::now().as_duration();
        let since = *self.running.get_or_insert_with(thread_time);
        elapsed >= allowed && thread_time().saturating_sub(since) >= allowed
    }
}

#[derive(Default)]
struct Rare {
    stopwatch: Stopwatch,
    /// Why the budget ran out.
    tripped: Option<Error>,
    /// The whole chain of tasks is at fault, not just the innermost.
    fatal: bool,
}

#[derive(Default)]
pub struct Budget {
    full: AtomicU64,
    left: AtomicU64,
    rare: Mutex<Rare>,
}

impl Budget {
    fn rare(&self) -> MutexGuard<'_, Rare> {
        self.rare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn refill(&self, steps: u64) {
        self.full.store(steps, Relaxed);
        self.left.store(steps, Relaxed);
        *self.rare() = Rare::default();
    }

    pub fn left(&self) -> u64 {
        self.left.load(Relaxed)
    }

    /// Luau calls this at each call, return and turn of a loop. Once it fails it keeps failing, so `pcall` cannot
    /// hold a task alive.
    #[inline]
    pub fn step(&self, lua: &Lua) -> mlua::Result<VmState> {
        let left = self.left().saturating_sub(1);
        self.left.store(left, Relaxed);
        if left.is_multiple_of(STEPS_BETWEEN_CLOCKS) { self.look(lua, left) } else { Ok(VmState::Continue) }
    }

    #[cold]
    fn look(&self, lua: &Lua, left: u64) -> mlua::Result<VmState> {
        let host = lua.try_app_data_mut::<Shared>().ok().flatten().filter(|_| self.rare().tripped.is_none());
        if let Some(cause) = host.and_then(|mut host| host.audit(lua)) {
            self.abort(cause.at(diagnose::here(lua)));
        }
        let (mut rare, left) = (self.rare(), left.min(self.left()));
        let allowed = TIME_PER_STEP.mul_f64(self.full.load(Relaxed) as f64).max(LEAST_TIME);
        if left > 0 && !rare.stopwatch.has_passed(allowed) {
            return Ok(VmState::Continue);
        }
        self.left.store(0, Relaxed);
        let cause = "stopped: it ran too long without waiting; an endless loop needs a wait() in it";
        let error = rare.tripped.get_or_insert_with(|| Error::new(cause).at(diagnose::here(lua)));
        Err(diagnose::raise(lua, Error::new(&error.message)))
    }

    /// Stops every task in the running chain.
    pub fn abort(&self, error: Error) {
        self.left.store(0, Relaxed);
        *self.rare() = Rare { stopwatch: Stopwatch::default(), tripped: Some(error), fatal: true };
    }

    /// Lets the caller of a task that was aborted go on with the `had` steps that it had, and gives the error.
    pub fn pardon(&self, had: u64) -> Option<Error> {
        self.left.store(had, Relaxed);
        std::mem::take(&mut *self.rare()).tripped
    }

    /// After a task has run that began with `had` steps: the error, if the budget ran out and that task used most of
    /// it. The task that started this one then goes on with what is left.
    pub fn blame(&self, had: u64, outermost: bool) -> Option<Error> {
        let mut rare = (self.left() == 0).then(|| self.rare())?;
        if !outermost && (rare.fatal || had <= self.full.load(Relaxed) / 2) {
            return None;
        }
        self.left.store(had / 2, Relaxed);
        std::mem::take(&mut *rare).tripped
    }
}
