//! Measures one pass from each order, from the commands alone.

use super::sequencer::Sequencer;
use super::song::{MAX_CHANNELS, Song};
use crate::base::{Map, RATE, Result, ensure};

/// Four times as many as 256 orders of 128 rows.
const MAX_PASS_ROWS: usize = 1 << 17;
/// A seek follows every tick of a pass or two.
const MAX_PASS_HOURS: u64 = 2;
/// Ticks and commands, over all passes. Pattern loops can nest so deeply that no pass would ever end.
const MAX_STEPS: usize = 1 << 24;

pub struct Pass {
    pub lead: usize,
    pub frames: u64,
    /// Beats a minute, after the commands of the first row.
    pub tempo: f64,
}

struct Survey<'a> {
    song: &'a Song,
    /// For each order, its lead and the state in which playing first came to it.
    entries: Vec<Option<(usize, Sequencer)>>,
    steps: usize,
}

/// One pass for each order.
pub fn measure(song: &Song) -> Result<Vec<Pass>> {
    let mut survey = Survey { song, entries: vec![None; song.orders.len()], steps: 0 };
    (0..song.orders.len()).filter_map(|order| song.start_of(order)).map(|order| survey.pass(order)).collect()
}

impl Survey<'_> {
    fn pass(&mut self, order: usize) -> Result<Pass> {
        let song = self.song;
        let (lead, entry) = self.entries[order].clone().unwrap_or_else(|| (order, Sequencer::new(song, order)));
        let mut sequencer = entry.into_section(song);
        let mut pass = Pass { lead, frames: 0, tempo: 0.0 };
        // A row inside a pattern loop is a repeat only if every loop has as far to go as it had before.
        let mut seen = vec![Vec::new(); song.orders.len()];
        let mut seen_in_loops = Map::<(usize, usize, [u8; MAX_CHANNELS]), ()>::default();
        for rows in 0.. {
            let (at, row, pattern) = (sequencer.order, sequencer.row, sequencer.pattern(song));
            seen[at].resize(pattern.rows(), false);
            let (repeated, cost) = match sequencer.loops() {
                Some(&loops) => (seen_in_loops.insert((at, row, loops), ()).is_some(), 4),
                None => (std::mem::replace(&mut seen[at][row], true), 0),
            };
            if repeated {
                break;
            }
            if lead == order {
                self.entries[at].get_or_insert_with(|| (lead, sequencer.clone()));
            }
            let (frames, ticks) = sequencer.play_row(song);
            pass.frames += frames;
            if rows == 0 {
                pass.tempo = sequencer.beats_a_minute();
            }
            self.steps += cost + ticks + pattern.flow(row).len();
            ensure!(rows < MAX_PASS_ROWS, "section {order} plays over {MAX_PASS_ROWS} rows before it repeats");
            ensure!(
                pass.frames <= MAX_PASS_HOURS * 3600 * u64::from(RATE),
                "section {order} lasts over {MAX_PASS_HOURS} hours"
            );
            ensure!(self.steps <= MAX_STEPS, "its sections together play over {MAX_STEPS} rows and commands");
            // In an XM, a pattern loop can run on past the last order and into the middle of the first.
            if sequencer.next_row(song) && (sequencer.row == 0 || sequencer.loops().is_none()) {
                break;
            }
        }
        Ok(pass)
    }
}
