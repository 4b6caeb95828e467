//! Hints by name: defining them, and taking and giving up references.

use super::Cache;
use super::sets::{Key, Request};
use crate::base::{AssetPath, Author, Owner, Place, fold, suggest};
use crate::formats::preloads::{Item, ItemKind};

impl Cache {
    pub fn hint(&mut self, name: &str) -> Option<Request> {
        if let Some(&set) = self.hint_ids.get(name) {
            return Some(set);
        }
        let key = Key::Hint(fold(name).into());
        let held = self.set_ids.get(&key).is_some_and(|set| self.sets[set.0 as usize].refs > 0);
        let set = (held || self.hint_items(&fold(name)).is_some()).then(|| self.set_for(key))?;
        self.hint_ids.insert(name.into(), set);
        Some(set)
    }

    pub fn holds_hint(&mut self, owner: Owner, name: &str) -> bool {
        self.hint(name).is_some_and(|set| self.is_claimed(owner, set))
    }

    pub fn has_hint(&self, name: &str) -> bool {
        self.hint_items(&fold(name)).is_some()
    }

    /// The message for a hint that does not exist.
    pub fn unknown_hint(&self, name: &str) -> String {
        let known = self.preloads.hints.keys().chain(self.defined.names());
        format!("there is no hint '{name}'{}", suggest(name, known.map(String::as_str)))
    }

    /// None if there is no such hint.
    pub fn load_hint(&mut self, owner: Owner, name: &str) -> Option<Request> {
        self.hint(name).map(|set| self.claim(owner, set))
    }

    /// False if `owner` does not hold it. Even then, `now` evicts those of its banks that nobody holds or plays.
    pub fn unload_hint(&mut self, owner: Owner, name: &str, now: bool) -> bool {
        let Some(set) = self.hint(name) else { return false };
        let held = self.unclaim(owner, set, now);
        if now && !held {
            self.sets[set.0 as usize].parts.clone().into_iter().for_each(|id| self.remove_if_idle(id));
        }
        held
    }

    /// Who holds which hint, and how often.
    pub fn hint_claims(&self) -> Vec<(Owner, String, u32)> {
        let named = |(owner, set, count): (Owner, Request, u32)| match &self.sets[set.0 as usize].key {
            Key::Hint(name) => Some((owner, name.clone(), count)),
            _ => None,
        };
        self.all_claims().into_iter().filter_map(named).collect()
    }

    /// Takes references to a hint that a script may define only later.
    pub fn restore_hint(&mut self, owner: Owner, name: &str, count: u32) {
        let set = self.set_for(Key::Hint(fold(name).into()));
        (0..count).for_each(|_| _ = self.claim(owner, set));
    }

    pub fn hint_refs(&mut self, name: &str) -> u32 {
        self.hint(name).map_or(0, |set| self.sets[set.0 as usize].refs)
    }

    /// Defines a hint over any other of its name, for as long as its author lasts.
    pub fn define_hint(&mut self, author: Author, name: &str, files: Vec<AssetPath>, place: Option<Place>) {
        let items = files.into_iter().map(|path| Item { kind: ItemKind::File, path, place: place.clone() });
        self.defined.put(fold(name).into(), author, items.collect());
        self.redefined(fold(name).into());
    }

    pub(super) fn undefine_hints(&mut self, owner: Owner) {
        for name in self.defined.release(owner) {
            self.hint_ids.clear();
            self.redefined(name);
        }
    }

    fn redefined(&mut self, name: String) {
        if let Some(set) = self.set_ids.get(&Key::Hint(name)) {
            self.resolve_again(set.0 as usize);
        }
    }
}
