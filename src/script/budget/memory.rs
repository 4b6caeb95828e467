//! Luau's count of the bytes that each account holds. mlua reads it only through a dump of the whole heap.
#![allow(unsafe_code)]

use crate::base::Map;
use crate::lifecycle::Owner;
use mlua::{Thread, ffi};

/// Luau has 256 categories, and the first is the host's.
const CATEGORIES: std::ops::Range<i32> = 1..256;

/// Which of Luau's memory categories each account has. An account that has ended gives its category up.
#[derive(Default)]
pub struct Categories {
    by_account: Map<u32, i32>,
    /// By category: how many accounts have it, and whether they are mods.
    users: Map<i32, (u32, bool)>,
}

impl Categories {
    /// Charges what `thread`, and the coroutines that it makes, allocate to `owner`'s account.
    pub fn charge(&mut self, thread: &Thread, owner: Owner) {
        let category = *self.by_account.entry(owner.account()).or_insert_with(|| {
            // With none free, the account shares with the fewest others, and with its own side if it can.
            let crowding = |category: &i32| match self.users.get(category) {
                Some(&(count, are_mods)) if count > 0 => (count, are_mods != owner.is_mod(), 0),
                _ => (0, false, bytes(thread, *category)),
            };
            let category = CATEGORIES.min_by_key(crowding).unwrap_or(CATEGORIES.start);
            let users = self.users.entry(category).or_default();
            *users = (users.0 + 1, owner.is_mod());
            category
        });
        // SAFETY: the pointer is valid while `thread` lives, and the call only stores a number that is in range.
        unsafe { ffi::lua_setmemcat(thread.state(), category) }
    }

    pub fn release(&mut self, account: u32) {
        if let Some(category) = self.by_account.remove(&account) {
            self.users.entry(category).and_modify(|users| users.0 -= 1);
        }
    }

    /// The bytes in an account's category, garbage included, and how many accounts share that.
    pub fn held(&self, any: &Thread, account: u32) -> (u64, u32) {
        self.by_account.get(&account).map_or((0, 1), |category| (bytes(any, *category) as u64, self.users[category].0))
    }
}

/// What all objects take, without the slack in the pages that they lie in.
pub fn total_memory(any: &Thread) -> usize {
    bytes(any, -1)
}

fn bytes(any: &Thread, category: i32) -> usize {
    // SAFETY: the pointer is valid while `any` lives, and the call only reads a counter. A negative category is all.
    unsafe { ffi::lua_totalbytes(any.state(), category) }
}
