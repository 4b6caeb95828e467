//! Trying new versions of scripts, all or nothing. The engine takes back what they do to the world, and this takes back
//! the rest.
//!
//! A trial lasts one tick at most. A body that waits on a load is taken back, and tried again once its files are in.

use super::finish::{close_unneeded_modules, finish_bodies, inherit_uses};
use super::heap::HeapCheckpoint;
use crate::base::{Error, ErrorKind, Result};
use crate::cache::Claim;
use crate::lifecycle::{Owner, SourceChange};
use crate::script::hooks::Hooks;
use crate::script::scripts::{self, Scripts, is_level, is_module};
use crate::script::{HostState, host_state};
use mlua::Lua;
use std::collections::BTreeSet;

type HostEffect = Box<dyn FnOnce(&Lua) -> Result<()> + Send>;

#[derive(Default)]
pub struct ScriptTrial {
    /// The first error, which fails the trial.
    error: Option<Error>,
    /// A body is waiting on a load.
    is_loading: bool,
    bodies: Vec<Owner>,
    effects: Vec<HostEffect>,
}

impl ScriptTrial {
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    pub fn note_loading(&mut self) {
        self.is_loading = true;
    }

    pub fn add_body(&mut self, body: Owner) {
        self.bodies.push(body);
    }
}

pub enum TrialOutcome {
    Replaced,
    Failed,
    /// With claims on the files that it waits for.
    Loading(Vec<Claim>),
}

/// What the host puts back after a failure.
struct Checkpoint {
    scripts: Scripts,
    hooks: Hooks,
    last_task: u64,
    quit: bool,
}

impl HostState {
    /// Whether `owner` is a new version of a body that is being tried.
    pub(in crate::script) fn is_on_trial(&self, owner: Owner) -> bool {
        self.trial.as_ref().is_some_and(|trial| trial.bodies.contains(&owner))
    }
}

/// Does what cannot be taken back: now, or once the reload has succeeded.
pub fn now_or_on_commit(lua: &Lua, effect: impl FnOnce(&Lua) -> Result<()> + Send + 'static) -> Result<()> {
    if let Some(trial) = &mut host_state(lua).trial {
        trial.effects.push(Box::new(effect));
        return Ok(());
    }
    effect(lua)
}

/// If it `may_wait`, a wait on a load makes it try again later.
pub fn run(lua: &Lua, group: &BTreeSet<String>, may_wait: bool) -> Result<TrialOutcome> {
    let heap = HeapCheckpoint::take(lua, group)?;
    let before = begin(&mut host_state(lua), group);
    let mut tops: Vec<_> = group.iter().filter(|name| !is_module(name)).collect();
    tops.sort_by_key(|name| is_level(name));
    for name in tops {
        if host_state(lua).trial.as_ref().is_some_and(|trial| trial.error.is_none()) {
            scripts::take_level_files(lua, name);
            scripts::run(lua, name);
        }
    }

    let mut host = host_state(lua);
    let ScriptTrial { error, is_loading, bodies, effects } = host.trial.take().unwrap_or_default();
    let waits = may_wait && is_loading && error.is_none();
    if error.is_none() && !waits {
        host.scripts.random.extend(before.scripts.random.clone());
        drop(host);
        commit(lua, group, &bodies, &before.scripts, effects);
        return Ok(TrialOutcome::Replaced);
    }
    host.accounts.forgive(bodies.into_iter());
    let claims = roll_back(&mut host, before, group, waits);
    drop(host);
    heap.restore(lua)?;
    let Some(error) = error else { return Ok(TrialOutcome::Loading(claims)) };
    let message = format!("{} (the edit is not in use)", error.message);
    host_state(lua).engine.trace().script_error(&Error { kind: ErrorKind::EditRefused, message, ..error });
    Ok(TrialOutcome::Failed)
}

fn begin(host: &mut HostState, group: &BTreeSet<String>) -> Checkpoint {
    host.follow_removals();
    let before = Checkpoint {
        scripts: host.scripts.clone(),
        hooks: host.hooks.clone(),
        last_task: host.tasks.last_serial(),
        quit: host.quit,
    };
    host.engine.begin_trial();
    let mut trial = ScriptTrial::default();
    for (name, old) in group.iter().filter_map(|name| Some((name, before.scripts.get(name)?))) {
        let body = host.engine.caller.owners.new_body(name);
        // The body rolls what it rolled before, so a declaration with random values in it is unchanged.
        host.scripts.insert(name, body, old.state.clone(), old.random_at_start.clone());
        host.engine.begin_rerun(body, host.engine.world.objects.bodies.record_of(old.owner), SourceChange::Edited);
        trial.add_body(body);
    }
    host.trial = Some(trial);
    before
}

fn commit(lua: &Lua, group: &BTreeSet<String>, bodies: &[Owner], before: &Scripts, effects: Vec<HostEffect>) {
    finish_bodies(lua, bodies);
    let mut host = host_state(lua);
    let mut dropped = BTreeSet::new();
    for (name, old) in group.iter().filter_map(|name| Some((name, before.get(name)?))) {
        dropped.extend(inherit_uses(&mut host, name, &old.uses));
        if is_module(name)
            && !host.scripts.modules.contains_key(name)
            && scripts::file_of(&host.project, name).is_none()
        {
            host.close(name);
        }
    }
    close_unneeded_modules(&mut host, &dropped);
    drop(host);
    effects.into_iter().for_each(|effect| effect(lua).unwrap_or_else(|error| host_state(lua).report(error)));
}

/// With `keep_files`, returns claims on the files that the trial had asked for.
fn roll_back(host: &mut HostState, before: Checkpoint, group: &BTreeSet<String>, keep_files: bool) -> Vec<Claim> {
    host.tasks.remove_all(|task| task.serial > before.last_task);
    let tried = std::mem::replace(&mut host.scripts, before.scripts);
    for (name, script) in group.iter().filter_map(|name| Some((name, tried.get(name)?))) {
        if let Some(old) = host.scripts.get_mut(name) {
            old.fix_paths = script.uses.keys().filter(|used| !is_module(used)).cloned().collect();
        }
    }
    host.hooks = before.hooks;
    host.quit = before.quit;
    host.engine.roll_back(keep_files)
}
