//! Defining patches, replacements and parameters, and listing them.

use crate::base::{AssetPath, Error, Result, ensure, fold};
use crate::cache::Loaded;
use crate::engine::Engine;
use crate::patches::{Patch, PatchOptions};
use crate::voices::{Blend, Param};
use std::collections::BTreeSet;

impl Engine {
    /// Defines a patch, over any other sound of that name, for as long as the caller lasts.
    pub fn define_patch(&mut self, name: &str, options: &PatchOptions) -> Result<()> {
        ensure!(!name.contains('#'), "a patch's name cannot have '#' in it");
        let (cache, patches) = (&mut self.playback.context.cache, &mut self.world.patches);
        let check_bus = |name: &str| self.world.buses.find(Some(name)).map(drop);
        let (id, patch) = (cache.sound_id(name)?, Patch::compile(options, cache, &mut patches.parameters, &check_bus)?);
        patches.define(id, self.caller.author(), patch, self.pending.is_on_trial());
        Ok(())
    }

    /// Plays `new` wherever `old` is asked for, for as long as the caller lasts. Each is a file, a sample or a patch.
    pub fn replace_sound(&mut self, old: &str, new: &str) -> Result<()> {
        let (old, new) = (self.cache_mut().sound_id(old)?, self.cache_mut().sound_id(new)?);
        // A name with a colon may yet be defined as a patch.
        let may_be_patch = |id| self.cache().sound_name(id).contains(':') || self.world.patches.contains(id);
        let [lacks_old, lacks_new] =
            [old, new].map(|id| if may_be_patch(id) { None } else { self.cache().missing(id) });
        lacks_new.map_or(Ok(()), Err)?;
        if let Some(error) = lacks_old {
            let warning = Error::of(error.kind, error).at(self.trace().culprit());
            self.trace().warn(&warning);
        }
        self.world.patches.replace(old, new, self.caller.author(), self.pending.is_on_trial());
        Ok(())
    }

    /// The error for a name that is known to be no file, sample or patch.
    pub(crate) fn lacks(&mut self, name: &str) -> Result<Option<Error>> {
        let sound = self.cache_mut().sound_id(name)?;
        Ok(self.playback.lacks(&self.world, sound))
    }

    /// Sets a parameter for every play that does not give its own. None unsets it.
    pub fn set_param(&mut self, name: &str, value: Option<Param>) -> Result<()> {
        if self.repeats(&("param", fold(name)), &value) {
            return Ok(());
        }
        if let Some(Param::Word(word)) = &value
            && let Some(number) = self.world.patches.parameters.find(name)
            && self.playback.voices.live().iter().any(|voice| voice.blends_on(number))
        {
            self.trace().error_here(Blend::refuse(name, word));
        }
        self.world.patches.parameters.set(name, self.caller.lasting_author(), value);
        Ok(())
    }

    /// The value that [`Engine::set_param`] gave it.
    pub fn param(&self, name: &str) -> Option<&Param> {
        let parameters = &self.world.patches.parameters;
        parameters.get(parameters.find(name)?, None)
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
        self.world.patches.names().map(|id| self.cache().sound_name(id))
    }

    /// The files that the patches whose names are `chosen` can play.
    pub(crate) fn files_of(&self, chosen: impl Fn(&str) -> bool) -> Vec<AssetPath> {
        let leaves =
            self.world.patches.leaves(self.world.patches.names().filter(|&id| chosen(self.cache().sound_name(id))));
        leaves
            .into_iter()
            .map(|sound| self.cache().path_of(sound).clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The patches as the report's left column has them: projects, at 12 their groups, and at 13 their events.
    pub(crate) fn patch_tree(&self, level: u32) -> Vec<Loaded> {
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
