//! Patches and their scoping.

use crate::measure::*;
use crate::project::*;

fn letters() -> Project {
    ["a", "b", "c"].iter().fold(Project::new(), |project, name| project.wav(&format!("{name}.wav"), &[0.1; 480]))
}

/// The first letter of each file that a script starts.
fn started(script: &str) -> String {
    letters()
        .run(6.0, script)
        .1
        .events("voice_start")
        .iter()
        .map(|start| &start["sound"].as_str().unwrap()[..1])
        .collect()
}

#[test]
fn layers_have_their_delays_and_volumes_and_one_handle() {
    let script = "sound.define('x:y:inner', { sound = 'click.wav', volume = 0.5, delay = 0.1 })
        sound.define('x:y:z', { volume = 0.5, layers = { 'click.wav', { sound = 'X:Y:Inner', delay = 0.0125 }, { sound = 'dc.wav', delay = 0.2 } } })
        local v = sound.play('x:y:z') wait(0.3) print(v:status()) v:set{ volume = 0.5 } wait(0.1) v:stop() print(v:wait(), sound.play('x:y:z', { volume = 0 }):wait(), now())";
    let (sound, lines) = Project::new().run(2.0, script);
    assert_eq!(
        [0.0, 0.05, 0.1125, 0.25, 0.35, 0.5].map(|time| (sound.gain(time) * 100.0).round()),
        [50.0, 0.0, 25.0, 50.0, 25.0, 0.0]
    );
    assert_eq!(lines.printed(), "playing, stopped finished 1.61");
}

#[test]
fn random_never_repeats_and_a_sequence_goes_round() {
    let each = |kind: &str| {
        started(&format!(
            "sound.define('p', {{ {kind} = {{ 'a.wav', 'b.wav', 'c.wav' }} }}) for _ = 1, 90 do sound.play('p'):wait() end"
        ))
    };
    assert_eq!(each("sequence"), "abc".repeat(30));
    let random = each("random");
    assert!(
        random.as_bytes().windows(2).all(|pair| pair[0] != pair[1])
            && ["ab", "ac", "ba", "bc", "ca", "cb"].iter().all(|pair| random.contains(pair))
    );
}

#[test]
fn a_switch_takes_the_plays_parameter_the_global_one_or_the_zone() {
    let script = "sound.define('step', { switch = 'material', cases = { Metal = 'a.wav', [2] = 'b.wav', default = 'c.wav' } })
        sound.define('tail', { switch = 'environment', cases = { cave = 'a.wav', default = 'b.wav' } })
        zones.add{ name = 'Cave', sphere = { center = {9, 0, 0}, radius = 1 } }
        sound.play('step'):wait() params.set('material', 'metal') sound.play('step'):wait() sound.play('step', { params = { MATERIAL = 2 } }):wait()
        sound.play('tail', { position = {9, 0, 0} }):wait() sound.play('tail'):wait()";
    assert_eq!(started(script), "cabab");
}

#[test]
fn pitch_and_volume_are_picked_from_their_ranges() {
    let script = "sound.define('p', { sound = 'tone.wav', pitch = {1, 2}, volume = {0.2, 0.4} }) for _ = 1, 20 do local v = sound.play('p') wait(0.1) v:stop() end";
    let sound = Project::new().sound(2.0, script);
    let plays: Vec<_> =
        (0..20).map(|play| sound.part(0, f64::from(play) / 10.0 + 0.02..f64::from(play + 1) / 10.0)).collect();
    for (values, low, high) in [
        (plays.iter().map(|play| frequency(play)).collect::<Vec<_>>(), 1000.0, 2000.0),
        (plays.iter().map(|play| rms(play) / 0.25).collect(), 0.2, 0.4),
    ] {
        assert!(values.iter().all(|value| (low..high).contains(value)), "{values:?}");
        assert!(values.iter().any(|value| *value < 1.3 * low) && values.iter().any(|value| *value > 1.7 * low));
    }
}

#[test]
fn a_blend_follows_distance_or_a_parameter() {
    let project = Project::new().wav("low.wav", &tone(300.0, 1.0, 48_000));
    let levels = |sound: &Sound, from: f64, hertz: [f64; 2]| {
        hertz.map(|hertz| (partial(&sound.part(0, from..from + 0.1), hertz).0 / 0.5 / HALF_POWER * 100.0).round())
    };
    let distance = "sound.define('gun', { blend = 'distance', loop = true, radius = 1e9, layers = { { sound = 'tone.wav', range = {0, 0, 10, 30} }, { sound = 'low.wav', range = {10, 30} } } })
        local a = actors.spawn{ position = {0, 5, 0} } a:play('gun') wait(0.2) a:set{ position = {0, 20, 0} } wait(0.2) a:set{ position = {0, 99, 0} }";
    let sound = project.sound(0.6, distance);
    assert_eq!(
        [0.05, 0.25, 0.45].map(|time| levels(&sound, time, [1000.0, 300.0])),
        [[100.0, 0.0], [71.0, 71.0], [0.0, 100.0]]
    );

    let engine = "sound.define('engine', { blend = 'rpm', loop = true, layers = { { sound = 'low.wav', range = {0, 0, 2, 3}, pitch_curve = { {0, 1}, {2, 2} } }, { sound = 'tone.wav', range = {2, 3} } } })
        local v = sound.play('engine') wait(0.2) params.set('rpm', 2) wait(0.2) v:set{ params = { rpm = 3 } }";
    let sound = project.sound(0.6, engine);
    assert_eq!(
        [
            levels(&sound, 0.05, [300.0, 1000.0]),
            levels(&sound, 0.25, [600.0, 1000.0]),
            levels(&sound, 0.45, [600.0, 1000.0])
        ],
        [[100.0, 0.0], [100.0, 0.0], [0.0, 100.0]]
    );
}

#[test]
fn of_twenty_like_explosions_only_the_first_the_louder_and_the_different_are_played() {
    let script = "sound.define('boom', { sound = 'click.wav', loudness = 110, scope = { time = 5, distance = 20 } })
        for i = 1, 20 do
          local v = sound.play('boom', { position = { i % 3, 0, 0 }, loudness = i == 7 and 116 or nil, params = { material = i == 12 and 'water' or 'dirt' } })
          if v:reason() ~= 'scoped_out' then print(i) end wait(0.25)
        end
        print(sound.play('boom', { position = {0, 30, 0} }):reason()) wait(1.6) print(sound.play('boom', { params = { material = 'dirt' } }):reason())";
    let (sound, lines) = Project::new().run(7.0, script);
    assert_eq!(lines.printed(), "1, 7, 12, nil, nil");
    assert_eq!((0..20).filter(|&blast| sound.gain(f64::from(blast) / 4.0) > 0.0).collect::<Vec<_>>(), [0, 6, 11]);
}

#[test]
fn a_patch_has_a_limit_and_a_cooldown() {
    let script = "sound.define('two', { layers = { 'dc.wav', 'click.wav' }, limit = 2, volume = 0.1 }) sound.define('rare', { sound = 'click.wav', cooldown = 0.5 })
        local first = sound.play('two') print(sound.play('two'):reason(), sound.play('two'):reason()) first:stop() print(sound.play('two'):reason())
        for _ = 1, 4 do print(sound.play('rare'):wait()) wait(0.2) end";
    assert_eq!(Project::new().prints(1.0, script), "nil scoped_out, nil, finished, scoped_out, scoped_out, finished");
}

#[test]
fn shake_and_rumble_are_stamped_with_their_sounds_frame_and_fall_with_distance() {
    let script = "sound.define('boom', { radius = 20, layers = { { sound = 'click.wav', delay = 0.0125, shake = { x = 1, z = 0.5, seconds = 0.3 }, rumble = { low = 1 } } } })
        events.on('shake', function(e) print(e.frame, e.x, e.y, e.z, e.seconds) end) events.on('rumble', function(e) print(e.time, e.low) end)
        wait(0.1) sound.play('boom', { position = {0, 10, 0} }) sound.play('boom', { position = {0, 99, 0} })";
    let (sound, lines) = Project::new().run(0.2, script);
    assert_eq!((lines.printed().as_str(), sound.extent().start), ("5400 0.5 0 0.25 0.3, 0.1125 0.5", 5400));
}

#[test]
fn a_patch_tells_its_banks_and_fills_the_reports_left_column() {
    let script = "sound.define('guns:rifle:fire', { random = { 'a.wav', 'guns:shared:tail' } }) sound.define('guns:shared:tail', { sound = 'b.wav' })
        sound.define('gunships:x:y', { sound = 'c.wav' }) print(unpack(sound.banks('guns:rifle:fire'))) print(#sound.banks('guns:'))
        cache.file('b.wav'):wait() local guns = cache.info(13).projects[1]
        print(guns.name, guns.bytes, guns.children[1].name, guns.children[1].children[1].name, #cache.info(11).projects[1].children)";
    assert_eq!(letters().prints(0.1, script), "a.wav b.wav, 2, guns 960 rifle fire 0");
}

#[test]
fn a_bad_patch_is_named() {
    for (script, message) in [
        (
            "sound.define('p', { layers = { 'a.wav', { sound = 'b.wav', volum = 1 } } })",
            "sound.define: layers: item 2: unknown option 'volum'; did you mean 'volume'?",
        ),
        (
            "mix.bus('effects', { effects = { { type = 'lowpass', frequency = 90, db = 3 } } })",
            "a lowpass takes no 'db'",
        ),
        (
            "sound.define('guns:fire', { sound = 'a.wav' }) assert(sound.play('guns:fier'):reason() == 'not_found')",
            "no patch or file is called 'guns:fier'; did you mean 'guns:fire'?",
        ),
        ("mix.duck{ bus = 'music', by = 'dialog', db = 3 }", "db is from -120 to 0, not 3"),
        ("sound.define('p', { sound = 'a.wav', random = { 'b.wav' } })", "give exactly one of"),
        ("local t = {} t.layers = { t } sound.define('p', t)", "a patch nests 16 deep"),
        (
            "local t = 'a.wav' for _ = 1, 15 do t = { layers = { t, t, t, t } } end sound.define('p', t)",
            "with 4096 tables",
        ),
        (
            "sound.define('p', { sound = 'p' }) assert(sound.play('p'):reason() == 'failed')",
            "patch 'p': it nests more than 32 deep, or plays itself",
        ),
        (
            "sound.define('p', { switch = 'm', cases = { a = 'a.wav' } }) sound.play('p', { params = { m = 'x' } })",
            "the switch on 'm' has no case for 'x'",
        ),
    ] {
        let errors = letters().attempt(0.1, script).1.errors;
        assert!(
            errors.len() == 1 && errors[0].starts_with("scripts/main.lua:1: ") && errors[0].contains(message),
            "{errors:?}"
        );
    }
}

#[test]
fn a_scope_holds_back_neither_an_ambient_nor_another_players_own_sound() {
    let script = "sound.define('p', { sound = 'dc.wav', scope = {} }) local me = players.get()
        players.add('bob'):hear('p') local mine = me:hear('p') print(mine:reason(), me:hear('p'):reason()) mine:stop()
        actors.spawn{ ambient = { sound = 'p', radius = 50 } } wait(0.1) me:set{ position = {0, 200, 0} } wait(0.1) me:set{ position = {0, 0, 0} }";
    let (sound, lines) = Project::new().run(0.3, script);
    assert_eq!(lines.printed(), "nil scoped_out");
    assert_eq!([0.05, 0.15, 0.25].map(|time| sound.gain(time).round()), [1.0, 0.0, 1.0]);
}

#[test]
fn a_word_for_a_blend_is_an_error_at_the_line_that_gave_it() {
    let script =
        "sound.define('hum', { loop = true, blend = 'rpm', layers = { { sound = 'dc.wav', range = {0, 0} } } })
        params.set('rpm', 'idle') params.set('rpm', 1) local hum = sound.play('hum', { params = { gear = 'low' } })
        params.set('gear', 'top') hum:set{ params = { gear = 'top' } }
        sound.play('hum', { params = { rpm = 'high' } }):stop()
        hum:set{ params = { rpm = true } }
        params.set('rpm', '0.5')";
    let mut run = Project::new().start(script);
    let (gain, lines) = (run.wait(0.1).gain(), run.lines());
    let errors = lines.events("error").into_iter().map(|error| format!("{} {}", error["line"], error["message"]));
    let needs = "a blend follows 'rpm', so that needs a number, not the word";
    let expected =
        [format!("4 \"patch 'hum': {needs} 'high'\""), format!("5 \"{needs} 'true'\""), format!("6 \"{needs} '0.5'\"")];
    assert_eq!(Vec::from_iter(errors), expected);
    assert_near(gain, 1.0, 0.01);
}
