//! Hot reload of scripts and content.

use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const LEVEL: &str = "
    local triggers = require('triggers')
    state.runs = (state.runs or 0) + 1
    hints.load('a'):wait()
    music.level{ song = 'tone.wav' }
    mix.bus('music', { volume = 0.3 })
    mix.snapshot('s', { buses = { effects = { db = -3 } } }) mix.push('s')
    zones.add{ name = 'hall', box = { min = {-9, -9, -9}, max = {9, 9, 9} }, reverb = 'hall' }
    world.wall{ box = { min = {1, -1, -1}, max = {2, 1, 1} } }
    actors.spawn{ position = {3, 0, 0}, ambient = { sound = 'tone.wav', volume = 0.3, pitch = 1.3 } }
    local guard = actors.spawn{ name = 'guard', position = {0, 3, 0} }
    sound.play('a.fsb#a', { loop = true, id = 'hum', volume = 0.2 })
    guard:play('tone.wav', { loop = true, id = 'engine', pitch = 0.7, volume = 0.2, slot = 'ambient' })
    players.get():set{ position = {0, 0, 0} }
    triggers.volume{ zone = 'hall', class = 'player', once = true, enter = function() print('entered') end }
    events.on('move', function()
      guard:move_to({0, -3, 0}, 1) players.get():set{ position = {0, 1, 0} } mix.bus('music', { volume = 0.1 })
    end)
    tasks.every(1, function() end)";

fn play(edits: &[String]) -> Run {
    let mut run = hinted(&[]).set("disk", "hdd").start(LEVEL);
    run.wait(0.5).emit("move").wait(0.2);
    edits.iter().for_each(|edit| _ = run.main(edit).wait(0.04));
    run.wait(1.0 - 0.05 * edits.len() as f64);
    run
}

#[test]
fn reloading_what_has_not_changed_gives_the_same_samples_as_not_reloading() {
    let mut reloaded = play(&[format!("\n\n{LEVEL}"), format!("{LEVEL} print(state.runs)"), LEVEL.into()]);
    assert_eq!(reloaded.printed(), "entered, 3");
    assert!(rms(&reloaded.sound.samples) > 0.02 && reloaded.sound == play(&[]).sound);
}

#[test]
fn an_edit_that_fails_changes_nothing_whatever_it_did_first() {
    let mischief = "
        state.runs = 99 state.new = { 1 } print('never')
        local guard = actors.find('guard')
        guard:set{ position = {9, 9, 9}, ambient = { sound = 'dc.wav' }, class = 'x' }
        guard:play('dc.wav', { slot = 'ambient' }) guard:destroy()
        actors.spawn{ name = 'guard' } players.add('p2') players.get():move_to({50, 0, 0}, 1)
        sound.play('dc.wav', { loop = true, id = 'hum' }):stop() sound.play('dc.wav')
        zones.add{ name = 'hall', sphere = { center = {0, 0, 0}, radius = 1 } } zones.level{ reverb = 'cave' }
        music.event{ song = 'dc.wav', transition = 'instant' } mix.bus('music', { volume = 1 }) mix.hdr{ window = 9 }
        hints.unload('a', { now = true }) cache.clear('all') settings.set('s_SoundEnable', 0) params.set('p', 1)
        sound.replace('tone.wav', 'dc.wav') game.pause() level.load('other') events.emit('move') quit()
        hints.load('b'):wait()
        error('no')";
    let check =
        format!("print(state.runs, state.new, params.get('p'), players.get('p2'), zones.at{{5, 5, 5}}) {LEVEL}");
    let mut run = play(&["local = 1".into(), mischief.into(), "tasks.spawn(error, 'in a task')".into()]);
    let errors = run.errors();
    assert_has(&errors, "scripts/main.lua:1: Expected identifier");
    assert_has(&errors, "in a task (the edit is not in use)");
    let mut untouched = play(&[]);
    assert!(run.sound == untouched.sound);
    assert_eq!(run.counts(), untouched.counts());
    assert_has(&run.main(mischief).wait(0.2).errors(), "scripts/main.lua:13: no");
    assert_eq!(run.lines().events("script_error").last().unwrap()["source"], "error('no')");
    assert_eq!(run.main(&check).printed(), "entered, 1 nil nil nil hall");
}

#[test]
fn a_hundred_reloads_leave_every_count_and_the_memory_unchanged() {
    let libraries = "
        local flow, trackview, items = require('flow'), require('trackview'), require('items')
        items.pickup(players.get(), 'gun')
        trackview.sequence('s', { length = 99, keys = { { time = 0, sound = 'dc.wav', loop = true, volume = 0.1 } } }):play()
        flow.graph('g', { nodes = { s = { 'Start' }, t = { 'Time:Timer' }, h = { 'Sound:AudioFileCache', hint = 'b' } },
          edges = { 's.output -> h.Load' } })
        sound.define('p:e', { sound = 'tone.wav' }) sound.intercept(function() end) sound.load('tone.wav')";
    let script = |round: usize| format!("{LEVEL} {libraries} local round = {}", 1000 + round);
    let mut run = hinted(&["gun_fp", "anim_sequence_s"]).start(&script(0));
    let mut measure = |rounds: std::ops::Range<usize>| {
        for round in rounds {
            run.main(&format!("{} error('bad')", script(round))).main(&script(round));
        }
        run.wait(0.1).errors();
        let (scripts, used) = (run.offline.script_counts().unwrap(), run.offline.engine().cache_stats().used);
        ((run.counts(), scripts.scripts, scripts.tasks, used), scripts.bytes)
    };
    let (before, after) = (measure(1..4), measure(4..104));
    assert_eq!(before.0, after.0);
    assert!(before.1.abs_diff(after.1) < 1024, "{} bytes, and then {}", before.1, after.1);
    assert_eq!(["a", "b", "gun_fp", "anim_sequence_s"].map(|hint| run.refs(hint)), [1; 4]);
    assert_eq!((run.lines().events("music").len(), run.lines().events("reload").len()), (1, 103));
}

#[test]
fn a_handler_in_mid_wait_finishes_and_new_events_reach_only_the_new_version() {
    let script = |word: &str| {
        format!("events.on('go', function() hints.load('a') wait(1) state.n = (state.n or 0) + 1 print('{word}', state.n) end)
                 tasks.after(0.5, function() print('timer {word}') end)
                 events.on('script_reloaded', function(name) print(name) end)")
    };
    let mut run = hinted(&[]).start(&script("old"));
    run.emit("go").wait(0.2).main(&script("new")).emit("go").wait(1.1);
    assert_eq!((run.printed().as_str(), run.refs("a")), ("main, timer new, old 1, new 2", 2));
}

#[test]
fn edited_declarations_take_effect_and_dropped_ones_go() {
    let script = |place: u8, volume: f64, rest: &str| {
        format!(
            "local a = actors.spawn{{ name = 'a', position = {{{place}, 0, 0}}, {rest} }}
                 sound.play('dc.wav', {{ loop = true, id = 'x', volume = {volume} }})
                 events.on('push', function() a:set{{ position = {{7, 0, 0}} }} end)
                 print(a:position().x, a:get('class'))"
        )
    };
    let mut run = Project::new().start(&script(1, 1.0, "ambient = { sound = 'dc.wav', volume = 0.01 }"));
    run.wait(0.1).emit("push").main(&script(1, 0.5, "class = 'c'")).wait(0.1);
    assert_near(run.gain(), 0.5, 1e-4);
    assert_eq!(run.main(&script(2, 0.5, "")).printed(), "1 nil, 7 c, 2 c");
    assert_eq!(run.lines().events("voice_start").iter().filter(|start| start["time"] != 0.0).count(), 0);
    run.main("").wait(0.1);
    assert_eq!((run.counts().actors, run.gain()), (1, 0.0));
    assert!(largest_step(&run.sound.left()[1..]) < 0.002);
}

#[test]
fn what_a_handler_removed_stays_removed_until_its_declaration_changes() {
    let script = |class: &str| {
        format!(
            "local a = actors.spawn{{ name = 'a', class = '{class}' }} hints.load('a')
                 local v = sound.play('dc.wav', {{ loop = true, id = 'x' }})
                 events.on('end', function() a:destroy() v:stop() hints.unload('a') end)"
        )
    };
    let mut run = hinted(&[]).start(&script("one"));
    run.emit("end").main(&script("one")).main(&script("one")).wait(0.1);
    assert_eq!((run.counts().actors, run.refs("a"), run.gain()), (1, 0, 0.0));
    assert_eq!(run.main(&script("two")).counts().actors, 2);
}

#[test]
fn the_level_and_the_music_stay_where_play_has_taken_them() {
    let project =
        Project::new().file("scripts/levels/one.lua", "print('one')").file("scripts/levels/two.lua", "print('two')");
    let script = "level.load('one') music.level{ song = 'tone.wav' }
        events.on('on', function() level.load('two') music.event{ song = 'dc.wav' } end)
        events.on('ask', function() print(level.name(), music.current().song) end)";
    let mut run = project.start(script);
    assert_eq!(run.emit("on").main(script).emit("ask").printed(), "one, two, two dc.wav");
    assert_eq!(
        run.edit("scripts/levels/two.lua", "print('2')").edit("scripts/levels/one.lua", "print('1')").printed(),
        "2"
    );
    assert_eq!(run.main("level.load('two')").main("level.load('one')").printed(), "1");
}

#[test]
fn a_module_reloads_with_all_that_require_it_or_not_at_all() {
    let project = Project::new()
        .file("scripts/lib/inner.lua", "events.on('ask', function() print('inner') end) return { n = 1 }")
        .file("scripts/lib/outer.lua", "return { n = require('inner').n }")
        .file("scripts/lib/other.lua", "print('other')")
        .file(
            "scripts/levels/l.lua",
            "local n = require('outer').n assert(n < 3) events.on('ask', function() print('l', n) end)",
        );
    let main = "require('other') local n = require('outer').n events.on('ask', function() print('main', n) end) level.load('l')";
    let mut run = project.start(main);
    assert_eq!(run.emit("ask").printed(), "other, inner, main 1, l 1");
    assert_eq!(run.edit("scripts/lib/inner.lua", "return { n = 2 }").emit("ask").printed(), "main 2, l 2");
    assert_has(&run.edit("scripts/lib/inner.lua", "return { n = 3 }").errors(), "levels/l.lua:1: assertion failed");
    assert_eq!(run.emit("ask").printed(), "main 2, l 2");
    // The fix is in another file than the edit.
    assert_eq!(run.edit("scripts/levels/l.lua", "print(require('outer').n)").emit("ask").printed(), "3, main 3");
    assert_has(&run.delete("scripts/lib/inner.lua").errors(), "there is no 'inner'");
    assert_eq!(run.emit("ask").printed(), "main 3");
}

#[test]
fn a_script_that_never_started_starts_when_it_is_fixed() {
    let mut run = Project::new().start("print(require('late'))");
    assert_has(&run.errors(), "there is no 'late'");
    assert_has(&run.edit("scripts/lib/late.lua", "return (").errors(), "scripts/lib/late.lua:1:");
    assert_eq!(run.edit("scripts/lib/late.lua", "return 5").printed(), "5");
}

#[test]
fn deleting_a_script_removes_all_that_it_made() {
    let project = hinted(&[]).file(
        "scripts/levels/l.lua",
        format!("{LEVEL} events.on('more', function() hints.load('b') actors.spawn() wait(9) end)"),
    );
    let mut run = project.start("level.load('l')");
    run.wait(0.1).emit("more").delete("scripts/levels/l.lua").wait(1.5);
    let hark::Counts { voices, actors, zones, walls, volumes, mix_layers, .. } = run.counts();
    assert_eq!([voices, actors, zones, walls, volumes, mix_layers], [0, 1, 0, 0, 0, 0]);
    assert_eq!((run.refs("a"), run.refs("b"), run.offline.script_counts().unwrap().tasks), (0, 0, 0));
    assert_eq!(run.edit("scripts/levels/l.lua", "print(state.runs, level.name())").printed(), "entered, nil l");
}

#[test]
fn the_old_version_runs_until_the_new_ones_banks_are_in() {
    let mut run = hinted(&[]).set("disk", "dvd").start("events.on('ask', function() print('old') end)");
    run.main("print('new') hints.define('c', { 'b.fsb' }) print(hints.load('a'):wait(), hints.load('c'):wait())");
    assert_eq!(run.wait(0.2).emit("ask").printed(), "old");
    assert_eq!(run.wait(0.2).emit("ask").printed(), "new, true true");
    assert_eq!(run.counts().references, 3);
}

#[test]
fn a_changed_sound_replaces_the_old_in_its_loops_with_no_click() {
    let quieter = std::fs::read(Project::empty().wav("q.wav", &[0.25; 9000]).path("content/q.wav")).unwrap();
    for play in ["sound.play('dc.wav', { loop = true })", "actors.spawn{ ambient = { sound = 'dc.wav' } }"] {
        let mut run = Project::new().start(play);
        let gain = run.wait(0.3).gain();
        assert_has(&run.edit("content/dc.wav", &quieter[..30]).wait(0.1).errors(), "the old version stays");
        assert_eq!(run.gain(), gain);
        assert_near(run.edit("content/DC.wav", &quieter).wait(0.1).gain(), gain / 2.0, 1e-3);
        let left = run.sound.part(0, 0.1..0.5);
        assert!(largest_step(&left) < 0.001 && left.iter().all(|&sample| sample > 0.17), "{play}");
        assert!(run.offline.engine().cache_stats().used < 20_000);
    }
}

#[test]
fn a_changed_song_goes_on_from_where_it_was() {
    let ramp = |top: f32| (0..96_000).map(|frame| top * frame as f32 / 96_000.0).collect::<Vec<_>>();
    let project = Project::new().wav("song.wav", &ramp(0.5)).wav("other.wav", &ramp(-0.5));
    let mut run = project.start("music.event{ song = 'song.wav' }");
    run.wait(1.0).edit("content/song.wav", std::fs::read(project.path("content/other.wav")).unwrap()).wait(0.6);
    assert_near(run.sound.at(1.5)[0], -0.375 * HALF_POWER, 0.006);
}

#[test]
fn a_missing_file_plays_once_it_is_there() {
    let project = Project::new();
    let mut run = project.start("actors.spawn{ ambient = { sound = 'new.wav' } }");
    assert_has(&run.errors(), "'new.wav' was not found");
    run.edit("content/new.wav", std::fs::read(project.path("content/dc.wav")).unwrap()).wait(0.1);
    assert_near(run.gain(), 1.0, 1e-3);
}

#[test]
fn the_xml_files_reload_and_banks_in_use_stay() {
    let (preloads, lists) = ("content/Libs/GameAudio/AudioPreloads.xml", "content/Scripts/GameRules/PrecacheLists.xml");
    let ask = "events.on('ask', function() print(cache.entry('a.fsb').refs, cache.entry('b.fsb').refs) end)";
    let mut run = hinted(&[]).file("scripts/levels/l.lua", "").start(&format!("hints.load('a') level.load('l') {ask}"));
    run.edit(
        preloads,
        "<PreloadData><GameHints><a><File name='a.fsb'/><File name='b.fsb'/></a></GameHints></PreloadData>",
    );
    assert_eq!(run.emit("ask").printed(), "1 1");
    assert_has(&run.edit(preloads, "<PreloadData>\n<GameHints>").errors(), "AudioPreloads.xml:2");
    run.edit(lists, "<PrecacheLists><Always><AudioHints><AudioHint name='a'/></AudioHints></Always></PrecacheLists>");
    assert_eq!(run.emit("ask").delete(lists).emit("ask").printed(), "2 2, 1 1");
    assert_eq!(
        run.lines().events("cache").iter().filter(|event| event["file"] == "a.fsb" && event["time"] != 0.0).count(),
        0
    );
}

#[test]
fn an_edited_patch_reaches_its_ambients_and_named_loops() {
    for play in [
        "state.voice = sound.play('p:outer', { id = 'hum', loop = true })",
        "actors.spawn{ ambient = { sound = 'p:outer' } }",
    ] {
        let script = |volume| {
            format!("sound.define('p:inner', {{ sound = 'dc.wav', volume = {volume} }}) sound.define('p:outer', {{ sound = 'p:inner', limit = 1 }})
                     {play} events.on('stop', function() if state.voice then state.voice:stop() end end)")
        };
        let mut run = Project::new().start(&script(1.0));
        assert_near(run.wait(0.2).main(&script(0.25)).wait(0.1).gain(), 0.25, 1e-3);
        assert_near(run.main(&format!("{} error('no')", script(0.5))).wait(0.1).gain(), 0.25, 1e-3);
        assert_has(&run.errors(), "no");
        assert_eq!((run.counts().voices, run.lines().events("play").len()), (1, 2));
        assert_eq!(run.emit("stop").wait(0.1).counts().voices, usize::from(play.contains("ambient")));
    }
}

#[test]
fn a_streamed_one_shot_out_of_range_still_ends_when_its_file_is_edited() {
    let project = Project::new();
    let mut run = project.start(
        "sound.load('tone.wav', { type = 'stream' }):wait()
        print(sound.play('tone.wav', { position = {0, 900, 0}, radius = 5 }):wait())",
    );
    run.wait(0.3).edit("content/tone.wav", project.read("content/dc.wav")).wait(1.0);
    assert_eq!((run.printed().is_empty(), run.counts().voices), (false, 0));
}
