//! Finding the objects that an Unreal level names in the project's packages.

use crate::base::{AssetPath, Map, fold};
use crate::formats::{EmbeddedFile, Package};
use crate::vfs::Vfs;

/// The endings of packages that may hold audio: sounds, music, code and maps.
const EXTENSIONS: [&str; 4] = ["uax", "umx", "u", "unr"];
/// What a level calls the package that is its own map.
const OWN_PACKAGE: &str = "mylevel";

pub struct UnrealPackages {
    /// The files of packages, by their names without folder or ending.
    paths: Map<String, Vec<AssetPath>>,
    /// The packages that have been looked into. One that cannot be read counts as empty.
    opened: Map<AssetPath, Package>,
}

impl UnrealPackages {
    /// `level` is the name of the level's file, without folder or ending.
    pub fn new(content: &Vfs, level: &str) -> Self {
        let mut paths = Map::<_, Vec<_>>::default();
        for path in content.list("").filter(|path| EXTENSIONS.contains(&path.extension())) {
            let stem = super::names::stem(path.as_str());
            let name = if path.extension() == "unr" && stem == fold(level) { OWN_PACKAGE } else { stem };
            paths.entry(name.into()).or_default().push(path.clone());
        }
        Self { paths, opened: Map::default() }
    }

    /// What plays `Package.Name` or `Package.Group.Name`, which is folded.
    pub fn find(&mut self, content: &Vfs, object: &str) -> Option<String> {
        let (package, rest) = object.split_once('.')?;
        let (group, name) = rest.rsplit_once('.').unwrap_or(("", rest));
        let is_named = |file: &&EmbeddedFile| fold(&file.name) == name;
        let has_data = |file: &&EmbeddedFile| file.data.as_ref().is_ok_and(|data| !data.is_empty());
        self.paths.get(package)?.iter().find_map(|path| {
            let package = self.opened.entry(path.clone()).or_insert_with(|| open(content, path).unwrap_or_default());
            // A package that has music plays as its first piece of music.
            if let Some(music) = package.music.first() {
                return (is_named(&music) && has_data(&music)).then(|| path.to_string());
            }
            // As in Unreal, a group matters only where it tells two sounds apart.
            let namesakes: Vec<_> = package.sounds.iter().filter(is_named).collect();
            let (sound, selector) = match namesakes[..] {
                [only] => (only, name),
                _ => (*namesakes.iter().find(|sound| fold(&sound.group) == group)?, rest),
            };
            has_data(&sound).then(|| format!("{path}#{selector}"))
        })
    }
}

fn open(content: &Vfs, path: &AssetPath) -> Option<Package> {
    let (mut reader, bytes) = content.get(path.as_str())?.open().ok()?;
    Package::read(&mut reader, bytes).ok()
}
