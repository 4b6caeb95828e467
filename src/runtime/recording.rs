//! A live run's inputs: all that a replay needs besides the project. These names are a stored format.

use super::Runtime;
use crate::base::{Error, Frame, Result, Settings, StoredFormat, ensure};
use crate::loader::Delays;
use crate::mixer::{Pace, Timing};
use crate::vfs::{Edit, File};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};

/// The version of the recording format that is written.
pub const RECORDING_VERSION: u32 = 1;
const FORMAT: StoredFormat = StoredFormat { kind: "recording", version: RECORDING_VERSION };

/// How a run was started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub settings: Vec<(String, String)>,
    pub main: Option<PathBuf>,
    pub level: Option<String>,
    pub player: Option<String>,
    pub seed: u64,
}

/// A script's name in messages, and its text. None if there is no such file.
type Version = Option<(String, String)>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Script(String, Version),
    Content(String),
    Console(String),
    Quit,
}

/// What [`Builder::record`](super::Builder::record) gathers.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recording {
    pub(super) setup: Setup,
    /// The scripts that were edited, as they were at the start.
    originals: BTreeMap<String, Version>,
    /// Each comes before the tick that starts at its frame.
    inputs: VecDeque<(Frame, Input)>,
    /// The saves that were loaded.
    saves: BTreeMap<String, String>,
    pub(super) delays: Delays,
    timing: Timing,
    frames: Frame,
}

fn version(file: Option<&File>) -> Version {
    file.map(|file| (file.name().into(), file.text().unwrap_or_default()))
}

fn edit(path: &str, version: &Version) -> Result<Edit> {
    let file = version.as_ref().map(|(name, text)| File::memory(name, text.as_bytes().into()));
    Ok(Edit { file, ..Edit::new(path, None)? })
}

impl Recording {
    /// Reads a file that holds [`Recording::to_bytes`].
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_bytes(&File::at(path).bytes(StoredFormat::MAX_BYTES as u64)?)
            .map_err(|error| error.in_file(path.display()))
    }

    /// Reads and checks what [`Recording::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let recording: Self = FORMAT.read(bytes, |_, json| serde_json::from_str(json))?;
        let in_order = recording
            .timing
            .late
            .iter()
            .all(|(due, applied)| due < applied && *applied <= recording.frames.saturating_add(1 << 32));
        ensure!(in_order, "the recording is damaged: its times are out of range");
        recording.setup.settings.iter().try_for_each(|(name, value)| Settings::default().set(name, value))?;
        Ok(recording)
    }

    /// The recording as a file holds it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        FORMAT.write(self)
    }

    /// How long the run was.
    pub fn frames(&self) -> Frame {
        self.frames
    }

    pub(super) fn has_main(&self) -> bool {
        self.originals.contains_key("scripts/main.lua")
    }

    pub(super) fn originals(&self) -> Result<Vec<Edit>> {
        self.originals.iter().map(|(path, version)| edit(path, version)).collect()
    }
}

/// What a runtime does about recordings.
pub enum Tape {
    None,
    Recording(Box<Recording>),
    Replaying(VecDeque<(Frame, Input)>),
}

impl Runtime {
    pub(super) fn start_recording(&mut self, setup: Setup) {
        let mut host = self.host.state();
        (host.engine.playback.context.link.pace, host.saves.loaded) =
            (Pace::Recording(Timing::default()), Some(BTreeMap::new()));
        self.tape = Tape::Recording(Box::new(Recording { setup, ..Recording::default() }));
    }

    pub(super) fn start_replay(&mut self, Recording { inputs, saves, timing, .. }: Recording) {
        let mut host = self.host.state();
        host.saves.in_memory = saves.into_iter().map(|(name, text)| (name, text.into_bytes())).collect();
        (host.engine.playback.context.link.pace, self.tape) = (Pace::Replaying(timing), Tape::Replaying(inputs));
    }

    /// The run so far, if it is being recorded.
    pub fn recording(&mut self) -> Option<Recording> {
        let (Tape::Recording(recording), host) = (&self.tape, self.host.state()) else { return None };
        let Pace::Recording(timing) = &host.engine.playback.context.link.pace else { return None };
        let saves = host
            .saves
            .loaded
            .iter()
            .flatten()
            .map(|(name, bytes)| (name.clone(), encoding_rs::UTF_8.decode(bytes).0.into()));
        let quit_at = recording.inputs.iter().find(|input| matches!(input.1, Input::Quit)).map(|input| input.0);
        Some(Recording {
            saves: saves.collect(),
            delays: host.engine.cache().loader().delays(),
            timing: timing.clone(),
            frames: quit_at.unwrap_or(host.engine.frame()),
            ..(**recording).clone()
        })
    }

    pub(super) fn note(&mut self, input: Input) {
        let now = self.next_tick();
        if let Tape::Recording(recording) = &mut self.tape {
            recording.inputs.push_back((now, input));
        }
    }

    pub(super) fn note_edit(&mut self, edit: &Edit) {
        let (Tape::Recording(recording), path) = (&mut self.tape, edit.path.to_string()) else { return };
        if edit.inside("scripts/").is_none() {
            return self.note(Input::Content(path));
        }
        recording.originals.entry(path.clone()).or_insert_with(|| version(self.host.state().project().get(&path)));
        self.note(Input::Script(path, version(edit.file.as_ref())));
    }

    /// Gives the coming tick the inputs that it had.
    pub(super) fn replay_inputs(&mut self) {
        let now = self.next_tick();
        while let Tape::Replaying(inputs) = &mut self.tape
            && let Some((_, input)) = inputs.pop_front_if(|input| input.0 <= now)
        {
            let result = match input {
                Input::Script(path, version) => {
                    edit(&path, &version).map(|edit| self.host.state().reloads.edit([edit]))
                }
                Input::Content(path) => {
                    Err(Error::new("it changed during the recording, and the replay has only today's").in_file(path))
                }
                Input::Console(line) => self.host.console(&line),
                Input::Quit if self.host.state().endless => Ok(()),
                Input::Quit => return self.quit(),
            };
            result.unwrap_or_else(|problem| self.engine().trace().warn(&problem));
        }
    }
}
