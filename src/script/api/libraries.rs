use super::with;
use crate::base::{Author, Error, Owner, Result, Vector, VolumeId, fold, suggest};
use crate::engine::Setter;
use crate::script::binding::bindings;
use crate::script::handle::Handle;
use crate::script::scheduler::Trigger;
use crate::script::{Shared, diagnose, shared, staging, tasks};
use crate::vfs::mod_prefix;
use crate::world::VolumeOptions;
use mlua::{BorrowedStr, Function, Lua, MultiValue, Value};

/// A mod's definitions are out of the game's sight, and of every other mod's.
fn definition(host: &Shared, name: &str) -> String {
    format!("{}:{}", mod_prefix(host.acting_name()), fold(name))
}

/// Calls what `script.bind` was given. Its values are the owner's two numbers, the function, and its arguments.
pub fn call_bound(
    lua: &Lua,
    (script, body, function, arguments): (u32, u32, Function, MultiValue),
) -> mlua::Result<()> {
    let owner = Owner { script, body };
    let call = move |lua: &Lua| -> Result<()> {
        let live = shared(lua).is_live(owner);
        live.then(|| tasks::spawn(lua, owner, function, arguments, None)).transpose().map(drop)
    };
    let at_once = with(lua, |engine| engine.is_new_body(owner));
    if at_once { call(lua) } else { staging::later(lua, call) }.map_err(|error| diagnose::raise(lua, error))
}

bindings! {
    /// Calls `report(actor, "enter" or "leave" or "stay")` as a handler. `require("triggers")` is built on it.
    fn "world.volume"(lua, options: VolumeOptions, report: Function) -> "Volume" {
        let mut host = shared(lua);
        let volume = host.engine.add_volume(&options)?;
        host.add_handler(Trigger::Volume(volume), report)?;
        Handle(volume)
    }

    /// Turns it on or off. Whoever is inside then enters or leaves.
    fn "Volume:enable"(lua, volume: VolumeId, enabled: bool) {
        with(lua, |engine| engine.enable_volume(volume, enabled))
    }

    /// Who is inside.
    fn "Volume:inside"(lua, volume: VolumeId) -> "Actor[]" {
        let inside = with(lua, |engine| engine.volumes.get(volume).map(|volume| volume.inside.clone()));
        lua.create_sequence_from(inside.into_iter().flatten().map(Handle))?
    }

    /// How far a position is from it, which is 0 inside. Nil if it is gone.
    fn "Volume:distance"(lua, volume: VolumeId, position: Vector) -> "number?" {
        with(lua, |engine| Some(engine.volumes.get(volume)?.shape.as_ref()?.distance(position.0)))
    }

    /// Its own table of plain data, which reloads and saves keep. Ask for it each time.
    fn "Volume:state"(lua, volume: VolumeId) -> "table" {
        let mut host = shared(lua);
        let state = host.volume_states.get(&volume).cloned().map_or_else(|| lua.create_table(), Ok)?;
        if host.engine.volumes.get(volume).is_some() {
            host.volume_states.insert(volume, state.clone());
        }
        state
    }

    /// Removes it, with no `leave`.
    fn "Volume:remove"(lua, volume: VolumeId) {
        with(lua, |engine| engine.remove_volume(volume));
        staging::later(lua, move |lua| {
            let mut host = shared(lua);
            host.tasks.waiting_for(&Trigger::Volume(volume)).into_iter().for_each(|(_, id)| host.tasks.remove(id));
            host.volume_states.remove(&volume);
            Ok(())
        })?
    }

    /// The script that this call acts for, such as `main`, `levels/cave` or `mods/loud/main`.
    fn "script.name"(lua) -> "string" {
        shared(lua).acting_name().to_string()
    }

    /// The `file:line` that called into Hark's libraries.
    fn "script.place"(lua) -> "string" {
        diagnose::here(lua).map(|place| place.to_string()).unwrap_or_default()
    }

    /// A number that is new each time that a body runs, or nil in a handler.
    fn "script.version"(lua) -> "integer?" {
        with(lua, |engine| Some(engine.acting.body).filter(|&body| body != 0))
    }

        /// Whether a body, before its first wait, says of `name` what it had said by this point before a reload. In a load,
    /// it always has. A library then does nothing, so that what has happened since stands.
    fn "script.repeats"(lua, name: String, said: String) -> "boolean" {
        with(lua, |engine| {
            engine.repeats(Setter::Named("library", name), &said) || (engine.is_restoring() && engine.acting.body != 0)
        })
    }

    /// Gives a function that runs `body` as a task of the script, or the body, that is acting now, whoever calls it.
    /// Once that is gone it does nothing.
    fn "script.bind"(lua, body: Function) -> "function" {
        // A function that Rust held would never be collected, if it led back to what this gives.
        let owner = with(lua, |engine| engine.acting);
        let bind = shared(lua).kit.bind.clone();
        bind.call::<Function>((owner.script, owner.body, body))?
    }

    /// Gives a value a name, over any other, for as long as the script or the body that is acting lasts.
    fn "script.define"(lua, name: BorrowedStr, value: Value) {
        let host = &mut *shared(lua);
        let name = definition(host, &name);
        host.defined.put(name, Author { owner: host.engine.acting, ranks: &host.engine.ranks }, value);
    }

    /// The value of that name. A mod sees only its own.
    fn "script.defined"(lua, name: BorrowedStr) -> "any" {
        let host = shared(lua);
        host.defined.get(&definition(&host, &name)).cloned()
    }

    /// Raises an error at the line that called into Hark's libraries.
    fn "script.fail"(lua, message: String) {
        Err::<(), _>(Error::new(message).at(diagnose::here(lua)))?
    }

    /// Whether a user's script made the running call. If not, it is a library's own or is itself a handler.
    fn "script.called_by_user"(lua) -> "boolean" {
        diagnose::is_called_by_user(lua)
    }

    /// Has a missing sound, or a warning, name this `script.place()` when only libraries are running. It lasts until it is
    /// set again, or the tick ends. Gives what it was.
    fn "script.blame"(lua, place: Option<String>) -> "string?" {
        with(lua, |engine| std::mem::replace(&mut engine.io.trace.blamed, place))
    }

    /// The end of a message about an unknown name: the one of `known` that was meant, or else the choices.
    fn "script.suggest"(_lua, name: BorrowedStr, known: Vec<String>) -> "string" {
        suggest(&name, known.iter().map(String::as_str))
    }
}
