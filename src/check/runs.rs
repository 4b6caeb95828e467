//! Running each level on each platform, on a slow disk, with a player who visits its triggers.

use super::content::Content;
use super::source::Sources;
use super::{Checked, Severity};
use crate::base::{AssetPath, Error, Result, Seconds, Vector, in_parallel};
use crate::report::History;
use crate::runtime::{Offline, Template};
use std::collections::BTreeSet;

const MAX_STREAMS: usize = 3;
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

pub struct CheckRun<'a> {
    pub offline: Offline,
    pub history: History,
    pub content: &'a Content,
    pub found: Checked,
    too_many_streams: bool,
}

pub fn check(template: &Template, content: &Content, sources: &Sources, seconds: f64, checked: &mut Checked) -> Seen {
    let levels = [None].into_iter().chain(content.levels.iter().map(Some));
    let runs: Vec<_> =
        levels.flat_map(|level| content.platforms.iter().map(move |platform| (level, platform))).collect();
    let results = in_parallel(&runs, |(level, platform)| {
        let builder = template.builder(&[("disk", "dvd")]).set("platform", platform);
        let (builder, history) = History::attach(level.iter().fold(builder, |builder, level| builder.level(level)));
        let mut run = CheckRun {
            offline: builder.offline()?,
            history,
            content,
            found: Checked::default(),
            too_many_streams: false,
        };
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

impl CheckRun<'_> {
    /// Lets the level run by itself until it quits or is idle. Then the player goes to each trigger, and back.
    fn play(&mut self, seconds: f64) -> Result<()> {
        self.offline.mixer.keep_time_only();
        self.offline.host.state().endless = true;
        let (quit, has_quit) = std::sync::mpsc::channel();
        self.offline.on("quit", move |_| _ = quit.send(()))?;
        self.run(seconds, |offline| {
            has_quit.try_recv().is_ok() || (offline.ends_at().is_some() && offline.engine().now() >= STAY)
        });

        let (mut engine, mut visits) = (self.offline.engine(), Vec::new());
        let (player, scale) = (engine.local_player(), engine.settings().units_per_meter);
        let home = engine.position(player).unwrap_or_default().0;
        let mut ahead: Vec<_> = engine
            .world
            .objects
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
}
