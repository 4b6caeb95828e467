//! A voice's fade in, and its stop with the fade out.

use super::ramp::Ramp;
use crate::base::{Frame, Reason, TICK_FRAMES};
use crate::mixer::Cut;

/// A stop on an exact frame is smoothed over the millisecond before it.
const DECLICK_FRAMES: u16 = 48;

/// When and how a voice stops.
#[derive(Clone, Copy)]
pub struct Stop {
    pub reason: Reason,
    /// The frame at which its fade begins.
    pub at: Frame,
    pub fade: Frame,
    /// With no fade: it runs into another sound at `at`, so it is not even smoothed.
    pub joined: bool,
    pub equal_power: bool,
}

impl Stop {
    pub fn new(reason: Reason, at: Frame, fade: Frame) -> Self {
        Self { reason, at, fade, joined: false, equal_power: false }
    }

    fn end(&self) -> Frame {
        self.at + self.fade
    }
}

pub struct Fades {
    fade_in: Frame,
    /// Rises to 1 over the fade in. It holds the gain reached when one fade out replaces another.
    envelope: Ramp,
    equal_power: bool,
    stop: Option<Stop>,
}

impl Fades {
    pub fn new(fade_in: Frame) -> Self {
        Self { fade_in, envelope: Ramp::steady(1.0), equal_power: false, stop: None }
    }

    pub fn equal_power_in(&mut self, frames: Frame) {
        self.fade_in = frames;
        self.equal_power = true;
    }

    pub fn start(&mut self, frame: Frame) {
        self.envelope = Ramp::new(0.0, 1.0, frame, self.fade_in);
    }

    /// Of two stops, the one that is over sooner counts.
    pub fn stop(&mut self, stop: Stop, now: Frame) {
        if self.stop.is_none_or(|earlier| stop.end() < earlier.end()) {
            if self.is_stopping() {
                self.envelope = Ramp::steady(self.gain(now));
            }
            self.stop = Some(stop);
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.is_some()
    }

    pub fn has_fade_in(&self) -> bool {
        self.fade_in > 0
    }

    #[inline]
    pub fn gain(&self, frame: Frame) -> f32 {
        let curve =
            |share: f32, equal_power| if equal_power { (share * std::f32::consts::FRAC_PI_2).sin() } else { share };
        let out = self.stop.filter(|stop| stop.fade > 0).map_or(1.0, |stop| {
            curve((stop.end().saturating_sub(frame) as f32 / stop.fade as f32).min(1.0), stop.equal_power)
        });
        out * curve(self.envelope.at(frame), self.equal_power && frame < self.envelope.end)
    }

    /// Why and when the voice stops, if that is by the end of the tick from `now`.
    #[inline]
    pub fn end_in_tick(&self, now: Frame) -> Option<(Reason, Frame)> {
        self.stop.filter(|stop| stop.end() <= now + TICK_FRAMES).map(|stop| (stop.reason, stop.end().max(now)))
    }

    /// The mixer's part in a stop with no fade, if that reaches into the tick from `now`.
    #[inline]
    pub fn cut_in_tick(&self, now: Frame) -> Option<Cut> {
        let stop =
            self.stop.filter(|stop| stop.fade == 0 && stop.at < now + TICK_FRAMES + Frame::from(DECLICK_FRAMES))?;
        Some(Cut { at: stop.at.saturating_sub(now) as u16, fade: if stop.joined { 0 } else { DECLICK_FRAMES } })
    }

    pub fn pause_for_tick(&mut self, now: Frame) {
        self.envelope.pause_for_tick(now);
        if let Some(stop) = &mut self.stop {
            stop.at += TICK_FRAMES;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sooner_stop_fades_from_the_gain_reached_and_a_later_one_is_ignored() {
        let mut fades = Fades::new(0);
        fades.stop(Stop::new(Reason::Stopped, 0, 4000), 0);
        fades.stop(Stop::new(Reason::Replaced, 2000, 400), 2000);
        fades.stop(Stop::new(Reason::Unloaded, 2000, 800), 2000);
        assert_eq!([2000, 2200, 2400].map(|frame| fades.gain(frame)), [0.5, 0.25, 0.0]);
        assert_eq!(fades.end_in_tick(2000), Some((Reason::Replaced, 2400)));
    }
}
