//! The words for what became of a voice or a file.

use super::words;

words! {
    /// What a voice is doing.
    Status as "status" {
        /// It waits for its delay or its file.
        Pending = "pending",
        Playing = "playing",
        /// It keeps time but is not mixed.
        Virtual = "virtual",
        Paused = "paused",
        Ended = "ended",
    }
}

words! {
    /// Why a voice is unheard or has ended.
    Reason as "reason" {
        Finished = "finished",
        Stopped = "stopped",
        Replaced = "replaced",
        SlotBusy = "slot_busy",
        OutOfRange = "out_of_range",
        VoiceLimit = "voice_limit",
        BelowWindow = "below_window",
        ScopedOut = "scoped_out",
        Vetoed = "vetoed",
        NotCached = "not_cached",
        NoRoom = "no_room",
        NotFound = "not_found",
        TooLate = "too_late",
        Unloaded = "unloaded",
        Failed = "failed",
    }
}

words! {
    /// Why a file is in the cache.
    Group as "group" {
        Global = "global",
        Level = "level",
        Hint = "hint",
        /// The first 256 KiB of a streamed file.
        Partial = "partial",
        Music = "music",
        /// It is in memory only because it was played.
        Demand = "demand",
    }
}

words! {
    /// Where a file stands in the cache.
    CacheState as "state" {
        Loading = "loading",
        Cached = "cached",
        /// In memory with no references, until its room is needed.
        Removable = "removable",
        /// Referenced, but out of memory while `s_SoundEnable` is 0.
        Virtual = "virtual",
        Uncached = "uncached",
        NotFound = "not_found",
        NoRoom = "no_room",
        Failed = "failed",
    }
}
