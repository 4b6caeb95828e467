use super::{Error, Place, Result};
use encoding_rs::Encoding;

/// Reads the bytes of `file` as text in `encoding`, unless a BOM names another.
pub fn decode_text(file: &str, bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let (text, encoding, malformed) = encoding.decode(bytes);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        // Text has none of the control characters before the tab, even if it is UTF-16 that lacks its BOM.
        Some(_) if text.contains(|c| ('\u{1}'..'\t').contains(&c)) => {
            Err(Error::new("this is not a text file").in_file(file))
        }
        Some(offset) => Err(Error::new(format!("this is not {} text; save the file as UTF-8", encoding.name()))
            .at(Place::new(file, line_at(&text, offset)))),
        None => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}

/// The line, from 1, that holds byte `offset`.
pub fn line_at(text: &str, offset: usize) -> u32 {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32
}

/// `text` with control characters spelt out, so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The width for a column of `cells`. One that is very long sticks out, and does not widen the rest.
pub fn column_width<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    cells.into_iter().map(|cell| cell.chars().count()).max().unwrap_or(0).min(120)
}

/// A size as people read it, such as `1.50 MiB`.
pub fn byte_size(bytes: u64) -> String {
    match bytes.max(1).ilog(1024) {
        0 => format!("{bytes} B"),
        power => format!("{:.2} {}iB", bytes as f64 / 1024f64.powi(power as i32), b" KMGTPE"[power as usize] as char),
    }
}

/// `text` as a string in Lua's source.
pub fn lua_string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || c == char::REPLACEMENT_CHARACTER => {
            c.to_string().bytes().map(|byte| format!("\\{byte:03}")).collect()
        }
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
