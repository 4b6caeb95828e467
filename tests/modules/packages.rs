//! Listing the sounds and the music of an Unreal package.

use super::files;
use hark::Result;
use hark::formats::{Catalog, EmbeddedFile, Package};
use std::io::Cursor;

fn read(file: &[u8]) -> Result<Package> {
    Package::read(&mut Cursor::new(file), file.len() as u64)
}

fn content<'a>(file: &'a [u8], embedded: &EmbeddedFile) -> &'a [u8] {
    let data = embedded.data.clone().unwrap();
    &file[data.start as usize..data.end as usize]
}

fn two_sounds() -> Vec<u8> {
    files::package(69, &[("Sound", "Bell", b"first"), ("Sound", "Doors.Horn", b"second")])
}

/// Where the header says that the export table is.
fn exports(file: &[u8]) -> usize {
    u32::from_le_bytes(file[24..28].try_into().unwrap()) as usize
}

#[test]
fn a_package_lists_each_sound_with_its_group_and_its_bytes() {
    let objects: [(_, _, &[u8]); _] = [
        ("Sound", "Bell", b"ding"),
        ("Texture", "Wall", b"bricks"),
        ("Sound", "Doors.Stone.Bell", b"dong"),
        ("Music", "Theme", b"tune"),
    ];
    for version in [61, 63, 69] {
        let file = files::package(version, &objects);
        let Package { sounds, music } = read(&file).unwrap();
        let listed = sounds.iter().chain(&music).map(|found| (&*found.group, &*found.name, content(&file, found)));
        let expected: [(_, _, &[u8]); _] =
            [("", "Bell", b"ding"), ("Doors.Stone", "Bell", b"dong"), ("", "Theme", b"tune")];
        assert_eq!((sounds.len(), Vec::from_iter(listed)), (2, expected.into()));
    }
}

#[test]
fn a_damaged_sound_fails_alone() {
    // The last byte of the first sound's length, and of its object's size.
    for (at, cause) in [(72, "too small for its file"), (exports(&two_sounds()) + 15, "cut short inside this object")] {
        let mut file = two_sounds();
        file[at] = 9;
        let sounds = read(&file).unwrap().sounds;
        assert!(sounds[0].data.clone().unwrap_err().message.contains(cause), "{sounds:?}");
        assert_eq!(content(&file, &sounds[1]), b"second");
    }
}

#[test]
fn a_package_past_a_limit_is_refused() {
    let refusal = |at: usize, bytes: &[u8]| {
        let mut file = two_sounds();
        file[at..][..bytes.len()].copy_from_slice(bytes);
        read(&file).unwrap_err().message
    };
    assert!(refusal(4, &[0, 2]).contains("version 512, and only those of Unreal Engine 1 and 2"));
    assert!(refusal(12, &[1, 0, 1]).contains("65537 entries, over 65536"));
    // The second export, which is the group, is put inside itself.
    assert!(refusal(exports(&two_sounds()) + 19 + 2, &[2]).contains("groups have over 255 bytes"));
    let long_name = files::package(61, &[("Sound", &"a".repeat(256), b"")]);
    assert!(read(&long_name).unwrap_err().message.contains("a name in the package has over 255 bytes"));
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_package_holds_the_expected_wav_files() {
    let corpus = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let file = std::fs::read(corpus.join("uax/DefaultAnnouncements.uax")).unwrap();
    let frames = |sound| {
        let wav = content(&file, sound);
        Catalog::read(Box::new(Cursor::new(wav.to_vec())), wav.len() as u64).unwrap().sounds[0].frames
    };
    let sounds = read(&file).unwrap().sounds;
    let mut lengths: Vec<_> = sounds.iter().map(frames).collect();
    lengths.sort();
    let row = format!("\tframes_sorted\t{}\t", Vec::from_iter(lengths.iter().map(u64::to_string)).join(","));
    assert!(std::fs::read_to_string(corpus.join("EXPECTED.tsv")).unwrap().contains(&row), "{row}");
    assert_eq!((&*sounds[0].group, &*sounds[0].name), ("General", "RedTeam_Dominating"));
}
