//! XM: FastTracker 2. Each part gives its own length, and the next follows it.

use super::{
    at, count,
    openmpt::{self, MixLevels, Mixing},
    pcm::{Pcm, adpcm},
    tail,
};
use crate::base::{Result, ensure};
use crate::formats::fields::Fields;
use crate::formats::module::command::{PatternCommand, PatternEffect, numbered};
use crate::formats::module::song::{
    AutoVibrato, Cell, ChannelSetup, Format, Instrument, InstrumentEnvelope, InstrumentSample, MAX_CHANNELS, NOTES,
    Note, Order, Pattern, SampleLoop, Song,
};

/// An instrument's header with every field. Many files leave off its end, which then counts as zeros.
const INSTRUMENT_BYTES: usize = 241;
const MAX_INSTRUMENT_SAMPLES: usize = 32;
const TRACKER_NAME: std::ops::Range<usize> = 38..58;

pub fn read(file: &[u8]) -> Result<Song> {
    let mut song = Song::new(Format::Xm, file.len());
    let mut fields = at(file, 58);
    let (version, mut offset) = (fields.u16()?, 60 + fields.u32()? as usize);
    ensure!(version >= 0x104, "it is an XM of version {version:#x}; save it again as version 0x104");
    let (orders, restart, channels) = (count("orders", fields.u16()?)?, fields.u16()?.into(), fields.u16()?.into());
    ensure!((1..=MAX_CHANNELS).contains(&channels), "it has {channels} channels, outside 1 to {MAX_CHANNELS}");
    let (patterns, instruments) = (count("patterns", fields.u16()?)?, count("instruments", fields.u16()?)?);
    song.rules.linear = fields.u16()? & 1 != 0;
    song.speed = fields.u16()?.clamp(1, 255) as u8;
    song.tempo = fields.u16()?.clamp(32, 1000).into();
    let table = fields.bytes(orders)?;
    song.orders = table.iter().copied().map(Order::Pattern).collect();
    song.restart = Some(if restart < orders { restart } else { 0 });
    song.channels = vec![ChannelSetup::panned(0.5); channels];

    for _ in 0..patterns {
        let mut fields = at(file, offset);
        let (header, rows, bytes) = (fields.u32()? as usize, fields.skip(1)?.u16()?, fields.u16()?.into());
        song.add_pattern(pattern(at(file, offset + header).bytes(bytes)?, rows, channels as u8)?)?;
        offset += header + bytes;
    }
    // An order may name a pattern that is not stored because it is empty.
    while table.iter().any(|&index| usize::from(index) >= song.patterns.len()) {
        song.add_pattern(Pattern::empty())?;
    }
    let mut habits = WriterHabits::default();
    for _ in 0..instruments {
        offset += instrument(&mut song, tail(file, offset), &mut habits)?;
    }
    let trailer = tail(file, offset);
    let mut mixing = Mixing { levels: mix_levels(file, trailer, &habits), pre_amp: 48, channels };
    openmpt::read_properties(trailer, &mut song, &mut mixing);
    // For a while, OpenMPT's compatible levels had FastTracker's panning.
    let had_fast_tracker_panning = &b"OpenMPT 1.22.07.19"[..]..&b"OpenMPT 1.23.01.04"[..];
    if mixing.levels == MixLevels::Compatible && had_fast_tracker_panning.contains(&&file[TRACKER_NAME]) {
        mixing.levels = MixLevels::FastTracker;
    }
    mixing.apply(&mut song);
    Ok(song)
}

/// Many trackers sign their files as FastTracker, and differ from it only in how they fill unused fields.
#[derive(Default)]
struct WriterHabits {
    /// FastTracker puts the length of a sample's name in its header, where ModPlug Tracker leaves a zero.
    name_lengths: bool,
    /// The header of an instrument with no samples is as long as ModPlug Tracker makes it.
    modplug_empty_instrument: bool,
    /// Such a header is as long as neither makes it.
    foreign_empty_instrument: bool,
}

/// The levels of the tracker that wrote `file`, in which `trailer` follows the samples.
fn mix_levels(file: &[u8], trailer: &[u8], habits: &WriterHabits) -> MixLevels {
    let (title, tracker) = (&file[17..37], &file[TRACKER_NAME]);
    let has_modplug_chunk =
        [&b"text"[..], b"MIDI", b"PNAM", b"CNAM", b"FX", b"CHFX"].iter().any(|id| trailer.starts_with(id));
    let has_usual_header = file[60..64] == 276u32.to_le_bytes();
    let has_modplug_filter_flag = file[75] & 0x10 != 0;
    match tracker {
        b"FastTracker v 2.00  " => MixLevels::ModPlug,
        b"FastTracker v2.00   " if has_usual_header && !habits.foreign_empty_instrument => {
            let is_modplug = has_modplug_filter_flag || has_modplug_chunk || habits.modplug_empty_instrument;
            // FastTracker pads a title with spaces.
            if !title.contains(&0) && !has_modplug_filter_flag {
                MixLevels::FastTracker
            } else if is_modplug || !habits.name_lengths {
                MixLevels::ModPlug
            } else {
                MixLevels::Compatible
            }
        }
        b"Fasttracker II clone" => MixLevels::FastTracker,
        // MilkyTracker took up FastTracker's panning when it began to give its version.
        b"MilkyTracker        " => MixLevels::Compatible,
        _ if tracker.starts_with(b"MilkyTracker ") => MixLevels::FastTracker,
        _ if tracker.starts_with(b"OpenMPT ") && tracker >= &b"OpenMPT 1.22.07.19"[..] => MixLevels::FastTracker,
        _ => MixLevels::Compatible,
    }
}

fn pattern(data: &[u8], rows: u16, channels: u8) -> Result<Pattern> {
    let (mut pattern, mut bytes) = (Pattern::default(), data.iter().copied().peekable());
    for _ in 0..rows {
        for channel in 0..channels {
            let mask = bytes.next_if(|&byte| byte >= 128).unwrap_or(31);
            let [key, instrument, column, number, value] =
                [1, 2, 4, 8, 16].map(|bit| if mask & bit != 0 { bytes.next().unwrap_or(0) } else { 0 });
            let note = match key {
                1..=96 => Note::On(key + 11),
                97 => Note::Off,
                _ => Note::None,
            };
            let (column, command) = (volume_column(column), numbered(Format::Xm, number, value));
            pattern.push(Cell { channel, note, instrument, column, command });
        }
        pattern.end_row()?;
    }
    Ok(pattern)
}

fn volume_column(byte: u8) -> PatternCommand {
    let low = byte & 15;
    match byte >> 4 {
        1..=5 if byte <= 0x50 => PatternEffect::Volume.with(byte - 16),
        6 => PatternEffect::ColumnDown.with(low),
        7 => PatternEffect::ColumnUp.with(low),
        8 => PatternEffect::ColumnFineDown.with(low),
        9 => PatternEffect::ColumnFineUp.with(low),
        10 => PatternEffect::VibratoSpeed.with(low),
        11 => PatternEffect::Vibrato.with(low),
        12 => PatternEffect::Pan.with(low << 4),
        13 if low > 0 => PatternEffect::PanSlide.with(low),
        14 if low > 0 => PatternEffect::PanSlide.with(low << 4),
        15 => PatternEffect::Portamento.with(low << 4),
        _ => PatternCommand::default(),
    }
}

/// Adds the instrument at the start of `data` and its samples. Gives their length.
fn instrument(song: &mut Song, data: &[u8], habits: &mut WriterHabits) -> Result<usize> {
    let size = data.first_chunk().map_or(0, |&size| u32::from_le_bytes(size) as usize);
    let (mut header, stored) = ([0; INSTRUMENT_BYTES], size.min(data.len()).min(INSTRUMENT_BYTES));
    header[..stored].copy_from_slice(&data[..stored]);
    let mut fields = at(&header, 27);
    let samples = usize::from(fields.u16()?);
    ensure!(samples <= MAX_INSTRUMENT_SAMPLES, "an instrument has {samples} samples, over {MAX_INSTRUMENT_SAMPLES}");
    match (samples, size, &header[29..33]) {
        (1.., _, _) | (_, 0 | 33, _) => {}
        (_, 263, [0, 0, 0, 0]) => habits.modplug_empty_instrument = true,
        _ => habits.foreign_empty_instrument = true,
    }
    let mut keys = vec![None; NOTES];
    for (key, &sample) in (12..).zip(fields.skip(4)?.bytes(96)?) {
        let index = song.samples.len() as u16 + u16::from(sample);
        keys[usize::from(key)] = (usize::from(sample) < samples).then_some((key, index));
    }
    let volume = envelope(&header[129..177], header[225], &header[227..230], header[233], |value| value / 64.0);
    let pan = envelope(&header[177..225], header[226], &header[230..233], header[234], |value| value / 32.0 - 1.0);
    let mut fields = at(&header, 235);
    let (shape, sweep, depth, speed) = (fields.u8()?, fields.u8()?, f32::from(fields.u8()?), fields.u8()?);
    let shape = [0, 2, 1, 1][usize::from(shape & 3)];
    let depth = if header[235] & 3 == 2 { depth } else { -depth };
    let vibrato = AutoVibrato { shape, speed, depth, sweep: depth / f32::from(sweep.max(1)) };
    let (envelopes, fade) = ([volume, pan, InstrumentEnvelope::default()], f32::from(fields.u16()?) / 32_768.0);
    song.add_instrument(Instrument { keys, envelopes, fade, ..Instrument::default() })?;

    let mut end = size + 40 * samples;
    for index in 0..samples {
        let mut fields = at(data, size + 40 * index);
        let (bytes, start, length) = (fields.u32()? as usize, fields.u32()? as usize, fields.u32()? as usize);
        let (volume, finetune, flags, pan) = (fields.u8()?, fields.u8()? as i8, fields.u8()?, fields.u8()?);
        let (transpose, reserved) = (fields.u8()? as i8, fields.u8()?);
        let packed = reserved == 0xAD && flags & 48 == 0;
        habits.name_lengths |= reserved != 0 && !packed;
        let pcm = Pcm { wide: flags & 16 != 0, stereo: flags & 32 != 0, unsigned: false, delta: true };
        let frames = |bytes: usize| bytes >> (u8::from(pcm.wide) + u8::from(pcm.stereo));
        let looped = SampleLoop { start: frames(start), end: frames(start + length), ping_pong: flags & 2 != 0 };
        song.add_sample(InstrumentSample {
            planes: if packed { adpcm(tail(data, end), bytes) } else { pcm.planes(tail(data, end), frames(bytes)) },
            // FastTracker ignores the low three bits of a finetune.
            rate: 8363.0 * (f32::from(finetune & !7) / (128.0 * 12.0)).exp2(),
            transpose,
            volume,
            pan: Some(f32::from(pan) / 256.0),
            looped: (flags & 3 != 0).then_some(looped),
            vibrato,
            ..InstrumentSample::default()
        })?;
        end += if packed { 16 + bytes.div_ceil(2) } else { bytes };
    }
    Ok(end)
}

/// `marks` are the points of the sustain, the loop's start and its end.
fn envelope(data: &[u8], count: u8, marks: &[u8], flags: u8, scale: fn(f32) -> f32) -> InstrumentEnvelope {
    let mut fields = Fields::new(data);
    let point = |_| Some((fields.u16().ok()?, scale(fields.u16().ok()?.min(64).into())));
    let points: Vec<_> = (0..count).map_while(point).collect();
    let tick = |mark: usize| points.get(usize::from(marks[mark])).map(|point| point.0);
    let mut sustain = tick(0).filter(|_| flags & 2 != 0).map(|tick| (tick, tick));
    // The loop's last point is never played, and a loop that ends on the sustain point lasts until the release.
    let mut looped = tick(1).zip(tick(2)).filter(|_| flags & 4 != 0).map(|(a, b)| (a, b.saturating_sub(1).max(a)));
    if looped.is_some() && sustain.is_some() && marks[0] >= marks[2] {
        sustain = if marks[0] == marks[2] { looped.take() } else { None };
    }
    InstrumentEnvelope { enabled: flags & 1 != 0 && !points.is_empty(), carry: false, points, looped, sustain }
}
