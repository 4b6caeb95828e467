//! `hark check`: finding a project's mistakes by reading it, and by running each level on a slow disk.
//! Imports `scenario` and what lies below it.

mod arguments;
mod budgets;
mod calls;
mod content;
mod definitions;
mod hiding;
mod judge;
mod names;
mod precache;
mod runs;
mod source;
mod tokens;

use crate::base::{Error, Place, Result, ensure, fold, words};
use crate::runtime::Builder;
use serde::Serialize;

words! {
    /// How bad a finding is.
    Severity as "severity" {
        /// Something will not be heard, or will not run.
        Error = "error",
        /// It works, but probably not as meant.
        Warning = "warning",
    }
}

/// One mistake.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// How bad it is.
    pub severity: Severity,
    /// A fixed word for its kind, such as `missing_file`.
    pub kind: &'static str,
    /// What is wrong, and where.
    #[serde(flatten)]
    pub error: Error,
    /// The platforms, levels or languages in which it was found, if not in all.
    pub found_in: Vec<String>,
}

/// What one level takes of the cache, in bytes.
#[derive(Clone, Debug, Serialize)]
pub struct LevelBudget {
    /// The platform.
    pub platform: String,
    /// The language.
    pub language: String,
    /// None stands for the globals alone.
    pub level: Option<String>,
    /// The globals of every stage.
    pub globals: u64,
    /// The level's files that are not globals.
    pub files: u64,
    /// The hint that would add most.
    pub largest_hint: Option<String>,
    /// What that hint would add.
    pub hint: u64,
    /// The platform's budget.
    pub budget: u64,
}

/// All that [`check`] found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Checked {
    /// Errors first, and then by file and line.
    pub findings: Vec<Finding>,
    /// By platform, language and level.
    pub budgets: Vec<LevelBudget>,
    /// The errors and warnings of the runs, until the end. Reading the scripts finds some again, and says them better.
    #[serde(skip)]
    of_runs: Vec<Finding>,
}

impl Checked {
    fn add(&mut self, severity: Severity, kind: &'static str, error: Error, context: Option<&str>) {
        self.findings.push(Finding {
            severity,
            kind,
            error,
            found_in: context.into_iter().map(String::from).collect(),
        });
    }

    /// A run may have met the mistake that reading a call has found. It has `part` in its message, and a less exact line.
    fn drop_found_by_run(&mut self, call: &calls::Call, part: &str) {
        let in_call =
            |place: &Place| place.file == call.file && place.line.is_some_and(|line| call.lines.contains(&line));
        self.of_runs.retain(|Finding { error, .. }| {
            !(error.place.as_ref().is_some_and(in_call) && fold(&error.message).contains(&*fold(part)))
        });
    }

    /// The same finding from two places is kept once, at its worse severity.
    fn merge(&mut self) {
        let key = |Finding { error, .. }: &Finding| {
            (error.place.as_ref().map(|place| (place.file.clone(), place.line)), error.message.clone())
        };
        self.findings.sort_by_cached_key(|finding| (key(finding), finding.severity));
        self.findings.dedup_by(|later, first| {
            let same = key(later) == key(first);
            match (same, later.found_in.pop()) {
                (true, None) => first.found_in.clear(),
                (true, Some(context)) if !first.found_in.is_empty() && !first.found_in.contains(&context) => {
                    first.found_in.push(context)
                }
                (false, context) => later.found_in.extend(context),
                _ => {}
            }
            same
        });
        self.findings.sort_by_key(|finding| finding.severity);
    }
}

/// Checks the project that `builder` opens. Each level runs for up to `seconds` before the player visits its triggers.
pub fn check(builder: Builder, seconds: f64) -> Result<Checked> {
    let mut checked = Checked::default();
    let template = builder.template(|error| checked.add(Severity::Error, "bad_file", error, None))?;
    let has = |folder| template.project().list(folder).next().is_some();
    ensure!(
        ["scripts/", "content/", "mods/"].into_iter().any(has) || !checked.findings.is_empty(),
        "{}: there are no scripts and no content to check; name a project's folder with --project",
        template.root().display()
    );
    let sources = source::read_all(&template, &mut checked)?;
    let content = content::check(&template, &mut checked)?;
    let seen = runs::check(&template, &content, &sources, seconds, &mut checked);
    checked.of_runs = checked.findings.extract_if(.., |found| found.kind == "run").collect();
    names::check(&template.project(), &content, &sources, &seen, &mut checked);
    arguments::check(&sources.calls, &mut checked)?;
    definitions::check(&sources.calls, &mut checked);
    // A run fails at a hidden module too, and cannot say why.
    for hidden in checked.findings.iter().filter(|found| found.kind == "hidden_module") {
        checked.of_runs.retain(|found| found.error.place != hidden.error.place);
    }
    checked.findings.append(&mut checked.of_runs);
    checked.findings.retain(|found| found.error.place.as_ref().is_none_or(|place| !sources.ignored.contains(place)));
    checked.merge();
    Ok(checked)
}
