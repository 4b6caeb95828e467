//! Telling a file's format by its content, and handing it to that format's reader.

use super::catalog::FileKind;
use super::module::{self, EmbeddedFile, Package};
use super::scanner::Scanner;
use super::{SoundInfo, aiff, flac, fsb, mpeg, ogg, tags, unread, wav};
use crate::base::{Error, Map, Result, bail, fold};
use std::ops::Range;

/// What a format's reader finds.
pub struct Listing {
    pub kind: FileKind,
    pub version: Option<u8>,
    pub sounds: Vec<SoundInfo>,
    /// Other names that its sounds go by, with their indices.
    pub aliases: Vec<(String, usize)>,
    pub warning: Option<String>,
}

impl Listing {
    fn new(kind: FileKind, sounds: Vec<SoundInfo>) -> Self {
        Self { kind, version: None, sounds, aliases: Vec::new(), warning: None }
    }

    /// Old banks keep the source file's ending in a name.
    fn of_bank(kind: FileKind, version: u8, sounds: Vec<SoundInfo>) -> Self {
        let stem = |(index, sound): (usize, &SoundInfo)| Some((sound.name.rsplit_once('.')?.0.into(), index));
        let aliases = sounds.iter().enumerate().filter_map(stem).collect();
        Self { version: Some(version), aliases, ..Self::new(kind, sounds) }
    }
}

pub fn read(file: &mut Scanner, bytes: u64) -> Result<Listing> {
    let head = file.peek(0..bytes, module::HEAD_BYTES as usize)?;
    match *head {
        [b'F', b'S', b'B', digit, ..] => {
            let sounds = fsb::read(file.reader_at(0)?, bytes, digit)?;
            Ok(Listing::of_bank(FileKind::Fsb, digit.wrapping_sub(b'0'), sounds))
        }
        [b'R', b'I', b'F', b'F', _, _, _, _, b'F', b'E', b'V', b' ', ..] => {
            Ok(Listing::of_bank(FileKind::Studio, 5, fsb::read_studio(file, bytes)?))
        }
        _ if Package::recognises(head) => match Package::read(file.reader_at(0)?, bytes)? {
            Package { sounds, music } if music.is_empty() && !sounds.is_empty() => Ok(read_package(file, sounds)),
            _ => read_module(file, bytes),
        },
        // A module starts with its title, which may be empty and then pass for the padding before an MPEG frame.
        _ if signed_kind(head).is_none() && module::recognises(head, bytes) => read_module(file, bytes),
        _ => {
            let mut warning = None;
            let (kind, sound) = read_sound(file, 0..bytes, &mut warning)?;
            Ok(Listing { warning, ..Listing::new(kind, vec![sound]) })
        }
    }
}

fn read_module(file: &mut Scanner, bytes: u64) -> Result<Listing> {
    Ok(Listing::new(FileKind::Module, module::read(file.reader_at(0)?, bytes)?))
}

/// The kinds of single sounds that say what they are in their first bytes.
fn signed_kind(head: &[u8]) -> Option<FileKind> {
    match (head.get(..4)?, head.get(8..12)?) {
        (b"RIFF" | b"RIFX" | b"RF64", b"WAVE") => Some(FileKind::Wav),
        (b"FORM", b"AIFF" | b"AIFC") => Some(FileKind::Aiff),
        (b"OggS", _) => Some(FileKind::Ogg),
        (b"fLaC", _) => Some(FileKind::Flac),
        _ => None,
    }
}

/// Reads the file of one sound that lies in `range`.
fn read_sound(file: &mut Scanner, range: Range<u64>, warning: &mut Option<String>) -> Result<(FileKind, SoundInfo)> {
    let range = tags::skip_leading(file, range.clone())?..range.end;
    let head = file.peek(range.clone(), 32)?;
    if let Some(format) = unread::format_of(head) {
        return Err(unread::refusal(format));
    }
    let kind = signed_kind(head).unwrap_or(FileKind::Mpeg);
    let sound = match kind {
        FileKind::Wav => wav::read(file, range, warning)?,
        FileKind::Aiff => aiff::read(file, range, warning)?,
        _ => {
            file.hold_if_small(&range)?;
            let range = tags::without_trailing(file, range)?;
            match kind {
                FileKind::Ogg => ogg::read(file, range, warning)?,
                FileKind::Flac => flac::read(file, range, warning)?,
                _ => match mpeg::find_start(file, range.clone())? {
                    Some(start) => mpeg::read(file, start..range.end, warning)?,
                    None => bail!(
                        "it is not a sound file that Hark reads (WAV, AIFF, Ogg, FLAC, MPEG, a bank or a module); \
                         if it is an FMOD bank, it may be encrypted"
                    ),
                },
            }
        }
    };
    sound.check()?;
    Ok((kind, sound))
}

/// An Unreal package's sounds are whole files. Each goes by `Group.Name`, and by `Name` if no other has that name.
fn read_package(file: &mut Scanner, embedded: Vec<EmbeddedFile>) -> Listing {
    let mut uses = Map::<String, usize>::default();
    embedded.iter().for_each(|sound| *uses.entry(fold(&sound.name).into()).or_default() += 1);
    let mut listing = Listing::new(FileKind::Package, Vec::new());
    for (index, EmbeddedFile { name, group, data }) in embedded.into_iter().enumerate() {
        let whole_name = if group.is_empty() { name.clone() } else { format!("{group}.{name}") };
        let name = if uses[&*fold(&name)] == 1 { name } else { whole_name.clone() };
        let mut warning = None;
        let read = data.and_then(|data| match data.is_empty() {
            true => Err(Error::new("it is empty")),
            false => read_sound(file, data, &mut warning),
        });
        let sound = read.map_or_else(|error| SoundInfo::unreadable(&error), |(_, sound)| sound);
        listing.warning = listing.warning.or(warning.map(|text| format!("sample '{name}': {text}")));
        listing.sounds.push(SoundInfo { name, ..sound });
        listing.aliases.push((whole_name, index));
    }
    listing
}
