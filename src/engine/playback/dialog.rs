//! Voice lines: one at a time from each speaker, each with its subtitle.

use super::Playback;
use crate::base::{ActorId, AssetPath, Frame, Reason, VoiceId};
use crate::engine::Notice;
use crate::world::Actors;
use std::collections::{BTreeMap, VecDeque};

struct Line {
    voice: VoiceId,
    name: AssetPath,
    /// It counts from the moment that its turn comes.
    delay: Frame,
    released: bool,
    announced: bool,
}

#[derive(Default)]
pub struct Dialog {
    /// By speaker, which is None for lines that come from nobody. A line that waits for no other has its voice there too.
    queues: BTreeMap<(Option<ActorId>, Option<VoiceId>), VecDeque<Line>>,
    subtitles: Vec<Notice>,
}

impl Dialog {
    /// The line that `voice` is speaking.
    pub fn line_of(&self, voice: VoiceId) -> Option<&str> {
        self.queues.values().filter_map(VecDeque::front).find(|line| line.voice == voice).map(|line| line.name.as_str())
    }

    pub fn lines_of(&self, speaker: Option<ActorId>) -> usize {
        self.queues.get(&(speaker, None)).map_or(0, VecDeque::len)
    }

    /// Takes a line whose voice is held. Unless it `waits`, it does not queue behind the speaker's other lines.
    pub fn add(&mut self, speaker: Option<ActorId>, voice: VoiceId, name: AssetPath, delay: Frame, waits: bool) {
        let line = Line { voice, name, delay, released: false, announced: false };
        self.queues.entry((speaker, (!waits).then_some(voice))).or_default().push_back(line);
    }

    /// Starts each speaker's next line. A speaker who is gone finishes the line it is on, and no more.
    pub fn tend(&mut self, actors: &Actors, playback: &mut Playback) {
        self.queues.retain(|(speaker, _), lines| {
            if speaker.is_some_and(|speaker| actors.get(speaker).is_none()) {
                lines.iter().filter(|line| !line.released).for_each(|line| playback.end(line.voice, Reason::Stopped));
            }
            while lines.pop_front_if(|line| playback.voices.get(line.voice).is_none()).is_some() {}
            if let Some(line) = lines.front_mut().filter(|line| !line.released)
                && playback.context.cache.subtitle(line.name.as_str()).is_some()
            {
                playback.voices.each(line.voice, |voice| voice.release(playback.context.now() + line.delay, 0));
                line.released = true;
            }
            !lines.is_empty()
        });
    }

    /// Notes the subtitle of each line that has just started within earshot.
    pub fn announce(&mut self, playback: &mut Playback) {
        for (&(speaker, _), lines) in &mut self.queues {
            let Some(line) = lines.front_mut().filter(|line| !line.announced) else { continue };
            let Some(voice) = playback.voices.get(line.voice).filter(|voice| voice.has_started()) else { continue };
            line.announced = true;
            let text = playback.context.cache.subtitle(line.name.as_str());
            if let Some(text) = text.filter(|text| !text.is_empty() && !voice.is_out_of_range()) {
                self.subtitles.push(Notice::Subtitle { text, speaker, voice: line.voice });
            }
        }
    }

    pub fn has_subtitles(&self) -> bool {
        !self.subtitles.is_empty()
    }

    pub(in crate::engine) fn take_subtitles(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.subtitles)
    }
}
