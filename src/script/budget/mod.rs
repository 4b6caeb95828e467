//! What scripts may use: steps without a wait, and for each account its steps, time, memory and objects.

mod accounts;
mod audit;
mod memory;
mod steps;
pub mod work;

pub use accounts::Accounts;
pub use audit::{audit, close_tick, stop_offenders, switch_payer};
pub use memory::total_memory;
pub use steps::StepBudget;
