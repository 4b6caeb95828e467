//! The master limiter. It looks ahead, so nothing passes its ceiling, and under the ceiling it changes no sample.

use super::Block;
use crate::base::{RATE, TICK};
use fearless_simd::{Level, dispatch};

/// -1 dBFS.
const CEILING: f32 = 0.891_251;
/// The gain stays down this long after a peak, longer than half a cycle of 25 Hz, so that bass is not distorted.
const HOLD: u32 = RATE / 50;
/// The gain then recovers by 60 dB a second.
const RELEASE: f32 = 1.0 + 6.908 / RATE as f32;
const WINDOW: usize = Limiter::DELAY + 1;

pub struct Limiter {
    delayed: Vec<[f32; Self::DELAY + TICK]>,
    /// The lowest gain that any of the last `WINDOW` frames needs, or less.
    floor: f32,
    /// The lowest gain needed in this hold period, and in the one before.
    needs: [f32; 2],
    held_for: u32,
    /// The gain is the mean of these, so it is all the way down when a peak leaves the delay.
    recent: [f32; WINDOW],
    at: usize,
}

impl Limiter {
    /// The look-ahead: 2 ms.
    pub const DELAY: usize = 96;

    pub fn new(channels: usize) -> Self {
        let delayed = vec![[0.0; Self::DELAY + TICK]; channels];
        Self { delayed, floor: 1.0, needs: [1.0; 2], held_for: 0, recent: [1.0; WINDOW], at: 0 }
    }

    /// Writes the first channels of `input`, [`Self::DELAY`] frames later, to `out` as interleaved frames.
    pub fn process(&mut self, level: Level, input: &Block, out: &mut [f32]) {
        dispatch!(level, _simd => self.limit(input, out));
    }

    #[inline(always)]
    fn limit(&mut self, input: &Block, out: &mut [f32]) {
        let channels = self.delayed.len();
        for (delayed, input) in self.delayed.iter_mut().zip(input.planes()) {
            delayed.copy_within(TICK.., 0);
            delayed[Self::DELAY..].copy_from_slice(input);
        }
        if let [left, right] = &self.delayed[..] {
            let frames = out.as_chunks_mut().0.iter_mut().zip(left.iter().zip(right));
            frames.for_each(|(out, (&left, &right))| *out = [left, right]);
        } else {
            for (channel, delayed) in self.delayed.iter().enumerate() {
                out.chunks_exact_mut(channels).zip(delayed).for_each(|(out, &sample)| out[channel] = sample);
            }
        }
        if self.recent.iter().fold(true, |open, &gain| open & (gain == 1.0)) && input.peak() <= CEILING {
            return;
        }
        let mut sum: f64 = self.recent.iter().map(|&gain| f64::from(gain)).sum();
        for (frame, out) in out.chunks_exact_mut(channels).enumerate() {
            let peak = input.planes()[..channels].iter().fold(CEILING, |peak, plane| peak.max(plane[frame].abs()));
            self.follow(CEILING / peak);
            sum += f64::from(self.floor) - f64::from(std::mem::replace(&mut self.recent[self.at], self.floor));
            self.at = if self.at + 1 == WINDOW { 0 } else { self.at + 1 };
            let gain = (sum / WINDOW as f64) as f32;
            out.iter_mut().for_each(|sample| *sample = (*sample * gain).clamp(-CEILING, CEILING));
        }
    }

    fn follow(&mut self, needed: f32) {
        self.held_for += 1;
        if self.held_for == HOLD {
            (self.held_for, self.needs) = (0, [1.0, self.needs[0]]);
        }
        self.needs[0] = self.needs[0].min(needed);
        self.floor = (self.floor * RELEASE).min(self.needs[0]).min(self.needs[1]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(signal: &[f32]) -> Vec<f32> {
        let mut limiter = Limiter::new(1);
        let (mut input, mut out) = (Block::new(1), [0.0; TICK]);
        let blocks = signal.as_chunks::<TICK>().0.iter().flat_map(|&block| {
            input.planes_mut()[0] = block;
            limiter.process(Level::new(), &input, &mut out);
            out
        });
        blocks.skip(Limiter::DELAY).collect()
    }

    fn tone(level: impl Fn(usize) -> f32) -> Vec<f32> {
        (0..96_000).map(|frame| level(frame) * (frame as f64 * std::f64::consts::TAU / 800.0).sin() as f32).collect()
    }

    #[test]
    fn a_loud_tone_is_turned_down_not_clipped() {
        let (loud, expected) = (limit(&tone(|_| 4.0)), tone(|_| CEILING));
        assert!(loud.iter().zip(&expected).skip(800).all(|(out, expected)| (out - expected).abs() < 1e-4));
    }

    #[test]
    fn samples_are_exact_again_after_a_burst() {
        let signal = tone(|frame| if (4800..9600).contains(&frame) { 8.0 } else { 0.89 });
        let out = limit(&signal);
        assert_eq!(out[..4700], signal[..4700]);
        assert!(out.iter().all(|sample| sample.abs() <= CEILING));
        assert_eq!(out[36_000..], signal[36_000..out.len()]);
    }
}
