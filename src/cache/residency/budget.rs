//! The hard budget: the bytes in use, and the parts that can be evicted to make room.

use super::PartId;
use crate::base::{Charge, Group, Ledger};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The groups that may be evicted, in the order that they go. Inside a group, the least recently used goes first.
const ORDER: [Group; 4] = [Group::Music, Group::Demand, Group::Partial, Group::Hint];

/// A place in [`ORDER`], and the time of last use.
pub type Rank = (usize, u64);

/// None for a group that is never evicted.
pub fn rank(group: Group, last_used: u64) -> Option<Rank> {
    Some((ORDER.iter().position(|&other| other == group)?, last_used))
}

/// Room that has been cleared for a request which must wait for the memory to be freed. Without this, a song or a
/// stream's head that was evicted for the request would take its room back, and be evicted again, for ever.
#[derive(Default)]
struct Promises {
    /// The largest waiting request for a stream's head, and the largest that outranks a head.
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
}

pub enum Reservation {
    Granted(Arc<Charge>),
    /// It fits once a fading voice or a worker has let go of some memory.
    Soon,
    NoRoom,
}

#[derive(Default)]
pub struct Budget {
    pub limit: u64,
    ledger: Arc<Ledger>,
    peak: u64,
    evictable: BTreeSet<(Rank, PartId)>,
    /// By place in [`ORDER`].
    evictable_bytes: [u64; ORDER.len()],
    promises: Promises,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn used(&self) -> u64 {
        self.ledger.used()
    }

    /// The bytes in use, less those that are on their way out.
    pub fn kept(&self) -> u64 {
        self.ledger.kept()
    }

    pub fn peak(&self) -> u64 {
        self.peak
    }

    pub fn is_exceeded(&self) -> bool {
        self.kept() > self.limit
    }

    /// A promise lapses unless its request asks again in the next tick.
    pub fn end_tick(&mut self) {
        self.promises.last_tick = std::mem::take(&mut self.promises.this_tick);
    }

    /// Moves a part in the order of eviction. Each listing is a rank and the part's bytes.
    pub fn relist(&mut self, id: PartId, old: Option<(Rank, u64)>, new: Option<(Rank, u64)>) {
        if let Some((rank, bytes)) = old {
            self.evictable.remove(&(rank, id));
            self.evictable_bytes[rank.0] -= bytes;
        }
        if let Some((rank, bytes)) = new {
            self.evictable.insert((rank, id));
            self.evictable_bytes[rank.0] += bytes;
        }
    }

    /// The room that `group` could get. Music takes only what is free, and a stream's head only music's place.
    pub fn room_for(&self, group: Group) -> u64 {
        let may_evict = match group {
            Group::Music => 0,
            Group::Partial => 1,
            _ => ORDER.len(),
        };
        let evictable: u64 = self.evictable_bytes[..may_evict].iter().sum();
        (self.limit + evictable).saturating_sub(self.kept() + self.promises.owed_over(group))
    }

    /// The next part to evict, until `bytes` more would fit.
    pub fn next_to_evict(&self, bytes: u64) -> Option<PartId> {
        if self.kept() > self.limit.saturating_sub(bytes) { self.evictable.first().map(|&(_, id)| id) } else { None }
    }

    /// Takes room that has been cleared. If the memory has yet to be freed, the room is promised to `group` instead.
    pub fn charge(&mut self, bytes: u64, group: Group) -> Reservation {
        if self.used() + bytes > self.limit {
            self.promises.make(group, bytes);
            return Reservation::Soon;
        }
        self.peak = self.peak.max(self.used() + bytes);
        Reservation::Granted(self.ledger.charge(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn music_cannot_take_room_that_was_cleared_for_a_hint_until_the_promise_lapses() {
        let mut budget = Budget::new(100);
        let Reservation::Granted(song) = budget.charge(80, Group::Music) else { panic!("the song fits") };
        song.retire();
        assert!(matches!(budget.charge(60, Group::Hint), Reservation::Soon));
        drop(song);
        budget.end_tick();
        assert_eq!([Group::Music, Group::Hint].map(|group| budget.room_for(group)), [40, 100]);
        budget.end_tick();
        assert_eq!(budget.room_for(Group::Music), 100);
    }
}
