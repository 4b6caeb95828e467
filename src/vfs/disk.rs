//! Listing a project's folders on the disk.

use super::{File, FolderWalk, pak};
use crate::base::{AssetPath, Error};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Links that lead to more links can multiply a listing without end.
const MAX_LINKS: usize = 4096;

/// Lists `root`, a folder inside `project`, by each file's path in the project. A later pak wins over an earlier one,
/// in the order of their names, and a loose file over both. What cannot be listed is given to `report`.
pub(super) fn mount(project: &Path, root: &Path, report: &mut impl FnMut(Error)) -> BTreeMap<AssetPath, File> {
    // The game's own `content` and `scripts` may be links to anywhere, but no folder of a mod's.
    let own = if root.parent() == Some(project) { root } else { project };
    let allowed = [project, own].map(|folder| dunce::canonicalize(folder).unwrap_or_default());
    let (mut files, mut links) = (BTreeMap::new(), 0);
    let mut loose = BTreeMap::<AssetPath, File>::new();
    let mut walk = FolderWalk::new(walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name());
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                report(Error::new(error));
                continue;
            }
        };
        let shown = entry.path().strip_prefix(project).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
        let inside = |target: PathBuf| allowed.iter().any(|folder| target.starts_with(folder));
        if (entry.path_is_symlink() || entry.depth() == 0) && !dunce::canonicalize(entry.path()).is_ok_and(inside) {
            report(Error::new("skipped, because it links to a place outside the project").in_file(&shown));
            if entry.file_type().is_dir() {
                walk.skip_folder();
            }
            continue;
        }
        links += usize::from(entry.path_is_symlink() && entry.file_type().is_dir());
        if links > MAX_LINKS {
            let cause = format!("the listing stops here, past the limit of {MAX_LINKS} links to folders");
            report(Error::new(cause).in_file(&shown));
            break;
        }
        let path = AssetPath::new(&shown);
        let (true, Ok(path)) = (entry.file_type().is_file(), path) else { continue };
        let file = match loose.get(&path) {
            Some(twin) => File::refused(&shown, format!("{} differs from it only in letter case", twin.name())),
            None => File::loose(&shown, entry.path()),
        };
        loose.insert(path, file);
    }
    for (path, file) in loose.iter().filter(|(path, _)| path.extension() == "pak") {
        let folder = path.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
        let mounted = |(inner, file)| Some((AssetPath::new(&format!("{folder}/{inner}")).ok()?, file));
        match pak::list(file, report) {
            Ok(packed) => files.extend(packed.into_iter().filter_map(mounted)),
            Err(error) => report(error),
        }
    }
    files.append(&mut loose);
    files
}

/// The file or folder called `name` in `folder`, in any letter case.
pub fn find_child(folder: &Path, name: &str) -> Option<PathBuf> {
    let children = folder.read_dir().ok()?.flatten();
    children.filter(|child| child.file_name().eq_ignore_ascii_case(name)).map(|child| child.path()).max()
}
