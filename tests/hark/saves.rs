//! Saving and loading.

use crate::measure::*;
use crate::project::*;

const LEVEL: &str = "state.visits = (state.visits or 0)
    music.level{ song = 'ramp.wav' } mix.bus('effects', { volume = 1 }) zones.level{ reverb = 'none' } hints.load('h')
    local river = actors.spawn{ name = 'river', position = {5, 0, 0}, ambient = { sound = 'ramp.wav', radius = 10 } }
    actors.spawn{ position = {-5, 0, 0}, ambient = { sound = 'dc.wav', radius = 10, volume = 0.1 } }
    local doomed, hum = actors.spawn{ ambient = { sound = 'dc.wav' } }, sound.play('dc.wav', { loop = true, id = 'hum' })
    sound.play('tone.wav', { loop = true, id = 'tone', volume = 0.1 })
    zones.add{ name = 'z', sphere = { center = {0, 50, 0}, radius = 1 } } zones.add{ sphere = { center = {0, 60, 0}, radius = 1 } }
    tasks.after(0.1, 'change') tasks.every(0.4, 'beat')
    events.on('change', function()
      state.visits += 1 state.friend = { [river] = true } doomed:destroy() hum:stop() hints.load('h') river:move_to({1, 0, 0}, 2)
      actors.spawn{ position = {0, 2, 0}, ambient = { sound = 'dc.wav', radius = 10, volume = 0.2 } } mix.bus('effects', { volume = 0.5 })
    end)
    events.on('beat', function() print('beat', state.visits, state.friend[river], hints.refs('h'), #actors.all()) end)";

fn project() -> Project {
    let ramp: Vec<_> = (0..144_000).map(|frame| (frame / 16) as f32 / 32_768.0).collect();
    Project::new()
        .wav("ramp.wav", &ramp)
        .file("scripts/levels/vale.lua", LEVEL)
        .preloads("<GameHints><h><File name='dc.wav'/></h></GameHints>")
}

/// Saves at 0.5 s.
const SAVING: &str =
    "if not level.name() then level.load('vale') tasks.after(0.5, function() game.save('Slot 1') end) end";

#[test]
fn after_a_load_the_game_sounds_and_runs_as_it_did_after_the_save() {
    let project = project();
    let (mut original, log) = project.open(SAVING);
    let expected = Sound::render(&mut original, 1.5);
    assert_eq!(log.lines().printed(), ["beat 1 true 2 4"; 3].join(", "));

    let mess = "level.load('vale') actors.spawn{ ambient = { sound = 'tone.wav' } } sound.play('dc.wav') music.event{ silence = true }";
    for before in ["", mess] {
        let script = format!(
            "events.on('game_loaded', function() print('loaded', level.name()) end) if now() == 0 then {before} wait(0.2) game.load('slot 1') end"
        );
        let (mut offline, log) = project.open(&script);
        let loaded = Sound::render(&mut offline, 1.2);
        assert_eq!(
            (log.lines().printed(), log.lines().errors),
            ("loaded vale, beat 1 true 2 4, beat 1 true 2 4".into(), vec![])
        );
        assert_eq!(offline.engine().counts(), original.engine().counts());
        for channel in [0, 1] {
            assert!(largest_difference(&loaded.part(channel, 0.22..1.2), &expected.part(channel, 0.52..1.5)) < 1e-4);
        }
    }
}

#[test]
fn saving_and_loading_again_and_again_doubles_nothing() {
    let project = project();
    let (mut offline, log) = project.open(SAVING);
    Sound::render(&mut offline, 0.6);
    let before = offline.engine().counts();
    for _ in 0..20 {
        let (bytes, lost) = offline.save().unwrap();
        offline.load(&bytes).unwrap();
        Sound::render(&mut offline, 0.05);
        assert!(lost.is_empty());
    }
    let mut engine = offline.engine();
    assert_eq!((engine.counts(), engine.hint_refs("h"), log.lines().errors), (before, 2, vec![]));
}

#[test]
fn what_a_body_made_after_a_wait_comes_back_once() {
    let script = "wait(0.1) actors.spawn{ ambient = { sound = 'dc.wav' } } hints.load('h') players.add('bob'):set{ position = {1, 2, 3} }
        print(#actors.all(), hints.refs('h'))
        if not state.saved then state.saved = true game.save('s') players.get('bob'):destroy() game.load('s') wait(9) end";
    let (sound, lines) = project().run(0.4, script);
    assert_eq!(lines.printed(), "3 1, 3 1");
    assert_eq!([0.15, 0.3].map(|time| sound.gain(time).round()), [1.0, 1.0]);
}

#[test]
fn state_keeps_every_kind_of_plain_data() {
    let script = r"if not state.t then
          state.t = { 1, 2.5, [10] = 0.1, ['10'] = 'text', [true] = false, bytes = '\255\0', big = math.huge, deep = { { 2^53 } } }
          game.save('s') state.t = 0 game.load('s') wait(9)
        end
        local t = state.t print(#t, t[2], t[10] == 0.1, t['10'], t[true], t.bytes == '\255\0', t.big, t.deep[1][1] == 2^53)";
    assert_eq!(Project::new().prints(0.1, script), "2 2.5 true text false true inf true");
}

#[test]
fn what_cannot_be_saved_is_named() {
    let script = "events.on('x', function()\n wait(9) end) wait() events.emit('x') print(unpack(game.save('a')))
        state.a = { f = print } print(pcall(game.save, 'b')) state.a.f = state.a print((pcall(game.save, 'b')))";
    let project = Project::new();
    assert_eq!(
        project.prints(0.1, script),
        "scripts/main.lua:1, false scripts/main.lua:3: game.save: in main, state.a.f is a function, which is not plain data, false"
    );
    assert!(!project.path("saves/b.save").exists());
}

#[test]
fn a_damaged_save_is_refused_and_the_game_is_untouched() {
    let project = project();
    let (mut offline, _) = project.open(SAVING);
    let expected = Sound::render(&mut offline, 1.0);
    let good = std::fs::read_to_string(project.path("saves/slot 1.save")).unwrap();
    let resealed = |from: &str, to: &str| {
        let json = good.split_once('\n').unwrap().1.replacen(from, to, 1);
        format!("hark-save 2 {:08x}\n{json}", crc32fast::hash(json.as_bytes()))
    };
    for (bad, cause) in [
        (String::new(), "it is not a Hark save"),
        (good[..good.len() / 2].into(), "its checksum is wrong"),
        (good.replace("river", "rover"), "its checksum is wrong"),
        (good.replacen(" 2 ", " 3 ", 1), "a save of version 3"),
        (resealed("\"radius\":10.0", "\"radius\":-1"), "expected a distance"),
        (resealed("\"handle\":", "\"handle\":99"), "an object that it does not hold"),
        (resealed("\"id\":\"tone\"", "\"id\":\"tone\",\"bus\":\"x\""), "unknown bus 'x'"),
    ] {
        std::fs::write(project.path("saves/bad.save"), bad).unwrap();
        let (sound, lines) = project.attempt(1.0, &format!("{SAVING} wait(0.7) game.load('bad')"));
        assert_has(&lines.errors[0], "scripts/main.lua:1: game.load: saves/bad.save: ");
        assert_has(&lines.errors[0], cause);
        assert!(sound == expected);
    }
}

#[test]
fn a_save_of_version_1_opens() {
    let project = project().file("saves/old.save", include_bytes!("../stored/version-1.save"));
    let (sound, lines) = project.run(0.5, "if not level.name() then game.load('old') wait(9) end");
    assert_eq!(lines.printed(), "beat 1 true 2 4");
    assert!(largest_difference(&sound.part(1, 0.02..0.5), &project.sound(1.0, SAVING).part(1, 0.52..1.0)) < 1e-4);
}

#[test]
fn declarations_with_random_values_are_not_doubled_and_a_body_cannot_change_the_level() {
    let script = "level.load('one') local made = {}
        for i = 1, 3 do made[i] = actors.spawn{ position = {0, math.random(), 0} } zones.add{ sphere = { center = {0, 0, 0}, radius = math.random() + 1 } } end
        local function show() print(level.name(), #actors.all(), made[1]:position().y == state.y, made[2]:position()) end
        events.on('game_loaded', show) tasks.after(0.1, 'go')
        events.on('go', function() state.y = made[1]:position().y made[2]:destroy() level.load('two') show() game.save('s') game.load('s') end)";
    let project = Project::new().file("scripts/levels/one.lua", "").file("scripts/levels/two.lua", "");
    let (mut offline, log) = project.open(script);
    Sound::render(&mut offline, 0.5);
    assert_eq!(
        (log.lines().printed().as_str(), offline.engine().counts().zones),
        ("two 3 true nil, two 3 true nil", 3)
    );
}

#[test]
fn a_loop_goes_on_from_where_it_was_saved_with_no_new_fade() {
    for name in ["ramp.wav", "p:g:ramp"] {
        let script = format!(
            "sound.define('p:g:ramp', {{ sound = 'ramp.wav' }})
            sound.play('{name}', {{ id = 'r', loop = true, fade_in = 0.2 }})
            tasks.after(0.3, 'go') events.on('go', function() game.save('s') wait(0.2) game.load('s') end)"
        );
        let sound = project().sound(0.7, &script);
        assert!(largest_difference(&sound.part(0, 0.33..0.45), &sound.part(0, 0.53..0.65)) < 1e-4, "{name}");
    }
}

#[test]
fn walls_the_mix_and_patch_loops_come_back() {
    let script = "sound.define('hum', { blend = 'rpm', layers = { { sound = 'dc.wav', range = {0, 2} }, { sound = 'dc.wav', volume = 0.1 } }, loop = true, loudness = 60 })
        mix.hdr{ min_top = 90 } mix.snapshot('low', { buses = { effects = { db = -6 } } }) mix.push('low') local gone = mix.push('low')
        local door = world.wall{ box = { min = {-5, 4, -5}, max = {5, 5, 5} }, open = true } world.wall{ box = { min = {-5, 6, -5}, max = {5, 7, 5} }, db = -3 }
        actors.spawn{ ambient = { sound = 'hum', volume = 0.5 } } tasks.after(0.1, 'go')
        events.on('go', function()
          sound.play('hum', { id = 'h', position = {0, 10, 0}, params = { rpm = 2 } }) params.set('rpm', 1) door:close() gone:release() mix.hdr{ min_top = 70 }
          mix.bus('effects', { effects = { { type = 'lowshelf', frequency = 500, db = 3 } } }) wait(1) game.save('s') wait(0.1) door:open() game.load('s')
        end)";
    let (sound, lines) = Project::new().run(2.0, script);
    assert_eq!(lines.events("emit").iter().filter(|emit| emit["name"] == "game_loaded").count(), 1);
    assert!(sound.gain(1.05) > 0.1);
    assert_near(sound.gain(1.9), sound.gain(1.05), 1e-5);
}
