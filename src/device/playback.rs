//! rodio's playback: WASAPI on Windows, Core Audio on macOS, and ALSA on Linux with the feature `alsa`.

use super::feeder::Halt;
use super::{OutputDevice, SharedMixer};
use crate::base::{Error, Layout, MAX_CHANNELS, RATE, Result};
use rodio::cpal::traits::{DeviceTrait, HostTrait};
use rodio::cpal::{self, BufferSize, DeviceId};
use rodio::{ChannelCount, DeviceSinkBuilder, MixerDeviceSink, SampleRate, Source};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// The cause that is given when the device takes no sound, and has not said why.
pub const STALLED: &str = "it takes no sound";
/// The frames that are taken from the mixer at once.
const BLOCK: usize = 32;
const SAMPLE_RATE: SampleRate = SampleRate::new(RATE).unwrap();
const POLL: Duration = Duration::from_millis(20);
/// An error means a lost device only if it then takes no sound for its buffer's length and this long. ALSA's PulseAudio
/// plugin, for one, gives errors that pass.
const GRACE: Duration = Duration::from_millis(200);

pub struct Device {
    sink: MixerDeviceSink,
    errors: Receiver<Error>,
    ran_dry: Arc<AtomicBool>,
    timeout: Duration,
}

fn channel_count(layout: Layout) -> ChannelCount {
    ChannelCount::new(layout.channels() as u16).unwrap_or(ChannelCount::MIN)
}

pub fn devices() -> Result<Vec<OutputDevice>> {
    let host = cpal::default_host();
    let default = host.default_output_device().and_then(|device| device.id().ok());
    let describe = |device: cpal::Device| {
        let (id, description) = (device.id().ok()?, device.description().ok()?.name().into());
        Some(OutputDevice { name: id.id().into(), description, is_default: default.as_ref() == Some(&id) })
    };
    Ok(host.output_devices().map_err(Error::new)?.filter_map(describe).collect())
}

impl Device {
    pub fn open(name: Option<&str>, layout: Layout, buffer: Duration) -> Result<Self> {
        let (report, errors) = mpsc::sync_channel(1);
        // A device holds two periods.
        let period = BufferSize::Fixed((buffer.as_secs_f64() * f64::from(RATE) / 2.0) as u32);
        let host = cpal::default_host();
        let device = match name {
            Some(name) => host.device_by_id(&DeviceId::new(host.id(), name)),
            None => host.default_output_device(),
        };
        let builder = DeviceSinkBuilder::from_device(device.ok_or_else(|| Error::new("the system has none"))?)
            .map_err(Error::new)?
            .with_channels(channel_count(layout))
            .with_sample_rate(SAMPLE_RATE)
            .with_buffer_size(period);
        let ran_dry = Arc::new(AtomicBool::new(false));
        let xrun = ran_dry.clone();
        let builder = builder.with_error_callback(move |error: rodio::cpal::Error| {
            use rodio::cpal::ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
            xrun.fetch_or(matches!(error.kind(), Xrun), Relaxed);
            if !matches!(error.kind(), Xrun | DeviceChanged | RealtimeDenied) {
                let _ = report.try_send(Error::new(error));
            }
        });
        let mut sink = builder.open_sink_or_fallback().map_err(Error::new)?;
        sink.log_on_drop(false);
        Ok(Self { sink, errors, ran_dry, timeout: buffer + GRACE })
    }

    /// Plays until the speakers are closed, the device is lost, or it runs dry and `ran_dry` gives true.
    pub fn play(
        self,
        mixer: &Arc<SharedMixer>,
        _failures: &Sender<Error>,
        mut ran_dry: impl FnMut() -> bool,
    ) -> Result<Halt> {
        self.sink.mixer().add(DeviceSource { mixer: mixer.clone(), block: [0.0; _], at: 0 });
        // An error, when it came, and how much the device had taken by then.
        let mut trouble = None::<(Error, Instant, _)>;
        while !mixer.is_closed() {
            if self.ran_dry.swap(false, Relaxed) && ran_dry() {
                return Ok(Halt::RanDry(None));
            }
            std::thread::sleep(POLL);
            let taken = mixer.taken_by_device();
            trouble = match trouble {
                Some((error, since, taken_then)) if taken_then == taken => {
                    // After a lost device ALSA reports the same error without end, until the stream is dropped.
                    if Instant::now() > since + self.timeout {
                        return Err(error);
                    }
                    Some((error, since, taken))
                }
                _ => self.errors.try_recv().ok().map(|error| (error, Instant::now(), taken)),
            };
        }
        Ok(Halt::Closed)
    }
}

/// The mix, in the order of the device's channels.
struct DeviceSource {
    mixer: Arc<SharedMixer>,
    block: [f32; BLOCK * MAX_CHANNELS],
    /// The next sample of `block`.
    at: usize,
}

impl Iterator for DeviceSource {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        let channels = self.mixer.layout.channels();
        let block = &mut self.block[..BLOCK * channels];
        if self.at == 0 {
            self.mixer.fill_for_device(block);
            // ALSA has the rear pair before the centre and the LFE.
            if cfg!(target_os = "linux") && channels >= 6 {
                block.chunks_mut(channels).for_each(|frame| frame[2..6].rotate_left(2));
            }
        }
        let sample = block[self.at];
        self.at = (self.at + 1) % block.len();
        Some(sample)
    }
}

impl Source for DeviceSource {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        channel_count(self.mixer.layout)
    }

    fn sample_rate(&self) -> SampleRate {
        SAMPLE_RATE
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
