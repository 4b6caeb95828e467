//! The open streams, and those that are primed: kept ready to start on their frame.

use super::residency::{FileId, Form, PartContent, PartId, Phase, Reservation, Residency};
use super::sounds::{Sound, SoundTable};
use super::{Done, SoundId};
use crate::base::{CacheState, ErrorKind, Group, Piece, Reason, Result, StreamId, Timeline};
use crate::formats::{Codec, Stored};
use crate::loader::{FileHandle, Lane, Memory};
use crate::stream::{Stream, StreamDecoder};
use slotmap::SlotMap;
use std::collections::BTreeMap;

/// A sample that is decoded from its bank has this many seconds decoded at once, so that it starts on its frame.
const FIRST_PIECE: f64 = 0.1;

struct OpenStream {
    stream: Stream,
    file: FileId,
    /// The coded sample, if its bank is in memory.
    coded: Option<Memory>,
    failed: bool,
}

#[derive(Default)]
pub struct Streams {
    open: SlotMap<StreamId, OpenStream>,
    /// Each primed sound, whether it will loop, and its stream once that is open.
    primed: BTreeMap<SoundId, (bool, Option<StreamId>)>,
}

impl Streams {
    /// Gives the sound's primed stream if that will do, or else a new one. None means that it must be asked again.
    pub fn open(
        &mut self,
        residency: &mut Residency,
        id: SoundId,
        sound: &Sound,
        timeline: Timeline,
        at: u64,
    ) -> Result<Option<StreamId>, Reason> {
        if at == 0
            && let Some((_, primed)) = self.primed.get_mut(&id)
            && let Some(id) =
                primed.take_if(|id| self.open.get_mut(*id).is_some_and(|open| open.stream.retime(timeline)))
        {
            return Ok(Some(id));
        }
        self.add(residency, sound, timeline)
    }

    fn add(
        &mut self,
        residency: &mut Residency,
        sound: &Sound,
        timeline: Timeline,
    ) -> Result<Option<StreamId>, Reason> {
        let file = &residency.files()[sound.file];
        let found = (file.catalog(), &file.source, sound.info(residency.files()).cloned());
        let (Some(catalog), Some(source), Some(info)) = found else { return Err(Reason::Failed) };
        let handle = FileHandle::new(source.clone(), catalog.bytes, catalog.stamp);
        let coded = match file.bank().and_then(|bank| bank.sounds.get(sound.index()?)) {
            Some(Stored::Coded(bytes)) => Some(Memory { offset: info.data.start, bytes: bytes.clone() }),
            _ => None,
        };
        let stream = match residency.reserve_stream(sound.file, Stream::bytes(&info, timeline)) {
            Reservation::Granted(charge) => Stream::new(StreamDecoder::new(handle, &info, timeline, charge)),
            Reservation::Soon => return Ok(None),
            Reservation::NoRoom => return Err(Reason::NoRoom),
        };
        Ok(Some(self.open.insert(OpenStream { stream, file: sound.file, coded, failed: false })))
    }

    /// Gets the first piece of a stream that has just been opened. A sample in memory is decoded at once, and the piece
    /// is returned as a finished job.
    pub fn start(
        &mut self,
        residency: &mut Residency,
        id: StreamId,
        sound: &Sound,
        at: u64,
        pitch: f64,
        music: bool,
    ) -> Option<Done> {
        let open = &mut self.open[id];
        if open.coded.is_none() {
            let form = if music && residency.allows(Form::Whole) { Form::Whole } else { Form::Head };
            self.feed(residency, id, at);
            residency.keep(PartId { file: sound.file, form });
        } else if let Some(info) = sound.info(residency.files())
            // A module takes too long to read for the tick to do it.
            && !matches!(info.codec, Codec::Module(_))
            && let Some(mut decoder) = open.stream.lend_decoder(at)
        {
            let frames = FIRST_PIECE * pitch.max(1.0) * f64::from(info.rate);
            let piece = decoder.next_piece(frames as u64, open.coded.clone(), None);
            return Some(Done::Piece(id, decoder, piece));
        } else {
            self.feed(residency, id, at);
        }
        None
    }

    /// Asks for the next piece if a voice at unrolled frame `at` leaves room for one.
    pub fn feed(&mut self, residency: &mut Residency, id: StreamId, at: u64) {
        let Some(open) = self.open.get_mut(id) else { return };
        let Some(mut decoder) = open.stream.lend_decoder(at) else { return };
        let cached = PartId::all_of(open.file).into_iter().find_map(|id| match &residency.files()[id].phase {
            Phase::Held { content: PartContent::Bytes(bytes), .. } => Some(Memory { offset: 0, bytes: bytes.clone() }),
            _ => None,
        });
        let memory = open.coded.clone().or(cached);
        residency.loader.submit(Lane::Stream, move |disk| {
            let piece = decoder.next_piece(u64::MAX, memory, Some(disk));
            Done::Piece(id, decoder, piece)
        });
    }

    /// Returns the stream's file if that has changed, and so must be renewed.
    #[must_use]
    pub fn take_piece(
        &mut self,
        residency: &mut Residency,
        id: StreamId,
        mut decoder: Box<StreamDecoder>,
        piece: Result<Piece>,
    ) -> Option<FileId> {
        let open = self.open.get_mut(id)?;
        match piece {
            Ok(piece) => {
                decoder.take_warning().into_iter().for_each(|warning| residency.warn(open.file, warning));
                open.stream.deliver(decoder, piece);
                None
            }
            Err(error) => {
                open.failed = true;
                let changed = (error.kind == ErrorKind::FileChanged).then_some(open.file);
                residency.error(open.file, error);
                changed
            }
        }
    }

    /// The stream, and whether it has failed, so that no more pieces will come.
    pub fn get(&mut self, id: StreamId) -> Option<(&mut Stream, bool)> {
        self.open.get_mut(id).map(|open| (&mut open.stream, open.failed))
    }

    pub fn close(&mut self, id: StreamId) {
        self.open.remove(id);
    }

    pub fn bytes(&self) -> u64 {
        self.open.values().map(|open| open.stream.charged()).sum()
    }

    pub fn prime(&mut self, sound: SoundId, looping: bool) {
        self.primed.entry(sound).or_insert((looping, None));
    }

    pub fn unprime(&mut self, sound: SoundId) {
        self.primed.remove(&sound).and_then(|(_, stream)| self.open.remove(stream?));
    }

    /// Opens a stream for each primed sound that has none, if its header is read and there is room.
    pub fn open_primed(&mut self, residency: &mut Residency, sounds: &SoundTable) {
        let unopened = self.primed.iter().filter(|(_, (_, stream))| stream.is_none() && residency.settings().enabled);
        for (sound, looping) in unopened.map(|(&sound, &(looping, _))| (sound, looping)).collect::<Vec<_>>() {
            let timeline = sounds[sound].info(residency.files()).map(|info| info.timeline(looping));
            if let Some(Ok(Some(id))) = timeline.map(|timeline| self.add(residency, &sounds[sound], timeline)) {
                self.feed(residency, id, 0);
                self.primed.insert(sound, (looping, Some(id)));
            }
        }
    }

    /// Closes the streams of the primed sounds. They stay primed, and so are opened again.
    pub fn close_primed(&mut self) {
        for (_, stream) in self.primed.values_mut() {
            stream.take().and_then(|id| self.open.remove(id));
        }
    }

    /// The state of a stream asset whose header is read.
    pub fn state(&self, residency: &Residency, id: SoundId, sound: &Sound) -> CacheState {
        let Some(&(looping, stream)) = self.primed.get(&id) else { return CacheState::Cached };
        match (stream.and_then(|id| self.open.get(id)), sound.info(residency.files())) {
            (Some(OpenStream { failed: true, .. }), _) => CacheState::Failed,
            (Some(open), _) if open.stream.covers(0, 1) => CacheState::Cached,
            (_, None) => CacheState::NotFound,
            (None, Some(info))
                if Stream::bytes(info, info.timeline(looping)) > residency.budget().room_for(Group::Demand) =>
            {
                CacheState::NoRoom
            }
            _ => CacheState::Loading,
        }
    }
}
