//! Times Hark's features through Lua and Rust, and measures their memory. Run it with `cargo bench`, or with part
//! of a line's name after `--`. A time is the best of five rounds.

use hark::formats::{Bits, Decoder, SoundFile, WavWriter};
use hark::{Builder, Offline, RATE, Runtime, TICK};
use std::path::Path;
use std::time::Instant;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const DEMO: &str = env!("CARGO_MANIFEST_DIR");

fn best(mut round: impl FnMut() -> f64) -> f64 {
    (0..5).map(|_| round()).fold(f64::INFINITY, f64::min)
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    std::hint::black_box(work());
    started.elapsed().as_secs_f64()
}

fn demo(script: &str) -> Builder {
    Runtime::builder(DEMO).set("disk", "instant").file("scripts/main.lua", script.as_bytes()).messages(|record| {
        record.problem().into_iter().for_each(|problem| eprintln!("{problem}"));
    })
}

fn run(offline: &mut Offline, ticks: usize) {
    let mut samples = vec![0.0; TICK * offline.layout().channels()];
    (0..ticks).for_each(|_| offline.render(&mut samples));
    assert_eq!(offline.engine().errors(), 0);
}

/// Seconds for each of `count` runs of `statement`, after `setup` and a few ticks.
fn lua_call(setup: &str, statement: &str, count: usize) -> f64 {
    let script = format!("{setup}\nevents.on('go', function() for i = 1, {count} do {statement} end end)");
    best(|| {
        let mut offline = demo(&script).offline().unwrap();
        run(&mut offline, 5);
        let taken = seconds(|| offline.emit("go", &[]));
        run(&mut offline, 1);
        taken / count as f64
    })
}

/// Seconds for a tick and its mixing, once `builder` has run for a while.
fn tick(builder: Builder) -> f64 {
    let mut offline = builder.offline().unwrap();
    run(&mut offline, 20);
    best(|| seconds(|| run(&mut offline, 200)) / 200.0)
}

/// Seconds to import the corpus's mission of 3,875 nodes, and to run the script's first tick.
fn mission() -> f64 {
    let path = Path::new(DEMO).join("../shared/corpus/flowgraph/crysis_sphere_mission.xml");
    if !path.exists() {
        eprintln!("skipped: the mission needs the corpus in ../shared/corpus");
        return f64::NAN;
    }
    best(|| {
        seconds(|| {
            let imported = hark::import(demo(""), &hark::vfs::File::at(&path), false).unwrap();
            run(&mut demo(&imported.lua).offline().unwrap(), 1);
        })
    })
}

/// Seconds to start a project whose preload file has `entries` files, each of which exists.
fn preloads(entries: usize) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let file = |index: usize| format!("<File name=\"Sounds/Set{}/bank_{index}.fsb\" />\n", index / 100);
    let hints: String = (0..entries / 4)
        .map(|hint| {
            format!("<hint_{hint}>\n{}</hint_{hint}>\n", (0..4).map(|n| file(4 * hint + n)).collect::<String>())
        })
        .collect();
    let xml = format!("<PreloadData><GameHints>{hints}</GameHints></PreloadData>").into_bytes();
    best(|| {
        let builder = Runtime::builder(folder.path()).file("content/Libs/GameAudio/AudioPreloads.xml", &xml[..]);
        seconds(|| assert!(builder.offline().unwrap().engine().has_hint("hint_7")))
    })
}

/// The most that the heap grows while a one-hour stereo file streams from start to end, in bytes.
fn hour_long_stream() -> f64 {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("content")).unwrap();
    let mut wav = WavWriter::create(&folder.path().join("content/hour.wav"), RATE, 2, Bits::Int16).unwrap();
    let second: Vec<_> = (0..2 * RATE).map(|sample| (sample as f32 * 0.01).sin() * 0.5).collect();
    (0..3600).for_each(|_| wav.write(&second).unwrap());
    wav.finish(None).unwrap();

    let mut offline = Runtime::builder(folder.path()).offline().unwrap();
    run(&mut offline, 1);
    MEMORY.reset_peak_usage();
    let before = MEMORY.current_usage();
    let voice = offline.engine().play("hour.wav", &Default::default()).unwrap();
    run(&mut offline, 360_010);
    assert_eq!(offline.engine().reason(voice), Some(hark::Reason::Finished));
    (MEMORY.peak_usage() - before) as f64
}

fn module(work: impl Fn(&mut Decoder)) -> f64 {
    best(|| {
        seconds(|| {
            let file = SoundFile::open(hark::vfs::File::at(&Path::new(DEMO).join("content/music/cave.it"))).unwrap();
            work(&mut file.decoder(&file.catalog.sounds[4]).unwrap());
        })
    })
}

fn ambients(count: usize) -> String {
    // A grid 10 m apart, with a radius that takes in 64 of them.
    format!(
        "local side = math.floor(math.sqrt({count})) for i = 0, {count} - 1 do
           actors.spawn{{ position = {{ i % side * 10, i // side * 10, 0 }}, ambient = {{ sound = 'sounds/forest/forest.fsb#river', radius = 46, volume = 0.02 }} }}
         end players.get():set{{ position = {{ 105, 105, 0 }} }}"
    )
}

/// Seconds to save and to load a level with `count` ambients.
fn save_and_load(count: usize) -> f64 {
    let mut offline = demo(&ambients(count)).offline().unwrap();
    run(&mut offline, 2);
    best(|| {
        seconds(|| {
            let (bytes, _) = offline.save().unwrap();
            offline.load(&bytes).unwrap();
            run(&mut offline, 2);
        })
    })
}

fn voices(sound: &str) -> f64 {
    let script = format!(
        "for i = 1, 256 do sound.play('{sound}', {{ loop = true, position = {{ i % 20 - 10, 5, 0 }}, pitch = 0.8 + i / 600, volume = 0.2, radius = 20 }}) end"
    );
    tick(demo(&script).set("voices", 256)) / 256.0 / TICK as f64
}

/// How many times faster than real time the battle level runs while it has 1,000 triggers a second.
fn battle() -> f64 {
    let seconds = best(|| {
        let mut offline = Runtime::builder(DEMO).level("battle").messages(|_| {}).offline().unwrap();
        run(&mut offline, 700);
        seconds(|| run(&mut offline, 500))
    });
    5.0 / seconds
}

fn walls(count: usize) -> f64 {
    let walls = format!(
        "for i = 1, {count} do local x, y = i % 100 * 7, i // 100 * 7 world.wall{{ box = {{ min = {{ x, y, -2 }}, max = {{ x + 3, y + 0.3, 2 }} }} }} end"
    );
    tick(demo(&format!("{} {walls}", ambients(1000))))
}

/// `count` triggers on a grid 10 m apart, and a tenth as many actors who run across it at 10 m/s.
fn triggers(count: usize) -> f64 {
    tick(demo(&format!(
        "local triggers, side = require('triggers'), math.floor(math.sqrt({count}))
         for i = 0, {count} - 1 do
           triggers.volume{{ sphere = {{ center = {{ i % side * 10, i // side * 10, 0 }}, radius = 4 }}, enter = function() end, leave = function() end }}
         end
         for i = 1, {count} / 10 do
           local x, y, turn = math.random(10 * side), math.random(10 * side), i
           actors.spawn{{ position = {{ x, y, 0 }} }}:move_to({{ x + 200 * math.cos(turn), y + 200 * math.sin(turn), 0 }}, 20)
         end"
    )).set("script_budget", 200))
}

/// A project in a folder of its own, with the demo's content and scripts.
fn demo_copy() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in
        ["content", "scripts"].into_iter().flat_map(|part| walkdir::WalkDir::new(Path::new(DEMO).join(part))).flatten()
    {
        let copy = folder.path().join(entry.path().strip_prefix(DEMO).unwrap());
        if entry.path().is_dir() {
            std::fs::create_dir(copy).unwrap()
        } else {
            _ = std::fs::copy(entry.path(), copy).unwrap()
        }
    }
    folder
}

/// The median seconds from saving a level's script, in a live run, to its new version's `print`.
fn save_to_running(level: &str) -> f64 {
    let (folder, (sender, printed)) = (demo_copy(), std::sync::mpsc::channel());
    let builder = Runtime::builder(folder.path()).level(level).watch().messages(move |record| {
        if let hark::Event::Print { text: "new" } = record.event {
            sender.send(Instant::now()).unwrap();
        }
    });
    let (live, mut mixer) = builder.live().unwrap();
    let path = folder.path().join(format!("scripts/levels/{level}.lua"));
    let (source, began, mut times) = (std::fs::read_to_string(&path).unwrap(), Instant::now(), Vec::new());
    std::thread::scope(|scope| {
        let editor = scope.spawn(move || {
            for round in 0..21 {
                std::thread::sleep(std::time::Duration::from_millis(53));
                let saved = Instant::now();
                std::fs::write(&path, format!("print('new') -- {round}\n{source}")).unwrap();
                times.push((printed.recv().unwrap() - saved).as_secs_f64());
            }
            times.sort_by(f64::total_cmp);
            times[10]
        });
        while !editor.is_finished() {
            mixer.fill(&mut [0.0; 2 * TICK]);
            std::thread::sleep(std::time::Duration::from_secs_f64(
                (live.played() - began.elapsed().as_secs_f64()).max(0.0),
            ));
        }
        editor.join().unwrap()
    })
}

/// Seconds for the tick that reloads `script`.
fn reload(script: &str) -> f64 {
    let mut offline = demo(script).offline().unwrap();
    run(&mut offline, 5);
    best(|| {
        offline.edit("scripts/main.lua", Some(script.as_bytes())).unwrap();
        seconds(|| run(&mut offline, 1))
    })
}

/// A graph that is one chain of `count` nodes.
fn chain(count: usize) -> String {
    format!(
        "local nodes, edges = {{ n0 = {{ 'Logic:Any' }} }}, {{}}
         for i = 1, {count} do
           nodes['n' .. i] = {{ 'Logic:Any' }} edges[i] = ('n%d.out -> n%d.in1'):format(i - 1, i)
         end
         local g = require('flow').graph('g', {{ nodes = nodes, edges = edges }})"
    )
}

/// Seconds for `count` scenarios of ten seconds each on the demo's walk, on every core. One in `listening` measures the sound.
fn scenarios(count: usize, listening: usize) -> f64 {
    let (folder, source) = (
        demo_copy(),
        format!(
            "for i = 1, {count} do it('case ' .. i, {{ seed = i }}, function()
           wait(10) expect.sound('sounds/player/steps.fsb'):to_play() expect.cache():to_peak_below(9)
           if i % {listening} == 0 then expect.audio():not_to_be_silent() end
         end) end"
        ),
    );
    let path = folder.path().join("a.test.lua");
    std::fs::write(&path, source).unwrap();
    seconds(|| assert_eq!(hark::Scenarios::new(Runtime::builder(folder.path())).path(path).assert(), count))
}

fn main() {
    let step = "'sounds/player/steps.fsb#grass_1'";
    let lines: [(&str, &str, &dyn Fn() -> f64); _] = [
        ("hints.load and unload, two cached banks", "ns", &|| {
            lua_call(
                "hints.load('pistol_fp'):wait() hints.unload('pistol_fp')",
                "hints.load('pistol_fp') hints.unload('pistol_fp')",
                100_000,
            )
        }),
        ("sound.play", "ns", &|| lua_call("", &format!("sound.play({step})"), 2000)),
        ("actor:play with three options", "ns", &|| {
            lua_call(
                "local a = actors.spawn()",
                &format!("a:play({step}, {{ volume = 0.5, pitch = 1.1, radius = 30 }})"),
                2000,
            )
        }),
        ("actor:set of a position", "ns", &|| {
            lua_call("local a = actors.spawn()", "a:set{ position = { i, 0, 0 } }", 100_000)
        }),
        ("events.emit to one handler", "ns", &|| {
            lua_call("events.on('x', function() end)", "events.emit('x', i)", 100_000)
        }),
        ("a tick with nothing to do", "µs", &|| tick(demo(""))),
        ("a tick with 100,000 sleeping tasks", "µs", &|| tick(demo("for i = 1, 1e5 do tasks.spawn(wait, 999) end"))),
        ("a tick with 1,000 ambients, 64 heard", "µs", &|| tick(demo(&ambients(1000)))),
        ("a tick with 100,000 ambients, 64 heard", "µs", &|| tick(demo(&ambients(100_000)))),
        ("a tick with those 1,000 and 10,000 walls", "µs", &|| walls(10_000)),
        ("a tick with 10,000 triggers, 1,000 moving", "µs", &|| triggers(10_000)),
        ("a tick with 100,000 triggers, 10,000 moving", "µs", &|| triggers(100_000)),
        ("a value through a flow node", "ns", &|| lua_call(&chain(1000), "g:send('n0.in1')", 100) / 1000.0),
        ("from a save to the new script running", "ms", &|| save_to_running("tunnel")),
        ("reload of 1,000 ambients", "ms", &|| reload(&ambients(1000))),
        ("reload of 10,000 ambients", "ms", &|| reload(&ambients(10_000))),
        ("reload of 1,000 flow nodes", "ms", &|| reload(&chain(1000))),
        ("reload of 10,000 flow nodes", "ms", &|| reload(&chain(10_000))),
        ("1,000 scenarios, a tenth with sound", "s", &|| scenarios(1000, 10)),
        ("1,000 scenarios, all with sound", "s", &|| scenarios(1000, 1)),
        ("check of the demo", "ms", &|| seconds(|| hark::check(Runtime::builder(DEMO), 60.0).unwrap())),
        ("the battle at 1,000 triggers a second", "x real time", &battle),
        ("a 3D voice and frame from a PCM bank", "ns", &|| voices("sounds/weapons/pistol.fsb#fire_1")),
        ("a 3D voice and frame from an IMA bank", "ns", &|| voices("sounds/battle/guns.fsb#rifle_near_1")),
        ("start with 10,000 preload entries", "ms", &|| preloads(10_000)),
        ("start with 100,000 preload entries", "ms", &|| preloads(100_000)),
        ("save and load with 1,000 ambients", "ms", &|| save_and_load(1000)),
        ("save and load with 10,000 ambients", "ms", &|| save_and_load(10_000)),
        ("open and render 32 s of a module", "ms", &|| module(|decoder| decoder.for_each(|_| Ok(())).unwrap())),
        ("open a module and seek ten hours in", "ms", &|| {
            module(|decoder| drop(decoder.read(36_000 * u64::from(RATE), 1)))
        }),
        ("open the demo and render a second", "ms", &|| {
            best(|| seconds(|| run(&mut Runtime::builder(DEMO).messages(|_| {}).offline().unwrap(), 100)))
        }),
        ("import and load a mission of 3,875 nodes", "ms", &mission),
        ("heap for a one-hour stream", "KiB", &hour_long_stream),
    ];
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, unit, measure) in lines.into_iter().filter(|line| line.0.contains(&filter)) {
        let scale = [("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("KiB", 1.0 / 1024.0)]
            .into_iter()
            .find(|scale| scale.0 == unit)
            .map_or(1.0, |scale| scale.1);
        println!("{name:44}{:10.2} {unit}", measure() * scale);
    }
}
