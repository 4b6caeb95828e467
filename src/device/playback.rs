//! rodio's playback: WASAPI on Windows, Core Audio on macOS, and ALSA on Linux with the feature `alsa`.

use crate::base::{Error, Layout, MAX_CHANNELS, RATE, Result};
use crate::mixer::Mixer;
use rodio::cpal::BufferSize;
use rodio::{ChannelCount, DeviceSinkBuilder, MixerDeviceSink, SampleRate, Source};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(20);

pub struct Device {
    sink: MixerDeviceSink,
    errors: Receiver<Error>,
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
        let builder = builder.with_error_callback(move |error: rodio::cpal::Error| {
            use rodio::cpal::ErrorKind::{DeviceChanged, RealtimeDenied, Xrun};
            if !matches!(error.kind(), Xrun | DeviceChanged | RealtimeDenied) {
                let _ = report.try_send(Error::new(error));
            }
        });
        let mut sink = builder.open_sink_or_fallback().map_err(Error::new)?;
        sink.log_on_drop(false);
        Ok(Self { sink, errors })
    }

    /// Lends the mixer to the device until `closing` is set or the device is lost.
    pub fn play(self, mixer: &mut Option<Mixer>, closing: &AtomicBool) -> Result<()> {
        let Some(lent) = mixer.take() else { return Ok(()) };
        let (home, returned) = mpsc::sync_channel(1);
        let (channels, rate) = (lent.channels(), lent.sample_rate());
        self.sink.mixer().add(Lent { mixer: Some(lent), home, channels, rate, frame: [0.0; _], at: 0 });
        let mut error = None;
        while error.is_none() && !closing.load(Relaxed) {
            error = self.errors.recv_timeout(POLL).ok();
        }
        // After a lost device ALSA reports the same error without end, until the stream is dropped.
        drop(self.sink);
        *mixer = returned.recv().ok();
        error.map_or(Ok(()), Err)
    }
}

/// The mixer, which goes home when the device drops it.
struct Lent {
    mixer: Option<Mixer>,
    home: SyncSender<Mixer>,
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
        self.mixer.take().into_iter().for_each(|mixer| drop(self.home.try_send(mixer)));
    }
}
