//! Ogg Vorbis, FLAC and MPEG files, through symphonia.

use super::decoder::{PRE_ROLL, Packets, SHORTFALL};
use super::packet_decoder::PacketDecoder;
use super::{Codec, FileKind, SoundInfo};
use crate::base::{Error, LoopRange, Result, bail, ensure};
use crate::vfs::Reader;
use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use symphonia::core::codecs::audio::{AudioCodecParameters, well_known};
use symphonia::core::errors::Error as LibraryError;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

const MAX_DRIFTS: usize = 1024;
/// Room is made for as many samples as a header says, so one that says more than this for each byte is checked.
const TRUSTED_SAMPLES: u64 = 32;

pub fn read(reader: Box<dyn Reader>, length: u64) -> Result<(FileKind, SoundInfo)> {
    let (mut format, track, parameters) = open(&Source::new(reader, length))?;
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
    let stated = track.num_frames.filter(|_| kind != FileKind::Mpeg || track.delay.is_some());
    let (rate, channels) = (parameters.sample_rate.unwrap_or(0), parameters.channels.map_or(0, |set| set.count()));
    let present = match stated.filter(|frames| frames.saturating_mul(channels as u64) / TRUSTED_SAMPLES <= length) {
        Some(frames) => frames,
        None => std::iter::from_fn(|| next_packet(&mut *format, track.id).transpose())
            .try_fold(0, |frames: u64, packet| packet.map(|packet| frames.saturating_add(packet.dur.get())))?,
    };
    let frames = stated.unwrap_or(present);
    ensure!(frames.saturating_sub(present) <= SHORTFALL, "it is cut short: {present} of {frames} frames are there");
    ensure!(frames > 0, "it holds no sound; it may be cut short");
    let loop_range = loop_start.and_then(|start| {
        let end = loop_length.map(|length| start.saturating_add(length)).or(loop_end);
        LoopRange::within(start, end.unwrap_or(frames), frames)
    });
    let plain = SoundInfo::plain(Codec::Container(codec), rate, channels);
    Ok((kind, SoundInfo { frames, loop_range, data: 0..length, ..plain }))
}

fn open(source: &Source) -> Result<(Box<dyn FormatReader>, Track, AudioCodecParameters)> {
    source.lock().reader.rewind()?;
    let stream = MediaSourceStream::new(Box::new(source.clone()), Default::default());
    let (hint, options, metadata) = Default::default();
    let format = symphonia::default::get_probe().probe(&hint, stream, options, metadata);
    // The probe takes a read that fails for the file's end.
    let format = format.map_err(|error| source.lock().failure.take().unwrap_or_else(|| error.into()))?;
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
    /// For FLAC, which is opened again to go back. After a seek straight to a packet, symphonia's parser still looks
    /// for one that is later than the last that it read.
    reopen: Option<Source>,
    track: u32,
    decoder: PacketDecoder,
    /// The first packet's timestamp, and that of frame 0. A file that was cut from a longer one starts above 0.
    start: Timestamp,
    origin: i64,
    /// The first packet, until it is decoded.
    first: Option<Packet>,
    /// The frame after the last one decoded. None just after a seek, when only a timestamp can tell.
    end: Option<u64>,
    /// Real files have timestamps that jump. From each of these on, the frames counted were so many ahead of them.
    /// A loop's start has been played through before it is sought, so it is found exactly.
    drifts: BTreeMap<i64, i64>,
}

impl Container {
    pub fn new(reader: Box<dyn Reader>, sound: &SoundInfo) -> Result<Self> {
        let source = Source::new(reader, sound.data.end);
        let (mut format, track, parameters) = open(&source)?;
        let first = next_packet(&mut *format, track.id)?;
        let start = first.as_ref().map_or(track.start_ts, |packet| packet.pts);
        let origin =
            first.as_ref().map_or(0, |packet| start.get().saturating_add_unsigned(packet.trim_start.get())).max(0);
        Ok(Self {
            format,
            reopen: (parameters.codec == well_known::CODEC_ID_FLAC).then_some(source),
            track: track.id,
            decoder: PacketDecoder::new(&parameters, sound)?,
            start,
            origin,
            first,
            end: Some(0),
            drifts: BTreeMap::new(),
        })
    }
}

impl Packets for Container {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        let packet =
            self.first.take().map_or_else(|| next_packet(&mut *self.format, self.track), |first| Ok(Some(first)))?;
        let Some(packet) = packet else { return Ok(None) };
        self.decoder.decode(&packet.as_packet_ref(), out)?;
        let stamped = packet.pts.get().saturating_add_unsigned(packet.trim_start.get() + packet.dur.get());
        let stamped = stamped.saturating_sub(self.origin);
        let drift = self.drifts.range(..=stamped).next_back().map_or(0, |(_, &drift)| drift);
        let expected = stamped.saturating_add(drift).max(0) as u64;
        let counted = self.end.map_or(expected, |end| end + (out.len() / self.decoder.channels) as u64);
        if counted != expected && self.drifts.len() < MAX_DRIFTS {
            self.drifts.insert(stamped, (counted as i64).saturating_sub(stamped));
        }
        self.end = Some(counted);
        Ok(self.end)
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        if let Some(source) = self.reopen.as_ref().filter(|_| self.end.is_none_or(|end| frame < end + PRE_ROLL)) {
            self.format = open(source)?.0;
        }
        let earlier =
            frame.checked_sub(PRE_ROLL).map(|earlier| Timestamp::new(self.origin.saturating_add_unsigned(earlier)));
        self.format
            .seek(SeekMode::Accurate, SeekTo::Timestamp { ts: earlier.unwrap_or(self.start), track_id: self.track })?;
        self.decoder.reset();
        (self.first, self.end) = (None, None);
        Ok(())
    }
}

/// A file for symphonia, which takes ownership of it. A clone can open it again, and ask why a read failed.
#[derive(Clone)]
struct Source {
    shared: Arc<Mutex<Watched>>,
    length: u64,
}

struct Watched {
    reader: Box<dyn Reader>,
    failure: Option<Error>,
}

impl Source {
    fn new(reader: Box<dyn Reader>, length: u64) -> Self {
        Self { shared: Arc::new(Mutex::new(Watched { reader, failure: None })), length }
    }

    fn lock(&self) -> MutexGuard<'_, Watched> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Watched { reader, failure } = &mut *self.lock();
        reader.read(out).inspect_err(|error| *failure = Some(Error::new(error)))
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.lock().reader.seek(to)
    }
}

impl MediaSource for Source {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.length)
    }
}
