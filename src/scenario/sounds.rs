//! Which sounds a name in a scenario stands for.

use crate::base::{Error, Result, fold};
use crate::engine::Engine;
use crate::formats::{Catalog, SoundFile};

/// A file, a sample, any sample of a bank, a patch, or a voice line in the current language.
pub struct SoundName {
    /// As the trace spells it.
    pub name: String,
    /// The length of the part before the sample.
    path_length: usize,
    /// Read from the file itself, since the cache may never have opened it.
    catalog: Option<(String, Catalog)>,
}

impl SoundName {
    pub fn new(engine: &mut Engine, name: &str) -> Result<Self> {
        let cache = engine.cache_mut();
        let line = cache
            .voice_line(name)
            .filter(|line| cache.vfs.get(line.as_str()).is_some() && cache.vfs.get(&fold(name)).is_none());
        let id = cache.sound_id(line.as_ref().map_or(name, |line| line.as_str()))?;
        let (name, path) = (cache.sound_name(id).to_string(), cache.path_of(id).as_str());
        let file = cache.vfs.get(path).filter(|_| name != path);
        let catalog = file.and_then(|file| Some((file.name().into(), SoundFile::open(file.clone()).ok()?.catalog)));
        Ok(Self { name, path_length: path.len(), catalog })
    }

    fn sample(&self) -> Option<&str> {
        self.name.get(self.path_length + 1..)
    }

    /// Whether it stands for a name in the trace.
    pub fn covers(&self, traced: &str) -> bool {
        let rest = traced.strip_prefix(&self.name[..self.path_length]);
        let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('#')) else { return false };
        let (ours, theirs) = (self.sample(), rest.strip_prefix('#'));
        let index = |sample| self.catalog.as_ref()?.1.find(sample).ok();
        ours.is_none() || ours == theirs || index(ours).is_some_and(|own| index(theirs) == Some(own))
    }

    /// Why there is no such sound, if there is none.
    pub fn lack(&self, engine: &mut Engine) -> Result<Option<Error>> {
        let sample =
            || self.catalog.as_ref().and_then(|(file, all)| Some(all.find(self.sample()).err()?.in_file(file)));
        Ok(engine.lacks(&self.name)?.or_else(sample))
    }
}
