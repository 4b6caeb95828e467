//! `--report`, and auditions.

use crate::measure::*;
use crate::project::*;
use std::process::Command;

/// It has a sound, a hint, a trigger, a zone and an error that are each named like markup.
fn hostile(seconds: &str) -> Project {
    let script = "local evil = '</script><img src=x onerror=\"document.title=1\"><!--'
        hints.define(evil, { 'tone.wav' }) hints.load(evil) events.emit(evil)
        zones.add{ name = evil, sphere = { center = {0, 0, 0}, radius = 3 } }
        require('triggers').volume{ name = evil, zone = evil }
        sound.play('tone.wav', { loop = true, volume = 0.5 })
        sound.play('dc.wav', { position = {0, 99, 0}, radius = 9 })
        sound.play('</script>') error(evil)";
    let project = Project::new().file("scripts/main.lua", script);
    assert_eq!(project.hark(&["render", "--seconds", seconds, "-o", "x.wav", "--report", "r.html"]).0, 1);
    project
}

#[test]
fn the_report_is_one_page_in_which_names_stay_text() {
    let page = std::fs::read_to_string(hostile("2").path("r.html")).unwrap();
    assert_eq!(
        (page.matches("</script>").count(), page.matches("<img").count(), page.matches("://").count()),
        (3, 0, 0)
    );
    let data = page.split("application/json\">").nth(1).unwrap().split("</script>").next().unwrap();
    let unheard = &serde_json::from_str::<serde_json::Value>(data).unwrap()["unheard"];
    let row = |index: usize| ["sound", "reason", "place"].map(|key| unheard[index][key].as_str().unwrap()).join(" ");
    assert_eq!([row(0), row(1)], ["</script> not_found scripts/main.lua:7", "dc.wav out_of_range scripts/main.lua:6"]);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_report_works_in_a_browser() {
    for seconds in ["2", "70"] {
        let project = hostile(seconds);
        let output = Command::new("python3")
            .arg(format!("{ROOT}/tests/drive_report.py"))
            .arg(project.path("r.html"))
            .output()
            .unwrap();
        let seen: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(
            (&seen["errors"], &seen["title"], &seen["images"]),
            (&serde_json::json!([]), &"main: Hark report".into(), &0.into())
        );
        assert_eq!(
            (&seen["rows"], &seen["found"]),
            (&serde_json::json!(["</script>", "dc.wav"]), &serde_json::json!(["dc.wav"]))
        );
        assert_near(seen["duration"].as_f64().unwrap(), seconds.parse().unwrap(), 0.001);
        assert_near(seen["rms"].as_f64().unwrap(), 0.125, 0.002);
        assert!(seen["ranges"][0] != seen["ranges"][1] && seen["played"] == true && seen["redrawn"] == true, "{seen}");
    }
}

#[test]
fn a_sound_a_bank_or_a_module_is_auditioned_in_place_of_a_script() {
    let project = Project::new().file("scripts/main.lua", "error('not this')");
    let render = |arguments: &[&str]| {
        let (status, out, errors) = project.hark(&[&["render", "-o", "x.wav"], arguments].concat());
        assert_eq!(status, 0, "{errors}");
        (out, Sound::read(&project.path("x.wav")))
    };
    let (dry, wet) = (render(&["Tone.wav"]).1, render(&["content/tone.wav", "--reverb", "hall"]).1);
    assert_near(frequency(&dry.part(0, 0.1..0.9)), 1000.0, 0.1);
    assert!(dry.extent().len() <= 48_000 && rms(&wet.part(0, 1.2..1.5)) > 0.003);
    let bank = format!("{ROOT}/content/sounds/weapons/handling.fsb");
    assert_eq!((render(&[&bank]).0.lines().count(), &render(&[&format!("{bank}#Reload")]).0[..8]), (2, "reload ("));
    assert!(rms(&render(&[&format!("{ROOT}/content/music/cave.it#4"), "--seconds", "1"]).1.samples) > 0.01);
    assert_has(&project.hark(&["render", "-o", "x.wav", &format!("{bank}#relod")]).2, "did you mean 'reload'?");
    assert_eq!(project.hark(&["render", "-o", "x.wav", "tone.wav", "--reverb", "hal"]).0, 2);
}

#[test]
fn samples_that_are_named_by_numbers_are_auditioned_as_themselves() {
    let project = Project::new().wav("in/1.wav", &tone(500.0, 0.5, 48_000)).wav("in/2.wav", &tone(800.0, 0.5, 48_000));
    assert_eq!(project.hark(&["bank", "build", "content/in", "-o", "b.fsb"]).0, 0);
    for (sound, span) in [("b.fsb#2", 0.1..0.4), ("b.fsb", 0.65..0.95)] {
        assert_eq!(project.hark(&["render", sound, "-o", "x.wav"]).0, 0);
        assert_near(frequency(&Sound::read(&project.path("x.wav")).part(0, span)), 800.0, 0.5);
    }
}
