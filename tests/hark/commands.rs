//! `hark render` and `hark play`, as a user runs them.

mod junit;
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
mod unread;

use crate::measure::*;
use crate::project::*;

fn render(project: &Project, script: &str, extra: &[&str]) -> (i32, Sound, String) {
    std::fs::write(project.path("My Script.lua"), script).unwrap();
    let (status, _, errors) = project.hark(&[&["render", "My Script.lua", "-o", "out.wav"], extra].concat());
    (status, Sound::read(&project.path("out.wav")), errors)
}

#[test]
fn two_renders_of_the_demo_are_identical() {
    let project = Project::empty();
    let runs = ["a", "b"].map(|name| {
        let (wav, trace) = (format!("{name}.wav"), format!("{name}.jsonl"));
        let (status, out, errors) = project.hark(&["render", "--project", ROOT, "-o", &wav, "--trace", &trace]);
        assert_eq!((status, errors.lines().count()), (0, 1), "{errors}");
        (out, std::fs::read(project.path(&wav)).unwrap(), std::fs::read_to_string(project.path(&trace)).unwrap())
    });
    assert!(runs[0] == runs[1]);
    let records: Vec<serde_json::Value> = runs[0].2.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        records.is_sorted_by_key(|record| record["time"].as_f64().unwrap())
            && records.iter().all(|record| record["event"].is_string())
    );
    assert!(!runs[0].2.contains("underrun"));

    let sound = Sound::read(&project.path("a.wav"));
    assert_near(sound.left().len() as f64 / 48_000.0, 30.0, 2.0);
    assert!(rms(&sound.part(1, 5.0..7.0)) > 1.3 * rms(&sound.part(0, 5.0..7.0)), "the river is not on the right");
    assert!(sound.samples.iter().all(|sample| sample.abs() < 0.89), "the demo needs the limiter");
    let content =
        walkdir::WalkDir::new(format!("{ROOT}/content")).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    assert!(content.filter(|entry| entry.is_file()).map(|file| file.len()).sum::<u64>() < 3_000_000);
}

#[test]
fn a_render_is_as_long_as_asked_or_until_all_is_over() {
    let project = Project::new();
    for (script, extra, seconds) in [
        ("sound.play('dc.wav')", &["--seconds", "0.12345"][..], 0.12345),
        ("quit()", &["--seconds", "2"], 2.0),
        ("sound.play('dc.wav', { loop = true }) wait(0.5) quit()", &[], 0.5),
        ("wait(0.25) sound.play('dc.wav')", &[], 1.25),
        ("", &[], 0.0),
    ] {
        let (status, sound, _) = render(&project, script, extra);
        assert_eq!((status, sound.left().len()), (0, frames(seconds)), "{script}");
    }
    let (_, echoing, _) =
        render(&project, "zones.level{ reverb = { taps = { { delay = 2, gain = 0.5 } } } } sound.play('dc.wav')", &[]);
    assert_eq!(echoing.extent().end, frames(3.0));
    assert!(echoing.left().len() < frames(3.3));
}

#[test]
fn a_render_that_never_ends_stops_at_ten_minutes() {
    let project = Project::new().file("scripts/main.lua", "tasks.every(60, function() end)");
    let (status, _, errors) = project.hark(&["render", "-o", "out.wav", "--bits", "16", "--set", "output=mono"]);
    assert_eq!((status, hound::WavReader::open(project.path("out.wav")).unwrap().duration()), (0, 600 * 48_000));
    assert_has(&errors, "stopped at ten minutes");
}

#[test]
fn the_summary_has_the_length_peak_and_loudness() {
    // A 1 kHz tone at -9.03 dBFS in both ears is -9.0 LUFS.
    assert_has(&render(&Project::new(), "sound.play('tone.wav')", &[]).2, "out.wav: 1.00 s, peak -9.0 dBFS, -9.0 LUFS");
}

#[test]
fn loudness_in_7_1_weights_the_side_pair_and_not_the_rear() {
    for (position, lufs) in [("0, 1, 0", "-9.0"), ("1, 0, 0", "-7.5"), ("0, -1, 0", "-9.0")] {
        let script = format!("sound.play('tone.wav', {{ position = {{ {position} }}, min_distance = 2 }})");
        assert_has(&render(&Project::new(), &script, &["--set", "output=7.1"]).2, &format!(" {lufs} LUFS"));
    }
}

#[test]
fn integer_samples_have_the_right_level() {
    let project = Project::new().file("scripts/main.lua", "sound.play('dc.wav')");
    for bits in [16, 24] {
        assert_eq!(project.hark(&["render", "-o", "out.wav", "--bits", &bits.to_string()]).0, 0);
        let first =
            hound::WavReader::open(project.path("out.wav")).unwrap().into_samples::<i32>().next().unwrap().unwrap();
        assert_near(f64::from(first), 0.5 * HALF_POWER * 2f64.powi(bits - 1), 1.0);
    }
}

#[test]
fn an_error_still_gives_the_files_and_then_status_1() {
    for (line, message) in [
        ("error('oops')", "error: My Script.lua:2: oops"),
        ("sound.play('x\\27[2J.wav')", "'x\\u{1b}[2j.wav' was not found"),
    ] {
        let (status, sound, errors) = render(&Project::new(), &format!("sound.play('dc.wav')\n{line}"), &[]);
        assert_eq!((status, sound.extent()), (1, 0..48_000));
        assert_has(&errors, message);
    }
}

#[test]
fn wrong_usage_is_status_2_and_a_bad_file_1_and_neither_touches_the_output() {
    let project = Project::new().file("out.wav", "precious");
    for (arguments, expected) in [
        (&["--set", "nope=1"][..], 2),
        (&["--set", "voices=0"], 2),
        (&["--seconds", "nan"], 2),
        (&["--bits", "8"], 2),
        (&["missing.lua"], 1),
        (&["--project", "missing"], 1),
        (&["--seconds", "99999"], 1),
    ] {
        assert_eq!(project.hark(&[&["render", "-o", "out.wav"], arguments].concat()).0, expected, "{arguments:?}");
    }
    assert_eq!(std::fs::read_to_string(project.path("out.wav")).unwrap(), "precious");
    assert_eq!(project.root().read_dir().unwrap().count(), 2);
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
fn with_no_device_play_says_so_and_runs_in_real_time() {
    let project = Project::new().file("scripts/main.lua", "print(sound.play('dc.wav'):wait()) quit()");
    let started = std::time::Instant::now();
    let output = project
        .command(&["play"])
        .env("PULSE_SERVER", format!("unix:{}", project.path("none").display()))
        .env("XDG_RUNTIME_DIR", project.root())
        .output()
        .unwrap();
    assert!(started.elapsed().as_secs_f64() > 0.9, "it ran ahead of the clock");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"finished\n"[..]));
    assert_has(&String::from_utf8_lossy(&output.stderr), "no audio device");
}

#[test]
fn a_misspelt_level_is_refused_unless_the_project_has_no_levels() {
    let project = Project::new().file("scripts/main.lua", "print(level.name())");
    let render = |project: &Project, level| project.hark(&["render", "--level", level, "-o", "a.wav"]);
    let (status, out, _) = render(&project, "any");
    assert_eq!((status, &*out), (0, "any\n"));
    let project = project.file("scripts/levels/cave.lua", "").preloads("<Level name='forest'/>");
    for (level, nearest) in [("cavr", "cave"), ("forrest", "forest")] {
        let (status, out, errors) = render(&project, level);
        assert_eq!((status, &*out, render(&project, nearest).0), (1, "", 0));
        assert_has(&errors, &format!("level '{level}' has no script and no preloads; did you mean '{nearest}'?"));
    }
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
fn a_sound_server_that_does_not_answer_is_named_as_the_cause() {
    let project = Project::new().file("scripts/main.lua", "quit()");
    let _mute = std::os::unix::net::UnixListener::bind(project.path("socket")).unwrap();
    let mut play = project.command(&["play"]);
    play.env("PULSE_SERVER", format!("unix:{}", project.path("socket").display()));
    let output = play.env("XDG_RUNTIME_DIR", project.root()).env("HOME", project.root()).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "no audio device (the sound server does not answer)");
}

#[test]
fn a_render_is_not_named_as_another_format() {
    for name in ["out.ogg", "out.MP3"] {
        let project = Project::new().file("scripts/main.lua", "");
        assert_has(&project.hark(&["render", "-o", name]).2, "render writes WAV only");
        assert!(!project.path(name).exists());
    }
}

#[cfg(unix)]
#[test]
fn an_output_that_is_a_link_is_written_through() {
    let project = Project::new().file("kept/last.wav", "old");
    std::os::unix::fs::symlink("kept/last.wav", project.path("out.wav")).unwrap();
    assert_eq!(render(&project, "sound.play('tone.wav')", &[]).0, 0);
    assert!(project.path("out.wav").is_symlink());
    assert!(std::fs::read(project.path("kept/last.wav")).unwrap().starts_with(b"RIFF"));
}

#[test]
fn no_output_replaces_an_input() {
    let project = Project::new().file("scripts/main.lua", "sound.play('tone.wav')");
    let read = || ["scripts/main.lua", "content/tone.wav"].map(|path| std::fs::read(project.path(path)).unwrap());
    let before = read();
    for (command, cause) in [
        ("play --seconds 0.1 --record scripts/main.lua", "it is not a recording"),
        ("render tone.wav --reverb hall -o content/tone.wav", "this run's input"),
        ("render content/tone.wav -o ./content/../content/tone.wav", "this run's input"),
        ("render -o content/tone.wav", "this run's input"),
        ("render -o out.wav --trace scripts/main.lua", "the project's sources"),
        ("render -o out.wav --report ./out.wav", "cannot be the same file"),
        ("bank build content -o content/tone.wav", "one of the bank's sources"),
    ] {
        let (status, _, errors) = project.hark(&Vec::from_iter(command.split(' ')));
        assert_has(&errors, cause);
        assert!(status == 1 && read() == before, "{command}");
    }
    assert_eq!(project.hark(&["render", "-o", "content/dc.wav"]).0, 0);
}

#[test]
fn each_shell_gets_completions_for_commands_and_options() {
    let project = Project::empty();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let (status, script, errors) = project.hark(&["completions", shell]);
        assert_eq!((status, errors.as_str()), (0, ""));
        ["hark", "render", "extract", "junit"].iter().for_each(|word| assert_has(&script, word));
    }
    assert_eq!(project.hark(&["completions", "dos"]).0, 2);
}

#[test]
fn check_counts_a_built_in_tone_against_the_budget() {
    let project = Project::new().preloads("<Global><File name='hark/tone/150.wav'/></Global>");
    let checked: serde_json::Value = serde_json::from_str(&project.hark(&["check", "--json"]).1).unwrap();
    assert_eq!(checked["budgets"][0]["globals"], 48_000);
}
