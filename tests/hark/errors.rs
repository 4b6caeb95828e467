//! Bad input gets a message with its file, line and cause, and the rest goes on.

use crate::measure::*;
use crate::project::*;

/// The one error of a script whose second line is `line`, while a loop plays on unharmed.
#[track_caller]
pub fn error_of(project: &Project, line: &str) -> String {
    let script = format!(
        "local v = sound.play('dc.wav', {{ loop = true }}) tasks.after(0.2, function() print('on') end) wait(0.1)\n{line}"
    );
    let (sound, lines) = project.attempt(0.3, &script);
    assert!(sound.samples.iter().all(|&sample| sample == 0.5 * HALF_POWER as f32), "{line} changed the mix");
    assert_eq!((lines.printed().as_str(), lines.errors.len()), ("on", 1), "{line}: {:?}", lines.errors);
    lines.errors[0].clone()
}

#[test]
fn a_bad_call_names_its_line_and_what_to_write() {
    let project = Project::new();
    for (line, message) in [
        ("sound.play('dc.wav', { volumn = 1 })", "sound.play: unknown option 'volumn'; did you mean 'volume'?"),
        ("sound.play('dc.wav', { volume = '1' })", "sound.play: volume: expected a number, got a string"),
        ("sound.play('dc.wav', { pitch = 9 })", "sound.play: pitch: expected a pitch from 0.1 to 8, got 9"),
        ("sound.play('dc.wav', { slot = 'pian' })", "sound.play: slot: unknown slot 'pian'; did you mean 'pain'?"),
        ("sound.play('dc.wav', { bus = 'efects' })", "sound.play: unknown bus 'efects'; did you mean 'effects'?"),
        ("sound.play('dc.wav', { position = {1, 2} })", "sound.play: position: expected three numbers, {x, y, z}"),
        ("sound.play()", "sound.play: name: expected a string, got nil"),
        ("sound.paly('dc.wav')", "there is no sound.paly; did you mean 'play'?"),
        ("sound.play('dc.waw')", "'dc.waw' was not found in content/; did you mean 'dc.wav'?"),
        ("sound.play('tone.wav#x')", "content/tone.wav: there is no sample 'x' among its 1"),
        ("v:set{ volume = 0/0 }", "voice:set: volume: expected a volume from 0 to 1000, got NaN"),
        ("v:set{ pitch = math.huge }", "voice:set: pitch: expected a pitch from 0.1 to 8, got inf"),
        ("v.stop()", "call it with a colon, as in handle:stop()"),
        ("v:stpo()", "a handle has no 'stpo'; did you mean 'stop'?"),
        (
            "v:destroy()",
            "a voice has no method 'destroy'; the choices are duration, pause, reason, resume, seek, set, status, stop, tell, wait",
        ),
        (
            "players.get():set{ position = {0, 0/0, 0} }",
            "actor:set: position: expected coordinates from -1e12 to 1e12, got {0, NaN, 0}",
        ),
        (
            "zones.level{ reverb = { decay = 0/0 } }",
            "zones.level: reverb: decay: expected seconds, from 0 to a year, got NaN",
        ),
        ("zones.level{ reverb = 'caev' }", "zones.level: unknown reverb 'caev'; did you mean 'cave'?"),
        ("zones.add{ name = 'x' }", "zones.add: give exactly one of 'box', 'sphere' and 'polygon'"),
        ("music.event{ song = 'dc.wav', at = 'baar' }", "music.event: at: unknown moment 'baar'; did you mean 'bar'?"),
        ("settings.set('voice', 1)", "settings.set: unknown setting 'voice'; did you mean 'voices'?"),
        ("mix.bus('master', { parent = 'effects' })", "mix.bus: bus 'master' would feed itself"),
        ("require('precach')", "require: there is no 'precach' in scripts/lib; did you mean 'precache'?"),
        ("wait(-1)", "wait: seconds: expected seconds, from 0 to a year, got -1"),
        ("state = {}", "'state' cannot be replaced; set its fields, as in state.score = 0"),
        ("local t = nil; t.x = 1", "attempt to index nil with 'x'"),
        ("error('plain', 0)", "plain"),
        (
            "table.sort({ 1, 2 }, function() wait() end)",
            "cannot wait here: not in a module's body, a sort function or a metamethod",
        ),
    ] {
        assert_eq!(error_of(&project, line), format!("scripts/main.lua:2: {message}"));
    }
}

#[test]
fn no_volume_pitch_position_or_reverb_takes_a_number_that_is_not_finite() {
    let project = Project::new();
    for line in [
        "sound.play('dc.wav', { volume = X })",
        "sound.play('dc.wav', { pitch = X })",
        "sound.play('dc.wav', { position = {0, 0, X} })",
        "v:set{ volume = X }",
        "v:set{ pitch = X }",
        "v:set{ position = {X, 0, 0} }",
        "players.get():set{ velocity = {X, 0, 0} }",
        "mix.bus('master', { volume = X })",
        "zones.level{ reverb = { decay = 1, wet = X } }",
        "zones.level{ reverb = { decay = 1, damping = X } }",
        "zones.level{ reverb = { taps = { { delay = 0.1, gain = 0.5 } }, feedback = X } }",
    ] {
        for (number, shown) in [("0/0", "NaN"), ("1/0", "inf"), ("-1/0", "-inf")] {
            let error = error_of(&project, &line.replace('X', number));
            assert_has(error.split_once(", got ").expect(&error).1, shown);
        }
    }
}

#[test]
fn an_endless_loop_is_stopped_wherever_it_hides() {
    let project = Project::new().set("script_budget", 0.2);
    for line in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "pcall(function() repeat until false end)",
        "coroutine.wrap(function() while true do end end)()",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "xpcall(function() while true do end end, function() while true do end end)",
        "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
        "events.on('tick', function() while true do end end)",
        "events.on('x', function() end) while true do events.emit('x') end",
    ] {
        assert_has(&error_of(&project, line), "scripts/main.lua:2: stopped: it ran too long");
    }
    let echo = "events.on('x', function() events.emit('x') events.emit('x') end) events.emit('x')";
    assert_has(&error_of(&project, echo), "scripts/main.lua:2: stopped: events, tasks and levels start each other");
    assert_has(&error_of(&project, "local function f() return 1 + f() end f()"), "scripts/main.lua:2: stack overflow");
}

#[test]
fn a_handler_that_is_stopped_is_removed_and_its_caller_goes_on() {
    let script = "events.on('x', function() while true do end end)\nevents.emit('x') events.emit('x') print('on')";
    let (_, lines) = Project::new().set("script_budget", 0.2).attempt(0.1, script);
    assert_eq!((lines.printed().as_str(), lines.events("script_error").len()), ("on", 1));
    assert_eq!(lines.events("script_error")[0]["line"], 1);
}

#[test]
fn a_syntax_error_names_its_file_and_line() {
    let project =
        Project::new().file("scripts/levels/bad.lua", "\n\nlocal = 3").file("scripts/lib/bad.lua", "\nif x then");
    assert_has(&error_of(&project, "level.load('bad')"), "scripts/levels/bad.lua:3: Expected identifier");
    assert_has(&error_of(&project, "require('bad')"), "scripts/lib/bad.lua:2: ");
}

#[test]
fn a_corrupt_file_fails_alone_and_is_named() {
    let project = Project::new()
        .file("content/Bad.ogg", "OggS and then nonsense")
        .file("content/text.wav", "hello")
        .file("content/vag.fsb", crate::seeds::fsb3_or_4(4, 0x80_0000, 64, &[0; 64]))
        .file("content/empty.wav", "");
    for (name, message) in [
        ("bad.ogg", "content/Bad.ogg: "),
        ("text.wav", "content/text.wav: it is not a sound file"),
        ("vag.fsb", "content/vag.fsb: its codec is VAG (PlayStation ADPCM), which Hark does not read"),
        ("empty.wav", "content/empty.wav: the file is empty"),
    ] {
        assert_has(&error_of(&project, &format!("assert(sound.play('{name}'):wait() == 'failed')")), message);
    }
}

#[test]
fn a_problem_is_shown_once_and_traced_each_time() {
    let (_, lines) = Project::new().attempt(0.095, "events.on('tick', function() error('again') end)");
    assert_eq!((lines.errors.len(), lines.events("script_error").len()), (1, 10));
}

#[test]
fn bad_settings_and_preloads_name_their_lines() {
    let refusal =
        |text: &str| Project::new().file("hark.toml", text).builder("").0.offline().err().unwrap().to_string();
    assert_eq!(refusal("voices = 8\nvocies = 9"), "hark.toml:2: unknown setting 'vocies'; did you mean 'voices'?");
    assert_eq!(refusal("\n\nvoices = 0"), "hark.toml:3: voices: expected a number from 1 to 4096, got '0'");
    assert_has(&refusal("\nvoices = = 1"), "hark.toml:2: ");
    for (inside, message) in [
        ("<Global>\n<File name='a.wav'>\n</Global>", ":4: "),
        ("<Global>\n<File stage='1'/></Global>", ":3: <File> has no name"),
        ("<Global><File name='a' stage='one'/></Global>", ":2: a stage is a whole number, not 'one'"),
        (&"<a>".repeat(100), ":2: elements nest deeper than the limit of 64"),
    ] {
        assert_has(
            &error_of(&Project::new().preloads(inside), ""),
            &format!("content/Libs/GameAudio/AudioPreloads.xml{message}"),
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn twins_in_letter_case_and_links_out_of_the_project_are_refused_by_name() {
    assert_has(
        &error_of(&Project::new().wav("Tone.wav", &[0.5]), "sound.play('tone.wav')"),
        "differs from it only in letter case",
    );
    let (project, outside) = (Project::new(), Project::new());
    std::os::unix::fs::symlink(outside.path("content"), project.path("content/out")).unwrap();
    assert_has(
        &error_of(&project, "assert(not content.exists('out/dc.wav'))"),
        "content/out: skipped, because it links to a place outside",
    );
}

#[test]
fn a_library_that_was_not_required_is_named() {
    let errors = |script| Project::new().attempt(0.1, script).1.errors.concat();
    assert_has(&errors("\ntrackview.sequence('a', {})"), "local trackview = require(\"trackview\")");
    assert!(errors("local items = nil print(items.count)").ends_with("with 'count'"));
}

#[test]
fn an_argument_too_many_is_an_error() {
    let project = Project::new();
    for (line, cause) in [
        ("world.wall{ sphere = { center = {0, 5, 0}, radius = 1 } }:open(0.5)", "wall:open: too many arguments"),
        ("mix.push('s', 0.5)", "mix.push: too many arguments: it takes only (name)"),
        ("v:stop(1, 2)", "voice:stop: too many arguments: it takes only (fade)"),
        ("wait(1, 2)", "wait: too many arguments"),
        ("assert(pcall(now, 1))", "now: too many arguments: it takes none"),
        ("require('items').of(players.get(), 'gun', 1)", "items.of: too many arguments"),
        (
            "require('triggers').volume{ sphere = { center = {0, 0, 0}, radius = 1 } }:enable(false)",
            "trigger:enable: too many arguments: it takes none",
        ),
        ("v:set{ position = {5, 0, 0} }", "it is a 2D sound"),
    ] {
        let error = error_of(&project, line);
        assert!(error.starts_with("scripts/main.lua:2: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_call_that_is_itself_a_handler_ignores_the_values_that_it_does_not_take() {
    for handled in [
        "events.on('go', quit) events.emit('go', 1, 2)",
        "events.on('level_end', quit) level.load('a') level.unload()",
        "require('triggers').volume{ sphere = { center = {0, 0, 0}, radius = 1 }, enter = quit }",
        "sound.load('dc.wav', { on_loaded = quit })",
        "quit(nil)",
    ] {
        let mut run = Project::new().file("scripts/levels/a.lua", "").start(handled);
        assert_eq!(run.wait(0.1).errors(), "");
        assert!(run.offline.has_quit(), "{handled}");
    }
}

#[test]
fn an_unknown_option_that_is_near_no_other_gets_the_choices() {
    let project = Project::new();
    assert_has(&error_of(&project, "sound.play('dc.wav', { gain = 1 })"), "the choices are bus, cone, ");
    assert_has(&error_of(&project, "sound.define('a', { xyzzy = 1 })"), "the choices are blend, bus, ");
    let many = "local known = {} for i = 1, 99 do known[i] = 'name' .. i end error(script.suggest('number7', known))";
    assert_has(&error_of(&project, many), "the nearest are name");
}
