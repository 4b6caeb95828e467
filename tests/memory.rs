//! What is measured on the heap, which needs a process of its own.

#[allow(dead_code)]
#[path = "hark/seeds.rs"]
mod seeds;

use hark::{Counts, Event, Offline, RATE, Runtime, TICK};
use peak_alloc::PeakAlloc;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Luau takes its memory in pages, and how many the same values take varies by up to half of this.
const PAGES: usize = 1 << 20;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn run(offline: &mut Offline, ticks: u64) {
    (0..ticks).for_each(|_| offline.render(&mut [0.0; 2 * TICK]));
}

/// The most that the heap grows by while `bytes` are `content/PATH` and the sound `x` is loaded and played.
fn cost(path: &str, bytes: &[u8]) -> usize {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("content")).unwrap();
    std::fs::write(folder.path().join("content").join(path), bytes).unwrap();
    let builder = Runtime::builder(folder.path()).set("s_FileCacheManagerSize", 1e6).messages(|_| {});
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    run(&mut builder.file("scripts/main.lua", &b"sound.load('x') sound.play('x#0')"[..]).offline().unwrap(), 4);
    HEAP.peak_usage() - before
}

#[test]
fn a_header_that_lies_about_a_size_gets_no_memory_for_it() {
    let _alone = alone();
    let (banks, wavs, modules) = (seeds::banks(), seeds::wavs(), seeds::modules());
    let pak = seeds::pak(&[("x", &[&banks[0][..8], &seeds::words(&[60 << 20]), &[0; 12]].concat())]);
    let listing = pak.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    // Each size or count in these ranges says 63 million in turn, which is under the limits.
    for (path, file, places) in [
        ("x", &banks[0][..], 4..72),
        ("x", &banks[2], 4..76),
        ("x", &wavs[0], 4..wavs[0].len() - 4),
        ("x", &modules[3], 112..144),
        ("x", &modules[4], 58..140),
        ("x", &seeds::packages()[1], 4..36),
        ("x", seeds::FLAC, 18..26),
        ("a.pak", &pak, listing + 20..listing + 28),
    ] {
        let honest = cost(path, file);
        for at in places.step_by(2) {
            let mut lying = file.to_vec();
            lying[at..at + 4].copy_from_slice(&[3, 0xC0, 0xC0, 3]);
            assert!(cost(path, &lying) < honest + (1 << 20), "byte {at} of {}", file[..4].escape_ascii());
        }
    }
}

/// The demo's levels are played under this. It counts the beats of a timer that every save and load has to carry.
const MAIN: &str = "hints.load('pistol_3p') tasks.every(0.7, 'beat') state.beats = state.beats or 0
    events.on('beat', function() state.beats += 1 assert(math.abs(game.time() - 0.7 * state.beats) < 0.011, 'the timer has drifted') end)
    events.on('rest', function()
      assert(state.beats >= game.time() // 0.7 - 1, 'the timer has stopped')
      cache.clear('hint') cache.clear('demand') cache.clear('partial') cache.clear('music') hints.load('pistol_3p')
    end)
    events.on('burst', function() for _ = 1, 10 do for _ = 1, 1000 do sound.play('sounds/ui/chime.wav', { pitch = 8 }) end wait() end end)";

struct Soak {
    offline: Offline,
    ticks: u64,
}

impl Soak {
    /// Hark remembers how its last 65,536 voices ended, so that many are played first.
    fn new() -> Self {
        let builder = Runtime::builder(ROOT).set("disk", "hdd").file("scripts/main.lua", MAIN.as_bytes());
        let builder = builder
            .messages(|record| assert!(!matches!(record.event, Event::Error(_) | Event::ScriptError(_)), "{record:?}"));
        let mut soak = Self { offline: builder.offline().unwrap(), ticks: 0 };
        (0..8).for_each(|_| soak.burst());
        soak
    }

    fn run(&mut self, ticks: u64) {
        run(&mut self.offline, ticks);
        self.ticks += ticks;
    }

    fn burst(&mut self) {
        self.offline.emit("burst", &[]).unwrap();
        self.run(100);
    }

    /// Plays each level for five times `ticks`, with a reload, a failed load, a save and a load, and then rests as long.
    fn round(&mut self, ticks: u64) {
        for level in ["walk", "battle", "cutscene", "tunnel", "armoury"] {
            let path = format!("scripts/levels/{level}.lua");
            let edited = format!("{}-- {:12}", std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap(), self.ticks);
            self.offline.load_level(level, None).unwrap();
            self.run(3 * ticks);
            self.offline.edit(&path, Some(edited.as_bytes())).unwrap();
            self.run(ticks);
            let save = self.offline.save().unwrap().0;
            self.run(ticks / 2);
            self.offline.load(&save[1..]).unwrap_err();
            self.offline.load(&save).unwrap();
            self.run(ticks / 2);
        }
        self.offline.unload_level().unwrap();
        self.run(4 * ticks);
        self.offline.emit("rest", &[]).unwrap();
        self.run(ticks);
    }

    /// The counts and the cache's bytes, and then the bytes of the heap and of Lua's values.
    fn measure(&mut self) -> ((Counts, usize, usize, u64), [usize; 2]) {
        let (scripts, engine) = (self.offline.script_counts().unwrap(), self.offline.engine());
        // The limiter's look-ahead keeps the scripts one tick in front.
        assert_eq!(engine.now(), ((self.ticks + 1) * TICK as u64) as f64 / f64::from(RATE));
        (
            (engine.counts(), scripts.scripts, scripts.tasks, engine.cache_stats().used),
            [HEAP.current_usage(), scripts.bytes],
        )
    }
}

/// Measures after each of `laps` of so many rounds. The first two let pools and tables reach their size.
fn soak(laps: u32, rounds: u32, ticks: u64) {
    let (_alone, mut soak, mut baseline) = (alone(), Soak::new(), None);
    for lap in 1..=laps {
        (0..rounds).for_each(|_| soak.round(ticks));
        let (counts, [heap, lua]) = soak.measure();
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim();
        println!("{:5.2} h: heap {} KiB, Lua {lua}, resident {resident}", soak.ticks as f64 / 360_000.0, heap >> 10);
        if lap >= 2 {
            let (first_counts, first_heap, first_lua) = *baseline.get_or_insert((counts, heap, lua));
            assert_eq!(counts, first_counts);
            assert!(lua < first_lua + (8 << 10), "Lua has grown from {first_lua} to {lua}");
            assert!(heap < first_heap + PAGES, "the heap has grown from {first_heap} to {heap}");
        }
    }
}

#[test]
fn level_changes_reloads_and_saves_leave_the_counts_the_heap_and_the_clock_as_they_were() {
    soak(5, 6, 20);
}

#[test]
#[ignore = "takes minutes"]
fn so_do_24_hours_of_them() {
    soak(24, 12, 1000);
}

#[test]
fn two_hundred_thousand_one_shots_leave_the_heap_as_it_was() {
    let (_alone, mut soak) = (alone(), Soak::new());
    let before = soak.measure();
    (0..20).for_each(|_| soak.burst());
    let after = soak.measure();
    assert!(after.0 == before.0 && after.1[0] < before.1[0] + PAGES, "{before:?}, and then {after:?}");
}
