//! Lua that acts for the run itself, and so outlasts levels and loads: scenarios, and the console.

use crate::base::{Place, Result};
use crate::lifecycle::Owner;
use crate::script::sandbox::compile;
use crate::script::{Host, host_state, tasks};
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
        Ok(self.state().sandbox.environment(&self.lua, &self.lua.create_table()?, false)?)
    }

    pub fn compile_guest(&self, chunk: &str, source: &str, environment: &Table) -> Result<Function> {
        let scripts = &mut self.state().scripts;
        scripts.note_text(chunk, source);
        let function = compile::load(&self.lua, chunk, source, Some(environment.clone()));
        function.map_err(|error| scripts.with_source(scripts.explain(&error, Some(Place::new(chunk, None)))))
    }

    /// Runs `function` as a task in the next tick, once the scripts' bodies have run.
    pub fn start_guest(&self, function: Function, arguments: impl IntoLuaMulti) -> Result<()> {
        let arguments = arguments.into_lua_multi(&self.lua)?;
        self.state().guests.queue.push((function, arguments));
        Ok(())
    }

    /// Runs a line of Lua in the next tick, and prints its values if it is an expression.
    pub fn console(&self, line: &str) -> Result<()> {
        let known = self.state().guests.console.clone();
        let environment = known.map_or_else(|| self.guest_environment(), Ok)?;
        self.state().guests.console = Some(environment.clone());
        let function = self.compile_guest(CONSOLE, &format!("return {line}"), &environment);
        let function = function.or_else(|_| self.compile_guest(CONSOLE, line, &environment))?;
        let show = self.state().sandbox.show.clone();
        self.start_guest(show, function)
    }
}

pub fn start_guests(lua: &Lua) {
    let queue = std::mem::take(&mut host_state(lua).guests.queue);
    queue.into_iter().for_each(|(function, arguments)| tasks::start(lua, Owner::RUN, function, arguments, None));
}
