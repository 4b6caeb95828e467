//! What voices ask of the cache: a name's sound, and the means to play it.

use super::residency::{DEMAND_LIMIT, FileId, Form, HeaderState, PartContent, PartId, Phase, Reservation};
use super::{Cache, LoadType, SoundId};
use crate::base::{AssetPath, Error, Group, Reason, Result, Sample, StreamId, Timeline};
use crate::formats::{SoundInfo, Stored};
use crate::loader::Lane;
use crate::stream::Stream;
use std::sync::Arc;

pub enum Supply {
    /// Its file is still loading.
    Wait,
    Sample(Arc<Sample>),
    /// It is to be played through [`Cache::open_stream`], from memory if its type is resident.
    Stream(LoadType),
    /// Its length is known, but sound is switched off.
    Virtual,
    Refused(Reason),
    /// It does not exist.
    Missing(Error),
}

impl Cache {
    /// The sound called `name`. An error means that this is no name at all; a missing file is not one.
    pub fn sound_id(&mut self, name: &str) -> Result<SoundId> {
        self.sounds.find_or_add(name, &self.vfs, &mut self.residency)
    }

    pub fn sound_name(&self, id: SoundId) -> &str {
        &self.sounds[id].name
    }

    pub fn file_of(&self, sound: SoundId) -> FileId {
        self.sounds[sound].file
    }

    pub fn path_of(&self, sound: SoundId) -> &AssetPath {
        &self.files()[self.file_of(sound)].path
    }

    /// The error for a sound that is known not to exist.
    pub fn missing(&self, id: SoundId) -> Option<Error> {
        let file = &self.files()[self.file_of(id)];
        match file.header {
            HeaderState::Missing => Some(self.vfs.missing(&file.path)),
            _ => Some(file.blame(self.sounds[id].missing_from(file.catalog()?)?)),
        }
    }

    /// Known once [`Cache::supply`] has got past `Wait`.
    pub fn sound_info(&self, id: SoundId) -> Option<&SoundInfo> {
        self.sounds[id].info(self.files())
    }

    /// Counts a play, and keeps its file in memory until [`Cache::unpin`].
    pub fn pin(&mut self, sound: SoundId) {
        self.residency.pin(self.file_of(sound));
    }

    pub fn unpin(&mut self, sound: SoundId) {
        self.residency.unpin(self.file_of(sound));
    }

    /// How a pinned sound can be played now. Asking starts whatever load is needed, so ask again after `Wait`.
    pub fn supply(&mut self, sound: SoundId, music: bool) -> Supply {
        let id = PartId::sounds(self.file_of(sound));
        let part = &self.files()[id];
        let asked_for = part.total_refs() > 0 || (part.bytes() > 0 && part.group(id.form) != Group::Demand);
        let stream_asset =
            [Form::Head, Form::Whole].iter().any(|&form| self.files()[PartId { form, ..id }].total_refs() > 0);
        // A song never waits for room: the disk can always feed it.
        let streamed = if music { !matches!(part.phase, Phase::Held { .. }) } else { !asked_for && stream_asset };
        let catalog = match &self.files()[id.file].header {
            HeaderState::Read(catalog) => Some(catalog),
            HeaderState::Unread | HeaderState::Reading => None,
            HeaderState::Failed => return Supply::Refused(Reason::Failed),
            HeaderState::Missing => {
                let error = self.vfs.missing(&self.files()[id.file].path);
                self.residency.note_request(id, Group::Demand);
                return Supply::Missing(error);
            }
        };
        if !(asked_for || streamed || music || self.residency.settings().allow_not_cached) {
            self.residency.note_request(id, Group::Demand);
            return Supply::Refused(Reason::NotCached);
        }
        let streamed = streamed || (!asked_for && catalog.is_some_and(|catalog| catalog.is_streamed(DEMAND_LIMIT)));
        let index = match self.sounds.locate(sound, self.residency.files()) {
            Ok(index) => index,
            Err(error) => return Supply::Missing(error),
        };
        if streamed && let Some(fault) = self.sound_info(sound).and_then(SoundInfo::fault) {
            return self.refuse_sample(id.file, fault);
        }

        match (&self.files()[id].phase, index) {
            (_, None) if streamed || !self.residency.settings().enabled => {
                self.residency.read_header(id.file, Lane::Stream)
            }
            _ if !self.residency.settings().enabled => return Supply::Virtual,
            _ if streamed => return Supply::Stream(LoadType::Stream),
            (Phase::Held { content: PartContent::Sounds(bank), .. }, Some(index)) => {
                return match &bank.sounds[index] {
                    Stored::Sample(sample) if self.residency.settings().plays_in_place() => {
                        Supply::Sample(sample.clone())
                    }
                    Stored::Sample(sample) => self.copy(&sample.clone()),
                    Stored::Coded(_) => Supply::Stream(LoadType::Resident),
                    Stored::Failed(fault) => self.refuse_sample(id.file, fault.clone()),
                };
            }
            (Phase::NoRoom { .. }, _) => return Supply::Refused(Reason::NoRoom),
            (Phase::Absent, _) => {
                self.residency.note_request(id, Group::Demand);
                self.residency.start_load(id);
            }
            _ => {}
        }
        Supply::Wait
    }

    /// One sample of a bank fails, and the others play.
    fn refuse_sample(&mut self, file: FileId, fault: Error) -> Supply {
        self.residency.error(file, fault);
        Supply::Refused(Reason::Failed)
    }

    fn copy(&mut self, sample: &Sample) -> Supply {
        match self.residency.reserve(sample.bytes(), Group::Demand) {
            Reservation::Granted(charge) => Supply::Sample(Arc::new(sample.copy(charge))),
            Reservation::Soon => Supply::Wait,
            Reservation::NoRoom => Supply::Refused(Reason::NoRoom),
        }
    }

    /// The files whose voices an unload has ended, and whether that means their streams or their samples.
    pub fn take_unloaded(&mut self) -> Vec<(FileId, LoadType)> {
        self.residency.take_unloaded()
    }

    /// Opens a stream that plays from unrolled frame `at`, at about `pitch`. None means that it must be asked again.
    pub fn open_stream(
        &mut self,
        sound: SoundId,
        timeline: Timeline,
        at: u64,
        pitch: f64,
        music: bool,
    ) -> Result<Option<StreamId>, Reason> {
        let opened = self.streams.open(&mut self.residency, sound, &self.sounds[sound], timeline, at)?;
        if let Some(id) = opened
            && let Some(done) = self.streams.start(&mut self.residency, id, &self.sounds[sound], at, pitch, music)
        {
            self.take(done);
        }
        Ok(opened)
    }

    pub fn feed_stream(&mut self, id: StreamId, at: u64) {
        self.streams.feed(&mut self.residency, id, at);
    }

    /// The stream, and whether it has failed, so that no more pieces will come.
    pub fn stream(&mut self, id: StreamId) -> Option<(&mut Stream, bool)> {
        self.streams.get(id)
    }

    pub fn close_stream(&mut self, id: StreamId) {
        self.streams.close(id);
    }
}
