//! High dynamic range: a window that follows the loudest voice, and hides what falls under it.

use super::{TickContext, Voice};
use crate::base::{
    Number, Reason, Result, Seconds, TICK_FRAMES, check_range, decibels, gain_of, options, to_seconds, words,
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

    pub(super) fn follow(&mut self, loudest: f32) {
        let pace = |time: Seconds| (20.0 * to_seconds(TICK_FRAMES) / time.get()) as f32;
        self.top = loudest.max(self.min_top).clamp(self.top - pace(self.release), self.top + pace(self.attack));
    }

    /// Moves the window, and scales each voice that has a loudness to its place in it.
    pub(super) fn apply(&mut self, context: &mut TickContext, voices: &mut [Voice]) {
        let now = context.now();
        let levels = voices.iter_mut().filter(|voice| !voice.is_frozen() && voice.is_due(now)).filter_map(|voice| {
            let loudness = voice.hdr_loudness()?;
            let (envelope, fade) = voice.envelope_and_fade(&mut context.cache, now);
            Some(loudness * (envelope * gain_of(PLATEAU)).min(1.0) * fade)
        });
        self.follow(decibels(levels.fold(0.0, f32::max)));

        // A voice exactly on the bottom is still heard.
        let (top, bottom) = (gain_of(self.top), gain_of(-self.window - 1e-3));
        for voice in voices {
            match voice.hdr_loudness().map(|loudness| (loudness / top).min(1.0)) {
                Some(level) if level < bottom => voice.virtualize(Reason::BelowWindow),
                Some(level) => voice.set_level(level),
                None => {}
            }
        }
    }
}
