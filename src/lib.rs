#![deny(unsafe_code)]
pub mod base;
pub mod dsp;
pub mod formats;
pub mod loader;
pub mod vfs;
