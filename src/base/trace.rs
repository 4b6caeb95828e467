//! The record of a run: what played, what did not and why, and what went wrong.

use super::{CacheState, Error, Frame, Group, Place, Reason, SettingValue, printable, to_seconds};
use foldhash::HashSet;
use serde::Serialize;
use std::io::Write;

/// After this many different problems, further ones go only to the trace.
const MAX_SHOWN: usize = 1000;

/// Something that happened. `voice` counts the plays of a run from 1, and `frame` is exact.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event<'a> {
    Play {
        voice: u64,
        sound: &'a str,
        /// The patch, or the replaced sound, that was asked for.
        #[serde(skip_serializing_if = "Option::is_none")]
        asked: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        position: Option<[f64; 3]>,
        #[serde(flatten)]
        place: Option<Place>,
    },
    VoiceStart {
        voice: u64,
        sound: &'a str,
        frame: Frame,
    },
    VoiceVirtual {
        voice: u64,
        sound: &'a str,
        reason: Reason,
    },
    VoiceEnd {
        voice: u64,
        sound: &'a str,
        reason: Reason,
        frame: Frame,
        heard: bool,
    },
    Shake {
        voice: u64,
        frame: Frame,
    },
    Rumble {
        voice: u64,
        frame: Frame,
    },
    Underrun {
        voice: u64,
        sound: &'a str,
    },
    Cache {
        file: &'a str,
        state: CacheState,
        group: Group,
        bytes: u64,
    },
    HintLoad {
        hint: &'a str,
        refs: u32,
        #[serde(flatten)]
        place: Option<Place>,
    },
    HintUnload {
        hint: &'a str,
        refs: u32,
    },
    LevelStart {
        level: &'a str,
    },
    LevelEnd {
        level: &'a str,
    },
    Music {
        song: Option<&'a str>,
        transition: &'a str,
    },
    Zone {
        zone: Option<&'a str>,
    },
    Setting {
        name: &'a str,
        value: SettingValue,
    },
    Emit {
        name: &'a str,
    },
    Trigger {
        volume: Option<&'a str>,
        actor: Option<&'a str>,
        crossing: &'a str,
    },
    Reload {
        file: &'a str,
    },
    LateTick {
        due: Frame,
        frame: Frame,
    },
    Print {
        text: &'a str,
    },
    CacheInfo {
        text: &'a str,
    },
    ScriptError(&'a Error),
    Error(&'a Error),
    Warning(&'a Error),
}

/// An event and the time of its tick, in seconds. As JSON it is one line of a trace.
#[derive(Debug, Serialize)]
pub struct Record<'a> {
    pub time: f64,
    #[serde(flatten)]
    pub event: Event<'a>,
}

pub type Observer = Box<dyn FnMut(&Record) + Send>;

impl Record<'_> {
    /// A problem as the lines that a person reads, safe for a terminal.
    pub fn problem(&self) -> Option<String> {
        let (kind, error) = match self.event {
            Event::Warning(error) => ("warning", error),
            Event::Error(error) | Event::ScriptError(error) => ("error", error),
            _ => return None,
        };
        Some(format!("{kind}: {}", error.lines().iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")))
    }
}

/// Sends a script's `print` to standard output, and Hark's own messages to standard error.
pub fn console(record: &Record) {
    // A closed pipe must not stop the audio.
    let _ = match record.event {
        Event::Print { text } => writeln!(std::io::stdout(), "{text}"),
        Event::CacheInfo { text } => write!(std::io::stderr(), "{text}"),
        Event::Reload { file } => writeln!(std::io::stderr(), "reloaded {}", printable(file)),
        _ => record.problem().map_or(Ok(()), |problem| writeln!(std::io::stderr(), "{problem}")),
    };
}

pub struct Trace {
    /// The frame at which the current tick starts.
    pub now: Frame,
    /// Gets what a person should read, and each problem only once.
    pub messages: Observer,
    /// Gets everything.
    pub recorder: Option<Observer>,
    /// Finds the line of script that is running, if any is.
    pub locate: Box<dyn Fn() -> Option<Place> + Send>,
    shown: HashSet<Error>,
    errors: u64,
}

impl Default for Trace {
    fn default() -> Self {
        let (messages, locate) = (Box::new(console), Box::new(|| None));
        Self { now: 0, messages, recorder: None, locate, shown: HashSet::default(), errors: 0 }
    }
}

impl Trace {
    pub fn add_recorder(&mut self, mut observer: Observer) {
        let mut earlier = self.recorder.take();
        self.recorder = Some(Box::new(move |record| {
            earlier.iter_mut().for_each(|earlier| earlier(record));
            observer(record);
        }));
    }

    #[inline]
    pub fn record<'a>(&mut self, event: impl FnOnce() -> Event<'a>) {
        if let Some(recorder) = &mut self.recorder {
            recorder(&Record { time: to_seconds(self.now), event: event() });
        }
    }

    pub fn say(&mut self, event: Event) {
        let record = Record { time: to_seconds(self.now), event };
        (self.messages)(&record);
        self.record(|| record.event);
    }

    pub fn warn(&mut self, error: &Error) {
        self.problem(error, Event::Warning(error));
    }

    /// Warns about the line of script that is running.
    pub fn warn_here(&mut self, message: String) {
        self.warn(&Error::new(message).at((self.locate)()));
    }

    pub fn error(&mut self, error: &Error) {
        self.errors += 1;
        self.problem(error, Event::Error(error));
    }

    pub fn script_error(&mut self, error: &Error) {
        self.errors += 1;
        self.problem(error, Event::ScriptError(error));
    }

    /// After an edit, a problem that is still there is shown again.
    pub fn forget_shown(&mut self) {
        self.shown.clear();
    }

    pub fn errors(&self) -> u64 {
        self.errors
    }

    fn problem(&mut self, error: &Error, event: Event) {
        if self.shown.len() < MAX_SHOWN && self.shown.insert(error.clone()) {
            self.say(event);
        } else {
            self.record(|| event);
        }
    }
}
