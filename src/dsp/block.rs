//! The buffer that buses and effects work on.

use super::{Feed, add};
use crate::base::{MAX_CHANNELS, TICK};
use fearless_simd::Level;

pub type Plane = [f32; TICK];

/// One tick of sound, a channel at a time.
#[repr(C, align(64))]
pub struct Block {
    planes: [Plane; MAX_CHANNELS],
    channels: usize,
}

impl Block {
    pub fn new(channels: usize) -> Box<Self> {
        Box::new(Self { planes: [[0.0; TICK]; MAX_CHANNELS], channels })
    }

    #[inline]
    pub fn planes(&self) -> &[Plane] {
        &self.planes[..self.channels]
    }

    #[inline]
    pub fn planes_mut(&mut self) -> &mut [Plane] {
        &mut self.planes[..self.channels]
    }

    pub fn clear(&mut self) {
        self.planes_mut().as_flattened_mut().fill(0.0);
    }

    /// Adds `other` at a gain that moves from `from` to `to`.
    pub fn add(&mut self, level: Level, other: &Self, from: f32, to: f32) {
        for (out, source) in self.planes_mut().iter_mut().zip(other.planes()) {
            add(level, source, Feed { out, from, to });
        }
    }

    /// Multiplies it by a gain that moves from `from` to `to`.
    pub fn scale(&mut self, from: f32, to: f32) {
        for plane in self.planes_mut() {
            for (sample, frame) in plane.iter_mut().zip(1u16..) {
                *sample *= from + (to - from) * f32::from(frame) / TICK as f32;
            }
        }
    }

    pub fn clip(&mut self, ceiling: f32) {
        self.planes_mut().as_flattened_mut().iter_mut().for_each(|sample| *sample = sample.clamp(-ceiling, ceiling));
    }

    #[inline(always)]
    pub fn peak(&self) -> f32 {
        // The bits of positive floats sort as the floats do, and an integer maximum vectorises.
        let bits = self.planes().as_flattened().iter().map(|sample| sample.abs().to_bits() as i32);
        f32::from_bits(bits.fold(0, i32::max) as u32)
    }
}
