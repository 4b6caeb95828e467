//! The mixer's rooms, which run the reverbs that are in use.

use crate::base::{Frame, RATE};
use crate::dsp::Reverb;
use crate::mixer::{BusId, MAX_DISTANT_ROOMS, MAX_ROOMS, MixerLink};

/// Which reverb each of the mixer's rooms runs, and the frame at which its tail would be over.
#[derive(Default)]
pub struct RoomSlots {
    slots: Vec<(Reverb, Frame)>,
    listening: Option<usize>,
    /// The reverbs of other zones that voices sound in, when each was last asked for, and those voices' bus.
    distant: Vec<(Reverb, Frame, BusId)>,
}

impl RoomSlots {
    /// The time that the mixer takes to move the mix from one room to another, with some to spare.
    const CROSS_FADE: Frame = RATE as Frame / 8;

    /// Sends the mix to `reverb`. `sounding` says whether there is any mix to send.
    pub fn listen(&mut self, link: &mut MixerLink, reverb: Option<&Reverb>, now: Frame, sounding: bool) {
        let slot = reverb.map(|reverb| self.slot_for(link, reverb));
        if std::mem::replace(&mut self.listening, slot) != slot {
            link.listen(slot);
        }
        if let Some((reverb, quiet_at)) = slot.filter(|_| sounding).map(|slot| &mut self.slots[slot]) {
            *quiet_at = now + Self::CROSS_FADE + reverb.tail();
        }
    }

    /// With every room in use, the one nearest to silence makes way.
    fn slot_for(&mut self, link: &mut MixerLink, reverb: &Reverb) -> usize {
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
    pub fn distant(&mut self, link: &mut MixerLink, reverb: &Reverb, bus: BusId, now: Frame) -> Option<u8> {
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
