//! Unreal packages, such as `.uax` and `.umx`. An object of class `Sound` or `Music` holds an ordinary file.
//!
//! A header points to three tables: names, the objects that the package takes from others (imports), and its own
//! objects (exports). A reference to an object counts up from 1 in the exports, and down from -1 in the imports.

use crate::base::{Error, Result, ensure};
use crate::vfs::ReadSeek;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

const MAGIC: [u8; 4] = [0xC1, 0x83, 0x2A, 0x9E];
/// Unreal Engine 3 starts about here, and lays its packages out in another way.
const FIRST_UNREAD_VERSION: u16 = 180;
/// For each of the package's tables.
const MAX_ENTRIES: u32 = 1 << 16;
/// For a name, and for the names of an object's groups together. Unreal's own limit for a name is 64.
const MAX_NAME_BYTES: usize = 255;
/// The most that comes before the file in a sound or a piece of music.
const OBJECT_HEAD_BYTES: u64 = 64;

/// The audio in an Unreal package. Each list is in the order of the package's bytes.
#[derive(Debug, Default)]
pub struct Package {
    /// The objects of class `Sound`. Each is most often a WAV file.
    pub sounds: Vec<EmbeddedFile>,
    /// The objects of class `Music`. Each is most often a tracker module.
    pub music: Vec<EmbeddedFile>,
}

/// A file inside a package. Unreal calls it `Package.Group.Name`.
#[derive(Debug)]
pub struct EmbeddedFile {
    /// Two objects in different groups may share it.
    pub name: String,
    /// Empty if it is in no group. Groups inside groups are joined with dots.
    pub group: String,
    /// Where the file lies in the package, or why that cannot be told. It is empty in a stub.
    pub data: Result<Range<u64>>,
}

/// An entry of the export table.
struct Export {
    class: i64,
    group: i64,
    name: i64,
    data: Range<u64>,
}

impl Package {
    /// Whether a file that starts with `head` is an Unreal package.
    pub fn recognises(head: &[u8]) -> bool {
        head.starts_with(&MAGIC)
    }

    /// Reads the tables of a package of `bytes` bytes, and the first few bytes of each sound and piece of music.
    pub fn read(reader: &mut dyn ReadSeek, bytes: u64) -> Result<Self> {
        let Tables { version, names, imports, exports } = Tables::read(reader)?;
        let name = |index: i64| {
            let missing = || Error::new(format!("the package is damaged: it uses name {index} of {}", names.len()));
            names.get(index as usize).ok_or_else(missing)
        };
        // A package in a deflated pak is slow to read backwards.
        let mut in_order: Vec<_> = exports.iter().filter(|export| !export.data.is_empty()).collect();
        in_order.sort_by_key(|export| export.data.start);

        let (mut package, mut previous_end) = (Self::default(), 0);
        for export in in_order {
            let Some(&class) = imports.get(!export.class as usize) else { continue };
            let list = match name(class)? {
                class if class.eq_ignore_ascii_case("Sound") => &mut package.sounds,
                class if class.eq_ignore_ascii_case("Music") => &mut package.music,
                _ => continue,
            };
            let (mut group, mut outer) = (String::new(), export.group);
            while let Some(parent) = exports.get((outer - 1) as usize) {
                group = format!("{}.{group}", name(parent.name)?);
                ensure!(group.len() <= MAX_NAME_BYTES, "an object's groups have over {MAX_NAME_BYTES} bytes of names");
                outer = parent.group;
            }
            group.pop();
            let data = embedded_range(reader, version, &export.data, previous_end..bytes);
            if let Ok(data) = &data {
                previous_end = data.end;
            }
            list.push(EmbeddedFile { name: name(export.name)?.into(), group, data });
        }
        Ok(package)
    }
}

struct Tables {
    version: u16,
    names: Vec<String>,
    /// The index of each import's name.
    imports: Vec<i64>,
    exports: Vec<Export>,
}

impl Tables {
    fn read(reader: &mut dyn ReadSeek) -> Result<Self> {
        reader.rewind()?;
        let input = &mut BufReader::new(reader);
        ensure!(array(input)? == MAGIC, "it is not an Unreal package");
        let version = u16::from_le_bytes(array(input)?);
        ensure!(
            version < FIRST_UNREAD_VERSION,
            "it is an Unreal package of version {version}, and only those of Unreal Engine 1 and 2 are read"
        );
        // The licensee's version, and flags.
        array::<6>(input)?;
        let mut place = || -> Result<_> {
            let entries = u32::from_le_bytes(array(input)?);
            ensure!(entries <= MAX_ENTRIES, "a table of the package has {entries} entries, over {MAX_ENTRIES}");
            Ok((entries, SeekFrom::Start(u32::from_le_bytes(array(input)?).into())))
        };
        let (names, exports, imports) = (place()?, place()?, place()?);

        input.seek(names.1)?;
        let names = (0..names.0).map(|_| name_entry(input, version)).collect::<Result<_>>()?;
        input.seek(imports.1)?;
        let imports = (0..imports.0).map(|_| import_entry(input, version)).collect::<Result<_>>()?;
        input.seek(exports.1)?;
        let exports = (0..exports.0).map(|_| export_entry(input, version)).collect::<Result<_>>()?;
        Ok(Self { version, names, imports, exports })
    }
}

/// A length from version 64 on, text that ends with a zero, and flags.
fn name_entry(input: &mut impl BufRead, version: u16) -> Result<String> {
    if version >= 64 {
        compact_index(input)?;
    }
    let mut name = Vec::new();
    input.take(MAX_NAME_BYTES as u64 + 1).read_until(0, &mut name)?;
    name.pop_if(|last| *last == 0);
    ensure!(name.len() <= MAX_NAME_BYTES, "a name in the package has over {MAX_NAME_BYTES} bytes");
    array::<4>(input)?;
    Ok(encoding_rs::WINDOWS_1252.decode_without_bom_handling(&name).0.into())
}

/// The package and name of its class, the package that it is in, and its own name, which is returned.
fn import_entry(input: &mut impl Read, version: u16) -> Result<i64> {
    compact_index(input)?;
    compact_index(input)?;
    if version >= 60 {
        array::<4>(input)?;
    } else {
        compact_index(input)?;
    }
    compact_index(input)
}

/// Its class, its parent class, its group, its name, its flags, its size, and its offset if it has a size.
fn export_entry(input: &mut impl Read, version: u16) -> Result<Export> {
    let class = compact_index(input)?;
    compact_index(input)?;
    let group = if version >= 60 { i32::from_le_bytes(array(input)?).into() } else { 0 };
    let name = compact_index(input)?;
    array::<4>(input)?;
    let size = compact_index(input)?.max(0) as u64;
    let offset = if size > 0 { compact_index(input)?.unsigned_abs() } else { 0 };
    Ok(Export { class, group, name, data: offset..offset + size })
}

/// Finds the file inside `object`, which must lie within `room`.
fn embedded_range(
    reader: &mut dyn ReadSeek,
    version: u16,
    object: &Range<u64>,
    room: Range<u64>,
) -> Result<Range<u64>> {
    ensure!(object.start >= room.start, "the package is damaged: this object overlaps the one before it");
    ensure!(object.end <= room.end, "the package is cut short inside this object");
    let mut head = vec![0; OBJECT_HEAD_BYTES.min(object.end - object.start) as usize];
    reader.seek(SeekFrom::Start(object.start))?;
    reader.read_exact(&mut head)?;

    let state_bytes = match version {
        ..40 => 24,
        40..60 => 16,
        _ => 0,
    };
    let (before_format, after_format) = match version {
        ..62 => (0, 0),
        62..100 => (0, 4),
        100..120 => (4, 4),
        _ => (0, 8),
    };
    // The name that ends its empty list of properties, the name of the file's format, and the file's length.
    let (mut rest, mut length) = (&head[..], 0);
    for skipped in [state_bytes, before_format, after_format] {
        rest = rest.get(skipped..).unwrap_or_default();
        length = compact_index(&mut rest)?;
    }
    let start = object.start + (head.len() - rest.len()) as u64;
    ensure!(length as u64 <= object.end - start, "the package is damaged: this object is too small for its file");
    Ok(start..start + length as u64)
}

fn array<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A sign and six bits, then up to four bytes of seven bits.
fn compact_index(input: &mut impl Read) -> Result<i64> {
    let [first] = array(input)?;
    let (mut value, mut more) = (i64::from(first & 63), first & 64 != 0);
    for shift in [6, 13, 20, 27] {
        if more {
            let [byte] = array(input)?;
            value |= i64::from(byte & 127) << shift;
            more = byte >= 128;
        }
    }
    Ok(if first >= 128 { -value } else { value })
}
