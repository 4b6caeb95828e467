use super::with;
use crate::base::{Classes, FromValue, Result, Seconds, TaskId};
use crate::script::binding::{Handle, Rest, bindings, expected};
use crate::script::tasks::{self, Job, TimerAction, Trigger};
use crate::script::{host_state, reload, scripts};
use crate::world::Timers;
use mlua::{BorrowedStr, Function, Value};

impl FromValue<Value> for TimerAction {
    fn read(value: Value) -> Result<Self> {
        match value {
            Value::Function(function) => Ok(Self::Call(function)),
            Value::String(_) => Ok(Self::Emit(String::read(value)?.into())),
            _ => Err(expected("a function or an event's name", &value)),
        }
    }

    fn describe(_: &mut Classes) -> String {
        "function|string".into()
    }
}

/// The game and the libraries act on these as facts, so a mod cannot emit them.
const OWN_EVENTS: [&str; 8] = [
    "tick",
    "level_start",
    "level_end",
    "game_saving",
    "game_loaded",
    "script_ended",
    "script_reloaded",
    "actor_destroyed",
];

fn refuse_own_event(lua: &mlua::Lua, name: &str) -> Result<()> {
    if OWN_EVENTS.contains(&name) {
        host_state(lua).engine.caller.require_game().map_err(|error| error.about(name))?;
    }
    Ok(())
}

fn add_timer(lua: &mlua::Lua, interval: Seconds, repeats: bool, action: TimerAction) -> Result<TaskId> {
    if let TimerAction::Emit(event) = &action {
        refuse_own_event(lua, event)?;
    }
    host_state(lua).add_timer(interval, repeats, action)
}

bindings! {
    /// Suspends this task until the first tick that is at least `seconds` away. With none, until the next tick.
    pub fn "wait"(lua, seconds: Option<Seconds>) {
        let mut host = host_state(lua);
        let due = host.after(seconds.unwrap_or(Seconds::ZERO));
        host.park(Trigger::Time(due), None)?
    }

    /// Seconds since the run began.
    pub fn "now"(lua) -> "number" {
        with(lua, |engine| engine.now())
    }

    /// Ends the run at this tick. From a mod it does nothing.
    pub fn "quit"(lua) {
        let mut host = host_state(lua);
        match host.engine.caller.require_game() {
            Ok(()) if host.endless => {
                drop(host);
                tasks::emit(lua, "quit", &Default::default());
            }
            Ok(()) => host.quit = true,
            Err(error) => host.engine.trace().warn_here(error.about("quit").message),
        }
    }

    /// Gives a module from `scripts/lib`. Its body runs once, and cannot wait.
    pub fn "require"(lua, name: BorrowedStr) -> "any" {
        scripts::require(lua, &name)?
    }

    /// Shows a warning with this line, once.
    pub fn "warn"(lua, message: String) {
        with(lua, |engine| engine.trace().warn_here(message))
    }

    /// Runs `body` as a new task, at once, up to its first wait.
    pub fn "tasks.spawn"(lua, body: Function, values: Rest) -> "Task" {
        let owner = host_state(lua).acting();
        Handle(tasks::spawn(lua, owner, body, values.0, None)?)
    }

    /// As `tasks.spawn`, but the task counts as a handler's, so it finishes across a reload.
    pub fn "tasks.detach"(lua, body: Function, values: Rest) -> "Task" {
        let host = host_state(lua);
        let owner = host.handlers_of(host.acting());
        drop(host);
        Handle(tasks::spawn(lua, owner, body, values.0, None)?)
    }

    /// Runs `body` as a new task as soon as this one waits or ends.
    pub fn "tasks.defer"(lua, body: Function) {
        let mut host = host_state(lua);
        let owner = host.acting();
        if host.tasks.running().is_some() {
            let deferred = host.tasks.add(owner, Job::Deferred(body))?;
            host.tasks.running().into_iter().for_each(|task| task.deferred.push(deferred));
        }
    }

    /// Runs a function, or emits an event, after `seconds`. Saves and reloads keep only a timer that has an event's name.
    pub fn "tasks.after"(lua, seconds: Seconds, action: TimerAction) -> "Task" {
        Handle(add_timer(lua, seconds, false, action)?)
    }

    /// As `tasks.after`, again and again with no drift, and at most once a tick.
    pub fn "tasks.every"(lua, seconds: Seconds, action: TimerAction) -> "Task" {
        Handle(add_timer(lua, seconds, true, action)?)
    }

    /// Ends a task, a timer or a handler. A task that is running goes on as far as its next wait.
    pub fn "Task:cancel"(lua, task: TaskId) {
        let mut host = host_state(lua);
        match host.tasks.get(task).map(|task| (task.owner, task.job.clone())) {
            Some((_, Job::EventTimer(timer))) => {
                host.engine.remove::<Timers>(timer)?;
                host.follow_removals();
            }
            Some((owner, _)) if host.is_on_trial(owner) => host.tasks.remove(task),
            Some((owner, _)) => {
                host.engine.caller.require_control_of(owner)?;
                drop(host);
                reload::now_or_on_commit(lua, move |lua| {
                    host_state(lua).tasks.remove(task);
                    Ok(())
                })?;
            }
            None => {}
        }
    }

    /// Whether it has yet to end.
    pub fn "Task:running"(lua, task: TaskId) -> "boolean" {
        host_state(lua).tasks.get(task).is_some()
    }

    /// Waits until it has ended, however it does, and gives true. Gives nil after `timeout` seconds.
    pub fn "Task:wait"(lua, task: TaskId, timeout: Option<Seconds>) -> "boolean?" {
        let mut host = host_state(lua);
        if host.tasks.get(task).is_some() { host.park(Trigger::Task(task), timeout)? } else { Value::Boolean(true) }
    }

    /// Runs `handler` as a new task each time that the event is emitted.
    pub fn "events.on"(lua, name: String, handler: Function) -> "Task" {
        Handle(host_state(lua).add_handler(Trigger::Event(name.into()), handler)?)
    }

    /// Runs the event's handlers, and wakes the tasks that wait for it, before it returns.
    pub fn "events.emit"(lua, name: BorrowedStr, values: Rest) {
        refuse_own_event(lua, &name)?;
        let emitter = host_state(lua).acting();
        host_state(lua).tasks.count_event(emitter)?;
        tasks::emit(lua, &name, &values.0)
    }

    /// Waits for an event and gives its values, with `true` for the first if that is nil. Gives nil after `timeout` seconds.
    pub fn "events.wait"(lua, name: String, timeout: Option<Seconds>) -> "any ..." {
        host_state(lua).park(Trigger::Event(name.into()), timeout)?
    }
}
