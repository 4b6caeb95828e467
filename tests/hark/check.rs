//! `hark check`.

use crate::measure::*;
use crate::project::*;
use hark::Runtime;

/// Each finding as `kind file:line message`.
fn findings(project: &Project) -> Vec<String> {
    let checked = hark::check(Runtime::builder(project.root()), 20.0).unwrap();
    checked.findings.iter().map(|finding| format!("{} {}", finding.kind, finding.error)).collect()
}

#[test]
fn the_demo_has_no_mistakes() {
    let checked = hark::check(Runtime::builder(ROOT), 60.0).unwrap();
    assert!(checked.findings.is_empty() && checked.budgets.len() == 18, "{:#?}", checked.findings);
}

#[test]
fn every_planted_mistake_is_found_and_nothing_else() {
    let project = [("base", 100), ("huge", 24_000), ("gun", 64), ("door", 64), ("leak", 64), ("spare", 8)];
    let project =
        project.iter().fold(Project::empty(), |project, (name, kib)| project.bank(&format!("sounds/{name}.fsb"), *kib));
    let project = ["english/hq/go", "french/hq/go", "english/hq/stop"]
        .iter()
        .fold(project, |project, line| project.wav(&format!("localization/{line}.wav"), &[0.0; 9]));
    let project = project.wav("sounds/long.wav", &[0.1; 480_000]).file("content/sounds/torn.wav", "RIFF").preloads(
        "<Platform PC='1' PS3='1'><Global><File name='sounds/base.fsb'/>
         <File name='sounds/bass.fsb'/></Global></Platform>
         <GameHints><big><File name='sounds/huge.fsb'/></big>
         <gun><File name='sounds/gun.fsb'/></gun><door><File name='sounds/door.fsb'/></door><leak><File name='sounds/leak.fsb'/></leak></GameHints>",
    );
    let main = "events.on('never', function()
          hints.load('gunn') sound.play('sounds/huge.fsb#a')
          sound.play('sounds/base.fsb#b')
          dialog.say(nil, 'hq/goo')
          local music = 3 music.event{ silence = true }
          sound.paly('x')
        end)";
    let level = "hints.load('leak'):wait() sound.play('sounds/leak.fsb#a')
        require('triggers').volume{ sphere = { center = {30, 0, 0}, radius = 2 }, leave = function() hints.unload('gun') end,
          enter = function() hints.load('gun') sound.play('sounds/gun.fsb#a') end }
        for _ = 1, 3 do hints.load('door'):wait() sound.play('sounds/door.fsb#a') wait(0.5) hints.unload('door') wait(0.2) end
        sound.load('sounds/long.wav', { type = 'stream' }):wait() for _ = 1, 4 do sound.play('sounds/long.wav', { loop = true }) end";
    let project = project
        .file("scripts/main.lua", main)
        .file("scripts/levels/one.lua", level)
        .file("scripts/lib/broken.lua", "\nif x then");
    let expected = [
        "missing_file content/Libs/GameAudio/AudioPreloads.xml:3: 'sounds/bass.fsb' was not found in content/; did you mean 'sounds/base.fsb'?",
        "over_budget content/Libs/GameAudio/AudioPreloads.xml:4: on ps3, hint 'big' cannot fit",
        "bad_file content/sounds/torn.wav",
        "syntax scripts/lib/broken.lua:2:",
        "unknown_name scripts/main.lua:2: there is no hint 'gunn'; did you mean 'gun'?",
        "missing_file scripts/main.lua:3: content/sounds/base.fsb: there is no sample 'b'",
        "missing_line scripts/main.lua:4: there is no voice line 'hq/goo'; did you mean 'hq/go'?",
        "hidden_module scripts/main.lua:5: the 'music' of line 5 hides Hark's",
        "unknown_name scripts/main.lua:6: there is no sound.paly; did you mean 'play'?",
        "missing_line content/localization/french: the voice line 'hq/stop' is missing in french",
        "unused_bank content/sounds/spare.fsb",
        "hint_leak scripts/levels/one.lua:1: hint 'leak' is never released",
        "played_early scripts/levels/one.lua:3: 'sounds/gun.fsb' is played before its hint 'gun' is in",
        "hint_churn scripts/levels/one.lua:4: hint 'door' is rapidly reloaded",
        "too_many_streams scripts/levels/one.lua:5: 4 streams play at once",
    ];
    let found = findings(&project);
    assert!(
        found.len() == expected.len()
            && found.iter().zip(expected).all(|(found, expected)| found.starts_with(expected)),
        "{found:#?}"
    );

    let (status, out, _) = project.hark(&["check"]);
    assert_eq!((status, out.lines().last()), (1, Some("9 errors, 6 warnings")));
    assert!(
        out.lines().any(|row| row.starts_with("ps3") && row.contains("23.44 MiB big") && row.ends_with("-548.00 KiB")),
        "{out}"
    );
    let json: serde_json::Value = serde_json::from_str(&project.hark(&["check", "--json"]).1).unwrap();
    assert_eq!((&json["findings"][0]["line"], &json["budgets"][0]["globals"]), (&3.into(), &102_400.into()));
}

#[test]
fn a_local_hides_a_module_only_where_it_is_in_scope() {
    let hides = |script: &str| !findings(&Project::empty().file("scripts/lib/x.lua", script)).is_empty();
    for script in [
        "local level = 1\nlevel.load 'x'",
        "local function f(a, sound) sound.stop = 1 return sound.play() end",
        "for _, music in pairs(t) do music.event{} end",
        "local x, state2, cache = 1, 2, f(3) if x then cache.stats() end",
        "local zones = {} local y = if x then 1 else 2 zones.add{}",
        "players = {}\nfunction f() players.get() end",
    ] {
        assert!(hides(script), "{script}");
    }
    for script in [
        "do local level = 1 end level.name()",
        "local sound = sound.play(name, {\n volume = sound.play(other) }) sound:stop()",
        "local sound = hark.sound sound.play() local mix = mix mix.window()",
        "if x then local music = 1 else music.event{} end",
        "local function f(level) return level.name end level.name()",
        "local t = { music = 1 } t.music.event() music.event{} -- local music = 1 \n --[[ music.nothing() ]] print('sound.x()')",
        "local level = 1 hark.level.name()",
        "local sound, wait, music = sound, wait, hark.music sound.play(x) music.event{}",
        "local sound = x sound:play()",
    ] {
        assert!(!hides(script), "{script}");
    }
}

#[test]
fn names_that_are_built_as_a_script_runs_are_not_mistakes() {
    let script = "sound.define('p:' .. 'e', { sound = 'a/one.wav' }) hints.define('own', { 'a/one.wav' })
        events.on('x', function(n) sound.play('a/two' .. n .. '.wav') sound.play(('b/%d.wav'):format(n)) sound.play('p:e')
          hints.load('own') if content.exists('a/none.wav') then end end)";
    let project = ["a/one", "a/two2", "b/1"]
        .iter()
        .fold(Project::empty(), |project, name| project.wav(&format!("{name}.wav"), &[0.0]));
    assert_eq!(findings(&project.file("scripts/main.lua", script)), [""; 0]);
}

#[test]
fn a_level_that_cannot_fit_is_named_with_its_language() {
    let project = Project::empty()
        .wav("localization/english/l/a.wav", &[0.0; 9])
        .wav("localization/german/l/a.wav", &[0.0; 99_000]);
    let project = project.preloads("<Level name='l'><Localization><Folder name='l'/></Localization></Level>");
    let out = project.set("s_FileCacheManagerSize", 0.1).hark(&["check"]).1;
    assert_has(
        &out,
        "level 'l' cannot fit: with the globals it takes 193.36 KiB, and the budget is 102.40 KiB\n        in german",
    );
}

#[test]
fn an_empty_folder_is_not_a_project() {
    let (status, _, errors) = Project::empty().hark(&["check"]);
    assert_eq!(status, 1);
    assert_has(&errors, "no scripts and no content");
}

#[test]
fn optional_files_and_other_objects_pass_while_patches_hints_and_game_modes_are_checked() {
    let script = "if content.exists('s/optional.wav') then sound.play('s/optional.wav') end
        events.on('x', function(anim) anim:play('walk') anim:play('upper:wave') end)
        sound.define('a:b', { random = { 's/one.wav', 'a:nope' } })
        hints.define('own', { 's/one.wav' }) hints.load('own') sound.play('s/one.wav') wait(1) hints.unload('own')";
    let lists = "<PrecacheLists><GameMode name='Multiplayer'>
        <AudioHints><Hint name='own'/><Hint name='gone'/></AudioHints>
        <Sounds><Sound name='s/one.wav'/><Sound name='a:b'/><Sound name='s/two.wav'/></Sounds>
        </GameMode></PrecacheLists>";
    let project = Project::empty().wav("s/one.wav", &[0.0; 9]).file("scripts/main.lua", script);
    let found = findings(&project.file("content/Scripts/GameRules/PrecacheLists.xml", lists));
    let expected = [
        "main.lua:3: there is no patch 'a:nope'",
        "PrecacheLists.xml:2: there is no hint 'gone'",
        "PrecacheLists.xml:3: there is no sound file for 's/two.wav'",
        "main.lua:4: 's/one.wav' is played before its hint 'own'",
    ];
    assert!(found.len() == 4 && found.iter().zip(expected).all(|(found, part)| found.contains(part)), "{found:#?}");
}

const DEFINITIONS: &str = "local tv, desk = require('trackview'), 1 local film = require 'trackview' local board = hark.mix
    board.bus('guns') mix.snapshot('Muffled', { buses = { guns = { db = -6 } } }) film.sequence('Intro', { length = 1, keys = {} })
    music.define('A.wav', { sections = { calm = 0, [2] = 0.1 }, layers = { drums = 'b.wav' } }) zones.preset('Hold', 'cave')
    music.define('b.wav', { sections = { chase = 0 } }) require('flow').node('My:Stop', { inputs = { 'bus' } })";

/// The findings of `body` as a handler that never runs.
fn unreached(definitions: &str, body: &str) -> Vec<String> {
    let project =
        Project::empty().wav("a.wav", &[0.0; 9]).wav("b.wav", &[0.0; 9]).file("scripts/main.lua", definitions);
    findings(&project.file("scripts/levels/l.lua", format!("events.on('never', function(x) {body} end)")))
}

#[test]
fn wrong_names_and_arguments_are_found_in_code_that_no_run_reaches() {
    let node = |node: &str| format!("require('flow').graph('g', {{ nodes = {{ n = {{ {node} }} }} }})");
    let key = |key: &str| format!("require('trackview').sequence('s', {{ keys = {{ {{ time = 0, {key} }}, x }} }})");
    let cases = [
        ("mix.push('mufled')", "there is no snapshot 'mufled'; did you mean 'muffled'?"),
        ("sound.play(x, { volume = x, bus = 'gun' })", "there is no bus 'gun'; did you mean 'guns'?"),
        ("x:play('a.wav', { bus = 'gun' })", "no bus 'gun'"),
        ("actors.spawn{ ambient = { sound = x, bus = 'gun' } }", "no bus 'gun'"),
        (
            "sound.define(x, { switch = 's', cases = { bus = { layers = { { sound = x, bus = 'gun' } } } } })",
            "no bus 'gun'",
        ),
        ("mix.duck{ bus = 'music', by = 'gun' }", "no bus 'gun'"),
        ("mix.bus('new', { parent = 'gun' })", "no bus 'gun'"),
        ("mix.snapshot('new', { buses = { gun = x } })", "no bus 'gun'"),
        ("game.pause{ except = { 'music', 'gun' } }", "no bus 'gun'"),
        ("music.event{ section = 'clam' }", "there is no section 'clam'; did you mean 'calm'?"),
        (
            "x:set_music{ song = 'a.wav', section = 'chase' }",
            "there is no section 'chase' in 'a.wav'; the choices are 2, calm",
        ),
        ("music.layer('drum', { volume = 1 })", "there is no layer 'drum'; did you mean 'drums'?"),
        ("zones.level{ reverb = 'hol' }", "there is no reverb 'hol'; did you mean 'hold'?"),
        ("require('trackview').find('Outro'):play()", "there is no sequence 'Outro'"),
        (&node("'Mix:Snapshot', snapshot = 'mufled'"), "no snapshot 'mufled'"),
        (&node("'Animations:PlaySequence', sequence = 'Intr'"), "no sequence 'Intr'"),
        (&node("'Music:Event', section = 'clam'"), "no section 'clam'"),
        (&key("snapshot = 'mufled'"), "no snapshot 'mufled'"),
        (&key("music = { section = 'clam' }"), "no section 'clam'"),
        ("sound.play(x, { pitch = f(1, 2), volme = x })", "sound.play: unknown option 'volme'; did you mean 'volume'?"),
        ("x:hear('a.wav', { pitch = 9.5 })", "player:hear: pitch: expected a pitch from 0.1 to 8, got 9.5"),
        ("music.event{ transition = 'fad' }", "unknown transition 'fad'; did you mean 'fade'?"),
        ("hark.sound.play(x, { position = {1, -2e-3} })", "position: expected three numbers"),
        ("sound.load(x, { on_loaded = function(a, b) for k, v in a, b do end end, typ = x })", "unknown option 'typ'"),
        ("sound.play(if x then 'a.wav' else 'b.wav', { loop = 1 })", "loop: expected true or false, got a number"),
        ("zones.add{ reverb = { preset = 'hal' } }", "there is no reverb 'hal'; did you mean 'hall'?"),
        ("zones.preset('new', 'hal')", "no reverb 'hal'"),
        (&node("'Mix:Snapshot', Snapshot = 'mufled'"), "no snapshot 'mufled'"),
        (&node("'Dialog:PlayDialog', line = 'pa/next'"), "there is no voice line 'pa/next'"),
        (&key("sound = 'a.wav', actor = 'tank', pitch = 20"), "pitch: expected a pitch"),
        (&key("music = { transition = 'xfade' }"), "unknown transition 'xfade'"),
        ("settings.set('langauge', x)", "did you mean 'language'?"),
        ("settings.set('disk', 'floppy')", "unknown disk 'floppy'"),
        ("sound:play('a.wav')", "write sound.play, with a dot"),
        ("level.load('hall')", "there is no level 'hall'"),
        ("tasks.after('soon', x)", "tasks.after: seconds: expected a number, got a string"),
    ];
    let found = unreached(DEFINITIONS, &cases.map(|case| case.0).join("\n"));
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for ((_, message), line) in cases.into_iter().zip(1..) {
        let place = format!("scripts/levels/l.lua:{line}: ");
        assert_has(found.iter().find(|found| found.contains(&place)).unwrap(), message);
    }
}

#[test]
fn right_names_and_what_cannot_be_known_are_no_mistakes() {
    let body = "mix.push('MUFFLED') mix.push(x) mix.push('snap' .. x) mix.push(`snap{x}`) require('trackview').find('intro')
        music.event{ song = 'a.WAV', section = 'Calm' } music.event{ song = x, section = 'chase' } music.event{ section = '2' }
        sound.play('a.wav', { bus = 'Guns', position = { x = 1, y = x, z = 0 }, params = { bus = 'red' }, volume = 1 / 2, pitch = nil })
        sound.play(x, { [x] = 1, rolloff = { { table.unpack(x) }, {9, 0} } }) sound.play(x, { rolloff = { { f() }, {9, 0} } })
        sound.define('p:g:e', { switch = 'vehicle', cases = { bus = 'a.wav' } }) zones.level{ reverb = 'HOLD' } zones.level{ reverb = 'none' }
        x:play('walk', { speed = 2 }) x.sound.play{ anything = 1 } events.emit('e', { bus = 'red' }) local own = { bus = 'red' }
        require('flow').graph('g', { nodes = { a = { 'my:stop', bus = 'red' }, b = { 'StandIn', section = 'north' } } })
        mix.push('from the game') -- hark: ignore\n";
    assert_eq!(unreached(DEFINITIONS, body), [""; 0]);
    let built = "for _, name in { 'a' } do mix.snapshot(name, { buses = {} }) end local bus = mix.bus
        local parts = { calm = 0 } music.define('a.wav', { sections = parts })";
    let found = unreached(
        built,
        "mix.push('a') mix.duck{ bus = 'b' } music.event{ song = 'a.wav', section = 'calm' }
        music.event{ song = 'b.wav', section = 'calm' }",
    );
    assert_eq!(found, ["unknown_name scripts/levels/l.lua:2: there is no section 'calm' in 'b.wav'"]);
}

#[test]
fn a_mistake_that_a_run_meets_too_is_found_once() {
    let script = "tasks.spawn(function() music.event{\n silence = true,\n fad = 1,\n } end)\n mix.push(\n'nope')";
    let found = findings(&Project::empty().file("scripts/main.lua", script));
    let expected = [
        "bad_argument scripts/main.lua:3: music.event: unknown option 'fad'; did you mean 'fade'?",
        "unknown_name scripts/main.lua:6: there is no snapshot 'nope'",
    ];
    assert_eq!(found, expected);
}

#[test]
fn helpers_and_other_ways_to_reach_hark_are_no_mistakes() {
    let script = "local function play(name) sound.play('sounds/' .. name) end play('train/x.wav')
        if hints.exists('dlc') then hints.load('dlc') end
        local H = hark H.mix.snapshot('s', { buses = {} })
        local function make(library) library.sequence('A', { length = 1, keys = {} }) end make(require('trackview'))
        local own = { sound = 'loud', line = 'to be or not', ['sounds/old.wav'] = 1 }
        local function release(name) hints.unload(name) end
        hints.define('h', { 'sounds/train/x.wav' }) wait(1) hints.load('h')
        events.on('never', function() mix.push('s') require('trackview').find('A'):play() release('h') end)";
    let project = Project::empty().wav("sounds/train/x.wav", &[0.0; 9]).file("scripts/main.lua", script);
    let found = findings(&project);
    assert!(found.len() == 1 && found[0].starts_with("played_early scripts/main.lua:1:"), "{found:#?}");
    assert_eq!(unreached("", "hints.define('h' .. x, { 'a.wav', 'b.wav' }) hints.load('ha')"), [""; 0]);
}

#[test]
fn a_name_that_is_used_elsewhere_is_reported_where_it_is_written() {
    let script = "local shot = 'sounds/a.wav'
        sound.play(shot) dialog.say(nil, 'pa/next')
        require('flow').graph('g', { nodes = { n = { 'Sound:Play', sound = 'sounds/b.wav', autoplay = true } } })
        sound.replace('sounds/old.wav', 'hark/tone/440.wav') sound.play('sounds/old.wav')
        local music = 'a' music.event('b')";
    let project = Project::empty().file("scripts/main.lua", script);
    let checked = hark::check(Runtime::builder(project.root()), 5.0).unwrap();
    let found =
        checked.findings.iter().map(|found| (found.kind, found.error.place.as_ref().and_then(|place| place.line)));
    let expected =
        [("missing_file", 1), ("missing_line", 2), ("missing_file", 3), ("hidden_module", 5), ("missing_file", 4)];
    assert_eq!(Vec::from_iter(found), expected.map(|(kind, line)| (kind, Some(line))));
    assert_eq!(checked.findings[4].severity, hark::Severity::Warning);
}

#[test]
fn a_sound_that_loads_too_late_and_a_subtitle_that_cannot_be_read_are_found() {
    let project = Project::empty().bank("a.fsb", 64).file("content/localization/english/a.txt", b"Caf\xe9");
    let found = findings(&project.file("scripts/main.lua", "sound.play('a.fsb#a', { deadline = 0.1 })"));
    assert_eq!(found.len(), 2, "{found:#?}");
    assert_has(&found[0], "bad_file content/localization/english/a.txt:1: this is not UTF-8");
    assert_has(&found[1], "too_late scripts/main.lua:1: 'a.fsb' is not heard on a slow disk");
}
