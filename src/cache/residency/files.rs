//! What the cache knows of each file that has been asked for.

use super::budget::Rank;
use crate::base::{AssetPath, CacheState, Charge, Error, Group, Map, Result, ensure};
use crate::cache::MAX_NAMES;
use crate::formats::{Bank, Catalog, Coded};
use crate::vfs::{File, Vfs};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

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
    pub fn sounds(file: FileId) -> Self {
        Self { file, form: Form::Sounds }
    }

    pub fn head(file: FileId) -> Self {
        Self { file, form: Form::Head }
    }

    pub fn all_of(file: FileId) -> [Self; 3] {
        [Form::Sounds, Form::Whole, Form::Head].map(|form| Self { file, form })
    }
}

pub enum HeaderState {
    Unread,
    Reading,
    Read(Arc<Catalog>),
    Missing,
    Failed,
}

pub struct FileRecord {
    pub path: AssetPath,
    /// None while the content has no such file.
    pub source: Option<File>,
    pub header: HeaderState,
    /// By [`Form`].
    parts: [Part; 3],
    /// How often it was played.
    pub requests: u64,
    /// How many voices are playing it. They keep only [`Form::Sounds`] in memory, as a stream can read the disk.
    pub pins: u32,
    /// The size of its stream's buffers, if there was no room for them at the last try.
    pub stream_needs: Option<u64>,
    /// The ticket of the reload that is under way, or 0.
    pub renewal: u64,
}

pub enum PartContent {
    Sounds(Bank),
    Bytes(Arc<Coded>),
}

#[derive(Default)]
pub enum Phase {
    #[default]
    Absent,
    /// Waits for its header, or for memory that is on its way out.
    Waiting,
    NoRoom {
        needed: u64,
    },
    Loading {
        ticket: u64,
        charge: Arc<Charge>,
    },
    Held {
        content: PartContent,
        charge: Arc<Charge>,
    },
}

#[derive(Default)]
pub struct Part {
    pub phase: Phase,
    /// Global, level and other references.
    pub refs: [u32; 3],
    /// The group that it was last asked for in, if it ever was.
    pub last_group: Option<Group>,
    pub last_used: u64,
    /// Its place among the evictable, and its bytes.
    pub listed: Option<(Rank, u64)>,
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

impl FileRecord {
    pub fn catalog(&self) -> Option<&Arc<Catalog>> {
        if let HeaderState::Read(catalog) = &self.header { Some(catalog) } else { None }
    }

    pub fn bank(&self) -> Option<&Bank> {
        match &self.parts[Form::Sounds as usize].phase {
            Phase::Held { content: PartContent::Sounds(bank), .. } => Some(bank),
            _ => None,
        }
    }

    /// Adds the file's name to `error`.
    pub fn blame(&self, error: Error) -> Error {
        error.in_file(self.source.as_ref().map_or(self.path.as_str(), File::name))
    }
}

/// It is indexed by [`FileId`] and by [`PartId`]. A record is never removed.
#[derive(Default)]
pub struct FileTable {
    records: Vec<FileRecord>,
    ids: Map<AssetPath, FileId>,
    bytes: u64,
}

impl FileTable {
    pub fn find(&self, path: &AssetPath) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(super) fn find_or_add(&mut self, path: &AssetPath, vfs: &Vfs) -> Result<FileId> {
        if let Some(id) = self.find(path) {
            return Ok(id);
        }
        ensure!(self.records.len() < MAX_NAMES, "a run may ask for {MAX_NAMES} different files at most");
        let (id, source) = (FileId(self.records.len() as u32), vfs.get(path.as_str()).cloned());
        let header = if source.is_some() { HeaderState::Unread } else { HeaderState::Missing };
        let (path, parts) = (path.clone(), Default::default());
        self.ids.insert(path.clone(), id);
        self.bytes += (size_of::<FileRecord>() + path.as_str().len()) as u64;
        self.records.push(FileRecord {
            path,
            source,
            header,
            parts,
            requests: 0,
            pins: 0,
            stream_needs: None,
            renewal: 0,
        });
        Ok(id)
    }

    pub(super) fn relink(&mut self, vfs: &Vfs) {
        self.records.iter_mut().for_each(|record| record.source = vfs.get(record.path.as_str()).cloned());
    }

    /// The memory of the table itself.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.records.len() as u32).map(FileId)
    }

    pub fn asked_parts(&self) -> impl Iterator<Item = PartId> {
        self.ids().flat_map(PartId::all_of).filter(|&id| self[id].last_group.is_some())
    }

    pub fn group(&self, id: PartId) -> Group {
        self[id].group(id.form)
    }

    pub fn is_pinned(&self, id: PartId) -> bool {
        id.form == Form::Sounds && self[id.file].pins > 0
    }

    /// Whether a part has neither references nor pins.
    pub fn is_idle(&self, id: PartId) -> bool {
        self[id].total_refs() == 0 && !self.is_pinned(id)
    }
}

impl Index<FileId> for FileTable {
    type Output = FileRecord;

    fn index(&self, id: FileId) -> &FileRecord {
        &self.records[id.0 as usize]
    }
}

impl IndexMut<FileId> for FileTable {
    fn index_mut(&mut self, id: FileId) -> &mut FileRecord {
        &mut self.records[id.0 as usize]
    }
}

impl Index<PartId> for FileTable {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self[id.file].parts[id.form as usize]
    }
}

impl IndexMut<PartId> for FileTable {
    fn index_mut(&mut self, id: PartId) -> &mut Part {
        &mut self[id.file].parts[id.form as usize]
    }
}
