use super::{Error, Result, ensure};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// An output file that takes its name only when it is complete. Until then an older file of that name stays whole.
pub struct AtomicFile {
    writer: BufWriter<std::fs::File>,
    temporary: TempPath,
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
        let file = builder.tempfile_in(path.parent().unwrap_or(path)).map_err(|error| failure(path, error))?;
        let (file, temporary) = file.into_parts();
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), temporary, path: path.into() })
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
