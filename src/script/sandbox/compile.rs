//! Compiling scripts. The last version of each is kept for the whole process, so that a reload is compiled off the
//! tick, and the runtimes of many scenarios share the work.

use crate::base::Map;
use mlua::chunk::{ChunkMode, Compiler};
use mlua::{Function, Lua, Table};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The source and the bytecode of each chunk, by its name.
type Compiled = Map<String, (Arc<str>, Arc<[u8]>)>;

/// Luau finds its own globals as a chunk loads, and would pass over the versions that charge a mod.
const METERED_GLOBALS: &str = "local string, table, buffer, utf8, unpack, tonumber = \
    _G.string, _G.table, _G.buffer, _G.utf8, _G.unpack, _G.tonumber; ";

static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Default::default);

pub fn bytecode(name: &str, source: &str) -> mlua::Result<Arc<[u8]>> {
    let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, bytecode)) = compiled().get(name).filter(|known| *known.0 == *source) {
        return Ok(bytecode.clone());
    }
    // A `#!` line is for the shell.
    let comment = if source.starts_with("#!") { "--" } else { "" };
    // Luau compiles a call of the global `pcall` into one of its own, which would bypass the prelude's.
    let metered = if name.starts_with("mods/") { METERED_GLOBALS } else { "" };
    let text = format!("local pcall, xpcall = pcall, xpcall; {metered}{comment}{source}");
    // Luau looks up `a.b` once, when a chunk loads, unless it is told that `a` can change.
    let bytecode = Compiler::new().set_mutable_globals(["state", "_G"]).compile(text).map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => {
            mlua::Error::runtime(format!("{name}:{}", message.trim_start_matches(':')))
        }
        other => other,
    })?;
    let bytecode = Arc::<[u8]>::from(bytecode);
    compiled().insert(name.into(), (source.into(), bytecode.clone()));
    Ok(bytecode)
}

/// Only text is ever compiled, so a script cannot bring bytecode of its own.
pub fn load(lua: &Lua, name: &str, source: &str, environment: Option<Table>) -> mlua::Result<Function> {
    let bytecode = bytecode(name, source)?;
    let chunk = lua.load(&*bytecode).set_name(format!("={name}")).set_mode(ChunkMode::Binary);
    environment.into_iter().fold(chunk, |chunk, environment| chunk.set_environment(environment)).into_function()
}
