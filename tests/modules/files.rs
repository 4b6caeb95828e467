//! Small modules of each format. Their one sample is a looped sine of 32 frames.

use super::it::{self, Cell, ROWS};
use std::f64::consts::TAU;

fn sine() -> impl Iterator<Item = f64> {
    (0..32).map(|frame| (TAU * f64::from(frame) / 32.0).sin())
}

fn sine_bytes() -> impl Iterator<Item = u8> {
    sine().map(|value| (value * 100.0) as i8 as u8)
}

/// `length` bytes, which are zero outside `parts`.
fn laid_out(length: usize, parts: &[(usize, &[u8])]) -> Vec<u8> {
    let mut file = vec![0; length];
    parts.iter().for_each(|(at, bytes)| file[*at..][..bytes.len()].copy_from_slice(bytes));
    file
}

/// Pattern n holds 250 Hz times 2 to the n, and lasts 64 rows of 1920 frames. Each effect has its pattern, its row,
/// its channel and its text, such as "B04".
pub fn it(orders: &[u8], effects: &[(usize, usize, usize, &str)]) -> Vec<u8> {
    let mut rows = vec![vec![Cell::default(); 8]; 3 * ROWS];
    for pattern in 0..3 {
        rows[pattern * ROWS][0] = Cell { note: Some(60 + 12 * pattern as u8), instrument: Some(1), ..Cell::default() };
    }
    for &(pattern, row, channel, text) in effects {
        let effect = (text.as_bytes()[0], u8::from_str_radix(&text[1..], 16).unwrap());
        rows[pattern * ROWS + row][channel].effect = Some(effect);
    }
    let (wave, envelope) = (sine().collect(), &[(0, 64), (1, 0)]);
    let tone =
        it::Instrument { wave, rate: 8000, loop_start: Some(0), envelope, sustain: Some(0), ..Default::default() };
    let (pans, orders, instruments) = (vec![32; 8], orders.into(), vec![tone]);
    it::Module { title: "", speed: 2, tempo: 125, mix_volume: 128, pans, orders, instruments, rows }.to_bytes()
}

/// Two orders, of period 428 and then 214, with 15 samples and no tag or with 31 and a restart at the second order.
pub fn protracker(tag: &[u8]) -> Vec<u8> {
    let (orders, restart) = if tag.is_empty() { (470, 120) } else { (950, 1) };
    let patterns = orders + 130 + tag.len();
    let parts: [(_, &[u8]); _] = [
        (42, &[0, 16, 0, 64, 0, 0, 0, 16]),
        (orders, &[2, restart, 0, 1]),
        (orders + 130, tag),
        (patterns, &[1, 172, 0x10, 0]),
        (patterns + 1024, &[0, 214, 0x10, 0]),
    ];
    laid_out(patterns + 2048, &parts).into_iter().chain(sine_bytes()).collect()
}

/// One order of middle C at 8000 frames a second, three ticks a row.
pub fn stm() -> Vec<u8> {
    let parts: [(_, &[u8]); _] = [
        (20, b"!Scream!\x1A\x02\x02\x15\x30\x01\x40"),
        (62, &[90, 0, 32, 0, 0, 0, 32, 0, 64, 0, 0x40, 0x1F]),
        (1041, &[99; 127]),
        (1168, &[0x20, 1 << 3 | 1, 0x80, 0]),
        (1172, &[0xFC; 255]),
    ];
    laid_out(90 * 16, &parts).into_iter().chain(sine_bytes()).collect()
}

/// The same as [`stm`].
pub fn s3m() -> Vec<u8> {
    let parts: [(_, &[u8]); _] = [
        (28, b"\x1A\x10\0\0\x02\0\x01\0\x01\0\0\0\x20\x13\x01\0SCRM\x40\x03\x7D\xB0"),
        (96, &[0, 255, 7, 0, 12, 0]),
        (112, &[1]),
        (126, &[17, 0, 32, 0, 0, 0, 0, 0, 0, 0, 32, 0, 0, 0, 64, 0, 0, 1, 0x40, 0x1F]),
        (192, &[69, 0, 32, 0x40, 1]),
    ];
    laid_out(17 * 16, &parts).into_iter().chain(sine_bytes()).collect()
}

/// One order of 64 rows at three ticks a row, on the note that plays 8363 frames a second.
pub fn xm() -> Vec<u8> {
    let parts: [(_, &[u8]); _] = [
        (0, b"Extended Module: "),
        (58, &[4, 1, 21, 0, 0, 0, 1, 0, 0, 0, 2, 0, 1, 0, 1, 0, 1, 0, 3, 0, 125, 0]),
        (81, &[9, 0, 0, 0, 0, 64, 0, 3, 0, 0x83, 49, 1]),
        (93, &[33]),
        (120, &[1]),
        (126, &[32, 0, 0, 0, 0, 0, 0, 0, 32, 0, 0, 0, 64, 0, 1, 128]),
    ];
    let changes = sine_bytes().scan(0, |last, value: u8| Some(value.wrapping_sub(std::mem::replace(last, value))));
    laid_out(166, &parts).into_iter().chain(changes).collect()
}

/// An IT or an XM with OpenMPT's properties of the song after it. Each has its code and its value.
pub fn extended(mut module: Vec<u8>, properties: &[(&str, u32)]) -> Vec<u8> {
    module.extend(b"STPM");
    for (code, value) in properties {
        module.extend(code.bytes().rev().chain([4, 0]).chain(value.to_le_bytes()));
    }
    module
}

/// An Unreal package with `module` as its one object, of the class `class`.
pub fn umx(version: u8, class: &str, module: &[u8]) -> Vec<u8> {
    package(version, &[(class, "Cave", module)])
}

/// An Unreal package of a version from 60 to 99. Each object has its class, its `Name` or `Group.Name`, and its file.
pub fn package(version: u8, objects: &[(&str, &str, &[u8])]) -> Vec<u8> {
    const HEADER_BYTES: usize = 64;
    // A compact index of three bytes, or of four from 2 to the 20th on.
    let index = |value: usize| {
        let (low, middle) = (value & 63 | 64, (value >> 6) & 127 | 128);
        let rest = if value < 1 << 20 { vec![value >> 13] } else { vec![(value >> 13) & 127 | 128, value >> 20] };
        Vec::from_iter([low, middle].into_iter().chain(rest).map(|byte| byte as u8))
    };
    let mut names = vec!["None", "Core", "Class", "Package"];
    let (mut bodies, mut imports, mut exports) = (Vec::new(), vec![vec![1, 2, 0, 0, 0, 0, 3]], Vec::new());
    for &(class, path, file) in objects {
        imports.push([&[1, 2, 0, 0, 0, 0][..], &index(names.len())].concat());
        names.push(class);
        let body = [&[0, 0][..], if version >= 62 { &[0; 4] } else { &[] }, &index(file.len()), file].concat();
        let (mut group, mut parts) = (0u32, path.split('.').peekable());
        while let Some(name) = parts.next() {
            // A group is an object of the first import's class, and has no bytes.
            let (class, place) = match parts.peek() {
                Some(_) => (1, vec![0]),
                None => (imports.len() as u8, [index(body.len()), index(HEADER_BYTES + bodies.len())].concat()),
            };
            exports.push([&[128 | class, 0][..], &group.to_le_bytes(), &index(names.len()), &[0; 4], &place].concat());
            names.push(name);
            group = exports.len() as u32;
        }
        bodies.extend(body);
    }
    let length = |name: &str| (version >= 64).then_some(name.len() as u8 + 1);
    let names =
        Vec::from_iter(names.iter().map(|name| length(name).into_iter().chain(name.bytes()).chain([0; 5]).collect()));

    let mut file = [vec![0; HEADER_BYTES], bodies].concat();
    let mut fields = vec![0x9E2A_83C1, version.into(), 1];
    for table in [names, exports, imports] {
        fields.extend([table.len() as u32, file.len() as u32]);
        file.extend(table.concat());
    }
    file.splice(..4 * fields.len(), fields.iter().flat_map(|field| field.to_le_bytes()));
    file
}
