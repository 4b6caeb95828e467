//! The speakers. Imports `base` and `mixer`.
//!
//! A thread gives the mixer to the system's device. While there is none, it pulls the mix in real time and throws it
//! away, so that the same events happen at the same times, and it keeps trying to open one.

#[cfg(all(target_os = "linux", not(feature = "alsa")))]
#[path = "pulse.rs"]
mod backend;
#[cfg(not(all(target_os = "linux", not(feature = "alsa"))))]
#[path = "playback.rs"]
mod backend;

use crate::base::{Error, RATE, Result, TICK};
use crate::mixer::Mixer;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(500);
/// Each underrun doubles the buffer, up to this.
const LARGEST_GROWN: Duration = Duration::from_millis(120);
/// Once the buffer has stopped growing, underruns are reported no closer together than this.
const BETWEEN_REPORTS: Duration = Duration::from_secs(10);

/// A change in how the mix is reaching a device.
#[derive(Debug)]
pub enum DeviceEvent {
    /// There was none from the start.
    Missing(Error),
    /// The one in use has gone.
    Lost(Error),
    /// There is one again.
    Found,
    /// It ran out of sound, which was heard as a gap. It holds this much from now on.
    Underrun(Duration),
}

impl std::fmt::Display for DeviceEvent {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Missing(cause) => write!(f, "no audio device ({cause}); running in real time with no sound"),
            Self::Lost(cause) => write!(f, "the audio device was lost ({cause}); running on, and retrying"),
            Self::Found => write!(f, "the audio device is back"),
            Self::Underrun(buffer) => {
                write!(f, "the audio device ran dry; its buffer is now {} ms", buffer.as_millis())
            }
        }
    }
}

/// Plays a [`Mixer`] on the system's default device until this is dropped.
pub struct Speakers {
    closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Speakers {
    /// `buffer` is the setting `device_buffer`.
    pub fn open(mixer: Mixer, buffer: Duration, mut report: impl FnMut(DeviceEvent) + Send + 'static) -> Result<Self> {
        let closing = Arc::new(AtomicBool::new(false));
        let theirs = closing.clone();
        let thread =
            thread::Builder::new().name("hark-audio".into()).spawn(move || run(mixer, buffer, &theirs, &mut report))?;
        Ok(Self { closing, thread: Some(thread) })
    }
}

impl Drop for Speakers {
    fn drop(&mut self) {
        self.closing.store(true, Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

/// Why a device stopped playing, if it was not lost.
enum Halt {
    Closed,
    /// It is to be opened again with a larger buffer. If it can stay open until then, it comes with this, so that the
    /// server does not put the sink to sleep in between.
    RanDry(Option<Box<backend::Device>>),
}

fn run(mixer: Mixer, mut buffer: Duration, closing: &AtomicBool, report: &mut dyn FnMut(DeviceEvent)) {
    let (layout, mut mixer) = (mixer.layout(), Some(mixer));
    let mut opened = backend::Device::open(layout, buffer).map_err(|cause| report(DeviceEvent::Missing(cause))).ok();
    let mut next_report = Instant::now();
    while !closing.load(Relaxed) {
        let ran_dry = || {
            let grows = buffer < LARGEST_GROWN;
            if !grows && Instant::now() >= next_report {
                next_report = Instant::now() + BETWEEN_REPORTS;
                report(DeviceEvent::Underrun(buffer));
            }
            grows
        };
        match opened.take().map(|device| device.play(&mut mixer, closing, ran_dry)) {
            Some(Ok(Halt::RanDry(old))) => {
                buffer = LARGEST_GROWN.min(2 * buffer);
                report(DeviceEvent::Underrun(buffer));
                opened = backend::Device::open(layout, buffer).map_err(|cause| report(DeviceEvent::Lost(cause))).ok();
                drop(old);
            }
            Some(Err(cause)) => report(DeviceEvent::Lost(cause)),
            Some(Ok(Halt::Closed)) | None => {}
        }
        let Some(mixer) = &mut mixer else { return };
        // Opening can hang for a while, so it is tried beside the clock.
        let open = move || backend::Device::open(layout, buffer).ok();
        let (mut attempt, mut next_attempt) = (None::<JoinHandle<_>>, Instant::now() + RETRY);
        let (mut due, mut discarded) = (Instant::now(), vec![0.0; TICK * layout.channels()]);
        while opened.is_none() && !closing.load(Relaxed) {
            mixer.fill(&mut discarded);
            // After a suspend, the clock goes on from now and does not race to catch up.
            due = due.max(Instant::now() - RETRY) + Duration::from_secs(TICK as u64) / RATE;
            thread::sleep(due.saturating_duration_since(Instant::now()));
            if let Some(finished) = attempt.take_if(|attempt| attempt.is_finished()) {
                opened = finished.join().ok().flatten().inspect(|_| report(DeviceEvent::Found));
            } else if attempt.is_none() && due >= next_attempt {
                (attempt, next_attempt) = (thread::Builder::new().spawn(open).ok(), due + RETRY);
            }
        }
    }
}
