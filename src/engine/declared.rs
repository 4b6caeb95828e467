//! What script bodies have declared, so that running them again, after a load or an edit, doubles nothing.
//!
//! A load first restores all that was saved, and then runs the bodies. A declaration that matches a restored thing
//! *adopts* it in place of making another. One that matches a thing destroyed before the save is undone.

use super::Engine;
use crate::base::{ActorId, Map, MixId, Owner, Reason, VoiceId, VolumeId, WallId, ZoneId, fold};
use crate::cache::Request;
use crate::world::{ActorOptions, VolumeOptions, WallOptions, ZoneOptions};
use foldhash::HashSet;
use serde::Serialize;
use std::hash::Hasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    Actor(ActorId),
    Zone(ZoneId),
    Wall(WallId),
    Mix(MixId),
    Volume(VolumeId),
    Loop(VoiceId),
    Hint(Request),
}

/// What a call that only sets something sets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Setter {
    Thing(Thing),
    /// Where a named actor is declared to be.
    Place(ActorId),
    Music,
    /// A kind of thing, and its folded name.
    Named(&'static str, String),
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

    /// What finds it again once it says something else, in place of its line.
    fn label(&self) -> Option<&str> {
        None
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

impl Declaration for VolumeOptions {
    fn label(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

impl Declaration for WallOptions {}

impl Declaration for super::snapshots::MixLayer {}

#[derive(Clone, Default)]
pub struct Declared {
    /// A body is running, and has not waited yet.
    pub opening: bool,
    /// A load is under way.
    pub restoring: bool,
    /// For the things that a body has made at any time, each with a count that puts them in order.
    pub keys: Map<Thing, (Owner, Key, u64)>,
    count: u64,
    /// All that bodies made before their first wait, whether it still exists or not.
    pub opened_with: Vec<(Owner, Key, Thing)>,
    /// For each of those, whether something else than its body has removed it.
    pub removed: Map<Thing, bool>,
    /// The digests of what bodies set before their first wait, in order.
    pub said: Map<(Owner, Setter), Vec<u64>>,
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
        self.note(thing, owner, key);
        key.into_iter().for_each(|digest| self.waiting.entry((owner.script, digest)).or_default().push(thing));
        self.restored.insert(thing);
    }

    fn note(&mut self, thing: Thing, owner: Owner, key: Key) {
        self.count += 1;
        self.keys.insert(thing, (owner, key, self.count));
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
        self.keys.retain(|_, (other, ..)| !owner.covers(*other));
        self.said.retain(|(other, _), _| !owner.covers(*other));
        self.runs.retain(|(other, _), _| !owner.covers(*other));
        self.opened_with.retain(|(other, ..)| !owner.covers(*other));
        self.removed = self.opened_with.iter().map(|(.., thing)| (*thing, self.removed[thing])).collect();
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
        if let Some(label) = declaration.label() {
            return [said, digest(&fold(label))];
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
                self.declared.note(thing, self.acting, key);
            }
            if self.declared.opening {
                self.declared.opened_with.push((self.acting, key, thing));
                self.declared.removed.insert(thing, false);
            }
        }
    }

    /// Adopts the thing that the same declaration made before a save, or in the version that is being replaced.
    /// `kind` picks the sort of thing.
    pub(super) fn restored<T>(&mut self, declaration: &impl Declaration, kind: fn(Thing) -> Option<T>) -> Option<T> {
        if self.is_staging() {
            let (said, acting) = (digest(declaration), self.acting);
            let thing = self
                .staging
                .as_mut()?
                .adopt(acting, said, |thing| self.declared.keys.contains_key(&thing) && kind(thing).is_some())?;
            self.declare(declaration, thing);
            return kind(thing);
        } else if self.acting.body == 0 || self.declared.waiting.is_empty() {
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

    /// Whether a reloaded body is setting just what its last version did. Such a call does nothing, so that what has
    /// happened since stands.
    #[inline]
    pub(crate) fn repeats(&mut self, setter: Setter, value: &impl Serialize) -> bool {
        if !self.declared.opening || self.acting.body == 0 {
            return false;
        }
        let key = (self.acting, setter);
        self.declared.said.entry(key.clone()).or_default().push(digest(value));
        let old = self.staging.as_ref().and_then(|staging| staging.replaced_by(self.acting));
        let said_before = old.and_then(|old| self.declared.said.get(&(old, key.1.clone())));
        said_before.is_some_and(|before| before.starts_with(&self.declared.said[&key]))
    }

    /// Notes who is removing a thing. A body that starts again makes again only what it removed itself.
    pub(super) fn note_removal(&mut self, thing: Thing) {
        if let Some(removed) = self.declared.removed.get_mut(&thing) {
            *removed = self.acting.body == 0;
        }
    }

    /// Removes a thing on behalf of whoever is acting.
    pub(super) fn remove(&mut self, thing: Thing) {
        self.later(move |engine| {
            engine.note_removal(thing);
            engine.declared.forget(thing);
            match thing {
                Thing::Actor(id) => engine.remove_actor(id),
                Thing::Zone(id) => drop(engine.zones.remove(id)),
                Thing::Wall(id) => engine.walls.remove(id),
                Thing::Volume(id) => engine.volumes.remove(id),
                Thing::Mix(id) => {
                    engine.snapshots.layers.get_mut(id).into_iter().for_each(|layer| layer.released = true)
                }
                Thing::Loop(id) => engine.voices.end(&mut engine.io, id, Reason::Stopped),
                Thing::Hint(request) => _ = engine.io.cache.unclaim(engine.acting, request, false),
            }
        });
    }

    /// Takes away what `body` has just made again, though it had been removed.
    pub(super) fn remove_again(&mut self, body: Owner, thing: Thing) {
        if thing != Thing::Actor(self.local) {
            self.act_as(body, |engine| engine.remove(thing));
            self.declared.removed.insert(thing, true);
        }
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
