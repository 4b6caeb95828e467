//! Baselines: a trace or a sound that was right once, in `tests/baselines`.
//!
//! A trace's is the line `hark-trace VERSION`, and then a time and a line of its story on each line. A sound's is a WAV
//! file.

use super::measure::{Clip, spectrum};
use super::run::{Scenario, slug};
use crate::base::{AtomicFile, Error, Map, Place, RATE, Result, ensure, printable};
use crate::formats::{Bits, SoundFile, WavWriter};
use crate::vfs::File;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

const HEADER: &str = "hark-trace 1";
/// Sounds are compared in windows of this many frames, each in bands a third of an octave wide.
const WINDOW: usize = 2048;
/// Power in a band counts from this many decibels under its window's whole, and from `FLOOR` dBFS.
const DEPTH: f64 = 35.0;
const FLOOR: f64 = -70.0;

pub struct Baselines {
    folder: PathBuf,
    slug: String,
    update: bool,
    /// How many with no name of their own there have been, of each kind.
    unnamed: Map<&'static str, u32>,
}

impl Baselines {
    pub fn new(root: &Path, scenario: &Scenario, update: bool) -> Self {
        Self {
            folder: root.join("tests/baselines").join(scenario.folder()),
            slug: scenario.slug.clone(),
            update,
            unnamed: Map::default(),
        }
    }

    /// Gives the first difference. With `update`, a baseline that differs is written instead.
    fn compare(
        &mut self,
        (name, ending): (Option<String>, &'static str),
        written: &mut Vec<PathBuf>,
        difference: impl FnOnce(File) -> Result<Option<String>>,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Option<String>> {
        let own = || match self.unnamed.entry(ending).and_modify(|count| *count += 1).or_insert(1) {
            1 => self.slug.clone(),
            count => format!("{}_{count}", self.slug),
        };
        let path = self.folder.join(format!("{}.{ending}", name.map_or_else(own, |name| slug(&name))));
        let found = if path.exists() { difference(File::at(&path)) } else { Ok(Some("it does not exist".into())) };
        if !self.update || found == Ok(None) {
            return Ok(found?.map(|found| format!("{}: {found}; if this run is right, use --update", path.display())));
        }
        std::fs::create_dir_all(&self.folder).map_err(Error::from).and_then(|()| write(&path))?;
        written.push(path);
        Ok(None)
    }

    pub fn trace(
        &mut self,
        name: Option<String>,
        story: &[(f64, String)],
        tolerance: f64,
        written: &mut Vec<PathBuf>,
    ) -> Result<Option<String>> {
        let story: Vec<_> = story.iter().map(|(time, text)| (*time, printable(text).trim_end().to_string())).collect();
        let write = |path: &Path| {
            let lines: String = story.iter().map(|(time, text)| format!("{time:.5} {text}\n")).collect();
            AtomicFile::save(path, format!("{HEADER}\n{lines}").as_bytes())
        };
        self.compare((name, "txt"), written, |file| trace_difference(&file, &story, tolerance), write)
    }

    pub fn sound(
        &mut self,
        name: Option<String>,
        clip: &Clip,
        tolerance: f64,
        written: &mut Vec<PathBuf>,
    ) -> Result<Option<String>> {
        let write = |path: &Path| {
            let mut wav = WavWriter::create(path, RATE, clip.channels, Bits::Int16)?;
            wav.write(&clip.samples).and_then(|()| wav.finish(None))
        };
        self.compare((name, "wav"), written, |file| sound_difference(file, clip, tolerance), write)
    }
}

fn trace_difference(file: &File, story: &[(f64, String)], tolerance: f64) -> Result<Option<String>> {
    let (text, mut expected) = (file.text()?, Map::<_, VecDeque<f64>>::default());
    ensure!(text.lines().next().map(str::trim) == Some(HEADER), "{}: it does not start with '{HEADER}'", file.name());
    for (line, number) in text.lines().zip(1..).skip(1).filter(|(line, _)| !line.trim().is_empty()) {
        let entry = line
            .trim()
            .split_once(' ')
            .and_then(|(time, text)| Some((time.parse::<f64>().ok().filter(|time| time.is_finite())?, text)));
        let (time, text) =
            entry.ok_or_else(|| Error::new("expected a time and an event").at(Place::new(file.name(), number)))?;
        expected.entry(text).or_default().push_back(time);
    }
    let mut differences = Vec::new();
    for (time, text) in story {
        match expected.get_mut(&**text).and_then(VecDeque::pop_front) {
            Some(due) if (due - time).abs() <= tolerance + 1e-5 => {}
            Some(due) => {
                differences.push((due.min(*time), format!("expected '{text}' at {due:.3} s, got it at {time:.3} s")))
            }
            None => differences.push((*time, format!("did not expect '{text}' at {time:.3} s"))),
        }
    }
    let missing = expected.iter().flat_map(|(text, times)| {
        times.iter().map(move |&due| (due, format!("expected '{text}' at {due:.3} s, and it never came")))
    });
    Ok(differences
        .into_iter()
        .chain(missing)
        .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        .map(|first| first.1))
}

fn sound_difference(file: File, clip: &Clip, tolerance: f64) -> Result<Option<String>> {
    let (file, mut samples) = (SoundFile::open(file)?, Vec::new());
    let shape = |channels: usize, frames: u64| format!("{frames} frames of {channels} channels");
    let Some(sound) = file.catalog.sounds.first() else { return Ok(Some("it holds no sound".into())) };
    let (expected, got) =
        (shape(sound.channels, sound.frames), shape(clip.channels, (clip.samples.len() / clip.channels) as u64));
    if expected != got {
        return Ok(Some(format!("expected {expected}, got {got}")));
    }
    file.decode(sound, |run| {
        samples.extend(run);
        Ok(())
    })?;
    let baseline = Clip { samples, channels: clip.channels };
    let channels: Vec<_> =
        (0..clip.channels).map(|channel| [baseline.channel(channel), clip.channel(channel)]).collect();
    for start in (0..channels[0][0].len()).step_by(WINDOW / 2) {
        for (channel, pair) in channels.iter().enumerate() {
            let [expected, got] = pair.each_ref().map(|signal| bands(&signal[start..signal.len().min(start + WINDOW)]));
            let floor = (expected.iter().chain(&got).map(|band| band.1).fold(FLOOR, f64::max) - DEPTH).max(FLOOR);
            let worst = expected.iter().zip(&got).max_by(|a, b| gap(a, floor).total_cmp(&gap(b, floor)));
            if let Some(((hertz, expected), (_, got))) = worst.filter(|pair| gap(pair, floor) > tolerance) {
                let time = start as f64 / f64::from(RATE);
                return Ok(Some(format!(
                    "{time:.2} s in, near {hertz:.0} Hz on channel {}, expected {expected:.1} dB, got {got:.1} dB",
                    channel + 1
                )));
            }
        }
    }
    Ok(None)
}

/// A middle frequency, and a level in dBFS.
type Band = (f64, f64);

fn gap((expected, got): &(&Band, &Band), floor: f64) -> f64 {
    (expected.1.max(floor) - got.1.max(floor)).abs()
}

fn bands(signal: &[f64]) -> Vec<Band> {
    let (bins, mut bands, mut first) = (spectrum(signal, WINDOW), Vec::new(), 0);
    while first < bins.len() {
        let end = (first + 3).max((first as f64 * 2f64.cbrt()) as usize).min(bins.len());
        bands.push((
            (first + end) as f64 / 2.0 * f64::from(RATE) / WINDOW as f64,
            10.0 * bins[first..end].iter().sum::<f64>().log10(),
        ));
        first = end;
    }
    bands
}
