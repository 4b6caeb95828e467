//! A file's sounds as the cache holds them. A bank costs about its file size, and a plain file is decoded whole.

use super::{Catalog, Codec, Decoder, FileKind, SoundInfo, decoder::guarded};
use crate::base::{Charge, Envelope, Error, Quantiser, Result, Sample, SampleData};
use crate::dsp::copy_frames;
use crate::dsp::ima::{FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES};
use crate::vfs::ReadSeek;
use std::io::SeekFrom;
use std::sync::Arc;

/// Bytes as they are in the file.
#[derive(Debug)]
pub struct Coded {
    pub bytes: Box<[u8]>,
    /// Their share of the budget, which ends with them.
    _charge: Arc<Charge>,
}

impl Coded {
    /// Reads `length` bytes from `offset` on.
    pub fn read(reader: &mut dyn ReadSeek, offset: u64, length: u64, charge: Arc<Charge>) -> Result<Self> {
        let mut bytes = vec![0; length as usize];
        reader.seek(SeekFrom::Start(offset))?;
        guarded(|| Ok(reader.read_exact(&mut bytes)?))?;
        Ok(Self { bytes: bytes.into(), _charge: charge })
    }
}

/// How one sound is held.
#[derive(Clone, Debug)]
pub enum Stored {
    /// The mixer plays it in place.
    Sample(Arc<Sample>),
    /// MPEG, Vorbis, FADPCM or a whole module, which is decoded as it plays.
    Coded(Arc<Coded>),
    /// It cannot be read, though the rest of its bank can.
    Failed(Error),
}

#[derive(Debug)]
pub struct Bank {
    /// In the order of the catalog.
    pub sounds: Vec<Stored>,
    /// About samples that were out of range.
    pub warnings: Vec<Error>,
}

impl Bank {
    /// What [`Bank::load`] will hold, from the headers alone.
    pub(super) fn bytes(catalog: &Catalog) -> u64 {
        let own = catalog.sounds.iter().enumerate().filter(|(index, _)| !repeats_previous(catalog, *index));
        own.map(|(_, sound)| stored_bytes(catalog.kind, sound)).sum()
    }

    /// `open` gives a reader of the file.
    pub fn load(open: impl Fn() -> Box<dyn ReadSeek>, catalog: &Catalog, charge: &Arc<Charge>) -> Result<Self> {
        let (mut sounds, mut warnings) = (Vec::<Stored>::with_capacity(catalog.sounds.len()), Vec::new());
        for (index, sound) in catalog.sounds.iter().enumerate() {
            let stored = match (sound.fault(), sounds.last()) {
                (Some(fault), _) => Stored::Failed(fault),
                (_, Some(previous)) if repeats_previous(catalog, index) => previous.clone(),
                _ => match store(open(), catalog.kind, sound, charge, &mut warnings) {
                    // Only a package's sounds are decoded here. In an FMOD bank, only the disk can have failed.
                    Err(error) if catalog.kind == FileKind::Package => Stored::Failed(sound.blame(error)),
                    stored => stored?,
                },
            };
            sounds.push(stored);
        }
        Ok(Self { sounds, warnings })
    }
}

fn repeats_previous(catalog: &Catalog, index: usize) -> bool {
    let shape = |index: usize| catalog.sounds.get(index).map(|s| (&s.data, &s.codec, s.channels, s.frames));
    (catalog.kind == FileKind::Module && index > 0) || shape(index) == shape(index.wrapping_sub(1))
}

fn stored_bytes(kind: FileKind, sound: &SoundInfo) -> u64 {
    let channels = sound.channels as u64;
    match (kind, &sound.codec) {
        (_, Codec::FsbMpeg | Codec::FsbVorbis { .. } | Codec::Fadpcm | Codec::Module(_)) => sound.bytes(),
        (_, Codec::FsbIma(_)) => sound.frames.div_ceil(FSB_BLOCK_FRAMES as u64) * FSB_BLOCK_BYTES as u64 * channels,
        (FileKind::Fsb | FileKind::Studio, Codec::Int { bytes: 1, .. }) => sound.frames * channels,
        _ => 2 * sound.frames * channels,
    }
}

fn store(
    mut reader: Box<dyn ReadSeek>,
    kind: FileKind,
    sound: &SoundInfo,
    charge: &Arc<Charge>,
    warnings: &mut Vec<Error>,
) -> Result<Stored> {
    let (frames, channels) = (sound.frames as usize, sound.channels);
    let mut raw = || Coded::read(&mut reader, sound.data.start, stored_bytes(kind, sound), charge.clone());
    let in_place = |data| {
        let mut sample = Sample {
            data,
            frames,
            channels,
            scale: Sample::FULL_SCALE,
            envelope: Envelope::default(),
            _charge: charge.clone(),
        };
        let mut stretch = [0; Envelope::STRETCH];
        sample.envelope = Envelope::measure(frames, |start| {
            let stretch = &mut stretch[..Envelope::STRETCH.min(frames - start)];
            (0..channels).fold(0, |peak, channel| {
                copy_frames(&sample, channel, start, stretch);
                peak.max(Envelope::peak_of(stretch))
            })
        });
        sample
    };
    let sample = match (kind, &sound.codec) {
        (_, Codec::FsbMpeg | Codec::FsbVorbis { .. } | Codec::Fadpcm | Codec::Module(_)) => {
            return Ok(Stored::Coded(Arc::new(raw()?)));
        }
        (_, Codec::FsbIma(layout)) => in_place(SampleData::Ima(raw()?.bytes, *layout)),
        (FileKind::Fsb | FileKind::Studio, Codec::Int { bytes: 1, unsigned, .. }) => {
            let mut bytes = raw()?.bytes;
            bytes.iter_mut().for_each(|byte| *byte ^= u8::from(*unsigned) << 7);
            in_place(SampleData::Bytes(bytes))
        }
        _ => {
            let mut quantiser = Quantiser::new(frames, channels);
            let mut decoder = Decoder::new(reader, sound)?;
            decoder.for_each(|samples| {
                quantiser.push(samples);
                Ok(())
            })?;
            warnings.extend(decoder.flaw().map(|flaw| flaw.warning(sound)));
            quantiser.finish(charge.clone())
        }
    };
    Ok(Stored::Sample(Arc::new(sample)))
}

impl AsRef<[u8]> for Coded {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
