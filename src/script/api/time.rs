use super::with;
use crate::base::{Classes, FromValue, Result, Seconds};
use crate::script::arguments::expected;
use crate::script::binding::{Rest, bindings};
use crate::script::handle::Handle;
use crate::script::scheduler::{Action, Job, TaskId, Trigger};
use crate::script::{scripts, shared, tasks};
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

    /// Ends the run at this tick.
    fn "quit"(lua) {
        shared(lua).quit = true;
    }

    /// Gives a module from `scripts/lib`. Its body runs once, and cannot wait.
    fn "require"(lua, name: BorrowedStr) -> "any" {
        scripts::require(lua, &name)?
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
        shared(lua).tasks.remove(task)
    }

    /// Runs `handler` as a new task each time that the event is emitted.
    fn "events.on"(lua, name: String, handler: Function) -> "Task" {
        let mut host = shared(lua);
        let owner = host.engine.acting;
        let id = host.tasks.add(owner, Job::Handler(handler))?;
        host.tasks.park(id, Trigger::Event(name.into()), None);
        Handle(id)
    }

    /// Runs the event's handlers, and wakes the tasks that wait for it, before it returns.
    fn "events.emit"(lua, name: BorrowedStr, values: Rest) {
        tasks::emit(lua, &name, &values.0)
    }

    /// Waits for an event and gives its values, or `true` if it has none. Gives nil after `timeout` seconds.
    fn "events.wait"(lua, name: String, timeout: Option<Seconds>) -> "any ..." {
        shared(lua).park(Trigger::Event(name.into()), timeout)?
    }
}
