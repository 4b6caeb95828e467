//! Named buses, and pausing the game.

use super::Engine;
use crate::base::{Gain, Result, bail, ensure, fold, options, suggest};
use crate::mixer::{BusId, Link, MAX_BUSES};

const EFFECTS: BusId = BusId(2);

options! {
    BusOptions {
        /// The bus that it feeds. The default is `master`.
        parent: String,
        /// Linear; 1 is normal.
        volume: Gain,
    }
}

options! {
    PauseOptions {
        /// These buses, and those under them, play on.
        except: Vec<String>,
    }
}

#[derive(Clone)]
struct Bus {
    name: String,
    parent: BusId,
    volume: Gain,
}

pub struct Buses {
    buses: Vec<Bus>,
    /// While the game is paused: the buses that play on.
    pub pause: Option<Vec<BusId>>,
    /// By bus: whether the pause holds it.
    pub held: Vec<bool>,
    /// Counts the changes.
    pub revision: u64,
}

impl Buses {
    pub fn new(link: &mut Link) -> Result<Self> {
        let bus = |name: &str| Bus { name: name.into(), parent: BusId::MASTER, volume: Gain::ONE };
        let mut buses = Self { buses: vec![bus("master"), bus("music")], pause: None, held: Vec::new(), revision: 0 };
        for name in ["effects", "dialog"] {
            buses.set(link, name, &BusOptions::default())?;
        }
        Ok(buses)
    }

    #[inline]
    pub fn find(&self, name: Option<&str>) -> Result<BusId> {
        let Some(name) = name else { return Ok(EFFECTS) };
        let folded = fold(name);
        match self.buses.iter().position(|bus| bus.name == folded) {
            Some(index) => Ok(BusId(index as u8)),
            None => bail!("unknown bus '{name}'{}", suggest(name, self.buses.iter().map(|bus| &*bus.name))),
        }
    }

    pub fn name(&self, id: BusId) -> &str {
        &self.buses[id.index()].name
    }

    /// The bus, and each above it up to the master.
    fn chain(&self, id: BusId) -> impl Iterator<Item = BusId> {
        std::iter::successors(Some(id), |&id| (id != BusId::MASTER).then(|| self.buses[id.index()].parent))
    }

    fn ids(&self) -> impl Iterator<Item = BusId> + use<> {
        (0..self.buses.len()).map(|index| BusId(index as u8))
    }

    pub fn set(&mut self, link: &mut Link, name: &str, options: &BusOptions) -> Result<()> {
        let parent = options.parent.as_deref().map(|parent| self.find(Some(parent))).transpose()?;
        let (known, count) = (self.find(Some(name)).ok(), self.buses.len());
        ensure!(known.is_some() || count < MAX_BUSES, "there can be {MAX_BUSES} buses at most");
        let id = known.unwrap_or(BusId(count as u8));
        if let Some(parent) = parent {
            ensure!(!self.chain(parent).any(|above| above == id), "bus '{name}' would feed itself");
            ensure!(id != BusId::MUSIC || parent == BusId::MASTER, "the music bus feeds the master, to bypass reverb");
        }
        if known.is_none() {
            self.buses.push(Bus { name: fold(name).into(), parent: BusId::MASTER, volume: Gain::ONE });
            link.add_bus();
        }
        let bus = &mut self.buses[id.index()];
        (bus.parent, bus.volume) = (parent.unwrap_or(bus.parent), options.volume.unwrap_or(bus.volume));
        for other in
            self.ids().filter(|&other| other == id || (parent.is_some() && self.chain(other).any(|above| above == id)))
        {
            let Bus { parent, volume, .. } = self.buses[other.index()];
            link.set_bus(other, parent, (self.chain(other).count() - 1) as u8, volume.get() as f32);
        }
        self.revision += 1;
        self.hold();
        Ok(())
    }

    fn hold(&mut self) {
        let held =
            |id| self.pause.as_ref().is_some_and(|playing| !self.chain(id).any(|above| playing.contains(&above)));
        self.held = self.ids().map(held).collect();
    }

    /// Every bus, each after its parent.
    pub fn describe(&self) -> Vec<(String, BusOptions)> {
        let mut ids: Vec<_> = self.ids().collect();
        ids.sort_by_key(|&id| self.chain(id).count());
        let describe = |id: BusId| {
            let Bus { name, parent, volume } = self.buses[id.index()].clone();
            (name, BusOptions { parent: (id != BusId::MASTER).then(|| self.name(parent).into()), volume: Some(volume) })
        };
        ids.into_iter().map(describe).collect()
    }
}

impl Engine {
    /// Makes a bus, or changes one. `master`, `music`, `effects` and `dialog` exist from the start.
    pub fn set_bus(&mut self, name: &str, options: &BusOptions) -> Result<()> {
        self.buses.set(&mut self.io.link, name, options)
    }

    /// Holds voices and moving actors until [`Engine::resume_game`]. Scripts and their timers go on.
    pub fn pause_game(&mut self, options: &PauseOptions) -> Result<()> {
        let playing = options.except.iter().flatten().map(|name| self.buses.find(Some(name)));
        self.buses.pause = Some(playing.collect::<Result<_>>()?);
        self.buses.hold();
        Ok(())
    }

    pub fn resume_game(&mut self) {
        self.buses.pause = None;
        self.buses.hold();
    }
}
