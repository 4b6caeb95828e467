use super::{plain, with};
use crate::base::{MixId, WallId};
use crate::engine::{BusOptions, DuckOptions, SnapshotOptions};
use crate::patches::PatchOptions;
use crate::script::binding::bindings;
use crate::script::handle::Handle;
use crate::script::{intercept, shared};
use crate::voices::{HdrOptions, Param};
use crate::world::WallOptions;
use mlua::{BorrowedStr, Function};

bindings! {
    /// Defines a patch, such as `"weapons:rifle:fire"`, for as long as this script runs. Play it by that name.
    fn "sound.define"(lua, name: BorrowedStr, options: PatchOptions) {
        with(lua, |engine| engine.define_patch(&name, &options))?
    }

    /// Plays `new` wherever `old` is asked for, for as long as this script runs. Each is a file, a bank's sample or a
    /// patch.
    fn "sound.replace"(lua, old: BorrowedStr, new: BorrowedStr) {
        with(lua, |engine| engine.replace_sound(&old, &new))?
    }

    /// Calls `see(name, options, actor)` before each sound but music. It may change `options`, and return another name
    /// or `false` for a veto. It cannot wait, and is removed at its first error.
    fn "sound.intercept"(lua, see: Function) -> "Task" {
        Handle(intercept::add(lua, see)?)
    }

    /// The files that a patch can play. The start of a name, such as `"weapons:"`, stands for all patches under it.
    fn "sound.banks"(lua, name: BorrowedStr) -> "string[]" {
        plain(lua, &with(lua, |engine| engine.banks_of(&name)))?
    }

    /// Sets a parameter for every patch voice that has no value of its own. nil unsets it.
    fn "params.set"(lua, name: BorrowedStr, value: Option<Param>) {
        with(lua, |engine| engine.set_param(&name, value))?
    }

    /// A parameter's value.
    fn "params.get"(lua, name: BorrowedStr) -> "number|string|nil" {
        plain(lua, &with(lua, |engine| engine.param(&name).cloned()))?
    }

    /// Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
    fn "mix.bus"(lua, name: BorrowedStr, options: Option<BusOptions>) {
        with(lua, |engine| engine.set_bus(&name, &options.unwrap_or_default()))?
    }

    /// Defines a snapshot, for as long as this script runs.
    fn "mix.snapshot"(lua, name: BorrowedStr, options: SnapshotOptions) {
        with(lua, |engine| engine.define_snapshot(&name, options))?
    }

    /// Fades a snapshot in, until it is released or this script ends.
    fn "mix.push"(lua, name: BorrowedStr) -> "Mix" {
        Handle(with(lua, |engine| engine.push_snapshot(&name))?)
    }

    /// Turns one bus down whenever another sounds, until it is released or this script ends.
    fn "mix.duck"(lua, options: DuckOptions) -> "Mix" {
        Handle(with(lua, |engine| engine.duck(options))?)
    }

    /// Fades the snapshot or the duck out.
    fn "Mix:release"(lua, mix: MixId) {
        with(lua, |engine| engine.release_mix(mix))
    }

    /// Changes what is given of the HDR window, and leaves the rest.
    fn "mix.hdr"(lua, options: HdrOptions) {
        with(lua, |engine| engine.set_hdr(&options))?
    }

    /// The HDR window's top and bottom, in decibels.
    fn "mix.window"(lua) -> "number, number" {
        with(lua, |engine| engine.hdr_window())
    }

    /// Adds a wall, which dulls and lowers the sounds behind it.
    fn "world.wall"(lua, options: WallOptions) -> "Wall" {
        Handle(with(lua, |engine| engine.add_wall(&options))?)
    }

    /// Lets sound through.
    fn "Wall:open"(lua, wall: WallId) {
        with(lua, |engine| engine.open_wall(wall, true))
    }

    /// Blocks sound again.
    fn "Wall:close"(lua, wall: WallId) {
        with(lua, |engine| engine.open_wall(wall, false))
    }

    /// Removes it.
    fn "Wall:remove"(lua, wall: WallId) {
        with(lua, |engine| engine.remove_wall(wall))
    }

    /// Has `cast(listener, source)` say how far the way between two positions is blocked: from 0 to 1, or true or
    /// false. It cannot wait, and is removed at its first error. nil removes it.
    fn "world.raycast"(lua, cast: Option<Function>) {
        let mut host = shared(lua);
        host.ray_cast = cast.map(|cast| (host.engine.acting, cast));
    }
}
