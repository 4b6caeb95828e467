//! PulseAudio's own protocol, which PipeWire speaks too. It needs no system library.

use super::Halt;
use crate::base::{Error, Layout, RATE, Result, Speaker, TICK, bail};
use crate::mixer::Mixer;
use pulseaudio::protocol::{self, ChannelPosition, Command, ProtocolError, stream};
use std::io::{BufReader, ErrorKind};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// A server that is silent for this long counts as lost. A sleeping sound card can take two seconds to wake.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Device {
    socket: BufReader<UnixStream>,
    version: u16,
    stream: protocol::CreatePlaybackStreamReply,
}

impl From<ProtocolError> for Error {
    fn from(error: ProtocolError) -> Self {
        match error {
            ProtocolError::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Self::new("the sound server has gone")
            }
            // On Unix, this is how a socket reports that its timeout has passed.
            ProtocolError::Io(error) if error.kind() == ErrorKind::WouldBlock => {
                Self::new("the sound server does not answer")
            }
            error => Self::new(error),
        }
    }
}

impl Device {
    pub fn open(layout: Layout, buffer: Duration) -> Result<Self> {
        let Some(path) = pulseaudio::socket_path_from_env() else {
            bail!("no PulseAudio or PipeWire server was found")
        };
        let socket = UnixStream::connect(&path).map_err(|error| Error::new(error).about(path.display()))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let mut socket = BufReader::new(socket);

        let cookie = pulseaudio::cookie_path_from_env()
            .and_then(|path| std::fs::read(path).ok())
            .unwrap_or_else(|| vec![0; 256]);
        let auth =
            protocol::AuthParams { version: protocol::MAX_VERSION, supports_shm: false, supports_memfd: false, cookie };
        let reply: protocol::AuthReply = ask(&mut socket, protocol::MAX_VERSION, &Command::Auth(auth))?;
        let version = reply.version.min(protocol::MAX_VERSION);
        let mut props = protocol::Props::new();
        props.set(protocol::Prop::ApplicationName, c"Hark");
        ask::<protocol::SetClientNameReply>(&mut socket, version, &Command::SetClientName(props))?;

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
            flags: stream::StreamFlags { adjust_latency: true, ..Default::default() },
            ..Default::default()
        };
        let stream = ask(&mut socket, version, &Command::CreatePlaybackStream(parameters))?;
        Ok(Self { socket, version, stream })
    }

    /// Feeds the server until `closing` is set, the server is lost, or it runs dry and `ran_dry` gives true.
    pub fn play(
        mut self,
        mixer: &mut Option<Mixer>,
        closing: &AtomicBool,
        mut ran_dry: impl FnMut() -> bool,
    ) -> Result<Halt> {
        let Some(mixer) = mixer else { return Ok(Halt::Closed) };
        let mut samples = vec![0.0f32; TICK * mixer.layout().channels()];
        let mut wanted = self.stream.requested_bytes as usize / size_of::<f32>();
        while !closing.load(Relaxed) {
            while wanted > 0 {
                let count = wanted.min(samples.len());
                mixer.fill(&mut samples[..count]);
                protocol::write_memblock(
                    self.socket.get_mut(),
                    self.stream.channel,
                    bytemuck::cast_slice(&samples[..count]),
                    0,
                )?;
                wanted -= count;
            }
            match protocol::read_command_message(&mut self.socket, self.version) {
                Ok((_, Command::Request(request))) => wanted = request.length as usize / size_of::<f32>(),
                Ok((_, Command::Underflow(_))) if ran_dry() => return Ok(Halt::RanDry(Some(Box::new(self)))),
                Ok((_, Command::PlaybackStreamKilled(_))) => bail!("the sound server closed the stream"),
                Ok(_) | Err(ProtocolError::Unimplemented(..)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Halt::Closed)
    }
}

fn ask<R: protocol::CommandReply>(socket: &mut BufReader<UnixStream>, version: u16, command: &Command) -> Result<R> {
    protocol::write_command_message(socket.get_mut(), 0, command, version)?;
    Ok(protocol::read_reply_message(socket, version)?.1)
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
