//! Who holds which reference in the cache. Those to hints are declared and saved.

use crate::base::{Map, Result};
use crate::cache::Claim;
use crate::lifecycle::{Identity, Kind, Origin, Owner};
use serde::{Deserialize, Serialize};
use slotmap::{SlotMap, new_key_type};
use std::collections::BTreeMap;

new_key_type! { pub struct ReferenceId; }

#[derive(Clone, Serialize, Deserialize)]
pub struct ReferenceOptions {
    /// Folded. None for a stage, a level, a file or an asset.
    pub hint: Option<String>,
    /// None until a load has taken it again.
    #[serde(skip)]
    pub claim: Option<Claim>,
}

#[derive(Clone)]
struct Reference {
    options: ReferenceOptions,
    origin: Origin,
}

/// What is held, by which script, whether by its body, and the reference's serial number.
type Holding = (Claim, u32, bool, u64);

impl Reference {
    fn holding(&self) -> Option<Holding> {
        let Origin { owner, serial } = self.origin;
        Some((self.options.claim?, owner.script, owner.body != 0, serial))
    }
}

#[derive(Clone, Default)]
pub struct References {
    references: SlotMap<ReferenceId, Reference>,
    holdings: BTreeMap<Holding, ReferenceId>,
    counts: Map<Claim, u32>,
    /// The claims of the references that have gone, until the cache is told.
    given_up: Vec<(Claim, Owner)>,
}

impl References {
    /// The latest reference to `claim` of `owner`, or else of the rest of its script.
    pub fn find(&self, owner: Owner, claim: Claim) -> Option<ReferenceId> {
        let latest = |by_body| {
            let range = (claim, owner.script, by_body, 0)..=(claim, owner.script, by_body, u64::MAX);
            self.holdings.range(range).next_back().map(|(_, &id)| id)
        };
        latest(owner.body != 0).or_else(|| latest(owner.body == 0))
    }

    /// Any owner's reference to `claim`.
    pub fn holder_of(&self, claim: Claim) -> Option<ReferenceId> {
        self.holdings.range((claim, 0, false, 0)..).next().filter(|(holding, _)| holding.0 == claim).map(|(_, &id)| id)
    }

    pub fn count(&self, claim: Claim) -> u32 {
        self.counts.get(&claim).copied().unwrap_or(0)
    }

    fn index(&mut self, id: ReferenceId) {
        if let Some(holding) = self.references[id].holding() {
            self.holdings.insert(holding, id);
            *self.counts.entry(holding.0).or_default() += 1;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (ReferenceId, &ReferenceOptions)> {
        self.references.iter().map(|(id, reference)| (id, &reference.options))
    }

    /// Gives each restored reference the claim that `claim_hint` takes for it.
    pub fn claim_restored(&mut self, mut claim_hint: impl FnMut(&str) -> Claim) {
        let restored = self.references.iter().filter(|(_, reference)| reference.options.claim.is_none());
        let mut restored: Vec<_> = restored.map(|(id, reference)| (reference.origin.serial, id)).collect();
        restored.sort_unstable();
        for (_, id) in restored {
            let options = &mut self.references[id].options;
            options.claim = options.hint.as_deref().map(&mut claim_hint);
            self.index(id);
        }
    }

    pub fn take_given_up(&mut self) -> Vec<(Claim, Owner)> {
        std::mem::take(&mut self.given_up)
    }
}

impl Kind for References {
    type Id = ReferenceId;
    type Options = ReferenceOptions;
    type Progress = ();
    const NAME: &str = "Reference";

    fn add(&mut self, options: &ReferenceOptions, origin: Origin) -> Result<ReferenceId> {
        let id = self.references.insert(Reference { options: options.clone(), origin });
        self.index(id);
        Ok(id)
    }

    fn options(&self, id: ReferenceId) -> ReferenceOptions {
        self.references[id].options.clone()
    }

    fn remove(&mut self, id: ReferenceId) {
        let Some(reference) = self.references.remove(id) else { return };
        if let Some(holding) = reference.holding() {
            self.holdings.remove(&holding);
            match self.count(holding.0) {
                1 => self.counts.remove(&holding.0),
                count => self.counts.insert(holding.0, count - 1),
            };
            self.given_up.push((holding.0, reference.origin.owner));
        }
    }

    fn weigh(&self, id: ReferenceId) -> u64 {
        192 + self.references[id].options.hint.as_ref().map_or(0, String::len) as u64
    }

    fn identity(options: &ReferenceOptions) -> Option<Identity> {
        options.hint.as_deref().map(|hint| Identity::new(hint, Some(hint)))
    }

    fn is_saved(&self, id: ReferenceId, _: Owner) -> bool {
        self.references[id].options.hint.is_some()
    }
}
