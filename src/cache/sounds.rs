//! The names of sounds.

use super::MAX_NAMES;
use super::residency::{FileId, FileTable, Residency};
use crate::base::{AssetPath, Error, Map, Result, ensure, fold};
use crate::formats::{Catalog, SoundInfo};
use crate::vfs::Vfs;
use std::ops::Index;

/// A file, or one sample of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoundId(u32);

pub struct Sound {
    /// Folded.
    pub name: Box<str>,
    pub file: FileId,
    /// What follows the `#`.
    selector: Option<Box<str>>,
    /// Its place in the catalog, once that is known.
    index: Option<usize>,
}

impl Sound {
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// The error if it names a sample that `catalog` lacks.
    pub fn missing_from(&self, catalog: &Catalog) -> Option<Error> {
        catalog.find(Some(self.selector.as_deref()?)).err()
    }

    /// None until its file's header is read.
    pub fn info<'a>(&self, files: &'a FileTable) -> Option<&'a SoundInfo> {
        let catalog = files[self.file].catalog()?;
        catalog.sounds.get(self.index.or_else(|| catalog.find(self.selector.as_deref()).ok())?)
    }
}

#[derive(Default)]
pub struct SoundTable {
    sounds: Vec<Sound>,
    /// By the folded name, and by each name as it was written.
    ids: Map<Box<str>, SoundId>,
    bytes: u64,
}

impl SoundTable {
    pub fn find_or_add(&mut self, name: &str, vfs: &Vfs, residency: &mut Residency) -> Result<SoundId> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        ensure!(self.ids.len() < MAX_NAMES, "a run may ask for {MAX_NAMES} different sounds at most");
        let whole = AssetPath::new(name)?;
        // A file's own name may have a `#` in it.
        let split = name.rsplit_once('#').filter(|_| vfs.get(whole.as_str()).is_none());
        let (path, selector) = match split {
            Some((path, selector)) => (AssetPath::new(path)?, Some(fold(selector.trim()))),
            None => (whole, None),
        };
        let folded: Box<str> = selector.as_ref().map_or(path.to_string(), |sample| format!("{path}#{sample}")).into();
        let (file, next) = (residency.file_id(&path, vfs)?, SoundId(self.sounds.len() as u32));
        let id = *self.ids.entry(folded.clone()).or_insert(next);
        if id == next {
            self.sounds.push(Sound { name: folded, file, selector: selector.map(Box::from), index: None });
        }
        self.ids.insert(name.into(), id);
        self.bytes += 192 + 4 * name.len() as u64;
        Ok(id)
    }

    /// Finds a sound's place in its file's catalog, and remembers it. None until the header is read.
    #[inline]
    pub fn locate(&mut self, id: SoundId, files: &FileTable) -> Result<Option<usize>> {
        let sound = &mut self.sounds[id.0 as usize];
        if sound.index.is_none()
            && let Some(catalog) = files[sound.file].catalog()
        {
            sound.index =
                Some(catalog.find(sound.selector.as_deref()).map_err(|error| files[sound.file].blame(error))?);
        }
        Ok(sound.index)
    }

    /// Forgets the places in the catalog of a file that has changed.
    pub fn forget_places_in(&mut self, file: FileId) {
        self.sounds.iter_mut().filter(|sound| sound.file == file).for_each(|sound| sound.index = None);
    }

    /// The memory of the table itself.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Index<SoundId> for SoundTable {
    type Output = Sound;

    fn index(&self, id: SoundId) -> &Sound {
        &self.sounds[id.0 as usize]
    }
}
