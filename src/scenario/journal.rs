//! Every record of a run in its order, and finding those that a scenario asks for.

use super::sounds::SoundName;
use crate::base::{AssetPath, CacheState, Error, Event, Group, Reason, Record, Result, Word, ensure, fold, suggest};
use crate::engine::Engine;
use crate::runtime::Builder;
use serde::Serialize;
use serde_json::{Map, Value};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Records>>);

#[derive(Default)]
pub struct Records {
    /// As JSON, which is far smaller than its values. Few are ever read.
    lines: Vec<String>,
    /// The place of each voice's play.
    pub plays: Vec<usize>,
}

#[derive(Serialize)]
pub struct Moment {
    time: f64,
    order: usize,
}

impl Journal {
    pub fn attach(builder: Builder) -> (Builder, Self) {
        let journal = Self::default();
        let theirs = journal.clone();
        (builder.trace(move |record| theirs.lock().take(record)), journal)
    }

    pub fn lock(&self) -> MutexGuard<'_, Records> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The records of the kind `name` that have `fields`, and the emits of that name.
    pub fn find(&self, engine: &mut Engine, name: &str, fields: &Map<String, Value>) -> Result<Vec<Moment>> {
        let fields: Vec<_> =
            fields.iter().map(|(key, value)| Ok((key, Wanted::new(engine, key, value)?))).collect::<Result<_>>()?;
        // The start and the end of a level are both recorded and emitted.
        let emits_count = !["level_start", "level_end"].contains(&name);
        let (records, quoted) = (self.lock(), Value::from(name).to_string());
        let candidates = records.lines.iter().enumerate().filter(|(_, line)| line.contains(&quoted));
        let found = candidates.filter_map(|(order, line)| {
            let record: Value = serde_json::from_str(line).ok()?;
            let named = record["event"] == name || (emits_count && record["event"] == "emit" && record["name"] == name);
            let fits = named && fields.iter().all(|(key, wanted)| wanted.fits(&record[key.as_str()]));
            fits.then_some(Moment { time: record["time"].as_f64()?, order })
        });
        let found: Vec<_> = found.collect();
        // A misspelt name would never happen. One that has been recorded may since have been released.
        for (key, wanted) in fields.iter().filter(|_| found.is_empty()) {
            let is_new = |name: &str| !records.lines.iter().any(|line| line.contains(&Value::from(name).to_string()));
            match wanted {
                Wanted::Sound(sound) if is_new(&sound.name) => sound.lack(engine)?.map_or(Ok(()), Err)?,
                Wanted::Name(hint) if *key == "hint" && is_new(hint) && !engine.cache().has_hint(hint) => {
                    return Err(Error::new(engine.cache().unknown_hint(hint)));
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

impl Records {
    fn take(&mut self, record: &Record) {
        self.plays.extend(matches!(record.event, Event::Play { .. }).then_some(self.lines.len()));
        self.lines.extend(serde_json::to_string(record));
    }
}

/// What one field of a record must be.
enum Wanted<'a> {
    Sound(Box<SoundName>),
    /// Folded. Letter case and the kind of slash do not matter.
    Name(String),
    Exactly(&'a Value),
}

impl<'a> Wanted<'a> {
    fn new(engine: &mut Engine, key: &str, value: &'a Value) -> Result<Self> {
        let Some(text) = value.as_str() else { return Ok(Self::Exactly(value)) };
        match key {
            "sound" | "asked" => return Ok(Self::Sound(SoundName::new(engine, text)?.into())),
            "file" | "level" | "song" => return Ok(Self::Name(AssetPath::new(text)?.to_string())),
            "hint" | "section" | "zone" | "volume" | "actor" => return Ok(Self::Name(fold(text).into())),
            "reason" => return Ok(Self::Name(Reason::parse(text)?.as_str().into())),
            "state" => return Ok(Self::Name(CacheState::parse(text)?.as_str().into())),
            "group" => return Ok(Self::Name(Group::parse(text)?.as_str().into())),
            "crossing" => {
                let known = ["enter", "leave"];
                ensure!(known.contains(&text), "unknown crossing '{text}'{}", suggest(text, known));
            }
            _ => {}
        }
        Ok(Self::Exactly(value))
    }

    fn fits(&self, got: &Value) -> bool {
        match self {
            Self::Sound(sound) => got.as_str().is_some_and(|got| sound.covers(got)),
            Self::Name(name) => got.as_str().is_some_and(|got| fold(got) == **name),
            Self::Exactly(value) => same(value, got),
        }
    }
}

/// As Lua compares numbers: 1 is 1.0.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        _ => a == b,
    }
}
