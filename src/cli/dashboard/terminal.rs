//! The dashboard's hold on the terminal. A terminal may stop taking text at any time, so only the dashboard's own
//! thread writes to it, and nothing waits long for that thread.

use super::{Dashboard, Log, REFRESH};
use crate::cli::interrupts::interrupt;
use hark::Live;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::crossterm::{cursor, execute, terminal};
use std::io;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long the end of a run waits for the terminal.
const CLOSING: Duration = Duration::from_secs(1);

/// The console compiles Lua on this thread, so it has as much as a main thread.
const STACK: usize = 8 << 20;

static SHOWING: AtomicBool = AtomicBool::new(false);

pub fn restore_terminal() {
    if SHOWING.swap(false, Relaxed) {
        let _ = ratatui::try_restore();
        let _ = execute!(io::stdout(), cursor::Show);
    }
}

pub struct DashboardThread {
    thread: JoinHandle<io::Result<()>>,
    closing: Arc<AtomicBool>,
    log: Log,
}

impl DashboardThread {
    pub fn start(live: Arc<Live>, log: Log) -> io::Result<Self> {
        // Both come before the first write, so that Ctrl-C is heard on a terminal that is stopped already.
        terminal::enable_raw_mode()?;
        SHOWING.store(true, Relaxed);
        let keys = read_keys();
        let closing = Arc::new(AtomicBool::new(false));
        let (is_closing, shown_log) = (closing.clone(), log.clone());
        let thread = thread::Builder::new().name("hark-dashboard".into()).stack_size(STACK).spawn(move || {
            let result = ratatui::try_init().and_then(|terminal| {
                // Dropping a terminal that has been closed would panic.
                let mut terminal = ManuallyDrop::new(terminal);
                Dashboard::new(&live, shown_log).run(&mut terminal, &keys, || is_closing.load(Relaxed))
            });
            restore_terminal();
            result
        });
        Ok(Self { thread: thread.inspect_err(|_| restore_terminal())?, closing, log })
    }

    /// Whether the user has left, or the terminal has gone.
    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Gives the terminal back, with the run's problems on it.
    pub fn close(self) -> anyhow::Result<()> {
        self.closing.store(true, Relaxed);
        let began = Instant::now();
        while !self.has_ended() && began.elapsed() < CLOSING {
            thread::sleep(Duration::from_millis(5));
        }
        self.log.hand_over();
        if !self.has_ended() {
            // Unlike leaving the dashboard's screen, this writes nothing.
            return Ok(terminal::disable_raw_mode()?);
        }
        Ok(self.thread.join().map_err(|_| anyhow::anyhow!("the dashboard failed"))??)
    }
}

/// Reads on a thread of its own, because crossterm's read never returns once the terminal has been closed. In raw mode
/// Ctrl-C is a key, and it is acted on here, where neither a stuck tick nor a stuck write can hold it up.
fn read_keys() -> Receiver<KeyEvent> {
    let (sender, keys) = channel();
    thread::spawn(move || {
        while SHOWING.load(Relaxed) {
            match event::poll(REFRESH).and_then(|ready| ready.then(event::read).transpose()) {
                Ok(Some(Event::Key(key))) if key.kind != KeyEventKind::Release => match (key.modifiers, key.code) {
                    (KeyModifiers::CONTROL, KeyCode::Char('c')) => interrupt(),
                    _ => _ = sender.send(key),
                },
                Ok(_) => {}
                Err(_) => thread::sleep(REFRESH),
            }
        }
    });
    keys
}
