//! The content: files that cannot be read, the preload file on each platform and in each language, and voice lines.

use super::names::scripts_in;
use super::{Checked, LevelBudget, Severity};
use crate::base::{AssetPath, Error, Event, Map, Place, Result, Settings, Trace, byte_size, fold, in_parallel};
use crate::cache::Cache;
use crate::formats::preloads::Item;
use crate::formats::{Catalog, MODULE_EXTENSIONS, SOUND_EXTENSIONS, SoundFile};
use crate::loader::Loader;
use crate::runtime::Template;
use crate::vfs::Vfs;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::channel;

#[derive(Default)]
pub struct Content {
    pub vfs: Vfs,
    /// Of every sound file that can be read.
    pub catalogs: BTreeMap<AssetPath, Catalog>,
    pub platforms: BTreeSet<String>,
    /// Those with a script, or with preloads on any platform.
    pub levels: BTreeSet<String>,
    /// The files of each hint, on any platform.
    pub hints: BTreeMap<String, BTreeSet<AssetPath>>,
    /// Where each file is first listed.
    pub listed: BTreeMap<AssetPath, Option<Place>>,
    /// The voice lines of each language, without their endings.
    pub lines: BTreeMap<String, BTreeSet<String>>,
}

pub fn is_sound(extension: &str) -> bool {
    SOUND_EXTENSIONS.contains(&extension) || MODULE_EXTENSIONS.contains(&extension)
}

pub fn check(template: &Template, checked: &mut Checked) -> Result<Content> {
    let settings = template.builder(&[]).settings()?;
    let mut content = Content { vfs: template.project().content(&settings.mods), ..Content::default() };
    content.levels = scripts_in(&template.project(), "scripts/levels/");
    let paths: Vec<_> = content.vfs.list("").filter(|path| is_sound(path.extension())).cloned().collect();
    let opened = in_parallel(&paths, |path| content.vfs.get(path.as_str()).map(|file| SoundFile::open(file.clone())));
    for (path, opened) in paths.into_iter().zip(opened.into_iter().flatten()) {
        if let ["localization", language, line] = path.as_str().splitn(3, '/').collect::<Vec<_>>()[..] {
            content
                .lines
                .entry(language.into())
                .or_default()
                .extend(line.rsplit_once('.').map(|(line, _)| line.into()));
        }
        match opened {
            Ok(file) => _ = content.catalogs.insert(path, file.catalog),
            Err(error) => checked.add(Severity::Error, "bad_file", error, None),
        }
    }
    voice_lines(&content, &settings, checked);

    let languages: Vec<_> =
        content.lines.keys().cloned().chain(content.lines.is_empty().then(|| settings.language.clone())).collect();
    content.platforms = open(&content.vfs, &settings, checked).preloads.platforms;
    content.platforms.extend(content.platforms.is_empty().then(|| settings.platform.clone()));
    for (platform, language) in
        content.platforms.clone().iter().flat_map(|platform| languages.iter().map(move |language| (platform, language)))
    {
        let settings = Settings { platform: platform.clone(), language: language.clone(), ..settings.clone() };
        budgets(&open(&content.vfs, &settings, checked), &settings, &mut content, checked);
    }
    Ok(content)
}

/// A cache that has read the preload file, and loads nothing.
fn open(vfs: &Vfs, settings: &Settings, checked: &mut Checked) -> Cache {
    let (mut cache, (sender, problems)) =
        (Cache::new(vfs.clone(), settings, Loader::simulated(settings.disk)), channel());
    let mut trace = Trace::default();
    trace.messages = Box::new(move |record| match record.event {
        Event::Error(error) => _ = sender.send((Severity::Error, error.clone())),
        Event::Warning(error) => _ = sender.send((Severity::Warning, error.clone())),
        _ => {}
    });
    cache.pump(&mut trace);
    problems.try_iter().for_each(|(severity, error)| checked.add(severity, "preloads", error, None));
    cache
}

fn voice_lines(content: &Content, settings: &Settings, checked: &mut Checked) {
    let (all, fallback): (BTreeSet<_>, _) =
        (content.lines.values().flatten().collect(), fold(&settings.fallback_language));
    for (language, lines) in &content.lines {
        for line in all.iter().filter(|line| !lines.contains(**line)) {
            let (severity, then) = match content.lines.get(&*fallback).is_some_and(|lines| lines.contains(*line)) {
                true => (Severity::Warning, format!("so it is spoken in {fallback}")),
                false => (Severity::Error, "and there is none to fall back on".into()),
            };
            let error = Error::new(format!("the voice line '{line}' is missing in {language}, {then}"));
            checked.add(severity, "missing_line", error.in_file(format_args!("content/localization/{language}")), None);
        }
    }
}

fn budgets(cache: &Cache, settings: &Settings, content: &mut Content, checked: &mut Checked) {
    let (Settings { platform, language, .. }, budget) = (settings, settings.budget());
    let mut files = |items: &mut dyn Iterator<Item = &Item>| {
        let (mut files, mut place) = (Map::default(), None);
        for (item, path) in items.flat_map(|item| cache.paths_of(item).into_iter().map(move |path| (item, path))) {
            place = place.or(item.place.clone());
            let first = !content.listed.contains_key(&path);
            content.listed.entry(path.clone()).or_insert(item.place.clone());
            if first && content.vfs.get(path.as_str()).is_none() {
                checked.add(Severity::Error, "missing_file", content.vfs.missing(&path).at(item.place.clone()), None);
            }
            // The built-in tones are in no listing, so they have not been opened yet.
            let built_in = || SoundFile::open(content.vfs.get(path.as_str())?.clone()).ok();
            let held = content.catalogs.get(&path).map(|catalog| catalog.held_bytes);
            files.insert(path.clone(), held.or_else(|| Some(built_in()?.catalog.held_bytes)).unwrap_or(0));
        }
        (files, place)
    };
    let globals = files(&mut cache.preloads.stages.values().flatten());
    let levels: Vec<_> =
        cache.preloads.levels.iter().map(|(name, items)| (Some(name), files(&mut items.iter()))).collect();
    let hints: Vec<_> = cache.preloads.hints.iter().map(|(name, items)| (name, files(&mut items.iter()))).collect();
    hints.iter().for_each(|(name, (files, _))| {
        content.hints.entry(name.to_string()).or_default().extend(files.keys().cloned())
    });
    content.levels.extend(cache.preloads.levels.keys().cloned());

    let (held, context) =
        (globals.0.values().sum::<u64>(), if content.lines.len() > 1 { Some(&**language) } else { None });
    let mut complain = |severity, what: String, bytes: u64, place: &Option<Place>| {
        let message = format!("on {platform}, {what} {}, and the budget is {}", byte_size(bytes), byte_size(budget));
        checked.add(severity, "over_budget", Error::new(message).at(place.clone()), context);
    };
    if held > budget {
        complain(Severity::Error, "the globals take".into(), held, &globals.1);
    }
    let mut rows = Vec::new();
    for (level, (own, place)) in [(None, Default::default())].iter().chain(&levels) {
        let besides = |files: &Map<AssetPath, u64>, others: &[&Map<_, _>]| {
            files
                .iter()
                .filter(|(path, _)| others.iter().all(|other| !other.contains_key(*path)))
                .map(|file| file.1)
                .sum::<u64>()
        };
        let files = besides(own, &[&globals.0]);
        if let Some(level) = level.filter(|_| held <= budget && held + files > budget) {
            complain(
                Severity::Error,
                format!("level '{level}' cannot fit: with the globals it takes"),
                held + files,
                place,
            );
        }
        let sizes: Vec<_> = hints
            .iter()
            .map(|(name, (files, place))| {
                (besides(files, &[&globals.0, own]), *name, place, held + besides(files, &[&globals.0]) <= budget)
            })
            .collect();
        for (bytes, hint, place, fits_alone) in
            sizes.iter().filter(|size| held + files <= budget && held + files + size.0 > budget)
        {
            match level {
                None => complain(
                    Severity::Error,
                    format!("hint '{hint}' cannot fit: with the globals it takes"),
                    held + bytes,
                    place,
                ),
                Some(level) if *fits_alone => complain(
                    Severity::Warning,
                    format!("hint '{hint}' cannot fit in level '{level}': with that and the globals it takes"),
                    held + files + bytes,
                    place,
                ),
                Some(_) => {}
            }
        }
        let (hint, largest_hint) = sizes.iter().map(|size| (size.0, Some(size.1.clone()))).max().unwrap_or_default();
        let (platform, language, level) = (platform.clone(), language.clone(), level.cloned());
        rows.push(LevelBudget { platform, language, level, globals: held, files, largest_hint, hint, budget });
    }
    checked.budgets.extend(rows.into_iter().skip(usize::from(!levels.is_empty())));
}
