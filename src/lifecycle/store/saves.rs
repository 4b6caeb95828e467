//! A store in a save. These names are a stored format: a change needs a new version and a migration.

use super::{ObjectRecord, Store, Tombstone};
use crate::base::{Error, Map, Result, ensure};
use crate::lifecycle::overrides::{Override, Overrides};
use crate::lifecycle::{Declaration, Kind, ObjectId, Owner, Restoring, SavedHandle, SavedOwner, Saving};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Leaves room to go on counting.
const MAX_SERIAL: u64 = 1 << 53;

#[derive(Serialize, Deserialize)]
struct SavedStore<O, P> {
    objects: Vec<SavedObject<O, P>>,
    removed: Vec<SavedTombstone>,
}

#[derive(Serialize, Deserialize)]
struct SavedObject<O, P> {
    serial: u64,
    owner: SavedOwner,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    declaration: Option<Declaration>,
    options: O,
    progress: P,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overrides: Vec<Override<SavedOwner>>,
}

#[derive(Serialize, Deserialize)]
struct SavedTombstone {
    serial: u64,
    owner: SavedOwner,
    declaration: Declaration,
    lasting: bool,
}

fn is_saved<K: Kind>(store: &Store<K>, id: K::Id, record: &ObjectRecord) -> bool {
    record.owner != Owner::GAME && !record.is_stand_in && store.kind.is_saved(id, record.owner)
}

fn game_objects<K: Kind>(store: &Store<K>) -> impl Iterator<Item = (ObjectId, SavedHandle)> {
    store.records.iter().filter(|(_, record)| record.owner == Owner::GAME).map(|(id, _)| {
        let object = ObjectId::of::<K>(id);
        (object, SavedHandle::for_game_object(object, K::name(&store.kind.options(id))))
    })
}

pub fn name_objects<K: Kind>(store: &Store<K>, saving: &mut Saving) {
    for (id, record) in &store.records {
        if is_saved(store, id, record) && saving.owner(record.owner).is_some() {
            saving.handles.insert(ObjectId::of::<K>(id), SavedHandle::Saved(record.serial));
        }
    }
    saving.handles.extend(game_objects(store));
}

pub fn save<K: Kind>(store: &Store<K>, saving: &Saving) -> Result<Box<RawValue>> {
    let mut tombstones = store.tombstones.clone();
    let mut objects = Vec::new();
    for id in store.ids() {
        let record @ ObjectRecord { owner, serial, declaration, .. } = store.records[id];
        if let Some(owner) = saving.owner(owner).filter(|_| is_saved(store, id, &record)) {
            let overrides = store.overrides.get(&id).map(|overrides| overrides.save(saving)).unwrap_or_default();
            let progress = store.kind.progress(id, saving);
            objects.push(SavedObject {
                serial,
                owner,
                declaration,
                options: store.kind.options(id),
                progress,
                overrides,
            });
        } else if let Some(declaration) = declaration.filter(|declaration| declaration.opening) {
            tombstones.insert(serial, Tombstone { owner, declaration, lasting: false });
        }
    }
    let removed = tombstones.into_iter().filter_map(|(serial, Tombstone { owner, declaration, lasting })| {
        Some(SavedTombstone { serial, owner: saving.owner(owner)?, declaration, lasting })
    });
    serde_json::value::to_raw_value(&SavedStore { objects, removed: removed.collect() }).map_err(Error::new)
}

pub fn restore<K: Kind>(store: &mut Store<K>, saved: Option<&RawValue>, restoring: &mut Restoring) -> Result<()> {
    let saved: SavedStore<K::Options, K::Progress> = match saved {
        Some(saved) => serde_json::from_str(saved.get()).map_err(Error::new)?,
        None => SavedStore { objects: Vec::new(), removed: Vec::new() },
    };
    let kept_handles = clear_for(store, &saved, restoring)?;
    restoring.handles.0.extend(game_objects(store).map(|(object, handle)| (handle, Some(object))));

    let mut restored = Vec::new();
    for object in &saved.objects {
        let id = restore_object(store, object, kept_handles.get(&object.serial).copied(), restoring)?;
        let earlier = restoring.handles.0.insert(SavedHandle::Saved(object.serial), id.map(ObjectId::of::<K>));
        ensure!(earlier.is_none(), "two of its objects have the number {}", object.serial);
        restored.extend(id.map(|id| (id, &object.progress)));
    }
    restored.into_iter().try_for_each(|(id, progress)| store.kind.resume(id, progress, restoring))?;
    store.undo_overrides(&|by| !by.is_mod());

    for &SavedTombstone { serial, owner, declaration, lasting } in &saved.removed {
        if let Some(author) = restoring.author(owner)? {
            store.tombstones.insert(serial, Tombstone { owner: author.owner, declaration, lasting });
        }
    }
    let serials = store.records.values().map(|record| record.serial).chain(store.tombstones.keys().copied());
    restoring.last_serial = serials.fold(restoring.last_serial, u64::max);
    ensure!(restoring.last_serial < MAX_SERIAL, "its objects' numbers are out of range");
    Ok(())
}

/// Removes what the save replaces. Returns the objects that stay to be given saved values, by those values' numbers.
fn clear_for<K: Kind>(
    store: &mut Store<K>,
    saved: &SavedStore<K::Options, K::Progress>,
    restoring: &Restoring,
) -> Result<Map<u64, K::Id>> {
    let mut kept = Map::default();
    for object in saved.objects.iter().filter(|_| K::KEEPS_HANDLES) {
        if let Some(author) = restoring.author(object.owner)?
            && let Some(id) = store.kind.namesake(&object.options, author.owner)
        {
            kept.insert(id, object.serial);
        }
    }
    for id in store.ids() {
        let owner = store.records[id].owner;
        let outlasts_loads = owner == Owner::GAME || (owner == Owner::RUN && !store.kind.is_saved(id, owner));
        if !outlasts_loads && !kept.contains_key(&id) {
            store.erase(id);
        }
    }
    store.tombstones.clear();
    store.earlier_runs.clear();
    Ok(kept.into_iter().map(|(id, serial)| (serial, id)).collect())
}

/// None if it is left out with its mod.
fn restore_object<K: Kind>(
    store: &mut Store<K>,
    object: &SavedObject<K::Options, K::Progress>,
    kept: Option<K::Id>,
    restoring: &Restoring,
) -> Result<Option<K::Id>> {
    let Some(author) = restoring.author(object.owner)? else { return Ok(None) };
    let id = match kept {
        Some(id) => {
            if store.records[id].owner != Owner::GAME {
                store.take_over(id, author.owner, object.declaration);
                store.records[id].serial = object.serial;
            }
            store.replace(id, &object.options)?;
            id
        }
        None => store.insert(author, object.serial, &object.options, object.declaration)?,
    };
    let overrides = Overrides::restore(&object.overrides, restoring)?;
    store.edit_overrides(id, |own| *own = overrides);
    Ok(Some(id))
}
