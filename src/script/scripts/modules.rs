//! `require`. A module's body runs once, as a script of its own. Its functions then act for whoever calls them.

use super::{file_of, in_opening, paths, source_digest};
use crate::base::{AssetPath, Result, bail, suggest};
use crate::script::{diagnose, host_state};
use crate::vfs::mod_prefix;
use mlua::{Lua, Value};

macro_rules! libraries {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../../scripts/lib/", $name, ".lua")))),+]
    };
}

/// The name and the source of each library that is built in. A project's own `scripts/lib` comes first.
pub const LIBRARIES: &[(&str, &str)] = libraries!(
    "flow",
    "flow/areas",
    "flow/emitters",
    "flow/graph",
    "flow/music",
    "flow/values",
    "flow/logic",
    "flow/sound",
    "flow/time",
    "flow/world",
    "hark/check",
    "hark/expect",
    "hark/expectation",
    "hark/happenings",
    "hark/kept",
    "hark/scenario",
    "items",
    "precache",
    "trackview",
    "trackview/timeline",
    "triggers"
);

pub fn require(lua: &Lua, name: &str) -> Result<Value> {
    let path = AssetPath::new(&name.strip_suffix(".lua").unwrap_or(name).replace('.', "/"))?;
    let key = format!("{}lib/{path}", mod_prefix(host_state(lua).engine.caller.name()));
    let loaded = host_state(lua).scripts.modules.get(&key).cloned();
    let result = match loaded {
        Some(Some(value)) => Ok(value),
        Some(None) => bail!("'{name}' requires itself, directly or through other modules"),
        None => load(lua, &key, path.as_str()),
    };
    let mut host = host_state(lua);
    let inherited = host.scripts.get(&key).map(|module| module.uses.clone()).unwrap_or_default();
    let own = paths(&key).into_iter().chain([key.clone()]).map(|used| (used, true));
    host.depend_on(own.chain(inherited));
    match (&result, host.scripts.get(&key)) {
        (Err(error), Some(_)) if host.trial.is_some() => host.report(error.clone()),
        (Err(_), Some(_)) => host.close(&key),
        _ => {}
    }
    result
}

fn load(lua: &Lua, key: &str, name: &str) -> Result<Value> {
    let mut host = host_state(lua);
    let library = LIBRARIES.iter().find(|library| library.0 == name).map(|library| library.1);
    let file =
        file_of(&host.project, key).map(|file| file.text().map(|text| (file.name().to_string(), text))).transpose()?;
    let digest = source_digest(file.as_ref().map(|file| &*file.1));
    // An unchanged copy of a library is that library.
    let (chunk, source) = match (file.filter(|file| Some(&*file.1) != library), library) {
        (Some(file), _) => file,
        (None, Some(source)) => (format!("{}{name}", diagnose::OWN_CHUNK), source.to_string()),
        (None, None) => {
            let files = [mod_prefix(key), ""]
                .into_iter()
                .flat_map(|prefix| host.project.list(&format!("{prefix}scripts/lib/")));
            let own = files.filter_map(|(path, _)| path.as_str().split_once("scripts/lib/")?.1.strip_suffix(".lua"));
            let built_in = LIBRARIES.iter().map(|library| library.0).filter(|name| !name.contains('/'));
            bail!("there is no '{name}' in scripts/lib{}", suggest(name, own.chain(built_in)));
        }
    };
    host.scripts.sources.insert(key.into(), digest);
    let (owner, body) = host.compile(lua, key, &chunk, &source)?;
    host.scripts.modules.insert(key.into(), None);
    host.scripts.set_stopped(key, false);
    let outer = host.engine.caller.act_for(owner);
    drop(host);
    let result = in_opening(lua, owner, || body.call::<Value>(name));

    let mut host = host_state(lua);
    host.engine.caller.act_for(outer);
    host.scripts.modules.remove(key);
    host.end_opening(owner, result.is_err());
    let value = result.map_err(|error| host.scripts.explain(&error, None))?;
    let value = if value.is_nil() { Value::Boolean(true) } else { value };
    if let Some(table) = value.as_table().filter(|_| chunk.starts_with(diagnose::OWN_CHUNK)) {
        table.set_readonly(true);
    }
    host.scripts.modules.insert(key.into(), Some(value.clone()));
    Ok(value)
}
