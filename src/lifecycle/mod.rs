//! The life of everything that a script makes or sets, written once for all kinds. Imports `base` and `vfs`.
//!
//! - An *object* has a handle: an actor, a wall, a loop. Its [`Kind`] says how to add, change, remove and weigh one. A
//!   [`Store`] does the rest: declaring, adopting, releasing, saving, restoring, relaying and charging.
//! - A *definition* or a *value of the run* has a name: a patch, a bus's options. [`Definitions`] keeps a layer of it for
//!   each owner, so that taking an owner away uncovers what was under its layer.
//! - A script's body runs again after an edit or a load. [`Bodies`] remembers what each body did, so that the second run
//!   doubles nothing and undoes nothing.
//!
//! All of it is plain data. To roll an edit back is to put back a clone.

mod bodies;
mod caller;
mod definitions;
mod kind;
mod overrides;
mod owner;
mod saved;
mod store;
mod usage;

pub use bodies::{Bodies, Declaration, SavedBody, SourceChange};
pub use caller::{Author, Caller};
pub use definitions::{Definitions, SavedLayers};
pub use kind::{Identity, Kind, ObjectId, Origin, digest};
pub use owner::{Owner, Owners};
pub use saved::{RestoredHandles, Restoring, SavedHandle, SavedOwner, Saving};
pub use store::{AnyStore, Declared, SentObjects, Store};
pub use usage::{Tally, Upkeep, json_size};
