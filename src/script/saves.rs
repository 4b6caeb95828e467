//! Saves: the engine's world, with the level, each script's `state` and the named timers.
//!
//! A save is one line, `hark-save VERSION CRC`, and then JSON. The CRC-32, in hexadecimal, is that of the JSON.

use super::scheduler::{Action, Job, TaskId, Trigger, place_of};
use super::{Data, Host, Shared, levels, scripts, shared, tasks};
use crate::base::{AssetPath, AtomicFile, Error, Owner, Place, RATE, Result, Seconds, bail, ensure};
use crate::engine::{Save, SavedOwner};
use crate::vfs::{File, find_child};
use mlua::{Lua, MultiValue, Value};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The version of the save format that is written.
pub const SAVE_VERSION: u32 = 1;
const MAGIC: &str = "hark-save";
const MAX_BYTES: usize = 256 << 20;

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
    states: Vec<(String, Data<usize>)>,
    timers: Vec<SavedTimer>,
    /// The named timers that bodies declared, by script, whether they have fired or not.
    declared_timers: Vec<(usize, Arc<str>)>,
}

#[derive(Default)]
pub struct Saves {
    /// A load takes effect when the tick's scripts have run.
    pending: Option<Box<Game>>,
    /// The named timers that bodies declared before their first wait.
    pub timers: Vec<(Owner, Arc<str>)>,
    /// While bodies run for a load: those that they declared before the save.
    known_timers: Vec<(u32, Arc<str>)>,
    /// Restored timers that a body has yet to adopt.
    restored: Vec<(u32, Arc<str>, TaskId)>,
}

impl Host {
    /// The save, and where the waiting handlers are that it leaves out.
    pub fn save(&self) -> Result<(Vec<u8>, Vec<Place>)> {
        self.shared().save()
    }

    /// Checks a save. It takes effect at the end of the next tick's scripts.
    pub fn load(&self, bytes: &[u8]) -> Result<()> {
        self.shared().saves.pending = Some(parse(&self.lua, bytes)?);
        Ok(())
    }
}

impl Shared {
    fn save(&self) -> Result<(Vec<u8>, Vec<Place>)> {
        let (world, actors) = self.engine.save();
        let states = self.scripts.running.iter().map(|(name, script)| {
            let state = Data::from_lua(&Value::Table(script.state.clone()), &|id| actors.get(&id).copied());
            Ok((name.clone(), state.map_err(|error| Error::new(format!("in {name}, state{}", error.message)))?))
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
            states: states.collect::<Result<_>>()?,
            timers,
            declared_timers: self
                .saves
                .timers
                .iter()
                .map(|(owner, event)| (owner.script as usize, event.clone()))
                .collect(),
        };
        let json = serde_json::to_vec(&game).map_err(Error::new)?;
        let bytes = [format!("{MAGIC} {SAVE_VERSION} {:08x}\n", crc32fast::hash(&json)).into_bytes(), json].concat();
        ensure!(bytes.len() <= MAX_BYTES, "the save would be larger than the limit of {} MiB", MAX_BYTES >> 20);
        Ok((bytes, lost))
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
        let ((path, _), (bytes, lost)) = (self.save_path(name)?, self.save()?);
        std::fs::create_dir_all(self.engine.root.join("saves")).map_err(|error| Error::from(error).about("saves/"))?;
        AtomicFile::save(&path, &bytes).map_err(Error::new)?;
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

    /// Starts a timer. After a load, a body's named timer goes on from where it was, or stays fired.
    pub(super) fn add_timer(&mut self, time: Seconds, repeats: bool, action: Action) -> Result<TaskId> {
        let owner = self.engine.acting;
        if let (Action::Emit(event), 1..) = (&action, owner.body) {
            let Saves { timers, known_timers, restored, .. } = &mut self.saves;
            timers.extend(self.engine.is_opening().then(|| (owner, event.clone())));
            let known = known_timers.iter().position(|timer| (timer.0, &timer.1) == (owner.script, event));
            let known = known.map(|index| known_timers.remove(index));
            match restored.iter().position(|timer| (timer.0, &timer.1) == (owner.script, event)) {
                Some(index) if known.is_some() || self.tasks.get(restored[index].2).is_some() => {
                    return Ok(restored.remove(index).2);
                }
                _ if known.is_some() => return Ok(TaskId::default()),
                _ => {}
            }
        }
        self.start_timer(owner, time, repeats.then_some(time), action)
    }

    fn start_timer(&mut self, owner: Owner, left: Seconds, period: Option<Seconds>, action: Action) -> Result<TaskId> {
        let frames = |time: Seconds| time.get() * f64::from(RATE);
        let due = self.engine.io.trace.now as f64 + frames(left);
        let id = self.tasks.add(owner, Job::Timer { action, due, period: period.map(frames) })?;
        self.tasks.park(id, Trigger::Time(self.after(left)), None);
        Ok(id)
    }
}

pub fn load_named(lua: &Lua, name: &str) -> Result<()> {
    let (path, shown) = shared(lua).save_path(name)?;
    ensure!(path.exists(), "there is no {shown}");
    let game = File::loose(&shown, &path)
        .bytes(MAX_BYTES as u64)
        .and_then(|bytes| parse(lua, &bytes).map_err(|e| e.in_file(&shown)));
    shared(lua).saves.pending = Some(game.map_err(Error::new)?);
    Ok(())
}

fn parse(lua: &Lua, bytes: &[u8]) -> Result<Box<Game>> {
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    let (header, json) = bytes.split_at(bytes.iter().take(64).position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let header = String::from_utf8_lossy(header);
    let [MAGIC, version, crc] = header.split_whitespace().collect::<Vec<_>>()[..] else {
        bail!("it is not a Hark save")
    };
    ensure!(
        version.parse() == Ok(SAVE_VERSION),
        "it is a save of version {version}, and this Hark reads version {SAVE_VERSION}"
    );
    ensure!(u32::from_str_radix(crc, 16) == Ok(crc32fast::hash(json)), "the save is damaged: its checksum is wrong");
    let checked = || {
        let game: Box<Game> = serde_json::from_slice(json).map_err(Error::new)?;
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
        Ok(game)
    };
    checked().map_err(|error: Error| error.about("the save is damaged"))
}

pub fn load_pending(lua: &Lua) -> Result<()> {
    let Some(game) = shared(lua).saves.pending.take() else { return Ok(()) };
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
    for SavedTimer { owner, event, left, period } in &game.timers {
        let owner = restored.owner(*owner);
        let id = host.start_timer(owner, *left, *period, Action::Emit(event.clone()))?;
        host.saves.restored.extend((owner.body != 0).then(|| (owner.script, event.clone(), id)));
    }
    let script = |number| restored.owner(SavedOwner(number, false)).script;
    host.saves.known_timers =
        game.declared_timers.iter().map(|(number, event)| (script(*number), event.clone())).collect();
    drop(host);

    let level =
        game.level.as_ref().map(|(name, mode)| levels::open(lua, AssetPath::new(name)?, mode.clone())).transpose()?;
    scripts::run_main(lua);
    shared(lua).engine.finish_restoring(&game.world, &restored)?;
    level.into_iter().try_for_each(|owner| levels::announce(lua, owner, false))
}
