//! The hard budget: reserving room, evicting to make it, and trying again when it appears.

use super::Cache;
use super::entry::{Form, Header, PartId, Phase};
use crate::base::{Charge, Error, Group, byte_size};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What may be evicted, in the order that it goes. Inside a group, the least recently used goes first.
const ORDER: [Group; 4] = [Group::Music, Group::Demand, Group::Partial, Group::Hint];

/// A place in [`ORDER`], and the time of last use.
pub type Rank = (usize, u64);

#[derive(Default)]
pub struct Evictable {
    parts: BTreeSet<(Rank, PartId)>,
    /// By place in [`ORDER`].
    bytes: [u64; ORDER.len()],
}

/// Room that has been cleared for a request which must wait for the memory to be freed. Without this, a song or a
/// stream's head that was evicted for the request would take its room back, and be evicted again, for ever.
#[derive(Default)]
pub struct Promises {
    /// The most that one request waits for: to a stream's head, and to anything that outranks a head.
    this_tick: [u64; 2],
    last_tick: [u64; 2],
}

impl Promises {
    fn make(&mut self, group: Group, bytes: u64) {
        if group != Group::Music {
            let promised = &mut self.this_tick[usize::from(group != Group::Partial)];
            *promised = bytes.max(*promised);
        }
    }

    /// The room that `group` must leave for those that outrank it.
    fn owed_over(&self, group: Group) -> u64 {
        let outranking = match group {
            Group::Music => 0,
            Group::Partial => 1,
            _ => return 0,
        };
        self.this_tick[outranking..].iter().chain(&self.last_tick[outranking..]).copied().max().unwrap_or(0)
    }

    /// A request that still waits asks again in each tick.
    pub fn advance(&mut self) {
        self.last_tick = std::mem::take(&mut self.this_tick);
    }
}

pub enum Room {
    Reserved(Arc<Charge>),
    /// It fits once a fading voice or a worker has let go of some memory.
    Soon,
    None,
}

impl Cache {
    /// Keeps the list of evictable parts true after a change to `id`, and notes the change for the trace.
    pub(super) fn relist(&mut self, id: PartId) {
        let part = self.part(id);
        let idle = id.form != Form::Sounds || (part.total_refs() == 0 && !self.is_pinned(id));
        let place = ORDER.iter().position(|&group| idle && part.bytes() > 0 && group == part.group(id.form));
        let listed = place.map(|place| ((place, part.last_used), part.bytes()));
        let part = self.part_mut(id);
        let before = std::mem::replace(&mut part.listed, listed);
        if part.last_group.is_some() && !std::mem::replace(&mut part.noted, true) {
            self.changed.push(id);
        }
        if let Some((rank, bytes)) = before {
            self.evictable.parts.remove(&(rank, id));
            self.evictable.bytes[rank.0] -= bytes;
        }
        if let Some((rank, bytes)) = listed {
            self.evictable.parts.insert((rank, id));
            self.evictable.bytes[rank.0] += bytes;
        }
    }

    /// The room that `group` could get. Music takes only what is free, and a stream's head only music's place.
    pub(super) fn room_for(&self, group: Group) -> u64 {
        let may_evict = match group {
            Group::Music => 0,
            Group::Partial => 1,
            _ => ORDER.len(),
        };
        let evictable: u64 = self.evictable.bytes[..may_evict].iter().sum();
        (self.settings.budget() + evictable).saturating_sub(self.ledger.kept() + self.promises.owed_over(group))
    }

    /// Evicts nothing unless that makes enough room.
    pub(super) fn reserve(&mut self, bytes: u64, group: Group) -> Room {
        self.tried_with = None;
        if bytes > self.room_for(group) {
            return Room::None;
        }
        self.evict_down_to(self.settings.budget().saturating_sub(bytes));
        if self.ledger.used() + bytes > self.settings.budget() {
            self.promises.make(group, bytes);
            Room::Soon
        } else {
            self.peak = self.peak.max(self.ledger.used() + bytes);
            Room::Reserved(self.ledger.charge(bytes))
        }
    }

    fn evict_down_to(&mut self, bytes: u64) {
        while let Some(&(_, id)) = self.evictable.parts.first().filter(|_| self.ledger.kept() > bytes) {
            self.evict(id);
        }
    }

    fn evict(&mut self, id: PartId) {
        match self.part(id) {
            part if part.total_refs() > 0 => self.refuse(id, part.bytes()),
            _ => self.discard(id),
        }
    }

    /// Tries the waiting parts again if anything has changed: globals first, then levels, then hints.
    pub(super) fn retry(&mut self) {
        if self.ledger.kept() > self.settings.budget() {
            self.squeeze();
        }
        if self.queued.is_empty() || self.tried_with == Some(self.situation()) {
            return;
        }
        for (_, id) in std::mem::take(&mut self.queued) {
            let (part, read) = (self.part(id), matches!(self.file(id.file).header, Header::Read(_)));
            match part.phase {
                Phase::NoRoom { .. } if part.total_refs() == 0 => {}
                Phase::NoRoom { .. } | Phase::Waiting if read => self.admit(id, false),
                _ => {}
            }
        }
        self.tried_with = Some(self.situation());
    }

    fn situation(&self) -> [u64; 4] {
        [self.room_for(Group::Global), self.room_for(Group::Partial), self.room_for(Group::Music), self.ledger.used()]
    }

    /// Meets a budget that has just been lowered, as far as it can be met.
    pub(super) fn shrink(&mut self) {
        self.squeeze();
        if self.ledger.kept() > self.settings.budget() {
            self.warnings.push(Error::new(format!(
                "globals, the level and playing sounds hold {}; the cache comes down to {} as they go",
                byte_size(self.ledger.kept()),
                byte_size(self.settings.budget())
            )));
        }
    }

    /// Over the budget, even a referenced hint gives up its banks, unless they are playing. It then waits for room.
    fn squeeze(&mut self) {
        let budget = self.settings.budget();
        self.evict_down_to(budget);
        if self.ledger.kept() > budget {
            self.unprime_all();
        }
        let idle = |id: &PartId| self.part(*id).group(id.form) == Group::Hint && !self.is_pinned(*id);
        let mut hints: Vec<_> = self.asked_parts().filter(idle).filter(|&id| self.part(id).bytes() > 0).collect();
        hints.sort_by_key(|&id| self.part(id).last_used);
        for id in hints {
            if self.ledger.kept() > budget {
                self.evict(id);
            }
        }
    }
}
