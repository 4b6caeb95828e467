//! The Vorbis headers that an FSB5 bank leaves out. It keeps only the CRC of its setup header.
//! `vorbis_setups/README.md` says where the table comes from.

use crate::base::{Error, Result};
use crate::formats::SoundInfo;
use std::io::{Cursor, Read};
use std::sync::LazyLock;
use zip::ZipArchive;

pub const SHORT_BLOCK: u64 = 256;
pub const LONG_BLOCK: u64 = 2048;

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

/// The identification header and then the setup header.
pub fn headers(crc: u32, sound: &SoundInfo) -> Result<Vec<u8>> {
    let (version, bit_rates) = ([0; 4], [0; 12]);
    let (blocks, framing) = ((LONG_BLOCK.ilog2() << 4 | SHORT_BLOCK.ilog2()) as u8, 1);
    let (channels, rate) = ([sound.channels as u8], sound.rate.to_le_bytes());
    let mut headers = [&b"\x01vorbis"[..], &version, &channels, &rate, &bit_rates, &[blocks, framing]].concat();
    let (table, index) = find(crc)?;
    table.clone().by_index(index).map_err(Error::new)?.read_to_end(&mut headers)?;
    Ok(headers)
}
