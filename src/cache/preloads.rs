//! Stages, levels and hints: which files they stand for, on this platform and in this language.

use super::Cache;
use super::residency::{Form, HeaderState, PartId};
use super::sets::{Request, SetKey};
use crate::base::{AssetPath, Error, ErrorKind, Group, Place, Settings, fold, suggest};
use crate::formats::SOUND_EXTENSIONS;
use crate::formats::preloads::{Item, ItemKind, Preloads};
use foldhash::HashSet;
use std::collections::BTreeSet;

/// After this many missing files, the nearest name is no longer looked for.
const MAX_ADVISED: usize = 50;

/// A level is named by its name, or by a path that ends in it. Both are folded.
pub fn is_same_level(asked: &str, known: &str) -> bool {
    let ends_in =
        |path: &str, name: &str| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    let asked = asked.trim_end_matches(".cry");
    ends_in(asked, known) || ends_in(known, asked)
}

impl Cache {
    pub(super) fn preloads_path(&self) -> String {
        format!("libs/gameaudio/{}.xml", fold(&self.residency.settings().preloads_file).trim_end_matches(".xml"))
    }

    /// Reads the preload file that the settings name, and each mod's over it. If the game's cannot be read, what was
    /// read before stays.
    pub(super) fn read_preloads(&mut self) {
        let path = self.preloads_path();
        let mut layers =
            self.vfs.layers(&path).into_iter().map(|file| Preloads::read(file, &self.residency.settings().platform));
        let merged = layers.next().map(|first| {
            let mut preloads = first?;
            layers.for_each(|layer| preloads.overlay(layer));
            Ok(preloads)
        });
        match merged {
            Some(Ok(preloads)) => self.preloads = preloads,
            Some(Err(error)) => self.residency.problems.errors.push(error),
            None if self.residency.settings().preloads_file == Settings::default().preloads_file => {
                self.preloads = Preloads::default()
            }
            None => self
                .residency
                .problems
                .errors
                .extend(AssetPath::new(&path).map(|path| self.vfs.missing(&path).about("s_AudioPreloadsFile"))),
        }
        self.residency.problems.errors.append(&mut self.preloads.errors);
        self.residency.problems.warnings.append(&mut self.preloads.warnings);
        self.resolve_sets();
    }

    pub(super) fn resolve_sets(&mut self) {
        let (spoken, language) = (self.vfs.list("localization/"), fold(&self.residency.settings().language));
        let languages: BTreeSet<_> = spoken.filter_map(|path| path.as_str().split('/').nth(1)).collect();
        if !languages.is_empty() && !languages.contains(&*language) && language != Settings::default().language {
            self.residency
                .problems
                .warnings
                .push(Error::new(format!("content/localization has no '{language}'{}", suggest(&language, languages))));
        }
        self.sets.forget_spellings();
        let sets = Vec::from_iter(self.sets.keys().map(|(set, key)| (set, key.clone())));
        sets.iter().for_each(|(set, key)| self.resolve_again(*set, key));
    }

    fn resolve_again(&mut self, set: Request, key: &SetKey) {
        let parts = self.resolve(key);
        self.sets.replace_parts(&mut self.residency, set, parts);
    }

    pub(super) fn set_for(&mut self, key: SetKey) -> Request {
        self.sets.find(&key).unwrap_or_else(|| {
            let parts = self.resolve(&key);
            self.sets.add(key, parts)
        })
    }

    fn resolve(&mut self, key: &SetKey) -> Vec<PartId> {
        let items: Vec<_> = match key {
            &SetKey::File(file, Group::Music) => return vec![PartId { file, form: Form::Whole }],
            &SetKey::File(file, Group::Partial) => return vec![PartId::head(file)],
            &SetKey::File(file, _) => return vec![PartId::sounds(file)],
            SetKey::Stage(stage) => self.preloads.stages.get(stage).cloned().unwrap_or_default(),
            SetKey::Hint(name) => self.hint_items(name).cloned().unwrap_or_default(),
            SetKey::Level(level) => self.level_items(level).flatten().cloned().collect(),
        };
        let (mut parts, mut seen) = (Vec::new(), HashSet::default());
        for item in items {
            for path in self.paths_of(&item) {
                match self.residency.file_id(&path, &self.vfs) {
                    Ok(file) if seen.insert(file) => parts.push(PartId::sounds(file)),
                    Ok(_) => continue,
                    Err(error) => self.residency.problems.errors.push(error.at(item.place.clone())),
                }
                if parts.last().is_some_and(|id| matches!(self.files()[id.file].header, HeaderState::Missing)) {
                    self.warn_missing(&path, item.place.clone());
                }
            }
        }
        parts
    }

    pub fn warn_missing(&mut self, path: &AssetPath, place: Option<Place>) {
        let advised = self.residency.problems.warnings.len() < MAX_ADVISED;
        let warning = if advised {
            self.vfs.missing(path)
        } else {
            Error::of(ErrorKind::NotFound, format!("'{path}' was not found"))
        };
        self.residency.problems.warnings.push(warning.at(place));
    }

    pub fn paths_of(&self, item: &Item) -> Vec<AssetPath> {
        let (language, line) = (&self.residency.settings().language, item.path.as_str());
        match item.kind {
            ItemKind::File => vec![item.path.clone()],
            ItemKind::Line => self.voice_line(line).into_iter().collect(),
            ItemKind::Folder => {
                let inside = |language: &str| self.sounds_under(&format!("localization/{}/{line}/", fold(language)));
                let mut paths = inside(language);
                // A line that this language lacks is spoken in the fallback language, so that one is cached.
                let spare = inside(&self.residency.settings().fallback_language).into_iter();
                paths.extend(
                    spare.filter_map(|path| self.voice_line(path.as_str().splitn(3, '/').nth(2)?.rsplit_once('.')?.0)),
                );
                if paths.is_empty() { self.voice_line(line).into_iter().collect() } else { paths }
            }
        }
    }

    pub fn sounds_under(&self, prefix: &str) -> Vec<AssetPath> {
        self.vfs.list(prefix).filter(|path| SOUND_EXTENSIONS.contains(&path.extension())).cloned().collect()
    }

    /// The file of a voice line in the current language, or else in the fallback language, or else where it should be.
    pub fn voice_line(&self, line: &str) -> Option<AssetPath> {
        let languages = [&self.residency.settings().language, &self.residency.settings().fallback_language];
        let stems = languages.map(|language| format!("localization/{language}/{line}"));
        let names = stems
            .iter()
            .flat_map(|stem| SOUND_EXTENSIONS.map(|end| format!("{stem}.{end}")).into_iter().chain([stem.clone()]));
        let mut found =
            names.filter_map(|name| AssetPath::new(&name).ok()).filter(|path| self.vfs.get(path.as_str()).is_some());
        found.next().or_else(|| AssetPath::new(&stems[0]).ok())
    }

    fn hint_items(&self, name: &str) -> Option<&Vec<Item>> {
        self.defined.get(name).or_else(|| self.preloads.hints.get(name))
    }

    fn level_items(&self, level: &AssetPath) -> impl Iterator<Item = &Vec<Item>> {
        let matching = self.preloads.levels.iter().filter(|(name, _)| is_same_level(level.as_str(), name));
        matching.map(|(_, items)| items)
    }

    pub fn lists_level(&self, level: &AssetPath) -> bool {
        self.level_items(level).next().is_some()
    }

    pub fn stage_set(&mut self, stage: u32) -> Request {
        self.set_for(SetKey::Stage(stage))
    }

    pub fn level_set(&mut self, level: &AssetPath) -> Request {
        self.set_for(SetKey::Level(level.clone()))
    }

    /// None if the hint is neither defined nor held.
    pub fn hint(&mut self, name: &str) -> Option<Request> {
        if let Some(set) = self.sets.find_spelling(name) {
            return Some(set);
        }
        let known = self.sets.find(&SetKey::Hint(fold(name).into())).and_then(|set| self.sets.get(set));
        let set = (known.is_some_and(|set| set.refs > 0) || self.has_hint(name)).then(|| self.hint_set(name))?;
        self.sets.add_spelling(name, set);
        Some(set)
    }

    /// The set of a hint that a script may define only later.
    pub fn hint_set(&mut self, name: &str) -> Request {
        self.set_for(SetKey::Hint(fold(name).into()))
    }

    pub fn has_hint(&self, name: &str) -> bool {
        self.hint_items(&fold(name)).is_some()
    }

    /// The message for a hint that does not exist.
    pub fn unknown_hint(&self, name: &str) -> String {
        let known = self.preloads.hints.keys().chain(self.defined.keys());
        format!("there is no hint '{name}'{}", suggest(name, known.map(String::as_str)))
    }

    /// Lays `items` over the preload file's hint of that folded name. None uncovers that hint.
    pub fn define_hint(&mut self, name: &str, items: Option<Vec<Item>>) {
        match items {
            Some(items) => _ = self.defined.insert(name.into(), items),
            None => {
                self.defined.remove(name);
                self.sets.forget_spellings();
            }
        }
        let key = SetKey::Hint(name.into());
        if let Some(set) = self.sets.find(&key) {
            self.resolve_again(set, &key);
        }
    }
}
