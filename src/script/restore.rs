//! Loading a save: checking it, restoring it, and running the bodies again.

use super::save_format::{FORMAT, Game, SavedTimer};
use super::scheduler::Action;
use super::{levels, mods, scripts, shared, staging, tasks};
use crate::base::{AssetPath, Error, Owner, Result, Sealed, ensure};
use crate::engine::{Save, SavedOwner};
use crate::vfs::{File, mod_prefix};
use mlua::{IntoLuaMulti, Lua, MultiValue, Value};

pub fn load_named(lua: &Lua, name: &str) -> Result<()> {
    let (path, shown) = shared(lua).save_path(name)?;
    let in_memory = shared(lua).saved.get(&shown).cloned();
    ensure!(in_memory.is_some() || path.exists(), "there is no {shown}");
    let bytes =
        in_memory.map_or_else(|| File::loose(&shown, &path).bytes(Sealed::MAX_BYTES as u64), Ok).map_err(Error::new)?;
    let game = parse(lua, &bytes).map_err(|error| Error::new(error.in_file(&shown)))?;
    shared(lua).loaded.as_mut().map(|loaded| loaded.entry(shown).or_insert(bytes));
    staging::later(lua, |lua| {
        shared(lua).saves.pending = Some(game);
        Ok(())
    })
}

pub fn parse(lua: &Lua, bytes: &[u8]) -> Result<Box<Game>> {
    let game: Box<Game> = FORMAT.read(bytes)?;
    let checked = || {
        game.world.check()?;
        game.level.iter().try_for_each(|(name, _)| AssetPath::new(name).map(drop))?;
        let mut scripts =
            game.timers.iter().map(|timer| timer.owner.0).chain(game.declared_timers.iter().map(|timer| timer.0));
        ensure!(scripts.all(|script| script < game.world.scripts.len()), "a timer has no script");
        let someone = shared(lua).engine.local_player();
        for (name, state) in &game.states {
            let state = state.to_lua(lua, &|&number| (number < game.world.actors.len()).then_some(someone))?;
            ensure!(state.is_table(), "the state of {name} is not a table");
        }
        let any_actor = |&number: &usize| (number < game.world.actors.len()).then_some(someone);
        game.volume_states.iter().try_for_each(|state| state.to_lua(lua, &any_actor).map(drop))?;
        ensure!(game.time < 1 << 53, "its time is out of range");
        Ok(game)
    };
    checked().map_err(|error: Error| error.about("the save is damaged"))
}

pub fn load_pending(lua: &Lua) -> Result<()> {
    let Some(mut game) = shared(lua).saves.pending.take() else { return Ok(()) };
    // A mod that is no longer on may have taken its sounds with it.
    let is_on = |name: &str| mod_prefix(name).is_empty() || shared(lua).mods.rank(name) > 0;
    let Save { scripts, loops, actors, .. } = &mut game.world;
    loops.retain(|saved| is_on(&scripts[saved.owner.0]));
    actors.iter_mut().filter(|saved| !is_on(&scripts[saved.owner.0])).for_each(|saved| saved.options.ambient = None);
    shared(lua).engine.io.cache.begin_level_change();
    let result = restore(lua, &game);
    let mut host = shared(lua);
    host.engine.io.cache.finish_level_change();
    host.saves.known_timers.clear();
    drop(host);
    result.map(|()| tasks::emit(lua, "game_loaded", &MultiValue::new()))
}

fn restore(lua: &Lua, game: &Game) -> Result<()> {
    let mut host = shared(lua);
    host.tasks.remove_all(|task| task.owner != Owner::RUN);
    (host.level, host.scripts.running, host.scripts.modules, host.saves, host.ray_cast) = Default::default();
    (host.defined, host.volume_states) = Default::default();
    host.saves.lead = game.time as i64 - host.engine.io.trace.now as i64;
    host.mods.unstarted = !host.mods.active.is_empty();
    for (name, _) in &game.states {
        host.script(lua, name)?;
    }
    let body = |name: &String| host.scripts.running.get(name).map_or(Owner::RUN, |script| script.owner);
    let bodies = game.world.scripts.iter().map(body).collect();
    let restored = host.engine.restore(&game.world, bodies)?;
    for (name, state) in &game.states {
        if let (Value::Table(state), Some(script)) =
            (state.to_lua(lua, &|&n| restored.actors.get(n).copied())?, host.scripts.running.get_mut(name))
        {
            script.state = state;
        }
    }
    for (&id, state) in restored.volumes.iter().zip(&game.volume_states) {
        let state = state.to_lua(lua, &|&n| restored.actors.get(n).copied())?;
        host.volume_states.extend(state.as_table().map(|state| (id, state.clone())));
    }
    for SavedTimer { owner, event, left, period } in &game.timers {
        let owner = restored.owner(*owner);
        let id = host.start_timer(owner, *left, *period, Action::Emit(event.clone()))?;
        host.saves.restored.extend((owner.body != 0).then(|| (owner.script, event.clone(), id)));
    }
    let script = |number| restored.owner(SavedOwner(number, false)).script;
    host.saves.known_timers =
        game.declared_timers.iter().map(|(number, event)| (script(*number), event.clone())).collect();
    drop(host);

    shared(lua).saves.level.clone_from(&game.level);
    if game.level_first {
        open_level(lua)?;
    }
    scripts::run(lua, scripts::MAIN);
    open_level(lua)?;
    let level = shared(lua).level.as_mut().map(|level| {
        level.first = game.level_first;
        level.owner
    });
    mods::start(lua);
    game.states.iter().try_for_each(|(name, _)| revive_module(lua, name))?;
    shared(lua).engine.finish_restoring(&game.world, &restored)?;
    shared(lua).close_absent_mods();
    let deferred = std::mem::take(&mut shared(lua).saves.deferred);
    deferred.into_iter().for_each(|(owner, function)| tasks::start_body(lua, owner, function, MultiValue::new()));
    level.into_iter().try_for_each(|owner| levels::announce(lua, owner, false))
}

/// During a load, runs the saved level's script unless it has run. That is once the main script asks for a level, so
/// that each body finds the definitions that it found the first time.
pub fn open_level(lua: &Lua) -> Result<()> {
    let Some((name, mode)) = shared(lua).saves.level.take() else { return Ok(()) };
    levels::open(lua, AssetPath::new(&name)?, mode).map(drop)
}

/// Runs the body of a saved module that only a handler or an earlier level had required.
fn revive_module(lua: &Lua, name: &str) -> Result<()> {
    let (host, (prefix, rest)) = (shared(lua), scripts::split(name));
    let (Some(module), Some(script)) = (rest.strip_prefix("lib/"), host.scripts.running.get(name)) else {
        return Ok(());
    };
    let exists = host.scripts.file(name).is_some() || super::LIBRARIES.iter().any(|library| library.0 == module);
    let (owner, wanted) = (
        script.owner.handlers(),
        exists && (prefix.is_empty() || host.mods.rank(name) > 0) && !host.scripts.modules.contains_key(name),
    );
    drop(host);
    if wanted {
        tasks::start(lua, owner, lua.globals().get("require")?, module.into_lua_multi(lua)?, None);
    }
    Ok(())
}
