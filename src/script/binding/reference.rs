//! The Lua reference, the settings table and the editor's stubs, made from the declarations that the program runs.

use super::Binding;
use super::handle::CLASSES;
use crate::base::{CacheState, Classes, Field, Group, Reason, Settings, Slot, Status, Word};
use crate::script::api::{self, AREAS};
use std::collections::BTreeSet;

/// The tables that calls give back, each with its fields as `name type`.
const RESULTS: [(&str, &[&str]); 6] = [
    (
        "Entry",
        &[
            "file string",
            "state State",
            "group Group",
            "refs integer",
            "bytes integer",
            "requests integer",
            "needed integer?",
        ],
    ),
    ("Failure", &["file string", "reason Reason", "needed integer?"]),
    ("Stats", &["budget integer", "used integer", "groups table<Group, integer>", "streams integer"]),
    ("Report: Stats", &["text string", "projects Loaded[]", "cached Entry[]", "uncached Entry[]", "map string?"]),
    ("Loaded", &["name string", "bytes integer?", "children Loaded[]"]),
    ("Element", &["tag string", "line integer", "attributes table<string, string>", "children Element[]"]),
];

/// The functions of Luau's that the libraries use, beyond Lua 5.1.
const LUAU: &str = "
---@generic T
---@param original T
---@return T
function table.clone(original) end

---@return any ...
function debug.info(target, what) end

---@return integer?
function table.find(list, value) end

---@return table
function table.move(list, first, last, to, target) end";

fn aliases() -> [(&'static str, String); 6] {
    fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
        words.into_iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join("|")
    }
    fn words<W: Word>() -> String {
        quoted(W::ALL.iter().map(|word| word.as_str()))
    }
    [
        ("Vector", "number[]|{ x: number, y: number, z: number }".into()),
        ("Slot", format!("integer|{}", quoted(Slot::NAMES))),
        ("Status", words::<Status>()),
        ("Reason", words::<Reason>()),
        ("State", words::<CacheState>()),
        ("Group", words::<Group>()),
    ]
}

/// Each parameter's name and type, without a method's own handle.
fn parameters(binding: &Binding, classes: &mut Classes) -> Vec<(&'static str, String)> {
    let own = binding
        .parameters
        .iter()
        .map(|parameter| (parameter.name, (parameter.kind)(classes)))
        .skip(usize::from(binding.method().is_some()));
    own.map(|(name, kind)| if kind == "..." { ("...", "any".into()) } else { (name, kind) }).collect()
}

/// The name of every call, such as `wait`, `sound.play` or `Voice:stop`.
pub fn names() -> impl Iterator<Item = &'static str> {
    api::all().map(|binding| binding.name)
}

/// The files that give an editor completion, by their paths from a project's `scripts` folder.
pub fn editor_files() -> Vec<(String, String)> {
    let libraries =
        crate::script::LIBRARIES.iter().map(|(name, source)| (format!("lib/{name}.lua"), source.to_string()));
    let scenario = include_str!("../../../scripts/types/scenario.d.lua");
    libraries.chain([("types/hark.d.lua".into(), stubs()), ("types/scenario.d.lua".into(), scenario.into())]).collect()
}

/// `hark.d.lua`, for LuaLS.
pub fn stubs() -> String {
    let mut lines =
        vec!["---@meta".to_string(), "-- Generated from Hark's bindings. Do not edit.".into(), String::new()];
    lines.extend(aliases().map(|(name, kind)| format!("---@alias {name} {kind}")));
    lines.push("\n--- This script's own plain data, which saves keep.\n---@type table<any, any>\nstate = {}".into());
    lines.push(LUAU.into());
    for class in CLASSES.into_iter().chain(["Player: Actor"]) {
        lines.push(format!("\n---@class {class}\nlocal {} = {{}}", class.split(':').next().unwrap_or(class)));
    }
    let (mut classes, mut globals) = (Classes::new(), BTreeSet::new());
    for binding in api::all().filter(|binding| binding.name != "require") {
        let global = binding.name.split('.').next().filter(|_| binding.method().is_none());
        if let Some(module) = global.filter(|&global| globals.insert(global) && global != binding.name) {
            lines.push(format!("\n{module} = {{}}"));
        }
        let parameters = parameters(binding, &mut classes);
        lines.push(format!("\n---{}", binding.help));
        lines.extend(parameters.iter().map(|(name, kind)| match kind.strip_suffix('?') {
            Some(kind) => format!("---@param {name}? {kind}"),
            None => format!("---@param {name} {kind}"),
        }));
        lines.extend((!binding.returns.is_empty()).then(|| format!("---@return {}", binding.returns)));
        let names: Vec<_> = parameters.iter().map(|parameter| parameter.0).collect();
        lines.push(format!("function {}({}) end", binding.name, names.join(", ")));
    }
    lines.push(format!(
        "\nhark = {{\n{}}}",
        globals.iter().map(|name| format!("  {name} = {name},\n")).collect::<String>()
    ));
    for (class, fields) in classes {
        lines.push(format!("\n---@class (exact) {class}"));
        lines.extend(
            fields.iter().map(|Field { key, kind, help }| format!("---@field {key}? {kind} # {}", help.trim())),
        );
    }
    for (class, fields) in RESULTS {
        lines.push(format!("\n---@class {class}"));
        lines.extend(fields.iter().map(|field| format!("---@field {field}")));
    }
    lines.join("\n") + "\n"
}

fn cell(kind: &str) -> String {
    format!("`{}`", kind.replace('|', "\\|"))
}

/// `docs/lua.md`.
pub fn manual() -> String {
    let mut lines = vec![
        "# Lua reference\n".to_string(),
        "Generated from the bindings. [Scripting](scripting.md) has the rules that all calls share. `?` marks what may be nil.".into(),
    ];
    let mut classes = Classes::new();
    for (area, bindings) in AREAS {
        lines.push(format!("\n## {area}\n"));
        for binding in bindings {
            let parameters: Vec<_> =
                parameters(binding, &mut classes).iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
            let returns = if binding.returns.is_empty() { String::new() } else { format!(" -> {}", binding.returns) };
            let (help, closed) = (binding.help.trim(), if binding.open_to_mods { "" } else { " Not for mods." });
            lines.push(format!("- `{}({}){returns}`\n  {help}{closed}", binding.name, parameters.join(", ")));
        }
    }
    lines.push("\n## Tables that calls take".into());
    for (class, fields) in classes {
        lines.push(format!("\n### {class}\n\n| key | type | meaning |\n|---|---|---|"));
        lines.extend(
            fields.iter().map(|Field { key, kind, help }| format!("| `{key}` | {} | {} |", cell(kind), help.trim())),
        );
    }
    lines.push("\n## Other types\n\n| type | is |\n|---|---|".into());
    lines.extend(aliases().map(|(name, kind)| format!("| {name} | {} |", cell(&kind))));
    lines.extend(RESULTS.map(|(class, fields)| {
        format!(
            "| {class} | {} |",
            fields.iter().map(|f| cell(&f.replacen(' ', ": ", 1))).collect::<Vec<_>>().join(", ")
        )
    }));
    lines.join("\n") + "\n"
}

/// `docs/settings.md`.
pub fn settings() -> String {
    let defaults = Settings::default();
    let rows = Settings::ALL.iter().map(|setting| {
        let default = defaults.get(setting.name).map(|value| value.to_string()).unwrap_or_default();
        format!("| `{}` | {default} | {} |\n", setting.name, setting.help.trim())
    });
    "# Settings\n\nGenerated from the table of settings. Put them in `hark.toml` as `name = value`, give them to a command as\n\
     `--set NAME=VALUE`, which wins, or change them from a script with `settings.set`. Names ignore letter case.\n\n\
     | name | default | meaning |\n|---|---|---|\n"
        .to_string()
        + &rows.collect::<String>()
}
