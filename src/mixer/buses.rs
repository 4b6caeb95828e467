//! The tree of buses. All that reaches the master goes through the listener's reverb, except music.

use super::rooms::Rooms;
use crate::base::Layout;
use crate::dsp::Block;
use fearless_simd::Level;

pub const MAX_BUSES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BusId(pub u8);

impl BusId {
    pub const MASTER: Self = Self(0);
    pub const MUSIC: Self = Self(1);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy)]
pub struct Route {
    pub parent: BusId,
    /// How many buses lie above it.
    pub depth: u8,
    pub gain: f32,
}

pub struct Bus {
    block: Box<Block>,
    route: Route,
    /// The gain at the end of the last tick. None if the bus was silent then, so that a new gain needs no ramp.
    gain: Option<f32>,
    /// `block` holds this tick's sound.
    fed: bool,
}

impl Bus {
    pub fn new(layout: Layout) -> Self {
        let route = Route { parent: BusId::MASTER, depth: 1, gain: 1.0 };
        Self { block: Block::new(layout.mixed().len()), route, gain: None, fed: false }
    }

    #[inline]
    fn input(&mut self) -> &mut Block {
        if !std::mem::replace(&mut self.fed, true) {
            self.block.clear();
        }
        &mut self.block
    }

    fn pour(&mut self, level: Level, into: &mut Self) {
        let from = self.gain.take().unwrap_or(self.route.gain);
        if std::mem::take(&mut self.fed) {
            into.input().add(level, &self.block, from, self.route.gain);
            self.gain = Some(self.route.gain);
        }
    }
}

pub struct Buses {
    /// Has room for every bus from the start.
    buses: Vec<Bus>,
    deepest: u8,
    out: Bus,
}

impl Buses {
    pub fn new(layout: Layout) -> Self {
        let mut buses = Vec::with_capacity(MAX_BUSES);
        buses.extend([Bus::new(layout), Bus::new(layout)]);
        Self { buses, deepest: 1, out: Bus::new(layout) }
    }

    pub fn add(&mut self, bus: &mut Option<Bus>) {
        if self.buses.len() < MAX_BUSES {
            self.buses.extend(bus.take());
        }
    }

    pub fn set(&mut self, id: BusId, route: Route) {
        self.buses[id.index()].route = route;
        self.deepest = self.deepest.max(route.depth);
    }

    #[inline]
    pub fn input(&mut self, id: BusId) -> &mut Block {
        self.buses[id.index()].input()
    }

    pub fn sum(&mut self, level: Level, rooms: &mut Rooms) -> &mut Block {
        for depth in (1..=self.deepest).rev() {
            for index in BusId::MUSIC.index() + 1..self.buses.len() {
                if self.buses[index].route.depth == depth {
                    self.pour(level, index);
                }
            }
        }
        let master = &mut self.buses[BusId::MASTER.index()];
        let fed = master.fed;
        if fed || rooms.are_ringing() {
            rooms.process(level, master.input(), fed);
        } else {
            rooms.rest();
        }
        self.pour(level, BusId::MUSIC.index());
        self.buses[BusId::MASTER.index()].pour(level, &mut self.out);
        self.out.input();
        self.out.fed = false;
        &mut self.out.block
    }

    fn pour(&mut self, level: Level, index: usize) {
        let parent = self.buses[index].route.parent.index();
        if let Ok([bus, parent]) = self.buses.get_disjoint_mut([index, parent]) {
            bus.pour(level, parent);
        }
    }
}
