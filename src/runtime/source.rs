//! Where a project's files come from.

use crate::base::{AssetPath, Error};
use crate::vfs::{Edit, File, Project};
use std::env::current_dir;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct ProjectSource {
    pub root: PathBuf,
    /// Runs in place of `scripts/main.lua`.
    pub main: Option<PathBuf>,
    /// Files in memory, over those on the disk.
    pub files: Vec<Edit>,
    /// What a relative `main` is from. Empty is the working folder.
    pub base: PathBuf,
}

impl ProjectSource {
    /// Has its paths lead to whatever is there later on, even if the working folder itself is moved or replaced.
    pub fn pinned(self) -> std::io::Result<Self> {
        let base = if self.main.as_ref().is_some_and(|main| main.is_relative()) { current_dir()? } else { self.base };
        Ok(Self { root: std::path::absolute(&self.root)?, base, ..self })
    }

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
        let main = main.map(|(name, path)| {
            let file = self.base.join(name);
            Edit { path, file: file.exists().then(|| File::loose(&name.to_string_lossy(), &file).snapshot()) }
        });
        let given = self.files.iter().chain(&main);
        given.filter(|edit| edit.inside(part).is_some()).for_each(|edit| project.apply(edit));
        project
    }
}
