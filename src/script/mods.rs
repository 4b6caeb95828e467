//! Mods: which are on, in what order, and starting and ending them.

use super::{Shared, levels, scripts, shared};
use crate::base::{Error, Result, ensure, suggest};
use crate::engine::Engine;
use crate::vfs::{Project, mod_prefix};
use mlua::Lua;

pub struct Mods {
    /// Their prefixes, such as `mods/name/`, in load order.
    pub active: Vec<String>,
    /// The setting that chose them.
    pub choice: String,
    /// Their scripts wait for the game's to run first.
    pub unstarted: bool,
}

impl Mods {
    pub fn new(project: &Project, engine: &mut Engine) -> Self {
        let choice = engine.settings().mods.clone();
        let (active, missing) = project.mods(&choice);
        missing.iter().for_each(|name| engine.io.trace.warn(&missing_mod(project, name)));
        Self { unstarted: !active.is_empty(), active, choice }
    }

    /// A script's place in the load order.
    pub fn rank(&self, script: &str) -> u32 {
        self.active.iter().position(|prefix| prefix == mod_prefix(script)).map_or(0, |place| place as u32 + 1)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.active.iter().map(|prefix| short(prefix))
    }
}

/// The error for a name in the setting `mods` that the project has no mod of.
pub fn missing_mod(project: &Project, name: &str) -> Error {
    let all = project.mods("*").0;
    Error::new(format!("mods/ has no '{name}'{}", suggest(name, all.iter().map(|prefix| short(prefix)))))
}

fn short(prefix: &str) -> &str {
    &prefix["mods/".len()..prefix.len() - 1]
}

impl Shared {
    pub(super) fn refuse_mods(&self) -> Result<()> {
        ensure!(mod_prefix(self.acting_name()).is_empty(), "only the game may do this, and no mod");
        Ok(())
    }

    /// A mod's main script, and its script for the level that is loaded.
    fn top_scripts(&self, prefix: &str) -> Vec<String> {
        let level = self.level.as_ref().map(|level| levels::script_name(&level.name));
        [scripts::MAIN.into()].into_iter().chain(level).map(|name| format!("{prefix}{name}")).collect()
    }

    /// Ends the scripts of every mod that is not on. Their one-shots finish.
    pub(super) fn close_absent_mods(&mut self) {
        let absent =
            self.scripts.running.iter().filter(|(name, _)| !mod_prefix(name).is_empty() && self.mods.rank(name) == 0);
        for (name, owner) in absent.map(|(name, script)| (name.clone(), script.owner)).collect::<Vec<_>>() {
            self.engine.voices.bequeath(owner.handlers(), crate::base::Owner::RUN);
            self.close(&name);
        }
    }

    /// Brings the mods in line with the folders and the setting. Gives those whose content has come or gone, and the
    /// scripts that are to start.
    pub(super) fn choose_mods(&mut self, lua: &Lua) -> Result<(Vec<String>, Vec<String>)> {
        let wanted = Mods::new(&self.scripts.project, &mut self.engine).active;
        self.mods.choice.clone_from(&self.engine.settings().mods);
        // A mod that has moved down in the order starts afresh.
        let (before, mut rest) = (self.mods.active.clone(), &wanted[..]);
        self.mods
            .active
            .retain(|prefix| rest.iter().position(|other| other == prefix).map(|at| rest = &rest[at + 1..]).is_some());
        self.close_absent_mods();
        let stayed = std::mem::replace(&mut self.mods.active, wanted);
        self.engine.ranks = self.engine.script_names().iter().map(|name| self.mods.rank(name)).collect();
        let added = self.mods.active.iter().filter(|prefix| !stayed.contains(prefix));
        let starting: Vec<_> = added.clone().flat_map(|prefix| self.top_scripts(prefix)).collect();
        let moved = before.into_iter().filter(|prefix| !stayed.contains(prefix)).chain(added.cloned()).collect();
        starting.iter().try_for_each(|name| self.script(lua, name).map(drop))?;
        Ok((moved, starting))
    }
}

/// Runs the mods' bodies, unless they have run. That is when the game's bodies have waited or are about to play their
/// first sound: by then its buses exist, and nothing has been heard without the mods.
pub fn start(lua: &Lua) {
    let mut host = shared(lua);
    if std::mem::take(&mut host.mods.unstarted) {
        let names: Vec<_> = host.mods.active.iter().flat_map(|prefix| host.top_scripts(prefix)).collect();
        drop(host);
        names.iter().for_each(|name| run_unless_stopped(lua, name));
    }
}

/// Runs each mod's script for the level that has just been loaded.
pub fn open_level(lua: &Lua, script: &str) {
    let host = shared(lua);
    let names: Vec<_> =
        host.mods.active.iter().filter(|_| !host.mods.unstarted).map(|prefix| format!("{prefix}{script}")).collect();
    drop(host);
    names.iter().for_each(|name| run_unless_stopped(lua, name));
}

fn run_unless_stopped(lua: &Lua, name: &str) {
    let mut host = shared(lua);
    let stopped =
        host.scripts.running.get(&format!("{}{}", mod_prefix(name), scripts::MAIN)).is_some_and(|main| main.stopped);
    // An earlier body may have loaded another level.
    let wanted = host.top_scripts(mod_prefix(name)).iter().any(|top| top == name);
    if wanted && stopped && host.script(lua, name).is_ok() {
        if let Some(script) = host.scripts.running.get_mut(name) {
            script.stopped = true;
        }
    } else if wanted {
        drop(host);
        scripts::run(lua, name);
    }
}
