//! Outputs that nobody reads, and signals to a command that is stuck.

use crate::measure::*;
use crate::project::*;
use crate::watch::{Playing, Running, signal, until};
use std::io::Read;
use std::process::{Command, Stdio};

/// Fills a pipe in its first tick. It saves once its clock reads a second.
const FLOOD: &str = "
    local lines = 0
    tasks.every(0.01, function()
      for _ = 1, 250 do
        lines += 1
        print(lines, string.rep('x', 1000))
      end
    end)
    wait(1)
    game.save('reached')";

fn unread(mut command: Command) -> Running {
    Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

fn read(output: Option<impl Read>) -> String {
    std::io::read_to_string(output.unwrap()).unwrap()
}

fn left_out(errors: &str) -> usize {
    let start = "warning: standard output was not read in time; lines left out: ";
    errors.lines().filter_map(|line| line.strip_prefix(start)).map(|count| count.parse::<usize>().unwrap()).sum()
}

/// Each line must be whole, and in order.
fn count_whole(out: &str) -> usize {
    let lines = Vec::from_iter(out.lines().map(|line| line.split_once('\t').unwrap()));
    assert!(lines.iter().all(|(_, rest)| rest.len() == 1000));
    assert!(lines.is_sorted_by_key(|(number, _)| number.parse::<u32>().unwrap()));
    lines.len()
}

/// How many lines the run printed, by its trace.
fn printed(project: &Project) -> usize {
    String::from_utf8(project.read("t")).unwrap().matches(r#""event":"print""#).count()
}

#[test]
fn a_run_whose_output_is_never_read_ends_by_itself_and_counts_what_it_left_out() {
    let project = Project::new().file("scripts/main.lua", format!("{FLOOD} quit()"));
    let mut hark = unread(Playing::command(&project, &["--trace", "t"]));
    assert_eq!(hark.status(), Some(0));
    let (out, errors) = (read(hark.0.stdout.take()), read(hark.0.stderr.take()));
    assert_eq!(count_whole(&out) + left_out(&errors), printed(&project));
}

#[test]
fn a_reader_that_comes_late_gets_sixteen_mebibytes_and_then_what_is_new() {
    let script = format!("{FLOOD} wait(2) quit()");
    let project = Project::new().file("scripts/main.lua", script);
    let mut hark = unread(Playing::command(&project, &["--trace", "t"]));
    until(|| project.root().join("saves/reached.save").exists());
    let (out, errors) = (read(hark.0.stdout.take()), read(hark.0.stderr.take()));
    assert_eq!(count_whole(&out) + left_out(&errors), printed(&project));
    let before_gap = out.lines().zip(1..).take_while(|(line, number)| line.starts_with(&format!("{number}\t")));
    let bytes: usize = before_gap.map(|(line, _)| line.len() + 1).sum();
    assert_near(bytes as f64 / f64::from(1 << 20), 16.5, 0.6);
    assert!(out.len() > bytes + 1_000_000);
}

#[test]
fn unread_errors_do_not_stop_the_clock_or_the_end() {
    let script = "
        for i = 1, 500 do
          tasks.spawn(function() error(i .. string.rep('x', 500)) end)
        end
        wait(0.3)
        print('reached')
        quit()";
    let project = Project::new().file("scripts/main.lua", script);
    let mut hark = unread(Playing::command(&project, &[]));
    assert_eq!((hark.status(), read(hark.0.stdout.take()).as_str()), (Some(1), "reached\n"));
}

#[test]
fn lines_for_one_place_keep_their_order() {
    let script = "
        for i = 1, 200 do
          print('before ' .. i)
          sound.play(i .. '.wav')
        end
        quit()";
    let project = Project::new().file("scripts/main.lua", script);
    let out = project.hark_after("export PULSE_SERVER=unix:$PWD/none; exec 2>&1", "play").1;
    let lines = Vec::from_iter(out.lines().filter(|line| line.starts_with("before") || line.contains("was not found")));
    assert_eq!(lines.len(), 400);
    assert!(lines.iter().step_by(2).all(|line| line.starts_with("before")));
}

#[test]
fn a_trace_is_never_written_to_a_pipe() {
    let project = Project::new().file("scripts/main.lua", "");
    let (status, _, errors) = project.hark_after("mkfifo t; export PULSE_SERVER=unix:$PWD/none", "play --trace t");
    assert_eq!(status, 1);
    assert_has(&errors, "t: cannot write it: it is not a plain file");
}

#[test]
fn a_signal_ends_a_play_whose_output_is_unread_and_its_recording_is_kept() {
    for name in ["TERM", "INT"] {
        let project = Project::new().file("scripts/main.lua", FLOOD);
        let mut hark = unread(Playing::command(&project, &["--record", "r"]));
        until(|| project.root().join("saves/reached.save").exists());
        signal(&hark.0, name);
        assert_eq!(hark.status(), Some(0));
        assert!(hark::Recording::open(&project.path("r")).unwrap().frames() >= 48_000);
    }
}

/// Signals a command that has begun to write more than a pipe holds, or a line and then no more.
fn end_stuck(project: &Project, command: Command, name: &str) {
    // A shell starts a background job with SIGINT ignored, and its children inherit that.
    let mut reset = Command::new("env");
    reset.arg("--default-signal").arg(command.get_program()).args(command.get_args()).current_dir(project.root());
    reset.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut hark = unread(reset);
    hark.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    signal(&hark.0, name);
    assert_eq!(hark.status(), Some(130));
    assert_eq!(project.read("out/a.wav"), b"precious");
    assert_eq!(project.names("out"), ["a.wav"]);
}

#[test]
fn a_signal_ends_a_command_that_is_stuck_in_a_write() {
    let project = Project::new()
        .file("scripts/main.lua", "wait(0.1) print(string.rep('x', 2e6))")
        .file("tests/a.test.lua", "for i = 1, 200 do pending(i .. string.rep('x', 2000)) end")
        .file("out/a.wav", "precious");
    end_stuck(&project, project.command(&["render", "-o", "out/a.wav", "--trace", "out/t"]), "TERM");
    end_stuck(&project, project.command(&["test"]), "TERM");
    end_stuck(&project, project.command(&["test", "--watch"]), "INT");
}

#[test]
fn a_signal_ends_a_play_that_is_stuck_in_a_tick() {
    // Each task may spin for five seconds.
    let script = "
        wait(0.1)
        print('stuck')
        for _ = 1, 100 do
          tasks.spawn(function() while true do end end)
        end";
    let project = Project::new().set("script_budget", 1e6).file("scripts/main.lua", script);
    let project = project.file("out/a.wav", "precious");
    end_stuck(&project, Playing::command(&project, &["--trace", "out/t"]), "TERM");
}
