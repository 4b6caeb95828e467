//! Names that ignore letter case, and help with misspelt ones.

use super::{Result, bail, ensure};
use serde::Serialize;
use std::{borrow::Borrow, borrow::Cow, fmt, sync::Arc};
use unicode_normalization::UnicodeNormalization;

const MAX_PATH: usize = 1024;
/// Of more choices than this, a message lists only the nearest few.
const MAX_LISTED: usize = 32;
const NEAREST_LISTED: usize = 5;
/// More choices than this are not ranked, so that many mistakes in a large project stay quick to report.
const MAX_RANKED: usize = 1024;

/// The spelling under which a name is compared: lower case, with `/` for `\`, and with accents joined to
/// their letters, which macOS keeps apart in file names.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == b'\\' || !byte.is_ascii()) {
        let lower = name.to_lowercase().replace('\\', "/");
        if lower.is_ascii() { lower.into() } else { lower.nfc().collect() }
    } else {
        name.into()
    }
}

/// A folded path inside a project folder. It cannot lead out of that folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct AssetPath(Arc<str>);

impl AssetPath {
    /// Folds `path`. An empty one, or one with `..` in it, is an error.
    pub fn new(path: &str) -> Result<Self> {
        ensure!(path.len() <= MAX_PATH, "a path may have {MAX_PATH} bytes at most, and this has {}", path.len());
        let folded = fold(path.trim());
        let parts: Vec<_> = folded.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        ensure!(!parts.is_empty(), "expected a path, got '{path}'");
        ensure!(!parts.contains(&".."), "'{path}' has '..' in it; write the path down from its top folder");
        Ok(Self(parts.join("/").into()))
    }

    /// The folded spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What follows the last dot.
    pub fn extension(&self) -> &str {
        self.0.rsplit_once('.').map_or("", |(_, extension)| extension)
    }
}

impl Borrow<str> for AssetPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The one of `known` that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = fold(name);
    let reach = (name.len() / 3).clamp(1, 4);
    let close = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= reach);
    let (distance, other) = close.map(|other| (strsim::osa_distance(&name, &fold(other)), other)).min()?;
    (distance <= reach).then_some(other)
}

/// The end of a message that offers `meant`.
pub fn did_you_mean(meant: &str) -> String {
    format!("; did you mean '{meant}'?")
}

/// The end of a message about an unknown `name`: the one of `known` that was meant, or else the choices.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut known: Vec<_> = known.into_iter().collect();
    known.sort_unstable();
    known.dedup();
    match nearest(name, known.iter().copied()) {
        Some(meant) => did_you_mean(meant),
        None if (1..=MAX_LISTED).contains(&known.len()) => format!("; the choices are {}", known.join(", ")),
        None if (1..=MAX_RANKED).contains(&known.len()) => {
            known.sort_by_cached_key(|other| strsim::osa_distance(&fold(name), &fold(other)));
            format!("; the nearest are {}", known[..NEAREST_LISTED].join(", "))
        }
        None => String::new(),
    }
}

/// One of a fixed set of words.
pub trait Word: Copy + 'static {
    /// Every value.
    const ALL: &[Self];
    /// What the word names, for messages.
    const WHAT: &str;

    /// Its spelling in Lua and in the trace.
    fn as_str(self) -> &'static str;

    /// Ignores letter case. The error names the nearest word.
    fn parse(word: &str) -> Result<Self> {
        match Self::ALL.iter().find(|known| known.as_str().eq_ignore_ascii_case(word)) {
            Some(known) => Ok(*known),
            None => bail!("unknown {} '{word}'{}", Self::WHAT, suggest(word, Self::ALL.iter().map(|w| w.as_str()))),
        }
    }
}

/// Declares an enum whose values are words in Lua, in the trace and in messages.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident as $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $crate::base::Word for $name {
            const ALL: &[Self] = &[$(Self::$variant),+];
            const WHAT: &str = $what;

            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl<V> $crate::base::FromValue<V> for $name
        where
            String: $crate::base::FromValue<V>,
        {
            fn read(value: V) -> $crate::base::Result<Self> {
                $crate::base::Word::parse(&<String as $crate::base::FromValue<V>>::read(value)?)
            }

            fn describe(_: &mut $crate::base::Classes) -> String {
                [$(concat!('"', $word, '"')),+].join("|")
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad($crate::base::Word::as_str(*self))
            }
        }
    };
}

pub(crate) use words;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_fold_case_and_separators() {
        assert_eq!(AssetPath::new("/Sounds\\\\Été/./Shot.WAV").unwrap().as_str(), "sounds/été/shot.wav");
    }

    #[test]
    fn paths_cannot_leave_their_folder() {
        assert!(AssetPath::new("a\\..\\..\\b.wav").unwrap_err().message.contains("'..'"));
    }

    #[test]
    fn a_near_miss_is_named_and_a_far_one_lists_the_choices() {
        assert_eq!(suggest("volumn", ["pitch", "volume"]), "; did you mean 'volume'?");
        assert_eq!(suggest("gain", ["volume", "pitch"]), "; the choices are pitch, volume");
    }
}
