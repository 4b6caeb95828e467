//! The Lua host. Imports `engine` and what lies below it.
//!
//! Everything runs as a *task*, a coroutine that acts for one owner. The bindings in `api` only convert arguments.

pub mod api;
pub mod binding;
mod budget;
mod hooks;
mod reload;
mod sandbox;
mod saves;
mod scripts;
mod tasks;
mod tick;

pub use binding::{Data, reference};
pub use sandbox::{bytecode, diagnose};
pub use saves::SAVE_VERSION;
pub use scripts::{DEFAULT_MODE, LIBRARIES, PRECACHE_LISTS, missing_mod};

use crate::base::{Error, ErrorKind, Result};
use crate::engine::Engine;
use crate::lifecycle::Owner;
use crate::vfs::Project;
use mlua::{AppDataRefMut, Lua};
use std::sync::Arc;
use std::time::Duration;

/// What the host keeps beside the Lua state. It must not be borrowed while Lua runs.
pub struct HostState {
    pub engine: Engine,
    pub saves: saves::SaveFiles,
    pub reloads: reload::Reloads,
    project: Project,
    scripts: scripts::Scripts,
    mods: scripts::Mods,
    guests: scripts::Guests,
    tasks: tasks::Scheduler,
    accounts: budget::Accounts,
    hooks: hooks::Hooks,
    sandbox: sandbox::Sandbox,
    /// While new versions of scripts are being tried.
    trial: Option<reload::ScriptTrial>,
    /// While the bodies run for a load.
    load: Option<saves::Load>,
    /// `quit()` only emits the event `quit`.
    pub endless: bool,
    quit: bool,
}

/// What the scripts hold, for finding leaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ScriptCounts {
    /// Those that are running, with their modules.
    pub scripts: usize,
    /// Tasks, timers and handlers.
    pub tasks: usize,
    /// Lua's memory, with no garbage in it.
    pub bytes: usize,
}

pub fn host_state(lua: &Lua) -> AppDataRefMut<'_, HostState> {
    lua.app_data_mut().expect("the host sets its data before any script runs")
}

impl HostState {
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The owner that the running code acts for.
    fn acting(&self) -> Owner {
        self.engine.caller.owner()
    }

    /// Reports a script's error with its source line. It fails a reload that is being tried.
    fn report(&mut self, error: Error) {
        let error = self.scripts.with_source(error);
        match &mut self.trial {
            Some(trial) => trial.fail(error),
            None => self.engine.trace().script_error(&error),
        }
    }
}

pub struct Host {
    lua: Lua,
    /// The level to load first. It is taken by the first tick.
    first_level: Option<Option<String>>,
    /// How long the scripts took in the last tick.
    script_time: Duration,
}

impl Host {
    pub fn new(
        mut engine: Engine,
        project: Project,
        saves: saves::SaveFiles,
        level: Option<String>,
        seed: u64,
    ) -> Result<Self> {
        let steps = Arc::new(budget::StepBudget::default());
        let (lua, sandbox) = sandbox::Sandbox::create(&steps)?;
        let weak = lua.weak();
        let locate = move || diagnose::here(&weak.try_upgrade()?);
        engine.trace().locate = Box::new(locate.clone());
        engine.caller.set_locator(locate);
        lua.set_app_data(HostState {
            mods: scripts::Mods::new(&project, &mut engine),
            engine,
            saves,
            reloads: Default::default(),
            project,
            scripts: scripts::Scripts::new(seed),
            guests: Default::default(),
            tasks: Default::default(),
            accounts: budget::Accounts::new(steps),
            hooks: hooks::Hooks::new(&lua)?,
            sandbox,
            trial: None,
            load: None,
            endless: false,
            quit: false,
        });
        Ok(Self { lua, first_level: Some(level), script_time: Duration::ZERO })
    }

    pub fn state(&self) -> AppDataRefMut<'_, HostState> {
        host_state(&self.lua)
    }

    pub fn has_quit(&self) -> bool {
        self.state().quit
    }

    pub fn quit(&self) {
        self.state().quit = true;
    }

    /// Whether any task or timer is waiting, or a reload is.
    pub fn has_tasks(&self) -> bool {
        let host = self.state();
        self.first_level.is_some() || host.tasks.has_work() || host.reloads.is_busy()
    }

    pub fn level(&self) -> Option<String> {
        self.state().scripts.level.as_ref().map(|level| level.name.to_string())
    }

    pub fn script_time(&self) -> Duration {
        self.script_time
    }

    pub fn counts(&self) -> Result<ScriptCounts> {
        self.lua.gc_collect()?;
        let host = self.state();
        let (scripts, tasks) = (host.scripts.iter().count(), host.tasks.len());
        Ok(ScriptCounts { scripts, tasks, bytes: budget::total_memory(&host.sandbox.main_thread) })
    }
}

pub use saves::SaveFiles;

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        let kind =
            if matches!(error, mlua::Error::MemoryError(_)) { ErrorKind::OverBudget } else { ErrorKind::Invalid };
        Self::of(kind, diagnose::text(&error).0)
    }
}
