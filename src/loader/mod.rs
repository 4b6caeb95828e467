//! Work that touches the disk, done off the tick. Imports `base` and `vfs`.
//!
//! A job's result comes back through [`Loader::poll`] at a tick's boundary. Live, worker threads do the jobs.
//! Offline, a job runs when the simulated disk reaches it, and is charged for the bytes that it really read.

mod handle;
mod replayed;
mod simulated;
mod workers;

pub use handle::{FileHandle, Memory};

use crate::base::DiskModel;
use replayed::Replayed;
use simulated::Simulated;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use workers::Workers;

/// Streams get the disk before bulk loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Stream,
    Bulk,
}

/// The disk as a job sees it. Every read goes through this, to be counted.
#[derive(Clone, Default)]
pub struct Disk {
    bytes_read: Arc<AtomicU64>,
    /// On the bulk worker, the count of unfinished stream jobs, which its reads yield to.
    gives_way_to: Option<Arc<AtomicUsize>>,
}

/// By [`Lane`]: how many ticks each job took, in order.
pub type Delays = [VecDeque<u32>; 2];

type DiskJob<T> = Box<dyn FnOnce(&Disk) -> T + Send>;

enum Backend<T> {
    Workers(Workers<T>),
    Simulated(Simulated<T>),
    Replayed(Replayed<T>),
}

pub struct Loader<T> {
    backend: Backend<T>,
    in_flight: usize,
}

impl<T: Send + 'static> Loader<T> {
    pub fn live(recording: bool) -> std::io::Result<Self> {
        Ok(Self { backend: Backend::Workers(Workers::spawn(recording)?), in_flight: 0 })
    }

    pub fn replayed(delays: Delays) -> Self {
        Self { backend: Backend::Replayed(Replayed::new(delays)), in_flight: 0 }
    }

    /// How long each job took, for a recording. A job that is not done counts as taking for ever.
    pub fn delays(&self) -> Delays {
        if let Backend::Workers(workers) = &self.backend { workers.delays() } else { Delays::default() }
    }

    pub fn simulated(model: DiskModel) -> Self {
        Self { backend: Backend::Simulated(Simulated::new(model)), in_flight: 0 }
    }

    pub fn set_model(&mut self, model: DiskModel) {
        if let Backend::Simulated(disk) = &mut self.backend {
            disk.model = model;
        }
    }

    pub fn submit(&mut self, lane: Lane, job: impl FnOnce(&Disk) -> T + Send + 'static) {
        self.push(lane, false, Box::new(job));
    }

    /// Submits the bulk load of a file whose header has just been read, which needs no second seek.
    pub fn submit_after_header(&mut self, job: impl FnOnce(&Disk) -> T + Send + 'static) {
        self.push(Lane::Bulk, true, Box::new(job));
    }

    fn push(&mut self, lane: Lane, sequel: bool, job: DiskJob<T>) {
        self.in_flight += 1;
        match &mut self.backend {
            Backend::Workers(workers) => workers.submit(lane, job),
            Backend::Simulated(disk) => disk.submit(lane, sequel, job),
            Backend::Replayed(disk) => disk.submit(lane, job),
        }
    }

    /// Lets a tick's worth of time pass.
    pub fn advance(&mut self) {
        match &mut self.backend {
            Backend::Workers(workers) => workers.collect(),
            Backend::Simulated(disk) => disk.advance(),
            Backend::Replayed(disk) => disk.advance(),
        }
    }

    /// Whether a live run's disk has jobs, and has made no progress with them for some seconds.
    pub fn is_stalled(&self) -> bool {
        matches!(&self.backend, Backend::Workers(workers) if workers.is_stalled())
    }

    /// The next job that has finished by now.
    pub fn poll(&mut self) -> Option<T> {
        self.take(false)
    }

    /// The next job, however long it takes. None when there are no more.
    pub fn wait(&mut self) -> Option<T> {
        self.take(true)
    }

    fn take(&mut self, wait: bool) -> Option<T> {
        let done = match &mut self.backend {
            Backend::Workers(workers) => workers.take(wait && self.in_flight > 0),
            Backend::Simulated(disk) => disk.take(wait),
            Backend::Replayed(disk) => disk.take(wait),
        };
        self.in_flight -= usize::from(done.is_some());
        done
    }
}
