use serde::{Deserialize, Serialize};
use std::fmt;

/// A module's order number, or a key of a song's `sections`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Section {
    /// An order, or a numbered section. 0 is the whole song unless it is defined.
    Number(u32),
    /// A named section.
    Name(String),
}

impl Section {
    /// The section that means no music, as in Unreal.
    pub const SILENCE: Self = Self::Number(255);
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
