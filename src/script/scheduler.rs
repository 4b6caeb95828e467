//! Every task, timer and handler, and what each is waiting for. A sleeper costs nothing until it is due.

use crate::base::{AssetId, Frame, Owner, Place, Reason, Result, Tally, VoiceId, VolumeId, ensure};
use crate::cache::Request;
use mlua::{Function, Thread};
use slotmap::{SlotMap, new_key_type};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAX_TASKS: usize = 1 << 19;

new_key_type! { pub struct TaskId; }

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
pub enum Load {
    Request(Request),
    Asset(AssetId),
}

/// What a timer does.
#[derive(Clone)]
pub enum Action {
    Call(Function),
    Emit(Arc<str>),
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
        action: Action,
        due: f64,
        period: Option<f64>,
    },
    OnLoaded(Function),
}

pub struct Task {
    pub owner: Owner,
    pub job: Job,
    pub load: Option<Load>,
    /// It waits on a voice that had already ended for this reason.
    pub answer: Option<Reason>,
    /// It is a body that has waited on nothing but loads.
    pub opening: bool,
    /// To start when it next waits, or ends.
    pub deferred: Vec<(Owner, Function)>,
    /// Another task has waited for its end.
    awaited: bool,
    /// Its places in the line: what it waits for, and its timeout.
    waits: [Option<(Trigger, u64)>; 2],
}

#[derive(Default)]
pub struct Scheduler {
    tasks: SlotMap<TaskId, Task>,
    /// In order of arrival for each trigger.
    line: BTreeMap<(Trigger, u64), TaskId>,
    arrivals: u64,
    handlers: usize,
    pub tally: Tally,
    /// Those whose awaited task has just ended.
    pub joined: Vec<(u64, TaskId)>,
    /// The tasks that are running, the innermost last.
    pub chain: Vec<TaskId>,
    /// Scripts that ended while one of their tasks was running. What that task goes on to make must go too.
    pub outlived: Vec<Owner>,
    /// How many events each script has emitted in this tick.
    pub emitted: BTreeMap<u32, u32>,
}

impl Scheduler {
    pub fn add(&mut self, owner: Owner, job: Job) -> Result<TaskId> {
        ensure!(self.tasks.len() < MAX_TASKS, "there can be {MAX_TASKS} tasks, timers and handlers at most");
        self.handlers += usize::from(matches!(job, Job::Handler(_)));
        self.tally.add(owner, 1);
        Ok(self.tasks.insert(Task {
            owner,
            job,
            load: None,
            answer: None,
            opening: false,
            deferred: Vec::new(),
            awaited: false,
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

    pub fn remove(&mut self, id: TaskId) {
        self.unpark(id);
        if let Some(task) = self.tasks.remove(id) {
            self.handlers -= usize::from(matches!(task.job, Job::Handler(_)));
            self.tally.add(task.owner, -1);
            if task.awaited {
                self.joined.extend(self.waiting_for(&Trigger::Task(id)));
            }
        }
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
            other.awaited = true;
        }
        let Some(task) = self.tasks.get_mut(id) else { return };
        self.arrivals += 1;
        task.waits = [Some(trigger), timeout.map(Trigger::Time)].map(|trigger| Some((trigger?, self.arrivals)));
        self.line.extend(task.waits.iter().flatten().map(|place| (place.clone(), id)));
    }

    pub fn unpark(&mut self, id: TaskId) {
        for place in self.tasks.get_mut(id).map(|task| std::mem::take(&mut task.waits)).into_iter().flatten().flatten()
        {
            self.line.remove(&place);
        }
    }

    pub fn parked_on(&self, id: TaskId) -> Option<&Trigger> {
        Some(&self.get(id)?.waits[0].as_ref()?.0)
    }

    /// Who waits for `trigger` now. Each comes with a ticket for [`Scheduler::still_waits`].
    pub fn waiting_for(&self, trigger: &Trigger) -> Vec<(u64, TaskId)> {
        let waiting = self.line.range((trigger.clone(), 0)..=(trigger.clone(), u64::MAX));
        waiting.map(|((_, ticket), &id)| (*ticket, id)).collect()
    }

    /// False if an earlier task in the same line has since woken or cancelled it.
    pub fn still_waits(&self, ticket: u64, id: TaskId) -> bool {
        self.get(id).and_then(|task| task.waits[0].as_ref()).is_some_and(|place| place.1 == ticket)
    }

    /// The first task whose time has come.
    pub fn due(&self, now: Frame) -> Option<TaskId> {
        self.line.first_key_value().filter(|((trigger, _), _)| *trigger <= Trigger::Time(now)).map(|(_, &id)| id)
    }

    /// Whether anything but handlers is waiting.
    pub fn has_work(&self) -> bool {
        self.tasks.len() > self.handlers
    }
}

/// Where a function is written.
pub fn place_of(function: &Function) -> Option<Place> {
    let info = function.info();
    Some(Place::new(info.source?.strip_prefix('=')?, info.line_defined.map(|line| line as u32)))
}
