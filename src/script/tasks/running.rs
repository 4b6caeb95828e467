//! Running tasks: starting, resuming and suspending them.

use super::scheduler::{Job, Link, Trigger, place_of};
use crate::base::{Error, ErrorKind, Frame, Result, Seconds, TaskId, bail};
use crate::lifecycle::Owner;
use crate::script::budget::{self, work};
use crate::script::sandbox::PARKED;
use crate::script::{HostState, diagnose, host_state, reload};
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Value};

/// How deep tasks may start each other without one of them waiting.
const MAX_CHAIN: usize = 48;

fn create(lua: &Lua, owner: Owner, function: Function, started_by: Option<TaskId>) -> Result<TaskId> {
    let job = Job::Running { thread: lua.create_thread(function.clone())?, function, started_by };
    host_state(lua).tasks.add(owner, job)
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
        host_state(lua).report(error.at(place_of(&function)));
    }
}

/// As [`start`], for a script's body.
pub fn start_body(lua: &Lua, owner: Owner, function: Function) {
    match create(lua, owner, function, None) {
        Ok(id) => {
            if let Some(task) = host_state(lua).tasks.get_mut(id) {
                task.is_opening = true;
            }
            resume(lua, id, MultiValue::new());
        }
        Err(error) => host_state(lua).report(error),
    }
}

/// Calls one of the prelude's functions, which always end, outside any task.
pub fn unmetered<T: FromLuaMulti>(lua: &Lua, function: &Function, arguments: impl IntoLuaMulti) -> Result<T> {
    let budget = host_state(lua).accounts.budget.clone();
    let outer = budget.begin(u64::MAX >> 16);
    let result = function.call(arguments);
    budget.end(outer);
    Ok(result?)
}

/// Runs a task up to its next wait, on its owner's behalf and at its payer's cost.
pub fn resume(lua: &Lua, id: TaskId, arguments: MultiValue) {
    let mut host = host_state(lua);
    host.tasks.unpark(id);
    let Some((owner, is_opening, Job::Running { thread, function, started_by })) =
        host.tasks.get(id).map(|task| (task.owner, task.is_opening, task.job.clone()))
    else {
        return;
    };
    host.charge();
    let (payer, is_outermost) = (host.accounts.payer_for(owner), host.tasks.is_idle());
    let is_too_deep = host.tasks.chain.len() == MAX_CHAIN;
    if is_too_deep {
        stop_deep_chain(&mut host, lua);
    }
    let is_out_of_steps = !is_outermost && host.accounts.budget.left() == 0;
    if is_too_deep || is_out_of_steps || !thread.is_resumable() || host.accounts.is_offender(owner) {
        return host.tasks.remove(id);
    }
    // A mod has an allowance of its own, so that it cannot use up that of the game's task which set it off.
    let has_own_allowance = is_outermost || (payer.is_mod() && host.accounts.payer() != Some(payer));
    let outer_allowance =
        has_own_allowance.then(|| host.accounts.budget.begin((host.engine.settings().script_budget * 1e6) as u64));
    let steps_at_start = host.accounts.budget.left();
    host.tasks.chain.push(Link { task: id, payer });
    host.accounts.categories.charge(&thread, owner);
    let outer_payer = budget::switch_payer(&mut host, lua, Some(payer));
    let outer_owner = host.engine.caller.act_for(owner);
    let outer_opening = is_opening.then(|| host.engine.caller.set_opening(Some(owner)));
    work::add(work::TASK);
    drop(host);

    let result = thread.resume::<()>(arguments);
    start_deferred(lua, id, result.is_ok());

    let mut host = host_state(lua);
    let own_place = || place_of(&function).filter(|place| !place.file.starts_with(diagnose::OWN_CHUNK));
    let error = result.err().map(|error| host.scripts.explain(&error, own_place()));
    if host.accounts.budget.left() > 0 {
        let place =
            || error.as_ref().and_then(|error| error.place.clone()).or_else(own_place).or_else(|| diagnose::here(lua));
        budget::audit(&mut host, lua, place);
    }
    outer_opening.map(|opening| host.engine.caller.set_opening(opening));
    host.engine.caller.act_for(outer_owner);
    host.tasks.chain.pop();

    // When an allowance runs out, every task that shares it fails. Only the one at fault is reported.
    let (was_stopped, has_failed) = (host.accounts.budget.left() == 0, error.is_some());
    if host.accounts.is_offender(payer) {
        if outer_payer != Some(payer) {
            host.accounts.budget.reopen(steps_at_start);
        }
    } else if let Some(cause) = host.accounts.budget.blame(steps_at_start, has_own_allowance) {
        started_by.into_iter().for_each(|handler| host.tasks.remove(handler));
        host.report(error.unwrap_or(cause));
    } else if let Some(error) = error.filter(|_| !was_stopped) {
        host.report(error);
    }
    outer_allowance.into_iter().for_each(|outer| host.accounts.budget.end(outer));
    budget::switch_payer(&mut host, lua, outer_payer);

    if was_stopped || !thread.is_resumable() {
        host.tasks.remove(id);
    } else if host.tasks.parked_on(id).is_none() {
        // A bare `coroutine.yield()` waits for the next tick.
        let next = host.after(Seconds::ZERO);
        host.tasks.park(id, Trigger::Time(next), None);
    }
    let ends_rerun = is_opening && host.suspend_opening(id, owner, has_failed || was_stopped);
    if is_outermost && host.trial.is_none() {
        drop((thread, function));
        host.release_outlived();
        budget::stop_offenders(&mut host, lua);
    }
    drop(host);
    if ends_rerun {
        reload::finish_reruns(lua);
    }
}

/// The account with the most tasks in the chain is at fault. If that is the game's, the whole chain ends.
fn stop_deep_chain(host: &mut HostState, lua: &Lua) {
    let chain = &host.tasks.chain;
    let share = |link: &&Link| chain.iter().filter(|other| other.payer.mod_number == link.payer.mod_number).count();
    let culprit = chain.iter().max_by_key(share).map_or(Owner::RUN, |link| link.payer);
    let cause = format!("events, tasks and levels start each other more than {MAX_CHAIN} deep");
    if !culprit.is_mod() {
        host.accounts
            .budget
            .abort(Error::of(ErrorKind::OverBudget, format!("stopped: {cause}")).at(diagnose::here(lua)));
    } else if !host.accounts.is_offender(culprit) {
        host.stop_account(culprit, &format!("its {cause}"), false, diagnose::here(lua));
    }
}

/// Starts what a task has deferred, unless it has failed. In a load, that waits until all bodies have run.
fn start_deferred(lua: &Lua, id: TaskId, has_succeeded: bool) {
    let deferred = host_state(lua).tasks.get_mut(id).map(|task| std::mem::take(&mut task.deferred));
    for deferred in deferred.into_iter().flatten() {
        let mut host = host_state(lua);
        if let Some(load) = host.load.as_mut().filter(|_| has_succeeded) {
            load.deferred.push(deferred);
        } else if let Some((owner, function)) = host.take_deferred(deferred).filter(|_| has_succeeded) {
            drop(host);
            start(lua, owner, function, MultiValue::new(), None);
        }
    }
}

impl HostState {
    pub(in crate::script) fn take_deferred(&mut self, id: TaskId) -> Option<(Owner, Function)> {
        let (owner, job) = self.tasks.get(id).map(|task| (task.owner, task.job.clone()))?;
        self.tasks.remove(id);
        if let Job::Deferred(function) = job { Some((owner, function)) } else { None }
    }

    /// After a body's task has run in its opening, which goes on only if it waits on a load. Returns whether the last
    /// step of a load is now due for this body.
    fn suspend_opening(&mut self, id: TaskId, body: Owner, has_failed: bool) -> bool {
        if self.tasks.parked_on(id) == Some(&Trigger::Load) {
            self.trial.iter_mut().for_each(|trial| trial.note_loading());
            return false;
        }
        if let Some(task) = self.tasks.get_mut(id) {
            task.is_opening = false;
        }
        let was_rerunning = self.engine.world.objects.bodies.is_rerunning(body);
        self.end_opening(body, has_failed);
        was_rerunning && self.trial.is_none() && self.load.is_none()
    }

    /// Who owns the tasks that `owner`'s handlers start. What a body sets off as it opens is the body's own, since it
    /// will do that again each time.
    pub(in crate::script) fn handlers_of(&self, owner: Owner) -> Owner {
        let is_opening = self.engine.caller.is_opening() && self.acting() == owner;
        if is_opening || self.is_on_trial(owner) { owner } else { owner.handlers() }
    }

    pub(in crate::script) fn add_handler(&mut self, trigger: Trigger, function: Function) -> Result<TaskId> {
        let id = self.tasks.add(self.acting(), Job::Handler(function))?;
        self.tasks.park(id, trigger, None);
        Ok(id)
    }

    /// The frame that is `time` from now, and never in this tick.
    pub(in crate::script) fn after(&self, time: Seconds) -> Frame {
        self.engine.frame() + time.frames().max(1)
    }

    /// Arranges for the running task to be woken. The binding must return what this gives.
    pub(in crate::script) fn park(&mut self, trigger: Trigger, timeout: Option<Seconds>) -> Result<Value> {
        let Some(link) = self.tasks.chain.last().copied() else { bail!("only a task can wait") };
        let timeout = timeout.map(|timeout| self.after(timeout));
        self.tasks.park(link.task, trigger, timeout);
        Ok(PARKED)
    }
}
