//! Zones, and the two reverbs.

use crate::measure::*;
use crate::project::*;

fn echoes(sound: &Sound) -> Vec<(usize, f64)> {
    let heard = sound.left().into_iter().enumerate().filter(|(_, sample)| *sample != 0.0);
    heard.map(|(frame, sample)| (frame, (f64::from(sample) / 0.5 / HALF_POWER * 1e4).round() / 1e4)).collect()
}

#[test]
fn each_tap_is_one_echo_on_its_frame() {
    let script = "local taps = {} for i = 1, 6 do taps[i] = { delay = i * 0.0101, gain = 0.7 - i / 10 } end
        zones.level{ reverb = { taps = taps } } sound.play('click.wav')";
    let expected = [(0, 1.0), (485, 0.6), (970, 0.5), (1454, 0.4), (1939, 0.3), (2424, 0.2), (2909, 0.1)];
    assert_eq!(echoes(&Project::new().sound(0.5, script)), expected);
}

#[test]
fn feedback_repeats_the_echo_and_no_setting_runs_away() {
    let script =
        "zones.level{ reverb = { taps = { { delay = 0.1, gain = 0.5 } }, feedback = 0.5 } } sound.play('click.wav')";
    assert_eq!(echoes(&Project::new().sound(0.25, script)), [(0, 1.0), (4800, 0.5), (9600, 0.125)]);
    let wild = "local taps = {} for i = 1, 6 do taps[i] = { delay = 0.01, gain = 1000 } end
        zones.level{ reverb = { taps = taps, feedback = 1000, cutoff = 6000 } } sound.play('dc.wav')";
    assert!(rms(&Project::new().sound(6.0, wild).part(0, 5.5..6.0)) < 1e-4);
}

#[test]
fn a_cutoff_dulls_the_echo() {
    let script = "zones.level{ reverb = { taps = { { delay = 1, gain = 1 } }, cutoff = 1000 } } sound.play('tone.wav')";
    assert_near(rms(&Project::new().sound(2.0, script).part(0, 1.1..1.9)) / 0.25, HALF_POWER, 0.01);
}

#[test]
fn music_bypasses_reverb() {
    let script = "zones.level{ reverb = 'cave' } music.event{ song = 'click.wav', loop = false }";
    assert_eq!(echoes(&Project::new().sound(0.5, script)), [(0, 1.0)]);
}

#[test]
fn the_highest_priority_wins_among_any_number_of_zones() {
    let script = "zones.add{ name = 'inner', sphere = { center = {0, 0, 0}, radius = 2 }, priority = 1 }
        local outer = zones.add{ name = 'outer', box = { min = {-9, -9, -9}, max = {9, 9, 9} } }
        zones.add{ name = 'ell', polygon = { points = { {20, 0}, {30, 0}, {30, 2}, {22, 2}, {22, 10}, {20, 10} }, bottom = 0, top = 3 } }
        for i = 1, 500 do zones.add{ name = 'z' .. i, sphere = { center = {0, 100 * i, 0}, radius = 1 } } end
        for _, at in ipairs({ {1, 1, 1}, {2, 2, 0}, {21, 9, 1}, {25, 5, 1}, {21, 9, 4}, {0, 50000, 0} }) do print(zones.at(at)) end
        outer:remove() print(zones.at({2, 2, 0}))";
    assert_eq!(Project::new().prints(0.1, script), "inner, outer, ell, nil, nil, z500, nil");
}

#[test]
fn across_a_border_the_old_tail_rings_out_and_the_new_reverb_takes_over() {
    let script = "zones.level{ reverb = { taps = { { delay = 0.5, gain = 0.5 } } } }
        zones.add{ box = { min = {5, -1, -1}, max = {9, 1, 1} }, reverb = { taps = { { delay = 0.1, gain = 0.25 } } } }
        sound.play('click.wav') wait(0.2) players.get():set{ position = {6, 0, 0} } sound.play('click.wav')";
    assert_eq!(echoes(&Project::new().sound(1.0, script)), [(0, 1.0), (9600, 1.0), (14_400, 0.25), (24_000, 0.5)]);
}

#[test]
fn crossing_a_border_does_not_click() {
    let script =
        "zones.add{ box = { min = {5, -1, -1}, max = {9, 1, 1} }, reverb = { taps = { { delay = 0.01, gain = 1 } } } }
        sound.play('dc.wav') wait(0.2) players.get():set{ position = {6, 0, 0} }";
    let sound = Project::new().sound(0.6, script);
    assert!(largest_step(&sound.left()) < 1e-4);
    assert_near(sound.gain(0.5), 2.0, 1e-4);
}

/// Schroeder's backward integral, from -5 to -35 dB, doubled.
fn decay_time(samples: &[f32]) -> f64 {
    let energy = samples
        .iter()
        .rev()
        .scan(0.0, |sum, &sample| Some(*sum + f64::from(sample).powi(2)).inspect(|next| *sum = *next));
    let energy: Vec<f64> = energy.collect();
    let below = |level: f64| energy.partition_point(|&left| left < energy[energy.len() - 1] * 10f64.powf(level / 10.0));
    2.0 * (below(-5.0) - below(-35.0)) as f64 / 48_000.0
}

#[test]
fn each_preset_has_its_decay_time() {
    assert!(hark::DenseSettings::PRESETS.len() >= 12);
    // A burst of the octave around 1 kHz, which is where a room's decay time is stated.
    let burst: Vec<_> = tone(1000.0, 0.003, 48_000)
        .iter()
        .zip(tone(1.0 / 0.006, 0.003, 48_000))
        .map(|(a, b)| 4.0 * a * b * b)
        .collect();
    for (name, [decay, ..]) in hark::DenseSettings::PRESETS {
        let sound = Project::new()
            .wav("b.wav", &burst)
            .sound(1.2 * decay + 0.3, &format!("zones.level{{ reverb = '{name}' }} sound.play('b.wav')"));
        let measured = decay_time(&sound.left()[burst.len()..]);
        assert!((measured / decay - 1.0).abs() < 0.1, "{name}: {measured} s, not {decay}");
    }
}

#[test]
fn the_dense_reverb_has_its_pre_delay_level_and_damping_and_is_wide() {
    let wet = |options: &str, file: &str| {
        let script = format!(
            "zones.level{{ reverb = {{ decay = 1, pre_delay = 0.1, wet = 0.5, {options} }} }} sound.play('{file}')"
        );
        Project::new().wav("n.wav", &noise(144_000)).sound(4.0, &script)
    };
    let click = wet("damping = 0", "click.wav");
    assert!((frames(0.1)..frames(0.15)).contains(&echoes(&click)[1].0));
    assert_near(decay_time(&click.left()[1..]), 1.0, 0.05);
    let (left, right) = (click.part(0, 0.2..1.0), click.part(1, 0.2..1.0));
    let product: f32 = left.iter().zip(&right).map(|(a, b)| a * b).sum();
    assert_near(f64::from(product) / left.len() as f64 / rms(&left) / rms(&right), 0.0, 0.15);
    assert!(left.iter().filter(|sample| sample.abs() < 1e-7).count() < left.len() / 20, "the tail is sparse");

    let steady = wet("damping = 0", "n.wav");
    assert_near(rms(&steady.part(0, 3.0..3.1)) / rms(&steady.part(0, 0.0..0.1)), 0.5, 0.07);
    let band = |sound: &Sound, low: f64| {
        (0..100).map(|step| partial(&sound.part(0, 0.5..0.7), low + 5.0 * f64::from(step)).0).sum::<f64>()
    };
    let brightness = |sound: Sound| band(&sound, 6000.0) / band(&sound, 750.0);
    assert!(brightness(wet("damping = 0.7", "click.wav")) < 0.5 * brightness(click));
}
