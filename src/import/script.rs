//! The script that an import builds: its declarations, and the names that it needs from the project.

use super::Imported;
use super::lua::{Lua, TableEntry, comment};
use super::names::{UniqueNames, clip, nonblank};
use super::target::{SHARED, Target};
use crate::base::{AssetPath, Error, Place, Result, fold, lua_string};
use crate::formats::xml::Element;
use crate::vfs::File;
use glam::DVec3;
use std::collections::{BTreeMap, BTreeSet};

/// The parts of the script, in order.
#[derive(Clone, Copy)]
pub enum ScriptPart {
    Mix,
    Actors,
    Sequences,
    Graphs,
}

pub struct LevelScript {
    pub target: Target,
    pub read: Imported,
    file: String,
    /// The file that lines are counted in: `file`, or a file inside it if it is an archive.
    reading: String,
    tones: bool,
    parts: [Vec<String>; 4],
    /// By folded name: the name, and what the project has for it.
    sounds: BTreeMap<String, (String, Option<String>)>,
    songs: BTreeMap<String, (String, Option<String>)>,
    /// The sections that are asked of any song.
    pub sections: BTreeSet<u32>,
    reverbs: BTreeMap<String, String>,
    actors: UniqueNames,
}

impl LevelScript {
    pub fn new(target: Target, file: &str, tones: bool) -> Self {
        let mut actors = UniqueNames::default();
        actors.take(crate::world::LOCAL_PLAYER);
        Self {
            target,
            read: Imported::default(),
            file: file.into(),
            reading: file.into(),
            tones,
            parts: Default::default(),
            sounds: BTreeMap::new(),
            songs: BTreeMap::new(),
            sections: BTreeSet::new(),
            reverbs: BTreeMap::new(),
            actors,
        }
    }

    pub fn add(&mut self, part: ScriptPart, statement: String) {
        self.parts[part as usize].push(statement);
    }

    pub fn unsupported(&mut self, class: &str) {
        *self.read.unsupported.entry(class.into()).or_default() += 1;
    }

    /// Says which file later notes and errors are about.
    pub fn now_reading(&mut self, file: &File) {
        self.reading = file.name().into();
    }

    pub fn note(&mut self, line: u32, text: &str) {
        let member = self.reading.strip_prefix(&self.file).and_then(|rest| rest.strip_prefix('/'));
        let member = member.map(|member| format!("{member}, ")).unwrap_or_default();
        self.read.notes.push(format!("{member}line {line}: {text}"));
    }

    /// Declares an actor, and gives its name.
    pub fn spawn(&mut self, name: &str, class: &str, position: DVec3, ambient: Option<Lua>) -> String {
        let name = self.actors.take(name);
        // An actor of the class `player` would set off triggers.
        let class = nonblank(class).filter(|class| fold(class) != "player");
        let options = Lua::table().with("name", &name).with_some("class", class.as_ref()).with("position", position);
        self.add(ScriptPart::Actors, Lua::call("actors.spawn", &[options.with_some("ambient", ambient)]));
        name
    }

    pub fn place_player(&mut self, position: DVec3, forward: DVec3) {
        self.add(
            ScriptPart::Actors,
            Lua::call("players.get():set", &[Lua::table().with("position", position).with("forward", forward)]),
        );
    }

    /// The name to play a sound by. None if the file names no sound.
    pub fn sound(&mut self, name: &str) -> Option<Lua> {
        let name = clip(name);
        if self.target.has(&name) {
            return Some((&name).into());
        }
        // A patch's name cannot have these in it.
        let patch = name.replace('#', "_").replace("..", "_");
        let key = AssetPath::new(&patch).ok()?.to_string();
        Some((&self.sounds.entry(key).or_insert_with(|| (patch, self.target.find(&name))).0).into())
    }

    /// The expression for a song's file: an entry of the script's table `songs`.
    pub fn song(&mut self, name: &str) -> Option<Lua> {
        let name = nonblank(name)?;
        let (name, _) = self.songs.entry(fold(&name).into()).or_insert_with(|| (name.clone(), self.target.find(&name)));
        Some(Lua::Code(format!("songs[{}]", lua_string(name))))
    }

    pub fn reverb(&mut self, name: &str) -> Option<Lua> {
        let name = nonblank(name)?;
        if !self.target.has_reverb(&name) {
            self.reverbs.insert(fold(&name).into(), name.clone());
        }
        Some((&name).into())
    }

    /// An attribute that is a list of `N` numbers. None if it is absent or empty.
    pub fn numbers<const N: usize>(&self, element: &Element, key: &str) -> Result<Option<[f64; N]>> {
        let Some(text) = element.attribute(key).map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
        let flag = |part: &str| {
            ["false", "true"].iter().position(|word| part.eq_ignore_ascii_case(word)).map(|flag| flag as f64)
        };
        let parts = text
            .split(',')
            .map(|part| part.trim().parse().ok().filter(|number: &f64| number.abs() <= 1e9).or(flag(part)));
        let numbers = parts.collect::<Option<Vec<_>>>().and_then(|numbers| numbers.try_into().ok());
        let expected = if N == 1 { "a number".into() } else { format!("{N} numbers") };
        let error = || self.error(element, format!("{key}: expected {expected}, up to a billion, got '{text}'"));
        numbers.map(Some).ok_or_else(error)
    }

    pub fn vector(&self, element: &Element, key: &str) -> Result<Option<DVec3>> {
        Ok(self.numbers(element, key)?.map(DVec3::from))
    }

    pub fn error(&self, element: &Element, cause: String) -> Error {
        Error::new(cause).at(Place::new(&*self.reading, element.line))
    }

    pub fn number(&self, element: Option<&Element>, key: &str, default: f64) -> Result<f64> {
        Ok(element.map(|element| self.numbers(element, key)).transpose()?.flatten().map_or(default, |[number]| number))
    }

    pub fn flag(&self, element: Option<&Element>, key: &str, default: bool) -> Result<bool> {
        Ok(self.number(element, key, default.into())? != 0.0)
    }

    /// The definitions of the names that the level uses, and a skeleton for those that the project lacks.
    fn definitions(&mut self) -> Vec<Vec<String>> {
        let (missing, mut tones) = (&mut self.read.missing, BTreeSet::new());
        let mut placeholder = |name: &str| {
            missing.push(name.into());
            // Steps of the golden ratio keep neighbours in the list far apart in pitch.
            let hertz = (220.0 * 8f64.powf((missing.len() as f64 * 0.618_033_988_75).fract())) as u32;
            let hertz = (hertz..=4000).find(|&hertz| tones.insert(hertz)).unwrap_or(hertz);
            if self.tones { format!("hark/tone/{hertz}.wav") } else { "hark/silence.wav".into() }
        };
        let define =
            |name: &String, file: &String| Lua::call("sound.define", &[name.into(), Lua::table().with("sound", file)]);
        let found = self.sounds.values().filter_map(|(name, file)| Some(define(name, file.as_ref()?))).collect();
        let lacking = self
            .sounds
            .values()
            .filter(|sound| sound.1.is_none())
            .map(|(name, _)| define(name, &placeholder(name)))
            .collect();

        let (mut songs, mut stand_ins) = (Lua::table(), BTreeSet::new());
        for (name, file) in self.songs.values() {
            let (file, is_lacking) = (file.clone().unwrap_or_else(|| placeholder(name)), file.is_none());
            stand_ins.extend(is_lacking.then(|| file.clone()));
            songs.push(TableEntry::Field(name.clone(), (&file).into()));
        }
        let mut songs =
            Vec::from_iter((!self.songs.is_empty()).then(|| format!("local songs = {}", songs.write(0, usize::MAX))));
        let sections = Lua::Code(format!(
            "{{ {} }}",
            self.sections.iter().map(|section| format!("[{section}] = 0")).collect::<Vec<_>>().join(", ")
        ));
        // A placeholder has no sections of its own, so each that is asked for becomes its start.
        for file in stand_ins.iter().filter(|_| self.sections.iter().any(|&section| section > 0)) {
            songs.push(Lua::call("music.define", &[file.into(), Lua::table().with("sections", sections.clone())]));
        }
        let reverbs =
            self.reverbs.values().map(|name| Lua::call("zones.preset", &[name.into(), "room".into()])).collect();
        self.read.missing.extend(self.reverbs.values().cloned());

        let titled = |title: &str, lines: Vec<String>| {
            if lines.is_empty() { lines } else { [vec![comment(title)], lines].concat() }
        };
        vec![
            titled("Sounds that the project has.", found),
            titled(
                "Sounds that the project lacks. Put a file, or a patch's rules, in place of each placeholder.",
                lacking,
            ),
            titled("Songs. A file under hark/ is a placeholder.", songs),
            titled("Reverbs that the project lacks. Delete these once it has imported its presets.", reverbs),
        ]
    }

    pub fn finish(mut self) -> Imported {
        self.read.empty = self.parts.iter().all(Vec::is_empty);
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or("");
        let mut blocks = vec![vec![comment(&format!(
            "Imported from {name}{}.",
            if self.read.empty { ", which holds nothing to import" } else { "" }
        ))]];
        blocks[0].extend(self.read.notes.iter().map(|note| comment(note)));
        let libraries = [("flow", ScriptPart::Graphs), ("trackview", ScriptPart::Sequences)]
            .into_iter()
            .filter(|library| !self.parts[library.1 as usize].is_empty());
        blocks.push(libraries.map(|(name, _)| format!("local {name} = require(\"{name}\")")).collect());
        blocks.extend(self.target.uses_shared.then(|| vec![format!("require(\"{SHARED}\")")]));
        blocks.extend(self.definitions());
        let [mix, actors, sequences, graphs] = self.parts;
        blocks.extend(
            [mix, actors].into_iter().chain(sequences.into_iter().chain(graphs).map(|statement| vec![statement])),
        );
        let blocks = blocks.into_iter().filter(|block| !block.is_empty()).map(|block| block.join("\n") + "\n");
        Imported { lua: blocks.collect::<Vec<_>>().join("\n"), ..self.read }
    }
}
