//! MOD: ProTracker and its kin with 31 samples and a tag, and Soundtracker with 15 samples and none.

use super::{pcm::Pcm, tail};
use crate::base::Result;
use crate::formats::fields::Fields;
use crate::formats::module::command::{PatternCommand, PatternEffect, numbered};
use crate::formats::module::song::{
    Cell, ChannelSetup, Format, InstrumentSample, MIDDLE_C, Note, Order, Pattern, SampleLoop, Song,
};

/// A PAL Amiga's rate at period 428.
const MIDDLE_RATE: f32 = 3_546_895.0 / 428.0;

struct Header<'a> {
    tag: &'a [u8],
    channels: usize,
    /// 30 bytes each.
    samples: &'a [[u8; 30]],
    length: usize,
    /// Soundtracker keeps its tempo here.
    restart: u8,
    table: &'a [u8],
    /// Where the patterns start.
    end: usize,
}

impl<'a> Header<'a> {
    fn read(head: &'a [u8]) -> Result<Self> {
        let tag = head.get(1080..1084).unwrap_or_default();
        let channels = match *tag {
            [b'M', b'.', b'K', b'.'] | [b'M', b'!' | b'&', b'K', b'!'] | [b'N', b'.', b'T', b'.'] => 4,
            [b'O', b'K' | b'C', b'T', b'A'] | [b'C', b'D', b'8', b'1'] => 8,
            [b'F', b'L', b'T', n @ (b'4' | b'8')] | [b'T', b'D', b'Z', n @ b'1'..=b'3'] => n - b'0',
            [n @ b'1'..=b'9', b'C', b'H', b'N'] => n - b'0',
            [tens @ b'1'..=b'3', n @ b'0'..=b'9', b'C', b'H' | b'N'] => 10 * (tens - b'0') + n - b'0',
            _ => 0,
        };
        let (tag, channels, samples) = if channels > 0 { (tag, channels.into(), 31) } else { (&[][..], 4, 15) };
        let mut fields = Fields::new(head);
        Ok(Self {
            tag,
            channels,
            samples: fields.skip(20)?.bytes(30 * samples)?.as_chunks().0,
            length: fields.u8()?.into(),
            restart: fields.u8()?,
            table: fields.bytes(128)?,
            end: 150 + 30 * samples + tag.len(),
        })
    }

    /// Patterns that only the unplayed part of the table names are stored too, unless that part is rubbish.
    fn patterns(&self, file_bytes: usize) -> usize {
        let count = |table: &[u8]| table.iter().filter(|&&n| n < 128).max().map_or(0, |&n| usize::from(n) + 1);
        let (played, all) = (count(&self.table[..self.length]), count(self.table));
        let size = |patterns: usize| self.end + 256 * self.channels * patterns + self.sample_bytes();
        match self.tag {
            b"FLT8" => all.div_ceil(2),
            _ if size(played) == file_bytes || (self.tag.is_empty() && size(all) > file_bytes) => played,
            _ => all,
        }
    }

    fn sample_bytes(&self) -> usize {
        self.samples.iter().map(|sample| 2 * word(sample, 22)).sum()
    }
}

fn word(bytes: &[u8], at: usize) -> usize {
    u16::from_be_bytes([bytes[at], bytes[at + 1]]).into()
}

pub fn recognises(head: &[u8], bytes: u64) -> bool {
    let Ok(header) = Header::read(head) else { return false };
    if !(1..=128).contains(&header.length) || header.table[..header.length].iter().any(|&pattern| pattern >= 128) {
        return false;
    }
    // Without a tag, every field must be one that Soundtracker could have written.
    let cell = |cell: &[u8; 4]| matches!(word(cell, 0), 0 | 100..=1000);
    // Real names hold a stray control character here and there.
    let names = head[..20].iter().chain(header.samples.iter().flat_map(|sample| &sample[..22]));
    !header.tag.is_empty()
        || (names.filter(|byte| (1..32).contains(*byte)).count() <= 48
            && header.samples.iter().all(|sample| sample[24] < 16 && sample[25] <= 64 && word(sample, 22) <= 0x8000)
            && header.samples.iter().any(|sample| word(sample, 22) > 1 && sample[25] > 0)
            && header.table.iter().all(|&pattern| pattern < 64)
            && tail(head, header.end).as_chunks().0.iter().take(120).all(cell)
            && (header.end + 1024 * header.patterns(bytes as usize)) as u64 <= bytes)
}

pub fn read(file: &[u8]) -> Result<Song> {
    let header = Header::read(file)?;
    let (channels, soundtracker, halves) = (header.channels, header.tag.is_empty(), header.tag == b"FLT8");
    let mut song = Song::new(Format::Mod, file.len());
    song.channels = (0..channels).map(|channel| ChannelSetup::panned([0.25, 0.75, 0.75, 0.25][channel % 4])).collect();
    song.gain = (256 / channels).clamp(32, 128) as f32 / 128.0;
    song.orders = header.table[..header.length].iter().map(|&n| Order::Pattern(n >> u8::from(halves))).collect();
    let restart = usize::from(header.restart);
    song.restart = Some(if restart < header.length && restart != 120 && !soundtracker { restart } else { 0 });
    if soundtracker && (1..=220).contains(&restart) && restart != 120 {
        // It sets the period of a timer that counts at 709,379 Hz.
        song.tempo = 2.5 * 709_379.0 / (122 * (240 - restart)) as f32;
    }

    let (patterns, size) = (header.patterns(file.len()), 256 * channels);
    let cells: &[[u8; 4]] = super::at(file, header.end).bytes(patterns * size)?.as_chunks().0;
    song.rules.amiga_limits = channels == 4 && cells.iter().all(|cell| matches!(word(cell, 0) & 0xFFF, 0 | 113..=856));
    // The first Soundtracker has only effects 1 and 2, which mean arpeggio and pitch bend.
    let ultimate =
        soundtracker && cells.iter().all(|cell| matches!((cell[2] & 15, cell[3]), (0, 0..3) | (1, 0 | 3..) | (2, _)));
    let pans = Pans::of(cells);
    for cells in cells.chunks(64 * channels) {
        let mut pattern = Pattern::default();
        for row in 0..64 {
            for channel in 0..channels {
                // StarTrekker stores eight channels as two patterns of four.
                let index = if halves { channel / 4 * 256 + 4 * row + channel % 4 } else { row * channels + channel };
                let bytes = &cells[index];
                let (number, value) = (bytes[2] & 15, bytes[3]);
                let command = match number {
                    0 if ultimate => PatternCommand::default(),
                    1 if ultimate => numbered(Format::Mod, 0, value),
                    2 if ultimate && value & 15 > 0 => PatternEffect::PitchUp.with(value & 15),
                    2 if ultimate => PatternEffect::PitchDown.with(value >> 4),
                    13 if soundtracker && value > 0 => PatternEffect::VolumeSlide.with(value),
                    14 if soundtracker => PatternCommand::default(),
                    15 if soundtracker => PatternEffect::Speed.with(value & 15),
                    8 if pans == Pans::Signals => PatternCommand::default(),
                    8 if pans == Pans::SevenBits => PatternEffect::Pan.with(value.saturating_mul(2)),
                    _ => numbered(Format::Mod, number, value),
                };
                let (note, instrument) = (note(word(bytes, 0) & 0xFFF), bytes[0] & 16 | bytes[2] >> 4);
                pattern.push(Cell { channel: channel as u8, note, instrument, command, ..Cell::default() });
            }
            pattern.end_row()?;
        }
        song.add_pattern(pattern)?;
    }

    let mut offset = header.end + patterns * size;
    for sample in header.samples {
        let (mut frames, mut start, length) = (2 * word(sample, 22), 2 * word(sample, 26), 2 * word(sample, 28));
        let mut data = tail(file, offset);
        offset += frames;
        if soundtracker && length > 2 {
            // Its loop starts are in bytes, and it plays nothing but the loop.
            (data, frames, start) = (tail(data, start / 2), frames.saturating_sub(start / 2), 0);
        } else if start + length > frames && start / 2 + length <= frames {
            start /= 2;
        }
        song.add_sample(InstrumentSample {
            planes: Pcm::default().planes(data, frames),
            rate: MIDDLE_RATE * (f32::from((sample[24] << 4) as i8) / (128.0 * 12.0)).exp2(),
            volume: sample[25],
            looped: (length > 2).then_some(SampleLoop { start, end: start + length, ping_pong: false }),
            ..InstrumentSample::default()
        })?;
    }
    Ok(song)
}

fn note(period: usize) -> Note {
    match period {
        0 | 0xFFF => Note::None,
        _ => Note::On((f32::from(MIDDLE_C) + 12.0 * (428.0 / period as f32).log2()).round().min(119.0) as u8),
    }
}

/// What effect 8 means. ProTracker ignores it, so demos used small values as signals to their code.
#[derive(PartialEq)]
enum Pans {
    Signals,
    SevenBits,
    EightBits,
}

impl Pans {
    fn of(cells: &[[u8; 4]]) -> Self {
        match cells.iter().filter(|cell| cell[2] & 15 == 8 && cell[3] != 0xA4).map(|cell| cell[3]).max() {
            None | Some(..0x30) => Self::Signals,
            Some(..=0x80) => Self::SevenBits,
            Some(_) => Self::EightBits,
        }
    }
}
