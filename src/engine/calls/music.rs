//! Music events, for one player or for all, and giving their cues to the deck.

use crate::base::{ActorId, AssetPath, Result, Section, ensure, fold, required};
use crate::engine::Engine;
use crate::lifecycle::{Owner, json_size};
use crate::music::{AddressedCue, At, Change, Cue, LayerOptions, LevelMusic, MusicEvent, MusicRequest, SongOptions};
use crate::music::{StingerOptions, Transition};
use serde::Serialize;

/// What a body's calls that choose the music all set.
pub const MUSIC: &str = "music";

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
        self.world.music.define(self.caller.author(), AssetPath::new(song)?.as_str(), options)
    }

    /// Sets the level's song and plays it for everyone. If it is playing already, it goes on.
    pub fn set_level_music(&mut self, level: LevelMusic) -> Result<()> {
        ensure!(level.song.is_some() || level.cd_track.is_some(), "give a 'song' or a 'cd_track'");
        let (before, owner) = (self.world.music.level.clone(), self.saved_owner());
        let unchanged = self.repeats(&MUSIC, &level);
        let saved = before.layer_of(&(), owner).filter(|_| self.is_replaying());
        // A save of version 1 may be from before the song was renamed.
        if !saved.is_some_and(|saved| saved.song.as_deref().is_none_or(|song| self.has_song(song))) {
            let bytes = json_size(&level);
            self.world.music.level.put((), self.caller.author_for(owner), level, bytes);
            // A save of version 1 has only the top layer, which stays on top.
            if let Some((other, top)) =
                before.layers(&()).next_back().filter(|top| top.0 != owner && self.is_replaying())
            {
                self.world.music.level.put((), self.caller.author_for(other), top.clone(), bytes);
            }
        }
        if unchanged {
            return Ok(());
        }
        self.change_music(owner, &MusicEvent::default()).inspect_err(|_| self.world.music.level = before)
    }

    fn has_song(&mut self, song: &str) -> bool {
        self.cache_mut().sound_id(song).is_ok_and(|sound| self.cache().missing(sound).is_none())
    }

    /// Changes the music. Asking for the song and section that are playing changes only their volume.
    pub fn music_event(&mut self, event: &MusicEvent) -> Result<()> {
        let repeats = self.caller.is_opening() && {
            let said = (self.serial_of(event.instigator), MusicEvent { instigator: None, ..event.clone() });
            self.repeats(&MUSIC, &said)
        };
        if repeats { Ok(()) } else { self.change_music(self.saved_owner(), event) }
    }

    fn serial_of(&self, actor: Option<ActorId>) -> Option<u64> {
        self.world.objects.actors.serial(actor?)
    }

    /// When the last script that chose the music ends, the level's song of one that is still running comes back.
    pub(in crate::engine) fn uncover_music(&mut self) {
        let music = &self.world.music;
        let chooser = music.level.layers(&()).next_back().map(|(owner, _)| owner);
        if let Some(owner) = chooser.filter(|_| music.requests.is_orphaned()) {
            self.change_music(owner, &MusicEvent::default()).unwrap_or_else(|error| self.trace().error(&error));
        }
    }

    pub(in crate::engine) fn return_borrowed_music(&mut self) {
        let (music, vfs) = (&mut self.world.music, &self.playback.context.cache.vfs);
        let mut requests = std::mem::take(&mut music.requests);
        let mut has_changed = false;
        requests.edit(|request| {
            let Some(event) = request.borrowed.take() else { return true };
            let tune = music.resolve(&event, vfs);
            has_changed |= tune.as_ref() != Ok(&request.tune);
            let Ok(tune) = tune else { return false };
            request.borrowed = music.borrows_from_mod(&event, tune.as_ref()).then_some(event);
            request.tune = tune;
            true
        });
        if has_changed {
            requests.cue_current();
        }
        music.requests = requests;
        self.uncover_music();
    }

    fn change_music(&mut self, owner: Owner, event: &MusicEvent) -> Result<()> {
        let tune = self.world.music.resolve(event, &self.cache().vfs)?;
        let mut playable = true;
        if let Some(chosen) = tune.as_ref().map(|tune| tune.chosen(&self.world.settings)) {
            chosen.layers.iter().try_for_each(|layer| self.can_play(&layer.1).map(drop))?;
            playable = self.can_play(&chosen.sound)?;
        }
        // An event that a monster sets off changes nobody's music.
        if !playable || event.instigator.is_some_and(|id| !self.world.objects.actors.is_player(id)) {
            return Ok(());
        }
        let music = &mut self.world.music;
        if event.once == Some(true) {
            // Saves hold this text.
            let name = format!("{:?}", tune.as_ref().map(|tune| format!("{} {}", tune.song, tune.section)));
            if music.fired.layer_of(&name, owner.handlers()).is_some() {
                return Ok(());
            }
            let bytes = name.len() as u64;
            music.fired.put(name, self.caller.author_for(owner.handlers()), (), bytes);
        }
        let change = Change {
            at: event.at.unwrap_or(At::Now),
            fade: event.fade,
            resume: event.resume == Some(true),
            ..Change::to(tune.clone(), event.transition.unwrap_or(Transition::Fade))
        };
        let borrowed =
            music.borrows_from_mod(event, tune.as_ref()).then(|| MusicEvent { instigator: None, ..event.clone() });
        music.requests.request(MusicRequest { owner, player: event.instigator, tune, borrowed }, change);
        Ok(())
    }

    /// Reports a missing file while the line that asked for it is known.
    fn can_play(&mut self, name: &str) -> Result<bool> {
        let sound = self.cache_mut().sound_id(name)?;
        Ok(self.cache().missing(sound).map(|error| self.trace().error_here(error)).is_none())
    }

    /// Plays a short piece over the music, in time with it.
    pub fn stinger(&mut self, sound: &str, options: &StingerOptions) -> Result<()> {
        if self.can_play(sound)? {
            let cue = Cue::Stinger { sound: sound.into(), at: options.at.unwrap_or(At::Now), volume: options.volume };
            self.world.music.requests.cue(self.caller.owner(), options.instigator, cue);
        }
        Ok(())
    }

    /// Sets the volume of the layer called `name`, in this song and in later ones.
    pub fn set_layer(&mut self, name: &str, options: &LayerOptions) -> Result<()> {
        ensure!(options.sound.is_none(), "a layer gets its 'sound' in music.define");
        self.world.music.check_layer(name)?;
        let (name, volume, fade) = (fold(name).into_owned(), required(options.volume, "volume")?, options.fade);
        if !self.repeats(&("layer", &name), &(volume, fade, self.serial_of(options.instigator))) {
            let music = &mut self.world.music;
            music.layer_volumes.put(name.clone(), self.caller.lasting_author(), volume, name.len() as u64);
            music.requests.cue(
                self.caller.owner(),
                options.instigator,
                Cue::Layer { name, volume: Some(volume), fade },
            );
        }
        Ok(())
    }

    /// What a player is hearing, or is about to.
    pub fn current_music(&self, player: ActorId) -> Option<NowPlaying> {
        let requests = &self.world.music.requests;
        if self.playback.heard.player() == Some(player)
            && !requests.has_cues()
            && self.deck.is_idle(&self.playback.voices)
        {
            return None;
        }
        let tune = requests.current(player)?.chosen(&self.world.settings);
        Some(NowPlaying { song: tune.song, section: tune.section })
    }

    fn cue_deck(&mut self, owner: Owner, cue: Cue) {
        let (playback, replacements) = (&mut self.playback, self.world.patches.replacements());
        self.deck.cue(cue, owner, &mut playback.voices, &mut playback.context, replacements);
    }

    /// Has the deck play whatever the heard player should be hearing.
    pub(super) fn cue_heard_music(&mut self) {
        let tune = self.playback.heard.player().and_then(|player| self.world.music.requests.current(player)).cloned();
        self.cue_deck(Owner::RUN, Cue::Change(Box::new(Change::to(tune, Transition::Instant))));
    }

    /// Gives the deck the cues that are for the heard player.
    pub(in crate::engine) fn perform_music(&mut self, cues: &[AddressedCue]) {
        let is_new_player = self.playback.heard.follow(&self.world.objects.actors);
        let player = self.playback.heard.player();
        let own = || cues.iter().filter(|cue| player.is_some_and(|player| cue.is_for(player)));
        if is_new_player && !own().any(|cue| matches!(cue.cue, Cue::Change(_))) {
            self.cue_heard_music();
        }
        own().for_each(|cue| self.cue_deck(cue.owner, cue.cue.clone()));
        let playback = &mut self.playback;
        self.deck.load(
            &mut playback.voices,
            &mut playback.context,
            &self.world.settings,
            self.world.patches.replacements(),
        );
    }

    /// Starts what is ready and due. Where a song turns out not to be playable, the old one stays what was asked for.
    pub(in crate::engine) fn start_music(&mut self) {
        if let Some(failed) = self.deck.start(&mut self.playback.voices, &mut self.playback.context) {
            self.world.music.requests.edit(|request| {
                if request.tune.as_ref() == Some(&failed) {
                    request.tune = self.deck.tune().cloned();
                }
                true
            });
        }
    }
}
