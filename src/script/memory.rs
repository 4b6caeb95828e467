//! Luau's count of the bytes that each account holds. mlua reads it only through a dump of the whole heap.
#![allow(unsafe_code)]

use mlua::{Thread, ffi};

/// Luau has 256 categories, and the first is the host's. Accounts 255 apart share one.
fn category(account: usize) -> i32 {
    1 + (account % 255) as i32
}

/// Charges what `thread` and the coroutines that it makes allocate to `account`.
pub fn charge(thread: &Thread, account: usize) {
    // SAFETY: the pointer is valid while `thread` lives, and the call only stores a number that is in range.
    unsafe { ffi::lua_setmemcat(thread.state(), category(account)) }
}

/// Garbage included.
pub fn held(any: &Thread, account: usize) -> usize {
    bytes(any, category(account))
}

/// What all objects take, without the slack in the pages that they lie in.
pub fn total(any: &Thread) -> usize {
    bytes(any, -1)
}

fn bytes(any: &Thread, category: i32) -> usize {
    // SAFETY: as above, and the call only reads a counter. A negative category stands for all.
    unsafe { ffi::lua_totalbytes(any.state(), category) }
}
