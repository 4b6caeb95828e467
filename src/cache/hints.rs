//! Hints by name.

use super::Cache;
use super::sets::{Key, Request};
use crate::base::{fold, suggest};
use crate::formats::preloads::Item;

/// Only this many spellings of hints' names are remembered, and only short ones.
const MAX_SPELLINGS: usize = 1 << 16;
const MAX_SPELLING_BYTES: usize = 128;

impl Cache {
    /// None if the hint is neither defined nor held.
    pub fn hint(&mut self, name: &str) -> Option<Request> {
        if let Some(&set) = self.hint_ids.get(name) {
            return Some(set);
        }
        let held = self.set_ids.get(&Key::Hint(fold(name).into())).is_some_and(|&set| self.claims_on(set) > 0);
        let set = (held || self.has_hint(name)).then(|| self.hint_set(name))?;
        if self.hint_ids.len() < MAX_SPELLINGS && name.len() <= MAX_SPELLING_BYTES {
            self.hint_ids.insert(name.into(), set);
        }
        Some(set)
    }

    /// The set of a hint that a script may define only later.
    pub fn hint_set(&mut self, name: &str) -> Request {
        self.set_for(Key::Hint(fold(name).into()))
    }

    pub fn has_hint(&self, name: &str) -> bool {
        self.hint_items(&fold(name)).is_some()
    }

    /// The message for a hint that does not exist.
    pub fn unknown_hint(&self, name: &str) -> String {
        let known = self.preloads.hints.keys().chain(self.defined.keys());
        format!("there is no hint '{name}'{}", suggest(name, known.map(String::as_str)))
    }

    /// Lays `items` over the preload file's hint of that folded name. None uncovers that hint.
    pub fn define_hint(&mut self, name: &str, items: Option<Vec<Item>>) {
        match items {
            Some(items) => _ = self.defined.insert(name.into(), items),
            None => {
                self.defined.remove(name);
                self.hint_ids.clear();
            }
        }
        if let Some(set) = self.set_ids.get(&Key::Hint(name.into())) {
            self.resolve_again(set.0 as usize);
        }
    }
}
