//! The Lua state: what scripts can reach, and what they cannot.

use super::budget::Budget;
use super::{binding, diagnose, handle, shared};
use crate::base::{Error, Event, Result};
use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Function, LightUserData, Lua, LuaString, Table, Value};
use std::sync::Arc;

/// For all scripts together, garbage included.
pub const MEMORY_MIB: usize = 1024;

/// What a `wait` gives to say that its task must be suspended. No handle has this kind.
pub const PARKED: Value = Value::LightUserData(LightUserData(std::ptr::without_provenance_mut(usize::MAX)));

/// Lua values that the host itself uses.
pub struct Kit {
    /// Calls a function of the `precache` library by its name.
    pub precache: Function,
    /// Calls a ray cast for each of a list of rays, and writes its answers into another.
    pub cast_rays: Function,
    /// Lets a position be read as `.x`, `.y` and `.z` too.
    pub vector: Table,
}

pub fn create(budget: &Arc<Budget>) -> Result<(Lua, Kit)> {
    let lua = Lua::new();
    // Luau looks up `a.b` once, when a chunk loads, unless it is told that `a` can change.
    lua.set_compiler(Compiler::new().set_mutable_globals(["state", "_G"]));
    let globals = lua.globals();
    for name in ["loadstring", "getfenv", "setfenv", "require", "_G"] {
        globals.raw_remove(name)?;
    }

    let write = lua.create_function(|lua, text: LuaString| {
        shared(lua).engine.io.trace.say(Event::Print { text: &text.to_string_lossy() });
        Ok(())
    })?;
    let describe = lua.create_function(|_, value: Value| Ok(value.as_error().map(|error| diagnose::text(error).0)))?;
    let source = include_str!("prelude.lua");
    let prelude: Table =
        compile(&lua, &format!("{}prelude", diagnose::OWN_CHUNK), source, None)?.call((write, describe, PARKED))?;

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
    super::scripts::install_random(&lua, &globals.get("math")?)?;

    let name = lua.create_function(|_, value: Value| {
        Ok(handle::classify(&value)
            .map(|(class, bits)| format!("{}: {}.{}", class.to_lowercase(), bits as u32, bits >> 33)))
    })?;
    let handles = locked(&lua, [("__index", Value::Table(methods)), ("__tostring", Value::Function(name))])?;
    lua.set_type_metatable::<LightUserData>(Some(handles));
    let kit = Kit {
        precache: prelude.get("precache")?,
        cast_rays: prelude.get("cast_rays")?,
        vector: locked(&lua, [("__index", prelude.get("axis")?)])?,
    };

    lua.sandbox(true)?;
    lua.set_memory_limit(MEMORY_MIB << 20)?;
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

pub fn compile(lua: &Lua, name: &str, source: &str, environment: Option<Table>) -> mlua::Result<Function> {
    // Luau compiles a call of the global `pcall` into one of its own, which would bypass the prelude's.
    let source = format!("local pcall, xpcall = pcall, xpcall; {source}");
    let chunk = lua.load(source).set_name(format!("={name}")).set_mode(ChunkMode::Text);
    match environment {
        Some(environment) => chunk.set_environment(environment).into_function(),
        None => chunk.into_function(),
    }
}
