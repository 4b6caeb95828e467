//! A CryEngine level's XML, from a file of its own or from one of the two zip archives that the editor writes. A `.cry`
//! is the level as it is edited, and a `level.pak` is the level as it is exported to the game.

use super::names::clip;
use super::script::LevelScript;
use super::{cry_entities, cry_graphs, cry_mixing, cry_scene::CryScene, cry_sequences};
use crate::base::{Error, Result};
use crate::formats::xml::Element;
use crate::vfs::{File, pak};
use std::io::Read;

/// One XML file of a level.
struct LevelXml {
    file: File,
    root: Element,
}

impl LevelXml {
    fn read(file: &File) -> Result<Self> {
        Ok(Self { file: file.clone(), root: Element::read_leniently(file)? })
    }
}

pub fn import(file: &File, script: &mut LevelScript) -> Result<()> {
    let (level, movies) = if is_archive(file) { unpack(file, script)? } else { (LevelXml::read(file)?, None) };
    script.now_reading(&level.file);
    note_external_layers(&level.root, script);
    cry_mixing::import(&level.root, script)?;
    let mut scene = CryScene::read(&level.root, script)?;
    cry_sequences::import(&mut scene, script)?;
    if let Some(movies) = &movies {
        script.now_reading(&movies.file);
        // It has the sequences of every mission, each under that mission's name.
        let is_other_mission = |part: &Element| {
            let names = part.attribute("Name").zip(level.root.attribute("Name"));
            part.is("Mission") && names.is_some_and(|(name, wanted)| !name.eq_ignore_ascii_case(wanted))
        };
        for part in movies.root.children.iter().filter(|part| !is_other_mission(part)) {
            scene.sequences.extend(CryScene::sequences_in(part, script)?);
        }
        cry_sequences::import(&mut scene, script)?;
        script.now_reading(&level.file);
    }
    let entities = cry_entities::import(&mut scene, script)?;
    cry_graphs::import(&mut scene, entities, script)
}

/// An archive that is encrypted, or too old to be a zip, is known only by its name.
fn is_archive(file: &File) -> bool {
    let (name, mut magic) = (file.name().to_lowercase(), [0; 2]);
    let is_read = file.open().is_ok_and(|(mut reader, _)| reader.read_exact(&mut magic).is_ok());
    name.ends_with(".cry") || name.ends_with(".pak") || (is_read && magic == *b"PK")
}

/// The level, and its sequences if they are in a file of their own.
fn unpack(archive: &File, script: &mut LevelScript) -> Result<(LevelXml, Option<LevelXml>)> {
    // Terrain may unpack to more than the limit, and is not needed.
    let mut members = pak::list(archive, &mut |_| {})?;
    members.sort_by(|a, b| a.0.cmp(&b.0));
    let named =
        |name: &str| members.iter().find(|(path, _)| path.as_str() == name).map(|(_, file)| LevelXml::read(file));
    if let Some(level) = named("level.editor_xml") {
        return Ok((level?, None));
    }
    let mut missions =
        members.iter().filter(|(path, _)| path.as_str().starts_with("mission_") && path.extension() == "xml");
    let Some((_, mission)) = missions.next() else {
        let cause = "it holds no level: a .cry has level.editor_xml in it, and a level.pak has mission_NAME.xml";
        return Err(Error::new(cause).in_file(archive.name()));
    };
    for (other, _) in missions {
        script
            .read
            .notes
            .push(format!("{other} is another mission, and is left out; unpack it and import it by itself"));
    }
    Ok((LevelXml::read(mission)?, named("moviedata.xml").transpose()?))
}

/// The editor can keep a layer's objects outside the level's file.
fn note_external_layers(root: &Element, script: &mut LevelScript) {
    let layers = root.within("Missions", "Mission").flat_map(|mission| mission.all("ObjectLayers"));
    for layer in layers.flat_map(|layers| &layers.children).filter(|layer| layer.attribute("External") == Some("1")) {
        let name = clip(layer.attribute("FullName").or(layer.attribute("Name")).unwrap_or_default());
        script.note(layer.line, &format!("the layer '{name}' is in a .lyr file of its own; import that too"));
    }
}
