//! `hark import` on real levels. They need the corpus in `../shared/corpus`.

use crate::measure::*;
use crate::project::*;
use hark::formats::xml::Element;
use hark::vfs::File;
use hark::{Imported, Runtime, Scenarios};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MISSION: &str = "flowgraph/crysis_sphere_mission.xml";
const DECK: &str = "t3d/deck16.t3d";

fn path(file: &str) -> PathBuf {
    Path::new(ROOT).join("../shared/corpus").join(file)
}

fn facts(file: &str) -> BTreeMap<String, String> {
    let table = std::fs::read_to_string(path("EXPECTED.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    rows.filter(|row| row[0] == file).map(|row| (row[1].into(), row[2].into())).collect()
}

fn pairs(text: &str, separator: char) -> BTreeMap<&str, &str> {
    text.split(separator).filter_map(|pair| pair.split_once('=')).collect()
}

fn import(file: &str) -> Imported {
    hark::import(Runtime::builder(Project::new().root()), &File::at(&path(file)), true).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn every_level_imports_with_the_expected_counts_and_runs_for_a_minute() {
    for folder in ["flowgraph", "trackview", "reverb", "moods", "t3d"] {
        for entry in path(folder).read_dir().unwrap() {
            let file = format!("{folder}/{}", entry.unwrap().file_name().to_str().unwrap());
            let (read, facts) = (import(&file), facts(&file));
            let counts = [
                ("graphs", read.graphs),
                ("nodes", read.nodes),
                ("edges", read.edges),
                ("sequences", read.sequences),
                ("presets", read.reverbs),
                ("moods", read.moods),
                ("actors", read.actors),
                ("actors_with_ambient_sound", read.ambient_sounds),
            ];
            let known: Vec<_> = counts.iter().filter(|count| facts.contains_key(count.0)).collect();
            assert!(!known.is_empty(), "{file}");
            for (key, count) in &known {
                assert_eq!(count.to_string(), facts[*key], "{file}: {key}");
            }
            let holds_audio = known.iter().any(|(key, count)| *key != "actors" && *count > 0);
            assert!(!(read.empty && holds_audio), "{file}");
            assert_eq!(read.lua.contains("holds nothing to import"), read.empty, "{file}");
            let off = facts.get("disabled_edges").map_or(0, |count| count.parse().unwrap());
            assert_eq!(read.lua.matches("-- disabled: ").count(), off, "{file}");
            assert_eq!(Project::new().attempt(60.0, &read.lua).1.errors, [""; 0], "{file}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_missions_logic_time_and_audio_nodes_are_no_stand_ins() {
    let (read, facts) = (import(MISSION), facts(MISSION));
    assert_eq!(read.nodes, 3875);
    let wanted = [pairs(&facts["audio_logic_time_classes"], ';'), pairs(&facts["audio_entities"], ';')];
    for class in read.unsupported.keys() {
        let is_ours = ["Logic:", "Time:", "Sound", "Dialog:", "Music"].iter().any(|part| class.contains(part));
        assert!(!is_ours && wanted.iter().all(|classes| !classes.contains_key(&**class)), "{class}");
    }
    assert!(read.notes.iter().all(|note| !note.contains("has no port")), "{:?}", read.notes);
}

fn descendants(element: &Element) -> Vec<&Element> {
    [element].into_iter().chain(element.children.iter().flat_map(descendants)).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn the_missions_triggers_lead_to_their_sounds_after_the_delays_in_the_xml() {
    let root = Element::read_leniently(&File::at(&path(MISSION))).unwrap();
    let (elements, mut scenarios) = (descendants(&root), String::new());
    // The ids of the nodes from a proximity trigger to a dialog.
    for chain in [&["422", "2202", "2201", "2199"][..], &["2151", "2152", "2216", "2197"], &["2192", "2303", "2193"]] {
        let joins = |graph: &Element, ids: &[&str]| {
            let mut edges = graph.within("Edges", "Edge");
            edges.any(|edge| [edge.attribute("nodeOut"), edge.attribute("nodeIn")] == [Some(ids[0]), Some(ids[1])])
        };
        let graph = elements.iter().find(|graph| chain.windows(2).all(|ids| joins(graph, ids))).unwrap();
        let node = |id| graph.within("Nodes", "Node").find(|node| node.attribute("Id") == Some(id)).unwrap();
        let input = |key| chain.iter().find_map(|id| node(id).all("Inputs").next()?.attribute(key)).unwrap();
        let guid = node(chain[0]).attribute("EntityGUID_64");
        let trigger = elements.iter().find(|entity| entity.attribute("EntityGuid") == guid).unwrap();
        let [name, place] = ["Name", "Pos"].map(|key| trigger.attribute(key).unwrap());
        let who = trigger.all("Properties").next().unwrap().attribute("OnlySelectedEntity").unwrap();
        let (delay, sound) = (input("delay"), input("dialog_Dialog"));
        assert!(delay.parse::<f64>().unwrap() >= 1.0);
        scenarios += &format!(
            "it('{name}', function()
               wait(1)
               require('flow').find('entities'):send('{name}.Enable')
               local who = actors.find('{who}') or actors.spawn{{ name = '{who}' }}
               wait(1)
               who:set{{ position = {{ {place} }} }}
               wait({delay} - 0.1)
               expect(#scenario.voices('{sound}')):to_equal(0)
               -- To be in earshot of the speaker.
               players.get():set{{ position = SPEAKER }}
               wait(0.5)
               expect.sound('{sound}'):to_play{{ times = 1, at = 2 + {delay}, within = 0.03 }}
             end)\n"
        );
        let feeds = |edge: &&Element| {
            edge.attribute("nodeIn") == chain.last().copied() && edge.attribute("portIn") == Some("Actor1")
        };
        let speaker = node(graph.within("Edges", "Edge").find(feeds).unwrap().attribute("nodeOut").unwrap());
        let speaker =
            elements.iter().find(|entity| entity.attribute("EntityGuid") == speaker.attribute("EntityGUID_64"));
        let speaker = speaker.unwrap().attribute("Name").unwrap();
        scenarios = scenarios.replace("SPEAKER", &format!("actors.find('{speaker}'):position()"));
    }
    let project = Project::new().file("scripts/main.lua", import(MISSION).lua).file("tests/a.test.lua", scenarios);
    Scenarios::new(project.configure(Runtime::builder(project.root()))).assert();
}

#[test]
#[ignore = "needs the corpus"]
fn each_of_deck16s_ambients_is_heard_in_its_place_and_on_its_side() {
    let (lua, facts) = (import(DECK).lua, facts(DECK));
    let actors = facts.iter().filter_map(|(key, text)| Some((key.strip_prefix("actor.")?, pairs(text, ';'))));
    let ambients: Vec<_> = actors.filter(|actor| actor.1.contains_key("AmbientSound")).collect();
    assert_eq!(ambients.len(), 23);
    for (name, given) in ambients {
        let location = pairs(given["Location"].trim_matches(['(', ')']), ',');
        let [x, y, z] = ["X", "Y", "Z"].map(|axis| location[axis].parse::<f64>().unwrap());
        let byte = |key, default| given.get(key).map_or(default, |text| text.parse::<f64>().unwrap());
        let radius = 25.0 * (1.0 + byte("SoundRadius", if given["Class"] == "AmbientSound" { 64.0 } else { 32.0 }));
        // The listener faces Unreal's +X, so that +Y is to its right. Each stop is this far along Y from the sound.
        let stops = [-1.05 * radius, -0.75 * radius, -100.0, 100.0, 0.75 * radius, 1.05 * radius];
        let walk = stops.map(|along| format!("{{ {}, {}, {} }}", (y + along) / 52.5, x / 52.5, z / 52.5)).join(", ");
        let script = format!(
            "{lua}
             music.event{{ silence = true, transition = 'instant' }}
             for _, other in actors.all() do
               if other:get('ambient') and other ~= actors.find('{name}') then other:destroy() end
             end
             for _, stop in {{ {walk} }} do players.get():set{{ position = stop, forward = {{ 0, 1, 0 }} }} wait(0.5) end"
        );
        let heard = Project::new().sound(3.1, &script);
        for (stop, along) in stops.into_iter().enumerate() {
            let start = 0.5 * stop as f64;
            let [left, right] = [0, 1].map(|ear| rms(&heard.part(ear, start + 0.25..start + 0.45)));
            let (near, far) = if along < 0.0 { (right, left) } else { (left, right) };
            // A placeholder's tone has a peak of a quarter.
            let level = 0.25 * HALF_POWER * byte("SoundVolume", 128.0) / 255.0 * (1.0 - along.abs() / radius).max(0.0);
            assert!(
                (near - level).abs() <= 0.05 * level && far <= 0.1 * near,
                "{name} from {along}: {left} and {right}, not {level}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn an_editors_level_imports_from_its_archive_and_renders() {
    let (project, level) = (Project::empty().file("scripts/main.lua", ""), path("cry/demo.cry"));
    let (status, out, errors) =
        project.hark(&["import", level.to_str().unwrap(), "-o", "scripts/levels/a.lua", "--json"]);
    assert_eq!((status, &*errors), (0, ""));
    let summary: serde_json::Value = serde_json::from_str(&out).unwrap();
    assert_eq!(summary["actors"].to_string(), facts("cry/demo.cry")["actors"]);
    // The level has no sounds, and places the player. A sound to the right of that place is then heard on the right.
    let beside = "wait() sound.play('hark/tone/440.wav', { position = { 984, 952, 108 }, radius = 10 })";
    let project = project.file("scripts/main.lua", beside);
    let (status, _, errors) = project.hark(&["render", "--level", "a", "--seconds", "1", "-o", "a.wav"]);
    assert_eq!(status, 0, "{errors}");
    let heard = Sound::read(&project.path("a.wav"));
    let [left, right] = [0, 1].map(|ear| rms(&heard.part(ear, 0.2..0.8)));
    assert!(right > 0.1 && left < 0.1 * right, "{left} and {right}");
}

#[test]
#[ignore = "needs the corpus"]
fn a_games_binary_xml_has_the_expected_elements() {
    let file = "cry/binary_material.xml";
    let (root, facts) = (Element::read(&File::at(&path(file))).unwrap(), facts(file));
    assert_eq!((&root.name, &descendants(&root).len().to_string()), (&facts["root"], &facts["elements"]));
    assert_eq!(Project::empty().inspect(path(file))["root"], facts["root"]);
    assert!(import(file).empty);
}
