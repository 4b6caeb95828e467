//! A sound that is put together as it is decoded: from recordings that follow each other in one file, or from channels
//! that are not in a standard layout.

use super::decoder::Packets;
use super::speakers::{self, ChannelShare};
use super::{Codec, Decoder, SampleFlaw, SoundInfo};
use crate::base::{Result, Speaker, bail, ensure};
use crate::vfs::{self, ReadSeek};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

pub const MAX_PARTS: usize = 1024;

/// One recording in a file, as it is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct SoundPart {
    /// Its codec, form and bytes.
    pub sound: SoundInfo,
    /// The speakers of its channels, as a WAV file gives them. With 0 they go by their count.
    pub channel_mask: u32,
}

impl SoundPart {
    fn speakers(&self) -> Vec<Speaker> {
        speakers::of_mask(self.channel_mask, self.sound.channels)
    }
}

/// Refuses a file that has `count` parts already.
pub fn check_room(count: usize) -> Result<()> {
    ensure!(count < MAX_PARTS, "it is damaged, or joined from more than the limit of {MAX_PARTS} parts");
    Ok(())
}

/// The sound that plays `parts` in turn. Those at another rate than the first are left out, with a warning.
pub fn join(mut parts: Vec<SoundPart>, warning: &mut Option<String>) -> Result<SoundInfo> {
    parts.retain(|part| part.sound.frames > 0);
    parts.iter().try_for_each(|part| part.sound.check())?;
    let Some(rate) = parts.first().map(|part| part.sound.rate) else { bail!("it holds no sound; it may be cut short") };
    if let Some(other) = parts.iter().map(|part| part.sound.rate).find(|&other| other != rate) {
        *warning = Some(format!("it changes from {rate} Hz to {other} Hz, and only what is at {rate} Hz is played"));
        parts.retain(|part| part.sound.rate == rate);
    }
    let mut all = Vec::new();
    for speaker in parts.iter().flat_map(SoundPart::speakers) {
        if !all.contains(&speaker) {
            all.push(speaker);
        }
    }
    let channels = speakers::channels_for(&all);
    if let [only] = &parts[..]
        && only.sound.channels == channels
        && speakers::routes(&only.speakers(), channels).iter().all(|route| route.from == route.to)
    {
        return Ok(only.sound.clone());
    }
    let frames = parts.iter().map(|part| part.sound.frames).sum();
    let data = parts[0].sound.data.start..parts[parts.len() - 1].sound.data.end;
    Ok(SoundInfo { frames, data, ..SoundInfo::plain(Codec::Parts(parts.into()), rate, channels) })
}

/// The part that is being decoded.
struct OpenPart {
    index: usize,
    decoder: Decoder,
    routes: Vec<ChannelShare>,
}

pub struct PartPackets {
    file: SharedReader,
    parts: Arc<[SoundPart]>,
    /// The frame after each part.
    ends: Vec<u64>,
    channels: usize,
    open: Option<OpenPart>,
    at: u64,
    flaw: Option<SampleFlaw>,
}

impl PartPackets {
    pub fn new(reader: Box<dyn ReadSeek>, sound: &SoundInfo, parts: Arc<[SoundPart]>) -> Self {
        let file = SharedReader { reader: Arc::new(Mutex::new(reader)), at: 0, length: sound.data.end };
        let add = |end: &mut u64, part: &SoundPart| {
            *end += part.sound.frames;
            Some(*end)
        };
        let ends = parts.iter().scan(0, add).collect();
        Self { file, parts, ends, channels: sound.channels, open: None, at: 0, flaw: None }
    }
}

impl Packets for PartPackets {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        let index = self.ends.partition_point(|&end| end <= self.at);
        let Some(part) = self.parts.get(index) else { return Ok(None) };
        self.open.take_if(|open| open.index != index);
        let open = match &mut self.open {
            Some(open) => open,
            none => none.insert(OpenPart {
                index,
                decoder: Decoder::new(Box::new(self.file.clone()), &part.sound)?,
                routes: speakers::routes(&part.speakers(), self.channels),
            }),
        };
        let left = self.ends[index] - self.at;
        let stored = open.decoder.read(part.sound.frames - left, left)?.chunks_exact(part.sound.channels);
        self.at += stored.len() as u64;
        out.resize(stored.len() * self.channels, 0.0);
        for (played, stored) in out.chunks_exact_mut(self.channels).zip(stored) {
            open.routes.iter().for_each(|route| played[route.to] += route.gain * stored[route.from]);
        }
        self.flaw = self.flaw.max(open.decoder.flaw());
        Ok(Some(self.at))
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        self.at = frame;
        Ok(())
    }

    /// Each part's own decoder has silenced its wild samples.
    fn usual_peak(&mut self) -> Result<f32> {
        Ok(f32::INFINITY)
    }

    fn flaw(&self) -> Option<SampleFlaw> {
        self.flaw
    }
}

/// Lends the file to one part's decoder after another.
#[derive(Clone)]
struct SharedReader {
    reader: Arc<Mutex<Box<dyn ReadSeek>>>,
    at: u64,
    length: u64,
}

impl Read for SharedReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        reader.seek(SeekFrom::Start(self.at))?;
        let count = reader.read(out)?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for SharedReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        vfs::seek(&mut self.at, self.length, to)
    }
}
