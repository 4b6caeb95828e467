//! Sounds that are read as they play.

use crate::measure::*;
use crate::project::*;

const AS_STREAM: &str = "sound.load('s.wav', { type = 'stream' }) ";

/// Six seconds of stereo, which is over a MiB.
fn project(rate: u32, looped: Option<(u64, u64)>) -> Project {
    Project::new().wav_as("s.wav", &noise(12 * rate as usize), rate, 2, looped)
}

#[test]
fn a_stream_gives_the_same_samples_as_the_resident_sound() {
    for (rate, looped, options) in [
        (48_000, None, ""),
        (44_100, Some((1000, 60_001)), "loop = true"),
        (22_050, Some((5, 300)), "loop = true, pitch = 0.3"),
        (44_100, None, "loop = true, pitch = 8, delay = 0.0123"),
        (48_000, None, "start = 4.5, pitch = 1.7"),
    ] {
        let (project, play) = (project(rate, looped), format!("sound.play('s.wav', {{ {options} }})"));
        let (streamed, lines) =
            project.run(6.5, &format!("{AS_STREAM}{play} wait(0.1) print(cache.stats().streams > 0)"));
        assert!(streamed == project.sound(6.5, &play), "{options}");
        assert_eq!(lines.printed(), "true");
    }
}

#[test]
fn an_ogg_or_a_flac_has_its_sources_exact_length_and_alignment() {
    let sweep = |n: f64| (std::f64::consts::TAU * (300.0 + n / 10.0) * n / 48_000.0).sin() / 2.0;
    let source: Vec<_> = (0..10_007).map(|frame| (sweep(frame.into()) * HALF_POWER) as f32).collect();
    for (file, tolerance) in [(crate::seeds::OGG, 0.03), (crate::seeds::FLAC, 1e-4)] {
        for kind in ["resident", "stream"] {
            let script = format!("sound.load('s', {{ type = '{kind}' }}) sound.play('s')");
            let (sound, lines) = Project::new().file("content/s", file).run(0.3, &script);
            assert_eq!((sound.extent().end, &lines.events("voice_end")[0]["frame"]), (10_007, &10_007.into()));
            let left = sound.left();
            let error = |shift| rms(&Vec::from_iter(source.iter().zip(&left[shift..]).map(|(a, b)| a - b)));
            assert!(error(0) < tolerance && error(1) > tolerance, "{} and {}", error(0), error(1));
        }
    }
}

#[test]
fn a_streamed_ogg_or_flac_loops_as_the_resident_sound_does() {
    for file in [crate::seeds::OGG, crate::seeds::FLAC] {
        let play = |kind| {
            let script = format!("sound.load('s', {{ type = '{kind}' }}) sound.play('s', {{ loop = true }})");
            Project::new().file("content/s", file).sound(1.0, &script).samples
        };
        assert!(largest_difference(&play("stream"), &play("resident")) < 1e-4);
    }
}

#[test]
fn a_stream_holds_the_same_memory_however_long_it_plays() {
    let script = format!(
        "{AS_STREAM} sound.play('s.wav', {{ loop = true }}) for _ = 1, 3 do wait(9) print(cache.stats().used, cache.stats().groups.partial) end"
    );
    assert_eq!(project(48_000, None).prints(28.0, &script), ["687360 262144"; 3].join(", "));
}

#[test]
fn a_long_file_is_streamed_without_being_asked() {
    let script = "sound.play('long.wav') wait(0.1) local e = cache.entry('long.wav') print(e.group, e.bytes, cache.stats().used < 2^20)";
    let project = Project::new().wav("long.wav", &vec![0.25; 50 * 48_000]);
    assert_eq!(project.prints(0.2, script), "partial 262144 true");
    assert_eq!(project.set("s_AllowStreamFileCaching", 0).prints(0.2, script), "partial 0 true");
}

#[test]
fn on_a_dvd_a_head_saves_a_seek_and_priming_starts_on_the_frame() {
    let onset = |prepare: &str, heads: u8| {
        let script = format!("local s = {AS_STREAM} {prepare} wait(1) sound.play('s.wav', {{ loop = true }})");
        project(48_000, None)
            .set("disk", "dvd")
            .set("s_AllowStreamFileCaching", heads)
            .sound(1.5, &script)
            .extent()
            .start
    };
    assert_eq!([onset("", 0), onset("", 1), onset("s:prime()", 0)], [1.14, 1.01, 1.0].map(frames));
}

#[test]
fn streams_get_the_disk_before_bulk_loads() {
    let project = project(48_000, None).bank("big.fsb", 20_000).set("disk", "dvd");
    let script = format!(
        "{AS_STREAM} sound.play('s.wav', {{ loop = true }}) wait(1) cache.file('big.fsb'):wait() print(now() > 4.5)"
    );
    let (_, lines) = project.run(8.0, &script);
    assert_eq!((lines.printed().as_str(), lines.events("underrun").len()), ("true", 0));
}

#[test]
fn an_underrun_is_traced_does_not_click_and_recovers_in_place() {
    let ramp: Vec<_> = (0..12 * 48_000).map(|frame| (frame / 32) as f32 / 32_768.0).collect();
    let script = format!(
        "{AS_STREAM} sound.play('s.wav') wait(1) settings.set('disk', 'dvd') local others = {{}}
         for i = 1, 12 do others[i] = sound.play('s.wav', {{ loop = true, volume = 0 }}) end wait(5) for _, v in ipairs(others) do v:stop() end"
    );
    let (sound, lines) = Project::new().set("s_AllowStreamFileCaching", 0).wav("s.wav", &ramp).run(10.0, &script);
    assert!(lines.events("underrun").iter().any(|underrun| underrun["voice"] == 1));
    assert!(sound.part(0, 2.0..6.0).contains(&0.0) && largest_step(&sound.left()) < 0.001);
    assert_near(sound.at(9.5)[0], f64::from(ramp[frames(9.5)]) * HALF_POWER, 1e-6);
}

#[test]
fn music_is_cached_when_it_fits_and_goes_on_from_the_disk_when_evicted() {
    let script = "local function show() local e = cache.entry('s.wav') print(e.group, e.bytes) end
        music.event{ song = 's.wav' } wait(1) show() assert(cache.file('big.fsb'):wait()) print(cache.stats().groups.music)";
    let project = project(48_000, None).bank("big.fsb", 1000).set("s_FileCacheManagerSize", 2);
    let (sound, lines) = project.run(5.0, script);
    assert_eq!(lines.printed(), "music 1152044, 0");
    assert!(sound.samples == noise(576_000)[..480_000]);
    assert_eq!(project.set("s_AllowMusicFileCaching", 0).prints(2.0, script), "partial 262144, 0");
}

#[test]
fn unloading_a_stream_stops_its_voices_and_a_file_that_is_cut_short_fails_alone() {
    let project = project(48_000, None);
    assert_eq!(
        project.prints(
            0.3,
            &format!("local s = {AS_STREAM} local v = sound.play('s.wav') wait(0.1) s:unload() print(v:reason())")
        ),
        "unloaded"
    );

    let (mut offline, log) =
        project.open(&format!("{AS_STREAM} sound.play('dc.wav', {{ loop = true }}) print(sound.play('s.wav'):wait())"));
    Sound::render(&mut offline, 0.5);
    std::fs::File::options().write(true).open(project.path("content/s.wav")).unwrap().set_len(400_000).unwrap();
    assert_near(Sound::render(&mut offline, 3.0).gain(2.9), 1.0, 1e-6);
    assert_eq!(
        (log.lines().printed(), log.lines().errors),
        ("failed".into(), vec!["content/s.wav: the file is cut short".into()])
    );
}

#[test]
fn too_many_streams_for_the_disk_share_it_say_so_and_let_other_loads_through() {
    let script = format!(
        "{AS_STREAM} for _ = 1, 6 do sound.play('s.wav', {{ loop = true, volume = 0.2 }}) end wait(10) print(cache.file('dc.wav'):wait(3))"
    );
    let (sound, lines) = project(48_000, None).set("disk", "dvd").run(30.0, &script);
    assert!((5..15).all(|part| rms(&sound.part(0, f64::from(2 * part)..f64::from(2 * part + 2))) > 0.02));
    assert_eq!(
        (lines.printed(), lines.warnings),
        ("true".into(), vec!["'s.wav' has gaps: the disk cannot keep up with the streams".into()])
    );
}
