//! The reverbs that are running. The listener's gets the mix, and the others ring out.

use crate::base::{Frame, Layout, TICK_FRAMES};
use crate::dsp::{Block, Reverb, ReverbUnit};
use fearless_simd::Level;

pub const MAX_ROOMS: usize = 8;
/// The mix moves from one reverb to another by this much a tick: in 100 ms.
const CROSS_FADE: f32 = 0.1;

pub struct Room {
    unit: ReverbUnit,
    tail: Frame,
    /// How much of the mix it gets.
    send: f32,
    /// Frames until its tail is over.
    ringing: Frame,
}

impl Room {
    pub fn new(reverb: &Reverb, layout: Layout) -> Self {
        Self { unit: ReverbUnit::new(reverb, layout), tail: reverb.tail(), send: 0.0, ringing: 0 }
    }
}

pub struct Rooms {
    rooms: [Option<Box<Room>>; MAX_ROOMS],
    pub listening: Option<usize>,
    /// Nothing sounded in the last tick, so the mix can change rooms with no fade.
    was_quiet: bool,
    sent: Box<Block>,
    wet: Box<Block>,
}

impl Rooms {
    pub fn new(layout: Layout) -> Self {
        let block = || Block::new(layout.mixed().len());
        Self { rooms: Default::default(), listening: None, was_quiet: true, sent: block(), wet: block() }
    }

    pub fn swap(&mut self, slot: usize, room: &mut Option<Box<Room>>) {
        std::mem::swap(&mut self.rooms[slot], room);
    }

    pub fn are_ringing(&self) -> bool {
        self.rooms.iter().flatten().any(|room| room.ringing > 0)
    }

    /// Stands in for a tick in which nothing sounds.
    pub fn rest(&mut self) {
        self.was_quiet = true;
    }

    /// Adds reverberation to `mix`, which is silent unless `fed`.
    pub fn process(&mut self, level: Level, mix: &mut Block, fed: bool) {
        let mut any = false;
        for (slot, room) in self.rooms.iter_mut().enumerate() {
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
                room.ringing = room.ringing.saturating_sub(TICK_FRAMES);
                self.sent.clear();
                self.sent.add(level, mix, from, room.send);
                room.unit.process(level, &self.sent, &mut self.wet);
            }
        }
        if any {
            mix.add(level, &self.wet, 1.0, 1.0);
        }
        self.was_quiet = !fed;
    }
}
