//! The commands. They use only the library's public API.

mod arguments;
mod audition;
mod bank;
mod check;
mod dashboard;
mod devices;
mod import;
mod inspect;
mod interrupts;
mod lower_rate;
mod new;
mod outputs;
mod play;
mod render;
mod sources;
mod test;
mod trace_file;

use arguments::{Arguments, BankCommand, CliCommand};
use clap::{CommandFactory, Parser};
use hark::LiveConsole;
use interrupts::{catch_interrupts, interrupted};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

pub fn run() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    interrupts::end_at_interrupts();
    let is_live = matches!(command, CliCommand::Play(_));
    let result = match command {
        CliCommand::Play(play) => play::play(&common, &play),
        CliCommand::Devices { json } => devices::devices(json),
        CliCommand::Test(test) => test::test(&common, &test),
        CliCommand::Check { json, seconds } => check::check(&common, seconds.get(), json),
        CliCommand::New { folder } => new::new(&folder),
        CliCommand::Import { file, output, json, placeholders } => {
            import::import(&common, &file, &output, json, placeholders)
        }
        CliCommand::Types => new::write_types(&common.project),
        CliCommand::Render(render) => render::render(&common, &render),
        CliCommand::Inspect { file, json } => inspect::inspect(&common, &file, json),
        CliCommand::Bank(BankCommand::Build { folder, output, codec, qualities }) => {
            bank::build(&folder, &output, codec, &qualities)
        }
        CliCommand::Bank(BankCommand::Extract { bank, output }) => bank::extract(&bank, &output),
        CliCommand::Completions { shell } => completions(shell),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_live => {
            LiveConsole::say(&hark::printable(&format!("error: {error:#}")));
            LiveConsole::flush();
            ExitCode::FAILURE
        }
        Err(error) => {
            say(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // It would panic if it wrote to a closed pipe itself.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hark", &mut script);
    show(String::from_utf8(script)?.trim_end());
    Ok(())
}

/// Writes one of Hark's own lines to standard error, which may be closed.
fn say(line: impl ToString) {
    let _ = writeln!(std::io::stderr(), "{}", hark::printable(&line.to_string()));
}

/// Writes a result to standard output, which may be closed.
fn show(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// `count` with its noun.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether `path` ends in one of `endings`, in any letter case.
fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// The errors have been shown as they happened. This makes the command fail.
fn count_errors(errors: u64) -> anyhow::Result<()> {
    let repeats = if errors > 1 { ", counting repeats" } else { "" };
    anyhow::ensure!(errors == 0, "the run had {}{repeats}", counted(errors as usize, "error"));
    Ok(())
}
