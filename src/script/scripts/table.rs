//! What the host knows of each script. It is plain data, so a trial is taken back by putting back a clone.

use crate::base::{AssetPath, Error, Map, Place};
use crate::lifecycle::Owner;
use crate::script::diagnose;
use fastrand::Rng;
use mlua::{Table, Value};
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::Arc;

/// The paths whose change reloads a script, and the modules that it requires, through others too. Each says whether the
/// body asked for it in its opening.
pub type Uses = BTreeMap<String, bool>;

#[derive(Clone)]
pub struct Script {
    /// Its body.
    pub owner: Owner,
    pub state: Table,
    /// Its globals, once it has been compiled.
    pub environment: Option<Table>,
    pub uses: Uses,
    /// The files that only a refused edit of it used. The fix may be in one of those.
    pub fix_paths: Vec<String>,
    /// Its random stream as its body found it.
    pub random_at_start: Rng,
    /// Where that stream goes on from, once a body that runs again has rolled what it rolled the first time.
    pub random_after_opening: Option<Rng>,
    /// What is running is not what its files say.
    pub is_stale: bool,
    /// It went over a limit.
    pub is_stopped: bool,
}

#[derive(Clone)]
pub struct Level {
    pub name: AssetPath,
    pub mode: String,
    pub owner: Owner,
    /// It was loaded before the main script ran.
    pub is_first: bool,
    /// Its `level_end` handlers are running.
    pub is_ending: bool,
}

#[derive(Clone, Default)]
pub struct Scripts {
    /// By name: `main`, `levels/NAME` or `lib/NAME`, after `mods/NAME/` for a mod's.
    running: BTreeMap<String, Script>,
    pub level: Option<Level>,
    /// What each module returned. None while its body runs.
    pub modules: Map<String, Option<Value>>,
    /// The digest of each script as it last ran, by its name, and of each file that a body read, by its path.
    pub sources: Map<String, u64>,
    /// The text of every chunk that a user wrote, by its name.
    texts: BTreeMap<String, Arc<str>>,
    /// By script. Each has its own, so that one's rolls do not shift another's.
    pub random: Map<u32, Rng>,
    seed: u64,
    /// The scripts that have ended since `script_ended` was last emitted.
    ended: Vec<String>,
    /// The bodies of those that ended while one of their tasks was running. What that task goes on to make must go too.
    outlived: Vec<Owner>,
    name_bytes: u64,
}

impl Scripts {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Script> {
        self.running.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Script> {
        self.running.get_mut(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Script)> {
        self.running.iter()
    }

    pub fn names_where(&self, chosen: impl Fn(&str, &Script) -> bool) -> Vec<String> {
        self.iter().filter(|(name, script)| chosen(name, script)).map(|(name, _)| name.clone()).collect()
    }

    /// Gives a script a body that has not run yet, which will roll what `random_at_start` does. Returns what it was before.
    pub fn insert(&mut self, name: &str, owner: Owner, state: Table, random_at_start: Rng) -> Option<Script> {
        self.random.insert(owner.script, random_at_start.clone());
        self.modules.remove(name);
        let uses = super::paths(name).into_iter().map(|path| (path, true)).collect();
        let script = Script {
            owner,
            state,
            environment: None,
            uses,
            fix_paths: Vec::new(),
            random_at_start,
            random_after_opening: None,
            is_stale: false,
            is_stopped: false,
        };
        self.running.insert(name.into(), script)
    }

    pub fn remove(&mut self, name: &str) -> Option<Script> {
        self.running.remove(name)
    }

    /// Forgets every script, for a load.
    pub fn clear(&mut self) {
        let (texts, random) = (std::mem::take(&mut self.texts), self.random.remove_entry(&Owner::RUN.script));
        *self =
            Self { texts, random: random.into_iter().collect(), name_bytes: self.name_bytes, ..Self::new(self.seed) };
    }

    pub fn set_stopped(&mut self, name: &str, is_stopped: bool) {
        self.get_mut(name).into_iter().for_each(|script| script.is_stopped = is_stopped);
    }

    /// The random stream of the script called `name`, whose number is `script`.
    pub fn stream(&mut self, script: u32, name: &str) -> &mut Rng {
        self.random.entry(script).or_insert_with(|| {
            let mut seed = fnv::FnvHasher::default();
            seed.write(&[&self.seed.to_le_bytes(), name.as_bytes()].concat());
            Rng::with_seed(if script == Owner::RUN.script { self.seed } else { seed.finish() })
        })
    }

    /// Has the script called `name` reloaded when one of `uses` changes.
    pub fn add_uses(&mut self, name: &str, uses: impl IntoIterator<Item = (String, bool)>) {
        let Some(script) = self.running.get_mut(name) else { return };
        for (used, in_opening) in uses {
            if !script.uses.contains_key(&used) {
                self.name_bytes += 96 + used.len() as u64;
            }
            *script.uses.entry(used).or_default() |= in_opening;
        }
    }

    /// The memory of all the names that scripts have depended on so far.
    pub fn name_bytes(&self) -> u64 {
        self.name_bytes
    }

    pub fn note_ended(&mut self, name: &str, outlived: Option<Owner>) {
        self.modules.remove(name);
        self.ended.push(name.into());
        self.outlived.extend(outlived);
    }

    pub fn take_ended(&mut self) -> Vec<String> {
        std::mem::take(&mut self.ended)
    }

    pub fn pop_outlived(&mut self) -> Option<Owner> {
        self.outlived.pop()
    }

    /// Keeps the text of a user's chunk, for the lines that errors show.
    pub fn note_text(&mut self, chunk: &str, source: &str) {
        if !chunk.starts_with(diagnose::OWN_CHUNK) {
            self.texts.insert(chunk.into(), source.into());
        }
    }

    /// The text that a chunk is running.
    pub fn text(&self, chunk: &str) -> Option<&str> {
        self.texts.get(chunk).map(|text| &**text)
    }

    /// `fallback` is used if the error names no line of a user's.
    pub fn explain(&self, error: &mlua::Error, fallback: Option<Place>) -> Error {
        diagnose::explain(error, &self.texts, fallback)
    }

    pub fn with_source(&self, error: Error) -> Error {
        let text = error.place.as_ref().and_then(|place| self.text(&place.file));
        error.with_line_of(text.unwrap_or_default())
    }
}
