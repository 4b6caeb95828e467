//! IT: Impulse Tracker. A header lists the offsets of its instruments, samples and patterns.

use super::{
    at, count, it_packing, marked_orders,
    openmpt::{self, MixLevels, Mixing},
    pcm::{Pcm, adpcm},
    tail,
};
use crate::base::Result;
use crate::formats::module::command::{PatternCommand, PatternEffect, lettered};
use crate::formats::module::song::{
    Action, AutoVibrato, Cell, ChannelSetup, Duplicate, Format, Instrument, InstrumentEnvelope, InstrumentSample,
    MAX_CHANNELS, NOTES, Note, Pattern, SampleLoop, Song,
};

const SURROUND: u8 = 100;

pub fn read(file: &[u8]) -> Result<Song> {
    let mut song = Song::new(Format::It, file.len());
    let mut fields = at(file, 32);
    let (orders, instruments) = (fields.u16()?, count("instruments", fields.u16()?)?);
    let (samples, patterns) = (count("samples", fields.u16()?)?, count("patterns", fields.u16()?)?);
    let (tracker, version, flags) = (fields.u16()?, fields.u16()?, fields.u16()?);
    song.global_volume = fields.skip(2)?.u8()?.min(128);
    let pre_amp = fields.u8()?.min(128).into();
    song.speed = fields.u8()?.max(1);
    song.tempo = fields.u8()?.max(31).into();
    song.rules.linear = flags & 8 != 0;
    song.rules.old_effects = flags & 16 != 0;
    song.rules.linked_slides = flags & 32 == 0;
    let (pans, volumes) = (fields.skip(12)?.bytes(MAX_CHANNELS)?, fields.bytes(MAX_CHANNELS)?);
    for (&byte, &volume) in pans.iter().zip(volumes) {
        let surround = byte & 127 == SURROUND;
        let pan = if surround { 0.5 } else { pan(byte) };
        song.channels.push(ChannelSetup { pan, volume: volume.min(64), surround, muted: byte >= 128 });
    }
    song.orders = marked_orders(fields.bytes(orders.into())?);

    for _ in 0..instruments {
        let offset = fields.u32()? as usize;
        if flags & 4 != 0 {
            let header = at(file, offset).bytes(550)?;
            song.add_instrument(if version < 0x200 { old_instrument(header) } else { instrument(header) })?;
        }
    }
    // Extensions come after every sample and pattern.
    let mut last_part = 0;
    for _ in 0..samples {
        let offset = fields.u32()? as usize;
        song.add_sample(sample(file, offset)?)?;
        if song.samples.last().is_some_and(|sample| sample.frames() > 0) {
            last_part = last_part.max(at(file, offset + 72).u32()? as usize);
        }
    }
    for _ in 0..patterns {
        let offset = fields.u32()? as usize;
        song.add_pattern(if offset == 0 { Pattern::empty() } else { pattern(file, offset)? })?;
        last_part = last_part.max(offset);
    }

    let cells = song.patterns.iter().flat_map(|pattern| (0..pattern.rows()).flat_map(|row| pattern.cells(row)));
    let channels = cells.map(|cell| usize::from(cell.channel) + 1).max().unwrap_or(0);
    let mut mixing = Mixing { levels: mix_levels(tracker, version, &file[60..64]), pre_amp, channels };
    openmpt::read_properties(tail(file, last_part), &mut song, &mut mixing);
    mixing.apply(&mut song);
    Ok(song)
}

/// ModPlug Tracker and OpenMPT sign their files with versions of their own, and in a field that is `reserved`.
fn mix_levels(tracker: u16, version: u16, reserved: &[u8]) -> MixLevels {
    match (tracker, version, reserved) {
        (0x5000..0x6000, _, b"OMPT") | (0x888, _, _) | (_, 0x888, _) => MixLevels::ModPlug,
        (0x217, 0x200, [0, 0, 0, 0]) | (0x214, 0x202, [0, 0, 0, 0]) => MixLevels::ModPlug,
        _ => MixLevels::Compatible,
    }
}

/// The top bit is a switch of some kind.
fn pan(byte: u8) -> f32 {
    f32::from((byte & 127).min(64)) / 64.0
}

fn keys(header: &[u8]) -> Vec<Option<(u8, u16)>> {
    let key = |&[note, sample]: &[u8; 2]| Some((note.min(NOTES as u8 - 1), sample.checked_sub(1)?.into()));
    header[64..][..2 * NOTES].as_chunks().0.iter().map(key).collect()
}

fn new_note(byte: u8) -> Action {
    [Action::Cut, Action::Continue, Action::Off, Action::Fade][usize::from(byte & 3)]
}

fn instrument(header: &[u8]) -> Instrument {
    let likeness = [None, Some(Duplicate::Note), Some(Duplicate::Sample), Some(Duplicate::Instrument)];
    let action = [Action::Cut, Action::Off, Action::Fade][usize::from(header[19].min(2))];
    let envelopes = [(304, 0.0, 64.0), (386, -1.0, 32.0), (468, -1.0, 32.0)].map(|(offset, least, full)| {
        let data = &header[offset..];
        let point = |&[value, low, high]: &[u8; 3]| {
            (u16::from_le_bytes([low, high]), (f32::from(value as i8) / full).clamp(least, 1.0))
        };
        envelope(data[0], &data[2..6], data[6..81].as_chunks().0.iter().take(data[1].into()).map(point).collect())
    });
    Instrument {
        keys: keys(header),
        envelopes,
        filter_envelope: header[468] & 128 != 0,
        fade: f32::from(u16::from_le_bytes([header[20], header[21]])) / 1024.0,
        attenuation: 128u8.saturating_sub(header[24]),
        pan: (header[25] < 128).then(|| pan(header[25])),
        pitch_pan: (f32::from(header[22] as i8) / 512.0, header[23]),
        new_note: new_note(header[17]),
        duplicate: likeness[usize::from(header[18] & 3)].map(|likeness| (likeness, action)),
        cutoff: header[58].checked_sub(128),
        resonance: header[59].checked_sub(128),
    }
}

/// Before version 2, an instrument has only a volume envelope.
fn old_instrument(header: &[u8]) -> Instrument {
    let points = header[504..].as_chunks().0.iter().take_while(|[tick, _]| *tick != 255);
    let points = points.map(|&[tick, value]| (tick.into(), f32::from(value.min(64)) / 64.0)).collect();
    Instrument {
        keys: keys(header),
        envelopes: [
            envelope(header[17] & 7, &header[18..22], points),
            InstrumentEnvelope::default(),
            InstrumentEnvelope::default(),
        ],
        fade: f32::from(u16::from_le_bytes([header[24], header[25]])) / 512.0,
        new_note: new_note(header[26]),
        duplicate: (header[27] != 0).then_some((Duplicate::Note, Action::Cut)),
        ..Instrument::default()
    }
}

/// `marks` are the first and last points of the loop, then of the sustain loop.
fn envelope(flags: u8, marks: &[u8], points: Vec<(u16, f32)>) -> InstrumentEnvelope {
    let tick = |mark: usize| points.get(usize::from(marks[mark])).map(|point| point.0);
    let range = |bit: u8, mark: usize| tick(mark).zip(tick(mark + 1)).filter(|_| flags & bit != 0);
    let (looped, sustain) = (range(2, 0), range(4, 2));
    InstrumentEnvelope { enabled: flags & 1 != 0 && !points.is_empty(), carry: flags & 8 != 0, points, looped, sustain }
}

fn sample(file: &[u8], offset: usize) -> Result<InstrumentSample> {
    let mut fields = at(file, offset + 17);
    let (level, flags, volume) = (fields.u8()?, fields.u8()?, fields.u8()?);
    let (coding, panning) = (fields.skip(26)?.u8()?, fields.u8()?);
    let mut number = || fields.u32().map(|number| number as usize);
    let (frames, looped, rate) = (number()?, (number()?, number()?), number()?);
    let (sustain, data) = ((number()?, number()?), tail(file, number()?));
    let (speed, depth, sweep, shape) = (fields.u8()?, fields.u8()?, fields.u8()?, fields.u8()?);
    let pcm = Pcm { wide: flags & 2 != 0, stereo: flags & 4 != 0, unsigned: coding & 1 == 0, delta: coding & 4 != 0 };
    let range = |(start, end), bit: u8| {
        (flags & bit != 0).then_some(SampleLoop { start, end, ping_pong: flags & bit << 2 != 0 })
    };
    Ok(InstrumentSample {
        planes: match (flags & 1, flags & 8) {
            (0, _) => Vec::new(),
            _ if coding == 255 => adpcm(data, frames),
            (_, 0) => pcm.planes(data, frames),
            _ => it_packing::unpack(data, frames, pcm)?,
        },
        rate: rate as f32,
        transpose: 0,
        short_turn: true,
        volume,
        attenuation: 64u8.saturating_sub(level),
        pan: (panning >= 128).then(|| pan(panning)),
        looped: range(looped, 16),
        sustain: range(sustain, 32),
        vibrato: AutoVibrato { shape, speed, depth: depth.min(64).into(), sweep: f32::from(sweep) / 256.0 },
    })
}

/// A cell's mask says which of its fields follow, and which are the same as in the channel's last cell.
fn pattern(file: &[u8], offset: usize) -> Result<Pattern> {
    let mut fields = at(file, offset);
    let (bytes, rows) = (fields.u16()?.into(), fields.u16()?.into());
    let mut bytes = fields.skip(4)?.bytes(bytes)?.iter().copied();
    let mut next = || bytes.next().unwrap_or(0);
    let (mut pattern, mut lasts) = (Pattern::default(), [(0, Cell::default()); MAX_CHANNELS]);
    while pattern.rows() < rows {
        let lead = next();
        if lead == 0 {
            pattern.end_row()?;
            continue;
        }
        let mut cell = Cell { channel: (lead - 1) & 63, ..Cell::default() };
        let (mask, last) = &mut lasts[usize::from(cell.channel)];
        if lead >= 128 {
            *mask = next();
        }
        let mask = *mask;
        fn field<T: Copy + Default>(mask: u8, last: &mut T, read: impl FnOnce() -> T) -> T {
            if mask & 1 != 0 {
                *last = read();
            }
            if mask & 17 != 0 { *last } else { T::default() }
        }
        cell.note = field(mask, &mut last.note, || note(next()));
        cell.instrument = field(mask >> 1, &mut last.instrument, &mut next);
        cell.column = field(mask >> 2, &mut last.column, || volume_column(next()));
        cell.command = field(mask >> 3, &mut last.command, || lettered(Format::It, next(), next()));
        pattern.push(cell);
    }
    Ok(pattern)
}

fn note(byte: u8) -> Note {
    match byte {
        ..120 => Note::On(byte),
        255 => Note::Off,
        254 => Note::Cut,
        _ => Note::Fade,
    }
}

fn volume_column(byte: u8) -> PatternCommand {
    match byte {
        ..=64 => PatternEffect::Volume.with(byte),
        65..=74 => PatternEffect::ColumnFineUp.with(byte - 65),
        75..=84 => PatternEffect::ColumnFineDown.with(byte - 75),
        85..=94 => PatternEffect::ColumnUp.with(byte - 85),
        95..=104 => PatternEffect::ColumnDown.with(byte - 95),
        105..=114 => PatternEffect::PitchDown.with(4 * (byte - 105)),
        115..=124 => PatternEffect::PitchUp.with(4 * (byte - 115)),
        128..=192 => PatternEffect::Pan.with((byte - 128).saturating_mul(4)),
        193..=202 => PatternEffect::Portamento.with([0, 1, 4, 8, 16, 32, 64, 96, 128, 255][usize::from(byte - 193)]),
        203..=212 => PatternEffect::Vibrato.with(byte - 203),
        _ => PatternCommand::default(),
    }
}
