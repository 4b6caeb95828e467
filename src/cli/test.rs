//! `hark test`.

use super::arguments::{Common, Test};
use super::{catch_interrupts, counted, interrupted, outputs, say, show};
use anyhow::Context;
use hark::{AtomicFile, Scenarios};
use notify::{RecursiveMode, Watcher};
use std::path::Path;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

const QUIET: Duration = Duration::from_millis(100);

pub fn test(common: &Common, test: &Test) -> anyhow::Result<()> {
    if !test.watch {
        return run(common, test);
    }
    catch_interrupts()?;
    let (sender, edits) = channel();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // What a run itself writes must not start another.
        let is_ours = |path: &Path| {
            path.iter().any(|part| part == "baselines" || part == "test-results")
                || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let inputs = ["content", "scripts", "mods", "tests", "hark.toml"];
        let is_input = |path: &Path| {
            path.extension().is_some_and(|ending| ending == "lua")
                || path.iter().any(|part| inputs.iter().any(|input| part.eq_ignore_ascii_case(input)))
        };
        if event.is_ok_and(|event| {
            !event.kind.is_access() && event.paths.iter().any(|path| is_input(path) && !is_ours(path))
        }) {
            let _ = sender.send(());
        }
    })?;
    loop {
        watcher.watch(&common.project, RecursiveMode::NonRecursive)?;
        let folders = ["content", "scripts", "mods", "tests"].map(|name| hark::vfs::find_child(&common.project, name));
        for path in folders.iter().flatten().chain(test.paths.iter().filter(|path| path.exists())) {
            watcher.watch(path, RecursiveMode::Recursive)?;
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
