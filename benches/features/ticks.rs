//! Ticks, with their mixing.

use crate::timing::*;
use hark::{Runtime, TICK};

pub const LINES: &[Line] = &[
    ("a tick with nothing to do", "µs", || tick(demo(""))),
    ("a tick with 100,000 sleeping tasks", "µs", || tick(demo("for i = 1, 1e5 do tasks.spawn(wait, 999) end"))),
    ("a tick with 1,000 ambients, 64 heard", "µs", || tick(demo(&ambients(1000)))),
    ("a tick with 100,000 ambients, 64 heard", "µs", || tick(demo(&ambients(100_000)))),
    ("a tick with those 1,000 and 10,000 walls", "µs", || walls(10_000)),
    ("a tick with those 1,000 and 100,000 walls", "µs", || walls(100_000)),
    ("a tick with 10,000 triggers, 1,000 moving", "µs", || triggers(10_000)),
    ("a tick with 100,000 triggers, 10,000 moving", "µs", || triggers(100_000)),
    ("a tick with 8 streams", "µs", || streams(8)),
    ("a tick with 80 streams", "µs", || streams(80)),
    ("a tick with reverbs and filters sounding", "µs", || effects(0)),
    ("a tick with their tails dying, at worst", "µs", || (1..=8).map(effects).fold(0.0, f64::max)),
    ("a 3D voice and frame from a PCM bank", "ns", || voices("sounds/weapons/pistol.fsb#fire_1", "stereo")),
    ("a 3D voice and frame from an IMA bank", "ns", || voices("sounds/battle/guns.fsb#rifle_near_1", "stereo")),
    ("a 3D voice and frame in 7.1", "ns", || voices("sounds/weapons/pistol.fsb#fire_1", "7.1")),
    ("the battle at 1,000 triggers a second", "x real time", battle),
    ("the battle's ticks, 99.9th percentile", "µs", battle_ticks),
];

fn voices(sound: &str, output: &str) -> f64 {
    let script = format!(
        "for i = 1, 256 do sound.play('{sound}', {{ loop = true, position = {{ i % 20 - 10, 5, 0 }}, pitch = 0.8 + i / 600, volume = 0.2, radius = 20 }}) end"
    );
    tick(demo(&script).set("voices", 256).set("output", output)) / 256.0 / TICK as f64
}

/// How many times faster than real time the battle level runs while it has 1,000 triggers a second.
fn battle() -> f64 {
    let seconds = best(|| {
        let mut offline = Runtime::builder(DEMO).level("battle").messages(|_| {}).offline().unwrap();
        run(&mut offline, 700);
        seconds(|| run(&mut offline, 500))
    });
    5.0 / seconds
}

fn walls(count: usize) -> f64 {
    let walls = format!(
        "for i = 1, {count} do local x, y = i % 100 * 7, i // 100 * 7 world.wall{{ box = {{ min = {{ x, y, -2 }}, max = {{ x + 3, y + 0.3, 2 }} }} }} end"
    );
    tick(demo(&format!("{} {walls}", ambients(1000))))
}

/// `count` triggers on a grid 10 m apart, and a tenth as many actors who run across it at 10 m/s.
fn triggers(count: usize) -> f64 {
    tick(demo(&format!(
        "local triggers, side = require('triggers'), math.floor(math.sqrt({count}))
         for i = 0, {count} - 1 do
           triggers.volume{{ sphere = {{ center = {{ i % side * 10, i // side * 10, 0 }}, radius = 4 }}, enter = function() end, leave = function() end }}
         end
         for i = 1, {count} / 10 do
           local x, y, turn = math.random(10 * side), math.random(10 * side), i
           actors.spawn{{ position = {{ x, y, 0 }} }}:move_to({{ x + 200 * math.cos(turn), y + 200 * math.sin(turn), 0 }}, 20)
         end"
    )).set("script_budget", 200))
}

/// Over five runs of the whole level, its start included.
fn battle_ticks() -> f64 {
    let runs = (0..5).flat_map(|seed| {
        let mut offline = Runtime::builder(DEMO).level("battle").seed(seed).messages(|_| {}).offline().unwrap();
        (0..3300).map(move |_| seconds(|| offline.render(&mut [0.0; 2 * TICK])))
    });
    quantile(runs.collect(), 0.999)
}

/// Offline, the tick's thread decodes them too.
fn streams(count: usize) -> f64 {
    let script = format!(
        "sound.load('music/forest.fsb', {{ type = 'stream' }}):wait()
         for i = 1, {count} do sound.play('music/forest.fsb#0', {{ loop = true, start = i / 9, volume = 0.01 }}) end"
    );
    tick(demo(&script).set("voices", count))
}

/// Everything that feeds back. A tone runs through it, and turns to digital silence `quiet` seconds before the timing.
fn effects(quiet: usize) -> f64 {
    let script = "zones.level{ reverb = 'closet' }
        zones.add{ sphere = { center = { 9, 0, 0 }, radius = 2 }, reverb = { taps = { { delay = 0.01, gain = 0.5 } }, feedback = 0.5, cutoff = 900 } }
        world.wall{ box = { min = { 4, -9, -9 }, max = { 5, 9, 9 } } }
        mix.bus('effects', { effects = { { type = 'lowpass', frequency = 300 }, { type = 'peak', frequency = 90, db = 6 },
          { type = 'echo', delay = 0.01, feedback = 0.5 }, { type = 'compressor' } } })
        mix.snapshot('dull', { buses = { effects = { cutoff = 500 } } }) mix.push('dull')
        for i = 1, 16 do sound.play('a.wav', { position = { 9, 0, 0 }, volume = 0.2 }) end";
    let frames = 12 * hark::RATE as usize;
    let loud = if quiet == 0 { frames } else { hark::RATE as usize };
    let samples: Vec<_> = (0..frames).map(|frame| (frame as f32 * 0.1).sin() * f32::from(frame < loud)).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wav");
    let mut wav = hark::formats::WavWriter::create(&path, hark::RATE, 1, hark::formats::Bits::Int16).unwrap();
    wav.write(&samples).and_then(|()| wav.finish(None)).unwrap();
    let script = format!("sound.load('a.wav'):wait() {script}");
    best(|| {
        let mut offline = demo(&script).file("content/a.wav", std::fs::read(&path).unwrap()).offline().unwrap();
        run(&mut offline, 10 + 100 * quiet);
        seconds(|| run(&mut offline, 100)) / 100.0
    })
}
