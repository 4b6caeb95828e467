//! Trying new versions of scripts, all or nothing. [`crate::engine`] takes back what they do to the world, and this
//! takes back the rest.
//!
//! A try lasts one tick at most. A body that waits on a load is taken back, and tried again once its files are in.

use super::handle::Handle;
use super::scheduler::{Job, Trigger};
use super::scripts::{self, Script, is_module};
use super::{Shared, levels, shared, tasks};
use crate::base::{ActorId, Error, Map, Owner, Result, VolumeId};
use crate::vfs::mod_prefix;
use foldhash::HashSet;
use mlua::{Function, IntoLuaMulti, Lua, Table, Value};
use std::collections::BTreeSet;

/// What the error of a reload that was taken back ends with, in brackets.
pub const EDIT_REFUSED: &str = "the edit is not in use";

type Effect = Box<dyn FnOnce(&Lua) -> Result<()> + Send>;

#[derive(Default)]
pub struct Staged {
    /// The first error, which fails the try.
    pub error: Option<Error>,
    /// A body is waiting on a load.
    pub loading: bool,
    /// Each new body, with the script as it was if there was one.
    bodies: Vec<(String, Owner, Option<Script>)>,
    later: Vec<Effect>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Replaced,
    Failed,
    Loading,
}

/// What the host puts back after a failure.
struct Before {
    modules: Map<String, Option<Value>>,
    ray_cast: Option<(Owner, Function)>,
    quit: bool,
}

/// A volume that an edit has removed with actors in it. They leave it, so that what their entering took is given back.
struct Abandoned {
    id: VolumeId,
    owner: Owner,
    inside: Vec<ActorId>,
    handler: Function,
    state: Table,
}

impl Abandoned {
    fn report(self, lua: &Lua) -> Result<()> {
        shared(lua).volume_states.insert(self.id, self.state);
        for actor in self.inside {
            tasks::start(lua, self.owner, self.handler.clone(), (Handle(actor), "leave").into_lua_multi(lua)?, None);
        }
        shared(lua).volume_states.remove(&self.id);
        Ok(())
    }
}

/// Does what cannot be taken back: now, or once the reload has succeeded.
pub fn later(lua: &Lua, effect: impl FnOnce(&Lua) -> Result<()> + Send + 'static) -> Result<()> {
    let mut host = shared(lua);
    match &mut host.staged {
        Some(staged) => staged.later.push(Box::new(effect)),
        None => {
            drop(host);
            effect(lua)?;
        }
    }
    Ok(())
}

/// With a `keeper`, a wait on a load makes it try again later.
pub fn attempt(lua: &Lua, group: &BTreeSet<String>, keeper: Option<Owner>) -> Result<Outcome> {
    let host = shared(lua);
    let (states, copy_tables) = (host.states_within_reach(group), host.kit.copy_tables.clone());
    drop(host);
    let put_tables_back: Function = tasks::unmetered(lua, &copy_tables, states)?;
    let mut host = shared(lua);
    let (random, before) = (host.scripts.random.clone(), host.begin_staging(group));
    drop(host);
    let mut tops: Vec<_> = group.iter().filter(|name| !is_module(name)).collect();
    tops.sort_by_key(|name| levels::is_level(name));
    for name in tops {
        if shared(lua).staged.as_ref().is_some_and(|staged| staged.error.is_none()) {
            levels::take_files(lua, name);
            scripts::run(lua, name);
        }
    }

    let mut host = shared(lua);
    host.scripts.random.extend(random);
    host.accounts.convicted.clear();
    let Staged { error, loading, bodies, later } = *host.staged.take().unwrap_or_default();
    let keeper = keeper.filter(|_| loading && error.is_none());
    if error.is_none() && keeper.is_none() {
        let leaves = host.commit(bodies);
        drop(host);
        leaves.into_iter().try_for_each(|leave| leave.report(lua))?;
        later.into_iter().for_each(|effect| effect(lua).unwrap_or_else(|error| shared(lua).report(error)));
        return Ok(Outcome::Replaced);
    }
    host.roll_back(before, bodies, keeper)?;
    drop(host);
    tasks::unmetered::<()>(lua, &put_tables_back, ())?;
    let Some(error) = error else { return Ok(Outcome::Loading) };
    shared(lua)
        .engine
        .io
        .trace
        .script_error(&Error { message: format!("{} ({EDIT_REFUSED})", error.message), ..error });
    Ok(Outcome::Failed)
}

impl Shared {
    /// The `state` of each of `group`, and the `state` and the table of each module that they can call.
    fn states_within_reach(&self, group: &BTreeSet<String>) -> Vec<Table> {
        let shares_mod = |name: &str| group.iter().any(|member| mod_prefix(member) == mod_prefix(name));
        let reached = self
            .scripts
            .running
            .iter()
            .filter(|(name, _)| group.contains(*name) || (is_module(name) && shares_mod(name)));
        let module = |name| self.scripts.modules.get(name)?.as_ref()?.as_table().cloned();
        reached.flat_map(|(name, script)| [Some(script.state.clone()), module(name)]).flatten().collect()
    }

    fn begin_staging(&mut self, group: &BTreeSet<String>) -> Before {
        let before = Before { modules: self.scripts.modules.clone(), ray_cast: self.ray_cast.clone(), quit: self.quit };
        self.engine.begin_staging();
        self.staged = Some(Box::default());
        for name in group {
            let Script { owner, state, random, .. } = self.scripts.running[name].clone();
            // The body rolls what it rolled before, so a declaration with random values in it is unchanged.
            self.scripts.random.insert(owner.script, random.clone());
            self.scripts.modules.remove(name);
            self.new_body(name, owner.script, state, random);
        }
        before
    }

    pub(super) fn note_new_body(&mut self, name: &str, new: Owner, old: Option<Script>) {
        if let Some(staged) = &mut self.staged {
            self.engine.stage_body(old.as_ref().map_or(Owner { body: u32::MAX, ..new }, |old| old.owner), new);
            staged.bodies.push((name.into(), new, old));
        }
    }

    /// The volumes of `body` that are in use and that no new volume has taken over.
    fn abandoned_by(&self, body: Owner) -> impl Iterator<Item = Abandoned> {
        self.engine
            .volumes
            .iter()
            .filter(move |(_, volume)| volume.owner == body && !volume.inside.is_empty())
            .filter_map(move |(id, volume)| {
                let (_, task) = *self.tasks.waiting_for(&Trigger::Volume(id)).first()?;
                let Job::Handler(handler) = self.tasks.get(task)?.job.clone() else { return None };
                let state = self.volume_states.get(&id)?.clone();
                Some(Abandoned {
                    id,
                    owner: body.handlers(),
                    inside: volume.inside.iter().copied().collect(),
                    handler,
                    state,
                })
            })
    }

    fn commit(&mut self, bodies: Vec<(String, Owner, Option<Script>)>) -> Vec<Abandoned> {
        for (old, new) in self.engine.commit() {
            let state = self.volume_states.remove(&old);
            self.volume_states.extend(state.map(|state| (new, state)));
        }
        let (mut dropped, mut abandoned) = (BTreeSet::new(), Vec::new());
        for (name, old) in bodies.into_iter().filter_map(|(name, _, old)| Some((name, old?))) {
            abandoned.extend(self.abandoned_by(old.owner));
            self.remove_things_of(old.owner);
            let (early, late): (Vec<_>, Vec<_>) = old.uses.into_iter().partition(|used| used.1);
            dropped.extend(early.into_iter().map(|used| used.0).filter(|used| is_module(used)));
            // Handlers that have yet to run again will ask for these.
            if let Some(new) = self.scripts.running.get_mut(&name) {
                late.into_iter().for_each(|(used, _)| _ = new.uses.entry(used).or_default());
            }
            if is_module(&name) && !self.scripts.modules.contains_key(&name) && self.scripts.file(&name).is_none() {
                self.close(&name);
            }
        }
        // A module ends with the last body that required it.
        let others = self.scripts.running.iter().filter(|(name, _)| !dropped.contains(*name));
        let needed: HashSet<_> = others.flat_map(|(_, script)| script.uses.keys().cloned()).collect();
        dropped.iter().filter(|name| !needed.contains(*name)).for_each(|name| self.close(name));
        abandoned
    }

    fn roll_back(
        &mut self,
        before: Before,
        bodies: Vec<(String, Owner, Option<Script>)>,
        keeper: Option<Owner>,
    ) -> Result<()> {
        let restored = self.engine.roll_back();
        (self.scripts.modules, self.ray_cast, self.quit) = (before.modules, before.ray_cast, before.quit);
        for (name, new, old) in bodies {
            if let Some(keeper) = keeper {
                self.engine.io.cache.keep_files(new, keeper);
            }
            self.remove_things_of(new);
            if let (Some(tried), Some(mut old)) = (self.scripts.running.remove(&name), old) {
                // The fix may be in a file that only the new version uses.
                tried
                    .uses
                    .into_keys()
                    .filter(|used| !is_module(used))
                    .for_each(|used| _ = old.uses.entry(used).or_default());
                self.scripts.running.insert(name, old);
            }
        }
        restored
    }
}
