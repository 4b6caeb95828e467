//! Flow graphs, reloads and saves.

use crate::calls::lua_call;
use crate::timing::*;
use hark::{Runtime, TICK};
use std::time::Instant;

pub const LINES: &[Line] = &[
    ("a value through a flow node", "ns", || lua_call(&chain(1000), "g:send('n0.in1')", 100) / 1000.0),
    ("from a save to the new script running", "ms", || save_to_running("tunnel")),
    ("reload of 1,000 ambients", "ms", || reload(&ambients(1000))),
    ("reload of 10,000 ambients", "ms", || reload(&ambients(10_000))),
    ("reload of 1,000 flow nodes", "ms", || reload(&chain(1000))),
    ("reload of 10,000 flow nodes", "ms", || reload(&chain(10_000))),
    ("save and load with 1,000 ambients", "ms", || save_and_load(1000)),
    ("save and load with 10,000 ambients", "ms", || save_and_load(10_000)),
];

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
            quantile(times, 0.5)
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
