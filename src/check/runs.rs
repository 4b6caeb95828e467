//! Running each level on each platform, on a slow disk, and watching how it uses its hints and streams.

use super::content::Content;
use super::source::Sources;
use super::{Checked, Severity};
use crate::base::{AssetPath, Error, Map, Place, Result, Seconds, Vector, fold, in_parallel};
use crate::report::History;
use crate::runtime::{Offline, Template};
use serde_json::Value;
use std::collections::BTreeSet;

const MAX_STREAMS: usize = 3;
/// A hint that is loaded this soon after its last reference went is being reloaded rapidly.
const RAPID: f64 = 2.0;
/// The player visits this many triggers at most, at this many metres a second but for no longer than `LONGEST_LEG`.
const MAX_VISITS: usize = 100;
const SPEED: f64 = 5.0;
const LONGEST_LEG: f64 = 8.0;
/// Seconds that it stays in each, and that a level is given to do something.
const STAY: f64 = 3.0;

/// What the runs met that reading the scripts might not show.
#[derive(Default)]
pub struct Seen {
    pub files: BTreeSet<AssetPath>,
    pub hints: BTreeSet<String>,
    pub patches: BTreeSet<String>,
}

struct Run<'a> {
    offline: Offline,
    history: History,
    content: &'a Content,
    found: Checked,
    too_many_streams: bool,
}

pub fn check(template: &Template, content: &Content, sources: &Sources, seconds: f64, checked: &mut Checked) -> Seen {
    let levels = [None].into_iter().chain(content.levels.iter().map(Some));
    let runs: Vec<_> =
        levels.flat_map(|level| content.platforms.iter().map(move |platform| (level, platform))).collect();
    let results = in_parallel(&runs, |(level, platform)| {
        let builder = template.builder(&[("disk", "dvd")]).set("platform", platform);
        let (builder, history) = History::attach(level.iter().fold(builder, |builder, level| builder.level(level)));
        let mut run =
            Run { offline: builder.offline()?, history, content, found: Checked::default(), too_many_streams: false };
        run.play(seconds).map(|()| run.judge(sources))
    });
    let mut seen = Seen::default();
    for ((level, platform), result) in runs.iter().zip(results) {
        let (findings, own) = result.unwrap_or_else(|error| {
            checked.add(Severity::Error, "run", error, None);
            Default::default()
        });
        let level = level.map_or("the main script".into(), |level| format!("level {level}"));
        let context = if content.platforms.len() > 1 { format!("{level} on {platform}") } else { level };
        findings
            .findings
            .into_iter()
            .for_each(|found| checked.add(found.severity, found.kind, found.error, Some(&context)));
        seen.files.extend(own.files);
        seen.hints.extend(own.hints);
        seen.patches.extend(own.patches);
    }
    seen
}

fn place_of(event: &Value) -> Option<Place> {
    Some(Place::new(event["file"].as_str()?, event["line"].as_u64().map(|line| line as u32)))
}

impl Run<'_> {
    /// Lets the level run by itself until it quits or is idle. Then the player goes to each trigger, and back.
    fn play(&mut self, seconds: f64) -> Result<()> {
        self.offline.mixer.deafen();
        self.offline.host.shared().endless = true;
        let (quit, has_quit) = std::sync::mpsc::channel();
        self.offline.on("quit", move |_| _ = quit.send(()))?;
        self.run(seconds, |offline| {
            has_quit.try_recv().is_ok() || (offline.ends_at().is_some() && offline.engine().now() >= STAY)
        });

        let (mut engine, mut visits) = (self.offline.engine(), Vec::new());
        let (player, scale) = (engine.local_player(), engine.settings().units_per_meter);
        let home = engine.position(player).unwrap_or_default().0;
        let mut ahead: Vec<_> = engine
            .volumes
            .iter()
            .filter_map(|(_, volume)| volume.shape.as_ref().map(|shape| shape.bounds().0.midpoint(shape.bounds().1)))
            .collect();
        while visits.len() < MAX_VISITS {
            let here: glam::DVec3 = visits.last().copied().unwrap_or(home);
            let Some(nearest) =
                (0..ahead.len()).min_by(|&a, &b| ahead[a].distance(here).total_cmp(&ahead[b].distance(here)))
            else {
                break;
            };
            visits.push(ahead.swap_remove(nearest));
        }
        visits.extend(visits.first().map(|_| home));
        for to in visits {
            let time = (engine.position(player).unwrap_or_default().0.distance(to) / (SPEED * scale)).min(LONGEST_LEG);
            engine.move_to(player, Vector(to), Seconds::nearest(time));
            drop(engine);
            self.run(time + STAY, |_| false);
            engine = self.offline.engine();
        }
        Ok(())
    }

    fn run(&mut self, seconds: f64, mut is_over: impl FnMut(&mut Offline) -> bool) {
        let (end, mut buffer) = (self.offline.engine().now() + seconds, Vec::new());
        while self.offline.engine().now() < end && !is_over(&mut self.offline) {
            self.offline.step(&mut buffer);
            let engine = self.offline.engine();
            let streams = engine.streams();
            if streams.len() > MAX_STREAMS && !std::mem::replace(&mut self.too_many_streams, true) {
                let facts = self.history.lock();
                let place = facts
                    .voices
                    .iter()
                    .rfind(|played| streams.contains(&&*played.sound))
                    .and_then(|played| played.place.clone());
                let message = format!(
                    "{} streams play at once beside music and dialog, and a slow disk feeds {MAX_STREAMS}: {}",
                    streams.len(),
                    streams[..streams.len().min(8)].join(", ")
                );
                self.found.add(Severity::Warning, "too_many_streams", Error::new(message).at(place), None);
            }
        }
    }

    fn judge(mut self, sources: &Sources) -> (Checked, Seen) {
        let (history, mut seen) = (self.history.clone(), Seen::default());
        let facts = history.lock();
        facts.errors.iter().for_each(|(_, error)| self.found.add(Severity::Error, "run", error.clone(), None));
        // Gaps come of this disk, and the count of streams speaks of that.
        for warning in facts.warnings.iter().filter(|warning| !warning.message.contains("has gaps")) {
            let severity = if warning.message.starts_with("no room") { Severity::Error } else { Severity::Warning };
            self.found.add(severity, "run", warning.clone(), None);
        }
        let engine = self.offline.engine();
        (seen.hints, seen.patches) =
            (engine.io.cache.defined.names().cloned().collect(), engine.patch_names().map(String::from).collect());
        seen.files.extend(engine.files_of(|_| true));
        let (cache, mut hints) = (&engine.io.cache, self.content.hints.clone());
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
            let has_release = sources.given_to("hints.unload", 0).any(|literal| fold(&literal.text) == hint);
            if loads > u32::from(has_release) && self.offline.engine().hint_refs(hint) > u32::from(has_release) {
                let message = format!(
                    "hint '{hint}' is never released; unload it, or list its files as the level's or as globals"
                );
                self.found.add(Severity::Warning, "hint_leak", Error::new(message).at(place), None);
            }
        }
    }
}
