//! Typed files, as editors and checkouts change them.

use crate::errors::error_of;
use crate::project::*;
use crate::seeds;
use hark::vfs::File;
use hark::{Recording, Runtime};

fn utf16(text: &str) -> Vec<u8> {
    [0xFF, 0xFE].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect()
}

/// `read` must give the same for each form of `text` as for the text itself. This gives that.
#[track_caller]
fn same_in_every_form<T: PartialEq + std::fmt::Debug>(text: &str, read: impl Fn(Vec<u8>) -> T) -> T {
    let (expected, ended) = (read(text.into()), format!("{}\n", text.trim_end()));
    let (crlf, unended) = (ended.replace('\n', "\r\n"), text.trim_end().into());
    let big_endian = utf16(&ended).chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
    let spaced = ended.replace('\n', " \t\n") + "\n";
    let forms = [format!("\u{feff}{crlf}"), ended.replace('\n', "\r"), spaced, unended, crlf.clone()].map(Vec::from);
    for (form, number) in forms.into_iter().chain([utf16(&crlf), big_endian]).zip(0..) {
        assert_eq!(read(form), expected, "form {number}");
    }
    expected
}

#[test]
fn a_recording_and_a_save_open_in_every_form() {
    let recording = |bytes: Vec<u8>| Recording::from_bytes(&bytes).unwrap().to_bytes().unwrap();
    same_in_every_form(include_str!("../stored/version-1.recording"), recording);
    let script = "if not level.name() then game.load('old') wait(9) end";
    let project = Project::new().wav("ramp.wav", &[0.5]).file("scripts/levels/vale.lua", "print(state.visits)");
    let save = |bytes| project.clone().file("saves/Old.SAVE", bytes).attempt(0.1, script).1.printed();
    assert_eq!(same_in_every_form(include_str!("../stored/version-1.save"), save), "1");
}

#[test]
fn a_level_imports_the_same_in_every_form() {
    let project = Project::empty();
    let level = seeds::LEVEL.replace("Town.Wind", "Town.Föhn");
    for (name, text, part) in [("É 1.XML", seeds::MISSION, "town:café:murmur"), ("É 1.T3D", &level, "Town.Föhn")] {
        let import = |bytes: Vec<u8>| {
            hark::import(Runtime::builder(project.root()), &File::memory(name, bytes.into()), false).unwrap().lua
        };
        assert!(same_in_every_form(text, import).contains(part));
    }
}

#[test]
fn a_level_in_a_code_page_is_refused_at_its_line() {
    let file = File::memory("a.t3d", (*b"Begin Map\nBegin Actor Class=Light Name=T\xfcr\nEnd Actor\nEnd Map").into());
    let error = hark::formats::t3d::read(&file).err().unwrap();
    assert_eq!(error.to_string(), "a.t3d:2: this is not UTF-8 text; save the file as UTF-8");
}

#[test]
fn settings_scripts_and_subtitles_read_the_same_in_every_form() {
    let project = Project::new().wav("localization/français/garde/arrêt là.wav", &[0.5]);
    let files = [
        ("hark.toml", "# été\nLanguage = 'Français'\n"),
        ("scripts/lib/Défi un.lua", "-- été\nevents.on('subtitle', function(text) print(text) end)\n"),
        ("content/Localization/Français/Garde/Arrêt là.TXT", "Arrêtez-vous là !\n"),
    ];
    for (path, text) in files {
        let run = |bytes| {
            let project = files.iter().fold(project.clone(), |project, (path, text)| project.file(path, text));
            project.file(path, bytes).prints(0.1, "require('défi un') dialog.say(nil, 'garde/arrêt là')")
        };
        assert_eq!(same_in_every_form(text, run), "Arrêtez-vous là !");
    }
}

#[test]
fn a_scenario_and_its_baseline_pass_in_every_form_and_folder() {
    let files = [
        (
            "Mon jeu é/tests/Deep Down/a.test.lua",
            "it('dit', function()\nevents.emit('é') expect.trace():to_match_baseline()\nend)",
        ),
        ("Mon jeu é/tests/baselines/deep-down/a/dit.txt", "hark-trace 1\n0.00000 emit é\n"),
    ];
    for (path, text) in files {
        let run = |bytes| {
            let project = files.iter().fold(Project::empty(), |project, (path, text)| project.file(path, text));
            let project = project.file(path, bytes);
            hark::Scenarios::new(Runtime::builder(project.path("Mon jeu é"))).assert()
        };
        assert_eq!(same_in_every_form(text, run), 1);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let xml = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?>\r\n<preloaddata><GAMEHINTS><Été><file NAME='Sons\\Été.WAV'/></Été></GAMEHINTS></preloaddata>"
        )
    };
    let latin = |text: String| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    for preloads in [
        utf16(&xml("UTF-16")),
        latin(xml("ISO-8859-1")),
        format!("\u{feff}{}", xml("utf-8")).into(),
        xml("utf-16").into(),
    ] {
        let project =
            Project::new().wav("sons/été.wav", &[0.5]).file("content/LIBS/gameaudio/audiopreloads.XML", preloads);
        let project = project
            .file("Hark.toml", utf16("Voices = 7\r\n"))
            .file("scripts/levels/é.lua", utf16("-- é\r\nprint(hints.load('éTÉ'):wait())"));
        assert_eq!(project.prints(0.1, "print(settings.get('voices')) level.load('É')"), "7, true");
    }
    let ambiguous = Project::new().file("scripts/levels/old.lua", b"\nprint('\xe9')");
    assert_eq!(
        error_of(&ambiguous, "level.load('old')"),
        "scripts/levels/old.lua:2: this is not UTF-8 text; save the file as UTF-8"
    );
}
