//! Counting what each account uses.

use super::Owner;
use serde::Serialize;
use std::cell::RefCell;

/// How much of something each account has.
#[derive(Clone, Default)]
pub struct Tally(Vec<u64>);

impl Tally {
    #[inline]
    pub fn add(&mut self, owner: Owner, amount: u64) {
        let account = owner.account() as usize;
        if account >= self.0.len() {
            self.0.resize(account + 1, 0);
        }
        self.0[account] += amount;
    }

    #[inline]
    pub fn subtract(&mut self, owner: Owner, amount: u64) {
        self.0[owner.account() as usize] -= amount;
    }

    #[inline]
    pub fn of(&self, account: u32) -> u64 {
        self.0.get(account as usize).copied().unwrap_or(0)
    }
}

/// The work that mods' objects have cost the tick, in steps of a script's budget. A step is about 12 ns.
#[derive(Clone, Default)]
pub struct Upkeep(RefCell<Tally>);

impl Upkeep {
    #[inline]
    pub fn note(&self, owner: Owner, steps: u64) {
        if owner.is_mod() {
            self.0.borrow_mut().add(owner, steps);
        }
    }

    /// The steps of one account since the last call.
    pub fn take(&self, account: u32) -> u64 {
        self.0.borrow_mut().0.get_mut(account as usize).map_or(0, std::mem::take)
    }
}

/// The length of a value as JSON, which stands for the memory of its strings and lists.
pub fn json_size(value: &impl Serialize) -> u64 {
    serde_json::to_vec(value).map_or(0, |json| json.len() as u64)
}
