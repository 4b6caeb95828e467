//! What the measures share.

use hark::{Builder, Offline, Runtime, TICK};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub const DEMO: &str = env!("CARGO_MANIFEST_DIR");

/// A name, a unit, and what gives the figure in seconds or bytes. NaN means that it was skipped.
pub type Line = (&'static str, &'static str, fn() -> f64);

pub fn best(mut round: impl FnMut() -> f64) -> f64 {
    (0..5).map(|_| round()).fold(f64::INFINITY, f64::min)
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed().as_secs_f64()
}

pub fn demo(script: &str) -> Builder {
    Runtime::builder(DEMO).set("disk", "instant").file("scripts/main.lua", script.as_bytes()).messages(|record| {
        record.problem().into_iter().for_each(|problem| eprintln!("{problem}"));
    })
}

pub fn run(offline: &mut Offline, ticks: usize) {
    let mut samples = vec![0.0; TICK * offline.layout().channels()];
    (0..ticks).for_each(|_| offline.render(&mut samples));
    assert_eq!(offline.engine().errors(), 0);
}

/// Seconds for a tick and its mixing, once `builder` has run for a while.
pub fn tick(builder: Builder) -> f64 {
    let mut offline = builder.offline().unwrap();
    run(&mut offline, 20);
    best(|| seconds(|| run(&mut offline, 200)) / 200.0)
}

/// A project in a folder of its own, with the demo's content and scripts.
pub fn demo_copy() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in
        ["content", "scripts"].into_iter().flat_map(|part| walkdir::WalkDir::new(Path::new(DEMO).join(part))).flatten()
    {
        let copy = folder.path().join(entry.path().strip_prefix(DEMO).unwrap());
        if entry.path().is_dir() {
            std::fs::create_dir(copy).unwrap()
        } else {
            _ = std::fs::copy(entry.path(), copy).unwrap()
        }
    }
    folder
}

pub fn ambients(count: usize) -> String {
    // A grid 10 m apart, with a radius that takes in 64 of them.
    format!(
        "local side = math.floor(math.sqrt({count})) for i = 0, {count} - 1 do
           actors.spawn{{ position = {{ i % side * 10, i // side * 10, 0 }}, ambient = {{ sound = 'sounds/forest/forest.fsb#river', radius = 46, volume = 0.02 }} }}
         end players.get():set{{ position = {{ 105, 105, 0 }} }}"
    )
}

/// A real file, if the corpus is there.
pub fn corpus(path: &str) -> Option<PathBuf> {
    Some(Path::new(DEMO).join("../shared/corpus").join(path)).filter(|path| path.exists())
}

/// The value that `share` of `values` are at or under.
pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(share * values.len() as f64).ceil() as usize - 1]
}
