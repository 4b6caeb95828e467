//! Where a project's files come from.

use crate::base::{AssetPath, Error};
use crate::vfs::{Edit, File, Project};
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Source {
    pub root: PathBuf,
    /// Runs in place of `scripts/main.lua`.
    pub main: Option<PathBuf>,
    /// Files in memory, over those on the disk.
    pub files: Vec<Edit>,
}

impl Source {
    /// Lists `content` or `scripts`, of the game and of its mods.
    pub fn scan(&self, part: &str, report: impl FnMut(Error)) -> Project {
        self.over(Project::scan(&self.root, part, report), part)
    }

    pub fn scan_all(&self, mut report: impl FnMut(Error)) -> Project {
        let mut project = self.scan("scripts", &mut report);
        project.merge(self.scan("content", report));
        project
    }

    /// Puts the files that were given, of those whose folder starts with `part`, into a listing.
    pub fn over(&self, mut project: Project, part: &str) -> Project {
        let main = self.main.as_ref().zip(AssetPath::new("scripts/main.lua").ok());
        let main = main.map(|(file, path)| Edit { path, file: file.exists().then(|| File::at(file).snapshot()) });
        let given = self.files.iter().chain(&main);
        given.filter(|edit| edit.inside(part).is_some()).for_each(|edit| project.apply(edit));
        project
    }
}
