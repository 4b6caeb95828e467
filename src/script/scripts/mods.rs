//! Mods: which are on, in what order, and starting and ending them.

use super::{MAIN, levels, run};
use crate::base::{Error, Result, suggest};
use crate::engine::Engine;
use crate::lifecycle::Owner;
use crate::script::{HostState, host_state};
use crate::vfs::{Project, mod_prefix};
use mlua::Lua;

pub struct Mods {
    /// Their prefixes, such as `mods/name/`, in load order.
    active: Vec<String>,
    /// The setting that chose them.
    choice: String,
    /// Their scripts wait for the game's to run first.
    unstarted: bool,
}

/// What [`HostState::choose_mods`] has changed.
pub struct ModChanges {
    /// The prefixes of the mods whose content has come or gone.
    pub moved: Vec<String>,
    /// The scripts that are to start.
    pub starting: Vec<String>,
}

impl Mods {
    pub fn new(project: &Project, engine: &mut Engine) -> Self {
        let choice = engine.settings().mods.clone();
        let (active, missing) = project.mods(&choice);
        missing.iter().for_each(|name| engine.trace().warn(&missing_mod(project, name)));
        engine.caller.owners.set_load_order(&active);
        Self { unstarted: !active.is_empty(), active, choice }
    }

    pub fn active(&self) -> &[String] {
        &self.active
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.active.iter().map(|prefix| short(prefix))
    }

    /// Whether a script is the game's, or that of a mod which is on.
    pub fn allows(&self, script: &str) -> bool {
        mod_prefix(script).is_empty() || self.active.iter().any(|prefix| prefix == mod_prefix(script))
    }

    pub fn are_chosen_by(&self, setting: &str) -> bool {
        self.choice == setting
    }

    pub fn are_unstarted(&self) -> bool {
        self.unstarted
    }

    /// Has their scripts wait for the game's again, for a load.
    pub fn unstart(&mut self) {
        self.unstarted = !self.active.is_empty();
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

impl HostState {
    /// A mod's main script, and its script for the level that is loaded.
    fn top_scripts(&self, prefix: &str) -> Vec<String> {
        let level = self.scripts.level.as_ref().map(|level| levels::script_name(&level.name));
        [MAIN.into()].into_iter().chain(level).map(|name| format!("{prefix}{name}")).collect()
    }

    /// Ends a mod's scripts, and takes away all that it has set. Its one-shots finish.
    fn close_mod(&mut self, prefix: &str) {
        let own = self.engine.caller.owners.named(prefix);
        self.engine.playback.voices.pass_on_one_shots(|owner| owner.mod_number == own.mod_number, Owner::RUN);
        self.scripts.names_where(|name, _| mod_prefix(name) == prefix).iter().for_each(|name| self.close(name));
        self.scripts
            .random
            .retain(|&script, _| self.engine.caller.owners.numbered(script).mod_number != own.mod_number);
        self.release_mod(own);
        self.accounts.close(own);
    }

    /// Brings the mods in line with the folders and the setting.
    pub(in crate::script) fn choose_mods(&mut self, lua: &Lua) -> Result<ModChanges> {
        let wanted = Mods { unstarted: self.mods.unstarted, ..Mods::new(&self.project, &mut self.engine) };
        let before = std::mem::replace(&mut self.mods, wanted).active;
        // A mod that has moved down in the order starts afresh.
        let mut rest = self.mods.active();
        let keeps_place =
            |prefix: &String| rest.iter().position(|other| other == prefix).map(|at| rest = &rest[at + 1..]).is_some();
        let (stayed, mut moved): (Vec<_>, Vec<_>) = before.into_iter().partition(keeps_place);
        moved.iter().for_each(|prefix| self.close_mod(prefix));
        let added: Vec<_> = self.mods.active.iter().filter(|prefix| !stayed.contains(prefix)).cloned().collect();
        let starting: Vec<_> = added.iter().flat_map(|prefix| self.top_scripts(prefix)).collect();
        starting.iter().try_for_each(|name| self.script(lua, name).map(drop))?;
        moved.extend(added);
        Ok(ModChanges { moved, starting })
    }
}

/// Runs the mods' bodies, unless they have run. That is when the game's bodies have waited or are about to play their
/// first sound: by then its buses exist, and nothing has been heard without the mods.
pub fn start_mods(lua: &Lua) {
    let mut host = host_state(lua);
    if std::mem::take(&mut host.mods.unstarted) {
        let names: Vec<_> = host.mods.active.iter().flat_map(|prefix| host.top_scripts(prefix)).collect();
        drop(host);
        names.iter().for_each(|name| run_unless_stopped(lua, name));
    }
}

/// Runs each mod's script for the level that has just been loaded.
pub fn open_level(lua: &Lua, script: &str) {
    let host = host_state(lua);
    let started = if host.mods.unstarted { &[] } else { host.mods.active() };
    let names: Vec<_> = started.iter().map(|prefix| format!("{prefix}{script}")).collect();
    drop(host);
    names.iter().for_each(|name| run_unless_stopped(lua, name));
}

fn run_unless_stopped(lua: &Lua, name: &str) {
    let mut host = host_state(lua);
    // An earlier body may have loaded another level.
    if !host.top_scripts(mod_prefix(name)).iter().any(|top| top == name) {
        return;
    }
    if host.scripts.get(&format!("{}{MAIN}", mod_prefix(name))).is_some_and(|main| main.is_stopped) {
        host.script(lua, name).into_iter().for_each(|script| script.is_stopped = true);
    } else {
        drop(host);
        run(lua, name);
    }
}
