//! A project's folders, the paks in them and its mods, behind case-blind paths. Imports `base`.

mod file;
mod pak;
mod placeholders;
mod project;

pub(crate) use file::Stamp;
pub use file::{File, Reader};
pub use project::{Edit, Project, mod_prefix};

use crate::base::{AssetPath, Error, Result, decode_text, suggest};
use std::collections::BTreeMap;
use std::io::{self, SeekFrom};
use std::ops::Bound;
use std::path::Path;

/// Above this many files, a misspelt name is compared only with those in its folder.
const MAX_COMPARED: usize = 2000;

/// The content of the game and of its mods, as one folder.
#[derive(Clone, Default)]
pub struct Vfs {
    files: BTreeMap<AssetPath, File>,
    /// The files that mods cover, from the bottom up.
    covered: BTreeMap<AssetPath, Vec<File>>,
}

/// Lists `root`, a folder inside `project`, by each file's path in the project. A later pak wins over an earlier one,
/// in the order of their names, and a loose file over both. What cannot be listed is given to `report`.
fn mount(project: &Path, root: &Path, report: &mut impl FnMut(Error)) -> BTreeMap<AssetPath, File> {
    // The game's own `content` and `scripts` may be links to anywhere, but no folder of a mod's.
    let own = if root.parent() == Some(project) { root } else { project };
    let allowed = [project, own].map(|folder| dunce::canonicalize(folder).unwrap_or_default());
    let mut files = BTreeMap::new();
    let mut loose = BTreeMap::<AssetPath, File>::new();
    let mut walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                report(Error::new(error));
                continue;
            }
        };
        let shown = entry.path().strip_prefix(project).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
        let inside = |target: std::path::PathBuf| allowed.iter().any(|folder| target.starts_with(folder));
        if (entry.path_is_symlink() || entry.depth() == 0) && !dunce::canonicalize(entry.path()).is_ok_and(inside) {
            report(Error::new("skipped, because it links to a place outside the project").in_file(&shown));
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        let path = AssetPath::new(&shown);
        let (true, Ok(path)) = (entry.file_type().is_file(), path) else { continue };
        let file = match loose.get(&path) {
            Some(twin) => File::refused(&shown, format!("{} differs from it only in letter case", twin.name())),
            None => File::loose(&shown, entry.path()),
        };
        loose.insert(path, file);
    }
    for (path, file) in loose.iter().filter(|(path, _)| path.extension() == "pak") {
        match pak::list(path, file) {
            Ok(packed) => files.extend(packed),
            Err(error) => report(error.in_file(file.name())),
        }
    }
    files.append(&mut loose);
    files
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
    pub fn layers(&self, path: &str) -> Vec<&File> {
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
        let folder = path.as_str().rfind('/').filter(|_| self.files.len() > MAX_COMPARED);
        let near = self.list(&path.as_str()[..folder.map_or(0, |end| end + 1)]).take(MAX_COMPARED);
        let (unprefixed, unended) = (path.as_str().strip_prefix("content/"), format!("{path}."));
        let slip = unprefixed
            .filter(|rest| self.get(rest).is_some())
            .or_else(|| self.list(&unended).next().map(AssetPath::as_str));
        let advice = slip.map_or_else(
            || suggest(path.as_str(), near.map(AssetPath::as_str)),
            |meant| format!("; did you mean '{meant}'?"),
        );
        let advice = Some(advice).filter(|advice| advice.ends_with('?'));
        Error::new(format!("'{path}' was not found in content/{}", advice.unwrap_or_default()))
    }
}

/// The file or folder called `name` in `folder`, in any letter case.
pub fn find_child(folder: &Path, name: &str) -> Option<std::path::PathBuf> {
    let children = folder.read_dir().ok()?.flatten();
    children.filter(|child| child.file_name().eq_ignore_ascii_case(name)).map(|child| child.path()).max()
}

impl File {
    /// The whole file as text: UTF-8, or what its BOM says.
    pub fn text(&self) -> Result<String> {
        decode_text(self.name(), &self.typed_bytes()?, encoding_rs::UTF_8)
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
