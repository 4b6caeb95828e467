//! The Vorbis setup headers, of which an FSB5 bank keeps only the CRC.
//! `vorbis_setups/README.md` says where the table comes from.

use crate::base::{Error, Result};
use std::io::{Cursor, Read};
use std::sync::LazyLock;
use zip::ZipArchive;

type Table = ZipArchive<Cursor<&'static [u8]>>;

static TABLE: LazyLock<Option<Table>> =
    LazyLock::new(|| ZipArchive::new(Cursor::new(&include_bytes!("vorbis_setups/setups.zip")[..])).ok());

fn find(crc: u32) -> Result<(&'static Table, usize)> {
    let found = TABLE.as_ref().and_then(|table| Some((table, table.index_for_name(&format!("{crc:08x}"))?)));
    found.ok_or_else(|| Error::new(format!("its Vorbis setup ({crc:08x}) is not one that Hark knows")))
}

pub fn check(crc: u32) -> Result<()> {
    find(crc).map(drop)
}

pub fn setup(crc: u32) -> Result<Vec<u8>> {
    let ((table, index), mut setup) = (find(crc)?, Vec::new());
    table.clone().by_index(index).map_err(Error::new)?.read_to_end(&mut setup)?;
    Ok(setup)
}
