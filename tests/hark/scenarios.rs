//! `hark test` and `hark new`.

use crate::measure::*;
use crate::project::*;
use crate::stepping::hinted;
use hark::{Outcome, Runtime, Scenarios};

fn run(project: &Project, source: &str) -> Vec<Outcome> {
    let project = project.clone().file("tests/a.test.lua", source);
    Scenarios::new(Runtime::builder(project.root()).set("disk", "instant")).run(|_| {}).unwrap()
}

/// Runs each of `bodies` as a scenario, after `setup`. Gives each one's errors.
fn errors(project: &Project, setup: &str, bodies: &[&str]) -> Vec<String> {
    let source: String = bodies
        .iter()
        .enumerate()
        .map(|(n, body)| format!("it('{n}', function() {} {body} end)\n", setup.replace('\n', " ")))
        .collect();
    run(project, &source).iter().map(|outcome| outcome.errors.iter().map(ToString::to_string).collect()).collect()
}

/// Each case is an expectation that holds, one that does not, and what that one says.
#[track_caller]
fn expectations(project: &Project, setup: &str, cases: &[(&str, &str, &str)]) {
    let bodies: Vec<_> = cases.iter().flat_map(|case| [case.0, case.1]).collect();
    for ((case, errors), line) in cases.iter().zip(errors(project, setup, &bodies).chunks(2)).zip(1..) {
        assert_eq!(errors[0], "", "{}", case.0);
        assert!(
            errors[1].starts_with(&format!("tests/a.test.lua:{}: ", 2 * line)) && errors[1].contains(case.2),
            "{}: {}",
            case.1,
            errors[1]
        );
    }
}

#[test]
fn the_demos_own_scenarios_pass() {
    assert_eq!(Scenarios::new(Runtime::builder(ROOT)).assert(), 8);
}

#[test]
fn expectations_on_values() {
    expectations(
        &Project::new(),
        "",
        &[
            (
                "expect({ 1, a = { 2 } }):to_equal{ 1, a = { 2 } }",
                "expect({ 1 }):to_equal{ 1, a = 'x' }",
                "expected {1, a = \"x\"}; got {1}",
            ),
            ("expect(nil):not_to_equal(false)", "expect(1):not_to_equal(1)", "anything but 1"),
            ("expect(0.1 + 0.2):to_be_near(0.3)", "expect(0 / 0):to_be_near(0, 9)", "got"),
            ("expect(2):to_be_above(1)", "expect(nil):to_be_below(1)", "expected a number; got nil"),
            ("expect({ 'a', 'b' }):to_contain('b')", "expect('a.c'):to_contain('%a')", "something with"),
            (
                "expect(function() wait(-1) end):to_fail('wait')",
                "expect(print):to_fail()",
                "expected an error; got none",
            ),
            ("assert(true)", "expect(1):to_eqal(1)", "did you mean 'to_equal'?"),
        ],
    );
}

#[test]
fn expectations_on_events_and_the_cache() {
    let setup = "sound.define('p:e', { layers = { 'tone.wav', 'a.fsb#a' } }) hints.load('a')
        wait(0.5) sound.play('p:e') sound.play('dc.wav', { position = {99, 0, 0} }) events.emit('x')
        wait(0.5) sound.play('click.wav') wait(0.6)";
    expectations(
        &hinted(&[]),
        setup,
        &[
            (
                "expect.sound('P:E'):to_play{ times = 1, at = 0.5 }",
                "expect.sound('p:e'):to_play{ at = 0.6 }",
                "to be heard at 0.6 s; got 1 in all, at 0.500 s",
            ),
            (
                "expect.sound('a.fsb'):to_play{ before = 1 }",
                "expect.sound('dc.wav'):to_play()",
                "never; not heard: {out_of_range = 1}",
            ),
            (
                "expect.sound('dc.wav'):not_to_play('out_of_range')",
                "expect.sound('dc.wav'):not_to_play('vetoed')",
                "out_of_range",
            ),
            (
                "expect.sound('b.fsb'):not_to_play()",
                "expect.sound('tine.wav'):not_to_play()",
                "did you mean 'tone.wav'?",
            ),
            (
                "sound.play('no.wav') expect.sound('no.wav'):not_to_play('not_found')",
                "sound.play('no.wav')",
                "was not found",
            ),
            (
                "expect.sound('click.wav'):to_end('finished')",
                "expect.sound('click.wav'):to_end('stopped')",
                "got {\"finished\"}",
            ),
            (
                "expect.order('x', 'click.wav')",
                "expect.order('click.wav', 'x')",
                "\"x\" after \"click.wav\", which was at 1.000 s",
            ),
            (
                "expect.event('hint_load', { hint = 'a' }):to_happen{ times = 1 }",
                "expect.event('x'):not_to_happen()",
                "got 1 in all",
            ),
            ("expect.cache():to_have('a.fsb', 'cached')", "expect.cache():to_have('b.fsb', 'cached')", "got uncached"),
            ("expect.cache():to_have_refs('a', 1)", "expect.cache():to_have_refs('z', 0)", "no such hint"),
            (
                "expect.cache():to_peak_below(0.3)",
                "cache.clear('all') wait(0.1) expect.cache():to_peak_below(0.2)",
                "got 0.277 MiB",
            ),
            ("expect.cache():to_hold_no_hints('A')", "expect.cache():to_hold_no_hints()", "got {a = 1}"),
            ("tasks.spawn(error, 'boom') expect.error('boom')", "expect.error('boom')", "got none"),
        ],
    );
}

#[test]
fn expectations_on_the_sound() {
    let project = Project::new().wav("cut.wav", &tone(210.0, 0.1011, 48_000));
    let setup = "mix.bus('far', { volume = 0.5 }) local function all() return expect.audio{ from = 0.1, to = 0.9 } end
        sound.play('tone.wav', { pitch = 1.1, position = {5, 0, 0}, radius = 10, bus = 'far' }) wait(1.5)";
    expectations(
        &project,
        setup,
        &[
            (
                "all():to_have_level(-24.08, 0.05)",
                "all():to_have_level(-20)",
                "expected a level of -20 dBFS, give or take 1; got -24.08",
            ),
            (
                "expect.audio{ to = 0.9, bus = 'far' }:to_have_level(-24.08, 0.05)",
                "expect.audio{ bus = 'fat' }:to_be_silent()",
                "did you mean 'far'?",
            ),
            ("all():to_have_loudness(-21, 0.3)", "expect.audio{ to = 0.1 }:to_have_loudness(-21)", "0.4 s or more"),
            ("all():to_pan(1, 0.01) all():to_pan('right')", "all():to_pan('left')", "got a pan of 1.00"),
            ("all():to_have_pitch(1100, 0.1)", "expect.audio{ from = 1.2 }:to_have_pitch(1100)", "got silence"),
            (
                "expect.audio{ from = 1 }:to_be_silent() expect.audio{ bus = 'music' }:to_be_silent()",
                "all():to_be_silent()",
                "a peak of -18.1 dBFS",
            ),
            ("all():not_to_be_silent()", "expect.audio{ from = 1, to = 9 }:to_be_silent()", "still to come"),
            (
                "all():not_to_clip()",
                "sound.play('tone.wav', { volume = 4 }) wait(0.2) expect.audio():not_to_clip()",
                "+3.0 dBFS before the limiter",
            ),
            (
                "local v = sound.play('tone.wav') wait(0.3) v:stop() wait(0.1) expect.audio{ from = 1.6 }:not_to_click()",
                "sound.play('cut.wav') wait(0.2) expect.audio{ from = 1.55 }:not_to_click()",
                "1 in all, at 1.601 s",
            ),
        ],
    );
}

#[test]
fn hooks_run_from_the_outside_in_and_each_scenario_starts_fresh() {
    let source = "before_each(function() print('a') end) after_each(function() print('z') end)
        describe('outer', function()
          before_each(function() wait(1) print('b') end) after_each(function() print('y') end)
          it('passes', function() actors.spawn() print(#actors.all(), from_main, now()) end)
          it('fails', function() error('no') end)
          pending('later')
        end)
        it('has no main script', { main = false, seed = 3, settings = { voices = 5 } }, function() print(settings.get('voices'), #game.mods()) end)";
    let project = Project::new()
        .file("scripts/main.lua", "from_main = 1 print('main') quit()")
        .file("mods/m/scripts/main.lua", "print('mod')");
    let outcomes = run(&project, source);
    let told: Vec<_> = outcomes
        .iter()
        .map(|o| {
            format!("{} {} {}: {}", o.name, o.skipped, o.errors.len(), o.output[..o.output.len().min(6)].join(","))
        })
        .collect();
    assert_eq!(
        told,
        [
            "outer passes false 0: main,a,b,2  nil  1,y,z",
            "outer fails false 1: main,a,b,y,z,   0.00 s  emit quit",
            "outer later true 0: ",
            "has no main script false 0: a,5  0,z",
        ]
    );
}

#[test]
fn a_scenario_outlives_levels_and_loads_and_its_edits_and_saves_stay_in_memory() {
    let project = Project::new().file(
        "scripts/main.lua",
        "state.n = (state.n or 0) + 1 events.on('ask', function() events.emit('n', state.n, 'old') end)",
    );
    let body = "local heard events.on('n', function(...) heard = { ... } end)
        level.load('l') game.save('s') level.unload() scenario.edit('scripts/main.lua', 'old', 'new')
        game.load('s') events.wait('game_loaded') events.emit('ask')
        expect(heard):to_equal{ 2, 'new' } expect(level.name()):to_equal('l')
        scenario.edit('scripts/main.lua', '(') expect.error('main.lua:1')
        scenario.disk('dvd') local began = now() sound.load('dc.wav'):wait() expect(now() - began):to_be_above(0.1)";
    assert_eq!(errors(&project.clone().file("scripts/levels/l.lua", ""), "", &[body]), [""]);
    assert!(
        !project.root().join("saves").exists()
            && std::fs::read_to_string(project.path("scripts/main.lua")).unwrap().contains("old")
    );
}

#[test]
fn an_error_in_any_task_fails_and_a_scenario_that_never_ends_times_out() {
    let project =
        Project::new().file("scripts/main.lua", "events.on('x', function() wait(1) error('in the game') end)");
    let found = errors(&project, "", &["events.emit('x') wait(2)", "while true do end", "events.wait('never')"]);
    assert_has(&found[0], "scripts/main.lua:1: in the game");
    assert_has(&found[1], "a.test.lua:2: stopped: it ran too long");
    assert_has(&found[2], "a.test.lua:3: it had not ended after 120 virtual seconds");
    for (source, cause) in [
        ("it('x', function(", "a.test.lua:1:"),
        ("\nit('x', { levle = 1 }, print)", "a.test.lua:2: unknown option 'levle'"),
        ("wait(1)", "waits outside"),
    ] {
        assert_has(&run(&project, source)[0].errors[0].to_string(), cause);
    }
}

#[test]
fn baselines_are_written_on_request_and_have_tolerances() {
    let source = "it('Plays!', function() wait(1) expect.trace():to_match_baseline() end)
        it('sounds', function() wait(1) expect.audio():to_match_baseline() end)";
    let project = Project::new().file("tests/a.test.lua", source);
    let test = |options: &str, arguments: &[&str]| {
        let project = project.clone().file("scripts/main.lua", format!("sound.play('tone.wav', {{ {options} }})"));
        let (status, out, _) = project.hark(&[&["test"], arguments].concat());
        (status, out.matches("FAIL").count(), out)
    };
    assert_has(&test("delay = 0.3", &[]).2, "it does not exist; if this run is right, use --update");
    assert_has(&test("delay = 0.3", &["--update"]).2, "wrote ./tests/baselines/a/plays.txt");
    assert!(!test("delay = 0.3, volume = 1.05", &["--update"]).2.contains("wrote"));
    for (options, failures, cause) in [
        ("delay = 0.3, volume = 1.05", 0, "2 passed"),
        ("delay = 0.3, volume = 1.2", 1, "on channel 1, expected"),
        ("delay = 0.3, pitch = 1.06", 1, " Hz on channel"),
        ("delay = 0.4", 2, "expected 'heard tone.wav' at 0.300 s, got it at 0.400 s"),
        ("delay = 2", 2, "and it never came"),
    ] {
        let (status, failed, out) = test(options, &[]);
        assert_eq!((status, failed), (failures.min(1) as i32, failures), "{out}");
        assert_has(&out, cause);
    }
}

#[test]
fn the_command_filters_shards_and_leaves_what_a_failure_needs() {
    let source = "for i = 1, 5 do it('case ' .. i, function() end) end
        it('<a> & \"b\" \\1', function()
          sound.play('tone.wav') wait(0.5)
          expect(1):to_equal(2)
        end)";
    let project = Project::new().file("tests/deep/A.Test.lua", source);
    let (status, out, _) = project.hark(&["test", "--junit", "out.xml"]);
    assert_eq!(status, 1);
    for part in
        ["A.Test.lua:4: expected 2; got 1", "4 | expect(1):to_equal(2)", "0.00 s  heard tone.wav", "5 passed, 1 failed"]
    {
        assert_has(&out, part);
    }
    let files: Vec<_> = out.lines().filter_map(|line| line.trim().strip_prefix("wrote ")).collect();
    assert!(
        hound::WavReader::open(project.root().join(files[0])).unwrap().duration() >= 24_000
            && project.root().join(files[1]).exists()
    );
    let xml = hark::formats::xml::Element::read(&hark::vfs::File::at(&project.path("out.xml"))).unwrap();
    let failed = &xml.children[0].children[5];
    assert_eq!((xml.attribute("tests"), xml.attribute("failures")), (Some("6"), Some("1")));
    assert_eq!((failed.attribute("name"), &*failed.children[0].name), (Some("<a> & \"b\" \\u{1}"), "failure"));

    let shares = ["1/2", "2/2", "7/7"].map(|shard| project.hark(&["test", "--filter", "CASE", "--shard", shard]));
    assert_eq!(
        shares.each_ref().map(|(status, out, _)| (*status, out.matches("ok ").count())),
        [(0, 3), (0, 2), (0, 0)]
    );
    assert_eq!(
        [&["test", "--filter", "none"][..], &["test", "nowhere"], &["test", "--shard", "0/2"]]
            .map(|arguments| project.hark(arguments).0),
        [1, 1, 2]
    );
    assert_has(&Project::new().hark(&["test"]).2, "no scenario was found");
}

#[test]
fn a_new_project_plays_passes_and_has_completion() {
    let project = Project::empty();
    assert_eq!(project.hark(&["new", "game"]).0, 0);
    let hark = |arguments: &[&str]| project.hark(&[arguments, &["--project", "game"]].concat());
    assert_eq!(hark(&["render", "-o", "out.wav"]).1, "The bell rings.\n");
    assert!(rms(&Sound::read(&project.path("out.wav")).samples) > 0.02);
    assert_has(&hark(&["test"]).1, "2 passed, 0 failed");
    assert_has(&hark(&["check"]).1, "0 errors, 0 warnings");
    assert_eq!(std::fs::read_to_string(project.path("game/.hark/types/hark.d.lua")).unwrap(), hark::reference::stubs());
    assert_has(&std::fs::read_to_string(project.path("game/.gitattributes")).unwrap(), "*.rec binary");
    assert_has(&project.hark(&["new", "game"]).2, "is not an empty folder");
}

#[test]
fn events_match_by_kind_name_field_and_order() {
    let setup =
        "hints.load('a'):wait() sound.load('click.wav'):wait() wait(0.5) events.emit('level_entered', { id = 1 })
        sound.play('click.wav', { position = {0, 1, 0} }) events.emit('b') wait(0.5) local event = expect.event";
    expectations(
        &hinted(&[]),
        setup,
        &[
            (
                "event('play', { position = {0, 1, 0} }):to_happen{ times = 1 }",
                "event('play'):not_to_happen()",
                "got 1 in all",
            ),
            (
                "event('voice_end', { sound = './Click.wav' }):to_happen()",
                "event('voice_start'):not_to_happen()",
                "got 1 in all",
            ),
            ("event('level_entered'):to_happen{ times = 1 }", "event('tick'):not_to_happen()", "is not recorded"),
            ("expect.order('level_entered', 'click.wav', 'b')", "expect.order('b', 'level_entered')", "after"),
            ("events.emit('b') expect.order('b', 'b')", "expect.order('b', 'b')", "got 1 in all"),
            (
                "event('hint_load', { hint = 'A' }):to_happen()",
                "event('hint_load', { hnit = 'a' }):not_to_happen()",
                "'hint'?",
            ),
            (
                "event('hint_load', { hint = 'b' }):not_to_happen()",
                "event('hint_load', { hint = 'zz' }):not_to_happen()",
                "no hint 'zz'",
            ),
            (
                "event('voice_end', { reason = 'stopped' }):not_to_happen()",
                "event('voice_end', { reason = 'stoped' }):not_to_happen()",
                "'stopped'?",
            ),
            ("event('b', {}):to_happen()", "event('level_entered', { id = 1 }):not_to_happen()", "events.on"),
            ("event('b'):not_to_happen{ after = 0.9 }", "event('b'):not_to_happen{ before = 0.9 }", "got 1 in all"),
            ("event('b'):to_happen{ at = 1, within = 1 }", "event('b'):to_happen{ within = 1 }", "tolerance of `at`"),
        ],
    );
}

#[test]
fn a_slip_in_a_scenario_fails_it() {
    expectations(
        &hinted(&[]),
        "",
        &[
            ("expect.sound('a.fsb#a'):not_to_play()", "expect.sound('a.fsb#z'):not_to_play()", "no sample 'z'"),
            (
                "expect.sound('tone.wav'):to_play{ times = 0 }",
                "expect.sound('tine.wav'):to_play{ times = 0 }",
                "'tone.wav'?",
            ),
            (
                "sound.play('a.fsb#0') wait(0.1) expect.sound('./a.fsb#A'):to_play{ times = 1 }",
                "sound.play('a.fsb#a') wait(0.1) expect.sound('a.fsb#0'):not_to_play()",
                "got 1 in all",
            ),
            ("sound.play('a.fsb#a')", "sound.play('a.fsb#nope')", "no sample 'nope'"),
            ("local one = expect(1) wait() one:to_equal(1)", "expect(1 == 2)", "checks nothing"),
            ("expect(1):to_equal(1)", "expect(1).to_equal(2)", "with a colon"),
            ("wait(0.1) expect.audio():not_to_clip()", "expect.audio():not_to_clip()", "wait first"),
            ("wait(0.1) expect.audio{ from = 0 }:to_be_silent()", "expect.audio{ form = 2 }:not_to_clip()", "'from'?"),
            (
                "sound.play('tone.wav') wait(0.1) expect.audio():to_pan('centre')",
                "wait(0.1) expect.audio():not_to_clip{ from = 1 }",
                "too many arguments",
            ),
        ],
    );
    let source = "it('a', { level = 'nope' }, print) it('b', { mods = 'nomod' }, print)
        for _, volume in { 1, 20 } do it('c', { settings = { output = '5.1' } }, function()
          sound.play('tone.wav', { volume = volume, position = {0, 2, 0} }) wait(0.2) expect.audio():not_to_clip()
        end) end";
    let outcomes = run(&Project::new(), source);
    for (index, cause) in [(0, "level 'nope' has no script"), (1, "mods/ has no 'nomod'"), (3, "expected no clipping")]
    {
        assert_has(&outcomes[index].to_string(), cause);
    }
    assert!(outcomes[2].errors.is_empty(), "{}", outcomes[2]);
}

#[test]
fn misnamed_files_are_pointed_out_and_the_junit_folder_is_made() {
    let project = Project::new().file("tests/door_test.lua", "it('x', print)").file("tests/helper.lua", "return {}");
    let (status, _, errors) = project.hark(&["test", "--shard", "20/20"]);
    assert_eq!(status, 1);
    assert_has(&errors, "door_test.lua");
    let project = project.file("tests/a.test.lua", "it('x', print)");
    let out = project.hark(&["test", "--junit", "out/x/j.xml"]).1;
    assert_has(&out, "door_test.lua: (not run: its name does not end in .test.lua)");
    assert_has(&out, "1 passed, 0 failed, 1 skipped");
    assert!(project.root().join("out/x/j.xml").exists());
}

#[test]
fn a_change_of_section_a_replaced_sound_and_a_line_can_be_expected() {
    let source = "it('a', function()
          music.define('ramp.wav', { sections = { calm = 0, [2] = 0.2 } }) sound.replace('dc.wav', 'click.wav')
          music.event{ song = 'ramp.wav', section = 'Calm' } sound.play('dc.wav') wait(0.1)
          expect.event('music', { section = 2 }):not_to_happen()
          music.event{ song = 'ramp.wav', section = 2 } wait(0.1)
          expect.event('music', { section = 'CALM' }):to_happen{ times = 1, at = 0 }
          expect.event('music', { section = 2 }):to_happen{ times = 1, at = 0.1 }
          expect.sound('dc.wav'):to_play{ times = 1 } expect.sound('click.wav'):to_play{ times = 1 }
          dialog.say(nil, 'pa/next') wait(0.1) expect.sound('PA/next'):to_play{ times = 1 }
        end)";
    let project = Project::new().wav("ramp.wav", &[0.5; 24_000]).wav("localization/english/pa/next.wav", &[0.5]);
    let outcome = &run(&project, source)[0];
    assert!(outcome.errors.is_empty(), "{outcome}");
}
