//! Whom things belong to.

use crate::base::Map;
use crate::vfs::mod_prefix;

/// Whom an object, a definition, a voice or a task belongs to. It goes when its owner goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub script: u32,
    /// Which run of the script's body made it, from 1. It is 0 for what the script's handlers made.
    pub body: u32,
    /// The number that stands for the script's whole mod, or 0 for the game's scripts.
    pub mod_number: u32,
}

impl Owner {
    /// What outlasts every script and is still saved: players, and what scenarios and the console make.
    pub const RUN: Self = Self { script: 0, body: 0, mod_number: 0 };
    /// The program that embeds Hark. What it makes is not saved, and a load leaves it alone.
    pub const GAME: Self = Self { script: 1, ..Self::RUN };

    /// The owner of what this script's handlers make.
    pub fn handlers(self) -> Self {
        Self { body: 0, ..self }
    }

    /// The owner of what this script sets for the rest of the run: the run itself, or a mod for as long as it is on.
    pub fn lasting(self) -> Self {
        Self { script: self.mod_number, body: 0, mod_number: self.mod_number }
    }

    pub fn is_mod(self) -> bool {
        self.mod_number != 0
    }

    /// Whose budgets it counts against. A mod's scripts share one account, and each of the game's has its own.
    pub fn account(self) -> u32 {
        if self.is_mod() { self.mod_number } else { self.script }
    }

    /// Whether `other` goes when this goes. A script takes its bodies' things with it.
    pub fn covers(self, other: Self) -> bool {
        self.script == other.script && (self.body == 0 || self.body == other.body)
    }

    /// Whether `other` is another run of this body.
    pub fn supersedes(self, other: Self) -> bool {
        self.script == other.script && other.body != 0 && other.body != self.body
    }
}

struct KnownScript {
    name: String,
    mod_number: u32,
    /// For a mod's own number: its place in the load order, from 1.
    rank: u32,
}

/// Numbers the scripts, the mods and the runs of bodies. A name keeps its number for the whole run.
pub struct Owners {
    scripts: Vec<KnownScript>,
    numbers: Map<String, u32>,
    bodies: u32,
}

impl Default for Owners {
    fn default() -> Self {
        let scripts = ["", "(the game)"].map(|name| KnownScript { name: name.into(), mod_number: 0, rank: 0 });
        Self { scripts: scripts.into(), numbers: Map::from_iter([(String::new(), 0)]), bodies: 0 }
    }
}

impl Owners {
    /// The handlers of the script called `name`. A mod's prefix, such as `mods/loud/`, gives the mod itself.
    pub fn named(&mut self, name: &str) -> Owner {
        if let Some(&script) = self.numbers.get(name) {
            return self.numbered(script);
        }
        let mod_number = match mod_prefix(name) {
            prefix if prefix == name => self.scripts.len() as u32,
            prefix => self.named(prefix).mod_number,
        };
        let script = self.scripts.len() as u32;
        self.scripts.push(KnownScript { name: name.into(), mod_number, rank: 0 });
        self.numbers.insert(name.into(), script);
        self.numbered(script)
    }

    pub fn numbered(&self, script: u32) -> Owner {
        Owner { script, body: 0, mod_number: self.scripts[script as usize].mod_number }
    }

    /// A new run of the body of the script called `name`.
    pub fn new_body(&mut self, name: &str) -> Owner {
        self.bodies += 1;
        Owner { body: self.bodies, ..self.named(name) }
    }

    pub fn name(&self, owner: Owner) -> &str {
        &self.scripts[owner.script as usize].name
    }

    /// Its place in the load order. The game's is 0.
    pub fn rank(&self, owner: Owner) -> u32 {
        self.scripts[owner.mod_number as usize].rank
    }

    pub fn set_load_order(&mut self, mod_prefixes: &[String]) {
        for (prefix, rank) in mod_prefixes.iter().zip(1..) {
            let number = self.named(prefix).script;
            self.scripts[number as usize].rank = rank;
        }
    }
}
