//! The manual is true: generated pages are current, and examples run.

use crate::measure::Sound;
use crate::project::*;
use std::path::Path;

#[test]
fn generated_files_are_current() {
    let generated = [
        ("docs/lua.md", hark::reference::manual()),
        ("docs/settings.md", hark::reference::settings()),
        ("scripts/types/hark.d.lua", hark::reference::stubs()),
    ];
    for (path, text) in generated {
        let stored = std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap_or_default();
        assert!(stored.replace("\r\n", "\n") == text, "{path} is stale; run `cargo run --example reference`");
    }
}

/// Each page's blocks of one language.
fn examples(language: &str) -> Vec<String> {
    let pages = Path::new(ROOT)
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .chain([Path::new(ROOT).join("README.md")]);
    let text: String = pages.map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let blocks: Vec<_> = text
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_string())
        .collect();
    assert!(!blocks.is_empty());
    blocks
}

/// A copy of the demo, so that examples may save.
fn demo() -> Project {
    let files =
        ["content", "scripts"].into_iter().flat_map(|folder| walkdir::WalkDir::new(Path::new(ROOT).join(folder)));
    files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .fold(Project::empty(), |project, path| {
            project.file(path.strip_prefix(ROOT).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap())
        })
}

#[test]
fn lua_examples_run_on_the_demos_content() {
    let project = demo();
    for example in examples("lua") {
        let (mut offline, log) = project.open(&example);
        Sound::render(&mut offline, 12.0);
        let lines = log.lines();
        assert!(
            lines.errors.is_empty() && lines.warnings.is_empty(),
            "{example}\n{:?} {:?}",
            lines.errors,
            lines.warnings
        );
        // A comment that starts with `-->` gives a line that the example prints.
        for expected in example.lines().filter_map(|line| line.split_once("--> ")) {
            assert!(
                lines.printed.iter().any(|line| line.replace('\t', " ") == expected.1),
                "{example}\n{:?}",
                lines.printed
            );
        }
    }
}

#[test]
fn xml_examples_are_read_without_complaint() {
    for example in examples("xml") {
        let path = if example.contains("<PreloadData") {
            "content/Libs/GameAudio/AudioPreloads.xml"
        } else {
            "content/Scripts/GameRules/PrecacheLists.xml"
        };
        let project = demo().file(path, &example).file("scripts/levels/walk.lua", "");
        assert_eq!(project.run(0.1, "level.load('walk', { mode = 'multiplayer' })").1.warnings, [""; 0]);
    }
}

#[test]
fn commands_in_the_docs_succeed() {
    let project = demo();
    let commands = examples("console").concat();
    for command in commands.lines().filter_map(|line| line.strip_prefix("$ hark ")) {
        let (status, _, errors) = project.hark(&command.split_whitespace().collect::<Vec<_>>());
        assert_eq!(status, 0, "hark {command}: {errors}");
    }
}

#[test]
fn scenarios_in_the_docs_pass() {
    let project = demo().file("tests/docs.test.lua", examples("lua test").concat());
    hark::Scenarios::new(hark::Runtime::builder(project.root())).assert();
}
