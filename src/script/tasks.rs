//! Running tasks: starting, resuming and suspending them, and delivering events.

use super::handle::Handle;
use super::sandbox::PARKED;
use super::scheduler::{Job, Task, TaskId, Trigger, place_of};
use super::{Shared, diagnose, memory, shared, staging};
use crate::base::{Error, Event, Frame, Owner, Result, Seconds, bail};
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Value};

/// How deep tasks may start each other without one of them waiting.
const MAX_CHAIN: usize = 48;

fn create(lua: &Lua, owner: Owner, function: Function, started_by: Option<TaskId>) -> Result<TaskId> {
    let job = Job::Running { thread: lua.create_thread(function.clone())?, function, started_by };
    shared(lua).tasks.add(owner, job)
}

/// Runs `function` as a new task of `owner`, up to its first wait.
pub fn spawn(
    lua: &Lua,
    owner: Owner,
    function: Function,
    arguments: MultiValue,
    started_by: Option<TaskId>,
) -> Result<TaskId> {
    create(lua, owner, function, started_by).inspect(|&id| resume(lua, id, arguments))
}

/// As [`spawn`], for the host, which has no caller to give an error to.
pub fn start(lua: &Lua, owner: Owner, function: Function, arguments: MultiValue, started_by: Option<TaskId>) {
    if let Err(error) = spawn(lua, owner, function.clone(), arguments, started_by) {
        shared(lua).report(error.at(place_of(&function)));
    }
}

/// As [`start`], for a body. What it declares before it waits on time or an event is matched by loads and reloads.
pub fn start_body(lua: &Lua, owner: Owner, function: Function, arguments: MultiValue) {
    match create(lua, owner, function, None) {
        Ok(id) => {
            if let Some(task) = shared(lua).tasks.get_mut(id) {
                task.opening = true;
            }
            resume(lua, id, arguments);
        }
        Err(error) => shared(lua).report(error),
    }
}

/// Calls one of the prelude's functions, which always end, outside any task.
pub fn unmetered<T: FromLuaMulti>(lua: &Lua, function: &Function, arguments: impl IntoLuaMulti) -> Result<T> {
    shared(lua).budget.refill(u64::MAX >> 16);
    Ok(function.call(arguments)?)
}

pub fn resume(lua: &Lua, id: TaskId, arguments: MultiValue) {
    let mut host = shared(lua);
    host.tasks.unpark(id);
    let Some((owner, opening, Job::Running { thread, function, started_by })) =
        host.tasks.get(id).map(|task| (task.owner, task.opening, task.job.clone()))
    else {
        return;
    };
    host.charge_steps();
    let outermost = host.tasks.chain.is_empty();
    if outermost {
        host.budget.refill((host.engine.settings().script_budget * 1e6) as u64);
    } else if host.tasks.chain.len() == MAX_CHAIN {
        let cause = format!("stopped: events, tasks and levels start each other more than {MAX_CHAIN} deep");
        host.budget.abort(Error::new(cause).at(diagnose::here(lua)));
    }
    let (had, account) = (host.budget.left(), host.account_of(owner));
    let payer = host.payer_for(account);
    if had == 0 || !thread.is_resumable() || host.is_convicted(account) {
        return host.tasks.remove(id);
    }
    host.tasks.chain.push(id);
    memory::charge(&thread, account);
    let (caller, callers_payer) =
        (std::mem::replace(&mut host.engine.acting, owner), host.switch_payer(lua, Some(payer)));
    let was_opening = opening.then(|| host.engine.set_opening(true));
    drop(host);

    let result = thread.resume::<()>(arguments);

    let mut host = shared(lua);
    let loading = host.tasks.parked_on(id) == Some(&Trigger::Load);
    if let Some(staged) = &mut host.staged {
        staged.loading |= opening && loading;
    }
    let deferred = host.tasks.get_mut(id).map(|task| {
        task.opening &= loading;
        std::mem::take(&mut task.deferred)
    });
    for (owner, function) in deferred.into_iter().flatten().filter(|_| result.is_ok()) {
        if host.engine.is_restoring() {
            host.saves.deferred.push((owner, function));
            continue;
        }
        drop(host);
        start(lua, owner, function, MultiValue::new(), None);
        host = shared(lua);
    }
    was_opening.map(|opening| host.engine.set_opening(opening));
    host.engine.acting = caller;
    host.tasks.chain.pop();

    let fallback = || place_of(&function).filter(|place| !place.file.starts_with(diagnose::OWN_CHUNK));
    let error = result.err().map(|error| diagnose::explain(&error, &host.scripts.texts, fallback()));
    if let Some(cause) = (host.budget.left() > 0).then(|| host.audit(lua)).flatten() {
        host.budget.abort(cause.at(
            error.as_ref().and_then(|error| error.place.clone()).or_else(fallback).or_else(|| diagnose::here(lua)),
        ));
    }
    // When the budget runs out, every task in the chain fails. Only the one at fault is reported.
    let spent = host.budget.left() == 0;
    let error = if host.is_convicted(payer) {
        (callers_payer != Some(payer)).then(|| host.budget.pardon(had)).flatten()
    } else if let Some(cause) = host.budget.blame(had, outermost) {
        if let Some(id) = started_by {
            host.tasks.remove(id);
        }
        error.or(Some(cause))
    } else {
        error.filter(|_| !spent)
    };
    if let Some(error) = error {
        host.report(error);
    }
    host.switch_payer(lua, callers_payer);

    if spent || !thread.is_resumable() {
        host.tasks.remove(id);
    } else if host.tasks.parked_on(id).is_none() {
        // A bare `coroutine.yield()` waits for the next tick.
        let next = host.after(Seconds::ZERO);
        host.tasks.park(id, Trigger::Time(next), None);
    }
    if outermost && host.staged.is_none() {
        drop((thread, function));
        host.sweep_outlived();
        host.stop_convicted(lua);
    }
}

/// Runs the handlers of `name` and wakes the tasks that wait for it, in the order that they signed up.
pub fn emit(lua: &Lua, name: &str, arguments: &MultiValue) {
    let mut host = shared(lua);
    if name != "tick" {
        host.engine.io.trace.record(|| Event::Emit { name });
    }
    let mut waiting = host.tasks.waiting_for(&Trigger::Event(name.into()));
    // Only the new versions themselves hear an event before their reload has succeeded.
    let is_new = |id| host.tasks.get(id).is_some_and(|task| host.engine.is_new_body(task.owner));
    let held =
        host.staged.is_some().then(|| (waiting.extract_if(.., |(_, id)| !is_new(*id)).collect(), arguments.clone()));
    drop(host);
    if let Some((others, arguments)) = held {
        let _ = staging::later(lua, move |lua| {
            deliver(lua, others, &arguments);
            Ok(())
        });
    }
    deliver(lua, waiting, arguments);
}

/// Emits an event with no values, and leaves no trace of it if nothing listens.
pub fn emit_if_heard(lua: &Lua, name: &str) {
    if is_heard(lua, name) {
        emit(lua, name, &MultiValue::new());
    }
}

fn is_heard(lua: &Lua, name: &str) -> bool {
    !shared(lua).tasks.waiting_for(&Trigger::Event(name.into())).is_empty()
}

pub fn deliver(lua: &Lua, waiting: Vec<(u64, TaskId)>, arguments: &MultiValue) {
    for (ticket, id) in waiting {
        let host = shared(lua);
        let task = host.tasks.get(id).filter(|_| host.tasks.still_waits(ticket, id));
        let task = task.map(|task| (host.handlers_of(task.owner), task.job.clone()));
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

/// Emits `actor_destroyed` and `script_ended` for what has gone since the last call, if anything listens.
pub fn announce_ends(lua: &Lua) -> Result<()> {
    let mut host = shared(lua);
    let (actors, scripts) = (std::mem::take(&mut host.engine.destroyed), std::mem::take(&mut host.scripts.ended));
    drop(host);

    for name in scripts.into_iter().filter(|_| is_heard(lua, "script_ended")) {
        emit(lua, "script_ended", &name.into_lua_multi(lua)?);
    }
    for actor in actors.into_iter().take_while(|_| is_heard(lua, "actor_destroyed")) {
        emit(lua, "actor_destroyed", &Handle(actor).into_lua_multi(lua)?);
    }
    Ok(())
}

impl Shared {
    /// Who owns the tasks that `owner`'s handlers start. What a body sets off as it opens is the body's own, since it
    /// will do that again each time.
    pub(super) fn handlers_of(&self, owner: Owner) -> Owner {
        let opening = self.engine.is_opening() && self.engine.acting == owner;
        if opening || self.engine.is_new_body(owner) { owner } else { owner.handlers() }
    }

    pub(super) fn add_handler(&mut self, trigger: Trigger, function: Function) -> Result<TaskId> {
        let id = self.tasks.add(self.engine.acting, Job::Handler(function))?;
        self.tasks.park(id, trigger, None);
        Ok(id)
    }

    /// The frame that is `time` from now, and never in this tick.
    pub(super) fn after(&self, time: Seconds) -> Frame {
        self.engine.io.trace.now + time.frames().max(1)
    }

    pub(super) fn running_task(&mut self) -> Option<&mut Task> {
        self.tasks.get_mut(*self.tasks.chain.last()?)
    }

    /// Arranges for the running task to be woken. The binding must return what this gives.
    pub(super) fn park(&mut self, trigger: Trigger, timeout: Option<Seconds>) -> Result<Value> {
        let Some(&id) = self.tasks.chain.last() else { bail!("only a task can wait") };
        let timeout = timeout.map(|timeout| self.after(timeout));
        self.tasks.park(id, trigger, timeout);
        Ok(PARKED)
    }
}
