//! Starting, loading and decoding.

use crate::MEMORY;
use crate::timing::*;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{Bits, Decoder, SoundFile, SoundInfo, WavWriter};
use hark::vfs::File;
use hark::{LoadType, RATE, RequestStatus, Runtime};
use std::path::{Path, PathBuf};

pub const LINES: &[Line] = &[
    ("start with 10,000 preload entries", "ms", || preloads(10_000)),
    ("start with 100,000 preload entries", "ms", || preloads(100_000)),
    ("load a bank of 400 samples", "ms", || load_bank(400)),
    ("load a bank of 4,000 samples", "ms", || load_bank(4000)),
    ("decode PCM", "x real time", || decode(corpus("wav/flloop.wav"))),
    ("decode IMA", "x real time", || decode(Some(Path::new(DEMO).join("content/music/forest.fsb")))),
    ("decode Vorbis", "x real time", || decode(corpus("ogg/City.ogg"))),
    ("decode MP3", "x real time", || decode(corpus("mpeg/nuclear_bomb.mp3"))),
    ("decode a module", "x real time", || decode(Some(Path::new(DEMO).join("content/music/cave.it")))),
    ("decode a dense module", "x real time", || decode(corpus("module/4th_Symmetriad.it"))),
    ("open a module and seek ten hours in", "ms", || module(|decoder| drop(decoder.read(36_000 * u64::from(RATE), 1)))),
    ("heap for a one-hour stream", "KiB", hour_long_stream),
];

/// Seconds to start a project whose preload file has `entries` files, each of which exists.
fn preloads(entries: usize) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let file = |index: usize| format!("<File name=\"Sounds/Set{}/bank_{index}.fsb\" />\n", index / 100);
    let hints: String = (0..entries / 4)
        .map(|hint| {
            format!("<hint_{hint}>\n{}</hint_{hint}>\n", (0..4).map(|n| file(4 * hint + n)).collect::<String>())
        })
        .collect();
    let xml = format!("<PreloadData><GameHints>{hints}</GameHints></PreloadData>").into_bytes();
    best(|| {
        let builder = Runtime::builder(folder.path()).file("content/Libs/GameAudio/AudioPreloads.xml", &xml[..]);
        seconds(|| assert!(builder.offline().unwrap().engine().has_hint("hint_7")))
    })
}

/// The most that the heap grows while a one-hour stereo file streams from start to end, in bytes.
fn hour_long_stream() -> f64 {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("content")).unwrap();
    let mut wav = WavWriter::create(&folder.path().join("content/hour.wav"), RATE, 2, Bits::Int16).unwrap();
    let second: Vec<_> = (0..2 * RATE).map(|sample| (sample as f32 * 0.01).sin() * 0.5).collect();
    (0..3600).for_each(|_| wav.write(&second).unwrap());
    wav.finish(None).unwrap();

    let mut offline = Runtime::builder(folder.path()).offline().unwrap();
    run(&mut offline, 1);
    MEMORY.reset_peak_usage();
    let before = MEMORY.current_usage();
    let voice = offline.engine().play("hour.wav", &Default::default()).unwrap();
    run(&mut offline, 360_010);
    assert_eq!(offline.engine().reason(voice), Some(hark::Reason::Finished));
    (MEMORY.peak_usage() - before) as f64
}

fn module(work: impl Fn(&mut Decoder)) -> f64 {
    best(|| {
        seconds(|| {
            let file = SoundFile::open(File::at(&Path::new(DEMO).join("content/music/cave.it"))).unwrap();
            work(&mut file.decoder(&file.catalog.sounds[4]).unwrap());
        })
    })
}

/// Each sample is a tenth of a second of PCM.
fn load_bank(samples: usize) -> f64 {
    let (folder, mut bank) = (tempfile::tempdir().unwrap(), BankWriter::new(BankCodec::Pcm));
    let like = SoundFile::open(File::at(&Path::new(DEMO).join("content/sounds/ui/chime.wav"))).unwrap();
    for index in 0..samples {
        let sound =
            SoundInfo { name: format!("s{index}"), frames: 4800, channels: 1, ..like.catalog.sounds[0].clone() };
        bank.add(&sound, &[index as i16; 4800]).unwrap();
    }
    std::fs::create_dir(folder.path().join("content")).unwrap();
    bank.save(&folder.path().join("content/a.fsb")).unwrap();
    best(|| {
        let mut offline = Runtime::builder(folder.path()).set("disk", "instant").offline().unwrap();
        seconds(|| {
            let asset = offline.engine().load_sound("a.fsb", LoadType::Resident).unwrap();
            run(&mut offline, 3);
            assert_eq!(offline.engine().asset_status(asset), RequestStatus::Loaded);
        })
    })
}

/// Opens a file and decodes its first sound.
fn decode(path: Option<PathBuf>) -> f64 {
    let Some(path) = path else { return f64::NAN };
    1.0 / best(|| {
        let mut length = 0.0;
        seconds(|| {
            let file = SoundFile::open(File::at(&path)).unwrap();
            let sound = &file.catalog.sounds[0];
            length = sound.frames as f64 / f64::from(sound.rate);
            file.decode(sound, |_| Ok(())).unwrap();
        }) / length
    })
}
