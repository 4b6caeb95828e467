//! The scripts' share of a tick: who is woken, and in what order.

use super::handle::Handle;
use super::scheduler::{Action, Job, Load, TaskId, Trigger, place_of};
use super::{Data, Host, guest, intercept, levels, mods, reload, restore, scripts, shared, tasks};
use crate::base::{Error, Result, TICK_FRAMES, Word, to_seconds};
use crate::cache::RequestStatus;
use crate::engine::{Notice, Ray};
use crate::voices;
use mlua::{IntoLuaMulti, Lua, MultiValue};
use std::time::Instant;

impl Host {
    /// Reloads first, then voices, loads, timers and the `tick` event, and last the volumes.
    pub fn tick(&mut self) {
        let notices = self.shared().engine.begin_tick();
        self.shared().tasks.emitted.clear();
        let began = Instant::now();
        if !self.has_quit()
            && let Err(error) = self.run_scripts(notices)
        {
            self.shared().report(error);
        }
        let mut host = self.shared();
        host.took = began.elapsed();
        if host.quit {
            host.engine.silence();
        }
        host.engine.gather_voices();
        drop(host);
        intercept::settle_offers(&self.lua).unwrap_or_else(|error| self.shared().report(error));
        let mut host = self.shared();
        let scripted = host.ray_cast.is_some();
        let mut rays = host.engine.plan_rays(scripted);
        drop(host);
        let budgeted = rays.partition_point(|ray| ray.budgeted);
        if let Err(error) = ask_ray_cast(&self.lua, &mut rays[..budgeted]) {
            self.shared().report(error);
        }
        self.shared().engine.end_tick(&rays);
    }

    fn run_scripts(&mut self, notices: Vec<Notice>) -> Result<()> {
        let lua = &self.lua;
        if let Some(level) = self.opening.take() {
            // The main script's handlers hear of the first level too, though it is loaded before them.
            let level = level.map(|name| levels::enter(lua, &name)).transpose()?;
            scripts::run(lua, scripts::MAIN);
            mods::start(lua);
            level.into_iter().try_for_each(|owner| levels::announce(lua, owner, true))?;
        }
        reload::tend(lua)?;
        guest::start(lua);
        notices.into_iter().try_for_each(|notice| deliver(lua, notice))?;
        let loading = shared(lua).tasks.waiting_for(&Trigger::Load);
        loading.into_iter().try_for_each(|(ticket, id)| check_load(lua, ticket, id))?;
        let now = shared(lua).engine.io.trace.now;
        while let Some(id) = { shared(lua).tasks.due(now) } {
            wake(lua, id)?;
        }
        tasks::emit(lua, "tick", &to_seconds(TICK_FRAMES).into_lua_multi(lua)?);
        sweep_volumes(lua)?;
        tasks::announce_ends(lua)?;
        while let joined @ [_, ..] = &{ std::mem::take(&mut shared(lua).tasks.joined) }[..] {
            tasks::deliver(lua, joined.to_vec(), &MultiValue::new());
        }
        restore::load_pending(lua)
    }

    pub fn emit(&self, name: &str, values: &[Data]) -> Result<()> {
        let values = values.iter().map(|value| value.to_lua(&self.lua, &|&actor| Some(actor)));
        tasks::emit(&self.lua, name, &values.collect::<Result<_>>()?);
        Ok(())
    }

    /// Values that are not plain data or actors reach `handler` as [`Data::Nil`].
    pub fn on(&self, name: &str, mut handler: impl FnMut(&[Data]) + Send + 'static) -> Result<()> {
        let function = self.lua.create_function_mut(move |_, values: MultiValue| {
            handler(&values.iter().map(|value| Data::from_lua(value, &Some).unwrap_or(Data::Nil)).collect::<Vec<_>>());
            Ok(())
        })?;
        self.shared().add_handler(Trigger::Event(name.into()), function).map(drop)
    }
}

fn sweep_volumes(lua: &Lua) -> Result<()> {
    let mut reports = shared(lua).engine.sweep_volumes();
    reports.reverse();
    shared(lua).saves.crossings = reports;
    while let Some((volume, actor, crossing)) = { shared(lua).saves.crossings.pop() } {
        let waiting = shared(lua).tasks.waiting_for(&Trigger::Volume(volume));
        tasks::deliver(lua, waiting, &(Handle(actor), crossing.as_str()).into_lua_multi(lua)?);
    }
    Ok(())
}

fn ask_ray_cast(lua: &Lua, rays: &mut [Ray]) -> Result<()> {
    let (Some((owner, cast)), Some(first)) = (shared(lua).ray_cast.clone(), rays.first()) else { return Ok(()) };
    let sources = rays.iter().map(|ray| super::api::vector(lua, Some(ray.to))).collect::<Result<Vec<_>>>()?;
    let (answers, each) = (lua.create_table()?, shared(lua).kit.cast_rays.clone());
    let arguments = (&cast, super::api::vector(lua, Some(first.from))?, sources, &answers).into_lua_multi(lua)?;
    let task = tasks::spawn(lua, owner.handlers(), each, arguments, None)?;
    let mut host = shared(lua);
    if answers.raw_len() < rays.len() {
        host.ray_cast = None;
    }
    if host.tasks.get(task).is_some() {
        host.tasks.remove(task);
        return Err(Error::new("world.raycast: the function cannot wait").at(place_of(&cast)));
    }
    for (ray, blocked) in rays.iter_mut().zip(answers.sequence_values::<f64>()) {
        let Some(blocked) = blocked.ok().filter(|blocked| !blocked.is_nan()) else {
            host.ray_cast = None;
            let message = "world.raycast: the function must give a number from 0 to 1, or true or false";
            return Err(Error::new(message).at(place_of(&cast)));
        };
        ray.blocked = blocked;
    }
    Ok(())
}

fn deliver(lua: &Lua, notice: Notice) -> Result<()> {
    match notice {
        Notice::Voice(voices::Notice::Ended(voice, reason)) => {
            let waiting = shared(lua).tasks.waiting_for(&Trigger::Voice(voice));
            for (_, id) in waiting {
                tasks::resume(lua, id, reason.as_str().into_lua_multi(lua)?);
            }
        }
        Notice::Voice(voices::Notice::Marker(voice, name)) => {
            tasks::emit(lua, "marker", &(name, Handle(voice)).into_lua_multi(lua)?)
        }
        Notice::Voice(voices::Notice::Feel(voice, feeling, gain, frame)) => {
            let (name, values) = feeling.values(gain);
            let table = lua
                .create_table_from(values.into_iter().chain([("frame", frame as f64), ("time", to_seconds(frame))]))?;
            tasks::emit(lua, name, &(table, Handle(voice)).into_lua_multi(lua)?);
        }
        Notice::Subtitle { text, speaker, voice } => {
            tasks::emit(lua, "subtitle", &(&*text, speaker.map(Handle), Handle(voice)).into_lua_multi(lua)?);
        }
    }
    Ok(())
}

/// What waiting on a load gives: `true`, or `false`, the reason and the files that failed. None while it is loading.
pub fn load_result(lua: &Lua, load: Load) -> Result<Option<MultiValue>> {
    let status = match load {
        Load::Request(request) => shared(lua).engine.request_status(request),
        Load::Asset(asset) => shared(lua).engine.asset_status(asset),
    };
    Ok(match status {
        RequestStatus::Loading => None,
        RequestStatus::Loaded => Some(true.into_lua_multi(lua)?),
        RequestStatus::Failed(reason, files) => {
            Some((false, reason.as_str(), super::api::plain(lua, &files)?).into_lua_multi(lua)?)
        }
    })
}

fn check_load(lua: &Lua, ticket: u64, id: TaskId) -> Result<()> {
    let host = shared(lua);
    let task = host.tasks.get(id).filter(|_| host.tasks.still_waits(ticket, id));
    let Some((owner, job, load)) = task.and_then(|task| Some((task.owner, task.job.clone(), task.load?))) else {
        return Ok(());
    };
    drop(host);
    match (load_result(lua, load)?, job, load) {
        (Some(result), Job::OnLoaded(function), Load::Asset(asset)) => {
            shared(lua).tasks.remove(id);
            tasks::start(lua, owner.handlers(), function, (Handle(asset), result).into_lua_multi(lua)?, None);
        }
        (Some(result), ..) => tasks::resume(lua, id, result),
        (None, ..) => {}
    }
    Ok(())
}

/// Resumes a sleeper, or fires a timer.
fn wake(lua: &Lua, id: TaskId) -> Result<()> {
    let mut host = shared(lua);
    host.tasks.unpark(id);
    let now = host.engine.io.trace.now;
    let Some(task) = host.tasks.get_mut(id) else { return Ok(()) };
    let owner = task.owner.handlers();
    let Job::Timer { action, due, period, .. } = &mut task.job else {
        let answer = task.answer.take().map(Word::as_str);
        drop(host);
        tasks::resume(lua, id, answer.into_lua_multi(lua)?);
        return Ok(());
    };
    match (action.clone(), *period) {
        // The timer's handle goes on to stand for the task.
        (Action::Call(function), None) => {
            (task.owner, task.job) =
                (owner, Job::Running { thread: lua.create_thread(function.clone())?, function, started_by: None });
            drop(host);
            tasks::resume(lua, id, MultiValue::new());
        }
        (action, period) => {
            *due += period.unwrap_or(0.0);
            let next = (due.round() as u64).max(now + 1);
            if period.is_some() {
                host.tasks.park(id, Trigger::Time(next), None)
            } else {
                host.tasks.remove(id)
            }
            drop(host);
            match action {
                Action::Call(function) => tasks::start(lua, owner, function, MultiValue::new(), Some(id)),
                Action::Emit(name) => tasks::emit(lua, &name, &MultiValue::new()),
            }
        }
    }
    Ok(())
}
