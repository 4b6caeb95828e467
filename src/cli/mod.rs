//! The commands. They use only the library's public API.

mod arguments;
mod bank;
mod inspect;
mod lower_rate;
mod play;
mod render;
mod trace_file;

use arguments::{Arguments, BankCommand, Command};
use clap::Parser;
use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn run() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let result = match command {
        Command::Play(run) => play::play(&common, &run),
        Command::Render(render) => render::render(&common, &render),
        Command::Inspect { file, json } => inspect::inspect(&common, &file, json),
        Command::Bank(BankCommand::Build { folder, output, codec, qualities }) => {
            bank::build(&folder, &output, codec, &qualities)
        }
        Command::Bank(BankCommand::Extract { bank, output }) => bank::extract(&bank, &output),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Writes one of Hark's own lines to standard error, which may be closed.
fn say(line: impl ToString) {
    let _ = writeln!(std::io::stderr(), "{}", hark::printable(&line.to_string()));
}

/// Lets Ctrl-C end the command tidily. A second one ends it at once.
fn catch_interrupts() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    })?)
}

fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// The errors have been shown as they happened. This makes the command fail.
fn count_errors(errors: u64) -> anyhow::Result<()> {
    anyhow::ensure!(errors == 0, "the run had {errors} error{}", if errors == 1 { "" } else { "s" });
    Ok(())
}
