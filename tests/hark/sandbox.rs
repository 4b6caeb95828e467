//! Each rule of the sandbox, tried by a mod.

use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const GAME: &str = "secret = 1 local triggers = require('triggers') require('shared')
    events.on('ask', function() print(secret, type(triggers.volume), type(sound.play), ('a'):upper(), require('shared').n, #table.create(1e6, 0)) end)
    sound.play('dc.wav', { loop = true })";
const UNHARMED: &str = "1 function function A 1 1000000";

fn beside_the_game(project: Project, script: &str) -> Run {
    let project = project.file("scripts/lib/shared.lua", "return { n = 1 }").file("mods/bad/scripts/main.lua", script);
    let mut run =
        project.file("mods/good/scripts/main.lua", "events.on('ask', function() print('good') end)").start(GAME);
    run.wait(0.3);
    run
}

#[track_caller]
fn refused(script: &str, cause: &str) {
    let mut run = beside_the_game(hinted(&[]), script);
    let errors = run.errors();
    assert!(
        errors.starts_with("mods/bad/scripts/main.lua:1: ") && errors.contains(cause) && !errors.contains('\n'),
        "{script}: {errors}"
    );
    assert_eq!(run.emit("ask").printed(), format!("{UNHARMED}, good"), "{script}");
    assert_near(run.gain(), 1.0, 1e-3);
    assert_eq!((run.counts().voices, run.counts().actors, run.refs("a")), (1, 1, 0), "{script}");
}

#[test]
fn there_are_no_files_processes_or_bytecode() {
    let absent = "io, os.execute, os.remove, os.getenv, os.exit, load, loadstring, loadfile, dofile, string.dump, package, getfenv, setfenv, debug.getregistry, debug.setupvalue";
    assert_eq!(Project::new().prints(0.1, &format!("print({absent})")), ["nil"; 15].join(" "));
    let bytecode = [6u8, 3, 1, 0, 0];
    let lines = Project::new().file("scripts/lib/code.lua", bytecode).attempt(0.1, "require('code')").1;
    assert_has(&lines.errors[0], "code.lua: this is not a text file");
}

#[test]
fn no_path_leaves_the_project() {
    refused("sound.play('../../hark.toml')", "'..'");
    refused("content.xml('..\\\\x.xml')", "'..'");
    refused("require('../../../x')", "there is no");
    let outside = Project::new().file("x.lua", "print('outside')");
    refused(&format!("require([[{}]])", outside.path("x.lua").display()), "there is no");
    refused(&format!("sound.play([[{}]])", outside.path("content/dc.wav").display()), "was not found");
    for call in [
        "game.save('../x')",
        "game.save('/tmp/x')",
        "game.load('..\\\\x')",
        "settings.set('s_SoundInfoLogFile', '../x.txt')",
    ] {
        assert_eq!(Project::new().prints(0.1, &format!("print((pcall(function() {call} end)))")), "false");
    }
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_project() {
    let outside = Project::new().file("scripts/main.lua", "print('outside')");
    for (link, target) in [
        ("mods/m", ""),
        ("mods/m/content", "content"),
        ("mods/m/scripts", "scripts"),
        ("mods/m/scripts/main.lua", "scripts/main.lua"),
        ("mods/m/content/dc.wav", "content/dc.wav"),
    ] {
        let project = Project::empty();
        std::os::unix::fs::symlink(outside.root().join(target), project.path(link)).unwrap();
        let lines = project.attempt(0.1, "wait() print(content.exists('dc.wav'))").1;
        assert_has(&lines.errors[0], "links to a place outside the project");
        assert_eq!(lines.printed(), "false", "{link}");
    }
}

#[test]
fn a_script_cannot_change_the_libraries_or_anothers_globals() {
    for script in [
        "sound.play = nil",
        "hark.sound = nil",
        "string.upper = nil",
        "getmetatable('').__index.upper = nil",
        "require('triggers').volume = nil",
        "rawset(math, 'random', 1)",
    ] {
        refused(script, "readonly");
    }
    refused("setmetatable(_G, nil)", "protected metatable");
    refused("secret, _G.sound = 2, 3 require('shared').n = 2 error('only its own')", "only its own");
}

#[test]
fn a_mod_cannot_take_the_run_over() {
    for call in ["settings.set('mod_budget', 999)", "cache.clear('all')", "game.save('quick')", "game.load('quick')"] {
        refused(call, "only the game may do this");
    }
    refused("quit() error('still running')", "still running");
}

#[test]
fn a_mod_over_a_budget_is_stopped_and_named() {
    let setup = "hints.load('a') actors.spawn() sound.play('tone.wav', { loop = true })";
    for (script, cause) in [
        ("while true do pcall(function() while true do end end) end", "it ran too long"),
        ("for i = 1, 999 do tasks.every(0.01, function() for _ = 1, 1e5 do end end) end", "it ran too long"),
        (
            "events.on('tick', function() for i = 1, 9 do state[#state + 1] = table.create(1e5, i) end end)",
            "it holds more than 64 MiB",
        ),
        ("local t = {} while true do t[#t + 1] = table.create(1e4, 0) end", "it holds more than 64 MiB"),
        ("while true do tasks.spawn(wait, 99) end", "it has more than 10000 tasks"),
        ("while true do sound.play('dc.wav', { priority = 9 }) end", "it has more than 256 voices"),
        ("while true do hints.load('a') end", "it has more than 1024 references"),
        ("while true do actors.spawn() end", "it has more than 100000 actors"),
    ] {
        refused(&format!("{setup} {script}"), &format!("mods/bad is stopped until it is edited: {cause}"));
    }
    refused("string.rep('x', 2 ^ 29)", "more memory than a script may have");
    refused("string.find(('a'):rep(2e7), ('a'):rep(1e7) .. 'b', 1, true)", "too long");
}

#[test]
fn garbage_is_not_held_against_a_mod() {
    // Filling 1.6 GB is charged as 50 million steps.
    let mut run = beside_the_game(
        Project::new().set("mod_budget", 100),
        "local keep = table.create(3e6, 0) for i = 1, 999 do table.create(1e5, i) end print(#keep)",
    );
    assert_eq!(run.printed(), "3000000");
}

#[test]
fn a_mod_that_fails_inside_the_games_event_does_not_take_the_game_with_it() {
    let project = Project::new().file("mods/bad/scripts/main.lua", "events.on('x', function() while true do end end)");
    let mut run = project.start("events.on('go', function() events.emit('x') events.emit('x') print('on') end)");
    assert_has(&run.emit("go").errors(), "mods/bad is stopped");
    assert_eq!(run.emit("go").printed(), "on, on");
    run.edit("mods/bad/scripts/main.lua", "events.on('x', function() print('fixed') end)");
    assert_eq!(run.emit("go").printed(), "fixed, fixed, on");
}

#[test]
fn one_of_the_games_scripts_is_stopped_alone() {
    let project = Project::new()
        .set("script_memory", 8)
        .file("scripts/levels/l.lua", "while true do state[#state + 1] = table.create(1e4, 0) wait() end");
    let mut run = project.start("level.load('l') events.on('ask', function() print(level.name()) end)");
    assert_has(&run.wait(2.0).errors(), "levels/l is stopped until it is edited: it holds more than 8 MiB");
    assert!(run.emit("ask").printed() == "l" && run.offline.script_counts().unwrap().bytes < 2 << 20);
}

#[test]
fn a_table_keyed_by_actors_is_walked_in_the_same_order_in_every_run() {
    let script = "local t, order = {}, '' for i = 1, 50 do t[actors.spawn{ name = 'n' .. i }] = {} end
        for who in t do order ..= who:get('name') end for who in pairs(t) do order ..= who:get('name') end print(order)";
    let project = Project::new().file("scripts/main.lua", script);
    let [first, second] = [(); 2].map(|()| project.hark(&["render", "-o", "x.wav"]).1);
    assert!(first.len() > 250 && first == second);
}
