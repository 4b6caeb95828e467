//! Saves: the engine's world, with the level, each script's `state` and the named timers.

use super::save_format::{FORMAT, Game, SavedTimer};
use super::scheduler::{Action, Job, TaskId, place_of};
use super::{Data, Host, Shared, tasks};
use crate::base::{ActorId, AtomicFile, Error, Frame, Map, Owner, Place, RATE, Result, Seconds, VolumeId, ensure};
use crate::vfs::{find_child, mod_prefix};
use crate::world::Crossing;
use mlua::{Function, Value};
use std::sync::Arc;

#[derive(Default)]
pub struct Saves {
    /// A load takes effect when the tick's scripts have run.
    pub pending: Option<Box<Game>>,
    /// The saved level and its mode, until its script runs.
    pub level: Option<(String, String)>,
    /// What the bodies defer during a load waits until the world is as it was saved.
    pub deferred: Vec<(Owner, Function)>,
    /// How far `game.time()` is ahead of the clock.
    pub lead: i64,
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
        self.shared().saves.pending = Some(super::restore::parse(&self.lua, bytes)?);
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
    pub(super) fn save_path(&self, name: &str) -> Result<(std::path::PathBuf, String)> {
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
