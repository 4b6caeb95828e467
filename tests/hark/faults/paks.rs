//! Paks with one damaged entry.

use crate::measure::*;
use crate::project::*;
use crate::seeds;
use hark::vfs::{self, File};
use std::io::{Read, Seek, SeekFrom};

const WRONG_CHECKSUM: &str = "it is damaged in its pak: its checksum is wrong";

/// Where each entry is in the pak's directory. Its checksum is at 16, its sizes at 20 and 24, and its offset at 42.
fn entries(pak: &[u8]) -> Vec<usize> {
    (0..pak.len()).filter(|&at| pak[at..].starts_with(b"PK\x01\x02")).collect()
}

/// `file` as `deflated` and as `stored`, each with a wrong checksum, and as `good`.
fn with_wrong_checksums(file: &[u8]) -> Vec<u8> {
    let mut pak = seeds::pak(&[("deflated", file), ("stored", file), ("good", file)]);
    for entry in &entries(&pak)[..2] {
        pak[entry + 16] ^= 1;
    }
    pak
}

/// The file called `name` in a new listing of the project's content.
fn listed(project: &Project, name: &str) -> File {
    let listing = vfs::Project::scan(project.root(), "content", |error| panic!("{error}"));
    listing.get(&format!("content/{name}")).unwrap().clone()
}

#[test]
fn a_sound_with_a_wrong_checksum_fails_alone_however_it_is_played() {
    let wav = |frames| Project::empty().wav("a.wav", &noise(frames)).read("content/a.wav");
    // The long one is checked as it is read. No decoder reads its last chunk.
    let long = [wav(600_000), b"JUNK\x04\0\0\0none".into()].concat();
    for file in [wav(4800), long, seeds::OGG.into(), seeds::FLAC.into(), seeds::banks().remove(2)] {
        let project = Project::new().file("content/a.pak", with_wrong_checksums(&file));
        for (name, kind) in
            [("deflated", "resident"), ("deflated", "stream"), ("stored", "resident"), ("stored", "stream")]
        {
            let script = format!(
                "sound.load('{name}', {{ type = '{kind}' }})
                 print(sound.play('{name}#0', {{ pitch = 8 }}):wait())
                 print(sound.play('good#0', {{ pitch = 8 }}):wait())"
            );
            let lines = project.attempt(4.0, &script).1;
            assert_eq!(lines.printed(), "failed, finished", "{name} as {kind}, of {} bytes", file.len());
            assert_eq!(lines.errors, [format!("content/a.pak/{name}: {WRONG_CHECKSUM}")]);
        }
    }
}

#[test]
fn a_script_that_is_changed_in_its_pak_does_not_run() {
    let mut pak = seeds::pak(&[("other.txt", b""), ("lib/answer.lua", b"return 42")]);
    let at = pak.windows(9).position(|text| text == b"return 42").unwrap();
    pak[at + 7] = b'7';
    let lines = Project::new().file("scripts/a.pak", pak).attempt(0.1, "print(require('answer'))").1;
    assert_eq!(lines.printed(), "");
    assert_has(&lines.errors.concat(), &format!("scripts/a.pak/lib/answer.lua: {WRONG_CHECKSUM}"));
}

#[test]
fn a_large_file_is_checked_across_readers_and_jumps_and_gives_the_right_bytes() {
    let mut random = fastrand::Rng::with_seed(1);
    let file = Vec::from_iter((0..3 << 20).map(|_| random.u8(..16)));
    let good = Project::empty().file("content/a.pak", seeds::pak(&[("deflated", &file), ("stored", &file)]));
    let bad = Project::empty().file("content/a.pak", with_wrong_checksums(&file));
    let read = |member: &File, at: usize| -> hark::Result<()> {
        let (mut reader, mut bytes) = (member.open()?.0, vec![0; 50_000]);
        for at in [at, at + 70_000, at + 10] {
            reader.seek(SeekFrom::Start(at as u64)).and_then(|_| reader.read_exact(&mut bytes))?;
            assert!(bytes == file[at..][..bytes.len()], "at {at}");
        }
        Ok(())
    };
    for name in ["deflated", "stored"] {
        let (good, bad) = (listed(&good, name), listed(&bad, name));
        for at in [0, 900_000, 5, 1_800_000] {
            assert_eq!((read(&good, at), read(&bad, at)), (Ok(()), Ok(())));
        }
        // This comes within a mebibyte of the end, and from then on no part of the damaged file is given out.
        for at in [2_200_000, 0] {
            assert_eq!((read(&good, at), read(&bad, at)), (Ok(()), Err(hark::Error::new(WRONG_CHECKSUM))));
        }
    }
}

#[test]
fn a_bad_entry_does_not_hide_its_pak() {
    let pak = seeds::pak(&[("bad", &[7; 300]), ("good", b"fine")]);
    let entry = entries(&pak)[0];
    let damage: [(_, &[u8], _); _] = [
        (0, b"XX", "its header in the pak is damaged"),
        (entry + 42, &[0, 0, 9], "its header in the pak is damaged"),
        (entry + 10, &[12], "must be stored or deflated"),
        (entry + 8, &[1], "not encrypted"),
        (entry + 24, &[0, 0, 0, 99], "the pak is too small to hold it"),
        (entry + 24, &[0, 2], "it is shorter than the pak says"),
        (33, &[255], "it does not inflate"),
    ];
    for (at, bytes, cause) in damage {
        let mut pak = pak.clone();
        pak[at..][..bytes.len()].copy_from_slice(bytes);
        let project = Project::empty().file("content/a.pak", pak);
        let error = listed(&project, "bad").typed_bytes().unwrap_err().to_string();
        assert!(error.starts_with("content/a.pak/bad: ") && error.contains(cause), "{error}");
        assert_eq!(listed(&project, "good").typed_bytes().unwrap(), b"fine");
    }
}

#[test]
fn an_entry_that_unpacks_to_too_much_fails_alone() {
    let mut pak = seeds::pak(&[("huge", &[0]), ("good", &[1; 100_000])]);
    let entry = entries(&pak)[0];
    pak[entry + 20..][..8].copy_from_slice(&seeds::words(&[100_000, 100_000_000]));
    let (project, mut errors) = (Project::empty().file("content/a.pak", pak), Vec::new());
    let listing = vfs::Project::scan(project.root(), "content", |error| errors.push(error.to_string()));
    assert_has(&errors.concat(), "content/a.pak: it unpacks to more than ");
    let read = |path| listing.get(path).unwrap().typed_bytes();
    assert_has(&read("content/huge").unwrap_err().message, "its pak unpacks to more than the limit");
    assert_eq!(read("content/good").unwrap().len(), 100_000);
}

#[test]
fn no_sound_of_a_large_package_is_kept_once_its_checksum_turns_out_wrong() {
    let wav = Project::empty().wav("a.wav", &noise(800_000)).read("content/a.wav");
    let package = seeds::modules::package(69, &[("Sound", "First", &wav), ("Sound", "Last", &wav)]);
    let script = "sound.load('stored')
        print(sound.play('stored#first', { pitch = 8 }):wait())";
    let lines = Project::new().file("content/a.pak", with_wrong_checksums(&package)).attempt(3.0, script).1;
    assert_eq!((&*lines.printed(), lines.errors), ("failed", vec![format!("content/a.pak/stored: {WRONG_CHECKSUM}")]));
}
