//! The Lua state: what scripts can reach, and what they cannot.

use super::budget::Budget;
use super::{binding, compile, diagnose, handle, random, shared, staging};
use crate::base::{Error, Event, Result};

use mlua::{Function, LightUserData, Lua, LuaString, Table, Thread, Value};
use std::sync::Arc;

/// What a `wait` gives to say that its task must be suspended. No handle has this kind.
pub const PARKED: Value = Value::LightUserData(LightUserData(std::ptr::without_provenance_mut(usize::MAX)));

/// Lua values that the host itself uses.
pub struct Kit {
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
    /// Copies a list of tables with all the tables in them, and gives a function that puts their entries back.
    pub copy_tables: Function,
    /// The state's main thread.
    pub thread: Thread,
    /// Lets a position be read as `.x`, `.y` and `.z` too.
    pub vector: Table,
}

pub fn create(budget: &Arc<Budget>) -> Result<(Lua, Kit)> {
    let lua = Lua::new();
    let globals = lua.globals();
    for name in ["loadstring", "getfenv", "setfenv", "require", "_G"] {
        globals.raw_remove(name)?;
    }

    let write = lua.create_function(|lua, text: LuaString| {
        let text = text.to_string_lossy();
        let say = move |lua: &Lua| {
            shared(lua).engine.io.trace.say(Event::Print { text: &text });
            Ok(())
        };
        staging::later(lua, say).map_err(mlua::Error::runtime)
    })?;
    let describe = lua.create_function(|_, value: Value| Ok(value.as_error().map(|error| diagnose::text(error).0)))?;
    let source = include_str!("prelude.lua");
    let prelude: Table = compile::load(&lua, &format!("{}prelude", diagnose::OWN_CHUNK), source, None)?.call((
        write,
        describe,
        lua.create_function(super::api::call_bound)?,
        PARKED,
    ))?;

    let (hark, methods) = (lua.create_table()?, lua.create_table()?);
    binding::install(&lua, &hark, &methods, &prelude.get("blocking")?)?;
    hark.for_each(|name: LuaString, value: Value| globals.raw_set(name, value))?;
    globals.raw_set("hark", hark)?;
    for name in ["print", "pcall", "xpcall"] {
        globals.raw_set(name, prelude.get::<Function>(name)?)?;
    }
    for name in ["resume", "wrap"] {
        globals.get::<Table>("coroutine")?.raw_set(name, prelude.get::<Function>(name)?)?;
    }
    for name in ["find", "split"] {
        globals.get::<Table>("string")?.raw_set(name, prelude.get::<Function>(name)?)?;
    }
    let os: Table = globals.get("os")?;
    prelude.get::<Table>("os")?.for_each(|name: LuaString, function: Function| os.raw_set(name, function))?;
    random::install(&lua, &globals.get("math")?)?;

    let name = lua.create_function(|_, value: Value| {
        Ok(handle::classify(&value)
            .map(|(class, bits)| format!("{}: {}.{}", class.to_lowercase(), bits as u32, bits >> 33)))
    })?;
    let handles = locked(&lua, [("__index", Value::Table(methods)), ("__tostring", Value::Function(name))])?;
    lua.set_type_metatable::<LightUserData>(Some(handles));
    let kit = Kit {
        precache: prelude.get("precache")?,
        cast_rays: prelude.get("cast_rays")?,
        ask: prelude.get("ask")?,
        bind: prelude.get("bind")?,
        show: prelude.get("show")?,
        copy_tables: prelude.get("copy_tables")?,
        thread: lua.current_thread(),
        vector: locked(&lua, [("__index", prelude.get("axis")?)])?,
    };

    lua.sandbox(true)?;

    let budget = budget.clone();
    lua.set_interrupt(move |lua| budget.step(lua));
    Ok((lua, kit))
}

/// A metatable that scripts can neither see nor replace.
fn locked<const N: usize>(lua: &Lua, entries: [(&str, Value); N]) -> mlua::Result<Table> {
    let metatable = lua.create_table_from(entries)?;
    metatable.raw_set("__metatable", false)?;
    Ok(metatable)
}

/// A script's own globals, over the shared ones, which it cannot change.
pub fn environment(lua: &Lua, state: &Table) -> mlua::Result<Table> {
    let environment = lua.create_table()?;
    let own = lua.create_table_from([("state", state), ("_G", &environment)])?;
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
    environment
        .set_metatable(Some(locked(lua, [("__index", Value::Table(own)), ("__newindex", Value::Function(assign))])?))?;
    environment.set_safeenv(true);
    Ok(environment)
}
