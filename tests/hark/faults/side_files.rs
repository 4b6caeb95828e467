//! The files that editors and operating systems leave in a project.

use crate::project::*;
use crate::seeds;

/// How macOS's `._` files start. It is neither text nor sound.
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X\xB0\xFF";
const SIDE_FILES: [&str; 16] = [
    "._a.wav",
    "._a.lua",
    "._a.pak",
    "._a.test.lua",
    ".DS_Store",
    "__MACOSX/a.wav",
    "__MACOSX/lib/a.lua",
    ".git/a.pak",
    "Thumbs.db",
    "Desktop.ini",
    "a.wav~",
    "#a.lua#",
    ".#a.lua",
    ".a.lua.swp",
    "4913",
    "a.lua___jb_tmp___",
];

fn littered(project: Project, folders: &[&str]) -> Project {
    let paths = folders.iter().flat_map(|folder| SIDE_FILES.map(|name| format!("{folder}/{name}")));
    let project = paths.fold(project, |project, path| project.file(&path, APPLE_DOUBLE));
    // Emacs's lock is a link that leads nowhere.
    #[cfg(unix)]
    for folder in folders {
        std::os::unix::fs::symlink("user@host.1", project.path(&format!("{folder}/.#b.lua"))).unwrap();
    }
    project
}

#[test]
fn side_files_are_not_listed_in_folders_paks_or_mods() {
    let mut packed = Vec::from(SIDE_FILES.map(|name| (name, APPLE_DOUBLE)));
    packed.extend([("in\\._b.wav", APPLE_DOUBLE), ("./packed.txt", b"")]);
    let project = Project::empty().file("content/a.pak", seeds::pak(&packed));
    let project = project.file("content/lines/4913/#1.txt", "").file("mods/4913/content/modded.txt", "");
    let project = project.file("mods/__MACOSX/content/a.wav", "").file("mods/.old/content/b.wav", "");
    let (offline, log) = littered(project, &["content", "mods/4913/content"]).open("");
    assert_eq!(offline.content(), ["a.pak", "lines/4913/#1.txt", "modded.txt", "packed.txt"]);
    assert_eq!(log.lines().errors, [""; 0]);
}

#[test]
fn side_files_change_nothing_that_check_says() {
    let project = Project::new().file("scripts/main.lua", "sound.play('dc.wav')").file("scripts/levels/a.lua", "");
    let before = project.hark(&["check"]);
    assert_eq!(before.0, 0);
    let folders = ["content", "scripts", "scripts/lib", "scripts/levels", "mods/a/scripts"];
    assert_eq!(littered(project, &folders).hark(&["check"]), before);
}

#[test]
fn side_files_are_no_scenarios_and_no_samples_of_a_bank() {
    let project = Project::new().file("scripts/main.lua", "").file("tests/a.test.lua", "it('runs', function() end)");
    let project = littered(project, &["tests", "content"]);
    let (status, out, errors) = project.hark(&["test"]);
    assert_eq!((status, &*errors), (0, ""), "{out}");
    let (status, _, errors) = project.hark(&["bank", "build", "content", "-o", "a.fsb"]);
    assert!(status == 0 && !errors.contains("skipped"), "{errors}");
    assert_eq!(project.inspect("a.fsb")["sounds"].as_array().unwrap().len(), 3);
}

#[test]
fn a_new_project_may_share_its_folder_with_side_files_that_it_does_not_replace() {
    let project = Project::empty().file("a/.DS_Store", "").file("b/.gitignore", "mine");
    assert_eq!(["a", "b"].map(|folder| project.hark(&["new", folder]).0), [0, 1]);
}
