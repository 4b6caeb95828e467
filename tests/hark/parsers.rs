//! Each parser, as something to give any bytes to. It may refuse them, and must not panic, hang or run out of memory.
//! `damage` tries each briefly, and the fuzzer in `tests/fuzz` shares this file.

use crate::seeds::{self, Files};
use crate::sound_seeds;
use hark::formats::{SoundFile, preloads::Preloads, t3d};
use hark::vfs::{File, Project};
use hark::{Builder, Event, Offline, Recording, Result, Runtime, Scenarios};
use std::cell::RefCell;
use std::io::SeekFrom;
use std::path::Path;
use std::sync::mpsc::channel;

pub struct Parser {
    pub name: &'static str,
    pub seeds: fn() -> Files,
    /// It is given a folder of its own, which is kept from one input to the next.
    pub run: fn(&Path, &[u8]) -> Result<()>,
}

const PRELOADS: &[u8] = include_bytes!("../../content/Libs/GameAudio/AudioPreloads.xml");

pub const PARSERS: &[Parser] = &[
    Parser { name: "fsb", seeds: seeds::banks, run: decode },
    Parser { name: "wav", seeds: seeds::wavs, run: decode },
    Parser { name: "compressed", seeds: seeds::compressed, run: decode },
    Parser { name: "assembled", seeds: sound_seeds::assembled, run: decode },
    Parser {
        name: "ogg",
        seeds: || vec![seeds::OGG.into(), sound_seeds::OPUS.into(), sound_seeds::SURROUND.into()],
        run: |root, bytes| decode(root, &sound_seeds::resealed_ogg(bytes)),
    },
    Parser { name: "aiff", seeds: sound_seeds::aiffs, run: decode },
    Parser { name: "studio", seeds: sound_seeds::studio_banks, run: decode },
    Parser { name: "uax", seeds: sound_seeds::sound_packages, run: decode },
    Parser { name: "module", seeds: seeds::modules, run: decode },
    Parser { name: "effects", seeds: seeds::busy_modules, run: decode },
    Parser { name: "umx", seeds: seeds::packages, run: decode },
    Parser { name: "play", seeds: seeds::sounds, run: play },
    Parser { name: "pak", seeds: || vec![seeds::pak(&[("a/b.txt", &[7; 300]), ("c", b"stored")])], run: unpack },
    Parser {
        name: "xml",
        seeds: || vec![PRELOADS.into()],
        run: |_, bytes| Preloads::read(&file("a.xml", bytes), "pc")?.errors.pop().map_or(Ok(()), Err),
    },
    Parser { name: "t3d", seeds: || vec![seeds::LEVEL.into()], run: |_, bytes| t3d::read(&file("a", bytes)).map(drop) },
    Parser { name: "import_cry", seeds: seeds::cry_files, run: |root, bytes| import(root, &file("a.xml", bytes)) },
    Parser {
        name: "import_unreal",
        seeds: || vec![seeds::LEVEL.into()],
        run: |root, bytes| import(root, &file("a.t3d", bytes)),
    },
    Parser { name: "script", seeds: seeds::scripts, run: check },
    Parser { name: "save", seeds: saves, run: load },
    Parser { name: "recording", seeds: seeds::recordings, run: replay },
    Parser { name: "baseline", seeds: || vec![b"hark-trace 1\n0.00000 emit a\n0.5 heard b\n".into()], run: compare },
];

fn file(name: &str, bytes: &[u8]) -> File {
    File::memory(name, bytes.into())
}

fn builder(root: &Path, script: &str) -> Builder {
    let builder = Runtime::builder(root).set("disk", "instant").set("script_budget", 0.1);
    builder.file("scripts/main.lua", script.as_bytes()).messages(|_| {})
}

/// Whatever has come in, the mix stays under the limiter's ceiling.
fn render(offline: &mut Offline, ticks: usize) {
    let mut samples = vec![0.0; ticks * hark::TICK * offline.layout().channels()];
    offline.render(&mut samples);
    assert!(samples.iter().all(|sample| sample.abs() < 0.9));
}

fn write(path: &Path, bytes: &[u8]) {
    std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
}

/// Reads the start, the end and the middle of the first and the last sound.
fn decode(_: &Path, bytes: &[u8]) -> Result<()> {
    let file = SoundFile::open(file("x", bytes))?;
    for sound in file.catalog.sounds.iter().step_by(file.catalog.sounds.len().max(2) - 1) {
        let mut decoder = file.decoder(sound)?;
        for start in [0, sound.frames.saturating_sub(100), sound.frames / 3] {
            let (mut at, end) = (start, sound.frames.min(start + 6000));
            while at < end {
                let samples = decoder.read(at, end - at)?;
                assert!(!samples.is_empty() && samples.iter().all(|sample| sample.is_finite()));
                at += (samples.len() / sound.channels) as u64;
            }
        }
    }
    Ok(())
}

/// Plays it streamed and resident. Every problem must name the file.
pub fn play(root: &Path, bytes: &[u8]) -> Result<()> {
    let script = "sound.load('x', { type = 'stream' }) sound.play('x#0', { loop = true, start = 0.1 }) wait(0.02)
        sound.load('x') sound.play('x#0', { loop = true, pitch = 8 })";
    let (sender, errors) = channel();
    let builder = builder(root, script).file("content/x", bytes).messages(move |record| {
        if let Event::Error(error) | Event::ScriptError(error) = record.event {
            sender.send(error.clone()).unwrap();
        }
    });
    render(&mut builder.offline().unwrap(), 10);
    let errors = errors.iter().inspect(|error| assert!(error.to_string().contains("content/x: "), "{error}"));
    errors.last().map_or(Ok(()), Err)
}

fn unpack(root: &Path, bytes: &[u8]) -> Result<()> {
    write(&root.join("content/a.pak"), bytes);
    let mut listed = Ok(());
    for (path, file) in Project::scan(root, "content", |error| listed = Err(error)).list("") {
        assert!(path.as_str().starts_with("content/"));
        let (whole, mut again, mut reader) = (file.typed_bytes()?, Vec::new(), file.open()?.0);
        for start in [whole.len() / 2, 0] {
            again.clear();
            reader.seek(SeekFrom::Start(start as u64)).and_then(|_| reader.read_to_end(&mut again))?;
            assert!(again == whole[start..]);
        }
    }
    listed
}

/// The script that comes of it must compile, and is then run.
fn import(root: &Path, file: &File) -> Result<()> {
    let lua = hark::import(builder(root, ""), file, false)?.lua;
    let (mut offline, (sender, began)) = (builder(root, &format!("events.emit('began') {lua}")).offline()?, channel());
    offline.on("began", move |_| sender.send(()).unwrap())?;
    render(&mut offline, 3);
    assert!(began.try_recv().is_ok(), "{lua}");
    Ok(())
}

/// `hark check` reads a module that nothing runs.
fn check(root: &Path, bytes: &[u8]) -> Result<()> {
    let findings = hark::check(builder(root, "quit()").file("scripts/lib/a.lua", bytes), 0.0).unwrap().findings;
    findings.into_iter().next().map_or(Ok(()), |finding| Err(finding.error))
}

fn game(root: &Path) -> Offline {
    let mut offline = builder(root, seeds::GAME).offline().unwrap();
    render(&mut offline, 3);
    assert_eq!(offline.engine().errors(), 0);
    offline
}

fn saves() -> Files {
    let save = game(tempfile::tempdir().unwrap().path()).save().unwrap().0;
    [&save[..], include_bytes!("../stored/version-1.save"), include_bytes!("../stored/every-kind-1.save")]
        .map(seeds::unsealed)
        .into()
}

/// `json` is sealed first, or the checksum would stop every change to it.
fn load(root: &Path, json: &[u8]) -> Result<()> {
    // A save that is refused changes nothing, so the next can have the same game.
    thread_local!(static GAME: RefCell<Option<Offline>> = const { RefCell::new(None) });
    GAME.with_borrow_mut(|kept| kept.get_or_insert_with(|| game(root)).load(&seeds::sealed("save", json)))?;
    let mut offline = GAME.take().unwrap();
    render(&mut offline, 5);
    offline.save().map(drop)
}

fn replay(root: &Path, json: &[u8]) -> Result<()> {
    let recording = Recording::from_bytes(&seeds::sealed("recording", json))?;
    builder(root, "").replay(recording).offline().map(|mut offline| render(&mut offline, 10))
}

/// Whatever the baseline says, updating it passes.
fn compare(root: &Path, bytes: &[u8]) -> Result<()> {
    write(
        &root.join("tests/a.test.lua"),
        b"it('b', function() events.emit('a') expect.trace():to_match_baseline() end)",
    );
    write(&root.join("tests/baselines/a/b.txt"), bytes);
    assert_eq!(Scenarios::new(builder(root, "")).update(true).assert(), 1);
    Ok(())
}
