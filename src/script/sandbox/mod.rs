//! The Lua state: what scripts can reach, and what they cannot.

pub mod compile;
pub mod diagnose;
mod random;

pub use compile::bytecode;

use super::budget::{StepBudget, work};
use super::{api, binding, host_state, reload};
use crate::base::{Error, Event, Result};
use mlua::{Function, LightUserData, Lua, LuaString, Table, Thread, Value};
use std::sync::Arc;

/// What a `wait` gives to say that its task must be suspended. No handle has this kind.
pub const PARKED: Value = Value::LightUserData(LightUserData(std::ptr::without_provenance_mut(usize::MAX)));
/// What showing a line costs, in steps.
const PRINT_STEPS: u64 = 200;

/// The Lua values that the host itself uses. The functions are the prelude's.
pub struct Sandbox {
    /// Calls a function of the `precache` library by its name.
    pub precache: Function,
    /// Calls a ray cast for each of a list of rays, and writes its answers into another.
    pub cast_rays: Function,
    /// Calls a function, and writes into a table whether it returned and what.
    pub ask: Function,
    /// Makes what `script.bind` gives.
    pub bind: Function,
    /// Calls a function, and prints what it gives.
    pub show: Function,
    /// Copies all that a list of values leads to, and gives a function that puts it back.
    pub checkpoint: Function,
    pub main_thread: Thread,
    /// The metatable that lets a position be read as `.x`, `.y` and `.z` too.
    pub vector: Table,
    /// The globals that a mod has in place of Lua's own, whose calls are charged by their size.
    metered: Table,
    string_metatable: Table,
    /// Lua's own `string`, and a mod's.
    string_libraries: [Table; 2],
}

impl Sandbox {
    pub fn create(budget: &Arc<StepBudget>) -> Result<(Lua, Self)> {
        let lua = Lua::new();
        let globals = lua.globals();
        for name in ["loadstring", "getfenv", "setfenv", "require", "_G"] {
            globals.raw_remove(name)?;
        }
        let describe =
            lua.create_function(|_, value: Value| Ok(value.as_error().map(|error| diagnose::text(error).0)))?;
        let natives = (lua.create_function(print_line)?, describe, lua.create_function(api::call_bound)?, PARKED);
        let prelude: Table =
            compile::load(&lua, diagnose::PRELUDE, include_str!("prelude.lua"), None)?.call(natives)?;
        prelude.get::<Table>("globals")?.for_each(|name: LuaString, value: Value| match value {
            Value::Table(calls) => {
                let library: Table = globals.raw_get(name)?;
                calls.for_each(|name: LuaString, function: Function| library.raw_set(name, function))
            }
            function => globals.raw_set(name, function),
        })?;
        random::install(&lua, &globals.get("math")?)?;

        let (hark, methods) = (lua.create_table()?, lua.create_table()?);
        binding::install(&lua, &hark, &methods, &prelude.get("blocking")?)?;
        hark.for_each(|name: LuaString, value: Value| globals.raw_set(name, value))?;
        globals.raw_set("hark", hark)?;
        let show_handle = lua.create_function(|_, value: Value| {
            Ok(binding::classify(&value)
                .map(|(class, bits)| format!("{}: {}.{}", class.to_lowercase(), bits as u32, bits >> 33)))
        })?;
        let handles = locked(&lua, [("__index", Value::Table(methods)), ("__tostring", Value::Function(show_handle))])?;
        lua.set_type_metatable::<LightUserData>(Some(handles));

        let spend = lua.create_function(|_, bytes: f64| {
            work::add_bytes(bytes as u64);
            Ok(())
        })?;
        let metered: Table = compile::load(&lua, diagnose::METERED, include_str!("metered.lua"), None)?.call(spend)?;
        let sandbox = Self {
            precache: prelude.get("precache")?,
            cast_rays: prelude.get("cast_rays")?,
            ask: prelude.get("ask")?,
            bind: prelude.get("bind")?,
            show: prelude.get("show")?,
            checkpoint: prelude.get("checkpoint")?,
            main_thread: lua.current_thread(),
            vector: locked(&lua, [("__index", prelude.get("axis")?)])?,
            string_metatable: lua
                .type_metatable::<LuaString>()
                .ok_or_else(|| Error::new("Lua's strings have no methods"))?,
            string_libraries: [globals.get("string")?, metered.get("string")?],
            metered,
        };
        lua.sandbox(true)?;
        let budget = budget.clone();
        lua.set_interrupt(move |lua| budget.step(lua));
        Ok((lua, sandbox))
    }

    /// All strings share their methods, so those are swapped for as long as a mod pays.
    pub fn meter_string_methods(&self, metered: bool) {
        self.string_metatable.set_readonly(false);
        // The key exists, so setting it allocates nothing and cannot fail.
        let _ = self.string_metatable.raw_set("__index", &self.string_libraries[usize::from(metered)]);
        self.string_metatable.set_readonly(true);
    }

    /// A script's own globals, over the shared ones, which it cannot change.
    pub fn environment(&self, lua: &Lua, state: &Table, is_mod: bool) -> mlua::Result<Table> {
        let environment = lua.create_table()?;
        let own = lua.create_table_from([("state", state), ("_G", &environment)])?;
        if is_mod {
            self.metered.for_each(|name: LuaString, value: Value| own.raw_set(name, value))?;
        }
        own.set_metatable(Some(lua.create_table_from([("__index", lua.globals())])?))?;
        let assign = lua.create_function(|lua, (table, key, value): (Table, Value, Value)| {
            if key.as_string().is_some_and(|key| key == "state") {
                return Err(diagnose::raise(
                    lua,
                    Error::new("'state' cannot be replaced; set its fields, as in state.score = 0"),
                ));
            }
            table.raw_set(key, value)
        })?;
        environment.set_metatable(Some(locked(
            lua,
            [("__index", Value::Table(own)), ("__newindex", Value::Function(assign))],
        )?))?;
        environment.set_safeenv(true);
        Ok(environment)
    }
}

fn print_line(lua: &Lua, text: LuaString) -> mlua::Result<()> {
    work::add(PRINT_STEPS + text.as_bytes().len() as u64);
    // Lua keeps the text while a trial holds it back, so that it counts against its script.
    let held = binding::HeldValues::new(lua, &vec![Value::String(text)].into());
    let say = move |lua: &Lua| {
        let text = held?.values(lua)?.front().and_then(Value::as_string).map(LuaString::to_string_lossy);
        host_state(lua).engine.trace().say(Event::Print { text: &text.unwrap_or_default() });
        Ok(())
    };
    reload::now_or_on_commit(lua, say).map_err(mlua::Error::runtime)
}

/// A metatable that scripts can neither see nor replace.
fn locked<const N: usize>(lua: &Lua, entries: [(&str, Value); N]) -> mlua::Result<Table> {
    let metatable = lua.create_table_from(entries)?;
    metatable.raw_set("__metatable", false)?;
    Ok(metatable)
}
