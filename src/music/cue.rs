//! What the deck is told. A cue is complete in itself, so it can be saved or sent to a client.

use super::{At, LayerChoice, MusicEvent, SectionChoice, SongOptions, Transition};
use crate::base::{Gain, Number, Result, Seconds, Section, Settings, bail, ensure, fold, suggest};
use crate::formats::SOUND_EXTENSIONS;
use crate::vfs::Vfs;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Change(Box<Change>),
    Stinger {
        sound: String,
        at: At,
        volume: Option<Gain>,
    },
    /// Its name is folded. With no volume, it has the one that its song defines.
    Layer {
        name: String,
        volume: Option<Gain>,
        fade: Option<Seconds>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// None is silence.
    pub tune: Option<Tune>,
    pub transition: Transition,
    pub at: At,
    pub fade: Option<Seconds>,
    pub resume: bool,
    /// Starts here even if the tune is playing already.
    pub start: Option<Seconds>,
}

impl Change {
    pub fn to(tune: Option<Tune>, transition: Transition) -> Self {
        Self { tune, transition, at: At::Now, fade: None, resume: false, start: None }
    }
}

/// A song and section, with all that its definition says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tune {
    pub song: String,
    pub section: Section,
    /// The song, with its order if it is a module.
    pub sound: String,
    pub cd_track: Option<String>,
    pub region: Option<(Seconds, Option<Seconds>)>,
    /// Each layer's name, sound and volume.
    pub layers: Vec<(String, String, Gain)>,
    pub bpm: Option<Number>,
    pub beats: u32,
    pub looping: bool,
    pub volume: Gain,
}

impl Tune {
    pub(super) fn new(
        song: Option<&str>,
        section: Option<Section>,
        cd_track: Option<u32>,
        defined: Option<&SongOptions>,
        event: &MusicEvent,
        vfs: &Vfs,
    ) -> Result<Self> {
        // Unreal's levels give 255 for no track.
        let cd_track = cd_track.filter(|&track| track != 255).map(|track| {
            let mut names = SOUND_EXTENSIONS.iter().map(|extension| format!("music/cd/track{track:02}.{extension}"));
            names.find(|name| vfs.get(name).is_some()).unwrap_or_else(|| format!("music/cd/track{track:02}"))
        });
        let Some(song) = song.or(cd_track.as_deref()).map(String::from) else {
            bail!("there is no 'song', and music.level has not given the level one");
        };
        let sections = defined.and_then(|defined| defined.sections.as_ref());
        let section = match section.unwrap_or(Section::Number(0)) {
            Section::Name(name) => Section::Name(fold(&name).into()),
            number => number,
        };
        let (mut sound, mut region) = (song.clone(), None);
        let mut listed = sections.into_iter().flatten();
        match (listed.find(|(key, _)| fold(&key.to_string()) == section.to_string()), &section) {
            (Some((_, SectionChoice(own))), _) => {
                let start = own.start.unwrap_or(Seconds::ZERO);
                let later =
                    sections.into_iter().flatten().filter_map(|(_, other)| other.0.start.filter(|&s| s > start));
                let next = later.reduce(|a, b| if a < b { a } else { b });
                region = Some((start, own.length.map(|length| Seconds::nearest(start.get() + length.get())).or(next)));
            }
            (None, Section::Number(0)) => {}
            (None, Section::Number(order)) if sections.is_none() && !song.contains('#') => {
                sound = format!("{song}#{order}")
            }
            (None, _) => {
                ensure!(sections.is_some(), "'{song}' has no section '{section}'; give it sections with music.define");
                let known: Vec<_> = sections.into_iter().flatten().map(|(key, _)| key.to_string()).collect();
                bail!(
                    "'{song}' has no section '{section}'{}",
                    suggest(&section.to_string(), known.iter().map(|k| &**k))
                );
            }
        }
        let layers = defined.into_iter().flat_map(|defined| defined.layers.iter().flatten());
        let layers = layers.filter_map(|(name, LayerChoice(layer))| {
            Some((fold(&name.to_string()).into(), layer.sound.clone()?, layer.volume.unwrap_or(Gain::ONE)))
        });
        Ok(Self {
            song,
            section,
            sound,
            cd_track,
            region,
            layers: layers.collect(),
            bpm: defined.and_then(|defined| defined.bpm),
            beats: defined.and_then(|defined| defined.beats).unwrap_or(4),
            looping: event.looping != Some(false),
            volume: event.volume.unwrap_or(Gain::ONE),
        })
    }

    /// The tune as the settings have it played: a CD track stands alone, with no sections, layers or tempo.
    pub fn chosen(&self, settings: &Settings) -> Self {
        match self.cd_track.clone().filter(|_| settings.cd_music) {
            Some(song) => {
                let (sound, section, layers) = (song.clone(), Section::Number(0), Vec::new());
                Self { song, section, sound, region: None, layers, bpm: None, ..self.clone() }
            }
            None => self.clone(),
        }
    }
}
