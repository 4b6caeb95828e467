//! Stages, levels and hints: which files they stand for, on this platform and in this language.

use super::Cache;
use super::entry::{Form, Header, PartId};
use super::sets::{Key, Request};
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
        format!("libs/gameaudio/{}.xml", fold(&self.settings.preloads_file).trim_end_matches(".xml"))
    }

    /// Reads the preload file that the settings name, and each mod's over it. If the game's cannot be read, what was
    /// read before stays.
    pub(super) fn read_preloads(&mut self) {
        let path = self.preloads_path();
        let mut layers = self.vfs.layers(&path).into_iter().map(|file| Preloads::read(file, &self.settings.platform));
        let merged = layers.next().map(|first| {
            let mut preloads = first?;
            layers.for_each(|layer| preloads.overlay(layer));
            Ok(preloads)
        });
        match merged {
            Some(Ok(preloads)) => self.preloads = preloads,
            Some(Err(error)) => self.errors.push(error),
            None if self.settings.preloads_file == Settings::default().preloads_file => {
                self.preloads = Preloads::default()
            }
            None => self
                .errors
                .extend(AssetPath::new(&path).map(|path| self.vfs.missing(&path).about("s_AudioPreloadsFile"))),
        }
        self.errors.append(&mut self.preloads.errors);
        self.warnings.append(&mut self.preloads.warnings);
        self.resolve_sets();
    }

    pub(super) fn resolve_sets(&mut self) {
        let (spoken, language) = (self.vfs.list("localization/"), fold(&self.settings.language));
        let languages: BTreeSet<_> = spoken.filter_map(|path| path.as_str().split('/').nth(1)).collect();
        if !languages.is_empty() && !languages.contains(&*language) && language != Settings::default().language {
            self.warnings
                .push(Error::new(format!("content/localization has no '{language}'{}", suggest(&language, languages))));
        }
        self.hint_ids.clear();
        (0..self.sets.len()).for_each(|set| self.resolve_again(set));
    }

    /// Moves a set's references to the files that it now stands for. Files that it keeps never leave memory.
    pub(super) fn resolve_again(&mut self, set: usize) {
        let parts = self.resolve(&self.sets[set].key.clone());
        let old = std::mem::replace(&mut self.sets[set].parts, parts.clone());
        let (group, refs) = (self.sets[set].group(), self.sets[set].refs as i32);
        if refs > 0 && old != parts {
            let new: HashSet<_> = parts.iter().copied().collect();
            let kept: HashSet<_> = old.iter().copied().filter(|id| new.contains(id)).collect();
            for id in old.into_iter().filter(|id| !kept.contains(id)) {
                self.reference(id, group, -refs, false);
                self.remove_if_idle(id);
            }
            parts.into_iter().filter(|id| !kept.contains(id)).for_each(|id| self.reference(id, group, refs, false));
        }
    }

    pub(super) fn resolve(&mut self, key: &Key) -> Vec<PartId> {
        let items: Vec<_> = match key {
            Key::File(file, group) => {
                let form =
                    [(Group::Music, Form::Whole), (Group::Partial, Form::Head)].into_iter().find(|f| f.0 == *group);
                return vec![PartId { file: *file, form: form.map_or(Form::Sounds, |form| form.1) }];
            }
            Key::Stage(stage) => self.preloads.stages.get(stage).cloned().unwrap_or_default(),
            Key::Hint(name) => self.hint_items(name).cloned().unwrap_or_default(),
            Key::Level(level) => self.level_items(level).flatten().cloned().collect(),
        };
        let (mut parts, mut seen) = (Vec::new(), HashSet::default());
        for item in items {
            for path in self.paths_of(&item) {
                match self.file_id(&path) {
                    Ok(file) if seen.insert(file) => parts.push(PartId { file, form: Form::Sounds }),
                    Ok(_) => continue,
                    Err(error) => self.errors.push(error.at(item.place.clone())),
                }
                if parts.last().is_some_and(|id| matches!(self.file(id.file).header, Header::Missing)) {
                    self.warn_missing(&path, item.place.clone());
                }
            }
        }
        parts
    }

    pub fn warn_missing(&mut self, path: &AssetPath, place: Option<Place>) {
        let advised = self.warnings.len() < MAX_ADVISED;
        let warning = if advised {
            self.vfs.missing(path)
        } else {
            Error::of(ErrorKind::NotFound, format!("'{path}' was not found"))
        };
        self.warnings.push(warning.at(place));
    }

    pub fn paths_of(&self, item: &Item) -> Vec<AssetPath> {
        let (language, line) = (&self.settings.language, item.path.as_str());
        match item.kind {
            ItemKind::File => vec![item.path.clone()],
            ItemKind::Line => self.voice_line(line).into_iter().collect(),
            ItemKind::Folder => {
                let inside = |language: &str| self.sounds_under(&format!("localization/{}/{line}/", fold(language)));
                let mut paths = inside(language);
                // A line that this language lacks is spoken in the fallback language, so that one is cached.
                let spare = inside(&self.settings.fallback_language).into_iter();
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
        let languages = [&self.settings.language, &self.settings.fallback_language];
        let stems = languages.map(|language| format!("localization/{language}/{line}"));
        let names = stems
            .iter()
            .flat_map(|stem| SOUND_EXTENSIONS.map(|end| format!("{stem}.{end}")).into_iter().chain([stem.clone()]));
        let mut found =
            names.filter_map(|name| AssetPath::new(&name).ok()).filter(|path| self.vfs.get(path.as_str()).is_some());
        found.next().or_else(|| AssetPath::new(&stems[0]).ok())
    }

    pub(super) fn hint_items(&self, name: &str) -> Option<&Vec<Item>> {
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
        self.set_for(Key::Stage(stage))
    }

    pub fn level_set(&mut self, level: &AssetPath) -> Request {
        self.set_for(Key::Level(level.clone()))
    }

    /// Until [`Cache::finish_level_change`], level banks that lose their references stay, in case the next level wants
    /// them too.
    pub fn begin_level_change(&mut self) {
        self.level_changes += 1;
    }

    pub fn finish_level_change(&mut self) {
        self.level_changes -= 1;
        self.tried_with = None;
        self.asked_parts().collect::<Vec<_>>().into_iter().for_each(|id| self.settle(id));
    }
}
