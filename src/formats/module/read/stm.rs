//! STM: Scream Tracker 2, with four channels, 31 samples and the first ten of the S3M effects.

use super::{at, pcm::Pcm, tail};
use crate::base::Result;
use crate::formats::module::command::{PatternCommand, PatternEffect, lettered, stm_tempo};
use crate::formats::module::song::{
    Cell, ChannelSetup, Format, InstrumentSample, Note, Order, Pattern, SampleLoop, Song,
};

pub fn recognises(head: &[u8]) -> bool {
    // The name of the program that wrote it, an end-of-text mark, the type "module" and the version.
    matches!(tail(head, 28), [0x1A | 2, 2, 2, 0 | 10 | 20 | 21, ..])
        && head[20..28].iter().all(|byte| (b' '..=b'~').contains(byte))
}

pub fn read(file: &[u8]) -> Result<Song> {
    let mut song = Song::new(Format::Stm, file.len());
    let mut fields = at(file, 31);
    let (version, tempo, patterns, volume) = (fields.u8()?, fields.u8()?, fields.u8()?, fields.u8()?);
    // Before version 2.21, the two digits of a tempo are decimal.
    let digits = |tempo: u8| if version < 21 { ((tempo / 10).min(15) << 4) + tempo % 10 } else { tempo };
    (song.speed, song.tempo) = stm_tempo(if tempo == 0 { 0x60 } else { digits(tempo) });
    song.global_volume = if version > 10 { 2 * volume.min(64) } else { 128 };
    song.channels = [0.75, 0.25, 0.75, 0.25].map(ChannelSetup::panned).into();
    song.gain = 48.0 / 128.0;

    fields.skip(13)?;
    for _ in 0..31 {
        let (offset, frames) = (16 * usize::from(fields.skip(14)?.u16()?), fields.u16()?.into());
        let (start, end, volume) = (fields.u16()?.into(), fields.u16()?.into(), fields.u8()?);
        let rate = fields.skip(1)?.u16()?.into();
        fields.skip(6)?;
        song.add_sample(InstrumentSample {
            planes: Pcm::default().planes(tail(file, offset), if volume > 0 { frames } else { 0 }),
            rate,
            volume,
            looped: (end != 0xFFFF).then_some(SampleLoop { start, end, ping_pong: false }),
            ..InstrumentSample::default()
        })?;
    }
    let orders = fields.bytes(if version == 0 { 64 } else { 128 })?;
    song.orders = orders.iter().map(|&order| if order < 99 { Order::Pattern(order) } else { Order::End }).collect();

    for _ in 0..patterns {
        let mut pattern = Pattern::default();
        for _ in 0..64 {
            for channel in 0..4 {
                let key = fields.u8()?;
                let mut cell = Cell { channel, note: note(key), ..Cell::default() };
                // These three stand for a whole cell.
                if !(0xFB..=0xFD).contains(&key) {
                    let (second, third, value) = (fields.u8()?, fields.u8()?, fields.u8()?);
                    let volume = second & 7 | third >> 4 << 3;
                    cell.instrument = second >> 3;
                    cell.column =
                        if volume <= 64 { PatternEffect::Volume.with(volume) } else { PatternCommand::default() };
                    cell.command = match third & 15 {
                        1 if digits(value) >= 16 => PatternEffect::StmTempo.with(digits(value)),
                        4 if value & 15 > 0 => PatternEffect::VolumeSlide.with(value & 15),
                        number @ 2..=10 => lettered(Format::Stm, number, value),
                        _ => PatternCommand::default(),
                    };
                }
                pattern.push(cell);
            }
            pattern.end_row()?;
        }
        song.add_pattern(pattern)?;
    }
    Ok(song)
}

fn note(key: u8) -> Note {
    match key {
        ..0x60 => Note::On(36 + 12 * (key >> 4) + (key & 15)),
        0xFD | 0xFE => Note::Cut,
        _ => Note::None,
    }
}
