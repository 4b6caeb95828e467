//! What script bodies have declared, so that running them again after a load doubles nothing.
//!
//! A load first restores all that was saved, and then runs the bodies. A declaration that matches a restored thing
//! *adopts* it in place of making another. One that matches a thing destroyed before the save is undone.

use super::Engine;
use crate::base::{ActorId, Map, MixId, Owner, VoiceId, WallId, ZoneId, fold};
use crate::cache::Request;
use foldhash::HashSet;
use serde::Serialize;
use std::hash::Hasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    Actor(ActorId),
    Zone(ZoneId),
    Wall(WallId),
    Mix(MixId),
    Loop(VoiceId),
    Hint(Request),
}

/// A digest of a declaration. Saves hold these, so the way that it is made is part of their format.
pub type Key = u64;

#[derive(Default)]
pub struct Declared {
    /// A body is running, and has not waited yet.
    pub opening: bool,
    /// A load is under way.
    pub restoring: bool,
    /// For the actors and zones that a body has made at any time.
    pub keys: Map<Thing, (Owner, Key)>,
    /// All that bodies made before their first wait, whether it still exists or not.
    pub opened_with: Vec<(Owner, Key, Thing)>,
    /// Restored things that no body has adopted yet, by script and key.
    waiting: Map<(u32, Key), Vec<Thing>>,
    restored: HashSet<Thing>,
    /// Restored hint references that a body took, and will take again.
    pub hints_owed: Map<(u32, String), u32>,
}

impl Declared {
    pub fn restore(&mut self, owner: Owner, key: Key, thing: Thing) {
        self.keys.insert(thing, (owner, key));
        self.waiting.entry((owner.script, key)).or_default().push(thing);
        self.restored.insert(thing);
    }

    /// Call it once all are restored, so that identical things are adopted in the order that they were made.
    pub fn first_come_first_adopted(&mut self) {
        self.waiting.values_mut().for_each(|twins| twins.reverse());
    }

    pub fn is_restored(&self, thing: Thing) -> bool {
        self.restored.contains(&thing)
    }

    pub fn mark_restored(&mut self, thing: Thing) {
        self.restored.insert(thing);
    }

    pub fn forget(&mut self, thing: Thing) {
        self.keys.remove(&thing);
        self.restored.remove(&thing);
    }

    pub fn release(&mut self, owner: Owner) {
        self.keys.retain(|_, (other, _)| !owner.covers(*other));
        self.opened_with.retain(|(other, ..)| !owner.covers(*other));
        self.waiting.retain(|(script, _), _| *script != owner.script);
        self.hints_owed.retain(|(script, _), _| *script != owner.script);
    }
}

/// FNV-1a of the declaration as JSON.
fn key(declaration: &(impl Serialize + ?Sized)) -> Key {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(&serde_json::to_vec(declaration).unwrap_or_default());
    hasher.finish()
}

impl Engine {
    /// Says whether a body is in its first stretch, and gives what was said before.
    pub(crate) fn set_opening(&mut self, opening: bool) -> bool {
        std::mem::replace(&mut self.declared.opening, opening)
    }

    pub(crate) fn is_opening(&self) -> bool {
        self.declared.opening
    }

    /// Notes a thing that has just been made, if a body made it.
    pub(super) fn declare(&mut self, declaration: &(impl Serialize + ?Sized), thing: Thing) {
        if self.acting.body != 0 {
            let key = key(declaration);
            if !matches!(thing, Thing::Loop(_) | Thing::Hint(_)) {
                self.declared.keys.insert(thing, (self.acting, key));
            }
            if self.declared.opening {
                self.declared.opened_with.push((self.acting, key, thing));
            }
        }
    }

    /// Adopts the restored actor or zone that the same declaration made before the save.
    pub(super) fn restored(&mut self, declaration: &impl Serialize) -> Option<Thing> {
        if self.acting.body == 0 || self.declared.waiting.is_empty() {
            return None;
        }
        let twins = self.declared.waiting.get_mut(&(self.acting.script, key(declaration)))?;
        let thing = std::iter::from_fn(|| twins.pop()).find(|thing| self.declared.restored.contains(thing))?;
        self.declare(declaration, thing);
        Some(thing)
    }

    /// Whether a restored reference stands for the one that a body is taking now.
    pub(super) fn adopt_hint(&mut self, name: &str) -> bool {
        if self.acting.body == 0 || self.declared.hints_owed.is_empty() {
            return false;
        }
        let owed = self.declared.hints_owed.get_mut(&(self.acting.script, fold(name).into()));
        owed.filter(|owed| **owed > 0).map(|owed| *owed -= 1).is_some()
    }
}
