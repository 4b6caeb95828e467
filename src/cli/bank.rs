//! `hark bank build` and `hark bank extract`.

use super::lower_rate::{MAX_FRAMES, lower_rate};
use super::sources::{self, MAX_DECODED_BYTES, check_decoded};
use super::{catch_interrupts, count_errors, has_ending, interrupted, outputs, say};
use anyhow::{Context, ensure};
use hark::byte_size;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{BANK_EXTENSIONS, Bits, Codec, SOUND_EXTENSIONS, SoundFile, SoundInfo, WavWriter};
use hark::vfs::File;
use std::collections::HashSet;
use std::path::Path;

/// Windows gives these names to devices, whatever their ending.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
const MAX_FILE_NAME: usize = 60;

/// A sample is named by its path in `folder`, without the ending.
pub fn build(folder: &Path, output: &Path, codec: BankCodec, qualities: &[(Option<String>, u8)]) -> anyhow::Result<()> {
    ensure!(folder.is_dir(), "{}: this is not a folder; a bank is built from a folder of sounds", folder.display());
    let (mut bank, mut names, mut saved) = (BankWriter::new(codec), Vec::new(), 0);
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_key(|entry| {
        // Files that are named by their numbers keep them.
        let number = entry.path().file_stem().and_then(|stem| stem.to_str()?.parse().ok()).unwrap_or(u64::MAX);
        (number, entry.file_name().to_ascii_lowercase())
    });
    for entry in hark::vfs::FolderWalk::new(walk) {
        let path = entry?.into_path();
        if path.is_dir() {
            continue;
        } else if !has_ending(&path, &SOUND_EXTENSIONS) || has_ending(&path, &BANK_EXTENSIONS) {
            say(format!("skipped {}: it is not WAV, AIFF, Ogg, FLAC or MPEG", path.display()));
            continue;
        }
        ensure!(
            !outputs::is_same(&path, output),
            "{}: it is one of the bank's sources; write elsewhere",
            output.display()
        );
        let file = sources::open(File::at(&path))?;
        let sound = &file.catalog.sounds[file.catalog.find(None).with_context(|| path.display().to_string())?];
        check_decoded(&file, BankCodec::Pcm.bytes(sound), MAX_DECODED_BYTES)?;
        let (mut samples, mut peak) = (Vec::new(), 0f32);
        sources::decode(&file, sound, |decoded| {
            peak = decoded.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
            samples.extend(decoded.iter().map(|sample| (sample * 32_768.0).round() as i16));
            Ok(())
        })?;
        if peak > 1.0 {
            say(format!(
                "warning: {}: it peaks {:.1} dB over full scale, and is clipped",
                file.name(),
                20.0 * peak.log10()
            ));
        }
        let name = path.strip_prefix(folder)?.with_extension("").to_string_lossy().replace('\\', "/");
        ensure!(!name.contains('#'), "{}: a sample's name cannot have '#' in it", path.display());
        let quality_of =
            |own: Option<String>| qualities.iter().rfind(|quality| quality.0 == own).map(|quality| quality.1);
        let mut new = SoundInfo { name, ..sound.clone() };
        if let Some(quality) =
            quality_of(Some(new.name.to_lowercase())).or(quality_of(None)).filter(|_| sound.frames > 0)
        {
            if sound.frames <= MAX_FRAMES {
                lower_rate(&mut new, &mut samples, quality);
            } else {
                say(format!("warning: {}: it keeps its rate, since it has over {MAX_FRAMES} frames", file.name()));
            }
        }
        if new.rate != sound.rate {
            let fewer = codec.bytes(sound) - codec.bytes(&new);
            say(format!("{}: {} Hz to {} Hz, which saves {}", new.name, sound.rate, new.rate, byte_size(fewer)));
            saved += fewer;
        }
        bank.add(&new, &samples).with_context(|| path.display().to_string())?;
        names.push(new.name.to_lowercase());
    }
    ensure!(!names.is_empty(), "{}: there are no WAV, AIFF, Ogg, FLAC or MPEG files in it", folder.display());
    for name in qualities.iter().filter_map(|quality| quality.0.as_ref()) {
        ensure!(names.contains(name), "--quality: there is no sample '{name}' in {}", folder.display());
    }
    let bytes = bank.save(output)?;
    let saved = if qualities.is_empty() { String::new() } else { format!("; lower rates saved {saved} bytes") };
    say(format!("{}: {} samples, {codec}, {}{saved}", output.display(), names.len(), byte_size(bytes)));
    Ok(())
}

pub fn extract(bank: &Path, folder: &Path) -> anyhow::Result<()> {
    let file = sources::open(File::at(bank))?;
    ensure!(file.catalog.kind.is_bank(), "{}: it is {}, not a bank", file.name(), file.catalog.kind);
    catch_interrupts()?;
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    let (mut taken, mut errors) = (HashSet::new(), 0);
    for (index, sound) in file.catalog.sounds.iter().enumerate() {
        ensure!(!interrupted(), "interrupted after {index} files");
        let mut name = file_name(&sound.name).unwrap_or_else(|| index.to_string());
        while !taken.insert(name.to_lowercase()) {
            name = format!("{name}_{index}");
        }
        match write_wav(&file, sound, &folder.join(name + ".wav")) {
            // An error that names the bank is the sample's. One that names the output would come again for each.
            Err(error) if error.place.as_ref().is_some_and(|place| *place.file == *file.name()) => {
                sources::carry_on(&file, error, &mut errors)?;
            }
            written => written?,
        }
    }
    say(format!("{}: {} files", folder.display(), file.catalog.sounds.len() as u64 - errors));
    count_errors(errors)
}

fn write_wav(file: &SoundFile, sound: &SoundInfo, path: &Path) -> hark::Result<()> {
    let bits = match sound.as_stored().codec {
        Codec::Int { bytes: 3, .. } | Codec::Flac(_) => Bits::Int24,
        Codec::Int { bytes: 4, .. } | Codec::Float { .. } | Codec::Parts(_) => Bits::Float32,
        // A lossy codec can overshoot full scale.
        Codec::FsbMpeg | Codec::FsbVorbis { .. } | Codec::Mpeg { .. } | Codec::Ogg { .. } => Bits::Float32,
        _ => Bits::Int16,
    };
    let mut wav = WavWriter::create(path, sound.rate, sound.channels, bits)?;
    wav.check_room(sound.frames)?;
    sources::decode(file, sound, |samples| wav.write(samples))?;
    wav.finish(sound.loop_range)
}

/// A name that is safe on every system and cannot lead out of the folder.
fn file_name(sample: &str) -> Option<String> {
    let stem = sample
        .rsplit_once('.')
        .filter(|_| has_ending(Path::new(sample), &SOUND_EXTENSIONS))
        .map_or(sample, |(stem, _)| stem);
    let safe = |c: char| if c.is_alphanumeric() || " -_+()".contains(c) { c } else { '_' };
    let name: String = stem.trim().chars().take(MAX_FILE_NAME).map(safe).collect();
    let device = DEVICES.contains(&name.to_lowercase().trim_end_matches(|c: char| c.is_ascii_digit()));
    (!name.is_empty()).then(|| if device { name + "_" } else { name })
}
