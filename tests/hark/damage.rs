//! Damaged files are refused or read, and never panic, hang or give a sample that is not finite.

use crate::parsers::{self, PARSERS};
use crate::project::*;
use crate::seeds;
use proptest::prelude::*;
use proptest::sample::Index;
use std::sync::LazyLock;

static FILES: LazyLock<seeds::Files> = LazyLock::new(|| {
    let (pcm, ima) = (crate::banks::built("pcm"), crate::banks::built("ima"));
    let paths = [pcm.path("content/b.fsb"), ima.path("content/b.fsb"), pcm.path("content/src/Hum.wav")];
    paths.map(|path| std::fs::read(path).unwrap()).into_iter().chain(seeds::banks()).chain(seeds::wavs()).collect()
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

pub fn survives(bytes: Vec<u8>) {
    let _ = parsers::play(Project::empty().root(), &bytes);
}

/// Gives each parser its seeds, which it must take, and then what `vary` makes of each.
fn try_all(vary: impl Fn(&[u8]) -> seeds::Files) {
    for parser in PARSERS {
        let project = Project::empty();
        for (seed, number) in (parser.seeds)().into_iter().zip(0..) {
            assert_eq!((parser.run)(project.root(), &seed), Ok(()), "{} {number}", parser.name);
            for bytes in vary(&seed) {
                let run = std::panic::catch_unwind(|| (parser.run)(project.root(), &bytes));
                let broke = run.map_or(true, |run| run.is_err_and(|error| error.message.contains("broke its decoder")));
                assert!(!broke, "{}: {}", parser.name, bytes.escape_ascii());
            }
        }
    }
}

#[test]
fn every_parser_survives_changed_and_missing_bytes() {
    try_all(|seed| {
        let mut random = fastrand::Rng::with_seed(1);
        let vary = |round: usize| {
            let mut bytes = seed.to_vec();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..seed.len())] =
                    [0, 255, random.u8(..), seed[random.usize(..seed.len())]][round % 4];
            }
            bytes.truncate(if round.is_multiple_of(5) { random.usize(..seed.len()) } else { usize::MAX });
            bytes
        };
        (0..20).map(vary).collect()
    });
}

#[test]
fn every_parser_of_text_survives_an_extreme_in_place_of_each_number() {
    try_all(|seed| {
        let is_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
        let parts: Vec<_> = seed.chunk_by(|a, b| is_number(a) == is_number(b)).collect();
        let numbers = (0..parts.len()).filter(|&at| !seed.contains(&0) && is_number(&parts[at][0]));
        let extremes = ["0", "-1", "1e-300", "31536000", "1e9", "4294967295", "18446744073709551615"];
        let with = |at: usize, text: &str| [&parts[..at], &[text.as_bytes()], &parts[at + 1..]].concat().concat();
        numbers.flat_map(|at| extremes.map(|text| with(at, text))).collect()
    });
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
