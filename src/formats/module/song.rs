//! A module in memory, whichever tracker wrote it.

use super::command::PatternCommand;
use crate::base::{Result, ensure};
use std::ops::Range;

pub const MAX_CHANNELS: usize = 64;
pub const NOTES: usize = 120;
/// C-5, at which a sample plays at its own rate.
pub const MIDDLE_C: u8 = 60;
const MAX_ROWS: usize = 1024;
const MAX_SONG_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Mod,
    Stm,
    S3m,
    Xm,
    It,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["mod", "stm", "s3m", "xm", "it"][self as usize]
    }

    /// Whether its effects are Scream Tracker's letters rather than ProTracker's digits.
    pub fn lettered(self) -> bool {
        !matches!(self, Self::Mod | Self::Xm)
    }
}

pub struct Song {
    pub format: Format,
    pub channels: Vec<ChannelSetup>,
    pub orders: Vec<Order>,
    /// Where it goes after its last order, if it says.
    pub restart: Option<usize>,
    pub patterns: Vec<Pattern>,
    /// Empty where cells name samples directly.
    pub instruments: Vec<Instrument>,
    pub samples: Vec<InstrumentSample>,
    /// Ticks a row.
    pub speed: u8,
    pub tempo: f32,
    pub tempo_mode: TempoMode,
    /// Out of 128.
    pub global_volume: u8,
    /// The level of a full-scale sample at full volume, panned to one side.
    pub gain: f32,
    pub rules: Rules,
    /// The memory that it holds.
    pub bytes: usize,
    allowed_bytes: usize,
}

/// Switches that change what effects do.
#[derive(Default)]
pub struct Rules {
    /// Slides move in fractions of a semitone, not in Amiga periods.
    pub linear: bool,
    /// Pitch stays inside ProTracker's three octaves.
    pub amiga_limits: bool,
    /// Volume also slides on a row's first tick.
    pub fast_slides: bool,
    /// Impulse Tracker's "old effects".
    pub old_effects: bool,
    /// Tone portamento remembers the same value as the other pitch slides.
    pub linked_slides: bool,
    pub pan_law: PanLaw,
}

/// What a tempo counts. Only OpenMPT has a choice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TempoMode {
    /// Ticks in 2.5 seconds.
    Classic,
    TicksPerSecond,
    BeatsPerMinute {
        rows_per_beat: u16,
    },
}

/// How a voice's level is shared between the two sides.
#[derive(Clone, Copy, Default)]
pub enum PanLaw {
    /// Their sum stays the same.
    #[default]
    Linear,
    /// Their power stays the same, as in FastTracker.
    EqualPower,
    /// The nearer side is at full level, and the other fades.
    Balance,
}

/// How a channel starts. Pan runs from 0 at the left to 1 at the right.
#[derive(Clone, Copy)]
pub struct ChannelSetup {
    pub pan: f32,
    pub volume: u8,
    pub surround: bool,
    pub muted: bool,
}

impl ChannelSetup {
    pub fn panned(pan: f32) -> Self {
        Self { pan, volume: 64, surround: false, muted: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Pattern(u8),
    /// `+++`
    Skip,
    /// `---`
    End,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Note {
    #[default]
    None,
    On(u8),
    Off,
    Cut,
    Fade,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cell {
    pub channel: u8,
    pub note: Note,
    /// From 1, or 0 for none.
    pub instrument: u8,
    /// The volume column.
    pub column: PatternCommand,
    pub command: PatternCommand,
}

/// Only the cells that hold something.
#[derive(Default)]
pub struct Pattern {
    cells: Vec<Cell>,
    /// The commands that the sequencer obeys, each with its channel.
    flow: Vec<(u8, PatternCommand)>,
    /// Where each row ends in `cells` and in `flow`.
    ends: Vec<[u32; 2]>,
}

impl Pattern {
    pub fn empty() -> Self {
        Self { ends: vec![[0; 2]; 64], ..Self::default() }
    }

    pub fn push(&mut self, cell: Cell) {
        if cell != (Cell { channel: cell.channel, ..Cell::default() }) {
            self.cells.push(cell);
        }
        if cell.command.effect.is_flow() {
            self.flow.push((cell.channel, cell.command));
        }
    }

    pub fn end_row(&mut self) -> Result<()> {
        ensure!(self.rows() < MAX_ROWS, "a pattern has more than {MAX_ROWS} rows");
        self.ends.push([self.cells.len() as u32, self.flow.len() as u32]);
        ensure!(self.cells(self.rows() - 1).len() <= MAX_CHANNELS, "a row has more than {MAX_CHANNELS} cells");
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    pub fn cells(&self, row: usize) -> &[Cell] {
        &self.cells[self.span(row, 0)]
    }

    pub fn flow(&self, row: usize) -> &[(u8, PatternCommand)] {
        &self.flow[self.span(row, 1)]
    }

    fn span(&self, row: usize, list: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |above| self.ends[above][list] as usize)..self.ends[row][list] as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SampleLoop {
    pub start: usize,
    pub end: usize,
    pub ping_pong: bool,
}

#[derive(Default)]
pub struct InstrumentSample {
    /// One plane for mono and two for stereo, of one length.
    pub planes: Vec<Box<[i16]>>,
    /// Frames a second at [`MIDDLE_C`].
    pub rate: f32,
    /// Semitones that an XM adds to each note.
    pub transpose: i8,
    /// What a note starts at, out of 64.
    pub volume: u8,
    /// Out of 64, what is taken off every note.
    pub attenuation: u8,
    pub pan: Option<f32>,
    pub looped: Option<SampleLoop>,
    /// Takes the place of `looped` until the note is released.
    pub sustain: Option<SampleLoop>,
    /// Impulse Tracker plays the last frame of a ping-pong loop once, not twice.
    pub short_turn: bool,
    pub vibrato: AutoVibrato,
}

impl InstrumentSample {
    pub fn frames(&self) -> usize {
        self.planes.first().map_or(0, |plane| plane.len())
    }
}

#[derive(Clone, Copy, Default)]
pub struct AutoVibrato {
    pub shape: u8,
    /// In 256ths of a cycle a tick.
    pub speed: u8,
    /// In 64ths of a semitone.
    pub depth: f32,
    /// The depth gained each tick.
    pub sweep: f32,
}

/// What becomes of a note when another takes its place.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Cut,
    Continue,
    Off,
    Fade,
}

/// What two notes of one instrument must share to be duplicates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duplicate {
    Note,
    Sample,
    Instrument,
}

#[derive(Default)]
pub struct Instrument {
    /// For each key, the note that sounds and the index of its sample.
    pub keys: Vec<Option<(u8, u16)>>,
    /// Volume from 0 to 1, then pan and pitch from -1 to 1.
    pub envelopes: [InstrumentEnvelope; 3],
    /// The pitch envelope moves the filter instead.
    pub filter_envelope: bool,
    /// The share of its level that a fading note loses each tick.
    pub fade: f32,
    /// Out of 128, what is taken off every note.
    pub attenuation: u8,
    pub pan: Option<f32>,
    /// The pan that each semitone above a key adds, and that key.
    pub pitch_pan: (f32, u8),
    pub new_note: Action,
    pub duplicate: Option<(Duplicate, Action)>,
    pub cutoff: Option<u8>,
    pub resonance: Option<u8>,
}

#[derive(Clone, Default)]
pub struct InstrumentEnvelope {
    pub enabled: bool,
    /// A new note takes it up where the last one was.
    pub carry: bool,
    /// Ticks and values.
    pub points: Vec<(u16, f32)>,
    /// The first and last ticks.
    pub looped: Option<(u16, u16)>,
    pub sustain: Option<(u16, u16)>,
}

impl Song {
    pub fn new(format: Format, file_bytes: usize) -> Self {
        Self {
            format,
            channels: Vec::new(),
            orders: Vec::new(),
            restart: None,
            patterns: Vec::new(),
            instruments: Vec::new(),
            samples: Vec::new(),
            speed: 6,
            tempo: 125.0,
            tempo_mode: TempoMode::Classic,
            global_volume: 128,
            gain: 0.0,
            rules: Rules::default(),
            bytes: 0,
            // Packing shrinks a sample 16 times at best. To give more, many headers must share the same bytes.
            allowed_bytes: (16 * file_bytes + (1 << 20)).min(MAX_SONG_BYTES),
        }
    }

    pub fn add_pattern(&mut self, mut pattern: Pattern) -> Result<()> {
        if pattern.rows() == 0 {
            pattern = Pattern::empty();
        }
        pattern.cells.shrink_to_fit();
        pattern.flow.shrink_to_fit();
        pattern.ends.shrink_to_fit();
        let Pattern { cells, flow, ends } = &pattern;
        self.hold(2 * size_of::<Pattern>() + size_of_val(&**cells) + size_of_val(&**flow) + size_of_val(&**ends))?;
        self.patterns.push(pattern);
        Ok(())
    }

    pub fn add_sample(&mut self, mut sample: InstrumentSample) -> Result<()> {
        let frames = sample.frames();
        for range in [&mut sample.looped, &mut sample.sustain] {
            *range = range.map(|old| SampleLoop { end: old.end.min(frames), ..old }).filter(|new| new.start < new.end);
        }
        sample.volume = sample.volume.min(64);
        sample.rate = sample.rate.max(256.0);
        self.hold(2 * size_of::<InstrumentSample>() + 2 * frames * sample.planes.len())?;
        self.samples.push(sample);
        Ok(())
    }

    pub fn add_instrument(&mut self, instrument: Instrument) -> Result<()> {
        let points: usize = instrument.envelopes.iter().map(|envelope| size_of_val(&*envelope.points)).sum();
        self.hold(2 * size_of::<Instrument>() + size_of_val(&*instrument.keys) + points)?;
        self.instruments.push(instrument);
        Ok(())
    }

    /// The pattern at `order`, unless that is a marker.
    pub fn pattern(&self, order: usize) -> Option<&Pattern> {
        match self.orders.get(order)? {
            Order::Pattern(index) => self.patterns.get(usize::from(*index)),
            Order::Skip | Order::End => None,
        }
    }

    /// The first order from `order` on that has a pattern.
    pub fn real_order(&self, order: usize) -> Option<usize> {
        (order..self.orders.len()).find(|&order| self.pattern(order).is_some())
    }

    /// Where a section that is asked to start at `order` does. Past the last pattern, that is the song's start.
    pub fn start_of(&self, order: usize) -> Option<usize> {
        self.real_order(order).or_else(|| self.real_order(0))
    }

    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        let allowed = self.allowed_bytes;
        ensure!(self.bytes <= allowed, "it unpacks to more than {allowed} bytes, the limit for a module of its size");
        Ok(())
    }
}
