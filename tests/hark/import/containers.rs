//! Importing from CryEngine's archives and binary XML, and finding sounds in Unreal's packages.

use super::t3d;
use crate::measure::*;
use crate::project::*;
use crate::seeds::{self, MISSION, binary_xml};
use hark::formats::xml::Element;
use hark::vfs::File;
use hark::{Imported, Result, Runtime};

fn import(name: &str, bytes: &[u8]) -> Result<Imported> {
    hark::import(Runtime::builder(Project::empty().root()), &File::memory(name, bytes.into()), true)
}

/// The script without its comments, which name the file and its lines.
fn code(imported: &Imported) -> Vec<&str> {
    imported.lua.lines().filter(|line| !line.starts_with("--")).collect()
}

#[test]
fn a_level_gives_the_same_script_in_an_archive_and_as_binary_xml() {
    let expected = import("a.xml", MISSION.as_bytes()).unwrap();
    assert!(expected.nodes > 0 && expected.lua.contains("café"));
    for xml in [MISSION.into(), binary_xml(MISSION, false), binary_xml(MISSION, true)] {
        let cry = seeds::pak(&[("Level.editor_xml", &xml), ("heightmap.dat", b"\xFF")]);
        let pak =
            seeds::pak(&[("._mission_a.xml", b"\xFF"), ("Mission_Mission0.xml", &xml), ("leveldata.xml", b"<A/>")]);
        for (name, bytes) in [("a.xml", &xml), ("a.cry", &cry), ("a.bak", &cry), ("level.pak", &pak)] {
            assert_eq!(code(&import(name, bytes).unwrap()), code(&expected), "{name}");
        }
    }
}

#[test]
fn an_exported_level_takes_its_own_missions_sequences_from_the_movie_data() {
    let mission = "<Mission Name='Day'><Objects><Entity Name='Tower' EntityGuid='AB' Pos='1,2,3'/></Objects></Mission>";
    let movies = "<MovieData>
        <Mission Name='Night'><SequenceData><Sequence Name='Owls' EndTime='2'/></SequenceData></Mission>
        <Mission Name='day'><SequenceData><Sequence Name='Noon' EndTime='2'><Nodes><Node EntityGUID='AB'>
          <Track paramType='Sound'><Key time='1' StartTrigger='bell'/><Key time='9' StartTrigger='late'/></Track>
        </Node></Nodes></Sequence></SequenceData></Mission></MovieData>";
    let files = [("mission_night.xml", "<Mission/>"), ("mission_day.xml", mission), ("moviedata.xml", movies)];
    let read = import("level.pak", &seeds::pak(&files.map(|(name, text)| (name, text.as_bytes())))).unwrap();
    assert_eq!((read.sequences, &read.missing), (1, &vec!["bell".to_string()]));
    assert_has(&read.lua, "actor = \"Tower\"");
    assert_has(&read.notes[0], "mission_night.xml is another mission");
    assert_has(&read.notes[1], "moviedata.xml, line 4: the key names nothing, or lies outside");
}

#[test]
fn a_layer_that_is_kept_outside_the_level_is_noted() {
    let level = b"<Level><Missions><Mission><ObjectLayers>
        <RootLayer Name='Main' External='0'/><RootLayer Name='Audio' External='1'/>
        </ObjectLayers></Mission></Missions></Level>";
    let notes = import("a.cry", &seeds::pak(&[("level.editor_xml", level)])).unwrap().notes;
    assert_eq!(notes, ["level.editor_xml, line 2: the layer 'Audio' is in a .lyr file of its own; import that too"]);
}

#[test]
fn a_bad_archive_is_an_error_that_names_the_file_inside_it() {
    let far = "<Level>\n\n<Entity Name='a' Pos='far'/></Level>";
    let level = |xml: &[u8]| seeds::pak(&[("level.editor_xml", xml)]);
    for (bytes, message) in [
        (b"\xFF\xFE not a zip".into(), "a.cry: cannot read it as a zip archive"),
        (seeds::pak(&[("terrain.dat", b"")]), "a.cry: it holds no level"),
        (level(b"<Level>\n<A>"), "a.cry/level.editor_xml:2: <A> is never closed"),
        (level(far.as_bytes()), "a.cry/level.editor_xml:3: Pos: expected 3 numbers"),
        (level(&binary_xml(far, false)), "a.cry/level.editor_xml:2: Pos: expected 3 numbers"),
    ] {
        assert_has(&import("a.cry", &bytes).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_preload_file_may_be_binary_xml() {
    let preloads = binary_xml("<PreloadData><Global><File name='dc.wav'/></Global></PreloadData>", false);
    let project = Project::new().file("content/Libs/GameAudio/AudioPreloads.xml", preloads);
    assert_eq!(project.start("").offline.engine().cache_stats().used, 96_000);
}

/// Binary XML with one string, whose elements each have `attributes` attributes and these children.
fn tree(children: &[Vec<u32>], attributes: u32, string: &str) -> Vec<u8> {
    let (mut elements, mut first_child) = (Vec::new(), 0);
    for list in children {
        elements.extend([0, 0, attributes | (list.len() as u32) << 16, 0, 0, first_child, 0]);
        first_child += list.len() as u32;
    }
    let pairs = vec![0; 2 * attributes as usize * children.len()];
    let [elements, pairs, children] = [elements, pairs, children.concat()].map(|table| seeds::words(&table));
    seeds::binary_tables([elements, pairs, children, format!("{string}\0").into()], false)
}

#[test]
fn binary_xml_that_is_damaged_or_past_a_limit_is_refused() {
    let chain = |depth: u32| Vec::from_iter((1..=depth).map(|next| Vec::from_iter((next < depth).then_some(next))));
    let fan = |count: u32| [vec![Vec::from_iter(1..count)], vec![vec![]; count as usize - 1]].concat();
    let read = |bytes: &[u8]| Element::read(&File::memory("a.xml", bytes.into())).map(|root| root.children.len());
    assert_eq!(read(&tree(&chain(64), 1024, "a")), Ok(1));
    for (bytes, message) in [
        (tree(&chain(65), 0, "a"), "a.xml:65: elements nest deeper than the limit of 64"),
        (tree(&chain(1), 1025, "a"), "more attributes than the limit of 1024"),
        (tree(&fan(2048), 1024, ""), "more elements and attributes than the limit of 2097152"),
        (tree(&fan(100), 0, &"a".repeat(1 << 20)), "spell out more than the limit of 64"),
        (tree(&[vec![0]], 0, "a"), "an element is in the tree twice"),
        (tree(&[vec![1, 1], vec![]], 0, "a"), "an element is in the tree twice"),
        (tree(&[vec![7]], 0, "a"), "an element points outside a table"),
        (tree(&[], 0, "a"), "an element points outside a table"),
        (tree(&chain(2), 0, "a")[..60].into(), "a.xml: the binary XML is cut short"),
    ] {
        assert_has(&read(&bytes).unwrap_err().to_string(), message);
    }
}

#[test]
fn an_unreal_level_finds_its_sounds_and_its_song_in_packages() {
    let project = Project::new();
    let (wav, song) = (&project.read("content/dc.wav")[..], seeds::modules::xm());
    let sounds =
        |names: &[&str]| seeds::modules::package(69, &Vec::from_iter(names.iter().map(|name| ("Sound", *name, wav))));
    let project = project
        .file("content/Sounds/Town.uax", sounds(&["Looping.Wind", "Doors.Bell", "Tower.Bell"]))
        .file("content/Sounds/Cave.uax", sounds(&["Wind"]))
        .file("content/Maps/Harbour.unr", sounds(&["Gull"]))
        .file("content/Music/Credits.umx", seeds::modules::package(69, &[("Music", "Trophy", &song)]))
        .file("content/Music/Stub.umx", seeds::modules::package(69, &[("Music", "Stub", b"")]))
        .file("content/wind.wav", wav);
    let level = t3d(&[
        "LevelInfo Info Song=Music'Credits.Trophy'",
        "MusicEvent Change Tag=Go Song=Music'Stub.Stub'",
        "Light A AmbientSound=Sound'Town.Looping.Wind'",
        "Light B AmbientSound=Sound'Cave.Wind'",
        "Light C AmbientSound=Sound'Town.Tower.Bell'",
        "Light D AmbientSound=Sound'MyLevel.Gull'",
        "Light E AmbientSound=Sound'Town.Looping.Rain'",
    ]);
    let read = super::import(&project, "maps/Harbour.t3d", &level);
    assert_eq!(read.missing, ["Town.Looping.Rain", "Stub.Stub"]);
    for (object, sound) in [
        ("Town.Looping.Wind", "sounds/town.uax#wind"),
        ("Cave.Wind", "sounds/cave.uax#wind"),
        ("Town.Tower.Bell", "sounds/town.uax#tower.bell"),
        ("MyLevel.Gull", "maps/harbour.unr#gull"),
    ] {
        assert_has(&read.lua, &format!("sound.define(\"{object}\", {{ sound = \"{sound}\" }})"));
    }
    assert_has(&read.lua, "[\"Credits.Trophy\"] = \"music/credits.umx\"");
    assert_eq!(project.attempt(0.5, &read.lua).1.errors, [""; 0]);
}

#[test]
fn a_sound_that_is_found_in_a_package_is_the_one_that_plays() {
    let wav = |hertz| Project::empty().wav("a.wav", &tone(hertz, 1.0, 48_000)).read("content/a.wav");
    let sounds = [
        ("Sound", "Doors.Bell", &wav(300.0)[..]),
        ("Sound", "Tower.Bell", &wav(500.0)),
        ("Sound", "Sea.Gull", &wav(700.0)),
    ];
    let project = Project::new().file("content/Town.uax", seeds::modules::package(69, &sounds));
    for (object, hertz) in [("Doors.Bell", 300.0), ("Tower.Bell", 500.0), ("Sea.Gull", 700.0)] {
        let level = t3d(&[&format!("Light Lamp AmbientSound=Sound'Town.{object}'")]);
        let heard = project.sound(0.6, &super::import(&project, "a.t3d", &level).lua);
        assert_near(frequency(&heard.part(0, 0.1..0.6)), hertz, 3.0);
    }
}
