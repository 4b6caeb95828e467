//! Steps through a song's rows and ticks. It obeys the commands that act on the whole song, and makes no sound.

use super::command::{PatternCommand, PatternEffect, slide, stm_tempo};
use super::song::{Format, MAX_CHANNELS, Order, Pattern, Song, TempoMode};
use crate::base::RATE;

/// A millisecond. The work of playing and seeking grows with the number of ticks.
const MIN_TICK_FRAMES: u64 = 48;

/// Two that are equal play the same rows at the same times from then on.
#[derive(Clone, PartialEq)]
pub struct Sequencer {
    pub order: usize,
    pub row: usize,
    /// From the row's start, and on through its repeats.
    pub tick: u32,
    pub speed: u8,
    tempo: f32,
    tempo_mode: TempoMode,
    /// Out of 128.
    pub global_volume: u8,
    /// The order that an end marker leads back to.
    home: usize,
    /// For each channel's pattern loop, the repeats left and the first row.
    loop_counts: [u8; MAX_CHANNELS],
    loop_starts: [u16; MAX_CHANNELS],
    /// FastTracker starts the next pattern at the row that a loop last went back to.
    next_start: usize,
    last_tempo_slide: u8,
    last_global_slide: u8,
    plan: RowPlan,
}

/// What the commands of the current row ask for.
#[derive(Clone, Default, PartialEq)]
struct RowPlan {
    jump: Option<usize>,
    break_row: Option<usize>,
    loop_row: Option<usize>,
    repeats: Option<u8>,
    extra_ticks: u32,
    /// ProTracker's timer takes a new tempo one tick late.
    late_tempo: Option<u8>,
    tempo_slide: u8,
    global_slide: u8,
    stop: bool,
}

impl Sequencer {
    /// `order` has a pattern.
    pub fn new(song: &Song, order: usize) -> Self {
        Self {
            order,
            row: 0,
            tick: 0,
            speed: song.speed,
            tempo: song.tempo,
            tempo_mode: song.tempo_mode,
            global_volume: song.global_volume,
            home: order,
            loop_counts: [0; MAX_CHANNELS],
            loop_starts: [0; MAX_CHANNELS],
            next_start: 0,
            last_tempo_slide: 0,
            last_global_slide: 0,
            plan: RowPlan::default(),
        }
    }

    /// Makes the top of the current order the start of a section, keeping the tempo and the volume.
    pub fn into_section(self, song: &Song) -> Self {
        let Self { speed, tempo, global_volume, .. } = self;
        Self { speed, tempo, global_volume, ..Self::new(song, self.order) }
    }

    pub fn pattern<'a>(&self, song: &'a Song) -> &'a Pattern {
        song.pattern(self.order).expect("the sequencer rests only on orders that have a pattern")
    }

    /// The repeats left in each channel, if any pattern loop is running.
    pub fn loops(&self) -> Option<&[u8; MAX_CHANNELS]> {
        Some(&self.loop_counts).filter(|&counts| *counts != [0; MAX_CHANNELS])
    }

    /// The ticks in the row, without its repeats.
    pub fn row_ticks(&self) -> u32 {
        u32::from(self.speed) + self.plan.extra_ticks
    }

    pub fn row_is_over(&self) -> bool {
        self.tick >= self.all_ticks()
    }

    /// Beats a minute, at four rows a beat.
    pub fn beats_a_minute(&self) -> f64 {
        15.0 * f64::from(RATE) / (f64::from(self.speed) * self.tick_frames() as f64)
    }

    /// Plays one tick, and gives its length in frames.
    pub fn play_tick(&mut self, song: &Song) -> u64 {
        if self.tick == 0 {
            for &(channel, command) in self.pattern(song).flow(self.row) {
                self.obey(song.format, channel.into(), command);
            }
        }
        let first = self.tick.is_multiple_of(self.row_ticks());
        if let Some(tempo) = self.plan.late_tempo.take_if(|_| self.tick > 0 || self.speed == 1) {
            self.tempo = tempo.into();
        }
        if self.plan.tempo_slide > 0 && !first {
            let step = f32::from(self.plan.tempo_slide & 15);
            self.tempo = (self.tempo + if self.plan.tempo_slide < 16 { -step } else { step }).clamp(32.0, 255.0);
        }
        let step = slide(song.format, self.plan.global_slide, first) * if song.format == Format::It { 1 } else { 2 };
        self.global_volume = (i16::from(self.global_volume) + step).clamp(0, 128) as u8;
        self.tick += 1;
        self.tick_frames()
    }

    /// Plays a whole row. Gives its frames, and how many ticks had to be played one by one.
    pub fn play_row(&mut self, song: &Song) -> (u64, usize) {
        let (mut frames, mut ticks) = (self.play_tick(song), 1);
        while !self.row_is_over()
            && (self.plan.late_tempo.is_some() || self.plan.tempo_slide > 0 || self.plan.global_slide > 0)
        {
            frames += self.play_tick(song);
            ticks += 1;
        }
        (frames + u64::from(self.all_ticks() - self.tick) * self.tick_frames(), ticks)
    }

    /// Moves to the next row. True if the song ended, and so has begun again.
    pub fn next_row(&mut self, song: &Song) -> bool {
        let (plan, format) = (std::mem::take(&mut self.plan), song.format);
        self.tick = 0;
        let leaves = match (plan.loop_row, format) {
            (None, _) | (_, Format::Xm) => plan.jump.is_some() || plan.break_row.is_some(),
            (_, Format::It) => plan.jump.is_some(),
            _ => false,
        };
        // Outside the lettered formats, a delayed row has already stepped past the row that it goes to.
        let overshoot = usize::from(plan.repeats.is_some_and(|repeats| repeats > 0) && !format.lettered());
        let mut ended = false;
        if plan.stop {
            return self.enter(song, song.orders.len(), 0);
        } else if leaves {
            ended = self.enter(song, plan.jump.unwrap_or(self.order + 1), plan.break_row.unwrap_or(0));
            self.row += if format == Format::Mod { overshoot } else { 0 };
        } else {
            self.row = plan.loop_row.map_or(self.row + 1, |row| row + overshoot);
        }
        if self.row >= self.pattern(song).rows() {
            ended |= self.enter(song, self.order + 1, self.next_start);
        }
        ended
    }

    fn enter(&mut self, song: &Song, order: usize, row: usize) -> bool {
        let next = (order..song.orders.len()).find(|&at| song.orders[at] == Order::End || song.pattern(at).is_some());
        let next = next.filter(|&at| song.orders[at] != Order::End);
        let order = next.or_else(|| song.real_order(song.restart?)).unwrap_or(self.home);
        if song.format == Format::S3m && order != self.order {
            (self.loop_counts[0], self.loop_starts[0]) = (0, 0);
        }
        (self.order, self.next_start) = (order, 0);
        self.row = if row < self.pattern(song).rows() { row } else { 0 };
        next.is_none()
    }

    fn obey(&mut self, format: Format, channel: usize, PatternCommand { effect, value }: PatternCommand) {
        let recall = |last: &mut u8| {
            *last = if value > 0 { value } else { *last };
            *last
        };
        match effect {
            PatternEffect::Speed if value > 0 => self.speed = value,
            PatternEffect::Tempo if value < 32 => self.plan.tempo_slide = recall(&mut self.last_tempo_slide),
            PatternEffect::Tempo if format == Format::Mod => self.plan.late_tempo = Some(value),
            PatternEffect::Tempo => self.tempo = value.into(),
            PatternEffect::StmTempo => (self.speed, self.tempo) = stm_tempo(value),
            PatternEffect::Jump => {
                self.plan.jump = Some(value.into());
                self.plan.break_row.take_if(|_| !format.lettered());
            }
            PatternEffect::Break => self.plan.break_row = Some(value.into()),
            // Scream Tracker has one loop for all channels.
            PatternEffect::Loop => self.repeat(format, if format == Format::S3m { 0 } else { channel }, value),
            PatternEffect::RowDelay if !format.lettered() || self.plan.repeats.is_none() => {
                self.plan.repeats = Some(value)
            }
            PatternEffect::TickDelay => self.plan.extra_ticks += u32::from(value),
            PatternEffect::Stop => self.plan.stop = true,
            PatternEffect::GlobalVolume => self.global_volume = value,
            PatternEffect::GlobalSlide => self.plan.global_slide = recall(&mut self.last_global_slide),
            _ => {}
        }
    }

    fn repeat(&mut self, format: Format, channel: usize, times: u8) {
        let (count, start) = (&mut self.loop_counts[channel], &mut self.loop_starts[channel]);
        if times == 0 {
            *start = self.row as u16;
            return;
        }
        *count = count.checked_sub(1).unwrap_or(times);
        if *count > 0 {
            self.plan.loop_row = Some(usize::from(*start));
            self.next_start = if format == Format::Xm { usize::from(*start) } else { 0 };
        } else if format.lettered() {
            *start = self.row as u16 + 1;
        }
    }

    fn all_ticks(&self) -> u32 {
        self.row_ticks() * (1 + u32::from(self.plan.repeats.unwrap_or(0)))
    }

    /// Trackers round a tick down to whole frames. In beats a minute OpenMPT carries the fraction on, so there the
    /// nearest length is best.
    fn tick_frames(&self) -> u64 {
        let (rate, tempo) = (f64::from(RATE), f64::from(self.tempo));
        let frames = match self.tempo_mode {
            TempoMode::Classic => 2.5 * rate / tempo,
            TempoMode::TicksPerSecond => rate / tempo,
            TempoMode::BeatsPerMinute { rows_per_beat } => {
                (60.0 * rate / (tempo * f64::from(self.speed) * f64::from(rows_per_beat))).round()
            }
        };
        (frames as u64).max(MIN_TICK_FRAMES)
    }
}
