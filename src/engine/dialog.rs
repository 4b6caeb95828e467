//! Voice lines: one at a time from each speaker, each with its subtitle.

use super::{Engine, Notice};
use crate::base::{ActorId, AssetPath, Number, Reason, Result, VoiceId, ensure, required};
use crate::voices::{Launch, PlayOptions};
use std::collections::{BTreeMap, VecDeque};

const MAX_QUEUED: usize = 1024;

struct Line {
    voice: VoiceId,
    name: AssetPath,
    /// It counts from the moment that its turn comes.
    delay: u64,
    released: bool,
    announced: bool,
}

/// By speaker, which is None for lines that come from nobody. A line that waits for no other has its voice there too.
#[derive(Default)]
pub struct Dialog(BTreeMap<(Option<ActorId>, Option<VoiceId>), VecDeque<Line>>);

impl Dialog {
    /// The line that `voice` is speaking.
    pub fn line_of(&self, voice: VoiceId) -> Option<&str> {
        self.0.values().filter_map(VecDeque::front).find(|line| line.voice == voice).map(|line| line.name.as_str())
    }
}

impl Engine {
    /// Plays a voice line in the current language, once `speaker` has finished its earlier lines.
    pub fn say(&mut self, speaker: Option<ActorId>, line: &str, options: &PlayOptions) -> Result<VoiceId> {
        let waiting = self.dialog.0.get(&(speaker, None)).map_or(0, VecDeque::len);
        ensure!(waiting < MAX_QUEUED, "a speaker can have {MAX_QUEUED} lines waiting at most");
        ensure!(
            options.slot.is_none() && options.looping != Some(true),
            "lines are queued, so they take no 'slot' or 'loop'"
        );
        let (voice, line) = self.launch_line(speaker, line, options)?;
        self.dialog.0.entry((speaker, None)).or_default().push_back(line);
        Ok(voice)
    }

    /// Plays a line whose turn a server has already decided.
    pub(super) fn say_alone(&mut self, line: &str, options: &PlayOptions) -> Result<VoiceId> {
        let (voice, line) = self.launch_line(None, line, options)?;
        self.dialog.0.insert((None, Some(voice)), [line].into());
        Ok(voice)
    }

    fn launch_line(&mut self, speaker: Option<ActorId>, line: &str, options: &PlayOptions) -> Result<(VoiceId, Line)> {
        let name = AssetPath::new(line)?;
        let path = required(self.io.cache.voice_line(name.as_str()), "line")?;
        let delay = options.delay.map_or(0, |delay| delay.frames());
        let (bus, priority) = (options.bus.clone().or(Some("dialog".into())), options.priority.or(Some(Number::ONE)));
        let options = PlayOptions { bus, priority, delay: None, ..options.clone() };
        let launch = match speaker {
            Some(actor) => self.prepare_on(actor, path.as_str(), &options),
            None => self.prepare(path.as_str(), &options),
        }?;
        self.io.cache.subtitle(name.as_str());
        let voice = self.launch(Launch { held: true, ..launch }, speaker.unwrap_or(self.local), &options);
        Ok((voice, Line { voice, name, delay, released: false, announced: false }))
    }

    /// Starts each speaker's next line. A speaker who is gone finishes the line it is on, and no more.
    pub(super) fn tend_dialog(&mut self) {
        self.dialog.0.retain(|(speaker, _), lines| {
            if speaker.is_some_and(|speaker| self.actors.get(speaker).is_none()) {
                let unspoken = lines.iter().filter(|line| !line.released);
                unspoken.for_each(|line| self.voices.end(&mut self.io, line.voice, Reason::Stopped));
            }
            while lines.pop_front_if(|line| self.voices.get(line.voice).is_none()).is_some() {}
            if let Some(line) = lines.front_mut().filter(|line| !line.released)
                && self.io.cache.subtitle(line.name.as_str()).is_some()
                && let Some(voice) = self.voices.get_mut(line.voice)
            {
                voice.release(self.io.trace.now + line.delay, 0);
                line.released = true;
            }
            !lines.is_empty()
        });
    }

    /// Gives the subtitle of each line that has just started within earshot.
    pub(super) fn announce_dialog(&mut self) {
        for (&(speaker, _), lines) in &mut self.dialog.0 {
            let Some(line) = lines.front_mut().filter(|line| !line.announced) else { continue };
            let Some(voice) = self.voices.get(line.voice).filter(|voice| voice.has_started()) else { continue };
            line.announced = true;
            let text =
                self.io.cache.subtitle(line.name.as_str()).filter(|text| !text.is_empty() && !voice.is_out_of_range());
            self.notices.extend(text.map(|text| Notice::Subtitle { text, speaker, voice: line.voice }));
        }
    }
}
