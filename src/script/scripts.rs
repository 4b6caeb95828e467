//! Scripts: running their bodies, and removing all that they made.

use super::{Shared, compile, diagnose, sandbox, shared, tasks};
use crate::base::{Error, Map, Owner, Place, Result};
use crate::vfs::{File, Project, mod_prefix};
use mlua::{Function, Lua, MultiValue, Table, Value};
use std::collections::BTreeMap;
use std::hash::Hasher;

pub const MAIN: &str = "main";

#[derive(Clone)]
pub struct Script {
    /// Its body.
    pub owner: Owner,
    pub state: Table,
    /// The paths whose change reloads it, and the modules that it requires, through others too. Each says whether the
    /// body asked for it before its first wait.
    pub uses: BTreeMap<String, bool>,
    /// Its random stream as its body found it.
    pub random: fastrand::Rng,
    /// What is running is not what its files say.
    pub stale: bool,
    /// It went over a limit.
    pub stopped: bool,
}

pub struct Scripts {
    pub project: Project,
    /// By name: `main`, `levels/NAME` or `lib/NAME`, after `mods/NAME/` for a mod's.
    pub running: BTreeMap<String, Script>,
    /// What each module returned. None while its body runs.
    pub modules: Map<String, Option<Value>>,
    /// The text of every chunk that a user wrote, by its name.
    pub texts: BTreeMap<String, String>,
    /// The scripts that have ended since `script_ended` was last emitted.
    pub ended: Vec<String>,
    pub bodies: u32,
    pub seed: u64,
    /// Each script has its own stream, so that one's rolls do not shift another's.
    pub random: Map<u32, fastrand::Rng>,
}

/// A script's mod's prefix, and the rest of its name.
pub fn split(name: &str) -> (&str, &str) {
    name.split_at(mod_prefix(name).len())
}

pub fn is_module(name: &str) -> bool {
    split(name).1.starts_with("lib/")
}

/// The paths at which a script may be, the first choice first.
pub fn paths(name: &str) -> Vec<String> {
    let (prefix, rest) = split(name);
    if is_module(name) {
        // A mod has its own copy of any of the game's modules that it requires.
        return [prefix, ""]
            .iter()
            .flat_map(|prefix| [".lua", "/init.lua"].map(|end| format!("{prefix}scripts/{rest}{end}")))
            .collect();
    }
    let short = rest.strip_prefix("levels/").and_then(|level| level.trim_end_matches(".cry").rsplit('/').next());
    let short = short.map(|short| format!("{prefix}scripts/levels/{short}.lua"));
    [format!("{prefix}scripts/{rest}.lua")].into_iter().chain(short).collect()
}

impl Scripts {
    pub fn new(project: Project, seed: u64) -> Self {
        Self {
            project,
            running: BTreeMap::new(),
            modules: Map::default(),
            texts: BTreeMap::new(),
            ended: Vec::new(),
            bodies: 0,
            seed,
            random: Map::default(),
        }
    }

    pub fn file(&self, name: &str) -> Option<File> {
        paths(name).iter().find_map(|path| self.project.get(path)).cloned()
    }
}

impl Shared {
    /// The script called `name`, which is made if it is not running yet.
    pub(super) fn script(&mut self, lua: &Lua, name: &str) -> Result<&Script> {
        if !self.scripts.running.contains_key(name) {
            let number = self.engine.script_number(name, self.mods.rank(name));
            let mut seed = fnv::FnvHasher::default();
            seed.write(&[&self.scripts.seed.to_le_bytes(), name.as_bytes()].concat());
            let random =
                self.scripts.random.entry(number).or_insert_with(|| fastrand::Rng::with_seed(seed.finish())).clone();
            self.new_body(name, number, lua.create_table()?, random);
        }
        Ok(&self.scripts.running[name])
    }

    /// Gives a script a body that has not run yet, in place of any that it has.
    pub(super) fn new_body(&mut self, name: &str, script: u32, state: Table, random: fastrand::Rng) {
        self.scripts.bodies += 1;
        let (owner, uses) =
            (Owner { script, body: self.scripts.bodies }, paths(name).into_iter().map(|path| (path, true)).collect());
        let old = self
            .scripts
            .running
            .insert(name.into(), Script { owner, state, uses, random, stale: false, stopped: false });
        self.note_new_body(name, owner, old);
    }

    /// Whether the project has a module of that name.
    pub(crate) fn has_module(&self, name: &str) -> bool {
        self.scripts.file(&format!("lib/{name}")).is_some()
    }

    pub(super) fn acting_name(&self) -> &str {
        &self.engine.script_names()[self.engine.acting.script as usize]
    }

    /// Whether `owner` is a script that is running, or its present body.
    pub(super) fn is_live(&self, owner: Owner) -> bool {
        let script = self.scripts.running.get(&self.engine.script_names()[owner.script as usize]);
        owner == Owner::RUN || script.is_some_and(|script| !script.stopped && owner.covers(script.owner))
    }

    /// Has the acting script reloaded when one of `uses` changes.
    pub(super) fn depend_on(&mut self, uses: impl IntoIterator<Item = (String, bool)>) {
        let opening = self.engine.is_opening() && self.engine.acting.body != 0;
        if let Some(script) =
            self.scripts.running.get_mut(&self.engine.script_names()[self.engine.acting.script as usize])
        {
            uses.into_iter().for_each(|(used, early)| *script.uses.entry(used).or_default() |= early && opening);
        }
    }

    /// Ends a script, and removes all that it made.
    pub(super) fn close(&mut self, name: &str) {
        self.empty(name, false);
        self.scripts.running.remove(name);
    }

    /// Removes all that a script made. It stays known, so that an edit starts it again.
    pub(super) fn empty(&mut self, name: &str, with_state: bool) {
        let Some(Script { owner, state, .. }) = self.scripts.running.get(name) else { return };
        let (owner, _) = (*owner, with_state.then(|| state.clear()));
        self.tasks.outlived.extend((!self.tasks.chain.is_empty()).then_some(owner));
        self.scripts.modules.remove(name);
        self.scripts.ended.push(name.into());
        // The level stays loaded, whatever becomes of its script.
        let level = self.level.as_ref().filter(|level| super::levels::script_name(&level.name) == name);
        if let Some(level) = level {
            self.engine.io.cache.load_level(Owner::RUN, &level.name);
        }
        self.remove_things_of(owner.handlers());
    }

    pub(super) fn remove_things_of(&mut self, owner: Owner) {
        self.tasks.remove_all(|task| owner.covers(task.owner));
        self.saves.timers.retain(|timer| !owner.covers(timer.0));
        self.ray_cast.take_if(|(other, _)| owner.covers(*other));
        self.defined.release(owner);
        self.engine.release(owner);
        self.volume_states.retain(|&id, _| self.engine.volumes.get(id).is_some());
    }

    pub(super) fn sweep_outlived(&mut self) {
        while let Some(body) = self.tasks.outlived.pop() {
            let runs_again = self.scripts.running.values().any(|script| script.owner.script == body.script);
            self.remove_things_of(if runs_again { body } else { body.handlers() });
        }
    }

    pub(super) fn compile(&mut self, lua: &Lua, name: &str, chunk: &str, source: String) -> Result<(Owner, Function)> {
        let script = self.script(lua, name)?;
        let (owner, environment) = (script.owner, sandbox::environment(lua, &script.state)?);
        let function = compile::load(lua, chunk, &source, Some(environment));
        if !chunk.starts_with(diagnose::OWN_CHUNK) {
            self.scripts.texts.insert(chunk.into(), source);
        }
        Ok((
            owner,
            function.map_err(|error| diagnose::explain(&error, &self.scripts.texts, Some(Place::new(chunk, None))))?,
        ))
    }

    /// Reports a script's error with its source line. It fails a reload that is being tried.
    pub(super) fn report(&mut self, error: Error) {
        let error = self.with_source(error);
        match &mut self.staged {
            Some(staged) => _ = staged.error.get_or_insert(error),
            None => self.engine.io.trace.script_error(&error),
        }
    }

    pub fn with_source(&self, error: Error) -> Error {
        let text = error.place.as_ref().and_then(|place| self.scripts.texts.get(&*place.file));
        error.with_line_of(text.map_or("", String::as_str))
    }
}

/// Runs the body of the script called `name` up to its first wait. With no file, it is watched for one.
pub fn run(lua: &Lua, name: &str) {
    let mut host = shared(lua);
    let known = host.script(lua, name).map(drop);
    let Some(file) = host.scripts.file(name) else { return };
    match known.and(file.text()).and_then(|source| host.compile(lua, name, file.name(), source)) {
        Ok((owner, body)) => {
            drop(host);
            tasks::start_body(lua, owner, body, MultiValue::new());
        }
        Err(error) => host.report(error),
    }
}

/// Does `work` as the first stretch of a body, whose declarations a later load has to match.
pub fn opening<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let before = shared(lua).engine.set_opening(true);
    let result = work();
    shared(lua).engine.set_opening(before);
    result
}
