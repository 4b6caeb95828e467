//! Paks: zip archives, whose files appear in the folder that holds the pak.

use super::{File, Reader};
use crate::base::{AssetPath, Error, Result};
use flate2::read::DeflateDecoder;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use zip::CompressionMethod;

pub(super) struct Member {
    pub pak: File,
    offset: u64,
    length: u64,
    deflated: bool,
}

pub(super) fn list(path: &AssetPath, pak: &File) -> Result<Vec<(AssetPath, File)>> {
    let unreadable = |error| Error::new(format!("cannot read it as a zip archive: {error}"));
    let mut archive = zip::ZipArchive::new(BufReader::new(pak.open()?.0)).map_err(unreadable)?;
    let folder = path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut files = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(unreadable)?;
        let inner = entry.name().map_err(unreadable)?;
        let (true, Ok(path)) = (entry.is_file(), AssetPath::new(&format!("{folder}/{inner}"))) else { continue };
        let name = format!("{}/{inner}", pak.name());
        let deflated = entry.compression() == CompressionMethod::DEFLATE;
        let readable = !entry.encrypted() && (deflated || entry.compression() == CompressionMethod::STORE);
        let file = match entry.data_start().filter(|_| readable) {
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
