//! Plays one player's music. A new song's voices are held until all are ready, and then start on one frame.

use super::{At, Change, Cue, Transition, Tune};
use crate::base::{
    Error, Event, Frame, Gain, Number, Reason, Seconds, Section, Settings, TICK_FRAMES, VoiceId, Word, to_seconds,
};
use crate::cache::SoundId;
use crate::lifecycle::Owner;
use crate::mixer::BusId;
use crate::patches::Replacements;
use crate::voices::{self, Launch, PlayOptions, Stop, TickContext, Voices};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

struct Playing {
    tune: Tune,
    /// The song's voice, and then one for each layer.
    voices: Vec<VoiceId>,
}

/// A change that has not happened yet. Until it does, it can be called off.
struct Next {
    /// None is silence.
    playing: Option<Playing>,
    change: Change,
}

/// A change is carried out once it is this near, which leaves time to smooth a cut.
const NOTICE: Frame = 2 * TICK_FRAMES;

/// More changes than this cannot wait for the ends of songs.
const MAX_QUEUED: usize = 1024;

/// The deck in a save. These names are a stored format.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedDeck {
    /// They put the song back in place, with what was to follow.
    pub changes: Vec<Change>,
    left_off: Vec<(String, Section, Seconds)>,
    layers: BTreeMap<String, Gain>,
}

#[derive(Default)]
pub struct Deck {
    queue: VecDeque<Change>,
    current: Option<Playing>,
    next: Option<Next>,
    /// The frame at which the last song has faded out.
    clear_at: Frame,
    /// The voices of songs that are fading out.
    leaving: Vec<VoiceId>,
    stingers: Vec<(VoiceId, At)>,
    /// Seconds into each song and section when it was last left.
    left_off: BTreeMap<(String, Section), Seconds>,
    /// Volumes from `music.layer`.
    layers: BTreeMap<String, Gain>,
}

/// Whether `earlier` puts a saved song back in place, which `later` is to fade out or to carry on.
fn must_start_before(earlier: &Change, later: &Change) -> bool {
    let song = |change: &Change| change.tune.as_ref().map(|tune| tune.song.clone());
    earlier.start.is_some() && later.start.is_none() && (fade_frames(later) > 0 || song(earlier) == song(later))
}

impl Deck {
    /// A stinger's voice belongs to `owner`.
    pub fn cue(
        &mut self,
        cue: Cue,
        owner: Owner,
        voices: &mut Voices,
        context: &mut TickContext,
        replaced: &Replacements,
    ) {
        match cue {
            Cue::Change(change) if change.at != At::Now && self.queue.len() >= MAX_QUEUED => {
                context
                    .trace
                    .warn(&Error::new(format!("{MAX_QUEUED} changes of music are waiting, so more are dropped")));
            }
            Cue::Change(change) => {
                if change.at == At::Now {
                    self.drop_changes_before(&change);
                }
                self.queue.push_back(*change);
            }
            Cue::Stinger { sound, at, volume } => {
                let options = PlayOptions { volume, ..PlayOptions::default() };
                let voice = launch(&sound, &options, None, owner, voices, context, replaced);
                self.stingers.extend(voice.map(|voice| (voice, at)));
            }
            Cue::Layer { name, volume, fade } => {
                set_layer(&mut self.layers, &name, volume);
                for playing in self.current.iter().chain(self.next.as_ref().and_then(|next| next.playing.as_ref())) {
                    if let Some(index) = playing.tune.layers.iter().position(|layer| layer.0 == name) {
                        let volume = volume.unwrap_or(playing.tune.layers[index].2);
                        playing.set_volume(index + 1, volume, fade, voices, context);
                    }
                }
            }
        }
    }

    /// A change that is due now makes the waiting ones pointless, but for a song that it must find playing.
    fn drop_changes_before(&mut self, change: &Change) {
        for dropped in std::mem::take(&mut self.queue) {
            if must_start_before(&dropped, change) {
                self.queue.push_back(dropped);
            } else if let Some((tune, start)) = dropped.tune.zip(dropped.start) {
                self.left_off.insert((tune.song, tune.section), start);
            }
        }
    }

    /// Starts the song again from where it is, if one of its files is among `names`.
    pub fn restart_if_playing(&mut self, names: &[SoundId], voices: &Voices, context: &mut TickContext) {
        let files =
            self.tune().into_iter().flat_map(|tune| tune.layers.iter().map(|layer| &layer.1).chain([&tune.sound]));
        if files.into_iter().any(|file| context.cache.sound_id(file).is_ok_and(|id| names.contains(&id))) {
            self.queue = self.plan(voices).into();
        }
    }

    /// `pending` are the cues that it has yet to be given.
    pub fn save(&self, voices: &Voices, pending: impl Iterator<Item = Cue>) -> SavedDeck {
        let left_off = self.left_off.clone().into_iter().map(|((song, section), at)| (song, section, at)).collect();
        let mut saved = SavedDeck { changes: self.plan(voices), left_off, layers: self.layers.clone() };
        for cue in pending {
            match cue {
                Cue::Change(change) => saved.changes.push(*change),
                Cue::Layer { name, volume, .. } => set_layer(&mut saved.layers, &name, volume),
                Cue::Stinger { .. } => {}
            }
        }
        saved
    }

    /// A deck that goes on from a save, with those of its changes that are `wanted`.
    pub fn restored(saved: &SavedDeck, mut wanted: impl FnMut(&Change) -> bool) -> Self {
        Self {
            queue: saved.changes.iter().filter(|change| wanted(change)).cloned().collect(),
            left_off: saved.left_off.iter().cloned().map(|(song, section, at)| ((song, section), at)).collect(),
            layers: saved.layers.clone(),
            ..Self::default()
        }
    }

    /// Makes the voices for the changes that are waiting.
    pub fn load(
        &mut self,
        voices: &mut Voices,
        context: &mut TickContext,
        settings: &Settings,
        replaced: &Replacements,
    ) {
        self.current.take_if(|playing| voices.get(playing.voices[0]).is_none());
        self.leaving.retain(|&id| voices.get(id).is_some());
        // A change at the end comes after one that is waiting. One on a beat needs a song to be playing first.
        let may_go = |deck: &Self, change: &Change| match (&deck.next, change.at) {
            (None, _) => true,
            (Some(next), At::Now) => !must_start_before(&next.change, change),
            (Some(_), at) => at != At::End && deck.current.is_some(),
        };
        while self.queue.front().is_some_and(|change| may_go(self, change)) {
            let Some(change) = self.queue.pop_front() else { break };
            self.prepare(change, voices, context, settings, replaced);
        }
    }

    fn prepare(
        &mut self,
        change: Change,
        voices: &mut Voices,
        context: &mut TickContext,
        settings: &Settings,
        replaced: &Replacements,
    ) {
        let tune = change.tune.as_ref().map(|tune| tune.chosen(settings));
        let is_same = |playing: &Playing| {
            change.start.is_none()
                && tune.as_ref().is_some_and(|tune| Tune { volume: tune.volume, ..playing.tune.clone() } == *tune)
        };
        let mut waiting = self.next.take().and_then(|next| next.playing);
        let kept = waiting.take_if(|playing| is_same(playing) && Some(&playing.tune) == tune.as_ref());
        if let Some(playing) = waiting {
            playing.end(voices, context);
        }
        let song = tune.as_ref().map(|tune| &*tune.song);
        if let (Some(playing), Some(tune)) =
            (self.current.as_mut().filter(|playing| is_same(playing) && playing.tune.looping), &tune)
        {
            if std::mem::replace(&mut playing.tune.volume, tune.volume) != tune.volume {
                playing.set_volumes(
                    &self.layers,
                    Some(Seconds::nearest(to_seconds(fade_frames(&change)))),
                    voices,
                    context,
                );
            }
            return;
        }
        if song.is_some() || self.current.is_some() {
            let section = tune.as_ref().map(|tune| &tune.section);
            context.trace.record(|| Event::Music { song, section, transition: change.transition.as_str() });
        }
        match tune.map(|tune| kept.or_else(|| self.launch(tune, &change, voices, context, replaced))) {
            // A song that cannot be played leaves the old one playing.
            Some(None) => {}
            playing => self.next = Some(Next { playing: playing.flatten(), change }),
        }
    }

    fn launch(
        &self,
        tune: Tune,
        change: &Change,
        voices: &mut Voices,
        context: &mut TickContext,
        replaced: &Replacements,
    ) -> Option<Playing> {
        let left_off = self.left_off.get(&(tune.song.clone(), tune.section.clone())).filter(|_| change.resume);
        let options = PlayOptions {
            looping: Some(tune.looping),
            start: change.start.or(left_off.copied()),
            ..Default::default()
        };
        let mut part = |sound: &str, volume: Gain| {
            let volume = Some(Gain::nearest(volume.get() * tune.volume.get()));
            launch(
                sound,
                &PlayOptions { volume, ..options.clone() },
                tune.region,
                Owner::RUN,
                voices,
                context,
                replaced,
            )
        };
        let mut ids = vec![part(&tune.sound, Gain::ONE)?];
        for (name, sound, volume) in &tune.layers {
            ids.push(part(sound, *self.layers.get(name).unwrap_or(volume)).unwrap_or_default());
        }
        Some(Playing { tune, voices: ids })
    }

    /// Carries out whatever is ready and due. Gives a tune that has turned out not to be playable.
    pub fn start(&mut self, voices: &mut Voices, context: &mut TickContext) -> Option<Tune> {
        let now = context.now();
        let mut ready = |id: &VoiceId| voices.get(*id).is_none_or(|voice| voice.is_ready(&mut context.cache));
        let loaded =
            self.next.iter().flat_map(|next| &next.playing).all(|playing| playing.voices.iter().all(&mut ready));
        for (id, at) in self.stingers.extract_if(.., |(id, _)| ready(id)).collect::<Vec<_>>() {
            let frame = self.boundary(at, voices, context);
            voices.each(id, |voice| voice.release(frame, 0));
        }

        let Next { mut playing, change } = self.next.take()?;
        if let Some(failed) = playing.take_if(|playing| voices.get(playing.voices[0]).is_none()) {
            failed.end(voices, context);
            return change.tune;
        }
        let (at, fade) = (self.boundary(change.at, voices, context), fade_frames(&change));
        // A fade gives the new song time to load, so it need not wait for that.
        let overlaps = fade == 0 || change.transition == Transition::Crossfade;
        let due = at < now + NOTICE && (loaded || !overlaps);
        if due {
            self.leave(&change, at, voices, context);
        }
        let from = if overlaps || self.leaving.is_empty() { at } else { self.clear_at.max(now) };
        if !(due && loaded && from < now + NOTICE) {
            self.next = Some(Next { playing, change });
            return None;
        }
        let fade_in = if overlaps { fade } else { 0 };
        playing
            .iter()
            .flat_map(|playing| &playing.voices)
            .for_each(|&id| voices.each(id, |voice| voice.release(from, fade_in)));
        self.current = playing;
        None
    }

    /// Has the current song stop, or start to fade, at frame `at`. No song that is still fading outlasts it.
    fn leave(&mut self, change: &Change, at: Frame, voices: &mut Voices, context: &mut TickContext) {
        let (equal_power, position) = (change.transition == Transition::Crossfade, self.position(voices));
        let stop =
            Stop { joined: change.at == At::End, equal_power, ..Stop::new(Reason::Replaced, at, fade_frames(change)) };
        if let Some(playing) = self.current.take() {
            let left_at = position.map_or(0.0, Seconds::get) + to_seconds(at - context.now());
            self.left_off.insert((playing.tune.song, playing.tune.section), Seconds::nearest(left_at));
            self.leaving.extend(playing.voices);
            self.clear_at = Frame::MAX;
        }
        self.leaving.iter().for_each(|&id| voices.stop(context, id, stop));
        self.leaving.retain(|&id| voices.get(id).is_some());
        self.clear_at = self.clear_at.min(at + stop.fade);
    }

    /// The next frame that is `at` in the current song.
    fn boundary(&self, at: At, voices: &Voices, context: &mut TickContext) -> Frame {
        let now = context.now();
        let current = self.current.as_ref().and_then(|playing| Some((&playing.tune, voices.get(playing.voices[0])?)));
        let Some((tune, voice)) = current.filter(|_| at != At::Now) else { return now };
        let bpm = tune.bpm.map(Number::get).or(context.cache.sound_info(voice.sound).and_then(|info| info.tempo));
        match (at, bpm.filter(|&bpm| bpm >= 1.0)) {
            (At::End, _) => voice.next_boundary(now, None),
            (At::Bar, Some(bpm)) => voice.next_boundary(now, Some(f64::from(tune.beats.max(1)) * 60.0 / bpm)),
            (_, Some(bpm)) => voice.next_boundary(now, Some(60.0 / bpm)),
            (_, None) => {
                let advice = "has no tempo, so the change comes at once; give it a bpm with music.define";
                context.trace.warn(&Error::new(format!("'{}' {advice}", tune.song)));
                now
            }
        }
    }

    /// Seconds into the current song.
    fn position(&self, voices: &Voices) -> Option<Seconds> {
        Some(Seconds::nearest(voices.get(self.current.as_ref()?.voices[0])?.position()))
    }

    /// The tune that is playing.
    pub fn tune(&self) -> Option<&Tune> {
        self.current.as_ref().map(|playing| &playing.tune)
    }

    /// The changes that would bring an idle deck to where this one is.
    fn plan(&self, voices: &Voices) -> Vec<Change> {
        let playing = self
            .position(voices)
            .map(|at| Change { start: Some(at), ..Change::to(self.tune().cloned(), Transition::Instant) });
        playing
            .into_iter()
            .chain(self.next.iter().map(|next| next.change.clone()))
            .chain(self.queue.iter().cloned())
            .collect()
    }

    /// Whether `tune` is what it will play once its waiting changes are over.
    pub fn leads_to(&self, tune: Option<&Tune>) -> bool {
        let last = self.queue.back().and_then(|change| change.tune.as_ref());
        match (last, tune) {
            (Some(last), Some(tune)) => {
                (&last.song, &last.section) == (&tune.song, &tune.section) || Some(&last.song) == tune.cd_track.as_ref()
            }
            (last, tune) => last.is_none() && tune.is_none(),
        }
    }

    /// Whether nothing is playing or about to.
    pub fn is_idle(&self, voices: &Voices) -> bool {
        self.queue.is_empty() && self.next.is_none() && self.position(voices).is_none()
    }
}

impl Playing {
    /// `part` is a place in `voices`.
    fn set_volume(&self, part: usize, volume: Gain, fade: Option<Seconds>, voices: &mut Voices, context: &TickContext) {
        let change = voices::VoiceChange {
            volume: Some(Gain::nearest(volume.get() * self.tune.volume.get())),
            fade,
            ..Default::default()
        };
        voices.each(self.voices[part], |voice| voice.change(&change, context.now()));
    }

    fn set_volumes(
        &self,
        layers: &BTreeMap<String, Gain>,
        fade: Option<Seconds>,
        voices: &mut Voices,
        context: &TickContext,
    ) {
        let volumes = [Gain::ONE]
            .into_iter()
            .chain(self.tune.layers.iter().map(|(name, _, volume)| *layers.get(name).unwrap_or(volume)));
        volumes.enumerate().for_each(|(part, volume)| self.set_volume(part, volume, fade, voices, context));
    }

    fn end(self, voices: &mut Voices, context: &mut TickContext) {
        self.voices.into_iter().for_each(|id| voices.end(context, id, Reason::Replaced));
    }
}

fn set_layer(layers: &mut BTreeMap<String, Gain>, name: &str, volume: Option<Gain>) {
    match volume {
        Some(volume) => layers.insert(name.into(), volume),
        None => layers.remove(name),
    };
}

fn fade_frames(change: &Change) -> Frame {
    change.fade.unwrap_or(Seconds::nearest(change.transition.seconds())).frames()
}

/// None if the sound cannot be played.
fn launch(
    name: &str,
    options: &PlayOptions,
    region: Option<(Seconds, Option<Seconds>)>,
    owner: Owner,
    voices: &mut Voices,
    context: &mut TickContext,
    replaced: &Replacements,
) -> Option<VoiceId> {
    let sound = context.cache.sound_id(name).map_err(|error| context.trace.error(&error)).ok()?;
    let sound = replaced.get(&sound).copied().unwrap_or(sound);
    let launch = Launch { music: true, held: true, region, ..Launch::new(owner, sound, BusId::MUSIC) };
    Some(voices.launch(context, launch, options, None)).filter(|&id| voices.get(id).is_some())
}
