//! Playing on a real sound server. These run only when they are named, and need PulseAudio's `parec`.

use crate::timing::*;
use hark::{Builder, DeviceEvent, Event, Live, Runtime, Speakers};
use std::io::{BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub const LINES: &[Line] = &[
    ("live: from play to the device, median", "ms", || quantile(latencies(), 0.5)),
    ("live: from play to the device, 99th percentile", "ms", || quantile(latencies(), 0.99)),
    ("live: ten minutes of battle with reloads", "underruns", battle),
];

static UNDERRUNS: AtomicU32 = AtomicU32::new(0);

fn play(builder: Builder) -> (Speakers, Live) {
    let (live, mixer) = builder.live().unwrap();
    let buffer = Duration::from_secs_f64(live.lock().engine().settings().device_buffer);
    let report = |event| match event {
        DeviceEvent::Underrun(_) => _ = UNDERRUNS.fetch_add(1, Relaxed),
        other => panic!("{other}"),
    };
    (Speakers::open(mixer, buffer, report).unwrap(), live)
}

/// From each of a script's plays to its sound on the device's monitor. The recorder's own delay counts too.
fn latencies() -> Vec<f64> {
    let script = "sound.load('sounds/ui/chime.wav') wait(3)
        while true do print() local voice = sound.play('sounds/ui/chime.wav') wait(0.02) voice:stop() wait(0.11) end";
    let (sender, played) = std::sync::mpsc::channel();
    let _playing = play(demo(script).messages(move |_| _ = sender.send(Instant::now())));
    let mut parec = Command::new("parec");
    parec.args("-d @DEFAULT_MONITOR@ --format=float32le --channels=1 --rate=48000 --latency-msec=2 --raw".split(' '));
    let mut parec = parec.stdout(Stdio::piped()).spawn().unwrap();
    let (mut heard, mut sample, mut silence) = (BufReader::new(parec.stdout.take().unwrap()), [0; 4], 0);
    let mut times = Vec::new();
    while times.len() < 200 {
        heard.read_exact(&mut sample).unwrap();
        let silent = f32::from_le_bytes(sample) == 0.0;
        if !silent && silence > 3000 {
            times.push(played.recv().unwrap().elapsed().as_secs_f64());
        }
        silence = if silent { silence + 1 } else { 0 };
    }
    parec.kill().and_then(|()| parec.wait()).unwrap();
    times
}

/// The battle is kept at its height, and its script is saved every five seconds.
fn battle() -> f64 {
    static LATE: AtomicU32 = AtomicU32::new(0);
    let folder = demo_copy();
    let path = folder.path().join("scripts/levels/battle.lua");
    let source = std::fs::read_to_string(&path).unwrap();
    let source = format!(
        "{} intensity = 10 tasks.every(1.7, function() shell(15) end)",
        source.split_once("wait(0.1)").unwrap().0
    );
    std::fs::write(&path, &source).unwrap();
    let builder = Runtime::builder(folder.path()).level("battle").watch().messages(|_| {});
    let (_speakers, live) = play(
        builder.trace(|record| _ = LATE.fetch_add(matches!(record.event, Event::LateTick { .. }).into(), Relaxed)),
    );
    UNDERRUNS.store(0, Relaxed);
    for round in 0..120 {
        sleep(Duration::from_secs(5));
        std::fs::write(&path, format!("{source} -- {round}")).unwrap();
    }
    assert_eq!(live.lock().engine().errors(), 0);
    println!("{} ticks were late", LATE.load(Relaxed));
    UNDERRUNS.load(Relaxed).into()
}
