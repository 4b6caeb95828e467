//! Defining patches, replacements and parameters, and listing them.

use super::Engine;
use super::declared::Setter;
use crate::base::{AssetPath, Author, Error, Result, ensure, fold};
use crate::cache::Loaded;
use crate::patches::{Patch, PatchOptions};
use crate::voices::{Blend, Param};
use std::collections::BTreeSet;

impl Engine {
    /// Defines a patch, over any other sound of that name, for as long as the caller lasts.
    pub fn define_patch(&mut self, name: &str, options: &PatchOptions) -> Result<()> {
        ensure!(!name.contains('#'), "a patch's name cannot have '#' in it");
        let (id, find_bus) = (self.io.cache.sound_id(name)?, |name: &str| self.buses.find(Some(name)));
        let patch = Patch::compile(options, &mut self.io.cache, &mut self.patches.parameters, &find_bus)?;
        if self.is_staging() && self.patches.patches.get(&id).is_some_and(|old| old.options != *options) {
            self.later(move |engine| engine.patches.edited.push(id));
        }
        self.patches.patches.put(id, Author { owner: self.acting, ranks: &self.ranks }, patch);
        Ok(())
    }

    /// Plays `new` wherever `old` is asked for, for as long as the caller lasts. Each is a file, a sample or a patch.
    pub fn replace_sound(&mut self, old: &str, new: &str) -> Result<()> {
        let (old, new) = (self.io.cache.sound_id(old)?, self.io.cache.sound_id(new)?);
        // A patch may yet be defined.
        let missing = |id| self.io.cache.missing(id).filter(|_| !self.io.cache.sound_name(id).contains(':'));
        let [lacks_old, lacks_new] = [old, new].map(|id| missing(id).filter(|_| !self.patches.contains(id)));
        lacks_new.map_or(Ok(()), Err)?;
        if let Some(error) = lacks_old {
            self.io.trace.warn_here(error.to_string());
        }
        self.patches.replacements.put(old, Author { owner: self.acting, ranks: &self.ranks }, new);
        Ok(())
    }

    /// The error for a name that is known to be no file, sample or patch.
    pub(crate) fn lacks(&mut self, name: &str) -> Result<Option<Error>> {
        let id = self.io.cache.sound_id(name)?;
        Ok(self.io.cache.missing(id).filter(|_| !self.patches.has_rules_for(id)))
    }

    /// Sets a parameter for every play that does not give its own. None unsets it.
    pub fn set_param(&mut self, name: &str, value: Option<Param>) -> Result<()> {
        if self.repeats(Setter::Named("param", fold(name).into()), &value) {
            return Ok(());
        }
        if let Some(Param::Word(word)) = &value
            && let Some(number) = self.patches.parameters.find(name)
            && self.voices.live().iter().any(|voice| voice.blends_on(number))
        {
            self.io.trace.error_here(Blend::refuse(name, word));
        }
        self.patches.parameters.set(name, value)
    }

    /// The value that [`Engine::set_param`] gave it.
    pub fn param(&self, name: &str) -> Option<&Param> {
        self.patches.parameters.get(self.patches.parameters.find(name)?, None)
    }

    /// The files that a patch can play. The start of a name, such as `project:` or `project:group`, stands for every
    /// patch under it.
    pub fn banks_of(&self, name: &str) -> Vec<AssetPath> {
        let name = fold(name);
        let under = |own: &str| {
            own.strip_prefix(name.trim_end_matches(':')).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
        };
        self.files_of(under)
    }

    pub(crate) fn patch_names(&self) -> impl Iterator<Item = &str> {
        self.patches.names().map(|id| self.io.cache.sound_name(id))
    }

    /// The files that the patches whose names are `chosen` can play.
    pub(crate) fn files_of(&self, chosen: impl Fn(&str) -> bool) -> Vec<AssetPath> {
        let leaves = self.patches.leaves(self.patches.names().filter(|&id| chosen(self.io.cache.sound_name(id))));
        leaves
            .into_iter()
            .map(|sound| self.io.cache.path_of(sound).clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The patches as the report's left column has them: projects, at 12 their groups, and at 13 their events.
    pub(super) fn patch_tree(&self, level: u32) -> Vec<Loaded> {
        let mut names: Vec<_> = self.patch_names().collect();
        names.sort_unstable_by_key(|name| name.split(':').collect::<Vec<_>>());
        let mut projects = Vec::<Loaded>::new();
        for name in names {
            let mut siblings = &mut projects;
            for part in name.splitn(3, ':').take(level as usize - 10) {
                if siblings.last().is_none_or(|last| last.name != part) {
                    siblings.push(Loaded { name: part.into(), ..Loaded::default() });
                }
                let last = siblings.len() - 1;
                siblings = &mut siblings[last].children;
            }
        }
        for project in &mut projects {
            project.bytes = Some(
                self.banks_of(&project.name)
                    .iter()
                    .filter_map(|path| self.cache_entry(path))
                    .map(|entry| entry.bytes)
                    .sum(),
            );
        }
        projects
    }
}
