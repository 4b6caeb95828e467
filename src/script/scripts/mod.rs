//! The scripts that are running: the main script, the level's, the mods' and their modules.

mod bodies;
mod guest;
mod levels;
mod mods;
mod modules;
mod table;

pub use bodies::{in_opening, run};
pub use guest::{Guests, start_guests};
pub use levels::{DEFAULT_MODE, PRECACHE_LISTS, announce_level, enter_first_level, load_level, open_level};
pub use levels::{take_level_files, unload_level};
pub use mods::{Mods, missing_mod, start_mods};
pub use modules::{LIBRARIES, require};
pub use table::{Level, Script, Scripts, Uses};

use crate::vfs::{File, Project, mod_prefix};

pub const MAIN: &str = "main";

/// A script's mod's prefix, and the rest of its name.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_at(mod_prefix(name).len())
}

pub fn is_module(name: &str) -> bool {
    split_name(name).1.starts_with("lib/")
}

pub fn is_level(name: &str) -> bool {
    split_name(name).1.starts_with("levels/")
}

/// The paths at which a script may be, the first choice first.
pub fn paths(name: &str) -> Vec<String> {
    let (prefix, rest) = split_name(name);
    if is_module(name) {
        // A mod has its own copy of any of the game's modules that it requires.
        return [prefix, ""]
            .iter()
            .flat_map(|prefix| [".lua", "/init.lua"].map(|end| format!("{prefix}scripts/{rest}{end}")))
            .collect();
    }
    let short = rest.strip_prefix("levels/").and_then(|level| level.trim_end_matches(".cry").rsplit('/').next());
    let short = short.map(|short| format!("{prefix}scripts/levels/{short}.lua"));
    [format!("{prefix}scripts/{rest}.lua")].into_iter().chain(short).collect()
}

pub fn file_of<'a>(project: &'a Project, name: &str) -> Option<&'a File> {
    paths(name).iter().find_map(|path| project.get(path))
}

/// Tells one version of a script from another, whatever its line endings. No script at all is 0.
pub fn source_digest(text: Option<&str>) -> u64 {
    text.map_or(0, |text| crate::lifecycle::digest(&text.lines().collect::<Vec<_>>()))
}

/// The same for an XML file that a body has read.
pub fn content_digest(file: &File) -> u64 {
    source_digest(Some(&String::from_utf8_lossy(&file.typed_bytes().unwrap_or_default())))
}
