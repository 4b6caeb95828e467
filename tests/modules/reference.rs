//! Comparisons with openmpt123. They need that program, and the corpus beside the repository.

use super::{Module, demo, mutate};
use realfft::RealFftPlanner;
use std::path::{Path, PathBuf};
use std::process::Command;

const WINDOW: usize = 2048;

fn corpus(keep: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let entries = ["module", "tracker"].into_iter().flat_map(|folder| corpus.join(folder).read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| keep(name(path)));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

fn songs() -> Vec<PathBuf> {
    corpus(|name| !name.starts_with("case_") && !name.starts_with("stub_"))
}

pub fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn open(path: &Path) -> Module {
    Module::open(std::fs::read(path).unwrap()).unwrap()
}

fn subsong(path: &Path, number: usize) -> Vec<f32> {
    openmpt(path, &["--subsong", &number.to_string()])
}

pub fn openmpt(path: &Path, options: &[&str]) -> Vec<f32> {
    let output = Command::new("openmpt123")
        .args(["--quiet", "--batch", "--stdout", "--float", "--samplerate", "48000", "--channels", "2"])
        .args(options)
        .arg(path)
        .output()
        .unwrap();
    assert!(output.status.success());
    // It ends with a tenth of a second of fade.
    output.stdout[..output.stdout.len() - 8 * 4800]
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect()
}

/// The magnitudes of both channels, in Hann windows that overlap by half.
fn spectrogram(samples: &[f32]) -> Vec<f32> {
    let fft = RealFftPlanner::<f32>::new().plan_fft_forward(WINDOW);
    let hann: Vec<_> = (0..WINDOW).map(|at| (std::f32::consts::PI * at as f32 / WINDOW as f32).sin().powi(2)).collect();
    let (mut bins, mut all) = (fft.make_output_vec(), Vec::new());
    for window in samples.as_chunks::<2>().0.windows(WINDOW).step_by(WINDOW / 2) {
        for side in 0..2 {
            let mut input: Vec<_> = window.iter().zip(&hann).map(|(frame, weight)| frame[side] * weight).collect();
            fft.process(&mut input, &mut bins).unwrap();
            // From 47 Hz, since an offset is not heard.
            all.extend(bins[2..].iter().map(|bin| bin.norm_sqr().sqrt()));
        }
    }
    all
}

/// Pearson's, over the length that both have.
fn correlation(a: &[f32], b: &[f32]) -> f64 {
    let (mut n, mut x, mut y, mut xx, mut yy, mut xy) = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (f64::from(a), f64::from(b));
        (n, x, y, xx, yy, xy) = (n + 1.0, x + a, y + b, xx + a * a, yy + b * b, xy + a * b);
    }
    (n * xy - x * y) / ((n * xx - x * x) * (n * yy - y * y)).sqrt()
}

/// Prints the figures. Gives the label if they miss.
fn compare(label: String, ours: &[f32], theirs: &[f32]) -> Option<String> {
    let length = ours.len() as f64 / theirs.len() as f64 - 1.0;
    let likeness = correlation(&spectrogram(ours), &spectrogram(theirs));
    let level = 20.0 * (super::rms(ours) / super::rms(theirs)).log10();
    let seconds = ours.len() as f64 / 96_000.0;
    println!("| {label} | {seconds:.2} | {:+.2}% | {likeness:.3} | {level:+.1} |", 100.0 * length);
    (!(length.abs() <= 0.01 && likeness >= 0.9 && level.abs() <= 1.0)).then_some(label)
}

fn misses_from_the_start(paths: Vec<PathBuf>) -> Vec<String> {
    paths.iter().filter_map(|path| compare(name(path).into(), &open(path).pass(0), &subsong(path, 0))).collect()
}

#[test]
#[ignore = "needs the corpus and openmpt123"]
fn every_song_matches_openmpt() {
    assert_eq!(misses_from_the_start(songs()), [""; 0]);
}

#[test]
#[ignore = "needs the corpus and openmpt123"]
fn the_player_test_cases_match_openmpt() {
    assert_eq!(misses_from_the_start(corpus(|name| name.starts_with("case_"))), [""; 0]);
}

/// openmpt123 cannot start at an order, so it is sent to the time at which that order comes.
#[test]
#[ignore = "needs the corpus and openmpt123"]
fn a_later_section_of_every_song_matches_openmpt() {
    let mut misses = Vec::new();
    for path in songs() {
        let module = open(&path);
        let sounds = &module.catalog.sounds;
        let (order, theirs) = match name(&path) {
            "inside_out.s3m" => (9, once_around(&path, 3_870_720)),
            "ode2ptk.mod" => (9, once_around(&path, 2_219_070)),
            _ => {
                let order = sounds.len() / 3;
                // A seek goes to the first row that starts at or after its time.
                let seconds = (sounds[0].frames - sounds[order].frames) as f64 / 48_000.0 - 0.001;
                (order, openmpt(&path, &["--subsong", "0", "--seek", &seconds.to_string()]))
            }
        };
        misses.extend(compare(format!("{}#{order}", name(&path)), &module.pass(order), &theirs));
    }
    assert_eq!(misses, [""; 0]);
}

/// In a song that ends by jumping back, a pass from inside the loop goes once around it. `frame` is where
/// libopenmpt reports the order to begin.
fn once_around(path: &Path, frame: usize) -> Vec<f32> {
    let (once, twice) = (subsong(path, 0), openmpt(path, &["--subsong", "0", "--repeat", "1"]));
    twice[2 * frame..][..twice.len() - once.len()].into()
}

#[test]
#[ignore = "needs the corpus and openmpt123"]
fn a_section_that_the_start_never_reaches_matches_openmpt() {
    let path = &corpus(|name| name == "4th_Symmetriad.it")[0];
    assert_eq!(compare(format!("{}#30", name(path)), &open(path).pass(30), &subsong(path, 1)), None);
}

#[test]
#[ignore = "needs openmpt123"]
fn both_sections_of_the_demo_match_openmpt() {
    let (path, module) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("content/music/cave.it"), demo());
    for (number, order) in [(0, 0), (1, 4)] {
        assert_eq!(compare(format!("cave.it#{order}"), &module.pass(order), &subsong(&path, number)), None);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_empty_packages_are_called_empty() {
    for path in corpus(|name| name.starts_with("stub_")) {
        assert!(super::refusal(std::fs::read(path).unwrap()).contains("whose music is empty"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn damaged_songs_play_or_are_refused() {
    for path in corpus(|_| true) {
        mutate(&std::fs::read(path).unwrap(), 300);
    }
}
