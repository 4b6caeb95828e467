//! One scenario's run.
//!
//! Most scenarios never ask about the sound, so the first try mixes nothing. A scenario that asks, or fails, is run
//! again in more depth. Runs repeat exactly, so they differ in nothing else.

use super::Outcome;
use super::journal::Journal;
use super::probe::{self, Probe};
use super::sounds::SoundName;
use crate::base::{AssetPath, Error, Map, Place, Result, Seconds, SettingValue, ensure, fold, options};
use crate::formats::{Bits, WavWriter};
use crate::report::{History, Reporter};
use crate::runtime::{Builder, Offline, Recording, Template};
use crate::script::missing_mod;
use crate::vfs::File;
use mlua::AppDataRefMut;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

const DEFAULT_TIMEOUT: f64 = 120.0;
/// Where a failure leaves its sound and its report, in the project.
const RESULTS: &str = "test-results";
/// How many lines of the trace, and how many errors, a failure shows.
const TRACE_LINES: usize = 12;
const MAX_ERRORS: usize = 5;

options! {
    ScenarioOptions {
        /// It is loaded before the main script runs.
        level: String,
        /// `false` runs no main script.
        main: bool,
        /// As the setting. The default is none.
        mods: String,
        /// They win over `hark.toml` and `--set`.
        settings: BTreeMap<String, SettingValue>,
        /// Seeds `math.random`.
        seed: u32,
        /// Virtual seconds, up to 3,600. The default is 120.
        timeout: Seconds,
        /// The path in the project of a recording, whose inputs the run gets.
        replay: String,
    }
}

#[derive(Clone)]
pub struct Scenario {
    pub file: File,
    /// Its place in the file, from 1.
    pub index: usize,
    pub name: String,
    pub line: Option<u32>,
    pub options: ScenarioOptions,
    pub pending: bool,
    /// A file name that stands for it alone.
    pub slug: String,
}

/// A name that any file system takes. A checksum stands for the letters that it has to leave out.
pub fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    if name.is_ascii() && (1..=80).contains(&plain.len()) {
        plain
    } else {
        format!("{plain:.80}-{:08x}", crc32fast::hash(name.as_bytes()))
    }
}

impl Scenario {
    /// The folder for its files, under one for all scenarios.
    pub fn folder(&self) -> PathBuf {
        let name = self.file.name();
        name.strip_prefix("tests/").unwrap_or(name).trim_end_matches(super::ENDING).split('/').map(slug).collect()
    }

    fn builder(&self, template: &Template) -> Result<Builder> {
        let ScenarioOptions { level, main, mods, settings, seed, replay, .. } = &self.options;
        if let Some(mods) = mods
            && let Some(name) = template.project().mods(&fold(mods)).1.first()
        {
            return Err(missing_mod(&template.project(), name));
        }
        let mut builder = template.builder(if replay.is_some() { &[] } else { &[("mods", "")] });
        builder = mods.iter().fold(builder, |builder, mods| builder.set("mods", mods));
        builder = settings.iter().flatten().fold(builder, |builder, (name, value)| builder.set(name, value));
        builder = level.iter().fold(builder, |builder, level| builder.level(level));
        builder = seed.iter().fold(builder, |builder, &seed| builder.seed(seed.into()));
        builder = if *main == Some(false) { builder.file("scripts/main.lua", []) } else { builder };
        let Some(path) = replay else { return Ok(builder) };
        AssetPath::new(path)?;
        Ok(builder.replay(Recording::open(&template.root().join(path.trim_start_matches(['/', '\\'])))?))
    }
}

/// How much of a run is worked out.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    Events,
    Mix,
    Buses,
    Report,
}

struct ScenarioRun {
    offline: Offline,
    history: History,
    reporter: Option<Reporter>,
}

impl ScenarioRun {
    /// With no `scenario.index`, the file's scenarios are only listed.
    fn start(template: &Template, scenario: &Scenario, depth: Depth, update: bool) -> Result<Self> {
        let (builder, history) = History::attach(scenario.builder(template)?);
        let (builder, journal) = Journal::attach(builder);
        let mut offline = builder.offline()?;
        if let Some(level) = &scenario.options.level {
            offline.host.state().lacks_level(&AssetPath::new(level)?).map_or(Ok(()), Err)?;
        }
        if depth >= Depth::Buses && offline.layout().channels() > 2 {
            // The first reading switches the meters on.
            offline.engine().meters();
        }
        if depth == Depth::Events {
            offline.mixer.keep_time_only();
        }
        let probe = Probe::new(
            scenario,
            (history.clone(), journal),
            template.root(),
            (depth, offline.layout().channels()),
            update,
        );
        probe::start(&offline.host, probe, &scenario.file)?;
        Ok(Self { offline, reporter: (depth == Depth::Report).then(|| Reporter::of(history.clone())), history })
    }

    fn probe(&self) -> AppDataRefMut<'_, Probe> {
        probe::probe(self.offline.host.lua())
    }

    fn step(&mut self, buffer: &mut Vec<f32>) -> Result<()> {
        let samples = self.offline.step(buffer);
        let (host, mut probe) = (self.offline.host.state(), probe::probe(self.offline.host.lua()));
        probe.listen(&host.engine, &self.offline.mixer, samples);
        drop((host, probe));
        self.reporter.iter_mut().try_for_each(|reporter| reporter.add(&mut self.offline, samples))
    }

    /// The errors that voices would meet once their banks were in.
    fn unfound_samples(&mut self) -> Result<Vec<Error>> {
        let facts = self.history.lock();
        let waiting = facts.voices.iter().rev().filter(|played| played.start.or(played.end).is_none());
        let waiting: BTreeMap<_, _> = waiting.map(|played| (played.sound.clone(), played.place.clone())).collect();
        drop(facts);
        let (mut engine, mut errors) = (self.offline.engine(), Vec::new());
        for (sound, place) in waiting {
            let lack = SoundName::new(&mut engine, &sound)?.lack(&mut engine)?;
            errors.extend(lack.map(|error| Error::new(error).at(place)));
        }
        Ok(errors)
    }

    /// Gives why it failed.
    fn finish(&mut self, scenario: &Scenario) -> Result<Vec<(f64, Error)>> {
        let (timeout, mut buffer) = (scenario.options.timeout.map_or(DEFAULT_TIMEOUT, Seconds::get), Vec::new());
        while !self.probe().is_over() && self.offline.engine().now() <= timeout {
            self.step(&mut buffer)?;
        }
        let now = self.offline.engine().now();
        let unfound = self.unfound_samples()?;
        let (probe, facts) = (self.probe(), self.history.lock());
        let errors = facts.errors.iter().enumerate().filter(|(index, _)| !probe.expected.contains(index));
        let mut errors: Vec<_> = errors.map(|(_, error)| error.clone()).collect();
        let own_place = Place::new(scenario.file.name(), scenario.line);
        errors.extend(unfound.into_iter().map(|error| (now, error)));
        if errors.is_empty() && probe.done {
            let message = "this expectation checks nothing; call one of its methods, as in expect(x):to_equal(true)";
            errors.extend(probe.unused.values().map(|place| (now, Error::new(message).at(place.clone()))));
        }
        if !probe.is_over() {
            let message =
                format!("it had not ended after {timeout} virtual seconds; give it a longer `timeout` if it needs one");
            errors.push((now, Error::new(message).at(own_place)));
        }
        Ok(errors)
    }
}

pub fn discover(template: &Template, file: &File) -> Result<Vec<Scenario>> {
    let listing = Scenario {
        file: file.clone(),
        index: 0,
        name: String::new(),
        line: None,
        options: ScenarioOptions::default(),
        pending: false,
        slug: String::new(),
    };
    let mut trial = ScenarioRun::start(template, &listing, Depth::Events, false)?;
    trial.step(&mut Vec::new())?;
    let (probe, facts) = (trial.probe(), trial.history.lock());
    let Some(mut found) = probe.found.clone().filter(|_| probe.done) else {
        let own = facts
            .errors
            .iter()
            .rfind(|(_, error)| error.place.as_ref().is_some_and(|place| *place.file == *file.name()));
        return Err(own
            .or(facts.errors.last())
            .map_or_else(|| Error::new("it waits outside any `it`").in_file(file.name()), |(_, error)| error.clone()));
    };
    let mut seen = Map::<String, u32>::default();
    for scenario in &mut found {
        let twins = seen.entry(self::slug(&scenario.name)).and_modify(|count| *count += 1).or_insert(1);
        scenario.slug =
            if *twins == 1 { self::slug(&scenario.name) } else { format!("{}.{twins}", self::slug(&scenario.name)) };
    }
    Ok(found)
}

pub fn run(template: &Template, scenario: &Scenario, update: bool) -> Outcome {
    let (began, Scenario { file, name, pending, .. }) = (Instant::now(), scenario);
    let mut outcome = Outcome { file: file.name().into(), name: name.clone(), skipped: *pending, ..Outcome::default() };
    if !pending && let Err(error) = judge(template, scenario, update, &mut outcome) {
        outcome.errors.push(if error.place.is_some() {
            error
        } else {
            error.at(Place::new(file.name(), scenario.line))
        });
    }
    Outcome { seconds: began.elapsed().as_secs_f64(), ..outcome }
}

fn judge(template: &Template, scenario: &Scenario, update: bool, outcome: &mut Outcome) -> Result<()> {
    ensure!(
        scenario.options.timeout.is_none_or(|timeout| timeout.get() <= 3600.0),
        "a timeout is 3600 seconds at most"
    );
    let mut depth = Depth::Events;
    let (trial, errors) = loop {
        let mut trial = ScenarioRun::start(template, scenario, depth, update)?;
        let errors = trial.finish(scenario)?;
        outcome.files.extend(trial.probe().written.iter().cloned());
        let wanted = trial.probe().wanted;
        match wanted.or((!errors.is_empty() && depth != Depth::Report).then_some(Depth::Report)) {
            Some(deeper) => depth = deeper,
            None => break (trial, errors),
        }
    };
    let facts = trial.history.lock();
    let printed = facts.events.iter().filter(|event| event["event"] == "print");
    outcome.output.extend(
        printed.filter_map(|event| event["text"].as_str()).flat_map(str::lines).map(|line| line.replace('\t', "  ")),
    );

    let folder = template.root().join(RESULTS).join(scenario.folder());
    let [wav, html]: [PathBuf; 2] = ["wav", "html"].map(|ending| folder.join(format!("{}.{ending}", scenario.slug)));
    let Some(&(failed_at, _)) = errors.first() else {
        // What an earlier failure left would mislead.
        [wav, html].iter().for_each(|stale| _ = std::fs::remove_file(stale));
        return Ok(());
    };
    let mut story = facts.story();
    story.retain(|(time, text)| *time <= failed_at && !text.starts_with("script_error"));
    outcome.output.extend(
        story[story.len().saturating_sub(TRACE_LINES)..].iter().map(|(time, text)| format!("{time:7.2} s  {text}")),
    );
    let mut seen = foldhash::HashSet::default();
    outcome.errors = errors
        .into_iter()
        .map(|(_, error)| error)
        .filter(|error| seen.insert(error.clone()))
        .take(MAX_ERRORS)
        .collect();
    drop(facts);

    std::fs::create_dir_all(&folder).map_err(|error| Error::from(error).in_file(folder.display()))?;
    let mut writer = WavWriter::create(&wav, crate::base::RATE, trial.offline.layout().channels(), Bits::Int16)?;
    writer.write(&trial.probe().samples).and_then(|()| writer.finish(None))?;
    trial.reporter.iter().try_for_each(|reporter| reporter.save(&scenario.name, &html))?;
    outcome.files.extend([wav, html]);
    Ok(())
}
