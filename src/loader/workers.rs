//! The threads of live runs: one for streams and one for bulk loads.

use super::{Disk, Job, Lane};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

pub struct Workers<T> {
    /// By [`Lane`].
    queues: Vec<mpsc::Sender<Job<T>>>,
    results: mpsc::Receiver<T>,
    /// What had finished when this tick began.
    finished: VecDeque<T>,
    stream_jobs: Arc<AtomicUsize>,
    closed: Arc<AtomicBool>,
}

impl<T: Send + 'static> Workers<T> {
    pub fn spawn() -> std::io::Result<Self> {
        let (report, results) = mpsc::channel();
        let (stream_jobs, closed) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let mut queues = Vec::new();
        for (lane, name) in [(Lane::Stream, "hark-streams"), (Lane::Bulk, "hark-loads")] {
            let (queue, jobs) = mpsc::channel::<Job<T>>();
            let (report, stream_jobs, closed) = (report.clone(), stream_jobs.clone(), closed.clone());
            let disk = Disk { gives_way_to: (lane == Lane::Bulk).then(|| stream_jobs.clone()), ..Disk::default() };
            std::thread::Builder::new().name(name.into()).spawn(move || {
                for job in jobs {
                    if closed.load(Relaxed) || report.send(job(&disk)).is_err() {
                        break;
                    }
                    stream_jobs.fetch_sub(usize::from(lane == Lane::Stream), Relaxed);
                }
            })?;
            queues.push(queue);
        }
        Ok(Self { queues, results, finished: VecDeque::new(), stream_jobs, closed })
    }

    pub fn submit(&mut self, lane: Lane, job: Job<T>) {
        self.stream_jobs.fetch_add(usize::from(lane == Lane::Stream), Relaxed);
        // A worker stops only when this is dropped.
        let _ = self.queues[lane as usize].send(job);
    }

    pub fn collect(&mut self) {
        self.finished.extend(self.results.try_iter());
    }

    pub fn take(&mut self, wait: bool) -> Option<T> {
        self.finished.pop_front().or_else(|| wait.then(|| self.results.recv().ok())?)
    }
}

impl<T> Drop for Workers<T> {
    fn drop(&mut self) {
        self.closed.store(true, Relaxed);
    }
}
