//! What ModPlug Tracker and its successor OpenMPT add to IT and XM: their own mix levels, and properties of the song
//! that the formats have no room for.

use crate::formats::fields::Fields;
use crate::formats::module::song::{Format, PanLaw, Song, TempoMode};

const SONG_MARK: &[u8] = b"STPM";

/// How loudly a tracker mixes, and how it pans.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MixLevels {
    /// ModPlug Tracker's and early OpenMPT's, which are quieter the more channels a song has.
    ModPlug,
    /// Those of OpenMPT 1.17 RC3.
    OpenMpt,
    /// Impulse Tracker's and most others'.
    Compatible,
    FastTracker,
}

/// What sets the level of a song.
pub struct Mixing {
    pub levels: MixLevels,
    /// Out of 128. Impulse Tracker calls it the mix volume.
    pub pre_amp: u32,
    pub channels: usize,
}

impl Mixing {
    /// Sets the song's gain and pan law.
    pub fn apply(&self, song: &mut Song) {
        /// For each two channels.
        const MODPLUG_DIVISORS: [u8; 16] =
            [96, 96, 96, 112, 128, 136, 144, 152, 160, 164, 168, 172, 176, 180, 184, 188];
        /// The most that OpenMPT lets a user type.
        const MAX_PRE_AMP: u32 = 2000;
        let (scale, pan_law) = match self.levels {
            MixLevels::ModPlug => (64.0 / f32::from(MODPLUG_DIVISORS[self.channels.min(31) / 2]), PanLaw::Linear),
            MixLevels::OpenMpt => (1.0, PanLaw::Balance),
            MixLevels::Compatible => (1.0, PanLaw::Linear),
            MixLevels::FastTracker => (1.0, PanLaw::EqualPower),
        };
        song.gain = scale * self.pre_amp.min(MAX_PRE_AMP) as f32 / 128.0;
        song.rules.pan_law = pan_law;
    }
}

/// Obeys the song's properties, if `trailer` has any. It is the end of the file, which may start with samples and other
/// extensions. Each property is a code of four letters, which is stored backwards, a length, and a value.
pub fn read_properties(trailer: &[u8], song: &mut Song, mixing: &mut Mixing) {
    let Some(mark) = trailer.windows(SONG_MARK.len()).rposition(|bytes| bytes == SONG_MARK) else { return };
    let mut fields = Fields::new(&trailer[mark + SONG_MARK.len()..]);
    let (mut tempo_mode, mut rows_per_beat, mut tempo_fraction) = (0, 4, 0);
    while let Some((code, value)) = property(&mut fields) {
        match &code {
            b"PMM." => {
                mixing.levels = match value {
                    3 => MixLevels::OpenMpt,
                    4 => MixLevels::Compatible,
                    5 => MixLevels::FastTracker,
                    _ => MixLevels::ModPlug,
                }
            }
            b"SPA." => mixing.pre_amp = value,
            b"C..." if song.format == Format::It => mixing.channels = mixing.channels.max(value as usize),
            // Out of 256.
            b"DGV." => song.global_volume = value.min(256).div_ceil(2) as u8,
            b"DT.." => song.tempo = value.clamp(32, 1000) as f32,
            // In ten-thousandths. Its code alone is stored forwards.
            b"RFTD" => tempo_fraction = value.min(9999),
            b"TM.." => tempo_mode = value,
            b"RPB." => rows_per_beat = value.clamp(1, u16::MAX.into()) as u16,
            b"RP.." if song.format == Format::It && value > 0 => song.restart = Some(value as usize),
            _ => {}
        }
    }
    song.tempo += tempo_fraction as f32 / 10_000.0;
    song.tempo_mode = match tempo_mode {
        1 => TempoMode::TicksPerSecond,
        2 => TempoMode::BeatsPerMinute { rows_per_beat },
        _ => TempoMode::Classic,
    };
}

/// The next property's code, and its value as a number. None where the properties end.
fn property(fields: &mut Fields) -> Option<([u8; 4], u32)> {
    let (code, length) = (fields.u32().ok()?.to_be_bytes(), fields.u16().ok()?);
    let bytes = fields.bytes(length.into()).ok()?;
    let value = bytes.iter().take(4).rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
    code.iter().all(u8::is_ascii_graphic).then_some((code, value))
}
