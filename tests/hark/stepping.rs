//! A run that a test steps through, and edits as it goes.

use crate::measure::Sound;
use crate::project::*;
use hark::Offline;

pub struct Run {
    pub offline: Offline,
    log: Log,
    /// Keeps its folder.
    _project: Project,
    /// How many printed lines and errors the test has taken.
    taken: (usize, usize),
    pub sound: Sound,
}

impl Project {
    /// Runs the first tick.
    pub fn start(&self, script: &str) -> Run {
        let (mut offline, log) = self.open(script);
        let sound = Sound::render(&mut offline, 0.005);
        Run { offline, log, _project: self.clone(), taken: (0, 0), sound }
    }
}

impl Run {
    pub fn wait(&mut self, seconds: f64) -> &mut Self {
        self.sound.samples.extend(Sound::render(&mut self.offline, seconds).samples);
        self
    }

    /// Edits a file in memory, and runs the tick that reloads it.
    pub fn edit(&mut self, path: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.offline.edit(path, Some(bytes.as_ref())).unwrap();
        self.wait(0.01)
    }

    pub fn main(&mut self, script: &str) -> &mut Self {
        self.edit("scripts/main.lua", script)
    }

    pub fn delete(&mut self, path: &str) -> &mut Self {
        self.offline.edit(path, None).unwrap();
        self.wait(0.01)
    }

    pub fn emit(&mut self, event: &str) -> &mut Self {
        self.offline.emit(event, &[]).unwrap();
        self
    }

    /// Saves, and loads in the next tick.
    pub fn save_and_load(&mut self) -> &mut Self {
        let save = self.offline.save().unwrap().0;
        self.offline.load(&save).unwrap();
        self.wait(0.01)
    }

    pub fn counts(&mut self) -> hark::Counts {
        self.offline.engine().counts()
    }

    pub fn refs(&mut self, hint: &str) -> u32 {
        self.offline.engine().hint_refs(hint)
    }

    /// The gain that `dc.wav` has now.
    pub fn gain(&self) -> f64 {
        self.sound.gain((self.sound.samples.len() / self.sound.channels - 1) as f64 / 48_000.0)
    }

    /// The errors since the last call.
    pub fn errors(&mut self) -> String {
        let errors = self.log.lines().errors;
        errors[std::mem::replace(&mut self.taken.1, errors.len())..].join("\n")
    }

    /// What was printed since the last call. There must have been no errors.
    #[track_caller]
    pub fn printed(&mut self) -> String {
        assert_eq!(self.errors(), "");
        let printed = self.log.lines().printed;
        printed[std::mem::replace(&mut self.taken.0, printed.len())..].join(", ").replace('\t', " ")
    }

    pub fn lines(&self) -> Lines {
        self.log.lines()
    }
}

/// With the hints `a` and `b`, and `named` as well, each with a bank of its own.
pub fn hinted(named: &[&str]) -> Project {
    let names = || ["a", "b"].iter().chain(named);
    let hints: String = names().map(|name| format!("<{name}><File name='{name}.fsb'/></{name}>")).collect();
    let project = names().fold(Project::new(), |project, name| project.bank(&format!("{name}.fsb"), 96));
    project.preloads(&format!("<GameHints>{hints}</GameHints>"))
}
