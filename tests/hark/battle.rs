//! HDR, snapshots, ducks and bus effects, and the battle level.

use crate::measure::*;
use crate::project::*;

/// `NNN.wav` is a second of a tone at NNN hertz, so that each voice can be told from the others.
fn tones() -> Project {
    [100, 300, 500, 8000].iter().fold(Project::new(), |project, hertz| {
        project.wav(&format!("{hertz}.wav"), &tone(f64::from(*hertz), 1.0, 48_000))
    })
}

/// The gain of one tone, in decibels, over a tenth of a second.
fn level(sound: &Sound, hertz: f64, from: f64) -> f64 {
    decibels(partial(&sound.part(0, from..from + 0.1), hertz).0 / 0.5 / HALF_POWER)
}

#[test]
fn an_ambience_is_culled_under_a_gun_which_falls_under_an_explosion() {
    let script = "local ambience = sound.play('100.wav', { loop = true, loudness = 50 })
        local function show() print(ambience:reason(), mix.window()) end
        wait(0.5) show() local gun = sound.play('300.wav', { loop = true, loudness = 100 }) wait(0.5) show()
        sound.play('500.wav', { loudness = 120 }):wait() wait(1) gun:stop() wait(1) show()";
    let (sound, lines) = tones().run(4.2, script);
    assert_eq!(lines.printed(), "nil 80 40, below_window 100 60, nil 80 40");
    for (hertz, time, expected) in [
        (100.0, 0.2, -30.0),
        (300.0, 0.7, 0.0),
        (300.0, 1.5, -20.0),
        (500.0, 1.5, 0.0),
        (300.0, 2.7, 0.0),
        (100.0, 4.0, -30.0),
    ] {
        assert_near(level(&sound, hertz, time), expected, 0.01);
    }
    assert!(level(&sound, 100.0, 0.7) < -100.0);
    assert!(
        largest_difference(&sound.part(0, 4.1..4.2), &sound.part(0, 0.1..0.2)) < 1e-6,
        "it did not come back in place"
    );
}

#[test]
fn a_level_counts_volume_and_distance_and_bus_volumes_come_after_the_window() {
    let script = "mix.hdr{ preset = 'home_cinema', min_top = 100 } mix.bus('effects', { volume = 0.5 })
        sound.play('100.wav', { loudness = 100, volume = 0.5, position = {0, 5, 0}, radius = 10 }) sound.play('300.wav', { loudness = 40 })
        sound.play('500.wav', { volume = 0.5 }) print(sound.play('dc.wav', { loudness = 29 }):wait(), mix.window())";
    let (sound, lines) = tones().run(1.1, script);
    for (hertz, expected) in [(100.0, -18.06), (300.0, -66.02), (500.0, -12.04)] {
        assert_near(level(&sound, hertz, 0.3), expected, 0.02);
    }
    assert_eq!(
        (lines.printed().as_str(), &lines.events("voice_virtual")[0]["reason"]),
        ("finished 100 30", &"below_window".into())
    );
}

#[test]
fn the_window_falls_with_a_blasts_decay_and_at_its_own_pace() {
    let blast: Vec<_> = tone(500.0, 4.0, 48_000)
        .iter()
        .enumerate()
        .map(|(frame, sample)| sample * 0.1f32.powf(frame as f32 / 48_000.0))
        .collect();
    for kind in ["resident", "stream"] {
        let script = format!(
            "sound.load('blast.wav', {{ type = '{kind}' }}) sound.play('300.wav', {{ loop = true, loudness = 100 }})
             sound.play('blast.wav', {{ loudness = 130 }}) wait(1) print((mix.window()))"
        );
        let (sound, lines) = tones().wav("blast.wav", &blast).run(2.5, &script);
        assert_near(lines.printed().parse().unwrap(), 113.0, 1.0);
        assert_near(level(&sound, 300.0, 2.3), 0.0, 0.1);
        assert_near(level(&sound, 500.0, 0.95), -20.0, 0.2);
    }
    let paced = "mix.hdr{ attack = 0.2, release = 1 } local v = sound.play('dc.wav', { loudness = 120 })
        wait(0.1) print((mix.window())) wait(0.4) v:stop() wait(0.5) print((math.round(mix.window())))";
    assert_eq!(Project::new().prints(1.1, paced), "90, 110");
}

#[test]
fn a_snapshot_lifts_a_quiet_voice_over_the_tank() {
    let script = "mix.bus('vehicles') mix.snapshot('last_words', { buses = { vehicles = { db = -30 }, dialog = { db = 25 } }, fade = 0.5 })
        sound.play('100.wav', { loop = true, loudness = 105, bus = 'vehicles' })
        local voice = sound.play('300.wav', { loop = true, loudness = 60, bus = 'dialog' })
        wait(0.5) print(voice:reason()) local scene = mix.push('last_words') wait(1.5) scene:release() wait(1) print(voice:reason())";
    let (sound, lines) = tones().run(3.1, script);
    assert_eq!(lines.printed(), "below_window, below_window");
    assert_near(level(&sound, 300.0, 1.8), 0.0, 0.01);
    assert_near(level(&sound, 100.0, 1.8), -10.0, 0.01);
}

#[test]
fn snapshots_stack_by_priority_fade_and_change_pitch_and_cutoff() {
    let script = "mix.bus('guns', { parent = 'effects' }) sound.play('tone.wav', { loop = true, bus = 'guns' })
        mix.snapshot('high', { buses = { guns = { db = -12 } }, priority = 2, fade = 0.4 }) mix.snapshot('low', { buses = { guns = { db = -6 }, effects = { db = -1 } } })
        mix.snapshot('slow', { buses = { effects = { pitch = 0.5 } } }) mix.snapshot('dull', { buses = { master = { cutoff = 500 } } })
        local high = mix.push('high') wait(0.5) local low = mix.push('low') wait(0.5) high:release() wait(0.5) low:release()
        mix.push('slow') wait(0.5) mix.push('dull')";
    let sound = Project::new().sound(2.5, script);
    for (hertz, time, expected) in
        [(1000.0, 0.15, -6.0), (1000.0, 0.7, -13.0), (1000.0, 1.4, -7.0), (500.0, 1.7, 0.0), (500.0, 2.2, -3.0)]
    {
        assert_near(level(&sound, hertz, time), expected, 0.1);
    }
}

#[test]
fn one_bus_ducks_another() {
    let script = "mix.duck{ bus = 'music', by = 'dialog', db = -10, release = 0.2 } music.event{ song = '100.wav' }
        wait(0.5) sound.play('300.wav', { bus = 'dialog' })";
    let sound = tones().sound(2.0, script);
    assert_eq!([0.3, 0.7, 1.8].map(|time| level(&sound, 100.0, time).round().abs()), [0.0, 10.0, 0.0]);
    assert_near(level(&sound, 300.0, 0.7), 0.0, 0.01);
}

#[test]
fn each_filter_has_its_response() {
    for (effect, expected) in [
        ("type = 'lowpass', frequency = 500", [0.0, -3.0, -49.8]),
        ("type = 'highpass', frequency = 500", [-28.0, -3.0, 0.0]),
        ("type = 'bandpass', frequency = 500, q = 2", [-19.7, 0.0, -30.9]),
        ("type = 'lowshelf', frequency = 500, db = -12", [-12.0, -6.0, 0.0]),
        ("type = 'highshelf', frequency = 500, db = -12", [0.0, -6.0, -12.0]),
        ("type = 'peak', frequency = 500, db = 4, q = 4", [0.0, 4.0, 0.0]),
    ] {
        for (hertz, expected) in [100.0, 500.0, 8000.0].into_iter().zip(expected) {
            let sound = tones().sound(
                0.5,
                &format!("mix.bus('effects', {{ effects = {{ {{ {effect} }} }} }}) sound.play('{hertz}.wav')"),
            );
            assert!(
                (level(&sound, hertz, 0.3) - expected).abs() < 0.1,
                "{effect} at {hertz}: {}",
                level(&sound, hertz, 0.3)
            );
        }
    }
}

#[test]
fn an_echo_repeats_a_compressor_holds_down_and_changing_them_does_not_click() {
    let echo = "mix.bus('effects', { effects = { { type = 'echo', delay = 0.1, gain = 0.5, feedback = 0.25 } } }) sound.play('click.wav')";
    let sound = Project::new().sound(0.5, echo);
    assert_eq!([0.0, 0.1, 0.2, 0.3].map(|time| (sound.gain(time) * 32.0).round()), [32.0, 16.0, 4.0, 1.0]);

    // The tone peaks at -9 dBFS, which is 12 dB over.
    let compressed = "mix.bus('master', { effects = { { type = 'compressor', threshold = -21, ratio = 4 } } }) sound.play('tone.wav')";
    assert_near(level(&Project::new().sound(0.5, compressed), 1000.0, 0.3), -9.0, 0.1);

    let changed = "sound.play('dc.wav') wait(0.1) mix.bus('effects', { effects = { { type = 'highpass', frequency = 500 } } }) wait(0.1) mix.bus('effects', { effects = {} })";
    let sound = Project::new().sound(0.3, changed);
    assert!(sound.gain(0.19) < 1e-6 && largest_step(&sound.left()) < 0.002);
}

#[test]
fn the_battle_never_clips_or_exceeds_its_voice_limit() {
    let builder = hark::Runtime::builder(ROOT).level("battle").messages(|_| {});
    let mut offline = builder.offline().unwrap();
    let (mut most, mut peak, mut ticks) = (0, 0f32, 0);
    while !offline.has_quit() {
        peak = Sound::render(&mut offline, 0.01).samples.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
        (most, ticks) = (most.max(offline.engine().counts().heard), ticks + 1);
    }
    assert_eq!((most, offline.engine().errors()), (30, 0));
    assert!((0.3..0.892).contains(&peak) && ticks > 2000, "{peak}");
}

#[test]
fn a_sudden_snapshot_or_a_new_parent_does_not_click() {
    let dull =
        "mix.snapshot('dull', { buses = { effects = { cutoff = 100 } } }) sound.play('100.wav', { delay = 0.002 })
        wait(0.1) local dull = mix.push('dull') wait(0.1) dull:release()";
    assert!(largest_step(&tones().sound(0.3, dull).left()) < 0.006);

    let moved = "mix.bus('quiet', { volume = 0.1 }) mix.bus('guns', { parent = 'effects' }) sound.play('dc.wav', { bus = 'guns' })
        wait(0.1) mix.bus('effects', { parent = 'quiet' }) wait(0.1) mix.bus('effects', { parent = 'master' })";
    let sound = Project::new().sound(0.3, moved);
    assert!(largest_step(&sound.part(0, 0.05..0.3)) < 0.001);
    assert_eq!([0.15, 0.25].map(|time| (sound.gain(time) * 100.0).round()), [10.0, 100.0]);
}
