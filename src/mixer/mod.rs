//! The audio thread's side: it only mixes. Imports `base` and `dsp`.
//!
//! The tick talks to it through a [`MixerLink`], one batch of commands a tick. The mixer takes what a command carries by
//! swapping it with what it held before, and sends the batch back. So it never allocates or frees, and the return queue
//! cannot overflow: it has room for every batch there is.

mod buses;
mod command;
mod link;
mod meters;
mod renderer;
mod rooms;
mod source;
mod track;

pub use buses::{BusId, MAX_BUSES, Route};
pub use command::{Cut, Source, Start, TrackId, TrackParams};
pub use link::{MixerLink, Pace, Timing, connect};
pub use meters::Overload;
pub use rooms::{MAX_DISTANT_ROOMS, MAX_ROOMS};

use crate::base::{Frame, Layout, RATE, TICK, TICK_FRAMES};
use crate::dsp::{Limiter, MatrixEncoder};
use buses::MixerBuses;
use command::{Batch, Command};
use meters::Meters;
use renderer::TrackRenderer;
use rooms::Rooms;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use track::Pool;

/// The mix, as an endless [`rodio::Source`] of interleaved 48 kHz samples in WAV's channel order.
///
/// Pulling samples from it is what moves Hark's clock. It never allocates, frees, locks or reads a file.
pub struct Mixer {
    layout: Layout,
    batches: rtrb::Consumer<Batch>,
    returns: rtrb::Producer<Batch>,
    /// The first frame that is not mixed yet.
    clock: Arc<AtomicU64>,
    meters: Arc<Meters>,
    pool: Pool,
    renderer: TrackRenderer,
    buses: MixerBuses,
    rooms: Rooms,
    matrix: Option<MatrixEncoder>,
    limiter: Limiter,
    out: Box<[f32]>,
    /// How much of `out` has been taken.
    taken: usize,
}

impl Mixer {
    fn new(layout: Layout, batches: rtrb::Consumer<Batch>, returns: rtrb::Producer<Batch>) -> Self {
        let samples = TICK * layout.channels();
        Self {
            layout,
            batches,
            returns,
            clock: Arc::default(),
            meters: Arc::default(),
            pool: Pool::default(),
            renderer: TrackRenderer::new(layout),
            buses: MixerBuses::new(layout),
            rooms: Rooms::new(layout),
            matrix: (layout == Layout::Matrix).then(MatrixEncoder::default),
            limiter: Limiter::new(layout.channels()),
            out: vec![0.0; samples].into(),
            taken: samples,
        }
    }

    /// The speakers that it mixes for.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Overwrites `out` with the next samples. The result does not depend on how it is cut into calls.
    pub fn fill(&mut self, mut out: &mut [f32]) {
        while !out.is_empty() {
            if self.buffered() == 0 {
                self.mix();
            }
            let (now, later) = out.split_at_mut(out.len().min(self.buffered()));
            now.copy_from_slice(&self.out[self.taken..][..now.len()]);
            self.taken += now.len();
            out = later;
        }
    }

    /// The samples that can be taken before the next tick's commands are needed.
    pub(crate) fn buffered(&self) -> usize {
        self.out.len() - self.taken
    }

    /// The first frame that is not mixed yet.
    pub(crate) fn clock(&self) -> Frame {
        self.clock.load(Ordering::Relaxed)
    }

    /// From now on it only keeps time, and gives silence.
    pub(crate) fn keep_time_only(&mut self) {
        self.renderer.time_only = true;
    }

    /// Adds to `out` the first two channels of the output of a bus in the last tick.
    pub(crate) fn tap(&self, bus: BusId, out: &mut Vec<[f32; 2]>) {
        let Some((block, [from, to])) = self.buses.output(bus) else { return out.extend([[0.0; 2]; TICK]) };
        let [left, right] = [0, 1].map(|channel| block.planes().get(channel).unwrap_or(&block.planes()[0]));
        let gain = |frame: usize| from + (to - from) * (frame + 1) as f32 / TICK as f32;
        out.extend((0..TICK).map(|frame| [left[frame], right[frame]].map(|sample| sample * gain(frame))));
    }

    pub(crate) fn mix(&mut self) {
        let now = self.clock();
        while self.batches.peek().is_ok_and(|batch| batch.due <= now) {
            let Ok(mut batch) = self.batches.pop() else { break };
            batch.applied = now;
            batch.commands.iter_mut().for_each(|command| self.apply(command, now - batch.due));
            if let Err(full) = self.returns.push(batch) {
                // The link's count of batches rules this out. Even so, nothing is freed here.
                std::mem::forget(full);
            }
        }
        self.pool.mix(&mut self.renderer, &mut self.buses, &mut self.rooms);
        self.rooms.process_distant(self.renderer.level, &mut self.buses, &self.meters);
        let block = self.buses.sum(self.renderer.level, &mut self.rooms, &self.meters);
        if let Some(matrix) = &mut self.matrix {
            matrix.process(block);
        }
        self.limiter.process(self.renderer.level, block, &mut self.out);
        self.meters.measure(&self.buses);

        // Dropping the filters' delay from the very start makes output frame n the clock's frame n.
        let delay = Limiter::DELAY + if self.matrix.is_some() { MatrixEncoder::DELAY } else { 0 };
        self.taken = if now == 0 { delay * self.layout.channels() } else { 0 };
        self.clock.store(now + TICK_FRAMES, Ordering::Release);
    }

    fn apply(&mut self, command: &mut Command, lateness: Frame) {
        match command {
            Command::Grow(larger) => self.pool.move_into(larger),
            Command::Start(id, start) => self.pool.start(*id, start, lateness),
            Command::Params(id, params) => self.pool.track(*id).params = *params,
            Command::Feed(id, source) => std::mem::swap(&mut self.pool.track(*id).source, source),
            Command::Release(id, source) => *source = self.pool.release(*id),
            Command::AddBus(bus) => self.buses.add(bus),
            Command::Bus(id, route) => self.buses.set(*id, *route),
            Command::Effects(id, chain) => self.buses.swap_effects(*id, chain),
            Command::Room(slot, unit) => self.rooms.swap(*slot, unit),
            Command::Listen(slot) => self.rooms.listening = *slot,
        }
    }
}

impl Iterator for Mixer {
    type Item = f32;

    #[inline]
    fn next(&mut self) -> Option<f32> {
        if self.buffered() == 0 {
            self.mix();
        }
        self.taken += 1;
        Some(self.out[self.taken - 1])
    }
}

impl rodio::Source for Mixer {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> NonZero<u16> {
        NonZero::new(self.layout.channels() as u16).unwrap_or(NonZero::<u16>::MIN)
    }

    fn sample_rate(&self) -> NonZero<u32> {
        const { NonZero::new(RATE).unwrap() }
    }

    fn total_duration(&self) -> Option<std::time::Duration> {
        None
    }
}
