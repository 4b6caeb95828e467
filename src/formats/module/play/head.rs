//! A place in a sample, read with cubic interpolation.

use crate::formats::module::song::{Loop, Sample};

#[derive(Clone)]
pub struct Head {
    /// Frames, with 32 fraction bits. The way back through a ping-pong loop counts on from the loop's end.
    position: u64,
    looped: Option<Loop>,
    /// The frames in one turn of the loop.
    period: usize,
    /// Where the frames stop running forward.
    straight: usize,
    /// Where it wraps or ends.
    end: u64,
}

impl Head {
    pub fn new(sample: &Sample, frame: usize, released: bool) -> Self {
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
    pub fn release(&mut self, sample: &Sample) {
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

    #[inline]
    pub fn read(&self, plane: &[i16]) -> f32 {
        let (frame, t) = ((self.position >> 32) as usize, self.position as u32 as f32 / 4_294_967_296.0);
        let [a, b, c, d] = if frame > 0 && frame + 2 < self.straight {
            [plane[frame - 1], plane[frame], plane[frame + 1], plane[frame + 2]]
        } else {
            let tap = |frame: usize| plane.get(self.source(frame)).copied().unwrap_or(0);
            [tap(frame.saturating_sub(1)), tap(frame), tap(frame + 1), tap(frame + 2)]
        };
        let (a, b, c, d) = (f32::from(a), f32::from(b), f32::from(c), f32::from(d));
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    }

    fn source(&self, frame: usize) -> usize {
        let Some(looped) = self.looped.filter(|looped| frame >= looped.end) else { return frame };
        let inside = (frame - looped.start) % self.period;
        looped.start + if inside < looped.end - looped.start { inside } else { self.period - 1 - inside }
    }
}
