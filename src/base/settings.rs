//! The one table behind `hark.toml`, `--set` and `settings.set`.

use super::{AssetPath, Error, Layout, Place, Result, Word, bail, ensure, fold, line_at, suggest, words};
use serde::Serialize;
use std::{collections::BTreeMap, fmt, ops::RangeInclusive};

words! {
    /// The disk that an offline run pretends to load from.
    DiskModel as "disk" {
        /// Every load takes no time.
        Instant = "instant",
        /// A solid-state disk.
        Ssd = "ssd",
        /// A hard disk, with its seeks.
        Hdd = "hdd",
        /// An optical drive.
        Dvd = "dvd",
    }
}

/// A setting's value. Switches are the numbers 0 and 1.
#[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum SettingValue {
    /// A number or a switch.
    Number(f64),
    /// A name or a word.
    Text(String),
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// One of [`Settings::ALL`].
pub struct Setting {
    /// As `hark.toml` and `--set` spell it.
    pub name: &'static str,
    /// What it does.
    pub help: &'static str,
    get: fn(&Settings) -> SettingValue,
    set: fn(&mut Settings, &str) -> Result<()>,
}

macro_rules! settings {
    ($($(#[doc = $help:literal])+ $name:literal $field:ident: $type:ty = $default:expr, $parse:expr, $show:expr;)+) => {
        /// What `hark.toml`, `--set` and `settings.set` change.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Settings {
            $($(#[doc = $help])+ pub $field: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl Settings {
            /// Every setting.
            pub const ALL: &[Setting] = &[$(Setting {
                name: $name,
                help: concat!($($help),+),
                get: |settings| ($show)(&settings.$field, settings),
                set: |settings, text| {
                    settings.$field = ($parse)(text)?;
                    Ok(())
                },
            },)+];
        }
    };
}

settings! {
    /// The cache's budget in MiB; fractions are allowed. 0 means 80 on `pc` and 23 on any other platform.
    "s_FileCacheManagerSize" cache_mib: f64 = 0.0, |text| number(text, 0.0..=1_048_576.0), as_number;
    /// The preload file in `content/Libs/GameAudio`, without `.xml`.
    "s_AudioPreloadsFile" preloads_file: String = "AudioPreloads".into(), name, as_text;
    /// 1 loads a file when it is played. 0 ends such a play with `not_cached`.
    "s_AllowNotCachedAccess" allow_not_cached: bool = true, switch, as_switch;
    /// 1 plays samples in place. 0 copies the sample from its bank for each play, and is the default on `ps3`.
    "s_AllowSoundBankPatching" patching: Option<bool> = None, |text| switch(text).map(Some),
        |_, settings: &Settings| as_switch(&settings.plays_in_place(), settings);
    /// 1 keeps a song's whole file in memory while there is room to spare.
    "s_AllowMusicFileCaching" cache_music: bool = true, switch, as_switch;
    /// 1 keeps the first 256 KiB of each streamed file in memory.
    "s_AllowStreamFileCaching" cache_heads: bool = true, switch, as_switch;
    /// What the cache report shows: 0 for all entries, or any of a (global), b (level), c (hint), d (partial),
    /// e (music), f (not cached) and g (memory map).
    "s_FileCacheManagerDebugFilter" debug_filter: String = "0".into(), filter, as_text;
    /// 11, 12 or 13 prints the cache report when it is set and when the run ends. 0 is off.
    "s_SoundInfo" sound_info: u32 = 0, info_level, as_number;
    /// A `.txt` or `.log` file in the project's folder, which gets the report at those same times.
    "s_SoundInfoLogFile" info_log: String = String::new(), log_name, as_text;
    /// 0 silences everything and makes cache entries virtual. 1 loads them again.
    "s_SoundEnable" enabled: bool = true, switch, as_switch;
    /// Which `<Platform>` sections of the preload file apply.
    "platform" platform: String = "pc".into(), |text| name(text).map(|name| name.to_lowercase()), as_text;
    /// The folder under `content/localization` that voice lines come from.
    "language" language: String = "english".into(), name, as_text;
    /// The language that a voice line is taken from when `language` lacks it.
    "fallback_language" fallback_language: String = "english".into(), name, as_text;
    /// 1 plays a cue's `cd_track`, from `music/cd/trackNN`, in place of its song.
    "cd_music" cd_music: bool = false, switch, as_switch;
    /// How many voices are mixed at once, up to 4096.
    "voices" voices: u32 = 64, |text| whole(text, 1..=4096), as_number;
    /// How many voices have their path to the listener checked again in each tick, and put to the game's ray cast. A new
    /// voice gets its walls and its room even beyond these.
    "rays" rays: u32 = 64, |text| whole(text, 1..=65_536), as_number;
    /// World units in a metre. Unreal content uses 52.5.
    "units_per_meter" units_per_meter: f64 = 1.0, |text| number(text, 1e-6..=1e6), as_number;
    /// The speakers: `stereo`, `mono`, `matrix`, `quad`, `5.1` or `7.1`. It cannot change during a run.
    "output" output: Layout = Layout::Stereo, Layout::parse, as_text;
    /// The simulated disk of offline runs: `instant`, `ssd`, `hdd` or `dvd`.
    "disk" disk: DiskModel = DiskModel::Ssd, DiskModel::parse, as_text;
    /// Seconds that a one-shot waits for its file before it ends with `too_late`.
    "play_deadline" play_deadline: f64 = 1.0, |text| number(text, 0.0..=3600.0), as_number;
    /// Seconds of audio that the device holds at first, from 0.01 to 1. Live ticks run at least as many whole ticks
    /// ahead. It is read at the start.
    "device_buffer" device_buffer: f64 = 0.018, |text| number(text, 0.01..=1.0), as_number;
    /// Millions of calls and loop turns that a script may make without waiting.
    "script_budget" script_budget: f64 = 20.0, |text| number(text, 0.001..=1e6), as_number;
    /// MiB that each of the game's scripts may hold.
    "script_memory" script_memory: f64 = 256.0, |text| number(text, 1.0..=65_536.0), as_number;
    /// The mods that run, in load order, with commas between. `*` stands for all the others, in the order of their
    /// names.
    "mods" mods: String = "*".into(), |text: &str| Ok::<_, Error>(fold(text).into()), as_text;
    /// Millions of steps that all mods together may take in tick after tick. Each has a fair share.
    "mod_pace" mod_pace: f64 = 0.4, |text| number(text, 0.001..=1e6), as_number;
    /// Millions of steps that each mod may take in one tick, or may be ahead of its share of `mod_pace`.
    "mod_budget" mod_budget: f64 = 5.0, |text| number(text, 0.001..=1e6), as_number;
    /// MiB that each mod may hold: in Lua, in the engine and in the cache.
    "mod_memory" mod_memory: f64 = 64.0, |text| number(text, 1.0..=65_536.0), as_number;
    /// How many tasks, timers and handlers each mod may have.
    "mod_tasks" mod_tasks: u32 = 10_000, |text| whole(text, 1..=100_000), as_number;
    /// How many voices each mod may have at once, heard or not.
    "mod_voices" mod_voices: u32 = 256, |text| whole(text, 1..=100_000), as_number;
    /// How many actors each mod may have.
    "mod_actors" mod_actors: u32 = 100_000, |text| whole(text, 1..=1_000_000), as_number;
    /// How many references to hints, files and sounds each mod may hold.
    "mod_hints" mod_hints: u32 = 1024, |text| whole(text, 1..=100_000), as_number;
}

impl Settings {
    /// Ignores letter case. The error names the nearest setting.
    pub fn find(name: &str) -> Result<&'static Setting> {
        match Self::ALL.iter().find(|setting| setting.name.eq_ignore_ascii_case(name)) {
            Some(setting) => Ok(setting),
            None => bail!("unknown setting '{name}'{}", suggest(name, Self::ALL.iter().map(|setting| setting.name))),
        }
    }

    /// The value of the setting called `name`.
    pub fn get(&self, name: &str) -> Result<SettingValue> {
        Ok((Self::find(name)?.get)(self))
    }

    /// Checks `value`, and changes nothing if it is wrong.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let setting = Self::find(name)?;
        (setting.set)(self, value.trim()).map_err(|error| error.about(setting.name))
    }

    /// Applies the text of a `hark.toml`.
    pub fn apply_toml(&mut self, file: &str, text: &str) -> Result<()> {
        let place = |offset: Option<usize>| Place::new(file, offset.map(|offset| line_at(text, offset)));
        let table: BTreeMap<toml::Spanned<String>, toml::Value> = toml::from_str(text)
            .map_err(|error| Error::new(error.message()).at(place(error.span().map(|span| span.start))))?;
        for (name, value) in table {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            self.set(name.get_ref(), &value).map_err(|error| error.at(place(Some(name.span().start))))?;
        }
        Ok(())
    }

    /// The cache's budget in bytes.
    pub fn budget(&self) -> u64 {
        let automatic = if self.platform == "pc" { 80.0 } else { 23.0 };
        (1_048_576.0 * if self.cache_mib == 0.0 { automatic } else { self.cache_mib }) as u64
    }

    pub(crate) fn plays_in_place(&self) -> bool {
        self.patching.unwrap_or_else(|| self.platform != "ps3")
    }
}

fn as_number<T: Copy + Into<f64>>(value: &T, _: &Settings) -> SettingValue {
    SettingValue::Number((*value).into())
}

fn as_switch(value: &bool, settings: &Settings) -> SettingValue {
    as_number(&u8::from(*value), settings)
}

fn as_text<T: ToString>(value: &T, _: &Settings) -> SettingValue {
    SettingValue::Text(value.to_string())
}

fn number(text: &str, range: RangeInclusive<f64>) -> Result<f64> {
    match text.parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => bail!("expected a number from {} to {}, got '{text}'", range.start(), range.end()),
    }
}

fn whole(text: &str, range: RangeInclusive<u32>) -> Result<u32> {
    let number = number(text, f64::from(*range.start())..=f64::from(*range.end()))?;
    ensure!(number.fract() == 0.0, "expected a whole number, got '{text}'");
    Ok(number as u32)
}

fn switch(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "0" | "false" => Ok(false),
        "1" | "true" => Ok(true),
        _ => bail!("expected 0 or 1, got '{text}'"),
    }
}

fn name(text: &str) -> Result<String> {
    AssetPath::new(text).map(|_| text.into())
}

fn filter(text: &str) -> Result<String> {
    let letters = text.to_lowercase();
    ensure!(letters == "0" || letters.chars().all(|c| matches!(c, 'a'..='g')), "expected 0 or letters from a to g");
    Ok(letters)
}

fn info_level(text: &str) -> Result<u32> {
    match text.parse() {
        Ok(level @ (0 | 11..=13)) => Ok(level),
        _ => bail!("expected 0, 11, 12 or 13, got '{text}'"),
    }
}

/// A script chooses this name, so it must not reach a script, a sound or a file outside the project.
fn log_name(text: &str) -> Result<String> {
    ensure!(!text.contains(['/', '\\', ':']), "expected a file name with no folder, got '{text}'");
    match text.to_lowercase().rsplit_once('.') {
        Some((_, "txt" | "log")) => Ok(text.into()),
        Some(_) => bail!("expected a name that ends in .txt or .log, got '{text}'"),
        None if text.is_empty() => Ok(String::new()),
        None => Ok(format!("{text}.txt")),
    }
}
