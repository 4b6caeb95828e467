//! Songs and the changes between them. Imports `voices` and what lies below it.
//!
//! [`Music`] knows what each player should be hearing, and turns events into cues. The [`Deck`] performs the cues of
//! the one player whose ears are used.

mod cue;
mod deck;
mod options;

pub use cue::{Change, Cue, Tune};
pub use deck::Deck;
pub use options::{At, LayerChoice, LayerOptions, LevelMusic, MusicEvent, SectionChoice, SectionOptions};
pub use options::{SongOptions, StingerOptions, Transition};

use crate::base::{ActorId, AssetPath, Author, Definitions, Owner, Result, Section, Stack, ensure, fold, suggest};
use crate::vfs::Vfs;
use std::collections::{BTreeMap, BTreeSet};

/// What a player should be hearing, and who asked for it.
pub type Wanted = (Owner, Option<Tune>);

#[derive(Clone, Default)]
pub struct Music {
    definitions: Definitions<String, SongOptions>,
    pub level: Stack<LevelMusic>,
    /// Under None is what everyone hears who has no music of their own.
    pub wanted: BTreeMap<Option<ActorId>, Wanted>,
    /// The once-only events that have fired, by script.
    pub fired: BTreeSet<(u32, String)>,
    /// This tick's cues, each for one player or for everyone.
    cues: Vec<(Option<ActorId>, Cue)>,
    /// The music of these has lost its owner in this tick.
    orphaned: Vec<Option<ActorId>>,
}

impl Music {
    pub fn define(&mut self, author: Author, song: &str, options: SongOptions) -> Result<()> {
        options.check()?;
        self.definitions.put(fold(song).into(), author, options);
        Ok(())
    }

    /// What an event asks for. None is silence.
    pub fn resolve(&self, event: &MusicEvent, vfs: &Vfs) -> Result<Option<Tune>> {
        if event.silence == Some(true) || event.section == Some(Section::SILENCE) {
            return Ok(None);
        }
        let level = self.level.top().filter(|_| event.song.is_none());
        let song = event.song.as_ref().or(level.and_then(|level| level.song.as_ref())).map(|song| AssetPath::new(song));
        let song = song.transpose()?.map(|song| song.to_string());
        let section = event.section.clone().or(level.and_then(|level| level.section.clone()));
        let track = event.cd_track.or(level.and_then(|level| level.cd_track));
        let defined = song.as_ref().and_then(|song| self.definitions.get(song));
        if section == Some(Section::SILENCE) {
            return Ok(None);
        }
        Tune::new(song.as_deref(), section, track, defined, event, vfs).map(Some)
    }

    pub fn change(&mut self, owner: Owner, player: Option<ActorId>, change: Change) {
        if player.is_none() {
            self.wanted.clear();
        }
        self.orphaned.retain(|&other| player.is_some() && other != player);
        self.wanted.insert(player, (owner, change.tune.clone()));
        self.cue(player, Cue::Change(Box::new(change)));
    }

    pub fn cue(&mut self, player: Option<ActorId>, cue: Cue) {
        self.cues.push((player, cue));
    }

    pub fn has_cues(&self) -> bool {
        !self.cues.is_empty()
    }

    pub fn check_layer(&self, name: &str) -> Result<()> {
        let layers = self.definitions.names().filter_map(|song| self.definitions.get(song)?.layers.as_ref()).flatten();
        let known: Vec<_> = layers.map(|(name, _)| fold(&name.to_string()).into_owned()).collect();
        let advice = || suggest(name, known.iter().map(String::as_str));
        ensure!(known.iter().any(|known| *known == fold(name)), "no song has a layer '{name}'{}", advice());
        Ok(())
    }

    pub fn current(&self, player: ActorId) -> Option<&Tune> {
        self.wanted.get(&Some(player)).or_else(|| self.wanted.get(&None))?.1.as_ref()
    }

    pub fn release(&mut self, owner: Owner) {
        self.definitions.release(owner);
        self.level.release(owner);
        self.fired.retain(|(script, _)| owner.body != 0 || *script != owner.script);
        self.orphaned
            .extend(self.wanted.extract_if(.., |_, (other, _)| owner.covers(*other)).map(|(player, _)| player));
    }

    /// Whether what everyone was hearing has lost its owner in this tick.
    pub fn is_orphaned(&self) -> bool {
        self.orphaned.contains(&None)
    }

    /// This tick's cues. Music that lost its owner fades only now, so that the next level can keep the same song.
    pub fn take_cues(&mut self) -> Vec<(Option<ActorId>, Cue)> {
        if !std::mem::take(&mut self.orphaned).is_empty() {
            let everyone = self.wanted.get(&None).and_then(|(_, tune)| tune.clone());
            self.cue(None, Cue::Change(Box::new(Change::to(everyone, Transition::Fade))));
            let own = self.wanted.iter().filter(|(player, _)| player.is_some());
            let own = own.map(|(&player, (_, tune))| {
                (player, Cue::Change(Box::new(Change::to(tune.clone(), Transition::Fade))))
            });
            self.cues.extend(own);
        }
        std::mem::take(&mut self.cues)
    }
}
