//! Loading and unloading levels.

use super::{Host, scripts, shared, tasks};
use crate::base::{AssetPath, Event, Owner, Result, suggest};
use mlua::{IntoLuaMulti, Lua};

/// The `<GameMode>` of the precache lists that applies when none is given.
const DEFAULT_MODE: &str = "singleplayer";
const PRECACHE_LISTS: &str = "scripts/gamerules/precachelists.xml";

pub struct Level {
    pub name: AssetPath,
    pub mode: String,
    owner: Owner,
    /// Its `level_end` handlers are running.
    ending: bool,
}

pub fn script_name(level: &AssetPath) -> String {
    format!("levels/{level}")
}

impl Host {
    pub fn load_level(&self, name: &str, mode: Option<String>) -> Result<()> {
        load(&self.lua, name, mode)
    }

    pub fn unload_level(&self) -> Result<()> {
        unload(&self.lua)
    }
}

pub fn load(lua: &Lua, name: &str, mode: Option<String>) -> Result<()> {
    // The bodies run again for a load, but the level is the save's.
    if shared(lua).engine.is_restoring() {
        return Ok(());
    }
    announce(lua, enter(lua, name, mode)?, true)
}

pub fn unload(lua: &Lua) -> Result<()> {
    changing(lua, || Ok(()))
}

/// Ends the level that is loaded and does `work`. Banks that `work` asks for again never leave memory.
fn changing<T>(lua: &Lua, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let ending = shared(lua).level.as_mut().filter(|level| !level.ending).map(|level| {
        level.ending = true;
        level.name.clone()
    });
    if let Some(name) = ending {
        shared(lua).engine.io.trace.record(|| Event::LevelEnd { level: name.as_str() });
        tasks::emit(lua, "level_end", &name.as_str().into_lua_multi(lua)?);
    }
    let mut host = shared(lua);
    host.engine.io.cache.begin_level_change();
    host.level.take().into_iter().for_each(|level| host.close(&script_name(&level.name)));
    drop(host);
    let result = work();
    shared(lua).engine.io.cache.finish_level_change();
    result
}

/// Ends the old level, caches the new one's files, and runs its script's body.
pub fn enter(lua: &Lua, name: &str, mode: Option<String>) -> Result<Owner> {
    let name = AssetPath::new(name)?;
    changing(lua, || open(lua, name, mode.unwrap_or(DEFAULT_MODE.into())))
}

pub fn open(lua: &Lua, name: AssetPath, mode: String) -> Result<Owner> {
    let mut host = shared(lua);
    let script = script_name(&name);
    let owner = host.script(lua, &script)?.owner;
    let short = name.as_str().trim_end_matches(".cry").rsplit('/').next().unwrap_or_default();
    let file = [format!("{script}.lua"), format!("levels/{short}.lua")]
        .iter()
        .find_map(|path| host.scripts.vfs.get(path))
        .cloned();
    if file.is_none() && !host.engine.io.cache.lists_level(&name) {
        let known = host.scripts.vfs.list("levels/").filter_map(|path| path.as_str()[7..].strip_suffix(".lua"));
        let warning = format!("level '{name}' has no script and no preloads{}", suggest(name.as_str(), known));
        host.engine.io.trace.warn_here(warning);
    }
    host.engine.io.trace.record(|| Event::LevelStart { level: name.as_str() });
    host.engine.io.cache.load_level(owner, &name);
    let arguments = ("take", name.as_str(), &*mode).into_lua_multi(lua)?;
    host.level = Some(Level { name, mode, owner, ending: false });
    drop(host);
    scripts::opening(lua, || precache(lua, owner, arguments));
    file.iter().for_each(|file| scripts::run(lua, &script, file));
    Ok(owner)
}

fn precache(lua: &Lua, owner: Owner, arguments: mlua::MultiValue) {
    let host = shared(lua);
    let function = host.engine.io.cache.vfs.get(PRECACHE_LISTS).map(|_| host.kit.precache.clone());
    drop(host);
    function.into_iter().for_each(|function| tasks::start(lua, owner, function, arguments.clone(), None));
}

/// Emits the `precache` events and `level_start`, unless the level's own body has loaded another.
/// A level that a save brings back does not start afresh, so it has no `level_start`.
pub fn announce(lua: &Lua, owner: Owner, afresh: bool) -> Result<()> {
    let current = || shared(lua).level.as_ref().filter(|level| level.owner == owner).map(|level| level.name.clone());
    if current().is_some() {
        precache(lua, owner, "announce".into_lua_multi(lua)?);
    }
    if let Some(name) = current().filter(|_| afresh) {
        tasks::emit(lua, "level_start", &name.as_str().into_lua_multi(lua)?);
    }
    Ok(())
}
