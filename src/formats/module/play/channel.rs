//! One column of the patterns: what it remembers, and how its notes start and stop.

use super::effects::{Modulator, Wobble};
use super::voice::{Controls, ModuleVoice};
use super::{Tick, pitch};
use crate::formats::module::command::{PatternCommand, PatternEffect};
use crate::formats::module::song::{Action, Cell, ChannelSetup, Duplicate, Format, Note, Song};

#[derive(Clone, Default)]
pub struct Channel {
    pub index: u8,
    pub voice: Option<ModuleVoice>,
    /// The current row's, with remembered values filled in.
    pub cell: Cell,
    /// The last that a cell named, from 1.
    instrument: u8,
    key: Option<u8>,
    pub period: f32,
    /// Where a tone portamento is going.
    pub goal: Option<f32>,
    /// The note's and the channel's, both out of 64.
    pub volume: i16,
    pub channel_volume: i16,
    pub pan: f32,
    /// In an IT, the pan of an instrument or a sample lasts only as long as its note.
    pub note_pan: Option<f32>,
    pub surround: bool,
    muted: bool,
    pub cutoff: u8,
    pub resonance: u8,
    pub high_offset: u8,
    /// The last value of each effect.
    pub memory: Vec<u8>,
    pub last_extended: PatternCommand,
    pub vibrato: Modulator,
    pub tremolo: Modulator,
    pub panbrello: Modulator,
    pub tremor_ticks: u8,
    pub retrigger_ticks: u8,
    pub wobble: Wobble,
}

impl Channel {
    pub fn new(index: u8, ChannelSetup { pan, volume, surround, muted }: ChannelSetup) -> Self {
        let (channel_volume, memory) = (volume.into(), vec![0; PatternEffect::COUNT]);
        Self { index, pan, channel_volume, surround, muted, cutoff: 127, memory, ..Self::default() }
    }

    pub fn end_row(&mut self) {
        self.wobble = Wobble::default();
    }

    pub fn begin_row(&mut self, song: &Song, cell: Cell) {
        self.cell = Cell { column: self.recall(song, cell.column), command: self.recall(song, cell.command), ..cell };
    }

    pub fn tick(&mut self, song: &Song, tick: Tick, background: &mut Vec<ModuleVoice>) {
        let Cell { column, command, .. } = self.cell;
        let delay = if command.effect == PatternEffect::NoteDelay { command.value.into() } else { 0 };
        self.wobble = Wobble::default();
        if tick.number == delay && (!tick.repeat || delay > 0) {
            self.start(song, background);
            self.set(song, column, background);
            self.set(song, command, background);
        }
        if tick.number >= delay {
            self.run(song, column, tick, background);
        }
        self.run(song, command, tick, background);
    }

    /// Hands the channel's state to its voice.
    pub fn steer(&mut self, song: &Song) -> Option<&mut ModuleVoice> {
        let (voice, wobble) = (self.voice.as_mut()?, self.wobble);
        let volume = if self.muted { 0.0 } else { (f32::from(self.volume) + wobble.volume).clamp(0.0, 64.0) };
        voice.controls = Controls {
            rate: pitch::rate(song, self.period + wobble.period) * (f32::from(wobble.semitones) / 12.0).exp2(),
            level: volume * f32::from(self.channel_volume) / (64.0 * 64.0),
            pan: (self.note_pan.unwrap_or(self.pan) + wobble.pan).clamp(0.0, 1.0),
            surround: self.surround && self.note_pan.is_none(),
            cutoff: self.cutoff,
            resonance: self.resonance,
        };
        Some(voice)
    }

    pub fn release(&mut self, song: &Song) {
        let Some(voice) = &mut self.voice else { return };
        voice.act(song, Action::Off);
        if song.format == Format::Xm && !voice.envelopes[0].enabled {
            self.volume = 0;
        }
    }

    pub fn retrigger(&mut self, song: &Song, background: &mut Vec<ModuleVoice>) {
        let Some(voice) = self.voice.as_ref().filter(|voice| song.format != Format::It || !voice.is_over()) else {
            return;
        };
        let again = voice.retriggered(song, voice.next_sample.unwrap_or(voice.sample), 0);
        self.dismiss(song, Action::Cut, background);
        self.voice = Some(again);
    }

    pub fn dismiss(&mut self, song: &Song, action: Action, background: &mut Vec<ModuleVoice>) {
        if let Some(mut voice) = self.voice.take() {
            voice.act(song, action);
            voice.leave(background);
        }
    }

    /// Obeys the cell's note and instrument.
    fn start(&mut self, song: &Song, background: &mut Vec<ModuleVoice>) {
        let (Cell { mut note, instrument, column, command, .. }, format) = (self.cell, song.format);
        let (named, changed) = (instrument > 0, instrument > 0 && instrument != self.instrument);
        let sounding = self.voice.as_ref().is_some_and(|voice| !voice.is_over());
        if named {
            self.instrument = instrument;
        }
        let replays = match format {
            Format::It => changed || (named && !sounding),
            Format::Xm => command.effect == PatternEffect::NoteDelay && command.value > 0,
            _ => false,
        };
        if replays && note == Note::None {
            note = self.key.map_or(note, Note::On);
        }
        let glides = [column, command]
            .iter()
            .any(|c| matches!(c.effect, PatternEffect::Portamento | PatternEffect::PortamentoAndSlide))
            && if format.lettered() { sounding } else { self.voice.is_some() || format == Format::Xm };
        match note {
            Note::On(key) if glides => self.glide(song, key, changed, background),
            Note::On(key) => self.strike(song, key, background),
            Note::Cut => {
                self.key = None;
                self.dismiss(song, Action::Cut, background);
            }
            Note::Fade => self.voice.iter_mut().for_each(|voice| voice.act(song, Action::Fade)),
            Note::Off | Note::None => {}
        }
        if named {
            self.take_defaults(song, note, glides);
        }
        if note == Note::Off {
            self.release(song);
        }
    }

    /// The note that `key` sounds and its sample, on the channel's instrument.
    fn look_up(&self, song: &Song, key: u8) -> Option<(u8, usize)> {
        let index = usize::from(self.instrument.checked_sub(1)?);
        let (note, sample) = match song.instruments.is_empty() {
            true => (key, index),
            false => song.instruments.get(index)?.keys[usize::from(key)].map(|(note, sample)| (note, sample.into()))?,
        };
        (sample < song.samples.len()).then_some((note, sample))
    }

    fn period_of(&self, song: &Song, note: u8, sample: usize) -> f32 {
        let (sample, PatternCommand { effect, value }) = (&song.samples[sample], self.cell.command);
        let rate = match (effect, song.format) {
            (PatternEffect::Finetune, Format::Xm) => 8363.0 * ((f32::from(value) - 8.0) / 96.0).exp2(),
            (PatternEffect::Finetune, _) => 8287.14 * (f32::from((value << 4) as i8 >> 4) / 96.0).exp2(),
            _ => sample.rate,
        };
        pitch::limit(song, pitch::period(song, note.saturating_add_signed(sample.transpose), rate))
    }

    fn glide(&mut self, song: &Song, key: u8, changed: bool, background: &mut Vec<ModuleVoice>) {
        let Some(voice) = &self.voice else { return };
        let (note, mut sample) = self.look_up(song, key).unwrap_or((key, voice.sample));
        if song.format == Format::It && changed && sample != voice.sample && song.rules.linked_slides {
            let mut next = voice.retriggered(song, sample, 0);
            next.instrument = next.instrument.map(|_| usize::from(self.instrument - 1));
            self.dismiss(song, Action::Cut, background);
            self.voice = Some(next);
        } else if song.format != Format::Mod {
            sample = voice.sample;
        }
        (self.key, self.goal) = (Some(key), Some(self.period_of(song, note, sample)));
    }

    fn strike(&mut self, song: &Song, key: u8, background: &mut Vec<ModuleVoice>) {
        self.key = Some(key);
        let Some((note, index)) = self.look_up(song, key) else {
            if !song.format.lettered() {
                self.dismiss(song, Action::Cut, background);
            }
            return;
        };
        let (sample, number) = (&song.samples[index], usize::from(self.instrument - 1));
        let instrument = song.instruments.get(number);
        let frame = self.offset(song, index);
        let mut voice = ModuleVoice::new(song, self.index, key, index, instrument.map(|_| number), frame);
        if let Some(earlier) = &self.voice {
            match song.format {
                // In an XM it is the instrument's number that starts the envelopes again.
                Format::Xm if self.cell.instrument == 0 && self.cell.command.effect != PatternEffect::NoteDelay => {
                    let (key, instrument) = (voice.key, voice.instrument);
                    voice = earlier.retriggered(song, index, frame);
                    (voice.key, voice.instrument) = (key, instrument);
                }
                _ if earlier.instrument == voice.instrument => voice.carry(song, earlier),
                _ => {}
            }
            self.dismiss(song, earlier.new_note, background);
        }
        if song.format == Format::It {
            self.note_pan = sample.pan.or(instrument.and_then(|instrument| instrument.pan));
        }
        if let Some(instrument) = instrument {
            self.cutoff = instrument.cutoff.unwrap_or(self.cutoff);
            self.resonance = instrument.resonance.unwrap_or(self.resonance);
            let shift = instrument.pitch_pan.0 * (f32::from(key) - f32::from(instrument.pitch_pan.1));
            if shift != 0.0 {
                self.note_pan = Some(self.note_pan.unwrap_or(self.pan) + shift);
            }
            if let Some((likeness, action)) = instrument.duplicate {
                let alike = |other: &ModuleVoice| match likeness {
                    Duplicate::Note => other.key == key,
                    Duplicate::Sample => other.sample == index,
                    Duplicate::Instrument => true,
                };
                let own = |other: &ModuleVoice| other.channel == self.index && other.instrument == voice.instrument;
                background.iter_mut().filter(|other| own(other) && alike(other)).for_each(|old| old.act(song, action));
            }
        }
        self.voice = Some(voice);
        self.period = self.period_of(song, note, index);
        self.goal.take_if(|_| song.format.lettered());
        self.retrigger_ticks = 0;
        if song.format != Format::It {
            self.vibrato.restart();
            self.tremolo.restart();
        }
    }

    /// The frame at which the cell starts `sample`.
    fn offset(&self, song: &Song, sample: usize) -> usize {
        let (PatternCommand { effect: PatternEffect::Offset, value }, sample) =
            (self.cell.command, &song.samples[sample])
        else {
            return 0;
        };
        let frame = usize::from(self.high_offset) << 16 | usize::from(value) << 8;
        match (song.format, sample.looped) {
            (Format::It, _) if frame >= sample.frames() && !song.rules.old_effects => 0,
            (Format::Mod, Some(looped)) if frame >= looped.end => looped.start,
            _ => frame,
        }
    }

    /// Naming an instrument brings back its sample's volume, with or without a note.
    fn take_defaults(&mut self, song: &Song, note: Note, glides: bool) {
        let index = match song.format {
            Format::Xm => self.voice.as_ref().map(|voice| voice.sample),
            _ => self.look_up(song, self.key.unwrap_or(0)).map(|(_, sample)| sample),
        };
        let Some(index) = index else { return };
        self.volume = song.samples[index].volume.into();
        let Some(voice) = &mut self.voice else { return };
        match song.format {
            Format::Mod => voice.next_sample = Some(index).filter(|&index| index != voice.sample),
            Format::Xm => {
                self.pan = song.samples[index].pan.unwrap_or(self.pan);
                if note != Note::Off {
                    voice.restart_envelopes(song);
                }
            }
            Format::It if glides && !song.rules.linked_slides => voice.restart_envelopes(song),
            _ => {}
        }
    }
}
