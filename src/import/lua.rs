//! Writing Lua that a person can read. Text from a file is only ever a string or a comment.

use crate::base::{lua_string, printable};
use glam::DVec3;

const WIDTH: usize = 120;
const KEYWORDS: &str = "and break do else elseif end false for function if in local nil not or repeat return then true until while continue";

#[derive(Clone)]
pub enum Lua {
    /// An expression that is written as it is.
    Code(String),
    Table(Vec<TableEntry>),
}

#[derive(Clone)]
pub enum TableEntry {
    Item(Lua),
    Field(String, Lua),
    Comment(String),
}

impl From<&str> for Lua {
    fn from(text: &str) -> Self {
        Self::Code(lua_string(text))
    }
}

impl From<&String> for Lua {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

/// To four places, which drops the noise of a file's 32-bit floats.
impl From<f64> for Lua {
    fn from(number: f64) -> Self {
        // Adding 0 turns -0 into 0.
        Self::Code(((number * 1e4).round() / 1e4 + 0.0).to_string())
    }
}

impl From<bool> for Lua {
    fn from(flag: bool) -> Self {
        Self::Code(flag.to_string())
    }
}

impl From<DVec3> for Lua {
    fn from(vector: DVec3) -> Self {
        Self::list(vector.to_array().map(|part| (part * 1e3).round() / 1e3))
    }
}

pub fn comment(text: &str) -> String {
    format!("-- {}", printable(text))
}

impl Lua {
    pub fn table() -> Self {
        Self::Table(Vec::new())
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Table(items.into_iter().map(|item| TableEntry::Item(item.into())).collect())
    }

    pub fn push(&mut self, entry: TableEntry) {
        if let Self::Table(entries) = self {
            entries.push(entry);
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Self>) -> Self {
        self.push(TableEntry::Field(key.into(), value.into()));
        self
    }

    pub fn with_some(self, key: &str, value: Option<impl Into<Self>>) -> Self {
        value.into_iter().fold(self, |table, value| table.with(key, value))
    }

    /// Leaves out a value that is the default.
    pub fn unless<T: Into<Self> + PartialEq>(self, key: &str, value: T, default: T) -> Self {
        self.with_some(key, (value != default).then_some(value))
    }

    /// `function(arguments)`, as a statement.
    pub fn call(function: &str, arguments: &[Self]) -> String {
        let mut text = format!("{function}(");
        for (index, argument) in arguments.iter().enumerate() {
            text += if index == 0 { "" } else { ", " };
            text += &argument.write(0, text.len() + 1);
        }
        text + ")"
    }

    /// On one line, if that is no longer than `room`.
    fn flat(&self, room: usize) -> Option<String> {
        let entries = match self {
            Self::Code(code) => return (code.len() <= room).then(|| code.clone()),
            Self::Table(entries) => entries,
        };
        let mut text = String::from("{");
        for entry in entries {
            let (lead, value) = entry.parts()?;
            text += if text.len() == 1 { " " } else { ", " };
            text += &lead;
            text += &value.flat(room.checked_sub(text.len() + 2)?)?;
        }
        Some(text + if entries.is_empty() { "}" } else { " }" })
    }

    /// `used` is what else stands on its first line.
    pub fn write(&self, indent: usize, used: usize) -> String {
        let entries = match (self, self.flat(WIDTH.saturating_sub(used))) {
            (_, Some(flat)) => return flat,
            (Self::Code(code), _) => return code.clone(),
            (Self::Table(entries), _) => entries,
        };
        let lines = entries.iter().map(|entry| match (entry.parts(), entry) {
            (Some((lead, value)), _) => {
                format!("{:1$}{lead}{2},\n", "", indent + 2, value.write(indent + 2, indent + lead.len() + 3))
            }
            (None, TableEntry::Comment(text)) => format!("{:1$}{2}\n", "", indent + 2, comment(text)),
            (None, _) => String::new(),
        });
        format!("{{\n{}{:indent$}}}", lines.collect::<String>(), "")
    }
}

impl TableEntry {
    /// What stands before its value, and the value. None for a comment.
    fn parts(&self) -> Option<(String, &Lua)> {
        let is_name = |key: &str| {
            key.starts_with(|c: char| !c.is_ascii_digit())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !KEYWORDS.split(' ').any(|word| word == key)
        };
        match self {
            Self::Item(value) => Some((String::new(), value)),
            Self::Field(key, value) if is_name(key) => Some((format!("{key} = "), value)),
            Self::Field(key, value) => Some((format!("[{}] = ", lua_string(key)), value)),
            Self::Comment(_) => None,
        }
    }
}
