//! The precache lists of the game modes that no run is in.

use super::content::Content;
use super::{Checked, Severity};
use crate::base::{AssetPath, Error, Place, fold, suggest};
use crate::formats::xml::Element;
use crate::script::{DEFAULT_MODE, PRECACHE_LISTS};
use std::collections::BTreeSet;

pub fn check(content: &Content, hints: &BTreeSet<String>, patches: &BTreeSet<String>, checked: &mut Checked) {
    let Some(file) = content.vfs.get(PRECACHE_LISTS) else { return };
    // A run reports a file that cannot be read.
    let Ok(root) = Element::read(file) else { return };
    let modes = root.all("GameMode").filter(|mode| fold(mode.attribute("name").unwrap_or("")) != DEFAULT_MODE);
    for list in modes.flat_map(|mode| &mode.children) {
        for item in &list.children {
            let name = item.attribute("name").unwrap_or("");
            let (kind, message) = if list.is("AudioHints") && !hints.contains(&*fold(name)) {
                (
                    "unknown_name",
                    format!("there is no hint '{name}'{}", suggest(name, hints.iter().map(String::as_str))),
                )
            } else if list.is("Sounds") && !has_sound(content, patches, &fold(name)) {
                ("missing_file", format!("there is no sound file for '{name}'"))
            } else {
                continue;
            };
            checked.add(Severity::Warning, kind, Error::new(message).at(Place::new(file.name(), item.line)), None);
        }
    }
}

/// `project:group:event`, or the start of one, stands for patches or else for the project's folder.
fn has_sound(content: &Content, patches: &BTreeSet<String>, name: &str) -> bool {
    if let Some((project, _)) = name.split_once(':') {
        let folder = format!("{project}/");
        return patches.iter().any(|patch| patch.starts_with(name))
            || content.catalogs.keys().any(|path| path.as_str().contains(&folder));
    }
    let exists = |name: &str| AssetPath::new(name).is_ok_and(|path| content.vfs.get(path.as_str()).is_some());
    exists(name) || name.split_once('#').is_some_and(|(file, _)| exists(file))
}
