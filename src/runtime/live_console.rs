//! Standard output and error for a live run, whose ticks must not wait for whoever reads them.

use crate::base::{ConsoleText, Record};
use std::collections::VecDeque;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Once this many bytes are waiting, further lines are left out until half of them have been read.
const MAX_WAITING: usize = 16 << 20;
/// A pipe takes a write of up to this size whole or not at all, so a line is either written or counted.
const CHUNK: usize = 4096;
/// At the end of a run, a reader that has taken nothing for this long is given up.
const READER_TIMEOUT: Duration = Duration::from_secs(1);

static OUTPUT: Spool = Spool::new("standard output", |bytes| write_now(stdout().lock(), bytes));
static ERRORS: Spool = Spool::new("standard error", |bytes| write_now(stderr().lock(), bytes));

/// Writes what [`console`](crate::console) does, and never waits. It is the default for a live run.
///
/// Lines are queued for a thread. If nobody reads them, those past 16 MiB are left out, and standard error says how many.
pub struct LiveConsole;

impl LiveConsole {
    /// Queues a script's `print` for standard output, or one of Hark's own messages for standard error.
    pub fn show(record: &Record) {
        match record.console_text() {
            Some(ConsoleText::Printed(text)) => OUTPUT.push(&text),
            Some(ConsoleText::Message(text)) => errors().push(&text),
            None => {}
        }
    }

    /// Queues a line for standard error.
    pub fn say(line: &str) {
        errors().push(&format!("{line}\n"));
    }

    /// Waits until all that is queued has been written, or its reader has taken nothing for a second. Dropping a
    /// [`Live`](super::Live) does this.
    pub fn flush() {
        OUTPUT.flush();
        errors().flush();
    }
}

/// Where both outputs lead to one place, they share a queue, which keeps their lines in order.
fn errors() -> &'static Spool {
    static SHARED: OnceLock<bool> = OnceLock::new();
    if *SHARED.get_or_init(outputs_are_one) { &OUTPUT } else { &ERRORS }
}

fn outputs_are_one() -> bool {
    #[cfg(unix)]
    {
        use std::os::fd::{AsFd, BorrowedFd};
        use std::os::unix::fs::MetadataExt;
        let identity = |output: BorrowedFd| {
            let metadata = std::fs::File::from(output.try_clone_to_owned().ok()?).metadata().ok()?;
            Some((metadata.dev(), metadata.ino()))
        };
        if let (Some(output), Some(errors)) = (identity(stdout().as_fd()), identity(stderr().as_fd())) {
            return output == errors;
        }
    }
    stdout().is_terminal() && stderr().is_terminal()
}

/// A closed pipe is no error: its reader has had enough.
fn write_now(mut output: impl Write, bytes: &[u8]) {
    let _ = output.write_all(bytes).and_then(|()| output.flush());
}

fn count_lines<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> usize {
    bytes.into_iter().filter(|&&byte| byte == b'\n').count()
}

/// The text that waits for one output, and the thread that writes it.
struct Spool {
    name: &'static str,
    write: fn(&[u8]),
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

struct Backlog {
    bytes: VecDeque<u8>,
    /// When the write that is under way began.
    writing_since: Option<Instant>,
    lines_being_written: usize,
    /// Since the last time that this was said.
    lines_left_out: usize,
    has_writer: bool,
}

impl Spool {
    const fn new(name: &'static str, write: fn(&[u8])) -> Self {
        let bytes = VecDeque::new();
        let backlog =
            Backlog { bytes, writing_since: None, lines_being_written: 0, lines_left_out: 0, has_writer: false };
        Self { name, write, backlog: Mutex::new(backlog), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&'static self, text: &str) {
        let mut backlog = self.lock();
        if !backlog.has_writer {
            let writer = std::thread::Builder::new().name("hark-console".into());
            backlog.has_writer = writer.spawn(|| self.write_for_ever()).is_ok();
        }
        if backlog.lines_left_out > 0 || backlog.bytes.len() >= MAX_WAITING {
            backlog.lines_left_out += count_lines(text.as_bytes());
        } else {
            backlog.bytes.extend(text.as_bytes());
            self.changed.notify_all();
        }
    }

    fn write_for_ever(&self) {
        loop {
            let waiting = self.changed.wait_while(self.lock(), |backlog| backlog.bytes.is_empty());
            let mut backlog = waiting.unwrap_or_else(PoisonError::into_inner);
            let most = backlog.bytes.len().min(CHUNK);
            let length = backlog.bytes.range(..most).rposition(|&byte| byte == b'\n').map_or(most, |last| last + 1);
            let chunk = Vec::from_iter(backlog.bytes.drain(..length));
            backlog.writing_since = Some(Instant::now());
            backlog.lines_being_written = count_lines(&chunk);
            let has_room = backlog.bytes.len() < MAX_WAITING / 2;
            let left_out = if has_room { std::mem::take(&mut backlog.lines_left_out) } else { 0 };
            drop(backlog);

            self.say_left_out(left_out);
            (self.write)(&chunk);

            let mut backlog = self.lock();
            backlog.writing_since = None;
            backlog.lines_being_written = 0;
            self.changed.notify_all();
        }
    }

    fn flush(&self) {
        let mut backlog = self.lock();
        while backlog.has_writer && (!backlog.bytes.is_empty() || backlog.writing_since.is_some()) {
            let stalled_for = backlog.writing_since.map_or(Duration::ZERO, |since| since.elapsed());
            let Some(wait) = READER_TIMEOUT.checked_sub(stalled_for) else {
                let left_out = count_lines(&std::mem::take(&mut backlog.bytes))
                    + std::mem::take(&mut backlog.lines_being_written)
                    + std::mem::take(&mut backlog.lines_left_out);
                drop(backlog);
                return self.say_left_out(left_out);
            };
            backlog = self.changed.wait_timeout(backlog, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn say_left_out(&self, lines: usize) {
        if lines > 0 {
            LiveConsole::say(&format!("warning: {} was not read in time; lines left out: {lines}", self.name));
        }
    }
}
