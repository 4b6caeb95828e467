//! What script bodies have declared, so that running them again after a load doubles nothing.
//!
//! A load first restores all that was saved, and then runs the bodies. A declaration that matches a restored thing
//! *adopts* it in place of making another. One that matches a thing destroyed before the save is undone.

use super::Engine;
use crate::base::{ActorId, Map, MixId, Owner, VoiceId, WallId, ZoneId, fold};
use crate::cache::Request;
use crate::world::{ActorOptions, WallOptions, ZoneOptions};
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

/// Two digests of a declaration: of what it says, and of its line with how often that line has run. The second finds
/// a declaration again whose values were random. Saves hold these, so the way that they are made is part of their format.
pub type Key = [u64; 2];

/// What a script declares.
pub trait Declaration: Serialize {
    /// One that has a name is matched by what it says alone.
    fn is_named(&self) -> bool {
        false
    }
}

impl Declaration for str {
    fn is_named(&self) -> bool {
        true
    }
}

impl Declaration for ActorOptions {
    fn is_named(&self) -> bool {
        self.name.is_some()
    }
}

impl Declaration for ZoneOptions {
    fn is_named(&self) -> bool {
        self.name.is_some()
    }
}

impl Declaration for WallOptions {}

impl Declaration for super::snapshots::MixLayer {}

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
    /// Restored things that no body has adopted yet, by script and either digest.
    waiting: Map<(u32, u64), Vec<Thing>>,
    restored: HashSet<Thing>,
    adopted: HashSet<Thing>,
    /// How often each body has declared something on each line.
    runs: Map<(Owner, Option<u32>), u64>,
    /// Restored hint references that a body took, and will take again.
    pub hints_owed: Map<(u32, String), u32>,
}

impl Declared {
    pub fn restore(&mut self, owner: Owner, key: Key, thing: Thing) {
        self.keys.insert(thing, (owner, key));
        key.into_iter().for_each(|digest| self.waiting.entry((owner.script, digest)).or_default().push(thing));
        self.restored.insert(thing);
    }

    /// Call it once all are restored, so that identical things are adopted in the order that they were made.
    pub fn first_come_first_adopted(&mut self) {
        self.waiting.values_mut().for_each(|twins| twins.reverse());
    }

    pub fn is_restored(&self, thing: Thing) -> bool {
        self.restored.contains(&thing)
    }

    pub fn is_adopted(&self, thing: Thing) -> bool {
        self.adopted.contains(&thing)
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
        self.runs.retain(|(other, _), _| !owner.covers(*other));
        self.opened_with.retain(|(other, ..)| !owner.covers(*other));
        self.waiting.retain(|(script, _), _| *script != owner.script);
        self.hints_owed.retain(|(script, _), _| *script != owner.script);
    }
}

/// FNV-1a of the declaration as JSON.
fn digest(declaration: &(impl Serialize + ?Sized)) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(&serde_json::to_vec(declaration).unwrap_or_default());
    hasher.finish()
}

impl Engine {
    /// Says whether a body is in its first stretch, and gives what was said before.
    pub(crate) fn set_opening(&mut self, opening: bool) -> bool {
        std::mem::replace(&mut self.declared.opening, opening)
    }

    pub(crate) fn is_restoring(&self) -> bool {
        self.declared.restoring
    }

    pub(crate) fn is_opening(&self) -> bool {
        self.declared.opening
    }

    /// `counted` is 1 if this is the run of its line that counts.
    fn key(&mut self, declaration: &(impl Declaration + ?Sized), counted: u64) -> Key {
        let said = digest(declaration);
        if declaration.is_named() {
            return [said; 2];
        }
        let line = (self.io.trace.locate)().and_then(|place| place.line);
        let runs = self.declared.runs.entry((self.acting, line)).or_default();
        *runs += counted;
        [said, digest(&(line, *runs - counted))]
    }

    /// Notes a thing that has just been made, if a body made it.
    pub(super) fn declare(&mut self, declaration: &(impl Declaration + ?Sized), thing: Thing) {
        if self.acting.body != 0 {
            let key = self.key(declaration, 1);
            if !matches!(thing, Thing::Loop(_) | Thing::Hint(_)) {
                self.declared.keys.insert(thing, (self.acting, key));
            }
            if self.declared.opening {
                self.declared.opened_with.push((self.acting, key, thing));
            }
        }
    }

    /// Adopts the restored thing that the same declaration made before the save. `kind` picks the sort of thing.
    pub(super) fn restored<T>(&mut self, declaration: &impl Declaration, kind: fn(Thing) -> Option<T>) -> Option<T> {
        if self.acting.body == 0 || self.declared.waiting.is_empty() {
            return None;
        }
        let key = self.key(declaration, 0);
        let Declared { waiting, restored, adopted, .. } = &mut self.declared;
        let thing = key.into_iter().find_map(|digest| {
            let twins = waiting.get_mut(&(self.acting.script, digest))?;
            while twins.pop_if(|thing| !restored.contains(thing) || adopted.contains(thing)).is_some() {}
            twins.pop_if(|thing| kind(*thing).is_some())
        })?;
        adopted.insert(thing);
        self.declare(declaration, thing);
        kind(thing)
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
