//! Reverbs as scripts describe them, and the mixer's rooms that run them.

use crate::base::{Frame, Gain, Number, RATE, Result, Seconds, ensure, options, required};
use crate::dsp::{DenseSettings, Reverb, Tap, TapSettings};
use crate::mixer::{BusId, Link, MAX_DISTANT_ROOMS, MAX_ROOMS};
use serde::{Deserialize, Serialize};

options! {
    /// One echo of the six-tap reverb.
    TapOptions {
        /// Seconds, up to 4.
        delay: Seconds,
        /// Linear.
        gain: Gain,
    }
}

options! {
    /// With `taps` it is the six-tap reverb, and without them the dense one.
    ReverbOptions {
        /// Up to six echoes.
        taps: Vec<TapOptions>,
        /// With taps: how much of their sum goes round again. It is lowered if the echoes would not die away.
        feedback: Gain,
        /// With taps: a low-pass filter on their sum, in hertz.
        cutoff: Number,
        /// The preset that the settings below start from.
        preset: String,
        /// Seconds to fall by 60 dB, from 0.1 to 30.
        decay: Seconds,
        /// How much sooner the highs die, from 0 to 1.
        damping: Number,
        /// Seconds before the reverberation starts, up to 1.
        pre_delay: Seconds,
        /// Metres across the room, from 1 to 200.
        size: Number,
        /// The reverberation's level against a steady dry sound, up to 4.
        wet: Gain,
    }
}

/// A preset's name, `"none"`, or settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ReverbChoice {
    /// A preset's name, or `none`.
    Preset(String),
    /// Settings of its own.
    Custom(Box<ReverbOptions>),
}

impl ReverbChoice {
    pub(crate) fn resolve(&self) -> Result<Option<Reverb>> {
        let options = match self {
            Self::Preset(name) if name.eq_ignore_ascii_case("none") => return Ok(None),
            Self::Preset(name) => return DenseSettings::preset(name)?.checked().map(Some),
            Self::Custom(options) => &**options,
        };
        let ReverbOptions { taps, feedback, cutoff, preset, decay, damping, pre_delay, size, wet } = options.clone();
        if let Some(taps) = taps {
            let dense = ReverbOptions { taps: None, feedback: None, cutoff: None, ..options.clone() };
            ensure!(dense == ReverbOptions::default(), "a reverb with taps takes only 'feedback' and 'cutoff' besides");
            let tap =
                |tap: &TapOptions| Ok(Tap { delay: required(tap.delay, "delay")?, gain: required(tap.gain, "gain")? });
            let taps = taps.iter().map(tap).collect::<Result<Vec<_>>>()?;
            return Ok(Some(Reverb::Taps(TapSettings::new(&taps, feedback, cutoff.map(Number::get))?)));
        }
        ensure!(feedback.is_none() && cutoff.is_none(), "'feedback' and 'cutoff' are for a reverb with 'taps'");
        let base = preset.map_or(Ok(DenseSettings::default()), |name| DenseSettings::preset(&name))?;
        let settings = DenseSettings {
            decay: decay.map_or(base.decay, Seconds::get),
            damping: damping.map_or(base.damping, Number::get),
            pre_delay: pre_delay.map_or(base.pre_delay, Seconds::get),
            size: size.map_or(base.size, Number::get),
            wet: wet.map_or(base.wet, Gain::get),
        };
        settings.checked().map(Some)
    }
}

/// Which reverb each of the mixer's rooms runs, and the frame at which its tail would be over.
#[derive(Default)]
pub struct Rooms {
    slots: Vec<(Reverb, Frame)>,
    listening: Option<usize>,
    /// The reverbs of other zones that voices sound in, when each was last asked for, and those voices' bus.
    distant: Vec<(Reverb, Frame, BusId)>,
}

impl Rooms {
    /// The time that the mixer takes to move the mix from one room to another, with some to spare.
    const CROSS_FADE: Frame = RATE as Frame / 8;

    /// Sends the mix to `reverb`. `sounding` says whether there is any mix to send.
    pub fn listen(&mut self, link: &mut Link, reverb: Option<&Reverb>, now: Frame, sounding: bool) {
        let slot = reverb.map(|reverb| self.slot_for(link, reverb));
        if std::mem::replace(&mut self.listening, slot) != slot {
            link.listen(slot);
        }
        if let Some((reverb, quiet_at)) = slot.filter(|_| sounding).map(|slot| &mut self.slots[slot]) {
            *quiet_at = now + Self::CROSS_FADE + reverb.tail();
        }
    }

    /// With every room in use, the one nearest to silence makes way.
    fn slot_for(&mut self, link: &mut Link, reverb: &Reverb) -> usize {
        if let Some(slot) = self.slots.iter().position(|slot| slot.0 == *reverb) {
            return slot;
        }
        let quietest = (0..self.slots.len()).min_by_key(|&slot| self.slots[slot].1);
        let slot = quietest.filter(|_| self.slots.len() == MAX_ROOMS).unwrap_or(self.slots.len());
        self.slots.splice(slot..(slot + 1).min(self.slots.len()), [(reverb.clone(), 0)]);
        link.set_room(slot, reverb);
        slot
    }

    /// The room for a voice in another zone. None if all are still ringing with other reverbs.
    pub fn distant(&mut self, link: &mut Link, reverb: &Reverb, bus: BusId, now: Frame) -> Option<u8> {
        let slot = self.distant.iter().position(|slot| slot.2 == bus && slot.0 == *reverb).or_else(|| {
            let quiet = self.distant.iter().position(|(old, used, _)| used + old.tail() + Frame::from(RATE) < now);
            let slot = quiet.or(Some(self.distant.len()).filter(|&next| next < MAX_DISTANT_ROOMS))?;
            self.distant.splice(slot..(slot + 1).min(self.distant.len()), [(reverb.clone(), now, bus)]);
            link.set_room(MAX_ROOMS + slot, reverb);
            Some(slot)
        })?;
        self.distant[slot].1 = now;
        Some((MAX_ROOMS + slot) as u8)
    }

    /// The frame at which every tail would be over if nothing more sounded.
    pub fn quiet_at(&self) -> Frame {
        let ours = self.listening.map_or(0, |slot| self.slots[slot].0.tail());
        let distant = self.distant.iter().map(|(reverb, used, _)| used + reverb.tail() + Self::CROSS_FADE + ours);
        self.slots.iter().map(|slot| slot.1).chain(distant).max().unwrap_or(0)
    }
}
