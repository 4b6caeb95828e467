//! UMX: an Unreal package, whose first object of class `Music` holds an ordinary module.

use super::at;
use crate::base::{Result, bail, ensure};
use crate::formats::fields::Fields;

pub const MAGIC: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];
/// For each of the package's tables.
const MAX_ENTRIES: u32 = 1 << 16;

pub fn music(file: &[u8]) -> Result<&[u8]> {
    let mut header = at(file, 4);
    let version = header.u16()?;
    header.skip(6)?;
    let mut table = || -> Result<_> {
        let entries = header.u32()?;
        ensure!(entries <= MAX_ENTRIES, "a table of the package has {entries} entries, over {MAX_ENTRIES}");
        Ok((0..entries, at(file, header.u32()? as usize)))
    };
    let ((names, mut name), (exports, mut export), (imports, mut import)) = (table()?, table()?, table()?);

    let names = names.map(|_| is_music(&mut name, version)).collect::<Result<Vec<_>>>()?;
    let mut classes = Vec::new();
    for _ in imports {
        // The package and name of its class, the package that it is in, and its own name.
        index(&mut import)?;
        index(&mut import)?;
        if version >= 60 { import.u32().map(i64::from) } else { index(&mut import) }?;
        classes.push(names.get(index(&mut import)? as usize) == Some(&true));
    }
    for _ in exports {
        // Its class, its parent class, its package, its name, its flags and its size. Imports count down from -1.
        let class = index(&mut export)?;
        index(&mut export)?;
        index(export.skip(if version >= 60 { 4 } else { 0 })?)?;
        if index(export.skip(4)?)? > 0 {
            let offset = index(&mut export)? as usize;
            if classes.get(!class as usize) == Some(&true) {
                return module(at(file, offset), version);
            }
        }
    }
    bail!("it is an Unreal package with no music in it")
}

/// Reads an entry of the name table.
fn is_music(fields: &mut Fields, version: u16) -> Result<bool> {
    if version >= 64 {
        index(fields)?;
    }
    let mut name = Vec::new();
    while let letter @ 1.. = fields.u8()? {
        name.push(letter);
    }
    fields.skip(4)?;
    Ok(name.eq_ignore_ascii_case(b"music"))
}

fn module(mut object: Fields<'_>, version: u16) -> Result<&[u8]> {
    let state = match version {
        ..40 => 24,
        40..60 => 16,
        _ => 0,
    };
    // The name that ends its empty list of properties. The name of its format follows, among offsets.
    index(object.skip(state)?)?;
    let (before, after) = match version {
        ..62 => (0, 0),
        62..100 => (0, 4),
        100..120 => (4, 4),
        _ => (0, 8),
    };
    index(object.skip(before)?)?;
    let bytes = index(object.skip(after)?)?;
    ensure!(bytes > 0, "it is an Unreal package whose music is empty: a stub with no module in it");
    let Ok(module) = object.bytes(bytes as usize) else { bail!("the package is cut short inside its music") };
    Ok(module)
}

/// A compact index: a sign and six bits, then up to four bytes of seven bits.
fn index(fields: &mut Fields) -> Result<i64> {
    let first = fields.u8()?;
    let (mut value, mut more) = (i64::from(first & 63), first & 64 != 0);
    for shift in [6, 13, 20, 27] {
        if more {
            let byte = fields.u8()?;
            value |= i64::from(byte & 127) << shift;
            more = byte >= 128;
        }
    }
    Ok(if first >= 128 { -value } else { value })
}
