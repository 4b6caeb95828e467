//! What the globals, each level and each hint take of the budget, on one platform in one language.

use super::content::Content;
use super::{Checked, LevelBudget, Severity};
use crate::base::{AssetPath, Error, Map, Place, Settings, byte_size};
use crate::cache::Cache;
use crate::formats::SoundFile;
use crate::formats::preloads::Item;

/// The files of the globals, a level or a hint.
#[derive(Default)]
struct List {
    /// What each takes in memory.
    files: Map<AssetPath, u64>,
    /// Where the first is listed.
    place: Option<Place>,
}

impl List {
    /// Notes each file in `content`, and reports one that is missing where it is first listed.
    fn read<'a>(
        items: impl IntoIterator<Item = &'a Item>,
        cache: &Cache,
        content: &mut Content,
        checked: &mut Checked,
    ) -> Self {
        let mut list = Self::default();
        for item in items {
            list.place = list.place.or(item.place.clone());
            for path in cache.paths_of(item) {
                let file = content.vfs.get(path.as_str());
                if file.is_none() && !content.listed.contains_key(&path) {
                    checked.add(
                        Severity::Error,
                        "missing_file",
                        content.vfs.missing(&path).at(item.place.clone()),
                        None,
                    );
                }
                content.listed.entry(path.clone()).or_insert(item.place.clone());
                // The built-in tones are in no listing, so they have not been opened yet.
                let built_in = || Some(SoundFile::open(file?.clone()).ok()?.catalog.held_bytes);
                let bytes = content.catalogs.get(&path).map(|catalog| catalog.held_bytes).or_else(built_in);
                list.files.insert(path, bytes.unwrap_or(0));
            }
        }
        list
    }

    /// What it adds when `others` are in memory.
    fn bytes_besides(&self, others: &[&Self]) -> u64 {
        let own = self.files.iter().filter(|(path, _)| others.iter().all(|other| !other.files.contains_key(*path)));
        own.map(|(_, bytes)| bytes).sum()
    }
}

/// Adds the rows of the budget table, and a finding for whatever cannot fit. `cache` has read the preload file.
pub fn check(cache: &Cache, settings: &Settings, content: &mut Content, checked: &mut Checked) {
    let (Settings { platform, language, .. }, budget) = (settings, settings.budget());
    let globals = List::read(cache.preloads.stages.values().flatten(), cache, content, checked);
    // The first stands for no level.
    let (mut levels, mut hints) = (vec![(None, List::default())], Vec::new());
    for (name, items) in &cache.preloads.levels {
        levels.push((Some(name), List::read(items, cache, content, checked)));
        content.levels.insert(name.clone());
    }
    for (name, items) in &cache.preloads.hints {
        let list = List::read(items, cache, content, checked);
        content.hints.entry(name.clone()).or_default().extend(list.files.keys().cloned());
        hints.push((name, list));
    }

    let context = (content.lines.len() > 1).then_some(&**language);
    let mut complain = |severity, what: &str, bytes: u64, list: &List| {
        let message = format!("on {platform}, {what} {}, and the budget is {}", byte_size(bytes), byte_size(budget));
        checked.add(severity, "over_budget", Error::new(message).at(list.place.clone()), context);
    };
    let held = globals.bytes_besides(&[]);
    if held > budget {
        complain(Severity::Error, "the globals take", held, &globals);
    }
    // Only the first thing that does not fit is named, since nothing fits after it.
    let overflows = |before: u64, added: u64| before <= budget && before + added > budget;
    let mut rows = Vec::new();
    for (level, own) in &levels {
        let files = own.bytes_besides(&[&globals]);
        if let Some(level) = level.filter(|_| overflows(held, files)) {
            complain(
                Severity::Error,
                &format!("level '{level}' cannot fit: with the globals it takes"),
                held + files,
                own,
            );
        }
        let mut largest = (0, None);
        for (hint, list) in &hints {
            let bytes = list.bytes_besides(&[&globals, own]);
            largest = largest.max((bytes, Some(*hint)));
            match level {
                _ if !overflows(held + files, bytes) => {}
                None => {
                    let what = format!("hint '{hint}' cannot fit: with the globals it takes");
                    complain(Severity::Error, &what, held + bytes, list);
                }
                Some(level) if held + list.bytes_besides(&[&globals]) <= budget => {
                    let what =
                        format!("hint '{hint}' cannot fit in level '{level}': with that and the globals it takes");
                    complain(Severity::Warning, &what, held + files + bytes, list);
                }
                Some(_) => {}
            }
        }
        let (platform, language, level) = (platform.clone(), language.clone(), level.cloned());
        let (hint, largest_hint) = (largest.0, largest.1.cloned());
        rows.push(LevelBudget { platform, language, level, globals: held, files, largest_hint, hint, budget });
    }
    checked.budgets.extend(rows.into_iter().skip(usize::from(levels.len() > 1)));
}
