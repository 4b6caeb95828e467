//! Damaged files are refused or played, and never panic, hang or give a sample that is not finite.

use crate::measure::Sound;
use crate::project::*;
use proptest::prelude::*;
use proptest::sample::Index;
use std::sync::LazyLock;

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let (pcm, ima) = (crate::banks::built("pcm"), crate::banks::built("ima"));
    let paths = [pcm.path("content/b.fsb"), ima.path("content/b.fsb"), pcm.path("content/src/Hum.wav")];
    let mut files = Vec::from(paths.map(|path| std::fs::read(path).unwrap()));
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    for mode in [0x10, 0x40_0000, 0x200] {
        let sample =
            [&[80, 0][..], &[b'a'; 30], &words(&[64, 128, 0, 63, mode, 44_100, 0, 1 << 16, 0, 0, 0, 0])].concat();
        files.push([b"FSB3".into(), words(&[1, 80, 128, 0x3_0001, 0]), sample, vec![0x35; 128]].concat());
    }
    for (tag, bits) in [(2, 4), (3, 32), (7, 8), (0x11, 4)] {
        let format = words(&[16, tag | 1 << 16, 8000, 0, if bits == 4 { 32 } else { bits / 8 } | bits << 16]);
        files.push([&b"RIFF\0\0\0\0WAVEfmt "[..], &format, b"data", &words(&[100]), &[1; 100]].concat());
    }
    files
});

/// Headers are where damage matters, so most of it goes near the start.
pub fn damaged(mut bytes: Vec<u8>, edits: &[(Index, u8)], cut: Option<Index>) -> Vec<u8> {
    for (edit, &(place, byte)) in edits.iter().enumerate() {
        let reach = if edit % 4 == 3 { bytes.len() } else { bytes.len().min(160) };
        bytes[place.index(reach)] = byte;
    }
    bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
    bytes
}

pub fn edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), any::<u8>()]), 0..6)
}

/// Plays it resident and streamed. Every problem must name the file.
pub fn survives(bytes: Vec<u8>) {
    let script = "sound.load('x', { type = 'stream' }) sound.play('x#0', { loop = true, start = 0.1 }) wait(0.02)
        sound.load('x') sound.play('x#0', { loop = true, pitch = 8 })";
    let project = Project::empty().set("disk", "instant");
    let (builder, log) = project.builder(script);
    let sound = Sound::render(&mut builder.file("content/x", bytes).offline().unwrap(), 0.1);
    assert!(sound.samples.iter().all(|sample| sample.abs() < 0.9));
    assert!(log.lines().errors.iter().all(|error| error.contains("content/x: ")), "{:?}", log.lines().errors);
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn sound_files_and_banks(file in any::<Index>(), edits in edits(), cut in prop::option::weighted(0.2, any::<Index>())) {
        survives(damaged(file.get(&FILES).clone(), &edits, cut));
    }

    #[test]
    fn preload_files(edits in prop::collection::vec((any::<Index>(), prop::sample::select(&b"<>/\"'=&; \0\xffa!-"[..])), 1..4)) {
        let mut xml = include_bytes!("../../content/Libs/GameAudio/AudioPreloads.xml").to_vec();
        for (place, byte) in edits {
            *place.get_mut(&mut xml) = byte;
        }
        let file = hark::vfs::File::memory("p.xml", xml.into());
        let errors = hark::formats::preloads::Preloads::read(&file, "pc").map_or_else(|error| vec![error], |read| read.errors);
        prop_assert!(errors.iter().all(|error| error.place.as_ref().is_some_and(|place| place.line.is_some())), "{errors:?}");
    }
}
