//! Keeping a network client's copies of a store's objects in step.

use super::Store;
use crate::base::{Error, Result};
use crate::lifecycle::{Author, Bodies, Kind};
use serde::Deserialize;
use serde_json::Value;
use slotmap::{Key, KeyData};
use std::collections::BTreeMap;

/// What one client knows of one store.
#[derive(Default)]
pub struct SentObjects {
    store_revision: u64,
    /// By each object's number.
    revisions: BTreeMap<u64, u64>,
}

pub fn changes<K: Kind>(store: &Store<K>, sent: &mut SentObjects) -> Vec<(u64, Option<Value>)> {
    if !K::RELAYED || std::mem::replace(&mut sent.store_revision, store.revision) == store.revision {
        return Vec::new();
    }
    let is_gone = |number| store.records.get(KeyData::from_ffi(number).into()).is_none_or(|record| record.is_covered);
    let gone = sent.revisions.extract_if(.., |&number, _| is_gone(number));
    let mut changes: Vec<_> = gone.map(|(number, _)| (number, None)).collect();
    for id in store.ids_where(|record| !record.is_covered) {
        let (number, revision) = (id.data().as_ffi(), store.records[id].revision);
        if sent.revisions.insert(number, revision) != Some(revision) {
            changes.push((number, serde_json::to_value(store.kind.options(id)).ok()));
        }
    }
    changes
}

pub fn mirror<K: Kind>(
    store: &mut Store<K>,
    author: Author,
    bodies: &mut Bodies,
    copy: Option<K::Id>,
    options: Option<&Value>,
) -> Result<Option<K::Id>> {
    match (copy, options.map(K::Options::deserialize).transpose().map_err(Error::new)?) {
        (Some(id), Some(options)) => store.replace(id, &options).map(|()| Some(id)),
        (None, Some(options)) => store.add(author, bodies, &options).map(Some),
        (copy, None) => {
            copy.into_iter().for_each(|id| _ = store.erase(id));
            Ok(None)
        }
    }
}
