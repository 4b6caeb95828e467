//! What each mod, and each of the game's scripts, may use. One that takes more is stopped, and the others go on.

use super::{Shared, memory};
use crate::base::{Error, Frame, Owner, Tally};
use crate::vfs::mod_prefix;
use mlua::Lua;

/// The tasks, voices or references that one of the game's scripts may have.
const GAME_LIMIT: u32 = 200_000;
/// One of the game's scripts may use this many times `script_budget` in a tick.
const GAME_TICK: f64 = 5.0;
/// Memory is measured, which takes a collection, once this many times the limit is held with the garbage.
const GARBAGE: f64 = 1.5;
const MIB: f64 = 1_048_576.0;

struct Account {
    /// A mod's prefix, or a script's name.
    name: String,
    is_mod: bool,
    scripts: Vec<u32>,
    /// A tick, and the steps taken in it.
    steps: (Frame, u64),
}

#[derive(Default)]
pub struct Accounts {
    accounts: Vec<Account>,
    /// By script.
    of: Vec<usize>,
    /// Who pays for the code that is running.
    pub paying: Option<usize>,
    /// The budget's steps that were left when it was last charged.
    mark: u64,
    /// The tick, and whether a mod was paying, when the state's limit on memory was last moved.
    limited: Option<(Frame, bool)>,
    /// Those to stop once no task is running, and whether for their memory.
    pub convicted: Vec<(usize, bool)>,
}

impl Shared {
    pub(super) fn account_of(&mut self, owner: Owner) -> usize {
        let Accounts { accounts, of, .. } = &mut self.accounts;
        for name in &self.engine.script_names()[of.len()..] {
            let (is_mod, script) = (!mod_prefix(name).is_empty(), of.len() as u32);
            let name = if is_mod { mod_prefix(name) } else { name };
            of.push(accounts.iter().position(|account| account.name == name).unwrap_or(accounts.len()));
            if of[script as usize] == accounts.len() {
                accounts.push(Account { name: name.into(), is_mod, scripts: Vec::new(), steps: (0, 0) });
            }
            accounts[of[script as usize]].scripts.push(script);
        }
        of[owner.script as usize]
    }

    /// A mod pays for the game's handlers that it sets off, too.
    pub(super) fn payer_for(&mut self, account: usize) -> usize {
        let Accounts { accounts, paying, .. } = &self.accounts;
        paying.filter(|&caller| accounts[caller].is_mod && !accounts[account].is_mod).unwrap_or(account)
    }

    pub(super) fn is_convicted(&self, account: usize) -> bool {
        self.accounts.convicted.iter().any(|convict| convict.0 == account)
    }

    /// Gives who was paying before.
    pub(super) fn switch_payer(&mut self, lua: &Lua, payer: Option<usize>) -> Option<usize> {
        self.accounts.mark = self.budget.left();
        let situation = (self.engine.io.trace.now, payer.is_some_and(|payer| self.accounts.accounts[payer].is_mod));
        if self.accounts.limited.replace(situation) != Some(situation) {
            // This bounds one huge allocation. It moves with what is held, so no hoard fails another's script.
            let settings = self.engine.settings();
            let room = 4.0 * if situation.1 { settings.mod_memory } else { settings.script_memory };
            let _ = lua.set_memory_limit(lua.used_memory() + (room * MIB) as usize);
        }
        std::mem::replace(&mut self.accounts.paying, payer)
    }

    /// Charges the steps since the last time.
    pub(super) fn charge_steps(&mut self) {
        let (Accounts { accounts, paying, mark, .. }, now) = (&mut self.accounts, self.engine.io.trace.now);
        let taken = std::mem::replace(mark, self.budget.left()).saturating_sub(*mark);
        if let Some(Account { steps, .. }) = paying.map(|payer| &mut accounts[payer]) {
            *steps = (now, taken + if steps.0 == now { steps.1 } else { 0 });
        }
    }

    /// Convicts whoever is paying if it is over a limit, and says why.
    pub(super) fn audit(&mut self, lua: &Lua) -> Option<Error> {
        self.charge_steps();
        let payer = self.accounts.paying.filter(|&payer| payer != 0 && !self.is_convicted(payer))?;
        let (Account { name, is_mod, scripts, steps }, settings) =
            (&self.accounts.accounts[payer], self.engine.settings());
        let counted: [(&Tally, _, _, _); 4] = [
            (&self.tasks.tally, "tasks, timers and handlers", "mod_tasks", (settings.mod_tasks, GAME_LIMIT)),
            (&self.engine.voices.tally, "voices", "mod_voices", (settings.mod_voices, GAME_LIMIT)),
            (
                &self.engine.io.cache.tally,
                "references to hints and files",
                "mod_hints",
                (settings.mod_hints, GAME_LIMIT),
            ),
            (&self.engine.actors.tally, "actors", "mod_actors", (settings.mod_actors, u32::MAX)),
        ];
        let hoard = counted.into_iter().find_map(|(tally, what, setting, limits)| {
            let limit = if *is_mod { limits.0 } else { limits.1 };
            (scripts.iter().map(|&script| tally.of(script)).sum::<u32>() > limit).then(|| {
                format!(
                    "it has more than {limit} {what}{}",
                    if *is_mod { format!(" ({setting})") } else { String::new() }
                )
            })
        });
        let (millions, mib, prefix) = match is_mod {
            true => (settings.mod_budget, settings.mod_memory, "mod"),
            false => (GAME_TICK * settings.script_budget, settings.script_memory, "script"),
        };
        let busy = (steps.1 as f64 > millions * 1e6).then(|| {
            format!("it ran too long, over {millions} million steps in one tick ({prefix}_budget); an endless loop needs a wait() in it")
        });
        let holds =
            |mib: f64| lua.used_memory() as f64 > mib * MIB && memory::held(&self.kit.thread, payer) as f64 > mib * MIB;
        let bloated = holds(GARBAGE * mib) && lua.gc_collect().is_ok() && holds(mib);
        let cause =
            bloated.then(|| format!("it holds more than {mib} MiB of memory ({prefix}_memory)")).or(hoard).or(busy)?;
        let error = Error::new(format!("{} is stopped until it is edited: {cause}", name.trim_end_matches('/')));
        self.accounts.convicted.push((payer, bloated));
        Some(error)
    }

    /// Removes all that the convicted have made. Their `state` stays, unless that may be what they hoard.
    pub(super) fn stop_convicted(&mut self, lua: &Lua) {
        while let Some((account, bloated)) = self.accounts.convicted.pop() {
            self.accounts.accounts[account].steps.1 = 0;
            let scripts = &self.accounts.accounts[account].scripts;
            let names = self.scripts.running.iter().filter(|(_, script)| scripts.contains(&script.owner.script));
            for name in names.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
                self.empty(&name, bloated);
                if let Some(script) = self.scripts.running.get_mut(&name) {
                    script.stopped = true;
                }
            }
            let _ = bloated.then(|| lua.gc_collect());
        }
    }
}
