//! Files that other programs encode on the spot, against what independent decoders read in them.

use crate::measure::*;
use crate::project::*;
use crate::seeds::words;
use crate::sound_files::{decode, open, refusal, samples_of, trials_of_every_vorbis_setup, vorbis_as_in_a_bank};
use crate::sound_seeds::{fsb5, resealed_ogg};
use std::process::Command;

/// Runs a command line in the project's folder, and gives its standard output.
#[track_caller]
fn run(project: &Project, line: &str) -> Vec<u8> {
    let line = line.replace("ffmpeg", "ffmpeg -v error -nostdin -y");
    let output = Command::new("sh").args(["-ec", &line]).current_dir(project.root()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

fn shorts(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from(i16::from_le_bytes(bytes)) / 32_768.0).collect()
}

/// `content/in.wav` has a tone for each channel, and bursts of noise that make an encoder change its block size.
fn source(channels: usize, rate: u32, seconds: f64) -> Project {
    let tones = Vec::from_iter((1..=channels).map(|channel| tone(60.0 * channel as f64 + 7.0, seconds, rate)));
    let hiss = noise(tones[0].len() * channels);
    let sample = |(index, hiss): (usize, &f32)| {
        let frame = index / channels;
        tones[index % channels][frame] / 4.0 + hiss * if frame % 9000 > 8000 { 0.8 } else { 0.01 }
    };
    Project::empty().wav_as("in.wav", &Vec::from_iter(hiss.iter().enumerate().map(sample)), rate, channels, None)
}

/// The lengths must be the same. It prints the largest difference.
#[track_caller]
pub fn assert_same(what: &str, ours: &[f32], theirs: &[f32], tolerance: f32) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    let error = largest_difference(ours, theirs);
    println!("{what}: {error:e}");
    assert!(error <= tolerance && rms(theirs) > 0.0, "{what}: off by {error}");
}

/// One step of 16 bits.
const STEP: f32 = 1.0 / 32_768.0;

/// For each count of channels, where the Vorbis specification puts each of a WAV file's. oggdec's own WAV files are in
/// a wrong order from five channels up, so its raw output is used.
const VORBIS_ORDER: [&[usize]; 8] = [
    &[0],
    &[0, 1],
    &[0, 2, 1],
    &[0, 1, 2, 3],
    &[0, 2, 1, 3, 4],
    &[0, 2, 1, 5, 3, 4],
    &[0, 2, 1, 6, 5, 3, 4],
    &[0, 2, 1, 7, 5, 6, 3, 4],
];

/// What oggdec reads in the project's `x.ogg`.
fn by_oggdec(project: &Project, channels: usize) -> Vec<f32> {
    let stored = shorts(&run(project, "oggdec -Q -R -o - x.ogg"));
    stored.chunks(channels).flat_map(|frame| VORBIS_ORDER[channels - 1].iter().map(|&at| frame[at])).collect()
}

#[test]
#[ignore = "needs vorbis-tools and ffmpeg"]
fn vorbis_in_every_layout_and_quality_is_as_oggdec_reads_it() {
    let layouts = (1..=8).flat_map(|channels| [(channels, 44_100), (channels, 48_000)]);
    for (channels, rate) in layouts.chain([(1, 8000), (2, 11_025), (6, 22_050), (2, 96_000)]) {
        let project = source(channels, rate, 0.45);
        let uncoupled = (channels == 2).then(|| "3 --advanced-encode-option disable_coupling".to_string());
        for quality in (-1..=10).map(|quality: i32| quality.to_string()).chain(uncoupled) {
            run(&project, &format!("oggenc -Q -q {quality} content/in.wav -o x.ogg"));
            let what = format!("vorbis, {channels} channels at {rate} Hz, quality {quality}");
            assert_same(&what, &decode(&project.read("x.ogg")), &by_oggdec(&project, channels), STEP);
        }
        // ffmpeg has a decoder of its own, and sorts the channels itself. It does not trim the end as exactly.
        let (ours, theirs) = (decode(&project.read("x.ogg")), floats(&run(&project, "ffmpeg -i x.ogg -f f32le -")));
        let start = ..ours.len() / 2;
        assert_same(&format!("vorbis by ffmpeg, {channels} channels"), &ours[start], &theirs[start], 1e-5);
    }
}

#[test]
#[ignore = "needs opus-tools and ffmpeg"]
fn opus_in_every_layout_and_mode_is_as_libopus_reads_it() {
    for channels in 1..=8 {
        let project = source(channels, 48_000, 1.5);
        for (kilobits, options) in [(7, "--speech"), (16, "--speech --framesize 60"), (24, ""), (96, "--framesize 2.5")]
        {
            let encode = format!("opusenc --quiet --bitrate {} {options} content/in.wav x.opus", kilobits * channels);
            let theirs = floats(&run(&project, &format!("{encode}; ffmpeg -c:a libopus -i x.opus -f f32le -")));
            let what = format!("opus, {channels} channels at {kilobits} kbit/s each");
            // Hark's decoder works in fixed point, and this libopus in floats. They must agree to -60 dB.
            assert_same(&what, &samples_of(&open(&project.read("x.opus")), 0), &theirs, 1e-3);
        }
    }
}

#[test]
#[ignore = "needs ffmpeg, lame, flac and sox"]
fn other_programs_files_are_as_ffmpeg_reads_them() {
    let project = source(2, 44_100, 8.0);
    let aiff = ["s8", "s16be", "s16le", "s24be", "s32be", "f32be", "f64be", "mulaw", "alaw"]
        .map(|codec| (format!("ffmpeg -i $i -c:a pcm_{codec} -f aiff x"), 1e-7));
    let others = [
        ("sox $i -t aifc x", 0.0),
        ("ffmpeg -i $i -f wav - | cat >x", 0.0),
        ("ffmpeg -i $i -rf64 always -f wav x", 0.0),
        ("ffmpeg -i $i -f flac - | cat >x", 0.0),
        ("flac -sf -8 -b 1000 $i -o x", 0.0),
        ("flac -sf --ogg $i -o x", 0.0),
        ("ffmpeg -i $i -f flac y; ffmpeg -ss 1.3 -t 5 -i y -c copy -f flac x", 0.0),
        ("lame --quiet -V0 $i x", 1e-5),
        ("lame --quiet -p -b 320 $i x", 1e-5),
        ("lame --quiet -t -V9 $i x", 1e-5),
        ("lame --quiet -t -b 32 --resample 48 $i x", 1e-5),
        ("lame --quiet -b 8 --resample 24 $i x", 1e-5),
        ("lame --quiet -V5 -m m --resample 8 $i x", 1e-5),
        ("ffmpeg -i $i -q:a 2 -f mp3 - | cat >x", 1e-5),
        ("ffmpeg -i $i -c:a libmp3lame -f wav x", 1e-5),
        // ffmpeg decodes Layer II to 16 bits.
        ("ffmpeg -i $i -f mp2 x", 4.0 * STEP),
        ("ffmpeg -i $i -c:a mp2 -f wav x", 4.0 * STEP),
        // Each block starts from the top nine bits of a sample. ffmpeg keeps the other seven from the block before.
        ("ffmpeg -i $i -c:a adpcm_ima_qt -f aiff x", 160.0 * STEP),
    ];
    for (encode, tolerance) in others.map(|(line, tolerance)| (line.to_string(), tolerance)).into_iter().chain(aiff) {
        let theirs = floats(&run(&project, &format!("i=content/in.wav; {encode}; ffmpeg -i x -f f32le -")));
        assert_same(&encode, &decode(&project.read("x")), &theirs, tolerance);
    }
    let big_endian = run(&project, "sox content/in.wav -b 24 -B -t wav x; cat x");
    assert_same("extensible RIFX", &decode(&big_endian), &decode(&project.read("content/in.wav")), 0.0);
    // ffmpeg does not read what it writes of these to a pipe.
    for format in ["aiff", "wav -rf64 always"] {
        let piped = run(&project, &format!("ffmpeg -i content/in.wav -f {format} -"));
        assert_same(format, &decode(&piped), &decode(&project.read("content/in.wav")), 0.0);
    }
}

#[test]
#[ignore = "needs ffmpeg and lame"]
fn other_programs_files_that_are_not_read_are_named() {
    let project = source(2, 44_100, 0.5);
    for (encode, format) in [
        ("lame --quiet --freeformat -b 200 $i x", "MPEG at a free bit rate"),
        ("lame --quiet --freeformat -b 640 -t $i x", "MPEG at a free bit rate"),
        ("lame --quiet --freeformat -b 50 --resample 16 $i x", "MPEG at a free bit rate"),
        ("ffmpeg -i $i -strict -2 -f dts x", "DTS"),
        ("ffmpeg -i $i -f tta x", "TTA"),
        ("ffmpeg -i $i -f adx x", "CRI's ADX"),
        ("ffmpeg -i $i -f flv x", "an FLV video"),
        ("ffmpeg -i $i -f mpegts x", "an MPEG transport stream"),
        ("ffmpeg -i $i -f mpeg x", "an MPEG program stream"),
    ] {
        let file = run(&project, &format!("i=content/in.wav; {encode}; cat x"));
        assert_has(&refusal(&file), &format!("it is {format}, which Hark does not read"));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_file_that_was_cut_without_encoding_keeps_its_end() {
    for (seconds, ending) in
        [3.0, 40.0].into_iter().flat_map(|seconds| ["ogg", "opus", "mp3"].map(|end| (seconds, end)))
    {
        let project = source(2, 48_000, seconds);
        run(&project, &format!("ffmpeg -i content/in.wav x.{ending}; ffmpeg -ss 1.3 -i x.{ending} -c copy y.{ending}"));
        let [whole, cut] = ["x", "y"].map(|name| decode(&project.read(&format!("{name}.{ending}"))));
        // ffmpeg cuts an MP3 up to four of its frames late.
        assert_near((whole.len() - cut.len()) as f64 / 96_000.0, 1.3, if ending == "mp3" { 0.1 } else { 0.03 });
        // A cut MP3 or Opus file starts without what its first packets lean on, and ffmpeg drops an MP3's padding count.
        let tail = &whole[whole.len() - 96_000..];
        let ends = (cut.len() - 2 * 2304..=cut.len()).step_by(2);
        let mut tails = ends.map(|end| &cut[end - 96_000..end]);
        assert!(tails.any(|own| own.iter().zip(tail).all(|(a, b)| (a - b).abs() < 3e-4)), "{seconds} s of {ending}");
    }
}

#[test]
#[ignore = "needs ffmpeg, vorbis-tools and flac"]
fn a_file_that_was_cut_to_one_page_keeps_its_end() {
    let project = source(1, 48_000, 0.5);
    // FLAC is exact. Vorbis may be late by the padding in its last packet.
    for (encode, cut_at, most_late) in
        [("oggenc -Q", 12_000, 1024), ("flac -sf --ogg", 12_000, 0), ("flac -sf --ogg", 480, 0)]
    {
        let seconds = cut_at as f64 / 48_000.0;
        run(&project, &format!("{encode} content/in.wav -o x.ogg; ffmpeg -ss {seconds} -i x.ogg -c copy y.ogg"));
        let [whole, cut] = ["x.ogg", "y.ogg"].map(|name| decode(&project.read(name)));
        assert_eq!((whole.len(), cut.len()), (24_000, 24_000 - cut_at), "{encode}");
        assert!((0..=most_late).any(|late| cut.starts_with(&whole[cut_at + late..])), "{encode}, cut at {cut_at}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn long_files_that_were_joined_play_whole() {
    let project = source(2, 48_000, 20.0);
    for ending in ["ogg", "opus", "flac", "mp3"] {
        // Every Ogg file then has the same serial number.
        let encode = |seconds: f64| {
            run(
                &project,
                &format!("ffmpeg -i content/in.wav -t {seconds} -fflags +bitexact x.{ending}; cat x.{ending}"),
            )
        };
        let files = [20.0, 7.0, 1.5].map(encode).map(|file| (decode(&file), file));
        for order in [&[0, 0][..], &[0, 2], &[2, 0], &[1, 0], &[1, 1, 1, 1, 1]] {
            let joined = Vec::from_iter(order.iter().flat_map(|&index| &files[index].1).copied());
            let expected = order.iter().flat_map(|&index| &files[index].0);
            assert!(decode(&joined).iter().eq(expected), "{ending} {order:?}");
        }
    }
}

#[test]
#[ignore = "needs ffmpeg and vorbis-tools"]
fn a_stream_that_was_joined_packet_by_packet_plays_whole() {
    let project = source(2, 44_100, 1.0).file("list", "file a.ogg\nfile a.ogg\nfile a.ogg\n");
    run(&project, "oggenc -Q content/in.wav -o a.ogg; ffmpeg -f concat -i list -c copy x.ogg");
    let (ours, theirs) = (decode(&project.read("x.ogg")), by_oggdec(&project, 2));
    let shared = ours.len().min(theirs.len());
    assert!(shared >= 3 * 2 * 44_100, "{} and {}", ours.len(), theirs.len());
    assert_same("concatenated", &ours[..shared], &theirs[..shared], STEP);
}

#[test]
#[ignore = "needs ffmpeg and flac"]
fn channel_masks_are_read_and_written_as_other_programs_have_them() {
    for (layout, channels) in [("2.1", 3), ("3.1", 4), ("4.1", 5), ("4.0", 4), ("7.0", 7)] {
        let project = source(channels, 48_000, 0.2);
        run(&project, "tail -c +69 content/in.wav >raw");
        let standard = ["5.1", "6.1", "7.1"][usize::from(layout.starts_with('4')) + 2 * usize::from(channels == 7)];
        for ending in ["wav", "flac", "aiff"] {
            let encode = format!("ffmpeg -f s16le -ar 48000 -channel_layout {layout} -i raw x.{ending}");
            let convert = format!("ffmpeg -i x.{ending} -af aformat=channel_layouts={standard} -f f32le -");
            let theirs = floats(&run(&project, &format!("{encode}; {convert}")));
            assert_same(&format!("{layout} in {ending}"), &decode(&project.read(&format!("x.{ending}"))), &theirs, 0.0);
        }
    }
    for (output, layout) in [("quad", "quad"), ("5.1", "5.1"), ("7.1", "7.1")] {
        let project = source(6, 48_000, 0.2).set("output", output);
        assert_eq!(project.hark(&["render", "content/in.wav", "--bits", "16", "-o", "x.wav"]).0, 0);
        let probe = "flac -s -w x.wav; ffprobe -v error -show_entries stream=channel_layout -of csv=p=0 x.wav";
        assert_eq!(run(&project, probe).trim_ascii(), layout.as_bytes());
        assert!(decode(&project.read("x.flac")) == decode(&project.read("x.wav")));
    }
}

/// Sample `index` of a bank, as vgmstream decodes it.
pub fn by_vgmstream(bank: &[u8], ending: &str, index: usize) -> Vec<f32> {
    let project = Project::empty().file(&format!("x.{ending}"), bank);
    run(&project, &format!("python3 {ROOT}/tests/read_bank.py x.{ending} {} raw", index + 1));
    shorts(&project.read("raw"))
}

#[test]
#[ignore = "needs vorbis-tools"]
fn every_vorbis_setup_of_a_bank_decodes_as_in_oggdec() {
    let page = |sequence: u32, flags: u8, granule: u32, packets: &[Vec<u8>]| {
        let lacing = |packet: &Vec<u8>| [vec![255; packet.len() / 255], vec![(packet.len() % 255) as u8]].concat();
        let lacing = Vec::from_iter(packets.iter().flat_map(lacing));
        let fields = words(&[granule, 0, 1, sequence, 0]);
        [&b"OggS\0"[..], &[flags], &fields, &[lacing.len() as u8], &lacing, &packets.concat()].concat()
    };
    // Stereo at 48 kHz, with the blocks of 256 and 2,048 that vgmstream gives every bank.
    let identification = [&b"\x01vorbis\0\0\0\0\x02"[..], &words(&[48_000, 0, 0, 0]), &[0xB8, 1]].concat();
    let comments = [&b"\x03vorbis"[..], &[0; 8], &[1]].concat();
    for (number, trial) in trials_of_every_vorbis_setup().into_iter().enumerate() {
        let pages = [
            page(0, 2, 0, std::slice::from_ref(&identification)),
            page(1, 0, 0, &[comments.clone(), trial.setup.clone()]),
            page(2, 4, trial.frames, &trial.packets),
        ];
        let theirs = by_oggdec(&Project::empty().file("x.ogg", resealed_ogg(&pages.concat())), 2);
        let ours = Vec::from_iter(decode(&trial.bank()).iter().map(|sample| sample.clamp(-1.0, 1.0)));
        assert_eq!(ours.len(), theirs.len());
        // Seeded packets can be wild, and Hark silences what oggdec clips.
        let tamed = |(&ours, &theirs): (&f32, &f32)| if ours == 0.0 && theirs.abs() > 0.999 { 0.0 } else { theirs };
        let theirs = Vec::from_iter(ours.iter().zip(&theirs).map(tamed));
        assert_same(&format!("setup {number}"), &ours, &theirs, 3.0 * STEP);
    }
}

#[test]
#[ignore = "needs vorbis-tools and pyvgmstream"]
fn a_banks_surround_vorbis_is_in_the_order_that_vgmstream_gives() {
    // FMOD encodes surround with the setups for mono, as oggenc does for 3, 4, 5, 7 and 8 channels.
    for channels in [3, 5, 8] {
        let project = source(channels, 48_000, 0.5);
        let (setup, packets) = vorbis_as_in_a_bank(&run(&project, "oggenc -Q -q 4 content/in.wav -o -"));
        let bank = fsb5("a", 15, 1, 24_000, &[(11, crc32fast::hash(&setup)), (14, channels as u32)], &packets);
        assert_same(&format!("{channels} layers"), &decode(&bank), &by_vgmstream(&bank, "fsb", 0), 2.0 * STEP);
    }
}
