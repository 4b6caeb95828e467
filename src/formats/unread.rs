//! Sound formats that Hark does not read. It knows them only so that it can name them.

use crate::base::Error;

/// The endings of such files.
pub const UNREAD_EXTENSIONS: [&str; 25] = [
    "m4a", "mp4", "aac", "wma", "xwma", "xma", "webm", "mka", "caf", "au", "ape", "wv", "ac3", "spx", "mid", "midi",
    "wem", "bnk", "xwb", "dts", "tta", "adx", "flv", "ts", "mpg",
];

/// The bytes that tell each format, and their offset.
const SIGNATURES: [(usize, &[u8], &str); 28] = [
    (4, b"ftyp", "AAC or ALAC in an MP4 file"),
    (0, b"\xFF\xF1", "AAC"),
    (0, b"\xFF\xF9", "AAC"),
    (0, b"ADIF", "AAC"),
    (0, b"\x30\x26\xB2\x75", "WMA"),
    (8, b"XWMA", "xWMA"),
    (8, b"AVI ", "an AVI video"),
    (0, b"\x1A\x45\xDF\xA3", "WebM or Matroska"),
    (0, b"caff", "Apple's CAF"),
    (0, b".snd", "Sun's AU"),
    (0, b"riff\x2E\x91", "Wave64"),
    (0, b"MAC ", "Monkey's Audio"),
    (0, b"wvpk", "WavPack"),
    (0, b"\x0B\x77", "AC-3"),
    (0, b"\x7F\xFE\x80\x01", "DTS"),
    (0, b"TTA1", "TTA"),
    // The usual encoding, in blocks of 18 bytes with 4 bits a sample.
    (4, b"\x03\x12\x04", "CRI's ADX"),
    (0, b"FLV\x01", "an FLV video"),
    // The first packet holds the table of programmes, or that of services.
    (0, b"\x47\x40\x00", "an MPEG transport stream"),
    (0, b"\x47\x40\x11", "an MPEG transport stream"),
    (0, b"\0\0\x01\xBA", "an MPEG program stream"),
    (0, b"#!AMR", "AMR"),
    (0, b"MThd", "MIDI"),
    (8, b"RMID", "MIDI"),
    (0, b"BKHD", "a Wwise bank"),
    (0, b"AKPK", "a Wwise package"),
    (0, b"WBND", "an XACT wave bank"),
    (0, b"Creative Voice File", "Creative's VOC"),
];

pub fn refusal(format: &str) -> Error {
    Error::new(format!("it is {format}, which Hark does not read; save it as WAV, FLAC or Ogg Vorbis"))
}

/// The format of a file that starts with `head`.
pub fn format_of(head: &[u8]) -> Option<&'static str> {
    let matches = |offset: usize, magic| head.get(offset..).is_some_and(|bytes| bytes.starts_with(magic));
    SIGNATURES.into_iter().find(|&(offset, magic, _)| matches(offset, magic)).map(|(_, _, format)| format)
}

/// The codec that a WAV file's format tag stands for.
pub fn wav_codec(tag: u16) -> String {
    let name = match tag {
        0x11 => "IMA ADPCM of other than 4 bits",
        0x31 => "GSM",
        0x92 | 0x2000 => "AC-3",
        0xFF | 0x1600..=0x1610 | 0x706D | 0xA106 => "AAC",
        0x160..=0x163 => "WMA",
        0x165 | 0x166 => "XMA",
        0x270 | 0xE923 => "ATRAC",
        0x566F | 0x674F..=0x6771 | 0xFFFF => "Vorbis",
        0xF1AC => "FLAC",
        _ => return format!("the codec with format tag {tag:#06x} in a WAV file"),
    };
    format!("{name} in a WAV file")
}
