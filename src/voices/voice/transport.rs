//! Whether a voice's cursor moves: waiting to start, running, seeking or paused.

use crate::base::{Frame, TICK_FRAMES};

#[derive(Clone, Copy, PartialEq)]
enum TransportState {
    /// Waits for [`Transport::release`].
    Held,
    /// Waits for its start frame and its sound.
    Pending,
    Running,
    /// Has run, and waits for the sound at a new position.
    Seeking,
}

#[derive(Clone, Copy, PartialEq)]
enum PausedBy {
    Voice,
    Bus,
}

pub struct Transport {
    state: TransportState,
    paused_by: Option<PausedBy>,
    start_at: Frame,
    /// How many frames after `start_at` it may still start.
    deadline: Option<Frame>,
}

impl Transport {
    pub fn new(start_at: Frame, deadline: Option<Frame>, held: bool) -> Self {
        let state = if held { TransportState::Held } else { TransportState::Pending };
        Self { state, paused_by: None, start_at, deadline }
    }

    pub fn start_at(&self) -> Frame {
        self.start_at
    }

    pub fn is_running(&self) -> bool {
        self.state == TransportState::Running
    }

    pub fn has_started(&self) -> bool {
        matches!(self.state, TransportState::Running | TransportState::Seeking)
    }

    pub fn is_paused(&self) -> bool {
        self.paused_by.is_some()
    }

    pub fn is_due(&self, now: Frame) -> bool {
        self.state != TransportState::Held && self.start_at < now + TICK_FRAMES
    }

    pub fn has_missed_deadline(&self, now: Frame) -> bool {
        !self.has_started() && self.deadline.is_some_and(|deadline| now >= self.start_at + deadline)
    }

    pub fn release(&mut self, frame: Frame) {
        self.start_at = self.start_at.max(frame);
        if self.state == TransportState::Held {
            self.state = TransportState::Pending;
        }
    }

    pub fn run(&mut self) {
        self.state = TransportState::Running;
    }

    pub fn seek(&mut self) {
        if self.is_running() {
            self.state = TransportState::Seeking;
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.paused_by = paused.then_some(PausedBy::Voice);
    }

    /// The voice's own pause outlasts that of its bus.
    pub fn set_bus_paused(&mut self, paused: bool) {
        if self.paused_by != Some(PausedBy::Voice) {
            self.paused_by = paused.then_some(PausedBy::Bus);
        }
    }

    pub fn pause_for_tick(&mut self) {
        if !self.is_running() {
            self.start_at += TICK_FRAMES;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_voices_own_pause_outlasts_that_of_its_bus() {
        let mut transport = Transport::new(0, None, false);
        transport.set_paused(true);
        transport.set_bus_paused(true);
        transport.set_bus_paused(false);
        assert!(transport.is_paused());
    }

    #[test]
    fn a_deadline_moves_with_a_pause_and_does_not_apply_to_a_seek() {
        let mut transport = Transport::new(0, Some(100), false);
        transport.pause_for_tick();
        assert_eq!([99, 100].map(|late| transport.has_missed_deadline(TICK_FRAMES + late)), [false, true]);
        transport.run();
        transport.seek();
        assert!(!transport.is_running() && !transport.has_missed_deadline(10 * TICK_FRAMES));
    }
}
