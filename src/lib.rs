#![deny(unsafe_code)]
pub mod base;
pub mod cache;
pub mod dsp;
pub mod formats;
pub mod loader;
pub mod mixer;
pub mod stream;
pub mod vfs;
