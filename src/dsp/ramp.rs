//! Adding one signal to another at a gain that moves in a straight line.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

/// Kernels make this many frames at a time.
pub const LANES: usize = 16;

/// Where a kernel's frames go, a group of [`LANES`] at a time and in order.
pub(super) trait Sink<S: Simd> {
    fn put(&mut self, group: usize, frames: f32x16<S>);
}

/// Overwrites a signal, at a gain.
pub(super) struct StoreSink<'a>(pub &'a mut [f32], pub f32);

impl<S: Simd> Sink<S> for StoreSink<'_> {
    #[inline(always)]
    fn put(&mut self, group: usize, frames: f32x16<S>) {
        self.0.as_chunks_mut().0[group] = (frames * self.1).into();
    }
}

/// A signal to add to, a tick long at most. The gain leaves `from` before its first frame and reaches `to` on its last.
pub struct Feed<'a> {
    pub out: &'a mut [f32],
    pub from: f32,
    pub to: f32,
}

/// Adds frames to a [`Feed`], at its moving gain. A pair of sinks is a sink too, and both get the frames.
pub(super) struct RampSink<'a, S: Simd> {
    out: &'a mut [f32],
    /// The gains of the last group. Counting back from there makes the last frame's exact.
    last: f32x16<S>,
    stride: f32x16<S>,
    /// For each group, how many follow it.
    to_go: &'static [f32],
}

/// Counts down to 0, from the most groups that a feed has.
const COUNTDOWN: [f32; 32] = {
    let (mut counts, mut index) = ([0.0; 32], 0);
    while index < counts.len() {
        counts[index] = (counts.len() - 1 - index) as f32;
        index += 1;
    }
    counts
};

impl<'a, S: Simd> RampSink<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, Feed { out, from, to }: Feed<'a>, gain: f32) -> Self {
        let (back, groups) = ((from - to) * (gain / out.len() as f32), out.len().div_ceil(LANES));
        let lanes_to_go = f32x16::from_slice(simd, &COUNTDOWN[LANES..]) - (LANES * groups - out.len()) as f32;
        let (last, stride) = (lanes_to_go.mul_add(back, gain * to), f32x16::splat(simd, back * LANES as f32));
        Self { out, last, stride, to_go: &COUNTDOWN[COUNTDOWN.len() - groups..] }
    }
}

impl<S: Simd> Sink<S> for RampSink<'_, S> {
    #[inline(always)]
    fn put(&mut self, group: usize, frames: f32x16<S>) {
        let out = &mut self.out.as_chunks_mut::<LANES>().0[group];
        *out = frames
            .mul_add(self.stride.mul_add(self.to_go[group], self.last), f32x16::from_slice(frames.simd, out))
            .into();
    }
}

impl<S: Simd, A: Sink<S>, B: Sink<S>> Sink<S> for (A, B) {
    #[inline(always)]
    fn put(&mut self, group: usize, frames: f32x16<S>) {
        self.0.put(group, frames);
        self.1.put(group, frames);
    }
}

/// Adds `source` to a feed of its length.
#[inline]
pub fn add(level: Level, source: &[f32], feed: Feed) {
    dispatch!(level, simd => {
        let (mut ramp, (groups, rest)) = (RampSink::new(simd, feed, 1.0), source.as_chunks::<LANES>());
        for (group, frames) in groups.iter().enumerate() {
            ramp.put(group, f32x16::from_slice(simd, frames));
        }
        if !rest.is_empty() {
            let gains = ramp.last.to_array();
            let ends = ramp.out.as_chunks_mut::<LANES>().1.iter_mut().zip(rest).zip(gains);
            ends.for_each(|((out, sample), gain)| *out += sample * gain);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gains_move_in_a_line_at_any_length() {
        for level in [Level::new(), Level::baseline()] {
            for frames in [1, 15, 16, 37] {
                let (mut left, mut right) = (vec![1.0; frames], vec![0.0; frames]);
                add(level, &vec![2.0; frames], Feed { out: &mut left, from: 0.0, to: frames as f32 });
                add(level, &vec![2.0; frames], Feed { out: &mut right, from: 0.5, to: 0.5 });
                assert_eq!(left, (1..=frames).map(|frame| 1.0 + 2.0 * frame as f32).collect::<Vec<_>>());
                assert_eq!(right, vec![1.0; frames]);
            }
        }
    }
}
