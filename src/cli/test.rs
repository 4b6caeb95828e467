//! `hark test`.

use super::arguments::{Common, Test};
use super::{catch_interrupts, counted, has_ending, interrupted, outputs, say, show};
use anyhow::Context;
use hark::{AtomicFile, Scenarios};
use notify::{RecursiveMode, Watcher};
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

/// A run starts once edits have paused for this long.
const QUIET: Duration = Duration::from_millis(100);
const FOLDERS: [&str; 4] = ["content", "scripts", "mods", "tests"];

pub fn test(common: &Common, test: &Test) -> anyhow::Result<()> {
    if !test.watch {
        return run(common, test);
    }
    catch_interrupts()?;
    // The watcher spells its events' paths from these.
    let project = dunce::canonicalize(&common.project)
        .with_context(|| format!("{}: there is no such project folder", common.project.display()))?;
    let named = || test.paths.iter().filter_map(|path| dunce::canonicalize(path).ok());
    let bases: Vec<_> =
        [project.clone()].into_iter().chain(named().filter_map(|path| Some(path.parent()?.into()))).collect();
    let (sender, edits) = channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let counts =
            |path: &PathBuf| is_input(bases.iter().find_map(|base| path.strip_prefix(base).ok()).unwrap_or(path));
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(counts)) {
            let _ = sender.send(());
        }
    })?;
    loop {
        watcher.watch(&project, RecursiveMode::NonRecursive)?;
        let folders = FOLDERS.map(|name| hark::vfs::find_child(&project, name));
        for path in folders.into_iter().flatten().chain(named()) {
            watcher.watch(&path, RecursiveMode::Recursive)?;
        }
        let result = run(common, test).inspect_err(|error| say(format!("error: {error:#}")));
        say("watching for edits; Ctrl-C ends");
        while edits.recv_timeout(QUIET).is_err() {
            if interrupted() {
                return result;
            }
        }
        while edits.recv_timeout(QUIET).is_ok() {}
    }
}

/// Whether an edit at `path`, from the project's folder, calls for another run. What a run itself writes does not.
fn is_input(path: &Path) -> bool {
    let has_part = |names: &[&str]| path.iter().any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)));
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_written = is_hidden || has_part(&["baselines", "test-results"]);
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
    anyhow::ensure!(failed == 0, "{} failed", counted(failed, "scenario"));
    Ok(())
}
