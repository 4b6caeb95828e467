//! Saves that are loaded after the game has been patched.

use crate::project::*;
use crate::stepping::*;

/// Plays `old` for a while, and loads its save into a run of `new`.
fn patched(project: &Project, old: &str, new: &str) -> Run {
    let save = project.start(old).wait(0.3).offline.save().unwrap().0;
    let mut run = project.start(new);
    run.wait(0.05).printed();
    run.offline.load(&save).unwrap();
    run.wait(0.1);
    run
}

fn ask(run: &mut Run, lua: &str) -> String {
    run.offline.console(lua).unwrap();
    run.wait(0.03).printed()
}

#[test]
fn an_inserted_actor_is_added_and_a_retuned_one_is_not_doubled() {
    let river = "actors.spawn{ class = 'river', ambient = { sound = 'dc.wav', volume = 1 } }";
    let count = "print(#actors.all{ class = 'river' }, #actors.all{ class = 'wind' })";
    let mut run = patched(&Project::new(), river, &format!("actors.spawn{{ class = 'wind' }}\n{river}"));
    assert_eq!(ask(&mut run, count), "1 1");

    let mut run = patched(&Project::new(), river, &format!("-- quieter\n{}", river.replace("= 1", "= 0.5")));
    assert_eq!(ask(&mut run, count), "1 0");
    assert_eq!(ask(&mut run, "print(actors.all{ class = 'river' }[1]:get('ambient').volume)"), "0.5");
}

#[test]
fn what_the_body_no_longer_declares_goes() {
    let old = "
        mix.snapshot('intro', { buses = { effects = { db = -60 } } })
        mix.push('intro')
        sound.play('dc.wav', { loop = true, id = 'buzz' })
        hints.load('a')";
    let mut run = patched(&hinted(&[]), old, "");
    assert_eq!((run.wait(1.0).counts(), run.refs("a")), (hinted(&[]).start("").counts(), 0));
}

#[test]
fn a_renamed_song_plays_under_its_new_name() {
    let project = Project::new().wav("old.wav", &[0.5; 96_000]).wav("new.wav", &[0.25; 96_000]);
    let save = project.start("music.level{ song = 'old.wav' }").wait(0.3).offline.save().unwrap().0;
    std::fs::remove_file(project.path("content/old.wav")).unwrap();
    let mut run = project.start("music.level{ song = 'new.wav' }");
    run.offline.load(&save).unwrap();
    assert_eq!(ask(run.wait(1.5), "print(music.current().song)"), "new.wav");
    assert!((run.gain() - 0.5).abs() < 0.01, "{}", run.gain());
}

#[test]
fn an_inserted_trigger_takes_no_other_triggers_state() {
    let trigger = |name: &str, x: u32| {
        format!(
            "require('triggers').volume{{
              sphere = {{ center = {{{x}, 0, 0}}, radius = 2 }}, once = true, enter = function() print('{name}') end,
            }}\n"
        )
    };
    let mut run = patched(&Project::new(), &trigger("door", 0), &(trigger("boss", 50) + &trigger("door", 0)));
    assert_eq!(ask(&mut run, "players.get():set{ position = {50, 0, 0} }"), "boss");
    assert_eq!(ask(&mut run, "players.get():set{ position = {0, 0, 0} }"), "");
}

#[test]
fn a_handle_in_state_follows_a_wall_that_is_retuned() {
    let script = |db: i32| {
        format!(
            "local door = world.wall{{ name = 'door', db = {db}, box = {{ min = {{0, 0, 0}}, max = {{1, 1, 1}} }} }}
            state.doors = state.doors or {{ door }}
            events.on('remove', function() state.doors[1]:remove() end)"
        )
    };
    let (mut reloaded, patched) =
        (Project::new().start(&script(-18)), patched(&Project::new(), &script(-18), &script(-20)));
    reloaded.main(&script(-20));
    for mut run in [reloaded, patched] {
        assert_eq!((run.counts().walls, run.emit("remove").wait(0.01).counts().walls), (1, 0));
    }
}

#[test]
fn a_load_runs_the_version_in_use_while_a_refused_edit_waits_to_be_fixed() {
    let script = |word: &str| format!("events.on('ping', function() print('{word}') end)");
    for bad in ["error('typo')", "if if"] {
        let mut run = Project::new().start(&script("old"));
        assert!(run.main(&format!("{bad} {}", script("bad"))).errors().contains("the edit is not in use"));
        assert_eq!(run.save_and_load().emit("ping").wait(0.01).printed(), "old");
        assert_eq!(run.main(&script("new")).emit("ping").wait(0.01).printed(), "new");
    }
}
