//! A part's way into memory: its header is read, its room is reserved, and then its content is loaded.

use super::budget::Room;
use super::entry::{Content, FileId, Form, Header, PartId, Phase};
use super::{Cache, Done};
use crate::base::{Error, ErrorKind, Group, Result, byte_size};
use crate::formats::{Bank, Catalog, Coded};
use crate::loader::{Disk, Handle, Lane};
use crate::vfs::File;
use std::sync::Arc;

const HEAD_BYTES: u64 = 256 << 10;
/// A file that is played without being cached is streamed if it would take more than this in memory.
pub const DEMAND_LIMIT: u64 = 4 << 20;

pub fn read_catalog(source: File, disk: &Disk) -> Result<Catalog> {
    let (stamp, length) = (source.stamp(), source.open()?.1);
    let handle = Handle::new(source, length, stamp);
    let mut catalog = handle.with(None, Some(disk), || Catalog::read(handle.reader(), length))?;
    catalog.stamp = stamp;
    Ok(catalog)
}

impl Cache {
    /// Brings a part in line with its references, its pins and the settings.
    pub(super) fn settle(&mut self, id: PartId) {
        let (part, pinned) = (self.part(id), self.is_pinned(id));
        let (referenced, group) = (part.total_refs() > 0, part.group(id.form));
        let unwanted = !referenced && !pinned;
        match part.phase {
            _ if !self.allows(id.form) => self.discard(id),
            Phase::Absent if referenced => self.want(id),
            // Level banks go with their level. A hint's bank stays if it is in memory or on its way there.
            _ if unwanted && group == Group::Level && self.level_changes > 0 => {}
            _ if unwanted && group <= Group::Level => self.discard(id),
            Phase::Waiting | Phase::NoRoom { .. } if unwanted && group == Group::Hint => self.discard(id),
            Phase::NoRoom { .. } if referenced => drop(self.queued.insert((group, id))),
            _ => {}
        }
        self.relist(id);
    }

    pub(super) fn is_pinned(&self, id: PartId) -> bool {
        id.form == Form::Sounds && self.file(id.file).pins > 0
    }

    /// Takes a part out of memory, or gives up loading it.
    pub(super) fn discard(&mut self, id: PartId) {
        self.set_phase(id, Phase::Absent);
    }

    pub(super) fn set_phase(&mut self, id: PartId, phase: Phase) {
        if let Phase::Loading { charge, .. } | Phase::Held { charge, .. } = &self.part(id).phase {
            charge.retire();
        }
        self.part_mut(id).phase = phase;
        self.relist(id);
    }

    /// Starts to load a part that is absent.
    pub(super) fn want(&mut self, id: PartId) {
        self.set_phase(id, Phase::Waiting);
        match self.file(id.file).header {
            Header::Unread => {
                self.read_header(id.file, if id.form == Form::Sounds { Lane::Bulk } else { Lane::Stream })
            }
            Header::Reading => {}
            Header::Read(_) if self.level_changes > 0 => _ = self.queued.insert((self.part(id).group(id.form), id)),
            Header::Read(_) => self.admit(id, false),
            Header::Missing | Header::Failed => self.discard(id),
        }
    }

    pub(super) fn read_header(&mut self, id: FileId, lane: Lane) {
        let source = self.vfs.get(self.file(id).path.as_str()).cloned();
        let (Header::Unread, Some(source)) = (&self.file(id).header, source) else { return };
        self.file_mut(id).header = Header::Reading;
        self.loader.submit(lane, move |disk| Done::Header(id, read_catalog(source, disk)));
    }

    pub(super) fn take_header(&mut self, file: FileId, catalog: Result<Catalog>) {
        match catalog {
            // The file has changed since, and has been read again.
            _ if !matches!(self.file(file).header, Header::Reading) => {}
            Ok(catalog) => {
                self.warnings.extend(catalog.warning.as_ref().map(|text| self.in_file(file, Error::new(text))));
                self.file_mut(file).header = Header::Read(Arc::new(catalog));
                for id in PartId::all_of(file) {
                    if matches!(self.part(id).phase, Phase::Waiting) {
                        self.admit(id, true);
                    }
                }
            }
            Err(error) => self.fail(file, error),
        }
    }

    pub(super) fn fail(&mut self, file: FileId, error: Error) {
        self.errors.push(self.in_file(file, error));
        self.file_mut(file).header = Header::Failed;
        for id in PartId::all_of(file) {
            self.discard(id);
        }
    }

    pub(super) fn in_file(&self, file: FileId, error: Error) -> Error {
        let path = self.file(file).path.as_str();
        error.in_file(self.vfs.get(path).map_or(path, |source| source.name()))
    }

    /// Reserves a part's room and starts its load. `sequel` says that the disk has just read its header.
    pub(super) fn admit(&mut self, id: PartId, sequel: bool) {
        let (file, part) = (self.file(id.file), self.part(id));
        let (Header::Read(catalog), Some(source)) = (&file.header, self.vfs.get(file.path.as_str())) else { return };
        let (catalog, group) = (catalog.clone(), part.group(id.form));
        let handle = Handle::new(source.clone(), catalog.bytes, catalog.stamp);
        let bytes = match id.form {
            Form::Sounds => catalog.held_bytes,
            Form::Whole => catalog.bytes,
            Form::Head => catalog.bytes.min(HEAD_BYTES),
        };
        if group == Group::Demand && catalog.is_streamed(DEMAND_LIMIT) {
            self.part_mut(id).last_group = None;
            return self.discard(id);
        }
        let charge = match self.reserve(bytes, group) {
            Room::Reserved(charge) => charge,
            Room::Soon => {
                self.queued.insert((group, id));
                return self.set_phase(id, Phase::Waiting);
            }
            Room::None => return self.refuse(id, bytes),
        };
        let ticket = self.tick_clock();
        self.part_mut(id).last_used = ticket;
        self.set_phase(id, Phase::Loading { ticket, charge: charge.clone() });
        let job = move |disk: &Disk| {
            let content = handle.load(disk, || match id.form {
                Form::Sounds => Bank::load(|| handle.reader(), &catalog, &charge).map(Content::Sounds),
                _ => Coded::read(&mut handle.reader(), 0, bytes, charge).map(|bytes| Content::Bytes(Arc::new(bytes))),
            });
            Done::Content(id, ticket, content)
        };
        if sequel { self.loader.submit_sequel(job) } else { self.loader.submit(Lane::Bulk, job) }
    }

    /// A part that has references is tried again when there is room.
    pub(super) fn refuse(&mut self, id: PartId, needed: u64) {
        let part = self.part(id);
        let (group, referenced) = (part.group(id.form), part.total_refs() > 0);
        if id.form == Form::Sounds && !matches!(part.phase, Phase::NoRoom { .. }) {
            self.warn_no_room(id.file, "it", needed);
        }
        self.set_phase(
            id,
            if referenced || id.form == Form::Sounds { Phase::NoRoom { needed } } else { Phase::Absent },
        );
        if referenced {
            self.queued.insert((group, id));
        } else if id.form == Form::Whole {
            self.keep(PartId { form: Form::Head, ..id });
        }
    }

    pub(super) fn warn_no_room(&mut self, file: FileId, what: &str, needed: u64) {
        let [needed, free, budget] = [needed, self.room_for(Group::Global), self.settings.budget()].map(byte_size);
        let warning = format!(
            "no room for {what}: that takes {needed}, and only {free} of s_FileCacheManagerSize's {budget} can be freed"
        );
        self.warnings.push(self.in_file(file, Error::of(ErrorKind::NoRoom, warning)));
    }

    pub(super) fn take_content(&mut self, id: PartId, ticket: u64, content: Result<Content>) {
        let Phase::Loading { ticket: expected, charge } = &self.part(id).phase else { return };
        let charge = charge.clone();
        match content {
            _ if *expected != ticket => {}
            Ok(content) => {
                if let Content::Sounds(bank) = &content {
                    let warnings: Vec<_> =
                        bank.warnings.iter().map(|warning| self.in_file(id.file, warning.clone())).collect();
                    self.warnings.extend(warnings);
                }
                self.part_mut(id).phase = Phase::Held { content, charge };
                self.settle(id);
            }
            Err(error) if error.kind == ErrorKind::FileChanged => {
                self.warnings.push(self.in_file(id.file, Error::new("it changed during its load, and is read again")));
                self.renew(id.file);
            }
            Err(error) => self.fail(id.file, error),
        }
    }

    /// Asks for a file's bytes to be kept while there is room for them, with no reference.
    pub(super) fn keep(&mut self, id: PartId) {
        let now = self.tick_clock();
        let part = self.part_mut(id);
        (part.last_group, part.last_used) = (Some(part.group(id.form)), now);
        if matches!(part.phase, Phase::Absent) && self.allows(id.form) {
            self.want(id);
        }
        self.relist(id);
    }
}
