use serde::Serialize;
use std::{fmt, sync::Arc};

/// A value, or Hark's one [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file, and a line in it where there is one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    /// Its path, from the project or from `content/`.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: Option<u32>,
}

impl Place {
    /// `line` is a number or None.
    pub fn new(file: impl Into<Arc<str>>, line: impl Into<Option<u32>>) -> Self {
        Self { file: file.into(), line: line.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// What sort of thing went wrong. Code that must tell errors apart looks at this, and never at the message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad argument, a bad file or a script's own error.
    #[default]
    Invalid,
    /// There is no such file or sample.
    NotFound,
    /// A table has a key that the call does not take.
    UnknownOption,
    /// A value is of a type that the call does not take.
    WrongType,
    /// A file changed while it was being read.
    FileChanged,
    /// A file does not fit in the cache's budget.
    NoRoom,
    /// The disk did not feed a stream in time.
    Underrun,
    /// A mod did what only the game may do.
    Forbidden,
    /// A script or a mod went over a budget, and was stopped.
    OverBudget,
    /// An edited script failed, and its old version runs on.
    EditRefused,
    /// Hark was built without the Cargo feature that this needs.
    MissingFeature,
}

/// What went wrong, and where. It prints as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Error {
    /// What sort of error it is.
    #[serde(skip)]
    pub kind: ErrorKind,
    /// Where it happened, if that is known.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The cause, without the place.
    pub message: String,
    /// The text of a script's line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<str>>,
}

impl Error {
    /// An error with no place.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Invalid, message)
    }

    /// An error of a particular kind, with no place.
    pub fn of(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, place: None, message: message.to_string(), source: None }
    }

    /// For something that needs a Cargo feature which this build lacks.
    #[cfg(not(all(feature = "tracker", feature = "watch")))]
    pub(crate) fn missing_feature(what: &str, feature: &str) -> Self {
        Self::of(
            ErrorKind::MissingFeature,
            format!("{what} needs hark-audio's Cargo feature '{feature}', which is off"),
        )
    }

    /// Says where it happened. A place that it had before becomes part of the message.
    pub fn at(self, place: impl Into<Option<Place>>) -> Self {
        match place.into() {
            Some(place) => Self { place: Some(place), ..Self::of(self.kind, &self) },
            None => self,
        }
    }

    /// Says which file it happened in.
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(Place::new(file.to_string(), None))
    }

    /// Adds the text of its line in `script`.
    pub(crate) fn with_line_of(self, script: &str) -> Self {
        let line = self.place.as_ref().and_then(|place| script.lines().nth(place.line?.checked_sub(1)? as usize));
        Self { source: line.map(|line| line.trim().chars().take(200).collect()), ..self }
    }

    /// The error, and under it the line of script if that is known.
    pub fn lines(&self) -> Vec<String> {
        let source = self.place.as_ref().and_then(|place| place.line).zip(self.source.as_ref());
        [self.to_string()].into_iter().chain(source.map(|(line, text)| format!("{line:>5} | {text}"))).collect()
    }

    /// Puts `subject` in front of the message.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(own) => own,
            Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => Self::new("the file is cut short"),
            Err(error) => Self::new(error),
        }
    }
}

macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::base::Error::new(format_args!($($message)+)).into())
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => $crate::base::bail!($($message)+),
        }
    };
}

pub(crate) use {bail, ensure};
