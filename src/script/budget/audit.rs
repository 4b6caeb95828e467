//! Holding each mod, and each of the game's scripts, to its limits. One that takes more is stopped, and the others go on.

use super::accounts::Offender;
use crate::base::{Error, ErrorKind, Place, TICK_FRAMES};
use crate::lifecycle::Owner;
use crate::script::HostState;
use mlua::Lua;
use std::time::Duration;

/// The tasks, voices or references that one of the game's scripts may have.
const GAME_LIMIT: u64 = 200_000;
/// One of the game's scripts may use this many times `script_budget` in a tick.
const GAME_TICK: f64 = 5.0;
/// What one of the game's scripts makes inside the engine may take this many times `script_memory`.
const GAME_ENGINE_MEMORY: f64 = 4.0;
/// Memory is measured, which takes a collection, once this many times the limit is held with the garbage.
const GARBAGE: f64 = 1.5;
/// New memory of this many times the limit in one tick is an error. That bounds a single huge allocation.
const GROWTH: f64 = 4.0;
const MAX_OVERTIME: Duration = Duration::from_millis(400);
/// The files that are cached for each mod are added up once in this many ticks.
const CACHE_TICKS: u64 = 8;
const MIB: f64 = 1_048_576.0;

impl HostState {
    /// Charges the payer for all that was used since the last call.
    pub(in crate::script) fn charge(&mut self) {
        let parameters = self.engine.world.patches.parameters.name_bytes();
        self.accounts.charge(
            self.engine.cache().name_bytes() + parameters + self.scripts.name_bytes(),
            &self.sandbox.main_thread,
        );
    }

    /// Has an account stopped once no task is running, and says why now.
    pub(in crate::script) fn stop_account(
        &mut self,
        account: Owner,
        cause: &str,
        for_memory: bool,
        place: Option<Place>,
    ) {
        let name = self.engine.caller.owners.name(account).trim_end_matches('/');
        // A mod's task may run inside one of the game's, whose line is not to blame.
        let place = place.filter(|place| !account.is_mod() || place.file.starts_with("mods/"));
        self.report(
            Error::of(ErrorKind::OverBudget, format!("{name} is stopped until it is edited: {cause}")).at(place),
        );
        self.accounts.add_offender(Offender { account, for_memory });
    }
}

/// Call [`HostState::charge`] first. Returns the previous payer.
pub fn switch_payer(host: &mut HostState, lua: &Lua, payer: Option<Owner>) -> Option<Owner> {
    let is_mod = payer.is_some_and(Owner::is_mod);
    if host.accounts.needs_memory_limit(is_mod) {
        // The limit moves with what is held, so that no script's hoard fails another's.
        let settings = host.engine.settings();
        let room = GROWTH * if is_mod { settings.mod_memory } else { settings.script_memory };
        let _ = lua.set_memory_limit(lua.used_memory() + (room * MIB) as usize);
        host.sandbox.meter_string_methods(is_mod);
    }
    host.accounts.set_payer(payer)
}

/// Charges the payer, and ends the running tasks if it is over a limit. `place` gives the line to name.
pub fn audit(host: &mut HostState, lua: &Lua, place: impl FnOnce() -> Option<Place>) {
    host.charge();
    let Some(payer) = host.accounts.payer().filter(|payer| ![Owner::RUN, Owner::GAME].contains(payer)) else { return };
    if !host.accounts.is_offender(payer) {
        audit_account(host, lua, payer, place);
    }
    if host.accounts.is_offender(payer) {
        host.accounts.budget.abort(Error::of(ErrorKind::OverBudget, "stopped: it is over a budget"));
    }
}

fn audit_account(host: &mut HostState, lua: &Lua, account: Owner, place: impl FnOnce() -> Option<Place>) {
    let memory = excess_memory(host, lua, account);
    let for_memory = memory.is_some();
    if let Some(cause) = memory.or_else(|| excess_objects(host, account)).or_else(|| excess_time(host, account)) {
        host.stop_account(account, &cause, for_memory, place());
    }
}

/// For each thing that is counted: how many an account has, and a mod's limit with its setting.
fn counts(host: &HostState, account: u32) -> [(u64, &'static str, u32, &'static str); 4] {
    let (objects, settings) = (&host.engine.world.objects, host.engine.settings());
    let tasks = host.tasks.count_of(account) + objects.timers.count_of(account);
    [
        (tasks, "tasks, timers and handlers", settings.mod_tasks, "mod_tasks"),
        (host.engine.playback.voices.tally.of(account), "voices", settings.mod_voices, "mod_voices"),
        (objects.references.count_of(account), "references to hints and files", settings.mod_hints, "mod_hints"),
        (objects.actors.count_of(account), "actors", settings.mod_actors, "mod_actors"),
    ]
}

fn excess_objects(host: &HostState, account: Owner) -> Option<String> {
    // The game's actors have no limit of their own.
    let games =
        |owner: Owner, limit: u64| counts(host, owner.account()).into_iter().take(3).find(|count| count.0 > limit);
    if !account.is_mod() {
        return games(account, GAME_LIMIT).map(|(_, what, ..)| format!("it has more than {GAME_LIMIT} {what}"));
    }
    let own = counts(host, account.account()).into_iter().find(|&(count, _, limit, _)| count > limit.into());
    own.map(|(_, what, limit, setting)| format!("it has more than {limit} {what} ({setting})")).or_else(|| {
        // A mod must not drive one of the game's scripts over its limit through that script's handlers.
        let handler =
            Some(host.acting()).filter(|owner| !owner.is_mod() && ![Owner::RUN, Owner::GAME].contains(owner))?;
        let (_, what, ..) = games(handler, GAME_LIMIT / 2)?;
        Some(format!(
            "the handlers that it sets off have given {} over {} {what}",
            host.engine.caller.name(),
            GAME_LIMIT / 2
        ))
    })
}

fn excess_time(host: &HostState, account: Owner) -> Option<String> {
    let (usage, settings) = (host.accounts.usage(account), host.engine.settings());
    let (millions, setting) = match account.is_mod() {
        true => (settings.mod_budget, "mod_budget"),
        false => (GAME_TICK * settings.script_budget, "script_budget"),
    };
    if usage.steps as f64 > millions * 1e6 {
        Some(format!(
            "it ran too long, over {millions} million steps in one tick ({setting}); an endless loop needs a wait() in it"
        ))
    } else if usage.debt.saturating_add(usage.steps) as f64 > millions * 1e6 {
        let pace = settings.mod_pace;
        Some(format!(
            "it keeps ticks late, with more than its share of {pace} million steps in tick after tick (mod_pace)"
        ))
    } else {
        (account.is_mod() && host.accounts.overtime(&usage) > MAX_OVERTIME).then(|| {
            "it keeps ticks late, with steps that are far slower than is usual, as on very long strings".into()
        })
    }
}

fn excess_memory(host: &mut HostState, lua: &Lua, account: Owner) -> Option<String> {
    let (number, usage, settings) = (account.account(), host.accounts.usage(account), host.engine.settings());
    let in_engine =
        (host.engine.world.bytes_of(number) + host.hooks.bytes_of(number) + usage.name_bytes + usage.cached_bytes)
            as f64;
    let (mib, setting) =
        if account.is_mod() { (settings.mod_memory, "mod_memory") } else { (settings.script_memory, "script_memory") };
    if !account.is_mod() && in_engine > GAME_ENGINE_MEMORY * mib * MIB {
        return Some(format!(
            "what it has made takes more than {} MiB (4 times script_memory)",
            GAME_ENGINE_MEMORY * mib
        ));
    }
    let in_engine = if account.is_mod() { in_engine } else { 0.0 };
    // Accounts that share a category share its room, and none is blamed for more than it has allocated.
    let in_lua = |host: &HostState| match host.accounts.categories.held(&host.sandbox.main_thread, number) {
        (bytes, 1) => bytes as f64,
        (bytes, sharers) => (bytes as f64 - f64::from(sharers - 1) * mib * MIB).clamp(0.0, usage.allocated as f64),
    };
    let mut is_over = in_engine > mib * MIB;
    if !is_over && in_engine + in_lua(host) > GARBAGE * mib * MIB {
        is_over = lua.gc_collect().is_ok() && in_engine + in_lua(host) > mib * MIB;
        host.accounts.skip_time();
    }
    is_over.then(|| format!("it holds more than {mib} MiB of memory ({setting})"))
}

/// Charges each mod for what its objects have cost the tick, and stops those that are over a limit.
pub fn close_tick(host: &mut HostState, lua: &Lua) {
    let mods: Vec<_> = host.mods.active().iter().map(|prefix| host.engine.caller.owners.named(prefix)).collect();
    let weighs_cache = (host.engine.frame() / TICK_FRAMES).is_multiple_of(CACHE_TICKS);
    for &own in &mods {
        let usage = host.accounts.usage_mut(own);
        usage.steps = usage.steps.saturating_add(host.engine.world.take_upkeep(own.account()));
        if weighs_cache {
            usage.cached_bytes = host.engine.cached_bytes_of(own.account());
        }
        audit_account(host, lua, own, || None);
    }
    stop_offenders(host, lua);
    host.accounts.end_tick(mods, (host.engine.settings().mod_pace * 1e6) as u64);
}

/// Removes all that the accounts over a limit have made. Their `state` stays, unless that may be what they hoard.
pub fn stop_offenders(host: &mut HostState, lua: &Lua) {
    while let Some(Offender { account, for_memory }) = host.accounts.pop_offender() {
        let scripts = host.scripts.iter().filter(|(_, script)| script.owner.account() == account.account());
        for name in scripts.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            host.empty(&name, for_memory);
            host.scripts.set_stopped(&name, true);
        }
        if account.is_mod() {
            host.release_mod(account);
        }
        *host.accounts.usage_mut(account) = Default::default();
        if for_memory {
            let _ = lua.gc_collect();
        }
    }
}
