//! Writing clips into `content/`.

use crate::master::Clip;
use anyhow::Result;
use hark::formats::fsb::{BankCodec, BankWriter};
use hark::formats::{Bits, Codec, SoundInfo, WavWriter};
use std::path::{Path, PathBuf};

/// A bank's samples, each under its name.
pub type Samples = Vec<(&'static str, Clip)>;

pub fn save_bank(name: &str, codec: BankCodec, samples: Samples) -> Result<()> {
    let mut bank = BankWriter::new(codec);
    for (name, clip) in samples {
        let integers: Vec<_> = clip.samples.iter().map(|sample| (sample * 32_768.0).round() as i16).collect();
        bank.add(&describe(name, &clip), &integers)?;
    }
    bank.save(&prepare(name)?)?;
    Ok(())
}

pub fn save_wav(name: &str, clip: &Clip) -> Result<()> {
    let mut wav = WavWriter::create(&prepare(name)?, clip.rate, clip.channels, Bits::Int16)?;
    wav.write(&clip.samples)?;
    Ok(wav.finish(clip.loop_range())?)
}

/// The writer chooses the codec and the place of the data itself, and ignores those given here.
fn describe(name: &str, clip: &Clip) -> SoundInfo {
    SoundInfo {
        name: name.into(),
        codec: Codec::FsbMpeg,
        rate: clip.rate,
        channels: clip.channels,
        frames: clip.frames(),
        loop_range: clip.loop_range(),
        data: 0..0,
        markers: Vec::new(),
        tempo: None,
    }
}

fn prepare(name: &str) -> Result<PathBuf> {
    println!("content/{name}");
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("content").join(name);
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(path)
}
