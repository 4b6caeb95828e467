//! Playing a sound, a bank or a module that is given in place of a script.

use super::has_ending;
use anyhow::Context;
use hark::formats::{FileKind, MODULE_EXTENSIONS, SOUND_EXTENSIONS, SoundFile, UNREAD_EXTENSIONS};
use hark::vfs::{File, Project};
use hark::{AssetPath, Builder, lua_string};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The file, and what follows its `#`.
fn split(argument: &Path) -> (String, Option<String>) {
    let text = argument.to_string_lossy();
    let parts = text.rsplit_once('#').filter(|_| !argument.exists());
    parts.map_or((text.to_string(), None), |(file, sample)| (file.into(), Some(sample.to_lowercase())))
}

/// A file that has no ending of a sound is one all the same if it is binary, which no script is.
pub fn is_sound(argument: &Path) -> bool {
    let file = PathBuf::from(split(argument).0);
    let endings = [&SOUND_EXTENSIONS[..], &MODULE_EXTENSIONS, &UNREAD_EXTENSIONS].concat();
    has_ending(&file, &endings) || (file.is_file() && is_binary(&file))
}

/// Text has none of the control characters before the tab, unless it is UTF-16, which starts with a BOM.
fn is_binary(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    let is_utf16 = head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF");
    read.is_ok() && !is_utf16 && !has_ending(path, &["lua"]) && head.iter().any(|&byte| byte < b'\t')
}

/// A path that is no file is looked for in the project's content.
fn find(builder: &Builder, project: &Path, path: &str) -> anyhow::Result<File> {
    if Path::new(path).exists() {
        return Ok(File::at(Path::new(path)));
    }
    let (content, path) =
        (Project::scan(project, "content", |_| {}).content(&builder.settings()?.mods), AssetPath::new(path)?);
    Ok(content.get(path.as_str()).cloned().ok_or_else(|| content.missing(&path))?)
}

/// Where the sound is on the disk.
pub fn source(builder: &Builder, project: &Path, argument: &Path) -> anyhow::Result<PathBuf> {
    let path = split(argument).0;
    Ok(if Path::new(&path).exists() { path.into() } else { project.join(find(builder, project, &path)?.name()) })
}

pub fn builder(builder: Builder, project: &Path, argument: &Path, reverb: Option<&str>) -> anyhow::Result<Builder> {
    let (path, sample) = split(argument);
    let file = find(&builder, project, &path)?;
    let catalog = SoundFile::open(file.clone())?.catalog;
    let chosen = match sample {
        None if catalog.kind != FileKind::Module && !catalog.sounds.is_empty() => 0..catalog.sounds.len(),
        _ => catalog.find(sample.as_deref()).map(|index| index..index + 1).with_context(|| file.name().to_string())?,
    };
    let mut script = format!("zones.level({{ reverb = {} }})\n", lua_string(reverb.unwrap_or("none")));
    for (index, sound) in chosen.clone().zip(&catalog.sounds[chosen]) {
        let seconds = sound.frames as f64 / f64::from(sound.rate);
        let label = hark::printable(&format!(
            "{} ({seconds:.2} s)",
            if sound.name.is_empty() { file.name() } else { &sound.name }
        ));
        // A name wins over a number, and another sample may be called as this one's number is spelt.
        let mut number = index.to_string();
        while catalog.find(Some(&number))? != index {
            number.insert(0, '0');
        }
        script += &format!("print({}) play('{number}', {seconds})\n", lua_string(&label));
    }
    let tail = reverb.map_or(Ok(0.0), |name| hark::DenseSettings::preset(name).map(|preset| preset.decay))?;
    // A module goes round by itself, so it is stopped after one pass.
    let play = "local function play(number, seconds)
        local voice = sound.play('audition#' .. number, { deadline = 60 })
        while voice:status() == 'pending' do wait() end
        voice:wait(seconds) voice:stop()
    end";
    let script = format!("{play}\n{script}wait({tail}) quit()").into_bytes();
    Ok(builder
        .mount("content/audition", file)
        .file("scripts/main.lua", script)
        .set("mods", "")
        .set("s_AllowNotCachedAccess", 1))
}
