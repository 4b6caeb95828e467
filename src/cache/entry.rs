//! How files and requests stand, as scripts and the game see it.

use super::residency::{Form, HeaderState, Part, PartId, Phase, Residency};
use crate::base::{AssetPath, CacheState, Group, Reason, Word};
use serde::Serialize;
use std::collections::BTreeMap;

/// Where one file stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// Its path in the content.
    pub file: AssetPath,
    /// Whether it is in memory, and if not, why.
    pub state: CacheState,
    /// Why it is wanted.
    pub group: Group,
    /// How many references scripts and the game hold to it.
    pub refs: u32,
    /// What it is charged.
    pub bytes: u64,
    /// How often it was played.
    pub requests: u64,
    /// For `no_room`, the bytes that did not fit.
    pub needed: Option<u64>,
}

/// The budget and its use, in bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stats {
    /// The most that may be in use.
    pub budget: u64,
    /// All the groups, the stream buffers, and memory that a fading voice still holds.
    pub used: u64,
    /// What each group holds.
    pub groups: BTreeMap<Group, u64>,
    /// What the stream buffers hold.
    pub streams: u64,
}

/// A file of a request that did not come in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// Its path in the content.
    pub file: AssetPath,
    /// Why it did not come in.
    pub reason: Reason,
    /// For `no_room`, the bytes that did not fit.
    pub needed: Option<u64>,
}

/// How far a [`Request`](super::Request) has got.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestStatus {
    /// Some of its files are on their way.
    Loading,
    /// All of its files are in.
    Loaded,
    /// The first reason, and each file that failed.
    Failed(Reason, Vec<Failure>),
}

impl Entry {
    pub(super) fn of_part(residency: &Residency, id: PartId) -> Self {
        let (file, part) = (&residency.files()[id.file], &residency.files()[id]);
        let needed = match part.phase {
            Phase::NoRoom { needed } => Some(needed),
            _ if id.form == Form::Head => file.stream_needs,
            _ => None,
        };
        let (state, group, refs, bytes) = (residency.state(id), part.group(id.form), part.total_refs(), part.bytes());
        Self { file: file.path.clone(), state, group, refs, bytes, requests: file.requests, needed }
    }

    pub(super) fn of_file(residency: &Residency, path: &AssetPath) -> Option<Self> {
        let files = residency.files();
        let asked = PartId::all_of(files.find(path)?).into_iter().filter(|&id| files[id].last_group.is_some());
        let emptiness = |id: &PartId| match &files[*id] {
            Part { phase: Phase::Absent, refs: [0, 0, 0], .. } => 2,
            part => u8::from(id.form != Form::Sounds && part.bytes() == 0),
        };
        asked.min_by_key(emptiness).map(|id| Self::of_part(residency, id))
    }
}

impl Stats {
    pub(super) fn new(residency: &Residency, streams: u64) -> Self {
        let (files, budget) = (residency.files(), residency.budget());
        let mut groups: BTreeMap<_, _> = Group::ALL.iter().map(|&group| (group, 0)).collect();
        for id in files.asked_parts() {
            *groups.entry(files.group(id)).or_default() += files[id].bytes();
        }
        let used = budget.used();
        Self { budget: budget.limit.max(used), used, groups, streams }
    }
}

impl RequestStatus {
    pub(super) fn of_parts(residency: &Residency, parts: &[PartId]) -> Self {
        let mut failures = Vec::new();
        for &id in parts {
            let reason = match residency.state(id) {
                CacheState::Loading => return Self::Loading,
                _ if matches!(residency.files()[id.file].header, HeaderState::Reading) => return Self::Loading,
                CacheState::NotFound => Reason::NotFound,
                CacheState::NoRoom => Reason::NoRoom,
                CacheState::Failed => Reason::Failed,
                _ => continue,
            };
            let entry = Entry::of_part(residency, id);
            failures.push(Failure { file: entry.file, reason, needed: entry.needed });
        }
        match failures.first() {
            Some(first) => Self::Failed(first.reason, failures),
            None => Self::Loaded,
        }
    }
}
