//! Imports point down only, by the picture of the layers in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each folder of `src`, with its row from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let picture = page.split("```").nth(1).unwrap().lines().skip(1);
    // A row's description starts in column 24.
    let names =
        |(row, line): (usize, &str)| Vec::from_iter(line[..24].split_whitespace().map(|name| (name.into(), row)));
    picture.enumerate().flat_map(names).collect()
}

/// What `source` names at the crate's root, from a module that lies `depth` under it.
fn imports(source: &str, depth: usize) -> BTreeSet<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(code).join("\n").replace(&"super::".repeat(depth), "crate::");
    let first_name = |path: &str| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().into();
    code.split("crate::").skip(1).map(first_name).collect()
}

/// The imports that are of no lower folder. A re-export at the root, or a `crate::{..}`, could hide one, so they count.
fn upward(path: &Path, source: &str) -> Vec<String> {
    let (rows, folder) = (rows(), path.iter().next().unwrap().to_str().unwrap());
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let is_lower = |name: &String| rows.get(name).is_some_and(|&row| row > rows[folder]);
    imports(source, depth).into_iter().filter(|name| name != folder && !is_lower(name)).collect()
}

#[test]
fn imports_point_down() {
    let (src, mut folders) = (Path::new(ROOT).join("src"), BTreeSet::new());
    for entry in walkdir::WalkDir::new(&src).min_depth(2) {
        let file = entry.unwrap().into_path();
        if file.extension().is_some_and(|ending| ending == "rs") {
            let path = file.strip_prefix(&src).unwrap();
            assert_eq!(upward(path, &std::fs::read_to_string(&file).unwrap()), [""; 0], "{}", path.display());
            folders.insert(path.iter().next().unwrap().to_str().unwrap().to_string());
        }
    }
    assert_eq!(folders, rows().into_keys().collect(), "the picture and src differ");
}

#[test]
fn an_import_that_points_up_or_sideways_is_found() {
    for (path, source, found) in [
        ("world/zones.rs", "use crate::base::Map; use super::Shape; // engine\n/// [`crate::Engine`]", &[][..]),
        ("loader/handle.rs", "fn f(_: &crate::engine::Engine, _: crate::mixer::Cut) {}", &["engine", "mixer"]),
        ("world/zones.rs", "use super::super::script::Host;", &["script"]),
        ("world/mod.rs", "use super::script::Host;", &["script"]),
        ("world/mod.rs", "use crate::Engine; use crate::{base, engine};", &["", "Engine"]),
    ] {
        assert_eq!(upward(Path::new(path), source), found, "{source}");
    }
}
