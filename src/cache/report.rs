//! The cache report: what is loaded on the left, what is cached in the centre, and what is not on the right.

use super::residency::{FileTable, PartId, Residency};
use super::{Entry, Stats};
use crate::base::{CacheState, Group, Result, byte_size, column_width, ensure, printable};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// The letter of each group in `s_FileCacheManagerDebugFilter`.
const LETTERS: [(Group, char); 6] = [
    (Group::Global, 'a'),
    (Group::Level, 'b'),
    (Group::Hint, 'c'),
    (Group::Partial, 'd'),
    (Group::Music, 'e'),
    (Group::Demand, 'f'),
];
const MAP_CELLS: u64 = 64;

/// A line of the left column: a project, one of its groups, or one of their events.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Loaded {
    /// The name of the folder, file or sample.
    pub name: String,
    /// Of a project or a group that is a bank.
    pub bytes: Option<u64>,
    /// A project's groups, or a group's events.
    pub children: Vec<Loaded>,
}

/// The cache report. It prints as three columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The budget and its use.
    #[serde(flatten)]
    pub stats: Stats,
    /// Folders. Level 12 adds their files, and level 13 the samples in those.
    pub projects: Vec<Loaded>,
    /// What is cached or loading, by group.
    pub cached: Vec<Entry>,
    /// What was played without being cached, was not found, or did not fit.
    pub uncached: Vec<Entry>,
    /// The budget in 64 cells: a group's letter, `s` for stream buffers, and `.` for free memory.
    pub map: Option<String>,
}

impl Report {
    pub(super) fn new(residency: &Residency, stats: Stats, level: u32) -> Result<Self> {
        ensure!((11..=13).contains(&level), "expected 11, 12 or 13, got {level}");
        let filter = residency.settings().debug_filter.trim_start_matches('0');
        let shows = |letter: char| filter.contains(letter) || (filter.is_empty() && letter != 'g');
        let (mut cached, mut uncached) = (Vec::new(), Vec::new());
        let mut entries: Vec<_> = residency.files().asked_parts().map(|id| Entry::of_part(residency, id)).collect();
        entries.sort_by(|a, b| a.file.cmp(&b.file));
        for entry in entries {
            let trouble = matches!(entry.state, CacheState::NotFound | CacheState::NoRoom | CacheState::Failed);
            let off_the_disk =
                entry.state == CacheState::Uncached && entry.group == Group::Partial && entry.requests > 0;
            if trouble || off_the_disk || entry.group == Group::Demand {
                uncached.extend(shows('f').then_some(entry));
            } else if entry.state != CacheState::Uncached && shows(LETTERS[entry.group as usize].1) {
                cached.push(entry);
            }
        }
        cached.sort_by_key(|entry| entry.group);
        let projects = projects(residency.files(), level);
        Ok(Self { projects, cached, uncached, map: shows('g').then(|| map(&stats)), stats })
    }
}

fn projects(files: &FileTable, level: u32) -> Vec<Loaded> {
    let mut projects = BTreeMap::<&str, Loaded>::new();
    for id in files.ids() {
        let (file, bytes) = (&files[id], files[PartId::sounds(id)].bytes());
        let (Some(catalog), Some(_)) = (file.catalog(), file.bank()) else { continue };
        let (folder, name) = file.path.as_str().rsplit_once('/').unwrap_or((".", file.path.as_str()));
        let project = projects.entry(folder).or_insert_with(|| Loaded { name: folder.into(), ..Loaded::default() });
        *project.bytes.get_or_insert(0) += bytes;
        let samples = catalog.sounds.iter().filter(|sound| level == 13 && !sound.name.is_empty());
        let children = samples.map(|sound| Loaded { name: sound.name.clone(), ..Loaded::default() }).collect();
        project.children.extend((level > 11).then(|| Loaded { name: name.into(), bytes: Some(bytes), children }));
    }
    projects.values_mut().for_each(|project| project.children.sort_by(|a, b| a.name.cmp(&b.name)));
    projects.into_values().collect()
}

fn map(stats: &Stats) -> String {
    let spans = LETTERS.iter().map(|(group, letter)| (*letter, stats.groups[group])).chain([('s', stats.streams)]);
    let (mut cells, mut bytes) = (String::new(), 0);
    for (letter, span) in spans.filter(|span| span.1 > 0) {
        bytes += span;
        let end = (bytes * MAP_CELLS / stats.budget.max(1)) as usize;
        cells.extend(std::iter::repeat_n(letter, end.saturating_sub(cells.len()).max(1)));
    }
    format!("{cells:.<0$.0$}", MAP_CELLS as usize)
}

impl Loaded {
    fn lines(&self, depth: usize, out: &mut Vec<String>) {
        let size = self.bytes.map(|bytes| format!(" {}", byte_size(bytes))).unwrap_or_default();
        out.push(format!("{}{}{size}", "  ".repeat(depth), self.name));
        self.children.iter().for_each(|child| child.lines(depth + 1, out));
    }
}

/// The count of plays stands in front, and a hint's count of references behind.
fn line(entry: &Entry) -> String {
    let refs = if entry.group == Group::Hint { format!(" [{}]", entry.refs) } else { String::new() };
    let bytes = entry.needed.unwrap_or(entry.bytes);
    let size = if bytes > 0 { format!(" {}", byte_size(bytes)) } else { String::new() };
    let state = if entry.state == CacheState::Cached { String::new() } else { format!(" {}", entry.state) };
    format!("  ({}) {}{refs}{size}{state}", entry.requests, entry.file)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Stats { budget, used, groups, streams } = &self.stats;
        let (budget, used, streams) = (byte_size(*budget), byte_size(*used), byte_size(*streams));
        writeln!(f, "Cache: {used} of {budget} in use, {streams} of it in stream buffers")?;
        let mut columns = ["Loaded", "Cached", "Not cached requests"].map(|title| vec![title.to_string()]);
        self.projects.iter().for_each(|project| project.lines(0, &mut columns[0]));
        for entries in self.cached.chunk_by(|a, b| a.group == b.group) {
            columns[1].push(format!("{}: {}", entries[0].group, byte_size(groups[&entries[0].group])));
            columns[1].extend(entries.iter().map(line));
        }
        columns[2].extend(self.uncached.iter().map(line));

        columns.iter_mut().flatten().for_each(|cell| *cell = printable(cell));
        let [left, centre, _] = columns.each_ref().map(column_width);
        for row in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let [a, b, c] = columns.each_ref().map(|cells| cells.get(row).map_or("", String::as_str));
            writeln!(f, "{}", format!("{a:left$} | {b:centre$} | {c}").trim_end())?;
        }
        match &self.map {
            Some(map) => {
                writeln!(f, "[{map}]\na global, b level, c hint, d partial, e music, f demand, s streams, . free")
            }
            None => Ok(()),
        }
    }
}
