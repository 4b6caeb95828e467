//! The words for what became of a voice or a file.

use super::words;

words! {
    /// What a voice is doing.
    Status as "status" {
        /// It waits for its delay or its file.
        Pending = "pending",
        /// It is being mixed.
        Playing = "playing",
        /// It keeps time but is not mixed.
        Virtual = "virtual",
        /// It is held where it is.
        Paused = "paused",
        /// It is over, for good.
        Ended = "ended",
    }
}

words! {
    /// Why a voice is unheard or has ended.
    Reason as "reason" {
        /// It reached its end, heard or not.
        Finished = "finished",
        /// It was stopped, or its owner or its actor went.
        Stopped = "stopped",
        /// Another sound took its slot.
        Replaced = "replaced",
        /// Its slot was in use, and it had `no_override`.
        SlotBusy = "slot_busy",
        /// It is too far away, or is meant for another player.
        OutOfRange = "out_of_range",
        /// Louder voices, or those of higher priority, have the mixer.
        VoiceLimit = "voice_limit",
        /// It is under the HDR window.
        BelowWindow = "below_window",
        /// Its patch's `scope`, `limit` or `cooldown` held it back.
        ScopedOut = "scoped_out",
        /// An interceptor refused it.
        Vetoed = "vetoed",
        /// Its file is not cached and may not be loaded on demand, or sound is off.
        NotCached = "not_cached",
        /// Its file did not fit in the budget.
        NoRoom = "no_room",
        /// There is no such file, sample or patch.
        NotFound = "not_found",
        /// Its file missed the deadline, or its stream fell behind.
        TooLate = "too_late",
        /// Its file was unloaded.
        Unloaded = "unloaded",
        /// Its file or its patch has an error.
        Failed = "failed",
    }
}

words! {
    /// Why a file is in the cache.
    Group as "group" {
        /// It is for the whole run.
        Global = "global",
        /// It is for the level that is loaded.
        Level = "level",
        /// A hint or an asset refers to it.
        Hint = "hint",
        /// The first 256 KiB of a streamed file.
        Partial = "partial",
        /// A song's whole file, while there is room to spare.
        Music = "music",
        /// It is in memory only because it was played.
        Demand = "demand",
    }
}

words! {
    /// Where a file stands in the cache.
    CacheState as "state" {
        /// On its way.
        Loading = "loading",
        /// In memory.
        Cached = "cached",
        /// In memory with no references, until its room is needed.
        Removable = "removable",
        /// Referenced, but out of memory while `s_SoundEnable` is 0.
        Virtual = "virtual",
        /// Not in memory.
        Uncached = "uncached",
        /// There is no such file.
        NotFound = "not_found",
        /// It did not fit, and is tried again when there is room.
        NoRoom = "no_room",
        /// The file is damaged.
        Failed = "failed",
    }
}
