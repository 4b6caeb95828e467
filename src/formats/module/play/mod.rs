//! Plays a song. Each channel turns its cells into the pitch, level and pan of a voice, and the voices are summed.

mod channel;
mod effects;
mod envelope;
mod filter;
mod head;
mod pitch;
mod voice;

use super::sequencer::Sequencer;
use super::song::{MAX_CHANNELS, Song};
use super::{ModuleSection, read};
use crate::base::{RATE, Result, bail};
use crate::formats::decoder::Packets;
use crate::vfs::ReadSeek;
use channel::Channel;
use voice::{MAX_BACKGROUND, ModuleVoice};

/// What a player holds besides its song: the channels as they are and as they started, and the voices.
pub const BYTES: usize = 2 * MAX_CHANNELS * size_of::<Channel>() + MAX_BACKGROUND * size_of::<ModuleVoice>();
/// A seek moves the voices along for this long before its goal. Until then it follows only the commands.
const RUN_UP: u64 = 30 * RATE as u64;

pub struct Player {
    song: Song,
    start: PlayerState,
    now: PlayerState,
}

#[derive(Clone)]
struct PlayerState {
    sequencer: Sequencer,
    channels: Vec<Channel>,
    /// Notes that ring on after their channel has moved on.
    background: Vec<ModuleVoice>,
    frame: u64,
}

/// Where in its row a tick is.
#[derive(Clone, Copy)]
struct Tick {
    /// It starts from 0 again when a delayed row repeats.
    number: u32,
    repeat: bool,
    speed: u32,
}

impl Player {
    pub fn new(mut reader: Box<dyn ReadSeek>, bytes: u64, section: ModuleSection) -> Result<Self> {
        let song = read::song(&mut reader, bytes)?;
        let (Some(lead), Some(order)) = (song.real_order(section.lead.into()), song.start_of(section.order.into()))
        else {
            bail!("it has changed since it was opened")
        };
        let channels = (0..).zip(&song.channels).map(|(index, &setup)| Channel::new(index, setup)).collect();
        let mut state =
            PlayerState { sequencer: Sequencer::new(&song, lead), channels, background: Vec::new(), frame: 0 };
        let mut cycle = Cycle::new(&state);
        while state.sequencer.order != order {
            state.command_tick(&song);
            if cycle.period(&state).is_some() {
                bail!("it has changed since it was opened");
            }
        }
        state.channels.iter_mut().for_each(|channel| channel.voice = None);
        let sequencer = state.sequencer.into_section(&song);
        let start = PlayerState { sequencer, channels: state.channels, background: Vec::new(), frame: 0 };
        Ok(Self { song, now: start.clone(), start })
    }
}

impl Packets for Player {
    fn next(&mut self, out: &mut Vec<f32>) -> Result<Option<u64>> {
        let (frames, gain) = self.now.command_tick(&self.song);
        out.resize(2 * frames, 0.0);
        self.now.sound(&self.song, gain, |voice| voice.mix(&self.song, out.as_chunks_mut().0));
        Ok(Some(self.now.frame))
    }

    fn seek(&mut self, frame: u64) -> Result<()> {
        let Self { song, start, now } = self;
        if frame < now.frame {
            now.clone_from(start);
        }
        let (far, mut cycle) = (frame.saturating_sub(RUN_UP), Cycle::new(now));
        while now.frame < far {
            now.command_tick(song);
            if let Some(period) = cycle.period(now) {
                now.frame += far.saturating_sub(now.frame) / period * period;
            }
        }
        // The last tick or so is mixed, which lets the filters settle.
        while now.frame + now.sequencer.clone().play_tick(song) + u64::from(RATE / 50) <= frame {
            let (frames, gain) = now.command_tick(song);
            now.sound(song, gain, |voice| voice.skip(song, frames));
        }
        Ok(())
    }
}

impl PlayerState {
    /// Obeys one tick of the commands. Gives its length, and the gain of the whole song.
    fn command_tick(&mut self, song: &Song) -> (usize, f32) {
        let Self { sequencer, channels, background, .. } = self;
        let (count, frames) = (sequencer.tick, sequencer.play_tick(song));
        if count == 0 {
            channels.iter_mut().for_each(Channel::end_row);
            for &cell in sequencer.pattern(song).cells(sequencer.row) {
                channels[usize::from(cell.channel)].begin_row(song, cell);
            }
        }
        let speed = sequencer.row_ticks();
        let tick = Tick { number: count % speed, repeat: count >= speed, speed };
        for cell in sequencer.pattern(song).cells(sequencer.row) {
            channels[usize::from(cell.channel)].tick(song, tick, background);
        }
        if sequencer.row_is_over() {
            sequencer.next_row(song);
        }
        self.frame += frames;
        (frames as usize, song.gain * f32::from(sequencer.global_volume) / 128.0)
    }

    /// Readies each voice for the tick, and has `advance` take it to the tick's end.
    fn sound(&mut self, song: &Song, gain: f32, mut advance: impl FnMut(&mut ModuleVoice)) {
        let voices = self.channels.iter_mut().filter_map(|channel| channel.steer(song)).chain(&mut self.background);
        for voice in voices.filter(|voice| !voice.is_over()) {
            voice.tick(song, gain);
            advance(voice);
        }
        self.background.retain(|voice| !voice.is_over() && !voice.is_mute());
    }
}

/// Finds the length of the song's loop in constant memory, by Brent's method.
struct Cycle {
    mark: Sequencer,
    frame: u64,
    rows: u64,
}

impl Cycle {
    fn new(state: &PlayerState) -> Self {
        Self { mark: state.sequencer.clone(), frame: state.frame, rows: 0 }
    }

    /// Called after each tick. Gives a length after which the song repeats, when it sees it do so.
    fn period(&mut self, state: &PlayerState) -> Option<u64> {
        if state.sequencer.tick > 0 {
            return None;
        }
        let period = (state.sequencer == self.mark).then(|| state.frame - self.frame);
        self.rows += 1;
        if self.rows.is_power_of_two() {
            (self.mark, self.frame) = (state.sequencer.clone(), state.frame);
        }
        period
    }
}
