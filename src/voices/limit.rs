//! The voice limit: which voices get the mixer when there are too many.

use super::{BusState, Voice};
use crate::base::{Frame, Reason};

struct Contender {
    priority: f32,
    level: f32,
    serial: u64,
    index: usize,
}

/// Keeps its list between ticks, so that culling allocates nothing.
#[derive(Default)]
pub struct VoiceLimiter(Vec<Contender>);

impl VoiceLimiter {
    /// Music wins first, then priority, then level. Of two equal voices the newer wins.
    pub fn cull(&mut self, voices: &mut [Voice], limit: usize, buses: &[BusState], now: Frame) {
        self.0.clear();
        self.0.extend(voices.iter().enumerate().filter_map(|(index, voice)| {
            let (priority, level) = voice.rank(buses, now)?;
            Some(Contender { priority, level, serial: voice.serial, index })
        }));
        if self.0.len() > limit {
            self.0.select_nth_unstable_by(limit, |a, b| {
                b.priority.total_cmp(&a.priority).then(b.level.total_cmp(&a.level)).then(b.serial.cmp(&a.serial))
            });
            for loser in self.0[limit..].iter().filter(|loser| loser.priority.is_finite()) {
                voices[loser.index].virtualize(Reason::VoiceLimit);
            }
        }
    }
}
