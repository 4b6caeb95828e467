//! Hark through its public interfaces: Lua, Rust and the commands. Sound is tested by measuring it.

mod banks;
mod battle;
mod cache;
mod cache_model;
mod commands;
mod corpus;
mod damage;
mod device;
mod dialog;
mod docs;
mod errors;
mod live;
mod measure;
mod mixing;
mod music;
mod network;
mod patches;
mod precache;
mod project;
mod reverb;
mod saves;
mod scripts;
mod streams;
mod voices;
mod walls;
mod world;

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;
