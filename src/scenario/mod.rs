//! Scenario tests: finding them, running each in a runtime of its own, and saying what went wrong.
//! Imports `report`, `runtime` and what lies below them.

mod baseline;
mod journal;
mod junit;
mod measure;
mod probe;
mod run;
mod sounds;

pub use junit::junit;

use crate::base::{Error, Result, ensure, fold, in_parallel, printable};
use crate::runtime::{Builder, Template};
use crate::vfs::{File, find_child};
use run::Scenario;
use std::fmt;
use std::path::PathBuf;

const ENDING: &str = ".test.lua";

/// A project's scenarios, and which of them to run.
#[must_use]
pub struct Scenarios {
    builder: Builder,
    paths: Vec<PathBuf>,
    filter: String,
    shard: (usize, usize),
    update: bool,
}

/// What became of one scenario, or of a file that could not be read.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The file that it is in.
    pub file: String,
    /// The names of its `describe` blocks, and its own.
    pub name: String,
    /// It did not run: it is `pending`, or a file of scenarios with the wrong ending.
    pub skipped: bool,
    /// Why it failed. It is empty if it passed.
    pub errors: Vec<Error>,
    /// What it printed, and for a failure, the trace just before it.
    pub output: Vec<String>,
    /// The files that it wrote: baselines, or a failure's sound and report.
    pub files: Vec<PathBuf>,
    /// How long it took by the wall clock, in seconds.
    pub seconds: f64,
}

impl Scenarios {
    /// All the scenarios under `tests/` in the project that `builder` opens.
    pub fn new(builder: Builder) -> Self {
        Self { builder, paths: Vec::new(), filter: String::new(), shard: (1, 1), update: false }
    }

    /// Looks in this file or folder, and in any other that is given, in place of `tests/`.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Runs only those with `text` in their name or their file's, in any letter case.
    pub fn filter(mut self, text: &str) -> Self {
        self.filter = fold(text).into();
        self
    }

    /// Runs only share `index`, from 1, of `count`.
    pub fn shard(mut self, index: usize, count: usize) -> Self {
        self.shard = (index, count);
        self
    }

    /// Writes the baselines that are missing or differ, in place of failing.
    pub fn update(mut self, update: bool) -> Self {
        self.update = update;
        self
    }

    /// Runs them on every core. `progress` hears of each as it ends. Finding no scenario is an error.
    pub fn run(self, progress: impl Fn(&Outcome) + Sync) -> Result<Vec<Outcome>> {
        let (index, count) = self.shard;
        ensure!((1..=count).contains(&index), "there is no shard {index} of {count}");
        let mut problems = Vec::new();
        let template = self.builder.template(|error| problems.push(error))?;
        problems.into_iter().next().map_or(Ok(()), Err)?;
        let (mut scenarios, mut outcomes) = (Vec::new(), Vec::new());
        let (files, misnamed) = find_files(&template, self.paths)?;
        for (file, found) in files.iter().zip(in_parallel(&files, |file| run::discover(&template, file))) {
            match found {
                Ok(found) => scenarios.extend(found),
                Err(error) => outcomes.push(Outcome {
                    file: file.name().into(),
                    name: "(the file)".into(),
                    errors: vec![error],
                    ..Outcome::default()
                }),
            }
        }
        ensure!(
            !scenarios.is_empty() || !outcomes.is_empty(),
            "no scenario was found; they are `it` blocks in tests/**/*{ENDING}{}",
            misnamed.first().map(|file| format!(", so rename {file}")).unwrap_or_default()
        );
        scenarios.retain(|scenario: &Scenario| {
            fold(&format!("{} {}", scenario.file.name(), scenario.name)).contains(&self.filter)
        });
        ensure!(!scenarios.is_empty() || !outcomes.is_empty(), "no scenario has '{}' in its name", self.filter);

        let share: Vec<_> = scenarios.into_iter().skip(index - 1).step_by(count).collect();
        let name = format!("(not run: its name does not end in {ENDING})");
        let misnamed = misnamed.into_iter().filter(|file| index == 1 && fold(file).contains(&self.filter));
        outcomes.extend(misnamed.map(|file| Outcome { file, name: name.clone(), skipped: true, ..Outcome::default() }));
        outcomes.iter().for_each(&progress);
        outcomes.extend(in_parallel(&share, |scenario| {
            let outcome = run::run(&template, scenario, self.update);
            progress(&outcome);
            outcome
        }));
        Ok(outcomes)
    }

    /// Runs them from a Rust test, and gives how many passed.
    ///
    /// # Panics
    ///
    /// If any fails, or there are none.
    #[track_caller]
    pub fn assert(self) -> usize {
        let outcomes = self.run(|_| {}).unwrap_or_else(|error| panic!("{error}"));
        let failures: Vec<_> =
            outcomes.iter().filter(|outcome| !outcome.errors.is_empty()).map(Outcome::to_string).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        outcomes.iter().filter(|outcome| !outcome.skipped).count()
    }
}

/// The scenario files under `paths`, which are taken from the project's folder if they are not found as they are.
/// With them come the names of the other Lua files there that declare scenarios.
pub(crate) fn find_files(template: &Template, paths: Vec<PathBuf>) -> Result<(Vec<File>, Vec<String>)> {
    let (root, mut files, mut misnamed) = (template.root(), Vec::new(), Vec::new());
    let paths = if paths.is_empty() { Vec::from_iter(find_child(root, "tests")) } else { paths };
    for path in paths.into_iter().map(|path| if path.exists() { path } else { root.join(path) }) {
        ensure!(path.exists(), "{}: there is no such file or folder", path.display());
        for entry in crate::vfs::FolderWalk::new(walkdir::WalkDir::new(&path).sort_by_file_name()) {
            let entry = entry.map_err(Error::new)?;
            let shown = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
            if entry.path().is_file() && (entry.depth() == 0 || fold(&shown).ends_with(ENDING)) {
                files.push(File::loose(&shown, entry.path()).snapshot());
            } else if fold(&shown).ends_with(".lua") && declares_scenarios(&File::at(entry.path())) {
                misnamed.push(shown);
            }
        }
    }
    files.sort_by(|a, b| a.name().cmp(b.name()));
    files.dedup_by(|a, b| a.name() == b.name());
    misnamed.retain(|name| files.iter().all(|file| file.name() != name));
    Ok((files, misnamed))
}

fn declares_scenarios(file: &File) -> bool {
    let declares = |line: &str| {
        let mut rests = ["it", "describe"].into_iter().filter_map(|call| line.trim_start().strip_prefix(call));
        rests.any(|rest| rest.trim_start().starts_with('('))
    };
    file.text().is_ok_and(|text| text.lines().any(declares))
}

/// One line, and under it all that is known of a failure. It is safe for a terminal.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = if self.skipped {
            "skip"
        } else if self.errors.is_empty() {
            "ok"
        } else {
            "FAIL"
        };
        write!(f, "{verdict:4}  {}", printable(&format!("{}: {}", self.file, self.name)))?;
        let errors = self.errors.iter().flat_map(Error::lines);
        let files = self.files.iter().map(|file| format!("wrote {}", file.display()));
        let details = errors.chain(self.output.iter().cloned()).chain(files);
        details.into_iter().try_for_each(|line| write!(f, "\n      {}", printable(&line)))
    }
}
