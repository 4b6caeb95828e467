//! The effects of every tracker as one set, and how each format spells them.

use super::song::Format;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum PatternEffect {
    #[default]
    None,

    Speed,
    /// Below 32, it slides.
    Tempo,
    /// Scream Tracker 2's speed and tempo in one byte.
    StmTempo,
    Jump,
    Break,
    Loop,
    RowDelay,
    TickDelay,
    Stop,
    GlobalVolume,
    GlobalSlide,

    Volume,
    VolumeSlide,
    FineVolumeUp,
    FineVolumeDown,
    /// The volume column's slides, which have no fine forms inside their values.
    ColumnUp,
    ColumnDown,
    ColumnFineUp,
    ColumnFineDown,
    ChannelVolume,
    ChannelSlide,
    Tremolo,
    TremoloShape,
    Tremor,
    Pan,
    PanSlide,
    Panbrello,
    Surround,

    PitchUp,
    PitchDown,
    FinePitchUp,
    FinePitchDown,
    FinestPitchUp,
    FinestPitchDown,
    Portamento,
    PortamentoAndSlide,
    Vibrato,
    FineVibrato,
    VibratoAndSlide,
    VibratoSpeed,
    VibratoShape,
    Arpeggio,
    Finetune,

    Offset,
    HighOffset,
    Retrigger,
    /// Scream Tracker's, which counts across rows and changes the volume.
    MultiRetrigger,
    NoteCut,
    NoteDelay,
    KeyOff,
    EnvelopePosition,
    /// Impulse Tracker's S7x.
    NoteControl,
    Filter,
    /// S00, which repeats the last S command.
    Again,
}

impl PatternEffect {
    pub const COUNT: usize = Self::Again as usize + 1;

    /// Whether it acts on the whole song rather than on its channel.
    pub fn is_flow(self) -> bool {
        (Self::Speed as u8..=Self::GlobalSlide as u8).contains(&(self as u8))
    }

    pub fn with(self, value: u8) -> PatternCommand {
        PatternCommand { effect: self, value }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PatternCommand {
    pub effect: PatternEffect,
    pub value: u8,
}

/// A MOD's or an XM's effect. XM goes on from F with the letters.
pub fn numbered(format: Format, number: u8, value: u8) -> PatternCommand {
    use PatternEffect::*;
    let (high, low) = (value >> 4, value & 15);
    let effect = match number {
        0 if value > 0 => Arpeggio,
        1 => PitchUp,
        2 => PitchDown,
        3 => Portamento,
        4 => Vibrato,
        5 => PortamentoAndSlide,
        6 => VibratoAndSlide,
        7 => Tremolo,
        8 => Pan,
        9 => Offset,
        10 => VolumeSlide,
        11 => Jump,
        12 => Volume,
        13 => return Break.with(10 * high + low),
        14 => {
            let effect = match high {
                1 => FinePitchUp,
                2 => FinePitchDown,
                4 => VibratoShape,
                5 => Finetune,
                6 => Loop,
                7 => TremoloShape,
                8 => return Pan.with(17 * low),
                9 => Retrigger,
                10 => FineVolumeUp,
                11 => FineVolumeDown,
                12 => NoteCut,
                13 => NoteDelay,
                14 => RowDelay,
                _ => return PatternCommand::default(),
            };
            return effect.with(low);
        }
        15 if value == 0 && format == Format::Xm => Stop,
        15 if value < 32 => Speed,
        15 => Tempo,
        16 => return GlobalVolume.with(2 * value.min(64)),
        17 => GlobalSlide,
        20 => KeyOff,
        21 => EnvelopePosition,
        25 => PanSlide,
        27 => MultiRetrigger,
        29 => Tremor,
        33 if high == 1 => return FinestPitchUp.with(low),
        33 if high == 2 => return FinestPitchDown.with(low),
        _ => return PatternCommand::default(),
    };
    effect.with(value)
}

/// An S3M's or an IT's effect, where 1 is A.
pub fn lettered(format: Format, number: u8, value: u8) -> PatternCommand {
    use PatternEffect::*;
    let (high, low, it) = (value >> 4, value & 15, format == Format::It);
    let effect = match number.saturating_add(b'A' - 1) {
        b'A' => Speed,
        b'B' => Jump,
        b'C' if it => Break,
        b'C' if 10 * high + low < 64 => return Break.with(10 * high + low),
        b'D' => VolumeSlide,
        b'E' => PitchDown,
        b'F' => PitchUp,
        b'G' => Portamento,
        b'H' => Vibrato,
        b'I' => Tremor,
        b'J' => Arpeggio,
        b'K' => VibratoAndSlide,
        b'L' => PortamentoAndSlide,
        b'M' if value <= 64 => ChannelVolume,
        b'N' => ChannelSlide,
        b'O' => Offset,
        b'P' => PanSlide,
        b'Q' => MultiRetrigger,
        b'R' => Tremolo,
        b'S' => {
            let effect = match high {
                0 if low == 0 => Again,
                3 => VibratoShape,
                4 => TremoloShape,
                6 => TickDelay,
                7 => NoteControl,
                8 => return Pan.with(17 * low),
                9 if low < 2 => Surround,
                10 => HighOffset,
                11 => Loop,
                12 if it || low > 0 => return NoteCut.with(low.max(1)),
                13 if it || low > 0 => return NoteDelay.with(low.max(1)),
                14 if it || low > 0 => RowDelay,
                _ => return PatternCommand::default(),
            };
            return effect.with(low);
        }
        b'T' if it || value > 32 => Tempo,
        b'U' => FineVibrato,
        b'V' if it && value <= 128 => GlobalVolume,
        b'V' if value <= 64 => return GlobalVolume.with(2 * value),
        b'W' => GlobalSlide,
        b'X' if it => Pan,
        b'X' if value == 0xA4 => return Surround.with(1),
        b'X' if value <= 128 => return Pan.with(value.saturating_mul(2)),
        b'Y' => Panbrello,
        b'Z' if it => Filter,
        _ => return PatternCommand::default(),
    };
    effect.with(value)
}

/// How far a slide of volume or pan moves on one tick. The high digit is up and the low one down, and with the
/// lettered effects an F beside a digit makes it move once, on the first tick.
pub fn slide(format: Format, value: u8, first_tick: bool) -> i16 {
    let (up, down) = (i16::from(value >> 4), i16::from(value & 15));
    let (step, fine) = match (up, down) {
        (1.., _) if !format.lettered() => (up, false),
        (0, _) => (-down, false),
        (_, 0) => (up, false),
        (_, 15) => (up, true),
        (15, _) => (-down, true),
        _ if format == Format::It => (0, false),
        _ => (-down, false),
    };
    if fine == first_tick { step } else { 0 }
}

/// Scream Tracker 2's tempo byte as ticks a row and a tempo. Its low digit slows a 50 Hz tick by an amount that
/// depends on the high one, counted in frames of that tracker's mixer.
pub fn stm_tempo(value: u8) -> (u8, f32) {
    const WEIGHTS: [i32; 16] = [140, 50, 25, 15, 10, 7, 6, 4, 3, 3, 2, 2, 2, 2, 1, 1];
    const MIXER_RATE: i32 = 23_863;
    let hertz = 50 - WEIGHTS[usize::from(value >> 4)] * i32::from(value & 15) / 16;
    let frames = MIXER_RATE.checked_div(hertz).unwrap_or(-1).rem_euclid(1 << 16);
    ((value >> 4).max(1), 2.5 * MIXER_RATE as f32 / frames as f32)
}
