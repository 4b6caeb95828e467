//! The codecs that Hark decodes.

use super::{FlacInfo, ModuleSection, MpegForm, SoundPart};
use crate::base::ImaLayout;
use std::sync::Arc;

/// How a sound's bytes become frames.
#[derive(Clone, Debug, PartialEq)]
pub enum Codec {
    /// Integer PCM.
    Int {
        /// The size of a sample, from 1 to 4.
        bytes: u8,
        /// The high byte comes first.
        big_endian: bool,
        /// Silence is half way up the range.
        unsigned: bool,
    },
    /// Floating-point PCM.
    Float {
        /// The size of a sample, 4 or 8.
        bytes: u8,
        /// The high byte comes first.
        big_endian: bool,
    },
    /// G.711 mu-law.
    MuLaw,
    /// G.711 A-law.
    ALaw,
    /// Microsoft ADPCM.
    MsAdpcm {
        /// The size of a block of all channels.
        block_bytes: u16,
    },
    /// A WAV file's IMA ADPCM.
    WavIma {
        /// The size of a block of all channels.
        block_bytes: u16,
    },
    /// An AIFF-C file's IMA ADPCM.
    AppleIma,
    /// A bank's FADPCM, in blocks of 256 frames.
    Fadpcm,
    /// A bank's IMA ADPCM, in blocks of 64 frames.
    FsbIma(ImaLayout),
    /// A bank's MPEG frames.
    FsbMpeg,
    /// A bank's Vorbis packets.
    FsbVorbis {
        /// Names the setup header that the bank leaves out.
        setup_crc: u32,
    },
    /// The MPEG frames of a file.
    Mpeg {
        /// Their layer, rate and channels.
        form: MpegForm,
        /// The frames of sound that the encoder put before the start.
        lead_in: u16,
    },
    /// The frames of a FLAC file.
    Flac(FlacInfo),
    /// One link of an Ogg file, with its headers.
    Ogg {
        /// That of the codec inside.
        name: &'static str,
        /// False if its timestamps are known to disagree with its packets.
        has_true_stamps: bool,
    },
    /// One recording or more in turn, with their channels moved into a standard layout.
    Parts(Arc<[SoundPart]>),
    /// A bank's sample that cannot be read, and why.
    Unreadable(Arc<str>),
    /// The whole file, played from one of its orders.
    Module(ModuleSection),
}

impl Codec {
    /// Its short name, such as `pcm16` or `vorbis`.
    pub fn name(&self) -> String {
        match self {
            Self::Int { bytes, .. } => format!("pcm{}", 8 * bytes),
            Self::Float { bytes, .. } => format!("float{}", 8 * bytes),
            Self::MuLaw => "mulaw".into(),
            Self::ALaw => "alaw".into(),
            Self::MsAdpcm { .. } => "msadpcm".into(),
            Self::WavIma { .. } | Self::AppleIma | Self::FsbIma(_) => "ima".into(),
            Self::Fadpcm => "fadpcm".into(),
            Self::FsbMpeg => "mpeg".into(),
            Self::FsbVorbis { .. } => "vorbis".into(),
            Self::Mpeg { form, .. } => format!("mp{}", form.layer),
            Self::Flac(_) => "flac".into(),
            Self::Ogg { name, .. } => name.to_string(),
            Self::Parts(parts) => parts.first().map(|part| part.sound.codec.name()).unwrap_or_default(),
            Self::Unreadable(_) => "none".into(),
            Self::Module(section) => section.format.into(),
        }
    }

    /// Whether it can hold samples that are not finite.
    pub(crate) fn is_float(&self) -> bool {
        match self {
            Self::Parts(parts) => parts.iter().any(|part| part.sound.codec.is_float()),
            codec => matches!(codec, Self::Float { .. }),
        }
    }
}
