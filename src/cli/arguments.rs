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
    pub command: Command,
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
pub enum Command {
    /// Plays the project on the speakers
    Play(Run),
    /// Renders the project to a WAV file, as fast as it can
    Render(Render),
    /// Describes a sound, bank, module or XML file
    Inspect {
        file: PathBuf,
        /// Writes JSON
        #[arg(long)]
        json: bool,
    },
    /// Builds and unpacks FSB banks
    #[command(subcommand)]
    Bank(BankCommand),
}

#[derive(Subcommand)]
pub enum BankCommand {
    /// Builds an FSB5 bank from the sound files in a folder, with their loop points
    Build {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The bank to write
        #[arg(short, long, value_name = "BANK.fsb")]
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
pub struct Run {
    /// Runs this file in place of scripts/main.lua
    pub script: Option<PathBuf>,
    /// Loads this level before the script runs
    #[arg(long, value_name = "NAME")]
    pub level: Option<String>,
    /// Runs for this long
    #[arg(long, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Seconds>,
    /// Mixes what this player hears
    #[arg(long, value_name = "NAME", default_value = hark::LOCAL_PLAYER)]
    pub player: String,
    /// Writes every event as JSON Lines
    #[arg(long, value_name = "OUT.jsonl")]
    pub trace: Option<PathBuf>,
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub run: Run,
    /// The file to write
    #[arg(short, long, value_name = "OUT.wav")]
    pub output: PathBuf,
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

fn seconds(text: &str) -> anyhow::Result<Seconds> {
    Ok(Seconds::new(text.parse()?)?)
}

impl Common {
    pub fn builder(&self) -> Builder {
        let builder = Runtime::builder(&self.project).seed(self.seed);
        self.settings.iter().fold(builder, |builder, (name, value)| builder.set(name, value))
    }
}

impl Run {
    pub fn builder(&self, common: &Common) -> Builder {
        let builder = self.script.iter().fold(common.builder().player(&self.player), Builder::script);
        self.level.iter().fold(builder, |builder, level| builder.level(level))
    }
}
