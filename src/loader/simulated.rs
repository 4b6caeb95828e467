//! The disk of offline runs: a seek for each job that reads, and then a steady rate.

use super::{Disk, DiskJob, Lane};
use crate::base::{DiskModel, TICK_FRAMES, to_seconds};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// Seconds for a seek, and bytes a second.
fn speed(model: DiskModel) -> (f64, f64) {
    match model {
        DiskModel::Instant => (0.0, f64::INFINITY),
        DiskModel::Ssd => (0.0001, 500e6),
        DiskModel::Hdd => (0.012, 80e6),
        DiskModel::Dvd => (0.12, 6e6),
    }
}

/// Streams come first. After this many seconds of them, a waiting bulk load gets the disk for a fifth as long.
const STREAM_TURN: f64 = 1.0;
const BULK_TURN: f64 = STREAM_TURN / 5.0;

struct Queue<T> {
    /// Each job, and whether it needs a seek.
    waiting: VecDeque<(DiskJob<T>, bool)>,
    /// The result of the job that the disk is on, and the seconds that it still needs.
    current: Option<(T, f64)>,
}

impl<T> Queue<T> {
    fn has_work(&self) -> bool {
        self.current.is_some() || !self.waiting.is_empty()
    }
}

pub struct Simulated<T> {
    pub model: DiskModel,
    /// By [`Lane`].
    lanes: [Queue<T>; 2],
    /// Seconds of the past tick that the disk has not spent yet.
    credit: f64,
    /// Seconds for which both lanes have had work.
    contested: f64,
}

impl<T> Simulated<T> {
    pub fn new(model: DiskModel) -> Self {
        Self {
            model,
            lanes: [(); 2].map(|()| Queue { waiting: VecDeque::new(), current: None }),
            credit: 0.0,
            contested: 0.0,
        }
    }

    pub fn submit(&mut self, lane: Lane, sequel: bool, job: DiskJob<T>) {
        let waiting = &mut self.lanes[lane as usize].waiting;
        if sequel { waiting.push_front((job, false)) } else { waiting.push_back((job, true)) }
    }

    pub fn advance(&mut self) {
        self.credit = to_seconds(TICK_FRAMES);
        let both = self.lanes.iter().all(Queue::has_work);
        self.contested = if both { (self.contested + self.credit) % (STREAM_TURN + BULK_TURN) } else { 0.0 };
    }

    pub fn take(&mut self, wait: bool) -> Option<T> {
        let instant = wait || self.model == DiskModel::Instant;
        let credit = std::mem::take(&mut self.credit);
        if credit == 0.0 && !instant {
            return None;
        }
        let mut busy = self.lanes.iter_mut().filter(|lane| lane.has_work());
        let lane = if self.contested > STREAM_TURN { busy.next_back() } else { busy.next() }?;
        let (result, seconds) = lane.current.take().or_else(|| {
            let ((job, seeks), disk, (seek, rate)) = (lane.waiting.pop_front()?, Disk::default(), speed(self.model));
            let result = job(&disk);
            let bytes = disk.bytes_read.load(Relaxed);
            Some((result, bytes as f64 / rate + if seeks && bytes > 0 { seek } else { 0.0 }))
        })?;
        if seconds > credit && !instant {
            lane.current = Some((result, seconds - credit));
            return None;
        }
        self.credit = (credit - seconds).max(0.0);
        Some(result)
    }
}
