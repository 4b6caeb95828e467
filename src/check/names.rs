//! The names in scripts against what the project has, and its banks against the scripts.

use super::content::{Content, is_sound};
use super::runs::Seen;
use super::source::{Literal, Sources};
use super::{Checked, Severity, precache};
use crate::base::{AssetPath, Error, fold, suggest};
use crate::cache::is_same_level;
use crate::script::LIBRARIES;
use crate::vfs::{Project, mod_prefix};
use std::collections::BTreeSet;

/// Calls, each with the place of an argument, and keys whose value is a name of one kind.
struct Uses(&'static [(&'static str, usize)], &'static [&'static str]);

const SOUNDS: Uses = Uses(
    &[
        ("sound.play", 0),
        (":play", 0),
        (":hear", 0),
        ("sound.load", 0),
        ("music.stinger", 0),
        ("music.define", 0),
        ("sound.replace", 0),
        ("sound.replace", 1),
        ("cache.file", 0),
    ],
    &["sound", "song", "sound_SoundEvent"],
);
const HINTS: Uses = Uses(&[("hints.load", 0), ("hints.unload", 0), ("hints.refs", 0)], &["hint"]);
const LINES: Uses = Uses(&[("dialog.say", 1)], &["say"]);

impl Uses {
    fn has(&self, Literal { call, key, .. }: &Literal) -> bool {
        call.as_ref().is_some_and(|(name, place)| self.0.contains(&(name, *place)))
            || key.as_deref().is_some_and(|key| self.1.contains(&key))
    }
}

/// The scripts whose paths, in the game or a mod, start with `folder`, by what follows.
pub fn scripts_in(project: &Project, folder: &str) -> BTreeSet<String> {
    let names = project.list("").filter_map(|(path, _)| {
        path.as_str()[mod_prefix(path.as_str()).len()..].strip_prefix(folder)?.strip_suffix(".lua")
    });
    names.map(|name| name.trim_end_matches("/init").into()).collect()
}

pub fn check(project: &Project, content: &Content, sources: &Sources, seen: &Seen, checked: &mut Checked) {
    let defined = |call| sources.given_to(call, 0).map(|literal| fold(&literal.text).into_owned());
    let hints: BTreeSet<_> = content.hints.keys().chain(&seen.hints).cloned().chain(defined("hints.define")).collect();
    let patches: BTreeSet<_> = seen.patches.iter().cloned().chain(defined("sound.define")).collect();

    let modules: BTreeSet<_> = scripts_in(project, "scripts/lib/")
        .into_iter()
        .chain(LIBRARIES.iter().map(|library| library.0.into()))
        .collect();
    let lines: BTreeSet<_> = content.lines.values().flatten().cloned().collect();
    let fragments: BTreeSet<_> = sources.fragments.iter().map(|fragment| fold(fragment).into_owned()).collect();
    let mut used = seen.files.clone();
    // A file that a script asks about may be absent. A run finds it if it is played regardless.
    let optional: BTreeSet<_> = sources
        .given_to("content.exists", 0)
        .filter_map(|literal| Some((&literal.place.file, AssetPath::new(&literal.text).ok()?)))
        .collect();
    precache::check(content, &hints, &patches, checked);

    for literal in &sources.literals {
        let (name, is) =
            (fold(&literal.text), |call: &str| literal.call.as_ref().is_some_and(|own| own.0 == call && own.1 == 0));
        let unknown = |what: &str, key: &str, known: &BTreeSet<String>| {
            (!known.contains(key)).then(|| {
                Error::new(format!(
                    "there is no {what} '{}'{}",
                    literal.text,
                    suggest(key, known.iter().map(String::as_str))
                ))
            })
        };
        let (file, sample) = name
            .rsplit_once('#')
            .filter(|_| content.vfs.get(&name).is_none())
            .map_or((&*name, None), |(file, sample)| (file, Some(sample)));
        let path =
            AssetPath::new(file).ok().filter(|_| !patches.contains(&*name) && !is("content.exists") && !is("print"));
        // Any object may have a method `play`, so there the name itself must look like a sound's.
        let is_method = literal.call.as_ref().is_some_and(|call| call.0.starts_with(':'));
        let looks_like_sound = || {
            let project = name.split_inclusive(':').next().filter(|project| project.ends_with(':'));
            path.as_ref().is_some_and(|path| is_sound(path.extension()) || path.as_str().starts_with("sounds/"))
                || project.is_some_and(|project| patches.iter().any(|patch| patch.starts_with(project)))
        };
        let names_sound = SOUNDS.has(literal) && (!is_method || looks_like_sound());
        let in_patch = literal.inside.as_deref() == Some("sound.define")
            && !literal.key.as_deref().is_some_and(|key| ["switch", "blend", "bus"].contains(&key));
        let (kind, problem) = match path {
            _ if HINTS.has(literal) => ("unknown_name", unknown("hint", &name, &hints)),
            _ if LINES.has(literal) => {
                ("missing_line", unknown("voice line", name.rsplit_once('.').map_or(&name, |line| line.0), &lines))
            }
            _ if is("level.load") && !content.levels.iter().any(|level| is_same_level(&name, level)) => {
                ("unknown_name", unknown("level", &name, &content.levels))
            }
            _ if is("require") => {
                ("unknown_name", unknown("module", &name.trim_end_matches(".lua").replace('.', "/"), &modules))
            }
            Some(path) if content.vfs.get(path.as_str()).is_some() => {
                let played = sample.is_some() || (SOUNDS.has(literal) && !is("cache.file") && !is("sound.load"));
                let problem =
                    content.catalogs.get(&path).filter(|_| played).and_then(|catalog| catalog.find(sample).err());
                let problem =
                    problem.map(|error| error.in_file(content.vfs.get(path.as_str()).map_or("", |file| file.name())));
                used.insert(path);
                ("missing_file", problem)
            }
            Some(path) if optional.contains(&(&literal.place.file, path.clone())) => continue,
            // A patch's name may be built as a script runs.
            Some(_) if (names_sound || in_patch) && name.contains(':') => (
                "unknown_name",
                unknown("patch", &name, &patches)
                    .filter(|_| !fragments.iter().any(|start| start.contains(':') && name.starts_with(start))),
            ),
            Some(path)
                if (names_sound && !hints.contains(&*name))
                    || (is_sound(path.extension()) && path.as_str().contains('/') && !name.contains(' ')) =>
            {
                ("missing_file", Some(content.vfs.missing(&path)))
            }
            _ => continue,
        };
        if let Some(error) = problem.map(|error| error.at(literal.place.clone())) {
            // A run may have met the same mistake, and put it in other words.
            let quoted = format!("'{name}'");
            checked
                .findings
                .retain(|known| known.error.place != error.place || !fold(&known.error.message).contains(&quoted));
            checked.add(Severity::Error, kind, error, None);
        }
    }

    let may_be_built = |path: &str| {
        fragments.iter().any(|start| start.contains(['/', '#']) && (path.starts_with(start) || start.starts_with(path)))
    };
    let is_special = |path: &str| path.starts_with("localization/") || path.starts_with("music/cd/");
    for path in content
        .catalogs
        .keys()
        .filter(|path| !used.contains(*path) && !may_be_built(path.as_str()) && !is_special(path.as_str()))
    {
        let error = match content.listed.get(path) {
            Some(_) if sources.literals.is_empty() => continue,
            Some(place) => Error::new(format!("'{path}' is cached, but no script names it")).at(place.clone()),
            None => Error::new("it is unused: no script or preload file names it")
                .in_file(content.vfs.get(path.as_str()).map_or("", |file| file.name())),
        };
        checked.add(Severity::Warning, "unused_bank", error, None);
    }
}
