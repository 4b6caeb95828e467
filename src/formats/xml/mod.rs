//! XML, as text or in CryEngine's binary form, as a tree whose elements know their lines.

mod binary;
mod text;

use crate::base::{Result, ensure};
use crate::vfs::File;

const MAX_DEPTH: usize = 64;
/// Elements and attributes together. Each takes some thirty times the memory of its shortest spelling.
pub(super) const MAX_PARTS: usize = 1 << 21;
/// Of one element. They are searched in turn.
const MAX_ATTRIBUTES: usize = 1024;

/// An element, without its text.
#[derive(Debug)]
pub struct Element {
    /// Its tag.
    pub name: String,
    /// Names and values, in order.
    pub attributes: Vec<(String, String)>,
    /// The elements inside it.
    pub children: Vec<Element>,
    /// The line that it starts on, from 1. Binary XML counts as having one element on each line.
    pub line: u32,
}

impl Element {
    /// The root of `file`, which is binary XML, or text in the encoding that its BOM or declaration names.
    pub fn read(file: &File) -> Result<Self> {
        Self::read_as(file, false)
    }

    /// As [`Element::read`], but an attribute may lack a value, or come twice. CryEngine's editor writes
    /// `Alpha Test="0"`.
    pub fn read_leniently(file: &File) -> Result<Self> {
        Self::read_as(file, true)
    }

    fn read_as(file: &File, lenient: bool) -> Result<Self> {
        let bytes = file.typed_bytes()?;
        if bytes.starts_with(binary::MAGIC) {
            binary::parse(file.name(), &bytes)
        } else {
            text::parse(file.name(), &bytes, lenient)
        }
    }

    /// Whether its tag is `name`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// Its children of one name.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.is(name))
    }

    /// The children of one name, of its children of another.
    pub fn within<'a>(&'a self, group: &'a str, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.all(group).flat_map(move |group| group.all(name))
    }

    /// The value of `name`, in any letter case.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }
}

/// Refuses an element with too many `attributes`, or a file that has too many `parts` with it.
fn check_counts(attributes: usize, parts: usize) -> Result<()> {
    ensure!(attributes <= MAX_ATTRIBUTES, "an element has more attributes than the limit of {MAX_ATTRIBUTES}");
    ensure!(parts <= MAX_PARTS, "there are more elements and attributes than the limit of {MAX_PARTS}");
    Ok(())
}
