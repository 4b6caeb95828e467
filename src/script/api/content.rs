use super::with;
use crate::base::{AssetPath, Result};
use crate::formats::xml::Element;
use crate::script::binding::bindings;
use crate::script::shared;
use mlua::{Lua, Table};

fn tree(lua: &Lua, element: &Element) -> Result<Table> {
    let table = lua.create_table()?;
    table.raw_set("tag", &*element.name)?;
    table.raw_set("line", element.line)?;
    table.raw_set(
        "attributes",
        lua.create_table_from(element.attributes.iter().map(|(key, value)| (key.to_lowercase(), &**value)))?,
    )?;
    let children = element.children.iter().map(|child| tree(lua, child)).collect::<Result<Vec<_>>>()?;
    table.raw_set("children", children)?;
    Ok(table)
}

bindings! {
    /// Whether `content/` has this file, loose or in a pak.
    fn "content.exists"(lua, path: AssetPath) -> "boolean" {
        with(lua, |engine| engine.io.cache.vfs.get(path.as_str()).is_some())
    }

    /// The sound files in a folder and those under it, in order.
    fn "content.sounds"(lua, folder: AssetPath) -> "string[]" {
        let paths = with(lua, |engine| engine.io.cache.sounds_under(&format!("{folder}/")));
        lua.create_sequence_from(paths.iter().map(AssetPath::as_str))?
    }

    /// The root of an XML file, or nil if there is no such file. Attributes' names are in lower case.
    /// A body that reads one as it opens is reloaded when the file changes.
    fn "content.xml"(lua, path: AssetPath) -> "Element?" {
        let mut host = shared(lua);
        if host.engine.is_opening() {
            host.depend_on([(format!("content/{path}"), true)]);
        }
        let file = host.engine.io.cache.vfs.get(path.as_str()).cloned();
        drop(host);
        file.map(|file| tree(lua, &Element::read(&file)?)).transpose()?
    }
}
