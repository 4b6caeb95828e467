//! The command line. The comments on its parts are its help.

use super::audition;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use hark::formats::Bits;
use hark::formats::fsb::BankCodec;
use hark::{Builder, Runtime, Seconds, Settings, Word};
use std::path::PathBuf;

/// A game-audio runtime scripted in Lua.
#[derive(Parser)]
#[command(name = "hark", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: CliCommand,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Common {
    /// The project's folder
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub project: PathBuf,
    /// Sets a setting, over hark.toml; may be repeated
    #[arg(long = "set", global = true, value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
    /// Seeds math.random
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Plays the project on the speakers, and reloads what is edited
    Play(PlayArguments),
    /// Lists the devices that play can use, and marks the default with *
    Devices {
        /// Writes JSON
        #[arg(long)]
        json: bool,
    },
    /// Renders the project to a WAV file, as fast as it can
    Render(Render),
    /// Runs the scenarios in tests/
    Test(Test),
    /// Looks for mistakes in content, budgets and scripts
    Check {
        /// Writes JSON
        #[arg(long)]
        json: bool,
        /// Runs each level for up to this long
        #[arg(long, value_name = "N", default_value = "60", value_parser = seconds)]
        seconds: Seconds,
    },
    /// Makes a small project that plays, with a scenario and completion for editors
    New {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Writes the project's files for completion again, after an upgrade of Hark
    Types,
    /// Describes a sound, bank, module or XML file
    Inspect {
        file: PathBuf,
        /// Writes JSON
        #[arg(long)]
        json: bool,
    },
    /// Turns a CryEngine or Unreal level file's audio into Lua
    Import {
        file: PathBuf,
        /// The script to write
        #[arg(short, long, value_name = "OUT.lua", value_parser = output_path())]
        output: PathBuf,
        /// Writes the summary as JSON
        #[arg(long)]
        json: bool,
        /// Gives each sound that the project lacks a tone of its own, in place of silence
        #[arg(long)]
        placeholders: bool,
    },
    /// Builds and unpacks FSB banks
    #[command(subcommand)]
    Bank(BankCommand),
    /// Prints a script that completes Hark's commands and options in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum BankCommand {
    /// Builds an FSB5 bank from the sound files in a folder, with their loop points
    Build {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The bank to write
        #[arg(short, long, value_name = "BANK.fsb", value_parser = output_path())]
        output: PathBuf,
        /// pcm, or ima for 28% of the size
        #[arg(long, default_value = "pcm", value_parser = BankCodec::parse)]
        codec: BankCodec,
        /// Lowers rates as far as a quality from 0 to 100 allows; at 100 nothing is lost. With a name it is for that
        /// sample alone; may be repeated
        #[arg(long = "quality", value_name = "[NAME=]N", value_parser = quality)]
        qualities: Vec<(Option<String>, u8)>,
    },
    /// Writes each sample of a bank as a WAV file, with its loop points
    Extract {
        bank: PathBuf,
        /// The folder to write into
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
}

#[derive(Args)]
pub struct RunArguments {
    /// Runs this file in place of scripts/main.lua, or plays this sound, BANK.fsb#SAMPLE or module
    pub script: Option<PathBuf>,
    /// Loads this level before the script runs
    #[arg(long, value_name = "NAME")]
    pub level: Option<String>,
    /// Runs for this long
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Seconds>,
    /// Mixes what this player hears
    #[arg(long, value_name = "NAME")]
    pub player: Option<String>,
    /// Plays a sound that is given in place of a script through this reverb
    #[arg(long, value_name = "PRESET", requires = "script", value_parser = preset)]
    pub reverb: Option<String>,
    /// Writes every event as JSON Lines
    #[arg(long, value_name = "OUT.jsonl", value_parser = output_path())]
    pub trace: Option<PathBuf>,
}

#[derive(Args)]
pub struct PlayArguments {
    #[command(flatten)]
    pub run: RunArguments,
    /// Plays on this device, in place of the default; hark devices lists them
    #[arg(long, value_name = "NAME")]
    pub device: Option<String>,
    /// Stores the run's inputs, for render --replay
    #[arg(long, value_name = "FILE", value_parser = output_path())]
    pub record: Option<PathBuf>,
    /// Prints plain lines on a terminal too, in place of the dashboard
    #[arg(long)]
    pub plain: bool,
}

#[derive(Args)]
pub struct Test {
    /// Files or folders to look in, in place of tests/
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Runs only scenarios with this in their name or their file's
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub filter: String,
    /// Writes the results as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = output_path())]
    pub junit: Option<PathBuf>,
    /// Runs only share I of N, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    pub shard: (usize, usize),
    /// Runs them again whenever a file changes
    #[arg(long)]
    pub watch: bool,
    /// Writes the baselines that are missing or differ
    #[arg(long)]
    pub update: bool,
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub run: RunArguments,
    /// The file to write
    #[arg(short, long, value_name = "OUT.wav", value_parser = output_path())]
    pub output: PathBuf,
    /// Writes a page that shows the run, and why each sound was not heard
    #[arg(long, value_name = "OUT.html", value_parser = output_path())]
    pub report: Option<PathBuf>,
    /// Repeats a run that play --record stored
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// 16, 24, or 32 for floating point
    #[arg(long, default_value = "32", value_parser = Bits::parse)]
    pub bits: Bits,
}

fn setting(text: &str) -> anyhow::Result<(String, String)> {
    let Some((name, value)) = text.split_once('=') else { anyhow::bail!("expected NAME=VALUE") };
    Settings::default().set(name.trim(), value)?;
    Ok((name.trim().into(), value.into()))
}

fn quality(text: &str) -> anyhow::Result<(Option<String>, u8)> {
    let (name, number) = text.rsplit_once('=').map_or((None, text), |(name, number)| (Some(name), number));
    match number.trim().parse() {
        Ok(quality @ 0..=100) => Ok((name.map(|name| name.to_lowercase().replace('\\', "/")), quality)),
        _ => anyhow::bail!("expected a number from 0 to 100"),
    }
}

fn shard(text: &str) -> anyhow::Result<(usize, usize)> {
    match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
        Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => Ok((index, count)),
        _ => anyhow::bail!("expected I/N, with I from 1 to N"),
    }
}

fn preset(name: &str) -> hark::Result<String> {
    hark::DenseSettings::preset(name).map(|_| name.into())
}

fn seconds(text: &str) -> anyhow::Result<Seconds> {
    Ok(Seconds::new(text.parse()?)?)
}

impl Common {
    pub fn builder(&self) -> Builder {
        let builder = Runtime::builder(&self.project).seed(self.seed);
        self.settings.iter().fold(builder, |builder, (name, value)| builder.set(name, value))
    }
}

impl RunArguments {
    pub fn builder(&self, common: &Common) -> anyhow::Result<Builder> {
        let builder = self.player.iter().fold(common.builder(), |builder, player| builder.player(player));
        let builder = self.level.iter().fold(builder, |builder, level| builder.level(level));
        match &self.script {
            Some(sound) if audition::is_sound(sound) => {
                audition::builder(builder, &common.project, sound, self.reverb.as_deref())
            }
            Some(_) if self.reverb.is_some() => anyhow::bail!("--reverb is for a sound; a script has zones.level"),
            script => Ok(script.iter().fold(builder, Builder::script)),
        }
    }
}

/// An output that the user names may be a link, which stays a link. Names that Hark makes up never follow one.
fn output_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| match path.is_symlink() && path.is_file() {
        true => dunce::canonicalize(&path).unwrap_or(path),
        false => path,
    })
}
