//! A project that is running, and the two ways to drive it. Imports `script` and what lies below it.

mod builder;
#[cfg(feature = "watch")]
mod folder_watch;
mod lead;
mod live;
mod live_console;
mod offline;
mod recording;
mod source;
#[cfg(feature = "watch")]
mod watch;

pub use builder::Builder;
pub(crate) use builder::Template;
#[cfg(feature = "watch")]
pub use folder_watch::{FolderChange, FolderWatch};
pub use live::Live;
pub use live_console::LiveConsole;
pub use offline::Offline;
pub use recording::{RECORDING_VERSION, Recording};

use crate::base::{Frame, Place, Result};
use crate::engine::Engine;
use crate::script::{Data, Host, HostState, ScriptCounts};
use crate::vfs::Edit;
use recording::{Input, Tape};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

/// A project's engine and scripts. [`Builder::live`] and [`Builder::offline`] each make one and drive it.
pub struct Runtime {
    pub(crate) host: Host,
    #[cfg(feature = "watch")]
    watch: Option<watch::Watch>,
    tape: Tape,
}

/// The engine, for as long as this is held. Hold it across many calls.
pub struct EngineGuard<'a>(mlua::AppDataRefMut<'a, HostState>);

impl Deref for EngineGuard<'_> {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.0.engine
    }
}

impl DerefMut for EngineGuard<'_> {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.0.engine
    }
}

impl Runtime {
    /// Starts to set up the project in the folder `project`.
    pub fn builder(project: impl Into<PathBuf>) -> Builder {
        Builder::new(project.into())
    }

    /// The calls that scripts have, acting for the game itself.
    pub fn engine(&mut self) -> EngineGuard<'_> {
        EngineGuard(self.host.state())
    }

    /// Runs the scripts' handlers of an event, at once.
    pub fn emit(&mut self, event: &str, values: &[Data]) -> Result<()> {
        self.host.emit(event, values)
    }

    /// Calls `handler` inside the tick, each time that the event is emitted. It must not lock a [`Live`] runtime.
    pub fn on(&mut self, event: &str, handler: impl FnMut(&[Data]) + Send + 'static) -> Result<()> {
        self.host.on(event, handler)
    }

    /// Ends the level that is loaded, and starts this one. `mode` picks the `<GameMode>` of the precache lists.
    pub fn load_level(&mut self, name: &str, mode: Option<&str>) -> Result<()> {
        self.host.load_level(name, mode.map(String::from))
    }

    /// Ends the level, and removes all that its script made.
    pub fn unload_level(&mut self) -> Result<()> {
        self.host.unload_level()
    }

    /// A save, and where the waiting handlers are that it leaves out.
    pub fn save(&mut self) -> Result<(Vec<u8>, Vec<Place>)> {
        self.host.save()
    }

    /// Goes back to a save in the next tick. A damaged save is an error, and changes nothing.
    pub fn load(&mut self, save: &[u8]) -> Result<()> {
        self.host.load(save)
    }

    /// Puts `bytes` at `path` in the project, in memory, or with none takes that file away. The next tick reloads
    /// whatever that reaches.
    pub fn edit(&mut self, path: &str, bytes: Option<&[u8]>) -> Result<()> {
        Edit::new(path, bytes.map(Into::into)).map(|edit| self.take_edits(vec![edit]))
    }

    fn take_edits(&mut self, edits: Vec<Edit>) {
        edits.iter().for_each(|edit| self.note_edit(edit));
        self.host.state().reloads.edit(edits);
    }

    /// Runs a line of Lua in the next tick, for the game itself. If it is an expression, its values are printed.
    pub fn console(&mut self, line: &str) -> Result<()> {
        self.host.console(line).map(|()| self.note(Input::Console(line.into())))
    }

    /// The level that is loaded.
    pub fn level(&self) -> Option<String> {
        self.host.level()
    }

    /// How long the scripts took in the last tick.
    pub fn script_time(&self) -> std::time::Duration {
        self.host.script_time()
    }

    /// The path of every file of the content.
    pub fn content(&self) -> Vec<String> {
        self.host.state().engine.cache().vfs.list("").map(ToString::to_string).collect()
    }

    /// What the scripts hold, for finding leaks. It collects Lua's garbage first.
    pub fn script_counts(&mut self) -> Result<ScriptCounts> {
        self.host.counts()
    }

    /// Whether a script has called `quit()`.
    pub fn has_quit(&self) -> bool {
        self.host.has_quit()
    }

    /// Fades everything out and runs no more scripts, as `quit()` does.
    pub fn quit(&mut self) {
        self.note(Input::Quit);
        self.host.quit();
    }

    /// Gives the reports that are due at the end of a run.
    pub fn finish(&mut self) {
        self.engine().finish();
    }

    fn tick(&mut self) {
        self.replay_inputs();
        #[cfg(feature = "watch")]
        while let Some(batch) = self.watch.as_ref().and_then(|watch| watch.batches.try_recv().ok()) {
            batch.report_problems(self.host.state().engine.trace());
            self.take_edits(batch.edits);
        }
        self.host.tick();
    }

    /// The frame at which the next tick starts.
    fn next_tick(&self) -> Frame {
        self.host.state().engine.frame()
    }
}
