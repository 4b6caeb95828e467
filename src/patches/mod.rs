//! Patches: rules that turn one play into a set of files to play. Imports `base`, `cache`, `mixer` and `voices`.
//!
//! A definition is compiled once into a tree of nodes. A play walks that tree and gives its leaves.

mod compile;
mod evaluate;
mod gate;
mod options;
mod parameters;

pub use evaluate::{Leaf, Play};
pub use options::{Case, PatchChoice, PatchOptions, ScopeOptions, Spread};
pub use parameters::Parameters;

use crate::base::{Map, Owner};
use crate::cache::SoundId;
use compile::{Kind, Node};
use std::collections::BTreeSet;

pub struct Patch {
    owner: Owner,
    root: Node,
    gate: Option<gate::Gate>,
}

#[derive(Default)]
pub struct Patches {
    /// The last of a name counts.
    patches: Map<SoundId, Vec<Patch>>,
    pub parameters: Parameters,
    pub random: fastrand::Rng,
}

impl Patches {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), ..Self::default() }
    }

    pub fn define(&mut self, name: SoundId, patch: Patch) {
        let stack = self.patches.entry(name).or_default();
        stack.retain(|other| other.owner != patch.owner);
        stack.push(patch);
    }

    #[inline]
    pub fn contains(&self, name: SoundId) -> bool {
        self.patches.contains_key(&name)
    }

    pub fn names(&self) -> impl Iterator<Item = SoundId> {
        self.patches.keys().copied()
    }

    pub fn release(&mut self, owner: Owner) {
        self.patches.retain(|_, stack| {
            stack.retain(|patch| !owner.covers(patch.owner));
            !stack.is_empty()
        });
    }

    /// Every sound that is no patch and that any of `names` could play.
    pub fn leaves(&self, names: impl IntoIterator<Item = SoundId>) -> BTreeSet<SoundId> {
        let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = waiting.pop() {
            let patch = self.patches.get(&name).and_then(|stack| stack.last()).filter(|_| !seen.contains(&name));
            patch.into_iter().for_each(|patch| {
                patch.root.visit(&mut |node| {
                    if let Kind::Sound(sound) = node.kind {
                        waiting.push(sound);
                    }
                })
            });
            seen.insert(name);
        }
        seen.into_iter().filter(|&sound| !self.contains(sound)).collect()
    }
}
