//! Ogg Vorbis, FLAC and MPEG files, through symphonia.

use super::decoder::{PRE_ROLL, Packets};
use super::{Codec, FileKind, SoundInfo};
use crate::base::{LoopRange, Result, bail, ensure};
use crate::vfs::Reader;
use std::io::{self, Read, Seek, SeekFrom};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, well_known};
use symphonia::core::errors::Error as LibraryError;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::{Packet, PacketRef};
use symphonia::core::units::{Duration, Timestamp};

/// MPEG files often have a frame or two of rubbish, from tags or from being cut. Each such frame is silent.
const MAX_BAD_MPEG_FRAMES: u32 = 4;

pub fn read(reader: Box<dyn Reader>, length: u64) -> Result<(FileKind, SoundInfo)> {
    let (mut format, track, parameters) = open(reader, length)?;
    let (kind, codec) = match parameters.codec {
        well_known::CODEC_ID_VORBIS => (FileKind::Ogg, "vorbis"),
        well_known::CODEC_ID_FLAC => (FileKind::Flac, "flac"),
        well_known::CODEC_ID_MP3 => (FileKind::Mpeg, "mp3"),
        well_known::CODEC_ID_MP2 => (FileKind::Mpeg, "mp2"),
        well_known::CODEC_ID_MP1 => (FileKind::Mpeg, "mp1"),
        well_known::CODEC_ID_OPUS => bail!("it holds Opus, which Hark does not read; save it as Ogg Vorbis"),
        _ => bail!("its codec is not Vorbis, FLAC or MPEG"),
    };
    let mut tag = |key: &str| {
        let metadata = format.metadata();
        let revision = metadata.current()?;
        let mut tags = revision.media.tags.iter().chain(revision.per_track.iter().flat_map(|t| &t.metadata.tags));
        tags.find(|tag| tag.raw.key.eq_ignore_ascii_case(key))?.raw.value.to_string().trim().parse::<u64>().ok()
    };
    let (loop_start, loop_length, loop_end) = (tag("LOOPSTART"), tag("LOOPLENGTH"), tag("LOOPEND"));

    // An MPEG file's length is only an estimate unless its encoder wrote a tag, which also gives the delay.
    let frames = match track.num_frames.filter(|_| kind != FileKind::Mpeg || track.delay.is_some()) {
        Some(frames) => frames,
        None => std::iter::from_fn(|| next_packet(&mut *format, track.id).transpose())
            .try_fold(0, |frames: u64, packet| packet.map(|packet| frames.saturating_add(packet.dur.get())))?,
    };
    ensure!(frames > 0, "it holds no sound; it may be cut short");
    let loop_range = loop_start.and_then(|start| {
        let end = loop_length.map(|length| start.saturating_add(length)).or(loop_end);
        LoopRange::within(start, end.unwrap_or(frames), frames)
    });
    let (rate, channels) = (parameters.sample_rate.unwrap_or(0), parameters.channels.map_or(0, |set| set.count()));
    let (name, codec) = (String::new(), Codec::Container(codec));
    Ok((
        kind,
        SoundInfo {
            name,
            codec,
            rate,
            channels,
            frames,
            loop_range,
            data: 0..length,
            markers: Vec::new(),
            tempo: None,
        },
    ))
}

fn open(reader: Box<dyn Reader>, length: u64) -> Result<(Box<dyn FormatReader>, Track, AudioCodecParameters)> {
    let stream = MediaSourceStream::new(Box::new(Source(reader, length)), Default::default());
    let (hint, options, metadata) = Default::default();
    let format = symphonia::default::get_probe().probe(&hint, stream, options, metadata)?;
    let track = format.default_track(TrackType::Audio).cloned();
    let parameters = track.as_ref().and_then(|track| track.codec_params.as_ref()?.audio().cloned());
    let Some((track, parameters)) = track.zip(parameters) else { bail!("it has no audio track that Hark reads") };
    Ok((format, track, parameters))
}

fn next_packet(format: &mut dyn FormatReader, track: u32) -> Result<Option<Packet>> {
    loop {
        match format.next_packet() {
            Ok(Some(packet)) if packet.track_id != track => {}
            Err(LibraryError::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            packet => return Ok(packet?),
        }
    }
}

pub struct Container {
    format: Box<dyn FormatReader>,
    track: Track,
    decoder: PacketDecoder,
}

impl Container {
    pub fn new(reader: Box<dyn Reader>, sound: &SoundInfo) -> Result<Self> {
        let (format, track, parameters) = open(reader, sound.data.end)?;
        Ok(Self { format, track, decoder: PacketDecoder::new(&parameters, sound)? })
    }

    /// The timestamp of frame 0.
    fn origin(&self) -> i64 {
        self.track.start_ts.get().saturating_add(self.track.delay.unwrap_or(0).into()).max(0)
    }
}

impl Packets for Container {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        let Some(packet) = next_packet(&mut *self.format, self.track.id)? else { return Ok(None) };
        self.decoder.decode(&packet.as_packet_ref(), out)?;
        let end = packet.pts.get().saturating_add_unsigned(packet.trim_start.get() + packet.dur.get());
        Ok(Some(end.saturating_sub(self.origin()).max(0) as u64))
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        let ts = match frame.checked_sub(PRE_ROLL) {
            Some(earlier) => Timestamp::new(self.origin().saturating_add_unsigned(earlier)),
            None => self.track.start_ts,
        };
        self.format.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track.id })?;
        self.decoder.reset();
        Ok(())
    }
}

/// One of symphonia's codecs, giving interleaved floats.
pub struct PacketDecoder {
    inner: Box<dyn AudioDecoder>,
    channels: usize,
    bad_frames_left: u32,
}

impl PacketDecoder {
    pub fn parameters(codec: AudioCodecId, sound: &SoundInfo) -> AudioCodecParameters {
        let mut parameters = AudioCodecParameters::new();
        let channels = Channels::Discrete(sound.channels as u16);
        parameters.for_codec(codec).with_sample_rate(sound.rate).with_channels(channels);
        parameters
    }

    pub fn new(parameters: &AudioCodecParameters, sound: &SoundInfo) -> Result<Self> {
        let inner = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
        let mut decoder = Self { inner, channels: sound.channels, bad_frames_left: 0 };
        decoder.reset();
        Ok(decoder)
    }

    pub fn reset(&mut self) {
        self.inner.reset();
        let mpeg = [well_known::CODEC_ID_MP1, well_known::CODEC_ID_MP2, well_known::CODEC_ID_MP3];
        self.bad_frames_left = if mpeg.contains(&self.inner.codec_params().codec) { MAX_BAD_MPEG_FRAMES } else { 0 };
    }

    pub fn decode_bytes(&mut self, bytes: &[u8], frames: usize, out: &mut Vec<f32>) -> Result<()> {
        self.decode(&PacketRef::new(0, Timestamp::new(0), Duration::new(frames as u64), bytes), out)
    }

    fn decode(&mut self, packet: &PacketRef, out: &mut Vec<f32>) -> Result<()> {
        match self.inner.decode_ref(packet) {
            Ok(audio) => {
                let channels = audio.spec().channels().count();
                ensure!(
                    channels == self.channels,
                    "it has {channels} channels where its header says {}",
                    self.channels
                );
                audio.copy_to_vec_interleaved(out);
            }
            Err(_) if self.bad_frames_left > 0 => {
                self.bad_frames_left -= 1;
                out.resize(packet.dur.get() as usize * self.channels, 0.0);
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

struct Source(Box<dyn Reader>, u64);

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl MediaSource for Source {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.1)
    }
}
