//! Reading one file of a pak, and checking it against the pak's CRC-32 along the way.
//!
//! A checksum covers a whole file, and a stream must start without reading all of it. So the readers of a file share
//! one running checksum of its first bytes, which each extends as it passes the end of them.

use super::{File, ReadSeek};
use crate::base::{Result, ensure};
use flate2::read::DeflateDecoder;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A reader reads up to this much that it was not asked for, to bridge a gap in the checksum or to finish it. Decoders
/// skip padding and trailing tags, and a file of this size is checked whole before any of it is given out.
const READ_AHEAD: u64 = 1 << 20;
const CHUNK_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub(super) struct Member {
    pub pak: File,
    pub length: u64,
    offset: u64,
    deflated: bool,
    expected_crc: u32,
    checksum: Arc<Mutex<RunningChecksum>>,
}

/// The CRC-32 of a file's first `bytes` bytes.
#[derive(Clone, Default)]
struct RunningChecksum {
    hasher: crc32fast::Hasher,
    bytes: u64,
}

impl RunningChecksum {
    /// Takes in whatever part of `data`, which lies at `offset`, continues it.
    fn extend(&mut self, offset: u64, data: &[u8]) {
        let new = self.bytes.checked_sub(offset).and_then(|known| data.get(known as usize..)).unwrap_or_default();
        self.hasher.update(new);
        self.bytes += new.len() as u64;
    }
}

impl Member {
    pub fn new(pak: File, offset: u64, length: u64, deflated: bool, expected_crc: u32) -> Self {
        Self { pak, offset, length, deflated, expected_crc, checksum: Arc::default() }
    }

    pub fn open(&self) -> Result<(Box<dyn ReadSeek>, u64)> {
        let mut pak = self.pak.open()?.0;
        ensure!(self.pak.is_as_listed(), "its pak has changed since it was listed");
        self.check_intact()?;
        pak.seek(SeekFrom::Start(self.offset))?;
        let body = if self.deflated { MemberData::Deflated(DeflateDecoder::new(pak)) } else { MemberData::Stored(pak) };
        Ok((Box::new(MemberReader { member: self.clone(), body, at: 0, tail: Vec::new() }), self.length))
    }

    /// Fails if its readers have checked all of it, and found it damaged.
    pub fn check_intact(&self) -> Result<()> {
        Ok(self.verify(&self.checksum())?)
    }

    fn checksum(&self) -> MutexGuard<'_, RunningChecksum> {
        self.checksum.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails if `checksum` covers the whole file, and is wrong.
    fn verify(&self, checksum: &RunningChecksum) -> io::Result<()> {
        if checksum.bytes == self.length && checksum.hasher.clone().finalize() != self.expected_crc {
            return Err(damaged("its checksum is wrong"));
        }
        Ok(())
    }
}

fn damaged(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("it is damaged in its pak: {cause}"))
}

enum MemberData {
    Stored(Box<dyn ReadSeek>),
    Deflated(DeflateDecoder<Box<dyn ReadSeek>>),
}

/// Reads in bounded memory. Going back in a deflated file inflates it again from its start.
struct MemberReader {
    member: Member,
    body: MemberData,
    at: u64,
    /// The end of a deflated file, if it was read ahead to finish the checksum. Keeping it saves going back.
    tail: Vec<u8>,
}

impl MemberReader {
    /// Gives at least one byte from `at`, which is inside the file. `out` is not empty.
    fn read_at(&mut self, at: u64, out: &mut [u8]) -> io::Result<usize> {
        let Member { offset, length, .. } = self.member;
        if let Some(skip) = at.checked_sub(length - self.tail.len() as u64) {
            return (&self.tail[skip as usize..]).read(out);
        }
        let count = match &mut self.body {
            MemberData::Stored(pak) => {
                pak.seek(SeekFrom::Start(offset.saturating_add(at)))?;
                pak.take(length - at).read(out)
            }
            MemberData::Deflated(inflater) => {
                if at < inflater.total_out() {
                    let mut pak = inflater.reset(Box::new(io::empty()));
                    pak.seek(SeekFrom::Start(offset))?;
                    inflater.reset(pak);
                }
                let gap = at - inflater.total_out();
                io::copy(&mut inflater.take(gap), &mut io::sink()).and_then(|_| inflater.take(length - at).read(out))
            }
        };
        match count {
            Ok(0) => Err(damaged("it is shorter than the pak says")),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Err(damaged("it does not inflate")),
            count => count,
        }
    }

    /// Extends `checksum` to `end`, and shows the bytes that this takes to `sink`.
    fn check_to(&mut self, end: u64, checksum: &mut RunningChecksum, mut sink: impl FnMut(&[u8])) -> io::Result<()> {
        while checksum.bytes < end {
            let (mut chunk, at) = ([0; CHUNK_BYTES], checksum.bytes);
            let count = self.read_at(at, &mut chunk[..(end - at).min(CHUNK_BYTES as u64) as usize])?;
            checksum.extend(at, &chunk[..count]);
            sink(&chunk[..count]);
        }
        Ok(())
    }
}

impl Read for MemberReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Member { length, deflated, .. } = self.member;
        if self.at >= length || out.is_empty() {
            return Ok(0);
        }
        // Working on a copy means that no other reader waits for this one's disk.
        let mut checksum = self.member.checksum().clone();
        // A deflated file has to be inflated across a gap in any case.
        if deflated || self.at <= checksum.bytes + READ_AHEAD {
            self.check_to(self.at, &mut checksum, |_| {})?;
        }
        let count = self.read_at(self.at, out)?;
        checksum.extend(self.at, &out[..count]);
        if (1..=READ_AHEAD).contains(&(length - checksum.bytes)) {
            let mut tail = Vec::new();
            self.check_to(length, &mut checksum, |bytes| {
                if deflated {
                    tail.extend_from_slice(bytes);
                }
            })?;
            self.tail = tail;
        }
        let mut shared = self.member.checksum();
        if checksum.bytes > shared.bytes {
            *shared = checksum;
        }
        self.member.verify(&shared)?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for MemberReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        super::seek(&mut self.at, self.member.length, to)
    }
}
