//! Opening a project.

use super::source::Source;
use super::watch::Watch;
use super::{Live, Offline, Runtime};
use crate::base::{AssetPath, Record, Result, Settings, Trace, ensure};
use crate::cache::Cache;
use crate::engine::{Engine, LOCAL_PLAYER};
use crate::loader::Loader;
use crate::mixer::{self, Mixer};
use crate::script::Host;
use crate::vfs::{Edit, File, Vfs, find_child};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How to open a project. Errors come when it is opened.
#[must_use]
pub struct Builder {
    root: PathBuf,
    settings: Vec<(String, String)>,
    files: Vec<(String, Arc<[u8]>)>,
    main: Option<PathBuf>,
    watch: bool,
    level: Option<String>,
    player: String,
    seed: u64,
    trace: Trace,
}

impl Builder {
    pub(super) fn new(root: PathBuf) -> Self {
        let (settings, files, main, level, seed, trace) = Default::default();
        Self { root, settings, files, main, watch: false, level, player: LOCAL_PLAYER.into(), seed, trace }
    }

    /// Sets a setting, over what `hark.toml` says.
    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    /// Adds a file from memory, as if it were at `path` in the project: under `content/` or `scripts/`, of the game or a mod.
    pub fn file(mut self, path: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        self.files.push((path.into(), bytes.into()));
        self
    }

    /// Runs this file in place of `scripts/main.lua`.
    pub fn script(mut self, path: impl AsRef<Path>) -> Self {
        self.main = Some(path.as_ref().into());
        self
    }

    /// Reloads scripts, XML files, sounds and mods when their files change.
    pub fn watch(mut self) -> Self {
        self.watch = true;
        self
    }

    /// Loads this level before the main script runs.
    pub fn level(mut self, name: &str) -> Self {
        self.level = Some(name.into());
        self
    }

    /// Mixes what this player hears, in place of the local one. There is silence until a script adds the player.
    pub fn player(mut self, name: &str) -> Self {
        self.player = name.into();
        self
    }

    /// Seeds `math.random`.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Gets what scripts print, and each problem once. The default is [`console`](crate::console).
    pub fn messages(mut self, observer: impl FnMut(&Record) + Send + 'static) -> Self {
        self.trace.messages = Box::new(observer);
        self
    }

    /// Gets every event of the trace.
    pub fn trace(mut self, observer: impl FnMut(&Record) + Send + 'static) -> Self {
        self.trace.recorder = Some(Box::new(observer));
        self
    }

    /// The settings that the project would start with.
    pub fn settings(&self) -> Result<Settings> {
        ensure!(self.root.is_dir(), "{}: there is no such project folder", self.root.display());
        let mut settings = Settings::default();
        if let Some(path) = find_child(&self.root, "hark.toml") {
            settings.apply_toml("hark.toml", &File::loose("hark.toml", &path).text()?)?;
        }
        self.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Runs the project on a virtual clock and a simulated disk, on the caller's thread.
    pub fn offline(self) -> Result<Offline> {
        let (runtime, mixer) = self.open(|settings| Ok(Loader::simulated(settings.disk)))?;
        Ok(Offline::new(runtime, mixer))
    }

    /// Runs the project on a thread of its own, just ahead of whatever pulls samples from the [`Mixer`].
    /// The scripts' bodies have run by the time that this returns.
    pub fn live(self) -> Result<(Live, Mixer)> {
        let (runtime, mixer) = self.open(|_| Ok(Loader::live()?))?;
        Ok((Live::start(runtime)?, mixer))
    }

    fn open(self, loader: impl FnOnce(&Settings) -> Result<Loader<crate::cache::Done>>) -> Result<(Runtime, Mixer)> {
        let settings = self.settings()?;
        let Self { root, files, main, watch, level, player, seed, mut trace, .. } = self;
        let main_file = main.as_deref().map(File::at);
        main_file.iter().try_for_each(|file| file.open().map(drop).map_err(|error| error.in_file(file.name())))?;
        level.iter().try_for_each(|name| AssetPath::new(name).map(drop))?;

        let files = files.iter().map(|(path, bytes)| Edit::new(path, Some(bytes.clone()))).collect::<Result<_>>()?;
        let (source, mut report) = (Source { root: root.clone(), main, files }, |error| trace.error(&error));
        let (watch, project) = if watch {
            Watch::start(source, report).map(|(watch, project)| (Some(watch), project))?
        } else {
            let mut project = source.scan("scripts", &mut report);
            project.merge(source.scan("content", report));
            (None, project)
        };
        let (mut content, mods) = (Vfs::default(), project.mods(&settings.mods).0);
        let paths = mods.iter().map(String::as_str).chain([""]).flat_map(|prefix| project.content_of(prefix));
        project.overlay(&mut content, &mods, paths.collect());
        let cache = Cache::new(content, &settings, loader(&settings)?);
        let (link, mixer) = mixer::connect(settings.output);
        let engine = Engine::new(root, settings, cache, link, trace, &player, seed)?;
        Ok((Runtime { host: Host::new(engine, project, level, seed)?, watch }, mixer))
    }
}
