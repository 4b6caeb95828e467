//! `hark new` and `hark types`.

use super::say;
use anyhow::{Context, ensure};
use hark::formats::{Bits, WavWriter};
use hark::{AtomicFile, RATE};
use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

const FILES: [(&str, &str); 7] = [
    ("hark.toml", include_str!("template/hark.toml")),
    ("scripts/main.lua", include_str!("template/main.lua")),
    ("tests/main.test.lua", include_str!("template/main.test.lua")),
    ("content/Libs/GameAudio/AudioPreloads.xml", include_str!("template/AudioPreloads.xml")),
    (".luarc.json", include_str!("template/luarc.json")),
    (".gitignore", "/.hark/\n/saves/\n/test-results/\n"),
    // A recording has a checksum, which a change of line endings would break.
    (".gitattributes", "*.rec binary\n*.wav binary\n*.fsb binary\n"),
];

pub fn new(folder: &Path) -> anyhow::Result<()> {
    // A side file may stay, unless one of the new files would replace it.
    let may_stay = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        hark::vfs::is_side_file(&name, entry.path().is_dir()) && FILES.iter().all(|(path, _)| name != **path)
    };
    let is_empty =
        !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(may_stay)));
    ensure!(is_empty, "{}: it exists, and is not an empty folder", folder.display());
    FILES.iter().try_for_each(|(path, text)| write(folder, path, text))?;
    // Whole numbers of cycles, so that the hum loops with no seam.
    synthesise(folder, "hum", |time| (1..=4).map(|n| (TAU * 110.0 * n as f32 * time).sin() * 0.16 / n as f32).sum())?;
    synthesise(folder, "bell", |time| {
        let partials =
            [(880.0, 0.3), (1760.0, 0.1), (2430.0, 0.05)].map(|(hertz, gain)| gain * (TAU * hertz * time).sin());
        partials.iter().sum::<f32>() * (time * 200.0).min(1.0) * (1.0 - time).powi(4)
    })?;
    write_types(folder)?;
    say(format!("made {}; in it, try `hark play` and `hark test`", folder.display()));
    Ok(())
}

pub fn write_types(project: &Path) -> anyhow::Result<()> {
    ensure!(project.is_dir(), "{}: there is no such project folder", project.display());
    hark::reference::editor_files().iter().try_for_each(|(path, text)| write(project, &format!(".hark/{path}"), text))
}

fn place(project: &Path, path: &str) -> anyhow::Result<PathBuf> {
    let path = project.join(path);
    let folder = path.parent().unwrap_or(project);
    std::fs::create_dir_all(folder).with_context(|| format!("{}: cannot make it", folder.display()))?;
    Ok(path)
}

fn write(project: &Path, path: &str, text: &str) -> anyhow::Result<()> {
    Ok(AtomicFile::save(&place(project, path)?, text.as_bytes())?)
}

/// Writes a second of `wave`.
fn synthesise(project: &Path, name: &str, wave: impl Fn(f32) -> f32) -> anyhow::Result<()> {
    let mut wav = WavWriter::create(&place(project, &format!("content/sounds/{name}.wav"))?, RATE, 1, Bits::Int16)?;
    wav.write(&Vec::from_iter((0..RATE).map(|frame| wave(frame as f32 / RATE as f32))))?;
    Ok(wav.finish(None)?)
}
