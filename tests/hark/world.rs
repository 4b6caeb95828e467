//! Sound in space: distance, direction, Doppler, ambients, players and speaker layouts.

use crate::measure::*;
use crate::project::*;

fn first_frame(output: &str, options: &str) -> Vec<f64> {
    Project::new().set("output", output).sound(0.02, &format!("sound.play('dc.wav', {{ {options} }})")).at(0.0)
}

fn gain(options: &str) -> f64 {
    first_frame("stereo", options).iter().map(|sample| sample * sample).sum::<f64>().sqrt() / 0.5
}

#[test]
fn gain_follows_the_distance_formulas_from_the_first_frame() {
    let reach = 4096.0 / 52.5;
    for (options, expected) in [
        ("position = {0, 0, 0}, radius = 10", 1.0),
        ("position = {3, 4, 0}, radius = 20, volume = 0.8", 0.6),
        ("position = {x = 0, y = 0, z = -15}, radius = 20", 0.25),
        ("position = {0, 20, 0}, radius = 20", 0.0),
        ("position = {0, 20, 0}", 1.0 - 20.0 / reach),
        ("position = {0, 20, 0}, volume = 0.5", 0.5 - 20.0 / reach),
        ("position = {0, 100, 0}, volume = 2", 2.0 - 100.0 / reach),
        ("position = {0, 6, 0}, radius = 10, min_distance = 2", 0.5),
        ("position = {0, 4, 0}, rolloff = 'inverse'", 0.25),
        ("position = {0, 1, 0}, rolloff = 'inverse', min_distance = 2", 1.0),
        ("position = {0, 15, 0}, rolloff = { {0, 1}, {10, 0.4}, {20, 0.2} }", 0.3),
        ("position = {0, 5, 0}, radius = 10, cone = { inner = 60, outer = 120, direction = {0, -1, 0} }", 0.5),
        ("position = {0, 5, 0}, radius = 10, cone = { inner = 60, outer = 120, direction = {1, -1, 0} }", 0.25),
        ("position = {0, 5, 0}, radius = 10, cone = { inner = 60, outer = 120, outer_volume = 0.2 }", 0.1),
    ] {
        assert!((gain(options) - expected).abs() < 1e-5, "{options}: {}", gain(options));
    }
    let unreal =
        Project::new().set("units_per_meter", 52.5).sound(0.02, "sound.play('dc.wav', { position = {0, 1024, 0} })");
    assert_near(unreal.gain(0.0), 0.75, 1e-5);
}

#[test]
fn pan_depends_on_the_angle_alone() {
    for distance in [0.01, 1.0, 30.0] {
        let ears = first_frame("stereo", &format!("position = {{ {distance}, {distance}, 0 }}, radius = 100"));
        assert_near(ears[1] / ears[0], 1.0 + 2f64.sqrt(), 1e-4);
    }
    assert_eq!(first_frame("stereo", "position = {5, 0, 0}, radius = 10"), [0.0, 0.25]);
}

#[test]
fn a_listener_turns_and_listens_from_a_camera() {
    let script = "local me, camera = players.get(), actors.spawn{ position = {10, 0, 0} }
        sound.play('dc.wav', { position = {5, 0, 0}, radius = 10 })
        wait(0.1) me:set{ forward = {0, -1, 0} } wait(0.1) me:set{ forward = {0, 1, 0}, up = {0, 0, -1} }
        wait(0.1) me:set{ up = {0, 0, 1} } me:listen_from(camera) wait(0.1) camera:destroy()";
    let sound = Project::new().sound(0.5, script);
    assert_eq!([0.05, 0.15, 0.25, 0.35, 0.45].map(|time| sound.at(time)[0]), [0.0, 0.25, 0.25, 0.25, 0.0]);
}

#[test]
fn sounds_follow_their_actor_and_outlive_it_only_as_one_shots() {
    let script = "local a = actors.spawn{ position = {0, 2, 0} }
        local shot, loop = a:play('dc.wav', { radius = 10 }), a:play('dc.wav', { loop = true, volume = 0 })
        a:move_to({0, 6, 0}, 0.4) wait(0.2) print(a:position().y, a:get('velocity')[2]) wait(0.3) print(a:get('velocity')[2])
        a:destroy() wait(0.1) print(shot:status(), loop:reason(), a:position(), a:play('dc.wav'):reason())";
    let (sound, lines) = Project::new().run(0.8, script);
    assert_eq!(lines.printed(), "4 10, 0, playing stopped nil stopped");
    assert_near(sound.gain(0.21), 0.6, 1e-3);
    assert_near(sound.gain(0.7), 0.4, 1e-3);
}

#[test]
fn a_fly_by_has_the_right_pitch_on_both_sides() {
    let script = "local a = actors.spawn{ position = {0, -60, 0} }
        a:play('tone.wav', { loop = true, radius = 1000 }) a:move_to({0, 60, 0}, 2)";
    let sound = Project::new().sound(2.5, script);
    for (seconds, speed) in [(0.2..0.8, -60.0), (1.2..1.8, 60.0), (2.1..2.5, 0.0)] {
        assert_near(frequency(&sound.part(0, seconds)) / (1000.0 * 343.0 / (343.0 + speed)), 1.0, 0.0005);
    }
}

#[test]
fn doppler_comes_from_velocity_alone_and_is_clamped() {
    let script = "local a = actors.spawn{ position = {0, 10, 0} } a:play('tone.wav', { loop = true, radius = 1000 })
        for y = 11, 30 do wait() a:set{ position = {0, y, 0} } end
        players.get():set{ velocity = {0, 34.3, 0} } wait(0.2) a:set{ velocity = {0, -999, 0} } wait(0.2) a:set{ velocity = {0, 9999, 0} }";
    let sound = Project::new().sound(0.8, script);
    for (start, hertz) in [(0.0, 1000.0), (0.2, 1100.0), (0.4, 2000.0), (0.6, 500.0)] {
        assert_near(frequency(&sound.part(0, start + 0.02..start + 0.18)), hertz, 0.1);
    }
}

#[test]
fn a_player_who_teleports_in_hears_the_ambient_in_place_but_not_the_running_one_shot() {
    let ramp: Vec<_> = (0..48_000).map(|frame| (frame / 4) as f32 / 32_768.0).collect();
    let script = "local a = actors.spawn{ position = {500, 0, 0}, ambient = { sound = 'ramp.wav', radius = 10 } }
        wait(1) local shot = a:play('dc.wav', { slot = 1, radius = 10 })
        wait(0.25) players.get():set{ position = {500, 0, 0} } wait(0.1)
        print(shot:status(), shot:reason(), a:play('dc.wav', { slot = 1, no_override = true }):reason(), shot:wait(), now())
        a:destroy()";
    let (sound, lines) = Project::new().wav("ramp.wav", &ramp).run(2.2, script);
    assert_eq!(lines.printed(), "virtual out_of_range slot_busy finished 2");
    assert_eq!((sound.extent().start, sound.extent().end), (frames(1.25), frames(2.01) - 1));
    assert_near(sound.at(1.5)[0], f64::from(ramp[24_000]) * HALF_POWER, 1e-6);
}

#[test]
fn only_the_ambients_nearby_have_voices() {
    let script =
        "for x = 0, 9999 do actors.spawn{ position = {x * 10, 5, 0}, ambient = { sound = 'dc.wav', radius = 10 } } end
        local mover = actors.spawn{ position = {0, 900, 0}, ambient = { sound = 'dc.wav', radius = 4, volume = 0.5 } }
        wait(0.1) players.get():set{ position = {70000, 0, 0} } wait(0.1) mover:move_to({70000, 2, 0}, 0.1)";
    let project = Project::new();
    let (mut offline, _) = project.open(script);
    let sound = Sound::render(&mut offline, 0.4);
    assert_eq!([0.05, 0.15, 0.35].map(|time| (sound.gain(time) * 1000.0).round()), [500.0, 500.0, 750.0]);
    assert_eq!(offline.engine().counts().voices, 2);
}

#[test]
fn an_ambient_can_be_changed_without_a_restart_and_removed() {
    let script = "local a = actors.spawn{ ambient = { sound = 'dc.wav' } } wait(0.1)
        a:set{ ambient = { sound = 'dc.wav', volume = 0.5 } } wait(0.1) print(a:get('ambient').volume) a:set{ ambient = false }";
    let (sound, lines) = Project::new().run(0.3, script);
    assert_eq!((lines.printed().as_str(), lines.events("voice_start").len(), sound.gain(0.25)), ("0.5", 1, 0.0));
    assert_near(sound.gain(0.15), 0.5, 1e-6);
}

#[test]
fn actors_are_found_by_name_class_and_tag() {
    let script = "local a = actors.spawn{ name = 'Guard', class = 'Soldier', tags = { 'red' } } local b = actors.spawn{ class = 'soldier' }
        print(actors.find('GUARD') == a, actors.find('x'), #actors.all(), actors.all{ class = 'SOLDIER' }[2] == b, #actors.all{ tag = 'red' })
        print(actors.spawn{ name = 'guard', position = {1, 2, 3} } == a, a:position()[3], a:get('class'))";
    assert_eq!(Project::new().prints(0.1, script), "true nil 3 true 1, true 3 Soldier");
}

#[test]
fn each_player_hears_from_its_own_place_and_what_is_meant_for_it() {
    let script = "local bob = players.add('Bob') bob:set{ position = {0, 100, 0} }
        sound.play('dc.wav', { position = {0, 95, 0}, radius = 10 })
        bob:hear('dc.wav', { volume = 0.2 }) players.get():hear('dc.wav', { volume = 0.1 })";
    let project = Project::new();
    for (player, gain) in [("local", 0.1), ("bob", 0.7)] {
        assert_near(
            Sound::render(&mut project.builder(script).0.player(player).offline().unwrap(), 0.1).gain(0.0),
            gain,
            1e-6,
        );
    }
}

#[test]
fn a_source_comes_from_the_speakers_on_its_side() {
    let half = 0.25 * HALF_POWER;
    for (output, position, expected) in [
        ("mono", "5, 0, 0", &[0.25][..]),
        ("quad", "0, -5, 0", &[0.0, 0.0, half, half]),
        ("quad", "-3.5355339, 3.5355339, 0", &[0.25, 0.0, 0.0, 0.0]),
        ("5.1", "0, 5, 0", &[0.0, 0.0, 0.25, 0.0, 0.0, 0.0]),
        ("5.1", "0, -5, 0", &[0.0, 0.0, 0.0, 0.0, half, half]),
        ("5.1", "2.5, 4.330127, 0", &[0.0, 0.25, 0.0, 0.0, 0.0, 0.0]),
        ("7.1", "-5, 0, 0", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.25, 0.0]),
        ("7.1", "2.5, -4.330127, 0", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.25, 0.0, 0.0]),
    ] {
        let heard = first_frame(output, &format!("position = {{ {position} }}, radius = 10"));
        assert!(
            heard.len() == expected.len() && heard.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-4),
            "{output}: {heard:?}"
        );
    }
}

#[test]
fn on_the_matrix_a_rear_source_is_in_antiphase_and_a_quarter_cycle_from_the_front() {
    let heard = |y: i32| {
        let script = format!("sound.play('tone.wav', {{ position = {{0, {y}, 0}}, radius = 10 }})");
        let sound = Project::new().set("output", "matrix").sound(0.5, &script);
        [0, 1].map(|channel| partial(&sound.part(channel, 0.1..0.4), 1000.0))
    };
    let (front, rear) = (heard(5), heard(-5));
    for ((level, phase), degrees) in front.into_iter().chain(rear).zip([0.0, 0.0, -90.0, 90.0]) {
        assert_near(level, 0.25 * HALF_POWER, 0.002);
        assert_near(phase.to_degrees(), degrees, 0.1);
    }
}

#[test]
fn a_surround_file_is_mapped_or_mixed_down() {
    let frame = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|sample: f32| sample / 64.0);
    let heard = |output: &str, options: &str| {
        let project = Project::new().set("output", output).wav_as("s.wav", &frame.repeat(960), 48_000, 6, None);
        project
            .sound(0.01, &format!("sound.play('s.wav', {{ {options} }})"))
            .at(0.0)
            .iter()
            .map(|sample| (sample * 6400.0).round() / 100.0)
            .collect::<Vec<_>>()
    };
    assert_eq!(heard("5.1", ""), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(heard("7.1", ""), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 0.0]);
    assert_eq!(heard("quad", ""), [3.12, 4.12, 5.0, 6.0]);
    assert_eq!(heard("stereo", ""), [6.66, 8.36]);
    assert_eq!(heard("stereo", "position = {5, 0, 0}, radius = 10"), [0.0, 5.31]);
}

#[test]
fn a_pause_holds_the_world_and_lets_chosen_buses_play() {
    let script = "mix.bus('menu') local a = actors.spawn() a:move_to({0, 10, 0}, 1)
        local held, late = sound.play('dc.wav', { volume = 0.5 }), sound.play('click.wav', { delay = 0.3 })
        wait(0.2) game.pause{ except = { 'menu' } } sound.play('dc.wav', { bus = 'menu', volume = 0.25, loop = true })
        wait(1) print(held:status(), held:tell(), a:position()[2]) game.resume()
        print(late:wait(), now(), held:wait(), now(), a:position()[2])";
    let (sound, lines) = Project::new().run(2.1, script);
    assert_eq!(lines.printed(), "paused 0.2 2, finished 1.31 finished 2 10");
    assert_eq!([0.1, 0.7, 1.5].map(|time| (sound.gain(time) * 100.0).round()), [50.0, 25.0, 75.0]);
}
