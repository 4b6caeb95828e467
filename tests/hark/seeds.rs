//! Small valid files of every kind that Hark parses, for `parsers` to start from. The fuzzer shares this file.

#[allow(dead_code)]
#[path = "../../examples/demo_module/it.rs"]
mod it;
#[path = "../modules/files.rs"]
pub mod modules;

use hark::formats::xml::Element;
use hark::vfs::File;
use std::io::{Cursor, Write};

pub type Files = Vec<Vec<u8>>;

pub const OGG: &[u8] = include_bytes!("../samples/sweep.ogg");
pub const FLAC: &[u8] = include_bytes!("../samples/sweep.flac");
pub const MISSION: &str = include_str!("../samples/mission.xml");
pub const LEVEL: &str = include_str!("../samples/level.t3d");

/// It has one of each thing that a save holds.
pub const GAME: &str = "local hum = 'hark/tone/440.wav'
    hints.define('h', { hum }) hints.load('h') sound.define('p', { sound = hum, loop = true }) params.set('rpm', 2)
    music.define(hum, { bpm = 90, beats = 3, sections = { a = 0, b = { start = 0.5, length = 0.25 } }, layers = { l = hum } })
    mix.bus('guns', { effects = { { type = 'lowshelf', frequency = 500, db = 3 } } }) mix.hdr{ min_top = 90 }
    mix.snapshot('low', { buses = { guns = { db = -6 } }, fade = 1 }) mix.push('low') mix.duck{ bus = 'music', by = 'guns', db = -9 }
    zones.level{ reverb = { taps = { { delay = 0.1, gain = 0.5 } } } } zones.add{ sphere = { center = {0, 0, 0}, radius = 2 }, reverb = { decay = 1 } }
    world.wall{ box = { min = {-1, 1, -1}, max = {1, 2, 1} }, db = -3 }
    world.volume({ polygon = { points = { {-1, -1}, {4, 0}, {0, 4} }, bottom = -1, top = 1 } }, function() end)
    local bee = actors.spawn{ name = 'bee', position = {0, 3, 0}, ambient = { sound = hum, radius = 9 } }
    bee:move_to({5, 3, 0}, 2) bee:play('p', { id = 'a', slot = 1 }) tasks.every(0.02, 'beat')
    sound.play(hum, { id = 'b', loop = true, position = {1, 0, 0}, rolloff = { {0, 1}, {9, 0} }, cone = { inner = 60, outer = 90 } })
    events.on('game_loaded', function() music.stinger(hum, { at = 'beat' }) music.event{ song = hum, section = 'a', at = 'bar' } end)
    if not state.t then
      state.t = { bee, 1 / 0, '\\255', { true } } music.event{ song = hum, section = 'a' } music.layer('l', { volume = 0.5 })
      wait() music.event{ song = hum, section = 'b', at = 'bar', transition = 'crossfade', once = true }
    end";

pub fn scripts() -> Files {
    let odd =
        "local m, level = hark.mix, [==[ ]] ]==] m.bus 'a' for i, music in f do repeat local s = `{i}\\`` until i end
        m.bus(if level then 'b' elseif m then 'c' else 'd', { [ 'volume' ] = 1e-3; parent = 'a' }) --[[ end ]]
        require('flow').graph('g', { nodes = { n = { 'Music:Stinger', bus = \"a\", f = function(a, b) end } } })";
    vec![GAME.into(), odd.into()]
}

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// `json` as a save or a recording, with the right checksum.
/// A save is of version 1 unless it starts as today's do.
pub fn sealed(kind: &str, json: &[u8]) -> Vec<u8> {
    let version = if kind == "save" && json.starts_with(b"{\"scripts\"") { hark::SAVE_VERSION } else { 1 };
    [format!("hark-{kind} {version} {:08x}\n", crc32fast::hash(json.trim_ascii())).as_bytes(), json].concat()
}

pub fn unsealed(file: &[u8]) -> Vec<u8> {
    file.splitn(2, |&byte| byte == b'\n').nth(1).unwrap().into()
}

/// Four frames of MPEG-1 Layer II (2) or III (1) in mono, at 32 kbit/s and 48 kHz.
fn mpeg(layer: u8) -> Vec<u8> {
    [&[0xFF, 0xF9 | layer << 1, 0x14, 0xC0][..], &[0; 17], &[0x35; 75]].concat().repeat(4)
}

/// Two mono samples of the same `data`, the second as a duplicate. `mode` gives their codec.
pub fn fsb3_or_4(version: u8, mode: u32, frames: u32, data: &[u8]) -> Vec<u8> {
    let size = data.len() as u32;
    let sample = |mode| {
        [&[80, 0][..], &[b'a'; 30], &words(&[frames, size, 0, 63, mode, 48_000, 0, 1 << 16, 0, 0, 0, 0])].concat()
    };
    let mut header = [b"FSB", &[b'0' + version][..], &words(&[2, 160, size, 0x3_0001, 0])].concat();
    header.resize(if version == 4 { 48 } else { 24 }, 0);
    [header, sample(mode), sample(mode | 0x8000), data.into()].concat()
}

/// One sample of 2,048 frames, with a chunk of each kind: channels, rate, loop and Vorbis setup.
fn fsb5(codec: u32, data: &[u8]) -> Vec<u8> {
    let chunk = |kind: u32, body: &[u32]| {
        [words(&[kind << 25 | (body.len() as u32) << 3 | u32::from(kind != 11)]), words(body)].concat()
    };
    let table =
        [words(&[1, 2048 << 2]), chunk(1, &[1]), chunk(2, &[48_000]), chunk(3, &[5, 40]), chunk(11, &[0x070B_A3B6])]
            .concat();
    let header = words(&[1, 1, table.len() as u32, 8, data.len() as u32, codec, 0, 0, 0, 0, 0, 0, 0, 0]);
    [b"FSB5", &header[..], &table, &words(&[4]), b"hum\0", data].concat()
}

pub fn banks() -> Files {
    let codecs = [(0x10, 1), (0x8, 2), (0x20_0000, 5), (0x40_0000, 7)].map(|codec| (codec, vec![0x35; 144]));
    let codecs = codecs.into_iter().chain([1, 2].map(|layer| ((0x200, 11), mpeg(layer))));
    let vorbis = fsb5(15, &[[6, 0, 2, 0x35, 0x35, 0x35, 0x35, 0x35], [6, 0, 0, 1, 2, 3, 4, 5]].concat().repeat(6));
    let versions = codecs.flat_map(|((mode, codec), data)| {
        [fsb3_or_4(3, mode, 64, &data), fsb3_or_4(4, mode, 64, &data), fsb5(codec, &data)]
    });
    versions.chain([vorbis]).collect()
}

pub fn wavs() -> Files {
    let chunk = |id: &[u8], body: &[u8]| [id, &words(&[body.len() as u32]), body].concat();
    let extras = [
        chunk(b"ds64", &words(&[0, 0, 100, 0])),
        chunk(b"fact", &words(&[25])),
        chunk(b"smpl", &words(&[0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2, 20, 0, 0])),
        chunk(b"cue ", &words(&[1, 7, 0, 0, 0, 0, 9])),
        chunk(b"LIST", &[b"adtl".into(), chunk(b"labl", b"\x07\0\0\0hit\0")].concat()),
    ];
    let wav = |(tag, bits): (u32, u32)| {
        let format = words(&[tag | 1 << 16, 8000, 0, if bits == 4 { 32 } else { bits / 8 } | bits << 16, 0, 0, 1]);
        [b"RIFF\0\0\0\0WAVE".into(), chunk(b"fmt ", &format), chunk(b"data", &[1; 100]), extras.concat()].concat()
    };
    [(1, 16), (0xFFFE, 24), (2, 4), (3, 32), (7, 8), (0x11, 4)].map(wav).into()
}

pub fn compressed() -> Files {
    vec![OGG.into(), FLAC.into(), mpeg(1), mpeg(2)]
}

pub fn modules() -> Files {
    let effects =
        [(0, 1, 0, "H44"), (0, 2, 0, "SB0"), (0, 3, 0, "SB2"), (0, 4, 0, "Q12"), (0, 5, 0, "Z20"), (1, 6, 1, "B00")];
    let it = modules::it(&[0, 254, 1], &effects);
    let properties = [("PMM.", 3), ("SPA.", 40), ("C...", 9), ("DT..", 300), ("TM..", 2), ("RPB.", 4), ("RP..", 2)];
    let extended = modules::extended(it.clone(), &properties);
    vec![
        modules::protracker(b"M.K."),
        modules::protracker(b""),
        modules::stm(),
        modules::s3m(),
        modules::xm(),
        it,
        extended,
    ]
}

/// Modules with a random effect on each row, and a note on most.
pub fn busy_modules() -> Files {
    let mut random = fastrand::Rng::with_seed(1);
    // A cell is given a note, an effect from 1 to 33 and a value.
    let mut rows = |cell: fn(u8, u8, u8) -> Vec<u8>| {
        Vec::from_iter((0..64).flat_map(|_| cell(random.u8(..96), random.u8(1..34), random.u8(..))))
    };
    let (mut protracker, mut stm, mut s3m, xm) =
        (modules::protracker(b"M.K."), modules::stm(), modules::s3m(), modules::xm());
    protracker[1084..][..256]
        .copy_from_slice(&rows(|note, effect, value| vec![note % 3, note, 16 | effect & 15, value]));
    stm.splice(1172..1236, rows(|note, effect, value| vec![note, 8, effect & 15, value]));
    stm[62] += 12;
    s3m[100] = (s3m.len() / 16) as u8;
    s3m.extend([0, 0].into_iter().chain(rows(|note, effect, value| vec![0xE0, note, 1, note, effect, value, 0])));
    let cells = rows(|note, effect, value| vec![note + 2, note & 1, value ^ note, effect, value, 0x80]);
    let envelopes =
        [words(&[64 << 16, 4 | 9 << 16, 9 | 40 << 16]).repeat(8), vec![3, 3, 1, 0, 2, 1, 0, 2, 7, 7, 1, 4, 9, 9, 0, 1]];
    let xm = [&xm[..88], &[128, 1], &cells, &[241], &xm[94..126], &[0; 96], &envelopes.concat(), &xm[126..]].concat();
    let effects = rows(|_, effect, value| format!("{}{value:02X}", char::from(b'D' + effect % 23)).into());
    let effects = effects.chunks(3).enumerate().map(|(row, text)| (0, row, 0, str::from_utf8(text).unwrap()));
    vec![protracker, stm, s3m, xm, modules::it(&[0], &Vec::from_iter(effects))]
}

pub fn packages() -> Files {
    let wavs = wavs();
    let sounds = [("Sound", "Bell", &wavs[0][..]), ("Texture", "Wall", b"bricks"), ("Sound", "Doors.Bell", &wavs[5])];
    let music = [61, 69].map(|version| modules::umx(version, "Music", &modules::xm()));
    [music, [61, 69].map(|version| modules::package(version, &sounds))].concat()
}

pub fn sounds() -> Files {
    [banks(), wavs(), compressed(), modules()].concat()
}

/// The first file is deflated, and the others are stored.
pub fn pak(files: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut pak, mut options) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), zip::write::SimpleFileOptions::default());
    for (name, bytes) in files {
        pak.start_file(*name, options).unwrap();
        pak.write_all(bytes).unwrap();
        options = options.compression_method(zip::CompressionMethod::Stored);
    }
    pak.finish().unwrap().into_inner()
}

fn ordered_words(words: &[u32], big_endian: bool) -> Vec<u8> {
    words.iter().flat_map(|word| if big_endian { word.to_be_bytes() } else { word.to_le_bytes() }).collect()
}

/// CryEngine's binary XML, from its tables of elements, attributes, children and strings.
pub fn binary_tables(tables: [Vec<u8>; 4], big_endian: bool) -> Vec<u8> {
    let (mut header, mut end) = (vec![0], 44);
    for (table, entry_bytes) in tables.iter().zip([28, 8, 4, 1]) {
        header.extend([end, table.len() as u32 / entry_bytes]);
        end += table.len() as u32;
    }
    header[0] = end;
    [b"CryXmlB\0".into(), ordered_words(&header, big_endian), tables.concat()].concat()
}

/// `text` as CryEngine's binary XML.
pub fn binary_xml(text: &str, big_endian: bool) -> Vec<u8> {
    let root = Element::read(&File::memory("a.xml", text.as_bytes().into())).unwrap();
    let (mut elements, mut attributes, mut children, mut strings) = (Vec::new(), Vec::new(), Vec::new(), vec![0]);
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u32
    };
    // Each element, and the index of its parent.
    let (mut queue, mut index) = (vec![(&root, u32::MAX)], 0);
    while let Some(&(element, parent)) = queue.get(index as usize) {
        let [first, second] = [element.attributes.len() as u32, element.children.len() as u32];
        let counts = if big_endian { first << 16 | second } else { second << 16 | first };
        elements.extend([
            string(&element.name),
            0,
            counts,
            parent,
            attributes.len() as u32 / 2,
            children.len() as u32,
            0,
        ]);
        attributes.extend(element.attributes.iter().flat_map(|(key, value)| [string(key), string(value)]));
        for child in &element.children {
            children.push(queue.len() as u32);
            queue.push((child, index));
        }
        index += 1;
    }
    let [elements, attributes, children] =
        [elements, attributes, children].map(|table| ordered_words(&table, big_endian));
    binary_tables([elements, attributes, children, strings], big_endian)
}

pub fn cry_files() -> Files {
    let moods =
        "<SoundMoods><Mood Name='a' Priority='1'><Category Name='b' Volume='0.5' Pitch='-1'/></Mood></SoundMoods>";
    let reverbs = "<ReverbPresetDB><a><fDecayTime value='2'/><nRoom value='-9'/></a><b><fPreDelay value='20'/></b></ReverbPresetDB>";
    let movies = b"<MovieData><Mission><Sequence Name='a' EndTime='1'/></Mission></MovieData>";
    let packed = [
        binary_xml(MISSION, false),
        binary_xml(moods, true),
        pak(&[("level.editor_xml", MISSION.as_bytes())]),
        pak(&[("moviedata.xml", movies), ("mission_a.xml", &binary_xml(MISSION, false))]),
    ];
    [MISSION, moods, reverbs].map(Vec::from).into_iter().chain(packed).collect()
}

pub fn recordings() -> Files {
    let json = r#"{"setup":{"settings":[["voices","5"]],"main":null,"level":null,"player":"local","seed":1},
        "originals":{"scripts/main.lua":["main","sound.load('hark/tone/440.wav', { type = 'stream' })"]},
        "inputs":[[480,{"console":"sound.play('hark/tone/440.wav')"}],[960,{"script":["scripts/main.lua",null]}],
          [1440,{"content":"content/a"}],[3840,"quit"]],
        "saves":{"saves/a.save":""},"delays":[[1,2],[3]],"timing":{"returned":[0,1,2],"late":{"960":1440}},"frames":3840}"#;
    vec![json.into(), unsealed(include_bytes!("../stored/version-1.recording"))]
}
