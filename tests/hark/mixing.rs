//! Levels, resampling, loops, buses and the limiter.

use crate::measure::*;
use crate::project::*;

#[test]
fn a_mono_sound_is_at_half_power_in_each_ear_from_its_first_frame_to_its_last() {
    let sound = Project::new().sound(1.1, "sound.play('dc.wav')");
    assert_eq!(sound.extent(), 0..48_000);
    assert!(sound.samples[..96_000].iter().all(|&sample| sample == 0.5 * HALF_POWER as f32));
}

#[test]
fn a_stereo_sound_passes_unchanged() {
    let samples = noise(9600);
    assert_eq!(
        Project::new().wav_as("s.wav", &samples, 48_000, 2, None).sound(0.1, "sound.play('s.wav')").samples,
        samples
    );
}

#[test]
fn a_delay_is_exact_to_the_frame() {
    for frame in [1, 479, 480, 481, 12_345] {
        let script = format!("wait(0.1) sound.play('click.wav', {{ delay = {frame} / 48000 }})");
        assert_eq!(Project::new().sound(0.5, &script).extent(), 4800 + frame..4801 + frame);
    }
}

#[test]
fn resampling_is_clean() {
    for (hertz, least) in [(1000.0, 75.0), (5000.0, 60.0), (10_000.0, 60.0)] {
        let sound = Project::new()
            .wav_as("t.wav", &tone(hertz, 1.0, 44_100), 44_100, 1, None)
            .sound(0.5, "sound.play('t.wav')");
        let measured = sinad(&sound.part(0, 0.2..0.4), hertz);
        assert!(measured >= least, "{measured} dB at {hertz} Hz");
    }
}

#[test]
fn every_pitch_gives_its_frequency_level_and_length() {
    for pitch in [0.1, 0.5, 1.3, 2.0, 3.3, 8.0] {
        let sound = Project::new().sound(1.1 / pitch, &format!("sound.play('tone.wav', {{ pitch = {pitch} }})"));
        let middle = sound.part(0, 0.1 / pitch..0.9 / pitch);
        assert_near(frequency(&middle), 1000.0 * pitch, 0.01 * pitch);
        assert_near(rms(&middle), 0.25, 0.002);
        assert_near(sound.extent().end as f64, 48_000.0 / pitch, 1.0);
    }
}

#[test]
fn what_is_pitched_past_the_top_is_filtered_out() {
    for (hertz, rate, pitch) in
        [(20_000.0, 48_000, 2.0), (20_000.0, 44_100, 2.0), (12_000.0, 48_000, 4.0), (6000.0, 48_000, 8.0)]
    {
        let project = Project::new().wav_as("t.wav", &tone(hertz, 1.0, rate), rate, 1, None);
        let sound = project.sound(0.1, &format!("sound.play('t.wav', {{ pitch = {} }})", pitch - 1e-3));
        assert!(decibels(rms(&sound.part(0, 0.02..0.1)) / 0.25) < -40.0, "{hertz} Hz at pitch {pitch}");
    }
}

#[test]
fn a_loop_repeats_exactly_with_or_without_loop_points() {
    let samples = noise(2000);
    for (looped, start, end) in
        [(None, 0, 1000), (Some((300, 1000)), 300, 1000), (Some((7, 10)), 7, 10), (Some((5, 9999)), 5, 1000)]
    {
        let project = Project::new().wav_as("l.wav", &samples, 48_000, 2, looped);
        let unrolled = samples[..2 * start].iter().chain(samples[2 * start..2 * end].iter().cycle());
        assert_eq!(
            project.sound(0.5, "sound.play('l.wav', { loop = true })").samples,
            unrolled.take(48_000).copied().collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_resampled_loop_has_no_seam() {
    let project = Project::new().wav_as("t.wav", &tone(1000.0, 0.01, 44_100), 44_100, 1, None);
    assert!(sinad(&project.sound(1.0, "sound.play('t.wav', { loop = true })").part(0, 0.5..1.0), 1000.0) > 75.0);
}

#[test]
fn no_change_clicks() {
    let script = "local v = sound.play('dc.wav', { loop = true })
        for _, change in ipairs({
          function() v:set{ volume = 0.1 } end, function() v:set{ volume = 1.5 } end, function() v:pause() end,
          function() v:resume() end, function() v:seek(0.5) end, function() mix.bus('effects', { volume = 0.2 }) end,
          function() mix.bus('effects', { volume = 1 }) end, function() v:stop() end,
        }) do wait(0.05) change() end";
    let sound = Project::new().sound(0.6, script);
    assert!(largest_step(&sound.left()) < 0.0012);
    assert_eq!(sound.extent().end, frames(0.41) - 1);
}

#[test]
fn fades_are_straight_lines() {
    let script = "local v = sound.play('dc.wav', { loop = true, fade_in = 0.4 })
        wait(0.5) v:set{ volume = 0.5, fade = 0.2 } wait(0.3) v:stop(0.4) print(v:status(), v:wait(), now())";
    let (sound, lines) = Project::new().run(1.3, script);
    for (time, gain) in [(0.0, 0.0), (0.1, 0.25), (0.45, 1.0), (0.6, 0.75), (0.75, 0.5), (1.0, 0.25), (1.2, 0.0)] {
        assert_near(sound.gain(time), gain, 1e-3);
    }
    assert_eq!(lines.printed(), "playing stopped 1.2");
}

#[test]
fn bus_volumes_multiply_up_the_tree_from_the_first_frame() {
    let script =
        "mix.bus('guns', { volume = 0.5 }) mix.bus('weapons', { volume = 0.5 }) mix.bus('Guns', { parent = 'weapons' })
        mix.bus('master', { volume = 0.8 }) sound.play('dc.wav', { bus = 'guns' })";
    assert_near(Project::new().sound(0.1, script).gain(0.0), 0.2, 1e-6);
}

#[test]
fn the_limiter_holds_the_mix_under_minus_one_decibel() {
    let sound = Project::new().sound(1.0, "for _ = 1, 20 do sound.play('tone.wav') end");
    assert!(sound.samples.iter().all(|sample| sample.abs() <= 0.8913));
    assert!(sinad(&sound.part(0, 0.2..0.8), 1000.0) > 60.0);
    assert_near(partial(&sound.part(0, 0.2..0.8), 1000.0).0, 0.891, 0.001);
}

/// A quiet 1 kHz tone plays beside `runaway`, which sounds at 440 Hz for half a second. Gives the warnings.
#[track_caller]
fn beside_a_runaway(runaway: &str) -> Vec<String> {
    let project = Project::new().wav("a.wav", &tone(440.0, 0.5, 48_000));
    let script = format!(
        "sound.play('tone.wav', {{ loop = true, volume = 0.2, bus = 'music' }})
        local function sixteen(effect) return table.create(16, effect) end
        {runaway}"
    );
    let (sound, lines) = project.run(3.0, &script);
    assert!(sound.samples.iter().all(|sample| sample.abs() < 0.9), "{runaway}");
    let level = |seconds| decibels(partial(&sound.part(0, seconds), 1000.0).0 / (0.1 * HALF_POWER));
    assert!(level(0.4..0.5) > -8.0, "{runaway}: {} dB during it", level(0.4..0.5));
    assert!(level(2.9..3.0).abs() < 0.1, "{runaway}: {} dB after it", level(2.9..3.0));
    lines.warnings
}

#[test]
fn a_chain_of_legal_gains_is_held_down_alone_and_named_once() {
    let peaks = "sixteen{ type = 'peak', frequency = 440, db = 24 }";
    let echoes = "sixteen{ type = 'echo', delay = 0.001, gain = 1000 }";
    let tower = "for i = 1, 40 do mix.bus('b' .. i, { parent = i > 1 and 'b' .. i - 1 or nil, volume = 1000 }) end";
    let boost = "mix.snapshot('s', { buses = { effects = { db = 60 } } }) mix.push('s')";
    for (runaway, source) in [
        (format!("mix.bus('a', {{ effects = {peaks} }}) sound.play('a.wav', {{ bus = 'a' }})"), "bus 'a'"),
        (format!("mix.bus('a', {{ effects = {echoes} }}) sound.play('a.wav', {{ bus = 'a' }})"), "bus 'a'"),
        (format!("{tower} sound.play('a.wav', {{ bus = 'b40' }})"), "bus 'b40'"),
        (format!("{boost} sound.play('a.wav', {{ volume = 1000 }})"), "'a.wav'"),
        ("zones.level{ reverb = { taps = { { delay = 0.01, gain = 1000 } } } } sound.play('a.wav')".into(), "a reverb"),
    ] {
        let warnings = beside_a_runaway(&runaway);
        assert_eq!(warnings.iter().filter(|warning| warning.starts_with(source)).count(), 1, "{warnings:?}");
    }
}

#[test]
fn a_high_gain_that_a_later_bus_takes_back_is_left_alone() {
    let script = "mix.bus('down', { volume = 0.001 })
        mix.bus('up', { parent = 'down', volume = 1000 })
        sound.play('dc.wav', { bus = 'up', volume = 0.5 })
        sound.play('dc.wav', { bus = 'down', volume = 500 })";
    let (sound, lines) = Project::new().run(0.1, script);
    assert_near(sound.gain(0.05), 1.0, 1e-4);
    assert_eq!(lines.warnings, [""; 0]);
}
