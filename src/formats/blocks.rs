//! Codecs whose blocks all have one size, so that any frame can be found by arithmetic: PCM and ADPCM.

use super::{Codec, SoundInfo, decoder::Packets, fsb::fadpcm, packet_decoder::PacketDecoder};
use crate::base::{ImaLayout, Result, Sample, bail, ensure};
use crate::dsp::ima::{FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES, ImaChannel, TOGETHER};
use crate::vfs::ReadSeek;
use std::io::SeekFrom;
use symphonia::core::codecs::audio::well_known::{
    CODEC_ID_ADPCM_IMA_QT, CODEC_ID_ADPCM_MS, CODEC_ID_PCM_ALAW, CODEC_ID_PCM_MULAW,
};

/// About this many frames are read at a time.
const BATCH_FRAMES: usize = 4096;

#[derive(Clone, Copy)]
pub struct Geometry {
    pub bytes: usize,
    pub frames: usize,
    /// For WAV's ADPCM, whose last block may be short: the bytes and frames of the header and of each unit after it.
    partial: Option<[(usize, usize); 2]>,
}

impl Geometry {
    pub fn of(sound: &SoundInfo) -> Result<Self> {
        let channels = sound.channels;
        let whole = |bytes: usize, frames| Ok(Self { bytes: bytes * channels, frames, partial: None });
        let (bytes, header, unit) = match sound.codec {
            Codec::Int { bytes, .. } | Codec::Float { bytes, .. } => return whole(bytes.into(), 1),
            Codec::MuLaw | Codec::ALaw => return whole(1, 1),
            Codec::FsbIma(_) => return whole(FSB_BLOCK_BYTES, FSB_BLOCK_FRAMES),
            Codec::Fadpcm => return whole(fadpcm::BLOCK_BYTES, fadpcm::BLOCK_FRAMES),
            Codec::AppleIma => return whole(34, 64),
            Codec::WavIma { block_bytes } => (usize::from(block_bytes), (4 * channels, 1), (4 * channels, 8)),
            Codec::MsAdpcm { block_bytes } => (usize::from(block_bytes), (7 * channels, 2), (channels, 2)),
            _ => bail!("{} has no fixed blocks", sound.codec.name()),
        };
        ensure!(bytes >= header.0, "its block size, {bytes}, is too small for its codec");
        Ok(Self { bytes, frames: header.1 + (bytes - header.0) / unit.0 * unit.1, partial: Some([header, unit]) })
    }

    pub fn frames_in(self, bytes: u64) -> u64 {
        let rest = (bytes % self.bytes as u64) as usize;
        let partial = self.partial.and_then(|[head, unit]| Some(head.1 + rest.checked_sub(head.0)? / unit.0 * unit.1));
        bytes / self.bytes as u64 * self.frames as u64 + partial.unwrap_or(0) as u64
    }
}

pub struct Blocks {
    reader: Box<dyn ReadSeek>,
    sound: SoundInfo,
    geometry: Geometry,
    /// For the codecs that symphonia decodes.
    library: Option<PacketDecoder>,
    next: u64,
    bytes: Vec<u8>,
}

impl Blocks {
    pub fn new(reader: Box<dyn ReadSeek>, sound: &SoundInfo) -> Result<Self> {
        let geometry = Geometry::of(sound)?;
        let codec = match sound.codec {
            Codec::MuLaw => Some(CODEC_ID_PCM_MULAW),
            Codec::ALaw => Some(CODEC_ID_PCM_ALAW),
            Codec::MsAdpcm { .. } => Some(CODEC_ID_ADPCM_MS),
            Codec::AppleIma => Some(CODEC_ID_ADPCM_IMA_QT),
            _ => None,
        };
        let library = codec.map(|codec| {
            let mut parameters = PacketDecoder::parameters(codec, sound);
            parameters.with_frames_per_block(geometry.frames as u64);
            PacketDecoder::new(
                parameters.with_max_frames_per_packet((BATCH_FRAMES + geometry.frames) as u64),
                sound.channels,
            )
        });
        Ok(Self { reader, sound: sound.clone(), geometry, library: library.transpose()?, next: 0, bytes: Vec::new() })
    }

    fn decode_ima(&self, layout: ImaLayout, out: &mut Vec<f32>) {
        let (Geometry { bytes, frames, .. }, channels) = (self.geometry, self.sound.channels);
        let mut left = Vec::new();
        let is_fsb = matches!(self.sound.codec, Codec::FsbIma(_));
        let (mut single, mut together) = (vec![0; frames], [[0; FSB_BLOCK_FRAMES]; TOGETHER]);
        for blocks in self.bytes.chunks(if is_fsb { TOGETHER * bytes } else { bytes }) {
            let start = out.len();
            out.resize(start + blocks.len() / bytes * frames * channels, 0.0);
            for channel in 0..channels {
                let lane = ImaChannel { layout, channel, channels };
                let plane = if is_fsb {
                    lane.decode_together(blocks, &mut together);
                    together.as_flattened()
                } else {
                    lane.decode(blocks, &mut single);
                    &single
                };
                if channels == 2 && channel == 0 {
                    left.clear();
                    left.extend_from_slice(plane);
                } else {
                    interleave(&left, plane, &mut out[start..], channel, channels);
                }
            }
        }
    }
}

impl Packets for Blocks {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        let Geometry { bytes, frames, .. } = self.geometry;
        let offset = self.next * bytes as u64;
        let length = self.sound.bytes().saturating_sub(offset).min((BATCH_FRAMES.div_ceil(frames) * bytes) as u64);
        if length == 0 {
            return Ok(None);
        }
        let blocks = (length as usize).div_ceil(bytes);
        self.bytes.resize(length as usize, 0);
        self.reader.seek(SeekFrom::Start(self.sound.data.start + offset))?;
        self.reader.read_exact(&mut self.bytes)?;
        self.bytes.resize(blocks * bytes, 0);

        if let Codec::Int { bytes, big_endian: true, .. } | Codec::Float { bytes, big_endian: true } = self.sound.codec
        {
            self.bytes.chunks_exact_mut(bytes.into()).for_each(<[u8]>::reverse);
        }
        let data = &self.bytes;
        match (&self.sound.codec, &mut self.library) {
            (_, Some(library)) => library.decode(data, blocks * frames, out)?,
            (Codec::Int { bytes: 1, unsigned, .. }, _) => integers::<1>(data, *unsigned, out),
            (Codec::Int { bytes: 2, unsigned, .. }, _) => integers::<2>(data, *unsigned, out),
            (Codec::Int { bytes: 3, unsigned, .. }, _) => integers::<3>(data, *unsigned, out),
            (Codec::Int { unsigned, .. }, _) => integers::<4>(data, *unsigned, out),
            (Codec::Float { bytes: 4, .. }, _) => out.extend(data.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b))),
            (Codec::Float { .. }, _) => out.extend(data.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b) as f32)),
            (Codec::FsbIma(layout), _) => self.decode_ima(*layout, out),
            (Codec::Fadpcm, _) => fadpcm::decode(data, self.sound.channels, out),
            _ => self.decode_ima(ImaLayout::Words, out),
        }
        self.next += blocks as u64;
        Ok(Some(self.next * frames as u64))
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        self.next = frame / self.geometry.frames as u64;
        Ok(())
    }

    /// A few programs write floats on the scale of 16-bit integers. This looks at stretches all over the sound.
    fn usual_peak(&mut self) -> Result<f32> {
        const STRETCHES: u64 = 16;
        let (resume_at, mut levels, mut stretch) = (self.next, Vec::new(), Vec::new());
        let stride = (self.sound.frames / STRETCHES).max(BATCH_FRAMES as u64);
        for frame in (0..self.sound.frames).step_by(stride as usize) {
            stretch.clear();
            self.seek(frame)?;
            self.next(&mut stretch)?;
            levels.extend(stretch.iter().map(|sample| sample.abs()).filter(|&level| level <= 32_768.0));
        }
        self.next = resume_at;
        levels.sort_unstable_by(f32::total_cmp);
        Ok(levels.get(levels.len() * 99 / 100).copied().unwrap_or(0.0))
    }
}

/// Mono and stereo, whose `left` comes with its right, have loops that vectorise.
fn interleave(left: &[i16], plane: &[i16], out: &mut [f32], channel: usize, channels: usize) {
    let levels = plane.iter().map(|&sample| f32::from(sample) * Sample::FULL_SCALE);
    match channels {
        1 => out.iter_mut().zip(levels).for_each(|(out, level)| *out = level),
        2 => (out.as_chunks_mut().0.iter_mut().zip(left).zip(levels))
            .for_each(|((out, &left), right)| *out = [f32::from(left) * Sample::FULL_SCALE, right]),
        _ => out.chunks_exact_mut(channels).zip(levels).for_each(|(frame, level)| frame[channel] = level),
    }
}

fn integers<const BYTES: usize>(data: &[u8], unsigned: bool, out: &mut Vec<f32>) {
    let flip = if unsigned { i32::MIN } else { 0 };
    out.extend(data.as_chunks::<BYTES>().0.iter().map(|bytes| {
        let mut word = [0; 4];
        word[4 - BYTES..].copy_from_slice(bytes);
        (i32::from_le_bytes(word) ^ flip) as f32 / 2_147_483_648.0
    }));
}
