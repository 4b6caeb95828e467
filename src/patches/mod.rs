//! Patches: rules that turn one play into a set of files to play. Imports `base`, `cache`, `mixer` and `voices`.
//!
//! A definition is compiled once into a tree of nodes. A play walks that tree and gives its leaves.

mod compile;
mod evaluate;
mod gate;
mod options;
mod parameters;

pub use evaluate::{Leaf, Outcome, Play};
pub use options::{Case, PatchChoice, PatchOptions, ScopeOptions, Spread};
pub use parameters::Parameters;

use crate::base::{Definitions, Owner};
use crate::cache::{Replacements, SoundId};
use compile::{Kind, Node};
use std::collections::BTreeSet;

pub struct Patch {
    /// As it was defined.
    pub options: PatchOptions,
    root: Node,
    gate: Option<gate::Gate>,
}

#[derive(Default)]
pub struct Patches {
    pub patches: Definitions<SoundId, Patch>,
    pub replacements: Replacements,
    pub parameters: Parameters,
    pub random: fastrand::Rng,
    /// Those that a reload has changed, until their loops have started again.
    pub edited: Vec<SoundId>,
}

impl Patches {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), ..Self::default() }
    }

    #[inline]
    pub fn contains(&self, name: SoundId) -> bool {
        self.patches.get(&name).is_some()
    }

    /// Whether a play of `name` is anything but a play of that file.
    #[inline]
    pub fn has_rules_for(&self, name: SoundId) -> bool {
        self.contains(name) || self.replacements.get(&name).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = SoundId> {
        self.patches.names().copied()
    }

    pub fn release(&mut self, owner: Owner) {
        self.patches.release(owner);
        self.replacements.release(owner);
    }

    /// Every sound that is no patch and that any of `names` could play.
    pub fn leaves(&self, names: impl IntoIterator<Item = SoundId>) -> BTreeSet<SoundId> {
        self.reached(names).into_iter().filter(|&sound| !self.contains(sound)).collect()
    }

    /// `names`, and every patch and sound that they could play.
    pub fn reached(&self, names: impl IntoIterator<Item = SoundId>) -> BTreeSet<SoundId> {
        let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = waiting.pop() {
            let patch = self.patches.get(&name).filter(|_| !seen.contains(&name));
            if let Some(patch) = patch {
                patch.root.visit(&mut |node| {
                    if let Kind::Sound(sound) = node.kind {
                        waiting.push(sound);
                    }
                });
            }
            seen.insert(name);
        }
        seen
    }
}
