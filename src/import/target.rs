//! The project that a level is imported for: which of the level's names it has, and the types of node that there are.

use super::names::stem;
use super::unreal_packages::UnrealPackages;
use crate::base::{AssetPath, Error, Map, Result, fold};
use crate::formats::{SOUND_EXTENSIONS, SoundFile, is_sound};
use crate::runtime::{Builder, Offline};
use crate::script::Data;
use crate::vfs::Vfs;
use crate::world::ReverbChoice;
use std::sync::mpsc::{Receiver, channel};

/// The module of definitions that levels share. The main script cannot hold them, since `--level` runs before it.
pub const SHARED: &str = "sounds";
const BANK_EXTENSIONS: [&str; 2] = ["fsb", "bank"];

/// A type's ports, by their names in lower case. Each has its spelling, and an input may have a default.
#[derive(Default)]
pub struct Ports {
    pub inputs: Map<String, (String, Data)>,
    pub outputs: Map<String, (String, Data)>,
}

pub struct Target {
    /// By name in lower case, with the name as it is spelt.
    pub types: Map<String, (String, Ports)>,
    pub units_per_meter: f64,
    /// A name that was asked for is defined by [`SHARED`].
    pub uses_shared: bool,
    offline: Offline,
    content: Vfs,
    /// The sound files, by their names without folder or ending.
    stems: Map<String, Vec<AssetPath>>,
    packages: UnrealPackages,
}

fn entries(table: Option<&Data>) -> impl Iterator<Item = (&str, &Data)> {
    let entries = if let Some(Data::Table(entries)) = table { &entries[..] } else { &[] };
    entries.iter().filter_map(|(key, value)| if let Data::Text(key) = key { Some((&**key, value)) } else { None })
}

/// The values of the event called `event`, once it has been emitted.
fn listen(offline: &mut Offline, event: &str) -> Result<Receiver<Vec<Data>>> {
    let (sender, values) = channel();
    offline.on(event, move |values| _ = sender.send(values.to_vec()))?;
    Ok(values)
}

/// From what `flow.types()` gives.
fn read_types(listed: Option<&Data>) -> Map<String, (String, Ports)> {
    let ports = |side| {
        let port = |(name, about): (&str, &Data)| {
            (name.to_lowercase(), (name.to_string(), about.get("default").cloned().unwrap_or(Data::Nil)))
        };
        entries(side).map(port).collect()
    };
    let types = entries(listed).map(|(name, sides)| {
        let ports = Ports { inputs: ports(sides.get("inputs")), outputs: ports(sides.get("outputs")) };
        (name.to_lowercase(), (name.to_string(), ports))
    });
    types.collect()
}

fn read_stems(content: &Vfs) -> Map<String, Vec<AssetPath>> {
    let mut stems = Map::<_, Vec<_>>::default();
    for path in content.list("").filter(|path| is_sound(path.extension())) {
        stems.entry(stem(path.as_str()).to_string()).or_default().push(path.clone());
    }
    stems
}

impl Target {
    /// The project's [`SHARED`] module runs, to define its patches and reverbs. `level` is the name of the level's
    /// file, without folder or ending.
    pub fn open(builder: Builder, level: &str) -> Result<Self> {
        let mut offline = builder.file("scripts/main.lua", b"".as_slice()).template(|_| {})?.builder(&[]).offline()?;
        let (failed, listed) = (listen(&mut offline, "shared_failed")?, listen(&mut offline, "flow_types")?);
        if offline.host.state().has_module(SHARED) {
            offline.console(&format!(
                "local ok, problem = pcall(require, '{SHARED}') if not ok then events.emit('shared_failed', problem) end"
            ))?;
        }
        offline.console("events.emit('flow_types', require('flow').types())")?;
        offline.prepare();
        if let Ok([Data::Text(problem)]) = failed.try_recv().as_deref() {
            return Err(Error::new(problem.to_string()));
        }
        let listed =
            listed.try_recv().map_err(|_| Error::new("the project's scripts/lib has a 'flow' that is not Hark's"))?;
        let content = offline.engine().cache().vfs.clone();
        let units_per_meter = offline.engine().settings().units_per_meter;
        let (types, stems) = (read_types(listed.first()), read_stems(&content));
        let packages = UnrealPackages::new(&content, level);
        Ok(Self { types, units_per_meter, uses_shared: false, offline, content, stems, packages })
    }

    /// Whether a name plays as it is.
    pub fn has(&mut self, name: &str) -> bool {
        let has = self.offline.engine().lacks(name) == Ok(None);
        let file = name.split('#').next().and_then(|file| AssetPath::new(file).ok());
        self.uses_shared |= has
            && file
                .is_some_and(|file| self.content.get(file.as_str()).is_none() && !file.as_str().starts_with("hark/"));
        has
    }

    pub fn has_reverb(&mut self, name: &str) -> bool {
        let defined = self.offline.engine().world.reverbs.is_defined(name);
        self.uses_shared |= defined;
        defined || ReverbChoice::Preset(name.into()).resolve().is_ok()
    }

    pub fn has_line(&mut self, line: &str) -> bool {
        self.offline.engine().cache().voice_line(line).is_some_and(|path| self.content.get(path.as_str()).is_some())
    }

    /// The file or the sample that a name such as `Package.Group.Name` or `project:group:event` must mean: that object
    /// of an Unreal package, or else a file that is called as its last part is, under the most of its other parts, or
    /// such a sample in a bank that is called as one of those.
    pub fn find(&mut self, name: &str) -> Option<String> {
        let name = fold(name);
        if let Some(found) = self.packages.find(&self.content, &name) {
            return Some(found);
        }
        let mut parts: Vec<_> = name.split(['/', ':', '.']).collect();
        parts.pop_if(|last| SOUND_EXTENSIONS.contains(last));
        let (last, others) = parts.split_last()?;
        let shared =
            |path: &AssetPath| others.iter().filter(|part| path.as_str().split('/').any(|own| own == **part)).count();
        let is_container = |path: &AssetPath| [BANK_EXTENSIONS, ["uax", "umx"]].concat().contains(&path.extension());
        let single = |path: &&AssetPath| !is_container(path) || self.has_sample(path, None);
        let files: Vec<_> = self.stems.get(*last).into_iter().flatten().filter(single).collect();
        let most = files.iter().map(|path| shared(path)).max();
        if let [only] = files.iter().filter(|path| Some(shared(path)) == most).collect::<Vec<_>>()[..] {
            return Some(only.to_string());
        }
        let mut banks = others.iter().rev().flat_map(|part| self.stems.get(*part)).flatten();
        banks
            .find(|path| BANK_EXTENSIONS.contains(&path.extension()) && self.has_sample(path, Some(last)))
            .map(|path| format!("{path}#{last}"))
    }

    /// Whether `bank` has a sample of that name, or with none, has just one.
    fn has_sample(&self, bank: &AssetPath, name: Option<&str>) -> bool {
        self.content
            .get(bank.as_str())
            .and_then(|file| SoundFile::open(file.clone()).ok())
            .is_some_and(|bank| bank.catalog.find(name).is_ok())
    }
}
