use super::{Error, Result, ensure};
use std::collections::BTreeSet;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempPath;

/// The paths of the temporary files that exist now. None once the program is ending, when no more may be made.
static UNFINISHED: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(Some(BTreeSet::new()));

fn unfinished() -> MutexGuard<'static, Option<BTreeSet<PathBuf>>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes a path out of [`UNFINISHED`] when it is dropped.
struct UnfinishedEntry(PathBuf);

impl Drop for UnfinishedEntry {
    fn drop(&mut self) {
        if let Some(paths) = &mut *unfinished() {
            paths.remove(&self.0);
        }
    }
}

/// An output file that takes its name only when it is complete. Until then an older file of that name stays whole.
pub struct AtomicFile {
    writer: BufWriter<std::fs::File>,
    temporary: TempPath,
    _entry: UnfinishedEntry,
    path: PathBuf,
}

impl AtomicFile {
    /// Starts to write `path`, whose folder must exist.
    pub fn create(path: &Path) -> Result<Self> {
        // The rename would put a plain file in place of a device or a pipe.
        ensure!(path.is_file() || !path.exists(), "{}: cannot write it: it is not a plain file", path.display());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "{}: cannot write it: its folder does not exist", path.display());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut unfinished = unfinished();
        let paths = unfinished.as_mut().ok_or_else(|| failure(path, io::ErrorKind::Interrupted.into()))?;
        let file = builder.tempfile_in(path.parent().unwrap_or(path)).map_err(|error| failure(path, error))?;
        let (file, temporary) = file.into_parts();
        paths.insert(temporary.to_path_buf());
        let entry = UnfinishedEntry(temporary.to_path_buf());
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), temporary, _entry: entry, path: path.into() })
    }

    /// Removes what has been written of every file that is not complete. It is for a program that is about to exit
    /// without dropping them, and no file can be created afterwards.
    pub fn abandon_all() {
        let paths = unfinished().take();
        for path in paths.into_iter().flatten() {
            let _ = std::fs::remove_file(path);
        }
    }

    /// Creates `path` with `bytes` in it. They reach the disk before they replace an older file, so that a power cut
    /// leaves one of the two.
    pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes).map_err(|error| file.failure(error))?;
        if path.exists() {
            file.flush().and_then(|()| file.writer.get_ref().sync_data()).map_err(|error| file.failure(error))?;
        }
        file.commit()
    }

    pub(crate) fn failure(&self, error: io::Error) -> Error {
        failure(&self.path, error)
    }

    /// Gives the file its name. If it is dropped instead, nothing is left of it.
    pub fn commit(self) -> Result<()> {
        self.writer.into_inner().map_err(|error| failure(&self.path, error.into()))?;
        self.temporary.persist(&self.path).map_err(|error| failure(&self.path, error.into()))
    }
}

/// The error's own text would name the temporary file.
fn failure(path: &Path, error: io::Error) -> Error {
    Error::new(format!("cannot write it: {}", error.kind())).in_file(path.display())
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.writer.seek(to)
    }
}
