//! The live driver, with the test's own thread as the device.

use crate::measure::*;
use crate::project::*;
use assert_no_alloc::{assert_no_alloc, violation_count};
use hark::{Live, Mixer};

/// Pulls `samples` as a device would, once the ticks for them have run.
fn pull(live: &Live, mixer: &mut Mixer, samples: usize) -> Vec<f32> {
    while live.lock().engine().now() < live.played() + 0.055 {
        std::thread::yield_now();
    }
    let mut out = vec![0.0; samples];
    assert_no_alloc(|| out.iter_mut().for_each(|sample| *sample = mixer.next().unwrap()));
    out
}

#[test]
fn the_audio_thread_never_allocates_or_frees() {
    let script = "music.event{ song = 'cave.it' } sound.load('s.wav', { type = 'stream' })
        for round = 1, 40 do
          mix.bus('bus' .. round, { volume = 0.1 }) zones.level{ reverb = round % 2 == 0 and { decay = round / 10 } or { taps = { { delay = round / 100, gain = 0.5 } } } }
          local asset = sound.load('steps.fsb')
          for i = 1, 12 do sound.play(({ 'steps.fsb#1', 's.wav', 'tone.wav' })[i % 3 + 1], { bus = 'bus' .. round, pitch = i / 2, loop = true, position = {i, -round, 0} }) end
          wait(0.05) asset:unload()
        end
        cache.clear('all') music.event{ silence = true, transition = 'instant' } print('done')";
    for output in ["stereo", "matrix", "7.1"] {
        let project = Project::new()
            .set("device_buffer", 0.06)
            .set("output", output)
            .set("voices", 400)
            .preloads(GLOBALS)
            .wav("s.wav", &noise(99_000));
        let project = project.file("content/cave.it", include_bytes!("../../content/music/cave.it"));
        let project = project.file("content/steps.fsb", include_bytes!("../../content/sounds/player/steps.fsb"));
        let (builder, log) = project.builder(script);
        let (live, mut mixer) = builder.live().unwrap();
        let mut level = 0.0;
        while live.played() < 2.3 {
            level = rms(&pull(&live, &mut mixer, 1000)).max(level);
        }
        drop(live);
        assert_no_alloc(|| mixer.fill(&mut [0.0; 9600]));
        assert_eq!((violation_count(), log.lines().printed().as_str(), level > 0.01), (0, "done", true));
    }
    assert_no_alloc(|| drop(std::hint::black_box(vec![0u8; 1])));
    assert_eq!(violation_count(), 2, "the watch does not work");
}

const SCRIPT: &str =
    "zones.level{ reverb = 'room' } local a = actors.spawn{ position = {-9, 2, 0}, ambient = { sound = 'tone.wav' } }
    a:move_to({9, 2, 0}, 1) for i = 1, 9 do sound.play('click.wav', { delay = i / 777 }) wait(0.1) end";
const GLOBALS: &str = "<Global><File name='tone.wav'/><File name='click.wav'/></Global>";

#[test]
fn live_output_is_the_offline_render_at_any_buffer_size() {
    let project = Project::new().set("device_buffer", 0.06).preloads(GLOBALS);
    let expected = project.sound(1.0, SCRIPT).samples;
    for size in [7, 512, 4800] {
        let (live, mut mixer) = project.builder(SCRIPT).0.live().unwrap();
        let heard: Vec<_> =
            std::iter::repeat_with(|| pull(&live, &mut mixer, size)).flatten().take(expected.len()).collect();
        assert!(heard == expected, "at {size} samples");
    }
}

#[test]
fn when_ticks_are_late_the_mixer_plays_on_and_no_sound_is_lost() {
    let project = Project::new()
        .set("device_buffer", 0.06)
        .preloads("<Global><File name='dc.wav'/><File name='click.wav'/></Global>");
    let (builder, log) =
        project.builder("sound.play('dc.wav', { loop = true, volume = 0.5 }) wait(0.2) sound.play('click.wav')");
    let (live, mut mixer) = builder.live().unwrap();
    let stalled = live.lock();
    let mut heard: Vec<_> = mixer.by_ref().take(48_000).collect();
    drop(stalled);
    (0..20).for_each(|_| heard.extend(pull(&live, &mut mixer, 960)));
    let steady = 0.25 * HALF_POWER as f32;
    let clicks: Vec<_> = (0..heard.len() / 2).filter(|&frame| heard[2 * frame] != steady).collect();
    let lines = log.lines();
    let late = lines.events("late_tick").into_iter().find(|late| late["due"] == 9600).unwrap();
    assert_eq!(clicks, [late["frame"].as_u64().unwrap() as usize]);
    assert_eq!(live.lock().engine().counts().tracks, 1);
}
