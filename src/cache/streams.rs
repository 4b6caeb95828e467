//! Opening, feeding and priming streams.

use super::budget::Room;
use super::entry::{Content, Form, Header, PartId, Phase};
use super::{Cache, Done, SoundId};
use crate::base::{CacheState, ErrorKind, Group, Piece, Reason, Result, StreamId, Timeline};
use crate::formats::{Codec, SoundInfo, Stored};
use crate::loader::{Handle, Lane, Memory};
use crate::stream::{Reel, Stream};

/// A sample that is decoded from its bank has this many seconds decoded at once, so that it starts on its frame.
const FIRST_PIECE: f64 = 0.1;

pub struct Open {
    pub stream: Stream,
    sound: SoundId,
    /// A bank's sample that is in memory.
    coded: Option<Memory>,
    failed: bool,
}

impl Cache {
    /// Opens a stream that plays from unrolled frame `at`, at about `pitch`. None means that it must be asked again.
    pub fn open_stream(
        &mut self,
        sound: SoundId,
        timeline: Timeline,
        at: u64,
        pitch: f64,
        music: bool,
    ) -> Result<Option<StreamId>, Reason> {
        let ready = self.primed.get_mut(&sound).filter(|_| at == 0).and_then(|(_, id)| {
            id.take_if(|id| self.streams.get_mut(*id).is_some_and(|open| open.stream.retime(timeline)))
        });
        let Some(id) = ready.map_or_else(|| self.new_stream(sound, timeline), |id| Ok(Some(id)))? else {
            return Ok(None);
        };
        // A module takes too long to read for the tick to do it.
        let rate = self.sound_info(sound).filter(|info| !matches!(info.codec, Codec::Module(_))).map(|info| info.rate);
        let (file, open) = (self.sound(sound).file, &mut self.streams[id]);
        if open.coded.is_none() {
            let whole = music && self.allows(Form::Whole);
            self.feed_stream(id, at);
            self.keep(PartId { file, form: if whole { Form::Whole } else { Form::Head } });
        } else if let Some(rate) = rate
            && let Some(mut reel) = open.stream.lend_reel(at)
        {
            let frames = FIRST_PIECE * pitch.max(1.0) * f64::from(rate);
            let piece = reel.next_piece(frames as u64, open.coded.clone(), None);
            self.take_piece(id, reel, piece);
        } else {
            self.feed_stream(id, at);
        }
        Ok(Some(id))
    }

    fn new_stream(&mut self, sound: SoundId, timeline: Timeline) -> Result<Option<StreamId>, Reason> {
        let file = self.file(self.sound(sound).file);
        let found = (&file.header, self.vfs.get(file.path.as_str()), self.sound_info(sound));
        let (Header::Read(catalog), Some(source), Some(info)) = found else { return Err(Reason::Failed) };
        let handle = Handle::new(source.clone(), catalog.bytes, catalog.stamp);
        let (info, coded) = (info.clone(), self.coded(sound, info));
        let (head, needed) =
            (PartId { file: self.sound(sound).file, form: Form::Head }, Stream::bytes(&info, timeline));
        let room = self.reserve(needed, Group::Demand);
        let refused = matches!(room, Room::None).then_some(needed);
        if std::mem::replace(&mut self.file_mut(head.file).stream_needs, refused) != refused {
            if let Some(needed) = refused {
                self.warn_no_room(head.file, "its stream buffers", needed);
            }
            self.part_mut(head).last_group = Some(Group::Partial);
            self.relist(head);
        }
        let charge = match room {
            Room::Reserved(charge) => charge,
            Room::Soon => return Ok(None),
            Room::None => return Err(Reason::NoRoom),
        };
        let stream = Stream::new(Reel::new(handle, &info, timeline, charge));
        Ok(Some(self.streams.insert(Open { stream, sound, coded, failed: false })))
    }

    fn coded(&self, sound: SoundId, info: &SoundInfo) -> Option<Memory> {
        let part = self.part(PartId { file: self.sound(sound).file, form: Form::Sounds });
        let Phase::Held { content: Content::Sounds(bank), .. } = &part.phase else { return None };
        let Stored::Coded(bytes) = bank.sounds.get(self.sound(sound).index?)? else { return None };
        Some(Memory { offset: info.data.start, bytes: bytes.clone() })
    }

    /// Asks for the next piece if a voice at unrolled frame `at` leaves room for one.
    pub fn feed_stream(&mut self, id: StreamId, at: u64) {
        let Some(mut reel) = self.streams.get_mut(id).and_then(|open| open.stream.lend_reel(at)) else { return };
        let open = &self.streams[id];
        let cached =
            PartId::all_of(self.sound(open.sound).file).into_iter().find_map(|id| match &self.part(id).phase {
                Phase::Held { content: Content::Bytes(bytes), .. } => Some(Memory { offset: 0, bytes: bytes.clone() }),
                _ => None,
            });
        let memory = open.coded.clone().or(cached);
        self.loader.submit(Lane::Stream, move |disk| {
            let piece = reel.next_piece(u64::MAX, memory, Some(disk));
            Done::Piece(id, reel, piece)
        });
    }

    pub(super) fn take_piece(&mut self, id: StreamId, mut reel: Box<Reel>, piece: Result<Piece>) {
        let Some(open) = self.streams.get_mut(id) else { return };
        match piece {
            Ok(piece) => {
                let (sound, warning) = (open.sound, reel.take_warning());
                open.stream.deliver(reel, piece);
                self.warnings.extend(warning.map(|warning| self.in_file(self.sound(sound).file, warning)));
            }
            Err(error) => {
                open.failed = true;
                let file = self.sound(self.streams[id].sound).file;
                if error.kind == ErrorKind::FileChanged {
                    self.renew(file);
                }
                self.errors.push(self.in_file(file, error));
            }
        }
    }

    /// The stream, and whether it has failed, so that no more pieces will come.
    pub fn stream(&mut self, id: StreamId) -> Option<(&mut Stream, bool)> {
        self.streams.get_mut(id).map(|open| (&mut open.stream, open.failed))
    }

    pub fn close_stream(&mut self, id: StreamId) {
        self.streams.remove(id);
    }

    pub(super) fn prime_streams(&mut self) {
        let unopened = self.primed.iter().filter(|(_, (_, stream))| stream.is_none() && self.settings.enabled);
        for (sound, looping) in unopened.map(|(&sound, &(looping, _))| (sound, looping)).collect::<Vec<_>>() {
            let timeline = self.sound_info(sound).map(|info| info.timeline(looping));
            if let Some(Ok(Some(id))) = timeline.map(|timeline| self.new_stream(sound, timeline)) {
                self.feed_stream(id, 0);
                self.primed.insert(sound, (looping, Some(id)));
            }
        }
    }

    /// The state of a stream asset whose header is read.
    pub(super) fn priming(&self, sound: SoundId) -> CacheState {
        let Some(&(looping, stream)) = self.primed.get(&sound) else { return CacheState::Cached };
        match (stream.and_then(|id| self.streams.get(id)), self.sound_info(sound)) {
            (Some(Open { failed: true, .. }), _) => CacheState::Failed,
            (Some(open), _) if open.stream.covers(0, 1) => CacheState::Cached,
            (_, None) => CacheState::NotFound,
            (None, Some(info)) if Stream::bytes(info, info.timeline(looping)) > self.room_for(Group::Demand) => {
                CacheState::NoRoom
            }
            _ => CacheState::Loading,
        }
    }

    pub(super) fn unprime(&mut self, sound: SoundId) {
        self.primed.remove(&sound).and_then(|(_, stream)| self.streams.remove(stream?));
        let file = self.sound(sound).file;
        self.file_mut(file).stream_needs = None;
        self.relist(PartId { file, form: Form::Head });
    }

    /// Frees the primed streams. They are primed again when there is room and sound is on.
    pub(super) fn unprime_all(&mut self) {
        for (_, stream) in self.primed.values_mut() {
            stream.take().and_then(|id| self.streams.remove(id));
        }
    }
}
