//! A voice's place on one of its instrument's envelopes.

use crate::formats::module::song::InstrumentEnvelope;

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub enabled: bool,
    pub tick: u16,
    /// It is past the last point.
    pub ended: bool,
}

impl Progress {
    /// The value on this tick, if the envelope is in use. Then it moves to the next.
    pub fn next(&mut self, envelope: &InstrumentEnvelope, released: bool) -> Option<f32> {
        let &(last_tick, last) = envelope.points.last().filter(|_| self.enabled)?;
        let value = match envelope.points.iter().position(|point| point.0 > self.tick) {
            None => last,
            Some(0) => envelope.points[0].1,
            Some(index) => {
                let ((start, from), (end, to)) = (envelope.points[index - 1], envelope.points[index]);
                from + (to - from) * f32::from(self.tick - start) / f32::from(end - start)
            }
        };
        let range = envelope.sustain.filter(|_| !released).or(envelope.looped);
        self.ended = range.is_none() && self.tick >= last_tick;
        self.tick = match range {
            Some((start, end)) if self.tick >= end => start,
            _ => self.tick.saturating_add(1),
        };
        Some(value)
    }
}
