//! The record of a run: what played, what did not and why, and what went wrong.

use super::{CacheState, Error, ErrorKind, Frame, Group, Place, Reason, Section, SettingValue, printable, to_seconds};
use foldhash::HashSet;
use serde::Serialize;
use std::io::Write;

/// After this many different problems, further warnings go only to the trace. Errors have as many again.
const MAX_SHOWN: usize = 1000;

/// Something that happened. `voice` counts the plays of a run from 1, and `frame` is exact.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event<'a> {
    /// A sound was asked for.
    Play {
        /// The voice's number.
        voice: u64,
        /// Its file or sample.
        sound: &'a str,
        /// The patch, or the replaced sound, that was asked for.
        #[serde(skip_serializing_if = "Option::is_none")]
        asked: Option<&'a str>,
        /// Where it is, if it is 3D.
        #[serde(skip_serializing_if = "Option::is_none")]
        position: Option<[f64; 3]>,
        /// The line of script that asked.
        #[serde(flatten)]
        place: Option<Place>,
    },
    /// A voice is being mixed, for the first time or again.
    VoiceStart {
        /// The voice's number.
        voice: u64,
        /// Its file or sample.
        sound: &'a str,
        /// When it takes effect.
        frame: Frame,
    },
    /// A voice keeps time but is not heard.
    VoiceVirtual {
        /// The voice's number.
        voice: u64,
        /// Its file or sample.
        sound: &'a str,
        /// Why.
        reason: Reason,
    },
    /// A voice is over. This comes once for each.
    VoiceEnd {
        /// The voice's number.
        voice: u64,
        /// Its file or sample.
        sound: &'a str,
        /// Why.
        reason: Reason,
        /// When it takes effect.
        frame: Frame,
        /// Whether it was ever mixed.
        heard: bool,
    },
    /// A patch's part with `shake` started within earshot.
    Shake {
        /// The voice's number.
        voice: u64,
        /// When it takes effect.
        frame: Frame,
    },
    /// A patch's part with `rumble` started within earshot.
    Rumble {
        /// The voice's number.
        voice: u64,
        /// When it takes effect.
        frame: Frame,
    },
    /// A voice's stream fell behind.
    Underrun {
        /// The voice's number.
        voice: u64,
        /// Its file or sample.
        sound: &'a str,
    },
    /// A file's state in the cache changed.
    Cache {
        /// The file's path.
        file: &'a str,
        /// Where it now stands.
        state: CacheState,
        /// Why it is in the cache.
        group: Group,
        /// Its size in memory.
        bytes: u64,
    },
    /// A reference to a hint was taken.
    HintLoad {
        /// The hint's name.
        hint: &'a str,
        /// How many it now has.
        refs: u32,
        /// The line of script that asked.
        #[serde(flatten)]
        place: Option<Place>,
    },
    /// A reference to a hint was given up.
    HintUnload {
        /// The hint's name.
        hint: &'a str,
        /// How many it now has.
        refs: u32,
    },
    /// A level was loaded.
    LevelStart {
        /// The level's name.
        level: &'a str,
    },
    /// A level was unloaded.
    LevelEnd {
        /// The level's name.
        level: &'a str,
    },
    /// The music changed.
    Music {
        /// None is silence.
        song: Option<&'a str>,
        /// The section that was asked for, which is 0 for a whole song.
        section: Option<&'a Section>,
        /// How it comes in.
        transition: &'a str,
    },
    /// The listener crossed a zone's border.
    Zone {
        /// None outside every zone, and empty for one with no name.
        zone: Option<&'a str>,
    },
    /// A setting changed.
    Setting {
        /// Its name.
        name: &'a str,
        /// Its new value.
        value: SettingValue,
    },
    /// An event was emitted.
    Emit {
        /// Its name.
        name: &'a str,
    },
    /// An actor crossed a trigger's border.
    Trigger {
        /// The trigger's name, if it has one.
        volume: Option<&'a str>,
        /// The actor's name, if it has one.
        actor: Option<&'a str>,
        /// `enter` or `leave`.
        crossing: &'a str,
    },
    /// An edit was taken in.
    Reload {
        /// The file's path.
        file: &'a str,
    },
    /// A script, a content file or a mod was taken away.
    Remove {
        /// Its path. A mod's is its folder.
        file: &'a str,
    },
    /// Live only: a tick reached the mixer late.
    LateTick {
        /// When its commands were meant to take effect.
        due: Frame,
        /// When it takes effect.
        frame: Frame,
    },
    /// A script printed a line.
    Print {
        /// What to show.
        text: &'a str,
    },
    /// The cache report, as `s_SoundInfo` asks.
    CacheInfo {
        /// What to show.
        text: &'a str,
    },
    /// A script failed.
    ScriptError(&'a Error),
    /// A sound is missing, or a file is bad.
    Error(&'a Error),
    /// Something is amiss that does not fail the run.
    Warning(&'a Error),
}

/// An event and the time of its tick, in seconds. As JSON it is one line of a trace.
#[derive(Debug, Serialize)]
pub struct Record<'a> {
    /// Seconds since the start.
    pub time: f64,
    /// What happened.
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

    /// The record as console text, in whole lines, if it is one that a person should see.
    pub(crate) fn console_text(&self) -> Option<ConsoleText> {
        let message = |line: String| Some(ConsoleText::Message(line + "\n"));
        match self.event {
            Event::Print { text } => Some(ConsoleText::Printed(format!("{text}\n"))),
            Event::CacheInfo { text } => Some(ConsoleText::Message(text.to_string())),
            Event::Reload { file } => message(format!("reloaded {}", printable(file))),
            Event::Remove { file } => message(format!("removed {}", printable(file))),
            _ => self.problem().and_then(message),
        }
    }
}

pub(crate) enum ConsoleText {
    /// A script's `print`, for standard output.
    Printed(String),
    /// One of Hark's own messages, for standard error.
    Message(String),
}

/// Sends a script's `print` to standard output, and Hark's own messages to standard error.
pub fn console(record: &Record) {
    // A closed pipe must not stop the audio.
    let _ = match record.console_text() {
        Some(ConsoleText::Printed(text)) => std::io::stdout().write_all(text.as_bytes()),
        Some(ConsoleText::Message(text)) => std::io::stderr().write_all(text.as_bytes()),
        None => Ok(()),
    };
}

pub struct Trace {
    /// The time that records are stamped with, in seconds.
    time: f64,
    /// Receives the records that a person should read, with each problem only once.
    pub messages: Observer,
    /// Receives every record.
    pub recorder: Option<Observer>,
    /// Finds the line of script that is running, if any is.
    pub locate: Box<dyn Fn() -> Option<Place> + Send>,
    /// The `file:line` that a library is acting for, while no script of a user's is running.
    pub blamed: Option<String>,
    shown: HashSet<Error>,
    errors: u64,
}

impl Default for Trace {
    fn default() -> Self {
        let (messages, locate) = (Box::new(console), Box::new(|| None));
        Self { time: 0.0, messages, recorder: None, locate, blamed: None, shown: HashSet::default(), errors: 0 }
    }
}

impl Trace {
    pub fn set_time(&mut self, now: Frame) {
        self.time = to_seconds(now);
    }

    pub fn add_recorder(&mut self, mut observer: Observer) {
        let mut earlier = self.recorder.take();
        self.recorder = Some(Box::new(move |record| {
            if let Some(earlier) = &mut earlier {
                earlier(record);
            }
            observer(record);
        }));
    }

    #[inline]
    pub fn record<'a>(&mut self, event: impl FnOnce() -> Event<'a>) {
        if let Some(recorder) = &mut self.recorder {
            recorder(&Record { time: self.time, event: event() });
        }
    }

    pub fn say(&mut self, event: Event) {
        let record = Record { time: self.time, event };
        (self.messages)(&record);
        self.record(|| record.event);
    }

    pub fn warn(&mut self, error: &Error) {
        self.problem(error, Event::Warning(error));
    }

    /// The line of script that a problem is to name.
    pub fn culprit(&self) -> Option<Place> {
        (self.locate)().or_else(|| {
            let (file, line) = self.blamed.as_ref()?.rsplit_once(':')?;
            Some(Place::new(file, line.parse().ok()))
        })
    }

    /// Warns about the line of script that is running.
    pub fn warn_here(&mut self, message: String) {
        self.warn(&Error::new(message).at(self.culprit()));
    }

    pub fn error(&mut self, error: &Error) {
        self.errors += 1;
        self.problem(error, Event::Error(error));
    }

    /// Reports an error in the line of script that is running.
    pub fn error_here(&mut self, error: Error) {
        self.error(&error.at(self.culprit()));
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
        // No flood of warnings hides an error, and no flood of errors hides that a script was stopped.
        let most = match event {
            Event::Warning(_) => MAX_SHOWN,
            _ if error.kind == ErrorKind::OverBudget => 3 * MAX_SHOWN,
            _ => 2 * MAX_SHOWN,
        };
        if self.shown.len() < most && self.shown.insert(error.clone()) {
            self.say(event);
        } else {
            self.record(|| event);
        }
    }
}
