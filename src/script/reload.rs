//! Acting on edits: which scripts they reach, and when to try their new versions.

use super::scripts::{self, is_module};
use super::staging::{self, Outcome};
use super::{Shared, levels, shared, tasks};
use crate::base::{AssetPath, Event, Owner, Result};
use crate::vfs::{Edit, mod_prefix};
use mlua::{IntoLuaMulti, Lua};
use std::collections::BTreeSet;

/// A body that waits on more loads than this, one after another, takes over while it is still waiting.
const MAX_TRIES: u32 = 64;

/// Scripts that are replaced together or not at all.
struct Attempt {
    group: BTreeSet<String>,
    /// Holds the files that the new versions have asked for, while those load.
    keeper: Owner,
    tries: u32,
}

#[derive(Default)]
pub struct Reloads {
    /// For the next tick.
    pub edits: Vec<Edit>,
    attempts: Vec<Attempt>,
}

impl Reloads {
    pub fn is_busy(&self) -> bool {
        !self.edits.is_empty() || !self.attempts.is_empty()
    }
}

/// A reload's share of a tick.
pub fn tend(lua: &Lua) -> Result<()> {
    let mut host = shared(lua);
    if !host.reloads.edits.is_empty() || host.mods.choice != host.engine.settings().mods {
        host.take_edits(lua)?;
    }
    let attempts = std::mem::take(&mut host.reloads.attempts);
    drop(host);
    tasks::announce_ends(lua)?;
    for mut attempt in attempts {
        let mut host = shared(lua);
        attempt.group.retain(|name| host.scripts.running.get(name).is_some_and(|script| script.stale));
        if host.engine.io.cache.is_loading_for(attempt.keeper) {
            host.reloads.attempts.push(attempt);
            continue;
        }
        drop(host);
        let outcome = staging::attempt(lua, &attempt.group, (attempt.tries < MAX_TRIES).then_some(attempt.keeper))?;
        if outcome == Outcome::Loading {
            shared(lua).reloads.attempts.push(Attempt { tries: attempt.tries + 1, ..attempt });
            continue;
        }
        shared(lua).engine.release(attempt.keeper);
        for name in attempt.group.iter().filter(|_| outcome == Outcome::Replaced) {
            let file = shared(lua).scripts.file(name);
            let version = shared(lua).scripts.running.get(name).map(|script| script.owner.body);
            if let Some(file) = &file {
                shared(lua).engine.io.trace.say(Event::Reload { file: file.name() });
            }
            tasks::emit(lua, "script_reloaded", &(name.as_str(), version).into_lua_multi(lua)?);
        }
    }
    Ok(())
}

impl Shared {
    fn take_edits(&mut self, lua: &Lua) -> Result<()> {
        let edits = std::mem::take(&mut self.reloads.edits);
        self.engine.io.trace.forget_shown();
        edits.iter().for_each(|edit| self.scripts.project.apply(edit));
        let (moved, starting) = self.choose_mods(lua)?;

        let (project, cache) = (&self.scripts.project, &mut self.engine.io.cache);
        let edited = edits.iter().filter_map(|edit| AssetPath::new(edit.inside("content/")?).ok());
        let content = edited.chain(moved.iter().flat_map(|prefix| project.content_of(prefix))).collect();
        let content = project.overlay(&mut cache.vfs, &self.mods.active, content);
        cache.refresh(&content);
        let mut changed: BTreeSet<_> = content.iter().map(|path| format!("content/{path}")).collect();
        self.tell_edits(&edits, &moved);
        changed.extend(edits.iter().filter(|edit| edit.inside("scripts/").is_some()).map(|edit| edit.path.to_string()));

        let deleted = self.scripts.running.keys().filter(|name| {
            !is_module(name)
                && self.scripts.file(name).is_none()
                && scripts::paths(name).iter().any(|path| changed.contains(path))
        });
        deleted.cloned().collect::<Vec<_>>().iter().for_each(|name| self.empty(name, true));
        let edited_mods: BTreeSet<_> =
            edits.iter().map(|edit| mod_prefix(edit.path.as_str())).filter(|prefix| !prefix.is_empty()).collect();
        let mut hit = Vec::new();
        for (name, script) in &mut self.scripts.running {
            let revived = script.stopped && edited_mods.contains(mod_prefix(name));
            if revived || starting.contains(name) || script.uses.keys().any(|used| changed.contains(used)) {
                script.stale = true;
                hit.push(name.clone());
            }
        }
        hit.sort_by_key(|name| (self.mods.rank(name), levels::is_level(name)));
        hit.iter().for_each(|name| self.plan_attempt(name));
        Ok(())
    }

    /// Tells of all but the scripts that changed, which have yet to be tried. A mod that has gone stands for its files.
    fn tell_edits(&mut self, edits: &[Edit], moved_mods: &[String]) {
        let gone: Vec<_> = moved_mods.iter().filter(|prefix| !self.mods.active.contains(prefix)).collect();
        let trace = &mut self.engine.io.trace;
        gone.iter().for_each(|prefix| trace.say(Event::Remove { file: prefix }));
        for edit in edits {
            let path = edit.path.as_str();
            let is_content = edit.inside("content/").is_some();
            match &edit.file {
                Some(file) if is_content => trace.say(Event::Reload { file: file.name() }),
                None if (is_content || path.ends_with(".lua"))
                    && !gone.iter().any(|gone| *gone == mod_prefix(path)) =>
                {
                    trace.say(Event::Remove { file: path })
                }
                _ => {}
            }
        }
    }

    /// Groups a script with all that are stale and tied to it by a stale module.
    fn plan_attempt(&mut self, name: &str) {
        let running = &self.scripts.running;
        let mut group = BTreeSet::from([name.to_string()]);
        let tied = |a: &String, b: &String| running[a].uses.contains_key(b) || running[b].uses.contains_key(a);
        let stale = || running.iter().filter(|(_, script)| script.stale).map(|(name, _)| name);
        while let Some(next) =
            stale().find(|other| !group.contains(*other) && group.iter().any(|member| tied(member, other)))
        {
            group.insert(next.clone());
        }
        match self.reloads.attempts.iter_mut().find(|attempt| !attempt.group.is_disjoint(&group)) {
            Some(attempt) => attempt.group.append(&mut group),
            None => {
                self.scripts.bodies += 1;
                self.reloads.attempts.push(Attempt {
                    group,
                    keeper: Owner { body: self.scripts.bodies, ..Owner::RUN },
                    tries: 0,
                });
            }
        }
    }
}
