//! One reader for each format. None allocates by what a header claims, only by the bytes that are there.

mod it;
mod it_packing;
mod openmpt;
mod pcm;
mod protracker;
mod s3m;
mod stm;
mod xm;

use super::Package;
use super::song::{Order, Song};
use crate::base::{Result, bail, ensure};
use crate::formats::fields::Fields;
use crate::vfs::ReadSeek;
use std::io::Cursor;

/// What [`recognises`] looks at. A MOD's tag ends here.
pub const HEAD_BYTES: u64 = 1084;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// For orders, patterns and instruments alike, since a byte names each.
const MAX_COUNT: usize = 256;

type Parser = fn(&[u8]) -> Result<Song>;

/// Whether a file of `bytes` bytes that starts with `head` is a module or an Unreal package.
pub fn recognises(head: &[u8], bytes: u64) -> bool {
    Package::recognises(head) || parser(head, bytes).is_some()
}

pub fn song(reader: &mut dyn ReadSeek, bytes: u64) -> Result<Song> {
    ensure!(bytes <= MAX_FILE_BYTES, "it has {bytes} bytes, over the limit of {MAX_FILE_BYTES} for a module");
    let mut file = vec![0; bytes as usize];
    reader.rewind()?;
    reader.read_exact(&mut file)?;
    let file = if Package::recognises(&file) { first_music(&file)? } else { &file };
    let Some(parse) = parser(file, file.len() as u64) else { bail!("its music is not a MOD, STM, S3M, XM or IT") };
    let mut song = parse(file)?;
    while song.orders.pop_if(|order| !matches!(order, Order::Pattern(_))).is_some() {}
    ensure!(song.real_order(0).is_some(), "the module has no order with a pattern to play");
    count("orders", song.orders.len())?;
    Ok(song)
}

/// The module in an Unreal package.
fn first_music(file: &[u8]) -> Result<&[u8]> {
    let package = Package::read(&mut Cursor::new(file), file.len() as u64)?;
    let Some(music) = package.music.into_iter().next() else { bail!("it is an Unreal package with no music in it") };
    let data = music.data.map_err(|error| error.about(format_args!("music '{}'", music.name)))?;
    ensure!(!data.is_empty(), "it is an Unreal package whose music is empty: a stub with no module in it");
    Ok(&file[data.start as usize..data.end as usize])
}

fn parser(head: &[u8], bytes: u64) -> Option<Parser> {
    Some(match head {
        _ if head.starts_with(b"IMPM") => it::read,
        _ if head.starts_with(b"Extended Module:") => xm::read,
        _ if tail(head, 44).starts_with(b"SCRM") => s3m::read,
        _ if stm::recognises(head) => stm::read,
        _ if protracker::recognises(head, bytes) => protracker::read,
        _ => return None,
    })
}

/// Empty if `offset` is past the end.
fn tail(file: &[u8], offset: usize) -> &[u8] {
    file.get(offset..).unwrap_or_default()
}

fn at(file: &[u8], offset: usize) -> Fields<'_> {
    Fields::new(tail(file, offset))
}

fn count(what: &str, count: impl Into<usize>) -> Result<usize> {
    let count = count.into();
    ensure!(count <= MAX_COUNT, "it has {count} {what}, over the limit of {MAX_COUNT}");
    Ok(count)
}

/// The order list of an S3M or an IT.
fn marked_orders(list: &[u8]) -> Vec<Order> {
    let order = |&byte| match byte {
        254 => Order::Skip,
        255 => Order::End,
        pattern => Order::Pattern(pattern),
    };
    list.iter().map(order).collect()
}
