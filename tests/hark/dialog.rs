//! Voice lines, subtitles and markers.

use crate::project::*;

#[test]
fn lines_queue_by_speaker_in_the_current_language_with_a_fallback() {
    let project = Project::new()
        .set("language", "French")
        .wav("localization/english/hq/go.wav", &[0.1; 4800])
        .wav("localization/french/hq/go.wav", &[0.1; 9600])
        .wav("localization/english/hq/stop.wav", &[0.1; 4800])
        .file("content/localization/french/hq/go.txt", "\u{feff}Allez-y !\r\n")
        .file("content/localization/english/hq/stop.txt", "Stop.");
    let script = "local a, b = actors.spawn{ name = 'a' }, actors.spawn{ name = 'b' }
        events.on('subtitle', function(text, who) print(now(), who:get('name'), text) end)
        local first, second = dialog.say(a, 'HQ\\\\go'), dialog.say(a, 'hq/stop')
        dialog.say(b, 'hq/stop') dialog.say(actors.spawn{ position = {999, 0, 0} }, 'hq/stop')
        wait(0.1) print(first:duration(), second:status()) print(second:wait(), now())";
    assert_eq!(project.prints(1.0, script), "0.01 a Allez-y !, 0.01 b Stop., 0.2 pending, 0.21 a Stop., finished 0.3");
}

#[test]
fn a_missing_line_names_where_it_was_looked_for() {
    let (_, lines) = Project::new().attempt(0.1, "print(dialog.say(nil, 'hq/go'):reason())");
    assert_eq!(lines.errors, ["scripts/main.lua:1: 'localization/english/hq/go' was not found in content/"]);
    assert_eq!(lines.printed(), "not_found");
}

#[test]
fn cue_points_fire_markers_on_every_lap() {
    let project = Project::new();
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let cue = |id, frame| [words(&[id, 0]), b"data".into(), words(&[0, 0, frame])].concat();
    let cues = [b"cue ".into(), words(&[76, 3]), cue(7, 36_000), cue(1, 12_000), cue(2, 48_000)].concat();
    let labels = [&b"LIST"[..], &words(&[22]), b"adtllabl", &words(&[9, 1]), b"step\0\0"].concat();
    let wav = [std::fs::read(project.path("content/dc.wav")).unwrap(), cues, labels].concat();
    let project = project.file("content/cued.wav", wav);
    let script = |options: &str| {
        format!(
            "local v = sound.play('cued.wav', {{ {options} }}) events.on('marker', function(name, voice) print(now(), name, voice == v) end)"
        )
    };
    assert_eq!(project.prints(1.5, &script("loop = true")), "0.26 step true, 0.76 7 true, 1.26 step true");
    assert_eq!(project.prints(1.5, &script("pitch = 2")), "0.13 step true, 0.38 7 true, 0.5 2 true");
}
