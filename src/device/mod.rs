//! The speakers. Imports `base` and `mixer`.
//!
//! One thread opens the system's device and feeds it, and may be held up by it for any time. Another, the pacer,
//! pulls the mix in real time and throws it away whenever the device does not take it. So the same events happen at
//! the same times, whatever the device does.

#[cfg(all(target_os = "linux", not(feature = "alsa")))]
#[path = "pulse/mod.rs"]
mod backend;
#[cfg(not(all(target_os = "linux", not(feature = "alsa"))))]
#[path = "playback.rs"]
mod backend;
mod feeder;
mod pacer;
mod shared_mixer;

use crate::base::{Error, Result};
use crate::mixer::Mixer;
use feeder::Feeder;
use pacer::Pacer;
use shared_mixer::SharedMixer;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Thread};
use std::time::Duration;

/// How long [`Speakers::open_device`] waits to hear that the name is wrong.
const NAME_CHECK: Duration = Duration::from_secs(1);
/// How long closing waits for the threads. One that a silent device is holding up ends later, by itself.
const CLOSING: Duration = Duration::from_millis(200);
/// Events past this many are dropped while the callback is busy.
const MAX_WAITING_EVENTS: usize = 64;

/// A change in how the mix is reaching a device.
#[derive(Debug)]
pub enum DeviceEvent {
    /// There was none from the start.
    Missing(Error),
    /// The one in use has gone, or has stopped taking sound.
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

/// A device that sound can be played on.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct OutputDevice {
    /// The system's lasting name for it.
    pub name: String,
    /// What the system's sound settings call it.
    pub description: String,
    /// Whether [`Speakers::open`] plays on it.
    pub is_default: bool,
}

/// The name of the device that has `wanted` as its name or, failing that, as its description.
fn choose(wanted: &str, devices: &[OutputDevice]) -> Result<String> {
    let named = devices.iter().find(|device| device.name == wanted);
    match named.or_else(|| devices.iter().find(|device| device.description == wanted)) {
        Some(device) => Ok(device.name.clone()),
        None => Err(unknown_device(wanted, devices)),
    }
}

fn unknown_device(wanted: &str, devices: &[OutputDevice]) -> Error {
    let names = Vec::from_iter(devices.iter().map(|device| device.name.as_str()));
    match names[..] {
        [] => Error::new(format!("unknown audio device '{wanted}'; there are none")),
        _ => Error::new(format!("unknown audio device '{wanted}'; the choices are {}", names.join(", "))),
    }
}

/// Plays a [`Mixer`] on a device until this is dropped.
pub struct Speakers {
    mixer: Arc<SharedMixer>,
    feeder: Thread,
    /// Nothing is sent on this. It disconnects when the last thread has ended.
    threads_ended: std::sync::Mutex<Receiver<()>>,
}

impl Speakers {
    /// The devices that there are now. It waits for the system's answer, which a silent sound server makes an error
    /// after some seconds.
    pub fn devices() -> Result<Vec<OutputDevice>> {
        backend::devices()
    }

    /// Plays on the system's default device. `buffer` is the setting `device_buffer`. `report` is called on a thread
    /// of its own.
    pub fn open(mixer: Mixer, buffer: Duration, report: impl FnMut(DeviceEvent) + Send + 'static) -> Result<Self> {
        Self::start(None, mixer, buffer, report).map(|(speakers, _)| speakers)
    }

    /// As [`Speakers::open`], on the device with this name or description. If there is none, the error gives the
    /// choices. If the system takes over a second to say so, that error is reported as [`DeviceEvent::Missing`].
    pub fn open_device(
        name: &str,
        mixer: Mixer,
        buffer: Duration,
        report: impl FnMut(DeviceEvent) + Send + 'static,
    ) -> Result<Self> {
        let (speakers, wrong_name) = Self::start(Some(name.into()), mixer, buffer, report)?;
        match wrong_name.recv_timeout(NAME_CHECK) {
            Ok(error) => Err(error),
            Err(_) => Ok(speakers),
        }
    }

    /// Also gives the channel on which the feeder refuses `wanted`, and which it closes otherwise.
    fn start(
        wanted: Option<String>,
        mixer: Mixer,
        buffer: Duration,
        report: impl FnMut(DeviceEvent) + Send + 'static,
    ) -> Result<(Self, Receiver<Error>)> {
        let mixer = Arc::new(SharedMixer::new(mixer));
        let (running, threads_ended) = mpsc::channel();
        let (events, events_to_report) = mpsc::sync_channel(MAX_WAITING_EVENTS);
        let (failures, failures_to_cover) = mpsc::channel();
        let (refuse_name, wrong_name) = mpsc::channel();

        spawn("hark-device-events", &running, move || events_to_report.into_iter().for_each(report))?;
        let pacer = Pacer::new(mixer.clone(), buffer, failures_to_cover, events.clone());
        let feeder = Feeder { mixer: mixer.clone(), wanted, buffer, failures, events };
        let feeder = spawn("hark-audio", &running, move || feeder.run(refuse_name))?;
        let speakers = Self { mixer, feeder, threads_ended: threads_ended.into() };
        spawn("hark-pacer", &running, move || pacer.run())?;
        Ok((speakers, wrong_name))
    }
}

/// The thread holds a copy of `running` until it ends.
fn spawn(name: &str, running: &Sender<()>, work: impl FnOnce() + Send + 'static) -> Result<Thread> {
    let running = running.clone();
    let handle = thread::Builder::new().name(name.into()).spawn(move || {
        work();
        drop(running);
    })?;
    Ok(handle.thread().clone())
}

impl Drop for Speakers {
    fn drop(&mut self) {
        self.mixer.close();
        self.feeder.unpark();
        if let Ok(threads_ended) = self.threads_ended.get_mut() {
            let _ = threads_ended.recv_timeout(CLOSING);
        }
    }
}
