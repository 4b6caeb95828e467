//! Occlusion, and sounds in other rooms.

use crate::measure::*;
use crate::project::*;

fn chord() -> Project {
    let both: Vec<_> =
        tone(100.0, 1.0, 48_000).iter().zip(tone(8000.0, 1.0, 48_000)).map(|(low, high)| (low + high) / 2.0).collect();
    Project::new().wav("chord.wav", &both)
}

/// The gains at 100 and 8,000 Hz, in decibels.
fn levels(sound: &Sound, from: f64) -> [f64; 2] {
    [100.0, 8000.0]
        .map(|hertz| decibels(partial(&sound.part(0, from..from + 0.1), hertz).0 / 0.25 / HALF_POWER).round() + 0.0)
}

const PLAY: &str = "sound.play('chord.wav', { loop = true, position = {0, 10, 0}, radius = 1e9 })";

#[test]
fn a_door_takes_the_highs_off_without_a_click() {
    let door = "local door = world.wall{ box = { min = {-5, 4, -5}, max = {5, 5, 5} }, open = true }";
    let sound = chord().sound(2.0, &format!("{door} {PLAY} wait(0.2) door:close() wait(0.8) door:open()"));
    assert_eq!([0.05, 0.85, 1.85].map(|time| levels(&sound, time)), [[0.0, 0.0], [-12.0, -44.0], [0.0, 0.0]]);
    let steady = Project::new()
        .sound(1.0, &format!("{door} {} wait(0.2) door:close() wait(0.3) door:remove()", PLAY.replace("chord", "dc")));
    assert!(largest_step(&steady.left()) < 2e-4);
}

#[test]
fn walls_add_up_from_the_first_frame_and_a_pillar_obstructs_in_part() {
    for (walls, expected) in [
        (
            "world.wall{ box = { min = {-5, 4, -5}, max = {5, 5, 5} }, db = -6 } world.wall{ sphere = { center = {0, 7, 0}, radius = 1 }, db = -3 }",
            -9.0,
        ),
        ("world.wall{ polygon = { points = { {-9, 2}, {9, 3}, {9, 4} }, bottom = -1, top = 1 } }", -12.0),
        ("world.wall{ box = { min = {-0.1, 8, -1}, max = {0.1, 8.2, 1} } }", -2.0),
        (
            "world.wall{ box = { min = {-5, 11, -5}, max = {5, 12, 5} } } world.wall{ box = { min = {-50, -50, -1}, max = {50, 50, 0} } }",
            0.0,
        ),
    ] {
        assert_eq!(levels(&chord().sound(0.2, &format!("{walls} {PLAY}")), 0.0)[0], expected, "{walls}");
    }
}

#[test]
fn voices_beyond_the_budget_of_rays_start_behind_their_wall() {
    let wall = "world.wall{ box = { min = {-5, 4, -5}, max = {5, 5, 5} } }";
    let script = format!("{wall} for _ = 1, 9 do {} end", PLAY.replace("loop", "volume = 1 / 9, loop"));
    let [few, all] = [2, 9].map(|rays| chord().set("rays", rays).sound(0.2, &script));
    assert_eq!(levels(&few, 0.0)[0], -12.0);
    assert_eq!(largest_difference(&few.samples, &all.samples), 0.0);
}

#[test]
fn the_game_casts_its_own_rays_within_the_budget() {
    let script = format!(
        "local calls = 0 world.raycast(function(from, to) calls += 1 return to.y - from.y > 5 end) for _ = 1, 9 do {} end {PLAY} wait(1) print(calls)",
        PLAY.replace("loop", "volume = 0, loop")
    );
    let (sound, lines) = chord().set("rays", 3).run(1.1, &script);
    assert_eq!((lines.printed().as_str(), levels(&sound, 0.9)), ("300", [-12.0, -44.0]));

    let project = chord();
    let (mut offline, _) = project.open(PLAY);
    offline.engine().set_ray_cast(Some(Box::new(|_, _| 0.5)));
    assert_eq!(levels(&Sound::render(&mut offline, 0.2), 0.0)[0], -4.0);

    let (_, lines) = chord().attempt(0.1, &format!("{PLAY}\nworld.raycast(function() wait(1) end)"));
    assert_eq!(lines.errors, ["scripts/main.lua:2: world.raycast: the function cannot wait"]);
    let (_, lines) = chord().attempt(0.1, &format!("{PLAY}\nworld.raycast(function() return 'wall' end)"));
    assert_eq!(
        lines.errors,
        ["scripts/main.lua:2: world.raycast: the function must give a number from 0 to 1, or true or false"]
    );
}

#[test]
fn a_shot_in_the_next_room_carries_both_reverbs_through_the_wall() {
    let rooms = "zones.add{ box = { min = {-5, -5, -5}, max = {5, 5, 5} }, reverb = { taps = { { delay = 0.1, gain = 0.5 } } } }
        zones.add{ box = { min = {-5, 6, -5}, max = {5, 15, 5} }, reverb = { taps = { { delay = 0.25, gain = 0.4 } } } }";
    let shot = "mix.bus('effects', { volume = 0.5 }) sound.play('click.wav', { position = {0, 10, 0}, radius = 1e9 })";
    let heard = |wall: &str| {
        let sound = Project::new().sound(0.5, &format!("{rooms} {wall} {shot}"));
        let sum = |time: f64| {
            (f64::from(sound.part(0, time..time + 0.04).iter().sum::<f32>()) / 0.25 / HALF_POWER * 1000.0).round()
        };
        ([0.0, 0.1, 0.2, 0.25, 0.35].map(sum), sound.gain(0.35) > 0.09)
    };
    assert_eq!(heard(""), ([1000.0, 500.0, 0.0, 400.0, 200.0], true));
    assert_eq!(
        heard("world.wall{ box = { min = {-5, 5, -5}, max = {5, 6, 5} } }"),
        ([250.0, 125.0, 0.0, 100.0, 50.0], false)
    );
}

#[test]
fn another_rooms_reverb_goes_through_its_sounds_bus() {
    let room = "zones.add{ box = { min = {-5, 6, -5}, max = {5, 15, 5} }, reverb = { taps = { { delay = 1.2, gain = 0.5 } } } }";
    for (mix, expected) in [
        ("", [-6.0, -6.0]),
        (
            "mix.duck{ bus = 'effects', by = 'dialog', db = -20 } sound.play('tone.wav', { bus = 'dialog', loop = true })",
            [-26.0, -26.0],
        ),
        ("mix.bus('effects', { effects = { { type = 'lowpass', frequency = 500 } } })", [-6.0, -56.0]),
    ] {
        let sound = chord().sound(2.0, &format!("{room} {mix} {}", PLAY.replace("loop = true, ", "")));
        assert_eq!(levels(&sound, 1.7), expected, "{mix}");
    }
}

#[test]
fn a_wall_on_the_ground_blocks_those_who_stand_there_and_a_floor_does_not() {
    let shapes = [
        "box = { min = {-3, 4, LOW}, max = {3, 5, HIGH} }",
        "polygon = { points = { {-3, 4}, {3, 4}, {3, 5}, {-3, 5} }, bottom = LOW, top = HIGH }",
    ];
    for (shape, (low, high, db)) in
        shapes.into_iter().flat_map(|shape| [("0", "3", -18.0), ("-1", "0", 0.0)].map(|case| (shape, case)))
    {
        let wall = format!("world.wall{{ db = -18, {} }}", shape.replace("LOW", low).replace("HIGH", high));
        let play = "sound.play('dc.wav', { position = {0, 10, 0}, radius = 20, loop = true })";
        assert_near(
            Project::new().start(&format!("{wall} {play}")).wait(0.5).gain(),
            0.5 * 10f64.powf(db / 20.0),
            1e-3,
        );
    }
}
