//! What happened in a run, and the page that shows it. Imports `runtime` and what lies below it.

mod history;
mod page;
mod waveform;

pub use history::History;
pub use page::Reporter;
pub use waveform::loudness_meter;
