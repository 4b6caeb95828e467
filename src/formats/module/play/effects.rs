//! What a channel's commands do to it.

use super::{Tick, channel::Channel, pitch, voice::ModuleVoice};
use crate::formats::module::command::{PatternCommand, PatternEffect, slide};
use crate::formats::module::song::{Action, Format, Song};

/// Offsets that last one tick.
#[derive(Clone, Copy, Default)]
pub struct Wobble {
    pub period: f32,
    pub semitones: u8,
    pub volume: f32,
    pub pan: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Modulator {
    /// From 4 up, a new note leaves the phase alone.
    shape: u8,
    phase: u8,
    speed: u8,
    depth: f32,
}

impl Modulator {
    pub fn restart(&mut self) {
        if self.shape < 4 {
            self.phase = 0;
        }
    }

    /// A digit of 0 keeps what was there.
    fn set(&mut self, value: u8, speed_unit: u8, depth_unit: f32) {
        if value >> 4 > 0 {
            self.speed = (value >> 4) * speed_unit;
        }
        if value & 15 > 0 {
            self.depth = f32::from(value & 15) * depth_unit;
        }
    }

    /// Impulse Tracker moves before it reads, on every tick. The others move afterwards, and not on the first.
    fn next(&mut self, song: &Song, first_tick: bool) -> f32 {
        let (before, it) = (self.phase, song.format == Format::It);
        if !first_tick || (it && !song.rules.old_effects) {
            self.phase = self.phase.wrapping_add(self.speed);
        }
        match song.format {
            Format::It => self.depth * pitch::wave(self.shape, self.phase),
            Format::Mod if first_tick => 0.0,
            // Their ramp rises from the middle.
            _ if self.shape & 3 == 1 => -self.depth * pitch::wave(1, before.wrapping_add(128)),
            _ => self.depth * pitch::wave(self.shape, before),
        }
    }
}

impl Channel {
    /// A value of 0 stands for the last one, in effects that remember. Some share one memory.
    pub fn recall(&mut self, song: &Song, command: PatternCommand) -> PatternCommand {
        use PatternEffect::*;
        let slot = match (command.effect, song.format) {
            (Again, _) => return self.last_extended,
            (NoteCut | NoteDelay | NoteControl | HighOffset | Surround, _) => {
                self.last_extended = command;
                return command;
            }
            (Portamento, Format::It) if song.rules.linked_slides => PitchUp,
            (effect @ (Portamento | Offset), _) => effect,
            (_, Format::Mod | Format::Stm) => return command,
            (VolumeSlide | PortamentoAndSlide | VibratoAndSlide, _) => VolumeSlide,
            (PitchUp | PitchDown | Tremor | Arpeggio | MultiRetrigger | Tremolo, Format::S3m) => VolumeSlide,
            (PitchUp | PitchDown, Format::It) => PitchUp,
            (ColumnUp | ColumnDown | ColumnFineUp | ColumnFineDown, Format::It) => ColumnUp,
            (effect @ (PitchUp | PitchDown | FinePitchUp | FinePitchDown | FinestPitchUp | FinestPitchDown), _) => {
                effect
            }
            (effect @ (FineVolumeUp | FineVolumeDown | ChannelSlide | PanSlide), _) => effect,
            (effect @ (Tremor | Arpeggio | MultiRetrigger), _) => effect,
            _ => return command,
        };
        let last = &mut self.memory[slot as usize];
        if command.value > 0 {
            *last = command.value;
        }
        command.effect.with(*last)
    }

    /// The part of a command that happens once, with the note.
    pub fn set(
        &mut self,
        song: &Song,
        PatternCommand { effect, value }: PatternCommand,
        background: &mut [ModuleVoice],
    ) {
        let it = song.format == Format::It;
        let vibrato_unit = match (it, song.rules.old_effects) {
            (true, false) => -4.0,
            _ => 8.0,
        };
        match effect {
            PatternEffect::Volume => self.volume = value.min(64).into(),
            PatternEffect::FineVolumeUp | PatternEffect::ColumnFineUp => self.add_volume(value.into()),
            PatternEffect::FineVolumeDown | PatternEffect::ColumnFineDown => self.add_volume(-i16::from(value)),
            PatternEffect::ChannelVolume => self.channel_volume = value.into(),
            PatternEffect::Pan => (self.pan, self.note_pan, self.surround) = (f32::from(value) / 255.0, None, false),
            PatternEffect::Surround => (self.surround, self.note_pan) = (value > 0, None),
            PatternEffect::FinePitchUp => self.bend(song, -4.0 * f32::from(value)),
            PatternEffect::FinePitchDown => self.bend(song, 4.0 * f32::from(value)),
            PatternEffect::FinestPitchUp => self.bend(song, -f32::from(value)),
            PatternEffect::FinestPitchDown => self.bend(song, value.into()),
            PatternEffect::Vibrato => self.vibrato.set(value, 4, vibrato_unit),
            PatternEffect::FineVibrato => self.vibrato.set(value, 4, vibrato_unit / 4.0),
            PatternEffect::VibratoSpeed => self.vibrato.set(value << 4, 4, 0.0),
            PatternEffect::VibratoShape => self.vibrato.shape = value,
            PatternEffect::Tremolo => self.tremolo.set(value, 4, if song.format.lettered() { 2.0 } else { 4.0 }),
            PatternEffect::TremoloShape => self.tremolo.shape = value,
            PatternEffect::Panbrello => self.panbrello.set(value, 1, 1.0 / 32.0),
            PatternEffect::HighOffset => self.high_offset = value,
            PatternEffect::Filter if value < 128 => self.cutoff = value,
            PatternEffect::Filter if value < 144 => self.resonance = 8 * (value & 15),
            PatternEffect::EnvelopePosition => {
                self.voice.iter_mut().flat_map(|voice| &mut voice.envelopes).for_each(|at| at.tick = value.into());
            }
            PatternEffect::NoteControl => self.control_notes(song, value.into(), background),
            _ => {}
        }
    }

    /// The part of a command that happens tick by tick.
    pub fn run(
        &mut self,
        song: &Song,
        PatternCommand { effect, value }: PatternCommand,
        tick: Tick,
        background: &mut Vec<ModuleVoice>,
    ) {
        let (format, first) = (song.format, tick.number == 0);
        match effect {
            PatternEffect::VolumeSlide => self.slide_volume(song, value, first),
            PatternEffect::ColumnUp if !first => self.add_volume(value.into()),
            PatternEffect::ColumnDown if !first => self.add_volume(-i16::from(value)),
            PatternEffect::ChannelSlide => {
                self.channel_volume = (self.channel_volume + slide(format, value, first)).clamp(0, 64)
            }
            PatternEffect::PanSlide => {
                let step = f32::from(slide(format, value, first)) / if format.lettered() { -64.0 } else { 256.0 };
                self.pan = (self.note_pan.take().unwrap_or(self.pan) + step).clamp(0.0, 1.0);
            }
            PatternEffect::PitchUp | PatternEffect::PitchDown => {
                let step = match (matches!(format, Format::S3m | Format::It), value >> 4, first) {
                    (true, 15, true) => 4.0 * f32::from(value & 15),
                    (true, 14, true) => f32::from(value & 15),
                    (true, 14 | 15, false) | (_, _, true) => return,
                    _ => 4.0 * f32::from(value),
                };
                self.bend(song, if effect == PatternEffect::PitchUp { -step } else { step });
            }
            PatternEffect::Portamento => self.approach(song, value, first),
            PatternEffect::PortamentoAndSlide => {
                let speed = self.recall(song, PatternEffect::Portamento.with(0)).value;
                self.approach(song, speed, first);
                self.slide_volume(song, value, first);
            }
            PatternEffect::Vibrato | PatternEffect::FineVibrato => self.wobble.period = self.vibrato.next(song, first),
            PatternEffect::VibratoAndSlide => {
                self.wobble.period = self.vibrato.next(song, first);
                self.slide_volume(song, value, first);
            }
            PatternEffect::Tremolo if self.volume > 0 => self.wobble.volume = self.tremolo.next(song, first),
            PatternEffect::Panbrello => self.wobble.pan = self.panbrello.next(song, first),
            PatternEffect::Arpeggio => {
                // FastTracker counts its ticks down.
                let step = if format == Format::Xm && !first { tick.speed - tick.number } else { tick.number };
                self.wobble.semitones = [0, value >> 4, value & 15][step as usize % 3];
            }
            PatternEffect::Tremor => {
                let extra = u8::from(format != Format::It || song.rules.old_effects);
                let (on, off) = (((value >> 4) + extra).max(1), ((value & 15) + extra).max(1));
                self.tremor_ticks %= on + off;
                self.wobble.volume = if self.tremor_ticks < on { 0.0 } else { -64.0 };
                self.tremor_ticks += u8::from(!first || format != Format::Xm);
            }
            PatternEffect::Retrigger if first && format != Format::Mod => {}
            PatternEffect::Retrigger if value > 0 && tick.number.is_multiple_of(value.into()) => {
                self.retrigger(song, background)
            }
            PatternEffect::MultiRetrigger => {
                if self.retrigger_ticks >= (value & 15).max(1) {
                    self.retrigger_ticks = 0;
                    self.volume = retriggered_volume(self.volume, value >> 4).clamp(0, 64);
                    self.retrigger(song, background);
                }
                self.retrigger_ticks += 1;
            }
            PatternEffect::NoteCut if tick.number == u32::from(value) && format == Format::It => {
                self.dismiss(song, Action::Cut, background);
            }
            PatternEffect::NoteCut if tick.number == u32::from(value) => self.volume = 0,
            PatternEffect::KeyOff if tick.number == u32::from(value) => self.release(song),
            _ => {}
        }
    }

    fn add_volume(&mut self, step: i16) {
        self.volume = (self.volume + step).clamp(0, 64);
    }

    fn slide_volume(&mut self, song: &Song, value: u8, first: bool) {
        // A slide of 15 moves on every tick, like all coarse slides in the first Scream Tracker 3.
        let eager =
            song.rules.fast_slides || (matches!(song.format, Format::S3m | Format::It) && matches!(value, 15 | 240));
        let extra = if eager && first { slide(song.format, value, false) } else { 0 };
        self.add_volume(slide(song.format, value, first) + extra);
    }

    fn bend(&mut self, song: &Song, step: f32) {
        self.period = pitch::limit(song, self.period + step);
        if song.rules.amiga_limits && step != 0.0 {
            self.period = self.period.clamp(4.0 * 113.0, 4.0 * 856.0);
        }
    }

    fn approach(&mut self, song: &Song, speed: u8, first: bool) {
        let (Some(goal), false) = (self.goal, first) else { return };
        let step = 4.0 * f32::from(speed);
        self.period = goal.clamp(self.period - step, self.period + step);
        self.goal.take_if(|_| self.period == goal && matches!(song.format, Format::Mod | Format::It));
    }

    /// S70 to S72 end the channel's earlier notes, S73 to S76 say how this one ends, and the rest switch envelopes.
    fn control_notes(&mut self, song: &Song, value: usize, background: &mut [ModuleVoice]) {
        match (value, &mut self.voice) {
            (..3, _) => {
                let action = [Action::Cut, Action::Off, Action::Fade][value];
                background.iter_mut().filter(|old| old.channel == self.index).for_each(|old| old.act(song, action));
            }
            (3..7, Some(voice)) => {
                voice.new_note = [Action::Cut, Action::Continue, Action::Off, Action::Fade][value - 3]
            }
            (7..13, Some(voice)) => voice.envelopes[(value - 7) / 2].enabled = value.is_multiple_of(2),
            _ => {}
        }
    }
}

fn retriggered_volume(volume: i16, change: u8) -> i16 {
    match change {
        1..=5 => volume - (1 << (change - 1)),
        6 => volume * 2 / 3,
        7 => volume / 2,
        9..=13 => volume + (1 << (change - 9)),
        14 => volume * 3 / 2,
        15 => volume * 2,
        _ => volume,
    }
}
