//! Mods that take too much, and whom that is blamed on.

use crate::measure::*;
use crate::project::*;

const MOD: &str = "mods/m/scripts/main.lua";
const GAME: &str = "
    music.level{ song = 'dc.wav' }
    events.on('ping', function() print('pong') end)";

/// Runs a mod until there is an error. Returns that, and the tick in which it came. The game must have played on.
fn stopped(project: Project, script: &str) -> (String, usize) {
    let mut run = project.file(MOD, script).start(GAME);
    let stop = (0..300).find_map(|tick| Some((run.wait(0.01).errors(), tick)).filter(|(errors, _)| !errors.is_empty()));
    assert_eq!(run.emit("ping").wait(0.1).printed(), "pong", "{script}");
    assert_near(run.gain(), 1.0, 1e-6);
    stop.unwrap_or_else(|| panic!("it was not stopped: {script}"))
}

#[test]
fn all_that_a_mod_makes_in_the_engine_counts_against_its_memory() {
    let big = "local BOX, n = { min = {0, 0, 0}, max = {1, 1, 1} }, 0";
    for make in [
        "sound.define('a:b' .. n, { sound = 'dc.wav' })",
        "world.wall{ box = BOX }",
        "zones.add{ box = BOX }",
        "zones.preset('p' .. n, { decay = 1 })",
        "mix.snapshot('s' .. n, { buses = { effects = { db = -1 } } })",
        "hints.define('h' .. n, { 'dc.wav' })",
        "params.set('p' .. n, 1)",
        "sound.replace('a' .. n .. '.wav', 'dc.wav')",
    ] {
        let script = format!(
            "{big} events.on('tick', function() for _ = 1, 200 do n += 1 pcall(function() {make} end) end end)"
        );
        let (error, _) = stopped(Project::new().set("mod_memory", 1), &script);
        assert_has(&error, "mods/m is stopped until it is edited: it holds more than 1 MiB of memory (mod_memory)");
    }
}

#[test]
fn echoes_and_cached_files_count_too() {
    let echoes = "
        local effects = {}
        for i = 1, 16 do effects[i] = { type = 'echo', delay = 4 } end
        for i = 1, 250 do mix.bus('b' .. i, { effects = effects }) end";
    assert_has(&stopped(Project::new(), echoes).0, "more than 64 MiB of memory (mod_memory)");
    let project = Project::new().bank("big.fsb", 2048).set("mod_memory", 1);
    assert_has(&stopped(project, "cache.file('big.fsb')").0, "more than 1 MiB of memory (mod_memory)");
}

#[test]
fn a_mod_that_keeps_ticks_late_is_stopped_in_the_same_tick_of_every_run() {
    let busy = "events.on('tick', function() for _ = 1, 4e6 do end end)";
    let (error, tick) = stopped(Project::new(), busy);
    assert_has(&error, "mods/m is stopped until it is edited: it keeps ticks late");
    assert!(tick < 5);
    assert_eq!(stopped(Project::new(), busy), (error, tick));
}

#[test]
fn a_mod_may_spend_a_burst_as_it_loads() {
    let burst = "for _ = 1, 4e6 do end events.on('tick', function() for _ = 1, 1e4 do end end) wait(1) print('alive')";
    assert_eq!(Project::new().file(MOD, burst).start(GAME).wait(1.1).printed(), "alive");
}

#[test]
fn heavy_built_in_calls_are_charged_by_their_size() {
    for call in [
        "text:upper()",
        "string.reverse(text)",
        "string.rep('x', 1e6)",
        "text:gsub('y', 'z')",
        "utf8.len(text)",
        "table.concat(list)",
        "table.clone(list)",
        "table.find(list, 'y')",
        "table.insert(list, 1, 'x') table.remove(list, 1)",
        "buffer.fill(bytes, 0, 1)",
    ] {
        let script = format!(
            "local text, list, bytes = string.rep('x', 1e6), table.create(1e5, 'x'), buffer.create(1e6)
            events.on('tick', function() for _ = 1, 3000 do {call} end end)"
        );
        let (error, _) = stopped(Project::new(), &script);
        assert_has(&error, "mods/m is stopped until it is edited");
        assert!(error.contains("million steps"), "{call}: {error}");
    }
}

#[test]
fn a_mod_whose_tasks_start_each_other_does_not_take_the_games_script_with_it() {
    let endless = "
        local function again() tasks.spawn(again) end
        events.on('hello', again)";
    let mut run = Project::new().file(MOD, endless).start("wait(0.1) events.emit('hello') print('the game goes on')");
    assert_has(&run.wait(0.2).errors(), "mods/m/scripts/main.lua:2");
    assert_eq!(run.printed(), "the game goes on");
}

#[test]
fn among_300_mods_only_the_one_that_hoards_is_stopped() {
    let modest = "local kept = string.rep('x', 6e5) events.on('ping', function() events.emit('pong', #kept) end)";
    let hoarder = "local kept = {} events.on('tick', function() table.insert(kept, string.rep('x', 4e5) .. #kept) end)";
    let project = (0..300).fold(Project::new().set("mod_memory", 1), |project, number| {
        project.file(&format!("mods/m{number:03}/scripts/main.lua"), if number == 20 { hoarder } else { modest })
    });
    let mut run = project.start(
        "local answers = 0
        events.on('pong', function() answers += 1 end)
        wait(0.3) events.emit('ping') print(answers)",
    );
    let errors = run.wait(0.4).errors();
    assert!(errors.contains("mods/m020 is stopped") && errors.lines().count() == 1, "{errors}");
    assert_eq!(run.printed(), "299");
}

#[test]
fn no_line_of_the_games_is_shown_for_a_mods_fault() {
    let endless = "local function again() tasks.defer(again) end again()";
    let mut run = Project::new().file(MOD, endless).start("sound.play('dc.wav')");
    let errors = run.wait(0.05).errors();
    assert!(errors.contains("mods/m is stopped") && !errors.starts_with("scripts/"), "{errors}");
}
