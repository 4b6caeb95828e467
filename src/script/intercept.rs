//! `sound.intercept`: scripts that see each play before it starts, and may change or veto it.

use super::api::plain;
use super::handle::Handle;
use super::scheduler::{Job, TaskId, Trigger, place_of};
use super::{mods, shared, tasks};
use crate::base::{ActorId, Error, FromValue, Place, Result, VoiceId};
use crate::engine::{Engine, Verdict};
use crate::voices::PlayOptions;
use mlua::{Function, IntoLuaMulti, Lua, Value};

pub fn add(lua: &Lua, function: Function) -> Result<TaskId> {
    let mut host = shared(lua);
    host.engine.offers.get_or_insert_default();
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
    // A scenario or the console acts as the game does, and must not be asked about twice.
    let start = |engine: &mut Engine, name: &str, options: &PlayOptions| {
        let offers = engine.offers.take();
        let voice = start(engine, name, options);
        engine.offers = offers;
        voice
    };
    let mut host = shared(lua);
    if host.intercepting || (host.engine.offers.is_none() && !host.mods.unstarted) {
        return start(&mut host.engine, name, options);
    }
    drop(host);
    mods::start(lua);
    let (verdict, changed_at) = consult(lua, name, options, actor)?;
    let mut host = shared(lua);
    match verdict {
        Verdict::Keep => start(&mut host.engine, name, options),
        Verdict::Veto => host.engine.veto(name, options),
        // A bad change must not fail the script that played.
        Verdict::Change(other, changed) => start(&mut host.engine, &other, &changed).or_else(|error| {
            let voice = start(&mut host.engine, name, options)?;
            host.report(error.about("sound.intercept").at(changed_at));
            Ok(voice)
        }),
    }
}

/// Puts the plays that no script made to the interceptors.
pub fn settle_offers(lua: &Lua) -> Result<()> {
    let Some(offers) = shared(lua).engine.offers.as_mut().map(std::mem::take) else { return Ok(()) };
    for offer in offers {
        let name = shared(lua).engine.io.cache.sound_name(offer.launch.sound).to_string();
        let (verdict, changed_at) = consult(lua, &name, &offer.options, offer.launch.actor)?;
        let mut host = shared(lua);
        host.engine
            .settle_offer(offer, verdict)
            .unwrap_or_else(|error| host.report(error.about("sound.intercept").at(changed_at)));
    }
    let mut host = shared(lua);
    if host.tasks.waiting_for(&Trigger::Play).is_empty() {
        host.engine.offers = None;
    }
    Ok(())
}

/// Asks each in load order. Also gives where the last one is that changed something.
fn consult(lua: &Lua, name: &str, options: &PlayOptions, actor: Option<ActorId>) -> Result<(Verdict, Option<Place>)> {
    let host = shared(lua);
    let tasks =
        host.tasks.waiting_for(&Trigger::Play).into_iter().filter_map(|(_, id)| Some((id, host.tasks.get(id)?)));
    let mut interceptors: Vec<_> = tasks
        .filter(|(_, task)| host.is_live(task.owner))
        .map(|(id, task)| (id, task.owner, task.job.clone()))
        .collect();
    interceptors.sort_by_key(|(_, owner, _)| host.engine.ranks[owner.script as usize]);
    let ask = host.kit.ask.clone();
    drop(host);

    let (mut play, mut changed_at) = ((name.to_string(), options.clone()), None);
    for (id, owner, job) in interceptors {
        let Job::Handler(function) = job else { continue };
        let (answer, table) = (lua.create_table()?, plain(lua, &play.1)?);
        let arguments = (&function, &answer, &*play.0, &table, actor.map(Handle)).into_lua_multi(lua)?;
        let owner = shared(lua).handlers_of(owner);
        shared(lua).intercepting = true;
        let task = tasks::spawn(lua, owner, ask.clone(), arguments, Some(id));
        let mut host = shared(lua);
        host.intercepting = false;
        let read = |task| {
            crate::base::ensure!(host.tasks.get(task).is_none(), "the function cannot wait");
            Ok::<_, Error>(match answer.raw_get("value")? {
                Value::Boolean(false) => None,
                value @ Value::String(_) => Some((String::read(value)?, PlayOptions::read(table)?)),
                _ => Some((play.0.clone(), PlayOptions::read(table)?)),
            })
        };
        match task.clone().and_then(read) {
            Ok(None) => return Ok((Verdict::Veto, None)),
            Ok(Some(changed)) if answer.raw_get("done")? => {
                changed_at = if changed == play { changed_at } else { place_of(&function) };
                play = changed;
            }
            // It is removed at its first error, and the sound plays.
            failed => {
                [id].into_iter().chain(task).for_each(|id| host.tasks.remove(id));
                if let Some(error) = failed.err() {
                    host.report(error.about("sound.intercept").at(place_of(&function)));
                }
            }
        }
    }
    Ok((if changed_at.is_some() { Verdict::Change(play.0, Box::new(play.1)) } else { Verdict::Keep }, changed_at))
}
