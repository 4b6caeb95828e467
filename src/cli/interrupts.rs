//! Ctrl-C, SIGTERM and a closed terminal. Each ends any command, whatever that is stuck in.

use super::dashboard;
use hark::{AtomicFile, LiveConsole};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{OnceLock, mpsc};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

/// How long a command has to end by itself.
const TIDY_END: Duration = Duration::from_secs(3);
/// How much longer it has, if it is saving what the run made by then.
const SAVING: Duration = Duration::from_secs(7);
/// A second signal within this time is the same request: `timeout` and a closing terminal each send two.
const ECHO: Duration = Duration::from_millis(250);
/// How long the last steps before a forced end may take.
const LAST_STEPS: Duration = Duration::from_millis(500);
/// What a shell gives for a program that Ctrl-C ended.
const FORCED_STATUS: i32 = 130;

static HAS_HANDLER: AtomicBool = AtomicBool::new(false);
static ENDS_TIDILY: AtomicBool = AtomicBool::new(false);
static IS_SAVING: AtomicBool = AtomicBool::new(false);
static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();

/// Has an interrupt end the program at once. Signals that the parent had ignored, as `nohup` does, are left alone.
pub fn end_at_interrupts() {
    HAS_HANDLER.store(ctrlc::try_set_handler(interrupt).is_ok(), Relaxed);
}

/// From now on the command asks [`interrupted`], and has a few seconds to end by itself.
pub fn catch_interrupts() -> anyhow::Result<()> {
    ENDS_TIDILY.store(true, Relaxed);
    if !HAS_HANDLER.swap(true, Relaxed) {
        ctrlc::set_handler(interrupt)?;
    }
    Ok(())
}

pub fn interrupted() -> bool {
    INTERRUPTED_AT.get().is_some()
}

/// Runs `save` with more time before an interrupt ends the program by force.
pub fn while_saving<T>(save: impl FnOnce() -> T) -> T {
    IS_SAVING.store(true, Relaxed);
    let result = save();
    IS_SAVING.store(false, Relaxed);
    result
}

/// Asks the command to end. Asking again ends it at once.
pub fn interrupt() {
    let is_first = INTERRUPTED_AT.set(Instant::now()).is_ok();
    if !ENDS_TIDILY.load(Relaxed) || INTERRUPTED_AT.wait().elapsed() > ECHO {
        end_by_force(None);
    }
    if is_first && thread::Builder::new().name("hark-deadline".into()).spawn(enforce_deadline).is_err() {
        enforce_deadline();
    }
}

fn enforce_deadline() {
    sleep(TIDY_END);
    if IS_SAVING.load(Relaxed) {
        sleep(SAVING);
    }
    end_by_force(Some("error: interrupted, and ended by force; files that were not finished are not written"));
}

fn end_by_force(message: Option<&'static str>) -> ! {
    // The terminal or the disk may be the very thing that is stuck, so neither is waited for long.
    let (working, finished) = mpsc::channel::<()>();
    let restoring = working.clone();
    let _ = thread::Builder::new().spawn(move || {
        dashboard::restore_terminal();
        message.into_iter().for_each(LiveConsole::say);
        LiveConsole::flush();
        drop(restoring);
    });
    let _ = thread::Builder::new().spawn(move || {
        AtomicFile::abandon_all();
        drop(working);
    });
    let _ = finished.recv_timeout(LAST_STEPS);
    std::process::exit(FORCED_STATUS)
}
