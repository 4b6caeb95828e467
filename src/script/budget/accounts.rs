//! What each mod, and each of the game's scripts, has used.

use super::memory::{Categories, total_memory};
use super::{StepBudget, work};
use crate::base::Map;
use crate::lifecycle::Owner;
use cpu_time::ThreadTime;
use mlua::Thread;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

/// A step takes far less than this on any machine. Time beyond it went into operators on long strings, which no step counts.
const SLOWEST_STEP: Duration = Duration::from_nanos(if cfg!(debug_assertions) { 1000 } else { 100 });
/// A mod may take this much such time in each tick.
const UNCOUNTED_TIME: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// In this tick. A mod's include the work of the calls that it made.
    pub steps: u64,
    /// The steps of earlier ticks that a mod has yet to work off.
    pub debt: u64,
    /// A mod's time in this tick.
    time: Duration,
    /// The time of earlier ticks that a mod's steps do not account for, and that it has yet to work off.
    overtime: Duration,
    /// The names of sounds, files and parameters that it was the first to use.
    pub name_bytes: u64,
    /// The files that are in the cache for a mod's sake alone.
    pub cached_bytes: u64,
    /// How much Lua's heap has grown while it paid, garbage included.
    pub allocated: u64,
}

/// The counters as they stood at the last charge.
#[derive(Default)]
struct Marks {
    steps_left: u64,
    name_bytes: u64,
    heap: usize,
    time: Option<Instant>,
}

/// An account that is over a limit. It is stopped once no task is running.
pub struct Offender {
    pub account: Owner,
    /// Its `state` may be what it hoards.
    pub for_memory: bool,
}

pub struct Accounts {
    pub budget: Arc<StepBudget>,
    pub categories: Categories,
    usage: Map<u32, Usage>,
    /// The account that pays for the code that is running.
    payer: Option<Owner>,
    marks: Marks,
    /// The thread's own time at the start of the tick, while there are mods.
    tick_began: Option<(ThreadId, Duration)>,
    /// Whether a mod was paying when Lua's limit on memory was last moved in this tick.
    limited_for_mod: Option<bool>,
    offenders: Vec<Offender>,
}

impl Accounts {
    pub fn new(budget: Arc<StepBudget>) -> Self {
        Self {
            budget,
            categories: Categories::default(),
            usage: Map::default(),
            payer: None,
            marks: Marks::default(),
            tick_began: None,
            limited_for_mod: None,
            offenders: Vec::new(),
        }
    }

    pub fn begin_tick(&mut self, has_mods: bool) {
        self.tick_began = has_mods.then(|| (std::thread::current().id(), ThreadTime::now().as_duration()));
        self.limited_for_mod = None;
    }

    pub fn payer(&self) -> Option<Owner> {
        self.payer
    }

    /// The account that pays for a task of `owner` that starts now. A mod pays for the game's handlers that it sets off.
    pub fn payer_for(&self, owner: Owner) -> Owner {
        let own = if owner.is_mod() { owner.lasting() } else { owner.handlers() };
        self.payer.filter(|caller| caller.is_mod() && !owner.is_mod()).unwrap_or(own)
    }

    /// Call [`Accounts::charge`] first. Returns the previous payer.
    pub(super) fn set_payer(&mut self, payer: Option<Owner>) -> Option<Owner> {
        self.marks.steps_left = self.budget.left();
        self.marks.time = payer.filter(|payer| payer.is_mod()).map(|_| Instant::now());
        std::mem::replace(&mut self.payer, payer)
    }

    /// Whether Lua's limit on memory must be moved for this payer. That is once a tick, and when the side changes.
    pub(super) fn needs_memory_limit(&mut self, is_mod: bool) -> bool {
        self.limited_for_mod.replace(is_mod) != Some(is_mod)
    }

    /// Charges the payer for all that was used since the last call. `name_bytes` is the memory of all names so far.
    pub fn charge(&mut self, name_bytes: u64, any: &Thread) {
        let marks = Marks {
            steps_left: self.budget.left(),
            name_bytes,
            heap: total_memory(any),
            time: self.marks.time.map(|_| Instant::now()),
        };
        let (before, work) = (std::mem::replace(&mut self.marks, marks), work::take());
        let Some(payer) = self.payer else { return };
        let usage = self.usage.entry(payer.account()).or_default();
        usage.steps += before.steps_left.saturating_sub(self.marks.steps_left);
        usage.name_bytes += name_bytes.saturating_sub(before.name_bytes);
        usage.allocated += self.marks.heap.saturating_sub(before.heap) as u64;
        if let Some((from, to)) = before.time.zip(self.marks.time) {
            usage.steps = usage.steps.saturating_add(work);
            usage.time += to - from;
        }
    }

    /// Leaves what the host has just done, such as a collection or a compilation, out of the payer's time.
    pub fn skip_time(&mut self) {
        self.marks.time = self.marks.time.map(|_| Instant::now());
    }

    pub fn usage(&self, account: Owner) -> Usage {
        self.usage.get(&account.account()).copied().unwrap_or_default()
    }

    pub(super) fn usage_mut(&mut self, account: Owner) -> &mut Usage {
        self.usage.entry(account.account()).or_default()
    }

    /// The time that a mod's steps do not account for and that it has yet to work off, this tick's included.
    pub(super) fn overtime(&self, usage: &Usage) -> Duration {
        let counted = SLOWEST_STEP.saturating_mul(usage.steps.try_into().unwrap_or(u32::MAX)) + UNCOUNTED_TIME;
        let mut time = usage.time;
        if time > counted {
            // The process may have been stopped or starved meanwhile.
            let own_tick = self.tick_began.filter(|began| began.0 == std::thread::current().id());
            time = own_tick
                .map_or(Duration::ZERO, |began| time.min(ThreadTime::now().as_duration().saturating_sub(began.1)));
        }
        if time > counted {
            usage.overtime + (time - counted)
        } else {
            usage.overtime.saturating_sub(UNCOUNTED_TIME.saturating_sub(time))
        }
    }

    /// Turns the tick's steps of the `mods` into debt, and works off `pace` steps of that, shared fairly among them.
    pub(super) fn end_tick(&mut self, mut mods: Vec<Owner>, mut pace: u64) {
        mods.sort_by_key(|&own| self.usage(own).debt.saturating_add(self.usage(own).steps));
        for (place, &own) in mods.iter().enumerate() {
            let overtime = self.overtime(&self.usage(own));
            let usage = self.usage_mut(own);
            let owed = usage.debt.saturating_add(usage.steps);
            let paid = owed.min(pace / (mods.len() - place) as u64);
            *usage = Usage { debt: owed - paid, overtime, time: Duration::ZERO, ..*usage };
            pace -= paid;
        }
        self.usage.values_mut().for_each(|usage| usage.steps = 0);
    }

    /// After a trial that was taken back: its steps and its offences do not count against the old version.
    pub fn forgive(&mut self, accounts: impl Iterator<Item = Owner>) {
        self.offenders.clear();
        for account in accounts {
            let usage = self.usage_mut(account);
            usage.steps = 0;
            usage.time = Duration::ZERO;
        }
    }

    /// Forgets an account whose scripts have all ended.
    pub fn close(&mut self, account: Owner) {
        self.usage.remove(&account.account());
        self.categories.release(account.account());
    }

    pub fn is_offender(&self, owner: Owner) -> bool {
        self.offenders.iter().any(|offender| offender.account.account() == owner.account())
    }

    pub(super) fn add_offender(&mut self, offender: Offender) {
        self.offenders.push(offender);
    }

    pub(super) fn pop_offender(&mut self) -> Option<Offender> {
        self.offenders.pop()
    }
}
