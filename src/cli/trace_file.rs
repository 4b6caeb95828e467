//! `--trace`: each event as a line of JSON.

use anyhow::Context;
use hark::{AtomicFile, Builder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The file, or why writing it failed. None once it is finished.
type SharedFile = Arc<Mutex<Option<io::Result<AtomicFile>>>>;

#[derive(Default)]
pub struct TraceFile(SharedFile, PathBuf);

impl TraceFile {
    /// With no `path`, nothing is recorded.
    pub fn attach(builder: Builder, path: Option<&Path>) -> anyhow::Result<(Builder, Self)> {
        let Some(path) = path else { return Ok((builder, Self::default())) };
        let shared: SharedFile = Arc::new(Mutex::new(Some(Ok(AtomicFile::create(path)?))));
        let theirs = shared.clone();
        let builder = builder.trace(move |record| {
            let mut state = theirs.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(Ok(file)) = &mut *state
                && let Err(error) = serde_json::to_writer(&mut *file, record)
                    .map_err(io::Error::from)
                    .and_then(|()| file.write_all(b"\n"))
            {
                *state = Some(Err(error));
            }
        });
        Ok((builder, Self(shared, path.into())))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Some(file) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() else { return Ok(()) };
        Ok(file.with_context(|| format!("{}: cannot write it", self.1.display()))?.commit()?)
    }
}
