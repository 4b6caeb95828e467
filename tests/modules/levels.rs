//! How loud and how fast a module plays, by the tracker that saved it.

use super::reference::{name, openmpt};
use super::{Module, assert_near, files, rms};
use std::path::Path;

/// Bytes to write over a file, each at its offset.
type Changes<'a> = &'a [(usize, &'a [u8])];

fn changed(mut file: Vec<u8>, changes: Changes) -> Vec<u8> {
    for (at, bytes) in changes {
        file[*at..][..bytes.len()].copy_from_slice(bytes);
    }
    file
}

/// One note, a quarter of the way from the left, at a mix volume of 64.
fn it(changes: Changes) -> Vec<u8> {
    changed(changed(files::it(&[0], &[]), &[(49, &[64]), (64, &[16])]), changes)
}

/// One note, a quarter of the way from the left, with the header of 276 bytes that FastTracker writes. The sample's
/// header is at 381.
fn xm(title: &[u8], tracker: &str, changes: Changes) -> Vec<u8> {
    let mut file = files::xm();
    file.splice(81..81, [0; 255]);
    let tracker = format!("\x1A{tracker:20}");
    let header: Changes = &[(17, &[b' '; 20]), (17, title), (37, tracker.as_bytes()), (60, &[20, 1]), (396, &[64])];
    changed(changed(file, header), changes)
}

/// One note, a fifth of the way from the left. Its sample's header is at 112.
fn s3m(changes: Changes) -> Vec<u8> {
    changed(files::s3m(), changes)
}

/// Each song, and the gains of its two sides, out of 128.
fn level_cases() -> Vec<(&'static str, Vec<u8>, [f64; 2])> {
    let linear = |gain: f64| [0.75 * gain, 0.25 * gain];
    let equal_power = |gain: f64| [0.75f64.sqrt() * gain, 0.5 * gain];
    let openmpt_it = |properties: &[_]| files::extended(it(&[(40, &[0x21, 0x51]), (60, b"OMPT")]), properties);
    let openmpt_xm =
        |version: &str, properties: &[_]| files::extended(xm(b"", &format!("OpenMPT {version}"), &[]), properties);
    let fast_tracker = |title: &[u8], changes| xm(title, "FastTracker v2.00", changes);
    let name_length: Changes = &[(398, &[4])];
    vec![
        ("Impulse Tracker", it(&[]), linear(64.0)),
        ("IT, exported for compatibility", it(&[(40, &[0x30, 0x51])]), linear(64.0)),
        ("IT, ModPlug Tracker", it(&[(40, &[0x17, 2, 0, 2])]), linear(64.0 / 1.5)),
        ("IT, OpenMPT 1.17", it(&[(40, &[0x88, 8, 0x88, 8])]), linear(64.0 / 1.5)),
        ("IT, no levels named", openmpt_it(&[("RPB.", 4)]), linear(64.0 / 1.5)),
        ("IT, original, 16 channels", openmpt_it(&[("PMM.", 0), ("C...", 16)]), linear(64.0 / 2.5)),
        ("IT, RC1, 64 channels", openmpt_it(&[("PMM.", 1), ("C...", 64)]), linear(64.0 * 64.0 / 188.0)),
        ("IT, RC2", openmpt_it(&[("PMM.", 2), ("C...", 8)]), linear(32.0)),
        ("IT, RC3", openmpt_it(&[("PMM.", 3)]), [64.0, 32.0]),
        ("IT, compatible", openmpt_it(&[("PMM.", 4), ("C...", 16)]), linear(64.0)),
        ("IT, pre-amp", openmpt_it(&[("PMM.", 4), ("SPA.", 160)]), linear(160.0)),
        ("IT, global volume", openmpt_it(&[("PMM.", 4), ("DGV.", 64)]), linear(16.0)),
        ("FastTracker", fast_tracker(b"", name_length), equal_power(48.0)),
        ("XM, a clone", fast_tracker(b"a\0b", name_length), linear(48.0)),
        ("XM, ModPlug Tracker", fast_tracker(b"a\0b", &[]), linear(32.0)),
        ("XM, ModPlug's filter", fast_tracker(b"", &[(75, &[16])]), linear(32.0)),
        ("XM, with a comment", [fast_tracker(b"a\0b", name_length), b"text\x01\0\0\0a".into()].concat(), linear(32.0)),
        ("XM, old MilkyTracker", xm(b"", "MilkyTracker", &[]), linear(48.0)),
        ("XM, MilkyTracker", xm(b"", "MilkyTracker 1.03.00", &[]), equal_power(48.0)),
        ("XM, FT2 clone", xm(b"", "Fasttracker II clone", &[]), equal_power(48.0)),
        ("XM, OpenMPT 1.22", xm(b"", "OpenMPT 1.22.03.00", &[]), linear(48.0)),
        ("XM, OpenMPT 1.30", xm(b"", "OpenMPT 1.30.01.00", &[]), equal_power(48.0)),
        ("XM, original", openmpt_xm("1.30.01.00", &[("PMM.", 0), ("SPA.", 256)]), linear(256.0 / 1.5)),
        ("XM, RC3", openmpt_xm("1.30.01.00", &[("PMM.", 3), ("DGV.", 128)]), [24.0, 12.0]),
        ("XM, compatible", openmpt_xm("1.30.01.00", &[("PMM.", 4)]), linear(48.0)),
        ("XM, compatible in 1.23", openmpt_xm("1.23.01.00", &[("PMM.", 4)]), equal_power(48.0)),
        ("XM, FastTracker's panning", openmpt_xm("1.30.01.00", &[("PMM.", 5), ("SPA.", 20)]), equal_power(20.0)),
        ("S3M, Sound Blaster", s3m(&[(51, &[128 + 100, 16]), (152, &[1])]), [80.0, 20.0]),
        ("S3M, Ultrasound", s3m(&[(51, &[128 + 100, 16]), (152, &[2])]), [38.4, 9.6]),
        ("S3M, mono", s3m(&[(51, &[88, 16]), (152, &[1])]), [32.0, 32.0]),
        ("S3M, the old scale", s3m(&[(51, &[5, 16]), (152, &[1])]), [34.9, 34.9]),
        ("S3M, OpenMPT", s3m(&[(40, &[0x20, 0x51]), (51, &[100]), (152, &[2])]), [80.0, 20.0]),
    ]
}

/// Each song of 64 rows, and its seconds.
fn tempo_cases() -> Vec<(&'static str, Vec<u8>, f64)> {
    let with = |properties: &[_]| files::extended(it(&[]), properties);
    vec![
        ("a tempo over 255", with(&[("DT..", 400)]), 64.0 * 2.0 * 2.5 / 400.0),
        ("a fraction", with(&[("DT..", 37), ("RFTD", 5000)]), 64.0 * 2.0 * 2.5 / 37.5),
        ("ticks a second", with(&[("TM..", 1)]), 64.0 * 2.0 / 125.0),
        ("beats a minute", with(&[("TM..", 2), ("RPB.", 8), ("RPM.", 16)]), 8.0 * 60.0 / 125.0),
    ]
}

/// The level of each side, over 100 cycles or so.
fn sides(samples: &[f32]) -> [f64; 2] {
    [0, 1].map(|side| rms(&Vec::from_iter(samples[9600 + side..48_000].iter().step_by(2).copied())))
}

fn from_openmpt(file: &[u8]) -> Vec<f32> {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    openmpt(saved.path(), &[])
}

/// The cases in which `play` is over 3% from the gain of a side.
fn level_misses(play: impl Fn(&[u8]) -> Vec<f32>) -> Vec<String> {
    let miss = |(case, file, expected): (_, Vec<u8>, [f64; 2])| {
        let peak = if file.starts_with(b"IMPM") { 32_000.0 / 32_768.0 } else { 100.0 / 128.0 };
        let gains = sides(&play(&file)).map(|level| level * 2f64.sqrt() / peak * 128.0);
        let is_near = (0..2).all(|side| (gains[side] / expected[side] - 1.0).abs() <= 0.03);
        (!is_near).then(|| format!("{case}: {gains:.1?}, not {expected:.1?}"))
    };
    level_cases().into_iter().filter_map(miss).collect()
}

#[test]
fn a_module_has_the_level_and_the_panning_of_the_tracker_that_saved_it() {
    assert_eq!(level_misses(|file| Module::open(file).unwrap().frames(0, 0, 24_000)), [""; 0]);
}

#[test]
fn a_module_keeps_the_tempo_that_openmpt_saved() {
    for (case, file, seconds) in tempo_cases() {
        assert_eq!(Module::open(file).unwrap().catalog.sounds[0].frames, (48_000.0 * seconds).round() as u64, "{case}");
    }
}

#[test]
fn an_it_loops_to_the_restart_position_that_openmpt_saved() {
    let module = Module::open(files::extended(files::it(&[0, 1], &[]), &[("RP..", 1)])).unwrap();
    assert_near(super::hertz(&module.frames(0, module.catalog.sounds[0].frames + 4800, 48_000)), 500.0, 0.001);
}

#[test]
#[ignore = "needs openmpt123"]
fn openmpt_has_the_same_levels_and_tempos() {
    assert_eq!(level_misses(from_openmpt), [""; 0]);
    for (_, file, seconds) in tempo_cases() {
        assert_near(from_openmpt(&file).len() as f64 / 96_000.0, seconds, 0.001);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_song_saved_by_openmpt_has_the_expected_level() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let (path, table) =
        (corpus.join("tracker/victory.it"), std::fs::read_to_string(corpus.join("EXPECTED.tsv")).unwrap());
    let row = table.lines().find(|row| row.starts_with(&format!("tracker/{}\trms_first_8s_approx", name(&path))));
    let expected = row.unwrap().split('\t').nth(2).unwrap().parse().unwrap();
    assert_near(rms(&Module::open(std::fs::read(path).unwrap()).unwrap().frames(0, 0, 8 * 48_000)), expected, 0.03);
}
