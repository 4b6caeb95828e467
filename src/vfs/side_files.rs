//! The files that editors and operating systems leave beside a user's own. Whatever lists a folder or a pak skips them.

use std::ffi::OsStr;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Whether a file or a folder called `name` is a side file. All that is inside such a folder is one too.
pub fn is_side_file(name: &OsStr, is_folder: bool) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    // Hidden names: `._x` and `.DS_Store` on macOS, Vim's `.x.swp`, Emacs's `.#x`, `.git` and many more.
    let is_hidden = name.starts_with('.') && name != "." && name != "..";
    if is_hidden || name == "__macosx" {
        return true;
    }
    // Vim makes `4913` to see whether it may write to a folder. `Icon\r` holds a folder's icon on macOS.
    let whole_names = ["thumbs.db", "ehthumbs.db", "desktop.ini", "4913", "icon\r"];
    // Backups, the halves of a save in JetBrains's editors, and the mark of a download as Linux sees it on Windows.
    let endings = ["~", "___jb_tmp___", "___jb_old___", ":zone.identifier"];
    let is_autosave = name.starts_with('#') && name.ends_with('#');
    let is_office_lock = name.starts_with("~$");
    !is_folder
        && (whole_names.contains(&&*name)
            || endings.iter().any(|ending| name.ends_with(ending))
            || is_autosave
            || is_office_lock)
}

/// Whether the file at a relative `path` is a side file, or lies in a folder that is one.
pub fn is_side_path(path: &Path) -> bool {
    path.iter().rev().enumerate().any(|(height, name)| is_side_file(name, height > 0))
}

/// A walk through a folder that leaves out the side files in it.
pub struct FolderWalk(walkdir::IntoIter);

impl FolderWalk {
    /// The place where `walk` starts is kept, whatever its name.
    pub fn new(walk: WalkDir) -> Self {
        Self(walk.into_iter())
    }

    /// Leaves out what is inside the folder that was just given.
    pub(super) fn skip_folder(&mut self) {
        self.0.skip_current_dir();
    }
}

impl Iterator for FolderWalk {
    type Item = Result<DirEntry, walkdir::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let found = self.0.next()?;
            let (name, depth, is_folder) = match &found {
                Ok(entry) => (Some(entry.file_name()), entry.depth(), entry.file_type().is_dir()),
                // Emacs's lock is a link that leads nowhere, and a swap file may be gone before it is looked at.
                Err(error) => (error.path().and_then(Path::file_name), error.depth(), false),
            };
            if depth == 0 || !name.is_some_and(|name| is_side_file(name, is_folder)) {
                return Some(found);
            }
            if is_folder {
                self.skip_folder();
            }
        }
    }
}
