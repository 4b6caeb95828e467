//! Every call that scripts can make, by area. The reference and the editor's stubs are made from these declarations.

mod caching;
mod content;
mod game;
mod libraries;
mod mixing;
mod music;
mod playing;
mod time;
mod world;

pub use libraries::call_bound;

use super::binding::Binding;
use super::host_state;
use crate::base::{Result, Vector};
use crate::engine::Engine;
use mlua::serde::SerializeOptions;
use mlua::{Lua, LuaSerdeExt, Table, Value};
use serde::Serialize;

pub const AREAS: [(&str, &[Binding]); 9] = [
    ("Time, tasks and events", time::BINDINGS),
    ("Levels, saves and settings", game::BINDINGS),
    ("Playing", playing::BINDINGS),
    ("The world", world::BINDINGS),
    ("Patches, the mix and walls", mixing::BINDINGS),
    ("Music", music::BINDINGS),
    ("The cache", caching::BINDINGS),
    ("Content", content::BINDINGS),
    ("For writing libraries", libraries::BINDINGS),
];

pub fn all() -> impl Iterator<Item = &'static Binding> {
    AREAS.iter().flat_map(|area| area.1)
}

#[inline]
fn with<T>(lua: &Lua, call: impl FnOnce(&mut Engine) -> T) -> T {
    call(&mut host_state(lua).engine)
}

/// A Rust value as plain Lua tables, with nil for None.
pub fn plain(lua: &Lua, value: &impl Serialize) -> Result<Value> {
    let options = SerializeOptions::new().serialize_none_to_null(false).serialize_unit_to_null(false);
    Ok(lua.to_value_with(value, options.set_array_metatable(false))?)
}

pub fn vector(lua: &Lua, vector: Option<Vector>) -> Result<Option<Table>> {
    let Some(vector) = vector else { return Ok(None) };
    let table = lua.create_sequence_from(<[f64; 3]>::from(vector))?;
    table.set_metatable(Some(host_state(lua).sandbox.vector.clone()))?;
    Ok(Some(table))
}
