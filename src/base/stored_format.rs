//! The wrapping of saves and recordings: one line, `hark-KIND VERSION CRC`, and then JSON. The CRC-32, in hexadecimal,
//! is that of the JSON in UTF-8, without the line end that an editor or a checkout may add.

use super::{Error, Result, bail, ensure};
use serde::Serialize;

pub struct StoredFormat {
    pub kind: &'static str,
    /// The version that is written. Every earlier one is read too.
    pub version: u32,
}

impl StoredFormat {
    pub const MAX_BYTES: usize = 256 << 20;

    pub fn write(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        let (Self { kind, version }, json) = (self, serde_json::to_vec(value).map_err(Error::new)?);
        let bytes = [format!("hark-{kind} {version} {:08x}\n", crc32fast::hash(&json)).into_bytes(), json].concat();
        ensure!(
            bytes.len() <= Self::MAX_BYTES,
            "the {kind} would be larger than the limit of {} MiB",
            Self::MAX_BYTES >> 20
        );
        Ok(bytes)
    }

    /// Checks the header, and gives `parse` the version and the JSON.
    pub fn read<T>(&self, bytes: &[u8], parse: impl FnOnce(u32, &str) -> serde_json::Result<T>) -> Result<T> {
        let Self { kind, version } = self;
        ensure!(bytes.len() <= Self::MAX_BYTES, "it is larger than the limit of {} MiB", Self::MAX_BYTES >> 20);
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let (header, json) = text.trim().split_once(['\n', '\r']).unwrap_or_default();
        let json = json.trim_start();
        let (written, crc) = match header.split_whitespace().take(4).collect::<Vec<_>>()[..] {
            [magic, written, crc] if magic.strip_prefix("hark-") == Some(kind) => (written, crc),
            _ => bail!("it is not a Hark {kind}"),
        };
        let Some(written) = written.parse().ok().filter(|written| (1..=*version).contains(written)) else {
            bail!("it is a {kind} of version {written}, and this Hark reads up to version {version}");
        };
        ensure!(
            u32::from_str_radix(crc, 16) == Ok(crc32fast::hash(json.as_bytes())),
            "the {kind} is damaged: its checksum is wrong"
        );
        parse(written, json).map_err(|error| Error::new(format!("the {kind} is damaged: {error}")))
    }
}
