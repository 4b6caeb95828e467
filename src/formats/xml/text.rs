//! XML as people and editors write it.

use super::{Element, MAX_ATTRIBUTES, MAX_DEPTH, check_counts};
use crate::base::{Error, Place, Result, decode_text, line_at};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// The root of the XML in `file`, which messages call `name`.
pub fn parse(name: &str, file: &[u8], lenient: bool) -> Result<Element> {
    let declared = match Reader::from_reader(file).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let text = decode_text(name, file, declared.unwrap_or(encoding_rs::UTF_8).output_encoding())?;
    tree(&text, lenient).map_err(|(line, cause)| Error::new(cause).at(Place::new(name, line)))
}

/// An error is a line and a cause.
fn tree(text: &str, lenient: bool) -> Result<Element, (u32, String)> {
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
                check_counts(element.attributes.len(), parts).map_err(|error| (line, error.message))?;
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
