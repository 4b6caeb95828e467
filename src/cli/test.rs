//! `hark test`.

use super::arguments::{Common, Test};
use super::{catch_interrupts, counted, has_ending, interrupted, outputs, say, show};
use anyhow::{Context, ensure};
use hark::{AtomicFile, FolderChange, FolderWatch, Scenarios};
use std::path::Path;
use std::time::{Duration, Instant};

/// A run starts once edits have paused for this long.
const QUIET: Duration = Duration::from_millis(100);
const FOLDERS: [&str; 4] = ["content", "scripts", "mods", "tests"];

pub fn test(common: &Common, test: &Test) -> anyhow::Result<()> {
    if !test.watch {
        return run(common, test);
    }
    catch_interrupts()?;
    ensure!(common.project.is_dir(), "{}: there is no such project folder", common.project.display());
    let working_folder = std::env::current_dir()?;
    let mut watch = FolderWatch::new(&common.project, &FOLDERS, &test.paths)?;
    loop {
        // The working folder may have been replaced. If it has gone, the run says so.
        let _ = std::env::set_current_dir(&working_folder);
        watch.renew().into_iter().for_each(|warning| say(format!("warning: {warning}")));
        let result = run(common, test).inspect_err(|error| say(format!("error: {error:#}")));
        say("watching for edits; Ctrl-C ends");
        while !interrupted() && !hears_edit(&mut watch, test) {}
        while !interrupted() && hears_edit(&mut watch, test) {}
        if interrupted() {
            return result;
        }
    }
}

/// Whether a change that calls for another run comes within [`QUIET`].
fn hears_edit(watch: &mut FolderWatch, test: &Test) -> bool {
    let deadline = Instant::now() + QUIET;
    std::iter::from_fn(|| watch.next_change(deadline)).any(|change| match change {
        FolderChange::Anything => true,
        FolderChange::At { path, .. } => {
            // The folders above a path that was named have no say.
            let above = test.paths.iter().filter(|named| path.starts_with(named)).find_map(|named| named.parent());
            is_input(above.and_then(|above| path.strip_prefix(above).ok()).unwrap_or(&path))
        }
    })
}

/// Whether an edit at `path`, from the project's folder, calls for another run. What a run itself writes does not.
fn is_input(path: &Path) -> bool {
    let has_part = |names: &[&str]| path.iter().any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)));
    let is_written = hark::vfs::is_side_path(path) || has_part(&["baselines", "test-results"]);
    !is_written && (has_ending(path, &["lua"]) || has_part(&FOLDERS) || has_part(&["hark.toml"]))
}

fn run(common: &Common, Test { paths, filter, junit, shard, update, .. }: &Test) -> anyhow::Result<()> {
    let began = Instant::now();
    if let Some(path) = junit {
        outputs::spare_sources(common, path)?;
        let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.with_context(|| format!("{}: cannot make its folder", path.display()))?;
        outputs::check_writable(path)?;
    }
    let scenarios = Scenarios::new(common.builder()).filter(filter).shard(shard.0, shard.1).update(*update);
    let outcomes = paths.iter().fold(scenarios, Scenarios::path).run(|outcome| show(outcome))?;
    junit.iter().try_for_each(|path| AtomicFile::save(path, hark::junit(&outcomes).as_bytes()))?;
    if outcomes.is_empty() {
        say(format!("shard {} of {} is empty: there are fewer scenarios than shards", shard.0, shard.1));
    }
    let failed = outcomes.iter().filter(|outcome| !outcome.errors.is_empty()).count();
    let skipped = outcomes.iter().filter(|outcome| outcome.skipped).count();
    let (passed, seconds) = (outcomes.len() - failed - skipped, began.elapsed().as_secs_f64());
    show(format!("\n{passed} passed, {failed} failed, {skipped} skipped, in {seconds:.2} s"));
    ensure!(failed == 0, "{} failed", counted(failed, "scenario"));
    Ok(())
}
