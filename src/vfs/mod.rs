//! A project's folders, the paks in them and its mods, behind case-blind paths. Imports `base`.

mod disk;
mod file;
mod member;
pub(crate) mod pak;
mod placeholders;
mod project;
mod side_files;

pub use disk::find_child;
pub(crate) use file::Stamp;
pub use file::{File, ReadSeek};
pub use project::Project;
pub(crate) use project::{Edit, mod_prefix};
pub use side_files::{FolderWalk, is_side_file, is_side_path};

use crate::base::{AssetPath, Error, ErrorKind, did_you_mean, nearest};
use std::collections::BTreeMap;
use std::io::{self, SeekFrom};
use std::ops::Bound;

/// Above this many files, a misspelt name is compared only with those in its folder.
const MAX_COMPARED: usize = 2000;

/// The content of the game and of its mods, as one folder.
#[derive(Clone, Default)]
pub struct Vfs {
    files: BTreeMap<AssetPath, File>,
    /// The files that mods cover, from the bottom up.
    covered: BTreeMap<AssetPath, Vec<File>>,
}

/// The entries whose paths start with `prefix`, in order.
fn under<'a>(
    files: &'a BTreeMap<AssetPath, File>,
    prefix: &str,
) -> impl Iterator<Item = (&'a AssetPath, &'a File)> + use<'a> {
    let (from, prefix) = (files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)), prefix.to_string());
    from.take_while(move |(path, _)| path.as_str().starts_with(&prefix))
}

impl Vfs {
    /// Says which files are at `path`, from the game's up to the last mod's. False if nothing has changed.
    fn set(&mut self, path: &AssetPath, mut layers: Vec<File>) -> bool {
        let old = self.layers(path.as_str());
        let same = old.len() == layers.len() && old.iter().zip(&layers).all(|(old, new)| old.is_same(new));
        _ = match layers.pop() {
            Some(top) => self.files.insert(path.clone(), top),
            None => self.files.remove(path),
        };
        _ = if layers.is_empty() { self.covered.remove(path) } else { self.covered.insert(path.clone(), layers) };
        !same
    }

    /// The game's file at `path` and each mod's, in load order.
    pub(crate) fn layers(&self, path: &str) -> Vec<&File> {
        self.covered.get(path).into_iter().flatten().chain(self.get(path)).collect()
    }

    /// The file at a folded path: the last mod's, or else the game's.
    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(path).or_else(|| placeholders::get(path))
    }

    /// The paths that start with `prefix`, in order.
    pub fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a AssetPath> {
        under(&self.files, prefix).map(|(path, _)| path)
    }

    /// The error for a path that is not here, with the nearest that is.
    pub fn missing(&self, path: &AssetPath) -> Error {
        let name = path.as_str();
        // The commonest slips are a path from the project's folder, and one with no ending.
        let (unprefixed, unended) = (name.strip_prefix("content/"), format!("{path}."));
        let slip = unprefixed
            .filter(|rest| self.get(rest).is_some())
            .or_else(|| self.list(&unended).next().map(AssetPath::as_str));
        let folder_end = name.rfind('/').filter(|_| self.files.len() > MAX_COMPARED).map_or(0, |slash| slash + 1);
        let near = self.list(&name[..folder_end]).take(MAX_COMPARED).map(AssetPath::as_str);
        let advice = slip.or_else(|| nearest(name, near)).map(did_you_mean).unwrap_or_default();
        Error::of(ErrorKind::NotFound, format!("'{path}' was not found in content/{advice}"))
    }
}

/// Moves the position of a reader that keeps its own.
pub(crate) fn seek(at: &mut u64, length: u64, to: SeekFrom) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::End(offset) => length.checked_add_signed(offset),
        SeekFrom::Current(offset) => at.checked_add_signed(offset),
    };
    *at = target.ok_or(io::ErrorKind::InvalidInput)?;
    Ok(*at)
}
