//! A voice's life: status, reason, slots and the limit.

use crate::measure::*;
use crate::project::*;
use hark::{Gain, PlayOptions, Reason, Seconds, Slot, Status, Vector, VoiceChange};
use proptest::prelude::*;

#[test]
fn a_voice_tells_where_it_is() {
    let script = "local v = sound.play('dc.wav', { delay = 0.1 })
        local function show() print(v:status(), v:reason(), v:tell(), v:duration()) end
        wait(0.05) show() wait(0.25) show() v:pause() wait(0.5) show() v:resume() v:seek(0.9) wait(0.05) show()
        print(v:wait(0.01), v:wait(), now()) show() print(v:wait(), now()) v:stop() v:set{ volume = 0 } v:seek(0) show()";
    assert_eq!(
        Project::new().prints(2.0, script),
        "pending nil 0 1, playing nil 0.2 1, paused nil 0.2 1, playing nil 0.95 1, nil finished 0.9, \
         ended finished 1 1, finished 0.91, ended finished 1 1"
    );
}

#[test]
fn slots_replace_refuse_and_overlap() {
    let script = "local a, b = actors.spawn(), actors.spawn()
        local free = { a:play('dc.wav'), a:play('dc.wav', { slot = 'none' }) }
        local first, other = a:play('dc.wav', { slot = 'pain' }), b:play('dc.wav', { slot = 2 })
        wait(0.1)
        local refused = a:play('dc.wav', { slot = 2, no_override = true })
        local second = a:play('dc.wav', { slot = 2 })
        wait(0.1)
        print(free[1]:status(), free[2]:status(), other:status(), first:reason(), refused:reason(), second:status())
        second:wait()
        print(a:play('dc.wav', { slot = 2, no_override = true }):wait())";
    assert_eq!(Project::new().prints(3.0, script), "playing playing playing replaced slot_busy playing, finished");
}

#[test]
fn a_replaced_sound_fades_fast() {
    let script = "local me = players.get() me:play('dc.wav', { slot = 1 }) wait(0.1) me:play('dc.wav', { slot = 1, volume = 0 })";
    let sound = Project::new().sound(0.2, script);
    assert!(largest_step(&sound.left()) < 0.001);
    assert_eq!(sound.extent().end, frames(0.11) - 1);
}

#[test]
fn at_the_limit_the_loudest_play_and_loops_come_back_in_place() {
    let ramp: Vec<_> = (0..48_000).map(|frame| (frame / 4) as f32 / 32_768.0).collect();
    let script = "local loop = sound.play('ramp.wav', { loop = true, volume = 0.5 })
        local far = sound.play('dc.wav', { position = {0, 9, 0}, radius = 10 })
        wait(0.2) sound.play('short.wav') wait(0.05) print(loop:status(), loop:reason(), far:status(), far:reason())
        wait(0.3) print(loop:status(), loop:reason(), far:status(), far:wait(), now())";
    let project = Project::new().set("voices", 1).wav("ramp.wav", &ramp).wav("short.wav", &[0.0; 9600]);
    let (sound, lines) = project.run(1.1, script);
    assert_eq!(lines.printed(), "virtual voice_limit virtual voice_limit, playing nil virtual finished 1");
    assert_eq!(sound.gain(0.3), 0.0);
    assert_near(sound.at(0.5)[0], f64::from(ramp[24_000]) * 0.5 * HALF_POWER, 1e-6);
}

#[test]
fn priority_and_music_win_over_loudness() {
    let script = "music.event{ song = 'dc.wav', volume = 0.01 }
        local loud, wanted = sound.play('dc.wav'), sound.play('dc.wav', { volume = 0.1, priority = 1 })
        wait(0.1) print(loud:reason(), wanted:status())";
    let (sound, lines) = Project::new().set("voices", 2).run(0.2, script);
    assert_eq!(lines.printed(), "voice_limit playing");
    assert_near(sound.gain(0.1), 0.11, 1e-5);
}

#[test]
fn a_thousand_voices_on_sixteen_all_end_on_time_and_none_is_heard_late() {
    let script = "for i = 1, 1000 do sound.play('dc.wav', { volume = i / 1e5, pitch = i > 984 and 2 or 1 }) end";
    let (sound, lines) = Project::new().set("voices", 16).run(1.2, script);
    assert_eq!((lines.events("voice_start").len(), sound.extent()), (16, 0..24_000));
    assert_eq!(
        lines.events("voice_end").iter().filter(|end| end["frame"] == 48_000 && end["heard"] == false).count(),
        984
    );
}

#[test]
fn after_ten_thousand_one_shots_all_is_as_it_began() {
    let project = Project::new().preloads("<Global><File name='click.wav'/></Global>");
    let (mut offline, log) = project.open("for _ = 1, 100 do for _ = 1, 100 do sound.play('click.wav') end wait() end");
    let state = |engine: &hark::Engine| (engine.counts(), engine.cache_stats());
    let before = state(&offline.engine());
    Sound::render(&mut offline, 1.1);
    assert_eq!((state(&offline.engine()), log.lines().events("voice_end").len()), (before, 10_000));
}

#[test]
fn a_loop_with_an_id_is_not_doubled() {
    let script = "local a = sound.play('dc.wav', { loop = true, id = 'hum' }) wait(0.1)
        print(sound.play('dc.wav', { loop = true, id = 'hum' }) == a) wait(0.1)
        sound.play('tone.wav', { loop = true, id = 'hum' }) print(a:reason())";
    let (sound, lines) = Project::new().run(0.3, script);
    assert_eq!(lines.printed(), "true, replaced");
    assert_near(sound.gain(0.15), 1.0, 1e-6);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn whatever_is_done_each_voice_ends_once_and_the_limit_holds(
        steps in prop::collection::vec((0..9, any::<prop::sample::Index>(), 0.0..1.0), 1..120),
        disk in prop::sample::select(&["instant", "ssd", "dvd"][..]),
    ) {
        let project = Project::new().set("voices", 4).set("disk", disk).wav_as("s.wav", &noise(30_000), 22_050, 2, None);
        let (mut offline, log) = project.open("sound.load('s.wav', { type = 'stream' })");
        Sound::render(&mut offline, 0.01);
        let mut voices = vec![offline.engine().play("click.wav", &PlayOptions::default()).unwrap()];
        for (action, index, amount) in steps {
            let (voice, seconds, mut engine) = (*index.get(&voices), Seconds::new(amount / 4.0).unwrap(), offline.engine());
            match action {
                0..=3 => {
                    let options = PlayOptions {
                        looping: Some(action == 0),
                        slot: Slot::new(index.index(3) as i64).ok(),
                        delay: (action == 1).then_some(seconds),
                        pitch: hark::Pitch::new(0.2 + 7.0 * amount * amount).ok(),
                        position: (action == 2).then(|| Vector::new(100.0 * amount, 0.0, 0.0).unwrap()),
                        ..Default::default()
                    };
                    voices.push(engine.play(["dc.wav", "s.wav", "click.wav", "s.wav", "tone.wav"][index.index(5)], &options).unwrap());
                }
                4 => engine.stop(voice, seconds),
                5 => engine.pause(voice),
                6 => engine.resume(voice),
                7 => engine.seek(voice, seconds),
                _ => engine.change(voice, &VoiceChange { volume: Gain::new(amount).ok(), fade: Some(seconds), ..Default::default() }),
            }
            drop(engine);
            prop_assert!(Sound::render(&mut offline, 0.01).samples.iter().all(|sample| sample.abs() < 0.9));
            prop_assert!(voices.iter().filter(|&&voice| offline.engine().status(voice) == Status::Playing).count() <= 4);
        }
        voices.iter().for_each(|&voice| offline.engine().stop(voice, Seconds::ZERO));
        Sound::render(&mut offline, 0.05);
        let mut ended: Vec<_> = log.lines().events("voice_end").iter().map(|end| end["voice"].as_u64().unwrap()).collect();
        ended.sort_unstable();
        prop_assert_eq!(ended, (1..=voices.len() as u64).collect::<Vec<_>>());
        prop_assert!(voices.iter().all(|&voice| offline.engine().reason(voice).is_some_and(|reason| reason != Reason::Failed)));
        let engine = offline.engine();
        prop_assert_eq!((engine.counts().voices, engine.counts().tracks, engine.cache_stats().streams), (0, 0, 0));
    }
}
