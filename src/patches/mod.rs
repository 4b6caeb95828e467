//! Patches: rules that turn one play into a set of files to play. Imports `base`, `cache`, `mixer` and `voices`.
//!
//! A definition is compiled once into a tree of nodes. A play walks that tree and gives its leaves.

mod compile;
mod evaluate;
mod gate;
mod options;
mod parameters;

pub use evaluate::{Evaluation, Leaf, Play};
pub use options::{Case, PatchChoice, PatchOptions, ScopeOptions, Spread};
pub use parameters::Parameters;

use crate::cache::SoundId;
use crate::lifecycle::{Author, Definitions, Owner};
use compile::{Node, NodeKind};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What plays in place of a sound.
pub type Replacements = Definitions<SoundId, SoundId>;

#[derive(Clone)]
pub struct Patch {
    /// As it was defined.
    options: Arc<PatchOptions>,
    root: Node,
    gate: Option<gate::Gate>,
}

#[derive(Clone, Default)]
pub struct Patches {
    patches: Definitions<SoundId, Patch>,
    replacements: Replacements,
    pub parameters: Parameters,
    random: fastrand::Rng,
    /// The names that an edit has redefined. Each stays here until its loops have restarted.
    edited: Vec<SoundId>,
}

impl Patches {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), ..Self::default() }
    }

    /// With `is_edit`, loops that play an earlier definition go on in this one.
    pub fn define(&mut self, name: SoundId, author: Author, patch: Patch, is_edit: bool) {
        let before = self.patches.get(&name).map(|old| old.options.clone());
        let bytes = patch.bytes();
        self.patches.put(name, author, patch, bytes);
        if is_edit && before.as_ref() != self.patches.get(&name).map(|new| &new.options) {
            self.edited.push(name);
        }
    }

    pub fn replace(&mut self, old: SoundId, new: SoundId, author: Author, is_edit: bool) {
        let before = self.replacements.get(&old).copied();
        self.replacements.put(old, author, new, 0);
        if is_edit && before.as_ref() != self.replacements.get(&old) {
            self.edited.push(old);
        }
    }

    pub fn replacements(&self) -> &Replacements {
        &self.replacements
    }

    pub fn take_edited(&mut self) -> Vec<SoundId> {
        std::mem::take(&mut self.edited)
    }

    #[inline]
    pub fn contains(&self, name: SoundId) -> bool {
        self.patches.get(&name).is_some()
    }

    /// Whether `name` is a patch or has been replaced, and so is not simply played as a file.
    #[inline]
    pub fn has_rules_for(&self, name: SoundId) -> bool {
        self.contains(name) || self.replacements.get(&name).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = SoundId> {
        self.patches.names().copied()
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.patches.bytes_of(account) + self.replacements.bytes_of(account) + self.parameters.bytes_of(account)
    }

    /// Removes the definitions of the `doomed` owners. Loops go on in what a mod or an edit uncovers, or end if that is
    /// nothing.
    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        fn uncovered<T>(layers: &Definitions<SoundId, T>, doomed: &dyn Fn(Owner) -> bool) -> Vec<SoundId> {
            // An edit takes a body away and leaves its script's handlers.
            let is_withdrawn = |owner: Owner| doomed(owner) && (owner.is_mod() || !doomed(owner.handlers()));
            let goes = |name: &SoundId| layers.layers(name).next_back().is_some_and(|(owner, _)| is_withdrawn(owner));
            layers.names().copied().filter(goes).collect()
        }
        self.edited.extend(uncovered(&self.patches, doomed));
        self.edited.extend(uncovered(&self.replacements, doomed));
        self.patches.release(doomed);
        self.replacements.release(doomed);
        self.parameters.release(doomed);
    }

    /// Every sound that is no patch and that any of `names` could play.
    pub fn leaves(&self, names: impl IntoIterator<Item = SoundId>) -> BTreeSet<SoundId> {
        self.reached(names).into_iter().filter(|&sound| !self.contains(sound)).collect()
    }

    /// Whether a play of `name` could lead to one of `others`.
    pub fn reaches_any(&self, name: SoundId, others: &[SoundId]) -> bool {
        let reached = self.reached([name]);
        others.iter().any(|other| reached.contains(other))
    }

    /// `names`, and every patch and sound that they could play.
    fn reached(&self, names: impl IntoIterator<Item = SoundId>) -> BTreeSet<SoundId> {
        let (mut seen, mut waiting) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = waiting.pop() {
            let patch = self.patches.get(&name).filter(|_| !seen.contains(&name));
            if let Some(patch) = patch {
                patch.root.visit(&mut |node| {
                    if let NodeKind::Sound(sound) = node.kind {
                        waiting.push(sound);
                    }
                });
            }
            seen.insert(name);
        }
        seen
    }
}
