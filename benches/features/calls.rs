//! Single calls, from Lua and from Rust.

use crate::timing::*;

const STEP: &str = "sounds/player/steps.fsb#grass_1";

pub const LINES: &[Line] = &[
    ("sound.play", "ns", || lua_call("", &format!("sound.play('{STEP}')"), 2000)),
    ("sound.play, in a run's first burst of 2,000", "ns", || bursts("", &format!("sound.play('{STEP}')"), 2000, 1)),
    ("actor:play", "ns", || actor_play("", 5)),
    ("actor:play with three options", "ns", || actor_play(", { volume = 0.5, pitch = 1.1, radius = 30 }", 5)),
    ("actor:play with three options, out of range", "ns", || {
        actor_play(", { volume = 0.5, pitch = 1.1, radius = 30 }", 99)
    }),
    ("actor:play of a patch", "ns", || patch_play("")),
    ("actor:play of a patch, scoped out", "ns", || patch_play("scope = { time = 1, distance = 9 }")),
    ("Engine::play", "ns", rust_play),
    ("actor:set of a position", "ns", || {
        lua_call("local a = actors.spawn()", "a:set{ position = { i, 0, 0 } }", 100_000)
    }),
    ("events.emit to one handler", "ns", || lua_call("events.on('x', function() end)", "events.emit('x', i)", 100_000)),
    ("hints.load and unload, two cached banks", "ns", || {
        let setup = "hints.load('pistol_fp'):wait() hints.unload('pistol_fp')";
        lua_call(setup, "hints.load('pistol_fp') hints.unload('pistol_fp')", 100_000)
    }),
];

/// Seconds for each of `count` runs of `statement`, after `setup` and a few ticks.
pub fn lua_call(setup: &str, statement: &str, count: usize) -> f64 {
    bursts(setup, statement, count, 4)
}

/// As [`lua_call`], for the last of `rounds` bursts. The first also pays for the memory that its voices take,
/// unless an earlier line has left that with the allocator. So run its line alone.
fn bursts(setup: &str, statement: &str, count: usize, rounds: usize) -> f64 {
    let script = format!("{setup}\nevents.on('go', function() for i = 1, {count} do {statement} end end)");
    best(|| {
        let mut offline = demo(&script).offline().unwrap();
        let burst = |_, _| {
            run(&mut offline, 60);
            seconds(|| offline.emit("go", &[]))
        };
        let taken = (0..rounds).fold(0.0, burst);
        run(&mut offline, 1);
        taken / count as f64
    })
}

fn actor_play(options: &str, distance: u32) -> f64 {
    let setup = format!("local a = actors.spawn{{ position = {{ {distance}, 0, 0 }} }}");
    lua_call(&setup, &format!("a:play('{STEP}'{options})"), 2000)
}

fn patch_play(more: &str) -> f64 {
    let setup = format!(
        "local a = actors.spawn() sound.define('p:g:step', {{ pitch = {{ 0.9, 1.1 }}, loudness = 90,
           random = {{ '{STEP}', 'sounds/player/steps.fsb#grass_2' }}, {more} }})"
    );
    lua_call(&setup, "a:play('p:g:step')", 2000)
}

fn rust_play() -> f64 {
    best(|| {
        let mut offline = demo("").offline().unwrap();
        let burst = |_, _| {
            run(&mut offline, 60);
            let mut engine = offline.engine();
            seconds(|| (0..2000).for_each(|_| _ = engine.play(STEP, &Default::default()).unwrap())) / 2000.0
        };
        (0..4).fold(0.0, burst)
    })
}
