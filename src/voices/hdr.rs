//! High dynamic range: a window that follows the loudest voice, and hides what falls under it.

use super::voice::Feed;
use super::{TickContext, Voice, Voices};
use crate::base::{
    Number, Reason, Result, Sample, Seconds, TICK_FRAMES, check_range, decibels, gain_of, options, to_seconds, words,
};

/// A sound counts as at its loudest until it is this many decibels under its peak, so that noise does not shake the top.
const PLATEAU: f32 = 3.0;

words! {
    /// A width of the HDR window.
    HdrPreset as "preset" {
        /// A window of 40 dB.
        Tv = "tv",
        /// A window of 70 dB.
        HomeCinema = "home_cinema",
    }
}

options! {
    /// How the HDR window moves.
    #[derive(Copy)]
    HdrOptions {
        /// Sets `window`: 40 for `tv`, and 70 for `home_cinema`.
        preset: HdrPreset,
        /// Decibels from the top to the bottom. It starts at 40.
        window: Number,
        /// The top never falls under this. It starts at 80.
        min_top: Number,
        /// Seconds for the top to rise by 20 dB. It starts at 0.
        attack: Seconds,
        /// Seconds for the top to fall by 20 dB. It starts at 0.5.
        release: Seconds,
    }
}

#[derive(Clone, Copy)]
pub struct Hdr {
    window: f32,
    min_top: f32,
    attack: Seconds,
    release: Seconds,
    top: f32,
}

impl HdrOptions {
    /// What the window starts with.
    pub(crate) fn initial() -> Self {
        let [window, min_top] = [40.0, 80.0].map(|db| Some(Number::nearest(db)));
        Self { preset: None, window, min_top, attack: Some(Seconds::ZERO), release: Some(Seconds::nearest(0.5)) }
    }

    /// Checks the ranges, and puts a preset's width in its place.
    pub(crate) fn checked(&self) -> Result<Self> {
        let preset = self.preset.map(|preset| Number::nearest(if preset == HdrPreset::Tv { 40.0 } else { 70.0 }));
        check_range("window", self.window, 1.0, 200.0)?;
        check_range("min_top", self.min_top, 0.0, 250.0)?;
        Ok(Self { preset: None, window: self.window.or(preset), ..*self })
    }
}

impl Default for Hdr {
    fn default() -> Self {
        let mut hdr = Self { window: 0.0, min_top: 0.0, attack: Seconds::ZERO, release: Seconds::ZERO, top: 0.0 };
        hdr.set(&HdrOptions::initial());
        hdr
    }
}

impl Hdr {
    /// `options` have been checked.
    pub fn set(&mut self, options: &HdrOptions) {
        let min_top = options.min_top.map_or(self.min_top, |db| db.get() as f32);
        self.top = if self.top == self.min_top { min_top } else { self.top.max(min_top) };
        self.min_top = min_top;
        self.window = options.window.map_or(self.window, |db| db.get() as f32);
        self.attack = options.attack.unwrap_or(self.attack);
        self.release = options.release.unwrap_or(self.release);
    }

    /// The top and the bottom, in decibels.
    pub fn window(&self) -> (f64, f64) {
        (self.top.into(), (self.top - self.window).into())
    }

    fn follow(&mut self, loudest: f32) {
        let pace = |time: Seconds| (20.0 * to_seconds(TICK_FRAMES) / time.get()) as f32;
        self.top = loudest.max(self.min_top).clamp(self.top - pace(self.release), self.top + pace(self.attack));
    }
}

impl Voices {
    /// Moves the window, and scales each voice that has a loudness to its place in it.
    pub(super) fn apply_hdr(&mut self, context: &mut TickContext, any: bool) {
        if !any {
            return self.hdr.follow(f32::NEG_INFINITY);
        }
        let now = context.now();
        let counts =
            |voice: &&mut Voice| voice.loudness > 0.0 && voice.unheard.is_none() && !voice.frozen && voice.is_due(now);
        let levels = self.live.iter_mut().filter(counts).map(|voice| {
            let envelope = voice.envelope_now(context).map_or(0.0, |share| (share * gain_of(PLATEAU)).min(1.0));
            voice.loudness
                * voice.level
                * envelope
                * if voice.started { voice.fade(now + TICK_FRAMES) } else { f32::from(voice.fade_in == 0) }
        });
        self.hdr.follow(decibels(levels.fold(0.0, f32::max)));

        // A voice exactly on the bottom is still heard.
        let (top, bottom) = (gain_of(self.hdr.top), gain_of(-self.hdr.window - 1e-3));
        for voice in self.live.iter_mut().filter(|voice| voice.loudness > 0.0 && voice.unheard.is_none()) {
            let level = (voice.loudness * voice.level / top).min(1.0);
            if level < bottom {
                voice.unheard = Some(Reason::BelowWindow);
            } else {
                voice.aim.gains = voice.aim.gains.map(|gain| gain * (level / voice.level));
                voice.level = level;
            }
        }
    }
}

impl Voice {
    /// Its sound's peak level about now, where full scale is 1, and that of its loudest moment so far.
    pub(super) fn peaks(&self, context: &mut TickContext) -> Option<(f32, f32)> {
        let of = |sample: &Sample, frame: u64| {
            (sample.envelope.at(frame as usize) * sample.scale, sample.envelope.peak() * sample.scale)
        };
        match &self.feed {
            Feed::Sample(sample) => Some(of(sample, self.shape?.timeline.locate(self.cursor.frame)?.0)),
            Feed::Stream(_, id) => {
                let piece = context.cache.stream((*id)?)?.0.piece_at(self.cursor.frame)?;
                Some(of(&piece.sample, self.cursor.frame - piece.start))
            }
            Feed::None => None,
        }
    }

    /// Its sound's level now, as a share of its loudest.
    fn envelope_now(&mut self, context: &mut TickContext) -> Option<f32> {
        let (now, loudest) = self.peaks(context)?;
        self.loudest = self.loudest.max(loudest);
        // A sound that is silent throughout has no shape to follow.
        Some(if self.loudest == 0.0 { 1.0 } else { now / self.loudest })
    }

    /// The peak level that it is being mixed at, before its buses.
    pub fn sounding_level(&self, context: &mut TickContext) -> f32 {
        self.track.and_then(|_| self.peaks(context)).map_or(0.0, |(now, _)| now * self.level)
    }
}
