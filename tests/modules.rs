//! Tracker modules, through the catalog and the decoder.

#[path = "modules/files.rs"]
mod files;
#[path = "modules/formats.rs"]
mod formats;
#[path = "../examples/demo_module/instruments.rs"]
mod instruments;
#[path = "../examples/demo_module/it.rs"]
mod it;
#[path = "modules/levels.rs"]
mod levels;
#[path = "modules/packages.rs"]
mod packages;
#[path = "modules/reference.rs"]
mod reference;
#[path = "../examples/demo_module/score.rs"]
mod score;
#[path = "modules/sections.rs"]
mod sections;

use hark::Result;
use hark::formats::{Catalog, Decoder, FileKind};
use std::io::Cursor;
use std::sync::Arc;

const DEMO: &[u8] = include_bytes!("../content/music/cave.it");

struct Module {
    file: Arc<[u8]>,
    catalog: Catalog,
}

impl Module {
    fn open(file: impl Into<Arc<[u8]>>) -> Result<Self> {
        let file: Arc<[u8]> = file.into();
        Ok(Self { catalog: Catalog::read(Box::new(Cursor::new(file.clone())), file.len() as u64)?, file })
    }

    fn decoder(&self, order: usize) -> Decoder {
        Decoder::new(Box::new(Cursor::new(self.file.clone())), &self.catalog.sounds[order]).unwrap()
    }

    fn frames(&self, order: usize, from: u64, count: u64) -> Vec<f32> {
        let (mut decoder, mut samples) = (self.decoder(order), Vec::new());
        while let done = samples.len() as u64 / 2
            && done < count
        {
            samples.extend(decoder.read(from + done, count - done).unwrap());
        }
        samples
    }

    fn pass(&self, order: usize) -> Vec<f32> {
        self.frames(order, 0, self.catalog.sounds[order].frames)
    }
}

fn demo() -> Module {
    Module::open(DEMO).unwrap()
}

fn refusal(file: impl Into<Arc<[u8]>>) -> String {
    Module::open(file).err().expect("the file is refused").message
}

fn rms(samples: &[f32]) -> f64 {
    (samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
}

/// The pitch of a plain tone, from the rising zero crossings of its left side.
fn hertz(samples: &[f32]) -> f64 {
    let left: Vec<_> = samples.iter().step_by(2).collect();
    let rises: Vec<_> = (1..left.len()).filter(|&at| *left[at - 1] < 0.0 && *left[at] >= 0.0).collect();
    48_000.0 * (rises.len() - 1) as f64 / (rises[rises.len() - 1] - rises[0]) as f64
}

fn assert_near(value: f64, expected: f64, share: f64) {
    assert!((value / expected - 1.0).abs() <= share, "{value} is not {expected}");
}

/// Damages `file` in `rounds` seeded ways. Each copy is refused or plays, soon and without a panic.
fn mutate(file: &[u8], rounds: u64) {
    for seed in 0..rounds {
        let mut state = seed;
        let mut random = |below: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % below
        };
        let mut copy = file.to_vec();
        let reach = [256, 2048, 16_384, file.len()][random(4)].min(file.len());
        for _ in 0..1 << random(9) {
            copy[random(reach)] = [0, 255, random(256) as u8, random(256) as u8][random(4)];
        }
        if random(8) == 0 {
            copy.truncate(1 + random(file.len()));
        }
        match Module::open(copy) {
            Err(error) => assert!(!error.message.contains("broke its decoder"), "seed {seed}"),
            // Without its marks, a module may pass for MPEG.
            Ok(module) if module.catalog.kind != FileKind::Module => {}
            Ok(module) => {
                let samples = module.frames(random(module.catalog.sounds.len()), 48_000 * random(200) as u64, 4800);
                assert!(samples.iter().all(|sample| sample.abs() < 1000.0), "seed {seed}");
            }
        }
    }
}
