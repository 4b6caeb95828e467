//! Every sound that was asked to play, heard or not. Imports `base`, `cache` and `mixer`.
//!
//! Each tick, [`Voices::choose`] works out how loud each voice is and which get the mixer, and [`Voices::drive`]
//! tells the mixer and moves every voice on. A voice that is not heard keeps time and costs the mixer nothing.

mod blend;
mod choose;
mod context;
mod control;
mod drive;
mod groups;
mod hdr;
mod occlusion;
mod options;
mod ramp;
mod spatial;
mod voice;

pub use blend::{Blend, Control, Feeling, Rumble, Shake, Trim};
pub use choose::overload_warning;
pub use context::TickContext;
pub use control::{Stop, VoiceChange};
pub use hdr::{HdrOptions, HdrPreset};
pub use occlusion::Occlusion;
pub(crate) use options::sound_options;
pub use options::{Cone, Param, Params, PlayOptions, Rolloff, RolloffKind};
pub use spatial::{Falloff, Listener, Motion};
pub use voice::{Launch, Voice};

use crate::base::{ActorId, Event, Frame, Place, Reason, Status, VoiceId};
use crate::cache::{Cache, FileId};
use crate::lifecycle::{Owner, Tally};
use slotmap::SlotMap;
use std::collections::VecDeque;

/// Beyond this many voices at once, heard or not, a play ends with `voice_limit`.
const MAX_LIVE: usize = 1 << 18;
/// This many ended voices can still say why they ended.
const MAX_REMEMBERED: usize = 1 << 16;

enum Record {
    /// Its place among the live.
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
pub enum Notice {
    Ended(VoiceId, Reason),
    Marker(VoiceId, String),
    /// A shake or a rumble, its strength at the listener, and the frame at which its sound starts.
    Feel(VoiceId, Feeling, f64, Frame),
}

#[derive(Default)]
pub struct Voices {
    records: SlotMap<VoiceId, Record>,
    live: Vec<Voice>,
    remembered: VecDeque<VoiceId>,
    plays: u64,
    /// Voices that end inside the tick just sent, and when.
    finishing: Vec<(VoiceId, Reason, Frame)>,
    contenders: Vec<choose::Contender>,
    pub notices: Vec<Notice>,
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
    /// `game.pause` holds it.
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
        let id = self.records.insert(Record::Live(self.live.len()));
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
        let refusal = refusal.or_else(|| voice.fetch(context).err());
        if refusal.is_none() && voice.shape.is_none() {
            // If its sample turns out not to exist, the error should still name the line that asked for it.
            voice.extra_mut().place = context.trace.culprit().map(Box::<Place>::new);
        }
        self.tally.add(voice.owner, 1);
        self.live.push(voice);
        if let Some(reason) = refusal {
            self.end(context, id, reason);
        }
        id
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
        if let Some(Record::Reserved) = self.records.get(id) {
            return self.remember(id, reason, None, 0.0);
        }
        let Some(&Record::Live(index)) = self.records.get(id) else { return };
        let mut voice = self.live.swap_remove(index);
        if let Some(moved) = self.live.get(index) {
            self.records[moved.id] = Record::Live(index);
        }
        let group = voice.group.filter(|&group| self.leave_group(group, id));
        for id in [id].into_iter().chain(group) {
            self.remember(id, reason, voice.duration(), voice.position());
        }
        self.tally.subtract(voice.owner, 1);
        voice.detach(&mut context.link);
        voice.let_go(&mut context.cache);
        context.cache.unpin(voice.sound);
        let (sound, heard) = (context.cache.sound_name(voice.sound), voice.heard);
        context.trace.record(|| Event::VoiceEnd { voice: voice.serial, sound, reason, frame, heard });
    }

    fn remember(&mut self, id: VoiceId, reason: Reason, duration: Option<f64>, position: f64) {
        self.records[id] = Record::Ended { reason, duration, position };
        self.notices.push(Notice::Ended(id, reason));
        self.remembered.push_back(id);
        if self.remembered.len() > MAX_REMEMBERED {
            self.remembered.pop_front().map(|oldest| self.records.remove(oldest));
        }
    }

    /// A handle that is `pending` until [`Voices::supersede`] gives it a voice.
    pub fn reserve(&mut self) -> VoiceId {
        self.records.insert(Record::Reserved)
    }

    pub fn is_reserved(&self, id: VoiceId) -> bool {
        matches!(self.records.get(id), Some(Record::Reserved))
    }

    /// How many voices there have been. It is the last one's serial number.
    pub fn plays(&self) -> u64 {
        self.plays
    }

    /// None once it has ended. For a patch it is the one of its voices that is doing the most.
    pub fn get(&self, id: VoiceId) -> Option<&Voice> {
        match self.records.get(id)? {
            Record::Live(index) => self.live.get(*index),
            Record::Group(members) => {
                let order = [Status::Playing, Status::Pending, Status::Virtual];
                let rank =
                    |voice: &&Voice| order.iter().position(|&status| status == voice.status()).unwrap_or(order.len());
                members.iter().filter_map(|&member| self.get(member)).min_by_key(rank)
            }
            Record::Ended { .. } | Record::Reserved => None,
        }
    }

    pub fn get_mut(&mut self, id: VoiceId) -> Option<&mut Voice> {
        if let Record::Live(index) = self.records.get(id)? { self.live.get_mut(*index) } else { None }
    }

    pub fn live(&self) -> &[Voice] {
        &self.live
    }

    /// Gives `heir` the one-shots of the `doomed` owners that have started, so that they finish.
    pub fn pass_on_one_shots(&mut self, doomed: impl Fn(Owner) -> bool, heir: Owner) {
        for voice in self.live.iter_mut().filter(|voice| doomed(voice.owner) && !voice.looping && voice.started) {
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
            Record::Ended { reason, .. } => Some(*reason),
            _ => self.get(id).filter(|voice| voice.status() == Status::Virtual)?.unheard,
        }
    }

    /// Seconds into the sound, and its length once that is known. Neither depends on pitch.
    pub fn times(&self, id: VoiceId) -> (f64, Option<f64>) {
        match self.records.get(id) {
            Some(Record::Ended { duration, position, .. }) => (*position, *duration),
            _ => self.get(id).map_or((0.0, None), |voice| (voice.position(), voice.duration())),
        }
    }

    /// Takes every voice out from behind its walls.
    pub fn clear_paths(&mut self, now: Frame) {
        self.live.iter_mut().for_each(|voice| voice.set_path(Occlusion::CLEAR, None, Some(now)));
    }
}
