//! Timers that emit an event. They are plain data, so saves and reloads keep them.

use crate::base::{Result, Seconds, TaskId, ensure};
use crate::lifecycle::{Identity, Kind, Origin};
use serde::{Deserialize, Serialize};
use slotmap::{SlotMap, new_key_type};
use std::sync::Arc;

new_key_type! { pub struct TimerId; }

#[derive(Clone, Serialize, Deserialize)]
pub struct TimerOptions {
    pub event: Arc<str>,
    pub interval: Seconds,
    pub repeats: bool,
    /// In frames of `game.time()`. It has a fraction, so that an interval of no whole number of frames does not drift.
    pub due: f64,
    /// A save of version 1 knows a timer by its event alone.
    #[serde(skip)]
    pub known_by_event: bool,
    /// The scheduler's task that waits for it, which is also its handle.
    #[serde(skip)]
    pub task: Option<TaskId>,
}

#[derive(Clone, Default)]
pub struct Timers {
    timers: SlotMap<TimerId, TimerOptions>,
    /// The tasks of the timers that have gone, until the scheduler takes them.
    cancelled: Vec<TaskId>,
}

impl Timers {
    pub fn get_mut(&mut self, id: TimerId) -> Option<&mut TimerOptions> {
        self.timers.get_mut(id)
    }

    pub fn take_cancelled(&mut self) -> Vec<TaskId> {
        std::mem::take(&mut self.cancelled)
    }
}

impl Kind for Timers {
    type Id = TimerId;
    type Options = TimerOptions;
    type Progress = ();
    const NAME: &str = "Timer";

    fn add(&mut self, options: &TimerOptions, _: Origin) -> Result<TimerId> {
        ensure!((0.0..1e18).contains(&options.due), "a timer's time is out of range");
        Ok(self.timers.insert(options.clone()))
    }

    fn options(&self, id: TimerId) -> TimerOptions {
        self.timers[id].clone()
    }

    fn remove(&mut self, id: TimerId) {
        self.cancelled.extend(self.timers.remove(id).and_then(|timer| timer.task));
    }

    fn weigh(&self, id: TimerId) -> u64 {
        256 + self.timers[id].event.len() as u64
    }

    fn identity(TimerOptions { event, interval, repeats, known_by_event, .. }: &TimerOptions) -> Option<Identity> {
        Some(match known_by_event {
            true => Identity::new(event, Some(event)),
            false => Identity::new(&(event, interval, repeats), Some(event)),
        })
    }
}
