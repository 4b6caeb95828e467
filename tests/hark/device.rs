//! Real playback, captured from a private PulseAudio daemon. With the feature `alsa` it gets there through ALSA.
#![cfg(target_os = "linux")]

mod choosing;
mod stalls;

use crate::measure::*;
use crate::project::*;
use crate::watch::{Running, signal, until};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

fn private(mut command: Command, project: &Project) -> Command {
    command
        .env("HOME", project.root())
        .env("XDG_RUNTIME_DIR", project.root())
        .env("ALSA_CONFIG_PATH", project.path("alsa.conf"));
    command.env("PULSE_SERVER", format!("unix:{}", project.path("socket").display()));
    command.env_remove("PULSE_SINK");
    command
}

fn pactl(project: &Project, arguments: &[&str]) {
    assert!(private(Command::new("pactl"), project).args(arguments).output().unwrap().status.success());
}

/// The daemon, and a recorder of its one sink, whose speakers are `map`.
fn serve(project: &Project, map: &str) -> [Running; 2] {
    let channels = map.split(',').count();
    std::fs::write(project.path("alsa.conf"), "pcm.!default { type pulse }").unwrap();
    let _ = std::fs::remove_file(project.path("socket"));
    let mut daemon = private(Command::new("pulseaudio"), project);
    daemon.args(["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]);
    daemon.args([
        "-L",
        &format!("module-null-sink sink_name=t format=float32le rate=48000 channels={channels} channel_map={map}"),
    ]);
    daemon.args([
        "-L",
        &format!("module-native-protocol-unix socket={} auth-anonymous=1", project.path("socket").display()),
    ]);
    let daemon = Running(daemon.stderr(Stdio::null()).spawn().unwrap());
    until(|| project.path("socket").exists());
    let mut recorder = private(Command::new("parec"), project);
    recorder.args(["-d", "t.monitor", "--format=float32le", "--rate=48000", "--latency-msec=20", "--raw"]);
    recorder.args([format!("--channels={channels}"), format!("--channel-map={map}")]).stderr(Stdio::null());
    let recorder =
        Running(recorder.stdout(std::fs::File::create(project.path("capture.raw")).unwrap()).spawn().unwrap());
    // A null sink that has been idle sleeps for up to two seconds after its first block.
    until(|| !captured(project).is_empty());
    for _ in 0..3 {
        let so_far = captured(project).len();
        std::thread::sleep(std::time::Duration::from_millis(50));
        until(|| captured(project).len() > so_far);
    }
    [recorder, daemon]
}

fn captured(project: &Project) -> Vec<f32> {
    std::fs::read(project.path("capture.raw"))
        .unwrap()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect()
}

#[test]
#[ignore = "needs PulseAudio"]
fn what_the_device_gets_is_the_offline_render() {
    let script = "wait(0.5) zones.level{ reverb = 'room' } sound.play('click.wav', { position = {-1, 0.5, 0} })
        local a = actors.spawn{ position = {-9, -2, 0}, ambient = { sound = 'tone.wav' } } a:move_to({9, 4, 0}, 1) wait(2) quit()";
    for (output, map) in
        [("stereo", "front-left,front-right"), ("5.1", "front-left,front-right,front-center,lfe,rear-left,rear-right")]
    {
        // A large buffer keeps a busy test machine from making gaps.
        let project = Project::new().set("output", output).set("device_buffer", 0.25);
        let project = project.preloads("<Global><File name='tone.wav'/><File name='click.wav'/></Global>");
        let (expected, project) = (project.attempt(2.0, script).0, project.file("scripts/main.lua", script));
        let _server = serve(&project, map);
        let played = private(project.command(&["play"]), &project).output().unwrap();
        assert_eq!((played.status.code(), String::from_utf8_lossy(&played.stderr).as_ref()), (Some(0), ""));
        let heard = Sound { samples: captured(&project), channels: expected.channels };
        let expected = &expected.samples[expected.extent().start * expected.channels..];
        assert_eq!(
            largest_difference(&heard.samples[heard.extent().start * heard.channels..][..expected.len()], expected),
            0.0,
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs PulseAudio"]
#[cfg(not(feature = "alsa"))]
fn a_device_that_runs_dry_is_reported_gets_a_larger_buffer_up_to_a_limit_and_plays_on() {
    for (buffer, grown) in [(0.018, 36), (0.25, 250)] {
        let project = Project::new()
            .set("device_buffer", buffer)
            .file("scripts/main.lua", "sound.play('dc.wav', { loop = true })");
        let _server = serve(&project, "front-left,front-right");
        let mut hark = private(project.command(&["play", "--seconds", "60"]), &project);
        let mut hark = Running(hark.stderr(Stdio::piped()).spawn().unwrap());
        let is_heard = || captured(&project).last() == Some(&(0.5 * HALF_POWER as f32));
        until(is_heard);
        signal(&hark.0, "STOP");
        until(|| !is_heard());
        signal(&hark.0, "CONT");
        let said = BufReader::new(hark.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        assert_has(&said, &format!("the audio device ran dry; its buffer is now {grown} ms"));
        until(is_heard);
    }
}

#[test]
#[ignore = "needs PulseAudio"]
fn output_resumes_when_a_lost_device_is_back() {
    let script = "local v = sound.play('dc.wav', { loop = true }) tasks.every(0.1, function() print(v:status()) end)";
    let (project, map) = (Project::new().file("scripts/main.lua", script), "front-left,front-right");
    let is_heard = || captured(&project).contains(&(0.5 * HALF_POWER as f32));
    let server = serve(&project, map);
    let mut hark = Running(
        private(project.command(&["play", "--seconds", "60"]), &project)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut said = BufReader::new(hark.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    until(is_heard);
    drop(server);
    assert!(said.any(|line| line.contains("the audio device was lost")));
    let _server = serve(&project, map);
    assert!(said.any(|line| line.contains("the audio device is back")));
    until(is_heard);
    assert_eq!(BufReader::new(hark.0.stdout.take().unwrap()).lines().nth(5).unwrap().unwrap(), "playing");
}
