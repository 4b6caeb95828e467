//! Music events, for one player or for all.

use super::Engine;
use super::declared::Setter;
use crate::base::{ActorId, Author, Result, Section, ensure, fold, required};
use crate::music::{At, Change, Cue, LayerOptions, LevelMusic, MusicEvent, SongOptions, StingerOptions, Transition};
use serde::Serialize;

/// A player's music.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NowPlaying {
    /// Its file.
    pub song: String,
    /// The section that was asked for.
    pub section: Section,
}

impl Engine {
    /// Gives a song a tempo, sections and layers.
    pub fn define_song(&mut self, song: &str, options: SongOptions) -> Result<()> {
        self.music.define(
            Author { owner: self.acting, ranks: &self.ranks },
            crate::base::AssetPath::new(song)?.as_str(),
            options,
        )
    }

    /// Sets the level's song and plays it for everyone. If it is playing already, it goes on.
    pub fn set_level_music(&mut self, level: LevelMusic) -> Result<()> {
        ensure!(level.song.is_some() || level.cd_track.is_some(), "give a 'song' or a 'cd_track'");
        let (before, same) = (self.music.level.clone(), self.repeats(Setter::Music, &level));
        self.music.level.put(Author { owner: self.acting, ranks: &self.ranks }, level);
        if same { Ok(()) } else { self.change_music(&MusicEvent::default()).inspect_err(|_| self.music.level = before) }
    }

    /// Changes the music. Asking for the song and section that are playing changes only their volume.
    pub fn music_event(&mut self, event: &MusicEvent) -> Result<()> {
        if self.repeats(Setter::Music, event) { Ok(()) } else { self.change_music(event) }
    }

    /// When a script that chose the music ends, the level's song of one that is still running comes back.
    pub(super) fn uncover_music(&mut self) {
        if let Some(&(owner, _)) = self.music.level.layers().last().filter(|_| self.music.is_orphaned()) {
            let result = self.act_as(owner, |engine| engine.change_music(&MusicEvent::default()));
            result.unwrap_or_else(|error| self.io.trace.error(&error));
        }
    }

    fn change_music(&mut self, event: &MusicEvent) -> Result<()> {
        let tune = self.music.resolve(event, &self.io.cache.vfs)?;
        let chosen = tune.as_ref().map(|tune| tune.chosen(&self.settings));
        let layers = chosen.iter().flat_map(|tune| &tune.layers).map(|layer| &layer.1);
        layers.map(|sound| self.can_play(sound)).collect::<Result<Vec<_>>>()?;
        let playable = chosen.map_or(Ok(true), |tune| self.can_play(&tune.sound))?;
        let once = || format!("{:?}", tune.as_ref().map(|tune| format!("{} {}", tune.song, tune.section)));
        if !playable
            || !self.has_music(event.instigator)
            || (event.once == Some(true) && !self.music.fired.insert((self.acting.script, once())))
        {
            return Ok(());
        }
        let change = Change {
            at: event.at.unwrap_or(At::Now),
            fade: event.fade,
            resume: event.resume == Some(true),
            ..Change::to(tune, event.transition.unwrap_or(Transition::Fade))
        };
        self.music.change(self.acting, event.instigator, change);
        Ok(())
    }

    /// Reports a missing file while the line that asked for it is known.
    fn can_play(&mut self, name: &str) -> Result<bool> {
        let sound = self.io.cache.sound_id(name)?;
        Ok(self.io.cache.missing(sound).map(|error| self.io.trace.error_here(error)).is_none())
    }

    /// An event that a monster sets off changes nobody's music.
    fn has_music(&self, instigator: Option<ActorId>) -> bool {
        instigator.is_none_or(|id| self.actors.is_player(id))
    }

    /// Plays a short piece over the music, in time with it.
    pub fn stinger(&mut self, sound: &str, options: &StingerOptions) -> Result<()> {
        if self.can_play(sound)? {
            let (at, volume) = (options.at.unwrap_or(At::Now), options.volume);
            self.music.cue(options.instigator, Cue::Stinger { sound: sound.into(), at, volume });
        }
        Ok(())
    }

    /// Sets the volume of the layer called `name`, in this song and in later ones.
    pub fn set_layer(&mut self, name: &str, options: &LayerOptions) -> Result<()> {
        ensure!(options.sound.is_none(), "a layer gets its 'sound' in music.define");
        self.music.check_layer(name)?;
        let (volume, fade) = (required(options.volume, "volume")?, options.fade);
        if !self.repeats(Setter::Named("layer", fold(name).into()), options) {
            self.music.cue(options.instigator, Cue::Layer { name: name.into(), volume, fade });
        }
        Ok(())
    }

    /// What a player is hearing, or is about to.
    pub fn current_music(&self, player: ActorId) -> Option<NowPlaying> {
        let over = self.heard.player == Some(player) && !self.music.has_cues() && self.deck.is_idle(&self.voices);
        let tune = self.music.current(player).filter(|_| !over)?.chosen(&self.settings);
        Some(NowPlaying { song: tune.song, section: tune.section })
    }

    /// Has the deck play whatever the heard player should be hearing.
    pub(super) fn cue_heard_music(&mut self) {
        let tune = self.heard.player.and_then(|player| self.music.current(player)).cloned();
        self.deck.cue(
            Cue::Change(Box::new(Change::to(tune, Transition::Instant))),
            &mut self.voices,
            &mut self.io,
            &self.patches.replacements,
        );
    }

    /// Gives the deck the cues that are for the heard player.
    pub(super) fn perform(&mut self, cues: &[(Option<ActorId>, Cue)]) {
        if self.heard.player.is_none_or(|player| self.actors.get(player).is_none()) {
            let changes_music = |heard| {
                cues.iter().any(|(player, cue)| matches!(cue, Cue::Change(_)) && (player.is_none() || *player == heard))
            };
            let found = self.find_player(&self.heard.name);
            self.heard.ever_joined |= found.is_some();
            if std::mem::replace(&mut self.heard.player, found) != found && !changes_music(found) {
                self.cue_heard_music();
            }
        }
        for (_, cue) in cues
            .iter()
            .filter(|(player, _)| self.heard.player.is_some() && (player.is_none() || *player == self.heard.player))
        {
            self.deck.cue(cue.clone(), &mut self.voices, &mut self.io, &self.patches.replacements);
        }
        self.deck.load(&mut self.voices, &mut self.io, &self.settings, &self.patches.replacements);
    }
}
