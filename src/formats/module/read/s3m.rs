//! S3M: Scream Tracker 3. Its offsets count paragraphs of 16 bytes.

use super::{
    at, count, marked_orders,
    pcm::{Pcm, adpcm},
    tail,
};
use crate::base::Result;
use crate::formats::module::command::{PatternCommand, PatternEffect, lettered};
use crate::formats::module::song::{Cell, ChannelSetup, Format, InstrumentSample, Note, Pattern, SampleLoop, Song};

const USUAL_MASTER_VOLUME: u8 = 48;

pub fn read(file: &[u8]) -> Result<Song> {
    let mut song = Song::new(Format::S3m, file.len());
    let mut fields = at(file, 32);
    let (orders, samples, patterns) = (fields.u16()?, count("samples", fields.u16()?)?, fields.u16()?);
    let (flags, tracker, unsigned) = (fields.u16()?, fields.u16()?, fields.u16()? != 1);
    let (volume, speed, tempo, master) = (fields.skip(4)?.u8()?, fields.u8()?, fields.u8()?, fields.u8()?);
    let (click_channels, has_pans) = (fields.u8()?, fields.u8()? == 252);
    let (special, kinds) = (fields.skip(8)?.u16()?, fields.bytes(32)?);
    song.orders = marked_orders(fields.bytes(orders.into())?);
    song.speed = if matches!(speed, 0 | 255) { 6 } else { speed };
    song.tempo = if tempo < 33 { 125.0 } else { tempo.into() };
    song.global_volume = if volume == 0 && tracker < 0x1320 { 128 } else { 2 * volume.min(64) };
    song.rules.amiga_limits = flags & 16 != 0;
    song.rules.fast_slides = flags & 64 != 0 || tracker == 0x1300;

    let mut has_ultrasound_addresses = false;
    for _ in 0..samples {
        let offset = 16 * usize::from(fields.u16()?);
        song.add_sample(sample(file, offset, unsigned)?)?;
        // Scream Tracker saves where each sample lay in the sound card's memory, which is 1 on a Sound Blaster.
        has_ultrasound_addresses |= offset > 0 && at(file, offset + 40).u16().is_ok_and(|address| address > 1);
    }
    // Other trackers sign as Scream Tracker 3.20, and leave its own fields empty.
    let is_imitation = tracker == 0x1320 && special == 0 && click_channels == 0;
    let is_modplug = tracker >> 12 == 5 || (is_imitation && orders.is_multiple_of(16) && flags & !0x50 == 0);
    let stereo = master & 128 != 0 || is_modplug;
    song.gain = if has_ultrasound_addresses && tracker >> 12 == 1 && !is_imitation {
        // The master volume does nothing on a Gravis Ultrasound.
        f32::from(USUAL_MASTER_VOLUME) / 128.0
    } else {
        f32::from(master_volume(master, !unsigned)) / 128.0 * if stereo { 1.0 } else { 8.0 / 11.0 }
    };
    for _ in 0..count("patterns", patterns)? {
        let offset = 16 * usize::from(fields.u16()?);
        song.add_pattern(if offset == 0 { Pattern::empty() } else { pattern(tail(file, offset + 2), kinds)? })?;
    }
    let pans = if has_pans { fields.bytes(32)? } else { &[0; 32] };
    for (&kind, &pan) in kinds.iter().zip(pans) {
        let side = if kind & 8 == 0 { 3 } else { 12 };
        let pan = f32::from(if pan & 32 != 0 { pan & 15 } else { side }) / 15.0;
        song.channels.push(ChannelSetup { muted: kind >= 128, ..ChannelSetup::panned(if stereo { pan } else { 0.5 }) });
    }
    Ok(song)
}

/// Out of 128. The first version of the format counted it from 0 to 7.
fn master_volume(byte: u8, is_first_version: bool) -> u8 {
    match byte {
        ..8 if is_first_version => 16 * (byte + 1),
        // Scream Tracker takes these as that version's in any file.
        2 | 18 => 32,
        0 | 128 => USUAL_MASTER_VOLUME,
        _ => (byte & 127).max(16),
    }
}

fn sample(file: &[u8], offset: usize, unsigned: bool) -> Result<InstrumentSample> {
    let mut fields = at(file, offset);
    // The other types are empty slots and AdLib patches.
    if offset == 0 || fields.u8()? != 1 {
        return Ok(InstrumentSample::default());
    }
    let data = 16 * (usize::from(fields.skip(12)?.u8()?) << 16 | usize::from(fields.u16()?));
    let (frames, start, end) = (fields.u32()? as usize, fields.u32()? as usize, fields.u32()? as usize);
    let (volume, coding, flags, rate) = (fields.u8()?, fields.skip(1)?.u8()?, fields.u8()?, fields.u32()?);
    let pcm = Pcm { wide: flags & 4 != 0, stereo: flags & 2 != 0, unsigned, delta: false };
    Ok(InstrumentSample {
        planes: if coding == 4 { adpcm(tail(file, data), frames) } else { pcm.planes(tail(file, data), frames) },
        rate: if rate == 0 { 8363.0 } else { rate as f32 },
        volume,
        looped: (flags & 1 != 0).then_some(SampleLoop { start, end, ping_pong: false }),
        ..InstrumentSample::default()
    })
}

/// The stored length is often wrong, so it reads until it has 64 rows.
fn pattern(data: &[u8], kinds: &[u8]) -> Result<Pattern> {
    let (mut pattern, mut bytes) = (Pattern::default(), data.iter().copied().take(1 << 16));
    let mut next = || bytes.next().unwrap_or(0);
    while pattern.rows() < 64 {
        let mask = next();
        if mask == 0 {
            pattern.end_row()?;
            continue;
        }
        let mut cell = Cell { channel: mask & 31, ..Cell::default() };
        if mask & 32 != 0 {
            cell.note = match next() {
                key @ ..0x90 => Note::On((12 + 12 * (key >> 4) + (key & 15)).min(119)),
                254 => Note::Cut,
                _ => Note::None,
            };
            cell.instrument = next();
        }
        if mask & 64 != 0 {
            cell.column = match next() {
                pan @ 128..=192 => PatternEffect::Pan.with((pan - 128).saturating_mul(4)),
                255 => PatternCommand::default(),
                volume => PatternEffect::Volume.with(volume),
            };
        }
        if mask & 128 != 0 {
            cell.command = lettered(Format::S3m, next(), next());
        }
        // Not even the commands of a channel that is switched off are obeyed.
        if kinds[usize::from(cell.channel)] < 128 {
            pattern.push(cell);
        }
    }
    Ok(pattern)
}
