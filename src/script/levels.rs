//! Loading and unloading levels.

use super::{Host, Shared, mods, restore, scripts, shared, staging, tasks};
use crate::base::{AssetPath, Error, Event, Owner, Result, suggest};
use crate::engine::Setter;
use mlua::{IntoLuaMulti, Lua};

/// The `<GameMode>` of the precache lists that applies when none is given.
pub const DEFAULT_MODE: &str = "singleplayer";
const FOLDER: &str = "scripts/levels/";
pub const PRECACHE_LISTS: &str = "scripts/gamerules/precachelists.xml";

pub struct Level {
    pub name: AssetPath,
    pub mode: String,
    pub owner: Owner,
    /// It was loaded before the main script ran.
    pub first: bool,
    /// Its `level_end` handlers are running.
    ending: bool,
}

pub fn script_name(level: &AssetPath) -> String {
    format!("levels/{level}")
}

pub fn is_level(script: &str) -> bool {
    scripts::split(script).1.starts_with("levels/")
}

impl Shared {
    /// The error for a level that has no script, of the game or of a mod that is on, and no preloads.
    pub fn lacks_level(&self, name: &AssetPath) -> Option<Error> {
        let mut prefixes = self.mods.active.iter().map(String::as_str).chain([""]);
        let scripted = prefixes.any(|prefix| self.scripts.file(&format!("{prefix}{}", script_name(name))).is_some());
        (!scripted && !self.engine.io.cache.lists_level(name)).then(|| {
            Error::new(format!("level '{name}' has no script and no preloads{}", suggest(name.as_str(), self.levels())))
        })
    }

    /// The game's levels that have a script or preloads.
    pub fn levels(&self) -> impl Iterator<Item = &str> {
        let scripts = self
            .scripts
            .project
            .list(FOLDER)
            .filter_map(|(path, _)| path.as_str()[FOLDER.len()..].strip_suffix(".lua"));
        scripts.chain(self.engine.io.cache.preloads.levels.keys().map(String::as_str))
    }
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
    let (name, mode) = (AssetPath::new(name)?, mode.unwrap_or(DEFAULT_MODE.into()));
    restore::open_level(lua)?;
    let mut host = shared(lua);
    let repeated = host.engine.repeats(Setter::Named("level", String::new()), &Some((&name, &mode)));
    let loaded = host.level.as_ref().is_some_and(|level| (&level.name, &level.mode) == (&name, &mode));
    // The bodies run again for a load, but the level is the save's.
    if repeated || host.engine.is_restoring() || (loaded && host.staged.is_some()) {
        return Ok(());
    }
    drop(host);
    staging::later(lua, move |lua| announce(lua, changing(lua, || open(lua, name, mode))?, true))
}

pub fn unload(lua: &Lua) -> Result<()> {
    let repeated = shared(lua).engine.repeats(Setter::Named("level", String::new()), &());
    if repeated { Ok(()) } else { staging::later(lua, |lua| changing(lua, || Ok(()))) }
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
    host.level = None;
    let scripts: Vec<_> = host.scripts.running.keys().filter(|name| is_level(name)).cloned().collect();
    scripts.iter().for_each(|name| host.close(name));
    drop(host);
    let result = tasks::announce_ends(lua).and_then(|()| work());
    shared(lua).engine.io.cache.finish_level_change();
    result
}

/// Ends the old level, caches the new one's files, and runs its script's body.
pub fn enter(lua: &Lua, name: &str) -> Result<Owner> {
    let name = AssetPath::new(name)?;
    let owner = changing(lua, || open(lua, name, DEFAULT_MODE.into()))?;
    if let Some(level) = &mut shared(lua).level {
        level.first = true;
    }
    Ok(owner)
}

pub fn open(lua: &Lua, name: AssetPath, mode: String) -> Result<Owner> {
    let mut host = shared(lua);
    let script = script_name(&name);
    let owner = host.script(lua, &script)?.owner;
    if let Some(warning) = host.lacks_level(&name) {
        host.engine.io.trace.warn_here(warning.message);
    }
    host.engine.io.trace.record(|| Event::LevelStart { level: name.as_str() });
    host.level = Some(Level { name, mode, owner, first: false, ending: false });
    drop(host);
    take_files(lua, &script);
    scripts::run(lua, &script);
    mods::open_level(lua, &script);
    Ok(owner)
}

/// If `script` is the level's, caches the level's files and its precache lists for that script's body.
pub fn take_files(lua: &Lua, script: &str) {
    let mut host = shared(lua);
    let level = host.level.as_ref().filter(|level| script_name(&level.name) == script);
    let Some((name, mode)) = level.map(|level| (level.name.clone(), level.mode.clone())) else { return };
    let Some(script) = host.scripts.running.get_mut(script) else { return };
    script.uses.insert(format!("content/{PRECACHE_LISTS}"), true);
    let owner = script.owner;
    host.engine.io.cache.load_level(owner, &name);
    drop(host);
    scripts::opening(lua, || precache(lua, owner, ("take", name.as_str(), mode)));
}

fn precache(lua: &Lua, owner: Owner, arguments: impl IntoLuaMulti) {
    let host = shared(lua);
    let function = host.engine.io.cache.vfs.get(PRECACHE_LISTS).map(|_| host.kit.precache.clone());
    drop(host);
    if let (Some(function), Ok(arguments)) = (function, arguments.into_lua_multi(lua)) {
        tasks::start(lua, owner, function, arguments, None);
    }
}

/// Emits the `precache` events and `level_start`, unless the level's own body has loaded another.
/// A level that a save brings back does not start afresh, so it has no `level_start`.
pub fn announce(lua: &Lua, owner: Owner, afresh: bool) -> Result<()> {
    let current = || shared(lua).level.as_ref().filter(|level| level.owner == owner).map(|level| level.name.clone());
    if current().is_some() {
        precache(lua, owner, "announce");
    }
    if let Some(name) = current().filter(|_| afresh) {
        tasks::emit(lua, "level_start", &name.as_str().into_lua_multi(lua)?);
    }
    Ok(())
}
