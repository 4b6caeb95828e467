//! Writes the files that are generated from the bindings and the settings.

use hark::{AtomicFile, reference};
use std::path::Path;

fn main() -> hark::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    AtomicFile::save(&root.join("docs/lua.md"), reference::manual().as_bytes())?;
    AtomicFile::save(&root.join("docs/settings.md"), reference::settings().as_bytes())?;
    AtomicFile::save(&root.join("scripts/types/hark.d.lua"), reference::stubs().as_bytes())
}
