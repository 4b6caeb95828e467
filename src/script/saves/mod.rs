//! Saves: the engine's world, with the level, each script's `state` and random stream, and what each body had done.

mod files;
mod format;
mod load;
mod refused_edits;
mod save;
mod version_1;

pub use files::SaveFiles;
pub use format::SAVE_VERSION;
pub use load::{Load, load_named, load_pending, open_saved_level};
pub use save::save_named;
