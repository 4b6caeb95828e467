//! Saves: the engine's world, with the level, each script's `state` and the named timers.

use super::scheduler::{Action, Job, TaskId, place_of};
use super::{Data, Host, Shared, levels, mods, scripts, shared, staging, tasks};
use crate::base::{
    ActorId, AssetPath, AtomicFile, Error, Frame, Map, Owner, Place, RATE, Result, Sealed, Seconds, VolumeId, ensure,
};
use crate::engine::{Save, SavedOwner};
use crate::vfs::{File, find_child, mod_prefix};
use crate::world::Crossing;
use mlua::{Function, IntoLuaMulti, Lua, MultiValue, Value};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The version of the save format that is written.
pub const SAVE_VERSION: u32 = 1;
const FORMAT: Sealed = Sealed { kind: "save", version: SAVE_VERSION };

#[derive(Serialize, Deserialize)]
struct SavedTimer {
    owner: SavedOwner,
    event: Arc<str>,
    left: Seconds,
    period: Option<Seconds>,
}

#[derive(Serialize, Deserialize)]
pub struct Game {
    world: Save,
    /// Its name and mode.
    level: Option<(String, String)>,
    /// It was loaded before the main script ran.
    level_first: bool,
    states: Vec<(String, Data<usize>)>,
    timers: Vec<SavedTimer>,
    /// The named timers that bodies declared, by script, whether they have fired or not.
    declared_timers: Vec<(usize, Arc<str>)>,
    /// The table of each of the world's volumes.
    volume_states: Vec<Data<usize>>,
    /// `game.time()`, in frames.
    time: Frame,
}

#[derive(Default)]
pub struct Saves {
    /// A load takes effect when the tick's scripts have run.
    pending: Option<Box<Game>>,
    /// The saved level and its mode, until its script runs.
    level: Option<(String, String)>,
    /// What the bodies defer during a load waits until the world is as it was saved.
    pub deferred: Vec<(Owner, Function)>,
    /// How far `game.time()` is ahead of the clock.
    lead: i64,
    /// The named timers that bodies declared before their first wait.
    pub timers: Vec<(Owner, Arc<str>)>,
    /// While bodies run for a load: those that they declared before the save.
    pub known_timers: Vec<(u32, Arc<str>)>,
    /// Restored timers that a body has yet to adopt.
    pub restored: Vec<(u32, Arc<str>, TaskId)>,
    /// This tick's crossings that no script has heard of yet, the next last. A save is as if they had not happened.
    pub crossings: Vec<(VolumeId, ActorId, Crossing)>,
}

impl Host {
    /// The save, and where the waiting handlers are that it leaves out.
    pub fn save(&self) -> Result<(Vec<u8>, Vec<Place>)> {
        tasks::emit_if_heard(&self.lua, "game_saving");
        self.shared().save()
    }

    /// Checks a save. It takes effect at the end of the next tick's scripts.
    pub fn load(&self, bytes: &[u8]) -> Result<()> {
        self.shared().saves.pending = Some(parse(&self.lua, bytes)?);
        Ok(())
    }
}

impl Shared {
    /// Frames of play, which a load puts back.
    pub(super) fn game_time(&self) -> Frame {
        self.engine.io.trace.now.saturating_add_signed(self.saves.lead)
    }

    fn save(&mut self) -> Result<(Vec<u8>, Vec<Place>)> {
        let (mut world, actors) = self.engine.save();
        let volumes: Map<_, _> = self.engine.saved_volumes().into_iter().zip(0..).collect();
        for (volume, actor, crossing) in self.saves.crossings.iter().filter(|report| report.2 != Crossing::Stay) {
            if let (Some(&volume), Some(&actor)) = (volumes.get(volume), actors.get(actor)) {
                let inside: &mut Vec<_> = &mut world.volumes[volume as usize].inside;
                inside.retain(|&other| other != actor);
                inside.extend((*crossing == Crossing::Leave).then_some(actor));
            }
        }
        let mut states = Vec::new();
        for (name, script) in &self.scripts.running {
            let state = Data::from_lua(&Value::Table(script.state.clone()), &|id| actors.get(&id).copied())
                .map_err(|error| Error::new(format!("in {name}, state{}", error.message)));
            match state {
                Ok(state) => states.push((name.clone(), state)),
                Err(error) if mod_prefix(name).is_empty() => return Err(error),
                Err(error) => self.engine.io.trace.warn(&error.about("the save leaves out a mod's state")),
            }
        }
        let volume_states = self.engine.saved_volumes().into_iter().map(|id| {
            let state = self.volume_states.get(&id).cloned().map_or(Value::Nil, Value::Table);
            Data::from_lua(&state, &|id| actors.get(&id).copied())
                .map_err(|error| Error::new(format!("a volume's state{}", error.message)))
        });
        let (mut timers, mut lost) = (Vec::new(), Vec::new());
        let seconds = |frames: f64| Seconds::nearest(frames / f64::from(RATE));
        for (id, task) in self.tasks.iter() {
            match &task.job {
                Job::Timer { action: Action::Emit(event), due, period } => {
                    let (left, period) = (seconds(due - self.engine.io.trace.now as f64), period.map(seconds));
                    timers.push(SavedTimer { owner: task.owner.into(), event: event.clone(), left, period });
                }
                // What a body started, it starts again.
                _ if task.owner.body != 0 || task.owner == Owner::RUN || self.tasks.chain.contains(&id) => {}
                Job::Running { function, .. } | Job::Handler(function) | Job::OnLoaded(function) => {
                    lost.extend(place_of(function))
                }
                Job::Timer { action: Action::Call(function), .. } => lost.extend(place_of(function)),
            }
        }
        let game = Game {
            world,
            level: self.level.as_ref().map(|level| (level.name.to_string(), level.mode.clone())),
            level_first: self.level.as_ref().is_some_and(|level| level.first),
            states,
            volume_states: volume_states.collect::<Result<_>>()?,
            time: self.game_time(),
            timers,
            declared_timers: self
                .saves
                .timers
                .iter()
                .map(|(owner, event)| (owner.script as usize, event.clone()))
                .collect(),
        };
        Ok((FORMAT.write(&game)?, lost))
    }

    /// The file of the save called `name`, and how messages name it.
    fn save_path(&self, name: &str) -> Result<(std::path::PathBuf, String)> {
        let plain = name.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c)) && !name.starts_with('.');
        ensure!(
            plain && (1..=128).contains(&name.len()),
            "a save's name has 1 to 128 letters, digits, spaces, '_', '-' or '.'"
        );
        let (folder, file) = (self.engine.root.join("saves"), format!("{}.save", name.to_lowercase()));
        ensure!(!folder.is_symlink(), "saves/ is a link, which could lead outside the project");
        let path = find_child(&folder, &file).unwrap_or_else(|| folder.join(&file));
        ensure!(!path.is_symlink(), "saves/{file} is a link, which could lead outside the project");
        Ok((path, format!("saves/{file}")))
    }

    pub(super) fn save_as(&mut self, name: &str) -> Result<Vec<String>> {
        let ((path, shown), (bytes, lost)) = (self.save_path(name)?, self.save()?);
        if self.engine.isolated {
            self.saved.insert(shown, bytes);
        } else {
            std::fs::create_dir_all(self.engine.root.join("saves"))
                .map_err(|error| Error::from(error).about("saves/"))?;
            AtomicFile::save(&path, &bytes).map_err(Error::new)?;
        }
        let lost: Vec<_> = lost.iter().map(Place::to_string).collect();
        if !lost.is_empty() {
            let listed = lost[..lost.len().min(8)].join(", ");
            self.engine
                .io
                .trace
                .warn_here(format!("the save leaves out what handlers are waiting for or have set up: {listed}"));
        }
        Ok(lost)
    }
}

pub fn load_named(lua: &Lua, name: &str) -> Result<()> {
    let (path, shown) = shared(lua).save_path(name)?;
    let in_memory = shared(lua).saved.get(&shown).cloned();
    ensure!(in_memory.is_some() || path.exists(), "there is no {shown}");
    let bytes =
        in_memory.map_or_else(|| File::loose(&shown, &path).bytes(Sealed::MAX_BYTES as u64), Ok).map_err(Error::new)?;
    let game = parse(lua, &bytes).map_err(|error| Error::new(error.in_file(&shown)))?;
    shared(lua).loaded.as_mut().map(|loaded| loaded.entry(shown).or_insert(bytes));
    staging::later(lua, |lua| {
        shared(lua).saves.pending = Some(game);
        Ok(())
    })
}

fn parse(lua: &Lua, bytes: &[u8]) -> Result<Box<Game>> {
    let game: Box<Game> = FORMAT.read(bytes)?;
    let checked = || {
        game.world.check()?;
        game.level.iter().try_for_each(|(name, _)| AssetPath::new(name).map(drop))?;
        let mut scripts =
            game.timers.iter().map(|timer| timer.owner.0).chain(game.declared_timers.iter().map(|timer| timer.0));
        ensure!(scripts.all(|script| script < game.world.scripts.len()), "a timer has no script");
        let someone = shared(lua).engine.local_player();
        for (name, state) in &game.states {
            let state = state.to_lua(lua, &|&number| (number < game.world.actors.len()).then_some(someone))?;
            ensure!(state.is_table(), "the state of {name} is not a table");
        }
        let any_actor = |&number: &usize| (number < game.world.actors.len()).then_some(someone);
        game.volume_states.iter().try_for_each(|state| state.to_lua(lua, &any_actor).map(drop))?;
        ensure!(game.time < 1 << 53, "its time is out of range");
        Ok(game)
    };
    checked().map_err(|error: Error| error.about("the save is damaged"))
}

pub fn load_pending(lua: &Lua) -> Result<()> {
    let Some(mut game) = shared(lua).saves.pending.take() else { return Ok(()) };
    // A mod that is no longer on may have taken its sounds with it.
    let is_on = |name: &str| mod_prefix(name).is_empty() || shared(lua).mods.rank(name) > 0;
    let Save { scripts, loops, actors, .. } = &mut game.world;
    loops.retain(|saved| is_on(&scripts[saved.owner.0]));
    actors.iter_mut().filter(|saved| !is_on(&scripts[saved.owner.0])).for_each(|saved| saved.options.ambient = None);
    shared(lua).engine.io.cache.begin_level_change();
    let result = restore(lua, &game);
    let mut host = shared(lua);
    host.engine.io.cache.finish_level_change();
    host.saves.known_timers.clear();
    drop(host);
    result.map(|()| tasks::emit(lua, "game_loaded", &MultiValue::new()))
}

fn restore(lua: &Lua, game: &Game) -> Result<()> {
    let mut host = shared(lua);
    host.tasks.remove_all(|task| task.owner != Owner::RUN);
    (host.level, host.scripts.running, host.scripts.modules, host.saves, host.ray_cast) = Default::default();
    (host.defined, host.volume_states) = Default::default();
    host.saves.lead = game.time as i64 - host.engine.io.trace.now as i64;
    host.mods.unstarted = !host.mods.active.is_empty();
    for (name, _) in &game.states {
        host.script(lua, name)?;
    }
    let body = |name: &String| host.scripts.running.get(name).map_or(Owner::RUN, |script| script.owner);
    let bodies = game.world.scripts.iter().map(body).collect();
    let restored = host.engine.restore(&game.world, bodies)?;
    for (name, state) in &game.states {
        if let (Value::Table(state), Some(script)) =
            (state.to_lua(lua, &|&n| restored.actors.get(n).copied())?, host.scripts.running.get_mut(name))
        {
            script.state = state;
        }
    }
    for (&id, state) in restored.volumes.iter().zip(&game.volume_states) {
        let state = state.to_lua(lua, &|&n| restored.actors.get(n).copied())?;
        host.volume_states.extend(state.as_table().map(|state| (id, state.clone())));
    }
    for SavedTimer { owner, event, left, period } in &game.timers {
        let owner = restored.owner(*owner);
        let id = host.start_timer(owner, *left, *period, Action::Emit(event.clone()))?;
        host.saves.restored.extend((owner.body != 0).then(|| (owner.script, event.clone(), id)));
    }
    let script = |number| restored.owner(SavedOwner(number, false)).script;
    host.saves.known_timers =
        game.declared_timers.iter().map(|(number, event)| (script(*number), event.clone())).collect();
    drop(host);

    shared(lua).saves.level.clone_from(&game.level);
    if game.level_first {
        open_level(lua)?;
    }
    scripts::run(lua, scripts::MAIN);
    open_level(lua)?;
    let level = shared(lua).level.as_mut().map(|level| {
        level.first = game.level_first;
        level.owner
    });
    mods::start(lua);
    game.states.iter().try_for_each(|(name, _)| revive_module(lua, name))?;
    shared(lua).engine.finish_restoring(&game.world, &restored)?;
    shared(lua).close_absent_mods();
    let deferred = std::mem::take(&mut shared(lua).saves.deferred);
    deferred.into_iter().for_each(|(owner, function)| tasks::start_body(lua, owner, function, MultiValue::new()));
    level.into_iter().try_for_each(|owner| levels::announce(lua, owner, false))
}

/// During a load, runs the saved level's script unless it has run. That is once the main script asks for a level, so
/// that each body finds the definitions that it found the first time.
pub fn open_level(lua: &Lua) -> Result<()> {
    let Some((name, mode)) = shared(lua).saves.level.take() else { return Ok(()) };
    levels::open(lua, AssetPath::new(&name)?, mode).map(drop)
}

/// Runs the body of a saved module that only a handler or an earlier level had required.
fn revive_module(lua: &Lua, name: &str) -> Result<()> {
    let (host, (prefix, rest)) = (shared(lua), scripts::split(name));
    let (Some(module), Some(script)) = (rest.strip_prefix("lib/"), host.scripts.running.get(name)) else {
        return Ok(());
    };
    let exists = host.scripts.file(name).is_some() || super::LIBRARIES.iter().any(|library| library.0 == module);
    let (owner, wanted) = (
        script.owner.handlers(),
        exists && (prefix.is_empty() || host.mods.rank(name) > 0) && !host.scripts.modules.contains_key(name),
    );
    drop(host);
    if wanted {
        tasks::start(lua, owner, lua.globals().get("require")?, module.into_lua_multi(lua)?, None);
    }
    Ok(())
}
