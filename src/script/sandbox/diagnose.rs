//! Finding the file and line of a script's error.

use crate::base::{Error, Place};
use mlua::Lua;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Chunks that are part of Hark have names that start with this. An error in one is blamed on its caller.
pub const OWN_CHUNK: &str = "hark:";
pub const PRELUDE: &str = "hark:prelude";
pub const METERED: &str = "hark:metered";
const TRACEBACK: &str = "\nstack traceback:";
const MAX_FRAMES: usize = 32;

/// The line of a user's script that is running.
pub fn here(lua: &Lua) -> Option<Place> {
    let mut frames = (0..MAX_FRAMES).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            let (line, source) = (frame.current_line()?, frame.source().source?);
            let file = source.strip_prefix('=').filter(|file| !file.starts_with(OWN_CHUNK))?;
            Some(Place::new(file, line as u32))
        })
    });
    frames.find_map(|place| place)
}

/// Whether a user's script made the running call, directly or through `pcall`, and not a library or the host.
pub fn is_called_by_user(lua: &Lua) -> bool {
    const WRAPPERS: [&str; 2] = [PRELUDE, "hark:hark/check"];
    let mut frames = (0..MAX_FRAMES).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            let source = frame.current_line().and(frame.source().source)?;
            let chunk = source.strip_prefix('=')?;
            (!WRAPPERS.contains(&chunk)).then(|| !chunk.starts_with(OWN_CHUNK))
        })
    });
    frames.find_map(|is_user| is_user) == Some(true)
}

/// An error for Lua, which starts with the running line as Lua's own errors do.
pub fn raise(lua: &Lua, error: Error) -> mlua::Error {
    let place = error.place.is_none().then(|| here(lua)).flatten();
    mlua::Error::runtime(error.at(place))
}

/// An error's message, and its traceback.
pub fn text(error: &mlua::Error) -> (String, String) {
    let whole = match error {
        mlua::Error::CallbackError { cause, traceback } => return (text(cause).0, traceback.clone()),
        mlua::Error::MemoryError(_) => "it asked for more memory than a script may have".into(),
        mlua::Error::RuntimeError(message) | mlua::Error::SyntaxError { message, .. } => message.clone(),
        other => other.to_string(),
    };
    let (message, traceback) = whole.split_once(TRACEBACK).unwrap_or((&whole, ""));
    // One of Lua's own functions names its caller's line, which for a mod is that of the wrapper.
    let unwrapped = message.strip_prefix(METERED).and_then(|rest| rest.split_once(": "));
    (unwrapped.map_or(message, |(_, cause)| cause).into(), traceback.into())
}

/// `texts` are the users' chunks. `fallback` is used if neither message nor traceback has one.
pub fn explain(error: &mlua::Error, texts: &BTreeMap<String, Arc<str>>, fallback: Option<Place>) -> Error {
    let (mut message, traceback) = text(error);
    if message.contains("attempt to yield across") {
        message = "cannot wait here: not in a module's body, a sort function or a metamethod".into();
    }
    let split = |text: &str| {
        texts.keys().find_map(|file| {
            let rest = text.strip_prefix(&**file)?.strip_prefix(':')?;
            let (line, rest) = rest.split_once(':').unwrap_or((rest, ""));
            Some((Place::new(&**file, line.parse::<u32>().ok()?), rest.trim_start().to_string()))
        })
    };
    match split(&message) {
        Some((place, message)) => {
            Error::new(format!("{message}{}", forgotten_require(&message, &place, texts))).at(place)
        }
        None => {
            let caller = traceback.lines().find_map(|frame| split(frame.trim_start())).map(|(place, _)| place);
            Error::new(message).at(caller.or(fallback))
        }
    }
}

/// Advice for a line that uses a library which its file never requires.
fn forgotten_require(message: &str, place: &Place, texts: &BTreeMap<String, Arc<str>>) -> String {
    let key = message.strip_prefix("attempt to index nil with '").map(|key| key.trim_end_matches('\''));
    let used = |name: &&str| {
        let (text, number) = texts.get(&*place.file).zip(place.line)?;
        let line = text.lines().nth(number.checked_sub(1)? as usize)?;
        Some(line.contains(&format!("{name}.{}", key?)) && !text.contains(&format!("local {name} ")))
    };
    let name = crate::script::LIBRARIES.iter().map(|library| library.0).find(|name| used(name) == Some(true));
    name.map_or(String::new(), |name| format!("; it needs `local {name} = require(\"{name}\")` first"))
}
