//! The threads of live runs: one for streams and one for bulk loads.

use super::{Delays, Disk, DiskJob, Lane};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const STALL: Duration = Duration::from_secs(3);

pub struct Workers<T> {
    /// By [`Lane`].
    queues: Vec<mpsc::Sender<DiskJob<T>>>,
    results: mpsc::Receiver<(Lane, T)>,
    /// By lane: the jobs that had finished when this tick began.
    finished: [VecDeque<T>; 2],
    tick: u32,
    /// By lane: the tick at which each job that is not done was submitted.
    submitted: [VecDeque<u32>; 2],
    delays: Option<Delays>,
    stream_jobs: Arc<AtomicUsize>,
    closed: Arc<AtomicBool>,
    /// By lane: its disk, and when it last began a job or was seen to read.
    progress: Vec<(Disk, Instant)>,
}

impl<T: Send + 'static> Workers<T> {
    pub fn spawn(recording: bool) -> std::io::Result<Self> {
        let (report, results) = mpsc::channel();
        let (stream_jobs, closed) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let (mut queues, mut progress) = (Vec::new(), Vec::new());
        for (lane, name) in [(Lane::Stream, "hark-streams"), (Lane::Bulk, "hark-loads")] {
            let (queue, jobs) = mpsc::channel::<DiskJob<T>>();
            let (report, stream_jobs, closed) = (report.clone(), stream_jobs.clone(), closed.clone());
            let disk = Disk { gives_way_to: (lane == Lane::Bulk).then(|| stream_jobs.clone()), ..Disk::default() };
            progress.push((disk.clone(), Instant::now()));
            std::thread::Builder::new().name(name.into()).spawn(move || {
                for job in jobs {
                    if closed.load(Relaxed) || report.send((lane, job(&disk))).is_err() {
                        break;
                    }
                    stream_jobs.fetch_sub(usize::from(lane == Lane::Stream), Relaxed);
                }
            })?;
            queues.push(queue);
        }
        Ok(Self {
            queues,
            results,
            finished: Default::default(),
            tick: 0,
            submitted: Default::default(),
            delays: recording.then(Delays::default),
            stream_jobs,
            closed,
            progress,
        })
    }

    pub fn submit(&mut self, lane: Lane, job: DiskJob<T>) {
        self.stream_jobs.fetch_add(usize::from(lane == Lane::Stream), Relaxed);
        if self.submitted[lane as usize].is_empty() {
            self.progress[lane as usize].1 = Instant::now();
        }
        self.submitted[lane as usize].push_back(self.tick);
        // A worker stops only when `Workers` is dropped.
        let _ = self.queues[lane as usize].send(job);
    }

    pub fn collect(&mut self) {
        self.tick = self.tick.wrapping_add(1);
        while let Ok(result) = self.results.try_recv() {
            self.finish(result);
        }
        let reading = self.progress.iter_mut().filter(|(disk, _)| disk.bytes_read.swap(0, Relaxed) > 0);
        reading.for_each(|(_, since)| *since = Instant::now());
    }

    pub fn is_stalled(&self) -> bool {
        self.submitted.iter().zip(&self.progress).any(|(jobs, (_, since))| !jobs.is_empty() && since.elapsed() > STALL)
    }

    fn finish(&mut self, (lane, done): (Lane, T)) {
        let delay = self.submitted[lane as usize].pop_front().map(|tick| self.tick.wrapping_sub(tick));
        if let Some(delays) = &mut self.delays {
            delays[lane as usize].extend(delay);
        }
        self.finished[lane as usize].push_back(done);
        self.progress[lane as usize].1 = Instant::now();
    }

    pub fn take(&mut self, wait: bool) -> Option<T> {
        if wait && self.finished.iter().all(VecDeque::is_empty) {
            self.finish(self.results.recv().ok()?);
        }
        self.finished.iter_mut().find_map(VecDeque::pop_front)
    }

    pub fn delays(&self) -> Delays {
        let mut delays = self.delays.clone().unwrap_or_default();
        delays
            .iter_mut()
            .zip(&self.submitted)
            .for_each(|(delays, undone)| delays.extend(undone.iter().map(|_| u32::MAX)));
        delays
    }
}

impl<T> Drop for Workers<T> {
    fn drop(&mut self) {
        self.closed.store(true, Relaxed);
    }
}
