//! Named values that lie over each other in load order. Taking one away uncovers the next.

use super::{Author, Owner, Restoring, SavedOwner, Saving, Tally};
use crate::base::{Map, Result};
use std::borrow::Borrow;
use std::hash::Hash;

/// What a layer costs besides its value: its name's entry, and the list that holds it.
const OVERHEAD: u64 = 192;

#[derive(Clone)]
struct Layer<T> {
    owner: Owner,
    value: T,
    bytes: u64,
}

/// For each name, a layer from each owner that has given it a value. A lone value has the name `()`.
#[derive(Clone)]
pub struct Definitions<K, T> {
    stacks: Map<K, Vec<Layer<T>>>,
    bytes: Tally,
}

/// By name, and then from the bottom up.
pub type SavedLayers<K, T> = Vec<(K, SavedOwner, T)>;

impl<K, T> Default for Definitions<K, T> {
    fn default() -> Self {
        Self { stacks: Map::default(), bytes: Tally::default() }
    }
}

impl<K: Hash + Ord + Clone, T> Definitions<K, T> {
    /// Replaces the author's own layer. A new run of a body takes the place of the old run, and anything else goes on top
    /// of its rank. `bytes` is the memory that the name and the value point to.
    pub fn put(&mut self, name: K, Author { owner, owners }: Author, value: T, bytes: u64) {
        let stack = self.stacks.entry(name).or_insert_with(|| Vec::with_capacity(1));
        stack.extract_if(.., |layer| layer.owner == owner).for_each(|old| self.bytes.subtract(owner, old.bytes));
        let place = match stack.iter().position(|layer| owner.body != 0 && owner.supersedes(layer.owner)) {
            Some(older) => older + 1,
            None => stack.partition_point(|layer| owners.rank(layer.owner) <= owners.rank(owner)),
        };
        let bytes = bytes + OVERHEAD + size_of::<Layer<T>>() as u64;
        self.bytes.add(owner, bytes);
        stack.insert(place, Layer { owner, value, bytes });
    }

    /// Gives an owner's layer another value of the same size, in the place that it has.
    pub fn update(&mut self, name: &K, owner: Owner, value: T) {
        if let Some(layer) =
            self.stacks.get_mut(name).and_then(|stack| stack.iter_mut().find(|layer| layer.owner == owner))
        {
            layer.value = value;
        }
    }

    /// The value that counts.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, name: &Q) -> Option<&T>
    where
        K: Borrow<Q>,
    {
        self.layers(name).next_back().map(|(_, value)| value)
    }

    /// From the bottom up.
    #[inline]
    pub fn layers<'a, Q: Hash + Eq + ?Sized>(
        &'a self,
        name: &Q,
    ) -> impl DoubleEndedIterator<Item = (Owner, &'a T)> + use<'a, K, T, Q>
    where
        K: Borrow<Q>,
    {
        self.stacks.get(name).map_or(&[][..], Vec::as_slice).iter().map(|layer| (layer.owner, &layer.value))
    }

    pub fn layer_of<Q: Hash + Eq + ?Sized>(&self, name: &Q, owner: Owner) -> Option<&T>
    where
        K: Borrow<Q>,
    {
        self.layers(name).find(|layer| layer.0 == owner).map(|(_, value)| value)
    }

    /// Whether the value that counts is a mod's.
    pub fn is_from_mod<Q: Hash + Eq + ?Sized>(&self, name: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.layers(name).next_back().is_some_and(|(owner, _)| owner.is_mod())
    }

    /// In no order.
    pub fn names(&self) -> impl Iterator<Item = &K> {
        self.stacks.keys()
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.bytes.of(account)
    }

    pub fn remove(&mut self, name: &K, doomed: impl Fn(Owner, &T) -> bool) {
        let Some(stack) = self.stacks.get_mut(name) else { return };
        for layer in stack.extract_if(.., |layer| doomed(layer.owner, &layer.value)) {
            self.bytes.subtract(layer.owner, layer.bytes);
        }
        if stack.is_empty() {
            self.stacks.remove(name);
        }
    }

    /// Removes the layers of the owners that are `doomed`. Returns their names, in order.
    pub fn release(&mut self, doomed: impl Fn(Owner) -> bool) -> Vec<K> {
        let affected = self.stacks.iter().filter(|(_, stack)| stack.iter().any(|layer| doomed(layer.owner)));
        let mut names: Vec<_> = affected.map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        names.iter().for_each(|name| self.remove(name, |owner, _| doomed(owner)));
        names
    }

    pub fn save<S>(&self, saving: &Saving, convert: impl Fn(&T) -> S) -> SavedLayers<K, S> {
        let mut names: Vec<_> = self.names().collect();
        names.sort_unstable();
        let layers = names.into_iter().flat_map(|name| self.layers(name).map(move |layer| (name, layer)));
        layers.filter_map(|(name, (owner, value))| Some((name.clone(), saving.owner(owner)?, convert(value)))).collect()
    }

    /// Replaces every layer with the saved ones. `convert` checks a saved value.
    pub fn restore<S: serde::Serialize>(
        &mut self,
        saved: &SavedLayers<K, S>,
        restoring: &Restoring,
        convert: impl Fn(&S) -> Result<T>,
    ) -> Result<()> {
        *self = Self::default();
        for (name, owner, value) in saved {
            if let Some(author) = restoring.author(*owner)? {
                self.put(name.clone(), author, convert(value)?, super::json_size(value));
            }
        }
        Ok(())
    }
}
