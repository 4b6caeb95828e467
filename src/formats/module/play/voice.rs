//! One sounding note: its sample, envelopes, fade and filter.

use super::{envelope::Progress, filter::ResonantFilter, head::Head, head::RUN, pitch::wave};
use crate::base::RATE;
use crate::formats::module::song::{Action, Format, Instrument, PanLaw, Song};

pub const MAX_BACKGROUND: usize = 128;
/// The frames that a note takes to reach its level, and that any later change takes. Steps would click.
const ATTACK: u32 = 16;
const RAMP: u32 = 48;

/// What a channel asks of its voice.
#[derive(Clone, Copy, Default)]
pub struct Controls {
    /// Frames a second.
    pub rate: f32,
    pub level: f32,
    pub pan: f32,
    pub surround: bool,
    pub cutoff: u8,
    pub resonance: u8,
}

#[derive(Clone)]
pub struct ModuleVoice {
    pub channel: u8,
    pub key: u8,
    pub sample: usize,
    pub instrument: Option<usize>,
    /// The Amiga takes up a new sample only when the old one comes to its end or its loop's.
    pub next_sample: Option<usize>,
    pub controls: Controls,
    pub new_note: Action,
    pub envelopes: [Progress; 3],
    head: Head,
    filter: ResonantFilter,
    released: bool,
    fading: bool,
    /// From 1 down to 0.
    fade: f32,
    vibrato_phase: u8,
    vibrato_depth: f32,
    /// Sample frames for each output frame, with 32 fraction bits.
    step: u64,
    /// None before the first tick.
    goal: Option<[f32; 2]>,
    gains: [f32; 2],
    ramp_frames: u32,
}

impl ModuleVoice {
    pub fn new(song: &Song, channel: u8, key: u8, sample: usize, instrument: Option<usize>, frame: usize) -> Self {
        let mut voice = Self {
            channel,
            key,
            sample,
            instrument,
            next_sample: None,
            controls: Controls::default(),
            new_note: instrument.map_or(Action::Cut, |index| song.instruments[index].new_note),
            envelopes: Default::default(),
            head: Head::new(&song.samples[sample], frame, false),
            filter: ResonantFilter::default(),
            released: false,
            fading: false,
            fade: 1.0,
            vibrato_phase: 0,
            vibrato_depth: 0.0,
            step: 0,
            goal: None,
            gains: [0.0; 2],
            ramp_frames: 0,
        };
        voice.restart_envelopes(song);
        voice
    }

    pub fn restart_envelopes(&mut self, song: &Song) {
        (self.released, self.fading, self.fade, self.vibrato_phase, self.vibrato_depth) = (false, false, 1.0, 0, 0.0);
        if let Some(instrument) = self.instrument(song) {
            let start = |index: usize| Progress { enabled: instrument.envelopes[index].enabled, ..Progress::default() };
            self.envelopes = std::array::from_fn(start);
        }
    }

    /// The same note with its sample started again, and all else as it is.
    pub fn retriggered(&self, song: &Song, sample: usize, frame: usize) -> Self {
        let head = Head::new(&song.samples[sample], frame, self.released);
        Self { sample, next_sample: None, head, goal: None, gains: [0.0; 2], ..self.clone() }
    }

    /// Takes up the envelopes that carry on from `earlier`, a note of the same instrument.
    pub fn carry(&mut self, song: &Song, earlier: &Self) {
        let Some(instrument) = self.instrument(song).filter(|_| !earlier.released && !earlier.is_over()) else {
            return;
        };
        for index in (0..3).filter(|&index| instrument.envelopes[index].carry) {
            self.envelopes[index] = earlier.envelopes[index];
        }
    }

    pub fn act(&mut self, song: &Song, action: Action) {
        match action {
            Action::Cut => self.fade = 0.0,
            Action::Continue => {}
            Action::Fade => self.fading = true,
            Action::Off => {
                self.released = true;
                self.head.release(&song.samples[self.sample]);
                let looped = self.instrument(song).is_some_and(|instrument| instrument.envelopes[0].looped.is_some());
                self.fading |= song.format == Format::Xm || looped || !self.envelopes[0].enabled;
            }
        }
    }

    /// Leaves it to ring on without a channel, in place of the quietest such voice if there are too many.
    pub fn leave(self, background: &mut Vec<Self>) {
        if self.goal.is_none() || self.is_over() {
            return;
        }
        if background.len() < MAX_BACKGROUND {
            background.push(self);
        } else if let Some(quietest) = background.iter_mut().min_by(|a, b| a.loudness().total_cmp(&b.loudness())) {
            *quietest = self;
        }
    }

    pub fn is_over(&self) -> bool {
        (self.head.is_over() && self.next_sample.is_none()) || (self.fade == 0.0 && self.loudness() == 0.0)
    }

    /// Whether only its channel could make it heard again.
    pub fn is_mute(&self) -> bool {
        self.controls.level == 0.0
    }

    /// Works out the pitch and the gains of the coming tick.
    pub fn tick(&mut self, song: &Song, gain: f32) {
        let (sample, Controls { mut level, mut pan, .. }) = (&song.samples[self.sample], self.controls);
        let (mut cutoff, mut semitones) = (f32::from(self.controls.cutoff), 0.0);
        if let Some(instrument) = self.instrument(song) {
            let [volume, sway, bend] =
                [0, 1, 2].map(|index| self.envelopes[index].next(&instrument.envelopes[index], self.released));
            if song.format == Format::It && self.envelopes[0].ended {
                self.fading = true;
                self.fade = if volume == Some(0.0) { 0.0 } else { self.fade };
            }
            if self.fading {
                self.fade = (self.fade - instrument.fade).max(0.0);
            }
            level *= volume.unwrap_or(1.0) * (1.0 - f32::from(instrument.attenuation) / 128.0);
            pan += sway.unwrap_or(0.0) * pan.min(1.0 - pan);
            match bend {
                Some(bend) if instrument.filter_envelope => cutoff *= 0.5 + 0.5 * bend,
                bend => semitones = 16.0 * bend.unwrap_or(0.0),
            }
        }
        let vibrato = sample.vibrato;
        if vibrato.depth != 0.0 && vibrato.speed > 0 {
            self.vibrato_depth = (self.vibrato_depth + vibrato.sweep).clamp(-vibrato.depth.abs(), vibrato.depth.abs());
            semitones += wave(vibrato.shape, self.vibrato_phase) * self.vibrato_depth / 64.0;
            self.vibrato_phase = self.vibrato_phase.wrapping_add(vibrato.speed);
        }
        self.filter.tune(cutoff, self.controls.resonance);
        let ratio = (self.controls.rate * (semitones / 12.0).exp2() / RATE as f32).min(256.0);
        self.step = (f64::from(ratio) * 4_294_967_296.0) as u64;

        level *= gain * self.fade * (1.0 - f32::from(sample.attenuation) / 64.0) / 32_768.0;
        let pan = if self.controls.surround { 0.5 } else { pan };
        let mut sides = [1.0 - pan, pan].map(|share| match song.rules.pan_law {
            PanLaw::Linear => share,
            PanLaw::EqualPower => share.sqrt(),
            PanLaw::Balance => (2.0 * share).min(1.0),
        });
        if self.controls.surround {
            sides[1] = -sides[1];
        }
        self.ramp_frames = if self.goal.is_some() { RAMP } else { ATTACK };
        self.goal = Some(sides.map(|side| side * level));
    }

    pub fn mix(&mut self, song: &Song, out: &mut [[f32; 2]]) {
        let goal = self.goal.unwrap_or_default();
        if goal == [0.0; 2] && self.gains == goal {
            return self.skip(song, out.len());
        }
        let slope = [0, 1].map(|side| (goal[side] - self.gains[side]) / self.ramp_frames as f32);
        let (mut done, mut left, mut right) = (0, [0.0; RUN], [0.0; RUN]);
        while let (Some(first), true) = (song.samples[self.sample].planes.first(), done < out.len()) {
            let (wanted, once) = (RUN.min(out.len() - done), self.next_sample.is_some());
            let second = song.samples[self.sample].planes.get(1);
            if let Some(plane) = second {
                self.head.clone().read(plane, self.step, once, &mut right[..wanted]);
            }
            let (count, ended) = self.head.read(first, self.step, once, &mut left[..wanted]);
            right = if second.is_some() { right } else { left };
            self.filter.apply(&mut left[..count], &mut right[..count]);
            let to_go = self.ramp_frames as i32 - done as i32 - 1;
            for (frame, (out, (left, right))) in (0..).zip(out[done..][..count].iter_mut().zip(left.iter().zip(&right)))
            {
                let to_go = (to_go - frame).max(0) as f32;
                *out = [out[0] + left * (goal[0] - slope[0] * to_go), out[1] + right * (goal[1] - slope[1] * to_go)];
            }
            done += count;
            if ended {
                self.swap_sample(song);
                if self.head.is_over() {
                    break;
                }
            }
        }
        self.gains = goal;
    }

    pub fn skip(&mut self, song: &Song, frames: usize) {
        self.gains = self.goal.unwrap_or_default();
        if self.head.advance(self.step * frames as u64) {
            self.swap_sample(song);
        }
    }

    fn swap_sample(&mut self, song: &Song) {
        if let Some(index) = self.next_sample.take() {
            let sample = &song.samples[index];
            let frame = sample.looped.map_or(sample.frames(), |looped| looped.start);
            (self.sample, self.head) = (index, Head::new(sample, frame, false));
        }
    }

    fn instrument<'a>(&self, song: &'a Song) -> Option<&'a Instrument> {
        song.instruments.get(self.instrument?)
    }

    fn loudness(&self) -> f32 {
        self.gains[0].abs() + self.gains[1].abs()
    }
}
