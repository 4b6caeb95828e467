use super::{plain, with};
use crate::base::{MixId, WallId};
use crate::patches::PatchOptions;
use crate::script::binding::{Handle, bindings};
use crate::script::budget::work;
use crate::script::{hooks, host_state};
use crate::voices::{HdrOptions, Param};
use crate::world::{BusOptions, DuckOptions, MixLayers, SnapshotOptions, WallChange, WallOptions, Walls};
use mlua::{BorrowedStr, Function};

bindings! {
    /// Defines a patch, such as `"weapons:rifle:fire"`, for as long as this script runs. Play it by that name.
    pub fn "sound.define"(lua, name: BorrowedStr, options: PatchOptions) {
        with(lua, |engine| engine.define_patch(&name, &options))?
    }

    /// Plays `new` wherever `old` is asked for, for as long as this script runs. Each is a file, a bank's sample or a
    /// patch.
    pub fn "sound.replace"(lua, old: BorrowedStr, new: BorrowedStr) {
        with(lua, |engine| engine.replace_sound(&old, &new))?
    }

    /// Calls `see(name, options, actor)` before each sound but music. It may change `options`, and return another name
    /// or `false` for a veto. It cannot wait, and is removed at its first error.
    pub fn "sound.intercept"(lua, see: Function) -> "Task" {
        Handle(hooks::add_interceptor(lua, see)?)
    }

    /// The files that a patch can play. The start of a name, such as `"weapons:"`, stands for all patches under it.
    pub fn "sound.banks"(lua, name: BorrowedStr) -> "string[]" {
        work::add(with(lua, |engine| work::ENTRY * engine.patch_names().count() as u64));
        plain(lua, &with(lua, |engine| engine.banks_of(&name)))?
    }

    /// Sets a parameter for every patch voice that has no value of its own. nil unsets it.
    pub fn "params.set"(lua, name: BorrowedStr, value: Option<Param>) {
        with(lua, |engine| engine.set_param(&name, value))?
    }

    /// A parameter's value.
    pub fn "params.get"(lua, name: BorrowedStr) -> "number|string|nil" {
        plain(lua, &with(lua, |engine| engine.param(&name).cloned()))?
    }

    /// Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
    pub fn "mix.bus"(lua, name: BorrowedStr, options: Option<BusOptions>) {
        // A new parent or new effects have the whole tree worked out again.
        let is_large = options.as_ref().is_none_or(|options| options.parent.is_some() || options.effects.is_some());
        work::add(if is_large { with(lua, |engine| 40 * engine.world.buses.ids().count() as u64) } else { 40 });
        with(lua, |engine| engine.set_bus(&name, &options.unwrap_or_default()))?
    }

    /// Defines a snapshot, for as long as this script runs.
    pub fn "mix.snapshot"(lua, name: BorrowedStr, options: SnapshotOptions) {
        with(lua, |engine| engine.define_snapshot(&name, options))?
    }

    /// Fades a snapshot in, until it is released or this script ends.
    pub fn "mix.push"(lua, name: BorrowedStr) -> "Mix" {
        Handle(with(lua, |engine| engine.push_snapshot(&name))?)
    }

    /// Turns one bus down whenever another sounds, until it is released or this script ends.
    pub fn "mix.duck"(lua, options: DuckOptions) -> "Mix" {
        Handle(with(lua, |engine| engine.duck(options))?)
    }

    /// Fades the snapshot or the duck out.
    pub fn "Mix:release"(lua, mix: MixId) {
        with(lua, |engine| engine.remove::<MixLayers>(mix))?
    }

    /// Fades out every push of a snapshot. A mod releases only its own.
    pub fn "mix.release"(lua, name: BorrowedStr) {
        with(lua, |engine| engine.release_snapshot(&name))?
    }

    /// Changes what is given of the HDR window, and leaves the rest.
    pub fn "mix.hdr"(lua, options: HdrOptions) {
        with(lua, |engine| engine.set_hdr(&options))?
    }

    /// The HDR window's top and bottom, in decibels.
    pub fn "mix.window"(lua) -> "number, number" {
        with(lua, |engine| engine.hdr_window())
    }

    /// Adds a wall, which dulls and lowers the sounds behind it.
    pub fn "world.wall"(lua, options: WallOptions) -> "Wall" {
        Handle(with(lua, |engine| engine.add_wall(&options))?)
    }

    /// The wall of that name, in any letter case.
    pub fn "world.find"(lua, name: BorrowedStr) -> "Wall?" {
        with(lua, |engine| engine.find_wall(&name)).map(Handle)
    }

    /// Changes what is given, and leaves the rest.
    pub fn "Wall:set"(lua, wall: WallId, options: WallChange) {
        with(lua, |engine| engine.set_wall(wall, &options))?
    }

    /// Lets sound through.
    pub fn "Wall:open"(lua, wall: WallId) {
        with(lua, |engine| engine.open_wall(wall, true))
    }

    /// Blocks sound again.
    pub fn "Wall:close"(lua, wall: WallId) {
        with(lua, |engine| engine.open_wall(wall, false))
    }

    /// Removes it.
    pub fn "Wall:remove"(lua, wall: WallId) {
        with(lua, |engine| engine.remove::<Walls>(wall))?
    }

    /// Has `cast(listener, source)` say how far the way between two positions is blocked: from 0 to 1, or true or
    /// false. It cannot wait, and is removed at its first error. nil turns it off. The last script's in load order counts.
    pub fn "world.raycast"(lua, cast: Option<Function>) {
        let host = &mut *host_state(lua);
        host.hooks.ray_casts.put((), host.engine.caller.author(), cast, 0);
    }
}
