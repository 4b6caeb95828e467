//! Opening a project.

use super::recording::{Recording, Setup, Tape};
use super::source::ProjectSource;
#[cfg(feature = "watch")]
use super::watch::Watch;
use super::{Live, LiveConsole, Offline, Runtime};
use crate::base::{AssetPath, Error, Record, Result, Settings, Trace, ensure};
use crate::cache::{Cache, Done};
use crate::engine::Engine;
use crate::loader::Loader;
use crate::mixer::{self, Mixer};
use crate::script::{Host, SaveFiles};
use crate::vfs::{Edit, File, Project, find_child};
use crate::voices::TickContext;
use crate::world::LOCAL_PLAYER;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How to open a project. Errors come when it is opened.
#[must_use]
pub struct Builder {
    plan: Plan,
    trace: Trace,
    has_own_messages: bool,
}

#[derive(Clone, Default)]
struct Plan {
    root: PathBuf,
    setup: Setup,
    files: Vec<(String, File)>,
    /// The files on the disk, if they have been listed already.
    listing: Option<Project>,
    watch: bool,
    record: bool,
    replay: Option<Recording>,
    isolated: bool,
}

impl Builder {
    pub(super) fn new(root: PathBuf) -> Self {
        Self { plan: Plan { root, ..Plan::default() }, trace: Trace::default(), has_own_messages: false }
    }

    /// Sets a setting, over what `hark.toml` says.
    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.plan.setup.settings.push((name.into(), value.to_string()));
        self
    }

    /// Adds a file from memory, as if it were at `path` in the project: under `content/` or `scripts/`, of the game or
    /// of a mod.
    pub fn file(self, path: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.mount(path, File::memory(path, bytes.into()))
    }

    /// As [`Builder::file`], for a file that lies anywhere.
    pub fn mount(mut self, path: &str, file: File) -> Self {
        self.plan.files.push((path.into(), file));
        self
    }

    /// Runs this file in place of `scripts/main.lua`.
    pub fn script(mut self, path: impl AsRef<Path>) -> Self {
        self.plan.setup.main = Some(path.as_ref().into());
        self
    }

    /// Reloads scripts, XML files, sounds and mods when their files change. It needs the feature `watch`.
    pub fn watch(mut self) -> Self {
        self.plan.watch = true;
        self
    }

    /// Gathers a live run's inputs for [`Runtime::recording`]: its timing, edits and console lines. Calls that the
    /// game makes on the [`Engine`], and its events, are not among them.
    pub fn record(mut self) -> Self {
        self.plan.record = true;
        self
    }

    /// Has an offline run repeat a recorded one, with its seed, level, script and settings. What is set on this
    /// builder wins. It writes no saves.
    pub fn replay(mut self, recording: Recording) -> Self {
        let (own, recorded) = (std::mem::take(&mut self.plan.setup), recording.setup.clone());
        self.plan.setup = Setup {
            settings: [recorded.settings, own.settings].concat(),
            main: own.main.or(recorded.main),
            level: own.level.or(recorded.level),
            player: own.player.or(recorded.player),
            seed: recorded.seed,
        };
        (self.plan.replay, self.plan.isolated) = (Some(recording), true);
        self
    }

    /// Loads this level before the main script runs. It is an error if the project has levels, and this is none of them.
    pub fn level(mut self, name: &str) -> Self {
        self.plan.setup.level = Some(name.into());
        self
    }

    /// Mixes what this player hears, in place of the local one. There is silence until a script adds the player.
    pub fn player(mut self, name: &str) -> Self {
        self.plan.setup.player = Some(name.into());
        self
    }

    /// Seeds `math.random`.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.setup.seed = seed;
        self
    }

    /// Gets what scripts print, and each problem once. The default is [`console`](crate::console) offline, and
    /// [`LiveConsole`] live. It is called inside the tick, so a live run's observer must not wait.
    pub fn messages(mut self, observer: impl FnMut(&Record) + Send + 'static) -> Self {
        self.trace.messages = Box::new(observer);
        self.has_own_messages = true;
        self
    }

    /// Gets every event of the trace, as does each observer that was added before.
    pub fn trace(mut self, observer: impl FnMut(&Record) + Send + 'static) -> Self {
        self.trace.add_recorder(Box::new(observer));
        self
    }

    /// The settings that the project would start with.
    pub fn settings(&self) -> Result<Settings> {
        let Plan { root, setup, .. } = &self.plan;
        ensure!(root.is_dir(), "{}: there is no such project folder", root.display());
        let mut settings = Settings::default();
        if let Some(path) = find_child(root, "hark.toml") {
            settings.apply_toml("hark.toml", &File::loose("hark.toml", &path).text()?)?;
        }
        setup.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Runs the project on a virtual clock and a simulated disk, on the caller's thread.
    pub fn offline(self) -> Result<Offline> {
        let delays = self.plan.replay.as_ref().map(|recording| recording.delays.clone());
        let (runtime, mixer) =
            self.open(|settings| Ok(delays.map_or_else(|| Loader::simulated(settings.disk), Loader::replayed)))?;
        Ok(Offline::new(runtime, mixer))
    }

    /// Runs the project on a thread of its own, just ahead of whatever pulls samples from the [`Mixer`].
    /// The scripts' bodies have run by the time that this returns.
    pub fn live(mut self) -> Result<(Live, Mixer)> {
        if !self.has_own_messages {
            self = self.messages(LiveConsole::show);
        }
        let (recording, setup) = (self.plan.record, self.plan.setup.clone());
        let (mut runtime, mixer) = self.open(|_| Ok(Loader::live(recording)?)).inspect_err(|_| LiveConsole::flush())?;
        if recording {
            runtime.start_recording(setup);
        }
        Ok((Live::start(runtime)?, mixer))
    }

    fn open(self, loader: impl FnOnce(&Settings) -> Result<Loader<Done>>) -> Result<(Runtime, Mixer)> {
        let (settings, source) = (self.settings()?, self.plan.source()?);
        let Self { plan: Plan { root, setup, listing, watch, replay, isolated, .. }, mut trace, .. } = self;
        // Saves go to the folder that is watched, also once it has been replaced.
        let root = if watch { std::path::absolute(root)? } else { root };
        let level = setup.level.as_deref().map(AssetPath::new).transpose()?;
        #[cfg(feature = "watch")]
        let mut started_watch = None;
        let mut project = match listing {
            Some(listing) => source.over(listing, ""),
            #[cfg(feature = "watch")]
            None if watch => {
                let (watch, project) = Watch::start(source, &mut trace)?;
                started_watch = Some(watch);
                project
            }
            #[cfg(not(feature = "watch"))]
            None if watch => return Err(crate::base::Error::missing_feature("watching files", "watch")),
            None => source.scan_all(|error| trace.error(&error)),
        };
        replay.iter().try_for_each(|recording| {
            recording.originals().map(|edits| edits.iter().for_each(|edit| project.apply(edit)))
        })?;

        let cache = Cache::new(project.content(&settings.mods), &settings, loader(&settings)?);
        let ((link, mixer), player) =
            (mixer::connect(settings.output), setup.player.as_deref().unwrap_or(LOCAL_PLAYER));
        let mut engine = Engine::new(settings, TickContext::new(cache, link, trace), player, setup.seed)?;
        let saves = SaveFiles::new(&root, !isolated);
        engine.output_folder = (!isolated).then_some(root);
        let mut runtime = Runtime {
            host: Host::new(engine, project, saves, setup.level, setup.seed)?,
            #[cfg(feature = "watch")]
            watch: started_watch,
            tape: Tape::None,
        };
        // A project with no levels may make its own from the name alone, and an isolated run's maker judges for itself.
        if let Some(level) = level.filter(|_| !isolated && runtime.host.state().levels().next().is_some()) {
            runtime.host.state().lacks_level(&level).map_or(Ok(()), Err)?;
        }
        if let Some(recording) = replay {
            runtime.start_replay(recording);
        }
        Ok((runtime, mixer))
    }

    /// For many runs of one project: lists its files once, and has no run write any.
    pub(crate) fn template(self, report: impl FnMut(Error)) -> Result<Template> {
        self.settings()?;
        let listing = Some(self.plan.source()?.scan_all(report));
        Ok(Template(Plan { listing, isolated: true, ..self.plan }))
    }
}

impl Plan {
    fn source(&self) -> Result<ProjectSource> {
        // A recording has the text of a main script that was edited, which need not be on the disk any more.
        let main =
            self.setup.main.as_deref().map(File::at).filter(|_| !self.replay.as_ref().is_some_and(Recording::has_main));
        main.iter().try_for_each(|file| file.open().map(drop).map_err(|error| error.in_file(file.name())))?;
        let files =
            self.files.iter().map(|(path, file)| Ok(Edit { file: Some(file.clone()), ..Edit::new(path, None)? }));
        let files = files.collect::<Result<_>>()?;
        Ok(ProjectSource { root: self.root.clone(), main: self.setup.main.clone(), files, ..ProjectSource::default() })
    }
}

pub(crate) struct Template(Plan);

impl Template {
    /// It shows no messages, and `defaults` lie under the settings that were given but over `hark.toml`.
    pub fn builder(&self, defaults: &[(&str, &str)]) -> Builder {
        let mut plan = self.0.clone();
        plan.setup.settings.splice(..0, defaults.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        Builder { plan, ..Builder::new(PathBuf::new()) }.messages(|_| {})
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn project(&self) -> Project {
        self.0.listing.clone().unwrap_or_default()
    }
}
