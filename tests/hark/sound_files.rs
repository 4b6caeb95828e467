//! Sound files as they come from other programs: cut, joined, tagged, looped, in odd layouts, or holding wild samples.

use crate::encoders::assert_same;
use crate::measure::*;
use crate::project::*;
use crate::seeds::{self, FLAC, OGG, words};
use crate::sound_seeds::*;
use hark::formats::SoundFile;
use hark::vfs::File;

const SWEEP_FRAMES: usize = 10_007;

#[track_caller]
pub fn open(bytes: &[u8]) -> SoundFile {
    SoundFile::open(File::memory("x", bytes.into())).unwrap()
}

#[track_caller]
pub fn samples_of(file: &SoundFile, index: usize) -> Vec<f32> {
    let mut all = Vec::new();
    let keep = |samples: &[f32]| {
        all.extend(samples);
        Ok(())
    };
    file.decode(&file.catalog.sounds[index], keep).unwrap();
    all
}

/// All its samples, once seeks have been seen to give the same.
#[track_caller]
pub fn decode(bytes: &[u8]) -> Vec<f32> {
    let file = open(bytes);
    let (sound, whole) = (&file.catalog.sounds[0], samples_of(&file, 0));
    let tolerance = if sound.codec.name() == "opus" { 3e-4 } else { 1e-6 };
    let mut decoder = file.decoder(sound).unwrap();
    for share in [0.7, 0.0, 0.999, 0.31, 0.51, 0.49, 0.31] {
        let at = (sound.frames as f64 * share) as usize;
        let samples = decoder.read(at as u64, 4096).unwrap();
        let error = largest_difference(samples, &whole[at * sound.channels..][..samples.len()]);
        assert!(error < tolerance, "a seek to frame {at} of {} is off by {error}", sound.frames);
    }
    whole
}

pub fn refusal(bytes: &[u8]) -> String {
    SoundFile::open(File::memory("x", bytes.into())).err().unwrap().message
}

#[test]
fn opus_and_mp3_have_their_sources_exact_length_and_alignment() {
    let source = decode(FLAC);
    for file in [OPUS, MP3, &wav(0x55, 0, 1, 0, MP3)] {
        let decoded = decode(file);
        let error = |shift| rms(&Vec::from_iter(source.iter().zip(&decoded[shift..]).map(|(a, b)| a - b)));
        assert_eq!(decoded.len(), SWEEP_FRAMES);
        assert!(error(0) < 0.02 && error(1) > 0.04, "{} and {}", error(0), error(1));
    }
}

#[test]
fn each_channel_of_a_surround_ogg_has_its_own_tone() {
    let sound = Project::new().set("output", "5.1").file("content/x", SURROUND).sound(0.2, "sound.play('x')");
    for (channel, hertz) in [300.0, 500.0, 700.0, 50.0, 1100.0, 1300.0].into_iter().enumerate() {
        let samples = sound.part(channel, 0.04..0.16);
        assert_near(rms(&samples), 0.1 * HALF_POWER, 0.02);
        assert!(sinad(&samples, hertz) > 20.0, "channel {channel}");
    }
}

#[test]
fn tags_before_and_after_the_sound_take_nothing_from_it() {
    let plain = [wav(1, 16, 1, 0, &[7; 600]), aiff(b"NONE", 16, 30, &[7; 60])];
    let untagged_mp3 = &MP3[384..];
    for file in [OGG, OPUS, FLAC, MP3, untagged_mp3, &plain[0], &plain[1]] {
        let expected = decode(file);
        let before = [id3v2(false), [id3v2(true), id3v2(false), vec![0; 3000]].concat(), ape(true)];
        let before = before.map(|tag| [&tag, file].concat());
        for (number, tagged) in trailing_tags().iter().map(|tag| [file, tag].concat()).chain(before).enumerate() {
            assert!(decode(&tagged) == expected, "tag {number} of {}", file[..4].escape_ascii());
            assert_eq!(open(&tagged).catalog.warning, None);
        }
    }
}

#[test]
fn joined_files_play_one_after_the_other() {
    for file in [OGG, OPUS, FLAC, MP3] {
        // The larger count makes a file that is too big to have all its packets counted as a matter of course.
        for (count, between) in [(2, Vec::new()), (3, [id3v1(), id3v2(false)].concat()), (50, Vec::new())] {
            let joined = vec![file; count].join(&between[..]);
            assert!(decode(&joined) == decode(file).repeat(count), "{count} of {}", file[..4].escape_ascii());
            assert_eq!(open(&joined).catalog.warning, None);
        }
    }
    let untagged = &MP3[384..];
    assert!(decode(&[MP3, untagged].concat()) == [decode(MP3), decode(untagged)].concat());
    assert_has(&refusal(&OPUS.repeat(1025)), "more than the limit of 1024 parts");
}

#[test]
fn links_with_other_channels_share_one_layout() {
    let centred = decode(OPUS).into_iter().flat_map(|sample| [0.0, 0.0, sample, 0.0, 0.0, 0.0]);
    assert!(decode(&[OPUS, SURROUND].concat()) == Vec::from_iter(centred.chain(decode(SURROUND))));
}

#[test]
fn a_link_at_another_rate_is_left_out_with_a_warning() {
    let mut slow = OGG.to_vec();
    slow[40..44].copy_from_slice(&words(&[22_050]));
    let catalog = open(&[OGG, &resealed_ogg(&slow), OGG].concat()).catalog;
    assert_eq!(catalog.sounds[0].frames, 2 * SWEEP_FRAMES as u64);
    assert_has(&catalog.warning.unwrap(), "it changes from 48000 Hz to 22050 Hz");
}

#[test]
fn a_file_that_is_cut_short_plays_as_far_as_it_goes_with_a_warning() {
    for file in [FLAC, MP3] {
        let last_frame = file.len() - file.iter().rev().skip(200).position(|&byte| byte == 0xFF).unwrap();
        let cut = &file[..last_frame - 700];
        let (start, whole) = (decode(cut), decode(file));
        assert!((4096..SWEEP_FRAMES).contains(&start.len()) && start == whole[..start.len()], "{}", start.len());
        assert_has(&open(cut).catalog.warning.unwrap(), "it is cut short");
    }
}

#[test]
fn an_ogg_of_one_page_tells_a_lead_in_from_padding() {
    // The frames in all the packets, and those that an Opus header leaves out.
    for (file, packed, pre_skip) in [(OGG, 10_112, 0), (OPUS, 10_560, 312)] {
        let with_granule = |granule: usize| {
            let mut bytes = file.to_vec();
            let last_page = file.len() - ogg_pages(file)[2].len();
            bytes[last_page + 6..][..8].copy_from_slice(&(granule as u64).to_le_bytes());
            decode(&resealed_ogg(&bytes))
        };
        let whole = with_granule(packed);
        assert_eq!(whole.len(), packed - pre_skip);
        assert!(decode(file) == whole[..SWEEP_FRAMES]);
        assert!(with_granule(packed - 100) == whole[..whole.len() - 100]);
        for lead_in in [1100, 6000] {
            assert_same("the end", &with_granule(packed - lead_in), &whole[lead_in..], 3e-4);
        }
    }
}

#[test]
fn a_wav_whose_sizes_were_left_at_zero_plays_to_its_end() {
    let whole = Project::new().read("content/tone.wav");
    let unset = [&whole[..4], &[0; 4], &whole[8..40], &[0; 4], &whole[44..]].concat();
    assert!(decode(&unset) == decode(&whole) && decode(&[unset, id3v1()].concat()) == decode(&whole));
    let empty = [wav(1, 16, 1, 0, &[]), chunk(b"LIST", b"INFOmore")].concat();
    assert_eq!(open(&empty).catalog.sounds[0].frames, 0);
}

#[test]
fn an_extensible_rifx_has_its_tag_in_either_half_of_the_field() {
    for tag in [1, 1 << 16] {
        let big = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
        let format = big(&[40, 0xFFFE_0001, 48_000, 144_000, 3 << 16 | 24, 22 << 16 | 24, 4, tag, 0, 0, 0]);
        let data = b"data\0\0\0\x06\x40\0\0\xE0\0\0";
        assert_eq!(decode(&[&b"RIFX\0\0\0\x42WAVEfmt "[..], &format, data].concat()), [0.5, -0.25]);
    }
}

#[test]
fn a_channel_mask_sends_each_channel_to_its_speaker() {
    let half = HALF_POWER;
    // Channel n holds n / 100, and the output is left, right, centre, LFE, the rear pair and the side pair.
    for (mask, channels, expected) in [
        (0xB, 3, [1.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0]),
        (0xF, 4, [1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0, 0.0]),
        (0x30, 2, [0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 0.0, 0.0]),
        (0x107, 4, [1.0, 2.0, 3.0, 0.0, 4.0 * half, 4.0 * half, 0.0, 0.0]),
        (0x137, 6, [1.0, 2.0, 3.0, 0.0, 6.0 * half, 6.0 * half, 4.0, 5.0]),
        (0x60F, 6, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 0.0]),
        (0x637, 7, [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 7.0]),
        (0x737, 8, [1.0, 2.0, 3.0, 0.0, 4.0 + 6.0 * half, 5.0 + 6.0 * half, 7.0, 8.0]),
        (0xFF, 8, [8.0, 10.0, 3.0, 4.0, 5.0, 6.0, 0.0, 0.0]),
        (0x3, 4, [1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0]),
        (0x8, 1, [half, half, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
    ] {
        let frame = Vec::from_iter((1..=channels).map(|channel| channel as f32 / 100.0));
        let project = Project::new().set("output", "7.1");
        let project = project.file("content/x.wav", float_wav(channels, mask, &frame.repeat(4800)));
        for kind in ["resident", "stream"] {
            let script = format!("sound.load('x.wav', {{ type = '{kind}' }})\nsound.play('x.wav')");
            let heard = project.sound(0.1, &script).at(0.05);
            let is_right = heard.iter().zip(expected).all(|(heard, expected)| (100.0 * heard - expected).abs() < 0.01);
            assert!(is_right, "{mask:#x} as {kind}: {heard:?}");
        }
    }
}

#[test]
fn a_written_wav_names_its_speakers() {
    for (channels, mask) in [(3, 0x7), (4, 0x33), (5, 0x37), (6, 0x3F), (7, 0x70F), (8, 0x63F)] {
        let samples = noise(10 * channels);
        let written = Project::empty().wav_as("x.wav", &samples, 48_000, channels, None).read("content/x.wav");
        assert_eq!((&written[20..22], &written[40..44]), (&[0xFE, 0xFF][..], &words(&[mask])[..]));
        assert_eq!(decode(&written), samples);
    }
}

#[test]
fn loop_tags_are_read_in_each_spelling_and_as_times() {
    for (comments, expected) in [
        (&["LOOPSTART=100", "LOOPLENGTH=50"][..], 100..150),
        (&["loop_start=100", "Loop-End= 150"], 100..150),
        (&["LOOP_BEGIN=100", "LOOP_LENGTH=0"], 100..10_007),
        (&["LOOPPOINT=100"], 100..10_007),
        (&["LOOP_END=150"], 0..150),
        (&["LoopPoints=100, 150"], 100..150),
        (&["LOOPPOINTS=100,"], 100..10_007),
        (&["LOOPPOINTS=100"], 100..10_007),
        (&["LOOPDEFS= ,150"], 0..150),
        (&["LOOPPOINTS=100,", "LOOPEND=150"], 100..150),
        (&["LOOPSTART=100", "LOOPEND=0"], 100..10_007),
        (&["XIPH_CUE_LOOPSTART=100", "XIPH_CUE_LOOPEND=99999"], 100..10_007),
        (&["LOOP_START=0:00.100", "LOOP_END=0:0:0.2"], 4800..9600),
        (&["LOOPSTART=0.05", "LOOPLENGTH=00:00.01"], 2400..2880),
    ] {
        let catalog = open(&flac_with(comments)).catalog;
        let looped = catalog.sounds[0].loop_range.map(|range| range.start..range.end);
        assert_eq!((looped, catalog.warning), (Some(expected), None), "{comments:?}");
    }
    for (comment, cause) in [
        ("Loop_Start=soon", "in its loop tag 'Loop_Start=soon', 'soon' is neither"),
        ("LOOPPOINTS=1,x", "in its loop tag 'LOOPPOINTS=1,x', 'x' is neither"),
        ("LOOPSTART=1:00", "its loop of 2880000..10007, from 'LOOPSTART=1:00', holds none"),
        ("LOOPPOINTS=9,5", "its loop of 9..5, from 'LOOPPOINTS=9,5', holds none"),
    ] {
        let catalog = open(&flac_with(&[comment])).catalog;
        assert_eq!(catalog.sounds[0].loop_range, None);
        assert_has(&catalog.warning.unwrap(), cause);
    }
}

#[test]
fn an_aiff_has_its_samples_markers_and_loop() {
    for (codec, bits, sample) in [
        (b"NONE", 8, &[0xC0][..]),
        (b"NONE", 24, &[0xC0, 0, 0]),
        (b"sowt", 16, &[0, 0xC0]),
        (b"FL32", 32, &(-0.5f32).to_be_bytes()),
    ] {
        let file = aiff(codec, bits, 12, &sample.repeat(14));
        assert_eq!(decode(&file), [-0.5; 12]);
        let sound = open(&file).catalog.sounds.remove(0);
        let markers = Vec::from_iter(sound.markers.iter().map(|marker| (marker.frame, &*marker.name)));
        assert_eq!((sound.rate, markers), (44_100, vec![(2, "in"), (9, "out")]));
        assert_eq!(sound.loop_range, Some(hark::LoopRange { start: 2, end: 9 }));
    }
}

#[test]
fn a_format_that_is_not_read_is_named_by_every_command() {
    let mp4 = b"\0\0\0\x1CftypM4A \0\0\x02\0".to_vec();
    for (name, bytes, format) in [
        ("a.m4a", mp4.clone(), "AAC or ALAC in an MP4 file"),
        ("no_ending", mp4, "AAC or ALAC in an MP4 file"),
        ("a.aac", [id3v2(false), b"\xFF\xF1\x50\x80".into()].concat(), "AAC"),
        ("a.wma", b"\x30\x26\xB2\x75\x8E\x66".into(), "WMA"),
        ("a.wav", wav(0x161, 16, 2, 0, &[0; 8]), "WMA in a WAV file"),
        ("a.aif", aiff(b"MAC3", 8, 1, &[0; 8]), "the codec 'mac3' in an AIFF-C file"),
    ] {
        let project = Project::empty().file(name, bytes);
        for command in [&["inspect", name][..], &["render", name, "-o", "out.wav"], &["play", name]] {
            let (status, _, errors) = project.hark(command);
            assert_eq!(status, 1);
            assert_has(&errors, &format!("{name}: it is {format}, which Hark does not read; save it as WAV"));
        }
    }
}

#[test]
fn mpeg_at_a_free_bit_rate_is_named() {
    let free = [&b"\xFF\xFB\x04\xC4"[..], &[0; 596]].concat().repeat(5);
    for file in [&free, &[id3v2(false), free.clone()].concat(), &wav(0x55, 0, 1, 0, &free)] {
        assert_has(&refusal(file), "it is MPEG at a free bit rate, which Hark does not read; save it as WAV");
    }
    // A file that was cut inside a frame may start with anything.
    assert!(decode(&[&free[..40], MP3].concat()) == decode(MP3));
}

#[test]
fn a_wild_sample_is_silenced_and_its_file_is_named_once() {
    let mut clean = Vec::from_iter(tone(440.0, 1.5, 48_000).iter().map(|sample| sample / 10.0));
    clean[1000] = 0.0;
    clean[60_000] = 0.0;
    for (wild, kind) in [f32::INFINITY, f32::NAN, -1e30, 20_000.0].into_iter().zip(["resident", "stream"].repeat(2)) {
        let mut spoilt = clean.clone();
        spoilt[1000] = wild;
        spoilt[60_000] = wild;
        let script = format!(
            "sound.load('x.wav', {{ type = '{kind}' }})
             sound.play('tone.wav', {{ loop = true }})
             sound.play('x.wav')
             sound.play('x.wav')"
        );
        let with = |samples: &[f32]| Project::new().file("content/x.wav", float_wav(1, 0, samples));
        let ((heard, lines), (expected, none)) = (with(&spoilt).run(1.6, &script), with(&clean).run(1.6, &script));
        assert!(heard == expected && none.warnings.is_empty(), "{wild} as {kind}");
        assert_eq!(lines.warnings.len(), 1);
        assert_has(&lines.warnings[0], "content/x.wav: some of its samples are not finite");
        let (_, out, errors) = with(&spoilt).file("scripts/main.lua", "quit()").hark(&["check"]);
        assert_eq!((out + &errors).matches("x.wav: some of its samples are not finite").count(), 1);
    }
}

#[test]
fn a_float_file_that_is_loud_throughout_keeps_its_samples() {
    for (gain, warns) in [(20.0, false), (60_000.0, true)] {
        let samples = Vec::from_iter(tone(440.0, 0.5, 48_000).iter().map(|sample| sample * gain));
        let file = open(&float_wav(1, 0, &samples));
        assert!(samples_of(&file, 0) == samples);
        assert_eq!(file.decode(&file.catalog.sounds[0], |_| Ok(())).unwrap().is_some(), warns);
    }
}

#[test]
fn one_bad_sample_fails_alone() {
    let good = fsb5("good", 2, 1, 480, &[], &[0, 64].repeat(480));
    let bank = studio_bank(&[fsb5("xbox", 10, 1, 9, &[], &[0; 9]), good, fsb5("wide", 11, 6, 9, &[], &[0; 9])]);
    let project = Project::new().file("content/b.bank", bank).file("scripts/main.lua", "quit()");
    for kind in ["resident", "stream"] {
        let script = format!(
            "sound.load('b.bank', {{ type = '{kind}' }})
             print(sound.play('b.bank#xbox'):wait(), sound.play('b.bank#1'):wait(), sound.load('b.bank#wide'):wait())"
        );
        let (sound, lines) = project.attempt(0.2, &script);
        assert_has(&lines.printed(), "failed finished false");
        assert_eq!((sound.extent().len(), lines.errors.len()), (480, 1));
        assert_has(&lines.errors[0], "content/b.bank: sample 'xbox': its codec is XMA");
    }
    for command in [&["inspect", "content/b.bank"][..], &["bank", "extract", "content/b.bank", "-o", "out"], &["check"]]
    {
        let (status, out, errors) = project.hark(command);
        assert_eq!(status, 1);
        assert_has(&(out + &errors), "b.bank: sample 'wide': Hark reads MPEG samples of one or two channels only");
    }
    assert_eq!(project.names("out"), ["good.wav"]);
}

#[test]
fn a_studio_bank_says_that_its_events_are_not_read() {
    let project =
        Project::new().file("content/empty.bank", studio_bank(&[])).file("content/b.bank", &studio_banks()[0]);
    assert_has(&project.hark(&["inspect", "content/empty.bank"]).1, "It does not read its events");
    let errors = project.attempt(0.1, "sound.play('empty.bank')\nsound.play('b.bank#event:/shot')").1.errors;
    assert_eq!(errors.iter().filter(|error| error.contains("a bank's samples, not its events")).count(), 2);
    for encrypted in [studio_bank(&[vec![0x93; 200]]), vec![0x93; 200]] {
        assert_has(&refusal(&encrypted), "may be encrypted");
    }
}

#[test]
fn fadpcm_follows_its_predictor() {
    // The first group weighs the last sample by 60/64, and scales by 16. The sample before the block is 6400.
    let mut block = [0; 140];
    block[..13].copy_from_slice(&[1, 0, 0, 0, 4, 0, 0, 0, 0x00, 0x19, 0, 0, 0xF2]);
    let samples = decode(&fsb5("a", 16, 1, 3, &[], &block));
    assert_eq!(Vec::from_iter(samples.iter().map(|sample| sample * 32_768.0)), [6032.0, 5639.0, 5286.0]);
}

#[test]
fn an_old_banks_flags_align_its_samples_and_do_not_lock_it() {
    for version in [3, 4] {
        let mut bank = seeds::fsb3_or_4(version, 0x10, 1, &[0, 64]);
        let second_mode = bank.len() - 2 - 80 + 48;
        bank[20] = 0x44;
        bank[second_mode + 1] = 0;
        bank.resize(bank.len().next_multiple_of(32), 0);
        let file = open(&[&bank[..], &[0, 32]].concat());
        assert_eq!([samples_of(&file, 0), samples_of(&file, 1)], [[0.5], [0.25]]);
    }
}

/// An Ogg Vorbis file's setup header, and its packets as a bank stores them.
pub fn vorbis_as_in_a_bank(ogg: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let mut packets = vec![Vec::new()];
    for page in ogg_pages(ogg) {
        let (lacing, mut body) = page[27..].split_at(page[26].into());
        for &length in lacing {
            packets.last_mut().unwrap().extend(body.split_off(..length.into()).unwrap());
            packets.extend((length < 255).then(Vec::new));
        }
    }
    let with_length = |packet: &Vec<u8>| [&(packet.len() as u16).to_le_bytes(), &packet[..]].concat();
    (packets[2].clone(), packets[3..].iter().flat_map(with_length).collect())
}

/// Seeded stereo packets for one of FMOD's Vorbis setups.
pub struct SetupTrial {
    pub setup: Vec<u8>,
    pub packets: [Vec<u8>; 5],
    pub frames: u32,
}

impl SetupTrial {
    pub fn bank(&self) -> Vec<u8> {
        let data = self.packets.each_ref().map(|packet| [&[packet.len() as u8, 0], &packet[..]].concat());
        fsb5("a", 15, 1, self.frames, &[(11, crc32fast::hash(&self.setup)), (14, 2)], &data.concat())
    }
}

pub fn trials_of_every_vorbis_setup() -> Vec<SetupTrial> {
    let table = std::fs::File::open(format!("{ROOT}/src/formats/fsb/vorbis_setups/setups.zip")).unwrap();
    let mut table = zip::ZipArchive::new(table).unwrap();
    // These are for the lowest rates. They have one block size, and so no bit for it in a packet.
    let single = [0x39E4_F39A, 0x6760_A9B4, 0x9F62_E5DD, 0x3F65_B737, 0x5949_B893, 0x64D5_4A7C, 0x8DA2_5E57];
    let trial = |index| {
        let mut setup = Vec::new();
        std::io::copy(&mut table.by_index(index).unwrap(), &mut setup).unwrap();
        let crc = crc32fast::hash(&setup);
        let mut random = fastrand::Rng::with_seed(crc.into());
        // Short, short, long before long, long before short, and short. Each has a floor.
        let (starts, frames) = match single.contains(&crc) {
            true => ([0b10; 5], 4 * 128),
            false => ([0b100, 0b100, 0b1_1010, 0b1_0110, 0b100], 128 + 576 + 1024 + 576),
        };
        let mut sparse = || random.u8(..) & random.u8(..);
        let packets = starts.map(|start| [vec![start], Vec::from_iter((1..200).map(|_| sparse()))].concat());
        SetupTrial { setup, packets, frames }
    };
    (0..161).map(trial).collect()
}

#[test]
fn every_vorbis_setup_of_a_bank_decodes_to_its_length() {
    for (number, trial) in trials_of_every_vorbis_setup().iter().enumerate() {
        let samples = decode(&trial.bank());
        assert!(samples[samples.len() - 64..].iter().any(|&sample| sample != 0.0), "setup {number}");
    }
}

#[test]
fn an_unreal_packages_sounds_go_by_their_names_and_groups() {
    let level = |level: f32| float_wav(1, 0, &[level; 480]);
    let (first, second, third) = (level(0.1), level(0.2), level(0.3));
    let sounds = [("Doors.Open", &first[..]), ("Doors.Shut", &second), ("Lifts.Shut", &third), ("Bad", b"rubbish")];
    let package = seeds::modules::package(69, &sounds.map(|(name, bytes)| ("Sound", name, bytes)));
    let project = Project::new().file("content/Town.uax", package);
    for (name, level) in [("open", 0.1), ("Doors.Open", 0.1), ("doors.shut", 0.2), ("Lifts.Shut", 0.3)] {
        for kind in ["resident", "stream"] {
            let script = format!("sound.load('town.uax', {{ type = '{kind}' }})\nsound.play('town.uax#{name}')");
            assert_near(project.sound(0.02, &script).at(0.005)[0], level * HALF_POWER, 1e-4);
        }
    }
    assert_has(&project.attempt(0.1, "sound.play('town.uax#bad')").1.errors[0], "sample 'Bad': it is not a sound file");
}
