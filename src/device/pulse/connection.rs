//! A connection to a sound server that has let Hark in.

use super::STALLED;
use super::address::Socket;
use super::config::ClientConfig;
use crate::base::{Error, Result};
use pulseaudio::protocol::{self, Command, CommandReply, ProtocolError, PulseError};
use std::io::{BufReader, ErrorKind};

pub struct Connection {
    socket: BufReader<Box<dyn Socket>>,
    version: u16,
}

impl From<ProtocolError> for Error {
    fn from(error: ProtocolError) -> Self {
        match error {
            ProtocolError::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Self::new("the sound server has gone")
            }
            // On Unix, this is how a socket reports that its timeout has passed.
            ProtocolError::Io(error) if error.kind() == ErrorKind::WouldBlock => Self::new(STALLED),
            ProtocolError::ServerError(PulseError::AccessDenied) => {
                Self::new("the sound server denies access; set PULSE_COOKIE to the path of its cookie")
            }
            error => Self::new(error),
        }
    }
}

impl Connection {
    /// Tries the servers in turn. The error is that of the first which was there at all.
    pub fn open(config: &ClientConfig) -> Result<Self> {
        let (mut refusal, mut unreachable) = (None, Vec::new());
        for address in &config.servers {
            match address.connect().map(|socket| Self::log_in(socket, config)) {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(error)) => refusal = refusal.or(Some(error)),
                Err(error) => unreachable.push(format!("; {address}: {error}")),
            }
        }
        let not_found = || Error::new(format!("no PulseAudio or PipeWire server was found{}", unreachable.concat()));
        Err(refusal.unwrap_or_else(not_found))
    }

    fn log_in(socket: Box<dyn Socket>, config: &ClientConfig) -> Result<Self> {
        let mut connection = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
        let (version, cookie) = (connection.version, config.cookie());
        let auth = protocol::AuthParams { version, supports_shm: false, supports_memfd: false, cookie };
        let reply: protocol::AuthReply = connection.ask(&Command::Auth(auth))?;
        connection.version = reply.version.min(version);
        let mut props = protocol::Props::new();
        props.set(protocol::Prop::ApplicationName, c"Hark");
        connection.ask::<protocol::SetClientNameReply>(&Command::SetClientName(props))?;
        Ok(connection)
    }

    pub fn ask<R: CommandReply>(&mut self, command: &Command) -> Result<R, ProtocolError> {
        protocol::write_command_message(self.socket.get_mut(), 0, command, self.version)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    pub fn receive(&mut self) -> Result<Command, ProtocolError> {
        Ok(protocol::read_command_message(&mut self.socket, self.version)?.1)
    }

    pub fn send_samples(&mut self, channel: u32, samples: &[f32]) -> Result<(), ProtocolError> {
        protocol::write_memblock(self.socket.get_mut(), channel, bytemuck::cast_slice(samples), 0)
    }
}
