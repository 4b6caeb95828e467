//! A file as a job reads it: from memory where its bytes are cached, and otherwise from the disk.

use super::Disk;
use crate::base::{Error, ErrorKind, Result};
use crate::vfs::{self, File, ReadSeek, Stamp};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A bulk load reads this much at most before it yields to streams again.
const MAX_READ: usize = 1 << 20;
/// It then waits this many milliseconds at most, so that busy streams cannot starve it.
const MAX_WAIT: u32 = 10;

/// Bytes of a file that are in memory, from `offset` on.
#[derive(Clone)]
pub struct Memory {
    pub offset: u64,
    pub bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
}

struct OpenFile {
    file: File,
    /// The version of the file whose header was read.
    stamp: Option<Stamp>,
    /// Opened at the first read that memory cannot serve.
    opened: Option<Box<dyn ReadSeek>>,
    memory: Option<Memory>,
    disk: Option<Disk>,
}

/// Clones share the open file, and each has its own position.
#[derive(Clone)]
pub struct FileHandle {
    shared: Arc<Mutex<OpenFile>>,
    length: u64,
    at: u64,
}

impl FileHandle {
    pub fn new(file: File, length: u64, stamp: Option<Stamp>) -> Self {
        let shared = OpenFile { file, stamp, opened: None, memory: None, disk: None };
        Self { shared: Arc::new(Mutex::new(shared)), length, at: 0 }
    }

    /// Does `work` from the disk. It is an error if the file changes meanwhile, or turns out to be damaged.
    pub fn load<T>(&self, disk: &Disk, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.with(None, Some(disk), work);
        let shared = self.lock();
        shared.check().and_then(|()| shared.file.check_intact()).and(result)
    }

    /// Does `work`, during which reads may use `memory` and `disk`. Holding the memory no longer than that lets the
    /// cache evict a file that is being streamed.
    pub fn with<T>(&self, memory: Option<Memory>, disk: Option<&Disk>, work: impl FnOnce() -> T) -> T {
        self.supply(memory, disk.cloned());
        let result = work();
        self.supply(None, None);
        result
    }

    pub fn reader(&self) -> Box<dyn ReadSeek> {
        Box::new(self.clone())
    }

    fn supply(&self, memory: Option<Memory>, disk: Option<Disk>) {
        let mut shared = self.lock();
        (shared.memory, shared.disk) = (memory, disk);
    }

    fn lock(&self) -> MutexGuard<'_, OpenFile> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl OpenFile {
    fn check(&self) -> Result<()> {
        match self.file.stamp() == self.stamp {
            true => Ok(()),
            false => Err(Error::of(ErrorKind::FileChanged, "it has changed since its header was read")),
        }
    }

    fn open(&self) -> Result<Box<dyn ReadSeek>> {
        let (reader, _) = self.file.open()?;
        self.check().map(|()| reader)
    }

    fn read_at(&mut self, at: u64, out: &mut [u8]) -> io::Result<usize> {
        if let Some(Memory { offset, bytes }) = &self.memory {
            let cached = at.checked_sub(*offset).and_then(|skip| (**bytes).as_ref().get(skip as usize..));
            if let Some(mut cached) = cached.filter(|cached| !cached.is_empty()) {
                return cached.read(out);
            }
        }
        let Some(disk) = &self.disk else { return Ok(0) };
        for _ in 0..MAX_WAIT {
            if disk.gives_way_to.as_ref().is_some_and(|streams| streams.load(Relaxed) > 0) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        let opened = match self.opened {
            Some(ref mut opened) => opened,
            None => self.opened.insert(self.open().map_err(io::Error::other)?),
        };
        opened.seek(SeekFrom::Start(at))?;
        let count = opened.take(MAX_READ as u64).read(out)?;
        disk.bytes_read.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl Read for FileHandle {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = if self.at < self.length { self.lock().read_at(self.at, out)? } else { 0 };
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for FileHandle {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        vfs::seek(&mut self.at, self.length, to)
    }
}
