//! Tasks, events, levels, modules and the sandbox.

use crate::measure::*;
use crate::project::*;
use hark::Data;

fn prints(script: &str) -> String {
    Project::new().prints(2.0, script)
}

#[test]
fn tasks_run_at_once_and_wake_in_order() {
    let script = "tasks.spawn(function(name) print(name) wait(0.015) print('b', now()) end, 'a')
        tasks.after(0.02, function() print('c', now()) end)
        tasks.after(0.01, function() wait(0.5) print('never') end)
        tasks.after(0.01, function() print('never') end):cancel()
        wait(0) print('d', now()) wait(0.1) print('e', now()) quit()";
    assert_eq!(prints(script), "a, d 0.01, b 0.02, c 0.02, e 0.11");
}

#[test]
fn a_repeating_timer_does_not_drift() {
    assert_eq!(
        prints(
            "local n = 0 local t = tasks.every(1 / 30, function() n += 1 end) wait(1.005) t:cancel() wait(0.5) print(n)"
        ),
        "30"
    );
}

#[test]
fn events_carry_values_and_waits_time_out() {
    let script = "local h = events.on('x', function(...) print('handler', ...) wait(0.1) print('later') end)
        tasks.spawn(function() print('waiter', events.wait('x')) print(events.wait('y'), events.wait('y', 0.2), now()) end)
        events.emit('x', 1, nil, 'z') h:cancel() events.emit('x') tasks.after(0.05, 'y') print(events.wait('tick'))";
    assert_eq!(prints(script), "handler 1 nil z, waiter 1 nil z, 0.01, later, true nil 0.25");
}

#[test]
fn a_wait_works_inside_pcall_and_coroutines() {
    let script = "print(pcall(function() wait(0.1) return now() end))
        for step in coroutine.wrap(function() for i = 1, 2 do wait(0.1) coroutine.yield(i) end end) do print(step, now()) end
        local ok, err = pcall(sound.play, 5) print(ok, type(err))";
    assert_eq!(prints(script), "true 0.1, 1 0.2, 2 0.3, false string");
}

#[test]
fn all_that_a_level_made_goes_with_it() {
    let level = "state.n = (state.n or 0) + 1 print('body', level.name(), state.n)
        actors.spawn{ name = 'a', ambient = { sound = 'dc.wav' } } zones.add{ sphere = { center = {0, 0, 0}, radius = 1 } }
        sound.play('dc.wav', { loop = true }) hints.define('h', { 'tone.wav' }) hints.load('h')
        events.on('go', function() require('helper').make() level.load('two') actors.spawn() end)
        events.on('level_end', function(name) print('end', name) end) tasks.every(0.3, function() print('never') end)";
    let project = Project::new().file("scripts/Levels/One.lua", level).file("scripts/levels/two.lua", "");
    let project = project.file("scripts/lib/helper.lua", "return { make = function() actors.spawn() end }");
    let script = "events.on('level_start', function(name) print('start', name) end)
        level.load('ONE') wait(0.1) events.emit('go') wait(0.5) print(level.name(), cache.entry('tone.wav').refs)";
    let (mut offline, log) = project.open(script);
    let before = offline.engine().counts();
    assert_eq!(Sound::render(&mut offline, 1.0).extent().end, frames(0.11) - 1);
    assert_eq!(
        (log.lines().printed().as_str(), offline.engine().counts()),
        (
            "body one 1, start one, end one, start two, two 0",
            hark::Counts { references: before.references + 1, ..before }
        )
    );
}

#[test]
fn a_level_given_at_the_start_is_loaded_before_the_main_script() {
    let project = Project::new().file("scripts/levels/one.lua", "print('level')");
    let (builder, log) = project.builder("print('main', level.name()) events.on('level_start', print)");
    Sound::render(&mut builder.level("one").offline().unwrap(), 0.1);
    assert_eq!(log.lines().printed(), "level, main one, one");
}

#[test]
fn each_script_has_its_own_globals_and_state_and_a_module_runs_once() {
    let project = Project::new().file(
        "scripts/lib/deep/count.lua",
        "print('loaded') state.n = 0 return function() state.n += 1 return state.n end",
    );
    let project = project.file("scripts/levels/one.lua", "print(mine, state.x, require('deep.count')()) mine = 2");
    let script =
        "mine, state.x = 1, 1 level.load('one') print(mine, _G.mine, require('Deep/Count')(), hark.sound == sound)";
    assert_eq!(project.prints(0.1, script), "loaded, nil nil 1, 1 1 2 true");
}

#[test]
fn a_script_cannot_reach_the_system_or_change_what_is_shared() {
    let script = "print(io, loadstring, load, getfenv, setfenv, dofile, os.execute, os.getenv, package, debug.getregistry)
        for _, attack in ipairs({
          function() sound.play = nil end, function() hark.sound = nil end, function() string.rep = nil end,
          function() rawset(math, 'pi', 3) end, function() getmetatable('').__index = nil end, function() state = {} end,
          function() getmetatable(players.get()).__index = nil end, function() setmetatable(_G, nil) end,
          function() getmetatable(sound).__index = nil end, function() require('../main') end, function() sound.play('../x.wav') end,
          function() game.save('../x') end, function() settings.set('s_SoundInfoLogFile', 'hark.toml') end,
        }) do assert(not pcall(attack), debug.info(attack, 'l')) end";
    assert_eq!(prints(script), ["nil"; 10].join(" "));
}

#[test]
fn a_run_repeats_exactly_and_the_seed_changes_it() {
    let script = "local t = {} for i = 1, 50 do t[actors.spawn()] = i end for _, i in pairs(t) do print(i, math.random(1000)) end";
    let run = |seed| {
        let project = Project::new();
        let (builder, log) = project.builder(script);
        Sound::render(&mut builder.seed(seed).offline().unwrap(), 0.01);
        log.lines().printed()
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_game_and_its_scripts_exchange_events() {
    let project = Project::new();
    let (mut offline, _) =
        project.open("events.on('hit', function(who, n) events.emit('said', who:get('name'), { n = n + 1 }) end)");
    let (sender, heard) = std::sync::mpsc::channel();
    offline.on("said", move |values| sender.send(values.to_vec()).unwrap()).unwrap();
    Sound::render(&mut offline, 0.01);
    let player = offline.engine().local_player();
    offline.emit("hit", &[Data::Actor(player), 1.0.into()]).unwrap();
    assert_eq!(heard.try_recv().unwrap(), ["local".into(), Data::Table(vec![("n".into(), 2.0.into())])]);
}

#[test]
fn the_calendar_and_the_stopwatch_follow_the_virtual_clock() {
    let script = "wait(1.5)
        print(os.clock(), os.time(), os.date('%Y-%m-%d %H:%M:%S'), os.date('*t').sec)
        print(os.date('!%Y', 0), os.time{ year = 1970, month = 1, day = 2, hour = 0 })";
    assert_eq!(Project::new().prints(1.6, script), "1.5 946684801 2000-01-01 00:00:01 1, 1970 86400");
}

#[cfg(unix)]
#[test]
fn time_in_which_the_process_is_stopped_counts_against_no_script() {
    use std::process::{Command, Stdio};
    let script = "print('begun')
        events.on('tick', function()
          for _ = 1, 5e6 do end
        end)";
    let project = Project::new().file("scripts/main.lua", script);
    let mut command = project.command(&["render", "-o", "x.wav", "--seconds", "0.3"]);
    let mut hark = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(hark.stdout.as_mut().unwrap(), &mut [0; 5]).unwrap();
    for (pause, signal) in [(30, "-STOP"), (5500, "-CONT")] {
        std::thread::sleep(std::time::Duration::from_millis(pause));
        assert!(hark.try_wait().unwrap().is_none(), "the run ended before it could be stopped");
        assert!(Command::new("kill").args([signal, &hark.id().to_string()]).status().unwrap().success());
    }
    let output = hark.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
