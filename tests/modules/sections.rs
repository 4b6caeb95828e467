//! Starting at an order, looping and seeking.

use super::{Module, assert_near, demo, files, hertz, rms};

const ROW: u64 = 1920;
const PATTERN: u64 = 64 * ROW;
const SKIP: u8 = 254;
const END: u8 = 255;

fn song(orders: &[u8], effects: &[(usize, usize, usize, &str)]) -> Module {
    Module::open(files::it(orders, effects)).unwrap()
}

/// The first five patterns that play from `order`, told by their pitch.
fn heard(module: &Module, order: usize) -> [u8; 5] {
    let samples = module.frames(order, 0, 5 * PATTERN);
    std::array::from_fn(|at| (hertz(&samples[2 * at * PATTERN as usize..][..48_000]) / 250.0).log2().round() as u8)
}

fn difference(a: &[f32], b: &[f32]) -> f64 {
    rms(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>()) / rms(a)
}

#[test]
fn a_selector_is_an_order_number() {
    let catalog = demo().catalog;
    assert_eq!((catalog.find(None), catalog.find(Some("7"))), (Ok(0), Ok(7)));
    assert_eq!(
        catalog.find(Some("8")).unwrap_err().message,
        "there is no section '8': the module has 8, numbered 0 to 7"
    );
}

#[test]
fn a_section_that_the_start_never_reaches_follows_its_own_jump() {
    let module = song(&[0, SKIP, 1, 2], &[(0, 63, 0, "B00"), (2, 63, 0, "B02")]);
    assert_eq!((heard(&module, 0), heard(&module, 3)), ([0; 5], [2, 1, 2, 1, 2]));
    let lengths: Vec<_> = module.catalog.sounds.iter().map(|sound| sound.frames / PATTERN).collect();
    assert_eq!(lengths, [1, 2, 2, 2]);
}

#[test]
fn an_end_marker_leads_back_to_where_the_section_started() {
    let module = song(&[0, END, 1, SKIP, 2, END, 0], &[]);
    assert_eq!([0, 1, 2, 3].map(|order| heard(&module, order)), [[0; 5], [1, 2, 1, 2, 1], [1, 2, 1, 2, 1], [2; 5]]);
}

#[test]
fn a_mod_goes_on_at_its_restart_position() {
    let module = Module::open(files::protracker(b"M.K.")).unwrap();
    assert_near(hertz(&module.frames(0, module.catalog.sounds[0].frames + 100, 24_000)), 8287.0 / 16.0, 0.001);
}

#[test]
fn breaks_loops_and_delays_count_in_the_length() {
    let rows = |effects: &[_]| song(&[0, 1, 2], effects).catalog.sounds[0].frames / ROW;
    assert_eq!(rows(&[(0, 9, 0, "C10")]), 10 + 48 + 64);
    assert_eq!(rows(&[(0, 9, 0, "C10"), (0, 9, 1, "B02")]), 10 + 48);
    assert_eq!(rows(&[(1, 4, 0, "SB0"), (1, 7, 0, "SB3")]), 192 + 12);
    assert_eq!(rows(&[(1, 4, 0, "SE5")]), 192 + 5);
}

#[test]
fn a_section_inherits_the_tempo_and_volume_of_the_orders_that_lead_to_it() {
    let module = song(&[0, 1, END, 1], &[(0, 8, 0, "A06"), (0, 8, 1, "T96"), (0, 9, 0, "M20")]);
    let tempos: Vec<_> = module.catalog.sounds.iter().map(|sound| sound.tempo).collect();
    assert_eq!(tempos, [375.0, 150.0, 375.0, 375.0].map(Some));
    assert_near(rms(&module.frames(1, 0, 9600)) / rms(&module.frames(3, 0, 9600)), 0.5, 0.001);
}

#[test]
fn a_loop_sounds_as_if_its_orders_were_written_out_again() {
    let written_out = song(&[0, 1, 0, 1], &[]).pass(0);
    assert!(song(&[0, 1], &[]).frames(0, 0, 4 * PATTERN) == written_out);
    assert!(song(&[0, 1], &[(1, 63, 0, "B00")]).frames(0, 0, 4 * PATTERN) == written_out);
}

#[test]
fn both_sections_of_the_demo_have_one_length_and_tempo() {
    let sounds = demo().catalog.sounds;
    assert_eq!([0, 4].map(|order| (sounds[order].frames, sounds[order].tempo)), [(32 * 48_000, Some(120.0)); 2]);
}

#[test]
fn a_seek_of_a_thousand_hours_gives_what_playing_would() {
    let (module, turn, at) = (demo(), 32 * 48_000, 500_123);
    for order in [0, 4] {
        let played = module.frames(order, 0, turn + at + 9600).split_off(2 * (turn + at) as usize);
        let sought = module.frames(order, 112_500 * turn + at, 9600);
        assert!(difference(&played, &sought) < 1e-4);
    }
}

#[test]
fn a_decoder_can_go_back() {
    let mut decoder = demo().decoder(4);
    let first = decoder.read(0, 500).unwrap().to_vec();
    decoder.read(1_000_000, 1).unwrap();
    assert_eq!(decoder.read(0, 500).unwrap(), first);
}

#[test]
fn each_of_256_orders_has_its_own_length() {
    let file = files::it(&[0; 256], &[]);
    let sounds = Module::open(file).unwrap().catalog.sounds;
    assert_eq!((sounds[0].frames, sounds[255].frames), (256 * PATTERN, PATTERN));
}
