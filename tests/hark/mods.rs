use crate::measure::*;
use crate::project::*;
use crate::stepping::*;

const PLAY: &str = "events.on('play', function() sound.play('p:e') end)";

fn levels() -> Project {
    hinted(&[]).wav("half.wav", &[0.25; 48_000]).wav("tenth.wav", &[0.05; 48_000])
}

/// The gain of the patch `p:e`.
fn heard(run: &mut Run) -> f64 {
    (run.wait(1.1).emit("play").wait(0.1).gain() * 100.0).round() / 100.0
}

#[test]
fn definitions_stack_in_load_order_whoever_reloads() {
    let define = |file: &str| format!("sound.define('p:e', {{ sound = '{file}.wav', bus = 'own' }})");
    let main = format!("mix.bus('own') {} {PLAY}", define("dc"));
    let project = levels().file("mods/B/scripts/main.lua", define("tenth"));
    let mut run = project.start(&main);
    assert_eq!(heard(&mut run), 0.1);
    assert_eq!(heard(run.edit("mods/a/scripts/main.lua", define("half")).main(&main)), 0.1);
    run.offline.engine().set("mods", "*, a").unwrap();
    assert_eq!(heard(&mut run), 0.5);
    assert_eq!(heard(run.delete("mods/a/scripts/main.lua")), 0.1);
    run.offline.engine().set("mods", "").unwrap();
    assert_eq!((heard(&mut run), &*run.printed()), (1.0, ""));
}

#[test]
fn a_mod_replaces_one_sample_of_a_bank_from_the_very_first_play() {
    let replace = "sound.replace('a.fsb#a', 'mine.wav')";
    let project = levels().file("mods/m/scripts/main.lua", replace);
    let project = {
        let bytes = std::fs::read(project.path("content/tenth.wav")).unwrap();
        project.file("mods/m/content/mine.wav", bytes)
    };
    let mut run =
        project.start(&format!("sound.play('a.fsb#a') sound.define('p:e', {{ random = {{ 'A.fsb#A' }} }}) {PLAY}"));
    assert_near(run.wait(0.1).gain(), 0.1, 1e-3);
    assert_eq!(heard(&mut run), 0.1);
    run.offline.engine().set("mods", "").unwrap();
    assert_near(run.wait(0.3).gain(), 0.1, 1e-3);
    assert_eq!((heard(&mut run), &*run.printed()), (0.5, ""));
}

#[test]
fn a_mods_content_lies_over_the_games_and_its_preloads_add_to_them() {
    let project = levels();
    let half = std::fs::read(project.path("content/half.wav")).unwrap();
    let mut run = project.start(&format!("sound.define('p:e', {{ sound = 'dc.wav' }}) {PLAY} events.on('ask', function() print(hints.exists('a'), hints.exists('m'), unpack(game.mods())) end)"));
    assert_eq!(heard(&mut run), 1.0);
    run.edit("mods/m/content/DC.wav", half);
    run.edit(
        "mods/m/content/Libs/GameAudio/AudioPreloads.xml",
        "<PreloadData><GameHints><m><File name='dc.wav'/></m></GameHints></PreloadData>",
    );
    assert_eq!((heard(&mut run), &*run.emit("ask").printed()), (0.5, "true true m"));
    run.offline.engine().set("mods", "").unwrap();
    assert_eq!((heard(&mut run), &*run.emit("ask").printed()), (1.0, "true false"));
}

#[test]
fn an_interceptor_observes_changes_and_vetoes_in_load_order() {
    let first = "sound.intercept(function(name, options, who)
          print(name, who and who:get('name'))
          if name == 'tone.wav' then return false end
          options.volume = 0.5 * (options.volume or 1) sound.play('click.wav')
          return name == 'tenth.wav' and 'dc.wav' or nil end)";
    let project = levels().file("mods/a/scripts/main.lua", first);
    let project =
        project.file("mods/b/scripts/main.lua", "sound.intercept(function(name, options) print(options.volume) end)");
    let mut run = project.start("local v = players.get():play('tone.wav') print(v:status(), v:reason()) sound.play('tenth.wav', { volume = 0.5 })");
    assert_near(run.wait(0.5).gain(), 0.25, 1e-3);
    assert_eq!(run.printed(), "tone.wav local, ended vetoed, tenth.wav nil, 0.25");

    // The game's own plays and ambients are seen too, and the handle follows the change.
    let [vetoed, changed] =
        ["tone.wav", "tenth.wav"].map(|name| run.wait(1.0).offline.engine().play(name, &Default::default()).unwrap());
    assert_near(run.wait(0.5).gain(), 0.5, 1e-3);
    assert_eq!(run.offline.engine().reason(vetoed), Some(hark::Reason::Vetoed));
    run.offline.engine().stop(changed, hark::Seconds::ZERO);
    assert_eq!(run.wait(0.05).gain(), 0.0);
    assert_near(run.main("actors.spawn{ ambient = { sound = 'half.wav' } }").wait(2.0).gain(), 0.25, 1e-3);
}

#[test]
fn a_broken_interceptor_is_named_and_the_sound_plays() {
    for (body, cause) in [
        ("error('oops')", "oops"),
        ("wait(1)", "cannot wait"),
        ("options.volum = 1", "did you mean 'volume'"),
        ("options.bus = 'none'", "unknown bus 'none'"),
        ("while true do end", "mods/m is stopped"),
    ] {
        let project =
            levels().file("mods/m/scripts/main.lua", format!("sound.intercept(function(_, options) {body} end)"));
        let (sound, lines) = project.attempt(0.2, "sound.play('dc.wav') print('on')");
        assert!(
            lines.errors.len() == 1
                && lines.errors[0].starts_with("mods/m/scripts/main.lua:1: ")
                && lines.errors[0].contains(cause),
            "{:?}",
            lines.errors
        );
        assert_eq!((&*lines.printed(), sound.gain(0.1).round()), ("on", 1.0));
    }
}

#[test]
fn a_mod_has_level_scripts_and_its_state_is_saved() {
    let level = "state.n = (state.n or 0) + 1 print(script.name(), state.n) hints.load('a') sound.play('own.wav', { loop = true, id = 'x' })";
    let project = levels().file("mods/m/scripts/levels/l.lua", level).file("scripts/levels/l.lua", "print('game')");
    let project = {
        let bytes = std::fs::read(project.path("content/dc.wav")).unwrap();
        project.file("mods/m/content/own.wav", bytes)
    };
    let mut run = project.start("if not level.name() then level.load('l') end");
    assert_eq!(
        (&*run.wait(0.1).save_and_load().printed(), run.refs("a")),
        ("game, mods/m/levels/l 1, game, mods/m/levels/l 2", 1)
    );
    let (save, mut without) = (run.offline.save().unwrap().0, project.set("mods", "").start(""));
    without.offline.load(&save).unwrap();
    assert_eq!((&*without.wait(0.1).printed(), without.refs("a"), without.gain()), ("game", 0, 0.0));
    run.offline.unload_level().unwrap();
    assert_eq!(run.refs("a"), 0);
}

#[test]
fn removing_a_mod_brings_the_games_song_back() {
    let project = levels().file("mods/m/scripts/main.lua", "music.level{ song = 'half.wav' }");
    let mut run = project.start("music.level{ song = 'dc.wav' }");
    assert_near(run.wait(0.5).gain(), 0.5, 1e-3);
    assert_near(run.delete("mods/m/scripts/main.lua").wait(1.5).gain(), 1.0, 1e-3);
}

#[test]
fn what_is_taken_away_is_named_once() {
    let project =
        ["a", "b"].iter().fold(levels(), |project, name| project.file(&format!("mods/{name}/scripts/main.lua"), ""));
    let mut run = project.file("mods/a/content/notes.xml", "<a/>").file("scripts/levels/l.lua", "").start("");
    for path in ["mods/a/scripts/main.lua", "mods/a/content/notes.xml"] {
        run.offline.edit(path, None).unwrap();
    }
    run.wait(0.1).delete("scripts/levels/l.lua").delete("content/half.wav");
    run.offline.engine().set("mods", "").unwrap();
    let removed: Vec<_> = run.wait(0.1).lines().events("remove").iter().map(|event| event["file"].clone()).collect();
    assert_eq!(removed, ["mods/a/", "scripts/levels/l.lua", "content/half.wav", "mods/b/"]);
}

#[test]
fn a_mods_zone_covers_the_games_until_it_goes() {
    let zone = |radius| format!("zones.add{{ name = 'z', sphere = {{ center = {{0, 0, 0}}, radius = {radius} }} }}");
    let main = |radius| format!("{} events.on('show', function() print(zones.at({{3, 0, 0}})) end)", zone(radius));
    let mut run = Project::new().file("mods/m/scripts/main.lua", zone(1)).start(&main(5));
    assert_eq!(run.emit("show").main(&main(6)).emit("show").save_and_load().emit("show").printed(), "nil, nil, nil");
    assert_eq!(run.delete("mods/m/scripts/main.lua").emit("show").printed(), "z");
}

#[test]
fn a_mod_cannot_block_a_save_or_speak_for_the_engine() {
    let script = "state.f = print print((pcall(events.emit, 'script_ended', 'main')), (pcall(game.pause)))";
    let project = Project::new().file("mods/m/scripts/main.lua", script);
    let mut run = project.start("state.n = (state.n or 0) + 1 print(state.n)");
    assert_eq!(run.save_and_load().printed(), "1, false false, 2, false false");
}
