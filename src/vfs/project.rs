//! Every file of a project and of its mods, by its path from the project's folder.

use super::disk::{find_child, mount};
use super::{File, Vfs, is_side_file, under};
use crate::base::{AssetPath, Error, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

/// A file that is new, changed or gone.
#[derive(Clone)]
pub(crate) struct Edit {
    /// From the project's folder.
    pub path: AssetPath,
    /// None if it is gone.
    pub file: Option<File>,
}

/// What the paths in a mod's folder start with, such as `mods/name/`. It is empty for any other path.
pub(crate) fn mod_prefix(path: &str) -> &str {
    let name = path.strip_prefix("mods/").and_then(|rest| rest.find('/'));
    &path[..name.map_or(0, |length| length + "mods//".len())]
}

impl Edit {
    /// Puts `bytes` at `path` in memory, or with none, takes the file away.
    pub fn new(path: &str, bytes: Option<Arc<[u8]>>) -> Result<Self> {
        let edit = Self { path: AssetPath::new(path)?, file: bytes.map(|bytes| File::memory(path, bytes)) };
        ensure!(
            edit.inside("content/").or(edit.inside("scripts/")).is_some(),
            "{path}: a file must be under content/ or scripts/, in the project or in mods/NAME/"
        );
        Ok(edit)
    }

    /// Its path from `folder`, which is the game's or a mod's.
    pub fn inside(&self, folder: &str) -> Option<&str> {
        self.path.as_str()[mod_prefix(self.path.as_str()).len()..].strip_prefix(folder)
    }
}

/// A listing of a project's files and its mods'.
#[derive(Clone, Default)]
pub struct Project(BTreeMap<AssetPath, File>);

impl Project {
    /// Lists the game's and each mod's folder called `part`. Scripts are read at once, so that a run has one version
    /// of each until it is told of an edit.
    pub fn scan(root: &Path, part: &str, mut report: impl FnMut(Error)) -> Self {
        let mods = find_child(root, "mods").and_then(|folder| folder.read_dir().ok());
        let mut folders: Vec<_> = mods.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        folders.retain(|folder| !folder.file_name().is_some_and(|name| is_side_file(name, true)));
        folders.sort();
        let folders =
            folders.iter().map(|folder| &**folder).chain([root]).filter_map(|folder| find_child(folder, part));
        let mut files: BTreeMap<_, _> = folders.flat_map(|folder| mount(root, &folder, &mut report)).collect();
        if part == "scripts" {
            files.retain(|path, _| path.extension() == "lua");
            files.values_mut().for_each(|file| *file = file.snapshot());
        }
        Self(files)
    }

    /// Adds the files of another listing.
    pub(crate) fn merge(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }

    /// The file at a folded path.
    pub fn get(&self, path: &str) -> Option<&File> {
        self.0.get(path)
    }

    /// The files whose paths start with `prefix`, in order.
    pub fn list(&self, prefix: &str) -> impl Iterator<Item = (&AssetPath, &File)> + use<'_> {
        under(&self.0, prefix)
    }

    /// Adds, replaces or removes a file.
    pub(crate) fn apply(&mut self, Edit { path, file }: &Edit) {
        _ = match file {
            Some(file) => self.0.insert(path.clone(), file.clone()),
            None => self.0.remove(path),
        };
    }

    /// What turns this listing into a later one.
    pub(crate) fn edits_to(&self, later: &Self) -> Vec<Edit> {
        let gone = self.0.keys().filter(|path| !later.0.contains_key(*path)).map(|path| (path, None));
        let changed = later.0.iter().filter(|(path, file)| !self.0.get(*path).is_some_and(|old| old.is_same(file)));
        let edits = gone.chain(changed.map(|(path, file)| (path, Some(file.clone()))));
        edits.map(|(path, file)| Edit { path: path.clone(), file }).collect()
    }

    /// The prefixes of the mods that the setting `mods` chooses, in load order, and the names that it has in vain.
    pub(crate) fn mods(&self, choice: &str) -> (Vec<String>, Vec<String>) {
        let present: BTreeSet<_> = self.list("mods/").map(|(path, _)| mod_prefix(path.as_str())).collect();
        let names = choice.split(',').map(str::trim).filter(|name| !name.is_empty());
        let named: Vec<_> = names.map(|name| (name, format!("mods/{name}/"))).collect();
        let (mut chosen, mut missing) = (Vec::new(), Vec::new());
        for (name, prefix) in &named {
            match *name {
                "*" => chosen.extend(
                    present
                        .iter()
                        .filter(|other| named.iter().all(|named| named.1 != **other))
                        .map(|other| other.to_string()),
                ),
                _ if present.contains(&**prefix) => chosen.push(prefix.clone()),
                _ => missing.push(name.to_string()),
            }
        }
        let mut seen = BTreeSet::new();
        chosen.retain(|prefix| seen.insert(prefix.clone()));
        (chosen, missing)
    }

    /// The paths in the content folder of a mod, or of the game if `prefix` is empty.
    pub(crate) fn content_of(&self, prefix: &str) -> Vec<AssetPath> {
        let folder = format!("{prefix}content/");
        self.list(&folder).filter_map(|(path, _)| AssetPath::new(&path.as_str()[folder.len()..]).ok()).collect()
    }

    /// The content of the game, under that of the mods that `choice` picks.
    pub fn content(&self, choice: &str) -> Vfs {
        let (mut content, mods) = (Vfs::default(), self.mods(choice).0);
        let paths = mods.iter().map(String::as_str).chain([""]).flat_map(|prefix| self.content_of(prefix));
        self.overlay(&mut content, &mods, paths.collect());
        content
    }

    /// Brings `paths` up to date in `content`, with `mods` over the game's own. Gives those that have changed.
    pub(crate) fn overlay(&self, content: &mut Vfs, mods: &[String], mut paths: Vec<AssetPath>) -> Vec<AssetPath> {
        paths.retain(|path| {
            let prefixes = std::iter::once("").chain(mods.iter().map(String::as_str));
            content.set(
                path,
                prefixes.filter_map(|prefix| self.get(&format!("{prefix}content/{path}")).cloned()).collect(),
            )
        });
        paths
    }
}
