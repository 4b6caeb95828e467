//! Plays one player's music. A new song's voices are held until all are ready, and then start on one frame.

use super::{At, Change, Cue, Section, Transition, Tune};
use crate::base::{Error, Event, Frame, Gain, Number, Owner, Reason, Seconds, Settings, VoiceId, Word, fold};
use crate::mixer::BusId;
use crate::voices::{self, Io, Launch, PlayOptions, Stop, Voice, Voices};
use std::collections::{BTreeMap, VecDeque};

struct Playing {
    tune: Tune,
    /// The song's voice, and then one for each layer.
    voices: Vec<VoiceId>,
}

struct Next {
    playing: Playing,
    change: Change,
}

#[derive(Default)]
pub struct Deck {
    queue: VecDeque<Change>,
    current: Option<Playing>,
    next: Option<Next>,
    /// The frame at which the last song has faded out.
    clear_at: Frame,
    stingers: Vec<(VoiceId, At)>,
    /// Seconds into each song and section when it was last left.
    pub left_off: BTreeMap<(String, Section), Seconds>,
    /// Volumes from `music.layer`.
    pub layers: BTreeMap<String, Gain>,
}

impl Deck {
    pub fn cue(&mut self, cue: Cue, voices: &mut Voices, io: &mut Io) {
        match cue {
            Cue::Change(change) => {
                // What is due now makes all that was asked before it pointless.
                self.queue.retain(|_| change.at != At::Now);
                self.queue.push_back(*change);
            }
            Cue::Stinger { sound, at, volume } => {
                let voice = launch(&sound, &PlayOptions { volume, ..PlayOptions::default() }, None, voices, io);
                self.stingers.extend(voice.map(|voice| (voice, at)));
            }
            Cue::Layer { name, volume, fade } => {
                for playing in self.current.iter().chain(self.next.as_ref().map(|next| &next.playing)) {
                    let layer = playing.tune.layers.iter().position(|layer| layer.0 == fold(&name));
                    if let Some(voice) = layer.and_then(|layer| voices.get_mut(*playing.voices.get(layer + 1)?)) {
                        let volume = Some(Gain::nearest(volume.get() * playing.tune.volume.get()));
                        voice.change(&voices::VoiceChange { volume, fade, ..Default::default() }, io.trace.now);
                    }
                }
                self.layers.insert(fold(&name).into(), volume);
            }
        }
    }

    /// Makes the voices for the changes that are waiting.
    pub fn load(&mut self, voices: &mut Voices, io: &mut Io, settings: &Settings) {
        self.current.take_if(|playing| voices.get(playing.voices[0]).is_none());
        // A change at the end of a song that is still loading has to wait for that song.
        while let Some(change) = self.queue.pop_front_if(|change| self.next.is_none() || change.at == At::Now) {
            let tune = change.tune.as_ref().map(|tune| tune.chosen(settings));
            let is_same = |playing: &Playing| change.start.is_none() && Some(&playing.tune) == tune.as_ref();
            if self.next.as_ref().is_some_and(|next| is_same(&next.playing)) {
                continue;
            }
            self.next.take().into_iter().for_each(|next| next.playing.end(voices, io));
            if self.current.as_ref().is_some_and(|playing| is_same(playing) && playing.tune.looping) {
                continue;
            }
            let song = tune.as_ref().map(|tune| &*tune.song);
            io.trace.record(|| Event::Music { song, transition: change.transition.as_str() });
            match tune.map(|tune| self.launch(tune, &change, voices, io)) {
                // A song that cannot be played leaves the old one playing.
                Some(None) => {}
                Some(Some(playing)) => {
                    // A fade gives the new song time to load, so it need not wait for that.
                    if change.transition != Transition::Crossfade && fade_frames(&change) > 0 {
                        self.leave(&change, voices, io);
                    }
                    self.next = Some(Next { playing, change });
                }
                None => _ = self.leave(&change, voices, io),
            }
        }
    }

    fn launch(&self, tune: Tune, change: &Change, voices: &mut Voices, io: &mut Io) -> Option<Playing> {
        let left_off = self.left_off.get(&(tune.song.clone(), tune.section.clone())).filter(|_| change.resume);
        let options = PlayOptions {
            looping: Some(tune.looping),
            start: change.start.or(left_off.copied()),
            ..Default::default()
        };
        let mut part = |sound: &str, volume: Gain| {
            let volume = Some(Gain::nearest(volume.get() * tune.volume.get()));
            launch(sound, &PlayOptions { volume, ..options.clone() }, tune.region, voices, io)
        };
        let mut ids = vec![part(&tune.sound, Gain::ONE)?];
        for (name, sound, volume) in &tune.layers {
            ids.push(part(sound, *self.layers.get(name).unwrap_or(volume)).unwrap_or_default());
        }
        Some(Playing { tune, voices: ids })
    }

    /// Starts whatever is ready.
    pub fn start(&mut self, voices: &mut Voices, io: &mut Io) {
        let mut ready = |id: &VoiceId| voices.get(*id).is_none_or(|voice| voice.is_ready(&mut io.cache));
        let stingers: Vec<_> = self.stingers.extract_if(.., |(id, _)| ready(id)).collect();
        if let Some(Next { playing, change }) = self.next.take_if(|next| next.playing.voices.iter().all(&mut ready)) {
            if voices.get(playing.voices[0]).is_none() {
                playing.end(voices, io);
            } else {
                let (frame, fade_in) = match self.leave(&change, voices, io) {
                    Some(frame) if change.transition == Transition::Crossfade => (frame, fade_frames(&change)),
                    _ if change.transition == Transition::Crossfade => (io.trace.now, fade_frames(&change)),
                    _ if change.at == At::Now && fade_frames(&change) == 0 => (io.trace.now, 0),
                    _ => (self.clear_at.max(io.trace.now), 0),
                };
                for &id in &playing.voices {
                    voices.get_mut(id).into_iter().for_each(|voice| voice.release(frame, fade_in));
                }
                self.current = Some(playing);
            }
        }
        for (id, at) in stingers {
            let frame = self.boundary(at, voices, io);
            voices.get_mut(id).into_iter().for_each(|voice| voice.release(frame, 0));
        }
    }

    /// Schedules the end of the current song, if there is one, and gives the frame at which that begins.
    fn leave(&mut self, change: &Change, voices: &mut Voices, io: &mut Io) -> Option<Frame> {
        let (at, position) = (self.boundary(change.at, voices, io), self.position(voices));
        let playing = self.current.take()?;
        if change.at == At::Now && !voices.get(playing.voices[0]).is_some_and(Voice::has_started) {
            playing.end(voices, io);
            return None;
        }
        let equal_power = change.transition == Transition::Crossfade;
        let stop =
            Stop { joined: change.at == At::End, equal_power, ..Stop::new(Reason::Replaced, at, fade_frames(change)) };
        playing.voices.iter().for_each(|&id| voices.stop(io, id, stop));
        self.clear_at = at + stop.fade;
        let left_at = position.map_or(0.0, Seconds::get) + crate::base::to_seconds(at - io.trace.now);
        self.left_off.insert((playing.tune.song, playing.tune.section), Seconds::nearest(left_at));
        Some(at)
    }

    /// The next frame that is `at` in the current song.
    fn boundary(&self, at: At, voices: &Voices, io: &mut Io) -> Frame {
        let now = io.trace.now;
        let current = self.current.as_ref().and_then(|playing| Some((&playing.tune, voices.get(playing.voices[0])?)));
        let Some((tune, voice)) = current.filter(|_| at != At::Now) else { return now };
        let bpm = tune.bpm.map(Number::get).or(io.cache.sound_info(voice.sound).and_then(|info| info.tempo));
        match (at, bpm.filter(|&bpm| bpm >= 1.0)) {
            (At::End, _) => voice.next_boundary(now, None),
            (At::Bar, Some(bpm)) => voice.next_boundary(now, Some(f64::from(tune.beats.max(1)) * 60.0 / bpm)),
            (_, Some(bpm)) => voice.next_boundary(now, Some(60.0 / bpm)),
            (_, None) => {
                let advice = "has no tempo, so the change comes at once; give it a bpm with music.define";
                io.trace.warn(&Error::new(format!("'{}' {advice}", tune.song)));
                now
            }
        }
    }

    /// Seconds into the current song.
    pub fn position(&self, voices: &Voices) -> Option<Seconds> {
        Some(Seconds::nearest(voices.get(self.current.as_ref()?.voices[0])?.position()))
    }

    /// Seconds into `tune`, if that is what is playing.
    pub fn position_in(&self, tune: &Tune, voices: &Voices) -> Option<Seconds> {
        self.position(voices).filter(|_| self.current.as_ref().is_some_and(|playing| playing.tune == *tune))
    }

    /// Whether nothing is playing or about to.
    pub fn is_idle(&self, voices: &Voices) -> bool {
        self.queue.is_empty() && self.next.is_none() && self.position(voices).is_none()
    }
}

impl Playing {
    fn end(self, voices: &mut Voices, io: &mut Io) {
        self.voices.into_iter().for_each(|id| voices.end(io, id, Reason::Replaced));
    }
}

fn fade_frames(change: &Change) -> Frame {
    change.fade.unwrap_or(Seconds::nearest(change.transition.seconds())).frames()
}

/// None if the sound cannot be played.
fn launch(
    name: &str,
    options: &PlayOptions,
    region: Option<(Seconds, Option<Seconds>)>,
    voices: &mut Voices,
    io: &mut Io,
) -> Option<VoiceId> {
    let sound = io.cache.sound_id(name).map_err(|error| io.trace.error(&error)).ok()?;
    let launch = Launch { music: true, held: true, region, ..Launch::new(Owner::RUN, sound, BusId::MUSIC) };
    Some(voices.launch(io, launch, options, None)).filter(|&id| voices.get(id).is_some())
}
