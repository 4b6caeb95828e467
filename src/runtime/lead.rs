//! How far live ticks run ahead of the mixer. All of it is latency, and too little makes ticks late.

use crate::base::{Frame, RATE, TICK_FRAMES};
use std::collections::VecDeque;

/// How long a leap is remembered.
const MEMORY: Frame = 2 * RATE as Frame;
/// A longer leap counts as this long.
const LONGEST: Frame = RATE as Frame / 4;

/// The mixer's clock leaps between two looks when the output pulls much at once, and when a tick is slow. The lead
/// covers the second longest recent leap, so that one stall, such as a level's start, adds no latency.
pub struct Lead {
    least: Frame,
    seen: Frame,
    /// Those longer than `least`: where each ended, and its length.
    leaps: VecDeque<(Frame, Frame)>,
}

impl Lead {
    /// It is never under the whole ticks in the device's `buffer`, nor under one.
    pub fn new(buffer: Frame) -> Self {
        Self { least: (buffer / TICK_FRAMES).max(1) * TICK_FRAMES, seen: 0, leaps: VecDeque::new() }
    }

    pub fn at(&mut self, mixed: Frame) -> Frame {
        let leap = (mixed - std::mem::replace(&mut self.seen, mixed)).min(LONGEST);
        self.leaps.extend((leap > self.least).then_some((mixed, leap)));
        while self.leaps.pop_front_if(|leap| leap.0 + MEMORY < mixed).is_some() {}
        let longest =
            |[first, second]: [Frame; 2], &(_, leap): &(_, Frame)| [first.max(leap), second.max(first.min(leap))];
        self.leaps.iter().fold([self.least; 2], longest)[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lead in ticks after each leap.
    fn leads(buffer: Frame, leaps: impl IntoIterator<Item = Frame>) -> Vec<Frame> {
        let (mut lead, mut mixed) = (Lead::new(buffer), 0);
        let after = |ticks| {
            mixed += ticks * TICK_FRAMES;
            lead.at(mixed) / TICK_FRAMES
        };
        leaps.into_iter().map(after).collect()
    }

    #[test]
    fn it_follows_leaps_that_repeat_and_ignores_one_stall() {
        assert_eq!(leads(720, [1, 0, 90, 1, 1]), [1; 5]);
        assert_eq!(leads(720, [4, 5, 4, 5, 0]), [1, 4, 4, 5, 5]);
        assert_eq!(leads(720, [90, 90]), [1, 25]);
        assert_eq!(leads(2400, [2, 2]), [5, 5]);
    }

    #[test]
    fn it_comes_down_two_seconds_after_them() {
        assert_eq!(leads(720, [3, 3].into_iter().chain([1; 200]))[198..], [3, 1, 1, 1]);
    }
}
