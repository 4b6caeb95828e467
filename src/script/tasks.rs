//! Running tasks: starting, resuming and suspending them, and delivering events.

use super::sandbox::PARKED;
use super::scheduler::{Job, Task, TaskId, Trigger, place_of};
use super::{Shared, diagnose, shared};
use crate::base::{Error, Event, Frame, Owner, Result, Seconds, bail};
use mlua::{Function, Lua, MultiValue, Value};

/// How deep tasks may start each other without one of them waiting.
const MAX_CHAIN: usize = 48;

/// Runs `function` as a new task of `owner`, up to its first wait.
pub fn spawn(
    lua: &Lua,
    owner: Owner,
    function: Function,
    arguments: MultiValue,
    started_by: Option<TaskId>,
) -> Result<TaskId> {
    let job = Job::Running { thread: lua.create_thread(function.clone())?, function, started_by };
    let id = shared(lua).tasks.add(owner, job)?;
    resume(lua, id, arguments);
    Ok(id)
}

/// As [`spawn`], for the host, which has no caller to give an error to.
pub fn start(lua: &Lua, owner: Owner, function: Function, arguments: MultiValue, started_by: Option<TaskId>) {
    if let Err(error) = spawn(lua, owner, function.clone(), arguments, started_by) {
        shared(lua).engine.io.trace.script_error(&error.at(place_of(&function)));
    }
}

pub fn resume(lua: &Lua, id: TaskId, arguments: MultiValue) {
    let mut host = shared(lua);
    host.tasks.unpark(id);
    let Some((owner, Job::Running { thread, function, started_by })) =
        host.tasks.get(id).map(|task| (task.owner, task.job.clone()))
    else {
        return;
    };
    let outermost = host.tasks.chain.is_empty();
    if outermost {
        host.budget.refill((host.engine.settings().script_budget * 1e6) as u64);
    } else if host.tasks.chain.len() == MAX_CHAIN {
        let cause = format!("stopped: events, tasks and levels start each other more than {MAX_CHAIN} deep");
        host.budget.abort(Error::new(cause).at(diagnose::here(lua)));
    }
    let had = host.budget.left();
    if had == 0 || !thread.is_resumable() {
        return host.tasks.remove(id);
    }
    host.tasks.chain.push(id);
    let caller = std::mem::replace(&mut host.engine.acting, owner);
    drop(host);

    let result = thread.resume::<()>(arguments);

    let mut host = shared(lua);
    host.engine.acting = caller;
    host.tasks.chain.pop();
    let error = result.err().map(|error| {
        diagnose::explain(
            &error,
            &host.scripts.files,
            place_of(&function).filter(|place| !place.file.starts_with(diagnose::OWN_CHUNK)),
        )
    });
    let (blamed, stopped) = (host.budget.left() == 0, host.budget.blame(had, outermost));
    if stopped.is_some() {
        started_by.into_iter().for_each(|id| host.tasks.remove(id));
    }
    // When the budget runs out, every task in the chain fails. Only the one at fault is reported.
    if let Some(error) = if blamed { stopped.map(|cause| error.unwrap_or(cause)) } else { error } {
        host.engine.io.trace.script_error(&error);
    }
    if blamed || !thread.is_resumable() {
        host.tasks.remove(id);
    } else if !host.tasks.is_parked(id) {
        // A bare `coroutine.yield()` waits for the next tick.
        let next = host.after(Seconds::ZERO);
        host.tasks.park(id, Trigger::Time(next), None);
    }
    if outermost {
        host.sweep_outlived();
    }
}

/// Runs the handlers of `name` and wakes the tasks that wait for it, in the order that they signed up.
pub fn emit(lua: &Lua, name: &str, arguments: &MultiValue) {
    let waiting = {
        let mut host = shared(lua);
        if name != "tick" {
            host.engine.io.trace.record(|| Event::Emit { name });
        }
        host.tasks.waiting_for(&Trigger::Event(name.into()))
    };
    for (ticket, id) in waiting {
        let host = shared(lua);
        let task = host
            .tasks
            .get(id)
            .filter(|_| host.tasks.still_waits(ticket, id))
            .map(|task| (task.owner, task.job.clone()));
        drop(host);
        match task {
            Some((owner, Job::Handler(function))) => {
                start(lua, owner.handlers(), function, arguments.clone(), Some(id))
            }
            // An event with no values gives `true`, to tell it from a timeout.
            Some(_) if arguments.is_empty() => resume(lua, id, MultiValue::from_vec(vec![Value::Boolean(true)])),
            Some(_) => resume(lua, id, arguments.clone()),
            None => {}
        }
    }
}

impl Shared {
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
