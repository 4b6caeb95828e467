//! The life of what scripts make: through saves, edits, refused edits and mods.

mod budgets;
mod differences;
mod handles;
mod patched_saves;
mod properties;
mod random_scripts;
mod removed_mods;
mod stored;
