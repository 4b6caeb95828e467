//! Editing files under a live `hark play`.

#[cfg(unix)]
mod deafness;

use crate::project::*;
use std::fs::{create_dir_all, remove_dir_all, remove_file, rename, write};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// A process that is killed with the test.
pub struct Running(pub Child);

impl Running {
    /// Waits for its end, and gives the exit status.
    #[cfg(unix)]
    #[track_caller]
    pub fn status(&mut self) -> Option<i32> {
        until(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[cfg(unix)]
pub fn signal(process: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.id())]).status().unwrap().success());
}

#[cfg(unix)]
#[track_caller]
pub fn until(mut done: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// `hark play` with no device, and its two outputs as one.
pub struct Playing(Running, Receiver<String>);

impl Playing {
    pub fn new(project: &Project, arguments: &[&str]) -> Self {
        Self::start(Self::command(project, arguments))
    }

    pub fn command(project: &Project, arguments: &[&str]) -> Command {
        let mut command = project.command(&[&["play", "--seconds", "120"], arguments].concat());
        command.env("PULSE_SERVER", format!("unix:{}", project.root().join("none").display()));
        command
    }

    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = channel();
        let outputs: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for (output, sender) in outputs.into_iter().zip([sender.clone(), sender]) {
            std::thread::spawn(move || {
                BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
            });
        }
        Self(Running(child), lines)
    }

    #[cfg(unix)]
    #[track_caller]
    pub fn next_line(&self) -> String {
        self.1.recv_timeout(Duration::from_secs(30)).expect("nothing more was said")
    }

    /// Waits for a line with `part` in it. No error may come before it.
    #[track_caller]
    pub fn expect(&self, part: &str) {
        loop {
            let line = self.1.recv_timeout(Duration::from_secs(30)).unwrap_or_else(|_| panic!("no '{part}'"));
            if line.contains(part) {
                return;
            }
            assert!(!line.starts_with("error"), "{line}");
        }
    }

    /// Presses Ctrl-C, and gives the exit status.
    #[cfg(unix)]
    pub fn interrupt(&mut self) -> Option<i32> {
        signal(&self.0.0, "INT");
        self.0.status()
    }
}

#[test]
fn edits_are_seen_however_an_editor_saves() {
    let script = "state.n = (state.n or 0) + 1 print('version ' .. state.n) -- ";
    let project = Project::new().file("scripts/main.lua", script);
    let (playing, main) = (Playing::new(&project, &[]), project.path("scripts/main.lua"));
    playing.expect("version 1");
    write(&main, format!("{script}in place")).unwrap();
    playing.expect("version 2");
    write(project.path("scripts/.main.lua.tmp"), format!("{script}by rename")).unwrap();
    rename(project.path("scripts/.main.lua.tmp"), &main).unwrap();
    playing.expect("version 3");
    rename(&main, project.path("scripts/main.lua~")).unwrap();
    write(&main, format!("{script}with a backup")).unwrap();
    playing.expect("version 4");
    remove_file(&main).unwrap();
    let mut file = std::fs::File::create(&main).unwrap();
    format!("{script}bit by bit").bytes().for_each(|byte| file.write_all(&[byte]).unwrap());
    drop(file);
    playing.expect("version 5");
    write(&main, "\nprint(1 +)").unwrap();
    playing.expect("error: scripts/main.lua:2:");
    playing.expect("    2 | print(1 +)");
    write(&main, script).unwrap();
    playing.expect("version 6");
}

#[test]
fn mods_sounds_and_new_folders_are_seen() {
    let script = "events.on('script_ended', print)
        repeat wait() until content.exists('new/a.wav')
        repeat local voice = sound.play('new/a.wav') voice:wait() print('lasts', voice:duration()) until false";
    let (project, files) = (Project::empty().file("other.lua", ""), Project::new().wav("short.wav", &[0.0; 4800]));
    let playing = Playing::new(&project, &["other.lua"]);
    playing.expect("device");
    write(project.path("other.lua"), script).unwrap();
    playing.expect("reloaded other.lua");
    std::fs::copy(files.path("content/short.wav"), project.path("content/new/a.wav")).unwrap();
    playing.expect("lasts\t0.1");
    std::fs::copy(files.path("content/dc.wav"), project.path("content/new/a.wav")).unwrap();
    playing.expect("lasts\t1");
    create_dir_all(project.root().join("mods/m/scripts")).unwrap();
    write(project.path("mods/m/scripts/main.lua"), "print('the mod is in')").unwrap();
    playing.expect("the mod is in");
    remove_dir_all(project.root().join("mods")).unwrap();
    playing.expect("mods/m/main");
}

#[test]
fn scenarios_run_again_when_a_file_changes() {
    let project = Project::new().file("tests/a.test.lua", "it('first', function() assert(false) end)");
    let watching = Playing::start(project.command(&["test", "--watch"]));
    let sees = |start: &str| {
        std::iter::from_fn(|| watching.1.recv_timeout(Duration::from_secs(30)).ok()).any(|line| line.starts_with(start))
    };
    assert!(sees("0 passed, 1 failed"));
    write(project.path("tests/a.test.lua"), "it('first', function() end) it('second', function() end)").unwrap();
    assert!(sees("2 passed, 0 failed"));
}

#[test]
fn the_folders_above_a_project_do_not_change_which_edits_count() {
    let test = "baselines/tests/game/tests/a.test.lua";
    let project = Project::empty().file(test, "it('first', function() end)");
    let arguments = ["test", "--watch", "--project", "baselines/tests/game", "--junit", "baselines/tests/game/out.xml"];
    let watching = Playing::start(project.command(&arguments));
    let next_result = |seconds| {
        let mut lines = std::iter::from_fn(|| watching.1.recv_timeout(Duration::from_secs(seconds)).ok());
        lines.find_map(|line| Some(line.split_once(" passed,")?.0.to_string()))
    };
    assert_eq!([next_result(30).as_deref(), next_result(1).as_deref()], [Some("1"), None]);
    write(project.path(test), "it('first', function() end) it('second', function() end)").unwrap();
    assert_eq!(next_result(30).as_deref(), Some("2"));
}
