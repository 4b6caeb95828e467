//! Sleepers and timers. A timer that emits an event is one of the world's objects, so it goes on across a load or an edit.

use super::{Job, Trigger, emit, resume, start};
use crate::base::{Frame, RATE, Result, Seconds, TaskId, Word};
use crate::lifecycle::{Declared, Owner, SourceChange};
use crate::script::budget::{self, work};
use crate::script::{HostState, host_state};
use crate::world::{TimerId, TimerOptions, Timers};
use mlua::{Function, IntoLuaMulti, Lua, MultiValue};
use std::sync::Arc;

pub enum TimerAction {
    Call(Function),
    Emit(Arc<str>),
}

fn frames(time: Seconds) -> f64 {
    time.get() * f64::from(RATE)
}

impl HostState {
    pub(in crate::script) fn add_timer(
        &mut self,
        interval: Seconds,
        repeats: bool,
        action: TimerAction,
    ) -> Result<TaskId> {
        let event = match action {
            TimerAction::Emit(event) => event,
            TimerAction::Call(function) => {
                let (due, period) = (self.engine.frame() as f64 + frames(interval), repeats.then(|| frames(interval)));
                let id = self.tasks.add(self.acting(), Job::Timer { function, due, period })?;
                self.tasks.park(id, Trigger::Time(self.after(interval)), None);
                return Ok(id);
            }
        };
        let known_by_event = self.engine.world.objects.bodies.change(self.acting()) == Some(SourceChange::Unknown);
        let due = self.engine.game_time() as f64 + frames(interval);
        let options = TimerOptions { event, interval, repeats, due, known_by_event, task: None };
        match self.engine.world.objects.declare::<Timers>(&self.engine.caller, &options)? {
            (_, Declared::StandIn) => Ok(TaskId::default()),
            (id, _) => self.schedule_timer(id),
        }
    }

    /// Gives one of the world's timers the task that waits for it, unless it has one.
    pub(in crate::script) fn schedule_timer(&mut self, id: TimerId) -> Result<TaskId> {
        let timers = self.engine.world.objects.timers.kind_mut();
        let Some(timer) = timers.get_mut(id) else { return Ok(TaskId::default()) };
        if let Some(task) = timer.task {
            return Ok(task);
        }
        let (task, due) = (self.tasks.add(Owner::RUN, Job::EventTimer(id))?, timer.due);
        timer.task = Some(task);
        self.park_timer(task, due - self.engine.world.time_lead as f64);
        Ok(task)
    }

    fn park_timer(&mut self, task: TaskId, due: f64) {
        self.tasks.park(task, Trigger::Time((due.round() as Frame).max(self.engine.frame() + 1)), None);
    }

    /// Moves one of the world's timers on. Returns its event and its owner.
    fn fire_timer(&mut self, task: TaskId, id: TimerId) -> Option<(Arc<str>, Owner)> {
        let timers = &mut self.engine.world.objects.timers;
        let (owner, timer) = (timers.owner(id)?, timers.kind_mut().get_mut(id)?);
        timer.due += frames(timer.interval);
        let TimerOptions { event, repeats, due, .. } = timer.clone();
        if repeats {
            self.park_timer(task, due - self.engine.world.time_lead as f64);
        } else {
            timers.expire(id, true);
            self.follow_removals();
        }
        Some((event, owner))
    }
}

/// Resumes the sleepers, and fires the timers, whose time has come.
pub fn wake_due(lua: &Lua) -> Result<()> {
    let next = || {
        let host = host_state(lua);
        host.tasks.due(host.engine.frame())
    };
    while let Some(id) = next() {
        wake(lua, id)?;
    }
    Ok(())
}

fn wake(lua: &Lua, id: TaskId) -> Result<()> {
    let mut host = host_state(lua);
    host.tasks.unpark(id);
    let Some(task) = host.tasks.get_mut(id) else { return Ok(()) };
    let owner = task.owner.handlers();
    match &mut task.job {
        &mut Job::EventTimer(timer) => {
            let Some((event, owner)) = host.fire_timer(id, timer) else {
                host.tasks.remove(id);
                return Ok(());
            };
            drop(host);
            emit_at_cost_of(lua, owner, &event);
        }
        Job::Timer { function, due, period: Some(period) } => {
            *due += *period;
            let (function, due) = (function.clone(), *due);
            host.park_timer(id, due);
            drop(host);
            start(lua, owner, function, MultiValue::new(), Some(id));
        }
        // The timer's handle goes on to stand for the task.
        Job::Timer { function, .. } => {
            task.job = Job::Running {
                thread: lua.create_thread(function.clone())?,
                function: function.clone(),
                started_by: None,
            };
            task.owner = owner;
            drop(host);
            resume(lua, id, MultiValue::new());
        }
        _ => {
            let answer = task.answer.take().map(Word::as_str);
            drop(host);
            resume(lua, id, answer.into_lua_multi(lua)?);
        }
    }
    Ok(())
}

/// A mod pays for the handlers that its timer sets off, as it would if it had emitted the event itself.
fn emit_at_cost_of(lua: &Lua, owner: Owner, event: &str) {
    if !owner.is_mod() {
        return emit(lua, event, &MultiValue::new());
    }
    let pay = |payer| {
        let mut host = host_state(lua);
        host.charge();
        budget::switch_payer(&mut host, lua, payer);
    };
    pay(Some(owner.lasting()));
    work::add(work::TASK);
    emit(lua, event, &MultiValue::new());
    pay(None);
}
