//! The dashboard that `hark play` shows on a terminal.

mod cache;
mod console;
mod log;
mod map;
mod terminal;
mod voices;

pub use log::Log;
pub use terminal::{DashboardThread, restore_terminal};

use console::Console;
use hark::{Live, Runtime, byte_size, printable};
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders};
use ratatui::{DefaultTerminal, Frame};
use std::sync::mpsc::Receiver;
use std::time::Duration;

const REFRESH: Duration = Duration::from_millis(80);
/// From this size on, every view is shown at once.
const ROOMY: (u16, u16) = (150, 42);

#[derive(Clone, Copy, PartialEq)]
enum View {
    Voices,
    Cache,
    Map,
    Log,
}

const VIEWS: [(View, &str); 4] =
    [(View::Voices, "voices"), (View::Cache, "cache"), (View::Map, "map"), (View::Log, "log")];

struct Dashboard<'a> {
    live: &'a Live,
    log: Log,
    view: View,
    /// Lines that the view is scrolled by.
    scroll: usize,
    cache: cache::CacheView,
    map: map::MapView,
    console: Console,
    /// The longest that the scripts took of late, in milliseconds.
    script_time: f64,
    leaving: bool,
}

/// A pane with a title, and the room inside it.
fn pane(frame: &mut Frame, area: Rect, title: impl Into<Line<'static>>) -> Rect {
    let block =
        Block::new().borders(Borders::TOP).border_style(Color::DarkGray).title(title.into().fg(Color::Gray).bold());
    frame.render_widget(&block, area);
    block.inner(area)
}

/// The end of a name, if it is wider than `width`.
fn tail(name: &str, width: usize) -> String {
    let name = printable(name);
    match name.chars().count().checked_sub(width + 1) {
        Some(over) => ['…'].into_iter().chain(name.chars().skip(over + 2)).collect(),
        None => name,
    }
}

impl<'a> Dashboard<'a> {
    fn new(live: &'a Live, log: Log) -> Self {
        let settings = live.lock().engine().settings().clone();
        let (cache, map, console) =
            (cache::CacheView::new(&settings), map::MapView::new(&settings), Console::default());
        Self { live, log, view: View::Voices, scroll: 0, cache, map, console, script_time: 0.0, leaving: false }
    }

    /// Returns when the user leaves, or `is_over`.
    fn run(
        &mut self,
        terminal: &mut DefaultTerminal,
        keys: &Receiver<KeyEvent>,
        is_over: impl Fn() -> bool,
    ) -> std::io::Result<()> {
        while !self.leaving && !is_over() {
            terminal.draw(|frame| self.draw(frame))?;
            for key in keys.recv_timeout(REFRESH).into_iter().chain(keys.try_iter()) {
                self.press(key).unwrap_or_else(|error| self.log.error(&error));
            }
        }
        Ok(())
    }

    fn press(&mut self, key: KeyEvent) -> hark::Result<()> {
        let runtime = &mut *self.live.lock();
        match key.code {
            _ if self.console.is_open() => return self.console.press(key, runtime, &self.log),
            KeyCode::Char('q') => self.leaving = true,
            KeyCode::Char(':') | KeyCode::Enter => self.console.open(),
            KeyCode::Char(digit @ '1'..='4') => (self.view, self.scroll) = (VIEWS[digit as usize - '1' as usize].0, 0),
            KeyCode::Tab => (self.view, self.scroll) = (VIEWS[(self.view as usize + 1) % VIEWS.len()].0, 0),
            // The log is read from its end.
            KeyCode::PageDown | KeyCode::PageUp if (key.code == KeyCode::PageDown) != (self.view == View::Log) => {
                self.scroll += 10
            }
            KeyCode::PageDown | KeyCode::PageUp => self.scroll = self.scroll.saturating_sub(10),
            KeyCode::Char(letter @ ('v' | '0' | 'a'..='g')) => return self.cache.press(letter, runtime),
            code => return self.map.press(code, runtime),
        }
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame) {
        let roomy = frame.area().width >= ROOMY.0 && frame.area().height >= ROOMY.1 && self.view != View::Log;
        let log_lines = if self.view == View::Log { 0 } else { (frame.area().height / 5).max(5) };
        let rows = [Constraint::Length(2), Constraint::Fill(1), Constraint::Length(log_lines), Constraint::Length(1)];
        let [top, middle, log, bottom] = Layout::vertical(rows).areas(frame.area());
        let header = self.header(&mut self.live.lock());
        frame.render_widget(ratatui::text::Text::from(Vec::from(header)), top);
        let [upper, lower] = Layout::vertical([Constraint::Fill(1); 2]).areas(middle);
        let [left, right] = Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).spacing(2).areas(upper);
        let panes = if roomy {
            vec![(View::Voices, left), (View::Map, right), (View::Cache, lower)]
        } else {
            vec![(self.view, middle)]
        };
        for (view, area) in panes {
            let scroll = if view == self.view { &mut self.scroll } else { &mut 0 };
            match view {
                View::Voices => voices::draw(frame, area, self.live, &self.log, scroll),
                View::Cache => self.cache.draw(frame, area, self.live, scroll),
                View::Map => self.map.draw(frame, area, self.live),
                View::Log => self.log.draw(frame, area, scroll),
            }
        }
        self.log.draw(frame, log, &mut 0);
        let keys = match self.view {
            View::Cache => "v 11/12/13  a-g filters  0 all  PgUp/PgDn",
            View::Map => "arrows move  , . turn  + - zoom",
            _ => "arrows move  PgUp/PgDn scroll",
        };
        self.console.draw(frame, bottom, &format!("Tab view  {keys}  : console  q quit"));
    }

    fn header(&mut self, runtime: &mut Runtime) -> [Line<'static>; 2] {
        self.script_time = (runtime.script_time().as_secs_f64() * 1e3).max(self.script_time * 0.8);
        let (level, engine) = (runtime.level().unwrap_or("no level".into()), runtime.engine());
        let (counts, stats) = (engine.counts(), engine.cache_stats());
        let tabs = VIEWS.iter().zip(1..).map(|((view, name), number)| {
            let tab = Span::from(format!(" {number} {name} "));
            if *view == self.view { tab.reversed() } else { tab.dark_gray() }
        });
        let mut first =
            Line::from_iter(tabs.chain([Span::from(format!("  {}  {:.1} s", tail(&level, 20), engine.now()))]));
        first.extend(self.log.has_refused_edit().then(|| Span::from("  an edit is not in use").red().bold()));
        let (used, budget) = (byte_size(stats.used), byte_size(stats.budget));
        [
            first,
            format!(
                " {} heard of {} voices   cache {used} of {budget}   scripts {:.2} ms",
                counts.heard, counts.voices, self.script_time
            )
            .into(),
        ]
    }
}
