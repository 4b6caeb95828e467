//! AudioPreloads.xml: which files make up each global stage, level and game hint.

use super::xml::Element;
use crate::base::{AssetPath, Error, Place, Result, fold, suggest};
use crate::vfs::File;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What an entry's path stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// A file of the content.
    File,
    /// A voice line, under the current language's folder.
    Line,
    /// Every voice line in a folder there.
    Folder,
}

/// An entry of a stage, a level or a hint.
#[derive(Clone, Debug)]
pub struct Item {
    /// What its path stands for.
    pub kind: ItemKind,
    /// The name that it gives.
    pub path: AssetPath,
    /// Where it is written.
    pub place: Option<Place>,
}

/// What applies to one platform. Names are folded.
#[derive(Debug, Default)]
pub struct Preloads {
    /// The globals, by stage.
    pub stages: BTreeMap<u32, Vec<Item>>,
    /// Each level's entries.
    pub levels: BTreeMap<String, Vec<Item>>,
    /// Each hint's entries.
    pub hints: BTreeMap<String, Vec<Item>>,
    /// The platforms that some section is for.
    pub platforms: BTreeSet<String>,
    /// Entries that are wrong. They are left out, and the rest still counts.
    pub errors: Vec<Error>,
    /// What means nothing, and was skipped.
    pub warnings: Vec<Error>,
}

impl Preloads {
    /// Reads what `file` has for `platform`.
    pub fn read(file: &File, platform: &str) -> Result<Self> {
        Self::from_root(&Element::read(file)?, file.name(), platform)
    }

    /// Adds a mod's files to the stages and levels. Its hints replace those of the same name.
    pub(crate) fn overlay(&mut self, other: Result<Self>) {
        let other = other.unwrap_or_else(|error| Self { errors: vec![error], ..Self::default() });
        other.stages.into_iter().for_each(|(stage, items)| self.stages.entry(stage).or_default().extend(items));
        other.levels.into_iter().for_each(|(level, items)| self.levels.entry(level).or_default().extend(items));
        self.hints.extend(other.hints);
        self.platforms.extend(other.platforms);
        self.errors.extend(other.errors);
        self.warnings.extend(other.warnings);
    }

    /// As [`Preloads::read`], from XML that has been parsed. `file` is its name in messages.
    pub fn from_root(root: &Element, file: &str, platform: &str) -> Result<Self> {
        let mut reader = PreloadsReader { file: file.into(), platform, preloads: Self::default() };
        if !root.is("PreloadData") {
            return Err(reader.problem(root, format!("expected <PreloadData>, found <{}>", root.name)));
        }
        reader.sections(root);
        let served = &reader.preloads.platforms;
        if !served.is_empty() && !served.contains(platform) {
            let advice = suggest(platform, served.iter().map(String::as_str));
            reader.preloads.warnings.push(reader.problem(root, format!("no <Platform> is for '{platform}'{advice}")));
        }
        Ok(reader.preloads)
    }
}

struct PreloadsReader<'a> {
    file: Arc<str>,
    platform: &'a str,
    preloads: Preloads,
}

impl PreloadsReader<'_> {
    fn sections(&mut self, parent: &Element) {
        for section in &parent.children {
            if section.is("Platform") {
                let on = |value: &str| value.trim() == "1" || value.trim().eq_ignore_ascii_case("true");
                let platforms = section.attributes.iter().filter(|(_, value)| on(value));
                self.preloads.platforms.extend(platforms.map(|(name, _)| name.to_lowercase()));
                if section.attribute(self.platform).is_some_and(on) {
                    self.sections(section);
                }
            } else if section.is("Global") {
                for (stage, item) in self.items(section) {
                    self.preloads.stages.entry(stage).or_default().push(item);
                }
            } else if section.is("Level") {
                let Some(name) = self.name(section) else { continue };
                let items = self.items(section).into_iter().map(|(_, item)| item);
                self.preloads.levels.entry(name.to_string()).or_default().extend(items);
            } else if section.is("GameHints") {
                for hint in &section.children {
                    let items = self.items(hint).into_iter().map(|(_, item)| item);
                    self.preloads.hints.entry(fold(&hint.name).into()).or_default().extend(items);
                }
            } else if !section.is("ExtendedMemory") {
                self.unknown(section, ["Platform", "Global", "Level", "GameHints"]);
            }
        }
    }

    /// Each item, with its stage.
    fn items(&mut self, parent: &Element) -> Vec<(u32, Item)> {
        let mut items = Vec::new();
        for child in &parent.children {
            if child.is("File") {
                items.extend(self.item(child, parent, ItemKind::File));
            } else if child.is("Localization") {
                for line in &child.children {
                    match (line.is("File"), line.is("Folder")) {
                        (true, _) => items.extend(self.item(line, child, ItemKind::Line)),
                        (_, true) => items.extend(self.item(line, child, ItemKind::Folder)),
                        _ => self.unknown(line, ["File", "Folder"]),
                    }
                }
            } else {
                self.unknown(child, ["File", "Localization"]);
            }
        }
        items
    }

    fn item(&mut self, element: &Element, parent: &Element, kind: ItemKind) -> Option<(u32, Item)> {
        for (key, _) in element.attributes.iter().filter(|(key, _)| !matches!(&*fold(key), "name" | "stage")) {
            let message = format!("'{key}' means nothing here and is skipped{}", suggest(key, ["name", "stage"]));
            self.preloads.warnings.push(self.problem(element, message));
        }
        let stage = element.attribute("stage").or(parent.attribute("stage")).unwrap_or("1");
        let Ok(stage) = stage.trim().parse() else {
            self.preloads.errors.push(self.problem(element, format!("a stage is a whole number, not '{stage}'")));
            return None;
        };
        Some((stage, Item { kind, path: self.name(element)?, place: Some(self.place(element)) }))
    }

    fn name(&mut self, element: &Element) -> Option<AssetPath> {
        let name = element.attribute("name").ok_or_else(|| Error::new(format!("<{}> has no name", element.name)));
        name.and_then(AssetPath::new).map_err(|error| self.preloads.errors.push(error.at(self.place(element)))).ok()
    }

    fn unknown<const N: usize>(&mut self, element: &Element, known: [&str; N]) {
        let message = format!("<{}> means nothing here and is skipped{}", element.name, suggest(&element.name, known));
        self.preloads.warnings.push(self.problem(element, message));
    }

    fn place(&self, element: &Element) -> Place {
        Place::new(self.file.clone(), element.line)
    }

    fn problem(&self, element: &Element, message: String) -> Error {
        Error::new(message).at(self.place(element))
    }
}
