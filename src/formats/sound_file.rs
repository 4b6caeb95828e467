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

    /// Gives one of its sounds to `sink`, as runs of interleaved frames.
    pub fn decode(&self, sound: &SoundInfo, sink: impl FnMut(&[f32]) -> Result<()>) -> Result<()> {
        self.decoder(sound)?.for_each(sink).map_err(|error| self.blame(sound, error))
    }

    fn blame(&self, sound: &SoundInfo, error: Error) -> Error {
        match (&error.place, &*sound.name) {
            (Some(_), _) => error,
            (_, "") => error.in_file(self.name()),
            (_, name) => error.about(format_args!("sample '{name}'")).in_file(self.name()),
        }
    }
}
