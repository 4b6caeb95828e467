use super::with;
use crate::base::{AssetPath, Result};
use crate::formats::xml::Element;
use crate::script::binding::bindings;
use crate::script::budget::work;
use crate::script::{host_state, scripts};
use mlua::{Lua, Table};

fn tree(lua: &Lua, element: &Element) -> Result<Table> {
    let table = lua.create_table()?;
    work::add(100 + 20 * element.attributes.len() as u64);
    table.raw_set("tag", &*element.name)?;
    table.raw_set("line", element.line)?;
    table.raw_set(
        "attributes",
        lua.create_table_from(element.attributes.iter().map(|(key, value)| (key.to_lowercase(), &**value)))?,
    )?;
    let children = lua.create_table()?;
    for child in &element.children {
        children.raw_push(tree(lua, child)?)?;
    }
    table.raw_set("children", children)?;
    Ok(table)
}

bindings! {
    /// Whether `content/` has this file, loose or in a pak.
    pub fn "content.exists"(lua, path: AssetPath) -> "boolean" {
        with(lua, |engine| engine.cache().vfs.get(path.as_str()).is_some())
    }

    /// The sound files in a folder and those under it, in order.
    pub fn "content.sounds"(lua, folder: AssetPath) -> "string[]" {
        let paths = with(lua, |engine| engine.cache().sounds_under(&format!("{folder}/")));
        work::add(2 * work::ENTRY * paths.len() as u64);
        lua.create_sequence_from(paths.iter().map(AssetPath::as_str))?
    }

    /// The root of an XML file, or nil if there is no such file. Attributes' names are in lower case.
    /// A body that reads one as it opens is reloaded when the file changes.
    pub fn "content.xml"(lua, path: AssetPath) -> "Element?" {
        let mut host = host_state(lua);
        let file = host.engine.cache().vfs.get(path.as_str()).cloned();
        if host.engine.caller.is_opening() {
            let name = format!("content/{path}");
            host.scripts.sources.insert(name.clone(), file.as_ref().map_or(0, scripts::content_digest));
            host.depend_on([(name, true)]);
        }
        drop(host);
        file.map(|file| tree(lua, &Element::read(&file)?)).transpose()?
    }
}
