//! Keeps one runaway gain from taking the rest of the mix down with it.
//!
//! The master limiter lowers everything by as much as the loudest thing is over, and floats overflow in the end. So a
//! voice, a bus or a reverb that would pass [`OVERLOAD`] is held at full scale by itself.

use super::Block;

/// 24 dB over full scale.
pub const OVERLOAD: f32 = 16.0;
/// No sample between two effects, or between two buses, is larger. One more gain then cannot make it infinite.
pub const HEADROOM: f32 = 1e6;
/// The gain comes back by 6 dB a tick at most.
const RECOVERY: f32 = 2.0;

pub struct OverloadGuard {
    gain: f32,
}

impl Default for OverloadGuard {
    fn default() -> Self {
        Self { gain: 1.0 }
    }
}

impl OverloadGuard {
    /// `onward` is the gain between `block` and the speakers. Returns whether an overload began in this block.
    pub fn contain(&mut self, block: &mut Block, onward: f32) -> bool {
        let was_clear = self.gain == 1.0;
        let heard_peak = block.peak() * onward.max(OVERLOAD / HEADROOM);
        if was_clear && heard_peak <= OVERLOAD {
            return false;
        }
        let from = self.gain;
        self.gain = heard_peak.recip().min(from * RECOVERY).min(1.0);
        block.scale(from.min(self.gain), self.gain);
        was_clear
    }
}
