//! Tasks, timers and handlers: who waits for what, and running each when its turn comes.

mod events;
mod loads;
mod running;
mod scheduler;
mod timers;

pub use events::{announce_ends, deliver, emit, emit_if_heard, wake_joined};
pub use loads::{load_result, wake_loaded};
pub use running::{resume, spawn, start, start_body, unmetered};
pub use scheduler::{AwaitedLoad, Job, Scheduler, Trigger, place_of};
pub use timers::{TimerAction, wake_due};
