//! Paks: zip archives, whose files appear in the folder that holds the pak.

use super::member::Member;
use super::{File, is_side_path};
use crate::base::{AssetPath, Error, Result, byte_size, ensure};
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use zip::{CompressionMethod, ZipArchive};

/// A pak's files may add up to this many times its own size, and `ALLOWANCE` more.
const MAX_EXPANSION: u64 = 100;
const ALLOWANCE: u64 = 64 << 20;
/// The most that deflating can shrink anything.
const BEST_RATIO: u64 = 1032;

/// The files of `pak`, by their paths inside it. An entry that cannot be read is listed, and fails when it is opened.
/// If the pak unpacks to too much, so do its largest files, and `report` is told.
pub(crate) fn list(pak: &File, report: &mut impl FnMut(Error)) -> Result<Vec<(AssetPath, File)>> {
    let unreadable = |error| Error::new(format!("cannot read it as a zip archive: {error}")).in_file(pak.name());
    let (reader, pak_bytes) = pak.open().map_err(|error| error.in_file(pak.name()))?;
    let mut archive = ZipArchive::new(BufReader::new(reader)).map_err(unreadable)?;
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(unreadable)?;
        let inner = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
        let (true, Ok(path)) = (entry.is_file(), AssetPath::new(&inner)) else { continue };
        if !is_side_path(Path::new(&inner.replace('\\', "/"))) {
            let name = format!("{}/{inner}", pak.name());
            entries.push((path, name, member(&mut archive, index, pak, pak_bytes)));
        }
    }

    let allowed = pak_bytes.saturating_mul(MAX_EXPANSION).saturating_add(ALLOWANCE);
    let mut members: Vec<_> = entries.iter_mut().map(|(_, _, member)| member).collect();
    let length = |member: &Result<Member>| member.as_ref().map_or(0, |member| member.length);
    members.sort_by_key(|member| length(member));
    let (limit, mut unpacked) = (byte_size(allowed), 0u64);
    for member in members {
        unpacked = unpacked.saturating_add(length(member));
        if unpacked > allowed {
            *member = Err(Error::new(format!("with it, its pak unpacks to more than the limit of {limit}")));
        }
    }
    if unpacked > allowed {
        let cause = format!("it unpacks to more than {limit}, the limit for a pak of its size; its largest files fail");
        report(Error::new(cause).in_file(pak.name()));
    }

    let files = entries.into_iter().map(|(path, name, member)| match member {
        Ok(member) => (path, File::packed(&name, member)),
        Err(error) => (path, File::refused(&name, error.message)),
    });
    Ok(files.collect())
}

/// Reads the header that comes before an entry's data.
fn member(archive: &mut ZipArchive<impl Read + Seek>, index: usize, pak: &File, pak_bytes: u64) -> Result<Member> {
    let damaged = |error| Error::new(format!("its header in the pak is damaged: {error}"));
    let entry = archive.by_index_raw(index).map_err(damaged)?;
    let deflated = entry.compression() == CompressionMethod::DEFLATE;
    ensure!(
        !entry.encrypted() && (deflated || entry.compression() == CompressionMethod::STORE),
        "files in a pak must be stored or deflated, and not encrypted"
    );
    let room = entry.compressed_size().min(pak_bytes).saturating_mul(if deflated { BEST_RATIO } else { 1 });
    ensure!(entry.size() <= room, "the pak is too small to hold it");
    let offset = entry.data_start().ok_or_else(|| Error::new("the pak does not say where it is"))?;
    Ok(Member::new(pak.clone(), offset, entry.size(), deflated, entry.crc32()))
}
