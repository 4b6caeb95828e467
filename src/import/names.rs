//! Names from a level's file, made fit for its script.

use crate::base::{Map, fold};

/// A longer name is cut to this many characters.
const MAX_NAME: usize = 200;

pub fn clip(name: &str) -> String {
    name.trim().chars().take(MAX_NAME).collect::<String>().trim().into()
}

/// As [`clip`], but None for a name that is blank.
pub fn nonblank(name: &str) -> Option<String> {
    Some(clip(name)).filter(|name| !name.is_empty())
}

/// A file's name without its folder or its ending.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Makes names unique, in any letter case. With each folded name is the last number that a twin of it got.
#[derive(Default)]
pub struct UniqueNames(Map<String, u32>);

impl UniqueNames {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(&*fold(name))
    }

    /// `wanted` itself if that is free, and else with a number after it.
    pub fn take(&mut self, wanted: &str) -> String {
        let wanted = nonblank(wanted).unwrap_or("unnamed".into());
        let mut name = wanted.clone();
        while self.has(&name) {
            let twins = self.0.entry(fold(&wanted).into()).or_default();
            *twins += 1;
            name = format!("{wanted} {twins}");
        }
        self.0.insert(fold(&name).into(), 1);
        name
    }
}
