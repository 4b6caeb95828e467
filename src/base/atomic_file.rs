use super::{Error, Result, ensure};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// An output file that takes its name only when it is complete. Until then an older file of that name stays whole.
pub struct AtomicFile {
    writer: BufWriter<NamedTempFile>,
    path: PathBuf,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self> {
        // The rename would put a plain file in place of a device or a pipe.
        ensure!(path.is_file() || !path.exists(), "{}: cannot write it: it is not a plain file", path.display());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "{}: cannot write it: its folder does not exist", path.display());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = builder.tempfile_in(path.parent().unwrap_or(path)).map_err(|error| failure(path, error))?;
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), path: path.into() })
    }

    /// Creates `path` with `bytes` in it.
    pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes).map_err(|error| failure(path, error))?;
        file.commit()
    }

    pub fn commit(self) -> Result<()> {
        let file = self.writer.into_inner().map_err(|error| failure(&self.path, error.into()))?;
        file.persist(&self.path).map(drop).map_err(|error| failure(&self.path, error.into()))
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
