//! The thread that opens a device, feeds it, and opens it again when it is lost or runs dry.

use super::backend::{self, Device};
use super::{DeviceEvent, SharedMixer, choose};
use crate::base::{Error, Result};
use std::sync::Arc;
use std::sync::mpsc::{Sender, SyncSender};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(500);
/// Each underrun doubles the buffer, up to this.
const LARGEST_GROWN: Duration = Duration::from_millis(120);
/// Once the buffer has stopped growing, underruns are reported no closer together than this.
const BETWEEN_REPORTS: Duration = Duration::from_secs(10);

/// Why a device stopped playing, if it was not lost.
pub enum Halt {
    Closed,
    /// It is to be opened again with a larger buffer. If it can stay open until then, it comes with this, so that the
    /// server does not put the sink to sleep in between.
    RanDry(Option<Box<Device>>),
}

pub struct Feeder {
    pub mixer: Arc<SharedMixer>,
    /// The name or description of the device that was asked for.
    pub wanted: Option<String>,
    pub buffer: Duration,
    /// Tells the pacer why the device cannot play.
    pub failures: Sender<Error>,
    pub events: SyncSender<DeviceEvent>,
}

impl Feeder {
    /// If the wanted device is not among those listed at the start, and `refuse_name` is still heard, it ends there.
    pub fn run(mut self, refuse_name: Sender<Error>) {
        let mut refuse_name = Some(refuse_name);
        while !self.mixer.is_closed() {
            let refuse_name = refuse_name.take();
            let name = match self.wanted.as_deref().map(|wanted| Ok(choose(wanted, &backend::devices()?))) {
                None => Ok(None),
                Some(Ok(Ok(name))) => Ok(Some(name)),
                Some(Ok(Err(unknown))) if refuse_name.as_ref().is_some_and(|to| to.send(unknown.clone()).is_ok()) => {
                    return;
                }
                Some(Ok(Err(cause)) | Err(cause)) => Err(cause),
            };
            drop(refuse_name);
            if let Err(cause) = name.and_then(|name| self.play(name.as_deref())) {
                let _ = self.failures.send(cause);
                std::thread::park_timeout(RETRY);
            }
        }
    }

    /// Returns when the speakers are closed, or the device is lost.
    fn play(&mut self, name: Option<&str>) -> Result<()> {
        let mut device = Device::open(name, self.mixer.layout, self.buffer)?;
        let mut next_report = Instant::now();
        loop {
            let needs_larger_buffer = || {
                // A device that stalled runs dry as it comes back, and a larger buffer would not have helped.
                if self.mixer.is_unsteady() {
                    return false;
                }
                if self.buffer >= LARGEST_GROWN && Instant::now() >= next_report {
                    next_report = Instant::now() + BETWEEN_REPORTS;
                    let _ = self.events.try_send(DeviceEvent::Underrun(self.buffer));
                }
                self.buffer < LARGEST_GROWN
            };
            let Halt::RanDry(old) = device.play(&self.mixer, &self.failures, needs_larger_buffer)? else {
                return Ok(());
            };
            self.buffer = LARGEST_GROWN.min(2 * self.buffer);
            let _ = self.events.try_send(DeviceEvent::Underrun(self.buffer));
            device = Device::open(name, self.mixer.layout, self.buffer)?;
            drop(old);
        }
    }
}
