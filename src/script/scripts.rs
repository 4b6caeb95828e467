//! Scripts and modules: finding them, running their bodies, and removing all that they made.

use super::binding::Parameter;
use super::{Shared, diagnose, sandbox, shared, tasks};
use crate::base::{AssetPath, Error, Map, Number, Owner, Place, Result, bail, ensure, suggest};
use crate::vfs::{File, Vfs};
use mlua::{Function, Lua, MultiValue, Table, Value};
use std::collections::BTreeMap;
use std::hash::Hasher;

pub const MAIN: &str = "main";

/// The libraries that are built in. A project's own `scripts/lib` comes first.
const LIBRARIES: &[(&str, &str)] = &[("precache", include_str!("../../scripts/lib/precache.lua"))];

pub struct Script {
    /// Its body.
    pub owner: Owner,
    pub state: Table,
}

pub struct Scripts {
    pub vfs: Vfs,
    main: Option<File>,
    /// Those that are running, by name: `main`, `levels/NAME` or `lib/NAME`.
    pub running: BTreeMap<String, Script>,
    /// What each module returned. None while its body runs.
    pub modules: Map<String, Option<Value>>,
    /// The name of every chunk that a user wrote.
    pub files: Vec<String>,
    bodies: u32,
    seed: u64,
    /// Each script has its own stream, so that one's rolls do not shift another's.
    random: Map<u32, fastrand::Rng>,
}

impl Scripts {
    pub fn new(vfs: Vfs, main: Option<File>, seed: u64) -> Self {
        let main = main.or_else(|| vfs.get("main.lua").cloned());
        let (running, modules, files, random) = Default::default();
        Self { vfs, main, running, modules, files, bodies: 0, seed, random }
    }
}

impl Shared {
    /// The script called `name`, which is made if it is not running yet.
    pub(super) fn script(&mut self, lua: &Lua, name: &str) -> Result<&Script> {
        if !self.scripts.running.contains_key(name) {
            self.scripts.bodies += 1;
            let owner = Owner { script: self.engine.script_number(name), body: self.scripts.bodies };
            let mut seed = fnv::FnvHasher::default();
            seed.write(&[&self.scripts.seed.to_le_bytes(), name.as_bytes()].concat());
            self.scripts.random.entry(owner.script).or_insert_with(|| fastrand::Rng::with_seed(seed.finish()));
            self.scripts.running.insert(name.into(), Script { owner, state: lua.create_table()? });
        }
        Ok(&self.scripts.running[name])
    }

    /// Ends a script, and removes all that it made.
    pub(super) fn close(&mut self, name: &str) {
        let Some(script) = self.scripts.running.remove(name) else { return };
        let owner = script.owner.handlers();
        self.tasks.outlived.extend((!self.tasks.chain.is_empty()).then_some(script.owner));
        self.remove_things_of(owner);
    }

    fn remove_things_of(&mut self, owner: Owner) {
        self.tasks.remove_all(|task| owner.covers(task.owner));
        self.saves.timers.retain(|timer| !owner.covers(timer.0));
        self.ray_cast.take_if(|(other, _)| owner.covers(*other));
        self.engine.release(owner);
    }

    pub(super) fn sweep_outlived(&mut self) {
        while let Some(body) = self.tasks.outlived.pop() {
            let runs_again = self.scripts.running.values().any(|script| script.owner.script == body.script);
            self.remove_things_of(if runs_again { body } else { body.handlers() });
        }
    }

    fn compile(&mut self, lua: &Lua, name: &str, chunk: &str, source: &str) -> Result<(Owner, Function)> {
        if !chunk.starts_with(diagnose::OWN_CHUNK) && !self.scripts.files.iter().any(|file| file == chunk) {
            self.scripts.files.push(chunk.into());
        }
        let script = self.script(lua, name)?;
        let (owner, environment) = (script.owner, sandbox::environment(lua, &script.state)?);
        // A `#!` line is for the shell.
        let source = source.strip_prefix("#!").map_or(source.into(), |rest| format!("--{rest}"));
        let function = sandbox::compile(lua, chunk, &source, Some(environment));
        Ok((
            owner,
            function.map_err(|error| diagnose::explain(&error, &self.scripts.files, Some(Place::new(chunk, None))))?,
        ))
    }
}

pub fn run_main(lua: &Lua) {
    let main = shared(lua).scripts.main.clone();
    main.iter().for_each(|file| run(lua, MAIN, file));
}

/// Runs `file` as the body of the script called `name`, up to its first wait.
pub fn run(lua: &Lua, name: &str, file: &File) {
    let compiled = file.text().and_then(|source| shared(lua).compile(lua, name, file.name(), &source));
    match compiled {
        Ok((owner, body)) => opening(lua, || tasks::start(lua, owner, body, MultiValue::new(), None)),
        Err(error) => shared(lua).engine.io.trace.script_error(&error),
    }
}

/// Does `work` as the first stretch of a body, whose declarations a later load has to match.
pub fn opening<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let before = shared(lua).engine.set_opening(true);
    let result = work();
    shared(lua).engine.set_opening(before);
    result
}

/// A module's body runs once, as a script of its own. Its functions then act for whoever calls them.
pub fn require(lua: &Lua, name: &str) -> Result<Value> {
    let path = AssetPath::new(&name.strip_suffix(".lua").unwrap_or(name).replace('.', "/"))?;
    let key = format!("lib/{path}");
    let mut host = shared(lua);
    match host.scripts.modules.get(&key) {
        Some(Some(value)) => return Ok(value.clone()),
        Some(None) => bail!("'{name}' requires itself, directly or through other modules"),
        None => {}
    }
    let file = host.scripts.vfs.get(&format!("{key}.lua")).or_else(|| host.scripts.vfs.get(&format!("{key}/init.lua")));
    let (chunk, source) = match (file, LIBRARIES.iter().find(|library| library.0 == path.as_str())) {
        (Some(file), _) => (file.name().to_string(), file.text()?),
        (None, Some((name, source))) => (format!("{}{name}", diagnose::OWN_CHUNK), source.to_string()),
        (None, None) => {
            let own = host.scripts.vfs.list("lib/").filter_map(|path| path.as_str()[4..].strip_suffix(".lua"));
            bail!(
                "there is no '{path}' in scripts/lib{}",
                suggest(path.as_str(), own.chain(LIBRARIES.iter().map(|l| l.0)))
            );
        }
    };
    let (owner, body) = host.compile(lua, &key, &chunk, &source)?;
    host.scripts.modules.insert(key.clone(), None);
    let caller = std::mem::replace(&mut host.engine.acting, owner);
    drop(host);

    let result = opening(lua, || body.call::<Value>(name));

    let mut host = shared(lua);
    host.engine.acting = caller;
    host.scripts.modules.remove(&key);
    let value = result.map_err(|error| {
        host.close(&key);
        diagnose::explain(&error, &host.scripts.files, None)
    })?;
    let value = if value.is_nil() { Value::Boolean(true) } else { value };
    host.scripts.modules.insert(key, Some(value.clone()));
    Ok(value)
}

/// Replaces `math.random` and `math.randomseed` with ones that use the acting script's stream.
pub fn install_random(lua: &Lua, math: &Table) -> mlua::Result<()> {
    fn with_stream<T>(lua: &Lua, roll: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        let mut host = shared(lua);
        let (script, seed) = (host.engine.acting.script, host.scripts.seed);
        roll(host.scripts.random.entry(script).or_insert_with(|| fastrand::Rng::with_seed(seed)))
    }
    let random = |lua: &Lua, mut arguments: MultiValue| -> Result<f64> {
        let mut bound =
            || Ok::<_, Error>(<Option<Number> as Parameter>::take(&mut arguments)?.map(|bound| bound.get() as i64));
        let (low, high) = match (bound()?, bound()?) {
            (None, _) => return Ok(with_stream(lua, fastrand::Rng::f64)),
            (Some(high), None) => (1, high),
            (Some(low), Some(high)) => (low, high),
        };
        ensure!(low <= high, "the interval is empty");
        Ok(with_stream(lua, |stream| stream.i64(low..=high)) as f64)
    };
    let random = move |lua: &Lua, arguments| {
        random(lua, arguments).map_err(|error| diagnose::raise(lua, error.about("math.random")))
    };
    math.raw_set("random", lua.create_function(random)?)?;
    let reseed = |lua: &Lua, seed: f64| {
        with_stream(lua, |stream| stream.seed(seed.to_bits()));
        Ok(())
    };
    math.raw_set("randomseed", lua.create_function(reseed)?)
}
