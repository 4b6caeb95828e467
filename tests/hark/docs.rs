//! The manual is true: generated pages are current, and examples run.

use crate::measure::{Sound, assert_has};
use crate::project::*;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};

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

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap().replace("\r\n", "\n")
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.is_file()).chain([Path::new(ROOT).join("README.md")])
}

/// The language and the text of each block of code.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Each page's blocks of one language. The tutorial's run in order, in a test of their own.
fn examples(language: &str) -> Vec<String> {
    let text: String = pages().filter(|page| !page.ends_with("tutorial.md")).map(read).collect();
    let found = Vec::from_iter(blocks(&text).filter(|block| block.0 == language).map(|block| block.1.to_string()));
    assert!(!found.is_empty());
    found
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

#[test]
fn links_lead_to_files_and_headings_and_the_readme_lists_every_page() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let mut broken = Vec::new();
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !(target.exists() && (heading.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || read("README.md").contains(&format!("(docs/{name})")), "{name} is not listed");
    }
    assert_eq!(broken, [""; 0]);
}

/// Whether Hark has a quoted word, a setting, a library's function, or a call with these keys.
fn is_a_name(name: &str, reference: &str) -> bool {
    let (call, keys) = name.trim_end_matches('}').split_once('{').unwrap_or((name, ""));
    let after = |start: &str, end: &str| Some(reference.split_once(start)?.1.split(end).next().unwrap());
    if let Some(parameters) = after(&format!("- `{call}("), ")") {
        let class = parameters.rsplit(' ').next().unwrap().trim_end_matches('?');
        let table = after(&format!("### {class}\n"), "###").unwrap_or("");
        return keys.split_terminator(", ").all(|key| table.contains(&format!("\n| `{key}` |")));
    }
    match name.split_once('.') {
        Some((module, function)) => {
            Project::empty().prints(0.1, &format!("print(type(require('{module}').{function}))")) == "function"
        }
        None => hark::Settings::find(name).is_ok() || name.starts_with('"') && reference.contains(name),
    }
}

#[test]
fn the_names_that_stand_for_those_of_other_engines_exist() {
    let (page, reference) = (read("docs/names.md"), hark::reference::manual());
    let column = page.lines().filter_map(|line| line.split(" | ").nth(1));
    let names = Vec::from_iter(column.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    assert!(names.len() > 60);
    assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !is_a_name(name, &reference))), [""; 0]);
    for wrong in ["Voice:halt", "sound.play{slot, now}", "flow.chart", "s_Nothing", "\"nothing\""] {
        assert!(!is_a_name(wrong, &reference), "{wrong}");
    }
}

/// Someone who follows the tutorial.
struct Reader {
    project: Project,
    folder: PathBuf,
    /// `hark play`, whose output goes to the file `log`.
    playing: Option<Child>,
    /// How much of the log came before the last edit.
    seen: usize,
}

impl Reader {
    /// The lines under a command are parts of its output, and it fails only if one of them is an error.
    fn run(&mut self, line: &str, expected: &str) {
        let words = Vec::from_iter(line.split(' '));
        let mut command = self.project.command(&words[1..]);
        command.current_dir(&self.folder);
        match words[..] {
            ["cd", folder] => self.folder.push(folder),
            ["hark", "play"] => {
                let log = std::fs::File::create(self.project.path("log")).unwrap();
                command.env("PULSE_SERVER", format!("unix:{}", self.project.path("none").display()));
                self.playing = Some(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
                self.watch(expected);
            }
            ["hark", ..] => {
                let output = command.output().unwrap();
                let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
                expected.lines().for_each(|part| assert_has(&said, part));
                assert_eq!(output.status.code(), Some(expected.contains("error: ").into()), "{line}: {said}");
            }
            _ => panic!("cannot run {line}"),
        }
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.project.path("log")).unwrap_or_default()
    }

    fn watch(&self, expected: &str) {
        let began = Instant::now();
        while let Some(missing) = expected.lines().find(|part| !self.log()[self.seen..].contains(part)) {
            assert!(began.elapsed() < Duration::from_secs(30), "no {missing:?} in:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn save(&mut self, path: &str, text: &str) {
        self.seen = self.log().len();
        std::fs::write(self.project.path(self.folder.join(path).to_str().unwrap()), text).unwrap();
    }

    fn edit(&mut self, path: &str, diff: &str) {
        let side =
            |other| String::from_iter(diff.split_inclusive('\n').filter(|l| !l.starts_with(other)).map(|l| &l[1..]));
        let text = read(self.folder.join(path));
        assert_eq!(text.matches(&side('+')).count(), 1, "{diff}");
        self.save(path, &text.replace(&side('+'), &side('-')));
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.playing.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
    }
}

#[test]
fn the_tutorial_can_be_followed_in_an_empty_folder() {
    let project = Project::empty();
    let mut reader = Reader { folder: project.root().into(), project, playing: None, seen: 0 };
    for (language, text) in blocks(&read("docs/tutorial.md")) {
        // A file's or a diff's first line gives its path.
        let (first, rest) = text.split_once('\n').unwrap();
        let path = first.split(' ').nth(1).unwrap();
        match language {
            "console" => {
                let steps = text.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap());
                steps.for_each(|(line, expected)| reader.run(line, expected));
            }
            "lua" | "xml" => reader.save(path, text),
            "diff" => reader.edit(path, rest),
            "log" => reader.watch(text),
            _ => panic!("cannot follow a block of {language}"),
        }
    }
    assert_eq!(Sound::read(&reader.folder.join("harbour.wav")).left().len(), 480_000);
}
