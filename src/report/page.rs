//! The report: one HTML page with all that it needs in it.

use super::history::{History, tell};
use super::waveform::Waveform;
use crate::base::{AtomicFile, Group, Map, RATE, Reason, Result, Word};
use crate::engine::Mark;
use crate::runtime::{Builder, Offline};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// How many things of each kind the map shows.
const MAX_MARKS: usize = 2000;
/// How many of the times and of the places at which a sound was not heard are kept.
const MAX_TIMES: usize = 8;
const MAX_PLACES: usize = 100;
/// For the events that are no voice's.
const MAX_EVENTS: usize = 200_000;

/// Gathers an offline run into a report.
pub struct Reporter {
    history: History,
    waveform: Option<Waveform>,
    /// For each tenth of a second: the cache's groups, its streams and its budget; the HDR window; the listener.
    rows: Vec<Vec<f64>>,
    /// A thing that moves is shown where it was first seen.
    marks: BTreeMap<String, Mark>,
}

impl Reporter {
    /// Has the run that `builder` opens traced for a report.
    pub fn attach(builder: Builder) -> (Builder, Self) {
        let (builder, history) = History::attach(builder);
        (builder, Self::of(history))
    }

    pub(crate) fn of(history: History) -> Self {
        Self { history, waveform: None, rows: Vec::new(), marks: BTreeMap::new() }
    }

    /// Call it with all the samples that `offline` renders, a tick's worth at a time or so.
    pub fn add(&mut self, offline: &mut Offline, samples: &[f32]) -> Result<()> {
        let waveform = match &mut self.waveform {
            Some(waveform) => waveform,
            none => none.insert(Waveform::new(offline.layout().channels())?),
        };
        waveform.add(samples);
        while self.rows.len() <= waveform.frames / (RATE as usize / 10) {
            let engine = offline.engine();
            let (stats, (top, bottom), ([x, y], _)) = (engine.cache_stats(), engine.hdr_window(), engine.listener());
            let bytes = stats.groups.into_values().chain([stats.streams, stats.budget]).map(|bytes| bytes as f64);
            if self.rows.len().is_multiple_of(10) {
                for mark in engine.marks(f64::INFINITY, MAX_MARKS).into_iter().filter(|mark| mark.kind != "sound") {
                    // An actor with no name cannot be told from itself a second later, so unless it has an ambient it is
                    // taken only at the start.
                    let moves = mark.kind == "actor" && !mark.name.is_empty();
                    let still = mark.kind != "actor" || mark.radius > 0.0 || self.rows.is_empty();
                    if (moves || still) && self.marks.len() < 4 * MAX_MARKS {
                        self.marks.entry(if moves { mark.name.clone() } else { format!("{mark:?}") }).or_insert(mark);
                    }
                }
            }
            self.rows.push(bytes.chain([top, bottom, x, y].map(|value| (value * 100.0).round() / 100.0)).collect());
        }
        Ok(())
    }

    /// Writes the page.
    pub fn save(&self, title: &str, path: &Path) -> Result<()> {
        // In a script element, only `<` can be anything but text.
        let data = self.data(title).to_string().replace('<', "\\u003c");
        let audio = self.waveform.as_ref().map(Waveform::encoded).unwrap_or_default();
        let (head, tail) = include_str!("page.html").split_once("<!-- parts -->").unwrap_or_default();
        let parts = [
            head,
            "<style>",
            include_str!("page.css"),
            "</style>\n<script id=\"data\" type=\"application/json\">",
            &data,
            "</script>\n<script id=\"sound\" type=\"text/plain\">",
            &audio,
            "</script>\n<script type=\"module\">",
            include_str!("audio.js"),
            include_str!("timeline.js"),
            include_str!("page.js"),
            "</script>",
            tail,
        ];
        AtomicFile::save(path, parts.concat().as_bytes())
    }

    fn data(&self, title: &str) -> Value {
        let facts = self.history.lock();
        let milliseconds = |seconds: f64| (seconds * 1000.0).round() as i64;
        let (mut lanes, mut unheard) = (Map::<&str, Vec<i64>>::default(), BTreeMap::new());
        for played in &facts.voices {
            // Three numbers a voice: its start, its length or -1 if it never ended, and why it was not heard from 1.
            let (from, reason) = (milliseconds(played.start.unwrap_or(played.time)), played.why_not());
            let length = played.end.map_or(-1, |end| (milliseconds(end) - from).max(0));
            lanes.entry(&played.sound).or_default().extend([
                from,
                length,
                reason.map_or(0, |reason| reason as i64 + 1),
            ]);
            if let Some(reason) = reason {
                let key = (&played.sound, &played.asked, reason, played.place.as_ref().map(ToString::to_string));
                let (count, times, places): &mut (usize, Vec<_>, Vec<_>) = unheard.entry(key).or_default();
                *count += 1;
                times.extend((*count <= MAX_TIMES).then_some(played.time));
                places.extend(played.position.filter(|_| *count <= MAX_PLACES).map(|[x, y, _]| [x as f32, y as f32]));
            }
        }
        let mut lanes: Vec<_> = lanes.into_iter().collect();
        lanes.sort_unstable();
        let unheard = unheard.into_iter().map(|((sound, asked, reason, place), (count, times, places))| {
            json!({ "sound": sound, "asked": asked, "reason": reason, "place": place, "count": count, "times": times, "places": places })
        });
        let events = facts.events.iter().filter_map(|event| {
            Some(json!([event["time"], event["event"], tell(event)?, event["hint"], event["refs"], event["song"]]))
        });
        let mut problems: Vec<_> = facts
            .errors
            .iter()
            .map(|(_, error)| format!("error: {error}"))
            .chain(facts.warnings.iter().map(|warning| format!("warning: {warning}")))
            .collect();
        problems.sort();
        problems.dedup();
        json!({
            "title": title,
            "seconds": self.waveform.as_ref().map_or(0.0, |waveform| waveform.frames as f64 / f64::from(RATE)),
            "audio": self.waveform.as_ref().map(Waveform::figures),
            "reasons": Reason::ALL,
            "groups": Group::ALL,
            "lanes": lanes,
            "unheard": unheard.collect::<Vec<_>>(),
            "events": events.take(MAX_EVENTS).collect::<Vec<_>>(),
            "problems": problems,
            "rows": self.rows,
            "marks": self.marks.values().collect::<Vec<_>>(),
        })
    }
}
