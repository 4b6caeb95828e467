//! Loading a save: an exact restore, and then the bodies run again as they would for a reload.

use super::format::{SavedGame, SavedLevel, SavedScript};
use super::refused_edits::RefusedEdits;
use super::save_named;
use crate::base::{AssetPath, Result, TaskId};
use crate::lifecycle::{Kind, Owner, RestoredHandles, SavedHandle, SourceChange};
use crate::script::binding::{Handle, handle_of_class};
use crate::script::scripts::{self, LIBRARIES, file_of, is_module, source_digest, split_name};
use crate::script::{Host, HostState, host_state, reload, tasks};
use crate::world::{Actors, Loops, Timers, Volumes};
use fastrand::Rng;
use mlua::{IntoLua, IntoLuaMulti, Lua, MultiValue, Value};
use std::collections::BTreeSet;

/// A load whose bodies are running.
pub struct Load {
    /// Until its script runs.
    level: Option<SavedLevel>,
    /// What the bodies defer waits until they have all run.
    pub deferred: Vec<TaskId>,
    /// The names of the saves that the bodies ask for.
    pub(super) saves: Vec<String>,
}

impl Host {
    /// Checks a save. It takes effect at the end of the next tick's scripts.
    pub fn load(&self, bytes: &[u8]) -> Result<()> {
        self.state().saves.pending = Some(SavedGame::from_bytes(bytes)?);
        Ok(())
    }
}

pub fn load_named(lua: &Lua, name: &str) -> Result<()> {
    let game = host_state(lua).saves.read(name, SavedGame::from_bytes)?;
    reload::now_or_on_commit(lua, |lua| {
        host_state(lua).saves.pending = Some(game);
        Ok(())
    })
}

pub fn load_pending(lua: &Lua) -> Result<()> {
    let mut host = host_state(lua);
    let Some(game) = host.saves.pending.take() else { return Ok(()) };
    let edits = RefusedEdits::set_aside(&mut host);
    host.engine.begin_level_change();
    host.load = Some(Load { level: game.level.clone(), deferred: Vec::new(), saves: Vec::new() });
    let restored = restore(&mut host, lua, &game);
    drop(host);
    let result = restored.and_then(|()| run_bodies(lua, &game));

    let mut host = host_state(lua);
    edits.put_back(&mut host);
    let saves = host.load.take().map(|load| load.saves);
    host.engine.world.objects.bodies.stop_unknown_replays();
    drop(host);
    reload::finish_reruns(lua);
    host_state(lua).engine.cache_mut().finish_level_change();
    result?;
    tasks::announce_ends(lua)?;
    let level = host_state(lua).scripts.level.as_ref().map(|level| level.owner);
    level.into_iter().try_for_each(|owner| scripts::announce_level(lua, owner, false))?;
    saves.iter().flatten().try_for_each(|name| save_named(lua, name).map(drop))?;
    tasks::emit(lua, "game_loaded", &MultiValue::new());
    Ok(())
}

/// Puts the saved world and the scripts' data in place of the running ones. No body has run yet.
fn restore(host: &mut HostState, lua: &Lua, game: &SavedGame) -> Result<()> {
    let is_scripts = |owner: Owner| ![Owner::RUN, Owner::GAME].contains(&owner);
    host.tasks.remove_all(|task| is_scripts(task.owner));
    host.hooks.release(&is_scripts);
    for (_, script) in host.scripts.iter().filter(|(_, script)| !script.owner.is_mod()) {
        host.accounts.close(script.owner);
    }
    host.scripts.clear();
    host.mods.unstart();
    host.scripts.sources = game.sources.keys().map(|name| (name.clone(), current_digest(host, name))).collect();
    for (name, &seed) in game.random.iter().filter(|(name, _)| host.mods.allows(name)) {
        host.scripts.random.insert(host.engine.caller.owners.named(name).script, Rng::with_seed(seed));
    }

    let changes: Vec<_> = game.scripts.iter().map(|saved| source_change(host, game, saved)).collect();
    let owners = game.scripts.iter().zip(&changes).map(|(saved, &change)| restore_script(host, lua, saved, change));
    let owners = owners.collect::<Result<_>>()?;
    let handles = host.engine.restore(&game.engine, owners)?;
    host.follow_removals();
    host.engine.world.objects.timers.ids().into_iter().try_for_each(|timer| host.schedule_timer(timer).map(drop))?;

    for (saved, change) in game.scripts.iter().zip(changes) {
        let (Some(state), Some(body)) = (&saved.state, host.scripts.get(&saved.name).map(|script| script.owner)) else {
            continue;
        };
        if let Value::Table(state) = state.to_lua(lua, &|handle| restore_handle(host, lua, &handles, handle))? {
            host.script(lua, &saved.name)?.state = state;
        }
        host.engine.begin_rerun(body, saved.run.as_ref().map(|run| run.body.clone()).unwrap_or_default(), change);
    }
    for (volume, state) in &game.volume_states {
        if let Some(id) = handles.object(volume)?.and_then(|object| object.as_kind::<Volumes>()) {
            let state = state.to_lua(lua, &|handle| restore_handle(host, lua, &handles, handle))?;
            host.hooks.volume_states.raw_set(Handle(id), state)?;
        }
    }
    Ok(())
}

/// The digest that a script, or a file that a body read, has now.
fn current_digest(host: &HostState, name: &str) -> u64 {
    let file = match name.strip_prefix("content/") {
        Some(path) => return host.engine.cache().vfs.get(path).map_or(0, scripts::content_digest),
        None => file_of(&host.project, name),
    };
    source_digest(file.map(|file| file.text().unwrap_or_default()).as_deref())
}

/// A script counts as edited if a module that it requires, or a file that it read, has been.
fn source_change(host: &HostState, game: &SavedGame, saved: &SavedScript) -> SourceChange {
    let Some(run) = &saved.run else { return SourceChange::Unknown };
    let has_changed = |name: &String| game.sources.get(name) != host.scripts.sources.get(name);
    if run.uses.keys().chain([&saved.name]).any(has_changed) { SourceChange::Edited } else { SourceChange::Unchanged }
}

/// Returns the owner of what the script's body had. None if its mod is not on.
fn restore_script(host: &mut HostState, lua: &Lua, saved: &SavedScript, change: SourceChange) -> Result<Option<Owner>> {
    let name = &saved.name;
    if !host.mods.allows(name) {
        return Ok(None);
    } else if saved.state.is_none() {
        return Ok(Some(host.engine.caller.owners.named(name)));
    }
    let script = host.script(lua, name)?;
    let body = script.owner;
    let Some(run) = &saved.run else { return Ok(Some(body)) };
    let random = Rng::with_seed(run.random_at_start);
    let at_save = std::mem::replace(&mut script.random_at_start, random.clone());
    script.random_after_opening = run.body.has_opened().then_some(at_save);
    host.scripts.random.insert(body.script, random);
    if change == SourceChange::Edited {
        return Ok(Some(host.engine.caller.owners.new_body(name)));
    }
    host.scripts.add_uses(name, run.uses.clone());
    Ok(Some(body))
}

fn restore_handle(host: &HostState, lua: &Lua, handles: &RestoredHandles, handle: &SavedHandle) -> Result<Value> {
    Ok(match (handles.object(handle)?, handle) {
        (Some(object), _) => match (object.as_kind::<Loops>(), object.as_kind::<Timers>()) {
            (Some(id), _) => host.engine.world.objects.loops.voice(id).map(Handle).into_lua(lua)?,
            (_, Some(id)) => host.engine.world.objects.timers.options(id).task.map(Handle).into_lua(lua)?,
            _ => handle_of_class(object.kind, object.key.as_ffi()),
        },
        (None, SavedHandle::Named { kind, .. } | SavedHandle::Unnamed { kind, .. }) if kind != Actors::NAME => {
            handle_of_class(kind, 0)
        }
        (None, _) => Value::Nil,
    })
}

/// Runs the bodies in the order that they first ran.
fn run_bodies(lua: &Lua, game: &SavedGame) -> Result<()> {
    let is_first = game.level.as_ref().is_some_and(|level| level.is_first);
    if is_first {
        open_saved_level(lua)?;
    }
    scripts::run(lua, scripts::MAIN);
    open_saved_level(lua)?;
    host_state(lua).scripts.level.iter_mut().for_each(|level| level.is_first = is_first);
    scripts::start_mods(lua);
    drop_what_edits_removed(&mut host_state(lua), game);
    game.scripts.iter().try_for_each(|saved| revive_module(lua, &saved.name))?;
    loop {
        let deferred = host_state(lua).load.as_mut().map(|load| std::mem::take(&mut load.deferred)).unwrap_or_default();
        if deferred.is_empty() {
            return Ok(());
        }
        for id in deferred {
            let Some((owner, function)) = host_state(lua).take_deferred(id) else { continue };
            let start = || tasks::start(lua, owner, function, MultiValue::new(), None);
            if owner.body == 0 { start() } else { scripts::in_opening(lua, owner, start) }
        }
    }
}

/// As at a reload, a script whose file has gone is emptied, and a module ends with the last body that required it.
fn drop_what_edits_removed(host: &mut HostState, game: &SavedGame) {
    let mut dropped = BTreeSet::new();
    for saved in game.scripts.iter().filter(|saved| saved.state.is_some()) {
        let (name, Some(run)) = (&saved.name, &saved.run) else { continue };
        if source_change(host, game, saved) != SourceChange::Edited {
            continue;
        }
        dropped.extend(reload::inherit_uses(host, name, &run.uses));
        if game.sources.get(name).is_some_and(|&digest| digest != 0) && file_of(&host.project, name).is_none() {
            match is_module(name) {
                true if host.scripts.modules.contains_key(name) => {}
                true => host.close(name),
                false => host.delete(name),
            }
        }
    }
    reload::close_unneeded_modules(host, &dropped);
}

/// During a load, runs the saved level's script unless it has run. That is once the main script asks for a level, so
/// that each body finds the definitions that it found the first time.
pub fn open_saved_level(lua: &Lua) -> Result<()> {
    let level = host_state(lua).load.as_mut().and_then(|load| load.level.take());
    let Some(SavedLevel { name, mode, .. }) = level else { return Ok(()) };
    scripts::open_level(lua, AssetPath::new(&name)?, mode).map(drop)
}

/// Runs the body of a saved module that only a handler or an earlier level had required.
fn revive_module(lua: &Lua, name: &str) -> Result<()> {
    let host = host_state(lua);
    let (Some(module), Some(script)) = (split_name(name).1.strip_prefix("lib/"), host.scripts.get(name)) else {
        return Ok(());
    };
    let exists = file_of(&host.project, name).is_some() || LIBRARIES.iter().any(|library| library.0 == module);
    if !exists || host.scripts.modules.contains_key(name) {
        return Ok(());
    }
    let owner = script.owner.lasting();
    drop(host);
    tasks::start(lua, owner, lua.globals().get("require")?, module.into_lua_multi(lua)?, None);
    Ok(())
}
