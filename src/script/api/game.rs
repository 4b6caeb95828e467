use super::{plain, with};
use crate::base::{SettingValue, options, to_seconds};

use crate::script::binding::bindings;
use crate::script::{host_state, saves, scripts};
use crate::world::PauseOptions;
use mlua::BorrowedStr;

options! {
    LevelOptions {
        /// Which `<GameMode>` of the precache lists applies. The default is `singleplayer`.
        mode: String,
    }
}

bindings! {
    /// Ends the level that is loaded, caches the new one's files, and runs `scripts/levels/NAME.lua`.
    fn "level.load"(lua, name: BorrowedStr, options: Option<LevelOptions>) {
        scripts::load_level(lua, &name, options.and_then(|options| options.mode))?
    }

    /// Ends the level, and removes all that its script made.
    fn "level.unload"(lua) {
        scripts::unload_level(lua)?
    }

    /// The level that is loaded, in lower case.
    pub fn "level.name"(lua) -> "string?" {
        saves::open_saved_level(lua)?;
host_state(lua).scripts.level.as_ref().map(|level| level.name.to_string())
    }

    /// Writes `saves/NAME.save`. Gives the `file:line` of each waiting handler that a load would lose.
    fn "game.save"(lua, name: BorrowedStr) -> "string[]" {
        saves::save_named(lua, &name)?
    }

    /// Goes back to a save once this tick's scripts have run. A damaged save is an error, and changes nothing.
    fn "game.load"(lua, name: BorrowedStr) {
        saves::load_named(lua, &name)?
    }

    /// Holds every voice and moving actor. Scripts and timers go on.
    fn "game.pause"(lua, options: Option<PauseOptions>) {
        with(lua, |engine| engine.pause_game(&options.unwrap_or_default()))?
    }

    /// Lets go what `game.pause` holds.
    fn "game.resume"(lua) {
        with(lua, |engine| engine.resume_game())
    }

    /// Whether `game.pause` is in force.
    pub fn "game.paused"(lua) -> "boolean" {
        with(lua, |engine| engine.is_paused())
    }

    /// As `now()`, but a load puts it back to what it was at the save. Use it for times that are kept in `state`.
    pub fn "game.time"(lua) -> "number" {
        to_seconds(host_state(lua).engine.game_time())
    }

    /// The names of the mods that are on, in load order.
    pub fn "game.mods"(lua) -> "string[]" {
        host_state(lua).mods.names().map(String::from).collect::<Vec<_>>()
    }

    /// A setting's value. A switch is 0 or 1.
    pub fn "settings.get"(lua, name: BorrowedStr) -> "any" {
        plain(lua, &with(lua, |engine| engine.settings().get(&name))?)?
    }

    /// Changes a setting, with immediate effect.
    fn "settings.set"(lua, name: BorrowedStr, value: SettingValue) {
        with(lua, |engine| engine.set(&name, &value.to_string()))?
    }
}
