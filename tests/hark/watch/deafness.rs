//! Edits are seen behind links, after lost events, and in folders that have been replaced.

use super::*;
use std::os::unix::fs::symlink;

fn says(text: &str) -> String {
    format!("print('{text}')")
}

/// Edits twice, since the first edit may be found by a listing that something else has called for.
#[track_caller]
fn assert_watched(playing: &Playing, project: &Project, path: &str) {
    for round in ["first", "second"] {
        let text = format!("{round} edit of {path}");
        write(project.path(path), says(&text)).unwrap();
        playing.expect(&text);
    }
}

#[test]
fn edits_behind_links_inside_the_project_are_seen() {
    let project = Project::empty()
        .file("scripts/main.lua", "require('folder') require('file') require('deep/far') print('started')")
        .file("shared/lib/folder.lua", "")
        .file("loose/file.lua", "")
        .file("further/far.lua", "")
        .file("work/m/scripts/main.lua", "");
    symlink("../shared/lib", project.path("scripts/lib")).unwrap();
    symlink("../../loose/file.lua", project.path("shared/lib/file.lua")).unwrap();
    symlink("../../further", project.path("shared/lib/deep")).unwrap();
    symlink("../work/m", project.path("mods/m")).unwrap();
    let playing = Playing::new(&project, &[]);
    playing.expect("started");
    for path in ["shared/lib/folder.lua", "loose/file.lua", "further/far.lua", "work/m/scripts/main.lua"] {
        assert_watched(&playing, &project, path);
    }
}

#[test]
fn links_that_are_made_or_led_elsewhere_during_a_run_are_followed() {
    let project = Project::empty()
        .file("scripts/main.lua", says("started"))
        .file("one/scripts/main.lua", says("one"))
        .file("two/scripts/main.lua", says("two"));
    symlink("one", project.path("current")).unwrap();
    create_dir_all(project.path("mods")).unwrap();
    let playing = Playing::new(&project, &[]);
    playing.expect("started");
    symlink("../current", project.path("mods/m")).unwrap();
    playing.expect("one");
    assert_watched(&playing, &project, "one/scripts/main.lua");
    symlink("two", project.path("next")).unwrap();
    rename(project.path("next"), project.path("current")).unwrap();
    playing.expect("two");
    assert_watched(&playing, &project, "two/scripts/main.lua");
}

#[test]
fn a_scripts_folder_that_lies_elsewhere_may_be_replaced() {
    let project = Project::empty().file("far/code/main.lua", says("started"));
    symlink("../far/code", project.path("game/scripts")).unwrap();
    let playing = Playing::new(&project, &["--project", "game"]);
    playing.expect("started");
    rename(project.path("far"), project.path("old")).unwrap();
    assert_watched(&playing, &project, "far/code/main.lua");
}

#[test]
fn a_project_whose_folder_is_replaced_plays_on_and_is_watched_again() {
    for (arguments, main) in [(&[][..], "game/scripts/main.lua"), (&["other.lua"], "game/other.lua")] {
        let project = Project::empty().file(main, says("started"));
        let mut command = Playing::command(&project, arguments);
        command.current_dir(project.path("game"));
        let playing = Playing::start(command);
        playing.expect("started");

        rename(project.path("game"), project.path("old")).unwrap();
        assert_watched(&playing, &project, main);
        remove_dir_all(project.path("game")).unwrap();
        assert_watched(&playing, &project, main);
        remove_dir_all(project.path("game")).unwrap();
        playing.expect("warning: the project's folder has gone");
        assert_watched(&playing, &project, main);

        write(project.path(main), "wait(0.1) game.save('a') print('saved')").unwrap();
        playing.expect("saved");
        until(|| project.root().join("game/saves/a.save").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_was_made_while_events_overflowed_is_watched() {
    let project = Project::empty().file("scripts/main.lua", says("started")).file("mods/a", "").file("mods/b", "");
    let playing = Playing::new(&project, &[]);
    playing.expect("started");
    signal(&playing.0.0, "STOP");
    // Events that alternate between two files are not merged.
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let mut files = ["mods/a", "mods/b"].map(|path| std::fs::File::create(project.path(path)).unwrap());
    (0..limit.trim().parse::<usize>().unwrap() + 5000).for_each(|event| files[event % 2].write_all(b"x").unwrap());
    drop(files);
    write(project.path("mods/m/scripts/main.lua"), says("the mod is in")).unwrap();
    signal(&playing.0.0, "CONT");
    playing.expect("the mod is in");
    assert_watched(&playing, &project, "mods/m/scripts/main.lua");
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
fn if_watching_cannot_start_the_run_warns_and_plays_on() {
    // A watcher takes three file descriptors, and two are left.
    let setup = "export PULSE_SERVER=unix:$PWD/none; exec 3>&- 4>&-; ulimit -n 5";
    let project = Project::empty().file("a.lua", "wait(0.1) print('played') quit()");
    let (status, out, errors) = project.hark_after(setup, "play a.lua --seconds 9");
    assert_eq!((status, out.as_str()), (0, "played\n"), "{errors}");
    crate::measure::assert_has(&errors, "warning: edits will not be seen: ");
}

#[test]
fn scenarios_run_again_for_edits_behind_a_link_and_in_a_replaced_project() {
    let scenarios = |count| format!("for i = 1, {count} do it('case ' .. i, function() require('a') end) end");
    let project = Project::empty().file("game/tests/a.test.lua", scenarios(1)).file("game/shared/a.lua", "");
    symlink("../shared", project.path("game/scripts/lib")).unwrap();
    let mut command = project.command(&["test", "--watch"]);
    command.current_dir(project.path("game"));
    let watching = Playing::start(command);
    let sees = |start: &str| while !watching.next_line().starts_with(start) {};
    sees("1 passed");
    write(project.path("game/shared/a.lua"), "error('edited')").unwrap();
    sees("0 passed, 1 failed");
    rename(project.path("game"), project.path("old")).unwrap();
    write(project.path("game/scripts/lib/a.lua"), "").unwrap();
    for count in [2, 3] {
        write(project.path("game/tests/a.test.lua"), scenarios(count)).unwrap();
        sees(&format!("{count} passed"));
    }
}
