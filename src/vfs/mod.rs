//! A folder and the paks in it, behind case-blind paths. Imports `base`.

mod file;
mod pak;

pub use file::{File, Reader};

use crate::base::{AssetPath, Error, Result, decode_text, suggest};
use std::collections::BTreeMap;
use std::io::{self, SeekFrom};
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

/// Above this many files, a misspelt name is compared only with those in its folder.
const MAX_COMPARED: usize = 2000;

#[derive(Default)]
pub struct Vfs {
    /// The folder's name, for messages.
    label: &'static str,
    files: BTreeMap<AssetPath, File>,
}

impl Vfs {
    /// Lists the folder `label` of `project`, if there is one. A later pak wins over an earlier one, in the order of
    /// their names, and a loose file over both. What cannot be listed is given to `report`.
    pub fn mount(project: &Path, label: &'static str, mut report: impl FnMut(Error)) -> Self {
        let mut vfs = Self { label, files: BTreeMap::new() };
        let Some(root) = find_child(project, label) else { return vfs };
        let allowed = [project, &root].map(|folder| dunce::canonicalize(folder).unwrap_or_default());
        let mut loose = BTreeMap::<AssetPath, File>::new();
        let mut walk = walkdir::WalkDir::new(&root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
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
            if entry.path_is_symlink() && !dunce::canonicalize(entry.path()).is_ok_and(inside) {
                report(Error::new("skipped, because it links to a place outside the project").in_file(&shown));
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            }
            let path = AssetPath::new(shown.split_once('/').map_or("", |(_, path)| path));
            let (true, Ok(path)) = (entry.file_type().is_file(), path) else { continue };
            let file = match loose.get(&path) {
                Some(twin) => File::refused(&shown, format!("{} differs from it only in letter case", twin.name())),
                None => File::loose(&shown, entry.path()),
            };
            loose.insert(path, file);
        }
        for (path, file) in loose.iter().filter(|(path, _)| path.extension() == "pak") {
            match pak::list(path, file) {
                Ok(files) => vfs.files.extend(files),
                Err(error) => report(error.in_file(file.name())),
            }
        }
        vfs.files.append(&mut loose);
        vfs
    }

    /// Adds a file that is held in memory, in place of any other at `path`.
    pub fn insert(&mut self, path: AssetPath, bytes: Arc<[u8]>) {
        let file = File::memory(&format!("{}/{path}", self.label), bytes);
        self.files.insert(path, file);
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(path)
    }

    /// The paths that start with `prefix`, in order.
    pub fn list<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a AssetPath> {
        let from = self.files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(path, _)| path).take_while(move |path| path.as_str().starts_with(prefix))
    }

    /// The error for a path that is not here, with the nearest that is.
    pub fn missing(&self, path: &AssetPath) -> Error {
        let folder = path.as_str().rfind('/').filter(|_| self.files.len() > MAX_COMPARED);
        let near = self.list(&path.as_str()[..folder.map_or(0, |end| end + 1)]).take(MAX_COMPARED);
        let (unprefixed, unended) =
            (path.as_str().strip_prefix(self.label).and_then(|rest| rest.strip_prefix('/')), format!("{path}."));
        let slip = unprefixed
            .filter(|rest| self.get(rest).is_some())
            .or_else(|| self.list(&unended).next().map(AssetPath::as_str));
        let advice = slip.map_or_else(
            || suggest(path.as_str(), near.map(AssetPath::as_str)),
            |meant| format!("; did you mean '{meant}'?"),
        );
        let advice = Some(advice).filter(|advice| advice.ends_with('?'));
        Error::new(format!("'{path}' was not found in {}/{}", self.label, advice.unwrap_or_default()))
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
pub fn seek(at: &mut u64, length: u64, to: SeekFrom) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::End(offset) => length.checked_add_signed(offset),
        SeekFrom::Current(offset) => at.checked_add_signed(offset),
    };
    *at = target.ok_or(io::ErrorKind::InvalidInput)?;
    Ok(*at)
}
