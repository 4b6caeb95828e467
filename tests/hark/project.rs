//! Small projects in temporary folders, and running them.

use crate::measure::Sound;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{Bits, Codec, SoundInfo, WavWriter};
use hark::{Builder, Event, LoopRange, Offline, Runtime};
use serde_json::Value;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const HALF_POWER: f64 = std::f64::consts::FRAC_1_SQRT_2;

pub fn tone(hertz: f64, seconds: f64, rate: u32) -> Vec<f32> {
    let frames = (seconds * f64::from(rate)).round() as u32;
    (0..frames).map(|frame| 0.5 * (TAU * hertz * f64::from(frame) / f64::from(rate)).sin() as f32).collect()
}

/// Seeded noise that 16 bits hold exactly.
pub fn noise(samples: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(samples as u64);
    (0..samples).map(|_| f32::from(random.i16(-8000..8000)) / 32_768.0).collect()
}

/// Seeded, so that a failure can be repeated.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

#[derive(Clone)]
pub struct Project {
    folder: Arc<tempfile::TempDir>,
    settings: Vec<(String, String)>,
}

impl Project {
    /// On an instant disk, with `dc.wav` (a second of 0.5), `tone.wav` (a second of 1 kHz) and `click.wav`.
    pub fn new() -> Self {
        let project = Self::empty().set("disk", "instant").wav("dc.wav", &[0.5; 48_000]);
        project.wav("tone.wav", &tone(1000.0, 1.0, 48_000)).wav("click.wav", &[0.5])
    }

    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap().into(), settings: Vec::new() }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        let path = self.root().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    pub fn file(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(path), bytes).unwrap();
        self
    }

    pub fn preloads(self, inside: &str) -> Self {
        self.file("content/Libs/GameAudio/AudioPreloads.xml", format!("<PreloadData>\n{inside}\n</PreloadData>"))
    }

    /// Mono, at 48 kHz.
    pub fn wav(self, name: &str, samples: &[f32]) -> Self {
        self.wav_as(name, samples, 48_000, 1, None)
    }

    pub fn wav_as(self, name: &str, samples: &[f32], rate: u32, channels: usize, looped: Option<(u64, u64)>) -> Self {
        let mut wav = WavWriter::create(&self.path(&format!("content/{name}")), rate, channels, Bits::Int16).unwrap();
        wav.write(samples).unwrap();
        wav.finish(looped.map(|(start, end)| LoopRange { start, end })).unwrap();
        self
    }

    /// A PCM bank that takes `kib` KiB in the cache, with one sample, `a`.
    pub fn bank(self, name: &str, kib: usize) -> Self {
        let (frames, mut bank) = (kib * 512, BankWriter::new(BankCodec::Pcm));
        let (codec, markers) = (Codec::MuLaw, Vec::new());
        let sound = SoundInfo {
            name: "a".into(),
            codec,
            rate: 48_000,
            channels: 1,
            frames: frames as u64,
            loop_range: None,
            data: 0..0,
            markers,
            tempo: None,
        };
        bank.add(&sound, &vec![8192; frames]).unwrap();
        bank.save(&self.path(&format!("content/{name}"))).unwrap();
        self
    }

    pub fn configure(&self, builder: Builder) -> Builder {
        self.settings.iter().fold(builder, |builder, (name, value)| builder.set(name, value))
    }

    /// With `script` as the main script.
    pub fn builder(&self, script: &str) -> (Builder, Log) {
        let log = Log::default();
        let (messages, trace) = (log.clone(), log.clone());
        let builder = self.configure(Runtime::builder(self.root()).file("scripts/main.lua", script.as_bytes()));
        let builder =
            builder.trace(move |record| trace.0.lock().unwrap().trace.push(serde_json::to_value(record).unwrap()));
        let builder = builder.messages(move |record| {
            let mut log = messages.0.lock().unwrap();
            match record.event {
                Event::Print { text } | Event::CacheInfo { text } => log.printed.push(text.into()),
                Event::Warning(warning) => log.warnings.push(warning.to_string()),
                Event::Error(error) | Event::ScriptError(error) => log.errors.push(error.to_string()),
                _ => {}
            }
        });
        (builder, log)
    }

    pub fn open(&self, script: &str) -> (Offline, Log) {
        let (builder, log) = self.builder(script);
        (builder.offline().unwrap(), log)
    }

    /// Runs a script that may have errors.
    pub fn attempt(&self, seconds: f64, script: &str) -> (Sound, Lines) {
        let (mut offline, log) = self.open(script);
        (Sound::render(&mut offline, seconds), log.lines())
    }

    /// Runs a script that must have no errors, and must get to its end in the time given.
    #[track_caller]
    pub fn run(&self, seconds: f64, script: &str) -> (Sound, Lines) {
        let (sound, mut lines) = self.attempt(seconds, &format!("{script}\nprint('reached the end')"));
        assert_eq!(lines.errors, [""; 0]);
        assert_eq!(
            lines.printed.extract_if(.., |line| line == "reached the end").count().min(1),
            1,
            "the script did not finish"
        );
        (sound, lines)
    }

    #[track_caller]
    pub fn sound(&self, seconds: f64, script: &str) -> Sound {
        self.run(seconds, script).0
    }

    /// What a script prints, with a comma between lines and a space between values.
    #[track_caller]
    pub fn prints(&self, seconds: f64, script: &str) -> String {
        self.run(seconds, script).1.printed()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hark"));
        command.current_dir(self.root()).args(arguments);
        command.args(self.settings.iter().map(|(name, value)| format!("--set={name}={value}")));
        command
    }

    /// The exit status, standard output and standard error.
    pub fn hark(&self, arguments: &[&str]) -> (i32, String, String) {
        outcome(self.command(arguments))
    }

    /// As [`Project::hark`], from a shell that has run `setup`.
    #[cfg(target_os = "linux")]
    pub fn hark_after(&self, setup: &str, arguments: &str) -> (i32, String, String) {
        let (hark, mut shell) = (self.command(&Vec::from_iter(arguments.split(' '))), Command::new("sh"));
        shell.current_dir(self.root()).args(["-ec", &format!("{setup}; exec \"$0\" \"$@\"")]);
        shell.arg(hark.get_program()).args(hark.get_args());
        outcome(shell)
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        std::fs::read(self.path(path)).unwrap()
    }

    /// The names in one of its folders, in order.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.root().join(folder)).min_depth(1).max_depth(1).sort_by_file_name();
        entries.into_iter().map(|entry| entry.unwrap().file_name().display().to_string()).collect()
    }

    pub fn inspect(&self, path: impl AsRef<Path>) -> Value {
        let (status, out, errors) = self.hark(&["inspect", path.as_ref().to_str().unwrap(), "--json"]);
        assert_eq!(status, 0, "{errors}");
        serde_json::from_str(&out).unwrap()
    }
}

fn outcome(mut command: Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [out, errors] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (status.code().unwrap_or_else(|| panic!("{status}: {errors}")), out, errors)
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub printed: Vec<String>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    pub trace: Vec<Value>,
}

impl Lines {
    pub fn printed(&self) -> String {
        self.printed.join(", ").replace('\t', " ")
    }

    pub fn events(&self, name: &str) -> Vec<&Value> {
        self.trace.iter().filter(|record| record["event"] == name).collect()
    }
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Lines>>);

impl Log {
    pub fn lines(&self) -> Lines {
        self.0.lock().unwrap().clone()
    }
}
