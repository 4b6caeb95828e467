//! Telling the formats apart, reading each, and refusing what cannot be read.

use super::{DEMO, Module, assert_near, demo, files, hertz, mutate, refusal, rms, score};
use hark::formats::{Catalog, FileKind};
use std::io::Cursor;

#[test]
fn each_format_is_known_by_its_content_and_plays_at_its_pitch_and_length() {
    let cases = [
        ("mod", files::protracker(b"M.K."), 8287.0, 2 * 64 * 6 * 960),
        ("mod", files::protracker(b""), 8287.0, 2 * 64 * 6 * 960),
        // Scream Tracker 2's tick is a little short of a fiftieth of a second.
        ("stm", files::stm(), 8000.0, 64 * 3 * 959),
        ("s3m", files::s3m(), 8000.0, 64 * 3 * 960),
        ("xm", files::xm(), 8363.0, 64 * 3 * 960),
        ("it", files::it(&[0], &[]), 8000.0, 64 * 2 * 960),
    ];
    for (name, file, rate, frames) in cases {
        let module = Module::open(file).unwrap();
        let sound = &module.catalog.sounds[0];
        assert_eq!((module.catalog.kind, &*sound.codec.name(), sound.frames), (FileKind::Module, name, frames));
        assert_eq!((sound.rate, sound.channels), (48_000, 2));
        assert_near(hertz(&module.frames(0, 0, 48_000)), rate / 32.0, 0.001);
    }
}

#[test]
fn a_package_plays_as_the_module_inside_it() {
    for version in [61, 69] {
        let package = Module::open(files::umx(version, "Music", DEMO)).unwrap();
        assert!(package.frames(4, 0, 48_000) == demo().frames(4, 0, 48_000));
    }
}

#[test]
fn a_package_without_a_module_says_what_it_holds() {
    assert!(refusal(files::umx(69, "Music", b"")).contains("whose music is empty"));
    assert!(refusal(files::umx(69, "Texture", DEMO)).contains("no music in it"));
    assert!(refusal(files::umx(69, "Music", b"OggS")).contains("its music is not a MOD"));
}

#[test]
fn text_and_noise_are_not_taken_for_modules() {
    let noise = (1..100_000u32).map(|n| (n.wrapping_mul(n).wrapping_mul(0x9E37_79B9) >> 24) as u8).collect();
    for file in [b"not a sound\n".repeat(9000), vec![1; 100_000], noise] {
        assert!(refusal(file).starts_with("it is not a sound file that Hark reads"));
    }
}

#[test]
fn a_module_past_a_limit_is_refused() {
    let too_long = Catalog::read(Box::new(Cursor::new(DEMO)), 65 << 20).unwrap_err();
    assert!(too_long.message.contains("over the limit of 67108864"));
    assert!(refusal(files::it(&[0; 257], &[])).contains("257 orders"));
    assert!(refusal(files::it(&[254], &[])).contains("no order with a pattern"));
    assert!(refusal(files::it(&[0; 8], &[(0, 0, 0, "AFF"), (0, 0, 1, "T20")])).contains("over 2 hours"));
    assert!(
        refusal(files::it(&[0; 256], &[(0, 0, 1, "A01"), (0, 0, 0, "SB0"), (0, 63, 0, "SBF")]))
            .contains("over 131072 rows")
    );
}

#[test]
fn a_sample_that_claims_four_billion_frames_holds_only_those_in_the_file() {
    let mut file = files::s3m();
    file[128..132].fill(255);
    let module = Module::open(file).unwrap();
    assert_eq!(module.catalog.sounds[0].codec, Module::open(files::s3m()).unwrap().catalog.sounds[0].codec);
}

#[test]
fn damaged_modules_play_or_are_refused() {
    let small = [files::protracker(b"M.K."), files::protracker(b""), files::stm(), files::s3m(), files::xm()];
    for file in small.into_iter().chain([DEMO.into(), files::umx(69, "Music", &files::it(&[0, 1], &[]))]) {
        mutate(&file, 300);
    }
}

#[test]
fn the_demo_is_what_its_example_writes() {
    assert!(score::cave().to_bytes() == DEMO, "run `cargo run --example demo_module`");
    assert!(DEMO.len() < 200_000);
}

#[test]
fn the_demo_peaks_under_minus_6_db_and_its_combat_is_louder() {
    let [calm, combat] = [0, 4].map(|order| demo().frames(order, 0, 40 * 48_000));
    for samples in [&calm, &combat] {
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        assert!((0.2..0.5).contains(&peak), "{peak}");
    }
    assert!(rms(&combat) > 1.3 * rms(&calm), "{} and {}", rms(&combat), rms(&calm));
}
