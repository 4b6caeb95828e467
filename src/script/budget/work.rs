//! The work that native calls do for a script, in steps of about 12 ns. A mod pays for it on top of its own steps.
//!
//! The readers of arguments have no host at hand, so the counts are the thread's. The host takes them whenever it charges.

use crate::base::{Result, ensure};
use std::cell::Cell;

/// What any call into Hark costs, and the start of a task.
pub const CALL: u64 = 12;
pub const TASK: u64 = 40;
/// What it costs to read or write one entry of a table.
pub const ENTRY: u64 = 4;
const BYTES_A_STEP: u64 = 32;
/// After this much work, the budgets are checked at the very next step.
const MUCH: u64 = 1 << 14;
/// Tables can share their parts, so a small one can stand for any amount.
const MAX_ARGUMENT_BYTES: u64 = 128 << 20;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static ARGUMENT_BYTES: Cell<u64> = const { Cell::new(0) };
}

#[inline]
pub fn add(steps: u64) {
    STEPS.set(STEPS.get().saturating_add(steps));
}

#[inline]
pub fn add_bytes(bytes: u64) {
    add(bytes / BYTES_A_STEP);
}

#[inline]
pub fn is_much() -> bool {
    STEPS.get() >= MUCH
}

pub fn take() -> u64 {
    STEPS.take()
}

#[inline]
pub fn begin_call() {
    add(CALL);
    ARGUMENT_BYTES.set(0);
}

/// Counts memory that the running call's arguments are about to take.
#[inline]
pub fn read_argument(bytes: usize) -> Result<()> {
    add_bytes(bytes as u64);
    ARGUMENT_BYTES.set(ARGUMENT_BYTES.get() + bytes as u64);
    ensure!(
        ARGUMENT_BYTES.get() <= MAX_ARGUMENT_BYTES,
        "a call's arguments may take {} MiB at most",
        MAX_ARGUMENT_BYTES >> 20
    );
    Ok(())
}
