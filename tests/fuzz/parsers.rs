//! Fuzzes the parser that `HARK_PARSER` names. `run` starts it.
#![no_main]

#[path = "../hark/parsers.rs"]
mod parsers;
#[allow(dead_code)]
#[path = "../hark/seeds.rs"]
mod seeds;
#[allow(dead_code)]
#[path = "../hark/sound_seeds.rs"]
mod sound_seeds;

use parsers::{PARSERS, Parser};
use std::path::Path;
use std::sync::LazyLock;

static PARSER: LazyLock<&Parser> = LazyLock::new(|| {
    let (name, names) = (std::env::var("HARK_PARSER").unwrap_or_default(), PARSERS.iter().map(|parser| parser.name));
    PARSERS
        .iter()
        .find(|parser| parser.name == name)
        .unwrap_or_else(|| panic!("choose from {:?}", Vec::from_iter(names)))
});

const LIBRARIES: [&str; 3] = ["symphonia", "lewton", "ropus"];

fn start() {
    // Hark catches a panic inside a decoding library. Any other is a finding, whether it is caught or not.
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if LIBRARIES.iter().any(|name| place.file().contains(name)) => eprintln!("caught at {place}"),
        _ => abort(panic),
    }));
    for (seed, number) in (PARSER.seeds)().into_iter().zip(0..) {
        std::fs::write(format!("corpus/seed-{number}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: start(), |bytes: &[u8]| drop((PARSER.run)(Path::new("project"), bytes)));
