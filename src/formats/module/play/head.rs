//! A place in a sample, read with cubic interpolation.

use crate::formats::module::song::{InstrumentSample, SampleLoop};

/// The most frames that are read at once.
pub const RUN: usize = 96;

#[derive(Clone)]
pub struct Head {
    /// Frames, with 32 fraction bits. The way back through a ping-pong loop counts on from the loop's end.
    position: u64,
    looped: Option<SampleLoop>,
    /// The frames in one turn of the loop.
    period: usize,
    /// Where the frames stop running forward.
    straight: usize,
    /// Where it wraps or ends.
    end: u64,
}

impl Head {
    pub fn new(sample: &InstrumentSample, frame: usize, released: bool) -> Self {
        let looped = sample.sustain.filter(|_| !released).or(sample.looped);
        let straight = looped.map_or(sample.frames(), |looped| looped.end);
        let length = looped.map_or(0, |looped| looped.end - looped.start);
        let back =
            if looped.is_some_and(|looped| looped.ping_pong) { length - usize::from(sample.short_turn) } else { 0 };
        let (period, end) = (length + back, straight + back);
        let mut head = Self { position: (frame as u64) << 32, looped, period, straight, end: (end as u64) << 32 };
        head.advance(0);
        head
    }

    /// Leaves the sample's sustain loop.
    pub fn release(&mut self, sample: &InstrumentSample) {
        if sample.sustain.is_some() && self.looped == sample.sustain {
            *self = Self::new(sample, self.source((self.position >> 32) as usize), true);
        }
    }

    pub fn is_over(&self) -> bool {
        self.position >= self.end
    }

    /// True if it came to the end of the loop or of the sample.
    #[inline]
    pub fn advance(&mut self, step: u64) -> bool {
        self.position = self.position.saturating_add(step);
        let passed = self.is_over();
        if let (true, Some(looped)) = (passed, self.looped) {
            self.position = ((looped.start as u64) << 32) + (self.position - self.end) % ((self.period as u64) << 32);
        }
        passed
    }

    /// Fills `out` from `plane`, moving by `step`. It stops early at the sample's end, and at a loop's if `once`.
    /// Gives how many frames it made, and whether it came to such an end.
    #[inline]
    pub fn read(&mut self, plane: &[i16], step: u64, once: bool, out: &mut [f32]) -> (usize, bool) {
        let (mut taps, mut fractions, mut count, mut ended) = ([0; RUN], [0; RUN], 0, false);
        for (taps, fraction) in taps.iter_mut().zip(&mut fractions).take(out.len()) {
            (*taps, *fraction) = (bytemuck::cast(self.taps(plane)), (self.position as u32 >> 8) as i32);
            count += 1;
            ended = self.advance(step) && (once || self.is_over());
            if ended {
                break;
            }
        }
        // Apart from the fetching, this vectorises.
        for ((out, taps), fraction) in out[..count].iter_mut().zip(&taps).zip(&fractions) {
            let ([a, b, c, d], t) = (bytemuck::cast::<u64, [i16; 4]>(*taps), *fraction as f32 / 16_777_216.0);
            let (a, b, c, d) = (f32::from(a), f32::from(b), f32::from(c), f32::from(d));
            *out = b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)));
        }
        (count, ended)
    }

    #[inline(always)]
    fn taps(&self, plane: &[i16]) -> [i16; 4] {
        let frame = (self.position >> 32) as usize;
        let inside =
            plane[..self.straight.min(plane.len())].get(frame.wrapping_sub(1)..).and_then(<[i16]>::first_chunk);
        inside.copied().unwrap_or_else(|| self.taps_at_an_edge(plane, frame))
    }

    #[inline(never)]
    fn taps_at_an_edge(&self, plane: &[i16], frame: usize) -> [i16; 4] {
        [frame.saturating_sub(1), frame, frame + 1, frame + 2]
            .map(|frame| plane.get(self.source(frame)).copied().unwrap_or(0))
    }

    fn source(&self, frame: usize) -> usize {
        let Some(looped) = self.looped.filter(|looped| frame >= looped.end) else { return frame };
        // The way back through a ping-pong loop needs no division.
        let inside = frame - looped.start;
        let inside = if inside < self.period { inside } else { inside % self.period };
        looped.start + if inside < looped.end - looped.start { inside } else { self.period - 1 - inside }
    }
}
