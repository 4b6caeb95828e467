//! What mods have changed in objects that are not theirs, so that taking a mod away can change it back.
//!
//! The last change of an option counts, whoever made it. Once the object's owner has set an option again, no mod's
//! earlier change of it is left to undo.

use super::{Owner, Restoring, SavedOwner, Saving, json_size};
use crate::base::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A mod's change of one option.
#[derive(Clone, Serialize, Deserialize)]
pub struct Override<O = Owner> {
    pub by: O,
    key: String,
    /// The value before the change. Null if the option was not given.
    under: Value,
    /// The memory of both values, which the mod pays for.
    pub bytes: u64,
}

/// One object's overrides, the oldest first.
#[derive(Clone, Default)]
pub struct Overrides(pub Vec<Override>);

/// The options that are given, by key.
pub type OptionMap = serde_json::Map<String, Value>;

pub fn option_map(options: &impl Serialize) -> OptionMap {
    match serde_json::to_value(options) {
        Ok(Value::Object(map)) => map,
        _ => OptionMap::new(),
    }
}

impl Overrides {
    /// Notes that the mod `by` has made `change` to an object whose options were `before`.
    pub fn note(&mut self, by: Owner, change: &OptionMap, mut before: OptionMap) {
        self.undo(|own| own.by == by && change.contains_key(&own.key), &mut before);
        for (key, value) in change {
            let under = before.remove(key).unwrap_or_default();
            let bytes = 256 + 4 * (json_size(value) + json_size(&under));
            self.0.push(Override { by, key: key.clone(), under, bytes });
        }
    }

    /// Notes that the owner has set these keys.
    pub fn forget(&mut self, was_set: impl Fn(&str) -> bool) {
        self.0.retain(|own| !was_set(&own.key));
    }

    /// Takes out the overrides that are `doomed`, and brings `options` to what it would be without them.
    pub fn undo(&mut self, doomed: impl Fn(&Override) -> bool, options: &mut OptionMap) {
        while let Some(index) = self.0.iter().position(&doomed) {
            let Override { key, under, .. } = self.0.remove(index);
            match self.0[index..].iter_mut().find(|later| later.key == key) {
                Some(later) => later.under = under,
                None => _ = options.insert(key, under),
            }
        }
    }

    pub fn save(&self, saving: &Saving) -> Vec<Override<SavedOwner>> {
        let save = |Override { by, key, under, bytes }| Some(Override { by: saving.owner(by)?, key, under, bytes });
        self.0.iter().cloned().filter_map(save).collect()
    }

    /// The overrides of mods that are not on are given to the run, for the caller to undo.
    pub fn restore(saved: &[Override<SavedOwner>], restoring: &Restoring) -> Result<Self> {
        let restore = |Override { by, key, under, bytes }| {
            let by = restoring.author(by)?.map_or(Owner::RUN, |author| author.owner);
            Ok(Override { by, key, under, bytes: u64::min(bytes, u32::MAX.into()) })
        };
        saved.iter().cloned().map(restore).collect::<Result<_>>().map(Self)
    }
}
