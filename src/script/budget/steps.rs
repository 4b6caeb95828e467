//! Stops a task that runs on without waiting. Counting steps keeps runs repeatable, and a clock backs that up for loops
//! whose single steps are slow.

use super::work;
use crate::base::{Error, ErrorKind};
use crate::script::{HostState, diagnose};
use cpu_time::ThreadTime;
use mlua::{Lua, VmState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The clock allows this much for each step of the budget, and never less than `LEAST_TIME`.
const TIME_PER_STEP: Duration = Duration::from_nanos(250);
const LEAST_TIME: Duration = Duration::from_secs(5);
const STEPS_BETWEEN_CHECKS: u64 = 64;

/// Counts only the time in which this thread ran, so that a stopped or starved process blames no script.
#[derive(Default)]
struct Stopwatch {
    started: Option<Instant>,
    /// Reading the thread's own time takes a system call, so that begins only once a script has run for a while.
    thread_time: Option<Duration>,
}

impl Stopwatch {
    fn has_passed(&mut self, allowed: Duration) -> bool {
        let elapsed = self.started.get_or_insert_with(Instant::now).elapsed();
        if elapsed < Duration::from_millis(20) {
            return false;
        }
        let thread_time = || ThreadTime::now().as_duration();
        let since = *self.thread_time.get_or_insert_with(thread_time);
        elapsed >= allowed && thread_time().saturating_sub(since) >= allowed
    }
}

/// One budget, which the tasks of a chain share. A mod's tasks have one of their own inside the game's chain.
#[derive(Default)]
pub struct Allowance {
    full: u64,
    /// While it is set aside.
    left: u64,
    stopwatch: Stopwatch,
    /// Why it ran out.
    cause: Option<Error>,
    /// The whole chain of tasks is at fault, not just the innermost.
    ends_chain: bool,
}

#[derive(Default)]
pub struct StepBudget {
    left: AtomicU64,
    allowance: Mutex<Allowance>,
}

impl StepBudget {
    fn allowance(&self) -> MutexGuard<'_, Allowance> {
        self.allowance.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a new allowance. Returns the one that is set aside for it.
    pub fn begin(&self, steps: u64) -> Allowance {
        let outer = std::mem::replace(&mut *self.allowance(), Allowance { full: steps, ..Allowance::default() });
        Allowance { left: self.left.swap(steps, Relaxed), ..outer }
    }

    /// Goes back to an allowance that was set aside.
    pub fn end(&self, outer: Allowance) {
        self.left.store(outer.left, Relaxed);
        *self.allowance() = outer;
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
        if left.is_multiple_of(STEPS_BETWEEN_CHECKS) || work::is_much() {
            self.check(lua)
        } else {
            Ok(VmState::Continue)
        }
    }

    #[cold]
    fn check(&self, lua: &Lua) -> mlua::Result<VmState> {
        if self.allowance().cause.is_none()
            && let Ok(Some(mut host)) = lua.try_app_data_mut::<HostState>()
        {
            super::audit(&mut host, lua, || diagnose::here(lua));
        }
        let mut allowance = self.allowance();
        let allowed = TIME_PER_STEP.mul_f64(allowance.full as f64).max(LEAST_TIME);
        if self.left() > 0 && !allowance.stopwatch.has_passed(allowed) {
            return Ok(VmState::Continue);
        }
        self.left.store(0, Relaxed);
        let cause = "stopped: it ran too long without waiting; an endless loop needs a wait() in it";
        let error =
            allowance.cause.get_or_insert_with(|| Error::of(ErrorKind::OverBudget, cause).at(diagnose::here(lua)));
        Err(diagnose::raise(lua, Error::new(&error.message)))
    }

    /// Stops every task that shares the allowance.
    pub fn abort(&self, cause: Error) {
        self.left.store(0, Relaxed);
        let mut allowance = self.allowance();
        allowance.cause = Some(cause);
        allowance.ends_chain = true;
    }

    /// Lets the caller of a task that was stopped go on, with `steps`. Returns why the task was stopped.
    pub fn reopen(&self, steps: u64) -> Option<Error> {
        self.left.store(steps, Relaxed);
        let mut allowance = self.allowance();
        let full = allowance.full;
        std::mem::replace(&mut *allowance, Allowance { full, ..Allowance::default() }).cause
    }

    /// After a task has run that began with `had` steps: the cause, if the allowance ran out and that task is to blame.
    /// It is if it was the allowance's first, or used most of it. Its caller then goes on with half of what it had.
    pub fn blame(&self, had: u64, is_first: bool) -> Option<Error> {
        if self.left() > 0 {
            return None;
        }
        let Allowance { full, ends_chain, .. } = *self.allowance();
        if is_first || (!ends_chain && had > full / 2) { self.reopen(had / 2) } else { None }
    }
}
