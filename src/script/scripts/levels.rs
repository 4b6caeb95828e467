//! Loading and unloading levels.

use super::{Level, file_of, in_opening, is_level, mods, run};
use crate::base::{AssetPath, Error, Event, Result, suggest};
use crate::lifecycle::Owner;
use crate::script::{Host, HostState, host_state, reload, saves, tasks};
use mlua::{IntoLuaMulti, Lua};

/// The `<GameMode>` of the precache lists that applies when none is given.
pub const DEFAULT_MODE: &str = "singleplayer";
const FOLDER: &str = "scripts/levels/";
pub const PRECACHE_LISTS: &str = "scripts/gamerules/precachelists.xml";

pub fn script_name(level: &AssetPath) -> String {
    format!("levels/{level}")
}

impl HostState {
    /// The error for a level that has no script, of the game or of a mod that is on, and no preloads.
    pub fn lacks_level(&self, name: &AssetPath) -> Option<Error> {
        let mut prefixes = self.mods.active().iter().map(String::as_str).chain([""]);
        let scripted =
            prefixes.any(|prefix| file_of(&self.project, &format!("{prefix}{}", script_name(name))).is_some());
        (!scripted && !self.engine.cache().lists_level(name)).then(|| {
            Error::new(format!("level '{name}' has no script and no preloads{}", suggest(name.as_str(), self.levels())))
        })
    }

    /// The game's levels that have a script or preloads.
    pub fn levels(&self) -> impl Iterator<Item = &str> {
        let scripts =
            self.project.list(FOLDER).filter_map(|(path, _)| path.as_str()[FOLDER.len()..].strip_suffix(".lua"));
        scripts.chain(self.engine.cache().preloads.levels.keys().map(String::as_str))
    }

    /// Whether a call that asks for this level, or for none, must do nothing. In a load, the level is the save's.
    fn keeps_level(&mut self, asked: Option<(&AssetPath, &String)>) -> bool {
        let is_loaded = self.scripts.level.as_ref().map(|level| (&level.name, &level.mode)) == asked;
        self.engine.repeats(&"level", &asked) || self.load.is_some() || (is_loaded && self.trial.is_some())
    }
}

impl Host {
    pub fn load_level(&self, name: &str, mode: Option<String>) -> Result<()> {
        load_level(&self.lua, name, mode)
    }

    pub fn unload_level(&self) -> Result<()> {
        unload_level(&self.lua)
    }
}

pub fn load_level(lua: &Lua, name: &str, mode: Option<String>) -> Result<()> {
    let (name, mode) = (AssetPath::new(name)?, mode.unwrap_or(DEFAULT_MODE.into()));
    saves::open_saved_level(lua)?;
    if host_state(lua).keeps_level(Some((&name, &mode))) {
        return Ok(());
    }
    reload::now_or_on_commit(lua, move |lua| {
        announce_level(lua, change_level(lua, || open_level(lua, name, mode))?, true)
    })
}

pub fn unload_level(lua: &Lua) -> Result<()> {
    if host_state(lua).keeps_level(None) {
        return Ok(());
    }
    reload::now_or_on_commit(lua, |lua| change_level(lua, || Ok(())))
}

/// Ends the level that is loaded and does `work`. Banks that `work` asks for again never leave memory.
fn change_level<T>(lua: &Lua, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let ending = host_state(lua).scripts.level.as_mut().filter(|level| !level.is_ending).map(|level| {
        level.is_ending = true;
        level.name.clone()
    });
    if let Some(name) = ending {
        host_state(lua).engine.trace().record(|| Event::LevelEnd { level: name.as_str() });
        tasks::emit(lua, "level_end", &name.as_str().into_lua_multi(lua)?);
    }
    let mut host = host_state(lua);
    host.engine.begin_level_change();
    host.scripts.level = None;
    host.scripts.names_where(|name, _| is_level(name)).iter().for_each(|name| host.close(name));
    drop(host);
    let result = tasks::announce_ends(lua).and_then(|()| work());
    host_state(lua).engine.cache_mut().finish_level_change();
    result
}

/// Loads the level that the run starts with, before the main script has run.
pub fn enter_first_level(lua: &Lua, name: &str) -> Result<Owner> {
    let name = AssetPath::new(name)?;
    let owner = change_level(lua, || open_level(lua, name, DEFAULT_MODE.into()))?;
    if let Some(level) = &mut host_state(lua).scripts.level {
        level.is_first = true;
    }
    Ok(owner)
}

/// Caches a level's files, and runs its script's body and then the mods'.
pub fn open_level(lua: &Lua, name: AssetPath, mode: String) -> Result<Owner> {
    let mut host = host_state(lua);
    let script = script_name(&name);
    let owner = host.script(lua, &script)?.owner;
    if let Some(warning) = host.lacks_level(&name) {
        host.engine.trace().warn_here(warning.message);
    }
    host.engine.trace().record(|| Event::LevelStart { level: name.as_str() });
    host.scripts.level = Some(Level { name, mode, owner, is_first: false, is_ending: false });
    drop(host);
    take_level_files(lua, &script);
    run(lua, &script);
    mods::open_level(lua, &script);
    Ok(owner)
}

/// If `script` is the level's, caches the level's files and its precache lists for that script's body.
pub fn take_level_files(lua: &Lua, script: &str) {
    let mut host = host_state(lua);
    let level = host.scripts.level.clone().filter(|level| script_name(&level.name) == script);
    let (Some(Level { name, mode, .. }), Some(body)) = (level, host.scripts.get(script).map(|script| script.owner))
    else {
        return;
    };
    host.scripts.add_uses(script, [(format!("content/{PRECACHE_LISTS}"), true)]);
    host.engine.hold_level(body, &name);
    drop(host);
    in_opening(lua, body, || precache(lua, body, ("take", name.as_str(), mode)));
}

fn precache(lua: &Lua, owner: Owner, arguments: impl IntoLuaMulti) {
    let host = host_state(lua);
    let function = host.engine.cache().vfs.get(PRECACHE_LISTS).map(|_| host.sandbox.precache.clone());
    drop(host);
    if let (Some(function), Ok(arguments)) = (function, arguments.into_lua_multi(lua)) {
        tasks::start(lua, owner, function, arguments, None);
    }
}

/// Emits the `precache` events and `level_start`, unless the level's own body has loaded another.
/// A level that a save brings back does not start afresh, so it has no `level_start`.
pub fn announce_level(lua: &Lua, owner: Owner, afresh: bool) -> Result<()> {
    let current =
        || host_state(lua).scripts.level.as_ref().filter(|level| level.owner == owner).map(|level| level.name.clone());
    if current().is_some() {
        precache(lua, owner, "announce");
    }
    if let Some(name) = current().filter(|_| afresh) {
        tasks::emit(lua, "level_start", &name.as_str().into_lua_multi(lua)?);
    }
    Ok(())
}
