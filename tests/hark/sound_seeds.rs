//! Small sound files and banks, built field by field. The fuzzer shares this file.

use crate::seeds::{FLAC, Files, OGG, words};

pub const MP3: &[u8] = include_bytes!("../samples/sweep.mp3");
pub const OPUS: &[u8] = include_bytes!("../samples/sweep.opus");
pub const SURROUND: &[u8] = include_bytes!("../samples/surround.ogg");

pub fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &words(&[body.len() as u32]), body, &[0][..body.len() % 2]].concat()
}

/// A WAV file at 48 kHz, in the extensible form.
pub fn wav(tag: u32, bits: u32, channels: u32, mask: u32, data: &[u8]) -> Vec<u8> {
    let sizes = (channels * bits / 8) | bits << 16;
    let format = words(&[0xFFFE | channels << 16, 48_000, 0, sizes, 22, mask, tag, 0, 0, 0]);
    chunk(b"RIFF", &[b"WAVE".into(), chunk(b"fmt ", &format), chunk(b"data", data)].concat())
}

pub fn float_wav(channels: u32, mask: u32, samples: &[f32]) -> Vec<u8> {
    wav(3, 32, channels, mask, &Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes())))
}

/// A mono AIFF-C file at 44.1 kHz, whose loop runs between markers at frames 2 and 9.
pub fn aiff(codec: &[u8; 4], bits: u8, frames: u8, data: &[u8]) -> Vec<u8> {
    let chunk = |id: &[u8], body: &[u8]| [id, &(body.len() as u32).to_be_bytes(), body].concat();
    let rate = [0x40, 0x0E, 0xAC, 0x44, 0, 0, 0, 0, 0, 0];
    let chunks = [
        b"AIFC".into(),
        chunk(b"COMM", &[&[0, 1, 0, 0, 0, frames, 0, bits][..], &rate, codec, &[0, 0]].concat()),
        chunk(b"MARK", b"\0\x02\0\x07\0\0\0\x09\x03out\0\x05\0\0\0\x02\x02in\0"),
        chunk(b"INST", &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 5, 0, 7, 0, 0, 0, 0, 0, 0]),
        chunk(b"SSND", &[&[0, 0, 0, 2, 0, 0, 0, 0, 9, 9][..], data].concat()),
    ];
    chunk(b"FORM", &chunks.concat())
}

pub fn aiffs() -> Files {
    let codecs = [(b"NONE", 24), (b"sowt", 16), (b"fl32", 32), (b"ulaw", 16), (b"ima4", 16)];
    codecs.map(|(codec, bits)| aiff(codec, bits, 16, &[0x15; 68])).into()
}

/// Its picture holds MPEG frames, which must not be taken for sound.
pub fn id3v2(with_footer: bool) -> Vec<u8> {
    let (body, flags) = (&MP3[..1500], if with_footer { 0x10 } else { 0 });
    let fields = [4, 0, flags, 0, 0, (body.len() >> 7) as u8, body.len() as u8 & 0x7F];
    let footer = if with_footer { [b"3DI", &fields[..]].concat() } else { Vec::new() };
    [b"ID3", &fields[..], body, &footer].concat()
}

pub fn id3v1() -> Vec<u8> {
    [&b"TAG"[..], &[b'a'; 124], &[0xFF]].concat()
}

pub fn ape(with_header: bool) -> Vec<u8> {
    let (body, flags) = (&MP3[..1500], u32::from(with_header) << 31);
    let end = |flags: u32| [b"APETAGEX", &words(&[2000, body.len() as u32 + 32, 1, flags, 0, 0])[..]].concat();
    [if with_header { end(flags | 1 << 29) } else { Vec::new() }, body.into(), end(flags)].concat()
}

pub fn trailing_tags() -> Files {
    let extended = [&b"TAG+"[..], &[b'b'; 223], &id3v1()].concat();
    let lyrics = [&b"LYRICSBEGINla laLYRICSEND"[..], b"LYRICSBEGININD0000210000021LYRICS200"];
    let mut tags = vec![id3v1(), extended, id3v2(true), ape(false), [ape(true), id3v1()].concat()];
    tags.extend(lyrics.map(|lyrics| [lyrics, &id3v1()].concat()));
    tags
}

/// `sweep.flac` with these comments in place of its own.
pub fn flac_with(comments: &[&str]) -> Vec<u8> {
    let mut block = words(&[0, comments.len() as u32]);
    comments.iter().for_each(|comment| block.extend([&words(&[comment.len() as u32]), comment.as_bytes()].concat()));
    let frames = FLAC.windows(2).position(|bytes| bytes == [0xFF, 0xF8]).unwrap();
    [&FLAC[..42], &(0x84 << 24 | block.len() as u32).to_be_bytes(), &block, &FLAC[frames..]].concat()
}

/// Files that are tagged, joined, wrapped or in an odd layout.
pub fn assembled() -> Files {
    let flac = flac_with(&["LOOP_START=0:00.1", "LoopPoints=5,9000", "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x4"]);
    vec![
        [&id3v2(false), MP3, &id3v1(), MP3, &ape(true)].concat(),
        [&flac[..], &flac, &trailing_tags()[6]].concat(),
        [OGG, OPUS].concat(),
        wav(0x55, 0, 1, 0, MP3),
        float_wav(4, 0x107, &[0.5, f32::NAN, 1e30, -3e4].repeat(30)),
    ]
}

/// The pages of an Ogg file. Bytes that are no page end the list.
pub fn ogg_pages(mut bytes: &[u8]) -> Vec<&[u8]> {
    let length = |page: &[u8]| {
        let lacing = page.get(27..27 + usize::from(*page.get(26)?))?;
        Some(27 + lacing.len() + lacing.iter().map(|&length| usize::from(length)).sum::<usize>())
    };
    std::iter::from_fn(|| bytes.split_off(..length(bytes)?)).collect()
}

/// Gives each page the right checksum, which would otherwise stop every change to it.
pub fn resealed_ogg(bytes: &[u8]) -> Vec<u8> {
    // Ogg's checksum is zip's with the bits of each byte, and of the sum, in the other order, and with no inversions.
    let reseal = |page: &[u8]| {
        let mut sum = crc32fast::Hasher::new_with_initial(!0);
        let blank = [&page[..22], &[0; 4], &page[26..]].concat();
        sum.update(&Vec::from_iter(blank.iter().map(|byte| byte.reverse_bits())));
        [&page[..22], &(!sum.finalize()).reverse_bits().to_le_bytes(), &page[26..]].concat()
    };
    ogg_pages(bytes).into_iter().flat_map(reseal).collect()
}

/// An FSB5 bank of one sample at 48 kHz, called `name`. Each chunk is a kind and its one word.
pub fn fsb5(name: &str, codec: u32, channels: u32, frames: u32, chunks: &[(u32, u32)], data: &[u8]) -> Vec<u8> {
    let mut table = words(&[1 | 9 << 1, frames << 2]);
    let chunks = [&[(1, channels)], chunks].concat();
    for (index, &(kind, word)) in chunks.iter().enumerate() {
        table.extend(words(&[kind << 25 | 4 << 1 | u32::from(index + 1 < chunks.len()), word]));
    }
    let names = [&words(&[4]), name.as_bytes(), &[0]].concat();
    let sizes = [table.len(), names.len(), data.len()].map(|size| size as u32);
    [b"FSB5", &words(&[1, 1])[..], &words(&sizes), &words(&[codec]), &[0; 32], &table, &names, data].concat()
}

/// An FMOD Studio bank with no events, around these FSB5 banks.
pub fn studio_bank(banks: &[Vec<u8>]) -> Vec<u8> {
    let head = |list: &[u32]| {
        let project = [b"PROJ".into(), chunk(b"BNKI", &[0; 32]), chunk(b"SNDH", &words(list))].concat();
        [b"RIFF\0\0\0\0FEV ".into(), chunk(b"FMT ", &words(&[0x8E, 0x8C])), chunk(b"LIST", &project)].concat()
    };
    let (mut list, mut body) = (vec![0x8_0003], Vec::new());
    let start = head(&vec![0; 1 + 2 * banks.len()]).len();
    for bank in banks {
        list.extend([(start + body.len() + 8) as u32, bank.len() as u32]);
        body.extend(chunk(b"SND ", bank));
    }
    [head(&list), body].concat()
}

pub fn studio_banks() -> Files {
    let fadpcm = fsb5("a", 16, 2, 500, &[], &[0x35; 560]);
    vec![studio_bank(&[fadpcm, fsb5("b", 2, 1, 8, &[(14, 2)], &[1; 32])])]
}

pub fn sound_packages() -> Files {
    let wav = wav(1, 16, 1, 0, &[1; 40]);
    let sounds = [("Sound", "A.Hit", &wav[..]), ("Sound", "B.Hit", OPUS), ("Sound", "Hum", &wav)];
    [61, 69].map(|version| crate::seeds::modules::package(version, &sounds)).into()
}
