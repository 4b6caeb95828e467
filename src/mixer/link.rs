//! The tick's end of the line to the mixer.

use super::buses::{MixerBus, Route};
use super::command::{Batch, Command};
use super::meters::Meters;
use super::rooms::Room;
use super::track::Pool;
use super::{BusId, Mixer, Source, Start, TrackId, TrackParams};
use crate::base::{Event, Frame, Layout, Trace};
use crate::dsp::{Chain, Reverb};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// How many batches can be in flight, to the mixer and back: 2.56 seconds' worth.
const MAX_BATCHES: usize = 256;
const FIRST_TRACKS: usize = 128;

pub fn connect(layout: Layout) -> (MixerLink, Mixer) {
    let (batches, mixer_batches) = rtrb::RingBuffer::new(MAX_BATCHES);
    let (mixer_returns, returns) = rtrb::RingBuffer::new(MAX_BATCHES);
    let mixer = Mixer::new(layout, mixer_batches, mixer_returns);
    let (clock, meters) = (mixer.clock.clone(), mixer.meters.clone());
    (
        MixerLink {
            layout,
            batches,
            returns,
            clock,
            meters,
            pace: Pace::Free,
            away: 0,
            commands: Vec::new(),
            spare: Vec::new(),
            tracks: 0,
            free: Vec::new(),
            fading: Vec::new(),
        },
        mixer,
    )
}

/// The timing of a live run's ticks against its mixer, which a replay repeats.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Timing {
    /// How many batches each tick got back.
    pub returned: VecDeque<u16>,
    /// For each tick that was late, the frame at which it took effect.
    pub late: BTreeMap<Frame, Frame>,
}

pub enum Pace {
    Free,
    Recording(Timing),
    Replaying(Timing),
}

pub struct MixerLink {
    layout: Layout,
    batches: rtrb::Producer<Batch>,
    returns: rtrb::Consumer<Batch>,
    pub clock: Arc<AtomicU64>,
    pub meters: Arc<Meters>,
    pub pace: Pace,
    away: usize,
    commands: Vec<Command>,
    spare: Vec<Vec<Command>>,
    tracks: usize,
    free: Vec<TrackId>,
    /// Tracks that sound for the last time in this tick.
    fading: Vec<TrackId>,
}

impl MixerLink {
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The first frame that the mixer has not mixed.
    pub fn mixed(&self) -> Frame {
        self.clock.load(Ordering::Acquire)
    }

    /// The frame before which the tick that starts at `due` must run, offline.
    pub fn turn_of(&self, due: Frame) -> Frame {
        if let Pace::Replaying(timing) = &self.pace { timing.late.get(&due).copied().unwrap_or(due) } else { due }
    }

    /// Whether another tick may run, once [`MixerLink::collect`] has.
    pub fn has_room(&self) -> bool {
        self.away - self.returns.slots() < MAX_BATCHES
    }

    /// The tracks that are sounding, or that the mixer has yet to hand back.
    pub fn tracks_in_use(&self) -> usize {
        self.tracks - self.free.len()
    }

    /// Between ticks: whether a track sounded for the last time in the tick just sent.
    pub fn is_fading(&self) -> bool {
        self.commands.iter().any(|command| matches!(command, Command::Release(..)))
    }

    pub fn start(&mut self, start: Start) -> TrackId {
        let id = self.free.pop().unwrap_or_else(|| self.grow());
        self.commands.push(Command::Start(id, Box::new(start)));
        id
    }

    /// Gives the mixer a larger pool, built here, and takes one of the new tracks.
    fn grow(&mut self) -> TrackId {
        let first = self.tracks as u32;
        self.tracks = (2 * self.tracks).max(FIRST_TRACKS);
        self.commands.push(Command::Grow(Pool::with_tracks(self.tracks)));
        self.free.extend((first + 1..self.tracks as u32).rev().map(TrackId));
        TrackId(first)
    }

    #[inline]
    pub fn set_params(&mut self, id: TrackId, params: TrackParams) {
        self.commands.push(Command::Params(id, params));
    }

    pub fn feed(&mut self, id: TrackId, source: Source) {
        self.commands.push(Command::Feed(id, source));
    }

    /// Gives up a track that reaches its end, or gains of zero, in this tick.
    pub fn release(&mut self, id: TrackId) {
        self.fading.push(id);
    }

    /// Adds the bus with the next number. The master and the music bus exist from the start.
    pub fn add_bus(&mut self) {
        self.commands.push(Command::AddBus(Some(MixerBus::new(self.layout))));
    }

    pub fn set_bus(&mut self, id: BusId, route: Route) {
        self.commands.push(Command::Bus(id, route));
    }

    pub fn set_effects(&mut self, id: BusId, chain: Chain) {
        self.commands.push(Command::Effects(id, chain));
    }

    pub fn set_room(&mut self, slot: usize, reverb: &Reverb) {
        self.commands.push(Command::Room(slot, Some(Box::new(Room::new(reverb, self.layout)))));
    }

    pub fn listen(&mut self, slot: Option<usize>) {
        self.commands.push(Command::Listen(slot));
    }

    /// Sends this tick's commands together.
    pub fn flush(&mut self, due: Frame) {
        let commands = std::mem::replace(&mut self.commands, self.spare.pop().unwrap_or_default());
        match self.batches.push(Batch { due, applied: due, commands }) {
            Ok(()) => self.away += 1,
            Err(rtrb::PushError::Full(batch)) => self.commands = batch.commands,
        }
        self.commands.extend(self.fading.drain(..).map(|id| Command::Release(id, None)));
    }

    /// Frees what the mixer has handed back.
    pub fn collect(&mut self, trace: &mut Trace) {
        let mut count = self.returns.slots();
        match &mut self.pace {
            Pace::Free => {}
            Pace::Recording(timing) => timing.returned.push_back(count as u16),
            // A replay frees a batch's memory in the same tick as the live run did.
            Pace::Replaying(timing) if self.away < MAX_BATCHES => {
                count = timing.returned.pop_front().map_or(count, usize::from)
            }
            Pace::Replaying(timing) => _ = timing.returned.pop_front(),
        }
        for _ in 0..count {
            let Ok(Batch { due, applied, mut commands }) = self.returns.pop() else { break };
            self.away -= 1;
            if let (Pace::Recording(timing), true) = (&mut self.pace, applied > due) {
                timing.late.insert(due, applied);
            }
            if applied > due && !commands.is_empty() {
                trace.record(|| Event::LateTick { due, frame: applied });
            }
            for command in commands.drain(..) {
                match command {
                    Command::Release(id, Some(_)) => self.free.push(id),
                    Command::Release(id, None) => self.fading.push(id),
                    _ => {}
                }
            }
            self.spare.push(commands);
        }
    }
}
