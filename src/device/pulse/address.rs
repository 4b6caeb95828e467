//! A sound server's address, in the forms that pulseaudio(1) gives for `PULSE_SERVER`.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_PORT: u16 = 4713;
/// A server that is silent for this long is given up, and connected to again.
const TIMEOUT: Duration = Duration::from_secs(3);

pub trait Socket: Read + Write {}

impl<T: Read + Write> Socket for T {}

#[derive(Clone, Copy)]
pub enum IpVersion {
    Any,
    V4,
    V6,
}

pub enum ServerAddress {
    Unix(PathBuf),
    Tcp { host: String, port: u16, version: IpVersion },
}

impl ServerAddress {
    /// None if it is malformed, or starts with a `{name}` that is none of `machine_names`.
    pub fn parse(mut text: &str, machine_names: &[String]) -> Option<Self> {
        if let Some(rest) = text.strip_prefix('{') {
            let (machine, rest) = rest.split_once('}')?;
            machine_names.iter().find(|name| *name == machine)?;
            text = rest;
        }
        let (version, rest) = match text.split_once(':') {
            _ if text.starts_with('/') => return Some(Self::Unix(text.into())),
            Some(("unix", path)) => return Some(Self::Unix(path.into())),
            Some(("tcp" | "tcp4", rest)) => (IpVersion::V4, rest),
            Some(("tcp6", rest)) => (IpVersion::V6, rest),
            _ => (IpVersion::Any, text),
        };
        let (host, port) = match rest.strip_prefix('[') {
            Some(bracketed) => bracketed.split_once(']')?,
            None => rest.split_at(rest.rfind(':').unwrap_or(rest.len())),
        };
        let port = if port.is_empty() { DEFAULT_PORT } else { port.strip_prefix(':')?.parse().ok()? };
        Some(Self::Tcp { host: host.into(), port, version })
    }

    pub fn connect(&self) -> io::Result<Box<dyn Socket>> {
        match self {
            Self::Unix(path) => {
                let socket = UnixStream::connect(path)?;
                socket.set_read_timeout(Some(TIMEOUT))?;
                socket.set_write_timeout(Some(TIMEOUT))?;
                Ok(Box::new(socket))
            }
            Self::Tcp { host, port, version } => {
                let mut socket = Err(ErrorKind::AddrNotAvailable.into());
                for address in (host.as_str(), *port).to_socket_addrs()?.filter(|address| version.allows(address)) {
                    socket = socket.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
                }
                let socket: TcpStream = socket?;
                socket.set_nodelay(true)?;
                socket.set_read_timeout(Some(TIMEOUT))?;
                socket.set_write_timeout(Some(TIMEOUT))?;
                Ok(Box::new(socket))
            }
        }
    }
}

impl IpVersion {
    fn allows(self, address: &SocketAddr) -> bool {
        match self {
            Self::Any => true,
            Self::V4 => address.is_ipv4(),
            Self::V6 => address.is_ipv6(),
        }
    }
}

impl std::fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Unix(path) => write!(f, "{}", path.display()),
            Self::Tcp { host, port, version: IpVersion::Any } => write!(f, "[{host}]:{port}"),
            Self::Tcp { host, port, version: IpVersion::V4 } => write!(f, "tcp4:{host}:{port}"),
            Self::Tcp { host, port, version: IpVersion::V6 } => write!(f, "tcp6:[{host}]:{port}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_is_read() {
        for (text, expected) in [
            ("/run/a:b", Some("/run/a:b")),
            ("unix:/run/a", Some("/run/a")),
            ("{here}unix:/run/a", Some("/run/a")),
            ("{there}unix:/run/a", None),
            ("{here", None),
            ("studio", Some("[studio]:4713")),
            ("studio:99", Some("[studio]:99")),
            ("tcp:studio", Some("tcp4:studio:4713")),
            ("tcp4:studio:99", Some("tcp4:studio:99")),
            ("tcp6:[::1]", Some("tcp6:[::1]:4713")),
            ("[::1]:99", Some("[::1]:99")),
            ("[::1]99", None),
            ("studio:65536", None),
        ] {
            let address = ServerAddress::parse(text, &["here".into()]);
            assert_eq!(address.map(|address| address.to_string()).as_deref(), expected, "{text}");
        }
    }
}
