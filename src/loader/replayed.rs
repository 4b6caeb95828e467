//! The disk of a replay: each job takes as many ticks as the same job, by order, took in the live run.

use super::{Delays, Disk, DiskJob, Lane};
use std::collections::VecDeque;

pub struct Replayed<T> {
    delays: Delays,
    /// By [`Lane`]: each job, and the tick at which it is done.
    lanes: [VecDeque<(u64, DiskJob<T>)>; 2],
    tick: u64,
}

impl<T> Replayed<T> {
    pub fn new(delays: Delays) -> Self {
        Self { delays, lanes: Default::default(), tick: 0 }
    }

    /// A job that the live run did not have takes a tick.
    pub fn submit(&mut self, lane: Lane, job: DiskJob<T>) {
        let delay = self.delays[lane as usize].pop_front().unwrap_or(1);
        self.lanes[lane as usize].push_back((self.tick + u64::from(delay), job));
    }

    pub fn advance(&mut self) {
        self.tick += 1;
    }

    pub fn take(&mut self, wait: bool) -> Option<T> {
        let (_, job) =
            self.lanes.iter_mut().find_map(|lane| lane.pop_front_if(|(due, _)| wait || *due <= self.tick))?;
        Some(job(&Disk::default()))
    }
}
