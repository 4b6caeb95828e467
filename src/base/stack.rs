//! Definitions that lie over each other in load order. Taking one away uncovers the next.

use super::{Map, Owner};
use std::hash::Hash;

/// Who is defining something.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub owner: Owner,
    /// Each script's place in the load order. The game's own scripts share the first.
    pub ranks: &'a [u32],
}

#[derive(Clone)]
pub struct Stack<T>(Vec<(Owner, T)>);

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Stack<T> {
    /// A new version of a body takes the old one's place. Anything else goes on top of its rank.
    pub fn put(&mut self, Author { owner, ranks }: Author, value: T) {
        let rank = |owner: Owner| ranks[owner.script as usize];
        self.0.retain(|(other, _)| *other != owner);
        let older = self.0.iter().position(|(other, _)| other.script == owner.script && other.body.min(owner.body) > 0);
        let top = || self.0.partition_point(|(other, _)| rank(*other) <= rank(owner));
        self.0.insert(older.map_or_else(top, |older| older + 1), (owner, value));
    }

    #[inline]
    pub fn top(&self) -> Option<&T> {
        self.0.last().map(|(_, value)| value)
    }

    /// From the bottom up.
    pub fn layers(&self) -> &[(Owner, T)] {
        &self.0
    }

    /// Whether `owner` had anything in it.
    pub fn release(&mut self, owner: Owner) -> bool {
        self.0.extract_if(.., |(other, _)| owner.covers(*other)).count() > 0
    }
}

/// A [`Stack`] for each name.
#[derive(Clone)]
pub struct Definitions<K, T>(Map<K, Stack<T>>);

impl<K, T> Default for Definitions<K, T> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<K: Hash + Ord + Clone, T> Definitions<K, T> {
    pub fn put(&mut self, name: K, author: Author, value: T) {
        self.0.entry(name).or_default().put(author, value);
    }

    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, name: &Q) -> Option<&T>
    where
        K: std::borrow::Borrow<Q>,
    {
        self.0.get(name)?.top()
    }

    /// In no order.
    pub fn names(&self) -> impl Iterator<Item = &K> {
        self.0.keys()
    }

    /// Gives the names that `owner` had defined, in order.
    pub fn release(&mut self, owner: Owner) -> Vec<K> {
        let mut changed = Vec::new();
        self.0.retain(|name, stack| {
            changed.extend(stack.release(owner).then(|| name.clone()));
            stack.top().is_some()
        });
        changed.sort_unstable();
        changed
    }
}
