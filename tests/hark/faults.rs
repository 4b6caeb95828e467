//! Things that go wrong during a run. Each is reported, the rest plays on, and no earlier file is damaged.

mod paks;
mod side_files;

use crate::measure::*;
use crate::project::*;
use crate::seeds;
use hark::vfs::File;
use hark::{Live, Mixer};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

/// What must go on unharmed. It is in memory from the start.
const BED: &str = "sound.play('dc.wav', { loop = true })";
const STEADY: f32 = 0.5 * HALF_POWER as f32;
const STREAM: &str = "sound.load('s.wav', { type = 'stream' })";

fn project() -> Project {
    Project::new().wav("s.wav", &[0.25; 4 * 48_000]).preloads("<Global><File name='dc.wav'/></Global>")
}

/// A file that calls `before` at each read.
fn hooked(name: &str, bytes: &[u8], before: impl Fn() -> io::Result<()> + Clone + Send + Sync + 'static) -> File {
    struct Hooked<F>(Cursor<Arc<[u8]>>, F);
    impl<F: Fn() -> io::Result<()>> Read for Hooked<F> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            self.1().and_then(|()| self.0.read(out))
        }
    }
    impl<F> Seek for Hooked<F> {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.0.seek(to)
        }
    }
    let bytes = Arc::<[u8]>::from(bytes);
    File::custom(name, move || Ok(Box::new(Hooked(Cursor::new(bytes.clone()), before.clone()))))
}

/// Plays a tick at a time, never ahead of the scripts, until `done` says so of what was last heard.
#[track_caller]
fn play_until(live: &Live, mixer: &mut Mixer, mut done: impl FnMut(f32) -> bool) {
    for _ in 0..30_000 {
        std::thread::sleep(std::time::Duration::from_millis(2));
        if live.lock().engine().now() >= live.played() + 0.005 {
            let heard = Vec::from_iter(mixer.take(2 * hark::TICK));
            assert!(heard.iter().all(|&sample| sample >= STEADY), "the rest did not play on");
            if done(heard[0]) {
                return;
            }
        }
    }
    panic!("it never happened");
}

#[test]
fn a_panic_inside_a_decoder_or_a_read_error_fails_that_sound_alone() {
    type Fault = fn() -> io::Result<()>;
    let faults: [(Fault, _); _] = [
        (|| panic!("inside the library's own read"), "it is damaged in a way that broke its decoder"),
        (|| Err(io::Error::other("bad sector")), "bad sector"),
    ];
    let project = project().set("s_AllowStreamFileCaching", 0).set("play_deadline", 3600);
    for (fault, cause) in faults {
        // It strikes in the header, or once that has been read.
        for (kind, at_once) in [("resident", true), ("resident", false), ("stream", true), ("stream", false)] {
            let script = format!(
                "{BED} local first = sound.load('x', {{ type = 'stream' }}) first:wait() events.emit('header')
                 sound.load('x', {{ type = '{kind}' }}) local reason = sound.play('x', {{ volume = 0.001 }}):wait()
                 {STREAM} print(reason, sound.load('tone.wav'):wait(), sound.play('s.wav', {{ start = 3.9 }}):wait())"
            );
            let prepare = || {
                let ((builder, log), armed) = (project.builder(&script), Arc::new(AtomicBool::new(at_once)));
                let trigger = armed.clone();
                let file = hooked("content/x", seeds::FLAC, move || if armed.load(Relaxed) { fault() } else { Ok(()) });
                let builder = builder.mount("content/x", file).trace(move |record| {
                    trigger.fetch_or(matches!(record.event, hark::Event::Emit { name: "header" }), Relaxed);
                });
                (builder, log)
            };
            let [(offline, first), (live, second)] = [prepare(), prepare()];
            assert!(Sound::render(&mut offline.offline().unwrap(), 0.5).samples.iter().all(|&sample| sample >= STEADY));
            let (live, mut mixer) = live.live().unwrap();
            play_until(&live, &mut mixer, |_| !second.lines().printed.is_empty());
            for lines in [first.lines(), second.lines()] {
                let expected = ("failed true finished".into(), vec![format!("content/x: {cause}")]);
                assert_eq!((lines.printed(), lines.errors), expected, "{kind}, {at_once}");
            }
        }
    }
}

#[test]
fn a_stalled_disk_is_reported_and_its_stream_comes_back() {
    let (project, disk) = (project().set("s_AllowStreamFileCaching", 0), Arc::new(RwLock::new(())));
    let (builder, log) = project.builder(&format!("{BED} {STREAM} sound.play('s.wav', {{ loop = true }})"));
    let gate = disk.clone();
    let file = hooked("content/s.wav", &project.read("content/s.wav"), move || gate.read().map(drop).or(Ok(())));
    let (live, mut mixer) = builder.mount("content/s.wav", file).live().unwrap();
    let warned = |part: &str| log.lines().warnings.iter().any(|warning| warning.contains(part));
    play_until(&live, &mut mixer, |heard| heard == 1.5 * STEADY);
    let stall = disk.write().unwrap();
    play_until(&live, &mut mixer, |heard| heard == STEADY && warned("has gaps") && warned("the disk has stalled"));
    drop(stall);
    play_until(&live, &mut mixer, |heard| heard == 1.5 * STEADY);
    assert_eq!(log.lines().errors, [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_deleted_file_plays_on_if_it_is_open_and_otherwise_fails_alone() {
    let project = project().set("s_AllowStreamFileCaching", 0);
    let play = "print(sound.play('s.wav'):wait())";
    let mut run = project.start(&format!("{BED} {STREAM} {play} {play}"));
    std::fs::remove_file(project.path("content/s.wav")).unwrap();
    assert_near(run.wait(3.9).gain(), 1.5, 1e-6);
    assert_near(run.wait(0.3).gain(), 1.0, 1e-6);
    assert_eq!(run.lines().printed(), "finished, failed");
    assert_has(&run.errors(), "content/s.wav: No such file");
}

#[test]
fn a_stream_never_plays_a_new_file_by_the_old_ones_header() {
    let project = project().set("s_AllowStreamFileCaching", 0);
    let mut run = project.start(&format!("{BED} {STREAM} wait(0.1) sound.play('s.wav')"));
    project.wav_as("s.wav", &[0.125; 8000], 8000, 1, None);
    assert_near(run.wait(0.9).gain(), 1.25, 1e-3);
    assert_eq!(run.errors(), "content/s.wav: it has changed since its header was read");
}

#[test]
fn a_bank_that_is_replaced_during_its_load_is_read_again() {
    let project = project().set("disk", "dvd").bank("b.fsb", 100);
    let mut run = project.start(&format!("{BED} print(cache.file('b.fsb'):wait(), sound.play('b.fsb#a'):duration())"));
    run.wait(0.05);
    project.bank("b.fsb", 375);
    assert_near(run.wait(1.0).gain(), 1.5, 1e-6);
    assert_eq!(run.printed(), "true 4");
    assert_eq!(run.lines().warnings, ["content/b.fsb: it changed during its load, and is read again"]);
    assert_eq!(run.offline.engine().cache_stats().used, 96_000 + 384_000);
}

#[test]
fn a_pak_that_is_replaced_is_not_read_by_its_old_listing() {
    let (project, wav) = (project(), project().read("content/s.wav"));
    let project = project.file("content/a.pak", seeds::pak(&[("p.wav", &wav)]));
    let mut run = project.start(&format!("{BED} wait(0.1) sound.play('p.wav')"));
    project.file("content/a.pak", seeds::pak(&[("other.wav", &wav)]));
    assert_near(run.wait(0.2).gain(), 1.0, 1e-6);
    assert_eq!(run.errors(), "content/a.pak/p.wav: its pak has changed since it was listed");
}

#[test]
fn a_script_that_is_cut_off_anywhere_is_named_and_the_old_version_plays_on() {
    let script =
        "do sound.play('dc.wav', { loop = true, id = 'é' })\n events.on('ask', function() print('whole') end) end";
    let mut run = project().start(script);
    for length in 1..script.len() {
        assert_has(&run.edit("scripts/main.lua", &script.as_bytes()[..length]).errors(), "scripts/main.lua:");
        assert_eq!(run.emit("ask").printed(), "whole");
    }
    assert!(run.sound.samples.iter().all(|&sample| sample == STEADY));
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "alsa")))]
fn with_no_device_the_same_events_happen_at_the_same_times() {
    let script =
        "for i = 1, 3 do sound.play('dc.wav', { delay = i / 777, pitch = 8 }):wait() events.emit('done') end quit()";
    let project = project().file("scripts/main.lua", script);
    let [played, rendered] = ["play", "render -o a.wav"].map(|command| {
        let (status, _, said) =
            project.hark_after("export PULSE_SERVER=unix:$PWD/none", &format!("{command} --trace t"));
        assert_eq!((status, said.contains("no audio device")), (0, command == "play"));
        let trace = String::from_utf8(project.read("t")).unwrap();
        Vec::from_iter(trace.lines().filter(|line| !line.contains("late_tick")).map(String::from))
    });
    assert_eq!((played.iter().filter(|line| line.contains("voice_end")).count(), &played), (3, &rendered));
}

/// A write past the first 50 KiB of a file fails, as on a disk that is full.
#[cfg(target_os = "linux")]
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 100";

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_every_earlier_output_as_it_was() {
    let script = "for _ = 1, 5000 do events.emit('x') end";
    let project = project().file("scripts/main.lua", script).bank("b.fsb", 200);
    for (command, file) in [
        ("render --seconds 9 -o out/a.wav", "a.wav"),
        ("render --seconds 0.01 -o a.wav --trace out/a.jsonl", "a.jsonl"),
        ("bank extract content/b.fsb -o out", "a.wav"),
        ("bank build content -o out/a.fsb", "a.fsb"),
    ] {
        let path = format!("out/{file}");
        let (status, _, errors) = project.clone().file(&path, "precious").hark_after(FULL_DISK, command);
        assert_has(&errors, &format!("error: {path}: cannot write it: "));
        assert_eq!((status, project.read(&path), project.names("out")), (1, b"precious".into(), vec![file.into()]));
        std::fs::remove_file(project.path(&path)).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_fails_a_save_and_the_game_goes_on_with_the_earlier_one() {
    let script = format!(
        "{BED} if state.text then print(state.text) else
           state.text = 'earlier' game.save('s') state.text = ('x'):rep(1e5) tasks.spawn(game.save, 's') wait() game.load('s')
         end"
    );
    let project = project().file("scripts/main.lua", script);
    let (status, out, errors) = project.hark_after(FULL_DISK, "render --seconds 0.05 -o a.wav");
    assert_has(&errors, "s.save: cannot write it: ");
    assert_eq!((status, &*out, project.names("saves")), (1, "earlier\n", vec!["s.save".into()]));
    assert_near(Sound::read(&project.path("a.wav")).gain(0.045), 1.0, 1e-3);
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_a_render_with_nothing_written_and_a_play_with_its_recording() {
    use crate::watch::Playing;
    let script = format!("{BED} wait(0.1) print('under way') repeat for _ = 1, 1e5 do end wait() until false");
    let project = project().file("scripts/main.lua", script).file("out/a.wav", "precious");
    let arguments = ["render", "--seconds", "3600", "-o", "out/a.wav", "--trace", "out/a.jsonl"];
    let mut render = Playing::start(project.command(&arguments));
    render.expect("under way");
    assert_eq!(render.interrupt(), Some(1));
    render.expect("interrupted; nothing was written");
    assert_eq!((project.read("out/a.wav"), project.names("out").len()), (b"precious".into(), 1));

    let mut play = Playing::new(&project, &["--record", "out/a.rec"]);
    play.expect("under way");
    assert_eq!((play.interrupt(), project.names("out").len()), (Some(0), 2));
    assert!(hark::Recording::open(&project.path("out/a.rec")).unwrap().frames() >= 4800);
}
