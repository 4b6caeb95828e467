//! A stage, a level, a hint and a single file are all *sets* of parts, which can be claimed.
//! Each claim counts once on each part, so a bank that two hints share is held once and referenced twice.

use super::residency::{FileId, PartId, Residency};
use crate::base::{AssetPath, Group, Map};
use foldhash::HashSet;

/// Only this many spellings of hints' names are remembered, and only short ones.
const MAX_SPELLINGS: usize = 1 << 16;
const MAX_SPELLING_BYTES: usize = 128;

/// A request to load a hint, a stage, a level's files or one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request(pub(crate) u32);

impl Request {
    /// The request for a hint that does not exist.
    pub const UNKNOWN: Self = Self(u32::MAX);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SetKey {
    Stage(u32),
    Level(AssetPath),
    Hint(String),
    File(FileId, Group),
}

pub struct Set {
    pub key: SetKey,
    pub parts: Vec<PartId>,
    pub refs: u32,
}

impl Set {
    pub fn group(&self) -> Group {
        match self.key {
            SetKey::Stage(_) => Group::Global,
            SetKey::Level(_) => Group::Level,
            SetKey::Hint(_) => Group::Hint,
            SetKey::File(_, group) => group,
        }
    }
}

#[derive(Default)]
pub struct Sets {
    sets: Vec<Set>,
    ids: Map<SetKey, Request>,
    /// Hints by the name as it was written, to save folding it.
    spellings: Map<Box<str>, Request>,
    bytes: u64,
}

impl Sets {
    pub fn get(&self, set: Request) -> Option<&Set> {
        self.sets.get(set.0 as usize)
    }

    pub fn parts(&self, set: Request) -> &[PartId] {
        &self.sets[set.0 as usize].parts
    }

    pub fn find(&self, key: &SetKey) -> Option<Request> {
        self.ids.get(key).copied()
    }

    pub fn keys(&self) -> impl Iterator<Item = (Request, &SetKey)> {
        (0..).map(Request).zip(self.sets.iter().map(|set| &set.key))
    }

    /// The memory of the table itself.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn add(&mut self, key: SetKey, parts: Vec<PartId>) -> Request {
        let set = Request(self.sets.len() as u32);
        self.bytes += 256 + if let SetKey::Hint(name) = &key { 2 * name.len() as u64 } else { 0 };
        self.sets.push(Set { key: key.clone(), parts, refs: 0 });
        self.ids.insert(key, set);
        set
    }

    /// Adds `change` claims to a set. With `now`, a part that is left with no references goes at once.
    pub fn count(&mut self, residency: &mut Residency, set: Request, change: i32, now: bool) {
        let set = &mut self.sets[set.0 as usize];
        set.refs = set.refs.saturating_add_signed(change);
        set.parts.iter().for_each(|&id| residency.reference(id, set.group(), change, now));
    }

    /// Moves a set's references to the parts that it now stands for. Parts that it keeps never leave memory.
    pub fn replace_parts(&mut self, residency: &mut Residency, set: Request, parts: Vec<PartId>) {
        let set = &mut self.sets[set.0 as usize];
        let old = std::mem::replace(&mut set.parts, parts);
        let (group, refs) = (set.group(), set.refs as i32);
        if refs > 0 && old != set.parts {
            let [before, after] = [&old, &set.parts].map(HashSet::from_iter);
            for &id in old.iter().filter(|id| !after.contains(id)) {
                residency.reference(id, group, -refs, false);
                residency.remove_if_idle(id);
            }
            set.parts
                .iter()
                .filter(|id| !before.contains(id))
                .for_each(|&id| residency.reference(id, group, refs, false));
        }
    }

    pub fn find_spelling(&self, name: &str) -> Option<Request> {
        self.spellings.get(name).copied()
    }

    pub fn add_spelling(&mut self, name: &str, set: Request) {
        if self.spellings.len() < MAX_SPELLINGS && name.len() <= MAX_SPELLING_BYTES {
            self.spellings.insert(name.into(), set);
        }
    }

    pub fn forget_spellings(&mut self) {
        self.spellings.clear();
    }
}
