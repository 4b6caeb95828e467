//! The Lua host: the sandbox, tasks, events, levels, mods, reloads and saves. Imports `engine` and what lies below it.
//!
//! Everything runs as a *task*, a coroutine that acts for one owner. The bindings in `api` only convert arguments.

mod accounts;
pub mod api;
mod arguments;
pub mod binding;
mod budget;
mod compile;
mod data;
pub mod diagnose;
mod guest;
mod handle;
mod intercept;
mod levels;
mod memory;
mod mods;
mod modules;
mod random;
pub mod reference;
mod reload;
mod restore;
mod sandbox;
mod save_format;
mod saves;
mod scheduler;
mod scripts;
mod staging;
mod tasks;
mod tick;
mod timers;

pub use compile::bytecode;
pub use data::Data;
pub use levels::{DEFAULT_MODE, PRECACHE_LISTS};
pub use mods::missing_mod;
pub use modules::LIBRARIES;
pub use save_format::SAVE_VERSION;
pub use staging::EDIT_REFUSED;

use crate::base::{Definitions, Error, Map, Owner, Result, VolumeId};
use crate::engine::Engine;
use crate::vfs::{Edit, Project};
use mlua::{AppDataRefMut, Function, Lua, Table, Value};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// What the host keeps beside the Lua state. It must not be borrowed while Lua runs.
pub struct Shared {
    pub engine: Engine,
    scripts: scripts::Scripts,
    tasks: scheduler::Scheduler,
    budget: Arc<budget::Budget>,
    accounts: accounts::Accounts,
    kit: sandbox::Kit,
    level: Option<levels::Level>,
    mods: mods::Mods,
    reloads: reload::Reloads,
    /// While new versions of scripts are being tried.
    staged: Option<Box<staging::Staged>>,
    saves: saves::Saves,
    ray_cast: Option<(Owner, Function)>,
    /// An interceptor is running.
    intercepting: bool,
    /// What `script.define` was given, by the mod's prefix and the name.
    defined: Definitions<String, Value>,
    volume_states: Map<VolumeId, Table>,
    guests: guest::Guests,
    /// The saves that an isolated run has made, or a recording holds, by the file's name.
    pub saved: BTreeMap<String, Vec<u8>>,
    /// While recording: each save as it was on the disk when it was first loaded.
    pub loaded: Option<BTreeMap<String, Vec<u8>>>,
    /// `quit()` only emits the event `quit`.
    pub endless: bool,
    /// How long the scripts took in the last tick.
    pub took: Duration,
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

pub fn shared(lua: &Lua) -> AppDataRefMut<'_, Shared> {
    lua.app_data_mut().expect("the host sets its data before any script runs")
}

pub struct Host {
    lua: Lua,
    /// The level to load first. It is taken by the first tick.
    opening: Option<Option<String>>,
}

impl Shared {
    /// They take effect together, at the start of the next tick.
    pub fn edit(&mut self, edits: impl IntoIterator<Item = Edit>) {
        self.reloads.edits.extend(edits);
    }

    pub fn is_reloading(&self) -> bool {
        self.reloads.is_busy()
    }

    pub fn project(&self) -> &Project {
        &self.scripts.project
    }
}

impl Host {
    pub fn new(mut engine: Engine, project: Project, level: Option<String>, seed: u64) -> Result<Self> {
        let budget = Arc::new(budget::Budget::default());
        let (lua, kit) = sandbox::create(&budget)?;
        let weak = lua.weak();
        engine.io.trace.locate = Box::new(move || diagnose::here(&weak.try_upgrade()?));
        let (mods, scripts) = (mods::Mods::new(&project, &mut engine), scripts::Scripts::new(project, seed));
        lua.set_app_data(Shared {
            engine,
            scripts,
            tasks: Default::default(),
            budget,
            accounts: Default::default(),
            kit,
            level: None,
            mods,
            reloads: Default::default(),
            staged: None,
            saves: Default::default(),
            ray_cast: None,
            intercepting: false,
            defined: Definitions::default(),
            volume_states: Map::default(),
            guests: Default::default(),
            saved: BTreeMap::new(),
            loaded: None,
            endless: false,
            took: Duration::ZERO,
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

    /// Whether any task or timer is waiting, or a reload is.
    pub fn has_tasks(&self) -> bool {
        let host = self.shared();
        self.opening.is_some() || host.tasks.has_work() || host.reloads.is_busy()
    }

    pub fn level(&self) -> Option<String> {
        self.shared().level.as_ref().map(|level| level.name.to_string())
    }

    pub fn counts(&self) -> Result<ScriptCounts> {
        self.lua.gc_collect()?;
        let host = self.shared();
        Ok(ScriptCounts {
            scripts: host.scripts.running.len(),
            tasks: host.tasks.tally.total(),
            bytes: memory::total(&host.kit.thread),
        })
    }
}

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        Self::new(diagnose::text(&error).0)
    }
}
