//! Songs and the changes between them. Imports `patches`, `voices` and what lies below them.
//!
//! [`Music`] knows what each player should be hearing, and turns events into cues. The [`Deck`] performs the cues of
//! the one player whose ears are used.

mod cue;
mod deck;
mod options;
mod requests;

pub use cue::{Change, Cue, Tune};
pub use deck::{Deck, SavedDeck};
pub use options::{At, LayerChoice, LayerOptions, LevelMusic, MusicEvent, SectionChoice, SectionOptions};
pub use options::{SongOptions, StingerOptions, Transition};
pub use requests::{AddressedCue, MusicRequest, MusicRequests};

use crate::base::{AssetPath, Gain, Result, Section, ensure, fold, suggest};
use crate::lifecycle::{Author, Definitions, Owner, json_size};
use crate::vfs::Vfs;

#[derive(Clone, Default)]
pub struct Music {
    songs: Definitions<String, SongOptions>,
    pub level: Definitions<(), LevelMusic>,
    /// The once-only events that have fired. Each has a layer for each script that fired it.
    pub fired: Definitions<String, ()>,
    /// What `music.layer` has set, so that taking a mod away can uncover the game's.
    pub layer_volumes: Definitions<String, Gain>,
    pub requests: MusicRequests,
}

impl Music {
    pub fn define(&mut self, author: Author, song: &str, options: SongOptions) -> Result<()> {
        options.check()?;
        let bytes = song.len() as u64 + 8 * json_size(&options);
        self.songs.put(fold(song).into(), author, options, bytes);
        Ok(())
    }

    /// What an event asks for. None is silence.
    pub fn resolve(&self, event: &MusicEvent, vfs: &Vfs) -> Result<Option<Tune>> {
        let level = self.level.get(&()).filter(|_| event.song.is_none());
        let section = event.section.clone().or(level.and_then(|level| level.section.clone()));
        if event.silence == Some(true) || section == Some(Section::SILENCE) {
            return Ok(None);
        }
        let song = event.song.as_ref().or(level.and_then(|level| level.song.as_ref())).map(|song| AssetPath::new(song));
        let song = song.transpose()?.map(|song| song.to_string());
        let track = event.cd_track.or(level.and_then(|level| level.cd_track));
        let defined = song.as_ref().and_then(|song| self.songs.get(song));
        Tune::new(song.as_deref(), section, track, defined, event, vfs).map(Some)
    }

    /// Whether a mod's definitions had a say in resolving `event` to `tune`.
    pub fn borrows_from_mod(&self, event: &MusicEvent, tune: Option<&Tune>) -> bool {
        (event.song.is_none() && self.level.is_from_mod(&()))
            || tune.is_some_and(|tune| self.songs.is_from_mod(&tune.song))
    }

    pub fn check_layer(&self, name: &str) -> Result<()> {
        let layers = self.songs.names().filter_map(|song| self.songs.get(song)?.layers.as_ref()).flatten();
        let known: Vec<_> = layers.map(|(name, _)| fold(&name.to_string()).into_owned()).collect();
        let advice = || suggest(name, known.iter().map(String::as_str));
        ensure!(known.iter().any(|known| *known == fold(name)), "no song has a layer '{name}'{}", advice());
        Ok(())
    }

    pub fn bytes_of(&self, account: u32) -> u64 {
        self.songs.bytes_of(account)
            + self.level.bytes_of(account)
            + self.fired.bytes_of(account)
            + self.layer_volumes.bytes_of(account)
            + self.requests.bytes_of(account)
    }

    pub fn release(&mut self, doomed: &dyn Fn(Owner) -> bool) {
        self.songs.release(doomed);
        self.level.release(doomed);
        self.fired.release(doomed);
        self.requests.release(doomed);
        for name in self.layer_volumes.release(doomed) {
            let volume = self.layer_volumes.get(&name).copied();
            self.requests.cue(Owner::RUN, None, Cue::Layer { name, volume, fade: None });
        }
    }
}
