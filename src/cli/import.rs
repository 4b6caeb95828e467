//! `hark import`.

use super::arguments::Common;
use super::{counted, has_ending, outputs, say, show};
use anyhow::Context;
use hark::vfs::File;
use hark::{AtomicFile, Imported, printable};
use std::path::Path;

pub fn import(common: &Common, file: &Path, output: &Path, json: bool, tones: bool) -> anyhow::Result<()> {
    anyhow::ensure!(!outputs::is_same(file, output), "{}: the script would overwrite the level", output.display());
    let is_script = has_ending(output, &["lua"]);
    anyhow::ensure!(is_script || !output.is_file(), "{}: it is no script, and would be replaced", output.display());
    let imported = hark::import(common.builder(), &File::at(file), tones)?;
    keep_copy(output, &imported.lua).with_context(|| output.display().to_string())?;
    AtomicFile::save(output, imported.lua.as_bytes())?;
    if json {
        show(serde_json::to_string_pretty(&imported)?);
    } else {
        for line in &summary(&imported, file) {
            show(printable(line));
        }
    }
    Ok(())
}

/// Makes the script's folder, or copies a script that says something else to the first free `OUT.lua.N.bak`.
fn keep_copy(output: &Path, lua: &str) -> anyhow::Result<()> {
    if !output.is_file() {
        return Ok(output.parent().map_or(Ok(()), std::fs::create_dir_all)?);
    }
    let old = std::fs::read(output)?;
    let copy =
        (1..u32::MAX).map(|number| output.with_added_extension(format!("{number}.bak"))).find(|copy| !copy.exists());
    if let Some(copy) = copy.filter(|_| old != lua.as_bytes()) {
        AtomicFile::save(&copy, &old)?;
        say(format!("the script that was there is now {}", copy.display()));
    }
    Ok(())
}

fn summary(imported: &Imported, file: &Path) -> Vec<String> {
    let counts = [
        (imported.graphs, "graph"),
        (imported.nodes, "node"),
        (imported.edges, "edge"),
        (imported.sequences, "sequence"),
        (imported.actors, "actor"),
        (imported.ambient_sounds, "ambient sound"),
        (imported.reverbs, "reverb"),
        (imported.moods, "mood"),
    ];
    let counts: Vec<_> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let Imported { unsupported, missing, notes, empty, .. } = imported;
    let mut lines = vec![format!(
        "{}: {}",
        file.display(),
        if *empty { "it holds nothing to import".into() } else { counts.join(", ") }
    )];
    let lists = [
        (
            "Stand-ins, and what has no counterpart:",
            unsupported.iter().map(|(class, count)| format!("{count:4} {class}")).collect(),
        ),
        ("The project lacks these, which have placeholders in the script:", missing.clone()),
        ("Notes:", notes.clone()),
    ];
    for (title, list) in lists.into_iter().filter(|list: &(_, Vec<String>)| !list.1.is_empty()) {
        lines.extend([String::new(), title.into()].into_iter().chain(list.iter().map(|line| format!("  {line}"))));
    }
    lines
}
