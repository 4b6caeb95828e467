//! Every sound that was asked to play, heard or not. Imports `base`, `cache` and `mixer`.
//!
//! Each tick, [`Voices::choose`] works out how loud each voice is and which get the mixer, and [`Voices::drive`]
//! tells the mixer and moves every voice on. A voice that is not heard keeps time and costs the mixer nothing.

mod blend;
mod change;
mod context;
mod groups;
mod hdr;
mod launch;
mod limit;
mod occlusion;
mod options;
mod spatial;
mod voice;

pub use blend::{Blend, Control, HapticCue, Rumble, Shake, Trim};
pub use change::VoiceChange;
pub use context::TickContext;
pub use hdr::{HdrOptions, HdrPreset};
pub use launch::Launch;
pub use occlusion::Occlusion;
pub(crate) use options::sound_options;
pub use options::{Cone, Param, Params, PlayOptions, Rolloff, RolloffKind};
pub use spatial::{Falloff, Listener, Motion};
pub use voice::{Stop, Voice, overload_warning};

use crate::base::{ActorId, Event, Frame, Reason, Status, VoiceId};
use crate::cache::{Cache, FileId};
use crate::lifecycle::{Owner, Tally};
use slotmap::SlotMap;
use std::collections::VecDeque;

/// Beyond this many voices at once, heard or not, a play ends with `voice_limit`.
const MAX_LIVE: usize = 1 << 18;
/// This many ended voices can still say why they ended.
const MAX_REMEMBERED: usize = 1 << 16;

/// What a [`VoiceId`] stands for.
enum HandleTarget {
    /// The voice's index in `Voices::live`.
    Live(usize),
    /// The voices of one play of a patch.
    Group(Vec<VoiceId>),
    /// A handle for a loop that a load has yet to start.
    Reserved,
    Ended {
        reason: Reason,
        duration: Option<f64>,
        position: f64,
    },
}

/// What happened to a voice, for scripts to hear about at the next tick.
pub enum VoiceNotice {
    Ended(VoiceId, Reason),
    Marker(VoiceId, String),
    /// A shake or a rumble, its strength at the listener, and the frame at which its sound starts.
    Haptic(VoiceId, HapticCue, f64, Frame),
}

#[derive(Default)]
pub struct Voices {
    records: SlotMap<VoiceId, HandleTarget>,
    live: Vec<Voice>,
    remembered: VecDeque<VoiceId>,
    plays: u64,
    /// Voices that end inside the tick just sent, and when.
    finishing: Vec<(VoiceId, Reason, Frame)>,
    limiter: limit::VoiceLimiter,
    pub notices: Vec<VoiceNotice>,
    pub hdr: hdr::Hdr,
    pub tally: Tally,
}

/// The world as the voices need it for one tick.
pub struct Scene<'a, F: Fn(ActorId) -> Option<Motion>> {
    /// None until the player whose ears are used has joined.
    pub listener: Option<Listener>,
    pub motion_of: F,
    pub limit: usize,
    pub units_per_meter: f64,
    pub buses: &'a [BusState],
    /// The amount of each parameter, by its number.
    pub parameters: &'a [f64],
}

/// What a bus, with those above it, does to its voices.
#[derive(Clone, Copy)]
pub struct BusState {
    /// It is paused by `game.pause`.
    pub held: bool,
    /// From snapshots. This comes before the HDR window.
    pub gain: f32,
    pub pitch: f64,
    /// The volume sliders under the master's, which the mixer applies.
    pub volume: f32,
    pub reverberates: bool,
}

impl Voices {
    /// Makes a voice. It may have ended already, if its sound cannot be had.
    pub fn launch(
        &mut self,
        context: &mut TickContext,
        launch: Launch,
        options: &PlayOptions,
        refusal: Option<Reason>,
    ) -> VoiceId {
        self.plays += 1;
        let id = self.records.insert(HandleTarget::Live(self.live.len()));
        let asked = launch.asked;
        let mut voice = Voice::new(id, self.plays, launch, options, context.now());
        let place = context.trace.recorder.as_ref().and_then(|_| (context.trace.locate)());
        context.trace.record(|| Event::Play {
            voice: voice.serial,
            sound: context.cache.sound_name(voice.sound),
            asked: asked.map(|asked| context.cache.sound_name(asked)),
            position: voice.motion.map(|motion| motion.position.into()),
            place,
        });
        context.cache.pin(voice.sound);
        let refusal = refusal.or((self.live.len() >= MAX_LIVE).then_some(Reason::VoiceLimit));
        let refusal = refusal.or_else(|| voice.load(context).err());
        self.tally.add(voice.owner, 1);
        self.live.push(voice);
        if let Some(reason) = refusal {
            self.end(context, id, reason);
        }
        id
    }

    /// Works out each voice's gain and pitch for this tick, and which voices are virtual.
    pub fn choose(&mut self, context: &mut TickContext, scene: &Scene<impl Fn(ActorId) -> Option<Motion>>) {
        let mut ended = Vec::new();
        // The later passes are skipped unless a voice needs them.
        let (mut any_streamed, mut any_hdr, mut any_amplified) = (false, false, false);
        for voice in &mut self.live {
            if let Err(reason) = voice.update_gain_and_pitch(context, scene) {
                ended.push((voice.id, reason));
            }
            any_streamed |= voice.is_streamed();
            any_hdr |= voice.has_loudness();
            any_amplified |= voice.level > 1.0;
        }
        ended.drain(..).for_each(|(id, reason)| self.end(context, id, reason));
        if any_hdr {
            self.hdr.apply(context, &mut self.live)
        } else {
            self.hdr.follow(f32::NEG_INFINITY)
        }
        if any_amplified {
            self.live.iter_mut().for_each(|voice| voice.contain_overload(context, scene.buses));
        }
        if self.live.len() > scene.limit {
            self.limiter.cull(&mut self.live, scene.limit, scene.buses, context.now());
        }
        if any_streamed {
            let streamed = self.live.iter_mut().filter(|voice| voice.is_streamed());
            ended.extend(streamed.filter_map(|voice| Some((voice.id, voice.update_stream(&mut context.cache).err()?))));
            ended.into_iter().for_each(|(id, reason)| self.end(context, id, reason));
        }
    }

    /// Tells the mixer about each voice, and moves each on by a tick.
    pub fn drive(&mut self, context: &mut TickContext) {
        for voice in &mut self.live {
            if let Some((reason, frame)) = voice.drive(context, &mut self.notices) {
                voice.release_track(context);
                self.finishing.push((voice.id, reason, frame));
            }
        }
    }

    /// Of two stops, the one that is over sooner counts.
    pub fn stop(&mut self, context: &mut TickContext, id: VoiceId, stop: Stop) {
        for id in self.members(id) {
            if self.get_mut(id).is_some_and(|voice| !voice.schedule_stop(stop, context.now())) {
                self.end(context, id, stop.reason);
            }
        }
    }

    /// Makes every voice let go of its sound, as the cache is about to.
    pub fn let_go(&mut self, context: &mut TickContext) {
        self.live.iter_mut().for_each(|voice| voice.drop_sound(context));
    }

    /// Ends the voices that finished in the last tick.
    pub fn retire(&mut self, context: &mut TickContext) {
        let mut finishing = std::mem::take(&mut self.finishing);
        finishing.drain(..).for_each(|(id, reason, frame)| self.remove(context, id, reason, frame));
        self.finishing = finishing;
    }

    /// Ends a voice now. If it is sounding, the mixer fades it over the coming tick.
    pub fn end(&mut self, context: &mut TickContext, id: VoiceId, reason: Reason) {
        self.members(id).for_each(|id| self.remove(context, id, reason, context.now()));
    }

    pub fn end_all(&mut self, context: &mut TickContext, reason: Reason, doomed: impl Fn(&Voice, &Cache) -> bool) {
        let doomed: Vec<_> =
            self.live.iter().filter(|voice| doomed(voice, &context.cache)).map(|voice| voice.id).collect();
        doomed.into_iter().for_each(|id| self.end(context, id, reason));
    }

    fn remove(&mut self, context: &mut TickContext, id: VoiceId, reason: Reason, frame: Frame) {
        if let Some(HandleTarget::Reserved) = self.records.get(id) {
            return self.remember(id, reason, None, 0.0);
        }
        let Some(&HandleTarget::Live(index)) = self.records.get(id) else { return };
        let mut voice = self.live.swap_remove(index);
        if let Some(moved) = self.live.get(index) {
            self.records[moved.id] = HandleTarget::Live(index);
        }
        let group = voice.group.filter(|&group| self.leave_group(group, id));
        for id in [id].into_iter().chain(group) {
            self.remember(id, reason, voice.duration(), voice.position());
        }
        self.tally.subtract(voice.owner, 1);
        voice.drop_sound(context);
        context.cache.unpin(voice.sound);
        let (sound, heard) = (context.cache.sound_name(voice.sound), voice.was_heard());
        context.trace.record(|| Event::VoiceEnd { voice: voice.serial, sound, reason, frame, heard });
    }

    fn remember(&mut self, id: VoiceId, reason: Reason, duration: Option<f64>, position: f64) {
        self.records[id] = HandleTarget::Ended { reason, duration, position };
        self.notices.push(VoiceNotice::Ended(id, reason));
        self.remembered.push_back(id);
        if self.remembered.len() > MAX_REMEMBERED {
            self.remembered.pop_front().map(|oldest| self.records.remove(oldest));
        }
    }

    /// A handle that is `pending` until [`Voices::supersede`] gives it a voice.
    pub fn reserve(&mut self) -> VoiceId {
        self.records.insert(HandleTarget::Reserved)
    }

    pub fn is_reserved(&self, id: VoiceId) -> bool {
        matches!(self.records.get(id), Some(HandleTarget::Reserved))
    }

    /// How many voices there have been. It is the last one's serial number.
    pub fn plays(&self) -> u64 {
        self.plays
    }

    /// None once it has ended. For a patch it gives a playing voice if there is one, then a pending, then a virtual.
    pub fn get(&self, id: VoiceId) -> Option<&Voice> {
        match self.records.get(id)? {
            HandleTarget::Live(index) => self.live.get(*index),
            HandleTarget::Group(members) => {
                let order = [Status::Playing, Status::Pending, Status::Virtual];
                let rank =
                    |voice: &&Voice| order.iter().position(|&status| status == voice.status()).unwrap_or(order.len());
                members.iter().filter_map(|&member| self.get(member)).min_by_key(rank)
            }
            HandleTarget::Ended { .. } | HandleTarget::Reserved => None,
        }
    }

    pub fn get_mut(&mut self, id: VoiceId) -> Option<&mut Voice> {
        if let HandleTarget::Live(index) = self.records.get(id)? { self.live.get_mut(*index) } else { None }
    }

    pub fn live(&self) -> &[Voice] {
        &self.live
    }

    /// Gives `heir` the one-shots of the `doomed` owners that have started, so that they finish.
    pub fn pass_on_one_shots(&mut self, doomed: impl Fn(Owner) -> bool, heir: Owner) {
        for voice in self.live.iter_mut().filter(|voice| doomed(voice.owner) && !voice.looping && voice.has_started()) {
            self.tally.subtract(std::mem::replace(&mut voice.owner, heir), 1);
            self.tally.add(heir, 1);
        }
    }

    /// Moves the voices of a file that has changed to its new content.
    pub fn renew(&mut self, context: &mut TickContext, file: FileId) {
        for voice in &mut self.live {
            if context.cache.file_of(voice.sound) == file {
                voice.renew(context);
            }
        }
    }

    pub fn status(&self, id: VoiceId) -> Status {
        self.get(id).map_or(if self.is_reserved(id) { Status::Pending } else { Status::Ended }, Voice::status)
    }

    pub fn reason(&self, id: VoiceId) -> Option<Reason> {
        match self.records.get(id)? {
            HandleTarget::Ended { reason, .. } => Some(*reason),
            _ => self.get(id).filter(|voice| voice.status() == Status::Virtual)?.virtual_reason(),
        }
    }

    /// Seconds into the sound, and its length once that is known. Neither depends on pitch.
    pub fn times(&self, id: VoiceId) -> (f64, Option<f64>) {
        match self.records.get(id) {
            Some(HandleTarget::Ended { duration, position, .. }) => (*position, *duration),
            _ => self.get(id).map_or((0.0, None), |voice| (voice.position(), voice.duration())),
        }
    }

    /// Clears every voice's occlusion.
    pub fn clear_paths(&mut self, now: Frame) {
        self.live.iter_mut().for_each(|voice| voice.set_path(Occlusion::CLEAR, None, Some(now)));
    }
}
