//! The sound files that a command decodes whole.

use super::say;
use anyhow::ensure;
use hark::byte_size;
use hark::formats::fsb::BankCodec;
use hark::formats::{SoundFile, SoundInfo};
use hark::vfs::File;

/// For one sample that is held in memory, at 16 bits.
pub const MAX_DECODED_BYTES: u64 = 1 << 30;
/// A bank's samples may share their data, so a small one could fill a disk or take hours. They may decode to this many
/// times its size, and [`MAX_DECODED_BYTES`] more.
const MAX_EXPANSION: u64 = 100;

/// Reads the headers, and shows any flaw in them. A bank that decodes to too much is refused.
pub fn open(file: File) -> anyhow::Result<SoundFile> {
    let file = SoundFile::open(file)?;
    if let Some(warning) = &file.catalog.warning {
        say(format!("warning: {}: {warning}", file.name()));
    }
    if file.catalog.kind.is_bank() {
        let decoded = file.catalog.sounds.iter().map(|sound| BankCodec::Pcm.bytes(sound)).sum();
        check_decoded(&file, decoded, MAX_EXPANSION * file.catalog.bytes + MAX_DECODED_BYTES)?;
    }
    Ok(file)
}

/// Gives a whole sound to `sink`, and shows any flaw in its samples.
pub fn decode(file: &SoundFile, sound: &SoundInfo, sink: impl FnMut(&[f32]) -> hark::Result<()>) -> hark::Result<()> {
    if let Some(warning) = file.decode(sound, sink)? {
        say(format!("warning: {warning}"));
    }
    Ok(())
}

/// One sample of a bank fails alone: its error is shown and counted. Any other file's error ends the command.
pub fn carry_on(file: &SoundFile, error: hark::Error, errors: &mut u64) -> hark::Result<()> {
    if !file.catalog.kind.is_bank() {
        return Err(error);
    }
    say(format!("error: {error}"));
    *errors += 1;
    Ok(())
}

pub fn check_decoded(file: &SoundFile, bytes: u64, limit: u64) -> anyhow::Result<()> {
    ensure!(
        bytes <= limit,
        "{}: it decodes to {}, over the limit of {}",
        file.name(),
        byte_size(bytes),
        byte_size(limit)
    );
    Ok(())
}
