//! Real files, against what other programs read in them. They need the corpus in `../shared/corpus`.

use crate::measure::*;
use crate::project::*;
use crate::sound_files::{open, samples_of};
use hark::formats::SoundFile;
use proptest::prelude::*;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

type Facts = BTreeMap<String, String>;

fn path(file: &str) -> PathBuf {
    Path::new(ROOT).join("../shared/corpus").join(file)
}

/// Each file in these folders, with its expected facts.
fn expected(folders: &[&str]) -> BTreeMap<String, Facts> {
    let mut files = BTreeMap::<_, Facts>::new();
    for line in std::fs::read_to_string(path("EXPECTED.tsv")).unwrap().lines() {
        if let [file, key, value, tool] = line.split('\t').collect::<Vec<_>>()[..]
            && folders.contains(&file.split('/').next().unwrap())
        {
            let facts = files.entry(file.to_string()).or_default();
            facts.insert(key.into(), value.into());
            let decoded = tool.split_once("it decoded ").and_then(|(_, rest)| rest.split(' ').next());
            facts.extend(decoded.map(|frames| (format!("{key}.frames"), frames.into())));
        }
    }
    assert_eq!(files.len(), folders.iter().map(|folder| path(folder).read_dir().unwrap().count()).sum::<usize>());
    files
}

fn pairs(text: &str) -> Facts {
    text.split(';').filter_map(|pair| pair.split_once('=')).map(|(key, value)| (key.into(), value.into())).collect()
}

fn number(facts: &Facts, keys: &[&str]) -> Option<f64> {
    keys.iter().find_map(|&key| facts.get(key)).map(|value| value.parse().unwrap())
}

fn with(project: Project, file: &str, name: &str) -> Project {
    project.file(&format!("content/{name}"), std::fs::read(path(file)).unwrap())
}

#[track_caller]
fn check(file: &str, sound: &Value, facts: &Facts, rms: Option<f64>, tolerance: f64) {
    let frames = number(facts, &["frames", "frames_ffmpeg"]).unwrap();
    let by_length =
        number(facts, &["looplength"]).zip(number(facts, &["loopstart"])).map(|(length, start)| start + length);
    let loop_end = number(facts, &["loop_end"]).map(|last| (last + 1.0).min(frames)).or(by_length);
    let shape = [
        number(facts, &["rate", "sample_rate"]),
        number(facts, &["channels"]),
        Some(frames),
        number(facts, &["loop_start", "loopstart"]),
        loop_end,
    ];
    assert_eq!(
        ["rate", "channels", "frames", "loop_start", "loop_end"].map(|key| sound[key].as_f64()),
        shape,
        "{file}"
    );
    let measured = sound["rms"].as_f64().unwrap();
    assert!(
        rms.map_or(measured > 0.0, |rms| (measured - rms).abs() <= tolerance * rms),
        "{file}: rms {measured}, not {rms:?}"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn sound_files_read_and_play_at_the_right_length_and_level() {
    for (file, facts) in expected(&["wav", "ogg", "flac", "mpeg"]) {
        let (sound, level) = (
            &Project::empty().inspect(path(&file))["sounds"][0],
            number(&facts, &["rms", "rms_ffmpeg", "rms_sox"]).unwrap(),
        );
        check(&file, sound, &facts, Some(level), 0.001);

        let [rate, channels, length] = ["rate", "channels", "frames"].map(|key| sound[key].as_f64().unwrap());
        let (seconds, volume) = (length / rate, 0.5 / sound["peak"].as_f64().unwrap().max(1.0));
        let project = with(Project::new().set("output", "5.1"), &file, "x");
        let (heard, lines) = project.run(seconds + 0.1, &format!("sound.play('x', {{ volume = {volume} }})"));
        assert_near(lines.events("voice_end")[0]["frame"].as_f64().unwrap(), seconds * 48_000.0, 1.0);
        // A file of a few frames is mostly the filter's own edges.
        if length >= 1000.0 {
            let measured = rms(&heard.samples[..6 * frames(seconds)]) * (6.0 / channels).sqrt() / volume;
            assert!((measured - level).abs() <= 0.02 * level, "{file}: played at {measured}, not {level}");
        }
    }
}

/// ffmpeg, which gave the levels, clips Layer II to 16 bits, and skips the first frame of some MPEG samples. This does
/// the same, and checks that the bank's own decoding agrees with it once the filter bank has its history.
fn mpeg_rms_as_ffmpeg(file: &str, index: usize, frames: u64) -> f64 {
    let decode = |file: &SoundFile, index: usize| {
        let mut all = Vec::<f32>::new();
        file.decode(&file.catalog.sounds[index], |samples| {
            all.extend(samples.iter().map(|sample| sample.clamp(-1.0, 1.0)));
            Ok(())
        })
        .unwrap();
        all
    };
    let bank = SoundFile::open(hark::vfs::File::at(&path(file))).unwrap();
    let sound = &bank.catalog.sounds[index];
    if sound.frames == frames {
        return rms(&decode(&bank, index));
    }
    let second = sound.data.start + sound.bytes() / (sound.frames / 1152);
    let rest = std::fs::read(path(file)).unwrap()[second as usize..sound.data.end as usize].into();
    let (whole, rest) =
        (decode(&bank, index), decode(&SoundFile::open(hark::vfs::File::memory("rest", rest)).unwrap(), 0));
    assert!(largest_difference(&whole[4 * 1152..], &rest[2 * 1152..]) < 1e-6);
    rms(&rest)
}

#[test]
#[ignore = "needs the corpus"]
fn banks_have_the_right_samples() {
    for (file, facts) in expected(&["fsb"]) {
        if facts["codec"] == "gcadpcm" {
            let (status, _, errors) = Project::empty().hark(&["inspect", path(&file).to_str().unwrap()]);
            assert_eq!(status, 1);
            assert_has(&errors, "GCADPCM (GameCube ADPCM)");
            continue;
        }
        let bank = Project::empty().inspect(path(&file));
        let sounds = bank["sounds"].as_array().unwrap();
        assert_eq!(
            [format!("FSB{}", bank["version"]), sounds.len().to_string()],
            [&*facts["version"], &facts["subsounds"]]
        );
        assert!(bank["cached_bytes"].as_f64() <= bank["bytes"].as_f64());
        for (index, sound) in sounds.iter().enumerate() {
            let own = pairs(&facts[&format!("sub.{index}")]);
            assert_eq!([&sound["name"], &sound["codec"]], [&own["name"], &facts["codec"]]);
            let [exact, rough] = ["rms", "rms_approx"].map(|key| number(&facts, &[&format!("sub.{index}.{key}")]));
            let mut sound = sound.clone();
            let decoded = number(&facts, &[&format!("sub.{index}.rms.frames")]);
            if let Some(frames) = decoded.filter(|_| facts["codec"] == "mpeg") {
                sound["rms"] = mpeg_rms_as_ffmpeg(&file, index, frames as u64).into();
            }
            check(&file, &sound, &own, exact.or(rough), if exact.is_some() { 0.001 } else { 0.03 });
        }
    }
}

#[test]
#[ignore = "needs the corpus and pyvgmstream"]
fn studio_banks_opus_and_unreal_packages_read_and_render() {
    for (file, facts) in expected(&["bank", "opus", "uax"]) {
        let (project, whole_path) = (Project::empty().set("disk", "instant"), path(&file).display().to_string());
        let sounds = project.inspect(&whole_path)["sounds"].as_array().unwrap().clone();
        assert_eq!(sounds.len() as f64, number(&facts, &["subsounds"]).unwrap_or(1.0), "{file}");
        if let Some(first) = facts.get("sub.0") {
            check(&file, &sounds[0], &pairs(first), number(&facts, &["sub.0.rms_approx"]), 0.001);
        } else if let Some(expected) = facts.get("frames_sorted") {
            let mut lengths = Vec::from_iter(sounds.iter().map(|sound| sound["frames"].as_u64().unwrap()));
            lengths.sort();
            assert_eq!(format!("{lengths:?}").replace(' ', ""), format!("[{expected}]"));
        } else if let Some(only) = sounds.first() {
            check(&file, only, &facts, None, 0.0);
        }

        let bytes = std::fs::read(&whole_path).unwrap();
        for (index, sound) in sounds.iter().enumerate() {
            if let Some((_, ending)) = file.rsplit_once('.').filter(|_| file.starts_with("bank/")) {
                let theirs = crate::encoders::by_vgmstream(&bytes, ending, index);
                let ours = samples_of(&open(&bytes), index).into_iter().map(|sample| sample.clamp(-1.0, 1.0));
                let tolerance = if sound["codec"] == "fadpcm" { 0.0 } else { 2.0 / 32_768.0 };
                crate::encoders::assert_same(&format!("{file} {index}"), &Vec::from_iter(ours), &theirs, tolerance);
            }
            let (status, _, errors) = project.hark(&["render", &format!("{whole_path}#{index}"), "-o", "out.wav"]);
            assert_eq!(status, 0, "{errors}");
            let [rate, channels, length, level] =
                ["rate", "channels", "frames", "rms"].map(|key| sound[key].as_f64().unwrap());
            let heard = Sound::read(&project.path("out.wav")).samples;
            let measured = rms(&heard) * (heard.len() as f64 / (48_000.0 * length / rate * channels)).sqrt();
            assert!(decibels(measured / level).abs() < 1.0, "{file} {index}: rendered at {measured}, not {level}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_seek_gives_the_frames_that_reading_through_gives() {
    for file in expected(&["wav", "ogg", "flac", "mpeg", "fsb"]).into_keys().filter(|file| !file.contains("gcadpcm")) {
        let opened = SoundFile::open(hark::vfs::File::at(&path(&file))).unwrap();
        let (sound, mut whole) = (&opened.catalog.sounds[0], Vec::<f32>::new());
        let mut decoder = opened.decoder(sound).unwrap();
        decoder
            .for_each(|samples| {
                whole.extend(samples);
                Ok(())
            })
            .unwrap();
        // The timestamps of this one jump by 448 frames, which only a decoder that has passed the jump can know.
        if file != "ogg/City.ogg" {
            decoder = opened.decoder(sound).unwrap();
        }
        for share in [0.7, 0.0, 0.999, 0.31, 0.001, 0.5, 0.31] {
            let at = (sound.frames as f64 * share) as usize;
            let samples = decoder.read(at as u64, 4096).unwrap_or_else(|error| panic!("{file} at {at}: {error}"));
            assert!(
                largest_difference(samples, &whole[at * sound.channels..][..samples.len()]) < 1e-6,
                "{file} at {at}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn compressed_sounds_start_on_their_frame_and_loop_as_if_decoded() {
    for file in ["fsb/interface_menu.fsb", "fsb/short_vorbis.fsb", "fsb/long_vorbis.fsb"] {
        let project = with(Project::new().set("disk", "dvd"), file, "b.fsb");
        assert_eq!(project.hark(&["bank", "extract", "content/b.fsb", "-o", "out"]).0, 0);
        let first = if file.contains("menu") { "cancel_01" } else { "0" };
        std::fs::copy(project.path(&format!("out/{first}.wav")), project.path("content/x.wav")).unwrap();
        let play = |name: &str| {
            project.sound(
                20.0,
                &format!("sound.load('{name}') wait(1) sound.play('{name}', {{ loop = true, volume = 0.5 }})"),
            )
        };
        assert!(largest_difference(&play("b.fsb#0").samples, &play("x.wav").samples) < 1e-3, "{file}");
    }
    let project = with(Project::new(), "ogg/Quake.ogg", "x.ogg");
    let play = |kind: &str| {
        project
            .sound(8.0, &format!("sound.load('x.ogg', {{ type = '{kind}' }}) sound.play('x.ogg', {{ loop = true }})"))
    };
    assert!(largest_difference(&play("stream").samples, &play("resident").samples) < 1e-5);
}

#[test]
#[ignore = "needs the corpus"]
fn preload_and_precache_files_have_the_right_entries() {
    let counts = |sets: &Value| {
        sets.as_object()
            .unwrap()
            .iter()
            .map(|(name, files)| (name.clone(), files.as_array().unwrap().len().to_string()))
            .collect::<Facts>()
    };
    for (file, facts) in expected(&["preloads"]) {
        for (index, platform) in ["pc", "ps3"].into_iter().enumerate() {
            let read = Project::empty().set("platform", platform).inspect(path(&file));
            assert_eq!(counts(&read["hints"]), pairs(&facts["hint_files"].to_lowercase()), "{file}");
            assert_eq!(counts(&read["levels"]), pairs(&facts[&format!("platform.{index}.level_files")]));
            assert_eq!(counts(&read["stages"])["1"], facts[&format!("platform.{index}.global_files")]);
        }
    }
    for (file, facts) in expected(&["precache"]) {
        let project = with(Project::new(), &file, "Scripts/GameRules/PrecacheLists.xml");
        for mode in ["Multiplayer", "SinglePlayer"] {
            let script = format!(
                "events.on('precache', function(entry) print(entry.type) end) level.load('forest', {{ mode = '{mode}' }})"
            );
            let sections = ["Always".into(), format!("GameMode:{mode}"), "Level:Forest".into()]
                .map(|name| pairs(&facts[&format!("section.{name}")]));
            let mut types: Vec<_> = sections
                .iter()
                .flatten()
                .flat_map(|(kind, count)| vec![kind.clone(); count.parse().unwrap()])
                .collect();
            let mut announced = project.run(0.1, &script).1.printed;
            announced.sort();
            types.sort();
            assert_eq!(announced, types);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_games_pistol_loads_and_fires() {
    let banks = ["pistol_fp", "pistol_shared", "accessories"].map(|name| format!("weapons_{name}.fsb"));
    let project = with(Project::empty(), "preloads/dystopia_audiopreloads.xml", "Libs/GameAudio/AudioPreloads.xml");
    let project = banks
        .iter()
        .fold(project, |project, bank| with(project, &format!("fsb/{bank}"), &format!("sounds/weapons/{bank}")));
    let script = "assert(hints.load('pistol_fp'):wait()) wait(0.1 - now()) print(cache.stats().used)
        sound.play('sounds/weapons/weapons_pistol_fp.fsb#pistol_fire_close_01', { volume = 0.5 })";
    let (sound, lines) = project.set("s_AllowNotCachedAccess", 0).run(1.0, script);
    let size: u64 = banks.iter().map(|bank| path(&format!("fsb/{bank}")).metadata().unwrap().len()).sum();
    assert_near(lines.printed().parse::<f64>().unwrap() / size as f64, 1.0, 0.01);
    assert_near(rms(&sound.samples[2 * frames(0.1)..2 * frames(0.1 + 24_064.0 / 44_100.0)]) / 0.5, 0.4223, 0.013);
}

#[test]
#[ignore = "needs the corpus"]
fn modules_have_the_right_orders_and_length() {
    for (file, facts) in expected(&["module"]).into_iter().filter(|(_, facts)| !facts.contains_key("playable")) {
        let module = Project::empty().inspect(path(&file));
        assert_eq!(module["orders"].as_f64(), number(&facts, &["orders"]), "{file}");
        assert!(
            (module["duration"].as_f64().unwrap() / number(&facts, &["duration_s"]).unwrap() - 1.0).abs() < 0.01,
            "{file}: {module}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    #[ignore = "needs the corpus"]
    fn damaged_real_files_do_no_harm(
        file in prop::sample::select(&["ogg/gen_empty.ogg", "flac/wasted_bits.flac", "fsb/short_vorbis.fsb", "fsb/interface_menu.fsb", "mpeg/nuclear_bomb.mp3", "wav/ima22m.wav"][..]),
        edits in crate::damage::edits(),
    ) {
        let mut bytes = std::fs::read(path(file)).unwrap();
        bytes.truncate(if file.ends_with("mp3") { 20_000 } else { usize::MAX });
        crate::damage::survives(crate::damage::damaged(bytes, &edits, None));
    }
}
