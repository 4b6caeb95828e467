use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const HINT: &str = "anim_sequence_intro";
const INTRO: &str = "local trackview = require('trackview')
    local function at() return math.floor(now() * 100 + 0.5) end
    events.on('cue', function(value) print('cue', value, at()) end)
    local car = actors.spawn{ name = 'car' }
    mix.snapshot('quiet', { buses = { effects = { db = -6.0206 } } })
    local intro = trackview.sequence('Intro', {
      length = 1,
      keys = {
        { time = 0.8, event = 'cue', value = 2 }, { time = 0.2, event = 'cue', value = 1 }, { time = 1, event = 'cue', value = 3 },
        { time = 0.10125, sound = 'dc.wav', loop = true, duration = 0.8 },
        { time = 0.3, snapshot = 'quiet', duration = 0.4 },
        { time = 0.5, move = 'car', to = {10, 0, 0}, duration = 0.4 },
      },
      on_start = function() print('start', at()) end,
      on_end = function(_, how) print(how, at(), hints.refs('anim_sequence_intro'), car:position().x) end,
    }) ";

fn run(script: &str) -> (Sound, String) {
    let (sound, lines) = hinted(&[HINT]).run(3.0, &format!("{INTRO} hints.load('{HINT}'):wait() wait(0.09) {script}"));
    assert_eq!(lines.warnings, [""; 0]);
    (sound, lines.printed())
}

#[test]
fn keys_fire_at_their_times_and_sounds_on_their_frame() {
    let (sound, printed) = run(
        "intro:play() intro:play() wait(0.7) print(intro:status(), (car:position().x + 1e-6) // 0.01) print(intro:wait())",
    );
    assert_eq!(printed, "start 10, cue 1 30, playing 500, cue 2 90, cue 3 110, finished 110 1 10, finished");
    assert_eq!(sound.extent().start, frames(0.20125));
    [(0.3, 1.0), (0.6, 0.5), (0.9, 1.0), (1.05, 0.0)]
        .into_iter()
        .for_each(|(time, gain)| assert_near(sound.gain(time), gain, 1e-3));
}

#[test]
fn the_hint_is_released_exactly_once_however_it_ends() {
    for (ending, expected) in [
        ("stop()", "stopped 50 1 0"),
        ("abort()", "aborted 50 1 0"),
        ("skip()", "cue 2 50, cue 3 50, skipped 50 1 10"),
        ("pause():stop()", "stopped 50 1 0"),
    ] {
        let (sound, printed) = run(&format!(
            "intro:precache():play() wait(0.4) print(hints.refs('{HINT}')) intro:{ending} intro:stop() intro:skip()"
        ));
        assert_eq!(printed, format!("start 10, cue 1 30, 2, {expected}"));
        assert_eq!(sound.gain(0.6), 0.0);
    }
    assert_eq!(
        run(&format!("intro:precache() print(hints.refs('{HINT}')) intro:stop() print(hints.refs('{HINT}'))")).1,
        "2, 1"
    );
    let stopped_by_a_key = run("events.on('cue', function() intro:stop() end) intro:play():wait()").1;
    assert_eq!(stopped_by_a_key, "start 10, cue 1 30, stopped 30 1 0");
}

#[test]
fn pause_seek_speed_and_loop() {
    let (sound, printed) = run(
        "intro:play() wait(0.25) intro:pause() wait(1) intro:play() wait(0.1) game.pause() wait(0.5) game.resume()",
    );
    assert_eq!((&*printed, sound.gain(1.0)), ("start 10, cue 1 30, cue 2 240, cue 3 260, finished 260 1 10", 0.0));
    let (sound, printed) = run("intro:play() wait(0.1) intro:seek(0.6)");
    assert_eq!(printed, "start 10, cue 2 40, cue 3 60, finished 60 1 10");
    assert_near(sound.gain(0.25), 0.5, 1e-3);
    let printed = run("intro:set{ speed = 2, loop = true }:play() wait(0.7) intro:set{ loop = false }").1;
    assert_eq!(printed, "start 10, cue 1 20, cue 2 50, cue 3 60, cue 1 70, cue 2 100, cue 3 110, finished 110 1 10");
}

#[test]
fn the_timeline_waits_for_its_banks_unless_told_not_to() {
    for (wait, expected) in [("true", "loading, cached"), ("false", "loading, playing")] {
        let script = format!(
            "local s = require('trackview').sequence('intro', {{ length = 1, wait = {wait},
            on_start = function() print(cache.entry('{HINT}.fsb').state) end }}):play() print(s:status())"
        );
        assert_eq!(hinted(&[HINT]).set("disk", "dvd").prints(0.5, &script), expected);
    }
}

#[test]
fn a_sequence_goes_on_through_reloads_and_loads() {
    let script = format!("{INTRO} events.on('go', function() print(intro:play():wait()) end)");
    let play = |interrupt: &dyn Fn(&mut Run)| {
        let mut run = hinted(&[HINT]).start(&script);
        run.emit("go");
        (0..6).for_each(|_| interrupt(run.wait(0.14)));
        assert_eq!(run.refs(HINT), 1);
        (run.wait(0.3).printed(), run.sound)
    };
    let expected = play(&|run| _ = run.wait(0.01));
    assert_eq!(expected.0, "start 1, cue 1 21, cue 2 81, cue 3 101, finished 101 0 10, finished");
    let reloaded = play(&|run| _ = run.main(&script));
    assert_eq!(reloaded.0, expected.0);
    assert!(reloaded.1 == expected.1);
    let loaded = play(&|run| _ = run.save_and_load());
    assert_eq!(loaded.0, "start 1, cue 1 21, cue 2 81, cue 3 101, finished 101 0 10");
    assert_near(loaded.1.gain(0.55), 0.5, 1e-3);
}

#[test]
fn a_sequence_that_goes_with_its_script_releases_its_hint_and_its_waiters() {
    let main = "level.load('l') print(require('trackview').find('intro'):play():wait()) ";
    for end in [(|run| _ = run.edit("scripts/levels/l.lua", "")) as fn(&mut Run), |run| _ = run.offline.unload_level()]
    {
        let mut run = hinted(&[HINT]).file("scripts/levels/l.lua", INTRO).start(main);
        end(run.wait(0.15));
        assert_eq!((&*run.wait(0.1).printed(), run.refs(HINT), run.gain()), ("start 1, aborted", 0, 0.0));
    }
}

#[test]
fn a_bad_key_is_named_and_the_rest_goes_on() {
    let attempt = |keys: &str| {
        let script = format!(
            "local t = require('trackview')\nprint(t.sequence('s', {{ length = 0.1, keys = {{ {keys} }} }}):play():wait())"
        );
        Project::new().attempt(0.3, &script).1
    };
    assert_has(
        &attempt("{ time = 0, sound = 'a', volme = 1 }").errors[0],
        "main.lua:2: sequence 's': key 1: unknown option 'volme'; did you mean 'volume'?",
    );
    assert_has(
        &attempt("{ time = 0, sond = 'a' }").errors[0],
        "a key needs one of event, move, music, say, snapshot, sound",
    );
    assert_has(&attempt("{ time = 2, event = 'a' }").errors[0], "key 1 is at 2 s, after the length of 0.1 s");
    let lines = attempt("{ time = 0, snapshot = 'none' }");
    assert_has(&lines.errors[0], "main.lua:2: sequence 's', the key at 0 s: ");
    assert_eq!(lines.printed(), "finished");
}

#[test]
fn waiting_for_an_event_key_with_no_value_is_no_timeout() {
    let script =
        "local s = require('trackview').sequence('s', { length = 1, keys = { { time = 0.5, event = 'hit' } } }):play()
        local value, sequence = events.wait('hit', 2) print(value, sequence == s, now())";
    assert_eq!(Project::new().prints(1.0, script), "true true 0.5");
}
