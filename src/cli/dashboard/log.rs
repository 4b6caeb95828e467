//! What the run has said, and which sounds it did not hear.

use super::pane;
use hark::{Builder, Error, Event, LiveConsole, Place, Reason, Record, printable};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::{Line, Text};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_LINES: usize = 2000;
const MAX_MISSES: usize = 200;
/// How many recent plays are remembered with their lines.
const MAX_PLAYS: usize = 4096;

/// Plays of one sound from one line that were never heard.
#[derive(Clone)]
pub struct Miss {
    pub sound: String,
    pub reason: Reason,
    pub place: String,
    pub count: u64,
}

struct LoggedPlay {
    voice: u64,
    place: Option<Place>,
    unheard: Option<Reason>,
}

#[derive(Default)]
struct Lines {
    lines: VecDeque<(Color, String)>,
    /// The latest first.
    misses: VecDeque<Miss>,
    /// Their voices' numbers follow on from each other.
    plays: VecDeque<LoggedPlay>,
    refused_edit: bool,
    /// The dashboard has gone, so messages go to the terminal again.
    plain: bool,
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Lines>>);

impl Log {
    fn lock(&self) -> MutexGuard<'_, Lines> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn attach(&self, builder: Builder) -> Builder {
        let (messages, trace) = (self.clone(), self.clone());
        builder
            .messages(move |record| messages.take_message(record))
            .trace(move |record| trace.lock().take_voice(&record.event))
    }

    pub fn add(&self, colour: Color, text: &str) {
        let lines = &mut self.lock().lines;
        lines.extend(text.lines().map(|line| (colour, printable(&line.replace('\t', "  ")))));
        lines.drain(..lines.len().saturating_sub(MAX_LINES));
    }

    pub fn warn(&self, text: &str) {
        self.add(Color::Yellow, text);
    }

    pub fn error(&self, error: &Error) {
        self.add(Color::Red, &format!("error: {}", error.message));
    }

    fn take_message(&self, record: &Record) {
        match (&record.event, record.problem()) {
            _ if self.lock().plain => LiveConsole::show(record),
            (Event::Warning(_), Some(problem)) => self.warn(&problem),
            (event, Some(problem)) => {
                self.lock().refused_edit |=
                    matches!(event, Event::ScriptError(error) if error.kind == hark::ErrorKind::EditRefused);
                self.add(Color::Red, &problem);
            }
            (Event::Reload { file }, _) => {
                self.lock().refused_edit = false;
                self.add(Color::Green, &format!("reloaded {file}"));
            }
            (Event::Remove { file }, _) => self.add(Color::Green, &format!("removed {file}")),
            (Event::Print { text } | Event::CacheInfo { text }, _) => self.add(Color::Reset, text),
            _ => {}
        }
    }

    pub fn has_refused_edit(&self) -> bool {
        self.lock().refused_edit
    }

    pub fn misses(&self) -> Vec<Miss> {
        self.lock().misses.iter().cloned().collect()
    }

    /// Leaves the run's problems on the terminal, once the dashboard has gone.
    pub fn hand_over(&self) {
        let mut log = self.lock();
        log.plain = true;
        for (_, line) in log.lines.iter().filter(|line| [Color::Red, Color::Yellow].contains(&line.0)) {
            LiveConsole::say(line);
        }
    }

    /// `scroll` counts rows from the end.
    pub fn draw(&self, frame: &mut Frame, area: Rect, scroll: &mut usize) {
        let (area, mut rows) = (pane(frame, area, "Log "), Vec::new());
        let wanted = *scroll + usize::from(area.height);
        for (colour, line) in self.lock().lines.iter().rev().take(wanted) {
            let line = String::from_iter(line.chars().take(2000));
            let wrapped = textwrap::wrap(&line, usize::from(area.width.max(1)));
            rows.extend(wrapped.into_iter().rev().map(|row| Line::styled(row.into_owned(), *colour)));
        }
        *scroll = rows.len().saturating_sub(area.height.into()).min(*scroll);
        let shown: Vec<_> = rows.into_iter().skip(*scroll).take(area.height.into()).rev().collect();
        frame.render_widget(Text::from(shown), area);
    }
}

impl Lines {
    fn take_voice(&mut self, event: &Event) {
        let first = self.plays.front().map_or(0, |play| play.voice);
        let index = |voice: &u64| voice.wrapping_sub(first) as usize;
        match event {
            Event::Play { voice, place, .. } => {
                self.plays.push_back(LoggedPlay { voice: *voice, place: place.clone(), unheard: None });
                self.plays.drain(..self.plays.len().saturating_sub(MAX_PLAYS));
            }
            Event::VoiceVirtual { voice, reason, .. } => {
                if let Some(play) = self.plays.get_mut(index(voice)) {
                    play.unheard = Some(*reason);
                }
            }
            Event::VoiceEnd { voice, sound, reason, heard: false, .. } => {
                let play = self.plays.get(index(voice));
                let place = play.and_then(|play| play.place.as_ref()).map(ToString::to_string).unwrap_or_default();
                let reason = play.and_then(|play| play.unheard).unwrap_or(*reason);
                let known = self
                    .misses
                    .iter()
                    .position(|miss| (&*miss.sound, miss.reason, &miss.place) == (sound, reason, &place));
                match known {
                    Some(known) => self.misses[known].count += 1,
                    None => self.misses.push_front(Miss { sound: sound.to_string(), reason, place, count: 1 }),
                }
                self.misses.truncate(MAX_MISSES);
            }
            _ => {}
        }
    }
}
