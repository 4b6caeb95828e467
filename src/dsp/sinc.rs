//! The resampler's filters: Kaiser-windowed sincs, longer and lower as the step rises.

use crate::base::Step;
use std::{f64::consts::PI, sync::LazyLock};

/// Every filter has this many rows of eight taps, 16 KiB, so that it stays in the first-level cache.
/// A longer filter has fewer phases, which its lower cutoff allows.
const ROWS: usize = 1024;
const KAISER_BETA: f64 = 7.0;
/// The 8-tap filter serves steps up to this. What folds back then lands above 18 kHz.
const SHORT_LIMIT: f64 = 1.25;
/// The largest step of each longer filter.
const LONG_LIMITS: [f64; 12] = [1.6, 2.0, 2.8, 4.0, 5.6, 8.0, 11.0, 16.0, 23.0, 32.0, 45.0, Step::MAX as f64];
/// A longer filter is half down this far above the output's Nyquist frequency at its largest step.
const CUTOFF_SLACK: f64 = 1.1;

#[repr(align(64))]
pub struct Rows(pub [[i16; 8]; ROWS]);

/// Every 64th phase of the 8-tap filter, and the change to the next, by pair of taps and then by phase.
/// The phases between lie on straight lines, so a kernel that works them out gets the table's very taps.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Coarse {
    pub taps: [[[i16; 2]; 16]; 4],
    pub slopes: [[[i16; 2]; 16]; 4],
}

pub struct Filter {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(super) coarse: Option<Box<Coarse>>,
    /// Q15 and negated, because a tap of 1 does not fit but -1 does. Each phase's rows sum to -1.
    pub(super) rows: Box<Rows>,
    /// A phase has `1 << width_bits` rows.
    pub(super) width_bits: u32,
    limit: u64,
}

impl Filter {
    /// Turns a sum of taps times samples back into samples.
    pub(super) const GAIN: f32 = -1.0 / 32_768.0;

    /// From the first tap of a group's first frame, the widest kernel loads this many samples.
    pub const WIDEST_LOAD: usize = 38;

    fn new(limit: f64, cutoff: f64, width: usize, window: &[f64]) -> Self {
        let (taps, phases) = (8 * width, ROWS / width);
        let mut rows = Box::new(Rows([[0; 8]; ROWS]));
        let mut exact = vec![0.0; taps];
        for (phase, row) in rows.0.as_flattened_mut().chunks_exact_mut(taps).enumerate() {
            for (tap, value) in exact.iter_mut().enumerate() {
                let offset = ((tap + 1) * phases - phase).abs_diff(taps / 2 * phases);
                let x = PI * cutoff * offset as f64 / phases as f64;
                *value = if offset == 0 { 1.0 } else { window[offset] * x.sin() / x };
            }
            // Rounding the running sum, not each tap, keeps the total exact.
            let (total, mut sum, mut given) = (exact.iter().sum::<f64>(), 0.0, 0);
            for (tap, value) in row.iter_mut().zip(&exact) {
                sum += value;
                let due = (sum / total * -32_768.0).round() as i32;
                *tap = (due - given).max(i16::MIN.into()) as i16;
                given = due;
            }
        }
        let coarse = (width == 1).then(|| straighten(&mut rows));
        Self { coarse, rows, width_bits: width.ilog2(), limit: (limit * Step::ONE.bits() as f64) as u64 }
    }

    #[inline]
    pub fn taps(&self) -> usize {
        8 << self.width_bits
    }

    /// How many source frames before the cursor the first tap lies.
    #[inline]
    pub fn reach(&self) -> usize {
        self.taps() / 2 - 1
    }

    /// How many source frames, from the first tap on, `frames` output frames read.
    #[inline]
    pub fn window(&self, fraction: u32, step: Step, frames: usize) -> usize {
        ((u64::from(fraction) + step.bits() * frames.saturating_sub(1) as u64) >> 32) as usize
            + self.taps().max(Self::WIDEST_LOAD)
    }

    /// The first row of the phase for a position.
    #[inline(always)]
    pub(super) fn row(position: u64, width_bits: u32) -> usize {
        (position as u32 >> (32 - ROWS.ilog2() + width_bits) << width_bits) as usize
    }
}

fn straighten(rows: &mut Rows) -> Box<Coarse> {
    let mut coarse = Box::<Coarse>::default();
    for phase in 0..16 {
        let first = rows.0[64 * phase];
        // A whole frame on, the first phase comes round again one tap later.
        let next = rows.0.get(64 * phase + 64).copied().unwrap_or([0, 0, 0, 0, i16::MIN, 0, 0, 0]);
        for tap in 0..8 {
            let slope = next[tap] - first[tap];
            (coarse.taps[tap / 2][phase][tap % 2], coarse.slopes[tap / 2][phase][tap % 2]) = (first[tap], slope);
            for (fine, row) in rows.0[64 * phase..][..64].iter_mut().enumerate() {
                row[tap] = first[tap] + ((i32::from(slope) * fine as i32 + 32) >> 6) as i16;
            }
        }
    }
    coarse
}

pub struct Filters(Vec<Filter>);

impl Filters {
    /// The first call builds the tables, so it must not come from the audio thread.
    pub fn get() -> &'static Self {
        static FILTERS: LazyLock<Filters> = LazyLock::new(|| {
            let half = 4 * ROWS;
            let kaiser = |offset: usize| bessel_i0(KAISER_BETA * (1.0 - (offset as f64 / half as f64).powi(2)).sqrt());
            let centre = kaiser(0);
            let window: Vec<_> = (0..=half).map(|offset| kaiser(offset) / centre).collect();
            let long = LONG_LIMITS.map(|limit| {
                Filter::new(limit, CUTOFF_SLACK / limit, (limit.ceil() as usize).next_power_of_two(), &window)
            });
            Filters([Filter::new(SHORT_LIMIT, 1.0, 1, &window)].into_iter().chain(long).collect())
        });
        &FILTERS
    }

    #[inline]
    pub fn for_step(&self, step: Step) -> &Filter {
        self.0.iter().find(|filter| step.bits() <= filter.limit).unwrap_or(&self.0[LONG_LIMITS.len()])
    }
}

fn bessel_i0(x: f64) -> f64 {
    (1..20)
        .fold((1.0, 1.0), |(sum, term): (f64, f64), k| {
            let term = term * (x / f64::from(2 * k)).powi(2);
            (sum + term, term)
        })
        .0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Piece;

    #[test]
    fn every_phase_passes_a_constant_and_cannot_overflow() {
        for filter in &Filters::get().0 {
            assert!(filter.taps() / 2 <= Piece::MARGIN);
            for phase in filter.rows.0.as_flattened().chunks(filter.taps()) {
                // A tap between two coarse phases is rounded on its own.
                let rounding = if filter.coarse.is_some() { 4 } else { 0 };
                assert!((phase.iter().map(|&tap| i32::from(tap)).sum::<i32>() + 32_768).abs() <= rounding);
                assert!(phase.iter().map(|&tap| i32::from(tap).abs()).sum::<i32>() < 65_536);
            }
        }
    }
}
