//! Acting on edits: which scripts they reach, and when to try their new versions.

mod finish;
mod heap;
mod trial;

pub use finish::{close_unneeded_modules, finish_reruns, inherit_uses};
pub use trial::{ScriptTrial, now_or_on_commit};

use super::scripts::{self, MAIN, file_of, is_level, is_module, split_name};
use super::{HostState, host_state, tasks};
use crate::base::{AssetPath, Event, Result};
use crate::cache::{Claim, RequestStatus};
use crate::lifecycle::Owner;
use crate::vfs::{Edit, mod_prefix};
use mlua::Lua;
use std::collections::BTreeSet;
use trial::TrialOutcome;

/// A body that waits on more loads than this, one after another, takes over while it is still waiting.
const MAX_TRIES: u32 = 64;

/// Scripts that are replaced together or not at all.
#[derive(Default)]
struct Attempt {
    group: BTreeSet<String>,
    /// Holds the files that the new versions have asked for, while those load.
    claims: Vec<Claim>,
    tries: u32,
}

#[derive(Default)]
pub struct Reloads {
    /// For the next tick.
    edits: Vec<Edit>,
    attempts: Vec<Attempt>,
}

impl Reloads {
    /// They take effect together, at the start of the next tick.
    pub fn edit(&mut self, edits: impl IntoIterator<Item = Edit>) {
        self.edits.extend(edits);
    }

    pub fn is_busy(&self) -> bool {
        !self.edits.is_empty() || !self.attempts.is_empty()
    }

    /// Groups a script with all that are stale and tied to it by a stale module.
    fn plan_attempt(&mut self, name: &str, scripts: &scripts::Scripts) {
        let mut group = BTreeSet::from([name.to_string()]);
        let uses = |a: &str, b: &str| scripts.get(a).is_some_and(|script| script.uses.contains_key(b));
        let stale = scripts.names_where(|_, script| script.is_stale);
        let is_tied = |other: &String, group: &BTreeSet<String>| {
            group.iter().any(|member| uses(member, other) || uses(other, member))
        };
        while let Some(next) = stale.iter().find(|other| !group.contains(*other) && is_tied(other, &group)) {
            group.insert(next.clone());
        }
        match self.attempts.iter_mut().find(|attempt| !attempt.group.is_disjoint(&group)) {
            Some(attempt) => attempt.group.append(&mut group),
            None => self.attempts.push(Attempt { group, ..Attempt::default() }),
        }
    }
}

/// A reload's share of a tick.
pub fn tend(lua: &Lua) -> Result<()> {
    let mut host = host_state(lua);
    if !host.reloads.edits.is_empty() || !host.mods.are_chosen_by(&host.engine.settings().mods) {
        take_edits(&mut host, lua)?;
    }
    let attempts = std::mem::take(&mut host.reloads.attempts);
    drop(host);
    tasks::announce_ends(lua)?;
    attempts.into_iter().try_for_each(|attempt| try_again(lua, attempt))
}

fn try_again(lua: &Lua, mut attempt: Attempt) -> Result<()> {
    let mut host = host_state(lua);
    attempt.group.retain(|name| host.scripts.get(name).is_some_and(|script| script.is_stale));
    if attempt.claims.iter().any(|&claim| host.engine.cache().status_of_claim(claim) == RequestStatus::Loading) {
        host.reloads.attempts.push(attempt);
        return Ok(());
    }
    drop(host);
    let outcome = trial::run(lua, &attempt.group, attempt.tries < MAX_TRIES)?;
    let mut host = host_state(lua);
    if let TrialOutcome::Loading(claims) = outcome {
        attempt.claims.extend(claims);
        host.reloads.attempts.push(Attempt { tries: attempt.tries + 1, ..attempt });
        return Ok(());
    }
    attempt.claims.into_iter().for_each(|claim| host.engine.cache_mut().give_up(claim, false));
    // No voice ends for the sake of a reference that no script held.
    host.engine.cache_mut().take_unloaded();
    drop(host);
    if !matches!(outcome, TrialOutcome::Replaced) {
        return Ok(());
    }
    let mut reloaded = Vec::new();
    for name in &attempt.group {
        let host = &mut *host_state(lua);
        match file_of(&host.project, name) {
            Some(file) => host.engine.trace().say(Event::Reload { file: file.name() }),
            // A mod need not have a script for the level.
            None if is_level(name) && !mod_prefix(name).is_empty() => continue,
            None => {}
        }
        reloaded.push(name);
    }
    reloaded.into_iter().try_for_each(|name| finish::announce(lua, name))
}

fn take_edits(host: &mut HostState, lua: &Lua) -> Result<()> {
    let edits = std::mem::take(&mut host.reloads.edits);
    host.engine.trace().forget_shown();
    edits.iter().for_each(|edit| host.project.apply(edit));
    let mods = host.choose_mods(lua)?;
    let edited = edits.iter().filter_map(|edit| AssetPath::new(edit.inside("content/")?).ok());
    let content = edited.chain(mods.moved.iter().flat_map(|prefix| host.project.content_of(prefix))).collect();
    let content = host.project.overlay(&mut host.engine.cache_mut().vfs, host.mods.active(), content);
    host.engine.cache_mut().refresh(&content);
    tell_edits(host, &edits, &mods.moved);

    let mut changed: BTreeSet<_> = content.iter().map(|path| format!("content/{path}")).collect();
    changed.extend(edits.iter().filter(|edit| edit.inside("scripts/").is_some()).map(|edit| edit.path.to_string()));
    let is_deleted = |name: &str| {
        !is_module(name)
            && file_of(&host.project, name).is_none()
            && scripts::paths(name).iter().any(|path| changed.contains(path))
    };
    host.scripts.names_where(|name, _| is_deleted(name)).iter().for_each(|name| host.delete(name));

    let edited_mods: BTreeSet<_> =
        edits.iter().map(|edit| mod_prefix(edit.path.as_str())).filter(|prefix| !prefix.is_empty()).collect();
    let mut hit = host.scripts.names_where(|name, script| {
        let is_revived = script.is_stopped && edited_mods.contains(mod_prefix(name));
        is_revived
            || mods.starting.iter().any(|other| other == name)
            || script.uses.keys().chain(&script.fix_paths).any(|used| changed.contains(used))
    });
    hit.iter().for_each(|name| host.scripts.get_mut(name).into_iter().for_each(|script| script.is_stale = true));
    let rank = |name: &str| host.scripts.get(name).map(|script| host.engine.caller.owners.rank(script.owner));
    hit.sort_by_key(|name| (rank(name), is_level(name)));
    hit.iter().for_each(|name| host.reloads.plan_attempt(name, &host.scripts));
    Ok(())
}

impl HostState {
    /// Removes all that a script whose file has gone had made, and its `state`. A mod's main script takes with it what
    /// the mod has set.
    pub(in crate::script) fn delete(&mut self, name: &str) {
        self.empty(name, true);
        let owner = self.scripts.get(name).map_or(Owner::RUN, |script| script.owner);
        if owner.is_mod() && split_name(name).1 == MAIN {
            self.release_mod(owner);
        }
    }
}

/// Tells of all but the scripts that changed, which have yet to be tried. A mod that has gone stands for its files.
fn tell_edits(host: &mut HostState, edits: &[Edit], moved_mods: &[String]) {
    let gone: Vec<_> = moved_mods.iter().filter(|prefix| !host.mods.allows(prefix)).collect();
    let trace = host.engine.trace();
    gone.iter().for_each(|prefix| trace.say(Event::Remove { file: prefix }));
    for edit in edits {
        let (path, is_content) = (edit.path.as_str(), edit.inside("content/").is_some());
        let is_told = gone.iter().any(|gone| *gone == mod_prefix(path));
        match &edit.file {
            Some(file) if is_content => trace.say(Event::Reload { file: file.name() }),
            None if (is_content || path.ends_with(".lua")) && !is_told => trace.say(Event::Remove { file: path }),
            _ => {}
        }
    }
}
