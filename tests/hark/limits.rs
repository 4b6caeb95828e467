//! Input past a limit is refused by name, by a `hark` that has little memory and time.
#![cfg(target_os = "linux")]

use crate::measure::assert_has;
use crate::project::*;
use crate::seeds;

/// 768 MiB of address space, and 20 seconds of the processor.
const CAPS: &str = "ulimit -v 786432; ulimit -t 20";
const RENDER: &str = "render --seconds 0.05 -o out.wav";

#[track_caller]
fn refuses(project: &Project, command: &str, cause: &str) {
    let (status, _, errors) = project.hark_after(CAPS, command);
    assert_has(&errors, cause);
    assert_eq!(status, 1, "{errors}");
}

fn script(text: &str) -> Project {
    Project::new().file("scripts/main.lua", text)
}

/// Pads a file with zeros, which take no room on the disk.
fn grown(project: Project, path: &str, bytes: u64) -> Project {
    std::fs::File::options().append(true).create(true).open(project.path(path)).unwrap().set_len(bytes).unwrap();
    project
}

#[test]
fn a_file_that_is_too_large() {
    for (path, command, limit) in [
        ("hark.toml", RENDER, "64.00 MiB"),
        ("scripts/main.lua", RENDER, "64.00 MiB"),
        ("a.xml", "inspect a.xml", "64.00 MiB"),
        ("a.t3d", "import a.t3d -o a.lua", "64.00 MiB"),
        ("saves/a.save", RENDER, "256.00 MiB"),
        ("a.rec", "render --replay a.rec -o out.wav", "256.00 MiB"),
        ("content/dc.wav", "inspect content/dc.wav", "16.00 GiB"),
    ] {
        let project = grown(script("game.load('a')"), path, 17 << 30);
        refuses(&project, command, &format!("{path}: it is larger than the limit of {limit}"));
    }
    let module = grown(Project::empty().file("a.it", "IMPM"), "a.it", 1 << 30);
    refuses(&module, "inspect a.it", "a.it: it has 1073741824 bytes, over the limit of 67108864 for a module");
}

#[test]
fn a_sound_that_decodes_to_too_much() {
    let mut wav = Project::new().read("content/dc.wav");
    wav[40..44].fill(255);
    let project = grown(
        script("assert(sound.load('in/a.wav'):wait())").file("content/in/a.wav", wav),
        "content/in/a.wav",
        2 << 30,
    );
    refuses(&project, RENDER, "content/in/a.wav: no room for it: that takes 2.00 GiB");
    refuses(&project, "bank build content/in -o a.fsb", "a.wav: it decodes to 2.00 GiB, over the limit of 1.00 GiB");

    let project = Project::empty().file("a.fsb", seeds::fsb3_or_4(4, 0x200, u32::MAX, &[0; 64]));
    refuses(&project, "bank extract a.fsb -o out", "a.fsb: it decodes to 16.00 GiB, over the limit of 1.00 GiB");
    assert_eq!(project.names(""), ["a.fsb"]);
}

#[test]
fn a_bank_whose_samples_all_share_their_data() {
    let (bank, count) = (seeds::fsb3_or_4(4, 0x8, 1 << 20, &vec![0; 1 << 20]), 30_000);
    let (first, duplicate, data) = (&bank[48..128], &bank[128..208], &bank[208..]);
    let sizes = seeds::words(&[count, 80 * count]);
    let bank = [b"FSB4", &sizes[..], &bank[12..48], first, &duplicate.repeat(count as usize - 1), data].concat();
    refuses(&Project::empty().file("a.fsb", bank), "inspect a.fsb", "a.fsb: it decodes to 58.59 GiB, over the limit");
}

#[test]
fn cue_points_that_share_a_long_label() {
    let chunk = |id: &[u8], body: &[u8]| [id, &seeds::words(&[body.len() as u32]), body].concat();
    let cues = [seeds::words(&[2000]), seeds::words(&[7, 0, 0, 0, 0, 9]).repeat(2000)].concat();
    let label = chunk(b"labl", &[seeds::words(&[7]), vec![b'a'; 1_000_000]].concat());
    let extras = [chunk(b"cue ", &cues), chunk(b"LIST", &[b"adtl", &label[..]].concat())].concat();
    let project = Project::empty().file("a.wav", [Project::new().read("content/dc.wav"), extras].concat());
    let (status, out, errors) = project.hark_after(CAPS, "inspect a.wav --json");
    assert_eq!((status, out.matches(&format!("\"{}\"", "a".repeat(255))).count()), (0, 2000), "{errors}");
}

#[test]
fn a_count_that_no_file_could_back() {
    let mut flac = seeds::FLAC.to_vec();
    flac[22..26].fill(255);
    let (status, _, said) = Project::empty().file("a.flac", flac).hark_after(CAPS, "inspect a.flac");
    assert_eq!((status, &*said), (0, "warning: a.flac: it is cut short: 10007 of 4294967295 frames are there\n"));

    let changed = |kind, file: &[u8], from, to| {
        seeds::sealed(kind, String::from_utf8(seeds::unsealed(file)).unwrap().replace(from, to).as_bytes())
    };
    let save = changed("save", include_bytes!("../stored/version-1.save"), "\"h\",1]", "\"h\",16777216]");
    refuses(&script("game.load('a')").file("saves/a.save", save), RENDER, "more than 1048576 references to hints");
    let recording = include_bytes!("../stored/version-1.recording");
    let endless = changed("recording", recording, ":38400}", ":9223372036854775808}");
    refuses(&script("").file("a.rec", endless), "render --replay a.rec -o out.wav", "a WAV file holds 4 GiB at most");
}

#[test]
fn nesting_that_is_too_deep() {
    let deep = |open: &str| open.repeat(1_000_000);
    let save = format!("{{\"states\":[[\"main\",{}", deep("["));
    for (path, bytes, cause) in [
        (
            "content/Libs/GameAudio/AudioPreloads.xml",
            deep("<a>").into(),
            ".xml:1: elements nest deeper than the limit of 64",
        ),
        ("hark.toml", format!("voices = {}", deep("[")).into(), "hark.toml:1: "),
        ("scripts/main.lua", format!("x = {}", deep("{")).into(), "main.lua:1: Exceeded allowed recursion depth"),
        (
            "saves/a.save",
            seeds::sealed("save", save.as_bytes()),
            "a.save: the save is damaged: recursion limit exceeded",
        ),
    ] {
        refuses(&script("game.load('a')").file(path, bytes), RENDER, cause);
    }
    refuses(
        &script("for _ = 1, 1e5 do state.t = { state.t } end game.save('a')"),
        RENDER,
        "nests more than 32 tables deep",
    );
}

#[test]
fn a_level_with_too_many_parts() {
    let attributes: String = (0..100_000).map(|number| format!(" a{number}=''")).collect();
    let area = format!(
        "<a><Entity Name='a' Id='1'><Points>{}</Points><Entities>{}</Entities></Entity></a>",
        "<Point/>".repeat(9000),
        "<Entity Id='1'/>".repeat(9000)
    );
    for (name, text, cause) in [
        (
            "a.xml",
            format!("<a>{}", "<a/>".repeat(15 << 20)),
            "a.xml:1: there are more elements and attributes than the limit",
        ),
        ("a.xml", format!("<a{attributes}/>"), "a.xml:1: an element has more attributes than the limit of 1024"),
        ("a.xml", area, "a.xml:1: the linked areas have more than 262144 points in all"),
        ("a.t3d", "Begin Actor Class=A\nEnd Actor\n".repeat(2 << 20), "there are more lines of actors than the limit"),
    ] {
        refuses(&Project::empty().file(name, text), &format!("import {name} -o a.lua"), cause);
    }
}

#[test]
fn a_pak_that_expands_too_far() {
    let project = script("").file("scripts/a.pak", seeds::pak(&[("lib/a.lua", &vec![b' '; 80 << 20])]));
    refuses(&project, RENDER, "scripts/a.pak: it unpacks to more than ");
}

#[test]
fn a_patch_that_is_too_deep_or_too_wide() {
    let chain = |parts: &str| {
        script(&format!(
            "sound.define('p0', {{ sound = 'dc.wav' }})
             for n = 1, DEPTH do local p = 'p' .. n - 1 sound.define('p' .. n, {{ layers = {{ {parts} }} }}) end sound.play('p' .. DEPTH)"
        ).replace("DEPTH", if parts == "p" { "1000" } else { "12" }))
    };
    refuses(&chain("p"), RENDER, "patch 'p1000': it nests more than 32 deep");
    refuses(&chain("p, p, p, p, p, p"), RENDER, "patch 'p12': one play of it has over 64 sounds");
    refuses(
        &script("local p = 'dc.wav' for _ = 1, 1e5 do p = { layers = { p } } end sound.define('p', p)"),
        RENDER,
        "nests 16 deep",
    );
}

#[test]
fn events_that_come_too_fast() {
    for (text, cause) in [
        ("events.on('x', function() events.emit('x') end) events.emit('x')", "start each other more than 48 deep"),
        ("while true do events.emit('x') end", "a script may emit 100000 events in one tick at most"),
        ("while true do sound.play('dc.wav') end", "200000"),
        ("while true do tasks.after(0, 'x') end", "200000"),
        ("while true do dialog.say(nil, 'a') end", "a speaker can have 1024 lines waiting at most"),
    ] {
        refuses(&script(text).wav("localization/english/a.wav", &[0.5]), RENDER, cause);
    }
}

#[test]
fn a_very_long_name_does_not_break_a_table() {
    let name = "n".repeat(70_000);
    let project = Project::empty()
        .bank("a.fsb", 1)
        .preloads(&format!("<GameHints><{name}><File name='a.fsb'/></{name}></GameHints>"));
    let (status, out, _) = project.hark(&["check"]);
    assert!(status == 0 && out.contains(&name) && out.len() < 71_000, "{status} {}", out.len());
}

#[test]
#[cfg(unix)]
fn a_web_of_links_is_cut_short() {
    let project = (0..=30).fold(Project::new(), |project, depth| project.file(&format!("web/{depth}/a.txt"), ""));
    for (depth, name) in (0..30).flat_map(|depth| [(depth, "l"), (depth, "r")]) {
        std::os::unix::fs::symlink(format!("../{}", depth + 1), project.path(&format!("web/{depth}/{name}"))).unwrap();
    }
    std::os::unix::fs::symlink("../web/0", project.path("content/web")).unwrap();
    let lines = project.attempt(0.1, "print(content.exists('dc.wav'))").1;
    assert_has(&lines.errors[0], "past the limit of 4096 links to folders");
    assert_eq!(lines.printed(), "true");
}

#[test]
fn a_very_long_source_keeps_its_rate() {
    let project = Project::empty().wav("in/long.wav", &vec![0.0; (1 << 25) + 1]);
    let (status, _, errors) = project.hark(&["bank", "build", "content/in", "-o", "a.fsb", "--quality", "0"]);
    assert_has(&errors, "long.wav: it keeps its rate, since it has over 33554432 frames");
    assert_eq!((status, &project.inspect(project.path("a.fsb"))["sounds"][0]["rate"]), (0, &48_000.into()));
}
