//! CryEngine's binary XML. A header points to four tables: elements, attributes, lists of children, and strings.
//! Each refers to the others by index, and the first element is the root.

use super::{Element, MAX_DEPTH, check_counts};
use crate::base::{Error, Place, Result, byte_size, ensure};
use crate::formats::fields::{Fields, c_string};

pub const MAGIC: &[u8] = b"CryXmlB\0";
const ELEMENT_BYTES: usize = 28;
const ATTRIBUTE_BYTES: usize = 8;
const CHILD_BYTES: usize = 4;
/// Equal strings are stored once, so a small file could spell out a great deal. This is the limit for a file of text.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// The root of the binary XML in `file`, which messages call `name`.
pub fn parse(name: &str, file: &[u8]) -> Result<Element> {
    let mut tables = BinaryTables::read(file).map_err(|error| error.in_file(name))?;
    tables.element(0, 1).map_err(|error| error.at(Place::new(name, tables.line)))
}

struct BinaryTables<'a> {
    big_endian: bool,
    elements: &'a [u8],
    attributes: &'a [u8],
    children: &'a [u8],
    strings: &'a [u8],
    /// By index, the elements that have their place in the tree.
    used: Vec<bool>,
    /// How many elements have been started, which stands for the line of the last.
    line: u32,
    attribute_count: usize,
    text_bytes: usize,
}

impl<'a> BinaryTables<'a> {
    fn read(file: &'a [u8]) -> Result<Self> {
        // Files for consoles are big-endian. The first table follows the header, so its offset is small.
        let big_endian = file.get(12..14) == Some(&[0, 0]);
        let mut header = Fields::ordered(file, big_endian);
        // The file's length follows the signature.
        header.skip(MAGIC.len() + 4)?;
        let mut table = |entry_bytes: usize| {
            let (offset, count) = (header.u32()? as usize, header.u32()? as usize);
            let table = file.get(offset..).and_then(|rest| rest.get(..count.checked_mul(entry_bytes)?));
            table.ok_or_else(|| Error::new("the binary XML is cut short"))
        };
        Ok(Self {
            big_endian,
            elements: table(ELEMENT_BYTES)?,
            attributes: table(ATTRIBUTE_BYTES)?,
            children: table(CHILD_BYTES)?,
            strings: table(1)?,
            used: vec![false; file.len() / ELEMENT_BYTES],
            line: 0,
            attribute_count: 0,
            text_bytes: 0,
        })
    }

    fn element(&mut self, index: u32, depth: usize) -> Result<Element> {
        self.line += 1;
        ensure!(depth <= MAX_DEPTH, "elements nest deeper than the limit of {MAX_DEPTH}");
        let mut fields = self.entries(self.elements, ELEMENT_BYTES, index, 1)?;
        let is_reused = std::mem::replace(&mut self.used[index as usize], true);
        ensure!(!is_reused, "the binary XML is damaged: an element is in the tree twice");
        // Its tag, its text, its counts, its parent, and where its attributes and its children start.
        let name = self.string(fields.u32()?)?;
        let (attribute_count, child_count) = (fields.skip(4)?.u16()?, fields.u16()?);
        let mut attributes = self.entries(self.attributes, ATTRIBUTE_BYTES, fields.skip(4)?.u32()?, attribute_count)?;
        let mut children = self.entries(self.children, CHILD_BYTES, fields.u32()?, child_count)?;

        self.attribute_count += usize::from(attribute_count);
        check_counts(attribute_count.into(), self.line as usize + self.attribute_count)?;
        ensure!(
            self.attribute_count <= self.attributes.len() / ATTRIBUTE_BYTES,
            "the binary XML is damaged: its elements have more attributes than its table has"
        );
        let mut element = Element { name, attributes: Vec::new(), children: Vec::new(), line: self.line };
        for _ in 0..attribute_count {
            element.attributes.push((self.string(attributes.u32()?)?, self.string(attributes.u32()?)?));
        }
        for _ in 0..child_count {
            element.children.push(self.element(children.u32()?, depth + 1)?);
        }
        Ok(element)
    }

    /// `count` entries of a table, from the entry `first` on. If there are none, `first` may be anything.
    fn entries(&self, table: &'a [u8], entry_bytes: usize, first: u32, count: u16) -> Result<Fields<'a>> {
        let rest = table.get((first as usize).saturating_mul(entry_bytes)..).unwrap_or_default();
        ensure!(
            usize::from(count) * entry_bytes <= rest.len(),
            "the binary XML is damaged: an element points outside a table"
        );
        Ok(Fields::ordered(rest, self.big_endian))
    }

    fn string(&mut self, offset: u32) -> Result<String> {
        let offset = offset as usize;
        ensure!(offset < self.strings.len(), "the binary XML is damaged: a string lies outside its table");
        let text = c_string(&self.strings[offset..]);
        self.text_bytes += text.len();
        ensure!(
            self.text_bytes <= MAX_TEXT_BYTES,
            "its tags and attributes spell out more than the limit of {}",
            byte_size(MAX_TEXT_BYTES as u64)
        );
        Ok(text)
    }
}
