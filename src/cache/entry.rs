//! What the cache knows of a file, and how that looks from outside.

use super::Cache;
use crate::base::{AssetPath, CacheState, Charge, Group, Word};
use crate::formats::{Bank, Catalog, Coded};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// Ready for the mixer.
    Sounds,
    /// The whole file's bytes, for a song to stream from.
    Whole,
    /// The file's first bytes, for a stream to start from.
    Head,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId {
    pub file: FileId,
    pub form: Form,
}

impl PartId {
    pub fn all_of(file: FileId) -> [Self; 3] {
        [Form::Sounds, Form::Whole, Form::Head].map(|form| Self { file, form })
    }
}

pub enum Header {
    Unread,
    Reading,
    Read(Arc<Catalog>),
    Missing,
    Failed,
}

pub struct Record {
    pub path: AssetPath,
    pub header: Header,
    /// By [`Form`].
    pub parts: [Part; 3],
    /// How often it was played.
    pub requests: u64,
    /// How many voices are playing it. They keep its sounds in memory, but not its bytes: a stream has the disk.
    pub pins: u32,
    /// The bytes that its stream last asked for in vain.
    pub stream_needs: Option<u64>,
    /// The ticket of the reload that is under way, or 0.
    pub renewal: u64,
}

pub enum Content {
    Sounds(Bank),
    Bytes(Arc<Coded>),
}

#[derive(Default)]
pub enum Phase {
    #[default]
    Absent,
    /// For its header, or for memory that is on its way out.
    Waiting,
    NoRoom {
        needed: u64,
    },
    Loading {
        ticket: u64,
        charge: Arc<Charge>,
    },
    Held {
        content: Content,
        charge: Arc<Charge>,
    },
}

#[derive(Default)]
pub struct Part {
    pub phase: Phase,
    /// Global, level and other references.
    pub refs: [u32; 3],
    /// Why it was last wanted. None if it never was.
    pub last_group: Option<Group>,
    pub last_used: u64,
    /// Its place among the evictable, and its bytes.
    pub listed: Option<(super::budget::Rank, u64)>,
    /// It is in the list of changes to trace.
    pub noted: bool,
    pub traced: Option<CacheState>,
}

impl Part {
    pub fn total_refs(&self) -> u32 {
        self.refs.iter().sum()
    }

    pub fn bytes(&self) -> u64 {
        match &self.phase {
            Phase::Loading { charge, .. } | Phase::Held { charge, .. } => charge.bytes(),
            _ => 0,
        }
    }

    pub fn group(&self, form: Form) -> Group {
        match (form, self.refs) {
            (Form::Head, _) => Group::Partial,
            (Form::Whole, _) => Group::Music,
            (_, [0, 0, 0]) => self.last_group.unwrap_or(Group::Demand),
            (_, [0, 0, _]) => Group::Hint,
            (_, [0, _, _]) => Group::Level,
            _ => Group::Global,
        }
    }
}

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

impl Cache {
    /// None for a file that was never asked for. Of a file held in several forms, the fullest is shown.
    pub fn entry(&self, path: &AssetPath) -> Option<Entry> {
        let asked = PartId::all_of(*self.file_ids.get(path)?).into_iter().filter(|&id| self.was_asked_for(id));
        let interest = |id: &PartId| match self.part(*id) {
            Part { phase: Phase::Absent, refs: [0, 0, 0], .. } => 2,
            part => u8::from(id.form != Form::Sounds && part.bytes() == 0),
        };
        asked.min_by_key(interest).map(|id| self.entry_of(id))
    }

    /// Every entry, by path.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<_> = self.asked_parts().map(|id| self.entry_of(id)).collect();
        entries.sort_by(|a, b| a.file.cmp(&b.file));
        entries
    }

    pub fn stats(&self) -> Stats {
        let mut groups: BTreeMap<_, _> = Group::ALL.iter().map(|&group| (group, 0)).collect();
        for id in self.asked_parts() {
            *groups.entry(self.part(id).group(id.form)).or_default() += self.part(id).bytes();
        }
        let (used, streams) = (self.ledger.used(), self.streams.values().map(|open| open.stream.charged()).sum());
        Stats { budget: self.settings.budget().max(used), used, groups, streams }
    }

    /// The most bytes that have been in use at once.
    pub fn peak(&self) -> u64 {
        self.peak
    }

    pub(super) fn asked_parts(&self) -> impl Iterator<Item = PartId> {
        (0..self.files.len() as u32).map(FileId).flat_map(PartId::all_of).filter(|&id| self.was_asked_for(id))
    }

    fn was_asked_for(&self, id: PartId) -> bool {
        self.part(id).last_group.is_some()
    }

    pub(super) fn entry_of(&self, id: PartId) -> Entry {
        let (file, part) = (self.file(id.file), self.part(id));
        let needed = if let Phase::NoRoom { needed } = part.phase {
            Some(needed)
        } else {
            file.stream_needs.filter(|_| id.form == Form::Head)
        };
        let (state, group, refs, bytes) = (self.state(id), part.group(id.form), part.total_refs(), part.bytes());
        Entry { file: file.path.clone(), state, group, refs, bytes, requests: file.requests, needed }
    }

    pub(super) fn state(&self, id: PartId) -> CacheState {
        let part = self.part(id);
        let referenced = part.total_refs() > 0;
        match (&self.file(id.file).header, &part.phase) {
            _ if id.form == Form::Head && self.file(id.file).stream_needs.is_some() => CacheState::NoRoom,
            (_, Phase::Held { .. }) if referenced || part.group(id.form) > Group::Hint => CacheState::Cached,
            (_, Phase::Held { .. }) => CacheState::Removable,
            (Header::Missing, _) => CacheState::NotFound,
            (Header::Failed, _) => CacheState::Failed,
            (_, Phase::Waiting | Phase::Loading { .. }) => CacheState::Loading,
            (_, Phase::NoRoom { .. }) => CacheState::NoRoom,
            (_, Phase::Absent) if referenced && !self.settings.enabled => CacheState::Virtual,
            (_, Phase::Absent) => CacheState::Uncached,
        }
    }
}
