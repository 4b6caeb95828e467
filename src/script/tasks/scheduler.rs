//! Every task, timer and handler, and what each is waiting for. A sleeper costs nothing until it is due.

use crate::base::{AssetId, Frame, Map, Place, Reason, Result, TaskId, VoiceId, VolumeId, ensure};
use crate::cache::Request;
use crate::lifecycle::{Owner, Tally};
use crate::world::TimerId;
use mlua::{Function, Thread};
use slotmap::SlotMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each takes up to two of the million references into Lua that mlua can hold.
const MAX_TASKS: u64 = 400_000;
/// For each script, in one tick.
const MAX_EVENTS: u32 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    Time(Frame),
    /// A load that has not finished. These are looked at every tick.
    Load,
    Voice(VoiceId),
    Event(Arc<str>),
    Volume(VolumeId),
    /// Its end.
    Task(TaskId),
    /// A sound is about to play.
    Play,
}

#[derive(Clone, Copy)]
pub enum AwaitedLoad {
    Request(Request),
    Asset(AssetId),
}

#[derive(Clone)]
pub enum Job {
    Running {
        thread: Thread,
        /// Where its function starts.
        function: Function,
        /// The handler or timer that started it, which goes too if it has to be stopped.
        started_by: Option<TaskId>,
    },
    Handler(Function),
    /// `due` is in frames, with its fraction, so that a period which is no whole number of them does not drift.
    Timer {
        function: Function,
        due: f64,
        period: Option<f64>,
    },
    /// Waits for one of the world's timers, which emit events.
    EventTimer(TimerId),
    OnLoaded(Function),
    /// It starts when the task that deferred it next waits, or ends.
    Deferred(Function),
}

pub struct Task {
    pub owner: Owner,
    pub job: Job,
    pub load: Option<AwaitedLoad>,
    /// It waits on a voice that had already ended for this reason.
    pub answer: Option<Reason>,
    /// It is a body that has waited on nothing but loads.
    pub is_opening: bool,
    pub deferred: Vec<TaskId>,
    /// The line of a user's that had a library add this handler.
    pub origin: Option<Box<crate::base::Place>>,
    /// Counts the tasks in the order that they were made.
    pub serial: u64,
    /// Another task has waited for its end.
    is_awaited: bool,
    /// Its places in the line: what it waits for, and its timeout.
    waits: [Option<(Trigger, u64)>; 2],
}

/// A task that is running, and the account that pays for it.
#[derive(Clone, Copy)]
pub struct Link {
    pub task: TaskId,
    pub payer: Owner,
}

#[derive(Default)]
pub struct Scheduler {
    tasks: SlotMap<TaskId, Task>,
    /// In order of arrival for each trigger.
    line: BTreeMap<(Trigger, u64), TaskId>,
    arrivals: u64,
    handlers: usize,
    counts: Tally,
    /// Those whose awaited task has just ended, each with its ticket.
    joined: Vec<(u64, TaskId)>,
    /// The innermost last.
    pub(super) chain: Vec<Link>,
    /// How many events each script has emitted in this tick.
    emitted: Map<u32, u32>,
}

impl Scheduler {
    pub fn add(&mut self, owner: Owner, job: Job) -> Result<TaskId> {
        ensure!((self.tasks.len() as u64) < MAX_TASKS, "there can be {MAX_TASKS} tasks, timers and handlers at most");
        self.handlers += usize::from(matches!(job, Job::Handler(_)));
        self.counts.add(owner, 1);
        self.arrivals += 1;
        Ok(self.tasks.insert(Task {
            owner,
            job,
            load: None,
            answer: None,
            is_opening: false,
            deferred: Vec::new(),
            origin: None,
            serial: self.arrivals,
            is_awaited: false,
            waits: [None, None],
        }))
    }

    pub fn get(&self, id: TaskId) -> Option<&Task> {
        self.tasks.get(id)
    }

    pub fn get_mut(&mut self, id: TaskId) -> Option<&mut Task> {
        self.tasks.get_mut(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TaskId, &Task)> {
        self.tasks.iter()
    }

    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    pub fn count_of(&self, account: u32) -> u64 {
        self.counts.of(account)
    }

    /// No task so far has a higher serial number.
    pub fn last_serial(&self) -> u64 {
        self.arrivals
    }

    /// The innermost task that is running.
    pub fn running(&mut self) -> Option<&mut Task> {
        self.tasks.get_mut(self.chain.last()?.task)
    }

    pub fn is_idle(&self) -> bool {
        self.chain.is_empty()
    }

    pub fn is_running(&self, id: TaskId) -> bool {
        self.chain.iter().any(|link| link.task == id)
    }

    pub fn remove(&mut self, id: TaskId) {
        self.unpark(id);
        let Some(task) = self.tasks.remove(id) else { return };
        self.handlers -= usize::from(matches!(task.job, Job::Handler(_)));
        self.counts.subtract(task.owner, 1);
        if task.is_awaited {
            self.joined.extend(self.waiting_for(&Trigger::Task(id)));
        }
        task.deferred.into_iter().for_each(|deferred| self.remove(deferred));
    }

    pub fn remove_all(&mut self, doomed: impl Fn(&Task) -> bool) {
        let doomed: Vec<_> = self.iter().filter(|(_, task)| doomed(task)).map(|(id, _)| id).collect();
        doomed.into_iter().for_each(|id| self.remove(id));
    }

    pub fn park(&mut self, id: TaskId, trigger: Trigger, timeout: Option<Frame>) {
        self.unpark(id);
        if let Trigger::Task(other) = trigger
            && let Some(other) = self.tasks.get_mut(other)
        {
            other.is_awaited = true;
        }
        let Some(task) = self.tasks.get_mut(id) else { return };
        self.arrivals += 1;
        task.waits = [Some(trigger), timeout.map(Trigger::Time)].map(|trigger| Some((trigger?, self.arrivals)));
        self.line.extend(task.waits.iter().flatten().map(|place| (place.clone(), id)));
    }

    pub fn unpark(&mut self, id: TaskId) {
        let Some(task) = self.tasks.get_mut(id) else { return };
        for place in std::mem::take(&mut task.waits).into_iter().flatten() {
            self.line.remove(&place);
        }
    }

    pub fn parked_on(&self, id: TaskId) -> Option<&Trigger> {
        Some(&self.get(id)?.waits[0].as_ref()?.0)
    }

    /// Who waits for `trigger` now. Each comes with a ticket for [`Scheduler::still_waiting`].
    pub fn waiting_for(&self, trigger: &Trigger) -> Vec<(u64, TaskId)> {
        let waiting = self.line.range((trigger.clone(), 0)..=(trigger.clone(), u64::MAX));
        waiting.map(|((_, ticket), &id)| (*ticket, id)).collect()
    }

    /// None if an earlier task in the same line has since woken or cancelled it.
    pub fn still_waiting(&self, ticket: u64, id: TaskId) -> Option<&Task> {
        self.get(id).filter(|task| task.waits[0].as_ref().is_some_and(|place| place.1 == ticket))
    }

    /// The first task whose time has come.
    pub fn due(&self, now: Frame) -> Option<TaskId> {
        self.line.first_key_value().filter(|((trigger, _), _)| *trigger <= Trigger::Time(now)).map(|(_, &id)| id)
    }

    pub(super) fn take_joined(&mut self) -> Vec<(u64, TaskId)> {
        std::mem::take(&mut self.joined)
    }

    /// Whether anything but handlers is waiting.
    pub fn has_work(&self) -> bool {
        self.tasks.len() > self.handlers
    }

    pub fn begin_tick(&mut self) {
        self.emitted.clear();
    }

    /// Counts an event against its script's limit.
    pub fn count_event(&mut self, emitter: Owner) -> Result<()> {
        let emitted = self.emitted.entry(emitter.script).or_default();
        *emitted += 1;
        ensure!(*emitted <= MAX_EVENTS, "a script may emit {MAX_EVENTS} events in one tick at most");
        Ok(())
    }
}

/// Where a function is written.
pub fn place_of(function: &Function) -> Option<Place> {
    let info = function.info();
    Some(Place::new(info.source?.strip_prefix('=')?, info.line_defined.map(|line| line as u32)))
}
