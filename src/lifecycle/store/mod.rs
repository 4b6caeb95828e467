//! The objects of one kind, with each one's owner, declaration and weight.

mod earlier;
mod relay;
mod saves;

pub use relay::SentObjects;

use super::overrides::{OptionMap, Overrides, option_map};
use super::{Author, Bodies, Caller, Declaration, Definitions, Kind, ObjectId, Origin, Owner, Restoring, Saving};
use super::{SourceChange, Tally};
use crate::base::{Map, Result, fold};
use earlier::{EarlierRun, Remnant};
use serde_json::value::RawValue;
use slotmap::SecondaryMap;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
struct ObjectRecord {
    owner: Owner,
    serial: u64,
    /// The store's revision when the object last changed.
    revision: u64,
    bytes: u64,
    declaration: Option<Declaration>,
    /// It stands in for a removed object while a body runs again, so that the body's calls on it work.
    is_stand_in: bool,
    is_covered: bool,
}

/// An object that a body's opening declared, and that has since been removed.
#[derive(Clone, Copy)]
struct Tombstone {
    owner: Owner,
    declaration: Declaration,
    /// It stays removed through an edit too. What the body itself removed comes back, since the body starts again.
    lasting: bool,
}

/// What became of a declaration.
#[derive(Clone, Copy, PartialEq)]
pub enum Declared {
    Made,
    /// An earlier run of the body had made it, and it stays as it is.
    Adopted,
    /// It had been removed, and goes again once the body has run.
    StandIn,
    /// The kind has an object of that name, which the caller now changes.
    Namesake,
    /// As `Namesake`, and the caller has taken it over: from an earlier run of its body, or as the game from a mod.
    TakenOver,
}

#[derive(Clone, Default)]
pub struct Store<K: Kind> {
    kind: K,
    records: SecondaryMap<K::Id, ObjectRecord>,
    /// By serial number.
    tombstones: BTreeMap<u64, Tombstone>,
    earlier_runs: Map<Owner, EarlierRun<K::Id>>,
    stand_ins: Vec<K::Id>,
    overrides: Map<K::Id, Overrides>,
    names: Definitions<String, K::Id>,
    revision: u64,
    counts: Tally,
    bytes: Tally,
}

impl<K: Kind> std::ops::Deref for Store<K> {
    type Target = K;

    #[inline]
    fn deref(&self) -> &K {
        &self.kind
    }
}

impl<K: Kind> Store<K> {
    /// For what the tick does to objects. Calls go through [`Store::change`].
    #[inline]
    pub fn kind_mut(&mut self) -> &mut K {
        &mut self.kind
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn count_of(&self, account: u32) -> u64 {
        self.counts.of(account)
    }

    /// None if the object is gone.
    #[inline]
    pub fn owner(&self, id: K::Id) -> Option<Owner> {
        self.records.get(id).map(|record| record.owner)
    }

    /// A number for the object that saves keep.
    #[inline]
    pub fn serial(&self, id: K::Id) -> Option<u64> {
        self.records.get(id).map(|record| record.serial)
    }

    /// Whether it stands in for a removed object, and goes again once the running body has declared it.
    pub fn is_stand_in(&self, id: K::Id) -> bool {
        self.records.get(id).is_some_and(|record| record.is_stand_in)
    }

    /// In the order that they were made.
    pub fn ids(&self) -> Vec<K::Id> {
        self.ids_where(|_| true)
    }

    /// Puts objects in the order that they were made.
    pub fn in_order(&self, ids: impl IntoIterator<Item = K::Id>) -> Vec<K::Id> {
        let mut found: Vec<_> = ids.into_iter().map(|id| (self.serial(id), id)).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, id)| id).collect()
    }

    fn ids_where(&self, chosen: impl Fn(&ObjectRecord) -> bool) -> Vec<K::Id> {
        self.in_order(self.records.iter().filter(|(_, record)| chosen(record)).map(|(id, _)| id))
    }

    /// With layered names: the object of that name that counts.
    pub fn uncovered(&self, name: &str) -> Option<K::Id> {
        self.names.get(&*fold(name)).copied()
    }

    /// With layered names: the object of that name from the same mod as `owner`, or from the game.
    pub fn own_named(&self, name: &str, owner: Owner) -> Option<K::Id> {
        self.names.layer_of(&*fold(name), owner.lasting()).copied()
    }

    /// Makes an object for the caller, unless an earlier run of the calling body has.
    pub fn declare(&mut self, caller: &Caller, bodies: &mut Bodies, options: &K::Options) -> Result<(K::Id, Declared)> {
        let owner = caller.owner();
        let declaration = bodies.declaration(caller, || K::identity(options));
        let namesake = self.kind.namesake(options, owner);
        let replaced = K::name(options).filter(|_| K::LAYERED_NAMES).and_then(|name| self.own_named(name, owner));
        let keeps_declaration = declaration.is_some() && bodies.change(owner) == Some(SourceChange::Unchanged);
        match declaration.and_then(|declaration| self.find_earlier(owner, bodies, declaration)) {
            Some(Remnant::Exists(id)) => {
                self.take_over(id, owner, if keeps_declaration { self.records[id].declaration } else { declaration });
                return Ok((id, Declared::Adopted));
            }
            Some(Remnant::Removed(serial)) => {
                if let (Some(tombstone), Some(declaration)) = (self.tombstones.get_mut(&serial), declaration) {
                    tombstone.owner = owner;
                    tombstone.declaration = if keeps_declaration { tombstone.declaration } else { declaration };
                }
                // A handler may have made another of that name in its place.
                if let Some(id) = namesake.or(replaced) {
                    return Ok((id, Declared::Adopted));
                }
                return Ok((self.add_stand_in(caller.author(), bodies, options)?, Declared::StandIn));
            }
            None => {}
        }
        if let Some(id) = namesake {
            let holder = self.records[id].owner;
            let redeclared = declaration.is_some() && self.earlier_runs.get_mut(&owner).is_some_and(|run| run.take(id));
            if !redeclared && (owner.is_mod() || !holder.is_mod()) {
                return Ok((id, Declared::Namesake));
            }
            self.take_over(id, owner, declaration);
            return Ok((id, Declared::TakenOver));
        }
        let id = self.insert(caller.author(), bodies.next_serial(), options, declaration)?;
        if let Some(declaration) = declaration {
            bodies.note_new_declaration(owner);
            self.earlier_runs.entry(owner).and_modify(|run| run.note_made(declaration.site, id));
        }
        if let Some(old) = replaced {
            self.erase_for(owner, old);
        }
        Ok((id, Declared::Made))
    }

    /// Makes an object that no body declares.
    pub fn add(&mut self, author: Author, bodies: &mut Bodies, options: &K::Options) -> Result<K::Id> {
        self.insert(author, bodies.next_serial(), options, None)
    }

    /// Makes an object that goes again at [`AnyStore::remove_stand_ins`].
    pub fn add_stand_in(&mut self, author: Author, bodies: &mut Bodies, options: &K::Options) -> Result<K::Id> {
        let id = self.add(author, bodies, options)?;
        self.records[id].is_stand_in = true;
        self.stand_ins.push(id);
        Ok(id)
    }

    fn insert(
        &mut self,
        author: Author,
        serial: u64,
        options: &K::Options,
        declaration: Option<Declaration>,
    ) -> Result<K::Id> {
        let owner = author.owner;
        let id = self.kind.add(options, Origin { owner, serial })?;
        let record =
            ObjectRecord { owner, serial, revision: 0, bytes: 0, declaration, is_stand_in: false, is_covered: false };
        self.records.insert(id, record);
        self.counts.add(owner, 1);
        self.note_change(id);
        if let Some(name) = K::name(options).filter(|_| K::LAYERED_NAMES).map(fold) {
            self.names.put(name.to_string(), Author { owner: owner.lasting(), ..author }, id, 0);
            self.cover_namesakes(&name);
        }
        Ok(id)
    }

    fn cover_namesakes(&mut self, name: &str) {
        let top = self.names.get(name).copied();
        for id in self.names.layers(name).map(|(_, &id)| id).collect::<Vec<_>>() {
            self.records[id].is_covered = Some(id) != top;
            self.kind.set_covered(id, Some(id) != top);
            self.note_change(id);
        }
    }

    fn take_over(&mut self, id: K::Id, owner: Owner, declaration: Option<Declaration>) {
        let record = &mut self.records[id];
        self.counts.subtract(record.owner, 1);
        self.counts.add(owner, 1);
        self.bytes.subtract(record.owner, record.bytes);
        self.bytes.add(owner, record.bytes);
        record.owner = owner;
        record.declaration = declaration;
    }

    /// Weighs an object again, and has it relayed again.
    fn note_change(&mut self, id: K::Id) {
        self.revision += 1;
        let record = &mut self.records[id];
        let bytes = self.kind.weigh(id) + size_of::<ObjectRecord>() as u64;
        self.bytes.add(record.owner, bytes);
        self.bytes.subtract(record.owner, std::mem::replace(&mut record.bytes, bytes));
        record.revision = self.revision;
    }

    /// Changes what `options` gives. A mod's change to what is not its own is undone when the mod goes.
    #[inline]
    pub fn change(&mut self, caller: &Caller, id: K::Id, options: &K::Options) -> Result<()> {
        let Some(owner) = self.owner(id) else { return Ok(()) };
        if caller.is_foreign_to(owner) {
            let before = option_map(&self.kind.options(id));
            self.kind.change(id, options)?;
            self.edit_overrides(id, |overrides| overrides.note(caller.owner().lasting(), &option_map(options), before));
            self.revision += 1;
            self.records[id].revision = self.revision;
            return Ok(());
        }
        self.kind.change(id, options)?;
        if !self.overrides.is_empty() && self.overrides.contains_key(&id) {
            let given = option_map(options);
            self.edit_overrides(id, |overrides| overrides.forget(|key| given.contains_key(key)));
        }
        self.note_change(id);
        Ok(())
    }

    /// Gives an object exactly these options, on its owner's behalf.
    pub fn replace(&mut self, id: K::Id, options: &K::Options) -> Result<()> {
        self.kind.replace(id, options)?;
        self.note_change(id);
        Ok(())
    }

    /// Changes an object through its kind's own methods, on its owner's behalf.
    pub fn edit(&mut self, id: K::Id, edit: impl FnOnce(&mut K)) {
        edit(&mut self.kind);
        self.note_change(id);
    }

    /// For a change through [`Store::kind_mut`]: notes that the owner has set these options.
    #[inline]
    pub fn forget_overrides(&mut self, id: K::Id, keys: &[&str]) {
        if !self.overrides.is_empty() && self.overrides.contains_key(&id) {
            self.edit_overrides(id, |overrides| overrides.forget(|key| keys.contains(&key)));
        }
    }

    /// Keeps the mods' charges in line with the change.
    fn edit_overrides(&mut self, id: K::Id, edit: impl FnOnce(&mut Overrides)) {
        let mut overrides = self.overrides.remove(&id).unwrap_or_default();
        overrides.0.iter().for_each(|own| self.bytes.subtract(own.by, own.bytes));
        edit(&mut overrides);
        overrides.0.iter().for_each(|own| self.bytes.add(own.by, own.bytes));
        if !overrides.0.is_empty() {
            self.overrides.insert(id, overrides);
        }
    }

    fn undo_overrides(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        let affected = self.overrides.iter().filter(|(_, overrides)| overrides.0.iter().any(|own| doomed(own.by)));
        let mut affected: Vec<_> = affected.map(|(&id, _)| id).collect();
        affected.sort_unstable();
        for id in affected {
            let mut uncovered = OptionMap::new();
            self.edit_overrides(id, |overrides| overrides.undo(|own| doomed(own.by), &mut uncovered));
            let mut options = option_map(&self.kind.options(id));
            options.extend(uncovered);
            // These were the object's own values, so only a name that has since been taken can fail.
            if let Ok(options) = serde_json::from_value(options.into()) {
                let _ = self.replace(id, &options);
            }
        }
    }

    /// Removes an object at the caller's wish. Returns whether it did.
    pub fn remove(&mut self, caller: &Caller, bodies: &Bodies, id: K::Id) -> Result<bool> {
        let Some(&ObjectRecord { owner, serial, .. }) = self.records.get(id) else { return Ok(false) };
        caller.require_control_of(owner)?;
        let removes = !bodies.must_keep(caller, serial);
        if removes {
            self.erase_for(caller.owner(), id);
        }
        Ok(removes)
    }

    /// Removes an object that has come to its own end.
    pub fn expire(&mut self, id: K::Id, lasting: bool) {
        if let Some(ObjectRecord { owner, serial, declaration: Some(declaration), .. }) = self.erase(id)
            && declaration.opening
        {
            self.tombstones.insert(serial, Tombstone { owner, declaration, lasting });
        }
    }

    fn erase_for(&mut self, remover: Owner, id: K::Id) {
        let by_own_body = remover.body != 0 && self.owner(id).is_some_and(|owner| owner.script == remover.script);
        self.expire(id, !by_own_body);
    }

    fn erase(&mut self, id: K::Id) -> Option<ObjectRecord> {
        let record = self.records.remove(id)?;
        if K::LAYERED_NAMES
            && let Some(name) = K::name(&self.kind.options(id)).map(|name| fold(name).into_owned())
        {
            self.names.remove(&name, |_, &other| other == id);
            self.cover_namesakes(&name);
        }
        self.kind.remove(id);
        if !self.overrides.is_empty() {
            self.edit_overrides(id, |overrides| overrides.0.clear());
        }
        self.counts.subtract(record.owner, 1);
        self.bytes.subtract(record.owner, record.bytes);
        self.revision += 1;
        Some(record)
    }

    /// Takes the object, or the tombstone, that the same declaration left in an earlier run of `body`.
    fn find_earlier(&mut self, body: Owner, bodies: &Bodies, declaration: Declaration) -> Option<Remnant<K::Id>> {
        let is_edited = bodies.change(body) == Some(SourceChange::Edited);
        let is_usable = |remnant: Remnant<K::Id>| match remnant {
            Remnant::Exists(id) => self.records.contains_key(id),
            Remnant::Removed(_) => declaration.opening,
        };
        let remnant =
            self.earlier_runs.get_mut(&body)?.find(declaration, !is_edited, bodies.matches_by_site(body), is_usable)?;
        match remnant {
            Remnant::Removed(serial) if is_edited && !self.tombstones.get(&serial)?.lasting => None,
            remnant => Some(remnant),
        }
    }
}

/// What is done to the stores of all kinds alike.
pub trait AnyStore {
    fn kind_name(&self) -> &'static str;

    /// The memory that an account's objects take.
    fn bytes_of(&self, account: u32) -> u64;

    /// The steps that a mod's objects have cost since the last call.
    fn take_upkeep(&self, account: u32) -> u64;

    /// Removes all that the `doomed` owners made, and undoes what they changed.
    fn release(&mut self, doomed: &dyn Fn(Owner) -> bool);

    /// Lets `body` adopt what the earlier runs of its script's body declared.
    fn begin_rerun(&mut self, body: Owner);

    /// After the opening of an edited body: each new object inherits from the old one that was declared at its site, and
    /// the old ones go. This comes last, so that a declaration which has only moved is never taken for another.
    /// Returns the pairs of old and new.
    fn finish_edit(&mut self, body: Owner) -> Vec<(ObjectId, ObjectId)>;

    fn remove_stand_ins(&mut self);

    /// Gives each object its handle in the save.
    fn name_objects(&self, saving: &mut Saving);

    fn save(&self, saving: &Saving) -> Result<Box<RawValue>>;

    /// Puts the saved objects in place of all but the game's own. With None the save has no object of this kind.
    fn restore(&mut self, saved: Option<&RawValue>, restoring: &mut Restoring) -> Result<()>;

    /// What a client must be told, which is each object's number and its options. None says that it has gone.
    fn relay(&self, sent: &mut SentObjects) -> Vec<(u64, Option<serde_json::Value>)>;

    /// On a client: makes, changes or removes the copy of an object, and returns the copy.
    fn mirror(
        &mut self,
        author: Author,
        bodies: &mut Bodies,
        copy: Option<ObjectId>,
        options: Option<&serde_json::Value>,
    ) -> Result<Option<ObjectId>>;
}

impl<K: Kind> AnyStore for Store<K> {
    fn kind_name(&self) -> &'static str {
        K::NAME
    }

    fn bytes_of(&self, account: u32) -> u64 {
        self.bytes.of(account)
    }

    fn take_upkeep(&self, account: u32) -> u64 {
        self.kind.upkeep().map_or(0, |upkeep| upkeep.take(account))
    }

    fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.ids_where(|record| doomed(record.owner)).into_iter().for_each(|id| _ = self.erase(id));
        self.tombstones.retain(|_, tombstone| !doomed(tombstone.owner));
        self.earlier_runs.retain(|&body, _| !doomed(body));
        self.undo_overrides(doomed);
    }

    fn begin_rerun(&mut self, body: Owner) {
        let is_earlier = |owner: Owner| owner.script == body.script && owner.body != 0;
        let existing = self.records.iter().filter(|(_, record)| is_earlier(record.owner));
        let existing =
            existing.filter_map(|(id, record)| Some((record.serial, record.declaration?, Remnant::Exists(id))));
        let removed = self.tombstones.iter().filter(|(_, tombstone)| is_earlier(tombstone.owner));
        let removed = removed.map(|(&serial, tombstone)| (serial, tombstone.declaration, Remnant::Removed(serial)));
        let declarations: Vec<_> = existing.chain(removed).collect();
        if !declarations.is_empty() {
            self.earlier_runs.insert(body, EarlierRun::new(declarations));
        }
    }

    fn finish_edit(&mut self, body: Owner) -> Vec<(ObjectId, ObjectId)> {
        let Some(run) = self.earlier_runs.remove(&body) else { return Vec::new() };
        // One that had a name has gone already.
        let heirs: Vec<_> = run.heirs().filter(|&(_, new)| self.records.contains_key(new)).collect();
        for &(old, new) in heirs.iter().filter(|&&(old, _)| self.records.contains_key(old)) {
            self.kind.inherit(old, new);
        }
        for remnant in run.unmatched() {
            match remnant {
                Remnant::Exists(id) => drop(self.erase(id)),
                Remnant::Removed(serial) => drop(self.tombstones.remove(&serial)),
            }
        }
        heirs.into_iter().map(|(old, new)| (ObjectId::of::<K>(old), ObjectId::of::<K>(new))).collect()
    }

    fn remove_stand_ins(&mut self) {
        std::mem::take(&mut self.stand_ins).into_iter().for_each(|id| _ = self.erase(id));
    }

    fn name_objects(&self, saving: &mut Saving) {
        saves::name_objects(self, saving);
    }

    fn save(&self, saving: &Saving) -> Result<Box<RawValue>> {
        saves::save(self, saving)
    }

    fn restore(&mut self, saved: Option<&RawValue>, restoring: &mut Restoring) -> Result<()> {
        saves::restore(self, saved, restoring)
    }

    fn relay(&self, sent: &mut SentObjects) -> Vec<(u64, Option<serde_json::Value>)> {
        relay::changes(self, sent)
    }

    fn mirror(
        &mut self,
        author: Author,
        bodies: &mut Bodies,
        copy: Option<ObjectId>,
        options: Option<&serde_json::Value>,
    ) -> Result<Option<ObjectId>> {
        let copy = copy.and_then(ObjectId::as_kind::<K>).filter(|&id| self.records.contains_key(id));
        Ok(relay::mirror(self, author, bodies, copy, options)?.map(ObjectId::of::<K>))
    }
}
