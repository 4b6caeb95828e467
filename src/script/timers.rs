//! Timers. Those that emit an event go on across a load.

use super::Shared;
use super::saves::Saves;
use super::scheduler::{Action, Job, TaskId, Trigger};
use crate::base::{Owner, RATE, Result, Seconds};

impl Shared {
    /// Starts a timer. After a load, a body's named timer goes on from where it was, or stays fired.
    pub(super) fn add_timer(&mut self, time: Seconds, repeats: bool, action: Action) -> Result<TaskId> {
        let owner = self.engine.acting;
        if let (Action::Emit(event), 1..) = (&action, owner.body) {
            let Saves { timers, known_timers, restored, .. } = &mut self.saves;
            timers.extend(self.engine.is_opening().then(|| (owner, event.clone())));
            let known = known_timers.iter().position(|timer| (timer.0, &timer.1) == (owner.script, event));
            let known = known.map(|index| known_timers.remove(index));
            match restored.iter().position(|timer| (timer.0, &timer.1) == (owner.script, event)) {
                Some(index) if known.is_some() || self.tasks.get(restored[index].2).is_some() => {
                    return Ok(restored.remove(index).2);
                }
                _ if known.is_some() => return Ok(TaskId::default()),
                _ => {}
            }
        }
        self.start_timer(owner, time, repeats.then_some(time), action)
    }

    pub(super) fn start_timer(
        &mut self,
        owner: Owner,
        left: Seconds,
        period: Option<Seconds>,
        action: Action,
    ) -> Result<TaskId> {
        let frames = |time: Seconds| time.get() * f64::from(RATE);
        let due = self.engine.io.trace.now as f64 + frames(left);
        let id = self.tasks.add(owner, Job::Timer { action, due, period: period.map(frames) })?;
        self.tasks.park(id, Trigger::Time(self.after(left)), None);
        Ok(id)
    }
}
