//! Paks: zip archives, whose files appear in the folder that holds the pak.

use super::{File, Reader};
use crate::base::{AssetPath, Error, Result, byte_size, ensure};
use flate2::read::DeflateDecoder;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use zip::CompressionMethod;

/// A pak's files may add up to this many times its own size, and `ALLOWANCE` more.
const MAX_EXPANSION: u64 = 100;
const ALLOWANCE: u64 = 64 << 20;
/// The most that deflating can shrink anything.
const BEST_RATIO: u64 = 1032;

pub(super) struct Member {
    pub pak: File,
    offset: u64,
    length: u64,
    deflated: bool,
}

pub(super) fn list(path: &AssetPath, pak: &File) -> Result<Vec<(AssetPath, File)>> {
    let unreadable = |error| Error::new(format!("cannot read it as a zip archive: {error}"));
    let (reader, pak_bytes) = pak.open()?;
    let mut archive = zip::ZipArchive::new(BufReader::new(reader)).map_err(unreadable)?;
    let (allowed, mut unpacked) = (pak_bytes.saturating_mul(MAX_EXPANSION).saturating_add(ALLOWANCE), 0u64);
    let folder = path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(unreadable)?;
        let inner = entry.name().map_err(unreadable)?;
        let path = AssetPath::new(&inner).and_then(|inner| AssetPath::new(&format!("{folder}/{inner}")));
        let (true, Ok(path)) = (entry.is_file(), path) else { continue };
        let name = format!("{}/{inner}", pak.name());
        let deflated = entry.compression() == CompressionMethod::DEFLATE;
        let readable = !entry.encrypted() && (deflated || entry.compression() == CompressionMethod::STORE);
        let room = entry.compressed_size().min(pak_bytes).saturating_mul(if deflated { BEST_RATIO } else { 1 });
        unpacked = unpacked.saturating_add(entry.size().min(room));
        ensure!(unpacked <= allowed, "it unpacks to more than {}, the limit for a pak of its size", byte_size(allowed));
        let file = match entry.data_start().filter(|_| readable) {
            Some(_) if entry.size() > room => File::refused(&name, "the pak is too small to hold it".into()),
            Some(offset) => File::packed(&name, Member { pak: pak.clone(), offset, length: entry.size(), deflated }),
            None => File::refused(&name, "files in a pak must be stored or deflated, and not encrypted".into()),
        };
        files.push((path, file));
    }
    Ok(files)
}

impl Member {
    pub fn open(&self) -> Result<(Box<dyn Reader>, u64)> {
        let mut pak = self.pak.open()?.0;
        ensure!(self.pak.is_as_listed(), "its pak has changed since it was listed");
        pak.seek(SeekFrom::Start(self.offset))?;
        let body = if self.deflated { Body::Deflated(DeflateDecoder::new(pak)) } else { Body::Stored(pak) };
        Ok((Box::new(MemberReader { body, offset: self.offset, length: self.length, at: 0 }), self.length))
    }
}

enum Body {
    Stored(Box<dyn Reader>),
    Deflated(DeflateDecoder<Box<dyn Reader>>),
}

/// Reads in constant memory. Going back in a deflated file inflates it again from its start.
struct MemberReader {
    body: Body,
    offset: u64,
    length: u64,
    at: u64,
}

impl Read for MemberReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let left = self.length.saturating_sub(self.at);
        let count = match &mut self.body {
            _ if left == 0 => 0,
            Body::Stored(pak) => {
                pak.seek(SeekFrom::Start(self.offset.saturating_add(self.at)))?;
                pak.take(left).read(out)?
            }
            Body::Deflated(inflater) => {
                if self.at < inflater.total_out() {
                    let mut pak = inflater.reset(Box::new(io::empty()));
                    pak.seek(SeekFrom::Start(self.offset))?;
                    inflater.reset(pak);
                }
                let gap = self.at - inflater.total_out();
                io::copy(&mut inflater.take(gap), &mut io::sink())?;
                inflater.take(left).read(out)?
            }
        };
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for MemberReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        super::seek(&mut self.at, self.length, to)
    }
}
