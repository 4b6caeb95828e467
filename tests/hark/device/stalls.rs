//! A sound server that takes no sound neither stops nor delays the clock.

use super::*;
use crate::watch::Playing;
use std::time::{Duration, Instant};

const SCRIPT: &str = "
    sound.play('dc.wav', { loop = true })
    local beats = 0
    tasks.every(0.1, function()
      beats += 1
      print('beat ' .. beats)
    end)";

fn play(project: &Project) -> Playing {
    Playing::start(private(project.command(&["play", "--seconds", "60"]), project))
}

/// Waits until the run's clock reads `seconds`. Gives what else was said until then.
fn reach(playing: &Playing, seconds: u32) -> String {
    let last = format!("beat {}", 10 * seconds);
    let lines = std::iter::from_fn(|| Some(playing.next_line())).take_while(|line| *line != last);
    Vec::from_iter(lines.filter(|line| !line.starts_with("beat"))).join("\n")
}

#[test]
#[cfg(not(feature = "alsa"))]
fn a_server_that_accepts_and_never_answers_does_not_delay_the_start() {
    let project = Project::new().file("scripts/main.lua", format!("print('started') {SCRIPT}"));
    let _mute = std::os::unix::net::UnixListener::bind(project.path("socket")).unwrap();
    let playing = play(&project);
    playing.expect("started");
    let began = Instant::now();
    let said = reach(&playing, 2);
    assert_near(began.elapsed().as_secs_f64(), 2.0, 0.5);
    assert_eq!(said, "no audio device (the sound server does not answer); running in real time with no sound");
}

/// `stall` is called with true and, four seconds later, with false. That outlasts a connection's timeout.
fn check_stall(from_the_start: bool, is_server_answering: bool, stall: impl Fn(&Project, &Running, bool)) {
    let project = Project::new().set("device_buffer", 0.06).file("scripts/main.lua", SCRIPT);
    let [_recorder, daemon] = &serve(&project, "front-left,front-right");
    let level = 0.5 * HALF_POWER as f32;
    if from_the_start {
        stall(&project, daemon, true);
    }
    let (playing, started) = (play(&project), Instant::now());
    let mut said = reach(&playing, 1);
    let began = Instant::now();
    assert!(began - started < Duration::from_secs(2));
    if !from_the_start {
        until(|| captured(&project).last() == Some(&level));
        stall(&project, daemon, true);
    }
    said += &reach(&playing, 5);
    assert_near(began.elapsed().as_secs_f64(), 4.0, 0.5);
    // ALSA's plugin takes a first buffer even for a suspended sink, so there the device is lost and not missing.
    let took_sound = !from_the_start || cfg!(feature = "alsa") && is_server_answering;
    assert_has(&said, if took_sound { "the audio device was lost" } else { "no audio device" });
    assert!(!said.contains("is back"), "{said}");

    let heard_before = captured(&project).len();
    stall(&project, daemon, false);
    assert_has(&reach(&playing, 8), "the audio device is back");
    assert_near(began.elapsed().as_secs_f64(), 7.0, 0.5);
    until(|| captured(&project)[heard_before..].iter().filter(|&&sample| sample == level).count() > 96_000);
}

#[test]
#[ignore = "needs PulseAudio"]
fn the_clock_keeps_time_while_the_sink_is_suspended_and_then_sound_returns() {
    for from_the_start in [false, true] {
        check_stall(from_the_start, true, |project, _, on| {
            pactl(project, &["suspend-sink", "t", if on { "1" } else { "0" }]);
        });
    }
}

#[test]
#[ignore = "needs PulseAudio"]
fn the_clock_keeps_time_while_the_server_is_stopped_and_then_sound_returns() {
    for from_the_start in [false, true] {
        check_stall(from_the_start, false, |_, daemon, on| signal(&daemon.0, if on { "STOP" } else { "CONT" }));
    }
}
