use super::with;
use crate::base::{ActorId, Error, Result, Vector, VolumeId, fold, suggest};
use crate::lifecycle::Owner;
use crate::script::binding::{Handle, HeldValues, bindings};
use crate::script::budget::work;
use crate::script::tasks::{self, Trigger};
use crate::script::{HostState, diagnose, host_state, reload};
use crate::vfs::mod_prefix;
use crate::world::{VolumeOptions, Volumes};
use mlua::{BorrowedStr, Function, Lua, MultiValue, Table, Value};
use std::sync::Arc;

/// A mod's definitions are out of the game's sight, and of every other mod's.
fn definition(host: &HostState, name: &str) -> String {
    format!("{}:{}", mod_prefix(host.engine.caller.name()), fold(name))
}

/// Calls what `script.bind` was given. Its values are the owner's two numbers, the function, and its arguments.
pub fn call_bound(lua: &Lua, (script, body, mut values): (u32, u32, MultiValue)) -> mlua::Result<()> {
    let host = host_state(lua);
    let owner = Owner { body, ..host.engine.caller.owners.numbered(script) };
    let waits = host.trial.is_some() && !host.is_on_trial(owner);
    drop(host);
    let call = move |lua: &Lua, values: &mut MultiValue| -> Result<()> {
        let function = values.pop_front().and_then(|function| function.as_function().cloned());
        let Some(function) = function.filter(|_| host_state(lua).is_live(owner)) else { return Ok(()) };
        // A library asks `script.repeats` for itself, so what it then does is never a repeat.
        let opening = host_state(lua).engine.caller.set_opening(None);
        let spawned = tasks::spawn(lua, owner, function, std::mem::take(values), None);
        host_state(lua).engine.caller.set_opening(opening);
        spawned.map(drop)
    };
    let result = match waits {
        true => HeldValues::new(lua, &values)
            .and_then(|held| reload::now_or_on_commit(lua, move |lua| call(lua, &mut held.values(lua)?))),
        false => call(lua, &mut values),
    };
    result.map_err(|error| diagnose::raise(lua, error))
}

bindings! {
    /// Calls `report(actor, "enter" or "leave" or "stay")` as a handler. `require("triggers")` is built on it.
    pub fn "world.volume"(lua, options: VolumeOptions, report: Function) -> "Volume" {
        let mut host = host_state(lua);
        let volume = host.engine.add_volume(&options)?;
        let handler = host.add_handler(Trigger::Volume(volume), report)?;
        if host.acting().body == 0 {
            let origin = diagnose::here(lua).map(Box::new);
            host.tasks.get_mut(handler).into_iter().for_each(|task| task.origin.clone_from(&origin));
        }
        Handle(volume)
    }

    /// Turns it on or off. Whoever is inside then enters or leaves.
    pub fn "Volume:enable"(lua, volume: VolumeId, enabled: bool) {
        with(lua, |engine| engine.enable_volume(volume, enabled))?
    }

    /// Who is inside.
    pub fn "Volume:inside"(lua, volume: VolumeId) -> "Actor[]" {
        let inside = with(lua, |engine| {
            let objects = &engine.world.objects;
            objects.actors.in_order(objects.volumes.get(volume).into_iter().flat_map(|volume| volume.inside.iter().copied()))
        });
        work::add(work::ENTRY * inside.len() as u64);
        lua.create_sequence_from(inside.into_iter().map(Handle))?
    }

    /// How far a position is from it, which is 0 inside. Nil if it is gone.
    pub fn "Volume:distance"(lua, volume: VolumeId, position: Vector) -> "number?" {
        with(lua, |engine| Some(engine.world.objects.volumes.get(volume)?.shape.as_ref()?.distance(position.0)))
    }

    /// Its own table of plain data, which reloads and saves keep. Ask for it each time.
    pub fn "Volume:state"(lua, volume: VolumeId) -> "table" {
        let host = host_state(lua);
        let (states, owner) = (&host.hooks.volume_states, host.engine.world.objects.volumes.owner(volume));
        owner.map_or(Ok(()), |owner| host.engine.caller.require_control_of(owner))?;
        match states.raw_get::<Option<Table>>(Handle(volume))? {
            Some(state) => state,
            None => {
                let state = lua.create_table()?;
                owner.map(|_| states.raw_set(Handle(volume), &state)).transpose()?;
                state
            }
        }
    }

    /// Removes it, with no `leave`.
    pub fn "Volume:remove"(lua, volume: VolumeId) {
        let mut host = host_state(lua);
        host.engine.remove::<Volumes>(volume)?;
        host.follow_removals()
    }

    /// The script that this call acts for, such as `main`, `levels/cave` or `mods/loud/main`.
    pub fn "script.name"(lua) -> "string" {
        host_state(lua).engine.caller.name().to_string()
    }

    /// The `file:line` that called into Hark's libraries.
    pub fn "script.place"(lua) -> "string" {
        diagnose::here(lua).map(|place| place.to_string()).unwrap_or_default()
    }

    /// A number that is new each time that a body runs, or nil in a handler.
    pub fn "script.version"(lua) -> "integer?" {
        with(lua, |engine| Some(engine.caller.owner().body).filter(|&body| body != 0))
    }

    /// Whether a body, before its first wait, says of `name` what it had said by this point before a reload or a save. A
    /// library then does nothing, so that what has happened since stands.
    pub fn "script.repeats"(lua, name: String, said: String) -> "boolean" {
        with(lua, |engine| engine.repeats(&("library", name), &said))
    }

    /// A number for an actor that stays the same through saves, or nil if it has been destroyed. A body that runs again
    /// can still call such an actor until its first wait.
    pub fn "script.serial"(lua, actor: ActorId) -> "integer?" {
        let actors = &host_state(lua).engine.world.objects.actors;
        if actors.is_stand_in(actor) { None } else { actors.serial(actor) }
    }

    /// Gives a function that runs `body` as a task of the script, or the body, that is acting now, whoever calls it.
    /// Once that is gone it does nothing. Its calls are never taken for repeats of an earlier run's.
    pub fn "script.bind"(lua, body: Function) -> "function" {
        // A function that Rust held would never be collected, if it led back to what this gives.
        let owner = host_state(lua).acting();
        let bind = host_state(lua).sandbox.bind.clone();
        bind.call::<Function>((owner.script, owner.body, body))?
    }

    /// Gives a value a name, over any other, for as long as the script or the body that is acting lasts.
    pub fn "script.define"(lua, name: BorrowedStr, value: Value) {
        let host = &mut *host_state(lua);
        let name = definition(host, &name);
        let bytes = name.len() as u64;
        host.hooks.defined.put(name, host.engine.caller.author(), Arc::new(lua.create_registry_value(value)?), bytes);
    }

    /// The value of that name. A mod sees only its own.
    pub fn "script.defined"(lua, name: BorrowedStr) -> "any" {
        let host = host_state(lua);
        host.hooks.defined.get(&definition(&host, &name)).map(|key| lua.registry_value::<Value>(key)).transpose()?
    }

    /// Raises an error at the line that called into Hark's libraries.
    pub fn "script.fail"(lua, message: String) {
        Err::<(), _>(Error::new(message).at(diagnose::here(lua)))?
    }

    /// Whether a user's script made the running call. If not, it is a library's own or is itself a handler.
    pub fn "script.called_by_user"(lua) -> "boolean" {
        diagnose::is_called_by_user(lua)
    }

    /// Has a missing sound, or a warning, name this `script.place()` when only libraries are running. It lasts until it is
    /// set again, or the tick ends. Gives what it was.
    pub fn "script.blame"(lua, place: Option<String>) -> "string?" {
        with(lua, |engine| std::mem::replace(&mut engine.trace().blamed, place))
    }

    /// The end of a message about an unknown name: the one of `known` that was meant, or else the choices.
    pub fn "script.suggest"(_lua, name: BorrowedStr, known: Vec<String>) -> "string" {
        work::add(known.iter().map(|other| (other.len() * name.len()) as u64 / 4).sum());
        suggest(&name, known.iter().map(String::as_str))
    }
}
