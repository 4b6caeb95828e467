//! Building, inspecting and extracting banks, and paks.

use crate::measure::*;
use crate::project::*;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{Bits, SoundFile, SoundInfo, WavWriter};
use hark::vfs::File;
use serde_json::json;
use std::io::Write;

/// A bank of a looped stereo tone at an odd rate, a mono tone, and four channels.
pub fn built(codec: &str) -> Project {
    let spread = |channels: usize| {
        tone(440.0, 0.25, 44_100).iter().flat_map(|&s| (1..=channels).map(move |c| s / c as f32)).collect::<Vec<_>>()
    };
    let project = Project::new()
        .wav_as("src/Hum.wav", &spread(2), 13_337, 2, Some((100, 9000)))
        .wav("src/deep/beep.wav", &tone(1000.0, 0.1, 48_000));
    let project = project.wav_as("src/quad.wav", &spread(4), 44_100, 4, None).file("content/src/notes.txt", "");
    let (status, _, errors) = project.hark(&["bank", "build", "content/src", "-o", "content/b.fsb", "--codec", codec]);
    assert_eq!(status, 0, "{errors}");
    project
}

#[test]
fn a_pcm_bank_gives_back_its_files_exactly() {
    let project = built("pcm");
    let sounds = project.inspect("content/b.fsb")["sounds"].clone();
    let shape = |index: usize| {
        json!(["name", "codec", "rate", "channels", "frames", "loop_start", "loop_end"].map(|key| &sounds[index][key]))
    };
    assert_eq!(
        [shape(0), shape(1)],
        [
            json!(["deep/beep", "pcm16", 48_000, 1, 4800, null, null]),
            json!(["Hum", "pcm16", 13_337, 2, 11_025, 100, 9000])
        ]
    );
    assert_eq!(project.hark(&["bank", "extract", "content/b.fsb", "-o", "out"]).0, 0);
    for (original, extracted) in [("Hum", "Hum"), ("deep/beep", "deep_beep"), ("quad", "quad")] {
        let read = |path: String| std::fs::read(project.path(&path)).unwrap();
        assert!(read(format!("content/src/{original}.wav")) == read(format!("out/{extracted}.wav")));
    }
}

#[test]
fn an_ima_bank_plays_in_place_as_its_decoded_samples_would() {
    let project = built("ima").set("output", "quad");
    assert_eq!(project.hark(&["bank", "extract", "content/b.fsb", "-o", "content/out"]).0, 0);
    for (sample, file) in [("HUM", "hum"), ("2", "quad")] {
        let play = |name: String| project.sound(3.0, &format!("sound.play('{name}', {{ loop = true, pitch = 1.1 }})"));
        let (from_bank, source) = (play(format!("b.fsb#{sample}")), play(format!("src/{file}.wav")));
        assert!(from_bank == play(format!("out/{file}.wav")));
        let error: Vec<_> = from_bank.samples.iter().zip(&source.samples).map(|(a, b)| a - b).collect();
        assert!(decibels(rms(&source.samples) / rms(&error)) > 40.0);
    }
    let charged: f64 = project.prints(0.1, "cache.file('b.fsb'):wait() print(cache.stats().used)").parse().unwrap();
    assert_near(charged / project.path("content/b.fsb").metadata().unwrap().len() as f64, 1.0, 0.01);
}

#[test]
fn extracting_never_leaves_the_folder_or_overwrites_a_twin() {
    let project = built("pcm");
    let bank = std::fs::read(project.path("content/b.fsb")).unwrap();
    let at = bank.windows(9).position(|window| window == b"deep/beep").unwrap();
    let project = project.file("evil.fsb", [&bank[..at], b"../../x\0\0\0a/b\0a\\b\0\0", &bank[at + 19..]].concat());
    assert_eq!(project.hark(&["bank", "extract", "evil.fsb", "-o", "out/in"]).0, 0);
    assert_eq!(project.names("out/in"), ["______x.wav", "a_b.wav", "a_b_2.wav"]);
    assert_eq!(project.names("out"), ["in"]);
}

#[test]
#[cfg(unix)]
fn extracting_does_not_write_through_a_link_in_the_folder() {
    let project = built("pcm").file("mine", "precious");
    for (name, target) in [("Hum", "../mine"), ("quad", "../new")] {
        std::os::unix::fs::symlink(target, project.path(&format!("out/{name}.wav"))).unwrap();
    }
    assert_eq!(project.hark(&["bank", "extract", "content/b.fsb", "-o", "out"]).0, 0);
    assert_eq!((project.read("mine"), project.path("new").exists()), (b"precious".into(), false));
    assert!(project.read("out/Hum.wav") == project.read("content/src/Hum.wav"));
}

#[test]
fn a_bad_source_builds_nothing() {
    let project = built("pcm").file("content/src/hum.ogg", "junk");
    let (status, _, errors) = project.hark(&["bank", "build", "content/src", "-o", "new.fsb"]);
    assert_eq!((status, project.path("new.fsb").exists()), (1, false));
    assert_has(&errors, "hum.ogg: it is not a sound file");
}

#[test]
fn the_writers_refuse_what_could_not_be_read_back() {
    let project = Project::new();
    let click = SoundFile::open(File::at(&project.path("content/click.wav"))).unwrap().catalog.sounds.remove(0);
    let mut bank = BankWriter::new(BankCodec::Ima);
    for (rate, channels, cause) in [(0, 1, "its rate is 0 Hz"), (48_000, 0, "it has 0 channels")] {
        let wav = WavWriter::create(&project.path("a.wav"), rate, channels, Bits::Int16);
        assert_has(&wav.err().unwrap().to_string(), &format!("a.wav: {cause}"));
        assert_has(&bank.add(&SoundInfo { rate, channels, ..click.clone() }, &[1]).unwrap_err().message, cause);
    }
    assert_has(&bank.add(&click, &[1, 2]).unwrap_err().message, "its frames hold 1 samples, but 2 were given");
    let looped = SoundInfo { loop_range: Some(hark::LoopRange { start: 0, end: 0 }), ..click.clone() };
    assert_has(&bank.add(&looped, &[1]).unwrap_err().message, "its loop, 0..0, is empty or past its end");
    assert!(bank.add(&SoundInfo { frames: 0, ..click.clone() }, &[]).is_err());
    assert_eq!(bank.add(&click, &[1]), Ok(()), "a sample that was refused has taken the name");
}

#[test]
fn a_decoder_refuses_a_frame_past_the_end() {
    let project = built("ima");
    let file = SoundFile::open(File::at(&project.path("content/b.fsb"))).unwrap();
    let mut decoder = file.decoder(&file.catalog.sounds[1]).unwrap();
    assert_eq!(decoder.read(11_024, 9).unwrap().len(), 2);
    for at in [11_026, 11_025, u64::MAX] {
        assert_eq!(decoder.read(at, 1).unwrap_err().message, format!("there is no frame {at}: it has 11025"));
    }
}

#[test]
fn a_pak_is_mounted_in_its_folder_under_loose_files_and_streams() {
    let project = Project::new()
        .wav_as("long.wav", &noise(200_000), 48_000, 2, Some((10, 70_000)))
        .wav("sounds/both.wav", &[0.25]);
    let wav = std::fs::read(project.path("content/long.wav")).unwrap();
    let mut pak = zip::ZipWriter::new(std::fs::File::create(project.path("content/Sounds/Game.PAK")).unwrap());
    for (name, method) in [
        ("In\\Stored.wav", zip::CompressionMethod::Stored),
        ("deflated.wav", zip::CompressionMethod::Deflated),
        ("both.wav", zip::CompressionMethod::Stored),
    ] {
        pak.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        pak.write_all(&wav).unwrap();
    }
    pak.finish().unwrap();
    let expected = project.sound(3.5, "sound.play('long.wav', { loop = true })");
    for (name, kind) in
        [("in/stored", "resident"), ("in/stored", "stream"), ("deflated", "resident"), ("deflated", "stream")]
    {
        let script = format!(
            "sound.load('sounds/{name}.wav', {{ type = '{kind}' }}) sound.play('sounds/{name}.wav', {{ loop = true }})"
        );
        assert!(project.sound(3.5, &script) == expected, "{name} as {kind}");
    }
    assert_eq!(project.sound(0.1, "sound.play('sounds/both.wav')").extent(), 0..1);
}

#[test]
fn a_pak_puts_nothing_outside_its_folder_or_in_place_of_it() {
    let pak = crate::seeds::pak(&["../up", ".", "a/../../up", "/in"].map(|name| (name, &b"x"[..])));
    assert_eq!(Project::empty().file("content/sounds/a.pak", pak).open("").0.content(), ["sounds/a.pak", "sounds/in"]);
}

#[test]
#[ignore = "needs pyvgmstream"]
fn an_independent_decoder_reads_a_built_bank() {
    for codec in ["pcm", "ima"] {
        let project = built(codec);
        assert_eq!(project.hark(&["bank", "extract", "content/b.fsb", "-o", "out"]).0, 0);
        for (index, name, facts) in [
            (1, "deep_beep", "48000 1 4800 None"),
            (2, "Hum", "13337 2 11025 (100, 9000)"),
            (3, "quad", "44100 4 11025 None"),
        ] {
            let output = std::process::Command::new("python3")
                .arg(format!("{ROOT}/tests/read_bank.py"))
                .args(["content/b.fsb", &index.to_string(), "theirs.raw"])
                .current_dir(project.root())
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout).trim(),
                facts,
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            let ours = hound::WavReader::open(project.path(&format!("out/{name}.wav"))).unwrap().into_samples::<i16>();
            assert!(
                std::fs::read(project.path("theirs.raw")).unwrap()
                    == ours.flat_map(|sample| sample.unwrap().to_le_bytes()).collect::<Vec<_>>(),
                "{codec} {name}"
            );
        }
    }
}

#[test]
fn a_rate_is_lowered_only_as_far_as_the_spectrum_and_the_quality_allow() {
    let faint: Vec<_> = tone(500.0, 1.0, 48_000)
        .iter()
        .zip(tone(15_000.0, 1.0, 48_000))
        .map(|(low, high)| low + high / 300.0)
        .collect();
    let project = Project::new()
        .wav_as("src/hum.wav", &tone(1000.0, 1.0, 48_000), 48_000, 1, Some((0, 48_000)))
        .wav("src/hiss.wav", &noise(9000));
    let project = ["rich", "cheap"].iter().fold(project, |project, name| {
        project.wav_as(&format!("src/{name}.wav"), &faint, 48_000, 1, Some((0, 48_000)))
    });
    let (status, _, said) = project.hark(&[
        "bank",
        "build",
        "content/src",
        "-o",
        "content/b.fsb",
        "--quality",
        "100",
        "--quality",
        "Cheap=20",
    ]);
    assert_eq!(status, 0, "{said}");
    assert_has(&said, "lower rates saved 168000 bytes");
    let sounds = project.inspect("content/b.fsb")["sounds"].clone();
    assert_eq!([0, 1, 2, 3].map(|index| sounds[index]["rate"].as_u64().unwrap()), [6000, 48_000, 6000, 48_000]);
    let played = project.sound(2.0, "sound.play('b.fsb#hum', { loop = true })").part(0, 0.5..1.5);
    assert!(sinad(&played, 1000.0) > 60.0);
    assert_near(rms(&played), 0.25, 0.001);
}
