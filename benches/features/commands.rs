//! The program's commands, from start to exit.

use crate::timing::*;
use hark::Runtime;
use std::path::Path;
use std::process::Command;

pub const LINES: &[Line] = &[
    ("hark render of a second", "ms", || hark(Path::new(DEMO), "render --seconds 1 -o OUT.wav")),
    ("hark render of 30 seconds", "ms", || hark(Path::new(DEMO), "render --seconds 30 -o OUT.wav")),
    ("hark render of the battle, with a report", "ms", || {
        hark(Path::new(DEMO), "render --level battle --seconds 33 -o OUT.wav --report OUT.html")
    }),
    ("hark check of the demo", "ms", || hark(Path::new(DEMO), "check")),
    ("hark import of 4,000 nodes", "ms", || import(4000)),
    ("hark import of 40,000 nodes", "ms", || import(40_000)),
    ("import and load a mission of 3,875 nodes", "ms", mission),
    ("100 scenarios, a tenth with sound", "s", || scenarios(100, 10)),
    ("1,000 scenarios, a tenth with sound", "s", || scenarios(1000, 10)),
    ("1,000 scenarios, all with sound", "s", || scenarios(1000, 1)),
];

/// `OUT` stands for a file in a scratch folder.
fn hark(project: &Path, arguments: &str) -> f64 {
    best(|| {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("out").display().to_string();
        let mut command = Command::new(env!("CARGO_BIN_EXE_hark"));
        command.current_dir(project).args(arguments.split(' ').map(|argument| argument.replace("OUT", &out)));
        seconds(|| assert!(command.output().unwrap().status.success(), "{command:?}"))
    })
}

/// Graphs of 40 delays in a row.
fn import(nodes: usize) -> f64 {
    let node = |id| format!("<Node Id='{id}' Class='Time:Delay'><Inputs delay='{id}'/></Node>");
    let edge = |id| format!("<Edge nodeOut='{}' portOut='out' nodeIn='{id}' portIn='in'/>", id - 1);
    let (row, edges) = ((0..40).map(node).collect::<String>(), (1..40).map(edge).collect::<String>());
    let graph =
        |id| format!("<Entity Name='e{id}'><FlowGraph><Nodes>{row}</Nodes><Edges>{edges}</Edges></FlowGraph></Entity>");
    let (folder, graphs) = (demo_copy(), (0..nodes / 40).map(graph).collect::<String>());
    std::fs::write(folder.path().join("a.xml"), format!("<Mission><Objects>{graphs}</Objects></Mission>")).unwrap();
    hark(folder.path(), "import a.xml -o OUT.lua")
}

/// Seconds to import the corpus's mission of 3,875 nodes, and to run the script's first tick.
fn mission() -> f64 {
    let Some(path) = corpus("flowgraph/crysis_sphere_mission.xml") else { return f64::NAN };
    best(|| {
        seconds(|| {
            let imported = hark::import(demo(""), &hark::vfs::File::at(&path), false).unwrap();
            run(&mut demo(&imported.lua).offline().unwrap(), 1);
        })
    })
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
