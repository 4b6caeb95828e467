//! The content: files that cannot be read, the preload file on each platform and in each language, and voice lines.

use super::names::scripts_in;
use super::{Checked, Severity};
use crate::base::{AssetPath, Error, Event, Place, Result, Settings, Trace, fold, in_parallel};
use crate::cache::Cache;
use crate::formats::{Catalog, SoundFile, is_sound};
use crate::loader::Loader;
use crate::runtime::Template;
use crate::vfs::{File, Vfs};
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

pub fn check(template: &Template, checked: &mut Checked) -> Result<Content> {
    let settings = template.builder(&[]).settings()?;
    let mut content = Content { vfs: template.project().content(&settings.mods), ..Content::default() };
    content.levels = scripts_in(&template.project(), "scripts/levels/");
    let paths: Vec<_> = content.vfs.list("").filter(|path| is_sound(path.extension())).cloned().collect();
    let opened = in_parallel(&paths, |path| content.vfs.get(path.as_str()).map(examine));
    for (path, opened) in paths.into_iter().zip(opened.into_iter().flatten()) {
        if let ["localization", language, line] = path.as_str().splitn(3, '/').collect::<Vec<_>>()[..] {
            content
                .lines
                .entry(language.into())
                .or_default()
                .extend(line.rsplit_once('.').map(|(line, _)| line.into()));
        }
        match opened {
            Ok((catalog, problems)) => {
                problems.into_iter().for_each(|(severity, error)| checked.add(severity, "bad_file", error, None));
                content.catalogs.insert(path, catalog);
            }
            Err(error) => checked.add(Severity::Error, "bad_file", error, None),
        }
    }
    voice_lines(&content, &settings, checked);
    let subtitles = content.vfs.list("localization/").filter(|path| path.extension() == "txt");
    for error in subtitles.filter_map(|path| content.vfs.get(path.as_str())?.text().err()) {
        checked.add(Severity::Error, "bad_file", error, None);
    }

    let languages: Vec<_> =
        content.lines.keys().cloned().chain(content.lines.is_empty().then(|| settings.language.clone())).collect();
    content.platforms = open(&content.vfs, &settings, checked).preloads.platforms;
    content.platforms.extend(content.platforms.is_empty().then(|| settings.platform.clone()));
    for (platform, language) in
        content.platforms.clone().iter().flat_map(|platform| languages.iter().map(move |language| (platform, language)))
    {
        let settings = Settings { platform: platform.clone(), language: language.clone(), ..settings.clone() };
        super::budgets::check(&open(&content.vfs, &settings, checked), &settings, &mut content, checked);
    }
    Ok(content)
}

/// Reads a sound file's headers, and the samples of those sounds that are floats, which can be out of range.
fn examine(file: &File) -> Result<(Catalog, Vec<(Severity, Error)>)> {
    let file = SoundFile::open(file.clone())?;
    let warning = file.catalog.warning.as_ref().map(|text| Error::new(text).in_file(file.name()));
    let mut problems = Vec::from_iter(warning.map(|warning| (Severity::Warning, warning)));
    let mut previous_data = None;
    for sound in &file.catalog.sounds {
        let shares_data = previous_data.replace(&sound.data) == Some(&sound.data);
        if sound.fault().is_some() || (sound.codec.is_float() && !shares_data) {
            match file.decode(sound, |_| Ok(())) {
                Ok(warning) => problems.extend(warning.map(|warning| (Severity::Warning, warning))),
                Err(error) => problems.push((Severity::Error, error)),
            }
        }
    }
    Ok((file.catalog, problems))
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
