//! Keeping what a command writes off the files that it reads.

use super::arguments::{Common, RunArguments};
use super::{audition, has_ending};
use anyhow::{Context, ensure};
use hark::vfs::find_child;
use hark::{AssetPath, AtomicFile, Builder, Event};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One spelling for each file, whether it exists or not.
fn resolve(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let in_folder = || Some(folder.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a) == resolve(b)
}

/// The path of an existing file within one of the project's folders.
fn inside(common: &Common, folder: &str, path: &Path) -> Option<PathBuf> {
    let folder = find_child(&common.project, folder)?.canonicalize().ok()?;
    Some(path.canonicalize().ok()?.strip_prefix(folder).ok()?.into())
}

/// Refuses a script, the settings, and any file that the project has in its scripts, content or mods.
pub fn spare_sources(common: &Common, output: &Path) -> anyhow::Result<()> {
    let is_source = has_ending(output, &["lua"])
        || is_same(output, &common.project.join("hark.toml"))
        || ["scripts", "content", "mods"].iter().any(|folder| inside(common, folder, output).is_some());
    ensure!(
        !(output.is_file() && is_source),
        "{}: it is one of the project's sources; write elsewhere",
        output.display()
    );
    Ok(())
}

/// Refuses outputs that are each other or an input. `sound` alone may replace a WAV file of the content.
pub fn spare_inputs(
    common: &Common,
    run: &RunArguments,
    sound: Option<&Path>,
    other: Option<&Path>,
    replay: Option<&Path>,
) -> anyhow::Result<()> {
    let outputs: Vec<_> = [sound, other, run.trace.as_deref()].into_iter().flatten().collect();
    let files: Vec<_> = outputs.iter().copied().chain(replay).map(resolve).collect();
    ensure!(
        files.iter().enumerate().all(|(index, file)| !files[..index].contains(file)),
        "the sound, the trace, the report and the recording cannot be the same file"
    );
    let input = match &run.script {
        Some(sound) if audition::is_sound(sound) => Some(audition::source(&common.builder(), &common.project, sound)?),
        script => script.clone(),
    };
    for output in outputs {
        let is_input = input.as_deref().is_some_and(|input| is_same(input, output));
        ensure!(!is_input, "{}: it is this run's input; write elsewhere", output.display());
        if Some(output) != sound || !has_ending(output, &["wav"]) {
            spare_sources(common, output)?;
        }
    }
    Ok(())
}

/// A recording replaces only another. `hark play --record FILE` is easily taken to play that file.
pub fn spare_all_but_recordings(path: &Path) -> anyhow::Result<()> {
    const START: &[u8] = b"hark-recording";
    let mut start = Vec::new();
    if path.is_file() {
        let read = std::fs::File::open(path).and_then(|file| file.take(START.len() as u64).read_to_end(&mut start));
        read.with_context(|| path.display().to_string())?;
    }
    ensure!(
        start.is_empty() || start == START,
        "{}: it is not a recording, and --record would replace it",
        path.display()
    );
    Ok(())
}

/// Fails now, and not after the run, for a file that is written at its end.
pub fn check_writable(path: &Path) -> hark::Result<()> {
    AtomicFile::create(path).map(drop)
}

/// The flag is set once the run plays the file of the content that `output` would replace.
pub fn watch_plays(builder: Builder, common: &Common, output: &Path) -> (Builder, Arc<AtomicBool>) {
    let played = Arc::new(AtomicBool::new(false));
    let path = inside(common, "content", output).and_then(|path| AssetPath::new(&path.to_string_lossy()).ok());
    let (Some(path), flag) = (path, played.clone()) else { return (builder, played) };
    let builder = builder.trace(move |record| {
        if let Event::Play { sound, .. } = record.event
            && sound.strip_prefix(path.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
        {
            flag.store(true, Relaxed);
        }
    });
    (builder, played)
}
