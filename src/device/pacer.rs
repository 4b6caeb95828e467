//! Keeping the clock in real time while no device takes the mix.

use super::{DeviceEvent, SharedMixer, backend};
use crate::base::{Error, Frame, TICK, TICK_FRAMES, to_seconds};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A device has stalled when it is overdue by its buffer's length and this.
const GRACE: Duration = Duration::from_millis(100);
/// The same, for a device that is being opened for the first time.
const FIRST_GRACE: Duration = Duration::from_millis(300);
/// After a stall, a device counts as back once it has played for this long. One may fill its buffer and stall again.
const SETTLING: Duration = Duration::from_millis(500);
/// The time lost in noticing a stall is made up at this many times real time, which the ticks can follow.
const CATCH_UP_SPEED: u32 = 4;
/// A longer sleep means that the process was stopped. The clock then goes on from now, and does not race.
const LONGEST_MADE_UP: Duration = Duration::from_millis(500);
/// A device's sound is counted as this much of its length, so that one whose clock runs fast builds up no credit.
const DRIFT_ALLOWANCE: f64 = 0.99;

pub struct Pacer {
    mixer: Arc<SharedMixer>,
    buffer: Duration,
    /// Why the device cannot play, whenever the feeder knows.
    failures: Receiver<Error>,
    events: SyncSender<DeviceEvent>,
    /// The frames that the device had taken at the last look.
    taken: Frame,
}

fn length(frames: Frame) -> Duration {
    Duration::from_secs_f64(to_seconds(frames))
}

impl Pacer {
    pub fn new(
        mixer: Arc<SharedMixer>,
        buffer: Duration,
        failures: Receiver<Error>,
        events: SyncSender<DeviceEvent>,
    ) -> Self {
        Self { mixer, buffer, failures, events, taken: 0 }
    }

    pub fn run(mut self) {
        while let Some((cause, due)) = self.wait_for_stall() {
            self.taken = self.mixer.taken_by_device();
            if !self.mixer.is_unsteady() {
                self.mixer.set_unsteady(true);
                let event = if self.taken == 0 { DeviceEvent::Missing(cause) } else { DeviceEvent::Lost(cause) };
                let _ = self.events.try_send(event);
            }
            self.keep_time(due);
        }
    }

    /// Gives the cause, and the time at which more sound should have been taken. None once the speakers are closed.
    fn wait_for_stall(&mut self) -> Option<(Error, Instant)> {
        let began = Instant::now();
        let mut due = began;
        while !self.mixer.is_closed() {
            let before = Instant::now();
            sleep(length(TICK_FRAMES));
            let (now, taken) = (Instant::now(), self.mixer.taken_by_device());
            if taken != self.taken && now > began + SETTLING && self.mixer.is_unsteady() {
                self.mixer.set_unsteady(false);
                let _ = self.events.try_send(DeviceEvent::Found);
            }
            // If this thread was held up, the feeder may have been too. That is no fault of the device's.
            if taken != self.taken || now - before > GRACE {
                due = due.max(now) + length(taken - self.taken).mul_f64(DRIFT_ALLOWANCE);
                self.taken = taken;
            }
            if let Ok(cause) = self.failures.try_recv() {
                return Some((cause, due));
            }
            if now > due + self.buffer + if taken == 0 { FIRST_GRACE } else { GRACE } {
                return Some((Error::new(backend::STALLED), due));
            }
        }
        None
    }

    /// Throws the mix away in real time, from `due` on, until the device takes sound again.
    fn keep_time(&mut self, mut due: Instant) {
        let mut discarded = vec![0.0; TICK * self.mixer.layout.channels()];
        let mut earliest = Instant::now();
        while !self.mixer.is_closed() {
            let before = Instant::now();
            let wait = due.max(earliest).saturating_duration_since(before);
            sleep(wait);
            if before.elapsed() > wait + LONGEST_MADE_UP {
                due = Instant::now();
            }
            // These are the feeder's further attempts.
            self.failures.try_iter().for_each(drop);
            if self.mixer.taken_by_device() != self.taken {
                return;
            }
            self.mixer.fill(&mut discarded);
            earliest = earliest.max(due) + length(TICK_FRAMES) / CATCH_UP_SPEED;
            due += length(TICK_FRAMES);
        }
    }
}
