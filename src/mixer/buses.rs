//! The tree of buses. All that reaches the master goes through the listener's reverb, except music.

use super::meters::{Meters, Overload};
use super::rooms::Rooms;
use crate::base::{Frame, Layout, MAX_CHANNELS, TICK_FRAMES};
use crate::dsp::{Block, Chain, Feed, LowPass, OverloadGuard, add};
use fearless_simd::Level;
use std::mem::{swap, take};

pub const MAX_BUSES: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BusId(pub u16);

impl BusId {
    pub const MASTER: Self = Self(0);
    pub const MUSIC: Self = Self(1);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Route {
    pub parent: BusId,
    /// How many buses lie above it.
    pub depth: u16,
    pub gain: f32,
    pub low_pass: LowPass,
}

pub struct MixerBus {
    block: Box<Block>,
    /// Sound that is equal in left and right, such as a mono 2D voice, is summed here first, with half the writes.
    middle: Box<Block>,
    has_middle: bool,
    route: Route,
    /// The route last set by the tick. A new parent takes a tick, to fade out of the old one.
    wanted: Route,
    /// The gain at the end of the last tick. None if the bus was silent then, so that a new gain needs no ramp.
    gain: Option<f32>,
    /// The gain at the start of the last tick.
    start_gain: f32,
    /// `block` holds this tick's sound.
    fed: bool,
    effects: Chain,
    /// The previous effects, which fade out over the tick after a change.
    old_effects: Chain,
    changed: bool,
    /// Frames until its effects' tail is over.
    ringing: Frame,
    /// The filter of the last tick, and its state.
    low_pass: LowPass,
    filter_state: [[f32; 2]; MAX_CHANNELS],
    guard: OverloadGuard,
}

impl MixerBus {
    pub fn new(layout: Layout) -> Self {
        let route = Route { parent: BusId::MASTER, depth: 1, gain: 1.0, low_pass: LowPass::default() };
        Self {
            block: Block::new(layout.mixed().len()),
            middle: Block::new(1),
            has_middle: false,
            route,
            wanted: route,
            low_pass: route.low_pass,
            gain: None,
            start_gain: 0.0,
            fed: false,
            effects: Chain::default(),
            old_effects: Chain::default(),
            changed: false,
            ringing: 0,
            filter_state: Default::default(),
            guard: OverloadGuard::default(),
        }
    }

    #[inline]
    fn input(&mut self) -> &mut Block {
        if !std::mem::replace(&mut self.fed, true) {
            self.block.clear();
        }
        &mut self.block
    }

    /// Runs the effects and the filter, and adds the result to `into`. `above` is the gain from there to the speakers.
    /// Returns whether the bus has begun to overload.
    fn mix_into_parent(&mut self, level: Level, into: &mut Self, spare: &mut [Box<Block>; 2], above: f32) -> bool {
        let (from, changed) = (self.gain.take(), take(&mut self.changed));
        self.ringing =
            if self.fed { self.effects.tail + TICK_FRAMES } else { self.ringing.saturating_sub(TICK_FRAMES) };
        if self.ringing == 0 {
            self.effects.rest();
            return false;
        }
        self.input();
        let [old, spare] = spare;
        let (old_low_pass, mut old_filter_state) =
            (std::mem::replace(&mut self.low_pass, self.route.low_pass), self.filter_state);
        let filter = |low_pass: LowPass, block: &mut Block, states: &mut [[f32; 2]]| {
            block.planes_mut().iter_mut().zip(states).for_each(|(plane, state)| low_pass.process(level, plane, state));
        };
        let cross_fade = |old: &mut Block, new: &mut Block| {
            old.add(level, new, -1.0, -1.0);
            new.add(level, old, 1.0, 0.0);
        };
        if changed && from.is_some() {
            old.planes_mut().copy_from_slice(self.block.planes());
            self.old_effects.process(old, spare);
            self.effects.process(&mut self.block, spare);
            cross_fade(old, &mut self.block);
        } else {
            self.effects.process(&mut self.block, spare);
        }
        if old_low_pass != self.low_pass && from.is_some() {
            old.planes_mut().copy_from_slice(self.block.planes());
            filter(old_low_pass, old, &mut old_filter_state);
            filter(self.low_pass, &mut self.block, &mut self.filter_state);
            cross_fade(old, &mut self.block);
        } else {
            filter(self.low_pass, &mut self.block, &mut self.filter_state);
        }
        self.start_gain = from.unwrap_or(self.route.gain);
        let gain = self.start_gain.max(self.route.gain);
        let amplifies = gain > 1.0 || !self.effects.is_empty();
        let overloaded = amplifies && self.guard.contain(&mut self.block, gain * above.max(1e-5));
        into.input().add(level, &self.block, self.start_gain, self.route.gain);
        (self.gain, self.fed) = (Some(self.route.gain), false);
        overloaded
    }
}

pub struct MixerBuses {
    /// Has room for every bus from the start.
    buses: Vec<MixerBus>,
    deepest: u16,
    out: MixerBus,
    spare: [Box<Block>; 2],
}

impl MixerBuses {
    pub fn new(layout: Layout) -> Self {
        let mut buses = Vec::with_capacity(MAX_BUSES);
        buses.extend([MixerBus::new(layout), MixerBus::new(layout)]);
        Self {
            buses,
            deepest: 1,
            out: MixerBus::new(layout),
            spare: [(); 2].map(|()| Block::new(layout.mixed().len())),
        }
    }

    pub fn add(&mut self, bus: &mut Option<MixerBus>) {
        if self.buses.len() < MAX_BUSES {
            self.buses.extend(bus.take());
        }
    }

    /// Leaves effects that are no longer needed in `chain`.
    pub fn swap_effects(&mut self, id: BusId, chain: &mut Chain) {
        let bus = &mut self.buses[id.index()];
        swap(&mut bus.effects, chain);
        if !std::mem::replace(&mut bus.changed, true) {
            swap(&mut bus.old_effects, chain);
        }
    }

    pub fn set(&mut self, id: BusId, route: Route) {
        self.buses[id.index()].wanted = route;
        self.deepest = self.deepest.max(route.depth);
    }

    #[inline]
    pub fn input(&mut self, id: BusId) -> &mut Block {
        self.buses[id.index()].input()
    }

    #[inline]
    pub fn middle(&mut self, id: BusId) -> &mut [f32] {
        let bus = &mut self.buses[id.index()];
        bus.has_middle = true;
        &mut bus.middle.planes_mut()[0]
    }

    /// A bus's output in the last tick, and its gain at that tick's start and end. None if it was silent.
    pub fn output(&self, id: BusId) -> Option<(&Block, [f32; 2])> {
        let bus = self.buses.get(id.index())?;
        Some((&bus.block, [bus.start_gain, bus.gain?]))
    }

    /// While a sounding bus fades out of its old parent, the whole tree keeps its old shape.
    fn take_routes(&mut self) {
        let moves = |bus: &MixerBus| bus.wanted.parent != bus.route.parent;
        let leaving = self.buses.iter().any(|bus| moves(bus) && bus.gain.is_some_and(|gain| gain > 0.0));
        for bus in &mut self.buses {
            let gain = if moves(bus) { 0.0 } else { bus.wanted.gain };
            bus.route = if leaving { Route { gain, low_pass: bus.wanted.low_pass, ..bus.route } } else { bus.wanted };
        }
    }

    pub fn sum(&mut self, level: Level, rooms: &mut Rooms, meters: &Meters) -> &mut Block {
        self.take_routes();
        for bus in self.buses.iter_mut().filter(|bus| bus.has_middle) {
            for out in &mut bus.block.planes_mut()[..2] {
                add(level, &bus.middle.planes()[0], Feed { out, from: 1.0, to: 1.0 });
            }
            bus.middle.clear();
            bus.has_middle = false;
        }
        for depth in (1..=self.deepest).rev() {
            for index in BusId::MUSIC.index() + 1..self.buses.len() {
                if self.buses[index].route.depth == depth {
                    self.mix_into_parent(level, index, meters);
                }
            }
        }
        let master = &mut self.buses[BusId::MASTER.index()];
        let fed = master.fed;
        if fed || rooms.are_ringing() {
            rooms.process(level, master.input(), fed, meters);
        } else {
            rooms.rest();
        }
        self.mix_into_parent(level, BusId::MUSIC.index(), meters);
        if self.buses[BusId::MASTER.index()].mix_into_parent(level, &mut self.out, &mut self.spare, 1.0) {
            meters.note_overload(Overload::Bus(BusId::MASTER));
        }
        self.out.input();
        self.out.fed = false;
        &mut self.out.block
    }

    fn mix_into_parent(&mut self, level: Level, index: usize, meters: &Meters) {
        let MixerBus { route, fed, ringing, .. } = &self.buses[index];
        let above = if *fed || *ringing > 0 { self.attenuation_from(route.parent) } else { 1.0 };
        let parent = route.parent.index();
        if let Ok([bus, parent]) = self.buses.get_disjoint_mut([index, parent])
            && bus.mix_into_parent(level, parent, &mut self.spare, above)
        {
            meters.note_overload(Overload::Bus(BusId(index as u16)));
        }
    }

    /// The gain from a bus's input to the speakers, up to 1. A bus that amplifies has its own overload guard.
    fn attenuation_from(&self, id: BusId) -> f32 {
        let path =
            std::iter::successors(Some(id), |&id| (id != BusId::MASTER).then(|| self.buses[id.index()].route.parent));
        path.take(MAX_BUSES).map(|id| f64::from(self.buses[id.index()].route.gain)).product::<f64>().min(1.0) as f32
    }
}
