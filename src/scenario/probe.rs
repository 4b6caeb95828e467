//! What a scenario's Lua can ask about its run. `scripts/lib/hark/expect.lua` is built on these calls.

use super::baseline::Baselines;
use super::journal::Journal;
use super::measure::Clip;
use super::run::{Depth, Scenario, ScenarioOptions};
use super::sounds::SoundName;
use crate::base::{
    AssetPath, Error, Map, Number, Place, RATE, Result, Seconds, TICK, bail, ensure, fold, options, suggest,
};
use crate::engine::Engine;
use crate::mixer::Mixer;
use crate::report::History;
use crate::script::api::plain;
use crate::script::binding::bindings;
use crate::script::{Host, diagnose, host_state};
use crate::vfs::{Edit, File};
use mlua::{AppDataRefMut, BorrowedStr, Lua, LuaSerdeExt, LuaString, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

options! {
    Span {
        /// Seconds. The default is the start.
        from: Seconds,
        /// The default is now.
        to: Seconds,
        /// What that bus gives, in place of the whole mix.
        bus: String,
    }
}

#[derive(serde::Serialize)]
struct Ordered<P> {
    #[serde(flatten)]
    played: P,
    order: usize,
}

pub struct Probe {
    scenario: Scenario,
    history: History,
    journal: Journal,
    /// Where each expectation was made that has had no method called, by its number.
    pub unused: BTreeMap<u32, Option<Place>>,
    made: u32,
    baselines: Baselines,
    /// The scenarios that the file has declared, while they are being listed.
    pub found: Option<Vec<Scenario>>,
    pub done: bool,
    /// The places among the run's errors of those that the scenario has said it expects.
    pub expected: BTreeSet<usize>,
    depth: Depth,
    channels: usize,
    /// It has asked for more than this run works out.
    pub wanted: Option<Depth>,
    pub samples: Vec<f32>,
    /// Each bus's first frame and its sound from then on.
    buses: Map<String, (usize, Vec<[f32; 2]>)>,
    /// With over two channels, each bus's peak over all of them in dBFS, for each tick from its first frame.
    peaks: Map<String, Vec<f32>>,
    pub written: Vec<PathBuf>,
}

impl Probe {
    pub fn new(
        scenario: &Scenario,
        (history, journal): (History, Journal),
        root: &Path,
        (depth, channels): (Depth, usize),
        update: bool,
    ) -> Self {
        let baselines = Baselines::new(root, scenario, update);

        Self {
            scenario: scenario.clone(),
            history,
            journal,
            unused: BTreeMap::new(),
            made: 0,
            peaks: Map::default(),
            baselines,
            found: (scenario.index == 0).then(Vec::new),
            done: false,
            expected: BTreeSet::new(),
            depth,
            channels,
            wanted: None,
            samples: Vec::new(),
            buses: Map::default(),
            written: Vec::new(),
        }
    }

    pub fn is_over(&self) -> bool {
        self.done || self.wanted.is_some()
    }

    /// Takes in the tick that has just been mixed.
    pub fn listen(&mut self, engine: &Engine, mixer: &Mixer, samples: &[f32]) {
        self.samples.extend(if self.depth >= Depth::Mix { samples } else { &[] });
        if self.depth >= Depth::Buses {
            for (id, name) in engine.bus_names() {
                let (_, sound) = self.buses.entry(name.into()).or_insert((mixer.clock() as usize - TICK, Vec::new()));
                mixer.tap(id, sound);
            }
            for (name, peak) in if self.channels > 2 { engine.meters() } else { Vec::new() } {
                self.peaks.entry(name).or_default().push(peak);
            }
        }
    }

    /// A bus's peak in the ticks that a span touches. It takes in the channels that a clip of that bus lacks.
    fn surround_peak(&self, Span { from, to, bus }: &Span) -> Option<f64> {
        let name = fold(bus.as_deref()?);
        let (start, peaks) = (self.buses.get(&*name)?.0, self.peaks.get(&*name)?);
        let frame = |time: Seconds| (time.frames() as usize).saturating_sub(start);
        let (first, end) = (from.map_or(0, frame) / TICK, to.map_or(usize::MAX, frame).div_ceil(TICK));
        peaks.iter().take(end).skip(first).copied().reduce(f32::max).map(f64::from)
    }

    fn clip(&mut self, Span { from, to, bus }: &Span, now: f64) -> Result<Clip> {
        let (needed, channels) = (if bus.is_some() { Depth::Buses } else { Depth::Mix }, self.channels);
        self.wanted = (needed > self.depth).then_some(needed).or(self.wanted);
        ensure!(self.wanted.is_none(), "the sound is not being mixed");
        let (from, to) = (from.map_or(0.0, Seconds::get), to.map_or(now, Seconds::get));
        ensure!(to <= now + 1e-6, "{to} s is still to come; it is {now} s, so wait for it first");
        let [first, end] = [from, to].map(|seconds| (seconds * f64::from(RATE)).round() as usize);
        let nothing = || format!("there is no sound to measure from {from} s to {to} s; wait first");
        ensure!(first < end, "{}", nothing());
        let clip = match bus.as_deref().map(fold) {
            // The limiter's look-ahead still holds the last few frames.
            None => Clip {
                samples: self
                    .samples
                    .get(first * channels..self.samples.len().min(end * channels))
                    .unwrap_or_default()
                    .to_vec(),
                channels,
            },
            Some(name) => {
                let Some((start, sound)) = self.buses.get(&*name) else {
                    bail!("unknown bus '{name}'{}", suggest(&name, self.buses.keys().map(String::as_str)))
                };
                let frames = (first..end)
                    .map(|frame| frame.checked_sub(*start).and_then(|frame| sound.get(frame)).unwrap_or(&[0.0; 2]));
                Clip {
                    samples: frames.flat_map(|frame| &frame[..channels.min(2)]).copied().collect(),
                    channels: channels.min(2),
                }
            }
        };
        ensure!(!clip.samples.is_empty(), "{}", nothing());
        Ok(clip)
    }
}

pub fn probe(lua: &Lua) -> AppDataRefMut<'_, Probe> {
    lua.app_data_mut().expect("a scenario's runtime has a probe before any of it runs")
}

fn clip(lua: &Lua, span: &Span) -> Result<Clip> {
    let now = host_state(lua).engine.now();
    probe(lua).clip(span, now)
}

/// Has the first tick run the scenario.
pub fn start(host: &Host, probe: Probe, file: &File) -> Result<()> {
    let (lua, index, environment) = (host.lua(), probe.scenario.index, host.guest_environment()?);
    lua.set_app_data(probe);
    host.state().endless = true;
    let calls = lua.create_table()?;
    for binding in BINDINGS {
        calls.raw_set(
            binding.name,
            lua.create_function(|lua, arguments| {
                (binding.run)(lua, arguments).map_err(|error| diagnose::raise(lua, error))
            })?,
        )?;
    }
    let body = host.compile_guest(file.name(), &file.text()?, &environment)?;
    let run = host.compile_guest(
        &format!("{}scenario", diagnose::OWN_CHUNK),
        "require('hark.scenario').run(...)",
        &environment,
    )?;
    host.start_guest(run, (calls, environment, body, index))
}

bindings! {
    /// Checks a scenario's options, and lists it.
    fn "declare"(lua, name: String, options: ScenarioOptions, pending: bool) {
        let (line, probe) = (diagnose::here(lua).and_then(|place| place.line), &mut *probe(lua));
        if let Some(found) = &mut probe.found {
            found.push(Scenario { index: found.len() + 1, name, line, options, pending, ..probe.scenario.clone() });
        }
    }

    /// Ends the run after this tick.
    fn "finish"(lua) {
        probe(lua).done = true;
    }

    /// The voices of a sound, a bank or a patch, or all voices.
    fn "voices"(lua, name: Option<BorrowedStr>) {
        let name = name.map(|name| SoundName::new(&mut host_state(lua).engine, &name)).transpose()?;
        let is_named = |own: &str| name.as_ref().is_none_or(|name| name.covers(own));
        let history = probe(lua).history.clone();
        let journal = probe(lua).journal.clone();
        let (facts, records) = (history.lock(), journal.lock());
        let voices = facts.voices.iter().zip(&records.plays);
        let named =
            voices.filter(|(played, _)| is_named(&played.sound) || played.asked.as_deref().is_some_and(is_named));
        plain(lua, &Vec::from_iter(named.map(|(played, &order)| Ordered { played, order })))?
    }

    /// A sound's name as the trace spells it.
    fn "spelling"(lua, name: BorrowedStr) {
        SoundName::new(&mut host_state(lua).engine, &name)?.name
    }

    /// Why the project has no file, sample or patch of this name, if it has none.
    fn "lacks"(lua, name: BorrowedStr) {
        let engine = &mut host_state(lua).engine;
        SoundName::new(engine, &name)?.lack(engine)?.map(|error| error.message)
    }

    /// When the trace had a record of this kind with these fields, or an emit of this name.
    fn "occurrences"(lua, name: BorrowedStr, fields: Value) {
        let fields = lua.from_value::<Option<_>>(fields)?;
        let journal = probe(lua).journal.clone();
        let found = journal.find(&mut host_state(lua).engine, &name, &fields.unwrap_or_default())?;
        plain(lua, &found)?
    }

    /// Notes an expectation, and gives its number.
    fn "make_expectation"(lua) {
        let (place, probe) = (diagnose::here(lua), &mut *probe(lua));
        probe.made = probe.made.wrapping_add(1);
        probe.unused.insert(probe.made, place);
        probe.made
    }

    /// Notes that an expectation has had a method called.
    fn "use_expectation"(lua, number: u32) {
        probe(lua).unused.remove(&number);
    }

    /// Excuses the expectations of the file's body, which may be there for other scenarios.
    fn "forget_expectations"(lua) {
        probe(lua).unused.clear();
    }

    /// The trace, but for the events of voices.
    fn "events"(lua) {
        let history = probe(lua).history.clone();
        plain(lua, &history.lock().events)?
    }

    /// Marks the errors so far that have `text` in them as expected, and gives how many there are.
    fn "excuse"(lua, text: String) {
        let probe = &mut *probe(lua);
        let facts = probe.history.lock();
        let matching: Vec<_> = facts.errors.iter().enumerate().filter(|(_, (_, error))| fold(&error.to_string()).contains(&*fold(&text))).collect();
        probe.expected.extend(matching.iter().map(|(index, _)| index));
        matching.len()
    }

    /// The most bytes that the cache has held, and the references to each hint that is held.
    fn "cache"(lua) {
        let host = host_state(lua);
        let mut held = BTreeMap::<_, u32>::new();
        host.engine.held_hints().for_each(|hint| *held.entry(hint.to_string()).or_default() += 1);
        let peak = host.engine.cache().peak();
        drop(host);
        (peak, held)
    }

    /// One figure of the sound in a span.
    fn "measure"(lua, span: Span, figure: BorrowedStr) {
        let (clip, from) = (clip(lua, &span)?, span.from.map_or(0.0, Seconds::get));
        match &*figure {
            "clicks" => plain(lua, &Vec::from_iter(clip.clicks().into_iter().map(|time| from + time)))?,
            "level" => Value::Number(clip.level()),
            "peak" => Value::Number(probe(lua).surround_peak(&span).into_iter().fold(clip.peak(), f64::max)),
            "lufs" => Value::Number(clip.lufs()?),
            "pan" => plain(lua, &clip.pan())?,
            _ => plain(lua, &clip.pitch())?,
        }
    }

    /// Compares the trace so far with its baseline, and gives the first difference.
    fn "compare_trace"(lua, name: Option<String>, seconds: Seconds) {
        let probe = &mut *probe(lua);
        let story = probe.history.lock().story();
        probe.baselines.trace(name, &story, seconds.get(), &mut probe.written)?
    }

    /// Compares the sound in a span with its baseline, and gives the first difference.
    fn "compare_sound"(lua, span: Span, name: Option<String>, decibels: Number) {
        let (clip, probe) = (clip(lua, &span)?, &mut *probe(lua));
        probe.baselines.sound(name, &clip, decibels.get(), &mut probe.written)?
    }

    /// A file of the project, as the run has it.
    fn "read"(lua, path: AssetPath) {
        let file = host_state(lua).project().get(path.as_str()).cloned().ok_or_else(|| Error::new(format!("there is no {path}")))?;
        lua.create_string(if ["lua", "xml", "txt"].contains(&path.extension()) { file.text().map(String::into_bytes) } else { file.typed_bytes() }?)?
    }

    /// Edits a file in memory. With no text, it is taken away.
    fn "edit"(lua, path: String, text: Value) {
        let bytes = text.as_string().map(|text: &LuaString| text.as_bytes().to_vec().into());
        host_state(lua).reloads.edit([Edit::new(&path, bytes)?])
    }

    /// Whether an edit has yet to take effect or fail.
    fn "reloading"(lua) {
        host_state(lua).reloads.is_busy()
    }
}
