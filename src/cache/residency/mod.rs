//! Which parts of which files are in memory.
//!
//! A part's header is read, its room is reserved, and then its content is loaded. After any change to its references
//! or pins, [`Residency::settle`] brings it in line with them. Nothing here knows who holds a reference.

mod budget;
mod files;

pub use budget::Reservation;
pub use files::{FileId, FileTable, Form, HeaderState, Part, PartContent, PartId, Phase};

use super::{Done, LoadType};
use crate::base::{AssetPath, CacheState, Charge, Error, ErrorKind, Event, Group, Result, Settings, Trace, byte_size};
use crate::formats::{Bank, Catalog, Coded};
use crate::loader::{Disk, FileHandle, Lane, Loader};
use crate::vfs::{File, Vfs};
use budget::Budget;
use std::collections::BTreeSet;
use std::sync::Arc;

const HEAD_BYTES: u64 = 256 << 10;
/// A file that is played without being cached is streamed if it would take more than this in memory.
pub const DEMAND_LIMIT: u64 = 4 << 20;

pub fn read_catalog(source: File, disk: &Disk) -> Result<Catalog> {
    let (stamp, length) = (source.stamp(), source.open()?.1);
    let handle = FileHandle::new(source, length, stamp);
    let mut catalog = handle.with(None, Some(disk), || Catalog::read(handle.reader(), length))?;
    catalog.stamp = stamp;
    Ok(catalog)
}

/// What the trace has yet to be told.
#[derive(Default)]
pub struct Problems {
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

pub struct Residency {
    pub loader: Loader<Done>,
    pub problems: Problems,
    settings: Settings,
    files: FileTable,
    budget: Budget,
    /// While this is above 0, no level bank leaves and none starts to load.
    level_changes: u32,
    /// Counts uses and loads, to put them in order.
    clock: u64,
    /// Parts that wait for room, or for memory that is on its way out.
    queued: BTreeSet<(Group, PartId)>,
    /// The room that could be had, and the memory in use, when the queue was last tried.
    tried_with: Option<[u64; 4]>,
    /// Files whose voices must stop, and whether that means their streams or their samples.
    unloaded: Vec<(FileId, LoadType)>,
    /// Parts whose state the trace may not have.
    changed: Vec<PartId>,
    stalled: bool,
}

impl Residency {
    pub fn new(settings: &Settings, loader: Loader<Done>) -> Self {
        Self {
            loader,
            problems: Problems::default(),
            settings: settings.clone(),
            files: FileTable::default(),
            budget: Budget::new(settings.budget()),
            level_changes: 0,
            clock: 0,
            queued: BTreeSet::new(),
            tried_with: None,
            unloaded: Vec::new(),
            changed: Vec::new(),
            stalled: false,
        }
    }

    pub fn files(&self) -> &FileTable {
        &self.files
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the old settings.
    pub fn replace_settings(&mut self, settings: &Settings) -> Settings {
        self.budget.limit = settings.budget();
        self.loader.set_model(settings.disk);
        std::mem::replace(&mut self.settings, settings.clone())
    }

    pub fn file_id(&mut self, path: &AssetPath, vfs: &Vfs) -> Result<FileId> {
        self.files.find_or_add(path, vfs)
    }

    /// Looks every file up again, after `vfs` has changed.
    pub fn relink(&mut self, vfs: &Vfs) {
        self.files.relink(vfs);
    }

    /// Lets a tick's worth of disk time pass.
    pub fn advance(&mut self) {
        self.loader.advance();
        self.budget.end_tick();
        if !std::mem::replace(&mut self.stalled, self.loader.is_stalled()) && self.stalled {
            self.problems.warnings.push(Error::new("the disk has stalled; what is in memory plays on"));
        }
    }

    pub fn report(&mut self, trace: &mut Trace) {
        self.problems.errors.drain(..).for_each(|error| trace.error(&error));
        self.problems.warnings.drain(..).for_each(|warning| trace.warn(&warning));
        while let Some(id) = self.changed.pop() {
            self.files[id].noted = false;
            let (state, group, bytes) = (self.state(id), self.files.group(id), self.files[id].bytes());
            if self.files[id].traced.replace(state) != Some(state) {
                trace.record(|| Event::Cache { file: self.files[id.file].path.as_str(), state, group, bytes });
            }
        }
    }

    pub fn state(&self, id: PartId) -> CacheState {
        let part = &self.files[id];
        let referenced = part.total_refs() > 0;
        match (&self.files[id.file].header, &part.phase) {
            _ if id.form == Form::Head && self.files[id.file].stream_needs.is_some() => CacheState::NoRoom,
            (_, Phase::Held { .. }) if referenced || part.group(id.form) > Group::Hint => CacheState::Cached,
            (_, Phase::Held { .. }) => CacheState::Removable,
            (HeaderState::Missing, _) => CacheState::NotFound,
            (HeaderState::Failed, _) => CacheState::Failed,
            (_, Phase::Waiting | Phase::Loading { .. }) => CacheState::Loading,
            (_, Phase::NoRoom { .. }) => CacheState::NoRoom,
            (_, Phase::Absent) if referenced && !self.settings.enabled => CacheState::Virtual,
            (_, Phase::Absent) => CacheState::Uncached,
        }
    }

    pub fn error(&mut self, file: FileId, error: Error) {
        self.problems.errors.push(self.files[file].blame(error));
    }

    pub fn warn(&mut self, file: FileId, warning: Error) {
        self.problems.warnings.push(self.files[file].blame(warning));
    }

    pub fn take_unloaded(&mut self) -> Vec<(FileId, LoadType)> {
        std::mem::take(&mut self.unloaded)
    }

    fn next_stamp(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Whether the settings let `form` be in memory.
    pub fn allows(&self, form: Form) -> bool {
        self.settings.enabled
            && match form {
                Form::Sounds => true,
                Form::Head => self.settings.cache_heads,
                Form::Whole => self.settings.cache_music,
            }
    }

    // References and pins

    /// Adds `change` references to a part. With `now`, it goes at once if none are left, and its voices with it.
    pub fn reference(&mut self, id: PartId, group: Group, change: i32, now: bool) {
        self.files[id].last_used = self.next_stamp();
        let part = &mut self.files[id];
        let refs = &mut part.refs[(group as usize).min(2)];
        *refs = refs.saturating_add_signed(change);
        part.last_group = Some(group);
        if now && part.total_refs() == 0 {
            self.remove_now(id);
        }
        self.settle(id);
    }

    /// Counts a play, and keeps the file's sounds in memory until [`Residency::unpin`].
    pub fn pin(&mut self, file: FileId) {
        let id = PartId::sounds(file);
        self.files[file].pins += 1;
        self.files[file].requests += 1;
        self.files[id].last_used = self.next_stamp();
        let part = &self.files[id];
        if matches!(part.phase, Phase::NoRoom { .. }) && part.total_refs() == 0 {
            self.discard(id);
        } else if part.listed.is_some() {
            self.relist(id);
        }
    }

    pub fn unpin(&mut self, file: FileId) {
        let id = PartId::sounds(file);
        self.files[file].pins -= 1;
        if self.files.is_idle(id) {
            self.files[id].last_used = self.next_stamp();
            self.settle(id);
        }
    }

    /// Lists a part in the cache report, under `group`, with no reference.
    pub fn note_request(&mut self, id: PartId, group: Group) {
        self.files[id].last_group = Some(group);
        self.relist(id);
    }

    /// Asks for a file's bytes to be kept while there is room for them, with no reference.
    pub fn keep(&mut self, id: PartId) {
        self.files[id].last_used = self.next_stamp();
        self.files[id].last_group = Some(self.files.group(id));
        if matches!(self.files[id].phase, Phase::Absent) && self.allows(id.form) {
            self.start_load(id);
        }
        self.relist(id);
    }

    fn remove_now(&mut self, id: PartId) {
        if id.form == Form::Sounds && self.files.is_pinned(id) && !matches!(self.files[id].phase, Phase::Absent) {
            self.unloaded.push((id.file, LoadType::Resident));
        }
        self.discard(id);
    }

    pub fn remove_if_idle(&mut self, id: PartId) {
        if self.files.is_idle(id) {
            self.discard(id);
        }
    }

    /// Takes what has no references out of memory, of one group or of all.
    pub fn clear_unreferenced(&mut self, group: Option<Group>) {
        for id in self.files.asked_parts().collect::<Vec<_>>() {
            if self.files[id].total_refs() == 0 && group.is_none_or(|group| group == self.files.group(id)) {
                self.remove_now(id);
            }
        }
    }

    pub fn stop_streams_of(&mut self, file: FileId) {
        self.unloaded.push((file, LoadType::Stream));
    }

    pub fn begin_level_change(&mut self) {
        self.level_changes += 1;
    }

    pub fn finish_level_change(&mut self) {
        self.level_changes -= 1;
        self.tried_with = None;
        self.files.asked_parts().collect::<Vec<_>>().into_iter().for_each(|id| self.settle(id));
    }

    /// Brings a part in line with its references, its pins and the settings.
    pub fn settle(&mut self, id: PartId) {
        let (part, unwanted) = (&self.files[id], self.files.is_idle(id));
        let (referenced, group) = (part.total_refs() > 0, part.group(id.form));
        match part.phase {
            _ if !self.allows(id.form) => self.discard(id),
            Phase::Absent if referenced => self.start_load(id),
            // Level banks go with their level. A hint's bank stays if it is in memory or on its way there.
            _ if unwanted && group == Group::Level && self.level_changes > 0 => {}
            _ if unwanted && group <= Group::Level => self.discard(id),
            Phase::Waiting | Phase::NoRoom { .. } if unwanted && group == Group::Hint => self.discard(id),
            Phase::NoRoom { .. } if referenced => drop(self.queued.insert((group, id))),
            _ => {}
        }
        self.relist(id);
    }

    /// Takes a part out of memory, or gives up loading it.
    fn discard(&mut self, id: PartId) {
        self.set_phase(id, Phase::Absent);
    }

    fn set_phase(&mut self, id: PartId, phase: Phase) {
        if let Phase::Loading { charge, .. } | Phase::Held { charge, .. } = &self.files[id].phase {
            charge.retire();
        }
        self.files[id].phase = phase;
        self.relist(id);
    }

    // Loading

    /// Starts to load a part that is absent.
    pub fn start_load(&mut self, id: PartId) {
        self.set_phase(id, Phase::Waiting);
        match self.files[id.file].header {
            HeaderState::Unread => {
                self.read_header(id.file, if id.form == Form::Sounds { Lane::Bulk } else { Lane::Stream })
            }
            HeaderState::Reading => {}
            HeaderState::Read(_) if self.level_changes > 0 => _ = self.queued.insert((self.files.group(id), id)),
            HeaderState::Read(_) => self.admit(id, false),
            HeaderState::Missing | HeaderState::Failed => self.discard(id),
        }
    }

    pub fn read_header(&mut self, id: FileId, lane: Lane) {
        let source = self.files[id].source.clone();
        let (HeaderState::Unread, Some(source)) = (&self.files[id].header, source) else { return };
        self.files[id].header = HeaderState::Reading;
        self.loader.submit(lane, move |disk| Done::Header(id, read_catalog(source, disk)));
    }

    pub fn take_header(&mut self, file: FileId, catalog: Result<Catalog>) {
        match catalog {
            // The file has changed since, and has been read again.
            _ if !matches!(self.files[file].header, HeaderState::Reading) => {}
            Ok(catalog) => {
                self.problems
                    .warnings
                    .extend(catalog.warning.as_ref().map(|text| self.files[file].blame(Error::new(text))));
                self.files[file].header = HeaderState::Read(Arc::new(catalog));
                for id in PartId::all_of(file) {
                    if matches!(self.files[id].phase, Phase::Waiting) {
                        self.admit(id, true);
                    }
                }
            }
            Err(error) => self.fail(file, error),
        }
    }

    pub fn fail(&mut self, file: FileId, error: Error) {
        self.error(file, error);
        self.files[file].header = HeaderState::Failed;
        for id in PartId::all_of(file) {
            self.discard(id);
        }
    }

    /// Reserves a part's room and starts its load. `after_header` says that the disk has just read its header.
    fn admit(&mut self, id: PartId, after_header: bool) {
        let (file, part) = (&self.files[id.file], &self.files[id]);
        let (HeaderState::Read(catalog), Some(source)) = (&file.header, &file.source) else { return };
        let (catalog, group) = (catalog.clone(), part.group(id.form));
        let handle = FileHandle::new(source.clone(), catalog.bytes, catalog.stamp);
        let bytes = match id.form {
            Form::Sounds => catalog.held_bytes,
            Form::Whole => catalog.bytes,
            Form::Head => catalog.bytes.min(HEAD_BYTES),
        };
        if group == Group::Demand && catalog.is_streamed(DEMAND_LIMIT) {
            self.files[id].last_group = None;
            return self.discard(id);
        }
        let charge = match self.reserve(bytes, group) {
            Reservation::Granted(charge) => charge,
            Reservation::Soon => {
                self.queued.insert((group, id));
                return self.set_phase(id, Phase::Waiting);
            }
            Reservation::NoRoom => return self.refuse(id, bytes),
        };
        let ticket = self.next_stamp();
        self.files[id].last_used = ticket;
        self.set_phase(id, Phase::Loading { ticket, charge: charge.clone() });
        let job = move |disk: &Disk| {
            let content = handle.load(disk, || match id.form {
                Form::Sounds => Bank::load(|| handle.reader(), &catalog, &charge).map(PartContent::Sounds),
                _ => {
                    Coded::read(&mut handle.reader(), 0, bytes, charge).map(|bytes| PartContent::Bytes(Arc::new(bytes)))
                }
            });
            Done::Content(id, ticket, content)
        };
        if after_header { self.loader.submit_after_header(job) } else { self.loader.submit(Lane::Bulk, job) }
    }

    /// Returns whether the file changed during the load, and so must be renewed.
    #[must_use]
    pub fn take_content(&mut self, id: PartId, ticket: u64, content: Result<PartContent>) -> bool {
        let Phase::Loading { ticket: expected, charge } = &self.files[id].phase else { return false };
        let charge = charge.clone();
        match content {
            _ if *expected != ticket => {}
            Ok(content) => {
                if let PartContent::Sounds(bank) = &content {
                    bank.warnings.iter().for_each(|warning| self.warn(id.file, warning.clone()));
                }
                self.files[id].phase = Phase::Held { content, charge };
                self.settle(id);
            }
            Err(error) if error.kind == ErrorKind::FileChanged => {
                self.warn(id.file, Error::new("it changed during its load, and is read again"));
                return true;
            }
            Err(error) => self.fail(id.file, error),
        }
        false
    }

    /// Returns the ticket of a new reload of `file`. It outdates any that is under way.
    pub fn begin_renewal(&mut self, file: FileId) -> u64 {
        self.files[file].renewal = self.next_stamp();
        self.files[file].renewal
    }

    /// Replaces all that is held of a file with a new version, and loads again what is referenced.
    pub fn replace(&mut self, file: FileId, header: HeaderState, bank: Option<(Bank, Arc<Charge>)>) {
        self.files[file].header = header;
        PartId::all_of(file).into_iter().for_each(|part| self.discard(part));
        if let Some((bank, charge)) = bank {
            self.set_phase(PartId::sounds(file), Phase::Held { content: PartContent::Sounds(bank), charge });
        }
        PartId::all_of(file).into_iter().for_each(|part| self.settle(part));
    }

    // Making room

    /// Keeps the order of eviction true after a change to `id`, and notes the change for the trace.
    fn relist(&mut self, id: PartId) {
        let evictable = id.form != Form::Sounds || self.files.is_idle(id);
        let part = &mut self.files[id];
        let rank = if evictable && part.bytes() > 0 { budget::rank(part.group(id.form), part.last_used) } else { None };
        let listed = rank.map(|rank| (rank, part.bytes()));
        self.budget.relist(id, std::mem::replace(&mut part.listed, listed), listed);
        if part.last_group.is_some() && !std::mem::replace(&mut part.noted, true) {
            self.changed.push(id);
        }
    }

    /// Evicts nothing unless that makes enough room.
    pub fn reserve(&mut self, bytes: u64, group: Group) -> Reservation {
        self.tried_with = None;
        if bytes > self.budget.room_for(group) {
            return Reservation::NoRoom;
        }
        self.evict_for(bytes);
        self.budget.charge(bytes, group)
    }

    /// Reserves a stream's buffers. A refusal shows in the file's entry, and is warned of once.
    pub fn reserve_stream(&mut self, file: FileId, bytes: u64) -> Reservation {
        let reservation = self.reserve(bytes, Group::Demand);
        let refused = matches!(reservation, Reservation::NoRoom).then_some(bytes);
        if std::mem::replace(&mut self.files[file].stream_needs, refused) != refused {
            if refused.is_some() {
                self.warn_no_room(file, "its stream buffers", bytes);
            }
            self.note_request(PartId::head(file), Group::Partial);
        }
        reservation
    }

    pub fn forget_stream_refusal(&mut self, file: FileId) {
        self.files[file].stream_needs = None;
        self.relist(PartId::head(file));
    }

    fn evict_for(&mut self, bytes: u64) {
        while let Some(id) = self.budget.next_to_evict(bytes) {
            self.evict(id);
        }
    }

    fn evict(&mut self, id: PartId) {
        match &self.files[id] {
            part if part.total_refs() > 0 => self.refuse(id, part.bytes()),
            _ => self.discard(id),
        }
    }

    /// Marks a part as not fitting. If it has references, it is tried again when there is room.
    fn refuse(&mut self, id: PartId, needed: u64) {
        let part = &self.files[id];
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

    fn warn_no_room(&mut self, file: FileId, what: &str, needed: u64) {
        let [needed, free, budget] = [needed, self.budget.room_for(Group::Global), self.budget.limit].map(byte_size);
        let warning = format!(
            "no room for {what}: that takes {needed}, and only {free} of s_FileCacheManagerSize's {budget} can be freed"
        );
        self.warn(file, Error::of(ErrorKind::NoRoom, warning));
    }

    /// Tries the waiting parts again if anything has changed: globals first, then levels, then hints.
    pub fn retry(&mut self) {
        if self.queued.is_empty() || self.tried_with == Some(self.situation()) {
            return;
        }
        for (_, id) in std::mem::take(&mut self.queued) {
            let (part, read) = (&self.files[id], matches!(self.files[id.file].header, HeaderState::Read(_)));
            match part.phase {
                Phase::NoRoom { .. } if part.total_refs() == 0 => {}
                Phase::NoRoom { .. } | Phase::Waiting if read => self.admit(id, false),
                _ => {}
            }
        }
        self.tried_with = Some(self.situation());
    }

    /// Everything that decides whether a queued part fits.
    fn situation(&self) -> [u64; 4] {
        [
            self.budget.room_for(Group::Global),
            self.budget.room_for(Group::Partial),
            self.budget.room_for(Group::Music),
            self.budget.used(),
        ]
    }

    /// Meets a budget that has just been lowered, as far as it can be met.
    pub fn shrink(&mut self, free_streams: impl FnOnce()) {
        self.squeeze(free_streams);
        if self.budget.is_exceeded() {
            self.problems.warnings.push(Error::new(format!(
                "globals, the level and playing sounds hold {}; the cache comes down to {} as they go",
                byte_size(self.budget.kept()),
                byte_size(self.budget.limit)
            )));
        }
    }

    /// Over the budget, even a referenced hint gives up its banks, unless they are playing. It then waits for room.
    /// `free_streams` is called first, to close the streams that nothing plays.
    pub fn squeeze(&mut self, free_streams: impl FnOnce()) {
        self.evict_for(0);
        if self.budget.is_exceeded() {
            free_streams();
        }
        let idle = |id: &PartId| self.files.group(*id) == Group::Hint && !self.files.is_pinned(*id);
        let mut hints: Vec<_> =
            self.files.asked_parts().filter(idle).filter(|&id| self.files[id].bytes() > 0).collect();
        hints.sort_by_key(|&id| self.files[id].last_used);
        for id in hints {
            if self.budget.is_exceeded() {
                self.evict(id);
            }
        }
    }
}
