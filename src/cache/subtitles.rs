//! Subtitles: small text files beside the voice lines, read off the tick.

use super::Done;
use super::residency::Residency;
use crate::base::{AssetPath, Map};
use crate::loader::Lane;
use crate::vfs::Vfs;
use std::sync::Arc;

/// A text is None while it is being read.
#[derive(Default)]
pub struct Subtitles(Map<AssetPath, Option<Arc<str>>>);

impl Subtitles {
    pub fn get(&mut self, line: &str, vfs: &Vfs, residency: &mut Residency) -> Option<Arc<str>> {
        let languages = [&residency.settings().language, &residency.settings().fallback_language];
        let paths = languages.map(|language| AssetPath::new(&format!("localization/{language}/{line}.txt")).ok());
        let found = paths.into_iter().flatten().find_map(|path| Some((vfs.get(path.as_str())?.clone(), path)));
        let Some((file, path)) = found else { return Some("".into()) };
        let known = self.0.entry(path.clone()).or_insert_with(|| {
            residency.loader.submit(Lane::Stream, move |_| Done::Text(path, file.text()));
            None
        });
        known.clone()
    }

    pub fn insert(&mut self, path: AssetPath, text: &str) {
        self.0.insert(path, Some(text.trim().into()));
    }

    pub fn forget(&mut self, path: &AssetPath) {
        self.0.remove(path);
    }
}
