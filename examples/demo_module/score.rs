//! The music: two sections of sixteen bars in D minor, at 120 beats a minute. A row is a sixteenth note.

use super::instruments::{self, BASS, BELL, DRIP, FLUTE, HAT, HORN, KICK, PAD, PLUCK, SNARE, TOM};
use super::it::{Cell, Module, NOTE_OFF, ROWS};

const BAR: usize = 16;
const SECTION: usize = 4 * ROWS;

// Channels.
const ROOT: usize = 0;
const CHORD: [usize; 3] = [1, 2, 3];
const LEAD: [usize; 3] = [4, 5, 6];
const FIGURE: [usize; 3] = [7, 8, 9];
const DRUMS: [usize; 4] = [10, 11, 12, 13];
const PANS: [u8; 14] = [32, 12, 36, 52, 29, 54, 10, 40, 8, 56, 32, 30, 46, 20];

pub fn cave() -> Module {
    Module {
        title: "Cave",
        speed: 6,
        tempo: 120,
        mix_volume: 48,
        pans: PANS.into(),
        orders: (0..8).collect(),
        instruments: instruments::all(),
        rows: [calm().looping_to(0), combat().looping_to(4)].concat(),
    }
}

/// Slow chords, a bell that the walls answer, a flute in the second half, and dripping water.
fn calm() -> Section {
    let mut section = Section::new();
    // Dm9, B flat major 7, Gm9, Am7; Dm9, F major 7, Gm9, and A with its fourth resolving.
    section.line(&[ROOT], PAD, 24, "D2:32 Bb1:32 G2:32 A2:32 D2:32 F2:32 G2:32 A2:32");
    section.line(&CHORD[..1], PAD, 13, "F3:64 Bb3:32 G3:32 F3:32 A3:32 Bb3:32 A3:32");
    section.line(&CHORD[1..2], PAD, 11, "A3:64 D4:32 C4:32 A3:32 C4:32 D4:48 C#4:16");
    section.line(&CHORD[2..], PAD, 10, "E4:32 D4:32 F4:32 E4:96 F4:32 E4:32");
    let bell = "A4:4 D5:4 E5:4 F5:12 E5:8  D5:12 F5:4 A4:16  Bb4:4 D5:4 A5:12 G5:4 F5:8  E5:12 C5:4 A4:16 \
                -:20 A5:4 D6:8  -:20 C6:4 A5:8  -:20 D6:4 Bb5:8  -:16 A5:4 E5:12";
    section.line(&FIGURE, BELL, 28, bell);
    let flute = "-:128 D5:8 F5:4 E5:4 D5:12 -:4  C5:8 E5:4 F5:4 A5:12 -:4  G5:8 F5:4 D5:4 Bb4:12 -:4 \
                 D5:8 E5:8 C#5:8 -:8";
    section.line(&LEAD, FLUTE, 17, flute);
    for (row, key, side) in [(27, 62, 2), (57, 67, 3), (91, 60, 3), (122, 65, 2), (157, 69, 3), (221, 62, 2)] {
        section.note(row, DRUMS[side], DRIP, key, 12);
        section.note(row + 3, DRUMS[5 - side], DRIP, key, 4);
    }
    section
}

/// A galloping bass under drums and plucked chords, with the bell's opening turned into a horn call.
fn combat() -> Section {
    let mut section = Section::new();
    let (d_minor, b_flat, c_major) = ("D2 A3 D4 F4", "Bb1 Bb3 D4 F4", "C2 G3 C4 E4");
    let (g_minor, a_major, f_major) = ("G1 G3 Bb3 D4", "A1 A3 C#4 E4", "F2 A3 C4 F4");
    let bars = [
        [d_minor, d_minor, b_flat, c_major],
        [d_minor, d_minor, g_minor, a_major],
        [b_flat, f_major, g_minor, d_minor],
        [b_flat, c_major, a_major, a_major],
    ];
    for (bar, chord) in bars.as_flattened().iter().enumerate() {
        let (top, keys) = (bar * BAR, chord.split(' ').map(key).collect::<Vec<_>>());
        for (row, leap) in
            [(0, 0), (2, 0), (3, 0), (4, 0), (6, 12), (7, 0), (8, 0), (10, 0), (11, 0), (12, 7), (14, 12)]
        {
            section.note(top + row, ROOT, BASS, keys[0] + leap, if row % 4 == 0 { 42 } else { 32 });
        }
        for (channel, &key) in CHORD.into_iter().zip(&keys[1..]) {
            section.note(top, channel, HORN, key, 9);
            section.0[top + 12][channel].note = Some(NOTE_OFF);
        }
        for row in 0..BAR {
            let volume = if row % 4 == 0 { 20 } else { 14 };
            section.note(top + row, FIGURE[1 + row % 2], PLUCK, keys[[1, 2, 3, 2, 1, 3, 2, 3][row % 8]] + 12, volume);
        }
        let beat = match bar {
            7 | 15 => ["9.....7.9.......", "....9.......5679", "5.3.5.3.........", "........8877...."],
            3 | 11 => ["9.....7.9.7.....", "....9.......9.47", "5.3.5.3.5.3.....", ".............7.."],
            _ => ["9.....7.9.7.....", "....9..2....9...", "5.325.325.325.43", "................"],
        };
        for (drum, (instrument, loudness)) in [(KICK, 7), (SNARE, 6), (HAT, 4), (TOM, 6)].into_iter().enumerate() {
            for (row, hit) in beat[drum].bytes().enumerate().filter(|(_, hit)| *hit != b'.') {
                let key = if instrument == TOM && row < 10 { 65 } else { 60 };
                section.note(top + row, DRUMS[drum], instrument, key, (hit - b'0') * loudness);
            }
        }
    }
    let horn = "A4:3 D5:3 E5:2 F5:6 E5:2  D5:12 -:4  D5:3 F5:3 G5:2 F5:4 D5:4  E5:6 C5:2 G4:6 -:2 \
                A4:3 D5:3 E5:2 F5:6 G5:2  A5:12 -:4  Bb5:3 A5:3 G5:2 D5:4 G5:4  E5:6 C#5:2 A4:6 -:2 \
                F5:6 G5:2 F5:4 D5:4  C5:6 F5:2 A5:8  G5:6 A5:2 Bb5:4 G5:4  A5:6 F5:2 D5:6 -:2 \
                D5:3 F5:3 Bb5:10  G5:3 E5:3 G5:10  A5:8 E5:4 C#5:4  A4:8 -:8";
    section.line(&LEAD[..2], HORN, 30, horn);
    section
}

struct Section(Vec<Vec<Cell>>);

impl Section {
    fn new() -> Self {
        Self(vec![vec![Cell::default(); PANS.len()]; SECTION])
    }

    fn note(&mut self, row: usize, channel: usize, instrument: u8, key: u8, volume: u8) {
        self.0[row][channel] =
            Cell { note: Some(key), instrument: Some(instrument), volume: Some(volume), effect: None };
    }

    /// Writes notes such as `F#4:8`, which lasts eight rows, and rests such as `-:4`, to fill the section. Each
    /// channel after the first is an echo, three rows later and quieter.
    fn line(&mut self, channels: &[usize], instrument: u8, volume: u8, notes: &str) {
        let mut row = 0;
        for (name, rows) in notes.split_whitespace().filter_map(|note| note.split_once(':')) {
            for (echo, &channel) in channels.iter().enumerate() {
                match name {
                    "-" => self.0[row + 3 * echo][channel].note = Some(NOTE_OFF),
                    _ => self.note(row + 3 * echo, channel, instrument, key(name), volume / [1, 3, 6][echo]),
                }
            }
            row += rows.parse::<usize>().expect("a length in rows");
        }
        assert_eq!(row, SECTION, "{notes}");
    }

    fn looping_to(mut self, order: u8) -> Vec<Vec<Cell>> {
        self.0[SECTION - 1][ROOT].effect = Some((b'B', order));
        self.0
    }
}

/// C4 is middle C.
fn key(name: &str) -> u8 {
    let name = name.as_bytes();
    let natural = [9, 11, 0, 2, 4, 5, 7][usize::from(name[0] - b'A')];
    natural + 12 * (name[name.len() - 1] - b'0' + 1) + u8::from(name[1] == b'#') - u8::from(name[1] == b'b')
}
