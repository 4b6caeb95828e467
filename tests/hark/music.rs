//! Songs, sections, transitions and layers.

use crate::measure::*;
use crate::project::*;

const CAVE: &[u8] = include_bytes!("../../content/music/cave.it");

/// Stereo songs that hold a level: `a.wav` 0.25 on the left, `b.wav` 0.5 on the right, and `steps.wav` a level that
/// rises by 1/16 each second.
fn songs() -> Project {
    let steps: Vec<_> = (0..8 * 44_100 * 2).map(|sample| (1 + sample / 88_200) as f32 / 16.0).collect();
    let project = Project::new().wav_as("a.wav", &[0.25, 0.0].repeat(144_000), 48_000, 2, None);
    project.wav_as("b.wav", &[0.0, 0.5].repeat(144_000), 48_000, 2, None).wav_as("steps.wav", &steps, 44_100, 2, None)
}

fn onset(sound: &Sound, channel: usize) -> usize {
    sound.channel(channel).iter().position(|&sample| sample != 0.0).unwrap()
}

#[test]
fn a_fade_takes_the_old_song_out_and_then_starts_the_new_at_full_volume() {
    for (transition, seconds) in [("fade", 1.0), ("fast_fade", 1.0 / 3.0), ("slow_fade", 5.0)] {
        let script = format!(
            "music.event{{ song = 'a.wav' }} wait(1) music.event{{ song = 'b.wav', transition = '{transition}' }}"
        );
        let sound = songs().set("disk", "hdd").sound(1.1 + seconds, &script);
        assert_near(sound.at(1.0 + seconds / 2.0)[0], 0.125, 1e-3);
        assert_eq!(
            (onset(&sound, 1), sound.at(1.0 + seconds)[1], sound.at(1.02 + seconds)[0]),
            (frames(1.0 + seconds), 0.5, 0.0)
        );
    }
}

#[test]
fn a_cut_is_at_once_and_a_crossfade_keeps_the_power() {
    let change = |transition: &str| {
        songs().sound(
            3.1,
            &format!(
                "music.event{{ song = 'a.wav' }} wait(1) music.event{{ song = 'b.wav', transition = '{transition}' }}"
            ),
        )
    };
    for cut in ["instant", "segue"].map(change) {
        assert_eq!((onset(&cut, 1), cut.at(1.01)), (48_000, vec![0.0, 0.5]));
    }
    let cross = change("crossfade");
    assert_near(cross.at(2.0)[0], 0.25 * HALF_POWER, 1e-3);
    assert_near(cross.at(2.0)[1], 0.5 * HALF_POWER, 1e-3);
    assert_eq!(cross.at(3.05), [0.0, 0.5]);
}

#[test]
fn a_change_lands_on_the_beat_bar_or_end_to_the_frame() {
    for (at, frame) in [("beat", 59_381), ("bar", 89_072), ("end", 144_000)] {
        let script = format!(
            "music.define('a.wav', {{ bpm = 97, beats = 3 }}) music.event{{ song = 'a.wav' }} wait(1)
             music.event{{ song = 'b.wav', transition = 'instant', at = '{at}' }}"
        );
        let sound = songs().sound(3.1, &script);
        assert_eq!(
            (onset(&sound, 1), sound.left().iter().rposition(|&sample| sample != 0.0)),
            (frame, Some(frame - 1)),
            "{at}"
        );
    }
}

#[test]
fn a_song_queued_after_another_gives_the_two_files_joined() {
    let (first, second) = (noise(2 * 30_011), noise(2 * 40_000));
    let project = Project::new().wav_as("1.wav", &first, 48_000, 2, None).wav_as("2.wav", &second, 48_000, 2, None);
    for looping in [true, false] {
        let script = format!(
            "music.event{{ song = '1.wav', loop = {looping} }} music.event{{ song = '2.wav', transition = 'segue', at = 'end' }}"
        );
        assert!(project.sound(1.25, &script).samples == [&first[..], &second].concat()[..120_000]);
    }
}

#[test]
fn a_section_loops_on_itself() {
    let script = "music.define('steps.wav', { sections = { calm = 1, [2] = { start = 3, length = 1 }, boss = 6 } })
        music.level{ song = 'steps.wav', section = 'Calm' } wait(3) print(music.current().section)
        music.event{ section = 2, transition = 'instant', at = 'end' } wait(3) print(music.current().song, music.current().section)
        music.event{ section = 255, transition = 'instant' } print(music.current())";
    let (sound, lines) = songs().run(6.6, script);
    assert_eq!(
        [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5].map(|time| (sound.at(time)[0] * 16.0).round()),
        [2.0, 3.0, 2.0, 3.0, 4.0, 4.0, 0.0]
    );
    assert_eq!(lines.printed(), "calm, steps.wav 2, nil");
}

#[test]
fn a_song_resumes_where_it_was_left_and_asking_for_it_again_changes_nothing() {
    let script = "local function cut(event) event.transition = 'instant' music.event(event) end
        cut{ song = 'steps.wav' } wait(1.2) cut{ song = 'steps.wav' } wait(1.2) cut{ silence = true } wait(1)
        cut{ song = 'steps.wav', resume = true } wait(1) cut{ song = 'b.wav' } wait(0.2) cut{ song = 'steps.wav' }";
    let sound = songs().sound(5.0, script);
    assert_eq!([1.5, 3.0, 3.9, 4.1, 4.9].map(|time| (sound.at(time)[0] * 16.0).round()), [2.0, 0.0, 3.0, 4.0, 1.0]);
}

#[test]
fn a_once_only_event_fires_once() {
    let script = "for _ = 1, 2 do music.event{ song = 'a.wav' } music.event{ song = 'b.wav', once = true } print(music.current().song) end";
    assert_eq!(songs().prints(0.1, script), "b.wav, a.wav");
}

#[test]
fn layers_stay_in_step_even_from_a_slow_disk() {
    let (song, inverse) = (noise(300_000), noise(300_000).iter().map(|sample| -sample).collect::<Vec<_>>());
    let script = "music.define('song.wav', { layers = { undo = { sound = 'inverse.wav', volume = 0 } } })
        music.event{ song = 'song.wav' } wait(2) music.layer('undo', { volume = 1, fade = 0.5 })";
    let sound =
        Project::new().set("disk", "dvd").wav("song.wav", &song).wav("inverse.wav", &inverse).sound(9.0, script);
    assert!(rms(&sound.part(0, 1.5..2.0)) > 0.09);
    assert!(rms(&sound.part(0, 2.5..9.0)) < 1e-7);
}

#[test]
fn a_stinger_comes_on_the_beat_over_the_song() {
    let script = "music.define('a.wav', { bpm = 100 }) music.event{ song = 'a.wav' } wait(0.7) music.stinger('b.wav', { at = 'beat' })";
    let sound = songs().sound(1.5, script);
    assert_eq!((onset(&sound, 1), sound.at(1.3)), (frames(1.2), vec![0.25, 0.5]));
}

#[test]
fn two_players_hear_different_music() {
    let script = "local bob = players.add('bob') music.level{ song = 'a.wav' } wait(0.1)
        music.event{ song = 'b.wav', transition = 'instant', instigator = bob } music.event{ silence = true, instigator = actors.spawn() }
        print(music.current().song, music.current(bob).song) wait(0.1) music.event{ transition = 'instant' }";
    let project = songs();
    for (player, middle) in [("local", [0.25, 0.0]), ("bob", [0.0, 0.5])] {
        let (builder, log) = project.builder(script);
        let sound = Sound::render(&mut builder.player(player).offline().unwrap(), 0.3);
        assert_eq!([0.05, 0.15, 0.25].map(|time| sound.at(time)), [[0.25, 0.0], middle, [0.25, 0.0]]);
        assert_eq!(log.lines().printed(), "a.wav b.wav");
    }
}

#[test]
fn a_setting_chooses_the_cd_track() {
    let project = songs().wav_as("music/cd/Track03.wav", &[0.125; 9600], 48_000, 2, None);
    let script =
        "music.level{ song = 'a.wav', cd_track = 3 } wait(0.1) settings.set('cd_music', 1) print(music.current().song)";
    let (sound, lines) = project.run(0.3, script);
    assert_eq!(
        (sound.at(0.05), sound.at(0.25), lines.printed()),
        (vec![0.25, 0.0], vec![0.125; 2], "music/cd/track03.wav".into())
    );
}

#[test]
fn a_levels_song_ends_with_it_unless_the_next_has_the_same() {
    let project = songs().file("scripts/levels/one.lua", "music.level{ song = 'steps.wav' }");
    let sound = project.sound(4.0, "level.load('one') wait(1.5) level.load('one') wait(1) level.unload()");
    assert_eq!([1.6, 2.4, 3.6].map(|time| (sound.at(time)[0] * 16.0).round()), [2.0, 3.0, 0.0]);
}

#[test]
fn a_song_that_is_missing_leaves_the_old_one_playing() {
    let (sound, lines) = songs().attempt(
        2.0,
        "music.event{ song = 'a.wav' } wait(0.1)\nmusic.event{ song = 'nope.ogg' } print(music.current().song)",
    );
    assert_eq!((sound.at(1.9)[0], lines.printed().as_str()), (0.25, "a.wav"));
    assert_has(&lines.errors[0], "scripts/main.lua:2: 'nope.ogg' was not found");
}

#[test]
fn a_module_changes_on_its_own_bar_to_a_section_that_its_start_never_reaches_and_loops() {
    let project = Project::new().file("content/cave.it", CAVE);
    let combat = project.sound(35.0, "music.event{ song = 'cave.it', section = 4 }");
    assert!(rms(&combat.part(0, 33.0..35.0)) > 0.02, "it stopped at its end");
    let script =
        "music.level{ song = 'cave.it' } wait(0.7) music.event{ section = 4, transition = 'segue', at = 'bar' }";
    assert!(project.sound(4.0, script).part(0, 2.0..4.0) == combat.part(0, 0.0..2.0));

    let cached = "cache.file('cave.it', 'hint'):wait() print(cache.entry('cave.it').bytes) print(sound.play('cave.it#4'):wait(), now())";
    assert_eq!(project.prints(33.0, cached), format!("{}, finished 32.01", CAVE.len()));
}

const A: &str = "music.define('a.wav', { bpm = 120 }) music.level{ song = 'a.wav' }";

#[test]
fn a_change_that_is_waiting_can_be_hurried_or_called_off() {
    let pending = format!("{A} wait(0.5) music.event{{ song = 'b.wav', transition = 'segue', at = 'bar' }} wait(0.5)");
    let called_off = songs().run(2.5, &format!("{pending} music.event{{ song = 'a.wav' }}"));
    assert_eq!((called_off.0.at(2.2), called_off.1.events("voice_start").len()), (vec![0.25, 0.0], 1));
    assert_eq!(
        onset(&songs().sound(1.5, &format!("{pending} music.event{{ song = 'b.wav', transition = 'instant' }}")), 1),
        frames(1.0)
    );
    let stinger = songs().run(1.9, &format!("{pending} wait(0.1) music.stinger('click.wav', {{ at = 'beat' }})"));
    assert_eq!((onset(&stinger.0, 1), stinger.1.warnings.len()), (frames(1.5), 0));
}

#[test]
fn a_cut_also_cuts_a_song_that_is_fading() {
    for (next, expected) in [("song = 'steps.wav'", 0.0625), ("silence = true", 0.0)] {
        let script = format!(
            "{A} wait(1) music.event{{ song = 'b.wav', transition = 'slow_fade' }} wait(1) music.event{{ {next}, transition = 'instant' }}"
        );
        assert_near(songs().sound(2.2, &script).at(2.1)[0], expected, 1e-4);
    }
}

#[test]
fn a_new_volume_for_the_song_that_is_playing_does_not_restart_it() {
    let sound =
        songs().sound(2.6, "music.event{ song = 'steps.wav' } wait(1) music.event{ song = 'steps.wav', volume = 0.5 }");
    assert_near(sound.at(2.5)[0], 3.0 / 32.0, 1e-4);
}

#[test]
fn a_section_that_a_module_lacks_is_named_and_changes_nothing() {
    let project = Project::new().file("content/cave.it", CAVE).file("content/other.it", CAVE);
    for song in ["cave.it", "other.it"] {
        let script = format!(
            "music.level{{ song = 'cave.it' }} wait(0.1) music.event{{ song = '{song}', section = 99, transition = 'instant' }} wait(0.1) print(music.current().section)"
        );
        let lines = project.attempt(0.3, &script).1;
        assert_eq!(lines.printed(), "0");
        assert_has(&lines.errors[0], "there is no section '99'");
    }
}

#[test]
fn a_song_with_no_room_says_so_and_comes_in_when_there_is() {
    let script = "music.event{ song = 'a.wav' } wait(0.5) local e = cache.entry('a.wav') print(e.state, e.needed) settings.set('s_FileCacheManagerSize', 5)";
    let (sound, lines) = songs().set("s_FileCacheManagerSize", 0.1).run(1.0, script);
    assert_eq!(
        (lines.printed().as_str(), lines.warnings.len(), sound.at(0.4)[0], sound.at(0.9)[0]),
        ("no_room 425216", 1, 0.0, 0.25)
    );
}

#[test]
fn a_save_keeps_a_change_that_is_waiting() {
    let script = format!(
        "{A} if not state.saved then state.saved = true wait(0.5) music.event{{ song = 'b.wav', transition = 'segue', at = 'end' }} wait(0.5) game.save('s') wait(1) game.load('s') end"
    );
    assert_eq!(onset(&songs().sound(4.5, &script), 1), frames(4.0));
}

#[test]
fn a_section_past_the_end_is_an_error_and_the_old_song_goes_on() {
    let script = format!(
        "{A} music.define('b.wav', {{ sections = {{ fight = 40 }} }}) wait(0.2) music.event{{ song = 'b.wav', section = 'fight', transition = 'instant' }}"
    );
    let (sound, lines) = songs().attempt(1.0, &script);
    assert_has(&lines.errors.concat(), "has nothing in its section at 40 s");
    assert_eq!(sound.at(0.9)[0], 0.25);
}
