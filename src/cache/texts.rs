//! Subtitles: small text files beside the voice lines, read off the tick.

use super::{Cache, Done};
use crate::base::{AssetPath, Result};
use crate::loader::Lane;
use std::sync::Arc;

impl Cache {
    /// The subtitle of a voice line, in the current language or else the fallback. It is empty if the line has none.
    /// None means that it is being read.
    pub fn subtitle(&mut self, line: &str) -> Option<Arc<str>> {
        let languages = [&self.settings.language, &self.settings.fallback_language];
        let paths = languages.map(|language| AssetPath::new(&format!("localization/{language}/{line}.txt")).ok());
        let found = paths.into_iter().flatten().find_map(|path| Some((self.vfs.get(path.as_str())?.clone(), path)));
        let Some((file, path)) = found else { return Some("".into()) };
        let known = self.texts.entry(path.clone()).or_insert_with(|| {
            self.loader.submit(Lane::Stream, move |_| Done::Text(path, file.text()));
            None
        });
        known.clone()
    }

    pub(super) fn take_text(&mut self, path: AssetPath, text: Result<String>) {
        let text = text.map_err(|error| self.errors.push(error)).unwrap_or_default();
        self.texts.insert(path, Some(text.trim().into()));
    }
}
