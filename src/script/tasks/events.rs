//! Delivering events to their handlers, and to the tasks that wait for them.

use super::{Job, Trigger, resume, start};
use crate::base::{Event, Result, TaskId};
use crate::script::binding::{Handle, HeldValues};
use crate::script::{host_state, reload};
use mlua::{IntoLuaMulti, Lua, MultiValue, Value};

/// Runs the handlers of `name` and wakes the tasks that wait for it, in the order that they signed up.
pub fn emit(lua: &Lua, name: &str, arguments: &MultiValue) {
    let mut host = host_state(lua);
    let mut waiting = host.tasks.waiting_for(&Trigger::Event(name.into()));
    if host.trial.is_none() {
        if name != "tick" {
            host.engine.trace().record(|| Event::Emit { name });
        }
        drop(host);
        return deliver(lua, waiting, arguments);
    }
    // Only the new versions themselves hear an event before their reload has succeeded.
    let is_new = |id| host.tasks.get(id).is_some_and(|task| host.is_on_trial(task.owner));
    let (name, others) = (name.to_string(), waiting.extract_if(.., |(_, id)| !is_new(*id)).collect());
    drop(host);
    let postponed = HeldValues::new(lua, arguments).and_then(|held| {
        reload::now_or_on_commit(lua, move |lua| {
            host_state(lua).engine.trace().record(|| Event::Emit { name: &name });
            held.values(lua).map(|arguments| deliver(lua, others, &arguments))
        })
    });
    postponed.unwrap_or_else(|error| host_state(lua).report(error));
    deliver(lua, waiting, arguments);
}

/// Emits an event with no values, and leaves no trace of it if nothing listens.
pub fn emit_if_heard(lua: &Lua, name: &str) {
    if is_heard(lua, name) {
        emit(lua, name, &MultiValue::new());
    }
}

fn is_heard(lua: &Lua, name: &str) -> bool {
    !host_state(lua).tasks.waiting_for(&Trigger::Event(name.into())).is_empty()
}

pub fn deliver(lua: &Lua, waiting: Vec<(u64, TaskId)>, arguments: &MultiValue) {
    for (ticket, id) in waiting {
        let host = host_state(lua);
        let task = host.tasks.still_waiting(ticket, id).map(|task| (host.handlers_of(task.owner), task.job.clone()));
        drop(host);
        match task {
            Some((owner, Job::Handler(function))) => start(lua, owner, function, arguments.clone(), Some(id)),
            // An event with no first value gives `true`, to tell it from a timeout.
            Some(_) if arguments.front().is_none_or(Value::is_nil) => {
                resume(lua, id, [Value::Boolean(true)].into_iter().chain(arguments.iter().skip(1).cloned()).collect())
            }
            Some(_) => resume(lua, id, arguments.clone()),
            None => {}
        }
    }
}

/// Wakes the tasks whose awaited tasks have ended, and those that wait for these in turn.
pub fn wake_joined(lua: &Lua) {
    loop {
        let joined = host_state(lua).tasks.take_joined();
        if joined.is_empty() {
            return;
        }
        deliver(lua, joined, &MultiValue::new());
    }
}

/// Emits `actor_destroyed` and `script_ended` for what has gone since the last call, if anything listens.
pub fn announce_ends(lua: &Lua) -> Result<()> {
    let mut host = host_state(lua);
    // A trial may yet be taken back, and a load has yet to run the bodies that listen.
    if host.trial.is_some() || host.load.is_some() {
        return Ok(());
    }
    let actors = std::mem::take(host.engine.world.objects.actors.kind_mut().destroyed_mut());
    let scripts = host.scripts.take_ended();
    drop(host);
    for name in scripts.into_iter().filter(|_| is_heard(lua, "script_ended")) {
        emit(lua, "script_ended", &name.into_lua_multi(lua)?);
    }
    for actor in actors.into_iter().take_while(|_| is_heard(lua, "actor_destroyed")) {
        emit(lua, "actor_destroyed", &Handle(actor).into_lua_multi(lua)?);
    }
    Ok(())
}
