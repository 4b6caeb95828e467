//! The reverbs that are running. The listener's gets the mix, and those that the listener has left ring out.
//! A *distant* room is that of a zone which the listener is not in. It gets the sends of one bus's voices, and
//! feeds that bus.

use super::buses::{BusId, MixerBuses};
use super::meters::{Meters, Overload};
use crate::base::{Frame, Layout, TICK_FRAMES};
use crate::dsp::{Block, OverloadGuard, Reverb, ReverbUnit};
use fearless_simd::Level;

pub const MAX_ROOMS: usize = 8;
/// The slots of distant rooms come after those of the listener's rooms.
pub const MAX_DISTANT_ROOMS: usize = 32;
/// The mix moves from one reverb to another by this much a tick: in 100 ms.
const CROSS_FADE: f32 = 0.1;

pub struct Room {
    unit: ReverbUnit,
    tail: Frame,
    /// The share of the mix that is sent to this reverb.
    send: f32,
    /// Frames until its tail is over.
    ringing: Frame,
    input: Box<Block>,
    /// The bus that a distant room feeds.
    bus: BusId,
    /// Only a reverb with taps can raise the level far.
    guard: Option<OverloadGuard>,
}

impl Room {
    pub fn new(reverb: &Reverb, layout: Layout) -> Self {
        Self {
            unit: ReverbUnit::new(reverb, layout),
            tail: reverb.tail(),
            send: 0.0,
            ringing: 0,
            bus: BusId::MASTER,
            guard: matches!(reverb, Reverb::Taps(_)).then(OverloadGuard::default),
            input: Block::new(layout.mixed().len()),
        }
    }

    /// Adds its reverberation to `out`. `spare` is overwritten.
    fn process(&mut self, level: Level, out: &mut Block, spare: &mut Block, meters: &Meters) {
        self.ringing = self.ringing.saturating_sub(TICK_FRAMES);
        if let Some(guard) = &mut self.guard {
            spare.clear();
            self.unit.process(level, &self.input, spare);
            if guard.contain(spare, 1.0) {
                meters.note_overload(Overload::Reverb);
            }
            out.add(level, spare, 1.0, 1.0);
        } else {
            self.unit.process(level, &self.input, out);
        }
        self.input.clear();
    }
}

pub struct Rooms {
    rooms: [Option<Box<Room>>; MAX_ROOMS + MAX_DISTANT_ROOMS],
    pub listening: Option<usize>,
    /// Nothing sounded in the last tick, so the mix can change rooms with no fade.
    was_quiet: bool,
    wet: Box<Block>,
    spare: Box<Block>,
}

impl Rooms {
    pub fn new(layout: Layout) -> Self {
        let block = || Block::new(layout.mixed().len());
        Self { rooms: [const { None }; _], listening: None, was_quiet: true, wet: block(), spare: block() }
    }

    pub fn swap(&mut self, slot: usize, room: &mut Option<Box<Room>>) {
        std::mem::swap(&mut self.rooms[slot], room);
    }

    /// Where voices send to a distant room.
    #[inline]
    pub fn input(&mut self, slot: u8, bus: BusId) -> Option<&mut Block> {
        let room = self.rooms[usize::from(slot)].as_mut()?;
        (room.ringing, room.bus) = (room.tail + TICK_FRAMES, bus);
        Some(&mut room.input)
    }

    pub fn are_ringing(&self) -> bool {
        self.rooms[..MAX_ROOMS].iter().flatten().any(|room| room.ringing > 0)
    }

    /// Called in place of `process` for a tick in which nothing sounds.
    pub fn rest(&mut self) {
        self.was_quiet = true;
    }

    pub fn process_distant(&mut self, level: Level, buses: &mut MixerBuses, meters: &Meters) {
        for room in self.rooms[MAX_ROOMS..].iter_mut().flatten().filter(|room| room.ringing > 0) {
            room.process(level, buses.input(room.bus), &mut self.spare, meters);
        }
    }

    /// Adds the listener's reverberation to `mix`, which is silent unless `fed`.
    pub fn process(&mut self, level: Level, mix: &mut Block, fed: bool, meters: &Meters) {
        let mut any = false;
        for (slot, room) in self.rooms[..MAX_ROOMS].iter_mut().enumerate() {
            let Some(room) = room else { continue };
            let wanted = f32::from(self.listening == Some(slot));
            let from = if self.was_quiet { wanted } else { room.send };
            room.send = wanted.clamp(from - CROSS_FADE, from + CROSS_FADE);
            if fed && from + room.send > 0.0 {
                room.ringing = room.tail + TICK_FRAMES;
            }
            if room.ringing > 0 {
                if !std::mem::replace(&mut any, true) {
                    self.wet.clear();
                }
                room.input.add(level, mix, from, room.send);
                room.process(level, &mut self.wet, &mut self.spare, meters);
            }
        }
        if any {
            mix.add(level, &self.wet, 1.0, 1.0);
        }
        self.was_quiet = !fed;
    }
}
