//! `hark import`: CryEngine's and Unreal's level files as Lua. Imports `runtime` and what lies below it.

mod cry_entities;
mod cry_graphs;
mod cry_level;
mod cry_mixing;
mod cry_scene;
mod cry_sequences;
mod graph;
mod lua;
mod names;
mod script;
mod target;
mod unreal;
mod unreal_logic;
mod unreal_packages;

use crate::base::Result;
use crate::formats::t3d;
use crate::runtime::Builder;
use crate::vfs::File;
use script::LevelScript;
use serde::Serialize;
use std::collections::BTreeMap;

/// A level file as a script, with counts of what was read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    /// The script.
    #[serde(skip)]
    pub lua: String,
    /// Flow graphs.
    pub graphs: usize,
    /// Their nodes, comments included.
    pub nodes: usize,
    /// Their edges, disabled ones included.
    pub edges: usize,
    /// TrackView sequences.
    pub sequences: usize,
    /// Unreal's actors, or CryEngine's entities.
    pub actors: usize,
    /// Actors that have an ambient sound, or ambient volumes.
    pub ambient_sounds: usize,
    /// Reverb presets, or zones with reverb.
    pub reverbs: usize,
    /// Sound moods.
    pub moods: usize,
    /// What has become a stand-in or has no counterpart, by class.
    pub unsupported: BTreeMap<String, usize>,
    /// The sounds, songs, reverbs and sequences that the project lacks.
    pub missing: Vec<String>,
    /// What else could not be carried over, each with its line in the file.
    pub notes: Vec<String>,
    /// The file holds nothing to import.
    pub empty: bool,
}

/// Imports a T3D file, or CryEngine's `.cry`, `level.pak` or XML, for the project that `builder` opens. Each sound
/// that the project lacks is silent, or with `tones`, a tone of its own.
pub fn import(builder: Builder, file: &File, tones: bool) -> Result<Imported> {
    let mut script = LevelScript::new(target::Target::open(builder, names::stem(file.name()))?, file.name(), tones);
    if file.name().to_lowercase().ends_with(".t3d") {
        unreal::import(&t3d::read(file)?, &mut script)?;
    } else {
        cry_level::import(file, &mut script)?;
    }
    Ok(script.finish())
}
