//! Recording a live run, and replaying it.

use crate::measure::*;
use crate::project::*;
use hark::{Recording, Runtime};

const SCRIPT: &str = "zones.level{ reverb = 'room' } music.event{ song = 'long.wav' }
    tasks.every(0.07, function()
      local n = math.random(6)
      local bank = sound.load(n .. '.wav')
      bank:wait() sound.play(n .. '.wav', { position = {math.random(-9, 9), 3, 0}, pitch = 1 }):wait() bank:unload()
    end)";

/// Its cache is too small for all its sounds, so the timing of loads and of the mixer's hand-backs both count.
fn project() -> Project {
    let project = (1..=6).fold(Project::empty(), |project, n| {
        project.wav(&format!("{n}.wav"), &tone(200.0 * f64::from(n), 0.2, 48_000))
    });
    project
        .wav("long.wav", &noise(60_000))
        .set("s_FileCacheManagerSize", 0.3)
        .set("s_AllowMusicFileCaching", 0)
        .set("s_AllowStreamFileCaching", 0)
}

#[test]
fn a_live_run_replays_to_the_same_samples() {
    let project = project().file("scripts/main.lua", SCRIPT);
    let builder = Runtime::builder(project.root()).messages(|_| {});
    let (live, mut mixer) = project.configure(builder).seed(7).record().live().unwrap();
    let (mut heard, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for round in 0..120 {
        // The ticks stall now and then, and the device takes its samples unevenly.
        let mut stalled = (round % 15 == 7).then(|| live.lock());
        match (round, &mut stalled) {
            (22, Some(runtime)) => runtime.console("players.get():move_to({5, 0, 0}, 0.3) game.save('s')").unwrap(),
            (52, Some(runtime)) => {
                runtime.edit("scripts/main.lua", Some(SCRIPT.replace("pitch = 1", "pitch = 2").as_bytes())).unwrap()
            }
            (82, Some(runtime)) => runtime.console("game.load('s')").unwrap(),
            _ => {}
        }
        heard.extend(mixer.by_ref().take(2 * random.usize(..if stalled.is_some() { 9000 } else { 2000 })));
        drop(stalled);
        std::thread::sleep(std::time::Duration::from_millis(3));
    }
    // The last ticks that were mixed have to come back first.
    let played = live.played();
    while live.lock().engine().now() < played + 0.005 {
        std::thread::yield_now();
    }
    let recording = live.lock().recording().unwrap().to_bytes().unwrap();
    std::fs::remove_dir_all(project.root().join("saves")).unwrap();

    let replay = Runtime::builder(project.root()).messages(|_| {}).replay(Recording::from_bytes(&recording).unwrap());
    let mut samples = vec![0.0; heard.len()];
    replay.offline().unwrap().render(&mut samples);
    assert!(
        rms(&heard) > 0.05 && samples == heard,
        "they part at sample {:?}",
        samples.iter().zip(&heard).position(|(a, b)| a != b)
    );
    assert!(!project.root().join("saves").exists());
}

#[test]
fn the_commands_record_and_replay_and_a_scenario_can_replay_too() {
    let project = project().file("scripts/main.lua", SCRIPT);
    let mut play =
        project.command(&["play", "--seconds", "1", "--seed", "4", "--record", "run.rec", "--trace", "live.jsonl"]);
    assert!(
        play.env("PULSE_SERVER", format!("unix:{}", project.root().join("none").display()))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(project.hark(&["render", "--replay", "run.rec", "-o", "x.wav", "--trace", "again.jsonl"]).0, 0);
    let [live, again] = ["live.jsonl", "again.jsonl"].map(|name| std::fs::read_to_string(project.path(name)).unwrap());
    assert!(again.lines().count() > 40 && live.starts_with(&again), "{live}\n{again}");

    let first: serde_json::Value =
        serde_json::from_str(live.lines().find(|line| line.contains("voice_start") && !line.contains("long")).unwrap())
            .unwrap();
    let source = format!(
        "it('again', {{ replay = 'run.rec' }}, function() wait(1) expect.sound({}):to_play{{ at = {}, within = 0 }} end)",
        first["sound"], first["time"]
    );
    assert_has(&project.clone().file("tests/a.test.lua", source).hark(&["test"]).1, "1 passed");

    let mut damaged = std::fs::read(project.path("run.rec")).unwrap();
    damaged.pop();
    assert_has(
        &project.file("run.rec", damaged).hark(&["render", "--replay", "run.rec", "-o", "x.wav"]).2,
        "run.rec: the recording is damaged",
    );
}

#[test]
fn a_recording_of_version_1_replays() {
    let recording = Recording::from_bytes(include_bytes!("../stored/version-1.recording")).unwrap();
    let project = Project::new();
    let (builder, log) = project.builder("");
    Sound::render(&mut builder.replay(recording).offline().unwrap(), 1.0);
    assert_eq!(log.lines().printed(), "first 5, second 5");
}
