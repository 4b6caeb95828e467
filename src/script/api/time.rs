use super::with;
use crate::base::{Classes, FromValue, Result, Seconds, ensure};
use crate::script::arguments::expected;
use crate::script::binding::{Rest, bindings};
use crate::script::handle::Handle;
use crate::script::scheduler::{Action, TaskId, Trigger};
use crate::script::{modules, shared, staging, tasks};
use mlua::{BorrowedStr, Function, Value};

impl FromValue<Value> for Action {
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

/// For each script, in one tick.
const MAX_EVENTS: u32 = 100_000;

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

bindings! {
    /// Suspends this task until the first tick that is at least `seconds` away. With none, until the next tick.
    fn "wait"(lua, seconds: Option<Seconds>) {
        let mut host = shared(lua);
        let due = host.after(seconds.unwrap_or(Seconds::ZERO));
        host.park(Trigger::Time(due), None)?
    }

    /// Seconds since the run began.
    fn "now"(lua) -> "number" {
        with(lua, |engine| engine.now())
    }

    /// Ends the run at this tick. From a mod it does nothing.
    fn "quit"(lua) {
        let mut host = shared(lua);
        match host.refuse_mods() {
            Ok(()) if host.endless => {
                drop(host);
                tasks::emit(lua, "quit", &Default::default());
            }
            Ok(()) => host.quit = true,
            Err(error) => host.engine.io.trace.warn_here(error.about("quit").message),
        }
    }

    /// Gives a module from `scripts/lib`. Its body runs once, and cannot wait.
    fn "require"(lua, name: BorrowedStr) -> "any" {
        modules::require(lua, &name)?
    }

    /// Shows a warning with this line, once.
    fn "warn"(lua, message: String) {
        with(lua, |engine| engine.io.trace.warn_here(message))
    }

    /// Runs `body` as a new task, at once, up to its first wait.
    fn "tasks.spawn"(lua, body: Function, values: Rest) -> "Task" {
        let owner = with(lua, |engine| engine.acting);
        Handle(tasks::spawn(lua, owner, body, values.0, None)?)
    }

    /// As `tasks.spawn`, but the task counts as a handler's, so it finishes across a reload.
    fn "tasks.detach"(lua, body: Function, values: Rest) -> "Task" {
        let host = shared(lua);
        let owner = host.handlers_of(host.engine.acting);
        drop(host);
        Handle(tasks::spawn(lua, owner, body, values.0, None)?)
    }

    /// Runs `body` as a new task as soon as this one waits or ends.
    fn "tasks.defer"(lua, body: Function) {
        let mut host = shared(lua);
        let owner = host.engine.acting;
        if let Some(task) = host.running_task() { task.deferred.push((owner, body.clone())); }
    }

    /// Runs a function, or emits an event, after `seconds`. A save keeps only a timer that has an event's name.
    fn "tasks.after"(lua, seconds: Seconds, action: Action) -> "Task" {
        Handle(shared(lua).add_timer(seconds, false, action)?)
    }

    /// As `tasks.after`, again and again with no drift, and at most once a tick.
    fn "tasks.every"(lua, seconds: Seconds, action: Action) -> "Task" {
        Handle(shared(lua).add_timer(seconds, true, action)?)
    }

    /// Ends a task, a timer or a handler. A task that is running goes on as far as its next wait.
    fn "Task:cancel"(lua, task: TaskId) {
        let mut host = shared(lua);
        if host.staged.is_some() && host.tasks.get(task).is_some_and(|task| !host.engine.is_new_body(task.owner)) {
            drop(host);
            staging::later(lua, move |lua| {
                shared(lua).tasks.remove(task);
                Ok(())
            })?;
        } else {
            host.tasks.remove(task);
        }
    }

    /// Whether it has yet to end.
    fn "Task:running"(lua, task: TaskId) -> "boolean" {
        shared(lua).tasks.get(task).is_some()
    }

    /// Waits until it has ended, however it does, and gives true. Gives nil after `timeout` seconds.
    fn "Task:wait"(lua, task: TaskId, timeout: Option<Seconds>) -> "boolean?" {
        let mut host = shared(lua);
        if host.tasks.get(task).is_some() { host.park(Trigger::Task(task), timeout)? } else { Value::Boolean(true) }
    }

    /// Runs `handler` as a new task each time that the event is emitted.
    fn "events.on"(lua, name: String, handler: Function) -> "Task" {
        Handle(shared(lua).add_handler(Trigger::Event(name.into()), handler)?)
    }

    /// Runs the event's handlers, and wakes the tasks that wait for it, before it returns.
    fn "events.emit"(lua, name: BorrowedStr, values: Rest) {
        if OWN_EVENTS.contains(&&*name) {
            shared(lua).refuse_mods().map_err(|error| error.about(&*name))?;
        }
        let mut host = shared(lua);
        let script = host.engine.acting.script;
        let emitted = *host.tasks.emitted.entry(script).and_modify(|count| *count += 1).or_insert(1);
        drop(host);
        ensure!(emitted <= MAX_EVENTS, "a script may emit {MAX_EVENTS} events in one tick at most");
        tasks::emit(lua, &name, &values.0)
    }

    /// Waits for an event and gives its values, with `true` for the first if that is nil. Gives nil after `timeout` seconds.
    fn "events.wait"(lua, name: String, timeout: Option<Seconds>) -> "any ..." {
        shared(lua).park(Trigger::Event(name.into()), timeout)?
    }
}
