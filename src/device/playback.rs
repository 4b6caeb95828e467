//! rodio's playback: WASAPI on Windows, Core Audio on macOS, and ALSA on Linux with the feature `alsa`.

use super::Halt;
use crate::base::{Error, Layout, MAX_CHANNELS, RATE, Result};
use crate::mixer::Mixer;
use rodio::cpal::BufferSize;
use rodio::{ChannelCount, DeviceSinkBuilder, MixerDeviceSink, SampleRate, Source};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(20);
/// An error means a lost device only if it then takes no sound for its buffer's length and this long. ALSA's PulseAudio
/// plugin, for one, gives errors that pass.
const GRACE: Duration = Duration::from_millis(200);

pub struct Device {
    sink: MixerDeviceSink,
    errors: Receiver<Error>,
    ran_dry: Arc<AtomicBool>,
    patience: Duration,
}

impl Device {
    pub fn open(layout: Layout, buffer: Duration) -> Result<Self> {
        let (report, errors) = mpsc::sync_channel(1);
        // A device holds two periods.
        let period = BufferSize::Fixed((buffer.as_secs_f64() * f64::from(RATE) / 2.0) as u32);
        let channels = ChannelCount::new(layout.channels() as u16).unwrap_or(ChannelCount::MIN);
        let builder = DeviceSinkBuilder::from_default_device().map_err(Error::new)?;
        let builder = builder
            .with_channels(channels)
            .with_sample_rate(const { SampleRate::new(RATE).unwrap() })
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
        Ok(Self { sink, errors, ran_dry, patience: buffer + GRACE })
    }

    /// Lends the mixer to the device until `closing` is set, the device is lost, or it runs dry and `ran_dry` gives true.
    pub fn play(
        self,
        mixer: &mut Option<Mixer>,
        closing: &AtomicBool,
        mut ran_dry: impl FnMut() -> bool,
    ) -> Result<Halt> {
        let Some(lent) = mixer.take() else { return Ok(Halt::Closed) };
        let (home, returned) = mpsc::sync_channel(1);
        let (channels, rate) = (lent.channels(), lent.sample_rate());
        let pulled = Arc::new(AtomicBool::new(false));
        self.sink.mixer().add(Lent {
            mixer: Some(lent),
            home,
            pulled: pulled.clone(),
            channels,
            rate,
            frame: [0.0; _],
            at: 0,
        });
        let mut trouble = None::<(Error, Instant)>;
        let lost = |(_, since): &(Error, Instant)| since.elapsed() > self.patience;
        let mut halt = Halt::Closed;
        while !trouble.as_ref().is_some_and(lost) && !closing.load(Relaxed) {
            if self.ran_dry.swap(false, Relaxed) && ran_dry() {
                halt = Halt::RanDry(None);
                break;
            }
            std::thread::sleep(POLL);
            trouble = trouble.filter(|_| !pulled.load(Relaxed)).or_else(|| {
                let error = self.errors.try_recv().ok()?;
                pulled.store(false, Relaxed);
                Some((error, Instant::now()))
            });
        }
        // After a lost device ALSA reports the same error without end, until the stream is dropped.
        drop(self.sink);
        *mixer = returned.recv().ok();
        trouble.filter(lost).map_or(Ok(halt), |(error, _)| Err(error))
    }
}

/// The mixer, which goes home when the device drops it.
struct Lent {
    mixer: Option<Mixer>,
    home: SyncSender<Mixer>,
    pulled: Arc<AtomicBool>,
    channels: ChannelCount,
    rate: SampleRate,
    frame: [f32; MAX_CHANNELS],
    at: usize,
}

impl Iterator for Lent {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        let frame = &mut self.frame[..self.channels.get().into()];
        if self.at == 0 {
            self.mixer.as_mut()?.fill(frame);
            self.pulled.store(true, Relaxed);
            // ALSA has the rear pair before the centre and the LFE.
            if cfg!(target_os = "linux") && frame.len() >= 6 {
                frame[2..6].rotate_left(2);
            }
        }
        let sample = frame[self.at];
        self.at = (self.at + 1) % frame.len();
        Some(sample)
    }
}

impl Source for Lent {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        self.channels
    }

    fn sample_rate(&self) -> SampleRate {
        self.rate
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let Some(mixer) = self.mixer.take() {
            drop(self.home.try_send(mixer));
        }
    }
}
