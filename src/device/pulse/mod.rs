//! PulseAudio's own protocol, which PipeWire speaks too. It needs no system library.

mod address;
mod config;
mod connection;

use super::feeder::Halt;
use super::{OutputDevice, SharedMixer, unknown_device};
use crate::base::{Error, Layout, RATE, Result, Speaker, TICK, bail};
use config::ClientConfig;
use connection::Connection;
use pulseaudio::protocol::{self, ChannelPosition, Command, ProtocolError, PulseError, stream};
use std::ffi::{CStr, CString};
use std::io::ErrorKind;
use std::sync::mpsc::Sender;
use std::time::Duration;

/// The cause that is given when the device takes no sound, and has not said why.
pub const STALLED: &str = "the sound server does not answer";

pub fn devices() -> Result<Vec<OutputDevice>> {
    let config = ClientConfig::of_this_process();
    list_sinks(&mut Connection::open(&config)?, &config)
}

fn list_sinks(connection: &mut Connection, config: &ClientConfig) -> Result<Vec<OutputDevice>> {
    let text = |text: &CStr| text.to_string_lossy().into_owned();
    let server: protocol::ServerInfo = connection.ask(&Command::GetServerInfo)?;
    let default = config.sink.clone().or(server.default_sink_name.as_deref().map(text));
    let sinks: protocol::SinkInfoList = connection.ask(&Command::GetSinkInfoList)?;
    let describe = |sink: &protocol::SinkInfo| OutputDevice {
        name: text(&sink.name),
        description: sink.description.as_deref().map(text).unwrap_or_default(),
        is_default: [Some(text(&sink.name)), Some(sink.index.to_string())].contains(&default),
    };
    Ok(sinks.iter().map(describe).collect())
}

pub struct Device {
    connection: Connection,
    stream: protocol::CreatePlaybackStreamReply,
}

impl Device {
    pub fn open(name: Option<&str>, layout: Layout, buffer: Duration) -> Result<Self> {
        let config = ClientConfig::of_this_process();
        let sink = name.map(String::from).or(config.sink.clone());
        let mut connection = Connection::open(&config)?;

        let channels = layout.channels();
        let bytes = |frames: f64| frames as u32 * (channels * size_of::<f32>()) as u32;
        let format = if cfg!(target_endian = "big") {
            protocol::SampleFormat::Float32Be
        } else {
            protocol::SampleFormat::Float32Le
        };
        let parameters = protocol::PlaybackStreamParams {
            sample_spec: protocol::SampleSpec { format, channels: channels as u8, sample_rate: RATE },
            channel_map: protocol::ChannelMap::new(
                Speaker::of_file(channels).iter().map(|&speaker| position(speaker, layout)),
            ),
            buffer_attr: stream::BufferAttr {
                target_length: bytes(buffer.as_secs_f64() * f64::from(RATE)),
                minimum_request_length: bytes(TICK as f64 / 4.0),
                ..Default::default()
            },
            sink_name: sink.as_deref().map(CString::new).transpose().map_err(Error::new)?,
            flags: stream::StreamFlags { adjust_latency: true, ..Default::default() },
            ..Default::default()
        };
        match (connection.ask(&Command::CreatePlaybackStream(parameters)), sink) {
            (Err(ProtocolError::ServerError(PulseError::NoEntity)), Some(sink)) => {
                Err(unknown_device(&sink, &list_sinks(&mut connection, &config)?))
            }
            (stream, _) => Ok(Self { connection, stream: stream? }),
        }
    }

    /// Feeds the server until the speakers are closed, the server is lost, or it runs dry and `ran_dry` gives true.
    /// A suspended sink is sent to `failures`, and waited for.
    pub fn play(
        mut self,
        mixer: &SharedMixer,
        failures: &Sender<Error>,
        mut ran_dry: impl FnMut() -> bool,
    ) -> Result<Halt> {
        let mut samples = vec![0.0f32; TICK * mixer.layout.channels()];
        let mut wanted = self.stream.requested_bytes as usize / size_of::<f32>();
        let mut suspended = self.stream.suspended;
        // A server asks for its first buffer even if it will never play it. While the pacer keeps time, taking that
        // from the mix would put the clock ahead.
        let mut sends_silence = suspended || mixer.is_unsteady();
        while !mixer.is_closed() {
            while wanted > 0 {
                let count = wanted.min(samples.len());
                let block = &mut samples[..count];
                if sends_silence {
                    block.fill(0.0)
                } else {
                    mixer.fill_for_device(block)
                }
                self.connection.send_samples(self.stream.channel, block)?;
                wanted -= count;
            }
            if suspended {
                let _ = failures.send(Error::new("its sink is suspended"));
            }
            match self.connection.receive() {
                Ok(Command::Request(request)) => wanted = request.length as usize / size_of::<f32>(),
                Ok(Command::Underflow(_)) if ran_dry() => return Ok(Halt::RanDry(Some(Box::new(self)))),
                Ok(Command::PlaybackStreamSuspended(change)) => suspended = change.suspended,
                Ok(Command::PlaybackStreamMoved(change)) => suspended = change.device_suspended,
                Ok(Command::PlaybackStreamKilled(_)) => bail!("the sound server closed the stream"),
                Ok(_) | Err(ProtocolError::Unimplemented(..)) => {}
                Err(ProtocolError::Io(error)) if suspended && error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error.into()),
            }
            sends_silence = suspended;
        }
        Ok(Halt::Closed)
    }
}

fn position(speaker: Speaker, layout: Layout) -> ChannelPosition {
    match speaker {
        _ if layout == Layout::Mono => ChannelPosition::Mono,
        Speaker::Left => ChannelPosition::FrontLeft,
        Speaker::Right => ChannelPosition::FrontRight,
        Speaker::Centre => ChannelPosition::FrontCenter,
        Speaker::Lfe => ChannelPosition::Lfe,
        Speaker::RearLeft => ChannelPosition::RearLeft,
        Speaker::RearRight => ChannelPosition::RearRight,
        Speaker::RearCentre => ChannelPosition::RearCenter,
        Speaker::SideLeft => ChannelPosition::SideLeft,
        Speaker::SideRight => ChannelPosition::SideRight,
    }
}
