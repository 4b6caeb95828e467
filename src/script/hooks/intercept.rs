//! `sound.intercept`: scripts that see each play before it starts, and may change or veto it.

use crate::base::{ActorId, Error, FromValue, Place, Result, TaskId, VoiceId, ensure};
use crate::engine::{Engine, Verdict};
use crate::script::api::plain;
use crate::script::binding::Handle;
use crate::script::budget::work;
use crate::script::tasks::{self, Job, Trigger, place_of};
use crate::script::{host_state, scripts};
use crate::voices::PlayOptions;
use mlua::{Function, IntoLuaMulti, Lua, Table, Value};

pub fn add_interceptor(lua: &Lua, function: Function) -> Result<TaskId> {
    let mut host = host_state(lua);
    host.engine.playback.set_intercepted(true);
    host.add_handler(Trigger::Play, function)
}

/// Makes a script's play with `start`, as the interceptors would have it.
#[inline]
pub fn play(
    lua: &Lua,
    name: &str,
    options: &PlayOptions,
    actor: Option<ActorId>,
    start: impl Fn(&mut Engine, &str, &PlayOptions) -> Result<VoiceId>,
) -> Result<VoiceId> {
    let mut host = host_state(lua);
    work::add(3 * work::CALL);
    if host.hooks.intercepting || !(host.engine.playback.is_intercepted() || host.mods.are_unstarted()) {
        return start(&mut host.engine, name, options);
    }
    drop(host);
    scripts::start_mods(lua);
    let (verdict, changed_at) = consult(lua, name, options, actor)?;
    let mut host = host_state(lua);
    match verdict {
        Verdict::Keep => start(&mut host.engine, name, options),
        Verdict::Veto => host.engine.veto(name, options),
        Verdict::Change(other, changed) => match start(&mut host.engine, &other, &changed) {
            Ok(voice) => host.engine.note_intercepted(voice, (name, options), (&other, &changed)).map(|()| voice),
            // A bad change must not fail the script that played.
            Err(error) => {
                let voice = start(&mut host.engine, name, options)?;
                host.report(error.about("sound.intercept").at(changed_at));
                Ok(voice)
            }
        },
    }
}

/// Puts the plays that no script made to the interceptors.
pub fn settle_intercepts(lua: &Lua) -> Result<()> {
    let mut host = host_state(lua);
    if !host.engine.playback.is_intercepted() {
        return Ok(());
    }
    for pending in host.engine.playback.take_intercepts() {
        let name = host.engine.cache().sound_name(pending.launch.sound).to_string();
        drop(host);
        let (verdict, changed_at) = consult(lua, &name, &pending.options, pending.launch.actor)?;
        host = host_state(lua);
        if let Err(error) = host.engine.settle_intercept(pending, verdict) {
            host.report(error.about("sound.intercept").at(changed_at));
        }
    }
    let is_intercepted = !host.tasks.waiting_for(&Trigger::Play).is_empty();
    host.engine.playback.set_intercepted(is_intercepted);
    Ok(())
}

/// Asks each in load order. Also returns where the last one is that changed something.
fn consult(lua: &Lua, name: &str, options: &PlayOptions, actor: Option<ActorId>) -> Result<(Verdict, Option<Place>)> {
    let host = host_state(lua);
    let waiting =
        host.tasks.waiting_for(&Trigger::Play).into_iter().filter_map(|(_, id)| Some((id, host.tasks.get(id)?)));
    let mut interceptors: Vec<_> = waiting
        .filter(|(_, task)| host.is_live(task.owner))
        .map(|(id, task)| (id, task.owner, task.job.clone()))
        .collect();
    interceptors.sort_by_key(|&(_, owner, _)| host.engine.caller.owners.rank(owner));
    let ask = host.sandbox.ask.clone();
    drop(host);

    let (mut play, mut changed_at) = ((name.to_string(), options.clone()), None);
    for (id, owner, job) in interceptors {
        let Job::Handler(function) = job else { continue };
        let (answer, table) = (lua.create_table()?, plain(lua, &play.1)?);
        let arguments = (&function, &answer, &*play.0, &table, actor.map(Handle)).into_lua_multi(lua)?;
        let owner = host_state(lua).handlers_of(owner);
        host_state(lua).hooks.intercepting = true;
        let task = tasks::spawn(lua, owner, ask.clone(), arguments, Some(id));
        let mut host = host_state(lua);
        host.hooks.intercepting = false;
        let answered = task.clone().and_then(|task| {
            ensure!(host.tasks.get(task).is_none(), "the function cannot wait");
            read_answer(&answer, table, &play.0)
        });
        match answered {
            Ok(None) => return Ok((Verdict::Veto, None)),
            Ok(Some(changed)) if answer.raw_get("done")? => {
                if changed != play {
                    changed_at = place_of(&function);
                }
                play = changed;
            }
            // It is removed at its first error, and the sound plays.
            failed => {
                [id].into_iter().chain(task).for_each(|id| host.tasks.remove(id));
                if let Err::<_, Error>(error) = failed {
                    host.report(error.about("sound.intercept").at(place_of(&function)));
                }
            }
        }
    }
    Ok((if changed_at.is_some() { Verdict::Change(play.0, Box::new(play.1)) } else { Verdict::Keep }, changed_at))
}

/// The sound and the options that an interceptor leaves. None is a veto.
fn read_answer(answer: &Table, options: Value, name: &str) -> Result<Option<(String, PlayOptions)>> {
    work::begin_call();
    Ok(match answer.raw_get("value")? {
        Value::Boolean(false) => None,
        value @ Value::String(_) => Some((String::read(value)?, PlayOptions::read(options)?)),
        _ => Some((name.into(), PlayOptions::read(options)?)),
    })
}
