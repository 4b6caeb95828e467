//! The dashboard and the shell's completion, driven in tmux.
#![cfg(unix)]

use crate::measure::assert_has;
use crate::project::*;
use crate::watch::until;
use std::process::Command;
use std::time::{Duration, Instant};

/// A tmux server of the test's own, with a shell in it.
struct Terminal(Project);

impl Terminal {
    fn shell(project: Project, width: u32, height: u32, shell: &str) -> Self {
        let (terminal, width, height) = (Self(project), width.to_string(), height.to_string());
        let folder = terminal.0.root().to_str().unwrap();
        terminal.tmux(&["new-session", "-d", "-x", &width, "-y", &height, "-c", folder, shell]);
        terminal
    }

    /// With `hark play` running.
    fn new(project: Project, width: u32, height: u32) -> Self {
        let terminal = Self::shell(project, width, height, "sh");
        let server = terminal.0.root().join("none");
        terminal.line(&format!(
            "PULSE_SERVER=unix:{} sh -c 'echo $$ > pid; exec {} play --seconds 99 --record r'; echo ended $?",
            server.display(),
            env!("CARGO_BIN_EXE_hark")
        ));
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let output = Command::new("tmux")
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.root().join("tmux"))
            .args(arguments)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    fn keys(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    fn line(&self, text: &str) -> &Self {
        self.keys(&["-l", text]).keys(&["Enter"])
    }

    #[track_caller]
    fn shows(&self, parts: &[&str]) -> &Self {
        let began = Instant::now();
        loop {
            let screens = self.tmux(&["capture-pane", "-p"]) + &self.tmux(&["capture-pane", "-p", "-e"]);
            let Some(missing) = parts.iter().find(|part| !screens.contains(**part)) else { return self };
            assert!(began.elapsed() < Duration::from_secs(20), "no {missing:?} in:\n{screens}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn assert_restored(&self) {
        self.assert_restored_with(0);
    }

    fn assert_restored_with(&self, status: i32) {
        self.shows(&[&format!("ended {status}")])
            .line("stty -a | grep -o ' icanon'; echo checked $?")
            .shows(&["checked 0"]);
        assert_eq!(self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"]).trim(), "0 1");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

const SCRIPT: &str = "hints.load('a') print('\\27[2Jhello')
    actors.spawn{ name = 'pump', position = {6, 0, 0} }:play('tone.wav', { loop = true, slot = 'ambient', radius = 9 })
    sound.play('click.wav', { position = {0, 99, 0}, radius = 9 })
    require('triggers').volume{ name = 'door', sphere = { center = {0, 3, 0}, radius = 0.5 }, enter = function() print('at the door') end }";

fn project() -> Project {
    crate::stepping::hinted(&[]).file("scripts/main.lua", SCRIPT)
}

#[test]
#[ignore = "needs tmux"]
fn every_view_and_the_console_work_at_80_by_24() {
    let terminal = Terminal::new(project(), 80, 24);
    terminal.shows(&[
        "tone.wav (pump)",
        "ambient   playing",
        "1× out_of_range click.wav",
        "main.lua:3",
        "effects  █",
        "HDR 40 to 80",
        "\\u{1b}[2Jhello",
    ]);
    terminal.keys(&["2"]).shows(&["Loaded, view 11", "\x1b[38;5;2m(0) a.fsb [1]", "Not cached requests"]);
    terminal.keys(&["v", "v", "a", "g"]).shows(&["view 13", "filter ag", "......"]);
    terminal.keys(&["3"]).shows(&["Map at 0.0, 0.0", "●pump", "door"]).keys(&["Up"]).shows(&["Map at 0.0, 1.0"]);
    terminal.keys(&["Up", "Up", "Up"]).shows(&["at the door", "Map at 0.0, 4.0"]);
    terminal
        .keys(&[":"])
        .keys(&["-l", "hints.re"])
        .keys(&["Tab"])
        .line("('a') + 41")
        .shows(&["> hints.refs('a') + 41", "\n42"]);
    terminal.keys(&["-l", "s_soundE"]).keys(&["Tab"]).line(" 0").shows(&["s_SoundEnable = 0"]);
    terminal.keys(&["Up", "Up", "BSpace"]).line("9").shows(&["\n50"]).line("1 +").shows(&["error: "]).keys(&["Enter"]);

    std::fs::write(terminal.0.path("scripts/main.lua"), format!("{SCRIPT} print('new')")).unwrap();
    terminal.shows(&["reloaded scripts/main.lua"]).keys(&["q"]).assert_restored();
    let replayed = terminal.0.hark(&["render", "--replay", "r", "-o", "x.wav"]).1;
    assert!(replayed.contains("at the door\n42\n") && replayed.ends_with("new\n"), "{replayed}");
}

#[test]
#[ignore = "needs tmux"]
fn a_large_terminal_has_all_views_and_any_exit_restores_it() {
    let terminal = Terminal::new(project(), 170, 50);
    terminal.shows(&["tone.wav (pump)", "Loaded, view 11", "●pump"]);
    terminal.tmux(&["resize-window", "-x", "9", "-y", "3"]);
    terminal.keys(&["Tab", "Tab"]);
    std::thread::sleep(Duration::from_millis(300));
    terminal.tmux(&["resize-window", "-x", "100", "-y", "30"]);
    terminal.shows(&["Map at"]).keys(&["C-c"]).assert_restored();

    let terminal = Terminal::new(project(), 100, 30);
    terminal.shows(&["playing"]);
    Command::new("sh").args(["-c", "kill $(cat pid)"]).current_dir(terminal.0.root()).status().unwrap();
    terminal.assert_restored();

    let terminal = Terminal::new(project(), 100, 30);
    terminal.shows(&["playing"]);
    std::fs::write(terminal.0.path("scripts/main.lua"), "print(1 +)").unwrap();
    terminal.shows(&["an edit is not in use", "1 | print(1 +)"]).keys(&["q"]).shows(&["ended 1", "1 | print(1 +)"]);
}

#[test]
#[ignore = "needs tmux"]
fn closing_the_terminal_ends_the_run_and_keeps_its_recording() {
    let (terminal, began) = (Terminal::new(project(), 80, 24), Instant::now());
    terminal.shows(&["tone.wav (pump)"]).tmux(&["kill-server"]);
    while !terminal.0.path("r").exists() {
        assert!(began.elapsed() < Duration::from_secs(40), "the run has not ended");
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_has(&terminal.0.hark(&["render", "--replay", "r", "-o", "x.wav"]).1, "hello");
}

#[test]
#[ignore = "needs tmux and Python"]
fn on_a_stopped_terminal_the_clock_runs_and_any_exit_keeps_the_recording() {
    let script = "
        print('started')
        repeat wait() until content.exists('stopped')
        wait(1)
        game.save('reached')
        repeat wait() until content.exists('over')
        quit()";
    for exit in ["quit", "Ctrl-C", "SIGTERM"] {
        let terminal = Terminal::new(Project::new().file("scripts/main.lua", script), 80, 24);
        let project = &terminal.0;
        let device = terminal.shows(&["started"]).tmux(&["display", "-p", "#{pane_tty}"]);
        let stop = "import os, sys, termios; termios.tcflow(os.open(sys.argv[1], os.O_NOCTTY), termios.TCOOFF)";
        assert!(Command::new("python3").args(["-c", stop, device.trim()]).status().unwrap().success());
        std::fs::write(project.path("content/stopped"), "1").unwrap();
        until(|| project.root().join("saves/reached.save").exists());
        match exit {
            "quit" => std::fs::write(project.path("content/over"), "1").unwrap(),
            "Ctrl-C" => _ = terminal.keys(&["C-c"]),
            _ => _ = Command::new("sh").args(["-c", "kill $(cat pid)"]).current_dir(project.root()).status(),
        }
        let mut is_running = Command::new("sh");
        is_running.args(["-c", "kill -0 $(cat pid)"]).current_dir(project.root());
        until(|| !is_running.output().unwrap().status.success());
        assert!(hark::Recording::open(&project.path("r")).unwrap().frames() >= 48_000, "{exit}");
    }
}

#[test]
#[ignore = "needs tmux"]
fn ctrl_c_ends_a_stuck_tick_and_restores_the_terminal() {
    let script = "
        print('started')
        repeat wait() until content.exists('go')
        game.save('reached')
        wait()
        for _ = 1, 100 do
          tasks.spawn(function() while true do end end)
        end";
    let project = Project::new().file("scripts/main.lua", script).file("hark.toml", "script_budget = 1000000");
    let terminal = Terminal::new(project, 80, 24);
    std::fs::write(terminal.shows(&["started"]).0.path("content/go"), "1").unwrap();
    until(|| terminal.0.root().join("saves/reached.save").exists());
    std::thread::sleep(Duration::from_millis(300));
    terminal.keys(&["C-c"]).shows(&["ended by force"]).assert_restored_with(130);
}

#[test]
#[ignore = "needs tmux"]
fn words_and_bus_names_stay_whole_and_the_console_has_help() {
    let script = "mix.bus('enemy_footsteps') print(('word '):rep(15) .. 'unbroken end')";
    let terminal = Terminal::new(Project::new().file("scripts/main.lua", script), 80, 24);
    terminal.shows(&["enemy_footsteps ·", "word\nunbroken end"]).keys(&[":"]).line("help").shows(&["Tab completes"]);
}

#[test]
#[ignore = "needs tmux and Bash"]
fn bash_completes_commands_and_options() {
    let project = Project::empty();
    let script = project.hark(&["completions", "bash"]).1;
    let terminal = Terminal::shell(project.file("hark.bash", script), 80, 24, "bash --norc");
    terminal.line("unset HISTFILE; . ./hark.bash; echo ready $?").shows(&["ready 0"]);
    terminal.keys(&["hark ren", "Tab", "--repo", "Tab"]).shows(&["hark render --report"]);
}
