//! One file, wherever it is kept.

use super::member::Member;
use crate::base::{Error, Result, bail, byte_size, decode_text, ensure};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// The limit for scripts, XML and settings.
const MAX_TYPED_BYTES: u64 = 64 << 20;

/// An open file.
pub trait ReadSeek: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> ReadSeek for T {}

/// A length, a time of change, and on Unix an inode. An edit changes at least one.
pub(crate) type Stamp = (u64, Option<SystemTime>, u64);

fn stamp_of(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some((metadata.len(), metadata.modified().ok(), inode))
}

enum Storage {
    /// With what its metadata said when it was listed.
    Loose(PathBuf, Option<Stamp>),
    Packed(Member),
    Memory(Arc<[u8]>),
    Custom(Box<dyn Fn() -> io::Result<Box<dyn ReadSeek>> + Send + Sync>),
    Refused(String),
}

/// A file that any thread can open.
#[derive(Clone)]
pub struct File(Arc<Named>);

struct Named {
    name: Box<str>,
    store: Storage,
}

impl File {
    /// The file at `path`, which messages call `name`.
    pub(crate) fn loose(name: &str, path: &Path) -> Self {
        Self::new(name, Storage::Loose(path.into(), stamp_of(path)))
    }

    /// A file that the user named by its path.
    pub fn at(path: &Path) -> Self {
        Self::loose(&path.to_string_lossy(), path)
    }

    /// Bytes in memory, which messages call `name`.
    pub fn memory(name: &str, bytes: Arc<[u8]>) -> Self {
        Self::new(name, Storage::Memory(bytes))
    }

    /// A file in the game's own storage. `open` gives a new reader of it each time, on any thread.
    pub fn custom(name: &str, open: impl Fn() -> io::Result<Box<dyn ReadSeek>> + Send + Sync + 'static) -> Self {
        Self::new(name, Storage::Custom(Box::new(open)))
    }

    pub(super) fn packed(name: &str, member: Member) -> Self {
        Self::new(name, Storage::Packed(member))
    }

    pub(super) fn refused(name: &str, cause: String) -> Self {
        Self::new(name, Storage::Refused(cause))
    }

    fn new(name: &str, store: Storage) -> Self {
        Self(Arc::new(Named { name: name.into(), store }))
    }

    /// How messages name it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether two listings have found the same content.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (&self.0.store, &other.0.store) {
            (Storage::Loose(path, stamp), Storage::Loose(other_path, other_stamp)) => {
                (path, stamp) == (other_path, other_stamp)
            }
            (Storage::Packed(member), Storage::Packed(other)) => member.pak.is_same(&other.pak),
            (Storage::Memory(bytes), Storage::Memory(other)) => bytes == other,
            (Storage::Refused(cause), Storage::Refused(other)) => cause == other,
            _ => Arc::ptr_eq(&self.0, &other.0),
        }
    }

    /// What the disk says of it now, if it is on the disk.
    pub(crate) fn stamp(&self) -> Option<Stamp> {
        match &self.0.store {
            Storage::Loose(path, _) => stamp_of(path),
            Storage::Packed(member) => member.pak.stamp(),
            _ => None,
        }
    }

    /// Fails if reading it has shown that it does not match its pak's checksum.
    pub(crate) fn check_intact(&self) -> Result<()> {
        if let Storage::Packed(member) = &self.0.store { member.check_intact() } else { Ok(()) }
    }

    pub(super) fn is_as_listed(&self) -> bool {
        !matches!(&self.0.store, Storage::Loose(_, listed) if *listed != self.stamp())
    }

    /// A copy in memory of a file that people type, which later edits leave as it is.
    pub(crate) fn snapshot(&self) -> Self {
        match self.typed_bytes() {
            Ok(bytes) => Self::memory(self.name(), bytes.into()),
            Err(error) => Self::refused(self.name(), error.message),
        }
    }

    /// The reader, and the file's length.
    pub fn open(&self) -> Result<(Box<dyn ReadSeek>, u64)> {
        Ok(match &self.0.store {
            Storage::Loose(path, _) => {
                let metadata = path.metadata()?;
                ensure!(metadata.is_file(), "it is not a file");
                (Box::new(std::fs::File::open(path)?), metadata.len())
            }
            Storage::Packed(member) => member.open()?,
            Storage::Memory(bytes) => (Box::new(Cursor::new(bytes.clone())), bytes.len() as u64),
            Storage::Custom(open) => {
                let mut reader = open()?;
                let length = reader.seek(SeekFrom::End(0))?;
                reader.rewind()?;
                (reader, length)
            }
            Storage::Refused(cause) => bail!("{cause}"),
        })
    }

    /// The whole file as text: UTF-8, or what its BOM says.
    pub(crate) fn text(&self) -> Result<String> {
        decode_text(self.name(), &self.typed_bytes()?, encoding_rs::UTF_8)
    }

    /// The whole of a file that people type.
    pub fn typed_bytes(&self) -> Result<Vec<u8>> {
        self.bytes(MAX_TYPED_BYTES)
    }

    /// The whole file, unless it has more than `limit` bytes.
    pub fn bytes(&self, limit: u64) -> Result<Vec<u8>> {
        let read = || {
            let (mut reader, length) = self.open()?;
            ensure!(length <= limit, "it is larger than the limit of {}", byte_size(limit));
            let mut bytes = vec![0; length as usize];
            reader.read_exact(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(|error: Error| error.in_file(self.name()))
    }
}
