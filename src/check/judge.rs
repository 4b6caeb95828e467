//! What a finished run shows: its errors, and how it used its hints.

use super::runs::{CheckRun, Seen};
use super::source::Sources;
use super::{Checked, Severity};
use crate::base::{AssetPath, Error, ErrorKind, Map, Place, Reason, fold};
use serde_json::Value;
use std::collections::BTreeSet;

/// A hint that is loaded this soon after its last reference went is being reloaded rapidly.
const RAPID: f64 = 2.0;

fn place_of(event: &Value) -> Option<Place> {
    Some(Place::new(event["file"].as_str()?, event["line"].as_u64().map(|line| line as u32)))
}

impl CheckRun<'_> {
    pub fn judge(mut self, sources: &Sources) -> (Checked, Seen) {
        let (history, mut seen) = (self.history.clone(), Seen::default());
        let facts = history.lock();
        facts.errors.iter().for_each(|(_, error)| self.found.add(Severity::Error, "run", error.clone(), None));
        // Gaps come of this disk, and the count of streams speaks of that.
        for warning in facts.warnings.iter().filter(|warning| warning.kind != ErrorKind::Underrun) {
            let severity = if warning.kind == ErrorKind::NoRoom { Severity::Error } else { Severity::Warning };
            self.found.add(severity, "run", warning.clone(), None);
        }
        let engine = self.offline.engine();
        (seen.hints, seen.patches) =
            (engine.cache().defined.keys().cloned().collect(), engine.patch_names().map(String::from).collect());
        seen.files.extend(engine.files_of(|_| true));
        let (cache, mut hints) = (engine.cache(), self.content.hints.clone());
        for name in &seen.hints {
            let items = cache.defined.get(name.as_str()).into_iter().flatten();
            hints.insert(name.clone(), items.flat_map(|item| cache.paths_of(item)).collect());
        }
        drop(engine);

        // When each file was in memory, as the times at which that changed.
        let mut changes = Map::<&str, Vec<(f64, bool)>>::default();
        for event in facts.events.iter().filter(|event| event["event"] == "cache") {
            let held =
                ["cached", "removable"].contains(&event["state"].as_str().unwrap_or("")) && event["group"] != "demand";
            changes
                .entry(event["file"].as_str().unwrap_or(""))
                .or_default()
                .push((event["time"].as_f64().unwrap_or(0.0), held));
        }
        let mut asked = BTreeSet::new();
        for played in &facts.voices {
            let Ok(path) = AssetPath::new(played.sound.split('#').next().unwrap_or("")) else { continue };
            let held = changes.get(path.as_str()).is_some_and(|changes| {
                changes[..changes.partition_point(|change| change.0 <= played.time)]
                    .last()
                    .is_some_and(|change| change.1)
            });
            let mut is_preloaded = || {
                self.offline.engine().cache_entry(&path).is_some_and(|entry| entry.group <= crate::base::Group::Level)
            };
            if !held
                && played.place.is_some()
                && asked.insert((path.clone(), played.place.as_ref().map(ToString::to_string)))
                && !is_preloaded()
                && let Some((hint, _)) = hints.iter().find(|(_, files)| files.contains(&path))
            {
                let message =
                    format!("'{path}' is played before its hint '{hint}' is in; load the hint earlier, or wait for it");
                self.found.add(Severity::Warning, "played_early", Error::new(message).at(played.place.clone()), None);
            }
            // One that has a hint has been played early.
            if played.why_not() == Some(Reason::TooLate) && !hints.values().any(|files| files.contains(&path)) {
                let message = format!(
                    "'{path}' is not heard on a slow disk, because it loads too late; cache it, or load a hint for it"
                );
                self.found.add(Severity::Warning, "too_late", Error::new(message).at(played.place.clone()), None);
            }
            seen.files.insert(path);
        }
        self.judge_hints(&facts.events, sources);
        (self.found, seen)
    }

    fn judge_hints(&mut self, events: &[Value], sources: &Sources) {
        // For each hint: where a script last loaded it, how often scripts have, and when it last had no references.
        let mut hints = std::collections::BTreeMap::<&str, (Option<Place>, u32, Option<f64>)>::new();
        for event in events {
            let (Some(hint), Some(time)) = (event["hint"].as_str(), event["time"].as_f64()) else { continue };
            let (place, loads, freed_at) = hints.entry(hint).or_default();
            if event["event"] == "hint_unload" {
                *freed_at = (event["refs"] == 0).then_some(time);
                continue;
            }
            (*place, *loads) = (place_of(event).or(place.take()), *loads + u32::from(place_of(event).is_some()));
            if freed_at.take().is_some_and(|freed_at| time - freed_at < RAPID) {
                let message =
                    format!("hint '{hint}' is rapidly reloaded, within {RAPID} s of its release; hold it for longer");
                self.found.add(Severity::Warning, "hint_churn", Error::new(message).at(place.clone()), None);
            }
        }
        for (hint, (place, loads, _)) in hints {
            // Its release may lie on a way that this run did not take.
            let has_release = sources.is_given_any("hints.unload")
                || sources.given_to("hints.unload").any(|literal| fold(&literal.text) == hint);
            if loads > u32::from(has_release) && self.offline.engine().hint_refs(hint) > u32::from(has_release) {
                let message = format!(
                    "hint '{hint}' is never released; unload it, or list its files as the level's or as globals"
                );
                self.found.add(Severity::Warning, "hint_leak", Error::new(message).at(place), None);
            }
        }
    }
}
