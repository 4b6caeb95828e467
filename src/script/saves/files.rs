//! Where named saves are kept: in the project's `saves/`, or in memory for a run that writes no file.

use super::format::SavedGame;
use crate::base::{AtomicFile, Error, Result, StoredFormat, ensure};
use crate::vfs::{File, find_child};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct SaveFiles {
    folder: PathBuf,
    writes_files: bool,
    /// The saves that a run which writes no file has made, or a recording holds, by how messages name them.
    pub in_memory: BTreeMap<String, Vec<u8>>,
    /// While recording: each save as it was on the disk when it was first loaded.
    pub loaded: Option<BTreeMap<String, Vec<u8>>>,
    /// A load takes effect when the tick's scripts have run.
    pub(super) pending: Option<Box<SavedGame>>,
}

impl SaveFiles {
    pub fn new(project: &Path, writes_files: bool) -> Self {
        Self { folder: project.join("saves"), writes_files, in_memory: BTreeMap::new(), loaded: None, pending: None }
    }

    /// The file of the save called `name`, and how messages name it.
    pub(super) fn path(&self, name: &str) -> Result<(PathBuf, String)> {
        let plain = name.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c)) && !name.starts_with('.');
        ensure!(
            plain && (1..=128).contains(&name.len()),
            "a save's name has 1 to 128 letters, digits, spaces, '_', '-' or '.'"
        );
        let file = format!("{}.save", name.to_lowercase());
        ensure!(!self.folder.is_symlink(), "saves/ is a link, which could lead outside the project");
        let path = find_child(&self.folder, &file).unwrap_or_else(|| self.folder.join(&file));
        ensure!(!path.is_symlink(), "saves/{file} is a link, which could lead outside the project");
        Ok((path, format!("saves/{file}")))
    }

    pub(super) fn write(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let (path, shown) = self.path(name)?;
        if !self.writes_files {
            self.in_memory.insert(shown, bytes);
            return Ok(());
        }
        std::fs::create_dir_all(&self.folder).map_err(|error| Error::from(error).about("saves/"))?;
        AtomicFile::save(&path, &bytes).map_err(Error::new)
    }

    /// Gives the save's bytes to `parse`. An error names the file in its message, and leaves its place to the script.
    pub(super) fn read<T>(&mut self, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let (path, shown) = self.path(name)?;
        let bytes = match self.in_memory.get(&shown) {
            Some(bytes) => bytes.clone(),
            None if path.exists() => {
                File::loose(&shown, &path).bytes(StoredFormat::MAX_BYTES as u64).map_err(Error::new)?
            }
            None => return Err(Error::new(format!("there is no {shown}"))),
        };
        let parsed = parse(&bytes).map_err(|error| Error::new(error.in_file(&shown)))?;
        self.loaded.as_mut().map(|loaded| loaded.entry(shown).or_insert(bytes));
        Ok(parsed)
    }
}
