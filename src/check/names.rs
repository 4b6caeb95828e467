//! The names in scripts against what the project has, and its banks against the scripts.

use super::content::Content;
use super::runs::Seen;
use super::source::{Literal, Sources};
use super::{Checked, Finding, Severity, precache};
use crate::base::{AssetPath, Error, ErrorKind, fold, nearest, suggest};
use crate::cache::is_same_level;
use crate::formats::is_sound;
use crate::script::LIBRARIES;
use crate::vfs::{Project, mod_prefix};
use std::collections::BTreeSet;

/// Calls, each with the place of an argument, and keys whose value is a name of one kind.
struct NameUses(&'static [(&'static str, usize)], &'static [&'static str]);

const SOUNDS: NameUses = NameUses(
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
const HINTS: NameUses = NameUses(&[("hints.load", 0), ("hints.unload", 0), ("hints.refs", 0)], &["hint"]);
const LINES: NameUses = NameUses(&[("dialog.say", 1)], &["say", "line"]);

impl NameUses {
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

/// What the project has, by folded name.
struct Known<'a> {
    content: &'a Content,
    hints: BTreeSet<String>,
    /// A script defines a hint whose name it builds.
    any_hint: bool,
    patches: BTreeSet<String>,
    /// The sounds that something else plays in place of.
    replaced: BTreeSet<String>,
    modules: BTreeSet<String>,
    lines: BTreeSet<String>,
    /// The starts of the names that scripts build.
    fragments: BTreeSet<String>,
    /// What each script asks the existence of. A run finds it if it is used regardless.
    optional: BTreeSet<(&'a str, String)>,
}

pub fn check(project: &Project, content: &Content, sources: &Sources, seen: &Seen, checked: &mut Checked) {
    let defined = |call| sources.given_to(call).map(|literal| fold(&literal.text).into_owned());
    let asked = ["content.exists", "hints.exists"].into_iter().flat_map(|call| sources.given_to(call));
    let libraries = LIBRARIES.iter().map(|library| library.0.into());
    let known = Known {
        content,
        hints: content.hints.keys().chain(&seen.hints).cloned().chain(defined("hints.define")).collect(),
        any_hint: sources.is_given_any("hints.define"),
        patches: seen.patches.iter().cloned().chain(defined("sound.define")).collect(),
        replaced: defined("sound.replace").collect(),
        modules: scripts_in(project, "scripts/lib/").into_iter().chain(libraries).collect(),
        lines: content.lines.values().flatten().cloned().collect(),
        fragments: sources.fragments.iter().map(|fragment| fold(fragment).into_owned()).collect(),
        optional: asked.map(|literal| (&*literal.place.file, fold(&literal.text).into_owned())).collect(),
    };
    precache::check(content, &known.hints, &known.patches, checked);

    let mut used = seen.files.clone();
    for literal in &sources.literals {
        let Some((kind, error)) = known.judge(literal, &mut used) else { continue };
        // A run may have met the same mistake, in other words and wherever the name was used.
        let (name, place) = (fold(&literal.text), Some(literal.place.clone()));
        let quoted = if kind == "missing_line" { format!("/{name}'") } else { format!("'{name}'") };
        checked.of_runs.retain(|Finding { error, .. }| {
            let is_same = || error.place == place || error.kind == ErrorKind::NotFound;
            !(is_same() && fold(&error.message).contains(&quoted))
        });
        // A replacement works without the sound that it stands in for.
        let severity = if literal.is_first_of("sound.replace") { Severity::Warning } else { Severity::Error };
        checked.add(severity, kind, error.at(place), None);
    }

    for path in content.catalogs.keys().filter(|path| !used.contains(*path) && !known.may_be_used(path.as_str())) {
        let error = match content.listed.get(path) {
            Some(_) if sources.literals.is_empty() => continue,
            Some(place) => Error::new(format!("'{path}' is cached, but no script names it")).at(place.clone()),
            None => Error::new("it is unused: no script or preload file names it").in_file(known.shown(path)),
        };
        checked.add(Severity::Warning, "unused_bank", error, None);
    }
}

/// The kind of a finding, and its error.
type Problem = Option<(&'static str, Error)>;

fn unknown(kind: &'static str, what: &str, literal: &Literal, name: &str, known: &BTreeSet<String>) -> Problem {
    let advice = || suggest(name, known.iter().map(String::as_str));
    (!known.contains(name)).then(|| (kind, Error::new(format!("there is no {what} '{}'{}", literal.text, advice()))))
}

impl Known<'_> {
    /// Adds a file that it names to `used`.
    fn judge(&self, literal: &Literal, used: &mut BTreeSet<AssetPath>) -> Problem {
        let name = &*fold(&literal.text);
        // `line` is a common word, so there the name must look like a path.
        let is_line = LINES.has(literal)
            && (literal.key.as_deref() != Some("line") || (name.contains('/') && !name.contains(' ')));
        if HINTS.has(literal) {
            unknown("unknown_name", "hint", literal, name, &self.hints)
                .filter(|_| !self.any_hint && !self.is_optional(literal, name))
        } else if is_line {
            unknown(
                "missing_line",
                "voice line",
                literal,
                name.rsplit_once('.').map_or(name, |line| line.0),
                &self.lines,
            )
        } else if literal.is_first_of("level.load") {
            let exists = self.content.levels.iter().any(|level| is_same_level(name, level));
            unknown("unknown_name", "level", literal, name, &self.content.levels).filter(|_| !exists)
        } else if literal.is_first_of("require") {
            unknown("unknown_name", "module", literal, &name.trim_end_matches(".lua").replace('.', "/"), &self.modules)
        } else if self.patches.contains(name)
            || (self.replaced.contains(name) && !literal.is_first_of("sound.replace"))
            || literal.is_first_of("content.exists")
            || literal.is_first_of("print")
        {
            None
        } else {
            self.judge_sound(literal, name, used)
        }
    }

    fn judge_sound(&self, literal: &Literal, name: &str, used: &mut BTreeSet<AssetPath>) -> Problem {
        let vfs = &self.content.vfs;
        let (file, sample) = name.rsplit_once('#').filter(|_| vfs.get(name).is_none()).unzip();
        let path = AssetPath::new(file.unwrap_or(name)).ok()?;
        if vfs.get(path.as_str()).is_some() {
            let only_loaded = literal.is_first_of("cache.file") || literal.is_first_of("sound.load");
            let played = sample.is_some() || (SOUNDS.has(literal) && !only_loaded);
            used.insert(path.clone());
            let error = self.content.catalogs.get(&path).filter(|_| played)?.find(sample).err()?;
            return Some(("missing_file", error.in_file(self.shown(&path))));
        }
        let in_patch = literal.inside.as_deref() == Some("sound.define")
            && !literal.key.as_deref().is_some_and(|key| ["switch", "blend", "bus"].contains(&key));
        // Any object may have a method `play`, and any table a key `sound`.
        let by_harks_call = literal.call.as_ref().is_some_and(|call| !call.0.starts_with(':'));
        let names_sound = SOUNDS.has(literal) && (by_harks_call || in_patch || self.looks_like_sound(&path));
        let is_end_of_path = || self.fragments.iter().any(|start| vfs.get(&format!("{start}{path}")).is_some());
        if self.is_optional(literal, path.as_str()) || (!names_sound && is_end_of_path()) {
            None
        } else if (names_sound || in_patch) && name.contains(':') {
            let may_be_built = self.fragments.iter().any(|start| start.contains(':') && name.starts_with(start));
            unknown("unknown_name", "patch", literal, name, &self.patches).filter(|_| !may_be_built)
        } else {
            let is_path = is_sound(path.extension()) && path.as_str().contains('/') && !name.contains(' ');
            (is_path || (names_sound && !self.hints.contains(name))).then(|| ("missing_file", vfs.missing(&path)))
        }
    }

    /// It has a sound's ending or folder, is in a project that has patches, or is nearly a patch's name.
    fn looks_like_sound(&self, path: &AssetPath) -> bool {
        let name = path.as_str();
        let project = name.split_inclusive(':').next().filter(|project| project.ends_with(':'));
        is_sound(path.extension())
            || name.starts_with("sounds/")
            || project.is_some_and(|project| self.patches.iter().any(|patch| patch.starts_with(project)))
            || nearest(name, self.patches.iter().map(String::as_str)).is_some()
    }

    fn is_optional(&self, literal: &Literal, name: &str) -> bool {
        self.optional.contains(&(&*literal.place.file, name.into()))
    }

    /// Whether a script may build its name, or Hark itself does.
    fn may_be_used(&self, path: &str) -> bool {
        let builds =
            |start: &String| start.contains(['/', '#']) && (path.starts_with(start) || start.starts_with(path));
        path.starts_with("localization/") || path.starts_with("music/cd/") || self.fragments.iter().any(builds)
    }

    fn shown(&self, path: &AssetPath) -> &str {
        self.content.vfs.get(path.as_str()).map_or("", |file| file.name())
    }
}
