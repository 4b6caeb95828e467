use super::{plain, with};
use crate::base::ActorId;
use crate::music::{LayerOptions, LevelMusic, MusicEvent, SongOptions, StingerOptions};
use crate::script::binding::bindings;
use mlua::BorrowedStr;

bindings! {
    /// Gives a song a tempo, sections and layers. Define it before it plays.
    pub fn "music.define"(lua, song: BorrowedStr, options: SongOptions) {
        with(lua, |engine| engine.define_song(&song, options))?
    }

    /// Sets the level's song, and fades to it for everyone. If it is playing already, it goes on.
    pub fn "music.level"(lua, options: LevelMusic) {
        with(lua, |engine| engine.set_level_music(options))?
    }

    /// Changes the music. Asking for the song and section that are playing changes only their volume.
    pub fn "music.event"(lua, options: MusicEvent) {
        with(lua, |engine| engine.music_event(&options))?
    }

    /// As `music.event`, for this player alone.
    pub fn "Player:set_music"(lua, player: ActorId, options: MusicEvent) {
        with(lua, |engine| engine.music_event(&MusicEvent { instigator: Some(player), ..options }))?
    }

    /// Plays a short piece over the music, in time with it.
    pub fn "music.stinger"(lua, sound: BorrowedStr, options: Option<StingerOptions>) {
        with(lua, |engine| engine.stinger(&sound, &options.unwrap_or_default()))?
    }

    /// Sets the volume of a layer from `music.define`, now and in later songs.
    pub fn "music.layer"(lua, name: BorrowedStr, options: LayerOptions) {
        with(lua, |engine| engine.set_layer(&name, &options))?
    }

    /// What a player is hearing or is about to, or nil for silence. The default is the local player.
    pub fn "music.current"(lua, player: Option<ActorId>) -> "{ song: string, section: integer|string }?" {
        plain(lua, &with(lua, |engine| engine.current_music(player.unwrap_or(engine.local_player()))))?
    }
}
