//! The Lua host: the sandbox, tasks, events, levels and saves. Imports `engine` and what lies below it.
//!
//! Everything runs as a *task*, a coroutine that acts for one owner. The bindings in `api` only convert arguments.

mod api;
mod arguments;
mod binding;
mod budget;
mod data;
mod diagnose;
mod handle;
mod levels;
pub mod reference;
mod sandbox;
mod saves;
mod scheduler;
mod scripts;
mod tasks;
mod tick;

pub use data::Data;
pub use saves::SAVE_VERSION;

use crate::base::{Error, Result};
use crate::engine::Engine;
use crate::vfs::{File, Vfs};
use mlua::{AppDataRefMut, Lua};
use std::sync::Arc;

/// What the host keeps beside the Lua state. It must not be borrowed while Lua runs.
pub struct Shared {
    pub engine: Engine,
    scripts: scripts::Scripts,
    tasks: scheduler::Scheduler,
    budget: Arc<budget::Budget>,
    kit: sandbox::Kit,
    level: Option<levels::Level>,
    saves: saves::Saves,
    ray_cast: Option<(crate::base::Owner, mlua::Function)>,
    quit: bool,
}

fn shared(lua: &Lua) -> AppDataRefMut<'_, Shared> {
    lua.app_data_mut().expect("the host sets its data before any script runs")
}

pub struct Host {
    lua: Lua,
    /// The level to load first. It is taken by the first tick.
    opening: Option<Option<String>>,
}

impl Host {
    /// `main` runs in place of `main.lua` in `scripts`.
    pub fn new(mut engine: Engine, scripts: Vfs, main: Option<File>, level: Option<String>, seed: u64) -> Result<Self> {
        let budget = Arc::new(budget::Budget::default());
        let (lua, kit) = sandbox::create(&budget)?;
        let weak = lua.weak();
        engine.io.trace.locate = Box::new(move || diagnose::here(&weak.try_upgrade()?));
        let (scripts, (tasks, saves)) = (scripts::Scripts::new(scripts, main, seed), Default::default());
        lua.set_app_data(Shared {
            engine,
            scripts,
            tasks,
            budget,
            kit,
            level: None,
            saves,
            ray_cast: None,
            quit: false,
        });
        Ok(Self { lua, opening: Some(level) })
    }

    pub fn shared(&self) -> AppDataRefMut<'_, Shared> {
        shared(&self.lua)
    }

    pub fn has_quit(&self) -> bool {
        self.shared().quit
    }

    pub fn quit(&self) {
        self.shared().quit = true;
    }

    /// Whether any task or timer is waiting.
    pub fn has_tasks(&self) -> bool {
        self.opening.is_some() || self.shared().tasks.has_work()
    }
}

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        Self::new(diagnose::text(&error).0)
    }
}
