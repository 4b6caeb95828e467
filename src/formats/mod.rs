//! Reading and writing files: sounds, banks, modules and XML. Imports `base`, `dsp` and `vfs`.
//!
//! A sound file is read in two steps. [`Catalog::read`] looks only at its headers, and a [`Decoder`] then gives
//! the frames of one of its sounds.

mod bank;
mod blocks;
mod catalog;
mod container;
mod decoder;
mod fields;
pub mod fsb;
mod module;
mod packet_decoder;
pub mod preloads;
mod sound_file;
pub mod t3d;
mod wav;
mod wav_writer;
pub mod xml;

pub use crate::base::ImaLayout;
pub(crate) use bank::{Bank, Coded, Stored};
pub use catalog::{Catalog, Codec, FileKind, Marker, SoundInfo};
pub use decoder::Decoder;
pub use module::{EmbeddedFile, Package, Section};
pub use sound_file::SoundFile;
pub use wav_writer::{Bits, WavWriter};

/// The endings of the files that hold sound, in the order that a voice line's are tried.
pub const SOUND_EXTENSIONS: [&str; 6] = ["fsb", "wav", "ogg", "flac", "mp3", "mp2"];
/// The endings of tracker modules, which are music and never a voice line.
pub const MODULE_EXTENSIONS: [&str; 6] = ["it", "xm", "s3m", "mod", "stm", "umx"];

/// Whether a file with this ending, in lower case, is a sound, a bank or a module.
pub(crate) fn is_sound(extension: &str) -> bool {
    SOUND_EXTENSIONS.contains(&extension) || MODULE_EXTENSIONS.contains(&extension)
}
