//! What a voice asks of the cache: a name's sound, and the means to play it.

use super::budget::Room;
use super::entry::{Content, FileId, Form, Header, PartId, Phase};
use super::loading::DEMAND_LIMIT;
use super::{Cache, LoadType, MAX_NAMES};
use crate::base::{AssetPath, Error, Group, Reason, Result, Sample, ensure, fold};
use crate::formats::{Catalog, SoundInfo, Stored};
use crate::loader::Lane;
use std::sync::Arc;

/// A file, or one sample of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoundId(u32);

pub struct Sound {
    /// Folded.
    name: Box<str>,
    pub file: FileId,
    /// What follows the `#`.
    selector: Option<Box<str>>,
    /// Its place in the catalog, once that is known.
    pub index: Option<usize>,
}

impl Sound {
    pub fn is_lacking_in(&self, catalog: &Catalog) -> bool {
        self.selector.is_some() && catalog.find(self.selector.as_deref()).is_err()
    }
}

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
        if let Some(&id) = self.sound_ids.get(name) {
            return Ok(id);
        }
        ensure!(self.sound_ids.len() < MAX_NAMES, "a run may ask for {MAX_NAMES} different sounds at most");
        let whole = AssetPath::new(name)?;
        // A file's own name may have a `#` in it.
        let split = name.rsplit_once('#').filter(|_| self.vfs.get(whole.as_str()).is_none());
        let (path, selector) = match split {
            Some((path, selector)) => (AssetPath::new(path)?, Some(fold(selector.trim()))),
            None => (whole, None),
        };
        let folded: Box<str> = selector.as_ref().map_or(path.to_string(), |sample| format!("{path}#{sample}")).into();
        let (file, next) = (self.file_id(&path)?, SoundId(self.sounds.len() as u32));
        let id = *self.sound_ids.entry(folded.clone()).or_insert(next);
        if id == next {
            self.sounds.push(Sound { name: folded, file, selector: selector.map(Box::from), index: None });
        }
        self.sound_ids.insert(name.into(), id);
        self.name_bytes += 192 + 4 * name.len() as u64;
        Ok(id)
    }

    pub(super) fn sound(&self, id: SoundId) -> &Sound {
        &self.sounds[id.0 as usize]
    }

    pub fn sound_name(&self, id: SoundId) -> &str {
        &self.sound(id).name
    }

    /// The error for a sound that is known not to exist.
    pub fn missing(&self, id: SoundId) -> Option<Error> {
        let file = self.file(self.sound(id).file);
        match (&file.header, self.sound(id)) {
            (Header::Missing, _) => Some(self.vfs.missing(&file.path)),
            (Header::Read(catalog), Sound { selector: Some(selector), file, .. }) => {
                catalog.find(Some(selector)).err().map(|error| self.in_file(*file, error))
            }
            _ => None,
        }
    }

    /// Known once [`Cache::supply`] has got past `Wait`.
    pub fn sound_info(&self, id: SoundId) -> Option<&SoundInfo> {
        let sound = self.sound(id);
        let Header::Read(catalog) = &self.file(sound.file).header else { return None };
        catalog.sounds.get(sound.index.or_else(|| catalog.find(sound.selector.as_deref()).ok())?)
    }

    /// Counts a play, and keeps its file in memory until [`Cache::unpin`].
    pub fn pin(&mut self, sound: SoundId) {
        let (id, time) = (self.sounds_part(sound), self.tick_clock());
        let file = self.file_mut(id.file);
        (file.pins, file.requests) = (file.pins + 1, file.requests + 1);
        let part = self.part_mut(id);
        part.last_used = time;
        if matches!(part.phase, Phase::NoRoom { .. }) && part.total_refs() == 0 {
            self.discard(id);
        } else if part.listed.is_some() {
            self.relist(id);
        }
    }

    pub fn unpin(&mut self, sound: SoundId) {
        let id = self.sounds_part(sound);
        self.file_mut(id.file).pins -= 1;
        if !self.is_pinned(id) && self.part(id).total_refs() == 0 {
            self.part_mut(id).last_used = self.tick_clock();
            self.settle(id);
        }
    }

    fn sounds_part(&self, sound: SoundId) -> PartId {
        PartId { file: self.sound(sound).file, form: Form::Sounds }
    }

    /// How a pinned sound can be played now. Asking starts whatever load is needed, so ask again after `Wait`.
    pub fn supply(&mut self, sound: SoundId, music: bool) -> Supply {
        let id = self.sounds_part(sound);
        let part = self.part(id);
        let asked_for = part.total_refs() > 0 || (part.bytes() > 0 && part.group(id.form) != Group::Demand);
        let stream_asset =
            [Form::Head, Form::Whole].iter().any(|&form| self.part(PartId { form, ..id }).total_refs() > 0);
        // A song never waits for room: the disk can always feed it.
        let streamed = if music { !matches!(part.phase, Phase::Held { .. }) } else { !asked_for && stream_asset };
        let catalog = match &self.file(id.file).header {
            Header::Read(catalog) => Some(catalog),
            Header::Unread | Header::Reading => None,
            Header::Failed => return Supply::Refused(Reason::Failed),
            Header::Missing => {
                let error = self.vfs.missing(&self.file(id.file).path);
                self.note_demand(id);
                return Supply::Missing(error);
            }
        };
        if !(asked_for || streamed || music || self.settings.allow_not_cached) {
            self.note_demand(id);
            return Supply::Refused(Reason::NotCached);
        }
        let streamed = streamed || (!asked_for && catalog.is_some_and(|catalog| catalog.is_streamed(DEMAND_LIMIT)));
        let index = match (self.sound(sound), catalog) {
            (Sound { index: None, selector, .. }, Some(catalog)) => match catalog.find(selector.as_deref()) {
                Ok(index) => Some(index),
                Err(error) => return Supply::Missing(self.in_file(id.file, error)),
            },
            (sound, _) => sound.index,
        };
        self.sounds[sound.0 as usize].index = index;
        if streamed && let Some(fault) = self.sound_info(sound).and_then(SoundInfo::fault) {
            return self.refuse_sample(id.file, fault);
        }

        match (&self.part(id).phase, index) {
            (_, None) if streamed || !self.settings.enabled => self.read_header(id.file, Lane::Stream),
            _ if !self.settings.enabled => return Supply::Virtual,
            _ if streamed => return Supply::Stream(LoadType::Stream),
            (Phase::Held { content: Content::Sounds(bank), .. }, Some(index)) => {
                return match &bank.sounds[index] {
                    Stored::Sample(sample) if self.settings.plays_in_place() => Supply::Sample(sample.clone()),
                    Stored::Sample(sample) => self.copy(&sample.clone()),
                    Stored::Coded(_) => Supply::Stream(LoadType::Resident),
                    Stored::Failed(fault) => self.refuse_sample(id.file, fault.clone()),
                };
            }
            (Phase::NoRoom { .. }, _) => return Supply::Refused(Reason::NoRoom),
            (Phase::Absent, _) => {
                self.note_demand(id);
                self.want(id);
            }
            _ => {}
        }
        Supply::Wait
    }

    /// One sample of a bank fails, and the others play.
    fn refuse_sample(&mut self, file: FileId, fault: Error) -> Supply {
        self.errors.push(self.in_file(file, fault));
        Supply::Refused(Reason::Failed)
    }

    fn note_demand(&mut self, id: PartId) {
        self.part_mut(id).last_group = Some(Group::Demand);
        self.relist(id);
    }

    fn copy(&mut self, sample: &Sample) -> Supply {
        match self.reserve(sample.bytes(), Group::Demand) {
            Room::Reserved(charge) => Supply::Sample(Arc::new(sample.copy(charge))),
            Room::Soon => Supply::Wait,
            Room::None => Supply::Refused(Reason::NoRoom),
        }
    }

    /// The files whose voices an unload has ended, and which of their voices.
    pub fn take_unloaded(&mut self) -> Vec<(FileId, LoadType)> {
        std::mem::take(&mut self.unloaded)
    }

    pub fn path_of(&self, sound: SoundId) -> &AssetPath {
        &self.file(self.sound(sound).file).path
    }

    pub fn file_of(&self, sound: SoundId) -> FileId {
        self.sound(sound).file
    }
}
