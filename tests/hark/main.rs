//! Hark through its public interfaces: Lua, Rust and the commands. Sound is tested by measuring it.

mod banks;
mod battle;
mod cache;
mod cache_model;
mod check;
mod checkpoints;
mod commands;
mod corpus;
mod damage;
mod device;
mod dialog;
mod docs;
mod errors;
mod flow;
mod import;
mod import_corpus;
mod items;
mod live;
mod measure;
mod mixing;
mod mods;
mod music;
mod network;
mod patches;
mod precache;
mod project;
mod recording;
mod reload;
mod report;
mod reverb;
mod sandbox;
mod saves;
mod scenarios;
mod scripts;
mod stepping;
mod streams;
mod terminal;
mod trackview;
mod triggers;
mod voices;
mod walls;
mod watch;
mod world;

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;
