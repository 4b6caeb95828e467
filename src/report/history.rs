//! A run's trace, with the events of each voice gathered into one record.

use crate::base::{Error, Event, Map, Place, Reason, Record, to_seconds};
use crate::runtime::Builder;
use serde::Serialize;
use serde_json::Value;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// One voice, from its play to its end. Times are in seconds.
#[derive(Clone, Serialize)]
pub struct Played {
    pub sound: Arc<str>,
    /// The patch, or the replaced sound, that was asked for.
    pub asked: Option<Arc<str>>,
    #[serde(flatten)]
    pub place: Option<Place>,
    pub position: Option<[f64; 3]>,
    pub time: f64,
    /// When it was first heard.
    pub start: Option<f64>,
    #[serde(rename = "finish")]
    pub end: Option<f64>,
    /// Why it was first unheard.
    pub unheard: Option<Reason>,
    /// Why it ended.
    pub reason: Option<Reason>,
}

impl Played {
    /// Why it was never heard, if it was not and that is known.
    pub fn why_not(&self) -> Option<Reason> {
        self.unheard.or(self.reason).filter(|_| self.start.is_none())
    }
}

#[derive(Default)]
pub struct Facts {
    /// By number, from 1.
    pub voices: Vec<Played>,
    /// Every record that is not a voice's.
    pub events: Vec<Value>,
    /// Each with its time.
    pub errors: Vec<(f64, Error)>,
    pub warnings: Vec<Error>,
    names: Map<Arc<str>, ()>,
}

#[derive(Clone)]
pub struct History(Arc<Mutex<Facts>>);

impl History {
    pub fn attach(builder: Builder) -> (Builder, Self) {
        let history = Self(Arc::default());
        let theirs = history.clone();
        (builder.trace(move |record| theirs.lock().take(record)), history)
    }

    pub fn lock(&self) -> MutexGuard<'_, Facts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Facts {
    fn name(&mut self, name: &str) -> Arc<str> {
        let known = self.names.get_key_value(name).map(|(known, ())| known.clone());
        known.unwrap_or_else(|| self.names.entry(name.into()).insert_entry(()).key().clone())
    }

    fn take(&mut self, record: &Record) {
        let index = |voice: &u64| *voice as usize - 1;
        match &record.event {
            Event::Play { sound, asked, position, place, .. } => {
                let (sound, asked) = (self.name(sound), asked.map(|asked| self.name(asked)));
                let place = place.as_ref().map(|place| Place::new(self.name(&place.file), place.line));
                let (time, position, (start, end, unheard, reason)) = (record.time, *position, Default::default());
                self.voices.push(Played { sound, asked, place, position, time, start, end, unheard, reason });
            }
            Event::VoiceStart { voice, frame, .. } => {
                _ = self.voices[index(voice)].start.get_or_insert(to_seconds(*frame))
            }
            Event::VoiceVirtual { voice, reason, .. } => _ = self.voices[index(voice)].unheard.get_or_insert(*reason),
            Event::VoiceEnd { voice, reason, frame, .. } => {
                let played = &mut self.voices[index(voice)];
                (played.end, played.reason) = (Some(to_seconds(*frame)), Some(*reason));
            }
            Event::Shake { .. } | Event::Rumble { .. } => {}
            event => {
                match event {
                    Event::Error(error) | Event::ScriptError(error) => {
                        self.errors.push((record.time, (*error).clone()))
                    }
                    Event::Warning(warning) => self.warnings.push((*warning).clone()),
                    _ => {}
                }
                self.events.extend(serde_json::to_value(record));
            }
        }
    }

    /// What happened, in order, each thing as its time and a line of text. Lines of scripts are left out, and so is
    /// what Hark's own bookkeeping emits.
    pub fn story(&self) -> Vec<(f64, String)> {
        let mut story = Vec::new();
        for played in &self.voices {
            let (sound, why_not) = (&played.sound, played.why_not());
            story.extend(played.start.map(|start| (start, format!("heard {sound}"))));
            story.extend(why_not.map(|reason| (played.time, format!("not heard {sound}: {reason}"))));
            story.extend(
                played.start.and(played.end).zip(played.reason).map(|(end, reason)| (end, format!("{reason} {sound}"))),
            );
        }
        story.extend(self.events.iter().filter_map(|event| Some((event["time"].as_f64()?, tell(event)?))));
        story.sort_by(|a, b| a.0.total_cmp(&b.0));
        story
    }
}

/// A record that is not a voice's, as a line of text. Baselines store these lines, so their wording is a stored format.
pub fn tell(event: &Value) -> Option<String> {
    let kind = event["event"].as_str()?;
    let keys: &[&str] = match kind {
        "emit" if event["name"].as_str()?.starts_with("flow ") || event["name"] == "script_ended" => return None,
        "emit" => &["name"],
        "hint_load" | "hint_unload" => &["hint"],
        "level_start" | "level_end" => &["level"],
        "music" => &["song", "section", "transition"],
        "zone" => &["zone"],
        "trigger" => &["crossing", "volume", "actor"],
        "setting" => &["name", "value"],
        "reload" | "remove" => &["file"],
        "script_error" | "error" => &["message"],
        _ => return None,
    };
    let word = |value: &Value| {
        value.as_str().map_or_else(|| if value.is_null() { "-".into() } else { value.to_string() }, String::from)
    };
    Some(keys.iter().fold(kind.to_string(), |text, &key| format!("{text} {}", word(&event[key]))))
}
