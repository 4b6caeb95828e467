//! Lua that acts for the game itself, and so outlasts levels and loads: scenarios, and the console.

use super::{Host, compile, diagnose, sandbox, shared, tasks};
use crate::base::{Owner, Place, Result};
use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Table};

const CONSOLE: &str = "console";

#[derive(Default)]
pub struct Guests {
    /// To start in the next tick.
    queue: Vec<(Function, MultiValue)>,
    console: Option<Table>,
}

impl Host {
    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Globals and a `state` of its own, which no save holds.
    pub fn guest_environment(&self) -> Result<Table> {
        Ok(sandbox::environment(&self.lua, &self.lua.create_table()?)?)
    }

    pub fn compile_guest(&self, chunk: &str, source: &str, environment: &Table) -> Result<Function> {
        let mut host = self.shared();
        if !chunk.starts_with(diagnose::OWN_CHUNK) {
            host.scripts.texts.insert(chunk.into(), source.into());
        }
        let function = compile::load(&self.lua, chunk, source, Some(environment.clone()));
        function.map_err(|error| {
            host.with_source(diagnose::explain(&error, &host.scripts.texts, Some(Place::new(chunk, None))))
        })
    }

    /// Runs `function` as a task in the next tick, once the scripts' bodies have run.
    pub fn start_guest(&self, function: Function, arguments: impl IntoLuaMulti) -> Result<()> {
        let arguments = arguments.into_lua_multi(&self.lua)?;
        self.shared().guests.queue.push((function, arguments));
        Ok(())
    }

    /// Runs a line of Lua in the next tick, and prints its values if it is an expression.
    pub fn console(&self, line: &str) -> Result<()> {
        let known = self.shared().guests.console.clone();
        let environment = known.map_or_else(|| self.guest_environment(), Ok)?;
        self.shared().guests.console = Some(environment.clone());
        let function = self.compile_guest(CONSOLE, &format!("return {line}"), &environment);
        let function = function.or_else(|_| self.compile_guest(CONSOLE, line, &environment))?;
        let show = self.shared().kit.show.clone();
        self.start_guest(show, function)
    }
}

pub fn start(lua: &Lua) {
    let queue = std::mem::take(&mut shared(lua).guests.queue);
    queue.into_iter().for_each(|(function, arguments)| tasks::start(lua, Owner::RUN, function, arguments, None));
}
