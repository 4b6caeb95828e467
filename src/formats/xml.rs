//! XML as a tree whose elements know their lines.

use crate::base::{Error, Place, Result, decode_text, line_at};
use crate::vfs::File;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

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
    /// The line that it starts on, from 1.
    pub line: u32,
}

impl Element {
    /// The root of `file`, which is read in the encoding that its BOM or declaration names.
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
        let declared = match Reader::from_reader(&bytes[..]).read_event() {
            Ok(Event::Decl(declaration)) => declaration.encoder(),
            _ => None,
        };
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        let text = decode_text(file.name(), &bytes, declared.unwrap_or(encoding_rs::UTF_8).output_encoding())?;
        parse(&text, lenient).map_err(|(line, cause)| Error::new(cause).at(Place::new(file.name(), line)))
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

/// An error is a line and a cause.
fn parse(text: &str, lenient: bool) -> Result<Element, (u32, String)> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().check_end_names = false;
    let (mut open, mut root) = (Vec::<Element>::new(), None);
    let (mut line, mut counted, mut parts) = (1, 0, 0);
    loop {
        let offset = (reader.buffer_position() as usize).min(text.len());
        line += text.as_bytes()[counted..offset].iter().filter(|&&byte| byte == b'\n').count() as u32;
        counted = offset;
        match reader.read_event().map_err(|error| (line_at(text, reader.error_position() as usize), causes(&error)))? {
            Event::Start(_) if root.is_some() => return Err((line, "there is a second root element".into())),
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err((line, format!("elements nest deeper than the limit of {MAX_DEPTH}")));
            }
            Event::Start(tag) => {
                let element = element(&tag, line, lenient).map_err(|error| (line, causes(&error)))?;
                parts += 1 + element.attributes.len();
                if element.attributes.len() > MAX_ATTRIBUTES {
                    return Err((line, format!("an element has more attributes than the limit of {MAX_ATTRIBUTES}")));
                } else if parts > MAX_PARTS {
                    return Err((
                        line,
                        format!("there are more elements and attributes than the limit of {MAX_PARTS}"),
                    ));
                }
                open.push(element);
            }
            Event::End(tag) if open.last().is_some_and(|last| !last.is(tag.name().0)) => {
                let unclosed =
                    open.last().map_or(String::new(), |last| format!("<{}> on line {}", last.name, last.line));
                return Err((line, format!("</{}> comes while {unclosed} is still open", tag.name().0)));
            }
            Event::End(_) => match (open.pop(), open.last_mut()) {
                (closed, Some(parent)) => parent.children.extend(closed),
                (closed, None) => root = closed,
            },
            Event::Eof => {
                return match open.last() {
                    Some(element) => Err((element.line, format!("<{}> is never closed", element.name))),
                    None => root.ok_or((1, "there is no XML element in it".into())),
                };
            }
            _ => {}
        }
    }
}

fn element(tag: &BytesStart, line: u32, lenient: bool) -> quick_xml::Result<Element> {
    let mut attributes = if lenient { tag.html_attributes() } else { tag.attributes() };
    let attributes = attributes.with_checks(!lenient).take(MAX_ATTRIBUTES + 1).map(|attribute| {
        let attribute = attribute?;
        Ok((attribute.key.0.into(), attribute.normalized_value(XmlVersion::Implicit1_0)?.into()))
    });
    let attributes = attributes.collect::<quick_xml::Result<_>>()?;
    Ok(Element { name: tag.name().0.into(), attributes, children: Vec::new(), line })
}

/// An error with all that lies behind it.
fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    anyhow::Chain::new(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
