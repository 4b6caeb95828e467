//! Reading and writing files: sounds, banks, modules and XML. Imports `base`, `dsp` and `vfs`.
//!
//! A sound file is read in two steps. [`Catalog::read`] looks only at its headers, and a [`Decoder`] then gives
//! the frames of one of its sounds.

mod aiff;
mod bank;
mod blocks;
mod catalog;
mod codec;
mod comments;
mod counted;
mod decoder;
mod fields;
mod flac;
pub mod fsb;
mod module;
mod mpeg;
mod ogg;
mod packet_decoder;
mod parts;
pub mod preloads;
mod recognise;
mod scanner;
mod sound_file;
mod speakers;
pub mod t3d;
mod tags;
mod unread;
mod vorbis;
mod wav;
mod wav_writer;
pub mod xml;

pub use crate::base::ImaLayout;
pub(crate) use bank::{Bank, Coded, Stored};
pub use catalog::{Catalog, FileKind, Marker, SoundInfo};
pub use codec::Codec;
pub use decoder::{Decoder, SampleFlaw};
pub use flac::FlacInfo;
pub use module::{EmbeddedFile, ModuleSection, Package};
pub use mpeg::MpegForm;
pub use parts::SoundPart;
pub use sound_file::SoundFile;
pub use unread::UNREAD_EXTENSIONS;
pub use wav_writer::{Bits, WavWriter};

/// The endings of the files that hold sound, in the order that a voice line's are tried.
pub const SOUND_EXTENSIONS: [&str; 13] =
    ["fsb", "wav", "ogg", "flac", "mp3", "mp2", "opus", "oga", "aiff", "aif", "aifc", "bank", "uax"];
/// Those of them that are banks, whose samples follow a `#`.
pub const BANK_EXTENSIONS: [&str; 3] = ["fsb", "bank", "uax"];
/// The endings of tracker modules, which are music and never a voice line.
pub const MODULE_EXTENSIONS: [&str; 6] = ["it", "xm", "s3m", "mod", "stm", "umx"];

/// Whether a file with this ending, in lower case, is a sound, a bank or a module.
pub(crate) fn is_sound(extension: &str) -> bool {
    SOUND_EXTENSIONS.contains(&extension) || MODULE_EXTENSIONS.contains(&extension)
}
