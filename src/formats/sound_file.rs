//! A file and its catalog together.

use super::{Catalog, Decoder, SoundInfo};
use crate::base::{Error, Result};
use crate::vfs::File;

/// A sound file, bank or module that is read on the spot, as tools want. Its errors name it.
pub struct SoundFile {
    file: File,
    /// What it holds.
    pub catalog: Catalog,
}

impl SoundFile {
    /// Reads its headers.
    pub fn open(file: File) -> Result<Self> {
        let catalog = file.open().and_then(|(reader, length)| Catalog::read(reader, length));
        Ok(Self { catalog: catalog.map_err(|error| error.in_file(file.name()))?, file })
    }

    /// How messages name it.
    pub fn name(&self) -> &str {
        self.file.name()
    }

    /// A decoder of one of its sounds.
    pub fn decoder(&self, sound: &SoundInfo) -> Result<Decoder> {
        self.file.open().and_then(|(reader, _)| Decoder::new(reader, sound)).map_err(|error| self.blame(sound, error))
    }

    /// Gives one of its sounds to `sink`, as runs of interleaved frames. Returns a warning about its samples, if any.
    pub fn decode(&self, sound: &SoundInfo, sink: impl FnMut(&[f32]) -> Result<()>) -> Result<Option<Error>> {
        let mut decoder = self.decoder(sound)?;
        decoder.for_each(sink).map_err(|error| self.blame(sound, error))?;
        Ok(decoder.flaw().map(|flaw| flaw.warning(sound).in_file(self.name())))
    }

    fn blame(&self, sound: &SoundInfo, error: Error) -> Error {
        if error.place.is_some() { error } else { sound.blame(error).in_file(self.name()) }
    }
}
